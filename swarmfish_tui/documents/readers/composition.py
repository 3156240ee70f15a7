"""Assembling spans, paragraphs, tables and notes into an Extraction, for the office readers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from swarmfish_tui.documents.readers.extraction import (
    Extraction,
    format_struck_text,
    format_superscript,
    format_table,
)
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.limits import MAX_SEED_CHARACTERS

BULLET = "-"
BLACK = "000000"
WHITE = "FFFFFF"
_ORDINAL_SUFFIXES = {"st", "nd", "rd", "th", "er", "re", "ère", "ème", "º", "ª"}
_TRADEMARK_SIGNS = {"®", "™", "©", "℠"}


def is_raised_mark(text: str, offset_half_points: int) -> bool:
    """Return whether `text` is short and raised enough to be a manually positioned note mark."""
    return offset_half_points >= 4 and len(text) <= 3


class Span(NamedTuple):
    text: str
    is_superscript: bool = False
    is_struck: bool = False


class Block(NamedTuple):
    text: str
    is_list_item: bool = False


def join_spans(spans: Iterable[Span]) -> str:
    """Return the text of `spans`, marking adjacent spans of equal formatting once."""
    segments = []
    last_character = ""
    for is_struck, group in groupby((span for span in spans if span.text), lambda s: s.is_struck):
        pieces = []
        for is_superscript, members in groupby(group, lambda span: span.is_superscript):
            text = "".join(span.text for span in members)
            is_ordinal = last_character.isdigit() and text.strip().lower() in _ORDINAL_SUFFIXES
            if is_superscript and not is_ordinal and text.strip() not in _TRADEMARK_SIGNS:
                text = format_superscript(text)
            pieces.append(text)
            last_character = text[-1]
        segment = "".join(pieces)
        segments.append(format_struck_text(segment) if is_struck else segment)
    return "".join(segments)


def join_blocks(blocks: Iterable[Block]) -> str:
    pieces = []
    follows_list_item = False
    for block in blocks:
        pieces.append("\n" if follows_list_item and block.is_list_item else "\n\n")
        pieces.append(block.text)
        follows_list_item = block.is_list_item
    return "".join(pieces[1:])


class Composer:
    """The notes, omissions and output size of one document."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._character_count = 0
        self._omissions: dict[str, int] = {}
        self._notes: list[Block] = []
        self._label_counts: Counter[str] = Counter()

    def reserve_characters(self, count: int) -> None:
        """Count output before it is allocated, because repeat counts can multiply it."""
        self._character_count += max(count, 0)
        if self._character_count > MAX_SEED_CHARACTERS:
            raise InputError(
                f"{self._name}: its text is past the limit of {MAX_SEED_CHARACTERS:,} characters"
            )

    def record_omission(self, phrase: str) -> None:
        self._omissions.setdefault(phrase, 0)

    def count_omission(self, noun: str, count: int = 1) -> None:
        if count:
            self._omissions[noun] = self._omissions.get(noun, 0) + count

    def add_note(self, label: str, blocks: Iterable[Block]) -> Span:
        """Store a note and return its mark. A repeated `label` gets a numeric suffix."""
        self._label_counts[label] += 1
        if self._label_counts[label] > 1:
            label = f"{label}-{self._label_counts[label]}"
        mark = format_superscript(label)
        text = "\n".join(block.text for block in blocks)
        self._notes.append(Block(f"{mark}: {text}", is_list_item=True))
        return Span(mark)

    def build_paragraph(
        self, spans: Iterable[Span], label: str = "", level: int = 0
    ) -> list[Block]:
        """Return the paragraph as one block, or no block if it displays nothing."""
        text = join_spans(spans).strip()
        if not text and label in ("", BULLET):
            return []
        if label:
            text = f"{'  ' * level}{label} {text}".rstrip()
        self.reserve_characters(len(text))
        return [Block(text, is_list_item=bool(label))]

    def build_table(self, rows: Sequence[Sequence[Sequence[Block]]]) -> list[Block]:
        """Return a table of cells. A single column is page layout, so it stays as paragraphs."""
        rows = [row for row in rows if any(row)]
        column_count = max(map(len, rows), default=0)
        if column_count <= 1:
            return [block for row in rows for block in row[0]]
        self.reserve_characters(len(rows) * column_count * 3)
        padded_rows = [[*map(join_blocks, row), *[""] * (column_count - len(row))] for row in rows]
        return [Block(format_table(padded_rows))]

    def build_extraction(
        self,
        body: Iterable[Block],
        headers: Iterable[Block] = (),
        footers: Iterable[Block] = (),
    ) -> Extraction:
        blocks = [*_deduplicate_blocks(headers), *body, *_deduplicate_blocks(footers)]
        text = "\n\n".join(filter(None, (join_blocks(blocks), join_blocks(self._notes))))
        omissions = []
        for phrase, count in self._omissions.items():
            plural_suffix = "s" if count > 1 else ""
            omissions.append(f"{count} {phrase}{plural_suffix}" if count else phrase)
        return Extraction(text, tuple(omissions))


def _deduplicate_blocks(blocks: Iterable[Block]) -> list[Block]:
    """Return each header or footer block once, without bare page numbers."""
    unique_blocks = dict.fromkeys(blocks)
    return [block for block in unique_blocks if not (block.text.isdigit() and len(block.text) < 4)]
