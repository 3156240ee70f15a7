"""The facade over a project directory."""

# `inspect.signature` evaluates annotations, and some name types that are not imported.
from __future__ import annotations

from collections.abc import Coroutine, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from swarmfish_tui.api.simulation import Simulation
from swarmfish_tui.config.layers import LayeredConfig
from swarmfish_tui.config.models import Config
from swarmfish_tui.domain.events import EventStream
from swarmfish_tui.domain.input_summary import InputSummary
from swarmfish_tui.domain.metadata import SimulationMetadata
from swarmfish_tui.domain.scenario import Scenario
from swarmfish_tui.domain.spend import CapSetting, Spend
from swarmfish_tui.runtime.context import WorkspaceContext
from swarmfish_tui.services import projects
from swarmfish_tui.services.comparisons import ComparisonResult, compare_simulations
from swarmfish_tui.services.projects import ExampleScenario as ExampleScenario
from swarmfish_tui.storage.repository import SimulationRepository

if TYPE_CHECKING:
    from swarmfish_tui.api.blocking import EventIterator, EventLoopThread
    from swarmfish_tui.config.approvals import ApprovalRequest
    from swarmfish_tui.domain.history import ColumnSelection
    from swarmfish_tui.llm.gateway import ProviderGateway
    from swarmfish_tui.services.backtests import BacktestResult
    from swarmfish_tui.services.checks import CheckResult
    from swarmfish_tui.services.drafts import Draft
    from swarmfish_tui.services.estimates import Estimate
    from swarmfish_tui.services.history import HistoryService
    from swarmfish_tui.services.inputs import SeedInput
    from swarmfish_tui.services.lessons import BrierScore, LessonService
    from swarmfish_tui.services.model_catalog import ModelCatalog
    from swarmfish_tui.services.probes import ProbeService
    from swarmfish_tui.services.providers import ProviderStatus
    from swarmfish_tui.services.recall_scoring import RecallResult
    from swarmfish_tui.services.research import ResearchService
    from swarmfish_tui.services.results import Result
    from swarmfish_tui.services.saved_casts import SavedCastService
    from swarmfish_tui.services.studies import StudyService
    from swarmfish_tui.team.hooks import Hook


