"""The first list of objections, which is written from the draft and its history alone."""

from dataclasses import dataclass
from math import ceil
from typing import override

from pydantic import ValidationError

from swarmfish_tui.domain.events import Notice, ObjectionAdded, ObjectionsChanged, Progress
from swarmfish_tui.domain.objections import HistoryComment, Objection, ObjectionList, WelcomedPoint
from swarmfish_tui.domain.quotes import extract_exact_quote
from swarmfish_tui.domain.record import validate_leniently
from swarmfish_tui.domain.refusals import is_refusal
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import CallResult, ModelCall, StreamListener
from swarmfish_tui.llm.limiter import CallPriority
from swarmfish_tui.llm.parsing import JsonItemParser
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.objections.replies import (
    MAX_TEXT_LENGTH,
    ListedObjectionReply,
    ObjectionListReply,
    WelcomedReply,
)
from swarmfish_tui.objections.strategies import select_listing_strategy
from swarmfish_tui.util.containers import interleave_round_robin, take_within_budget
from swarmfish_tui.util.text import (
    collapse_whitespace,
    count_tokens,
    normalize_text,
    truncate_text,
    truncate_to_tokens,
)

MAX_LIST_CALLS = 3
# Asked for ten, a model ranks them better than it ranks the first ten of a longer list.
FIRST_CALL_COUNT = 10
MAX_WELCOMED_POINTS = 4
_INSTRUCTION_TOKENS = 900
_WELCOMED_TOKENS = 300
_COMMENT_LABEL_TOKENS = 12


@dataclass(frozen=True, kw_only=True)
class _ListRequest:
    """The text that one call reads, and the number of objections that it lists."""

    text: str
    objection_count: int
    is_follow_up: bool = False
    """Whether the call sees the earlier objections, and adds to them."""


async def list_objections(context: EngineContext) -> None:
    """Write and store the first list, unless it is stored. Each objection is emitted at once."""
    if not context.state.objections.is_complete:
        await _ListWriter(context, await context.llm.get_profile("objections")).write_list()


