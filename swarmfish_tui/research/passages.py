"""Splitting files into passages that keep their line numbers."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from swarmfish_tui.documents.corpus import TextFile
from swarmfish_tui.domain.resume_keys import register_stored_name
from swarmfish_tui.research.references import SourceReference
from swarmfish_tui.util.text import collapse_whitespace, find_sentence_spans

_HEADING = re.compile(r"#{1,6} +(.+)")
_BLOCK_START = re.compile(r"\s*([-*+•|>#]|\d+[.)] |[一二三四五六七八九十]+、)")
# A shorter line was not wrapped, so it ends its paragraph.
_MIN_WRAPPED_LINE_LENGTH = 40


@register_stored_name("Snippet", source="source", text="text")
@dataclass(frozen=True)
class Snippet:
    """A line or a sentence, and its source. Templates read both fields."""

    source: SourceReference
    text: str


@register_stored_name("Passage", position="position", heading="heading", parts="parts")
@dataclass(frozen=True)
class CorpusPassage:
    """Consecutive snippets of one file."""

    position: int
    """Its index among all the passages of the corpus."""
    heading: str
    parts: tuple[Snippet, ...]

    @property
    def path(self) -> str:
        return self.parts[0].source.location

    @cached_property
    def text(self) -> str:
        return " ".join(part.text for part in self.parts)

    @cached_property
    def character_count(self) -> int:
        return sum(len(part.text) for part in self.parts)


def count_characters(passages: Iterable[CorpusPassage]) -> int:
    return sum(passage.character_count for passage in passages)


def split_into_passages(
    files: list[TextFile], max_characters: int, *, by_sentence: bool
) -> list[CorpusPassage]:
    """Return passages of at most `max_characters`, made of sentences or of lines."""
    passages: list[CorpusPassage] = []
    for file in files:
        snippets = _split_file_sentences(file) if by_sentence else _split_file_lines(file)
        heading = ""
        parts: list[Snippet] = []
        character_count = 0
        for snippet in _split_long_snippets(snippets, max_characters):
            heading_match = _HEADING.fullmatch(snippet.text) if file.name.endswith(".md") else None
            is_full = character_count + len(snippet.text) > max_characters
            is_new_section = heading_match and character_count > max_characters // 4
            if parts and (is_full or is_new_section):
                passages.append(CorpusPassage(len(passages), heading, tuple(parts)))
                parts = []
                character_count = 0
            if heading_match:
                heading = heading_match[1]
            parts.append(snippet)
            character_count += len(snippet.text)
        if parts:
            passages.append(CorpusPassage(len(passages), heading, tuple(parts)))
    return passages


def _split_file_lines(file: TextFile) -> Iterator[Snippet]:
    for line_number, line in enumerate(file.lines, 1):
        if line.strip():
            yield Snippet(SourceReference(file.name, line_number, line_number), line.rstrip())


def _split_file_sentences(file: TextFile) -> Iterator[Snippet]:
    for lines in _group_paragraphs(file):
        texts = [collapse_whitespace(line.text) for line in lines]
        line_ends = list(accumulate(len(text) + 1 for text in texts))
        paragraph = " ".join(texts)
        for start, end in find_sentence_spans(paragraph):
            first_line = lines[bisect_right(line_ends, start)]
            last_line = lines[bisect_right(line_ends, end - 1)]
            source = SourceReference(file.name, first_line.source.first, last_line.source.last)
            yield Snippet(source, paragraph[start:end])


def _group_paragraphs(file: TextFile) -> Iterator[list[Snippet]]:
    """Yield the lines of each hard-wrapped paragraph."""
    lines: list[Snippet] = []
    for line in _split_file_lines(file):
        if lines and _is_paragraph_break(lines[-1], line):
            yield lines
            lines = []
        lines.append(line)
    if lines:
        yield lines


def _is_paragraph_break(previous_line: Snippet, line: Snippet) -> bool:
    return bool(
        line.source.first > previous_line.source.last + 1
        or _BLOCK_START.match(line.text)
        or len(previous_line.text) < _MIN_WRAPPED_LINE_LENGTH
        or _HEADING.match(previous_line.text)
    )


def _split_long_snippets(snippets: Iterator[Snippet], max_characters: int) -> Iterator[Snippet]:
    """Split each snippet over `max_characters`, at a space in the second half if there is one."""
    for snippet in snippets:
        text = snippet.text
        start = 0
        while len(text) - start > max_characters:
            space_index = text.rfind(" ", start + max_characters // 2, start + max_characters)
            end = space_index + 1 if space_index >= 0 else start + max_characters
            yield Snippet(snippet.source, text[start:end])
            start = end
        yield Snippet(snippet.source, text[start:]) if start else snippet