class Workspace:
    """A project directory, and the models, spend and events that its simulations share.

    `settings` maps dotted keys to values, as `--set` does. `model` and `max_cost` set `model` and
    `limits.max_cost`.
    """

    def __init__(
        self,
        root: str | Path = ".",
        *,
        model: str | None = None,
        max_cost: float | None = None,
        settings: Mapping[str, Any] | None = None,
        allow_download: bool = False,
    ) -> None:
        self.runtime = WorkspaceContext(
            root, create_facade=Simulation, allow_download=allow_download
        )
        """The internal state, which is not part of the stable interface."""
        self._loop_thread: EventLoopThread | None = None
        self.configure({"model": model, "limits.max_cost": max_cost})
        self.configure(settings or {})

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._loop_thread:
            self.wait(self.close())
            self._loop_thread.close()
            self._loop_thread = None

    def _ensure_loop_thread(self) -> EventLoopThread:
        from swarmfish_tui.api.blocking import EventLoopThread

        if self._loop_thread is None:
            self._loop_thread = EventLoopThread()
        return self._loop_thread

    def wait[T](self, work: Coroutine[Any, Any, T]) -> T:
        """Run the coroutine `work`, block until it ends, and return its value."""
        return self._ensure_loop_thread().run_coroutine(work)

    def follow[T](self, work: Coroutine[Any, Any, T]) -> EventIterator[T]:
        """Run the coroutine `work`, and iterate over the events that it emits."""
        from swarmfish_tui.api.blocking import EventIterator

        return EventIterator(work, self.events, lambda: self._ensure_loop_thread().loop)

    async def close(self) -> None:
        """Stop the embedded model and close the connections."""
        await self.runtime.close()

    def configure(self, settings: Mapping[str, Any]) -> None:
        """Set dotted keys for the rest of this process, as flags do. None removes a key."""
        self.runtime.configure(settings)

    def copy_for_root(self, root: Path) -> Workspace:
        """Return a workspace for `root` with this one's flags, keys, spend and subscribers."""
        workspace = Workspace(root)
        self.runtime.share_process_state(workspace.runtime)
        return workspace

    def set_cap(self, setting: CapSetting, value: float, sim_id: str = "") -> None:
        """Set the process's cap, or set the cap of `sim_id` and raise the process's to match."""
        self.runtime.set_cap(setting, value, sim_id)

    def build_settings(self) -> LayeredConfig:
        """Return the config layers, which record the origin of each setting."""
        return self.runtime.build_settings()

    @property
    def root(self) -> Path:
        """The project's root directory."""
        return self.runtime.root

    @property
    def repository(self) -> SimulationRepository:
        return self.runtime.repository

    @property
    def events(self) -> EventStream:
        """The events of every simulation in this workspace."""
        return self.runtime.events

    @property
    def config(self) -> Config:
        """The settings that a new simulation starts from."""
        return self.runtime.config

    @property
    def gateway(self) -> ProviderGateway:
        return self.runtime.gateway

    @property
    def spent(self) -> Spend:
        """The spend of this process, which the cost cap limits."""
        return self.runtime.spent

    @property
    def hooks(self) -> list[Hook]:
        """The hooks of this process, which run after those of the config and of plugins."""
        return self.runtime.hooks

    @hooks.setter
    def hooks(self, hooks: list[Hook]) -> None:
        self.runtime.hooks = hooks

    def allow_download(self) -> None:
        """Allow the embedded engine to download model weights."""
        self.gateway.allow_download = True

    def use_key(self, key: str, model: str = "haiku") -> None:
        """Hold the API key for the address of `model`, in memory only."""
        from swarmfish_tui.llm.spec import parse_spec

        self.gateway.keys.set_key(parse_spec(model), key)

    def get_role_models(self) -> dict[str, str]:
        """Return the model spec that each role of a new simulation would use."""
        from swarmfish_tui.runtime.roles import resolve_role_specs

        specs = resolve_role_specs(self.build_settings(), self.gateway.keys)
        return {role: str(spec) for role, spec in specs.items()}

    def list_examples(self) -> list[ExampleScenario]:
        """Return the bundled example scenarios."""
        return projects.list_examples()

    def load_scenario(self, source: Path | str) -> Scenario:
        """Validate a scenario file or YAML text. Its requests still need approval."""
        return projects.load_untrusted_scenario(self.runtime, source)

    def simulations(self) -> list[SimulationMetadata]:
        """Return every simulation's metadata, newest first.

        A simulation whose process died while running has the status `partial`.
        """
        return projects.list_simulations(self.runtime)

    def resolve_simulation_id(self, reference: str | None = None) -> str:
        """Return the id of the simulation that `open` would load, without loading it."""
        return self.repository.find_simulation(reference).path.name

    def open(self, reference: str | None = None) -> Simulation:
        """Load a simulation by id or unique prefix, or else the latest. No file is changed."""
        return Simulation(self.runtime.open_simulation(reference))

    def rename(self, reference: str, name: str) -> None:
        """Set a simulation's `scenario_name`."""
        projects.rename_simulation(self.runtime, reference, name)

    def delete(self, reference: str) -> None:
        """Delete a simulation's directory."""
        self.repository.delete_simulation(self.repository.find_simulation(reference))

    def draft(
        self,
        *inputs: SeedInput | Scenario,
        question: str | None = None,
        agents: int | None = None,
        rounds: int | None = None,
        seed: int | None = None,
        background: Sequence[SeedInput] = (),
        history: Sequence[str | Path] = (),
        history_column: ColumnSelection = None,
        use_project_history: bool = True,
        cast: str | None = None,
        audience: str | None = None,
        segments: str | Path | None = None,
        model: str | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> Draft:
        """Read and validate the inputs. No model is called and no file is written.

        An input is a topic, a path, a URL, an example's name or a `Scenario`. `seed` is the random
        seed, and `segments` is a CSV file. `history` holds paths or research ids, which the project
        remembers unless `use_project_history` is false. `cast` names a saved cast, and `audience`
        describes the readers. `settings` maps dotted keys to values for this draft only.
        """
        from swarmfish_tui.services.creation import read_draft

        return read_draft(
            self.runtime,
            inputs,
            question=question,
            agents=agents,
            rounds=rounds,
            random_seed=seed,
            background=background,
            history=history,
            history_column=history_column,
            use_project_history=use_project_history,
            cast=cast,
            audience=audience,
            segments=segments,
            model=model,
            settings=settings,
        )

    def estimate(
        self,
        draft: Draft,
        *,
        research: bool = False,
        paths: Sequence[str | Path] = (),
        searxng_url: str | None = None,
    ) -> Estimate:
        """Return a range for the cost and time of research, casting, running and reporting."""
        from swarmfish_tui.services.estimates import estimate_simulation

        scope = self.research.measure_scope(draft, paths, searxng_url) if research else None
        return estimate_simulation(self.runtime, draft, scope)

    async def summarize_input(self, draft: Draft) -> InputSummary:
        """Return each document's use, word count and omissions. It is free."""
        from swarmfish_tui.services.draft_history import summarize_history
        from swarmfish_tui.services.input_summary import fetch_token_budgets, summarize_input

        budgets = await fetch_token_budgets(draft, self.gateway, self.events.emit)
        history = summarize_history(self.runtime, draft.history, draft.settings)
        return summarize_input(draft, budgets, history)

    async def create(self, draft: Draft) -> Simulation:
        """Check every model and create the simulation's directory. It is free."""
        from swarmfish_tui.services.creation import create_simulation

        return Simulation(await create_simulation(self.runtime, draft))

    @cached_property
    def research(self) -> ResearchService:
        """Research over files or the web."""
        from swarmfish_tui.services.research import ResearchService

        return ResearchService(self.runtime)

    @cached_property
    def history(self) -> HistoryService:
        """The past comments that the project remembers."""
        from swarmfish_tui.services.history import HistoryService

        return HistoryService(self.runtime)

    @cached_property
    def casts(self) -> SavedCastService:
        """The saved casts that a new draft can use."""
        from swarmfish_tui.services.saved_casts import SavedCastService

        return SavedCastService(self.runtime)

    def list_providers(self) -> list[ProviderStatus]:
        """Return the state of every provider, without contacting any."""
        from swarmfish_tui.services.providers import list_provider_statuses

        return list_provider_statuses(self.gateway)

    @cached_property
    def catalog(self) -> ModelCatalog:
        """The providers and models from which a user chooses."""
        from swarmfish_tui.services.model_catalog import ModelCatalog

        return ModelCatalog(self.gateway)

    @cached_property
    def probes(self) -> ProbeService:
        """Test calls to a model."""
        from swarmfish_tui.services.probes import ProbeService

        return ProbeService(self.runtime)

    async def predict(
        self,
        *inputs: SeedInput | Scenario,
        question: str | None = None,
        agents: int | None = None,
        rounds: int | None = None,
        seed: int | None = None,
        background: Sequence[SeedInput] = (),
        history: Sequence[str | Path] = (),
        history_column: ColumnSelection = None,
        use_project_history: bool = True,
        cast: str | None = None,
        audience: str | None = None,
        segments: str | Path | None = None,
        model: str | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> Result:
        """Create a simulation as `draft` describes it, and run `Simulation.predict`."""
        draft = self.draft(
            *inputs,
            question=question,
            agents=agents,
            rounds=rounds,
            seed=seed,
            background=background,
            history=history,
            history_column=history_column,
            use_project_history=use_project_history,
            cast=cast,
            audience=audience,
            segments=segments,
            model=model,
            settings=settings,
        )
        simulation = await self.create(draft)
        return (await simulation.predict()).to_result()

    @cached_property
    def studies(self) -> StudyService:
        """Multi-stage studies."""
        from swarmfish_tui.services.studies import StudyService

        return StudyService(self.runtime)

    @cached_property
    def lessons(self) -> LessonService:
        """The project's lessons."""
        from swarmfish_tui.services.lessons import LessonService

        return LessonService(self.runtime)

    def compute_brier_score(self) -> BrierScore:
        """Score every resolved prediction of the project."""
        from swarmfish_tui.services.lessons import compute_brier_score

        return compute_brier_score(self.runtime)

    def compare(self, *references: str) -> ComparisonResult:
        """Compare simulations against the first. No model is called.

        A single simulation, or else the latest, is compared with its relatives.
        """
        return compare_simulations(self.runtime, references)

    async def backtest(
        self,
        cases: str | Path | None = None,
        *,
        limit: int | None = None,
        seed: int = 0,
        download: bool = False,
        rounds: int | None = None,
        judge: str | None = None,
    ) -> BacktestResult | RecallResult:
        """Score a model on cases of polls, messages or objections, or else on the Polis data."""
        from swarmfish_tui.services.backtests import run_backtest_cases

        return await run_backtest_cases(
            self.runtime,
            cases,
            limit=limit,
            random_seed=seed,
            download=download,
            rounds=rounds,
            judge=judge,
        )

    def list_pending_approvals(self, subject: str | None = None) -> list[ApprovalRequest]:
        """Return the unapproved requests of the config and of `subject`, a file or an id."""
        from swarmfish_tui.services.approvals import list_pending_approvals

        return list_pending_approvals(self.runtime, subject)

    async def run_checks(self) -> list[CheckResult]:
        """Check whether this machine and these settings can run a simulation."""
        from swarmfish_tui.services.checks import run_checks

        return await run_checks(self.runtime)

    def write_starter_files(self) -> dict[Path, bool]:
        """Write the config and an example scenario. Return whether each path is new."""
        return projects.write_starter_files(self.runtime)
