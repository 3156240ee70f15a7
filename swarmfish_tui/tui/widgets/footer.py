"""The footer of key bindings. `BaseScreen.select_footer_bindings` decides which ones it shows."""

from typing import NamedTuple, override

from rich.segment import Segment
from textual import events
from textual.strip import Strip
from textual.widget import Widget

from swarmfish_tui.tui.base_screen import BaseScreen
from swarmfish_tui.tui.render.lines import Line, fit_line, make_gap, make_span, measure_line
from swarmfish_tui.tui.theme import get_theme_styles


class _KeyTarget(NamedTuple):
    end_x: int
    key: str


class KeyFooter(Widget):
    """One line of clickable keys.

    Textual's `Footer` mounts and styles a widget per key whenever the bindings change, which
    costs about 60 ms of CPU time at each focus change.
    """

    DEFAULT_CSS = "KeyFooter { dock: bottom; height: 1; }"
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._line: Line = []
        self._key_targets: list[_KeyTarget] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._update_line())
        self.app.theme_changed_signal.subscribe(self, lambda _: self._update_line())

    def on_unmount(self) -> None:
        self.app.theme_changed_signal.unsubscribe(self)

    def on_resize(self) -> None:
        self._update_line()

    def _update_line(self) -> None:
        if not self.is_attached or not isinstance(self.screen, BaseScreen):
            return
        styles = get_theme_styles(self.app.current_theme)
        line: Line = []
        self._key_targets = []
        for entry in self.screen.select_footer_bindings(self.size.width):
            line += [
                make_gap(1),
                make_span(self.app.get_key_display(entry.binding), styles.title),
                make_span(f" {entry.binding.description} ", styles.muted),
            ]
            self._key_targets.append(_KeyTarget(measure_line(line), entry.binding.key))
        if line != self._line:
            self._line = line
            self.refresh()

    @override
    def render_line(self, y: int) -> Strip:
        width = self.size.width
        return Strip(Segment.apply_style(fit_line(self._line, width), self.rich_style), width)

    def on_click(self, event: events.Click) -> None:
        for target in self._key_targets:
            if event.x < target.end_x:
                self.app.simulate_key(target.key)
                return
