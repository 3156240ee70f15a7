"""The status bar at the top of every full screen."""

from typing import override

from rich.text import Text
from textual.widget import Widget

from swarmfish_tui.tui.render.lines import Line, to_rich_text
from swarmfish_tui.tui.render.status import StatusRenderer
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.theme import get_theme_styles


class StatusBar(Widget):
    """Shows `heading` if no simulation is open, and `hint` while no job is running."""

    DEFAULT_CSS = "StatusBar { padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }"

    def __init__(self, state: AppState, heading: str = "", hint: str = "") -> None:
        super().__init__()
        self._app_state = state
        self._heading = heading
        self._hint = hint
        self._displayed_lines: list[Line] = []

    def on_mount(self) -> None:
        self._app_state.tick_signal.subscribe(self, self._refresh_if_changed)
        if run_controller := self._app_state.run_controller:
            run_controller.session.changed_signal.subscribe(self, self._refresh_if_changed)

    def on_unmount(self) -> None:
        self._app_state.tick_signal.unsubscribe(self)

    def _refresh_if_changed(self, _: object) -> None:
        if self._build_lines() != self._displayed_lines:
            self.refresh()

    def _build_lines(self) -> list[Line]:
        renderer = StatusRenderer(
            state=self._app_state,
            styles=get_theme_styles(self.app.current_theme),
            width=self.size.width,
            heading=self._heading,
            hint=self._hint,
        )
        return renderer.render_lines()

    @override
    def render(self) -> Text:
        self._displayed_lines = self._build_lines()
        return to_rich_text(self._displayed_lines)
