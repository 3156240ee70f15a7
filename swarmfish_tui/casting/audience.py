"""What casting takes from the history and the objections, and the names that it must not take."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from swarmfish_tui.analysis.search import SearchIndex
from swarmfish_tui.casting.entity_resolution import normalize_name
from swarmfish_tui.domain.objections import HistoryComment, ObjectionList
from swarmfish_tui.util.containers import take_within_budget
from swarmfish_tui.util.text import (
    collapse_whitespace,
    count_tokens,
    split_words,
    truncate_to_tokens,
)

_MAX_COMMENT_TOKENS = 250
_MAX_OBJECTORS = 30
# A handle, a label such as "Ana Ruiz:" at the start of a line, or a signature after a dash.
_AUTHOR_LABEL = re.compile(r"@([\w.-]+)|^([^:\n]{2,60}):|[-–—] ?([^-–—.\n]{2,60})$", re.MULTILINE)
_CLAUSE_END = re.compile("[,;(，；]")


def list_objectors(objections: ObjectionList) -> list[str]:
    """Return who raises the open objections, most frequent first.

    The objections' texts are omitted, so that they cannot reach a persona through its role.
    """
    counts = Counter(objection.who for objection in objections.open_objections if objection.who)
    return [who for who, _ in counts.most_common(_MAX_OBJECTORS)]


def find_closest_comments(
    history: Sequence[HistoryComment], query: str, limit: int
) -> list[HistoryComment]:
    """Return at most `limit` comments that match `query`, best first."""
    matches = SearchIndex([comment.text for comment in history]).search(query, limit)
    return [history[index] for index, _ in matches]


def format_comments(comments: Sequence[HistoryComment], max_tokens: int) -> list[str]:
    """Return the leading `comments` that fit in `max_tokens`, each as one line."""
    lines = [
        truncate_to_tokens(collapse_whitespace(comment.text), _MAX_COMMENT_TOKENS)
        for comment in comments
    ]
    return take_within_budget(lines, max_tokens, count_tokens)


class CommenterNames:
    """The names that occur in the history, except those that `public_text` also contains."""

    def __init__(self, history: Sequence[HistoryComment], public_text: str) -> None:
        self._history_words = "|".join(_join_words(comment.text) for comment in history)
        self._history_text = "\n".join(comment.text for comment in history)
        self._public_words = _join_words(public_text) if history else ""
        self._author_labels = {
            normalize_name("".join(groups))
            for comment in history
            for groups in _AUTHOR_LABEL.findall(comment.text)
        }

    def contains_name(self, name: str, *, is_person: bool) -> bool:
        """Return whether `name` may be a commenter's.

        Any mention of a person counts. A group's name can be an ordinary phrase, so it counts
        only as the author of a comment, or as a proper noun of several words.
        """
        key = normalize_name(name)
        if not key or _join_words(" ".join(key)) in self._public_words:
            return False
        if not is_person:
            is_proper_noun = sum(word[0].isupper() for word in name.split()) > 1
            return key in self._author_labels or (is_proper_noun and name in self._history_text)
        variants = (_join_words(variant) for variant in _list_name_variants(name))
        return any(
            variant in self._history_words and variant not in self._public_words
            for variant in variants
        )

    def derive_name(self, role: str) -> str:
        """Return `role` as a replacement name, or an empty string if it names a commenter too."""
        capitalized_pairs = (
            f"{first} {second}"
            for first, second in pairwise(role.split())
            if first.istitle() and second.istitle()
        )
        if any(self.contains_name(pair, is_person=True) for pair in capitalized_pairs):
            return ""
        name = _CLAUSE_END.split(role)[0].strip()
        return name[:1].upper() + name[1:]


def _list_name_variants(name: str) -> list[str]:
    """Return `name` without its title, and its forms without a middle name or a suffix."""
    capitalized_words = normalize_name(" ".join(word for word in name.split() if word[0].isupper()))
    words = [word for word in capitalized_words if len(word) > 1]
    variants = [" ".join(normalize_name(name)), *map(" ".join, pairwise(words))]
    if len(words) > 1:
        variants.append(f"{words[0]} {words[-1]}")
    return variants


def _join_words(text: str) -> str:
    """Return normalized words with a space around each, so that a substring is whole words."""
    return f" {' '.join(split_words(text))} "
