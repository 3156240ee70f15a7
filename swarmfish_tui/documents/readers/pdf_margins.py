"""Running headers and footers, page numbers and line numbers in a PDF."""

import re
from collections import Counter
from itertools import pairwise

from swarmfish_tui.documents.readers.pdf_lines import TextSegment
from swarmfish_tui.documents.readers.pdf_page import Page

_MARGIN_SHARE = 0.12
_PAGE_NUMBER = re.compile(
    r"(?i)(?:\b(?:page|seite|página|pagina|p\.) ?|第 ?|^[-– ]*|[|·•–-] )(\d{1,4})"
    r"(?: ?(?:/|of|von|de|sur) ?\d{1,4})?(?:[-– 页]*$| [|·•–-])"
)


def remove_line_numbers(pages: list[Page]) -> int:
    """Remove consecutive integers in the left margin of wrapped prose, and return their count."""
    edges = [edge for page in pages if (edge := _find_line_number_edge(page)) is not None]
    if not edges:
        return 0
    edge = max(edges) + 2
    removed_count = 0
    for page in pages:
        remaining = [s for s in page.segments if not (s.text.isdecimal() and s.right < edge)]
        removed_count += len(page.segments) - len(remaining)
        page.segments = remaining
        line_lengths = Counter(segment.baseline // 3 for segment in remaining)
        for segment in remaining:
            segment.is_whole_line |= line_lengths[segment.baseline // 3] == 1
    return removed_count


def _find_line_number_edge(page: Page) -> float | None:
    prose = [segment for segment in page.segments if not segment.text.isdecimal()]
    text_left = min((segment.left for segment in prose), default=0)
    numbers = [s for s in page.segments if s.right < text_left and len(s.text) < 6]
    step_count = sum(int(b.text) == int(a.text) + 1 for a, b in pairwise(numbers))
    wrapped_count = sum(segment.text[0].islower() and len(segment.text) > 50 for segment in prose)
    if step_count >= 10 and wrapped_count > 0.3 * len(numbers):
        return max(number.right for number in numbers)
    return None


def extract_margins(pages: list[Page]) -> list[tuple[str, str]]:
    """Remove running text from `pages`. Return each page's header and footer, if they are new."""
    candidates = [
        [
            (is_header, segment, _get_key(segment, index))
            for is_header, segment in _find_margins(page)
        ]
        for index, page in enumerate(pages)
    ]
    page_counts = Counter(key for items in candidates for key in {item[2] for item in items})
    min_page_count = 2 if len(pages) < 6 else 3
    seen_texts = set()
    margins = []
    for page, items in zip(pages, candidates, strict=True):
        header: list[str] = []
        footer: list[str] = []
        for is_header, segment, key in items:
            if page_counts[key] >= min_page_count:
                page.segments.remove(segment)
                if key[0] not in seen_texts:
                    seen_texts.add(key[0])
                    (header if is_header else footer).append(key[0])
        margins.append(("\n".join(filter(None, header)), "\n".join(filter(None, footer))))
    return margins


def _get_key(segment: TextSegment, page_index: int) -> tuple[str, int | None, int]:
    """Return the text without its page number, that number's offset, and the font size."""
    match = _PAGE_NUMBER.search(segment.text)
    if not match:
        return segment.text, None, round(segment.size)
    text = f"{segment.text[: match.start()]} {segment.text[match.end() :]}".strip(" |·•–-")
    return text, int(match[1]) - page_index, round(segment.size)


def _find_margins(page: Page) -> list[tuple[bool, TextSegment]]:
    """Return the segments near the top and bottom edges that a gap separates from the body."""
    margin = _MARGIN_SHARE * (page.bounds.top - page.bounds.bottom)
    candidates = []
    for is_header, edge in ((True, page.bounds.top), (False, page.bounds.bottom)):
        ordered = sorted(page.segments, key=lambda segment: segment.baseline, reverse=is_header)
        selected: list[TextSegment] = []
        for index, segment in enumerate(ordered[:6]):
            if abs(segment.baseline - edge) > margin:
                break
            following = ordered[index + 1 : index + 2]
            if not following or abs(following[0].baseline - segment.baseline) > 1.7 * segment.size:
                selected = ordered[: index + 1]
                break
        if _is_table_row(selected, ordered[len(selected) : 2 * len(selected)]):
            continue
        selected.sort(key=lambda segment: (-round(segment.baseline), segment.left))
        candidates += [(is_header, segment) for segment in selected]
    return candidates


def _is_table_row(row: list[TextSegment], neighbors: list[TextSegment]) -> bool:
    return (
        len(row) > 1
        and len(neighbors) > 1
        and abs(neighbors[0].baseline - neighbors[1].baseline) < 1
        and abs(neighbors[0].baseline - row[-1].baseline) < 2.6 * row[-1].size
    )
