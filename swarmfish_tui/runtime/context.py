"""The state of a workspace and of one simulation, on which every service operates.

The `llm` package is imported on first use, because listing or opening a simulation needs none of
it.
"""

import copy
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from swarmfish_tui.analysis.scope import resolve_name
from swarmfish_tui.config import paths
from swarmfish_tui.config.approvals import require_approval
from swarmfish_tui.config.layers import (
    ConfigLayer,
    LayeredConfig,
    build_environment_layer,
    expand_dotted_keys,
)
from swarmfish_tui.config.models import Config, Role
from swarmfish_tui.domain.errors import FileWriteError, InputError
from swarmfish_tui.domain.events import Event, EventCallback, EventStream, Notice
from swarmfish_tui.domain.metadata import SimulationMetadata, SimulationStatus
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.record import get_timestamp
from swarmfish_tui.domain.spend import CapSetting, Spend, SpendCaps
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.runtime.caps import set_cap, update_caps
from swarmfish_tui.runtime.stored_config import build_concurrency_layer, build_stored_layer
from swarmfish_tui.runtime.validation import validate_user_text
from swarmfish_tui.storage.loading import load_state, refresh_state
from swarmfish_tui.storage.repository import SimulationRepository
from swarmfish_tui.storage.simulation_store import SimulationStore

if TYPE_CHECKING:
    from swarmfish_tui.engine.context import EngineContext
    from swarmfish_tui.lessons.store import LessonStore
    from swarmfish_tui.llm.budget import BudgetAccount
    from swarmfish_tui.llm.client import LlmClient
    from swarmfish_tui.llm.gateway import ProviderGateway
    from swarmfish_tui.llm.prompts import PromptTemplates
    from swarmfish_tui.storage.journal import Journal
    from swarmfish_tui.team.hooks import Hook


class ModelChanges:
    """The model changes of this process, each of which supersedes the workspace's `model`."""

    def __init__(self) -> None:
        self._change_times: dict[str, str] = {}

    def is_model_changed(self, meta: SimulationMetadata) -> bool:
        """Return whether the model of `meta` was changed, or its parent's before the fork."""
        parent_time = self._change_times.get(meta.parent or "")
        if parent_time and parent_time <= meta.created_at:
            self._change_times.setdefault(meta.sim_id, parent_time)
        return meta.sim_id in self._change_times

    def record_change(self, sim_id: str) -> None:
        self._change_times[sim_id] = get_timestamp()


