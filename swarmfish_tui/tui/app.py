"""The Textual app: navigation, engine events, notifications and global actions."""

import logging
import sys
from collections.abc import Iterable
from contextlib import suppress
from threading import get_ident
from typing import TYPE_CHECKING, Any, override

from rich.text import Text
from textual import work
from textual.app import App, SystemCommand
from textual.await_complete import AwaitComplete
from textual.events import Event as TextualEvent
from textual.events import Key, Paste
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.widgets import TextArea
from textual.worker import WorkerFailed

from swarmfish_tui.api.workspace import Workspace
from swarmfish_tui.config.debug_log import describe_unexpected_error
from swarmfish_tui.domain import events
from swarmfish_tui.tui.base_screen import BaseScreen
from swarmfish_tui.tui.bindings import BINDING_SPECS, bind_actions, get_node_bindings
from swarmfish_tui.tui.commands import build_palette_commands
from swarmfish_tui.tui.key_dispatch import dispatch_key_immediately
from swarmfish_tui.tui.messages import CopyRequested, OpenRequested, ShowRequested
from swarmfish_tui.tui.model_selection import choose_model, find_hosted_model, prompt_for_api_key
from swarmfish_tui.tui.preload import preload_modules
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.state.objection_announcer import ObjectionAnnouncer
from swarmfish_tui.tui.tasks import TaskRunner
from swarmfish_tui.tui.theme import DARK_THEME, LIGHT_THEME
from swarmfish_tui.util.concurrency import run_in_daemon_thread
from swarmfish_tui.util.terminal import sanitize_line
from swarmfish_tui.util.text import format_count, strip_controls

if TYPE_CHECKING:
    from swarmfish_tui.api.simulation import Simulation
    from swarmfish_tui.tui.state.run_controller import RunController

logger = logging.getLogger(__name__)

_PRELOAD_DELAY_SECONDS = 0.2
_NOTIFICATION_SECONDS: dict[SeverityLevel, float] = {"information": 4, "warning": 8, "error": 8}


def _is_urgent(event: events.Event) -> bool:
    if isinstance(event, events.Notice):
        return event.level == "warning"
    return isinstance(event, events.Waiting)


