"""A dialog that chooses one item of a list."""

from collections.abc import Sequence
from typing import override

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Static

from swarmfish_tui.tui.dialogs.common import Dialog, create_dialog_frame, to_plain_content
from swarmfish_tui.tui.widgets.item_list import ItemList, ItemRenderer


class PickerDialog[T](Dialog[T]):
    """A list of `items` whose result is the chosen one."""

    BINDINGS = [Binding("enter", "choose_item", show=False)]

    def __init__(
        self,
        title: str,
        text: str,
        items: Sequence[T],
        *,
        render_item: ItemRenderer[T],
        selected_item: T | None = None,
    ) -> None:
        super().__init__()
        self.heading = title
        self.text = text
        self._items = items
        self._initial_index = items.index(selected_item) if selected_item in items else 0
        self._item_list = ItemList(render_item)

    @override
    def compose(self) -> ComposeResult:
        subtitle = "enter chooses · esc cancels"
        with create_dialog_frame(self.heading, subtitle=subtitle, classes="-form"):
            yield Static(to_plain_content(self.text), classes="message")
            yield self._item_list

    def on_mount(self) -> None:
        self._item_list.set_items(self._items, self._initial_index)
        self.call_after_refresh(self._item_list.scroll_to_highlight)

    def on_option_list_option_selected(self) -> None:
        self.action_choose_item()

    def action_choose_item(self) -> None:
        self.dismiss(self._item_list.highlighted_item)
