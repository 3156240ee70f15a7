"""The `query`, `graph` and `metrics` commands. None calls a model or changes the simulation."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, override

import click

from swarmfish_tui.cli.arguments import as_of_option, sim_argument, split_simulation_id
from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.commands.export import open_exports, output_option, print_output_path
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.cli.output import CommandOutput
from swarmfish_tui.domain.errors import InputError

if TYPE_CHECKING:
    from swarmfish_tui.api.types import ResultTable

_DEFAULT_METRICS_ROW_COUNT = 20
_view_arguments = click.argument("words", nargs=-1, metavar="VIEW [ARG] [SIM]")
_limit_option = click.option(
    "--limit", type=click.IntRange(1), metavar="N", help="Show at most N rows."
)


class _ViewCommand(click.Command):
    """A command whose help lists its views."""

    @override
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from swarmfish_tui.api.cli_support import list_views

        rows = []
        for view in list_views():
            command_name, view_name = view.name.split()
            if command_name == self.name:
                is_optional = view.argument and not view.needs_argument
                argument = f"[{view.argument}]" if is_optional else view.argument
                rows.append((f"{view_name} {argument}", view.description))
        with formatter.section("Views"):
            formatter.write_dl(rows)
        super().format_epilog(ctx, formatter)


@define_command("query", is_short_lived=True, cls=_ViewCommand)
@_view_arguments
@as_of_option
@_limit_option
def query_actions(
    context: CommandContext, words: tuple[str, ...], as_of: int | None, limit: int | None
) -> None:
    """Count, list or search the agents' actions."""
    view_name, argument, sim = _parse_view_arguments(words, default_view="stats")
    explore = context.workspace.open(sim).explore
    table = explore.table(f"query {view_name}", argument, as_of=as_of, limit=limit)
    context.output.print_result(table.to_json(), partial(_print_tables, context.output, table))


@define_command(
    "graph",
    is_short_lived=True,
    cls=_ViewCommand,
    epilog="`graph export [mermaid|graphml]` prints the graph, or with --output writes it.",
)
@_view_arguments
@as_of_option
@_limit_option
@click.option("--format", "format_name", metavar="NAME", help="For export: mermaid or graphml.")
@output_option
def query_graph(
    context: CommandContext,
    *,
    words: tuple[str, ...],
    as_of: int | None,
    limit: int | None,
    format_name: str | None,
    output_path: Path | None,
) -> None:
    """Show, search or export the knowledge graph."""
    view_name, argument, sim = _parse_view_arguments(words, default_view="show")
    if view_name == "export":
        _export_graph(
            context, sim, format_name=format_name or argument, path=output_path, as_of=as_of
        )
        return
    if format_name or output_path:
        raise InputError("--format and --output are for `graph export`.")
    explore = context.workspace.open(sim).explore
    table = explore.table(f"graph {view_name}", argument, as_of=as_of, limit=limit)
    context.output.print_result(table.to_json(), partial(_print_tables, context.output, table))


@define_command("metrics", is_short_lived=True)
@sim_argument
@as_of_option
@_limit_option
def show_metrics(
    context: CommandContext, sim: str | None, as_of: int | None, limit: int | None
) -> None:
    """Show centralities, PageRank, communities and polarisation."""
    if limit is None and not context.flags.as_json:
        limit = _DEFAULT_METRICS_ROW_COUNT
    tables = context.workspace.open(sim).explore.metrics(as_of, limit)
    context.output.print_result(
        {name: table.to_json() for name, table in tables.items()},
        partial(_print_tables, context.output, *tables.values()),
    )


def _parse_view_arguments(
    words: tuple[str, ...], *, default_view: str
) -> tuple[str, str, str | None]:
    """Return the view's name, its argument and the simulation id."""
    text, sim = split_simulation_id(words, "VIEW", required=False)
    view_name, _, argument = (text or default_view).partition(" ")
    return view_name, argument, sim


def _export_graph(
    context: CommandContext,
    sim: str | None,
    *,
    format_name: str,
    path: Path | None,
    as_of: int | None,
) -> None:
    default_format = "graphml" if path and path.suffix == ".graphml" else "mermaid"
    format_name = format_name.lower() or default_format
    exports = open_exports(context, sim)
    if path:
        print_output_path(context.output, exports.graph(format_name, path, as_of))
        return
    text = exports.graph_text(format_name, as_of)
    context.output.print_result(
        {"format": format_name, "text": text}, lambda: click.echo(text, nl=False)
    )


def _print_tables(output: CommandOutput, *tables: ResultTable) -> None:
    from swarmfish_tui.util.text import strip_controls

    for table in tables:
        if table.rows:
            columns = [column.capitalize() for column in table.columns]
            output.print_table(columns, table.rows, table.title)
        else:
            output.stdout.print(f"{table.title}: none.")
        omitted_note = f"{table.left_out:,} more; --limit shows them." if table.left_out else ""
        if footer := strip_controls(f"{table.note} {omitted_note}").strip():
            output.stdout.print(f"{footer}\n", style="dim")