class SwarmfishApp(App[None]):
    """Opens on `simulation`, or else on the home screen.

    Screens are imported on first use, which keeps the engine out of the first paint.
    """

    TITLE = "swarmfish"
    CSS_PATH = ["app.tcss", "screens.tcss"]
    BINDINGS = bind_actions(
        {
            "app.command_palette": "command_palette",
            "app.help": "show_help",
            "app.toggle_dark": "toggle_dark",
            "app.change_theme": "change_theme",
            "app.raise_cap": "change_cap",
            "app.choose_model": "choose_model",
            "app.enter_key": "enter_api_key",
            "app.quit": "quit",
        }
    )
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (32, "-tall")]

    def __init__(self, workspace: Workspace, simulation: Simulation | None = None) -> None:
        super().__init__()
        self.state = AppState(self, workspace)
        self.tasks = TaskRunner(self, self.state)
        self._initial_simulation = simulation
        self._announcer = ObjectionAnnouncer(self, self._get_objection_list_key)
        self._configure_themes()

    def _configure_themes(self) -> None:
        self.register_theme(DARK_THEME)
        self.register_theme(LIGHT_THEME)
        for name, theme in self.available_themes.items():
            if theme.ansi:  # Panes blend colors, which the terminal's own palette does not allow.
                self.unregister_theme(name)
        theme_name = self.state.config.tui.theme
        self.theme = theme_name if theme_name in self.available_themes else DARK_THEME.name

    def on_mount(self) -> None:
        self._loop_thread_id = get_ident()
        self._unsubscribe = self.state.workspace.events.subscribe(self._handle_engine_event)
        self.set_keymap(self.state.config.tui.keys)
        self._warn_about_unknown_settings()
        if self._initial_simulation:
            self.show_simulation(self._initial_simulation)
            self._initial_simulation = None
        else:
            self.show_home()
        self.set_timer(_PRELOAD_DELAY_SECONDS, self._preload_modules)

    async def on_unmount(self) -> None:
        self._unsubscribe()
        if self.state.run_controller:
            await self.state.run_controller.close()
        await self.state.workspace.close()

    @work(group="preload")
    async def _preload_modules(self) -> None:
        await run_in_daemon_thread(preload_modules)

    def _warn_about_unknown_settings(self) -> None:
        settings = self.state.config.tui
        if self.theme != settings.theme:
            self.notify(f"tui.theme: there is no theme {settings.theme!r}.", severity="warning")
        for binding_id in sorted(settings.keys.keys() - BINDING_SPECS.keys()):
            message = f"tui.keys: there is no action {binding_id!r}. Help lists their ids."
            self.notify(message, severity="warning")

    @override
    def _fatal_error(self) -> None:
        """Log the crash in place of Textual's traceback, whose locals may include an API key.

        Textual has no public hook for this. It calls this method while it handles the exception.
        """
        error = sys.exception() or RuntimeError("unknown error")
        if isinstance(error, WorkerFailed):
            error = error.error
        logger.error("The app crashed", exc_info=error)
        self.panic(Text(describe_unexpected_error(error)))

    @override
    async def on_event(self, event: TextualEvent) -> None:
        if isinstance(event, Paste):
            # Fields would output pasted escapes, and an Input keeps only the first line.
            if isinstance(self.focused, TextArea):
                event.text = strip_controls(event.text)
            else:
                event.text = sanitize_line(event.text)
        if isinstance(event, Key) and not event.is_forwarded:
            self.app_focus = True
            if await dispatch_key_immediately(self, event):
                return
        await super().on_event(event)

    # Engine events

    def _handle_engine_event(self, event: events.Event) -> None:
        if get_ident() != self._loop_thread_id:  # Exports emit notices from a thread.
            self.call_from_thread(self._handle_engine_event, event)
            return
        run_controller = self.state.run_controller
        if run_controller and event.sim_id == run_controller.session.simulation.id:
            run_controller.handle_event(event)
        elif run_controller and event.sim_id and not _is_urgent(event):
            return  # The other runs of a fork or an ensemble report their progress together.
        self.state.activity.handle_event(event)
        self._notify_about_event(event)

    def _notify_about_event(self, event: events.Event) -> None:
        match event:
            case events.Notice(level="warning"):
                self.notify(event.message, severity="warning")
            case events.Notice():
                self.notify(event.message)
            case events.ActionsWithdrawn() if event.action_ids:
                actions = format_count(len(event.action_ids), "action")
                message = f"Round {event.round}: {actions} taken back ({event.reason})."
                self.notify(message, severity="warning")
            case events.ObjectionAdded() if isinstance(event.objection.origin, int):
                self._announcer.add_objection(event.objection)
            case events.RoundFailed():
                self.notify(f"Round {event.round} failed: {event.reason}", severity="warning")

    def _get_objection_list_key(self) -> str:
        binding_id = "simulation.objections"
        is_bound = any(entry.binding.id == binding_id for entry in self.active_bindings.values())
        return self.state.keymap.get_key(binding_id) if is_bound else ""

    # Navigation

    def on_home_requested(self) -> None:
        self.show_home()

    def on_show_requested(self, message: ShowRequested) -> None:
        self.show_simulation(message.simulation, autocast=True)

    @work(group="open", exclusive=True)
    async def on_open_requested(self, message: OpenRequested) -> None:
        async def load_and_show() -> None:
            simulation = await run_in_daemon_thread(message.load_simulation)
            self.show_simulation(simulation, autoplay=message.autoplay)

        await self.tasks.run_job("Opening", load_and_show)

    def show_home(self) -> None:
        from swarmfish_tui.tui.screens.home import HomeScreen

        self._replace_screens(HomeScreen(self.state), run_controller=None)

    def show_simulation(
        self, simulation: Simulation, *, autoplay: bool = False, autocast: bool = False
    ) -> None:
        """Show `simulation`, on its draft if it has no rounds.

        Without `autoplay` or `autocast`, this calls no model and changes no file.
        """
        from swarmfish_tui.tui.screens.simulation import SimulationScreen
        from swarmfish_tui.tui.state.run_controller import RunController
        from swarmfish_tui.tui.state.session import SimulationSession

        session = SimulationSession(simulation, signal_owner=self)
        run_controller = RunController(session, self.tasks.run_job)
        screen = SimulationScreen(self.state, run_controller, autoplay=autoplay, autocast=autocast)
        with self.batch_update():
            self._replace_screens(screen, run_controller)
            if not screen.has_started:
                screen.open_draft(is_entry_screen=True)

    def _replace_screens(self, screen: Screen[Any], run_controller: RunController | None) -> None:
        if self.state.run_controller:
            self.run_worker(self.state.run_controller.close())
        self.state.run_controller = run_controller
        self._announcer.clear_pending()
        self.tasks.run_and_notify_errors(self.state.reload_config)
        with self.batch_update():
            while len(self.screen_stack) > 1:
                self.pop_screen()
            self.push_screen(screen)

    @override
    def pop_screen(self) -> AwaitComplete:
        # Textual cancels a screen's workers only after it removes the widgets that they query.
        self.workers.cancel_node(self.screen)
        return super().pop_screen()

    # Notifications and the clipboard

    @override
    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Show `message` as literal text. `markup` is ignored, because messages quote models."""
        super().notify(
            strip_controls(message),
            title=title,
            severity=severity,
            timeout=timeout or _NOTIFICATION_SECONDS[severity],
            markup=False,
        )

    @work(group="copy")
    async def on_copy_requested(self, message: CopyRequested) -> None:
        self.copy_to_clipboard(message.text)
        self.notify(f"Copied the {message.description}.")
        if not self.is_headless:
            import pyperclip

            # Some terminals ignore the OSC 52 sequence above, so set the system clipboard too.
            with suppress(pyperclip.PyperclipException, OSError):
                await run_in_daemon_thread(lambda: pyperclip.copy(message.text))

    # Actions

    @override
    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield from build_palette_commands(screen, self.state.keymap)
        if isinstance(screen, BaseScreen):
            yield from screen.get_palette_commands()

    @override
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action != "choose_model":
            return True
        # If the screen has its own binding, the palette lists that one, which shows its key.
        full_screen = next(screen for screen in reversed(self.screen_stack) if not screen.is_modal)
        title = BINDING_SPECS["app.choose_model"].title
        return all(binding.tooltip != title for binding in get_node_bindings(full_screen))

    @override
    def action_command_palette(self) -> None:
        from swarmfish_tui.tui.dialogs.command_palette import CommandPalette

        if not isinstance(self.screen, CommandPalette):
            self.push_screen(CommandPalette(id="--command-palette"))

    def action_show_help(self) -> None:
        from swarmfish_tui.tui.dialogs.help import create_help_dialog

        if isinstance(self.screen, BaseScreen) and self.screen.HELP_TITLE:
            self.push_screen(create_help_dialog(self.screen, self.state.keymap))

    @override
    def action_help_quit(self) -> None:
        key = self.state.keymap.get_key("app.quit")
        self.notify(f"Press {key} to quit the app", title="Do you want to quit?")

    @override
    def action_toggle_dark(self) -> None:
        self.theme = LIGHT_THEME.name if self.current_theme.dark else DARK_THEME.name

    @work(group="settings")
    async def action_change_cap(self) -> None:
        await self.tasks.prompt_for_cap()

    @work(group="settings")
    async def action_choose_model(self) -> None:
        await choose_model(self, self.state)

    @work(group="settings")
    async def action_enter_api_key(self) -> None:
        await prompt_for_api_key(self, self.state, find_hosted_model(self, self.state))
