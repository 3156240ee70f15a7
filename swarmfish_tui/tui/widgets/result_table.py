"""A table that fits a query result to its width."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, override

from rich.cells import cell_len
from rich.style import Style
from textual.message import Message

from swarmfish_tui.tui.render.lines import Line, make_cell, make_gap, make_span, wrap_paragraph
from swarmfish_tui.tui.widgets.virtual_list import VirtualList
from swarmfish_tui.util.terminal import sanitize_line, wrap_to_width
from swarmfish_tui.util.text import format_cell

if TYPE_CHECKING:
    from swarmfish_tui.api.types import Cell, ResultTable, Row

_SAMPLE_ROW_COUNT = 300
_MAX_CELL_LINES = 6
_MIN_COLUMN_WIDTH = 2
_COLUMN_SPACING = 2
_MAX_NOTE_LINES = 4


def format_tsv(table: ResultTable) -> str:
    """Return the header and every row of `table` as tab-separated text."""
    rows = (table.columns, *table.rows)
    return "\n".join(
        "\t".join(sanitize_line(format_cell(cell, compact=True)) for cell in row) for row in rows
    )


def allocate_column_widths(content_widths: Sequence[int], available_width: int) -> list[int]:
    """Give narrow columns their content width, and divide the rest equally among wide ones."""
    widths = list(content_widths)
    for rank, index in enumerate(sorted(range(len(widths)), key=widths.__getitem__)):
        equal_share = available_width // (len(widths) - rank)
        widths[index] = max(_MIN_COLUMN_WIDTH, min(widths[index], equal_share))
        available_width -= widths[index]
    return widths


def _is_numeric(cells: Sequence[Cell]) -> bool:
    values = [cell for cell in cells if cell is not None]
    return bool(values) and all(isinstance(value, int | float) for value in values)


class ResultTableView(VirtualList["Row"]):
    """A table whose long cells wrap.

    Textual's `DataTable` measures every cell that it is given, which takes about a second for
    5,000 rows. This table lays out only the rows in view.
    """

    class CursorMoved(Message):
        """The user moved the cursor to another row."""

    class RowDoubleClicked(Message):
        """The user double-clicked the row under the cursor."""

    def __init__(self, table: ResultTable, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.rows = table.rows
        self._table = table
        sample_rows = [*table.rows[:_SAMPLE_ROW_COUNT], *table.rows[-1:]]
        sample_columns = [
            [row[index] for row in sample_rows] for index in range(len(table.columns))
        ]
        self._content_widths = [
            max(cell_len(format_cell(cell, compact=True)) for cell in (name, *cells))
            for name, cells in zip(table.columns, sample_columns, strict=True)
        ]
        self._numeric_flags = [_is_numeric(cells) for cells in sample_columns]

    @property
    def highlighted_action_id(self) -> str | None:
        """The id of the action that the row under the cursor describes, if there is one."""
        if self.current_row is None or "id" not in self._table.columns:
            return None
        value = self.current_row[self._table.columns.index("id")]
        return value if isinstance(value, str) and value.startswith("act-") else None

    @override
    def render_row(self, row: Row, width: int) -> list[Line]:
        return self._render_cells(row, width, self.theme_styles.text)

    @override
    def render_header(self, width: int, height: int) -> list[Line]:
        labels = self._render_cells(self._table.columns, width, self.theme_styles.title)
        return [*labels, [make_span("─" * width, self.theme_styles.faint)]]

    @override
    def render_footer(self, width: int, height: int) -> list[Line]:
        style = self.theme_styles.aside
        return wrap_paragraph(self._table.note, width, style, max_lines=_MAX_NOTE_LINES)

    @override
    def get_empty_text(self) -> str:
        return "No rows."

    @override
    def handle_cursor_moved(self) -> None:
        self.post_message(self.CursorMoved())

    @override
    def action_open_row(self) -> None:
        self.post_message(self.RowDoubleClicked())

    def _render_cells(self, row: Row, width: int, style: Style) -> list[Line]:
        """Wrap each cell of `row` to its column, with numeric columns aligned right."""
        available_width = width - _COLUMN_SPACING * (len(row) - 1)
        column_widths = allocate_column_widths(self._content_widths, available_width)
        wrapped_cells = [
            wrap_to_width(format_cell(value, compact=True), column_width)[:_MAX_CELL_LINES]
            for value, column_width in zip(row, column_widths, strict=True)
        ]
        lines = []
        for texts in zip_longest(*wrapped_cells, fillvalue=""):
            line: Line = []
            columns = zip(texts, column_widths, self._numeric_flags, strict=True)
            for text, column_width, is_numeric in columns:
                if line:
                    line.append(make_gap(_COLUMN_SPACING))
                aligned_text = text.rjust(column_width) if is_numeric else text
                line.append(make_cell(aligned_text, column_width, style))
            lines.append(line)
        return lines
