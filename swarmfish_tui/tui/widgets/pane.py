"""The base classes of the simulation screen's four panes."""

from collections.abc import Sequence
from typing import ClassVar

from textual.content import Content

from swarmfish_tui.tui.bindings import Keymap
from swarmfish_tui.tui.state.session import SessionChange, SimulationSession
from swarmfish_tui.tui.widgets.line_view import LineView
from swarmfish_tui.tui.widgets.virtual_list import VirtualList
from swarmfish_tui.util.terminal import sanitize_line


def get_next_option[T](options: Sequence[T], current: T) -> T:
    """Return the option after `current`, wrapping around. Default to the first option."""
    if current not in options:
        return options[0]
    return options[(options.index(current) + 1) % len(options)]


class Pane(LineView):
    """A bordered view of a session. Subclasses implement `draw_lines`."""

    HELP_TITLE: ClassVar[str]
    OBSERVED_CHANGES: ClassVar[SessionChange] = SessionChange.WORLD | SessionChange.SELECTION

    def __init__(self, session: SimulationSession, keymap: Keymap, *, id: str) -> None:
        super().__init__(id=id, classes="pane")
        self.session = session
        self.keymap = keymap
        self.search_text = ""
        self._caption = ""

    def on_mount(self) -> None:
        self.session.changed_signal.subscribe(self, self._dispatch_change)
        self.handle_change(SessionChange.WORLD)

    def _dispatch_change(self, change: SessionChange) -> None:
        if change & self.OBSERVED_CHANGES:
            self.handle_change(change)

    def handle_change(self, change: SessionChange) -> None:
        """Update the pane after one of its `OBSERVED_CHANGES`."""
        self.refresh_content()

    def set_search_text(self, text: str) -> None:
        self.search_text = text
        self.handle_change(SessionChange.WORLD)

    def clear_filter(self) -> bool:
        """Remove the narrowest search or filter, and return whether there was one."""
        if not self.search_text:
            return False
        self.set_search_text("")
        return True

    def set_caption(self, *parts: str) -> None:
        """Show the non-empty `parts` in the bottom border."""
        caption = sanitize_line(" · ".join(filter(None, parts)))
        if caption != self._caption:
            self._caption = caption
            self.border_subtitle = Content(caption) if caption else None


class ListPane[T](VirtualList[T], Pane):
    """A pane that is a list. `VirtualList` is first, because Textual inherits CSS from one base."""

    def __init__(self, session: SimulationSession, keymap: Keymap, *, id: str) -> None:
        super().__init__(session, keymap, id=id)