class WorkspaceContext:
    """A project directory, its settings, and what one process shares between its simulations."""

    def __init__(
        self,
        root: str | Path,
        *,
        create_facade: Callable[[SimulationContext], object],
        allow_download: bool = False,
    ) -> None:
        self.create_facade = create_facade
        """Wraps a simulation in the public object that `Plugin.tools` receives."""
        self.root = Path(root).expanduser().resolve()
        self.project_directory = self.root / paths.PROJECT_DIRECTORY_NAME
        self.repository = SimulationRepository(self.project_directory)
        self.events = EventStream()
        self.hooks: list[Hook] = []
        """Hooks of this process, which run after those of the config and of plugins."""
        self.model_changes = ModelChanges()
        self._allow_download = allow_download
        user_config_path = paths.find_config_file(paths.get_user_directory())
        project_config_path = paths.find_config_file(self.project_directory)
        self._file_layers = (
            ConfigLayer.from_file(user_config_path, is_trusted=True),
            ConfigLayer.from_file(project_config_path, is_trusted=False),
        )
        self._flag_values: dict[str, Any] = {}
        self._new_work_layers: list[ConfigLayer] = []
        self._flags_set_simulation_caps = True
        self.flags = ConfigLayer.from_values("flags", {})

    async def close(self) -> None:
        """Stop the embedded model and close the connections."""
        if "gateway" in vars(self):
            await self.gateway.close()

    def configure(self, settings: Mapping[str, Any]) -> None:
        """Set dotted keys for the rest of this process, as flags do. None removes a key."""
        values = {**self._flag_values, **settings}
        self.flags = ConfigLayer.from_values("flags", expand_dotted_keys(values))
        self._flag_values = values

    def copy_with_overrides(self, settings: Mapping[str, Any]) -> Self:
        """Return a context with `settings` as additional flags, and the same gateway and events."""
        sibling = copy.copy(self)
        sibling.gateway = self.gateway
        sibling.model_changes = ModelChanges()
        sibling.configure(settings)
        return sibling

    def share_process_state(self, other: WorkspaceContext) -> None:
        """Give `other` this context's flags, API keys, spend and subscribers."""
        other.configure(self._flag_values)
        other.gateway = self.gateway
        other.events = self.events
        other.model_changes = self.model_changes

    def keep_stored_models(self) -> None:
        """Restrict the model and cap flags to new simulations and research."""
        models = self.flags.get_value("models") or {}
        self._new_work_layers = [ConfigLayer("flags", {"models": models})]
        model_keys = [key for key in self._flag_values if key.split(".")[0] in ("model", "models")]
        self.configure(dict.fromkeys(model_keys))
        self._flags_set_simulation_caps = False

    @property
    def cap_flags(self) -> ConfigLayer:
        """The flags that also set the caps of an existing simulation."""
        return self.flags if self._flags_set_simulation_caps else ConfigLayer("flags", {})

    def set_cap(self, setting: CapSetting, value: float, sim_id: str = "") -> None:
        """Set the process's cap, or set the cap of `sim_id` and raise the process's to match."""
        limits = self.config.limits
        if not sim_id or value > getattr(limits, setting):
            self.configure({f"limits.{setting}": value})
        self._flags_set_simulation_caps = False
        if sim_id:
            set_cap(self.repository.find_simulation(sim_id), limits, setting=setting, value=value)

    def build_settings(
        self,
        *scenario_layers: ConfigLayer,
        use_environment: bool = True,
        flags: ConfigLayer | None = None,
    ) -> LayeredConfig:
        """Return the config layers, with `scenario_layers` above the config files."""
        layers = [*self._file_layers, *scenario_layers]
        if use_environment:
            layers += [build_environment_layer(), *self._new_work_layers]
        return LayeredConfig(*layers, flags or self.flags)

    @property
    def config(self) -> Config:
        return self.build_settings().config

    @cached_property
    def gateway(self) -> ProviderGateway:
        from swarmfish_tui.llm.gateway import ProviderGateway
        from swarmfish_tui.runtime.plugins import register_providers

        register_providers()
        gateway = ProviderGateway()
        gateway.allow_download = self._allow_download
        return gateway

    @cached_property
    def templates(self) -> PromptTemplates:
        from swarmfish_tui.llm.prompts import PromptTemplates

        return PromptTemplates(self.project_directory / "templates")

    @property
    def spent(self) -> Spend:
        """The spend of this process, which the cost cap limits."""
        return self.gateway.budget.spent if "gateway" in vars(self) else Spend()

    @cached_property
    def lesson_store(self) -> LessonStore:
        from swarmfish_tui.lessons.store import LessonStore
        from swarmfish_tui.runtime.permissions import is_semantic_search_enabled

        return LessonStore(
            self.project_directory / "memory",
            warn=lambda message: self.events.emit(Notice(message, "warning")),
            use_semantic_search=is_semantic_search_enabled(self.build_settings()),
        )

    def create_llm_client(
        self,
        config: Config,
        journal: Journal,
        *,
        emit: EventCallback | None = None,
        account: BudgetAccount | None = None,
    ) -> LlmClient:
        """Return a client that records its calls in `journal`. `config` must name every role."""
        from swarmfish_tui.llm.client import LlmClient

        return LlmClient(
            gateway=self.gateway,
            config=config,
            templates=self.templates,
            journal=journal,
            emit=emit or self.events.emit,
            account=account,
        )

    def open_simulation(self, reference: str | None = None) -> SimulationContext:
        """Load a simulation by its id or a unique prefix, or else the latest."""
        return SimulationContext(self, self.repository.find_simulation(reference))


