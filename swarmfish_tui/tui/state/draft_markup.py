"""The draft with a rank marker after each quoted passage, and its cursor positions."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from swarmfish_tui.domain.quotes import find_quote_span
from swarmfish_tui.util.terminal import sanitize_line, wrap_to_width
from swarmfish_tui.util.text import strip_controls

_MAX_SENTENCE_LENGTH = 240
_SENTENCE = re.compile(
    rf"(?=\S)(?:.{{1,{_MAX_SENTENCE_LENGTH}}}?(?:[.!?][\"'”’)]*(?=\s)|[。！？][」』”）]*|$)"
    rf"|.{{1,{_MAX_SENTENCE_LENGTH}}}(?=\s)|.{{1,{_MAX_SENTENCE_LENGTH}}})",
    re.MULTILINE,
)


class TextSpan(NamedTuple):
    start: int
    end: int

    def overlaps_span(self, other: TextSpan) -> bool:
        return self.start < other.end and other.start < self.end


_EMPTY_SPAN = TextSpan(0, 0)


class Annotation(NamedTuple):
    """A list item that quotes the draft. `marker` is inserted after the quote."""

    item_id: str
    quote: str
    marker: str


@dataclass(frozen=True, kw_only=True)
class Passage:
    """A cursor position: one item's quote or, if `item_id` is empty, a sentence."""

    source_span: TextSpan
    """The offsets in `DraftMarkup.source`."""
    span: TextSpan
    """The offsets in `DraftMarkup.text`."""
    item_id: str = ""
    marker_span: TextSpan = _EMPTY_SPAN

    @property
    def end(self) -> int:
        """The offset in `DraftMarkup.text` after the passage and its marker."""
        return max(self.span.end, self.marker_span.end)


class DraftMarkup:
    def __init__(self, draft: str) -> None:
        self.source = "\n".join(map(sanitize_line, strip_controls(draft).strip().split("\n")))
        self.text = self.source
        """`source` with the markers inserted."""
        self.passages: list[Passage] = []
        """Every cursor position, in reading order."""
        self.quoted_passages: list[Passage] = []
        self._sentences = [TextSpan(*match.span()) for match in _SENTENCE.finditer(self.source)]
        self._spans_by_quote: dict[str, TextSpan | None] = {}
        self.set_annotations([])

    def set_annotations(self, annotations: Sequence[Annotation]) -> None:
        """Insert the markers. Annotations whose quote is not in the draft are ignored."""
        located = [(span, item) for item in annotations if (span := self._find_span(item.quote))]
        located.sort(key=lambda pair: pair[0].end)
        insertion_offsets = [span.end for span, _ in located]
        markers = [
            f" {item.marker}" if span.end in insertion_offsets[:index] else item.marker
            for index, (span, item) in enumerate(located)
        ]
        shifts = [0, *accumulate(map(len, markers))]

        def shift_span(span: TextSpan) -> TextSpan:
            return TextSpan(
                span.start + shifts[bisect_right(insertion_offsets, span.start)],
                span.end + shifts[bisect_right(insertion_offsets, span.end - 1)],
            )

        pieces = []
        previous_end = 0
        self.quoted_passages = []
        for index, (span, item) in enumerate(located):
            pieces += [self.source[previous_end : span.end], markers[index]]
            previous_end = span.end
            marker_end = span.end + shifts[index + 1]
            passage = Passage(
                source_span=span,
                span=shift_span(span),
                item_id=item.item_id,
                marker_span=TextSpan(marker_end - len(item.marker), marker_end),
            )
            self.quoted_passages.append(passage)
        self.text = "".join([*pieces, self.source[previous_end:]])
        quoted_spans = {span for span, _ in located}
        sentences = [
            Passage(source_span=span, span=shift_span(span))
            for span in self._sentences
            if not any(map(span.overlaps_span, quoted_spans))
        ]
        self.passages = sorted([*self.quoted_passages, *sentences], key=lambda item: item.span)

    def wrap_lines(self, width: int) -> list[TextSpan]:
        """Return the span in `text` of each line, when it is wrapped to `width` cells."""
        lines = []
        paragraph_start = 0
        for paragraph in self.text.split("\n"):
            offset = 0
            for line in wrap_to_width(paragraph, width):
                offset = max(offset, paragraph.find(line, offset))
                start = paragraph_start + offset
                lines.append(TextSpan(start, start + len(line)))
                offset += len(line)
            paragraph_start += len(paragraph) + 1
        return lines

    def get_source_text(self, passage: Passage) -> str:
        return self.source[slice(*passage.source_span)]

    def _find_span(self, quote: str) -> TextSpan | None:
        if quote not in self._spans_by_quote:
            span = find_quote_span(quote, self.source)
            self._spans_by_quote[quote] = TextSpan(*span) if span else None
        return self._spans_by_quote[quote]
