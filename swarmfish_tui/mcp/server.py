"""Building the MCP server from the tools."""

import functools
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any, override

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult, Tool, ToolAnnotations

from swarmfish_tui.domain.errors import SwarmfishError
from swarmfish_tui.mcp.service import McpService
from swarmfish_tui.mcp.tools import McpTools

type _ToolFunction = Callable[..., Awaitable[Any]]

_INSTRUCTIONS = (
    "List the objections that an announcement will meet, rehearse it against a cast of "
    "model-played stakeholders, and research questions with traced sources. Long work returns a "
    "job_id; while its state is `running`, call `watch`. A usual order: objections, then "
    "continue_simulation to rehearse, watch, then inject_event, interview or poll, then report. "
    "Simulated opinion is a rehearsal, not a measurement. One cost cap, set by the server's user, "
    "covers all calls."
)


class _StrictServer(MCPServer):
    """A server that rejects unknown arguments, which the SDK would ignore."""

    @override
    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        for tool in tools:
            tool.input_schema = {**tool.input_schema, "additionalProperties": False}
        return tools

    @override
    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        for tool in await self.list_tools():
            if tool.name == name:
                _reject_unknown_arguments(tool, arguments)
        return await super().call_tool(name, arguments, context)


def build_server(service: McpService) -> MCPServer:
    server = _StrictServer(
        "swarmfish-tui",
        instructions=_INSTRUCTIONS,
        version=version("swarmfish-tui"),
        log_level="WARNING",
    )
    tools = McpTools(service)
    read_only_tools: dict[str, _ToolFunction] = {
        "providers": tools.list_providers,
        "list_simulations": tools.list_simulations,
        "watch": tools.watch_job,
    }
    other_tools: dict[str, _ToolFunction] = {
        "objections": tools.list_objections,
        "research": tools.run_research,
        "start_simulation": tools.start_simulation,
        "continue_simulation": tools.continue_simulation,
        "stop": tools.stop_jobs,
        "inject_event": tools.inject_event,
        "interview": tools.interview_agent,
        "poll": tools.run_poll,
        "report": tools.write_report,
    }
    for name, function in (read_only_tools | other_tools).items():
        annotations = ToolAnnotations(
            read_only_hint=name in read_only_tools, destructive_hint=False
        )
        server.add_tool(_wrap_tool(name, function), name=name, annotations=annotations)
    return server


def _wrap_tool(name: str, function: _ToolFunction) -> _ToolFunction:
    """Convert a SwarmfishError to a ToolError, the only error whose text reaches the client."""

    @functools.wraps(function)
    async def call_function(**arguments: Any) -> Any:
        try:
            return await function(**arguments)
        except SwarmfishError as error:
            raise ToolError(error.format_with_hint()) from error

    call_function.__name__ = name  # The SDK derives the schema's title from it.
    return call_function


def _reject_unknown_arguments(tool: Tool, arguments: dict[str, Any]) -> None:
    valid_names = tool.input_schema.get("properties", {})
    if unknown_names := [name for name in arguments if name not in valid_names]:
        raise ToolError(
            f"Unknown arguments to {tool.name}: {', '.join(map(repr, unknown_names))}. "
            f"It accepts: {', '.join(valid_names) or 'none'}."
        )
