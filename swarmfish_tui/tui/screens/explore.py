"""The command palette's queries and exports."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.app import SystemCommand

from swarmfish_tui.api.simulation import Simulation
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.tui.dialogs.common import InputDialog, confirm_action
from swarmfish_tui.tui.screens.base import FullScreen
from swarmfish_tui.tui.screens.table import TableScreen
from swarmfish_tui.tui.state.session import SimulationSession
from swarmfish_tui.tui.widgets.path_input import create_path_input
from swarmfish_tui.util.concurrency import run_in_daemon_thread

if TYPE_CHECKING:
    from swarmfish_tui.api.types import ExploreView


@dataclass(frozen=True)
class _ExportOption:
    description: str
    extension: str
    write_file: Callable[[Path], Path]


def _start_worker(screen: FullScreen[Any], job: Callable[[], Awaitable[None]]) -> None:
    screen.run_worker(job())


def build_query_commands(
    screen: FullScreen[Any], session: SimulationSession, jump_to_post: Callable[[str | None], None]
) -> Iterator[SystemCommand]:
    """Yield one command for each view. `jump_to_post` receives the table screen's result."""

    async def run_query(view: ExploreView) -> None:
        argument = await _prompt_for_argument(screen, session, view)
        if argument is None:
            return
        compute_table = partial(
            session.simulation.explore.table, view.name, argument, as_of=session.as_of
        )

        async def show_table() -> None:
            table = await run_in_daemon_thread(compute_table)
            screen.app.push_screen(TableScreen(screen.state, table), jump_to_post)

        await screen.tasks.run_job("Working it out", show_table)

    for view in session.simulation.explore.views():
        title = view.name.capitalize().replace(" ", ": ", 1)
        callback = partial(_start_worker, screen, partial(run_query, view))
        yield SystemCommand(title, view.description, callback)


async def _prompt_for_argument(
    screen: FullScreen[Any], session: SimulationSession, view: ExploreView
) -> str | None:
    """Return the argument for `view`: "" if it needs none, and None if the user cancels."""
    if not view.needs_argument:
        return ""
    defaults = {
        "AGENT": session.world.build_handles().get(session.agent_id, ""),
        "NUMBER": str(session.displayed_round),
    }
    dialog = InputDialog(view.name.capitalize(), view.description, defaults.get(view.argument, ""))
    return await screen.app.push_screen_wait(dialog)


def build_export_commands(
    screen: FullScreen[Any], session: SimulationSession
) -> Iterator[SystemCommand]:
    """Yield one command for each export format."""
    for option in _list_export_options(session):
        export_file = partial(_export_file, screen, session.simulation, option)
        callback = partial(_start_worker, screen, export_file)
        yield SystemCommand(f"Export {option.description}", "", callback)


def _list_export_options(session: SimulationSession) -> list[_ExportOption]:
    exports = session.simulation.exports
    private = "with private interviews:"
    return [
        _ExportOption("the dashboard as HTML", "html", exports.dashboard),
        _ExportOption("the report as PDF", "pdf", exports.pdf),
        _ExportOption("the actions as CSV", "csv", exports.csv),
        _ExportOption("the objections as CSV", "csv", partial(exports.csv, objections=True)),
        _ExportOption(
            f"{private} the dashboard", "html", partial(exports.dashboard, include_private=True)
        ),
        _ExportOption(f"{private} the PDF", "pdf", partial(exports.pdf, include_private=True)),
        _ExportOption(f"{private} the CSV", "csv", partial(exports.csv, include_private=True)),
        _ExportOption("the graph as SVG", "svg", lambda path: exports.svg(path, session.as_of)),
        _ExportOption(
            "the graph as Mermaid",
            "mmd",
            lambda path: exports.graph("mermaid", path, session.as_of),
        ),
        _ExportOption(
            "the graph as GraphML",
            "graphml",
            lambda path: exports.graph("graphml", path, session.as_of),
        ),
    ]


async def _export_file(
    screen: FullScreen[Any], simulation: Simulation, option: _ExportOption
) -> None:
    """Prompt for a path, confirm before overwriting it, and write the export."""
    root = screen.state.workspace.root
    default_name = f"{simulation.id}.{option.extension}"
    dialog = InputDialog(
        f"Export {option.description}",
        "To the file:",
        input_widget=create_path_input(root, value=default_name),
    )
    typed_path = await screen.app.push_screen_wait(dialog)
    if not typed_path:
        return

    async def write_export() -> None:
        simulation.exports.require_approval()
        try:
            path = root / Path(typed_path).expanduser()
            target = simulation.exports.resolve_target(path, default_name)
        except (OSError, RuntimeError) as error:
            raise InputError(f"{typed_path}: {error}") from error
        if target.is_file() and not await confirm_action(
            screen.app, "Replace it?", f"{target} exists.", verb="Replace"
        ):
            return
        written_path = await run_in_daemon_thread(partial(option.write_file, target))
        screen.notify(f"Wrote {written_path}")

    await screen.tasks.run_job("Exporting", write_export)
