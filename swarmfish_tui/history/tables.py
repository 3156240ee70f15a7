"""Parsing CSV, XLSX and JSON exports into tables of text."""

import csv
import heapq
import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pydantic_core import from_json

from swarmfish_tui.documents.readers.archive import open_archive
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.history import MAX_HISTORY_COMMENTS, MAX_HISTORY_FILE_BYTES
from swarmfish_tui.history.headings import has_text_word, is_header
from swarmfish_tui.util.text import collapse_whitespace, strip_controls

MAX_CELLS = 20_000_000
MAX_UNPACKED_BYTES = 300_000_000

_DELIMITERS = "\t;|,"
_MAX_PREAMBLE_ROWS = 30
_MAX_TITLE_ROWS = 8
_MAX_HEADING_CHARACTERS = 12
_SAMPLE_ROWS = 100
_MAX_SNIFFED_CHARACTERS = 1_000
_MIN_HEADER_FILL = 0.75
_MAX_JSON_DEPTH = 3
_CELL_COLUMN = re.compile(rb"""r=["']([A-Za-z]{2,})\d+["'][^>/]*>""")
_CELL_ROW = re.compile(rb"""r=["'][A-Za-z]+(\d{3,9})["'][^>/]*>""")


@dataclass(frozen=True)
class Table:
    name: str
    headings: list[str]
    rows: list[list[Any]]
    """A row may be shorter than `headings`."""

    def get_column(self, index: int, step: int = 1) -> list[str]:
        """Return the cell at `index` of every `step`th row, as text."""
        return [str(row[index]).strip() if index < len(row) else "" for row in self.rows[::step]]


def parse_csv(text: str, name: str) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_HISTORY_FILE_BYTES))
    delimiter = _detect_delimiter(text)
    # Without `strict`, an unclosed quote would move other columns into a comment.
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter or "\0",
        skipinitialspace=True,
        strict=True,
    )
    try:
        rows = list(islice(filter(any, reader), MAX_HISTORY_COMMENTS + _MAX_PREAMBLE_ROWS + 1))
    except csv.Error as error:
        raise InputError(
            f"{name}, line {reader.line_num}: not valid CSV ({error}). Check its quotation marks."
        ) from error
    table = _build_table(rows, name)
    for row in table.rows:
        if len(row) > len(table.headings) and any(row[len(table.headings) :]):
            raise InputError(
                f"{name}: the row that starts with {row[0][:40]!r} has {len(row)} cells, but the "
                f"header has {len(table.headings)}. Quote each cell that contains {delimiter!r}."
            )
    return table


def _detect_delimiter(text: str) -> str | None:
    """Return the delimiter of the header row, or None if the file has one column."""
    lines = list(islice(filter(str.strip, io.StringIO(text, newline="")), 10 * _SAMPLE_ROWS))
    sniffer = csv.Sniffer()
    for index, line in enumerate(lines[:_MAX_PREAMBLE_ROWS]):
        sniffer.preferred = sorted(_DELIMITERS, key=line.count, reverse=True)
        try:
            # Only one line is sniffed, because the commas in prose resemble delimiters.
            delimiter = sniffer.sniff(line[:_MAX_SNIFFED_CHARACTERS], _DELIMITERS).delimiter
        except csv.Error:
            if index == 0 and len(line.split()) == 1 and has_text_word(line):
                return None
            continue
        reader = csv.reader(lines[index:], delimiter=delimiter, skipinitialspace=True)
        widths = [len(row) for row in islice(reader, _SAMPLE_ROWS)]
        delimited_count = sum(width > 1 for width in widths)
        is_regular = widths.count(widths[0]) > len(widths) * _MIN_HEADER_FILL
        has_header = is_header(line.split(delimiter)) and delimited_count > len(widths) / 2
        if widths[0] > 1 and len(widths) >= min(index, 2) and (is_regular or has_header):
            return delimiter
    return None


