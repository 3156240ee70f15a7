"""Formatting tables for the command line."""

from collections.abc import Sequence

from rich import box
from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from swarmfish_tui.util.text import collapse_whitespace, format_cell

type Rows = Sequence[Sequence[object]]

# Rich takes a millisecond per row.
MAX_RICH_TABLE_ROWS = 120
_COLUMN_GAP = 2


def build_rich_table(columns: Sequence[str], rows: Rows, title: str) -> Table:
    table = Table(
        box=box.SIMPLE_HEAD,
        title=Text(title, "bold") if title else None,
        title_justify="left",
        pad_edge=False,
    )
    for index, column in enumerate(columns):
        is_numeric = bool(rows) and isinstance(rows[0][index], int | float)
        table.add_column(
            column,
            justify="right" if is_numeric else "left",
            overflow="fold",
            no_wrap=column.lower() == "id",
        )
    for row in rows:
        table.add_row(
            *(cell if isinstance(cell, Text) else Text(format_cell(cell)) for cell in row)
        )
    return table


def format_plain_table(columns: Sequence[str], rows: Rows, title: str) -> str:
    """Return aligned, unstyled text. The last column is not padded."""
    text_rows = [
        [collapse_whitespace(format_cell(cell)) for cell in row] for row in (columns, *rows)
    ]
    widths = [max(map(cell_len, column)) + _COLUMN_GAP for column in zip(*text_rows, strict=True)]
    lines = [title] if title else []
    for row in text_rows:
        padded_cells = [
            cell + " " * (width - cell_len(cell))
            for cell, width in zip(row[:-1], widths[:-1], strict=True)
        ]
        lines.append("".join(padded_cells) + row[-1])
    return "\n".join(lines)
