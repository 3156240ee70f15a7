"""The only reader of the background. Nothing leaves it but a suggestion that the user accepts.

The engine is imported on first use, because the TUI calls `has_documents` before its first paint.
"""

from dataclasses import replace

from swarmfish_tui.domain.background import BackgroundCheck, Suggestion
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.storage.private import PrivateJournal, PrivateStore
from swarmfish_tui.util.text import count_tokens


class BackgroundReview:
    """The private check of the draft against the confidential background."""

    def __init__(self, simulation: SimulationContext) -> None:
        self._simulation = simulation
        self._store = PrivateStore(simulation.store)

    def has_documents(self) -> bool:
        """Return whether the simulation has any background."""
        return self._store.has_background()

    def read_check(self) -> BackgroundCheck | None:
        """Return the stored check, unless there is none for this wording of the draft."""
        check = self._store.read_check()
        return (
            check
            if check and check.draft_fingerprint == self._compute_draft_fingerprint()
            else None
        )

    def _compute_draft_fingerprint(self) -> str:
        return compute_fingerprint(self._simulation.store.read_seed().text)

    def read_draft(self) -> str:
        """Return what agents read, which is empty until casting has digested a long draft."""
        meta = self._simulation.meta
        text = self._simulation.store.read_seed().text
        return text if count_tokens(text) <= meta.sizes.get("verbatim", 0) else meta.announcement

    async def check(self) -> BackgroundCheck:
        """Return the background check, running it first if it is not stored."""
        from swarmfish_tui.casting.background_check import check_background

        simulation = self._simulation
        if not (documents := self._store.read_background()):
            raise InputError(
                f"{simulation.id} has no background.", cli_hint="Give `init` a --background FILE."
            )
        if stored_check := self.read_check():
            return stored_check
        draft = self.read_draft()
        if not draft:
            simulation.require_cast()
        async with simulation.use_engine("report") as engine:
            private_llm = replace(engine.llm, journal=PrivateJournal(simulation.store))
            check = await check_background(replace(engine, llm=private_llm), draft, documents)
        check.draft_fingerprint = self._compute_draft_fingerprint()
        self._store.write_check(check)
        return check

    def get_suggestion(self, suggestion_id: str) -> Suggestion:
        """Return a suggestion that can still be accepted."""
        return self._find_suggestion(self.read_check() or BackgroundCheck(), suggestion_id)

    def _find_suggestion(self, check: BackgroundCheck, suggestion_id: str) -> Suggestion:
        sim_id = self._simulation.id
        suggestion = next((item for item in check.suggestions if item.id == suggestion_id), None)
        if suggestion is None:
            raise InputError(f"The background check of {sim_id} has no suggestion {suggestion_id}.")
        if suggestion.accepted:
            raise InputError(f"{suggestion_id} is already accepted.")
        if suggestion.kind == "stakeholder" and not self._simulation.is_cast_editable:
            raise InputError(
                "A stakeholder can join only between casting and the first round.",
                cli_hint=f"Accept it in the copy that `swarmfish-tui fork {sim_id} --at 0 "
                "--no-run` makes.",
            )
        return suggestion

    async def accept(self, suggestion_id: str, round: int | None = None) -> Suggestion:
        """Make a suggestion's text public: add a stakeholder, or schedule an event for `round`."""
        from swarmfish_tui.services.cast_review import CastReview
        from swarmfish_tui.services.interventions import InterventionService

        check = self.read_check() or BackgroundCheck()
        suggestion = self._find_suggestion(check, suggestion_id)
        if suggestion.kind == "stakeholder":
            await CastReview(self._simulation).add(suggestion.text)
        else:
            InterventionService(self._simulation).inject(suggestion.text, round)
        suggestion.accepted = True
        self._store.write_check(check)
        return suggestion
