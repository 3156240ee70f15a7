"""The scroll position of a list whose rows differ in height."""

from collections.abc import Callable
from typing import NamedTuple


class ScrollAnchor(NamedTuple):
    """The first visible line: a row, and the number of its lines that are scrolled out of view."""

    row_index: int = 0
    line_offset: int = 0


class ListViewport:
    """Anchors the view to a row, so that only the rows near the view are ever measured."""

    def __init__(self, get_row_height: Callable[[int], int]) -> None:
        self.anchor = ScrollAnchor()
        self.height = 1
        self._get_row_height = get_row_height

    def get_anchor_ending_at(self, row_index: int) -> ScrollAnchor:
        """Return the anchor that puts the last line of `row_index` at the bottom of the view."""
        free_height = self.height - self._get_row_height(row_index)
        while free_height > 0 and row_index > 0:
            row_index -= 1
            free_height -= self._get_row_height(row_index)
        return ScrollAnchor(row_index, max(0, -free_height))

    def reveal_row(self, row_index: int) -> None:
        """Scroll as little as possible to show `row_index`, or its start if it is too tall."""
        top_index, line_offset = self.anchor
        # The top row may have collapsed since it was scrolled.
        if top_index < row_index and line_offset >= self._get_row_height(top_index):
            self.anchor = ScrollAnchor(top_index)
        anchor = max(self.anchor, self.get_anchor_ending_at(row_index))
        self.anchor = min(anchor, ScrollAnchor(row_index))

    def clamp_to_rows(self, row_count: int) -> None:
        """Scroll up if there is empty space below the last row."""
        if self.anchor.row_index + self.height >= row_count:
            self.anchor = min(self.anchor, self.get_anchor_ending_at(row_count - 1))

    def scroll_lines(self, line_count: int, row_count: int) -> None:
        """Scroll down by `line_count`, or up if it is negative."""
        row_index = min(self.anchor.row_index, row_count - 1)
        line_offset = self.anchor.line_offset + line_count
        while line_offset < 0 and row_index > 0:
            row_index -= 1
            line_offset += self._get_row_height(row_index)
        while row_index < row_count - 1 and line_offset >= self._get_row_height(row_index):
            line_offset -= self._get_row_height(row_index)
            row_index += 1
        self.anchor = ScrollAnchor(row_index, max(0, line_offset))
