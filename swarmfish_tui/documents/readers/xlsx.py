"""Excel workbooks."""

import re
from datetime import datetime

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.utils.escape import unescape
from xlfmt import format_value

from swarmfish_tui.documents.readers.archive import Archive, open_archive
from swarmfish_tui.documents.readers.composition import Block, Composer, Span, join_spans
from swarmfish_tui.documents.readers.drawing import DrawingReader
from swarmfish_tui.documents.readers.elements import (
    TRUE_VALUES,
    Element,
    find_child,
    get_attribute,
    get_relationship_id,
    get_value,
    is_enabled,
    iter_children,
    iter_descendants,
)
from swarmfish_tui.documents.readers.extraction import Extraction
from swarmfish_tui.documents.readers.symbols import decode_symbols, format_checkbox

type Cells = dict[int, dict[int, list[Block]]]

_MAX_COLUMN = 16_384
_MAX_FORMAT_LENGTH = 255
# Excel displays these ids in the reader's locale, which the file does not record.
_LOCALE_FORMATS = {
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys(range(32, 36), "h:mm"),
    22: "yyyy-mm-dd h:mm",
    44: '"$"#,##0.00;("$"#,##0.00);"$"-',
}
_HEADER_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|.)')


def _create_span(text: str, font: Element | None) -> Span:
    if font is None:
        return Span(text)
    text = decode_symbols(text, get_value(font, "name") or get_value(font, "rFont"))
    return Span(text, get_value(font, "vertAlign") == "superscript", is_enabled(font, "strike"))


def _read_string(item: Element | None, cell_font: Element | None) -> list[Span]:
    spans = [_create_span(unescape(t.text or ""), cell_font) for t in iter_children(item, "t")]
    for run in iter_children(item, "r"):
        font = next(iter_children(run, "rPr"), cell_font)
        spans.append(_create_span(unescape(run.findtext("{*}t", "")), font))
    return spans


def _is_hidden(element: Element, size_attribute: str) -> bool:
    return element.get("hidden") in TRUE_VALUES or float(element.get(size_attribute, "1")) == 0


def _remove_covered_cells(sheet: Element, cells: Cells) -> None:
    """Delete the values under a merged range, which LibreOffice keeps but does not display."""
    last_row = max(cells, default=0)
    for merge in iter_children(find_child(sheet, "mergeCells")):
        first_cell, _, last_cell = merge.get("ref", "").partition(":")
        top, left = coordinate_to_tuple(first_cell)
        bottom, right = coordinate_to_tuple(last_cell or first_cell)
        row_range = range(top, min(bottom, last_row) + 1)
        # Iterate over the smaller collection, since a merged range can be huge.
        rows = row_range if len(row_range) < len(cells) else filter(row_range.count, cells)
        for row in rows:
            for column in list(cells.get(row, ())):
                if left <= column <= right and (row, column) != (top, left):
                    del cells[row][column]


