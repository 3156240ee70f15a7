"""The objection steps that differ between standard and small models."""

from collections.abc import Sequence
from itertools import cycle
from typing import Protocol, override

from swarmfish_tui.config.models import Role
from swarmfish_tui.domain.objections import HistoryComment
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.profile import ModelProfile, select_strategy
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.objections.matching import MatchRequest, MatchResult, ModelMatcher
from swarmfish_tui.objections.replies import ListedObjectionReply
from swarmfish_tui.objections.term_overlap import (
    TermOverlapMatcher,
    find_closest_sentence,
    find_closest_text,
)
from swarmfish_tui.util.text import split_words

_MIN_WORDS_FOR_LANGUAGE = 20
_MIN_ENGLISH_WORD_SHARE = 0.05
_ENGLISH_WORDS = frozenset(("the", "and", "of", "to", "from", "with", "our", "you", "that"))
# A small model repeats itself in a long list unless each item opens differently.
_OBJECTION_OPENINGS = (
    "This is unfair to",
    "This will backfire because",
    "It does not say",
    "Instead, they should",
    "The real reason is",
    "Who will pay for",
    "This will lead to",
    "Nobody asked",
    "This will not work because",
    "It is too late to",
)


class ListingStrategy(Protocol):
    """How much of an objection is left to the model."""

    def constrain_list(
        self, schema: SchemaConstraints, objection_count: int, *, draft: str, has_history: bool
    ) -> None: ...

    def complete_objection(
        self, item: ListedObjectionReply, draft: str, history: Sequence[HistoryComment]
    ) -> ListedObjectionReply:
        """Return `item` with the fields that `constrain_list` removed from the schema."""


class StandardListingStrategy(ListingStrategy):
    """A list in which the model writes every field."""

    @override
    def constrain_list(
        self, schema: SchemaConstraints, objection_count: int, *, draft: str, has_history: bool
    ) -> None:
        schema["objections"].limit_count(1, objection_count)
        if not has_history:
            schema["objections"].drop_fields("history")

    @override
    def complete_objection(
        self, item: ListedObjectionReply, draft: str, history: Sequence[HistoryComment]
    ) -> ListedObjectionReply:
        return item


class ConstrainedListingStrategy(ListingStrategy):
    """A list for a small model: one sentence each. Code finds the quote and the past comment."""

    @override
    def constrain_list(
        self, schema: SchemaConstraints, objection_count: int, *, draft: str, has_history: bool
    ) -> None:
        items = schema["objections"].drop_fields("quote", "remedy", "history")
        items["who"].limit_to_phrase(3)
        is_english = _looks_like_english(draft)
        for item, opening in zip(items.split_items(objection_count), cycle(_OBJECTION_OPENINGS)):
            item["text"].limit_sentences(1, [opening] if is_english else [])
        welcomed = schema["welcomed"].drop_fields("quote", "who").limit_count(1, 1)
        welcomed["text"].limit_sentences(1, ["People will like"] if is_english else [])

    @override
    def complete_objection(
        self, item: ListedObjectionReply, draft: str, history: Sequence[HistoryComment]
    ) -> ListedObjectionReply:
        index = find_closest_text(item.text, [comment.text for comment in history])
        fields = {
            "quote": find_closest_sentence(item.text, draft),
            "history": [] if index is None else [index + 1],
        }
        return item.model_copy(update=fields)


def _looks_like_english(draft: str) -> bool:
    """Guess the language, because the list precedes the call that detects it."""
    words = split_words(draft)
    english_count = sum(word in _ENGLISH_WORDS for word in words)
    is_short_ascii = len(words) < _MIN_WORDS_FOR_LANGUAGE and draft.isascii()
    return is_short_ascii or english_count >= _MIN_ENGLISH_WORD_SHARE * len(words)


class CommentMatcher(Protocol):
    async def match_comments(self, request: MatchRequest) -> MatchResult:
        """Return the objections that each comment of one batch raises."""


def select_listing_strategy(profile: ModelProfile) -> ListingStrategy:
    return select_strategy(
        profile, standard=StandardListingStrategy(), constrained=ConstrainedListingStrategy()
    )


def select_matcher(context: EngineContext, profile: ModelProfile, role: Role) -> CommentMatcher:
    standard: CommentMatcher = ModelMatcher(context, profile, role)
    constrained: CommentMatcher = TermOverlapMatcher()
    return select_strategy(profile, standard=standard, constrained=constrained)
