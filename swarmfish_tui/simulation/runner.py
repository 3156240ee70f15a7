"""The round loop."""

from contextlib import suppress
from functools import partial

from swarmfish_tui.config.models import Config, Role
from swarmfish_tui.domain.actions import RoundRecord
from swarmfish_tui.domain.errors import FileWriteError, SwarmfishError
from swarmfish_tui.domain.events import Notice, Paused, Progress, RoundCommitted
from swarmfish_tui.domain.metadata import SimulationStatus
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.objections.rounds import needs_matching
from swarmfish_tui.simulation.audience import RoundAudience
from swarmfish_tui.simulation.controller import SimulationController
from swarmfish_tui.simulation.feed import WINDOW_ROUNDS
from swarmfish_tui.simulation.graph_memory import needs_memory_update
from swarmfish_tui.simulation.post_round import PostRoundProcessor
from swarmfish_tui.simulation.round_generation import RoundGenerator
from swarmfish_tui.util.text import truncate_text

_MAX_QUOTED_EVENT_LENGTH = 60


def get_required_roles(state: SimulationState, config: Config) -> tuple[Role, ...]:
    """Return the roles whose models a run will call."""
    roles: list[Role] = ["simulation", "round_summary"]
    if config.graph.update_after_each_round:
        roles.append("memory_update")
    if state.public is not None:
        roles.append("forecast")
    return tuple(roles)


def has_pending_work(state: SimulationState, config: Config) -> bool:
    """Return whether any round, summary, objection match or memory update is missing."""
    return state.last_round < config.simulation.max_rounds or any(
        round_number not in state.summaries
        or state.summaries[round_number].pending
        or needs_matching(state, round_number)
        or (config.graph.update_after_each_round and needs_memory_update(state, round_number))
        for round_number in state.rounds
    )


class SimulationRunner:
    """The loop that generates and commits rounds, and keeps the simulation's status."""

    def __init__(
        self,
        context: EngineContext,
        controller: SimulationController,
        is_attended: bool,
        audience: RoundAudience | None,
    ) -> None:
        """Prepare a run. `is_attended` means that a user can end a pause between rounds."""
        config = context.config
        self._context = context
        self._controller = controller
        self._generator = RoundGenerator(context, audience)
        self._post_round = PostRoundProcessor(context)
        self._max_rounds = config.simulation.max_rounds
        self._pauses_between_rounds = (
            is_attended
            and config.interventions.enabled
            and config.interventions.pause_for_intervention
            and config.simulation.cooldown_between_rounds
        )

    async def run(self) -> None:
        """Run the remaining rounds. The status ends as `completed` or `partial`."""
        context = self._context
        context.set_status(SimulationStatus.RUNNING)
        context.state.missing_rounds_error = ""
        try:
            await self._run_remaining_rounds()
        except BaseException as error:
            try:
                # Background calls in flight are billed anyway, so only an interrupt cancels them.
                await self._post_round.wait_for_tasks(cancel=not isinstance(error, SwarmfishError))
            finally:
                with suppress(FileWriteError):
                    context.set_status(SimulationStatus.PARTIAL, str(error) or "Interrupted.")
            raise
        if context.state.last_round >= self._max_rounds:
            context.set_status(SimulationStatus.COMPLETED)
        else:
            context.set_status(SimulationStatus.PARTIAL, "Stopped on request.")

    async def run_round_without_summary(self) -> None:
        """Run and commit one final round, with no summary and no memory update."""
        round_number = self._context.state.last_round + 1
        self._commit_round(await self._generator.generate_round(round_number))

    async def _run_remaining_rounds(self) -> None:
        context = self._context
        state = context.state
        if not context.config.graph.update_after_each_round:
            context.emit_event(
                Notice("Graph memory is not updated: graph.update_after_each_round is off.")
            )
        self._warn_about_unreachable_events()
        for round_number in state.rounds:
            self._post_round.schedule_round(round_number)
        for round_number in range(state.last_round + 1, self._max_rounds + 1):
            # Wait for the newest summary that this round reads, so no prompt depends on timing.
            await self._post_round.wait_for_round(round_number - WINDOW_ROUNDS - 1)
            emit_paused = partial(context.emit_event, Paused(round_number))
            if not await self._controller.wait_for_next_round(emit_paused):
                break
            await self._run_round(round_number)
            if self._pauses_between_rounds and round_number < self._max_rounds:
                self._controller.pause()
        context.emit_event(Progress("reflection", "Summarising the last round"))
        await self._post_round.wait_for_round(state.last_round)

    async def _run_round(self, round_number: int) -> None:
        context = self._context
        state = context.state
        await self._controller.before_round(round_number)
        round_record = await self._generator.generate_round(round_number)
        self._commit_round(round_record)
        self._post_round.schedule_round(round_number)
        counts = state.meta.counts | {"actions": len(state.actions)}
        context.save_metadata(rounds_completed=round_number, counts=counts)
        context.emit_event(
            RoundCommitted(
                round=round_number,
                of=self._max_rounds,
                actions=len(round_record.actions),
                mean_stance=round(state.get_mean_stance(), 3),
            )
        )
        await self._controller.after_round(round_number)

    def _commit_round(self, round_record: RoundRecord) -> None:
        self._context.store.rounds.commit_round(round_record)
        self._context.state.add_round(round_record)

    def _warn_about_unreachable_events(self) -> None:
        context = self._context
        if not context.config.interventions.enabled:
            return
        for item in context.store.interventions.read_pending(context.state.last_round):
            if item.round > self._max_rounds:
                text = truncate_text(item.event, _MAX_QUOTED_EVENT_LENGTH)
                message = (
                    f"“{text}” is set for round {item.round}, so it is not played: "
                    f"the last round is {self._max_rounds}."
                )
                context.emit_event(Notice(message, "warning"))
