"""Viewing a simulation's public, changing its segments, and polling it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from swarmfish_tui.config.yaml_files import validate_model
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.events import Progress
from swarmfish_tui.domain.public import PublicPopulation, Segment
from swarmfish_tui.forecast.public_view import PublicView, build_public_view
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.runtime.validation import validate_poll
from swarmfish_tui.services.lessons import LessonService
from swarmfish_tui.services.segment_files import read_segments, validate_segments
from swarmfish_tui.storage.public import save_public
from swarmfish_tui.util.text import normalize_text

if TYPE_CHECKING:
    from swarmfish_tui.forecast.polls import PollResult


_MAX_SEGMENTS_IN_LESSON = 8


class PublicService:
    """The simulated public."""

    def __init__(self, simulation: SimulationContext) -> None:
        self._simulation = simulation

    @property
    def segments(self) -> list[Segment]:
        """The segments, or an empty list if there is no public."""
        public = self._simulation.world.public
        return public.segments if public else []

    def view(self, as_of: int | None = None) -> PublicView | None:
        """Return engagement against opinion, or None without a public or before round 1."""
        self._simulation.world.require_all_rounds()
        return build_public_view(self._simulation.world, self._resolve_round(as_of))

    def set_segments(self, segments: Sequence[Segment | dict[str, Any]] | str | Path) -> None:
        """Replace the segments from a list or a CSV file. Shares are rescaled to sum to 1."""
        simulation = self._simulation
        if isinstance(segments, str | Path):
            new_segments = read_segments(simulation.workspace.root / Path(segments).expanduser())
        else:
            new_segments = validate_segments(segments, "The list")
        with simulation.acquire_run_lock():
            previous_names = {normalize_text(segment.name) for segment in self.segments}
            self._save_segments(new_segments)
        added_names = [
            segment.name
            for segment in new_segments
            if normalize_text(segment.name) not in previous_names
        ]
        if added_names:
            listing = "; ".join(added_names[:_MAX_SEGMENTS_IN_LESSON])
            LessonService(simulation.workspace).record_correction(
                simulation, f"the public lacked these segments: {listing}"
            )

    def put_segment(
        self, name: str, percent: float | str, description: str = "", replacing: str | None = None
    ) -> None:
        """Add a segment, or replace the one named `replacing`, and rescale the others."""
        values = {"name": name, "share": percent, "description": description}
        new_segment = validate_model(Segment, values, "The segment")
        others = [segment for segment in self.segments if segment.name != replacing]
        if others and new_segment.share >= 100:
            raise InputError(
                f"The percent must be under 100 while there are other segments, not {percent}."
            )
        scale = (100 - new_segment.share) / (sum(segment.share for segment in others) or 1)
        segments = [
            segment.model_copy(update={"share": segment.share * scale}) for segment in others
        ]
        names = [segment.name for segment in self.segments]
        segments.insert(names.index(replacing) if replacing in names else len(names), new_segment)
        self.set_segments(segments)

    async def poll(
        self, question: str, options: Sequence[str], as_of: int | None = None
    ) -> PollResult:
        """Poll the public and the cast. A repeated poll is answered from the journal."""
        from swarmfish_tui.forecast.calibration import load_spec_calibration
        from swarmfish_tui.forecast.polls import run_poll  # It loads `llm`.

        question, options = validate_poll(question, options)
        self._simulation.require_cast()
        round_number = self._resolve_round(as_of)
        async with self._simulation.use_engine("forecast") as engine:
            self._simulation.emit(Progress("poll", "Polling"))
            calibration = load_spec_calibration(engine.llm.get_spec("forecast"))
            return await run_poll(
                engine, question, options, as_of=round_number, calibration=calibration
            )

    def _save_segments(self, segments: list[Segment]) -> None:
        simulation = self._simulation
        state = simulation.world
        if not simulation.is_cast_editable:
            raise InputError(
                "Segments can be changed only between casting and the first round.",
                cli_hint="`swarmfish-tui fork --at 0 --no-run` gives a copy that is open.",
            )
        size = state.public.size if state.public else simulation.config.forecast.crowd_size
        if not size:
            raise InputError("There is no public to divide: forecast.crowd_size is 0.")
        public = PublicPopulation(segments=segments, size=size, seed=state.meta.seed, given=True)
        save_public(simulation.store, public)
        state.public = public

    def _resolve_round(self, as_of: int | None) -> int:
        last_round = self._simulation.world.last_round
        if as_of is None:
            return last_round
        if not 0 <= as_of <= last_round:
            raise InputError(f"{self._simulation.id} has rounds 0 to {last_round}, not {as_of}.")
        return as_of
