"""The `mcp` and `mcp install` commands."""

import os
from functools import partial
from pathlib import Path

import click

from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.context import CommandContext, CommonFlags
from swarmfish_tui.domain.errors import InputError

_DEFAULT_PORT = 8787
_MAX_PORT = 65_535
_root_option = click.option(
    "--root", "roots", multiple=True, metavar="DIR", help="Limit callers to these directories."
)


@define_command("install")
@click.argument("client")
@click.option("--write", is_flag=True, help="Add the entry to the client's config file.")
@_root_option
def install_server(
    context: CommandContext, *, client: str, write: bool, roots: tuple[str, ...]
) -> None:
    """Print the config that registers this project's server with a client.

    CLIENT is claude-code, claude-desktop, codex, antigravity or gemini-cli. The server receives
    this command's --model, --max-cost, --set, --fast and --root.
    """
    from swarmfish_tui.api.cli_support import build_mcp_registration

    context.workspace.get_role_models()  # Rejects an invalid flag now, not inside the client.
    registration = build_mcp_registration(
        client, context.workspace.root, flags=_format_server_flags(context.flags), roots=roots
    )
    path = registration.path
    is_written = write and registration.write_config()

    def print_text() -> None:
        if write:
            click.echo(f"Added to {path}." if is_written else f"{path} has it already.")
        else:
            click.echo(registration.snippet.strip())
            click.echo(f"Add this to {path}, or pass --write.", err=True)

    context.output.print_result(
        {"path": str(path), "config": registration.snippet, "written": is_written}, print_text
    )
    click.echo(
        "No API key is written. If the client does not forward yours, add it as `env`.", err=True
    )


@define_command("mcp", cls=click.Group, invoke_without_command=True, commands=[install_server])
@click.option("--http", is_flag=True, help="Serve streamable HTTP on loopback instead of stdio.")
@click.option(
    "--port", type=click.IntRange(0, _MAX_PORT), metavar="N", help=f"[default: {_DEFAULT_PORT}]"
)
@_root_option
@click.option("--allow-origin", "origins", multiple=True, metavar="URL", help="A browser origin.")
@click.option("--allow-host", "hosts", multiple=True, metavar="NAME", help="A tunnel's host name.")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False),
    metavar="DIR",
    help="The project directory.",
)
def serve_mcp(
    context: CommandContext,
    *,
    http: bool,
    port: int | None,
    roots: tuple[str, ...],
    origins: tuple[str, ...],
    hosts: tuple[str, ...],
    project: str | None,
) -> None:
    """Serve research and simulations to MCP clients."""
    if not http and (port is not None or origins or hosts):
        raise InputError("--port, --allow-origin and --allow-host need --http.")
    root_directories = [Path(root).expanduser().absolute() for root in roots]
    if project:
        os.chdir(project)
    if click.get_current_context().invoked_subcommand:
        if http or roots:
            raise InputError("`mcp install` registers the stdio server. Put --root after CLIENT.")
        return
    from swarmfish_tui.mcp.service import McpService
    from swarmfish_tui.mcp.transports import serve_http, serve_stdio

    service = McpService(context.workspace, remote=http, roots=root_directories)
    if http:
        server = serve_http(
            service,
            port=_DEFAULT_PORT if port is None else port,
            origins=origins,
            hosts=hosts,
            print_message=partial(click.echo, err=True),
        )
    else:
        server = serve_stdio(service)
    context.run_event_loop(server)


def _format_server_flags(flags: CommonFlags) -> list[str]:
    arguments = []
    if flags.model is not None:
        arguments.append(f"--model={flags.model}")
    if flags.max_cost is not None:
        arguments.append(f"--max-cost={flags.max_cost}")
    arguments += [f"--set={assignment}" for assignment in flags.assignments]
    if flags.fast:
        arguments.append("--fast")
    return arguments
