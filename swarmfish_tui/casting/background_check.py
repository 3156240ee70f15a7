"""The background check: the only model call that reads the background. Its output is private."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from swarmfish_tui.casting.chunking import group_passages
from swarmfish_tui.casting.replies import BackgroundCheckReply, DiscrepancyReply, SuggestionReply
from swarmfish_tui.casting.strategies import select_casting_strategy
from swarmfish_tui.domain.background import BackgroundCheck, Discrepancy, Suggestion
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.domain.scenario import Document
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.history.redaction import redact_contact_details
from swarmfish_tui.llm.call import CallResult, ModelCall
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.util.concurrency import gather_with_limit
from swarmfish_tui.util.text import collapse_whitespace, count_tokens, truncate_text

MAX_BATCH_TOKENS = 40_000
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{3}[.!?])\s+(?=[^a-z])|(?<=[。！？])|\n\s*\n")
_MAX_PASSAGE_CHARACTERS = 600
_INSTRUCTION_TOKENS = 700
_MAX_SUGGESTIONS_PER_KIND = 8
_SEVERITIES = ("high", "medium", "low")


@dataclass(frozen=True)
class BackgroundPassage:
    """A numbered passage of `background-check.md`, which reads both fields."""

    document: str
    text: str


async def check_background(
    context: EngineContext, draft: str, documents: Sequence[Document]
) -> BackgroundCheck:
    """Compare `draft` with `documents`, in as few calls as the model's context allows."""
    profile = await context.llm.get_profile("report")
    available_tokens = profile.get_prompt_budget(_get_reply_tokens(profile)) - count_tokens(draft)
    batch_tokens = min(MAX_BATCH_TOKENS, available_tokens - _INSTRUCTION_TOKENS)
    passages = _split_passages(documents)
    batches = group_passages(passages, batch_tokens, lambda passage: passage.text) or [[]]
    results = await gather_with_limit(
        (_check_batch(context, profile, draft=draft, passages=batch) for batch in batches),
        context.config.limits.concurrency,
    )
    discrepancies: list[Discrepancy] = []
    stakeholders: list[Suggestion] = []
    twists: list[Suggestion] = []
    for batch, result in zip(batches, results, strict=True):
        reply = result.value
        discrepancies += [_build_discrepancy(item, batch, draft) for item in reply.discrepancies]
        stakeholders += [_build_suggestion("stakeholder", item, batch) for item in reply.affected]
        twists += [_build_suggestion("twist", item, batch) for item in reply.leaks]
    return BackgroundCheck(
        discrepancies=sorted(discrepancies, key=lambda item: _SEVERITIES.index(item.severity)),
        suggestions=_select_suggestions(stakeholders) + _select_suggestions(twists),
        model=results[0].model,
        is_small_model=select_casting_strategy(profile).is_small_model,
    )


def _get_reply_tokens(profile: ModelProfile) -> int:
    return min(profile.limits.background_reply_tokens, profile.context_tokens // 4)


def _split_passages(documents: Sequence[Document]) -> list[BackgroundPassage]:
    from semchunk.semchunk import chunk  # Slow to import, and estimates do not need it.

    return [
        BackgroundPassage(document.name, collapse_whitespace(str(text)))
        for document in documents
        for sentence in _SENTENCE_END.split(document.text)
        for text in chunk(sentence, _MAX_PASSAGE_CHARACTERS, token_counter=len, memoize=False)
    ]


async def _check_batch(
    context: EngineContext, profile: ModelProfile, *, draft: str, passages: list[BackgroundPassage]
) -> CallResult[BackgroundCheckReply]:
    strategy = select_casting_strategy(profile)
    redacted_passages = [
        replace(passage, text=redact_contact_details(passage.text)) for passage in passages
    ]

    def validate_reply(reply: BackgroundCheckReply) -> None:
        suggestions = reply.affected + reply.leaks
        passage_numbers = [item.passage for item in reply.discrepancies + suggestions]
        if not all(1 <= passage_number <= len(passages) for passage_number in passage_numbers):
            raise ValueError(f"each `passage` must be a number from 1 to {len(passages)}")
        if not all(item.text for item in suggestions):
            raise ValueError("a `text` is empty")

    call = ModelCall(
        step=f"background/{compute_fingerprint(draft, [passage.text for passage in passages])}",
        role="report",
        reply_type=BackgroundCheckReply,
        prompt=context.render_prompt(
            "background-check.md", profile, draft=draft, passages=redacted_passages
        ),
        max_tokens=_get_reply_tokens(profile),
        constrain_schema=lambda schema: strategy.constrain_background_check(schema, len(passages)),
        validate_reply=validate_reply,
    )
    return await context.llm.request_result(call)


def _build_discrepancy(
    item: DiscrepancyReply, passages: list[BackgroundPassage], draft: str
) -> Discrepancy:
    passage = passages[item.passage - 1]
    draft_quote = collapse_whitespace(item.draft_quote).strip('"“”')
    return Discrepancy(
        kind=item.kind,
        severity=item.severity,
        explanation=collapse_whitespace(item.explanation),
        draft_quote=draft_quote if draft_quote in collapse_whitespace(draft) else "",
        background_quote=passage.text,
        document=passage.document,
    )


def _build_suggestion(
    kind: Literal["stakeholder", "twist"], item: SuggestionReply, passages: list[BackgroundPassage]
) -> Suggestion:
    text = truncate_text(collapse_whitespace(item.text), _MAX_PASSAGE_CHARACTERS)
    return Suggestion(
        # The id depends on the text, so accepting an id accepts exactly what was displayed.
        id=f"{kind}-{compute_fingerprint(text)[:4]}",
        kind=kind,
        text=text,
        background_quote=passages[item.passage - 1].text,
    )


def _select_suggestions(suggestions: list[Suggestion]) -> list[Suggestion]:
    """Return the first suggestions with distinct texts."""
    by_text = {suggestion.text: suggestion for suggestion in suggestions}
    return list(by_text.values())[:_MAX_SUGGESTIONS_PER_KIND]
