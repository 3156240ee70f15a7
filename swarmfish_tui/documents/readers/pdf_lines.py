"""Joining a PDF page's words into segments: lines, split at gaps that may separate cells."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from swarmfish_tui.documents.readers.markup import mark_text
from swarmfish_tui.documents.readers.pdf_bidi import (
    RTL_CHARACTER,
    get_logical_order,
    orient_brackets,
)
from swarmfish_tui.documents.readers.pdf_graphics import BoundingBox
from swarmfish_tui.documents.readers.pdf_words import Word

_LIST_MARKER = re.compile(r"[•◦▪‣●○■*o–☐☒-]|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]+)[.)]|\d+(?:\.\d+)+\.")


@dataclass(slots=True, eq=False)
class TextSegment:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    is_whole_line: bool


def build_segments(words: list[Word], rules: list[BoundingBox]) -> list[TextSegment]:
    """Return the segments in content stream order."""
    lines: list[list[Word]] = []
    reference = None
    for word in words:
        size = word.style.size
        if reference and abs(word.baseline - reference.baseline) < 0.55 * max(
            size, reference.style.size
        ):
            lines[-1].append(word)
            if size > reference.style.size:
                reference = word
        else:
            lines.append([word])
            reference = word
    vertical_rules = [rule for rule in rules if rule.top - rule.bottom > rule.right - rule.left]
    # TeX and OCR layers position words without space characters.
    has_spaces = any(word.follows_space for word in words)
    lines_with_gaps = [_Line(line, vertical_rules, has_spaces) for line in lines]
    segments: list[TextSegment] = []
    for index, line in enumerate(lines_with_gaps):
        gaps = line.gaps
        if gaps and segments and _is_justified(line, segments[-1]):
            gaps = []
        neighbors = lines_with_gaps[max(index - 3, 0) : index + 4]
        starts = [0, *(gap.word_index for gap in gaps if _separates_cells(gap, line, neighbors))]
        for start, end in pairwise([*starts, len(line.words)]):
            segments.append(_build_segment(line.words[start:end], line.is_bidi, len(starts) == 1))
    return segments


class _Gap(NamedTuple):
    word_index: int
    left: float
    right: float
    is_narrow: bool


class _Line:
    """Words from left to right, and the gaps between them that are not word spaces."""

    def __init__(self, words: list[Word], rules: list[BoundingBox], has_spaces: bool) -> None:
        # In a right-to-left document PDFium also reverses the order of left-to-right words.
        is_reversed = 2 * sum(a.box.left > b.box.left for a, b in pairwise(words)) > len(words)
        is_reversed |= any(word.is_reordered for word in words)
        self.is_bidi = is_reversed or bool(RTL_CHARACTER.search("".join([w.text for w in words])))
        if self.is_bidi:
            self.words = sorted(_merge_rtl_clusters(words), key=lambda w: w.box.left + w.box.right)
        else:
            self.words = sorted(words, key=lambda word: word.box.left)
        self.baseline = words[0].baseline
        self.size = words[0].style.size
        self.gaps: list[_Gap] = []
        self._find_gaps([r for r in rules if r.bottom < self.baseline < r.top], has_spaces)

    def _find_gaps(self, rules: list[BoundingBox], has_spaces: bool) -> None:
        pairs = list(pairwise(self.words))
        space_width = min(
            (b.box.left - a.box.right for a, b in pairs if b.follows_space), default=0
        )
        for index, (previous, word) in enumerate(pairs, start=1):
            left = previous.box.right
            right = word.box.left
            size = max(word.style.size, previous.style.size)
            if self.is_bidi or not has_spaces or word.continues_word:
                threshold = 0.9 * size
            elif word.follows_space:
                # Justification widens all spaces of a line equally.
                threshold = min(max(size, 1.6 * space_width), 2.5 * size)
            else:
                threshold = 0.2 * size
            if rules and any(left - 1 < rule.left < right for rule in rules):
                self.gaps.append(_Gap(index, left, right, is_narrow=False))
            elif right - left > threshold and not self._follows_marker(index):
                self.gaps.append(_Gap(index, left, right, is_narrow=right - left < 0.9 * size))

    def _follows_marker(self, index: int) -> bool:
        """Return True if only a list marker or note mark, and a line number, precede `index`."""
        start = self.gaps[0].word_index if self.gaps else 0
        word = self.words[index]
        previous = self.words[index - 1]
        if index > 12 or word.box.left - previous.box.right > 3.5 * word.style.size:
            return False
        if len(self.gaps) > 1 or not all(item.text.isdecimal() for item in self.words[:start]):
            return False
        marker = "".join(item.text for item in self.words[start:index])
        is_note_mark = len(marker) < 4 and previous.baseline > word.baseline + 0.2 * word.style.size
        return is_note_mark or bool(_LIST_MARKER.fullmatch(marker))


def _separates_cells(gap: _Gap, line: _Line, neighbors: list[_Line]) -> bool:
    """Accept a narrow gap only if a nearby line has a gap at the same position."""
    return not gap.is_narrow or any(
        other.left < gap.right - 1 and gap.left + 1 < other.right
        for neighbor in neighbors
        if neighbor is not line and abs(neighbor.baseline - line.baseline) < 4 * line.size
        for other in neighbor.gaps
        # Two lines that start with the same word have an identical gap without being a table.
        if len(line.gaps) > 1 or abs(other.left - gap.left) + abs(other.right - gap.right) > 1
    )


def _is_justified(line: _Line, previous: TextSegment) -> bool:
    return (
        previous.is_whole_line
        and 0 < previous.baseline - line.baseline < 1.65 * line.size
        and abs(previous.left - line.words[0].box.left) < 1.5
        and abs(previous.right - line.words[-1].box.right) < 1.5
    )


def _merge_rtl_clusters(line: list[Word]) -> list[Word]:
    """Merge the characters of each ligature, and attach combining marks to their base."""
    clusters: list[Word] = []
    marks = []
    for word in line:
        if unicodedata.combining(word.text[0]):
            marks.append(word)
        elif clusters and clusters[-1].box == word.box and RTL_CHARACTER.match(word.text):
            # PDFium reverses the characters of a ligature together with the rest of its run.
            clusters[-1].text = word.text + clusters[-1].text
        else:
            clusters.append(word)
    if not clusters:
        return line
    for mark in marks:
        center = mark.box.left + mark.box.right
        base = min(clusters, key=lambda word: abs(word.box.left + word.box.right - center))
        base.text += mark.text
    return clusters


def _build_segment(words: list[Word], is_bidi: bool, is_whole_line: bool) -> TextSegment:
    reference = max(words, key=lambda word: word.style.size)
    size = reference.style.size
    tokens: list[tuple[str, bool, bool]] = []
    right = words[0].box.left
    start_index = None
    for word in words:
        is_raised = word.is_raised or (
            word.style.size < 0.9 * size and word.baseline > reference.baseline + 0.15 * size
        )
        gap = word.box.left - right
        has_gap = gap > 0.12 * min(size, 1.5 * word.style.size)
        if is_bidi:
            is_same_word = start_index is not None and word.start_index == start_index
            has_space = gap > 0.2 * size if is_same_word else has_gap
            start_index = word.start_index
        else:
            has_space = (word.follows_space and gap > -size) or (
                has_gap and not word.continues_word
            )
        if tokens and has_space and (has_gap or not is_raised):
            tokens.append((" ", False, False))
        tokens.append((word.text, word.is_struck, is_raised))
        right = max(right, word.box.right)
    if is_bidi:
        tokens = [tokens[index] for index in get_logical_order([token[0] for token in tokens])]
    text = "".join(
        mark_text("".join([token[0] for token in run]), struck=struck, raised=raised)
        for (struck, raised), run in groupby(tokens, key=lambda token: token[1:])
    )
    # PDFium can report a character outside the BMP as two surrogates.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if is_bidi and RTL_CHARACTER.search(text):
        text = orient_brackets(text)
    return TextSegment(
        text=text,
        left=words[0].box.left,
        right=right,
        baseline=reference.baseline,
        size=size,
        is_whole_line=is_whole_line,
    )
