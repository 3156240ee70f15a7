"""The `open` command, which starts the terminal app."""

import gc
import sys

from swarmfish_tui.cli.arguments import sim_argument
from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.domain.errors import InputError


@define_command("open")
@sim_argument
def open_app(context: CommandContext, sim: str | None) -> None:
    """Open a simulation in the terminal app."""
    launch_app(context, open_simulation=True, reference=sim)


def launch_app(
    context: CommandContext, *, open_simulation: bool, reference: str | None = None
) -> None:
    """Run the app, at the simulation `reference` or else at the home screen, and exit."""
    simulation = context.workspace.open(reference) if open_simulation else None
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError(
            "The app needs a terminal. `swarmfish-tui --help` lists the commands that do not."
        )
    from swarmfish_tui.tui.app import SwarmfishApp

    app = SwarmfishApp(context.workspace, simulation)
    gc.freeze()  # Keeps the start-up objects out of full collections, which delay frames.
    app.run()
    sys.exit(app.return_code)
