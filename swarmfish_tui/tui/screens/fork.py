"""The dialog flow that creates a fork."""

from functools import partial
from typing import Any, TypedDict

from swarmfish_tui.tui.dialogs.common import confirm_action
from swarmfish_tui.tui.dialogs.form import FormDialog, FormField, parse_whole_number
from swarmfish_tui.tui.messages import OpenRequested
from swarmfish_tui.tui.screens.base import FullScreen
from swarmfish_tui.tui.screens.comparison import ComparisonScreen
from swarmfish_tui.tui.state.run_controller import RunController
from swarmfish_tui.tui.state.session import SimulationSession
from swarmfish_tui.util.text import collapse_whitespace, truncate_text

_MAX_LISTED_EVENTS = 4
_MAX_EVENT_LENGTH = 60


class _ForkOptions(TypedDict):
    at: int
    event: str | None
    runs: int
    without: list[str]


def _parse_options(event: str, round_text: str, runs_text: str, ids_text: str) -> _ForkOptions:
    return _ForkOptions(
        at=parse_whole_number(round_text, "The round"),
        event=event or None,
        runs=parse_whole_number(runs_text, "The number of runs"),
        without=ids_text.replace(",", " ").split(),
    )


def _create_fork_dialog(session: SimulationSession) -> FormDialog:
    branches = session.simulation.branches
    fork_round = min(session.displayed_round, max(0, session.simulation.meta.max_rounds - 1))
    text = (
        "The rounds up to the fork are copied free, and this one is left as it is. To tell a real "
        "difference from noise, ask for 3 or more runs a side."
    )
    if inherited_events := branches.list_inherited_events(fork_round):
        text += "\nIt inherits:"
        for event in inherited_events[:_MAX_LISTED_EVENTS]:
            excerpt = truncate_text(collapse_whitespace(event.event), _MAX_EVENT_LENGTH)
            text += f"\n{event.id}: {excerpt}"
    fields = [
        FormField("What if", placeholder="The event that breaks next, or none"),
        FormField("At round", str(fork_round)),
        FormField("Runs", "1"),
        FormField("Without", placeholder="The ids of inherited events to drop"),
    ]

    def validate_values(*values: str) -> None:
        branches.validate_fork(**_parse_options(*values))

    return FormDialog("Fork", text, fields, submit_values=validate_values)


async def start_fork(screen: FullScreen[Any], controller: RunController) -> None:
    """Prompt for a fork. Open a single run live; run several to the end and compare them."""
    session = controller.session
    parent = session.simulation
    with controller.block_next_round():
        values = await screen.app.push_screen_wait(_create_fork_dialog(session))
    if not values:
        return
    options = _parse_options(*values)

    async def run_branches() -> list[str]:
        fork = await parent.branches.fork(**options)
        return [parent.id, fork.id]

    async def open_fork() -> None:
        fork = await parent.branches.fork(**options, play=False)
        key = screen.state.keymap.get_key("simulation.compare")
        screen.notify(f"This is the fork. {key} compares it with the original.")
        load_simulation = partial(screen.state.workspace.open, fork.id)
        screen.post_message(OpenRequested(load_simulation, autoplay=True))

    if options["runs"] > 1:
        screen.app.push_screen(ComparisonScreen(screen.state, session, run_branches))
        return
    if controller.is_working and not controller.is_watching:
        title = "Stop this run and open the fork?"
        if not await confirm_action(screen.app, title, "You can resume it later.", verb="Fork"):
            return
    await screen.tasks.run_job("Forking", open_fork)