class _ListWriter(StreamListener):
    """The calls for one list. While they stream, `state.objections` is provisional."""

    def __init__(self, context: EngineContext, profile: ModelProfile) -> None:
        self._context = context
        self._profile = profile
        self._strategy = select_listing_strategy(profile)
        self._draft = context.store.read_seed().text
        self._objection_count = profile.limits.objection_count
        self._history = take_within_budget(
            context.store.history.read_records(),
            min(profile.limits.history_tokens, profile.context_tokens // 4),
            _count_comment_tokens,
        )
        self._history_tokens = sum(map(_count_comment_tokens, self._history))
        self._finished_list = ObjectionList()
        """The objections of the calls that have ended."""
        self._max_list_length = 0
        self._parser = JsonItemParser("objections")

    async def write_list(self) -> None:
        context = self._context
        context.emit_event(Progress("objections", "Listing objections"))
        requests = self._plan_requests()
        objection_list = self._finished_list
        replies: list[ObjectionListReply] = []
        objections_by_call = []
        try:
            for request in requests:
                earlier_items = replies[0].objections if request.is_follow_up else []
                result = await self._request_objections(
                    request, [item.text for item in earlier_items]
                )
                del result.value.objections[request.objection_count :]
                replies.append(result.value)
                added = [self._add_item(objection_list, item) for item in result.value.objections]
                objections_by_call.append([objection for objection in added if objection])
                self._emit_unstreamed_items()
        except BaseException:
            self._replace_list(objection_list)
            raise
        if not requests[-1].is_follow_up:
            # Each part is ranked by itself, so the parts' first objections lead the whole list.
            ranked = interleave_round_robin(objections_by_call)
            objection_list.sort_by_scores({item.id: -index for index, item in enumerate(ranked)})
        welcomed = interleave_round_robin(
            reply.welcomed
            for request, reply in zip(requests, replies, strict=True)
            if not request.is_follow_up
        )
        objection_list.welcomed = [
            self._build_welcomed_point(item) for item in welcomed[:MAX_WELCOMED_POINTS] if item.text
        ]
        objection_list.model = result.model
        context.store.objections.write_list(objection_list)
        counts = {**context.state.meta.counts, "listed_objections": len(objection_list.objections)}
        context.save_metadata(counts=counts)
        self._replace_list(objection_list)

    def _plan_requests(self) -> list[_ListRequest]:
        """Return a first call and a follow-up or, for a very long draft, one call for each part."""
        parts = self._split_draft()
        if len(parts) > 1:
            count = ceil(self._objection_count / len(parts))
            return [_ListRequest(text=part, objection_count=count) for part in parts]
        requests = [_ListRequest(text=parts[0], objection_count=FIRST_CALL_COUNT)]
        if (count := self._objection_count - FIRST_CALL_COUNT) > 0:
            requests.append(_ListRequest(text=parts[0], objection_count=count, is_follow_up=True))
        return requests

    def _split_draft(self) -> list[str]:
        """Return the whole draft or, if it exceeds the context, up to three parts."""
        reply_tokens = self._get_reply_tokens(self._objection_count)
        available_tokens = self._profile.get_prompt_budget(reply_tokens) - self._history_tokens
        part_tokens = min(
            self._profile.limits.objection_draft_tokens,
            max(available_tokens - _INSTRUCTION_TOKENS, self._profile.context_tokens // 8),
        )
        draft_tokens = count_tokens(self._draft)
        part_count = min(MAX_LIST_CALLS, ceil(draft_tokens / part_tokens))
        if draft_tokens > part_count * part_tokens:
            message = (
                f"The objections cover {part_count * part_tokens / draft_tokens:.0%} of the draft: "
                f"{self._profile.name} reads at most {part_count} parts of {part_tokens:,} tokens."
            )
            self._context.emit_event(Notice(message, "warning"))
        part_length = ceil(len(self._draft) / part_count)
        return [
            truncate_to_tokens(self._draft[start : start + part_length], part_tokens)
            for start in range(0, len(self._draft), part_length)
        ]

    def _get_reply_tokens(self, objection_count: int) -> int:
        return _WELCOMED_TOKENS + objection_count * self._profile.limits.tokens_per_objection

    async def _request_objections(
        self, request: _ListRequest, listed: list[str]
    ) -> CallResult[ObjectionListReply]:
        self._max_list_length = len(self._finished_list.objections) + request.objection_count

        def build_prompt(token_budget: int) -> Prompt:
            # The budget is below the planned size only if the server reported an overflow.
            text_tokens = max(
                token_budget - _INSTRUCTION_TOKENS - self._history_tokens, token_budget // 4
            )
            return self._context.render_prompt(
                "objections.md",
                self._profile,
                draft=truncate_to_tokens(request.text, text_tokens),
                audience=self._context.state.meta.scenario.population,
                history=self._history,
                listed=listed,
                # Casting detects the language concurrently, and a prompt must not depend on timing.
                language=self._context.config.language or "the language of the announcement",
                count=request.objection_count,
            )

        def validate_completeness(reply: ObjectionListReply) -> None:
            if len(reply.objections) * 3 < request.objection_count:
                raise ValueError(
                    f"`objections` stops after {len(reply.objections)}; "
                    f"list {request.objection_count}"
                )

        call = ModelCall(
            step=f"objections/list/{compute_fingerprint(request.text, listed)}",
            role="objections",
            reply_type=ObjectionListReply,
            prompt=build_prompt,
            max_tokens=self._get_reply_tokens(request.objection_count),
            constrain_schema=lambda schema: self._strategy.constrain_list(
                schema, request.objection_count, draft=request.text, has_history=bool(self._history)
            ),
            validate_reply=None if request.is_follow_up else _validate_reply,
            validate_completeness=validate_completeness,
            list_key="objections",
            is_creative=True,
            priority=CallPriority.USER_WAITING,
            listener=self,
        )
        return await self._context.llm.request_result(call)

    @override
    def start_reply(self) -> None:
        self._parser = JsonItemParser("objections")
        if self._finished_list != self._context.state.objections:
            self._replace_list(self._finished_list.model_copy(deep=True))

    @override
    def receive_text(self, chunk: str) -> None:
        for fields in self._parser.parse_chunk(chunk):
            if len(self._context.state.objections.objections) >= self._max_list_length:
                return
            try:
                item = validate_leniently(ListedObjectionReply, fields)
            except ValidationError:
                continue
            if objection := self._add_item(self._context.state.objections, item):
                self._context.emit_event(ObjectionAdded(objection))

    def _emit_unstreamed_items(self) -> None:
        """Emit the finished objections that came from the journal, which does not stream."""
        streamed_count = len(self._context.state.objections.objections)
        objection_list = self._finished_list.model_copy(deep=True)
        self._context.state.objections = objection_list
        for objection in objection_list.objections[streamed_count:]:
            self._context.emit_event(ObjectionAdded(objection))

    def _replace_list(self, objection_list: ObjectionList) -> None:
        self._context.state.objections = objection_list
        self._context.emit_event(ObjectionsChanged())

    def _add_item(
        self, objection_list: ObjectionList, item: ListedObjectionReply
    ) -> Objection | None:
        """Add and return the objection, unless it is empty, a refusal or a duplicate."""
        objection = self._build_objection(item)
        existing_texts = {normalize_text(other.text) for other in objection_list.objections}
        if not _is_usable(item) or normalize_text(objection.text) in existing_texts:
            return None
        return objection_list.add_objection(objection)

    def _build_objection(self, item: ListedObjectionReply) -> Objection:
        item = self._strategy.complete_objection(item, self._draft, self._history)
        objection = item.to_objection(self._draft)
        objection.history_ids = [
            self._history[position - 1].id
            for position in dict.fromkeys(item.history)
            if 1 <= position <= len(self._history)
        ]
        return objection

    def _build_welcomed_point(self, item: WelcomedReply) -> WelcomedPoint:
        return WelcomedPoint(
            text=truncate_text(collapse_whitespace(item.text), MAX_TEXT_LENGTH),
            quote=extract_exact_quote(item.quote[:MAX_TEXT_LENGTH], self._draft),
            who=truncate_text(collapse_whitespace(item.who), MAX_TEXT_LENGTH),
        )


def _count_comment_tokens(comment: HistoryComment) -> int:
    return count_tokens(comment.text) + _COMMENT_LABEL_TOKENS


def _is_usable(item: ListedObjectionReply) -> bool:
    return bool(item.text) and not is_refusal(item.text)


def _validate_reply(reply: ObjectionListReply) -> None:
    if not any(map(_is_usable, reply.objections)):
        raise ValueError("`objections` must list what readers would say against the announcement")
