"""HTML tables: data tables as rows, layout tables as paragraphs."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from swarmfish_tui.documents.readers.extraction import format_table
from swarmfish_tui.documents.readers.markup import FIXED_SPACE, PARAGRAPH_BOUNDARY
from swarmfish_tui.domain.errors import InputError

MAX_TABLE_CELLS = 1_000_000


@dataclass(frozen=True)
class TableCell:
    node: LexborNode
    text: str


def parse_integer(value: str | None, default: int) -> int:
    match = re.match(r"\s*(-?\d{1,9})", value or "")
    return int(match[1]) if match else default


class TableFormatter:
    """Formats the tables of one document, within MAX_TABLE_CELLS after expanding spans."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._cell_count = 0

    def format_rows(self, table: LexborNode, rows: list[list[TableCell]]) -> str:
        if _is_layout_table(table, rows):
            return PARAGRAPH_BOUNDARY.join(cell.text for row in rows for cell in row)
        grid: list[dict[int, str]] = [{} for _ in rows]
        for row_index, row in enumerate(rows):
            column = 0
            for cell in row:
                while column in grid[row_index]:
                    column += 1
                attributes = cell.node.attributes
                width = min(max(parse_integer(attributes.get("colspan"), 1), 1), 1000)
                height = abs(parse_integer(attributes.get("rowspan"), 1)) or len(rows)
                spanned_rows = grid[row_index : row_index + height]
                self._cell_count += width * len(spanned_rows)
                self._check_cell_count(self._cell_count)
                for spanned_row in spanned_rows:
                    spanned_row.update(dict.fromkeys(range(column, column + width), ""))
                grid[row_index][column] = cell.text
        column_count = 1 + max(index for row in grid for index, text in row.items() if text)
        self._check_cell_count(column_count * len(grid))
        text = format_table([[row.get(index, "") for index in range(column_count)] for row in grid])
        return text.replace("  ", 2 * FIXED_SPACE)

    def _check_cell_count(self, cell_count: int) -> None:
        if cell_count > MAX_TABLE_CELLS:
            raise InputError(f"{self._name}: past the limit of {MAX_TABLE_CELLS:,} table cells")


def _is_layout_table(table: LexborNode, rows: list[list[TableCell]]) -> bool:
    text_rows = [cells for row in rows if (cells := [cell for cell in row if cell.text])]
    if all(len(row) < 2 for row in text_rows):
        return True
    cells = [cell for row in text_rows for cell in row]
    is_presentation = table.attributes.get("role") in ("presentation", "none")
    if not is_presentation and any(cell.node.tag == "th" for cell in cells):
        return False
    if len(text_rows) == 1 or any(cell.node.css_first("table") for cell in cells):
        return True
    multicell_count = sum(len(row) > 1 for row in text_rows)
    has_prose = any(len(cell.text) > 80 or "\n" in cell.text for cell in cells)
    if is_presentation:
        return has_prose or multicell_count < 2
    return multicell_count < 2 and (has_prose or bool(table.css_first("h1, h2, h3")))
