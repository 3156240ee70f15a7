"""Estimates of how each segment would answer a question. One call covers all segments."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from swarmfish_tui.domain.public import Segment, Shares, normalize_weights
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.forecast.strategies import select_forecast_strategy
from swarmfish_tui.llm.call import CallResult, ModelCall
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.schema import ModelReply, SchemaConstraints
from swarmfish_tui.util.text import normalize_text

_RESERVED_REPLY_TOKENS = 1_000
_BASE_REPLY_TOKENS = 60
_TOKENS_PER_OPTION = 6


class SegmentSharesReply(ModelReply):
    group: str = ""
    why: str = ""
    percent: list[float]


class OpinionSharesReply(ModelReply):
    answers: list[SegmentSharesReply]


@dataclass(frozen=True, kw_only=True)
class PublicExposure:
    """What the public has read besides the announcement.

    Templates receive it as `situation`, so the field names must not change.
    """

    news: Sequence[str] = ()
    posts: Sequence[str] = ()
    standing: Sequence[str] = ()
    """A sentence per segment that gives its current opinion."""


def build_step_name(context: EngineContext, prefix: str, prompt: Prompt) -> str:
    """Return a journal step that is the same for the same prompt and forecast model."""
    return f"{prefix}/{compute_fingerprint(prompt.text, context.llm.get_spec('forecast').name)}"


async def render_forecast_prompt(
    context: EngineContext, template: str, exposure: PublicExposure, **variables: Any
) -> Prompt:
    """Render `template` with the variables that `_public.md` needs."""
    profile = await context.llm.get_profile("forecast")
    return context.render_prompt(
        template,
        profile,
        situation=exposure,
        population=context.state.meta.scenario.population,
        room=profile.get_prompt_budget(_RESERVED_REPLY_TOKENS),
        **variables,
    )


async def estimate_shares(
    context: EngineContext,
    *,
    step_prefix: str,
    segments: Sequence[Segment],
    question: str,
    options: Sequence[str],
    exposure: PublicExposure,
) -> CallResult[list[Shares]]:
    """Return one distribution over `options` for each of `segments`, in the same order."""
    profile = await context.llm.get_profile("forecast")
    segment_names = [segment.name for segment in segments]
    prompt = await render_forecast_prompt(
        context, "forecast-shares.md", exposure, groups=segments, question=question, options=options
    )

    def constrain_schema(schema: SchemaConstraints) -> None:
        answers = schema["answers"].limit_count(len(segments), len(segments))
        answers["group"].limit_values(segment_names)
        answers["percent"].limit_count(len(options), len(options))
        select_forecast_strategy(profile).constrain_shares(answers, segment_names)

    def parse_reply(reply: OpinionSharesReply) -> list[Shares]:
        return parse_segment_shares(reply, segment_names, len(options))

    segment_tokens = profile.limits.reply_tokens_per_segment + _TOKENS_PER_OPTION * len(options)
    result = await context.llm.request_result(
        ModelCall(
            step=build_step_name(context, step_prefix, prompt),
            role="forecast",
            reply_type=OpinionSharesReply,
            prompt=prompt,
            max_tokens=_BASE_REPLY_TOKENS + len(segments) * segment_tokens,
            constrain_schema=constrain_schema,
            validate_reply=parse_reply,
        )
    )
    return CallResult(value=parse_reply(result.value), model=result.model)


def parse_segment_shares(
    reply: OpinionSharesReply, segment_names: Sequence[str], option_count: int
) -> list[Shares]:
    """Return normalized shares in the order of `segment_names`, or raise ValueError."""
    answers_by_key = {normalize_text(answer.group): answer for answer in reply.answers}
    keys = map(normalize_text, segment_names)
    answers = [answers_by_key[key] for key in keys if key in answers_by_key]
    if not answers and len(reply.answers) == len(segment_names):
        answers = reply.answers  # The model translated or shortened every name: match by position.
    if len(answers) < len(segment_names):
        raise ValueError(f"`answers` must cover {'; '.join(segment_names)}")
    for answer in answers:
        is_in_range = all(0 <= value <= 100 for value in answer.percent)
        if len(answer.percent) != option_count or not is_in_range or not any(answer.percent):
            raise ValueError(f"each `percent` must be {option_count} numbers that add up to 100")
    return [normalize_weights(answer.percent) for answer in answers]
