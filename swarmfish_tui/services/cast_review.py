"""Changing the cast and the proposition before the first round, and saving the cast."""

from collections.abc import Iterator
from contextlib import contextmanager

from swarmfish_tui.casting import review
from swarmfish_tui.casting.reuse import build_saved_cast
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.saved_cast import SavedCast
from swarmfish_tui.report.history_guard import load_history_redactor
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.runtime.validation import validate_user_line
from swarmfish_tui.services.lessons import LessonService
from swarmfish_tui.storage.casts import CastStore
from swarmfish_tui.util.text import collapse_whitespace, strip_json_controls


class CastReview:
    """Changes to the cast and the proposition. A change raises `InputError` unless `is_open`."""

    def __init__(self, simulation: SimulationContext) -> None:
        self._simulation = simulation

    @property
    def is_open(self) -> bool:
        """Whether casting has finished and no round has run."""
        return self._simulation.is_cast_editable

    async def add(self, description: str) -> Persona:
        """Generate an agent from a one-line description, such as "a night-shift nurse"."""
        with self._lock_cast():
            description = validate_user_line(description, "description")
            engine = await self._simulation.prepare_engine("persona_generation")
            persona = await review.add_agent(engine, description)
        self._record_correction(f"the cast lacked {description}")
        return persona

    async def edit(self, persona: Persona) -> None:
        """Replace the agent that has the id `persona.agent_id`.

        A new view, or a stance on another side, discards the concerns that were not edited too.
        """
        with self._lock_cast():
            self._simulation.get_agent(persona.agent_id)  # It raises for an unknown id.
            persona = Persona.model_validate_json(strip_json_controls(persona.model_dump_json()))
            persona.name = collapse_whitespace(persona.name)
            review.edit_agent(await self._simulation.prepare_engine(), persona)

    async def remove(self, agent: str) -> None:
        """Remove an agent, given by id or name."""
        with self._lock_cast():
            persona = self._simulation.get_agent(agent)
            review.remove_agent(await self._simulation.prepare_engine(), persona.agent_id)
        role = persona.persona.role or persona.type
        self._record_correction(f"the user removed {persona.name} ({role})")

    async def set_proposition(self, proposition: str) -> None:
        """Replace the proposition. The agents' opening stances do not change."""
        with self._lock_cast():
            proposition = validate_user_line(proposition, "proposition")
            review.set_proposition(await self._simulation.prepare_engine(), proposition)
        self._record_correction(f"the user reworded the proposition as: {proposition}")

    def save(self, name: str, *, replace: bool = False) -> SavedCast:
        """Save the identities and the segments as `name`, at any time after casting."""
        self._simulation.require_cast()
        # A later simulation may have another provider, and no history to redact its exports with.
        redactor = load_history_redactor(self._simulation.store)
        cast = build_saved_cast(redactor.redact_state(self._simulation.world), name)
        CastStore(self._simulation.workspace.project_directory).write_cast(cast, replace=replace)
        return cast

    @contextmanager
    def _lock_cast(self) -> Iterator[None]:
        with self._simulation.acquire_run_lock():
            if not self.is_open:
                raise InputError(
                    "The cast can be changed only between casting and the first round."
                )
            yield

    def _record_correction(self, description: str) -> None:
        LessonService(self._simulation.workspace).record_correction(self._simulation, description)
