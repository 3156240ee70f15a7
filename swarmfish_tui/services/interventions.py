"""Injecting events into a simulation."""

from swarmfish_tui.domain.actions import Intervention
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.limits import MAX_ROUNDS
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.runtime.validation import validate_user_text


def require_interventions_enabled(simulation: SimulationContext) -> None:
    if not simulation.config.interventions.enabled:
        raise InputError("Events are turned off for this simulation (interventions.enabled).")


class InterventionService:
    """The queue of injected events. It also works while another process runs the simulation."""

    def __init__(self, simulation: SimulationContext) -> None:
        self._simulation = simulation
        self._queue = simulation.store.interventions

    def pending(self) -> list[Intervention]:
        """Return the events that no round has used yet."""
        return self._queue.read_pending(self._read_last_round())

    def inject(
        self,
        event: str,
        round: int | None = None,
        *,
        as_agent: str | None = None,
        in_reply_to: str | None = None,
    ) -> Intervention:
        """Schedule `event` for `round`, or else for the next round to start.

        With `as_agent`, the text is that agent's post, and `in_reply_to` can be a post's id.
        """
        simulation = self._simulation
        require_interventions_enabled(simulation)
        if in_reply_to:
            parent = simulation.world.actions.get(in_reply_to)
            if not (as_agent and parent and parent.is_post):
                raise InputError(f"{in_reply_to} is not a post that an agent could reply to.")
        intervention = Intervention(
            event=validate_user_text(event, "event"),
            round=self._resolve_round(round),
            agent_id=simulation.get_agent(as_agent).agent_id if as_agent else None,
            in_reply_to=in_reply_to,
        )
        return self._queue.add_intervention(intervention, self._read_last_round())

    def edit(self, event_id: str, event: str, round: int | None = None) -> None:
        """Replace the text of a pending event, and move it to `round` if that is given."""
        changes = {} if round is None else {"round": self._resolve_round(round)}
        self._queue.update_intervention(
            event_id, self._read_last_round(), event=validate_user_text(event, "event"), **changes
        )

    def cancel(self, event_id: str) -> None:
        """Remove a pending event."""
        self._queue.cancel_intervention(event_id, self._read_last_round())

    async def suggest(self) -> list[str]:
        """Return three events that would test the announcement."""
        from swarmfish_tui.simulation.event_suggestions import suggest_events  # It loads `llm`.

        async with self._simulation.use_engine("interaction") as engine:
            return await suggest_events(engine)

    def _read_last_round(self) -> int:
        """Return the last round on disk, which another process may have committed."""
        return max(self._simulation.store.rounds.list_paths(), default=0)

    def _resolve_round(self, round_number: int | None) -> int:
        next_round = self._read_last_round() + 1
        if round_number is None:
            return next_round
        if not next_round <= round_number <= MAX_ROUNDS:
            raise InputError(
                f"An event can be scheduled for rounds {next_round} to {MAX_ROUNDS}, "
                f"not {round_number}."
            )
        return round_number
