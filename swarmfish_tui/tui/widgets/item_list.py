"""An `OptionList` of typed items."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar, override

from textual import events
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from swarmfish_tui.tui.bindings import LIST_BINDINGS
from swarmfish_tui.tui.render.lines import Line, make_gap, make_span
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.tui.widgets.page_view import LinesVisual

type ItemRenderer[T] = Callable[[T, int, ThemeStyles], list[Line]]
"""A function that returns the lines of an item for a width in cells and a theme."""

_SCROLL_STEP_LINES = 3


class ItemList[T](OptionList, inherit_bindings=False):
    """A list with one option for each item, rendered by `render_item`.

    Unlike a plain `OptionList`, it uses the remappable `list.*` bindings, its cursor does not wrap
    around, and it posts `OptionSelected` only for a double click.
    """

    BINDINGS = LIST_BINDINGS
    ITEM_HEIGHT: ClassVar[int | None] = None
    """The line count of every item, if it is constant. Off-screen items are then not rendered."""

    def __init__(
        self,
        render_item: ItemRenderer[T],
        *,
        empty_text: str = "",
        has_separators: bool = False,
        classes: str | None = None,
    ) -> None:
        super().__init__(classes=classes, markup=False)
        self.items: Sequence[T] = ()
        self._render_item = render_item
        self._empty_text = empty_text
        self._has_separators = has_separators

    @property
    def highlighted_item(self) -> T | None:
        return None if self.highlighted is None else self.items[self.highlighted]

    def is_selectable(self, item: T) -> bool:
        return True

    def set_items(self, items: Sequence[T], highlighted_index: int | None = None) -> None:
        """Replace the items without posting a message. By default the cursor keeps its index."""
        if highlighted_index is None:
            highlighted_index = self.highlighted or 0
        scroll_y = self.scroll_y
        self.items = items
        with self.prevent(OptionList.OptionHighlighted):
            self.set_options(self._build_options())
            self.scroll_to(y=scroll_y, animate=False, force=True, immediate=True)
            self.highlighted = self._find_selectable_index(highlighted_index)

    def _build_options(self) -> list[Option | None]:
        if not self.items:
            return [Option(f" {self._empty_text}", disabled=True)]
        options: list[Option | None] = []
        for index, item in enumerate(self.items):
            if index and self._has_separators:
                options.append(None)
            options.append(
                Option(self._create_visual(index), disabled=not self.is_selectable(item))
            )
        return options

    def _create_visual(self, index: int) -> LinesVisual:
        return LinesVisual(self, partial(self._render_option, index), self.ITEM_HEIGHT)

    def _render_option(self, index: int, width: int, styles: ThemeStyles) -> list[Line]:
        """Render an item after a gutter, which marks the cursor even without colour."""
        gutter = make_gap(1)
        if index == self.highlighted:
            gutter = make_span("▎", styles.primary if self.has_focus else styles.faint)
        return [[gutter, *line] for line in self._render_item(self.items[index], width - 1, styles)]

    def _find_selectable_index(self, start_index: int) -> int | None:
        """Return the first selectable index from `start_index` on, or else the last before it."""
        item_count = len(self.items)
        candidates = [*range(start_index, item_count), *reversed(range(item_count)[:start_index])]
        return next((index for index in candidates if self.is_selectable(self.items[index])), None)

    @override
    def action_cursor_up(self) -> None:
        self._move_cursor(direction=-1)

    @override
    def action_cursor_down(self) -> None:
        self._move_cursor(direction=1)

    @override
    def action_page_up(self) -> None:
        if self.scrollable_content_region:  # Before the first layout, paging raises KeyError.
            super().action_page_up()  # type: ignore[no-untyped-call]

    @override
    def action_page_down(self) -> None:
        if self.scrollable_content_region:
            super().action_page_down()  # type: ignore[no-untyped-call]

    def _move_cursor(self, direction: int) -> None:
        if self.highlighted is None:
            return
        if hidden_line_count := self._count_hidden_lines(self.highlighted, direction):
            distance = direction * min(hidden_line_count, _SCROLL_STEP_LINES)
            self.scroll_relative(y=distance, animate=False, immediate=True)
            return
        stop_index = len(self.items) if direction > 0 else -1
        for index in range(self.highlighted + direction, stop_index, direction):
            if self.is_selectable(self.items[index]):
                self.highlighted = index
                return

    def _count_hidden_lines(self, index: int, direction: int) -> int:
        """Count the lines beyond the viewport in `direction`, if the item is taller than it."""
        viewport = self.scrollable_content_region
        item_height = self._measure_item(index)
        if not viewport or item_height <= viewport.height:
            return 0
        item_top = sum(self._measure_item(above) + self._has_separators for above in range(index))
        lines_above = self.scroll_offset.y - item_top
        if direction < 0:
            return max(0, lines_above)
        return max(0, item_height - lines_above - viewport.height)

    def _measure_item(self, index: int) -> int:
        return self._create_visual(index).get_height({}, self.scrollable_content_region.width)

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        # The index comes from the last painted frame, so it can be out of range.
        index = event.style.meta.get("option", -1)
        if 0 <= index < len(self.items) and self.is_selectable(self.items[index]):
            self.highlighted = index
            if event.chain > 1:
                self.action_select()
