"""OpenDocument text."""

import re
from dataclasses import dataclass

from swarmfish_tui.documents.readers.archive import Archive, open_archive
from swarmfish_tui.documents.readers.composition import Block, Composer, Span
from swarmfish_tui.documents.readers.elements import (
    Element,
    find_child,
    get_attribute,
    get_tag,
    iter_children,
    iter_descendants,
)
from swarmfish_tui.documents.readers.extraction import Extraction
from swarmfish_tui.documents.readers.numbering import MAX_LIST_LEVEL, ListCounter
from swarmfish_tui.documents.readers.odt_styles import (
    OdtStyles,
    Properties,
    find_page_color,
    has_no_contrast,
    is_superscript,
    read_control_value,
    read_fieldmark_value,
)
from swarmfish_tui.documents.readers.symbols import decode_symbols

_CHARACTERS = {"tab": "\t", "line-break": "\n"}
_SKIPPED_TAGS = {"forms", "number", "ruby-text", "script", "binary-data", "tracked-changes"}
_OMISSION_NOUNS = {
    "annotation": "comment",
    "image": "image",
    "object": "embedded object",
    "object-ole": "embedded object",
}
_WHITESPACE = re.compile(r"[ \t\r\n]+")


@dataclass(frozen=True)
class _ListContext:
    style_name: str
    level: int
    counter: ListCounter


def _get_repeat_count(element: Element, name: str) -> int:
    return max(int(get_attribute(element, name, "1")), 1)


