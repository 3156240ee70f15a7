"""BM25 keyword search that also works in languages written without spaces."""

import heapq
import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from os.path import commonprefix

import snowballstemmer

from swarmfish_tui.util.text import UNSPACED_CHARACTERS, normalize_text

_BM25_K1 = 1.5
_BM25_B = 0.75
_MIN_PREFIX_LENGTH = 4
_LETTER = rf"[^\W{UNSPACED_CHARACTERS}]"
_UNSPACED_RUN = re.compile(f"[{UNSPACED_CHARACTERS}]+")
_TOKEN = re.compile(f"{_UNSPACED_RUN.pattern}|{_LETTER}+")
# The endings of a stem that its words may spell differently: polic(y), us(ing), possib(ility).
_VARIABLE_STEM_ENDING = re.compile(r"(?<=..)(i|e|(?<=b)l)$")


def extract_terms(query: str) -> list[str]:
    """Return the distinct word stems and, for Chinese and Japanese, character bigrams."""
    return list(_extract_terms_with_prefixes(query))


def has_term(text: str, term: str) -> bool:
    """Return whether `text` contains `term`, which is from `extract_terms`, in any inflection."""
    return term in normalize_text(text) or term in extract_terms(text)


class SearchIndex:
    """BM25 over `texts`. Each query scans them, which beats indexing for dozens of queries."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = [normalize_text(text) for text in texts]
        self._mean_length = sum(map(len, self._texts)) / max(1, len(texts))

    def search(self, query: str, limit: int) -> list[tuple[int, float]]:
        """Return the (index, score) of at most `limit` matching texts, best first."""
        scores: dict[int, float] = {}
        for term, prefix in _extract_terms_with_prefixes(query).items():
            counts = self._count_occurrences(term, prefix)
            idf = math.log(1 + (len(self._texts) - len(counts) + 0.5) / (len(counts) + 0.5))
            for index, count in counts.items():
                length_factor = 1 - _BM25_B + _BM25_B * len(self._texts[index]) / self._mean_length
                score = idf * count * (_BM25_K1 + 1) / (count + _BM25_K1 * length_factor)
                scores[index] = scores.get(index, 0.0) + score
        return heapq.nlargest(limit, scores.items(), key=lambda item: (item[1], -item[0]))

    def _count_occurrences(self, term: str, prefix: str) -> dict[int, int]:
        """Count, by text index, the words that have the stem `term` or, if long, that prefix."""

        @cache
        def is_match(word: str) -> bool:
            if len(term) >= _MIN_PREFIX_LENGTH and word.startswith(term):
                return True
            return word in (term, f"{term}s") or _stem_word(word) == term

        pattern = re.escape(prefix)
        if not _UNSPACED_RUN.match(term):
            # The word boundary is tested after the literal, so that the regex can skip ahead.
            pattern += f"(?<!{_LETTER}{pattern}){_LETTER}*"
        find_candidates = re.compile(pattern).findall
        return {
            index: count
            for index, text in enumerate(self._texts)
            if prefix in text and (count := sum(map(is_match, find_candidates(text))))
        }


def _extract_terms_with_prefixes(query: str) -> dict[str, str]:
    """Return each term with the prefix that its inflections share."""
    prefixes = {}
    for token in _TOKEN.findall(normalize_text(query)):
        if _UNSPACED_RUN.match(token):
            for start in range(max(1, len(token) - 1)):
                bigram = token[start : start + 2]
                prefixes[bigram] = bigram
        else:
            stem = _stem_word(token)
            invariant_stem = _VARIABLE_STEM_ENDING.sub("", stem)
            prefixes[stem] = commonprefix([token, invariant_stem])  # noqa: RUF071
    return prefixes


@lru_cache(maxsize=65_536)
def _stem_word(word: str) -> str:
    # A stemmer has mutable state, so one cannot be shared between threads.
    return str(snowballstemmer.stemmer("english").stemWord(word))
