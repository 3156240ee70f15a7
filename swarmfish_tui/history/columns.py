"""Selecting the text columns and the date column of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from swarmfish_tui.domain.errors import AmbiguousColumnError
from swarmfish_tui.history.headings import HeadingKind, classify_heading, has_date_word, parse_date
from swarmfish_tui.history.tables import Table
from swarmfish_tui.util.text import collapse_whitespace, count_words, normalize_text

_SAMPLE_ROWS = 1_000
_SAMPLE_CHARACTERS = 500
_MIN_PROSE_WORDS = 3
_MIN_UNNAMED_PROSE_WORDS = 4
_MAX_CHOICE_WORDS = 5
_MAX_CHOICE_DISTINCT_RATIO = 0.5
_DOMINANT_LENGTH_RATIO = 3
_COMMENT_KINDS = (HeadingKind.TEXT, HeadingKind.QUESTION)


@dataclass(frozen=True)
class _Candidate:
    index: int
    kind: HeadingKind
    mean_word_count: float


def find_named_columns(table: Table, names: Sequence[str]) -> list[int]:
    """Return the index of each column in `names`, ignoring case, accents and spacing."""
    normalized_names = {_normalize_heading(name) for name in names}
    return [
        index
        for index, heading in enumerate(table.headings)
        if _normalize_heading(heading) in normalized_names
    ]


def detect_text_columns(tables: Sequence[Table]) -> list[tuple[Table, int]]:
    """Return each table that has comments, with the index of their column."""
    selections = [
        (table, index) for table in tables if (index := _detect_text_column(table)) is not None
    ]
    # A cover sheet has one column of prose, and no heading that names comments.
    data_selections = [
        (table, index)
        for table, index in selections
        if len(table.headings) > 1 or classify_heading(table.headings[0]) in _COMMENT_KINDS
    ]
    return data_selections or selections


def _detect_text_column(table: Table) -> int | None:
    """Return the index of the column of comments, or None if no column contains prose.

    Raises AmbiguousColumnError if the headings and the content do not identify one column.
    """
    candidates = [
        candidate
        for index in range(len(table.headings))
        if (candidate := _measure_column(table, index))
    ]
    if not candidates:
        return None
    if len(table.headings) == 1:
        return 0
    candidates.sort(key=lambda candidate: -candidate.mean_word_count)
    if selected := _select_candidate(candidates):
        return selected.index
    raise AmbiguousColumnError(table.name, [table.headings[item.index] for item in candidates])


def detect_date_column(table: Table) -> int | None:
    """Return the index of the first column whose heading and values are those of a date."""
    for index, heading in enumerate(table.headings):
        if has_date_word(heading):
            values = _sample_column(table, index)
            if sum(1 for value in values if parse_date(value)) > len(values) / 2:
                return index
    return None


def _select_candidate(candidates: list[_Candidate]) -> _Candidate | None:
    """Return the only plausible one of `candidates`, which are sorted longest first."""
    primary = [
        item for item in candidates if item.kind not in (HeadingKind.TITLE, HeadingKind.STAFF)
    ]
    if not primary:
        is_only_title = len(candidates) == 1 and candidates[0].kind is HeadingKind.TITLE
        return candidates[0] if is_only_title else None
    named = [item for item in primary if item.kind is not HeadingKind.UNKNOWN]
    first = primary[0]
    if len(named) > 1:
        return None
    if named:
        is_dominated = first.mean_word_count > _DOMINANT_LENGTH_RATIO * named[0].mean_word_count
        return None if is_dominated else named[0]
    is_dominant = all(
        first.mean_word_count >= _DOMINANT_LENGTH_RATIO * item.mean_word_count
        for item in primary[1:]
    )
    return first if is_dominant and first.mean_word_count >= _MIN_UNNAMED_PROSE_WORDS else None


def _measure_column(table: Table, index: int) -> _Candidate | None:
    """Return the column's statistics, or None if it holds names, numbers or fixed choices."""
    kind = classify_heading(table.headings[index])
    if kind is HeadingKind.METADATA:
        return None
    values = _sample_column(table, index)
    texts = [value for value in values if any(map(str.isalpha, value)) and not parse_date(value)]
    if len(texts) <= len(values) / 2:
        return None
    mean_word_count = fmean(map(count_words, texts))
    if kind is not HeadingKind.TEXT:
        is_proper_noun = sum(text.istitle() for text in texts) > len(texts) / 2
        is_fixed_choice = (
            mean_word_count <= _MAX_CHOICE_WORDS
            and len(set(texts)) <= len(texts) * _MAX_CHOICE_DISTINCT_RATIO
        )
        if mean_word_count < _MIN_PROSE_WORDS or is_proper_noun or is_fixed_choice:
            return None
    return _Candidate(index, kind, mean_word_count)


def _sample_column(table: Table, index: int) -> list[str]:
    """Return non-empty values from evenly spaced rows."""
    values = table.get_column(index, step=len(table.rows) // _SAMPLE_ROWS + 1)
    return [value[:_SAMPLE_CHARACTERS] for value in values if value]


def _normalize_heading(heading: str) -> str:
    return collapse_whitespace(normalize_text(heading))
