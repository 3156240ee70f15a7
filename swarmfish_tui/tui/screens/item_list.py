"""The base class of screens that consist of one editable list."""

from collections.abc import Sequence
from typing import ClassVar, override

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static

from swarmfish_tui.tui.dialogs.common import to_plain_content
from swarmfish_tui.tui.render.lines import Line
from swarmfish_tui.tui.screens.base import FullScreen
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.tui.widgets.footer import KeyFooter
from swarmfish_tui.tui.widgets.item_list import ItemList
from swarmfish_tui.tui.widgets.status import StatusBar


class ItemListScreen[T](FullScreen[None]):
    """A note above an `ItemList`. Subclasses implement `load_items` and `render_item`."""

    AUTO_FOCUS = "ItemList"
    STATUS_HINT: ClassVar[str] = ""
    ITEM_ACTIONS: ClassVar[tuple[str, ...]] = ()
    """The actions that are disabled while no item is highlighted."""
    MAX_TEXT_WIDTH: ClassVar[int] = 110

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.item_list = ItemList[T](self.render_item, empty_text="None.", has_separators=True)

    def load_items(self) -> tuple[Sequence[T], str]:
        """Return the items and the note to show above them."""
        raise NotImplementedError

    def render_item(self, item: T, width: int, styles: ThemeStyles) -> list[Line]:
        raise NotImplementedError

    @override
    def compose(self) -> ComposeResult:
        yield StatusBar(self.state, self.HELP_TITLE, self.STATUS_HINT)
        with Vertical(classes="pane -active") as pane:
            pane.border_title = self.HELP_TITLE
            yield Static(classes="note")
            yield self.item_list
        yield KeyFooter()

    def on_mount(self) -> None:
        self.reload_items()

    def reload_items(self, highlighted_index: int | None = None) -> None:
        def update_widgets() -> None:
            items, note = self.load_items()
            self.query_one(".note", Static).update(to_plain_content(note))
            self.item_list.set_items(items, highlighted_index)

        self.tasks.run_and_notify_errors(update_widgets)
        self.refresh_bindings()

    @override
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in self.ITEM_ACTIONS or self.item_list.highlighted_item is not None
