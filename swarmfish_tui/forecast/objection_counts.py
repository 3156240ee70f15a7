"""The number of runs in which each objection arose. A model labels posts, and code counts."""

from collections.abc import Sequence
from dataclasses import dataclass

from swarmfish_tui.analysis.post_ranking import rank_posts
from swarmfish_tui.domain.actions import Action
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.forecast.opinions import build_step_name
from swarmfish_tui.forecast.public_view import get_post_side
from swarmfish_tui.forecast.strategies import select_forecast_strategy
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.llm.schema import ModelReply, Phrase, SchemaConstraints
from swarmfish_tui.util.concurrency import gather_with_limit
from swarmfish_tui.util.containers import interleave_round_robin, take_within_budget
from swarmfish_tui.util.text import collapse_whitespace, count_tokens, normalize_text, truncate_text

_TEMPLATE = "forecast-objections.md"
_MAX_POST_CHARACTERS = 400
_MAX_OBJECTION_CHARACTERS = 160
_POST_NUMBER_TOKENS = 3
_RESERVED_REPLY_TOKENS = 1_500
_OBJECTION_LIST_TOKENS = 400
_BASE_LABEL_REPLY_TOKENS = 100
_TOKENS_PER_LABEL = 45


class ConcernListReply(ModelReply):
    concerns: list[Phrase]


class PostObjectionReply(ModelReply):
    post: int
    objection: Phrase


class PostObjectionsReply(ModelReply):
    raised: list[PostObjectionReply]


@dataclass(frozen=True)
class ObjectionCount:
    """An objection and the runs that raised it. The field names are JSON keys."""

    text: str
    runs: dict[str, str]
    """The id of a post that raised it, by simulation id."""
    example: str


async def count_objections(contexts: Sequence[EngineContext]) -> list[ObjectionCount]:
    """Return the objections that match at least one post, the most frequent first."""
    posts = interleave_round_robin(map(_list_critical_posts, contexts))
    if not posts:
        return []
    objections = await _extract_objections(contexts[0], posts)
    matches_by_run = await gather_with_limit(
        _match_posts(context, objections) for context in contexts
    )
    counts = []
    for objection in objections:
        posts_by_run = {
            context.state.meta.sim_id: matches[objection]
            for context, matches in zip(contexts, matches_by_run, strict=True)
            if objection in matches
        }
        if posts_by_run:
            post_ids = {sim_id: post.id for sim_id, post in posts_by_run.items()}
            example = _format_post(next(iter(posts_by_run.values())))
            counts.append(ObjectionCount(objection, post_ids, example))
    return sorted(counts, key=lambda count: -len(count.runs))


async def _extract_objections(context: EngineContext, posts: list[Action]) -> list[str]:
    """Ask the model for the distinct objections that `posts` raise."""
    profile = await context.llm.get_profile("forecast")
    max_count = profile.limits.max_objections
    min_count = select_forecast_strategy(profile).get_min_objection_count(max_count)
    texts = [_format_post(post) for post in _take_fitting_posts(posts, profile)]
    prompt = context.render_prompt(_TEMPLATE, profile, posts=texts, objections=[], most=max_count)

    def constrain_schema(schema: SchemaConstraints) -> None:
        schema["concerns"].limit_count(min_count, max_count).limit_to_phrase(8, ["The", "It"])

    reply = await context.llm.request_reply(
        ModelCall(
            step=build_step_name(context, "ensemble/objections", prompt),
            role="forecast",
            reply_type=ConcernListReply,
            prompt=prompt,
            max_tokens=_OBJECTION_LIST_TOKENS,
            constrain_schema=constrain_schema,
        )
    )
    distinct_objections = {
        normalize_text(text): truncate_text(collapse_whitespace(text), _MAX_OBJECTION_CHARACTERS)
        for text in reply.concerns
        if text
    }
    return list(distinct_objections.values())[:max_count]


async def _match_posts(context: EngineContext, objections: list[str]) -> dict[str, Action]:
    """Return, for each objection that the run raised, the highest-ranked post that raised it."""
    profile = await context.llm.get_profile("forecast")
    posts = _take_fitting_posts(_list_critical_posts(context), profile)
    if not objections or not posts:
        return {}
    texts = [_format_post(post) for post in posts]
    prompt = context.render_prompt(_TEMPLATE, profile, posts=texts, objections=objections)

    def constrain_schema(schema: SchemaConstraints) -> None:
        schema["raised"]["objection"].limit_values([*objections, "none"])
        select_forecast_strategy(profile).constrain_objection_labels(schema["raised"], len(posts))

    reply = await context.llm.request_reply(
        ModelCall(
            step=build_step_name(context, "ensemble/labels", prompt),
            role="forecast",
            reply_type=PostObjectionsReply,
            prompt=prompt,
            max_tokens=_BASE_LABEL_REPLY_TOKENS + _TOKENS_PER_LABEL * len(posts),
            constrain_schema=constrain_schema,
            list_key="raised",
        )
    )
    objections_by_key = {normalize_text(objection): objection for objection in objections}
    matches: dict[str, Action] = {}
    for label in sorted(reply.raised, key=lambda label: label.post):
        key = normalize_text(label.objection)
        if key in objections_by_key and 1 <= label.post <= len(posts):
            matches.setdefault(objections_by_key[key], posts[label.post - 1])
    return matches


def _list_critical_posts(context: EngineContext) -> list[Action]:
    return [post for post in rank_posts(context.state, "crowd") if get_post_side(post) != "for"]


def _take_fitting_posts(posts: Sequence[Action], profile: ModelProfile) -> list[Action]:
    prompt_budget = profile.get_prompt_budget(_RESERVED_REPLY_TOKENS)
    token_budget = min(prompt_budget // 2, profile.limits.objection_post_tokens)
    return take_within_budget(
        posts, token_budget, lambda post: count_tokens(_format_post(post)) + _POST_NUMBER_TOKENS
    )


def _format_post(post: Action) -> str:
    return truncate_text(collapse_whitespace(post.content), _MAX_POST_CHARACTERS)
