"""The visible content of one PDF page."""

from collections import Counter
from ctypes import cast, create_string_buffer
from dataclasses import dataclass
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from swarmfish_tui.documents.readers.extraction import CHECKED_BOX, UNCHECKED_BOX
from swarmfish_tui.documents.readers.pdf_graphics import BoundingBox, Graphics
from swarmfish_tui.documents.readers.pdf_lines import TextSegment, build_segments
from swarmfish_tui.documents.readers.pdf_words import TextStyle, Word, WordReader, rotate_box

_MAX_STAMP_LENGTH = 200
_PASSWORD_FLAG = 1 << 13


@dataclass
class Page:
    segments: list[TextSegment]
    rules: list[BoundingBox]
    bounds: BoundingBox
    rotated_text: str
    """Text at another angle than the body, such as a watermark."""
    length: int
    image_share: float
    has_graphics: bool
    is_scan: bool


def read_page(page: pypdfium2.PdfPage, omitted: Counter[str]) -> Page:
    graphics = Graphics(page)
    all_words = list(WordReader(page, graphics.rules).iterate_words())
    words = [word for word in all_words if _is_visible(word, graphics)]
    image_share = sum(image.area for image in graphics.images) / max(graphics.bounds.area, 1)
    is_scan = False
    length = _count_characters(words)
    max_stamp_length = _MAX_STAMP_LENGTH if image_share > 0.5 else _MAX_STAMP_LENGTH / 3
    if image_share > 0.04 and length < max_stamp_length:
        is_scan = graphics.count_scanned_rows() >= 5
        ocr_words = [
            word
            for word in all_words
            if word.style.is_invisible and _is_inside(word, graphics.images)
        ]
        if ocr_words and (is_scan or _count_characters(ocr_words) > 4 * length):
            words += ocr_words
            is_scan = False
            omitted["image"] -= len(graphics.images)
    omitted["image"] += len(graphics.images)
    omitted["hidden text"] += len(all_words) - len(words)
    for field in _read_annotations(page, omitted):
        _insert_field(words, field)

    angle_lengths = Counter({0: 0})
    for word in words:
        if word.style.angle % 90 == 0:
            angle_lengths[word.style.angle] += len(word.text)
    angle = angle_lengths.most_common(1)[0][0]
    body = [word for word in words if word.style.angle == angle]
    rotated = [word for word in words if word.style.angle != angle]
    if angle:
        for word in body:
            word.box = rotate_box(word.box, angle)
    rules = [rotate_box(rule, angle) for rule in graphics.rules]
    return Page(
        segments=build_segments(body, rules),
        rules=rules,
        bounds=rotate_box(graphics.bounds, angle),
        rotated_text="".join(w.text if w.continues_word else f" {w.text}" for w in rotated).strip(),
        length=_count_characters(words),
        image_share=image_share,
        has_graphics=bool(graphics.fills or graphics.rules),
        is_scan=is_scan,
    )


def _count_characters(words: list[Word]) -> int:
    return sum(len(word.text) for word in words)


def _is_inside(word: Word, boxes: list[BoundingBox]) -> bool:
    x = (word.box.left + word.box.right) / 2
    y = (word.box.bottom + word.box.top) / 2
    return any(box.contains_point(x, y) for box in boxes)


def _is_visible(word: Word, graphics: Graphics) -> bool:
    box = word.box
    bounds = graphics.bounds
    if word.style.is_invisible or box.right < bounds.left or box.left > bounds.right:
        return False
    if box.top < bounds.bottom or box.bottom > bounds.top:
        return False
    fills = graphics.fills
    if word.style.needs_pixel_test or len(fills) > 50 or (fills and _is_inside(word, fills)):
        if not word.style.angle and any(map(str.isalnum, word.text)):
            # A redaction rectangle may not cover the whole line height.
            top = word.baseline + 0.65 * word.style.size
            box = BoundingBox(box.left + 0.5, word.baseline, box.right - 0.5, top)
        return not graphics.is_uniform(box)
    return True


def _read_annotations(page: pypdfium2.PdfPage, omitted: Counter[str]) -> list[Word]:
    """Return the values of the form fields, and count the other annotations as comments."""
    fields = []
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        subtype = pdfium.FPDFAnnot_GetSubtype(annotation)
        flags = pdfium.FPDFAnnot_GetFlags(annotation)
        if subtype == pdfium.FPDF_ANNOT_WIDGET:
            text = _read_field_value(page.formenv, annotation)
            if flags & (pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW):
                omitted["hidden text"] += bool(text)
            elif text:
                rectangle = pdfium.FS_RECTF()
                pdfium.FPDFAnnot_GetRect(annotation, rectangle)
                left, right = sorted((rectangle.left, rectangle.right))
                bottom, top = sorted((rectangle.bottom, rectangle.top))
                baseline = max((bottom + top) / 2 - 3.5, top - 18)
                box = BoundingBox(left, bottom, right, top)
                fields.append(Word(text, box, baseline, TextStyle(11), follows_space=True))
        elif subtype not in (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP):
            omitted["comment"] += 1
        pdfium.FPDFPage_CloseAnnot(annotation)
    return fields


def _read_field_value(form: Any, annotation: Any) -> str:
    field_type = pdfium.FPDFAnnot_GetFormFieldType(form, annotation) if form else -1
    if field_type in (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON):
        return CHECKED_BOX if pdfium.FPDFAnnot_IsChecked(form, annotation) else UNCHECKED_BOX
    if field_type < 0:
        return _read_string(pdfium.FPDFAnnot_GetStringValue, annotation, b"V")
    if field_type in (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX):
        labels = [
            _read_string(pdfium.FPDFAnnot_GetOptionLabel, form, annotation, index)
            for index in range(pdfium.FPDFAnnot_GetOptionCount(form, annotation))
            if pdfium.FPDFAnnot_IsOptionSelected(form, annotation, index)
        ]
        if labels:
            return ", ".join(labels)
    elif pdfium.FPDFAnnot_GetFormFieldFlags(form, annotation) & _PASSWORD_FLAG:
        return ""
    return _read_string(pdfium.FPDFAnnot_GetFormFieldValue, form, annotation)


def _read_string(getter: Any, *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = create_string_buffer(size)
    getter(*arguments, cast(buffer, pdfium.FPDF_WIDESTRING), size)
    return "\n".join(buffer.raw[:-2].decode("utf-16-le", "replace").strip().splitlines())


def _insert_field(words: list[Word], field: Word) -> None:
    """Insert `field` beside the nearest word on its line, with that word's baseline."""
    distances = [
        (abs(word.box.left - field.box.left), index)
        for index, word in enumerate(words)
        if abs(word.baseline - field.baseline) < 7
    ]
    if not distances:
        words.append(field)
        return
    index = min(distances)[1]
    field.baseline = words[index].baseline
    field.style = words[index].style
    words.insert(index + 1, field)
