"""The MCP client, which offers the tools of other servers to a team."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters, types

from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.team.definition import McpServerSettings
from swarmfish_tui.team.tools import Tool, describe_parameters
from swarmfish_tui.util.text import collapse_whitespace, strip_controls, truncate_text

_MAX_DESCRIPTION_LENGTH = 300


@asynccontextmanager
async def connect_mcp_servers(
    servers: Mapping[str, McpServerSettings], directory: Path, timeout: float
) -> AsyncIterator[list[Tool]]:
    """Connect to `servers` and yield their tools, each named SERVER.TOOL in the group SERVER."""
    connections = AsyncExitStack()
    tools: list[Tool] = []
    try:
        for name, server in servers.items():
            target = server.url or StdioServerParameters(
                command=server.command, args=server.args, cwd=directory
            )
            try:
                client = await connections.enter_async_context(
                    Client(target, read_timeout_seconds=timeout)
                )
                mcp_tools = (await client.list_tools()).tools
            except Exception as error:  # The SDK raises groups of its own errors and OS errors.
                raise InputError(
                    f"The MCP server {name} could not be reached: {error!r}"
                ) from error
            tools += [
                _build_tool(client, mcp_tool, server_name=name, timeout=timeout)
                for mcp_tool in mcp_tools
            ]
        yield tools
    finally:
        # With `async with`, the SDK would wrap a propagating exception in a group.
        await connections.aclose()


def _build_tool(client: Client, mcp_tool: types.Tool, *, server_name: str, timeout: float) -> Tool:
    async def call_tool(text: str) -> str:
        try:
            async with asyncio.timeout(timeout):
                result = await client.call_tool(mcp_tool.name, json.loads(text or "{}"))
        except Exception as error:
            raise InputError(f"{error!r}. Its input is one JSON object.") from error
        output = "\n".join(getattr(part, "text", "") for part in result.content)
        if result.is_error:
            raise InputError(strip_controls(output))
        return output

    summary = truncate_text(
        collapse_whitespace(mcp_tool.description or ""), _MAX_DESCRIPTION_LENGTH
    )
    return Tool(
        name=f"{server_name}.{mcp_tool.name}",
        description=f"{summary}; {describe_parameters(mcp_tool.input_schema)}",
        run=call_tool,
        group=server_name,
        is_repeatable=False,
    )
