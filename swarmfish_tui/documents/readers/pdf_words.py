"""The words of a PDF page, with their positions and styles."""

import math
import re
import unicodedata
from collections.abc import Iterator
from ctypes import addressof, c_double, c_ulong
from dataclasses import dataclass
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from swarmfish_tui.documents.readers.extraction import CHECKED_BOX, UNCHECKED_BOX
from swarmfish_tui.documents.readers.pdf_bidi import RTL_CHARACTER
from swarmfish_tui.documents.readers.pdf_graphics import BoundingBox, get_fill_color

# PDFium reports a hyphen at the end of a line as U+0002, with no line break after it.
_WORD = re.compile(r"[^\s\x02]+\x02?|\x02")
_DIGIT = re.compile(r"[0-9]")
_PRESENTATION_FORM = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]")
_UNMAPPED_CHARACTER = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffe]")
_SUBSTITUTIONS = str.maketrans(
    {
        **dict.fromkeys("\x02\xad", "-"),
        **dict.fromkeys("\uf0b7\uf0a7\uf0d8\uf076", "•"),
        **dict.fromkeys("\uf0fe\uf0fd\uf078", CHECKED_BOX),
        **dict.fromkeys("\uf0a8\uf06f", UNCHECKED_BOX),
        "\uf0fc": "✓",
    }
)


class TextStyle(NamedTuple):
    size: float
    angle: int = 0
    is_invisible: bool = False
    needs_pixel_test: bool = False


@dataclass(slots=True)
class Word:
    """A word, or the part of one that has a single style."""

    text: str
    box: BoundingBox
    baseline: float
    style: TextStyle
    follows_space: bool = False
    """Whether the content stream has a space character before it."""
    continues_word: bool = False
    start_index: int | None = None
    """For a single glyph, the character index at which its word starts."""
    is_reordered: bool = False
    """Whether PDFium moved its punctuation, as it does in a right-to-left document."""
    is_raised: bool = False
    is_struck: bool = False


