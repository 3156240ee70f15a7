"""The first screen, which lists what can be opened or started."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import override

from textual import on, work
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Static

from swarmfish_tui.api.recent_workspaces import (
    list_recent_workspaces,
    record_recent_workspace,
    switch_workspace,
)
from swarmfish_tui.api.recorded_runs import list_recorded_runs, open_recorded_run
from swarmfish_tui.api.workspace import ExampleScenario
from swarmfish_tui.domain.metadata import SimulationMetadata, SimulationStatus
from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.dialogs.common import InputDialog, confirm_action
from swarmfish_tui.tui.messages import HomeRequested, OpenRequested
from swarmfish_tui.tui.render.home import (
    HomeEntry,
    NewSimulationEntry,
    RecordedRunEntry,
    SectionHeading,
    abbreviate_home_directory,
    render_banner,
    render_entry,
    render_preview,
)
from swarmfish_tui.tui.render.lines import Line
from swarmfish_tui.tui.screens.base import FullScreen
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.tui.widgets.footer import KeyFooter
from swarmfish_tui.tui.widgets.item_list import ItemList
from swarmfish_tui.tui.widgets.page_view import LinesVisual, PageView
from swarmfish_tui.tui.widgets.path_input import create_path_input
from swarmfish_tui.tui.widgets.status import StatusBar
from swarmfish_tui.util.concurrency import run_in_daemon_thread

_NON_RESUMABLE_STATUSES = (SimulationStatus.COMPLETED, SimulationStatus.UNREADABLE)


class HomeEntryList(ItemList[HomeEntry]):
    @override
    def is_selectable(self, item: HomeEntry) -> bool:
        return not isinstance(item, SectionHeading)


class HomeScreen(FullScreen[None]):
    """The list of simulations, examples and recent workspaces, with a preview."""

    HELP_TITLE = "Home"
    HELP = (
        "Start a new simulation from a topic, a draft or a file, or begin from an example. The "
        "recorded run replays at once, with no key and no download. Opening a simulation costs "
        "nothing; resuming one plays its remaining rounds."
    )
    BINDINGS = bind_actions(
        {
            "home.open": "open_entry",
            "home.new": "create_simulation",
            "home.resume": "resume_simulation",
            "home.rename": "rename_simulation",
            "home.delete": "delete_simulation",
            "home.lessons": "show_lessons",
            "home.workspace": "open_workspace",
            "home.quit": "quit",
        }
    )
    AUTO_FOCUS = "HomeEntryList"

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._entry_list = HomeEntryList(render_entry, classes="pane")
        self._preview = PageView(
            self._render_preview, id="preview", classes="pane", can_focus=False
        )

    @override
    def compose(self) -> ComposeResult:
        root = abbreviate_home_directory(self.state.workspace.root)
        yield StatusBar(self.state, "swarmfish", root)
        yield Static(LinesVisual(self, render_banner), id="banner")
        with Horizontal():
            yield self._entry_list
            yield self._preview
        yield KeyFooter()

    def on_mount(self) -> None:
        self._entry_list.set_items([NewSimulationEntry()])
        self.call_after_refresh(self._reload_entries)

    def _render_preview(self, width: int, styles: ThemeStyles) -> list[Line]:
        return render_preview(self._entry_list.highlighted_item, width, styles)

    @work(exclusive=True, group="entries")
    async def _reload_entries(self) -> None:
        async def update_list() -> None:
            self._entry_list.set_items(await run_in_daemon_thread(self._load_entries))
            self._update_preview()

        await self.tasks.run_job("Reading this project", update_list)

    def _load_entries(self) -> list[HomeEntry]:
        workspace = self.state.workspace
        simulations = workspace.simulations()
        if simulations:
            record_recent_workspace(workspace)
        entries: list[HomeEntry] = [NewSimulationEntry()]
        entries += map(RecordedRunEntry, list_recorded_runs())
        other_roots = [root for root in list_recent_workspaces() if root != workspace.root]
        sections: dict[str, Sequence[HomeEntry]] = {
            "Your simulations": simulations,
            "Examples": workspace.list_examples(),
            "Recent workspaces": other_roots,
        }
        for title, section_entries in sections.items():
            if section_entries:
                entries += [SectionHeading(title), *section_entries]
        return entries

    @on(ItemList.OptionHighlighted)
    def _update_preview(self) -> None:
        self._preview.refresh_page()
        self._preview.action_first()
        self.refresh_bindings()

    def on_option_list_option_selected(self) -> None:
        self.action_open_entry()

    @property
    def _highlighted_simulation(self) -> SimulationMetadata | None:
        entry = self._entry_list.highlighted_item
        return entry if isinstance(entry, SimulationMetadata) else None

    @override
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        meta = self._highlighted_simulation
        if action == "resume_simulation":
            return meta is not None and meta.status not in _NON_RESUMABLE_STATUSES
        if action in ("rename_simulation", "delete_simulation"):
            return meta is not None
        return True

    def action_open_entry(self, *, autoplay: bool = False) -> None:
        workspace = self.state.workspace
        match entry := self._entry_list.highlighted_item:
            case SimulationMetadata():
                load_simulation = partial(workspace.open, entry.sim_id)
                self.post_message(OpenRequested(load_simulation, autoplay=autoplay))
            case RecordedRunEntry():
                load_simulation = partial(open_recorded_run, workspace, entry.meta.sim_id)
                self.post_message(OpenRequested(load_simulation, autoplay=True))
            case ExampleScenario():
                self.action_create_simulation(entry)
            case Path():
                if self.tasks.run_and_notify_errors(partial(self._switch_workspace, entry)):
                    self.post_message(HomeRequested())
            case _:
                self.action_create_simulation()

    def action_resume_simulation(self) -> None:
        self.action_open_entry(autoplay=True)

    # Other screens are imported on first use, to keep them out of the time to first paint.

    def action_create_simulation(self, example: ExampleScenario | None = None) -> None:
        from swarmfish_tui.tui.screens.new_simulation import NewSimulationScreen

        self.app.push_screen(NewSimulationScreen(self.state, example))

    def action_show_lessons(self) -> None:
        from swarmfish_tui.tui.screens.lessons import LessonsScreen

        self.app.push_screen(LessonsScreen(self.state))

    @work(group="dialog")
    async def action_rename_simulation(self) -> None:
        if (meta := self._highlighted_simulation) is None:
            return
        rename_simulation = partial(self.state.workspace.rename, meta.sim_id)
        dialog = InputDialog("Rename", value=meta.scenario_name, submit_value=rename_simulation)
        if await self.app.push_screen_wait(dialog):
            self._reload_entries()

    @work(group="dialog")
    async def action_delete_simulation(self) -> None:
        if (meta := self._highlighted_simulation) is None:
            return
        text = f"“{meta.scenario_name}” ({meta.sim_id}), with its rounds and report, goes for good."
        if await confirm_action(
            self.app, "Delete this simulation?", text, verb="Delete", risky=True
        ):
            self.tasks.run_and_notify_errors(partial(self.state.workspace.delete, meta.sim_id))
            self._reload_entries()

    @work(group="dialog")
    async def action_open_workspace(self) -> None:
        dialog = InputDialog(
            "Open a project folder",
            input_widget=create_path_input(self.state.workspace.root),
            submit_value=self._switch_workspace,
        )
        if await self.app.push_screen_wait(dialog):
            self.post_message(HomeRequested())

    def _switch_workspace(self, directory: str | Path) -> None:
        self.state.workspace = switch_workspace(self.state.workspace, directory)