def parse_workbook(data: bytes, name: str) -> list[Table]:
    """Return a table for each visible sheet."""
    # The document reader's limits are too low for an export.
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with open_archive(data, name, "XLSX"):
        _check_workbook_size(data, name)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [
            workbook.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python()
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
    except CalamineError as error:
        raise InputError(f"{name}: not a readable XLSX ({error})") from error
    return [_build_table(list(filter(any, rows)), name) for rows in sheets]


def _check_workbook_size(data: bytes, name: str) -> None:
    """Reject a workbook whose used range is too large, since the parser allocates all of it."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = [item for item in archive.infolist() if "/media/" not in item.filename]
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise InputError(f"{name}: unpacks past the limit of {MAX_UNPACKED_BYTES / 1e6:g} MB")
        cell_count = 0
        for member in members:
            with archive.open(member) as stream:
                content = stream.read(member.file_size)
            if b"sheetData" not in content:
                continue
            columns = {b"Z", *_CELL_COLUMN.findall(content)}
            column_count = max(map(_parse_column_letters, columns))
            cell_count += column_count * max(map(int, _CELL_ROW.findall(content)), default=99)
    if cell_count > MAX_CELLS:
        raise InputError(
            f"{name}: its used range is past the limit of {MAX_CELLS:,} cells. "
            "Delete unused rows and columns, or save it as CSV."
        )


def _parse_column_letters(letters: bytes) -> int:
    column_number = 0
    for letter in letters[:4].upper():
        column_number = column_number * 26 + letter - ord("A") + 1
    return column_number


def parse_json_lines(text: str, name: str) -> Table:
    if text.lstrip().startswith("["):
        return parse_json(text, name)
    records = []
    for line_number, line in enumerate(io.StringIO(text, newline=None), start=1):
        if line.strip():
            records.append(_parse_json_value(line, f"{name}, line {line_number}"))
            _check_row_count(len(records), name)
    return _convert_records(records, name)


def parse_json(text: str, name: str) -> Table:
    """Return the records of a JSON array, or of the longest array in a JSON object."""
    document = _parse_json_value(text, name)
    if isinstance(document, dict):
        arrays = [value for value in document.values() if isinstance(value, list)]
        document = max(arrays, key=len, default=None)
    if not isinstance(document, list):
        document = []
    _check_row_count(len(document), name)
    return _convert_records(document, name)


def _parse_json_value(text: str, location: str) -> Any:
    try:
        return from_json(text)
    except ValueError as error:
        raise InputError(f"{location}: not valid JSON ({error})") from error


def _convert_records(records: list[Any], name: str) -> Table:
    flat_records = [
        dict(_flatten_record(record if isinstance(record, dict) else {"text": record}))
        for record in records
    ]
    keys = list(dict.fromkeys(key for record in flat_records for key in record))
    if len(keys) * len(records) > MAX_CELLS:
        raise InputError(f"{name}: past the limit of {MAX_CELLS:,} cells")
    rows = [[record.get(key, "") for key in keys] for record in flat_records]
    return Table(name, _clean_headings(keys), rows)


def _flatten_record(
    record: dict[str, Any], prefix: str = "", depth: int = 1
) -> Iterator[tuple[str, Any]]:
    """Yield each scalar with its dotted key."""
    for key, value in record.items():
        if isinstance(value, dict):
            if depth < _MAX_JSON_DEPTH:
                yield from _flatten_record(value, f"{prefix}{key}.", depth + 1)
        elif value is not None and not isinstance(value, list):
            yield prefix + key, value


def _build_table(rows: list[list[Any]], name: str) -> Table:
    """Split `rows` into the header and the data, and discard the title rows above the header."""
    sample = [[str(cell).strip() for cell in row] for row in rows[:_SAMPLE_ROWS]]
    cell_counts = [sum(map(bool, row)) for row in sample]
    if not any(cell_counts):
        return Table(name, [], [])
    # The second widest row is used, so that one malformed row is not taken for the header.
    widest_counts = heapq.nlargest(2, cell_counts)
    minimum_count = max(widest_counts[-1] * _MIN_HEADER_FILL, min(widest_counts[0], 2))
    index = next(index for index, count in enumerate(cell_counts) if count >= minimum_count)
    if widest_counts[0] == 1:
        index = _find_single_heading(sample) or index
    if not is_header(sample[index]):
        # A header can have empty cells, such as that of an index column.
        if index and is_header(sample[index - 1]) and any(map(has_text_word, sample[index - 1])):
            index -= 1
        else:
            _check_row_count(len(rows), name)
            return Table(name, _clean_headings([""] * max(map(len, rows))), rows)
    # Qualtrics puts the question texts in a second header row, and import ids in a third.
    data_index = index + 1
    if index + 2 < len(sample) and sample[index + 2][0].startswith('{"ImportId"'):
        index += 1
        data_index += 2
    _check_row_count(len(rows) - data_index, name)
    return Table(name, _clean_headings(sample[index]), rows[data_index:])


def _find_single_heading(rows: list[list[str]]) -> int:
    """Return the index of the heading of a table with one column, or 0."""
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        cell = "".join(row)
        if cell.isalpha() and has_text_word(cell) and len(cell) <= _MAX_HEADING_CHARACTERS:
            return index
    return 0


def _clean_headings(cells: list[str]) -> list[str]:
    """Return a distinct, printable heading for each cell."""
    headings: dict[str, None] = {}
    for column_number, cell in enumerate(cells, start=1):
        heading = collapse_whitespace(strip_controls(cell)) or f"column {column_number}"
        headings[f"{heading} ({column_number})" if heading in headings else heading] = None
    return list(headings)


def _check_row_count(row_count: int, name: str) -> None:
    if row_count > MAX_HISTORY_COMMENTS:
        raise InputError(f"{name}: past the limit of {MAX_HISTORY_COMMENTS:,} rows")