def rotate_box(box: BoundingBox, angle: int) -> BoundingBox:
    """Return `box` in the coordinates in which text at `angle` degrees is horizontal."""
    for _ in range(angle // 90):
        box = BoundingBox(box.bottom, -box.right, box.top, -box.left)
    return box


class WordReader:
    def __init__(self, page: pypdfium2.PdfPage, rules: list[BoundingBox]) -> None:
        self._text_page = page.get_textpage()
        self._handle = self._text_page.raw
        self._styles: dict[int, TextStyle] = {}
        self._rectangle = pdfium.FS_RECTF()
        self._values = [c_double() for _ in range(4)]
        self._rules_by_y: dict[int, list[BoundingBox]] = {}
        for rule in rules:
            if rule.right - rule.left > rule.top - rule.bottom:
                self._rules_by_y.setdefault(round((rule.top + rule.bottom) / 2), []).append(rule)

    def iterate_words(self) -> Iterator[Word]:
        """Yield the words in content stream order."""
        get_unicode = pdfium.FPDFText_GetUnicode
        indexes = range(self._text_page.count_chars())
        text = "".join([chr(min(get_unicode(self._handle, i), 0x10FFFF)) for i in indexes])
        for match in _WORD.finditer(text):
            start, end = match.span()
            words = self._read_range(match[0], start, end)
            words[0].follows_space = (
                text[start - 1 : start] in (" ", "\xa0")
                and pdfium.FPDFText_IsGenerated(self._handle, start - 1) == 0
            )
            for word in words:
                if not (word.text.isascii() and word.text.isprintable()):
                    word.text = _normalize_text(word.text)
                yield word

    def _read_range(self, text: str, start: int, end: int) -> list[Word]:
        """Return one word if the range has a uniform style, otherwise one for each glyph."""
        style = self._get_style(start)
        is_reordered = False
        if style is self._get_style(end - 1) and not RTL_CHARACTER.search(text):
            word = self._read_word(text, start, end - 1, style)
            digit_indexes = (start + match.start() for match in _DIGIT.finditer(text))
            has_superior = any(self._is_superior_figure(index, word) for index in digit_indexes)
            is_reordered = word.is_reordered
            if not (is_reordered or has_superior or self._find_strike_rules(word)):
                return [word]
        glyphs = []
        for index, character in enumerate(text, start):
            glyph = self._read_word(character, index, index, self._get_style(index))
            glyph.continues_word = index > start
            glyph.start_index = start
            glyph.is_reordered = is_reordered
            glyph.is_raised = character in "0123456789" and self._is_superior_figure(index, glyph)
            center = (glyph.box.left + glyph.box.right) / 2
            glyph.is_struck = any(r.left < center < r.right for r in self._find_strike_rules(glyph))
            glyphs.append(glyph)
        return glyphs

    def _read_word(self, text: str, first: int, last: int, style: TextStyle) -> Word:
        rectangle = self._rectangle
        pdfium.FPDFText_GetLooseCharBox(self._handle, first, rectangle)
        box = BoundingBox(rectangle.left, rectangle.bottom, rectangle.right, rectangle.top)
        is_reordered = False
        if last != first:
            pdfium.FPDFText_GetLooseCharBox(self._handle, last, rectangle)
            is_reordered = not style.angle and rectangle.left < box.left - 0.2 * style.size
            box = BoundingBox(
                min(box.left, rectangle.left),
                min(box.bottom, rectangle.bottom),
                max(box.right, rectangle.right),
                max(box.top, rectangle.top),
            )
        x, y = self._values[:2]
        pdfium.FPDFText_GetCharOrigin(self._handle, first, x, y)
        baseline = y.value
        if style.angle:
            baseline = rotate_box(
                BoundingBox(x.value, y.value, x.value, y.value), style.angle
            ).bottom
        return Word(text, box, baseline, style, is_reordered=is_reordered)

    def _find_strike_rules(self, word: Word) -> list[BoundingBox]:
        if not self._rules_by_y or word.style.angle:
            return []
        size = min(word.style.size, 200)
        return [
            rule
            for y in range(
                round(word.baseline + 0.18 * size), round(word.baseline + 0.5 * size) + 1
            )
            for rule in self._rules_by_y.get(y, ())
            if rule.left < word.box.right and rule.right > word.box.left
        ]

    def _is_superior_figure(self, index: int, word: Word) -> bool:
        """Detect an OpenType superscript digit, which has the size and baseline of its line."""
        pdfium.FPDFText_GetCharBox(self._handle, index, *self._values)
        bottom = self._values[2].value
        return not word.style.angle and bottom > word.baseline + 0.22 * word.style.size

    def _get_style(self, index: int) -> TextStyle:
        handle = pdfium.FPDFText_GetTextObject(self._handle, index)
        if not handle:
            return TextStyle(10)
        address = addressof(handle.contents)
        if address not in self._styles:
            self._styles[address] = self._read_style(index, handle)
        return self._styles[address]

    def _read_style(self, index: int, handle: Any) -> TextStyle:
        matrix = pdfium.FS_MATRIX()
        pdfium.FPDFText_GetMatrix(self._handle, index, matrix)
        font_size = pdfium.FPDFText_GetFontSize(self._handle, index)
        size = abs(font_size) * math.hypot(matrix.c, matrix.d)
        angle = math.degrees(math.atan2(matrix.b * font_size, matrix.a * font_size))
        mode = pdfium.FPDFTextObj_GetTextRenderMode(handle)
        *color, alpha = get_fill_color(handle)
        is_transparent = alpha == 0 and mode == pdfium.FPDF_TEXTRENDERMODE_FILL
        # Type 3 fonts can scale their glyphs, so the font size alone does not show tiny text.
        if size < 1.5:
            _, bottom, _, top = self._text_page.get_charbox(index, loose=True)
            size = max(size, top - bottom, 0.01)
        return TextStyle(
            size,
            round(angle / 15) * 15 % 360,
            mode == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE or is_transparent or size < 1.5,
            min(color) > 230 or _is_optional_content(handle),
        )


def _is_optional_content(handle: Any) -> bool:
    for index in range(pdfium.FPDFPageObj_CountMarks(handle)):
        mark = pdfium.FPDFPageObj_GetMark(handle, index)
        name = (pdfium.FPDF_WCHAR * 3)()
        pdfium.FPDFPageObjMark_GetName(mark, name, 6, c_ulong())
        if list(name) == [*b"OC\0"]:
            return True
    return False


def _normalize_text(text: str) -> str:
    text = _UNMAPPED_CHARACTER.sub("\ufffd", text.translate(_SUBSTITUTIONS))
    return _PRESENTATION_FORM.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
