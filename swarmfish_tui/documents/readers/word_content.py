"""Reading the paragraphs, tables and drawings of one WordprocessingML part."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from swarmfish_tui.documents.readers.archive import Archive
from swarmfish_tui.documents.readers.composition import (
    WHITE,
    Block,
    Composer,
    Span,
    is_raised_mark,
    join_spans,
)
from swarmfish_tui.documents.readers.drawing import GRAPHIC_NOUNS, DrawingReader
from swarmfish_tui.documents.readers.elements import (
    TRUE_VALUES,
    Element,
    find_child,
    get_attribute,
    get_tag,
    get_value,
    is_enabled,
    iter_children,
    iter_descendants,
)
from swarmfish_tui.documents.readers.numbering import format_number
from swarmfish_tui.documents.readers.symbols import (
    EQUATION_DELIMITERS,
    decode_symbols,
    format_checkbox,
)
from swarmfish_tui.documents.readers.word_styles import (
    WordNumbering,
    WordStyles,
    has_no_contrast,
    read_shading,
)

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_DELETION_TAGS = ("del", "moveFrom")
_MAX_COLUMN_SPAN = 63
_NOTE_FORMATS = {"footnote": "decimal", "endnote": "lowerRoman"}


class WordDocument:
    """The state that all parts of one document share."""

    def __init__(self, archive: Archive, composer: Composer) -> None:
        self.archive = archive
        self.composer = composer
        self.path = archive.find_main_path("word/document.xml", "document")
        self.body = find_child(archive.read_part(self.path), "body")
        self.settings = archive.read_related_part(self.path, "settings")
        self.styles = WordStyles(archive.read_related_part(self.path, "styles"))
        numbering = archive.read_related_part(self.path, "numbering")
        self.numbering = WordNumbering(numbering, self.styles)
        self._note_counts: Counter[str] = Counter()
        self._notes: dict[tuple[str, str], tuple[str, Element]] = {}
        for kind in _NOTE_FORMATS:
            if path := archive.find_related_path(self.path, f"{kind}s"):
                for note in archive.read_part(path):
                    self._notes[kind, get_attribute(note, "id")] = (path, note)
        self._last_section = find_child(self.body, "sectPr")
        self.page_color = self._find_page_color()

    def _find_page_color(self) -> str:
        """Return white, or "" if a page background or a floating shape could lie behind text."""
        relationships = self.archive.read_relationships(self.path).values()
        header_paths = [item.path for item in relationships if item.kind == "header"]
        for path in filter(self.archive.has_part, (self.path, *header_paths)):
            shapes = iter_descendants(self.archive.read_part(path), "background", "anchor", "pict")
            if next(shapes, None) is not None:
                return ""
        return WHITE

    def read_note(self, kind: str, note_id: str, custom_label: str) -> Span:
        """Store the note with the composer and return its mark."""
        if (kind, note_id) not in self._notes:
            return Span(custom_label, is_superscript=True)
        path, note = self._notes.pop((kind, note_id))
        blocks = PartReader(self, path).read_blocks(note)
        if custom_label:
            if blocks:
                text = blocks[0].text.removeprefix(f"[^{custom_label}]").removeprefix(custom_label)
                blocks[0] = Block(text.lstrip())
            return self.composer.add_note(custom_label, blocks)
        settings = find_child(self._last_section, f"{kind}Pr")
        number = int(get_value(settings, "numStart", default="1")) + self._note_counts[kind]
        self._note_counts[kind] += 1
        label = format_number(number, get_value(settings, "numFmt", default=_NOTE_FORMATS[kind]))
        return self.composer.add_note(label, blocks)


@dataclass
class _Paragraph:
    spans: list[Span] = field(default_factory=list)
    anchored_blocks: list[Block] = field(default_factory=list)
    label: tuple[str, int] | None = None
    background: str = ""


def _read_form_value(form_data: Element | None) -> str:
    """Return the value of a legacy checkbox or drop-down, which have no field result."""
    if (checkbox := find_child(form_data, "checkBox")) is not None:
        tag = "default" if find_child(checkbox, "checked") is None else "checked"
        return format_checkbox(is_enabled(checkbox, tag))
    dropdown = find_child(form_data, "ddList")
    entries = dict(enumerate(map(get_value, iter_children(dropdown, "listEntry"))))
    return entries.get(
        int(get_value(dropdown, "result") or get_value(dropdown, "default") or 0), ""
    )


class PartReader:
    def __init__(self, document: WordDocument, path: str) -> None:
        self._document = document
        self._composer = document.composer
        self._path = path
        # One entry for each open complex field: True until its result begins.
        self._field_code_stack: list[bool] = []
        self._table_style = ""
        self._background = document.page_color

    def _iter_content(self, parent: Element | None, *tags: str) -> Iterator[Element]:
        """Yield the elements that have `tags`, from within any wrappers except deletions."""
        if parent is None:
            return
        for child in parent:
            tag = get_tag(child)
            if tag in tags:
                yield child
            elif tag in _DELETION_TAGS:
                self._composer.record_omission("tracked deletions")
            elif tag == "AlternateContent":
                yield from self._iter_content(find_child(child, "Choice"), *tags)
            elif not tag.endswith("Pr"):
                yield from self._iter_content(child, *tags)

    def read_blocks(self, parent: Element | None) -> list[Block]:
        blocks = []
        paragraph = _Paragraph()
        for element in self._iter_content(parent, "p", "tbl", "altChunk"):
            tag = get_tag(element)
            if tag == "p" and not self._read_paragraph(element, paragraph):
                continue
            blocks += self._build_paragraph(paragraph)
            paragraph = _Paragraph()
            if tag == "tbl":
                blocks += self._read_table(element)
            elif tag == "altChunk":
                self._composer.count_omission("embedded document")
        return blocks + self._build_paragraph(paragraph)

    def _build_paragraph(self, paragraph: _Paragraph) -> list[Block]:
        label, level = paragraph.label or ("", 0)
        blocks = self._composer.build_paragraph(paragraph.spans, label, level)
        return blocks + paragraph.anchored_blocks

    def _read_paragraph(self, element: Element, paragraph: _Paragraph) -> bool:
        """Extend `paragraph`. Return False if its mark is deleted or hidden, so it continues."""
        styles = self._document.styles
        properties = find_child(element, "pPr")
        style_id = get_value(properties, "pStyle") or styles.default_paragraph_style
        shading = styles.resolve_paragraph_shading(properties, style_id)
        paragraph.background = shading or self._background
        self._read_inline_content(element, style_id, paragraph)
        mark = find_child(properties, "rPr")
        is_deleted = next(iter_children(mark, *_DELETION_TAGS), None) is not None
        is_hidden = styles.resolve_run(mark, self._table_style, style_id).get("vanish")
        has_mark = not (is_deleted or is_hidden)
        is_numbered = has_mark and find_child(properties, "sectPr") is None
        if paragraph.label is None and (paragraph.spans or is_numbered):
            paragraph.label = self._document.numbering.advance_list(properties, style_id)
        return has_mark

    def _read_inline_content(
        self, parent: Element | None, style_id: str, paragraph: _Paragraph
    ) -> None:
        for element in self._iter_content(parent, "r", "sdt", *EQUATION_DELIMITERS):
            tag = get_tag(element)
            if tag == "r":
                self._read_run(element, style_id, paragraph)
                continue
            start = len(paragraph.spans)
            self._read_inline_content(element, style_id, paragraph)
            if not (text := join_spans(paragraph.spans[start:])):
                continue
            if tag in EQUATION_DELIMITERS:
                opening, closing = EQUATION_DELIMITERS[tag]
                paragraph.spans[start:] = [Span(f"{opening}{text}{closing}")]
            elif len(text) == 1 and (box := find_child(element, "sdtPr", "checkbox")) is not None:
                paragraph.spans[start:] = [Span(format_checkbox(is_enabled(box, "checked")))]

    def _read_run(self, run: Element, style_id: str, paragraph: _Paragraph) -> None:
        styles = self._document.styles
        properties = styles.resolve_run(find_child(run, "rPr"), self._table_style, style_id)
        is_struck = bool(properties.get("strike") or properties.get("dstrike"))
        for child in run:
            tag = get_tag(child)
            if tag == "rPr":
                continue
            text = self._read_field_character(child) if tag == "fldChar" else ""
            if any(self._field_code_stack[: -1 if text else None]):
                continue
            if tag == "commentReference":
                self._composer.count_omission("comment")
            elif properties.get("vanish"):
                if tag != "fldChar" and tag != "instrText":
                    self._composer.record_omission("hidden text")
            elif tag in ("footnoteReference", "endnoteReference"):
                is_custom = get_attribute(child, "customMarkFollows") in TRUE_VALUES
                label = "".join(self._read_text(item, "") for item in run) if is_custom else ""
                kind = tag.removesuffix("Reference")
                note_id = get_attribute(child, "id")
                paragraph.spans.append(self._document.read_note(kind, note_id, label.strip()))
                if is_custom:
                    return
            elif tag in ("drawing", "pict", "object", "AlternateContent"):
                self._read_drawing(child, paragraph)
            elif tag == "ruby":
                self._read_inline_content(find_child(child, "rubyBase"), style_id, paragraph)
            elif text := text or self._read_text(child, properties.get("font", "")):
                if text.strip() and has_no_contrast(properties, paragraph.background):
                    self._composer.record_omission("hidden text")
                    continue
                offset = properties.get("position", "")
                is_raised = offset.isdigit() and is_raised_mark(text, int(offset))
                is_superscript = is_raised or properties.get("vertAlign") == "superscript"
                paragraph.spans.append(Span(text, is_superscript, is_struck))

    def _read_text(self, element: Element, font: str) -> str:
        tag = get_tag(element)
        if tag == "t":
            return decode_symbols(element.text or "", font)
        if tag in ("sym", "symEx"):
            character = chr(int(get_attribute(element, "char", "20"), 16))
            return decode_symbols(character, get_attribute(element, "font"))
        return _CHARACTERS.get(tag, "")

    def _read_field_character(self, element: Element) -> str:
        """Update the stack of open fields. Return the value of a form field that begins here."""
        kind = get_attribute(element, "fldCharType")
        if kind == "begin":
            if len(self._field_code_stack) > 100:
                raise ValueError("fields are nested more than 100 deep")
            self._field_code_stack.append(True)
            return _read_form_value(find_child(element, "ffData"))
        if self._field_code_stack:
            self._field_code_stack.pop()
            if kind == "separate":
                self._field_code_stack.append(False)
        return ""

    def _read_drawing(self, element: Element, paragraph: _Paragraph) -> None:
        tag = get_tag(element)
        names = iter_children(element, "docPr", "cNvPr")
        is_hidden = any(name.get("hidden") in TRUE_VALUES for name in names)
        if is_hidden or re.search(r"visibility:\s*hidden", element.get("style", "")):
            self._composer.count_omission("hidden shape")
        elif tag == "txbxContent":
            box_reader = PartReader(self._document, self._path)
            box_reader._background = ""
            paragraph.anchored_blocks += box_reader.read_blocks(element)
        elif tag == "textpath":
            spans = [Span(element.get("string", ""))]
            paragraph.anchored_blocks += self._composer.build_paragraph(spans)
        elif tag == "relIds":
            reader = DrawingReader(self._document.archive, self._composer)
            paragraph.anchored_blocks += reader.read_diagram(element, self._path)
        elif tag == "symEx":
            paragraph.spans.append(Span(self._read_text(element, "")))
        elif tag == "object":
            self._composer.count_omission("embedded object")
        elif tag in GRAPHIC_NOUNS or tag == "imagedata":
            self._composer.count_omission(GRAPHIC_NOUNS.get(tag, "image"))
        else:
            children = element[:1] if tag == "AlternateContent" else list(element)
            for child in children:
                self._read_drawing(child, paragraph)

    def _read_table(self, table: Element) -> list[Block]:
        outer_style = self._table_style
        outer_background = self._background
        self._table_style = get_value(table, "tblPr", "tblStyle")
        rows = []
        for row in self._iter_content(table, "tr"):
            if find_child(row, "trPr", "del") is not None:
                self._composer.record_omission("tracked deletions")
            elif is_enabled(row, "trPr", "hidden"):
                self._composer.record_omission("hidden text")
            else:
                rows.append(self._read_row(row))
        self._table_style = outer_style
        self._background = outer_background
        return self._composer.build_table(rows)

    def _read_row(self, row: Element) -> list[list[Block]]:
        offset = int(get_value(row, "trPr", "gridBefore", default="0"))
        cells: list[list[Block]] = [[]] * min(offset, _MAX_COLUMN_SPAN)
        for cell in self._iter_content(row, "tc"):
            properties = find_child(cell, "tcPr")
            if find_child(properties, "cellDel") is not None:
                self._composer.record_omission("tracked deletions")
                continue
            merges = iter_children(properties, "vMerge", "hMerge")
            is_covered = any(get_value(merge) != "restart" for merge in merges)
            # A cell without shading can take any color from the table style.
            self._background = read_shading(properties)
            cells.append([] if is_covered else self.read_blocks(cell))
            column_span = int(get_value(properties, "gridSpan", default="1"))
            cells += [[]] * (min(column_span, _MAX_COLUMN_SPAN) - 1)
        return cells
