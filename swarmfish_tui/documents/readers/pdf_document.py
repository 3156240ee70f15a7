"""The PDF subprocess: reads a PDF on standard input and writes the result as JSON."""

import json
import re
import sys
from collections import Counter
from contextlib import closing
from dataclasses import asdict

import pypdfium2
import pypdfium2.raw as pdfium

from swarmfish_tui.documents.readers.extraction import Extraction
from swarmfish_tui.documents.readers.markup import resolve_marks
from swarmfish_tui.documents.readers.pdf_layout import format_segments
from swarmfish_tui.documents.readers.pdf_margins import extract_margins, remove_line_numbers
from swarmfish_tui.documents.readers.pdf_page import Page, read_page
from swarmfish_tui.documents.readers.reporting import list_omissions
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.limits import MAX_PDF_PAGES, MAX_SEED_CHARACTERS

_OCR_ADVICE = "Run it through OCR, or paste the text."


def extract_document(data: bytes) -> Extraction:
    document = pypdfium2.PdfDocument(data)
    _check_size(document)
    if document.get_formtype() == pdfium.FORMTYPE_XFA_FULL:
        raise InputError("it is a dynamic XFA form. Print it to PDF, or paste the text.")
    document.init_forms()
    omitted = Counter({"attached files": document.count_attachments()})
    pages = []
    for page in document:
        with closing(page):
            pages.append(read_page(page, omitted))
    _check_scans(pages, omitted)
    omitted["line numbers"] += remove_line_numbers(pages)
    sections = []
    seen_rotated_texts = set()
    for page, (header, footer) in zip(pages, extract_margins(pages), strict=True):
        if page.rotated_text not in seen_rotated_texts:
            seen_rotated_texts.add(page.rotated_text)
            sections.append(page.rotated_text)
        sections += [header, format_segments(page.segments, page.rules), footer]
    text = resolve_marks("\n\n".join(filter(None, sections)))
    if 4 * text.count("\ufffd") > len(text):
        raise InputError(f"its fonts have no Unicode mapping. {_OCR_ADVICE}")
    return Extraction(text, list_omissions(omitted))


def _check_size(document: pypdfium2.PdfDocument) -> None:
    if len(document) > MAX_PDF_PAGES:
        raise InputError(f"{len(document):,} pages is past the limit of {MAX_PDF_PAGES:,}")
    character_count = 0
    for page in document:
        with closing(page):
            character_count += page.get_textpage().count_chars()
        if character_count > MAX_SEED_CHARACTERS:
            raise InputError(f"its text is past the limit of {MAX_SEED_CHARACTERS:,} characters")


def _check_scans(pages: list[Page], omitted: Counter[str]) -> None:
    """Refuse scanned pages, and count the other pages without text in `omitted`."""
    if all(p.is_scan or not p.length or (p.image_share > 0.5 and p.length < 40) for p in pages):
        raise InputError(f"its pages hold no text, so it is probably scanned. {_OCR_ADVICE}")
    is_textual = sum(page.length for page in pages) >= 200
    scan_numbers = []
    figure_numbers = []
    for number, page in enumerate(pages, start=1):
        if page.is_scan and is_textual and _is_captioned_figure(page):
            figure_numbers.append(number)
        elif page.is_scan or (not is_textual and not page.length and page.image_share > 0.04):
            scan_numbers.append(number)
        elif not page.length and page.has_graphics:
            figure_numbers.append(number)
        elif not page.length:
            omitted["blank page"] += 1
    if scan_numbers:
        verb = "is a scan" if len(scan_numbers) == 1 else "are scans"
        raise InputError(f"{_format_pages(scan_numbers)} {verb}, with no text. {_OCR_ADVICE}")
    if figure_numbers:
        omitted[f"the graphics that fill {_format_pages(figure_numbers)}"] += 1


def _is_captioned_figure(page: Page) -> bool:
    """Distinguish a figure with a caption from a scan, whose stamps are in the page margins."""
    margin = 0.07 * (page.bounds.top - page.bounds.bottom)
    return page.image_share < 0.8 and any(
        page.bounds.bottom + margin < segment.baseline < page.bounds.top - margin
        for segment in page.segments
        if not segment.text.isdecimal()
    )


def _format_pages(numbers: list[int]) -> str:
    listing = ", ".join(map(str, numbers[:10]))
    if len(numbers) > 10:
        listing += f" and {len(numbers) - 10:,} more"
    return f"page {listing}" if len(numbers) == 1 else f"pages {listing}"


def run_subprocess() -> None:
    try:
        result = asdict(extract_document(sys.stdin.buffer.read()))
    except InputError as error:
        result = {"error": str(error)}
    except pypdfium2.PdfiumError as error:
        result = {"error": f"not a readable PDF. {error}"}
        if re.search(r"(?i)password|security", str(error)):
            result = {"error": "the PDF is encrypted. Save a copy without a password."}
    json.dump(result, sys.stdout)


if __name__ == "__main__":
    run_subprocess()