class _ContentReader:
    def __init__(
        self, root: Element | None, styles: OdtStyles, composer: Composer, page_color: str
    ) -> None:
        self._page_color = page_color
        self._styles = styles
        self._composer = composer
        self._outline_counter = ListCounter()
        self._counters_by_id: dict[str, ListCounter] = {}
        self._counters_by_style: dict[str, ListCounter] = {}
        self._controls = {
            get_attribute(control, "id"): control
            for form in iter_descendants(root, "form")
            for control in form
        }
        self._deletion_ids = {
            get_attribute(deletion.getparent(), "id")
            for deletion in iter_descendants(root, "deletion")
        }
        self._open_deletions: set[str] = set()
        if self._deletion_ids:
            composer.record_omission("tracked deletions")
        self.page_names: dict[str, None] = {}

    def _should_skip(self, element: Element, tag: str) -> bool:
        """Return whether `element` displays no text, and record any omission."""
        if tag in _OMISSION_NOUNS:
            # Later images in a frame are renditions of its first child.
            if tag != "image" or element.getprevious() is None:
                self._composer.count_omission(_OMISSION_NOUNS[tag])
            return True
        if tag in ("change-start", "change-end"):
            self._open_deletions ^= {get_attribute(element, "change-id")} & self._deletion_ids
        is_hidden = get_attribute(element, "is-hidden") == "true"
        if is_hidden or get_attribute(element, "display") == "none":
            self._composer.record_omission("hidden text")
            return True
        is_description = tag in ("title", "desc") and "svg" in str(element.tag)
        return is_description or tag in _SKIPPED_TAGS or tag.endswith(("-source", "-decls"))

    def read_blocks(self, parent: Element | None) -> list[Block]:
        return [block for child in iter_children(parent) for block in self._read_block(child)]

    def _read_block(self, element: Element) -> list[Block]:
        tag = get_tag(element)
        if self._should_skip(element, tag):
            return []
        if tag in ("p", "h"):
            return self._read_paragraph(element)
        if tag == "list":
            return self._read_list(element, None)
        if tag == "table":
            return self._read_table(element)
        return self.read_blocks(element)

    def _resolve_block_style(self, family: str, element: Element) -> Properties:
        properties = self._styles.resolve_style(family, element)
        if page_name := properties.get("master-page-name"):
            self.page_names[page_name] = None
        elif not self.page_names:
            self.page_names["Standard"] = None
        return properties

    def _read_paragraph(
        self, element: Element, context: _ListContext | None = None, start: int | None = None
    ) -> list[Block]:
        properties = self._resolve_block_style("paragraph", element)
        conditions = iter_descendants(element, "hidden-paragraph")
        if any(get_attribute(condition, "is-hidden") == "true" for condition in conditions):
            self._composer.record_omission("hidden text")
            return []
        containers = element.iterancestors("{*}table-cell", "{*}section", "{*}frame")
        has_fill = properties.get("block-color", "transparent") != "transparent"
        if not has_fill and next(containers, None) is None:
            properties = properties | {"block-color": self._page_color}
        spans: list[Span] = []
        anchored_blocks: list[Block] = []
        self._read_spans(element, properties, spans, anchored_blocks)
        if not spans and (properties.get("display") == "none" or self._open_deletions):
            return anchored_blocks
        outline_name = self._styles.outline_name
        is_heading = get_tag(element) == "h" and get_attribute(element, "is-list-header") != "true"
        uses_outline = properties.get("list-style-name", outline_name) == outline_name
        if context is None and is_heading and uses_outline:
            level = min(_get_repeat_count(element, "outline-level") - 1, MAX_LIST_LEVEL)
            context = _ListContext(outline_name, level, self._outline_counter)
            if get_attribute(element, "restart-numbering") == "true":
                start = int(get_attribute(element, "start-value", "1"))
        if context is None:
            return self._composer.build_paragraph(spans) + anchored_blocks
        style_name = context.style_name or properties.get("list-style-name", "")
        levels = self._styles.list_styles.get(style_name, {})
        label = context.counter.advance_level(levels, context.level, start)
        return self._composer.build_paragraph(spans, label, context.level) + anchored_blocks

    def _append_text(self, text: str, properties: Properties, spans: list[Span]) -> None:
        if not text or self._open_deletions:
            return
        if properties.get("display") == "none" or (text.strip() and has_no_contrast(properties)):
            self._composer.record_omission("hidden text")
            return
        is_struck = properties.get("text-line-through-style", "none") != "none"
        text = decode_symbols(text, properties.get("font-name", ""))
        spans.append(Span(text, is_superscript(properties), is_struck))

    def _read_spans(
        self, parent: Element, properties: Properties, spans: list[Span], blocks: list[Block]
    ) -> None:
        """Append the text of `parent` to `spans`, and its anchored shapes to `blocks`."""
        self._append_text(_WHITESPACE.sub(" ", parent.text or ""), properties, spans)
        is_visible = properties.get("display") != "none"
        for child in parent:
            tag = get_tag(child)
            if self._should_skip(child, tag):
                pass
            elif tag == "note":
                if is_visible and not self._open_deletions:
                    label = child.findtext("{*}note-citation", "").strip() or "*"
                    note = self.read_blocks(find_child(child, "note-body"))
                    spans.append(self._composer.add_note(label, note))
            elif text := self._read_generated_text(child, tag):
                self._append_text(text, properties, spans)
            elif ":drawing:" in str(child.tag):
                if is_visible:
                    blocks += self.read_blocks(child)
            else:
                child_properties = properties | self._styles.resolve_style("text", child)
                self._read_spans(child, child_properties, spans, blocks)
            self._append_text(_WHITESPACE.sub(" ", child.tail or ""), properties, spans)

    def _read_generated_text(self, element: Element, tag: str) -> str:
        if tag == "s":
            # A longer run of spaces is only alignment.
            return " " * min(_get_repeat_count(element, "c"), 8)
        if tag in ("fieldmark", "fieldmark-start"):
            return read_fieldmark_value(element)
        if tag == "control":
            control = self._controls.pop(get_attribute(element, "control"), None)
            return "" if control is None else f" {read_control_value(control)} "
        return _CHARACTERS.get(tag, "")

    def _read_list(self, element: Element, parent: _ListContext | None) -> list[Block]:
        style_name = get_attribute(element, "style-name")
        if parent:
            level = min(parent.level + 1, MAX_LIST_LEVEL)
            context = _ListContext(style_name or parent.style_name, level, parent.counter)
        else:
            counter = self._counters_by_id.get(get_attribute(element, "continue-list"))
            if counter is None and get_attribute(element, "continue-numbering") == "true":
                counter = self._counters_by_style.get(style_name)
            if style_name == self._styles.outline_name:
                counter = self._outline_counter
            context = _ListContext(style_name, 0, counter or ListCounter())
            self._counters_by_style[style_name] = context.counter
            if list_id := get_attribute(element, "id"):
                self._counters_by_id[list_id] = context.counter
        blocks = []
        for item in element:
            needs_label = get_tag(item) == "list-item"
            start = get_attribute(item, "start-value")
            for child in item:
                tag = get_tag(child)
                if tag == "list":
                    blocks += self._read_list(child, context)
                    needs_label = False
                elif tag in ("p", "h") and needs_label:
                    blocks += self._read_paragraph(child, context, int(start) if start else None)
                    needs_label = False
                else:
                    blocks += self._read_block(child)
        return blocks

    def _read_table(self, table: Element) -> list[Block]:
        if self._resolve_block_style("table", table).get("display") == "false":
            self._composer.record_omission("hidden text")
            return []
        return self._composer.build_table(self._read_rows(table))

    def _read_rows(self, parent: Element) -> list[list[list[Block]]]:
        rows = []
        for child in parent:
            if get_attribute(child, "visibility", "visible") != "visible":
                self._composer.record_omission("hidden rows")
            elif get_tag(child) != "table-row":
                rows += self._read_rows(child)
            elif any(cells := self._read_cells(child)):
                count = _get_repeat_count(child, "number-rows-repeated")
                size = len(cells) + sum(len(block.text) for cell in cells for block in cell)
                self._composer.reserve_characters(size * (count - 1))
                rows += [cells] * count
        return rows

    def _read_cells(self, row: Element) -> list[list[Block]]:
        cells: list[list[Block]] = []
        for cell in iter_children(row, "table-cell", "covered-table-cell"):
            blocks = self.read_blocks(cell) if get_tag(cell) == "table-cell" else []
            count = _get_repeat_count(cell, "number-columns-repeated")
            if not blocks and cell.getnext() is None and count > 64:
                # Spreadsheet exports pad each row to the width of the sheet.
                break
            size = 1 + sum(len(block.text) for block in blocks)
            self._composer.reserve_characters(size * (count - 1))
            cells += [blocks] * count
        return cells


