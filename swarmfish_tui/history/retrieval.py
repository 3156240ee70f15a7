"""Selecting the past comments that are relevant to each passage of a draft."""

import re
import string
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from swarmfish_tui.analysis.search import extract_terms
from swarmfish_tui.domain.history import MAX_PASSAGE_CHARACTERS
from swarmfish_tui.domain.objections import HistoryComment
from swarmfish_tui.history.passages import split_passages
from swarmfish_tui.util.text import (
    UNSPACED_CHARACTERS,
    normalize_text,
    split_sentences,
    truncate_text,
)

DEFAULT_COMMENT_LIMIT = 50

_BM25_K1 = 1.2
_BM25_B = 0.75
_MAX_DRAFT_CHARACTERS = 200_000
_MIN_QUERY_CHARACTERS = 200
_TARGET_QUERY_COUNT = 25
_MAX_QUERY_COUNT = 100
_MIN_RELATIVE_SCORE = 0.1
_MAX_CANDIDATES_PER_QUERY = 300
_MAX_DUPLICATES_PER_SIGNATURE = 10
_DUPLICATE_SIMILARITY = 0.7
_MAX_SCANNED_SENTENCES = 500
_PREFIX_LENGTHS = (2, 3, 4)
_NO_TERM = -1
_PUNCTUATION_TO_SPACE = str.maketrans(dict.fromkeys(string.punctuation, " "))
_COMMON_SYMBOL = re.compile("[\u2010-\u2027£€]")
_SPACED_WORD = re.compile(rf"[^\W_{UNSPACED_CHARACTERS}]+")
_UNSPACED_BIGRAM = re.compile(rf"(?=([{UNSPACED_CHARACTERS}]{{2}}))")
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED_CHARACTERS}]")
_STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been but by can could d did do
    does for from had has have he her here his how i if in into is it its just ll m me more my no
    not of on or our out re s she should so some such t than that the their them then there these
    they this those to too up us ve very was we were what when where which who why will with would
    you your""".split()  # noqa: SIM905
)

type _Scores = NDArray[np.float64]


def retrieve_comments(
    draft: str, comments: Sequence[HistoryComment], limit: int = DEFAULT_COMMENT_LIMIT
) -> list[HistoryComment]:
    """Return at most `limit` comments, most relevant first, with the ids `hist-N`.

    The passages of `draft` contribute in rotation. Near-duplicates are omitted, and a long comment
    is reduced to its most relevant sentences. If `comments` fits in `limit`, none is omitted for
    sharing no term with `draft`.
    """
    if not comments:
        return []
    draft = draft[:_MAX_DRAFT_CHARACTERS]
    index = _TermIndex(draft, [comment.text for comment in comments])
    selection = _Selection(comments, index)
    rankings = [selection.filter_distinct(ranking) for ranking in _rank_by_passage(draft, index)]
    while rankings and len(selection.comments) < limit:
        for ranking in list(rankings):
            if len(selection.comments) < limit and next(ranking, None) is None:
                rankings.remove(ranking)
    if len(comments) <= limit:
        for comment_index in range(len(comments)):
            selection.add_if_distinct(comment_index)
    return selection.comments


def _split_tokens(text: str) -> list[str]:
    """Return the normalized words and, for Chinese and Japanese, the character bigrams."""
    if not text.isascii():
        text = _COMMON_SYMBOL.sub(" ", text)
    text = normalize_text(text)
    if text.isascii():
        return text.translate(_PUNCTUATION_TO_SPACE).split()
    tokens = _SPACED_WORD.findall(text)
    if _UNSPACED_CHARACTER.search(text):
        tokens += _UNSPACED_BIGRAM.findall(text)
    return tokens


class _Vocabulary(dict[str, int]):
    """A cache from a token to the id of the draft's term with the same stem, or `_NO_TERM`."""

    def __init__(self, draft: str) -> None:
        super().__init__(dict.fromkeys(_STOP_WORDS, _NO_TERM))
        terms = extract_terms(" ".join(sorted(set(_split_tokens(draft)) - _STOP_WORDS)))
        self.term_ids = {term: term_id for term_id, term in enumerate(terms)}
        self._prefixes = {term[: max(2, min(len(term) - 1, 4))] for term in terms}

    def __missing__(self, token: str) -> int:
        term_id = self.term_ids.get(token, _NO_TERM)
        # Stemming is slow, and can only matter if the token starts like one of the terms.
        if token.isalpha() and any(token[:length] in self._prefixes for length in _PREFIX_LENGTHS):
            term_id = self.term_ids.get(next(iter(extract_terms(token)), token), term_id)
        self[token] = term_id
        return term_id


