"""The grid of four panes, with focus movement, zoom and the search field."""

from typing import override

from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.widgets import Input

from swarmfish_tui.tui.bindings import Keymap, bind_actions
from swarmfish_tui.tui.state.session import SessionChange, SimulationSession
from swarmfish_tui.tui.widgets.feed import Feed
from swarmfish_tui.tui.widgets.graph import GraphInspector
from swarmfish_tui.tui.widgets.pane import Pane
from swarmfish_tui.tui.widgets.roster import Roster
from swarmfish_tui.tui.widgets.sentiment import Sentiment


class PaneGrid(Vertical):
    BINDINGS = bind_actions(
        {
            "panes.search": "open_search",
            "panes.zoom": "toggle_zoom",
            "panes.agents": "focus_pane('agents')",
            "panes.feed": "focus_pane('feed')",
            "panes.sentiment": "focus_pane('sentiment')",
            "panes.graph": "focus_pane('graph')",
            "panes.previous": "move_focus(-1)",
            "panes.next": "move_focus(1)",
        }
    )

    def __init__(self, session: SimulationSession, keymap: Keymap) -> None:
        super().__init__()
        self._panes: dict[str, Pane] = {
            "agents": Roster(session, keymap, id="agents"),
            "feed": Feed(session, keymap, id="feed"),
            "sentiment": Sentiment(session, keymap, id="sentiment"),
            "graph": GraphInspector(session, keymap, id="graph"),
        }
        self._grid = Container(*self._panes.values(), id="grid")
        self._search_input = Input(id="search", compact=True)
        self._active_pane = self._panes["feed"]

    @override
    def compose(self) -> ComposeResult:
        yield self._grid
        yield self._search_input

    @property
    def is_zoomed(self) -> bool:
        return self._grid.has_class("-zooming")

    def focus_pane(self, pane_id: str) -> None:
        self._active_pane = self._panes[pane_id]
        if self.is_zoomed:
            self._set_zoom(is_zoomed=True)
        self.screen.set_focus(self._active_pane)

    def undo_last_step(self) -> bool:
        """Close the search, clear a filter or leave the zoom. Return whether any applied."""
        if self._search_input.has_focus:
            self._active_pane.set_search_text("")
            self._active_pane.focus()
            return True
        if self._active_pane.clear_filter():
            return True
        if self.is_zoomed:
            self._set_zoom(is_zoomed=False)
            return True
        return False

    def _set_zoom(self, *, is_zoomed: bool) -> None:
        self._grid.set_class(is_zoomed, "-zooming")
        for pane in self._panes.values():
            pane.set_class(is_zoomed and pane is self._active_pane, "-zoomed")
        self._active_pane.handle_change(SessionChange.WORLD)

    def on_descendant_focus(self) -> None:
        if isinstance(self.screen.focused, Pane):
            self._active_pane = self.screen.focused
            self._search_input.display = False

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.value != self._active_pane.search_text:
            self._active_pane.set_search_text(event.value)

    def on_input_submitted(self) -> None:
        self._active_pane.focus()

    def action_open_search(self) -> None:
        if isinstance(self._active_pane, Sentiment):
            self.focus_pane("feed")
        self._search_input.placeholder = f"Search the {self._active_pane.HELP_TITLE.lower()}"
        self._search_input.value = self._active_pane.search_text
        self._search_input.display = True
        # `focus` is deferred, so the next key could reach the pane.
        self.screen.set_focus(self._search_input)

    def action_toggle_zoom(self) -> None:
        self._set_zoom(is_zoomed=not self.is_zoomed)

    def action_focus_pane(self, pane_id: str) -> None:
        self.focus_pane(pane_id)

    def action_move_focus(self, offset: int) -> None:
        index = list(self._panes.values()).index(self._active_pane) + offset
        self.focus_pane(list(self._panes)[index % len(self._panes)])
