"""Text in DrawingML shapes, tables and diagrams, which all Office Open XML formats share."""

import re
from collections.abc import Sequence

from swarmfish_tui.documents.readers.archive import Archive
from swarmfish_tui.documents.readers.composition import BULLET, Block, Composer, Span
from swarmfish_tui.documents.readers.elements import (
    TRUE_VALUES,
    Element,
    find_child,
    get_attribute,
    get_tag,
    iter_children,
    iter_descendants,
)
from swarmfish_tui.documents.readers.numbering import (
    MAX_LIST_LEVEL,
    ListCounter,
    ListLevel,
    format_bullet,
)
from swarmfish_tui.documents.readers.symbols import decode_symbols

GRAPHIC_NOUNS = {"pic": "image", "chart": "chart", "oleObj": "embedded object"}
_NUMBER_FORMATS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "circleNum": "decimalEnclosedCircle",
    "ea1": "chineseCounting",
}
_TEMPLATES = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}."}


def is_shape_hidden(shape: Element) -> bool:
    for child in shape:
        if get_tag(child).startswith("nv"):
            return get_attribute(find_child(child, "cNvPr"), "hidden") in TRUE_VALUES
    return False


def _read_spans(paragraph: Element) -> list[Span]:
    spans = []
    for run in iter_descendants(paragraph, "r", "fld", "br"):
        properties = find_child(run, "rPr")
        text = "\n" if get_tag(run) == "br" else run.findtext("{*}t", "")
        text = decode_symbols(text, get_attribute(find_child(properties, "latin"), "typeface"))
        symbol_font = get_attribute(find_child(properties, "sym"), "typeface")
        text = "".join(decode_symbols(c, symbol_font) if c >= "\uf000" else c for c in text)
        is_superscript = float(get_attribute(properties, "baseline", "0").rstrip("%")) > 0
        is_struck = get_attribute(properties, "strike", "noStrike") != "noStrike"
        spans.append(Span(text, is_superscript, is_struck))
    return spans


def _read_autonumber(bullet: Element, index: int) -> ListLevel:
    scheme = bullet.get("type", "")
    number_format = next((v for k, v in _NUMBER_FORMATS.items() if scheme.startswith(k)), "decimal")
    punctuation = re.search("|".join(_TEMPLATES), scheme)
    template = _TEMPLATES[punctuation[0]] if punctuation else "{}"
    start = int(bullet.get("startAt", "1"))
    return ListLevel(number_format, template.format(f"%{index + 1}"), start)


class DrawingReader:
    def __init__(self, archive: Archive, composer: Composer) -> None:
        self._archive = archive
        self._composer = composer

    def read_text(
        self, body: Element | None, list_styles: Sequence[Element | None] = ()
    ) -> list[Block]:
        """Read a text body. `list_styles` are the inherited list styles, nearest first."""
        blocks = []
        list_styles = [find_child(body, "lstStyle"), *list_styles]
        sequences: dict[int, tuple[ListLevel, ListCounter]] = {}
        for paragraph in iter_children(body, "p"):
            spans = _read_spans(paragraph)
            if not any(span.text.strip() for span in spans):
                continue
            properties = find_child(paragraph, "pPr")
            index = min(max(int(get_attribute(properties, "lvl", "0")), 0), MAX_LIST_LEVEL)
            sources = [properties, *(find_child(s, f"lvl{index + 1}pPr") for s in list_styles)]
            tags = ("buNone", "buChar", "buBlip", "buAutoNum")
            bullet = next((item for s in sources for item in iter_children(s, *tags)), None)
            previous_sequence = sequences.get(index)
            sequences = {key: value for key, value in sequences.items() if key < index}
            if bullet is None or get_tag(bullet) == "buNone":
                label = ""
            elif get_tag(bullet) == "buAutoNum":
                level = _read_autonumber(bullet, index)
                sequences[index] = (level, ListCounter())
                if previous_sequence and previous_sequence[0] == level:
                    sequences[index] = previous_sequence
                label = sequences[index][1].advance_level({index: level}, index)
            else:
                font = get_attribute(find_child(bullet.getparent(), "buFont"), "typeface")
                label = format_bullet(bullet.get("char", BULLET), font)
            blocks += self._composer.build_paragraph(spans, label, index)
        return blocks

    def read_shape(self, element: Element, path: str) -> list[Block]:
        """Read the visible text within `element`, which is in the part at `path`."""
        tag = get_tag(element)
        if is_shape_hidden(element):
            self._composer.count_omission("hidden shape")
        elif tag in GRAPHIC_NOUNS:
            self._composer.count_omission(GRAPHIC_NOUNS[tag])
        elif tag == "txBody":
            return self.read_text(element)
        elif tag == "tbl":
            return self._read_table(element)
        elif tag == "relIds":
            return self.read_diagram(element, path)
        else:
            children = element[:1] if tag == "AlternateContent" else element
            return [block for child in children for block in self.read_shape(child, path)]
        return []

    def _read_table(self, table: Element) -> list[Block]:
        rows = []
        for row in iter_children(table, "tr"):
            cells: list[list[Block]] = []
            for cell in iter_children(row, "tc"):
                is_covered = any(cell.get(name) in TRUE_VALUES for name in ("hMerge", "vMerge"))
                cells.append([] if is_covered else self.read_text(find_child(cell, "txBody")))
            rows.append(cells)
        return self._composer.build_table(rows)

    def read_diagram(self, reference: Element, path: str) -> list[Block]:
        """Read the text of the SmartArt diagram that the `relIds` element refers to."""
        relationship = self._archive.read_relationships(path)[get_attribute(reference, "dm")]
        points = iter_descendants(self._archive.read_part(relationship.path), "pt")
        return [block for point in points for block in self.read_text(find_child(point, "t"))]
