"""Deciding which objections a comment raises. A comment is a post or a real reaction."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from swarmfish_tui.config.models import Role
from swarmfish_tui.domain.objections import Objection
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.limiter import CallPriority
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.objections.replies import MatchReply
from swarmfish_tui.util.containers import take_within_budget
from swarmfish_tui.util.text import collapse_whitespace, count_tokens, truncate_to_tokens

MAX_NEW_OBJECTIONS = 12
MAX_BATCH_SIZE = 60
_MAX_BATCH_TOKENS = 6_000
_MAX_LIST_TOKENS = 8_000
_LABEL_TOKENS = 8
_TOKENS_PER_MATCH = 25


@dataclass(frozen=True, kw_only=True)
class Comment:
    id: str
    text: str
    author: str = ""
    is_supportive: bool = False
    """Whether its author is known to support the announcement."""


@dataclass(kw_only=True)
class MatchResult:
    comment_ids: dict[str, list[str]] = field(default_factory=dict)
    """By objection id, the comments that raise it."""
    new_objections: list[tuple[Objection, list[str]]] = field(default_factory=list)
    """Each objection that is not listed, still without an id, and the comments that raise it."""


@dataclass(frozen=True, kw_only=True)
class MatchRequest:
    """One batch of comments, and the objections to match them to."""

    step: str
    """The prefix of the journal step."""
    comments: Sequence[Comment]
    objections: Sequence[Objection]
    draft: str
    finds_new: bool = True
    """Whether to also state the objections that are not listed."""


def split_into_batches(comments: Sequence[Comment], profile: ModelProfile) -> list[list[Comment]]:
    """Return `comments` in groups that each fit one call."""
    batches = []
    start = 0
    while start < len(comments):
        candidates = comments[start : start + MAX_BATCH_SIZE]
        batch = take_within_budget(
            candidates, _get_batch_tokens(profile), lambda comment: _count_tokens(comment.text)
        )
        batches.append(batch or [candidates[0]])
        start += len(batches[-1])
    return batches


class ModelMatcher:
    """A matcher that makes one model call for each batch."""

    def __init__(self, context: EngineContext, profile: ModelProfile, role: Role) -> None:
        self._context = context
        self._profile = profile
        self._role: Role = role

    async def match_comments(self, request: MatchRequest) -> MatchResult:
        profile = self._profile
        comments = request.comments
        objections = take_within_budget(
            request.objections,
            min(_MAX_LIST_TOKENS, profile.context_tokens // 4),
            lambda objection: _count_tokens(objection.text),
        )
        max_new = MAX_NEW_OBJECTIONS if request.finds_new else 0

        def constrain_schema(schema: SchemaConstraints) -> None:
            schema["matches"].limit_count(len(comments), len(comments))
            schema["new"].limit_count(0, max_new)

        def validate_completeness(reply: MatchReply) -> None:
            if len({match.comment for match in reply.matches}) < len(comments):
                raise ValueError(f"`matches` must have all {len(comments)} comments")

        prompt = self._context.render_prompt(
            "objection-matches.md",
            profile,
            draft=truncate_to_tokens(request.draft, profile.context_tokens // 4),
            objections=sorted(objections, key=lambda objection: objection.number),
            comments=[_format_comment(comment, _get_batch_tokens(profile)) for comment in comments],
            max_new=max_new,
        )
        comment_keys = [(comment.id, comment.text) for comment in comments]
        call = ModelCall(
            step=f"{request.step}/{compute_fingerprint(comment_keys)}",
            role=self._role,
            reply_type=MatchReply,
            prompt=prompt,
            max_tokens=100
            + _TOKENS_PER_MATCH * len(comments)
            + max_new * profile.limits.tokens_per_objection,
            constrain_schema=constrain_schema,
            validate_completeness=validate_completeness,
            list_key="matches",
            priority=CallPriority.BACKGROUND,
        )
        return _build_result(await self._context.llm.request_reply(call), request)


def _build_result(reply: MatchReply, request: MatchRequest) -> MatchResult:
    """Convert positions to ids, ignoring any that the request does not contain."""
    comment_ids = {position: comment.id for position, comment in enumerate(request.comments, 1)}
    objection_ids = {objection.number: objection.id for objection in request.objections}
    result = MatchResult()
    for match in reply.matches:
        for objection_number in dict.fromkeys(match.raises):
            if match.comment in comment_ids and objection_number in objection_ids:
                raising_ids = result.comment_ids.setdefault(objection_ids[objection_number], [])
                raising_ids.append(comment_ids[match.comment])
    if request.finds_new:
        for item in reply.new:
            raising_ids = [
                comment_ids[position]
                for position in dict.fromkeys(item.comments)
                if position in comment_ids
            ]
            if item.text and raising_ids:
                result.new_objections.append((item.to_objection(request.draft), raising_ids))
    return result


def _format_comment(comment: Comment, max_tokens: int) -> str:
    text = truncate_to_tokens(collapse_whitespace(comment.text), max_tokens)
    return f"{collapse_whitespace(comment.author)}: {text}" if comment.author else text


def _get_batch_tokens(profile: ModelProfile) -> int:
    return min(_MAX_BATCH_TOKENS, profile.context_tokens // 8)


def _count_tokens(text: str) -> int:
    return count_tokens(text) + _LABEL_TOKENS
