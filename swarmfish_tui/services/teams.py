"""Loading a team's file, and starting the team with its models and tools."""

import fnmatch
import shlex
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from swarmfish_tui.config.approvals import ApprovalRequest, require_approval
from swarmfish_tui.config.layers import ConfigLayer, LayeredConfig
from swarmfish_tui.config.yaml_files import describe_unknown_key
from swarmfish_tui.domain.errors import InputError, InvalidFile
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.client import LlmClient
from swarmfish_tui.report.tools import TOOL_NAMES
from swarmfish_tui.runtime.context import SimulationContext, WorkspaceContext
from swarmfish_tui.runtime.permissions import list_model_requests
from swarmfish_tui.runtime.plugins import TEAM_SCOPE, TeamScope, load_plugins
from swarmfish_tui.runtime.roles import fill_role_models
from swarmfish_tui.services.hooks import build_hooks
from swarmfish_tui.storage.journal import Journal
from swarmfish_tui.team.builtin_tools import BuiltinTools
from swarmfish_tui.team.definition import DEFAULT_TEAM_PATH, TeamDefinition, load_team
from swarmfish_tui.team.runtime import TeamRuntime, collect_specs
from swarmfish_tui.team.tools import Tool

_TEAM_SUFFIXES = (".yaml", ".yml", ".md")


@dataclass(frozen=True)
class TeamFile:
    path: Path
    team: TeamDefinition

    @classmethod
    def from_name(cls, name: str | Path | None, workspace: WorkspaceContext) -> TeamFile:
        """Load a path, a team in `.swarmfish/teams/`, or a bundled team."""
        name = name or DEFAULT_TEAM_PATH.stem
        directories = (workspace.project_directory / "teams", DEFAULT_TEAM_PATH.parent)
        candidates = [
            directory / f"{name}{suffix}" for directory in directories for suffix in _TEAM_SUFFIXES
        ]
        if Path(name).suffix:
            candidates.insert(0, workspace.root / Path(name).expanduser())
        for path in candidates:
            if path.is_file():
                return cls(path, load_team(path))
        bundled_names = sorted(path.stem for path in DEFAULT_TEAM_PATH.parent.glob("*.yaml"))
        raise InputError(
            f"{name}: no such team file. The bundled teams are {', '.join(bundled_names)}."
        )

    @property
    def identity(self) -> str:
        """A hash of the team. It is empty for the default, so that releases outdate no report."""
        return "" if self.path == DEFAULT_TEAM_PATH else compute_fingerprint(self.team)

    def _build_member_settings(self, base: LayeredConfig, name: str) -> LayeredConfig:
        """Return `base` with the member's model in the `report` role, unless a flag sets it."""
        model = self.team.agents[name].model
        values = {"models": {"report": model}} if model else {}
        member_layer = ConfigLayer.from_values(str(self.path), values, is_trusted=False)
        *lower_layers, flags = base.layers
        return LayeredConfig(*lower_layers, member_layer, flags)

    def list_approval_requests(
        self, workspace: WorkspaceContext, base: LayeredConfig
    ) -> list[ApprovalRequest]:
        requests = [
            request
            for name in self.team.agents
            for request in list_model_requests(
                self._build_member_settings(base, name), workspace.gateway.keys, ("report",)
            )
        ]
        for server in self.team.mcp_servers.values():
            command = shlex.join([server.command, *server.args])
            text = f"send tool calls to {server.url}" if server.url else f"run `{command}`"
            requests.append(ApprovalRequest(str(self.path), text))
        return requests

    @asynccontextmanager
    async def start_team(
        self, simulation: SimulationContext, engine: EngineContext, *, is_private: bool
    ) -> AsyncIterator[TeamRuntime]:
        """Yield the running team. With `is_private`, its memory tools store no text."""
        workspace = simulation.workspace
        settings = simulation.settings
        hooks = build_hooks(simulation)
        require_approval(self.list_approval_requests(workspace, settings))
        clients: dict[str, LlmClient] = {}
        for name in self.team.agents:
            member_settings = self._build_member_settings(settings, name)
            config = fill_role_models(member_settings.config, workspace.gateway.keys)
            clients[name] = replace(engine.llm, config=config)
            await clients[name].check_models(["report"])
        tools = BuiltinTools(workspace.root, engine.config).build_tools()
        with TEAM_SCOPE.set(TeamScope(collect_specs(clients), is_private=is_private)):
            facade = workspace.create_facade(simulation)
            tools += [tool for plugin in load_plugins() for tool in plugin.tools(facade)]
        async with AsyncExitStack() as servers:
            if self.team.mcp_servers:
                from swarmfish_tui.team.mcp_client import connect_mcp_servers  # It loads slowly.

                timeout = engine.config.team.tool_timeout_seconds
                tools += await servers.enter_async_context(
                    connect_mcp_servers(self.team.mcp_servers, workspace.root, timeout)
                )
            self._require_known_tools(tools)
            yield TeamRuntime(
                team=self.team,
                clients=clients,
                hooks=hooks,
                tool_journal=Journal(simulation.path / "tools.jsonl"),
                tools=tools,
            )

    def _require_known_tools(self, tools: list[Tool]) -> None:
        valid_names = {*TOOL_NAMES, "simulation"}
        valid_names |= {name for tool in tools for name in (tool.name, tool.group) if name}
        for member_name, member in self.team.agents.items():
            for pattern in member.tools:
                if not fnmatch.filter(valid_names, pattern):
                    problem = describe_unknown_key(pattern, sorted(valid_names)).replace(
                        "key", "tool"
                    )
                    field = f"agents.{member_name}.tools"
                    raise InvalidFile(str(self.path), [(field, f"{pattern}: {problem}")])