class _WorkbookReader:
    def __init__(self, archive: Archive, composer: Composer) -> None:
        self._archive = archive
        self._composer = composer
        self._drawing = DrawingReader(archive, composer)
        self._path = archive.find_main_path("xl/workbook.xml", "workbook")
        self._root = archive.read_part(self._path)
        settings = find_child(self._root, "workbookPr")
        self._uses_1904_dates = get_attribute(settings, "date1904") in TRUE_VALUES
        self._strings = list(iter_children(archive.read_related_part(self._path, "sharedStrings")))
        styles = archive.read_related_part(self._path, "styles")
        formats = {**BUILTIN_FORMATS, **_LOCALE_FORMATS}
        for item in iter_children(find_child(styles, "numFmts")):
            formats[int(item.attrib["numFmtId"])] = item.get("formatCode", "")[:_MAX_FORMAT_LENGTH]
        fonts = {}
        for index, font in enumerate(iter_children(find_child(styles, "fonts"))):
            # Fonts that leave the text unchanged are dropped, to save a lookup for each cell.
            if _create_span("a", font) != Span("a"):
                fonts[index] = font
        self._styles = {
            index: (formats.get(int(s.get("numFmtId", 0)), ""), fonts.get(int(s.get("fontId", 0))))
            for index, s in enumerate(iter_children(find_child(styles, "cellXfs")))
        }

    def read_workbook(self) -> Extraction:
        relationships = self._archive.read_relationships(self._path)
        # Parsing every sheet first makes an oversized file fail before any text is built.
        sheets = {}
        for entry in iter_children(find_child(self._root, "sheets")):
            if entry.get("state", "visible") == "visible":
                path = relationships[get_relationship_id(entry)].path
                sheets[path] = (entry.get("name", ""), self._archive.read_part(path))
            else:
                self._composer.count_omission("hidden sheet")
        contents = []
        headers = []
        footers = []
        for path, (title, sheet) in sheets.items():
            if blocks := self._read_cells(sheet) + self._read_drawings(sheet, path):
                contents.append([Block(title), *blocks])
                headers += self._read_margin_blocks(sheet, "Header", title)
                footers += self._read_margin_blocks(sheet, "Footer", title)
            comments = self._archive.read_related_part(path, "comments")
            self._composer.count_omission(
                "comment", len(list(iter_descendants(comments, "comment")))
            )
        # A title is needed only to distinguish several sheets.
        body = contents[0][1:] if len(contents) == 1 else [b for item in contents for b in item]
        return self._composer.build_extraction(body, headers, footers)

    def _read_cells(self, sheet: Element) -> list[Block]:
        hidden_columns = bytearray(_MAX_COLUMN + 1)
        for group in iter_children(find_child(sheet, "cols")):
            if _is_hidden(group, "width"):
                first = max(int(group.attrib["min"]), 0)
                last = min(int(group.attrib["max"]), _MAX_COLUMN)
                hidden_columns[first : last + 1] = b"\x01" * (last + 1 - first)
        cells: Cells = {}
        row_index = 0
        for row in iter_children(find_child(sheet, "sheetData"), "row"):
            row_index = int(row.get("r", row_index + 1))
            is_row_hidden = _is_hidden(row, "ht")
            column = 0
            for cell in iter_children(row, "c"):
                reference = cell.get("r")
                column = coordinate_to_tuple(reference)[1] if reference else column + 1
                if len(cell) == 0:
                    continue
                if is_row_hidden:
                    self._composer.record_omission("hidden rows")
                elif hidden_columns[column]:
                    self._composer.record_omission("hidden columns")
                elif blocks := self._composer.build_paragraph(self._read_cell(cell)):
                    cells.setdefault(row_index, {})[column] = blocks
        _remove_covered_cells(sheet, cells)
        # Columns with no value are skipped, so that a sparse sheet stays small.
        columns = sorted({column for row_cells in cells.values() for column in row_cells})
        self._composer.reserve_characters(len(cells) * len(columns) - sum(map(len, cells.values())))
        rows = [[cells[index].get(column, ()) for column in columns] for index in sorted(cells)]
        return self._composer.build_table(rows)

    def _read_cell(self, cell: Element) -> list[Span]:
        number_format, font = self._styles.get(int(cell.get("s", 0)), ("", None))
        cell_type = cell.get("t", "n")
        stored_value = cell.findtext("{*}v", "")
        if cell_type == "inlineStr":
            spans = _read_string(find_child(cell, "is"), font)
        elif not stored_value:
            if cell_type != "str" and find_child(cell, "f") is not None:
                self._composer.count_omission("uncalculated formula")
            return []
        elif cell_type == "s":
            spans = _read_string(self._strings[int(stored_value)], font)
        elif cell_type in ("str", "e"):
            spans = [_create_span(unescape(stored_value), font)]
        else:
            return [_create_span(self._format_number(stored_value, cell_type, number_format), font)]
        text = join_spans(spans)
        self._composer.reserve_characters(len(text) * (number_format.count("@") - 1))
        if not (displayed_text := str(format_value(text, number_format))):
            if text:
                self._composer.record_omission("hidden text")
            return []
        return [Span(displayed_text)]

    def _format_number(self, stored_value: str, cell_type: str, number_format: str) -> str:
        if cell_type == "b":
            return "TRUE" if stored_value in TRUE_VALUES else "FALSE"
        try:
            value = (
                datetime.fromisoformat(stored_value) if cell_type == "d" else float(stored_value)
            )
            return str(format_value(value, number_format, date1904=self._uses_1904_dates))
        except ValueError, ArithmeticError:
            # The value is outside the range of its format, such as a date after the year 9999.
            return stored_value

    def _read_drawings(self, sheet: Element, path: str) -> list[Block]:
        drawing_path = self._archive.find_related_path(path, "drawing")
        if drawing_path is None:
            return []
        controls = {item.get("shapeId"): item for item in iter_descendants(sheet, "control")}
        blocks = []
        for anchor in self._archive.read_part(drawing_path):
            shape_id = get_attribute(next(iter_descendants(anchor, "cNvPr"), None), "id")
            if shape_id not in controls:
                blocks += self._drawing.read_shape(anchor, drawing_path)
                continue
            # The shape of a form control is always marked as hidden, but holds its caption.
            relationships = self._archive.read_relationships(path)
            control_id = get_relationship_id(controls[shape_id])
            state = self._archive.read_part(relationships[control_id].path)
            label = ""
            if state.get("objectType") in ("CheckBox", "Radio"):
                label = format_checkbox(state.get("checked") == "Checked")
            caption = [Span(item.text or "") for item in iter_descendants(anchor, "t")]
            blocks += self._composer.build_paragraph(caption, label)
        return blocks

    def _read_margin_blocks(self, sheet: Element, kind: str, title: str) -> list[Block]:
        settings = find_child(sheet, "headerFooter")
        tags = [f"odd{kind}"]
        for flag, prefix in (("differentFirst", "first"), ("differentOddEven", "even")):
            if get_attribute(settings, flag) in TRUE_VALUES:
                tags.append(f"{prefix}{kind}")
        values = {"&&": "&", "&A": title[:31], "&L": "\n", "&C": "\n", "&R": "\n"}
        blocks = []
        for element in iter_children(settings, *tags):
            text = _HEADER_CODE.sub(
                lambda match: "\0" if match[0] in ("&P", "&N") else values.get(match[0], ""),
                unescape(element.text or "")[:1024],
            )
            # A line such as "Page 1 of 3" has no value outside a printout.
            lines = [
                re.sub(r"(?i)(page )?\0( ?(of|/) ?\0)?", "", line) for line in text.split("\n")
            ]
            for line in lines:
                blocks += self._composer.build_paragraph([Span(line)])
        return blocks


def read_document(data: bytes, name: str) -> Extraction:
    with open_archive(data, name, "Excel workbook") as archive:
        return _WorkbookReader(archive, Composer(name)).read_workbook()
