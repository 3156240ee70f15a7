"""Arranging a PDF page's segments as paragraphs, text columns and tables."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

from swarmfish_tui.documents.readers.extraction import format_table
from swarmfish_tui.documents.readers.pdf_bidi import is_right_to_left
from swarmfish_tui.documents.readers.pdf_graphics import BoundingBox
from swarmfish_tui.documents.readers.pdf_lines import TextSegment

type _Row = list[_Block]


class _Block:
    """Consecutive segments, one below the other: a paragraph or a table cell."""

    def __init__(self, segment: TextSegment) -> None:
        self.lines = [segment]
        self.left = segment.left
        self.right = segment.right
        self.size = segment.size
        self.top = segment.baseline + 0.7 * segment.size
        self.bottom = segment.baseline

    def append_line(self, segment: TextSegment) -> None:
        self.lines.append(segment)
        self.left = min(self.left, segment.left)
        self.right = max(self.right, segment.right)
        self.bottom = segment.baseline

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @property
    def is_wide(self) -> bool:
        return self.right - self.left > 9 * self.size

    @property
    def is_prose(self) -> bool:
        return len(self.lines) > 1 and self.is_wide


@dataclass
class _Column:
    left: float
    right: float
    cells: dict[int, str]


def format_segments(segments: list[TextSegment], rules: list[BoundingBox]) -> str:
    blocks = _build_blocks(segments, rules)
    # The content stream gives the order of text columns; positions give the order within one.
    flows = [blocks[:1]]
    for previous, block in pairwise(blocks):
        if _starts_text_column(previous, block, blocks, rules):
            flows.append([])
        flows[-1].append(block)
    return "\n\n".join(_format_rows(_build_rows(flow)) for flow in flows)


def _overlaps_horizontally(first: _Block | _Column, second: _Block | TextSegment) -> bool:
    return first.left < second.right and second.left < first.right


def _build_blocks(segments: list[TextSegment], rules: list[BoundingBox]) -> list[_Block]:
    blocks: list[_Block] = []
    for segment in segments:
        if blocks and _continues_block(blocks, segment, rules):
            blocks[-1].append_line(segment)
        else:
            blocks.append(_Block(segment))
    return blocks


def _continues_block(blocks: list[_Block], segment: TextSegment, rules: list[BoundingBox]) -> bool:
    block = blocks[-1]
    distance = block.bottom - segment.baseline
    if not (segment.is_whole_line and _overlaps_horizontally(block, segment)):
        return False
    if not 0 < distance < 1.65 * min(segment.size, block.size):
        return False
    if len(blocks) > 1 and blocks[-2].bottom < block.top and blocks[-2].top > block.bottom:
        neighbor = blocks[-2]
        if _overlaps_horizontally(neighbor, segment) and not _overlaps_horizontally(
            neighbor, block
        ):
            return False
    # A cell border extends past the text on both sides. An underline does not.
    return not any(
        segment.baseline + 0.6 * segment.size < rule.bottom < block.bottom
        and rule.left < block.left - 1
        and rule.right > block.right + 1
        for rule in rules
    )


def _starts_text_column(
    previous: _Block, block: _Block, blocks: list[_Block], rules: list[BoundingBox]
) -> bool:
    rise = block.lines[0].baseline - previous.bottom
    if rise < 0.5 * block.size or (
        _overlaps_horizontally(previous, block) and rise < 10 * block.size
    ):
        return False
    if len({round(r.left / 5) for r in rules if r.bottom < block.top - 3 < r.top - 3}) > 2:
        return False
    beside = [other for other in blocks if other.bottom < block.top and other.top > previous.bottom]
    has_first_column = any(
        other.is_prose and _overlaps_horizontally(other, previous) for other in beside
    )
    has_second_column = any(
        other.is_prose and _overlaps_horizontally(other, block) for other in beside
    )
    if rise > 10 * block.size:
        is_disjoint = not any(
            _overlaps_horizontally(o, previous) and _overlaps_horizontally(o, block) for o in beside
        )
        return is_disjoint and (has_first_column or has_second_column)
    has_table_cell = any(
        not (
            other.is_wide
            or _overlaps_horizontally(other, previous)
            or _overlaps_horizontally(other, block)
        )
        for other in beside
    )
    return has_first_column and has_second_column and not has_table_cell


def _build_rows(blocks: list[_Block]) -> list[_Row]:
    rows: list[_Row] = []
    bottom = 0.0
    for block in sorted(blocks, key=lambda block: -block.top):
        if rows and block.top - 0.2 * block.size > bottom:
            rows[-1].append(block)
            bottom = min(bottom, block.bottom)
        else:
            rows.append([block])
            bottom = block.bottom
    return [split_row for row in rows for split_row in _split_row(row)]


def _split_row(row: _Row) -> list[_Row]:
    """Split a row into lines if it is a whole table that was drawn column by column."""
    line_counts = [len(block.lines) for block in row]
    if len(row) > 1 and min(line_counts) > 1 and max(line_counts) > 2:
        texts = [line.text for block in row for line in block.lines]
        if not any(block.is_wide for block in row) and not any(t[0].islower() for t in texts):
            return _build_rows([_Block(line) for block in row for line in block.lines])
    return [row]


def _get_gap(upper: _Row, lower: _Row) -> float:
    """Return the vertical space between two rows as a multiple of the font size."""
    return (min(block.bottom for block in upper) - lower[0].top) / lower[0].size


def _format_rows(rows: list[_Row]) -> str:
    parts = []
    start = 0
    while start < len(rows):
        end = _find_table_end(rows, start)
        table = _format_table_rows(rows[start:end]) if end > start + 1 else ""
        if table:
            parts += ["\n\n", table, "\n\n"]
            start = end
            continue
        if parts and parts[-1] != "\n\n":
            parts.append("\n\n" if _get_gap(rows[start - 1], rows[start]) > 0.95 else "\n")
        row = sorted(rows[start], key=lambda block: block.left)
        if is_right_to_left("".join(block.text for block in row)):
            row.reverse()
        separator = "\n\n" if sum(block.is_prose for block in row) > 1 else " "
        parts.append(separator.join(block.text for block in row))
        start += 1
    return "".join(parts).replace("\n\n\n\n", "\n\n").strip("\n")


def _find_table_end(rows: list[_Row], start: int) -> int:
    """Return the index after the last row with several cells in the table at `start`."""
    end = start + 1
    if len(rows[start]) < 2:
        return end
    widest_row = rows[start]
    row_gap = None
    for index in range(start + 1, len(rows)):
        row = rows[index]
        gap = _get_gap(rows[index - 1], row)
        if row_gap is None:
            max_gap = 3.5 if len(row) > 1 else 1.5
        else:
            max_gap = row_gap + (1.2 if len(row) > 1 else 0.4)
        if gap > max_gap:
            break
        row_gap = max(gap, row_gap or 0)
        if len(row) > 1:
            if not _share_gutter(row, widest_row):
                break
            recent_rows = rows[max(start + 1, index - 5) : index]
            if len(row) == len(widest_row) and any(_is_misaligned(row, r) for r in recent_rows):
                break
            widest_row = max(widest_row, row, key=len)
            end = index + 1
        elif sum(_overlaps_horizontally(cell, row[0]) for cell in widest_row) != 1:
            break
        elif row[0].left > min(cell.right for cell in widest_row) and end > start + 1:
            end = index + 1
    return end


def _is_misaligned(row: _Row, other: _Row) -> bool:
    """Return True if the rows have equally many cells, but in different columns."""
    return len(row) == len(other) and any(
        sum(_overlaps_horizontally(cell, other_cell) for other_cell in second) > 1
        for first, second in ((row, other), (other, row))
        for cell in first
    )


def _share_gutter(first: _Row, second: _Row) -> bool:
    """Return True if a vertical line can divide the cells of the two rows without crossing one."""
    blocks = sorted([*first, *second], key=lambda block: block.left)
    rights = accumulate((block.right for block in blocks), max)
    return any(right < block.left for right, block in zip(rights, blocks[1:], strict=False))


def _format_table_rows(rows: list[_Row]) -> str:
    """Return `rows` as a table, or an empty string if their cells do not form columns."""
    columns = _build_columns(rows)
    if len(columns) < 2:
        return ""
    blocks = [block for row in rows for block in row]
    if is_right_to_left("".join(block.text for block in blocks)):
        columns.reverse()
    # Text columns that were drawn line by line across the page have mid-sentence line starts.
    if len(rows) > 2 and all(
        2 * sum(text[0].islower() and text.count(" ") > 2 for text in column.cells.values())
        >= len(column.cells)
        for column in columns
    ):
        return "\n\n".join("\n".join(c.cells[key] for key in sorted(c.cells)) for c in columns)
    return format_table([[c.cells.get(index, "") for c in columns] for index in range(len(rows))])


def _build_columns(rows: list[_Row]) -> list[_Column]:
    columns: list[_Column] = []
    # The rows with the most cells define the columns, so that spanning cells cannot merge them.
    for index, row in sorted(enumerate(rows), key=lambda item: -len(item[1])):
        for block in sorted(row, key=lambda block: (block.left // block.size, -block.top)):
            matches = [column for column in columns if _overlaps_horizontally(column, block)]
            if not matches:
                columns.append(_Column(block.left, block.right, {index: block.text}))
                continue
            column = min(matches, key=lambda column: (index in column.cells, column.left))
            column.cells[index] = f"{column.cells.get(index, '')} {block.text}".lstrip()
            if len(matches) == 1:
                column.left = min(column.left, block.left)
                column.right = max(column.right, block.right)
    merged: list[_Column] = []
    for column in sorted(columns, key=lambda column: column.left):
        # A heading and its values need not overlap if their alignments differ.
        if merged and merged[-1].cells.keys().isdisjoint(column.cells):
            merged[-1].cells.update(column.cells)
        else:
            merged.append(column)
    return merged
