"""The `cast` command."""

import click

from swarmfish_tui.cli.arguments import sim_argument
from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.context import CommandContext


@define_command("cast")
@sim_argument
@click.option("--save", "save_name", metavar="NAME", help="Save the cast of SIM as NAME.")
@click.option("--replace", is_flag=True, help="With --save, overwrite a cast of that name.")
@click.option("--remove", "remove_name", metavar="NAME", help="Delete a saved cast.")
def manage_casts(
    context: CommandContext,
    sim: str | None,
    save_name: str | None,
    replace: bool,
    remove_name: str | None,
) -> None:
    """Save a cast for other drafts, or list the saved casts."""
    if save_name is not None and remove_name is not None:
        raise click.UsageError("--save and --remove cannot be combined.")
    if save_name is not None:
        _save_cast(context, sim, save_name, replace=replace)
    elif sim is not None or replace:
        raise click.UsageError(
            "SIM and --replace require --save NAME. `swarmfish-tui status SIM` shows its agents."
        )
    elif remove_name is not None:
        context.workspace.casts.remove_cast(remove_name)
        context.output.print_result(
            {"removed": remove_name},
            lambda: context.output.stdout.print(f"Removed the cast {remove_name}."),
        )
    else:
        _list_casts(context)


def _save_cast(context: CommandContext, sim: str | None, name: str, *, replace: bool) -> None:
    from swarmfish_tui.util.text import format_count

    cast = context.workspace.open(sim).review.save(name, replace=replace)
    message = (
        f"Saved {format_count(len(cast.identities), 'identity', 'identities')} and "
        f"{format_count(len(cast.segments), 'segment')} from {cast.sim_id} as {name}.\n"
        f"Next: swarmfish-tui predict INPUT --cast {name}"
    )
    context.output.print_result(cast.to_output(), lambda: context.output.stdout.print(message))


def _list_casts(context: CommandContext) -> None:
    output = context.output
    casts = context.workspace.casts.list_casts()

    def print_text() -> None:
        if not casts:
            output.stdout.print("No saved casts. `swarmfish-tui cast SIM --save NAME` saves one.")
            return
        rows = [
            (
                cast.name,
                len(cast.identities),
                len(cast.segments),
                cast.sim_id,
                cast.saved_at.partition("T")[0],
            )
            for cast in casts
        ]
        output.print_table(["Name", "Agents", "Segments", "From", "Saved"], rows)

    output.print_result([cast.to_output() for cast in casts], print_text)
