"""The facade over one simulation."""

# `inspect.signature` evaluates annotations, and some name types that are not imported.
from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from swarmfish_tui.config.models import Config, Role
from swarmfish_tui.domain.metadata import SimulationMetadata
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.spend import Spend
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.services.comparisons import ComparisonResult, compare_simulations, list_relatives
from swarmfish_tui.services.results import Result
from swarmfish_tui.storage.simulation_store import SimulationStore

if TYPE_CHECKING:
    from swarmfish_tui.domain.actions import Intervention
    from swarmfish_tui.engine.context import EngineContext
    from swarmfish_tui.services.background import BackgroundReview
    from swarmfish_tui.services.cast_review import CastReview
    from swarmfish_tui.services.ensembles import EnsembleResult
    from swarmfish_tui.services.explore import ExploreService
    from swarmfish_tui.services.exports import ExportService
    from swarmfish_tui.services.interventions import InterventionService
    from swarmfish_tui.services.interviews import InterviewService
    from swarmfish_tui.services.lessons import PredictionService
    from swarmfish_tui.services.objections import ObjectionService
    from swarmfish_tui.services.pipeline import PipelineResult, PipelineStage
    from swarmfish_tui.services.public import PublicService
    from swarmfish_tui.services.reports import ReportService
    from swarmfish_tui.simulation.controller import SimulationController


class Simulation:
    """One simulation. `Workspace.create` and `Workspace.open` return it."""

    def __init__(self, runtime: SimulationContext) -> None:
        self.runtime = runtime
        """The internal state, which is not part of the stable interface."""

    @property
    def id(self) -> str:
        return self.runtime.id

    @property
    def meta(self) -> SimulationMetadata:
        """The contents of `meta.json`."""
        return self.runtime.meta

    @property
    def path(self) -> Path:
        """The simulation's directory."""
        return self.runtime.path

    @property
    def store(self) -> SimulationStore:
        return self.runtime.store

    @property
    def world(self) -> SimulationState:
        """The state, which is updated in place while this object casts, runs or watches."""
        return self.runtime.world

    @property
    def controller(self) -> SimulationController:
        """The control that pauses, steps and stops `run`."""
        return self.runtime.controller

    @property
    def config(self) -> Config:
        """The stored settings, with the current config and flags applied."""
        return self.runtime.config

    @property
    def is_working(self) -> bool:
        """Whether this object holds the run lock."""
        return self.runtime.is_working

    @property
    def is_running_elsewhere(self) -> bool:
        """Whether another object or process is casting or running this simulation."""
        return self.runtime.is_running_elsewhere

    @property
    def is_recorded(self) -> bool:
        """Whether this is a bundled, read-only run."""
        return self.runtime.is_recorded

    def require_model_changeable(self) -> None:
        """Raise `InputError` if this simulation is recorded or running."""
        from swarmfish_tui.services.model_changes import require_model_changeable

        require_model_changeable(self.runtime)

    async def change_model(self, model: str) -> None:
        """Check `model`, then store it for every role of this simulation and no other."""
        from swarmfish_tui.services.model_changes import change_model

        await change_model(self.runtime, model)

    @cached_property
    def objections(self) -> ObjectionService:
        """The ranked list of objections to the draft."""
        from swarmfish_tui.services.objections import ObjectionService

        return ObjectionService(self.runtime)

    @cached_property
    def interventions(self) -> InterventionService:
        """The events and posts that are injected into rounds."""
        from swarmfish_tui.services.interventions import InterventionService

        return InterventionService(self.runtime)

    @cached_property
    def interviews(self) -> InterviewService:
        """Questions to the agents."""
        from swarmfish_tui.services.interviews import InterviewService

        return InterviewService(self.runtime)

    @cached_property
    def review(self) -> CastReview:
        """Changes to the cast before round 1, and saving it for other drafts."""
        from swarmfish_tui.services.cast_review import CastReview

        return CastReview(self.runtime)

    @cached_property
    def background(self) -> BackgroundReview:
        """The private check of the draft against the confidential background."""
        from swarmfish_tui.services.background import BackgroundReview

        return BackgroundReview(self.runtime)

    @cached_property
    def reports(self) -> ReportService:
        """The report and follow-up questions."""
        from swarmfish_tui.services.reports import ReportService

        return ReportService(self.runtime)

    @cached_property
    def explore(self) -> ExploreService:
        """Queries, graph views and metrics."""
        from swarmfish_tui.services.explore import ExploreService

        return ExploreService(self.runtime)

    @cached_property
    def exports(self) -> ExportService:
        """Exports to files."""
        from swarmfish_tui.services.exports import ExportService

        return ExportService(self.runtime)

    @cached_property
    def public(self) -> PublicService:
        """The public's segments, opinions and polls."""
        from swarmfish_tui.services.public import PublicService

        return PublicService(self.runtime)

    @cached_property
    def branches(self) -> SimulationBranches:
        """Forks and variants."""
        return SimulationBranches(self.runtime)

    @cached_property
    def predictions(self) -> PredictionService:
        """The reports' predictions and their outcomes."""
        from swarmfish_tui.services.lessons import PredictionService

        return PredictionService(self.runtime)

    async def ensemble(self, runs: int = 5) -> EnsembleResult:
        """Run this cast `runs` times concurrently, and return ranges. It resumes earlier runs."""
        from swarmfish_tui.services.ensembles import run_ensemble

        return await run_ensemble(self.runtime, runs)

    def get_spend(self) -> Spend:
        """Return the total spend of every process on this simulation."""
        return self.runtime.get_spend()

    def get_spend_by_role(self) -> dict[str, Spend]:
        """Return the spend of each model role."""
        return self.store.journal.spend_by_role

    def get_agent(self, name: str) -> Persona:
        """Return an agent by id, by name, or by a part of a name that is unique."""
        return self.runtime.get_agent(name)

    async def prepare_engine(self, *roles: Role) -> EngineContext:
        """Check the models of `roles`, and return the context for calling them."""
        return await self.runtime.prepare_engine(*roles)

    async def cast(self) -> None:
        """Build the graph and the cast, resuming if interrupted."""
        from swarmfish_tui.services.execution import cast_simulation

        await cast_simulation(self.runtime)

    async def run(
        self, rounds: int | None = None, *, more: int | None = None, attended: bool = False
    ) -> None:
        """Run until there are `rounds` in total, or `more` further rounds, or to the planned end.

        It casts first if necessary. With `attended`, it pauses where the config says, until
        `controller.resume` is called.
        """
        from swarmfish_tui.services.execution import run_simulation

        await run_simulation(self.runtime, rounds, more=more, attended=attended)

    async def predict(
        self, *, attended: bool = False, on_stage: Callable[[PipelineStage], None] | None = None
    ) -> PipelineResult:
        """Cast, run, report and compare any variants, calling `on_stage` before each stage."""
        from swarmfish_tui.services.pipeline import run_pipeline

        return await run_pipeline(self.runtime, attended=attended, on_stage=on_stage)

    async def report(self, team: str | Path | None = None) -> Result:
        """Return the result of `reports.write`, with its cost."""
        return await self._measure_cost(self.reports.write(team=team))

    async def ask(self, question: str, team: str | Path | None = None) -> Result:
        """Return the result of `reports.ask`, with its cost."""
        return await self._measure_cost(self.reports.ask(question, team))

    async def _measure_cost(self, content: Awaitable[str]) -> Result:
        before = self.get_spend().model_copy()
        return Result.from_spend(
            await content, before=before, after=self.get_spend(), sim_id=self.id
        )

    async def watch(self) -> None:
        """Emit the events of a run in another process, until that run ends."""
        from swarmfish_tui.services.watching import watch_simulation

        await watch_simulation(self.runtime)


