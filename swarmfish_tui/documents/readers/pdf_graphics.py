"""A PDF page's lines, fills and images, and tests on its rendered pixels."""

from collections import Counter
from ctypes import c_float, c_int, c_uint
from functools import cached_property
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium


class BoundingBox(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.top - self.bottom)

    def contains_point(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.bottom <= y <= self.top


def get_fill_color(handle: Any) -> list[int]:
    """Return the red, green, blue and alpha values of a page object, from 0 to 255."""
    channels = [c_uint(0), c_uint(0), c_uint(0), c_uint(255)]
    pdfium.FPDFPageObj_GetFillColor(handle, *channels)
    return [channel.value for channel in channels]


class Graphics:
    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self._page = page
        self._text_objects: list[Any] = []
        self.bounds = BoundingBox(*page.get_bbox())
        self.rules: list[BoundingBox] = []
        self.images: list[BoundingBox] = []
        self.fills: list[BoundingBox] = []
        """Areas in which text may be covered, or have the colour of its background."""
        for index in range(pdfium.FPDFPage_CountObjects(page)):
            self._add_object(pdfium.FPDFPage_GetObject(page.raw, index), pypdfium2.PdfMatrix())

    def _add_object(self, handle: Any, matrix: pypdfium2.PdfMatrix) -> None:
        kind = pdfium.FPDFPageObj_GetType(handle)
        if kind == pdfium.FPDF_PAGEOBJ_TEXT:
            self._text_objects.append(handle)
            return
        if kind == pdfium.FPDF_PAGEOBJ_FORM:
            raw_matrix = pdfium.FS_MATRIX()
            pdfium.FPDFPageObj_GetMatrix(handle, raw_matrix)
            matrix = pypdfium2.PdfMatrix.from_raw(raw_matrix).multiply(matrix)
            for index in range(pdfium.FPDFFormObj_CountObjects(handle)):
                self._add_object(pdfium.FPDFFormObj_GetObject(handle, index), matrix)
            return
        edges = [c_float() for _ in range(4)]
        pdfium.FPDFPageObj_GetBounds(handle, *edges)
        box = BoundingBox(*matrix.on_rect(*(edge.value for edge in edges)))
        if kind == pdfium.FPDF_PAGEOBJ_IMAGE:
            self.images.append(box)
            self.fills.append(box)
            return
        fill_mode = c_int()
        pdfium.FPDFPath_GetDrawMode(handle, fill_mode, c_int())
        thickness, length = sorted((box.right - box.left, box.top - box.bottom))
        if thickness < 4.5 and length > max(3, 1.5 * thickness):
            self.rules.append(box)
        elif fill_mode.value and (self._text_objects or min(get_fill_color(handle)) < 250):
            self.fills.append(box)

    def is_uniform(self, box: BoundingBox) -> bool:
        """Return True if `box` renders in one shade, so no glyph in it is visible."""
        rows = self._bitmap.crop_rows(box)
        shades = set(b"".join(rows))
        return bool(shades) and max(shades) - min(shades) < 8

    @cached_property
    def _bitmap(self) -> _Bitmap:
        return _Bitmap(self._page, self.bounds)

    def count_scanned_rows(self) -> int:
        """Return the number of pixel rows of lettering, if the images look like text on paper."""
        for handle in self._text_objects:
            pdfium.FPDFPageObj_SetIsActive(handle, False)
        lefts, bottoms, rights, tops = zip(*self.images, strict=True)
        region = BoundingBox(min(lefts), min(bottoms), max(rights), max(tops))
        rows = _Bitmap(self._page, self.bounds).crop_rows(region)
        for handle in self._text_objects:
            pdfium.FPDFPageObj_SetIsActive(handle, True)
        sample = sorted(b"".join(rows)[::37])
        if not sample or (paper_shade := sample[len(sample) // 2]) < 130:
            return 0
        ink_table = bytes(shade < paper_shade - 60 for shade in range(256))
        rows = [row.translate(ink_table) for row in rows]
        totals: Counter[str] = Counter()
        for row in rows:
            stroke_count = row.count(b"\0\1")
            ink_count = row.count(1)
            totals["ink"] += ink_count
            totals["blank rows"] += stroke_count < 4
            if stroke_count >= 12 and ink_count < 8 * stroke_count:
                totals["text ink"] += ink_count
                totals["text rows"] += 1
        is_sparse = totals["ink"] < 0.25 * len(rows) * len(rows[0])
        is_lettering = totals["text ink"] > 0.4 * totals["ink"]
        has_line_gaps = totals["blank rows"] > 0.05 * len(rows)
        return totals["text rows"] if is_sparse and is_lettering and has_line_gaps else 0


class _Bitmap:
    """A greyscale rendering in the page's unrotated coordinates."""

    def __init__(self, page: pypdfium2.PdfPage, bounds: BoundingBox) -> None:
        self._bounds = bounds
        self._scale = min(1.5, 2000 / max(page.get_size()))
        bitmap = page.render(
            scale=self._scale,
            rotation=-page.get_rotation() % 360,
            grayscale=True,
            draw_annots=False,
            may_draw_forms=False,
        )
        pixels = bytes(bitmap.buffer)
        self._rows = [pixels[i : i + bitmap.width] for i in range(0, len(pixels), bitmap.stride)]

    def crop_rows(self, box: BoundingBox) -> list[bytes]:
        left, right = (self._to_pixels(x - self._bounds.left) for x in (box.left, box.right))
        top, bottom = (self._to_pixels(self._bounds.top - y) for y in (box.top, box.bottom))
        return [row[left:right] for row in self._rows[top:bottom]]

    def _to_pixels(self, distance: float) -> int:
        return max(0, round(distance * self._scale))
