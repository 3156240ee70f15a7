"""A virtualized list.

OptionList lays out every option on each resize and cannot insert one, which is too slow for
thousands of agents or posts. This list lays out only the rows in view. It also draws its own
scrollbar, because Textual's repaints in a frame of its own, which doubles the CPU time of a key.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, override

from rich.segment import Segment
from textual import events
from textual.cache import LRUCache
from textual.geometry import Offset

from swarmfish_tui.tui.bindings import LIST_BINDINGS
from swarmfish_tui.tui.render.lines import Line, fit_line, make_gap, tint_line, wrap_paragraph
from swarmfish_tui.tui.state.viewport import ListViewport, ScrollAnchor
from swarmfish_tui.tui.widgets.line_view import LineView

_SCROLL_STEP_LINES = 3
_MAX_CACHED_ROWS = 200
_MARGIN_WIDTH = 2  # The cursor bar on the left, and the scrollbar on the right.


class _RowLayout(NamedTuple):
    separator: list[Line]
    content: list[Line]


def locate_thumb(*, rows_above: float, rows_below: float, row_count: int, height: int) -> range:
    """Return the lines of a scrollbar's thumb. A partly hidden row counts as a half."""
    hidden_count = rows_above + rows_below
    if not hidden_count:
        return range(0)
    size = max(1, min(height - 1, round(height * (row_count - hidden_count) / row_count)))
    top = round((height - size) * rows_above / hidden_count)
    return range(top, top + size)


