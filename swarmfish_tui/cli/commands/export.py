"""The `dashboard`, `pdf`, `svg` and `export` commands."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from swarmfish_tui.cli.arguments import as_of_option, sim_argument
from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.cli.output import CommandOutput
from swarmfish_tui.cli.prompts import ask_confirmation
from swarmfish_tui.domain.errors import ApprovalNeeded, InputError

if TYPE_CHECKING:
    from swarmfish_tui.api.types import ExportService

output_option = click.option(
    "--output",
    "-o",
    "output_path",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The output file.",
)
_include_private_option = click.option(
    "--include-private", is_flag=True, help="Include your interview questions and their answers."
)


@define_command("dashboard", is_short_lived=True)
@sim_argument
@output_option
@_include_private_option
@click.option(
    "--open/--no-open", "open_browser", default=None, help="[default: dashboard.auto_open]"
)
def export_dashboard(
    context: CommandContext,
    *,
    sim: str | None,
    output_path: Path | None,
    include_private: bool,
    open_browser: bool | None,
) -> None:
    """Write the whole run as one offline HTML page, and open it."""
    exports = open_exports(context, sim)
    path = exports.dashboard(output_path, open_browser, include_private=include_private)
    print_output_path(context.output, path)


@define_command("pdf", is_short_lived=True)
@sim_argument
@output_option
@_include_private_option
def export_pdf(
    context: CommandContext, *, sim: str | None, output_path: Path | None, include_private: bool
) -> None:
    """Write the report as a PDF, with the chart and the graph."""
    path = open_exports(context, sim).pdf(output_path, include_private=include_private)
    print_output_path(context.output, path)


@define_command("svg", is_short_lived=True)
@sim_argument
@output_option
@as_of_option
def export_svg(
    context: CommandContext, *, sim: str | None, output_path: Path | None, as_of: int | None
) -> None:
    """Write the knowledge graph as an SVG image."""
    print_output_path(context.output, open_exports(context, sim).svg(output_path, as_of))


@define_command("export", is_short_lived=True)
@sim_argument
@output_option
@_include_private_option
@click.option("--objections", is_flag=True, help="Write the open objections, not the actions.")
def export_csv(
    context: CommandContext,
    *,
    sim: str | None,
    output_path: Path | None,
    include_private: bool,
    objections: bool,
) -> None:
    """Write the actions or the objections as spreadsheet-safe CSV."""
    path = open_exports(context, sim).csv(
        output_path, include_private=include_private, objections=objections
    )
    print_output_path(context.output, path)


def open_exports(context: CommandContext, sim: str | None) -> ExportService:
    """Open the exports of `sim`, printing their notices and asking for approval on a terminal."""
    from swarmfish_tui.domain.events import Event, Notice
    from swarmfish_tui.util.text import strip_controls

    def print_notice(event: Event) -> None:
        if isinstance(event, Notice):
            context.output.stderr.print(event.format_with_hint())

    context.workspace.events.subscribe(print_notice)
    exports = context.workspace.open(sim).exports
    try:
        exports.require_approval()
    except ApprovalNeeded as error:
        if not context.can_prompt:
            raise
        for request in error.requests:
            if not ask_confirmation(strip_controls(f"{request}. Allow it?")):
                raise InputError("Not approved. Nothing was exported.") from None
            request.approve()
    return exports


def print_output_path(output: CommandOutput, path: Path) -> None:
    output.print_result({"path": str(path)}, lambda: click.echo(path))