class SimulationBranches:
    """The forks and variants of one simulation."""

    def __init__(self, runtime: SimulationContext) -> None:
        from swarmfish_tui.services.branches import BranchService

        self._runtime = runtime
        self._service = BranchService(runtime)

    @property
    def has_variants(self) -> bool:
        """Whether this is an original whose scenario lists other wordings."""
        return self._service.has_variants

    def list_relatives(self) -> list[SimulationMetadata]:
        """Return the original and its forks and variants, oldest first."""
        return list_relatives(self._runtime)

    def list_inherited_events(self, at: int) -> list[Intervention]:
        """Return the pending events that a fork after round `at` would inherit."""
        return self._service.list_inherited_events(at)

    def validate_fork(
        self, at: int, event: str | None = None, *, without: Sequence[str] = (), runs: int = 1
    ) -> list[str]:
        """Raise `InputError` if `fork` would, and return a description of each change."""
        return self._service.validate_fork(at, event, without=without, runs=runs)

    async def fork(
        self,
        at: int,
        event: str | None = None,
        *,
        without: Sequence[str] = (),
        rounds: int | None = None,
        runs: int = 1,
        play: bool = True,
    ) -> Simulation:
        """Copy rounds 1 to `at`, add `event`, drop the event ids in `without`, and run the copy.

        `rounds` is the fork's total. Both the fork and its parent are run `runs` times from round
        `at`. An unfinished fork with the same arguments is resumed.
        """
        fork = await self._service.fork(
            at, event, without=without, rounds=rounds, runs=runs, play=play
        )
        return Simulation(fork)

    async def run_variants(self, runs: int = 1) -> ComparisonResult:
        """Run each of the scenario's wordings `runs` times with this cast, and compare them."""
        return await self._service.run_variants(runs)

    def compare(self, *references: str) -> ComparisonResult:
        """Compare the simulations in `references`, as `Workspace.compare` does."""
        return compare_simulations(self._runtime.workspace, references)