class VirtualList[T](LineView):
    """A list with a cursor, between a fixed header and footer."""

    BINDINGS = LIST_BINDINGS
    COMPONENT_CLASSES = {"virtual-list--cursor", "virtual-list--thumb"}
    DEFAULT_CSS = """
    VirtualList {
        & > .virtual-list--cursor { color: $foreground 28%; background: $foreground 5%; }
        & > .virtual-list--thumb { background: $foreground 28%; }
        &:focus > .virtual-list--cursor { color: $primary; background: $primary 13%; }
    }
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.rows: Sequence[T] = []
        self.cursor = 0
        self.is_following = False
        """Whether the view stays at the end as rows are added."""
        self.viewport = ListViewport(self.get_row_height)
        self._must_reveal_cursor = True
        self._row_width = 0
        self._header_height = 0
        self._row_index_by_line: list[int] = []
        self._row_layouts: LRUCache[int, _RowLayout] = LRUCache(_MAX_CACHED_ROWS)
        self._row_layout_key: object = None
        self._thumb = range(0)
        """The lines that the scrollbar's thumb covers. Empty if all rows are in view."""
        self._thumb_grab_offset: int | None = None

    # Hooks

    def render_row(self, row: T, width: int) -> list[Line]:
        raise NotImplementedError

    def render_separator(self, row: T, width: int) -> list[Line]:
        """Return the lines above `row` that the cursor does not cover."""
        return []

    def render_header(self, width: int, height: int) -> list[Line]:
        return []

    def render_footer(self, width: int, height: int) -> list[Line]:
        return []

    def get_empty_text(self) -> str:
        return ""

    def is_selectable(self, row: T) -> bool:
        return True

    def handle_cursor_moved(self) -> None:
        """Respond to the user moving the cursor."""

    def handle_scrolled(self) -> None:
        """Respond to the user scrolling without moving the cursor."""

    def action_open_row(self) -> None:
        """Respond to Enter or a double click."""

    # Rows and the cursor

    @property
    def current_row(self) -> T | None:
        return self.rows[self.cursor] if self.cursor < len(self.rows) else None

    def set_rows(
        self,
        rows: Sequence[T],
        cursor: int | None = None,
        is_stale: Callable[[T], bool] | None = None,
    ) -> None:
        """Replace the rows, and move to `cursor` if it is given.

        With `is_stale`, a row that keeps its index also keeps its layout unless it is stale.
        """
        for index in list(self._row_layouts.keys()):
            is_same_row = index < len(rows) and rows[index] is self.rows[index]
            if not is_same_row or is_stale is None or is_stale(rows[index]):
                self._row_layouts.discard(index)
        self.rows = rows
        if cursor is not None:
            self.cursor = cursor
            self._must_reveal_cursor = True
        self.cursor = self._clamp_index(self.cursor)
        self.refresh_content()

    def move_cursor(self, index: int, *, prefer_previous: bool = False) -> None:
        """Move to `index`, or else to the next (or previous) selectable row."""
        if not self.rows:
            return
        index = self._clamp_index(index)
        ranges = [range(index, len(self.rows)), range(index, -1, -1)]
        if prefer_previous:
            ranges.reverse()
        for candidate in (candidate for indexes in ranges for candidate in indexes):
            if self.is_selectable(self.rows[candidate]):
                self.cursor = candidate
                self._must_reveal_cursor = True
                self.handle_cursor_moved()
                break
        self.refresh_content()

    def get_row_height(self, index: int) -> int:
        layout = self._get_row_layout(index)
        return len(layout.separator) + len(layout.content)

    @property
    def is_cursor_row_too_tall(self) -> bool:
        return bool(self.rows) and self.get_row_height(self.cursor) > self.viewport.height

    @property
    def _page_row_count(self) -> int:
        if not self._row_index_by_line:
            return 1
        return max(1, self._row_index_by_line[-1] - self._row_index_by_line[0])

    def _clamp_index(self, index: int) -> int:
        return max(0, min(index, len(self.rows) - 1))

    def action_cursor_up(self) -> None:
        top_index, line_offset = self.viewport.anchor
        if top_index == self.cursor and line_offset > 1 and self.is_cursor_row_too_tall:
            self.scroll_lines(-_SCROLL_STEP_LINES)
        else:
            self.move_cursor(self.cursor - 1, prefer_previous=True)

    def action_cursor_down(self) -> None:
        top_index, line_offset = self.viewport.anchor
        end_offset = line_offset + self._row_index_by_line.count(self.cursor)
        if self.rows and top_index == self.cursor and end_offset < self.get_row_height(self.cursor):
            self.scroll_lines(_SCROLL_STEP_LINES)
        else:
            self.move_cursor(self.cursor + 1)

    @override
    def action_page_up(self) -> None:
        self.move_cursor(self.cursor - self._page_row_count, prefer_previous=True)

    @override
    def action_page_down(self) -> None:
        self.move_cursor(self.cursor + self._page_row_count)

    def action_first(self) -> None:
        self.viewport.anchor = ScrollAnchor()
        self.move_cursor(0)

    def action_last(self) -> None:
        self.move_cursor(len(self.rows) - 1, prefer_previous=True)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or self._is_on_scrollbar(offset):
            return
        y = offset.y - self._header_height
        if not 0 <= y < len(self._row_index_by_line):
            return
        if event.chain > 1:
            self.action_open_row()
        else:
            self.move_cursor(self._row_index_by_line[y])

    # Scrolling

    def scroll_lines(self, line_count: int) -> None:
        if self.rows:
            self.viewport.scroll_lines(line_count, len(self.rows))
            self._finish_scroll()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.prevent_default().stop()
        self.scroll_lines(_SCROLL_STEP_LINES)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.prevent_default().stop()
        self.scroll_lines(-_SCROLL_STEP_LINES)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        offset = event.get_content_offset(self)
        if offset is None or not self._is_on_scrollbar(offset):
            return
        if offset.y in self._thumb:
            self._thumb_grab_offset = offset.y - self._thumb.start
            self.capture_mouse()
        else:
            direction = -1 if offset.y < self._thumb.start else 1
            self.scroll_lines(direction * self.viewport.height)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._thumb_grab_offset is None or not self.rows:
            return
        thumb_top = event.get_content_offset_capture(self).y - self._thumb_grab_offset
        fraction = max(0, thumb_top) / max(1, self.drawn_size.height - len(self._thumb))
        anchor = self.viewport.get_anchor_ending_at(len(self.rows) - 1)
        if fraction < 1:
            anchor = ScrollAnchor(round(fraction * anchor.row_index))
        self.viewport.anchor = anchor
        self._finish_scroll()

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def on_mouse_release(self) -> None:
        self._thumb_grab_offset = None

    def _is_on_scrollbar(self, offset: Offset) -> bool:
        return bool(self._thumb) and offset.x == self.drawn_size.width - 1

    def _finish_scroll(self) -> None:
        self._must_reveal_cursor = False
        self.handle_scrolled()
        self.refresh_content()

    # Drawing

    @override
    def draw_lines(self, width: int, height: int) -> list[Line]:
        styles = self.theme_styles
        self._row_width = width - _MARGIN_WIDTH
        if self._row_layout_key != (width, height, styles):
            self._row_layout_key = (width, height, styles)
            self._row_layouts.clear()
            self._must_reveal_cursor = True
        header = self.render_header(self._row_width, height)
        footer = self.render_footer(self._row_width, height)
        self._header_height = len(header)
        self.viewport.height = max(1, height - len(header) - len(footer))
        if self.rows:
            self._position_viewport()
            body = self._draw_visible_rows()
        else:
            self._row_index_by_line = []
            self._thumb = range(0)
            body = self._add_margin(
                wrap_paragraph(self.get_empty_text(), self._row_width, styles.muted)
            )
        body += [[]] * (self.viewport.height - len(body))
        lines = self._add_margin(header) + body + self._add_margin(footer)
        if self._thumb:
            thumb = Segment(" ", self.get_component_rich_style("virtual-list--thumb"))
            for y in self._thumb:
                lines[y] = [*(lines[y] or [make_gap(width - 1)]), thumb]
        return lines

    def _add_margin(self, lines: list[Line]) -> list[Line]:
        return [[make_gap(1), *fit_line(line, self._row_width)] for line in lines]

    def _get_row_layout(self, index: int) -> _RowLayout:
        layout = self._row_layouts.get(index)
        if layout is None:
            row = self.rows[index]
            separator = self.render_separator(row, self._row_width)
            if index == 0:
                separator = [line for line in separator if line]
            content = self.render_row(row, self._row_width)
            layout = _RowLayout(self._add_margin(separator), self._add_margin(content))
            self._row_layouts[index] = layout
        return layout

    def _position_viewport(self) -> None:
        if self.is_following:
            self.viewport.anchor = self.viewport.get_anchor_ending_at(len(self.rows) - 1)
        else:
            if self._must_reveal_cursor:
                self.viewport.reveal_row(self.cursor)
            self.viewport.clamp_to_rows(len(self.rows))
        self._must_reveal_cursor = False

    def _draw_visible_rows(self) -> list[Line]:
        top_index, start = self.viewport.anchor
        end = start + self.viewport.height
        lines: list[Line] = []
        row_indexes: list[int] = []
        index = top_index
        while index < len(self.rows) and len(lines) < end:
            separator, content = self._get_row_layout(index)
            if index == self.cursor and self.is_selectable(self.rows[index]):
                content = self._highlight_lines(content)
            lines += separator + content
            row_indexes += [index] * (len(separator) + len(content))
            index += 1
        self._row_index_by_line = row_indexes[start:end]
        self._thumb = locate_thumb(
            rows_above=top_index + (0.5 if start else 0),
            rows_below=len(self.rows) - index + (0.5 if len(lines) > end else 0),
            row_count=len(self.rows),
            height=self.drawn_size.height,
        )
        return lines[start:end]

    def _highlight_lines(self, lines: list[Line]) -> list[Line]:
        style = self.get_component_rich_style("virtual-list--cursor")
        return [
            tint_line([Segment("▎", style), *line[1:]], style.background_style) for line in lines
        ]
