"""Ranking a corpus's passages against questions."""

import re
from collections.abc import Sequence
from functools import cached_property

from swarmfish_tui.analysis.search import SearchIndex
from swarmfish_tui.research.passages import CorpusPassage
from swarmfish_tui.util.containers import interleave_round_robin
from swarmfish_tui.util.text import normalize_text

# Question words are rare in documents, so BM25 would weight them highest.
_QUESTION_WORDS = re.compile(
    r"\b(wh(at|ich|o|om|ose|en|ere|y)|how( (many|much|long|often))?|d(o|oes|id)|is|are|was|were"
    r"|the|an?|of|to|in|on|for|and|or|it|its|that|this|be|can|must|should|would|will)\b",
    re.IGNORECASE,
)
_CAMEL_CASE_NAME = re.compile(r"\b[a-z]+[A-Z]\w*")
_PATH_WEIGHT = 3


def remove_question_words(question: str) -> str:
    return _QUESTION_WORDS.sub(" ", question)


class PassageRanker:
    """A BM25 ranking of passages, which also finds the relevant part of a long file."""

    def __init__(self, passages: list[CorpusPassage]) -> None:
        self._passages = passages

    @cached_property
    def _search_index(self) -> SearchIndex:
        texts = (
            f"{(passage.path + ' ') * _PATH_WEIGHT} {passage.heading} {passage.text}"
            for passage in self._passages
        )
        return SearchIndex([_split_identifiers(text) for text in texts])

    def rank_matches(self, queries: Sequence[str]) -> list[CorpusPassage]:
        """Return the files that `queries` name, then the queries' matches, interleaved by rank."""
        rankings = [
            self._search_index.search(
                _split_identifiers(remove_question_words(query)), len(self._passages)
            )
            for query in queries
        ]
        query_text = normalize_text(" ".join(queries))
        paths = {passage.path for passage in self._passages}
        named_paths = {path for path in paths if _is_file_named(path, query_text)}
        positions = [position for position, _ in interleave_round_robin(rankings)]
        positions += [passage.position for passage in self._passages if passage.path in named_paths]
        matches = [self._passages[position] for position in dict.fromkeys(positions)]
        return sorted(matches, key=lambda passage: passage.path not in named_paths)

    def rank_all(self, queries: Sequence[str]) -> list[CorpusPassage]:
        """Return the ranked matches, then all other passages in corpus order."""
        matches = self.rank_matches(queries)
        positions = {passage.position for passage in matches}
        return matches + [item for item in self._passages if item.position not in positions]


def _split_identifiers(text: str) -> str:
    """Return `text` with the words of snake_case and camelCase names as separate words."""
    split_names = (re.sub("(?=[A-Z])", " ", name) for name in _CAMEL_CASE_NAME.findall(text))
    return " ".join([text.replace("_", " "), *split_names])


def _is_file_named(path: str, query_text: str) -> bool:
    name = normalize_text(path.rpartition("/")[2])
    if name not in query_text:
        return False
    return bool(re.search(rf"(?<![a-z0-9_.-]){re.escape(name)}(?![a-z0-9_-])", query_text))