class _TermIndex:
    """The BM25 weight of each of a draft's terms in each of `texts`."""

    def __init__(self, draft: str, texts: Sequence[str]) -> None:
        self._vocabulary = _Vocabulary(draft)
        self._text_count = len(texts)
        term_count = max(1, len(self._vocabulary.term_ids))
        token_term_ids = array("i")
        lengths = np.zeros(len(texts), dtype=np.int64)
        for text_index, text in enumerate(texts):
            tokens = _split_tokens(text)
            token_term_ids.fromlist(list(map(self._vocabulary.__getitem__, tokens)))
            lengths[text_index] = len(tokens)
        term_ids = np.asarray(token_term_ids)
        is_match = term_ids != _NO_TERM
        text_indexes = np.repeat(np.arange(len(texts), dtype=np.int32), lengths)[is_match]
        keys = term_ids[is_match].astype(np.int64) * len(texts) + text_indexes
        # The postings are sorted by term, and `_offsets` delimits those of each term.
        keys, frequencies = np.unique(keys, return_counts=True)
        posting_terms, self._posting_texts = np.divmod(keys, len(texts))
        self._offsets = np.searchsorted(posting_terms, np.arange(term_count + 1))
        text_counts = np.diff(self._offsets)
        self._idf = np.log1p((len(texts) - text_counts + 0.5) / (text_counts + 0.5))
        relative_lengths = lengths[self._posting_texts] / max(1.0, lengths.mean())
        saturation = frequencies + _BM25_K1 * (1 - _BM25_B + _BM25_B * relative_lengths)
        self._weights = self._idf[posting_terms] * frequencies / saturation
        term_hashes = np.random.default_rng(0).random(term_count)
        self.signatures = np.bincount(
            self._posting_texts, term_hashes[posting_terms], minlength=len(texts)
        )
        """A value for each text, which is equal for texts that match the same terms."""

    def compute_scores(self, query: str) -> _Scores:
        scores = np.zeros(self._text_count)
        for term_id, count in self._count_terms(query).items():
            postings = slice(self._offsets[term_id], self._offsets[term_id + 1])
            scores[self._posting_texts[postings]] += self._weights[postings] * (1 + np.log(count))
        return scores

    def compute_relevance(self, text: str) -> float:
        """Return the total inverse document frequency of the draft's terms in `text`."""
        return float(sum(self._idf[term_id] for term_id in self._count_terms(text)))

    def _count_terms(self, text: str) -> Counter[int]:
        counts = Counter(map(self._vocabulary.__getitem__, _split_tokens(text)))
        del counts[_NO_TERM]
        return counts


def _rank_by_passage(draft: str, index: _TermIndex) -> list[NDArray[np.intp]]:
    """Return each passage's comment indexes, best first. The best-matched passage is first."""
    passages = split_passages(draft, max(_MIN_QUERY_CHARACTERS, len(draft) // _TARGET_QUERY_COUNT))
    group_size = len(passages) // _MAX_QUERY_COUNT + 1
    # The whole draft's score keeps a generic passage from retrieving off-topic comments.
    topic_weights = np.sqrt(index.compute_scores(draft))
    rankings = []
    for start in range(0, len(passages), group_size):
        scores = index.compute_scores(" ".join(passages[start : start + group_size]))
        scores *= topic_weights
        best_score = scores.max()
        candidates = np.flatnonzero(scores > best_score * _MIN_RELATIVE_SCORE)
        rankings.append((best_score, candidates[np.argsort(-scores[candidates], kind="stable")]))
    return [ranking for _, ranking in sorted(rankings, key=lambda item: -item[0])]


class _Selection:
    """The comments that have been selected, none of which resembles another."""

    def __init__(self, candidates: Sequence[HistoryComment], index: _TermIndex) -> None:
        self._candidates = candidates
        self._index = index
        self._visited_indexes: set[int] = set()
        self._token_sets: list[set[str]] = []
        self._duplicate_counts: Counter[float] = Counter()
        self.comments: list[HistoryComment] = []

    def filter_distinct(self, ranking: NDArray[np.intp]) -> Iterator[int]:
        """Add the next distinct comment of `ranking` on each iteration, and yield its index."""
        # Skipping by signature keeps thousands of copies of a form letter from hiding the rest.
        comment_indexes = (
            int(item)
            for item in ranking
            if self._duplicate_counts[self._index.signatures[item]] < _MAX_DUPLICATES_PER_SIGNATURE
            and item not in self._visited_indexes
        )
        return filter(self.add_if_distinct, islice(comment_indexes, _MAX_CANDIDATES_PER_QUERY))

    def add_if_distinct(self, comment_index: int) -> bool:
        if comment_index in self._visited_indexes:
            return False
        self._visited_indexes.add(comment_index)
        comment = self._candidates[comment_index]
        text = self._extract_excerpt(comment.text)
        tokens = {token for token in _split_tokens(text) if not token.isdigit()}
        if any(_is_near_duplicate(tokens, other) for other in self._token_sets):
            self._duplicate_counts[self._index.signatures[comment_index]] += 1
            return False
        self._token_sets.append(tokens)
        comment_id = f"hist-{len(self.comments) + 1}"
        self.comments.append(comment.model_copy(update={"id": comment_id, "text": text}))
        return True

    def _extract_excerpt(self, text: str) -> str:
        """Return the most relevant consecutive sentences that fit in a passage."""
        if len(text) <= MAX_PASSAGE_CHARACTERS:
            return text
        sentences = split_sentences(text)[:_MAX_SCANNED_SENTENCES]
        excerpts = []
        for start, excerpt in enumerate(sentences):
            for sentence in sentences[start + 1 :]:
                if len(excerpt) + len(sentence) >= MAX_PASSAGE_CHARACTERS:
                    break
                excerpt += f" {sentence}"
            if len(excerpt) > MAX_PASSAGE_CHARACTERS:
                excerpt = truncate_text(excerpt, MAX_PASSAGE_CHARACTERS - len("..."))
            excerpts.append(excerpt)
        return max(excerpts, key=self._index.compute_relevance)


def _is_near_duplicate(tokens: set[str], other_tokens: set[str]) -> bool:
    """Return whether the Jaccard similarity reaches `_DUPLICATE_SIMILARITY`."""
    shared_count = len(tokens & other_tokens)
    return shared_count >= _DUPLICATE_SIMILARITY * (len(tokens) + len(other_tokens) - shared_count)