class SimulationContext:
    """One simulation's files and state. `world` is updated in place while it runs."""

    def __init__(self, workspace: WorkspaceContext, store: SimulationStore) -> None:
        # It loads asyncio, which listing the simulations does not need.
        from swarmfish_tui.simulation.controller import SimulationController

        self.workspace = workspace
        self.store = store
        self.world: SimulationState = load_state(store)
        self.controller = SimulationController()
        self.is_working = False
        """Whether this object is casting or running now."""

    @property
    def id(self) -> str:
        return self.world.meta.sim_id

    @property
    def meta(self) -> SimulationMetadata:
        return self.world.meta

    @property
    def path(self) -> Path:
        return self.store.path

    @property
    def settings(self) -> LayeredConfig:
        # SWARMFISH_MODEL applies to new and legacy simulations. Only a flag changes stored models.
        use_environment = self.meta.is_legacy and not self.has_changed_model
        settings = self.workspace.build_settings(
            build_stored_layer(self.meta), use_environment=use_environment, flags=self.flags
        )
        return LayeredConfig(build_concurrency_layer(self.meta), *settings.layers)

    @property
    def has_changed_model(self) -> bool:
        """Whether `change_model` has superseded the workspace's model."""
        return self.workspace.model_changes.is_model_changed(self.meta)

    @property
    def flags(self) -> ConfigLayer:
        """The workspace's flags, without the models that `change_model` superseded."""
        flags = self.workspace.flags
        if not self.has_changed_model:
            return flags
        values = {key: value for key, value in flags.values.items() if key != "models"}
        return ConfigLayer(flags.source, values)

    @property
    def config(self) -> Config:
        return self.settings.config

    @property
    def is_running_elsewhere(self) -> bool:
        return (
            not self.is_working
            and self.meta.status in (SimulationStatus.RUNNING, SimulationStatus.CASTING)
            and self.store.is_running
        )

    @property
    def is_recorded(self) -> bool:
        """Whether this is a read-only run that ships with the package."""
        return self.path.parent == paths.SCENARIOS_DIRECTORY / "recorded"

    @property
    def is_cast_editable(self) -> bool:
        return self.meta.status != SimulationStatus.CASTING and not self.world.rounds

    def emit(self, event: Event) -> None:
        event.sim_id = self.id
        self.workspace.events.emit(event)

    def get_spend(self) -> Spend:
        return self.store.journal.total_spend

    def require_cast(self) -> None:
        """Raise `InputError` unless casting has finished."""
        if self.meta.status == SimulationStatus.CASTING or not self.world.personas:
            raise InputError(
                f"{self.id} has no cast yet.", cli_hint="`swarmfish-tui run` finishes casting it."
            )

    def get_agent(self, name: str) -> Persona:
        """Return an agent by id, by name, or by a part of a name that is unique."""
        personas = self.world.personas
        if not personas:
            self.require_cast()
        names = {agent_id: persona.name for agent_id, persona in personas.items()}
        return personas[resolve_name(names, validate_user_text(name, "agent's name"), "agent")]

    async def prepare_engine(self, *roles: Role) -> EngineContext:
        """Check the approvals and the models of `roles`, and return a context for calls."""
        from swarmfish_tui.engine.context import EngineContext
        from swarmfish_tui.llm.budget import BudgetAccount
        from swarmfish_tui.runtime.permissions import list_model_requests
        from swarmfish_tui.runtime.roles import fill_role_models

        workspace = self.workspace
        settings = self.settings
        require_approval(list_model_requests(settings, workspace.gateway.keys, roles))
        config = fill_role_models(settings.config, workspace.gateway.keys)
        # Caps are stored at the first paid call, so that checking a model changes no file.
        account = BudgetAccount(
            get_caps=cache(self.apply_cap_flags), get_spend=self.get_spend, sim_id=self.id
        )
        llm = workspace.create_llm_client(
            config, self.store.journal, emit=self.emit, account=account
        )
        await llm.check_models(roles)
        return EngineContext(self.store, self.world, llm)

    @asynccontextmanager
    async def use_engine(self, *roles: Role) -> AsyncIterator[EngineContext]:
        """Yield `prepare_engine(*roles)`, and store the spend afterwards, even after an error."""
        engine = await self.prepare_engine(*roles)
        try:
            yield engine
        finally:
            with suppress(FileWriteError):  # The journal remains the record of the spend.
                engine.save_metadata()

    def apply_cap_flags(self) -> SpendCaps:
        """Apply the cap flags. They can lower a cap only while this object casts or runs."""
        return update_caps(
            self.store,
            self.meta,
            limits=self.config.limits,
            flags=self.workspace.cap_flags,
            may_lower=self.is_working,
        )

    @contextmanager
    def acquire_run_lock(self) -> Iterator[None]:
        """Hold the lock that permits changes, and reload the state from disk."""
        with self.store.acquire_run_lock():
            self.is_working = True
            try:
                refresh_state(self.store, self.world)
                self._recover_from_crash()
                yield
            finally:
                self.is_working = False

    def _recover_from_crash(self) -> None:
        if self.store.journal.has_partial_line:
            message = "The journal's last line was cut short; that call is made again."
            self.emit(Notice(message, "warning"))
        if repair_message := self.store.rounds.rebuild_action_log(self.world.rounds):
            self.emit(Notice(repair_message, "warning"))