def _find_body(archive: Archive) -> Element:
    manifest_path = "META-INF/manifest.xml"
    manifest = archive.read_part(manifest_path) if archive.has_part(manifest_path) else None
    if next(iter_descendants(manifest, "encryption-data"), None) is not None:
        raise ValueError("it is password-protected")
    if not archive.has_part("content.xml"):
        raise ValueError(archive.describe_mismatch("content.xml"))
    body = find_child(archive.read_part("content.xml"), "body", "text")
    if body is None:
        raise ValueError("its content is another OpenDocument type, such as a spreadsheet")
    return body


def read_document(data: bytes, name: str) -> Extraction:
    composer = Composer(name)
    with open_archive(data, name, "OpenDocument text") as archive:
        body = _find_body(archive)
        styles = archive.read_part("styles.xml") if archive.has_part("styles.xml") else None
        content = archive.read_part("content.xml")
        page_color = find_page_color(styles, content)
        reader = _ContentReader(body, OdtStyles(styles, content), composer, page_color)
        blocks = reader.read_blocks(body)
        page_reader = _ContentReader(styles, OdtStyles(styles, styles), composer, page_color)
        pages = {get_attribute(p, "name"): p for p in iter_descendants(styles, "master-page")}
        page_names = list(reader.page_names)
        if page_names == ["Standard"] and "Standard" not in pages:
            page_names = list(pages)[:1]
        margins: dict[str, list[Block]] = {"header": [], "footer": []}
        while page_names:
            page = pages.pop(page_names.pop(0), None)
            if page is not None:
                page_names.insert(0, get_attribute(page, "next-style-name"))
            for area in iter_children(page):
                kind = get_tag(area).partition("-")[0]
                if kind in margins and get_attribute(area, "display") != "false":
                    margins[kind] += page_reader.read_blocks(area)
    return composer.build_extraction(blocks, margins["header"], margins["footer"])
