"""The `history` command."""

import click

from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.domain.errors import InputError

_DATE_LENGTH = len("YYYY-MM-DD")


@define_command("history")
@click.option(
    "--add",
    "paths",
    multiple=True,
    metavar="PATH",
    help="Remember an export, mailbox, document, directory or research id.",
)
@click.option(
    "--history-column",
    "--column",
    "columns",
    multiple=True,
    metavar="NAME",
    help="With --add: a column that holds comments.",
)
@click.option("--remove", multiple=True, metavar="SOURCE", help="Delete a source, by id or name.")
@click.option(
    "--approve", multiple=True, metavar="SOURCE", help="Let --model's provider read a source."
)
def manage_history(
    context: CommandContext,
    *,
    paths: tuple[str, ...],
    columns: tuple[str, ...],
    remove: tuple[str, ...],
    approve: tuple[str, ...],
) -> None:
    """List, add or remove the past comments that the project remembers."""
    if sum(map(bool, (paths, remove, approve))) > 1:
        raise InputError("Give only one of --add, --remove and --approve.")
    if columns and not paths:
        raise InputError("--history-column needs --add.")
    service = context.workspace.history
    # Every reference is resolved first, so that an invalid one changes nothing.
    source_ids = dict.fromkeys(service.find_source(item).id for item in (*remove, *approve))
    with context.show_progress():
        if paths:
            title = "Added"
            sources = service.add_sources(paths, columns)
        elif remove:
            title = "Removed"
            sources = [service.remove_source(source_id) for source_id in source_ids]
        elif approve:
            title = "Approved"
            sources = [service.approve_source(source_id) for source_id in source_ids]
        else:
            title = "History"
            sources = service.list_sources()

    def print_text() -> None:
        output = context.output
        if not sources:
            output.stdout.print("No history. Add some with `swarmfish-tui history --add PATH`.")
            return
        rows = [
            (
                source.id,
                source.name,
                source.comment_count,
                ", ".join(source.columns),
                source.added_at[:_DATE_LENGTH],
            )
            for source in sources
        ]
        output.print_table(("id", "name", "comments", "text column", "added"), rows, title)
        if paths or approve:
            recipients = ", ".join(service.list_addresses()) or "the embedded model only"
            output.stdout.print(f"New simulations may send these comments to {recipients}.")

    context.output.print_result({"sources": [source.to_json() for source in sources]}, print_text)
