"""Polls: a multiple-choice question to the public's segments and to the cast."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from swarmfish_tui.analysis.figures import sample_evenly
from swarmfish_tui.analysis.post_ranking import rank_posts
from swarmfish_tui.domain.calibration import ModelCalibration, compute_share_range
from swarmfish_tui.domain.persona_briefs import shorten_persona
from swarmfish_tui.domain.public import ASCENDING_SIDES, Segment, Shares, compute_weighted_mean
from swarmfish_tui.domain.stance import get_side
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.forecast.calibration import load_calibration
from swarmfish_tui.forecast.opinions import (
    PublicExposure,
    build_step_name,
    estimate_shares,
    render_forecast_prompt,
)
from swarmfish_tui.forecast.public_view import calibration_to_json, get_crowd_result, get_post_side
from swarmfish_tui.forecast.strategies import select_forecast_strategy
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.schema import ModelReply, SchemaConstraints
from swarmfish_tui.util.concurrency import gather_pair, gather_with_limit, run_in_daemon_thread
from swarmfish_tui.util.containers import take_within_budget
from swarmfish_tui.util.text import collapse_whitespace, count_tokens, normalize_text, truncate_text

_MAX_TEXT_CHARACTERS = 400
_BASE_REPLY_TOKENS = 50
_TOKENS_PER_BALLOT = 110


class BallotReply(ModelReply):
    who: str
    choice: str
    reason: str = ""


class BallotsReply(ModelReply):
    ballots: list[BallotReply]


@dataclass(frozen=True, kw_only=True)
class AgentPollAnswer:
    """One agent's answer. The field names are JSON keys."""

    agent_id: str
    name: str
    side: str
    """The agent's side on the proposition."""
    choice: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class PollResult:
    """The answers to one question. `by_segment` is empty if `calibration` withholds numbers."""

    question: str
    options: list[str]
    round: int
    calibration: ModelCalibration
    segments: list[Segment]
    by_segment: list[Shares]
    agent_answers: list[AgentPollAnswer]

    @property
    def overall(self) -> Shares | None:
        """The shares of the whole public, or None if they are withheld."""
        if not self.by_segment:
            return None
        return compute_weighted_mean(self.by_segment, (segment.share for segment in self.segments))

    def to_json(self) -> dict[str, Any]:
        segment_margin = self.calibration.segment_margin
        return {
            "question": self.question,
            "options": self.options,
            "round": self.round,
            **calibration_to_json(self.calibration),
            "overall": self._serialize_shares(self.overall, self.calibration.margin),
            "segments": [
                {**segment.model_dump(), "answers": self._serialize_shares(shares, segment_margin)}
                for segment, shares in zip_longest(self.segments, self.by_segment)
            ],
            "cast": self.agent_answers,
        }

    def _serialize_shares(
        self, shares: Shares | None, margin: float | None
    ) -> list[dict[str, Any]] | None:
        if shares is None:
            return None
        return [
            {
                "option": option,
                "share": round(share, 4),
                "range": compute_share_range(share, margin),
            }
            for option, share in zip(self.options, shares, strict=True)
        ]


async def run_poll(
    context: EngineContext,
    question: str,
    options: list[str],
    as_of: int,
    calibration: ModelCalibration,
) -> PollResult:
    """Poll after round `as_of`. Skip the segments if `calibration` would withhold their shares."""
    context = replace(context, state=context.state.copy_until(as_of))
    public = context.state.public
    segments = public.segments if public else build_population_segments(context)
    exposure = await build_public_exposure(context)
    cast_poll = _poll_cast(context, exposure, question=question, options=options)
    shares_by_segment = []
    if calibration.gives_numbers:
        segment_poll = poll_segments(
            context, exposure, segments=segments, question=question, options=options
        )
        (raw_shares, models), agent_answers = await gather_pair(segment_poll, cast_poll)
        calibration = load_calibration(models)
        if calibration.gives_numbers:
            shares_by_segment = [calibration.shrink_shares(shares) for shares in raw_shares]
    else:
        agent_answers = await cast_poll
    return PollResult(
        question=question,
        options=options,
        round=as_of,
        calibration=calibration,
        segments=segments,
        by_segment=shares_by_segment,
        agent_answers=agent_answers,
    )


async def poll_segments(
    context: EngineContext,
    exposure: PublicExposure,
    *,
    segments: Sequence[Segment],
    question: str,
    options: Sequence[str],
) -> tuple[list[Shares], list[str]]:
    """Return each segment's uncalibrated shares, averaged over option orders, and the models."""
    orders = build_option_orders(len(options), context.config.forecast.option_orders)
    results = await gather_with_limit(
        estimate_shares(
            context,
            step_prefix="poll",
            segments=segments,
            question=question,
            options=[options[index] for index in order],
            exposure=exposure,
        )
        for order in orders
    )
    shares_by_order = [
        [[shares[order.index(index)] for index in range(len(options))] for shares in result.value]
        for order, result in zip(orders, results, strict=True)
    ]
    mean_shares = [
        compute_weighted_mean(estimates, [1] * len(orders))
        for estimates in zip(*shares_by_order, strict=True)
    ]
    return mean_shares, [result.model for result in results]


def build_option_orders(option_count: int, order_count: int) -> list[list[int]]:
    """Return distinct rotations, each followed by its reverse, which cancels position bias."""
    indexes = list(range(option_count))
    orders: list[list[int]] = []
    for start in indexes:
        rotation = indexes[start:] + indexes[:start]
        for order in (rotation, rotation[::-1]):
            if order not in orders:
                orders.append(order)
    return orders[:order_count]


def build_population_segments(context: EngineContext) -> list[Segment]:
    """Return the whole population as one segment."""
    return [Segment(name="Everyone", share=1, description=context.state.meta.scenario.population)]


async def build_public_exposure(context: EngineContext) -> PublicExposure:
    """Collect the events, the posts with the most engagement, and each segment's opinion.

    It reads `context.state` in a thread, so no round may be added to that state meanwhile.
    """
    profile = await context.llm.get_profile("forecast")
    token_budget = profile.limits.situation_post_tokens
    return await run_in_daemon_thread(lambda: _collect_exposure(context.state, token_budget))


def _collect_exposure(state: SimulationState, post_token_budget: int) -> PublicExposure:
    ranked_posts = rank_posts(state, "crowd")
    # Each side's top post comes first, because a poll also reaches people who do not post.
    top_posts_by_side = {get_post_side(post): post for post in reversed(ranked_posts)}
    top_posts = [top_posts_by_side[side] for side in ASCENDING_SIDES if side in top_posts_by_side]
    distinct_posts = {post.id: post for post in (*top_posts, *ranked_posts)}.values()
    lines = (f"{post.agent_name}: {_shorten_text(post.content)}" for post in distinct_posts)
    crowd_result = get_crowd_result(state, state.last_round)
    segment_notes = []
    if state.public and crowd_result:
        segment_notes = [
            f"On the proposition: {against:.0%} against, {in_favor:.0%} for."
            for against, _, in_favor in crowd_result.sides
        ]
    return PublicExposure(
        news=[event.event for event in state.get_events()],
        posts=take_within_budget(lines, post_token_budget, count_tokens),
        standing=segment_notes,
    )


async def _poll_cast(
    context: EngineContext, exposure: PublicExposure, *, question: str, options: Sequence[str]
) -> list[AgentPollAnswer]:
    """Poll the agents. A large cast is sampled evenly in order of stance."""
    profile = await context.llm.get_profile("forecast")
    stances = context.state.get_stances()
    ids_by_stance = sorted(stances, key=lambda agent_id: stances[agent_id])
    indexes = sample_evenly(list(range(len(ids_by_stance))), profile.limits.max_polled_agents)
    agent_ids = [ids_by_stance[index] for index in indexes]
    answers: dict[str, AgentPollAnswer] = {}
    # A valid reply has at least one ballot, so the loop terminates.
    while missing_ids := [agent_id for agent_id in agent_ids if agent_id not in answers]:
        new_answers = await _collect_ballots(
            context, exposure, question=question, options=options, agent_ids=missing_ids
        )
        answers |= {answer.agent_id: answer for answer in new_answers}
    return [answers[agent_id] for agent_id in agent_ids]


async def _collect_ballots(
    context: EngineContext,
    exposure: PublicExposure,
    *,
    question: str,
    options: Sequence[str],
    agent_ids: list[str],
) -> list[AgentPollAnswer]:
    """Make one call, and return the valid answers. They may cover only some of `agent_ids`."""
    state = context.state
    strategy = select_forecast_strategy(await context.llm.get_profile("forecast"))
    handles = state.build_handles()
    stances = state.get_stances()
    cast = [
        (handles[agent], shorten_persona(state.personas[agent]), stances[agent])
        for agent in agent_ids
    ]
    prompt = await render_forecast_prompt(
        context, "forecast-cast-poll.md", exposure, cast=cast, question=question, options=options
    )

    def constrain_schema(schema: SchemaConstraints) -> None:
        polled_handles = [handles[agent_id] for agent_id in agent_ids]
        ballots = schema["ballots"].limit_count(len(agent_ids), len(agent_ids))
        ballots["who"].limit_values(polled_handles)
        ballots["choice"].limit_values(options)
        ballots["reason"].limit_sentences(1, ["I"])
        strategy.constrain_ballots(ballots, polled_handles)

    def parse_answers(reply: BallotsReply) -> list[AgentPollAnswer]:
        options_by_key = {normalize_text(option): option for option in options}
        valid_ballots = {
            normalize_text(ballot.who): ballot
            for ballot in reply.ballots
            if normalize_text(ballot.choice) in options_by_key
        }
        answers = [
            AgentPollAnswer(
                agent_id=agent_id,
                name=handles[agent_id],
                side=get_side(stances[agent_id]),
                choice=options_by_key[normalize_text(ballot.choice)],
                reason=_shorten_text(ballot.reason),
            )
            for agent_id in agent_ids
            if (ballot := valid_ballots.get(normalize_text(handles[agent_id])))
        ]
        if not answers:
            raise ValueError("each ballot needs a listed name, and one option word for word")
        return answers

    ballot_tokens = _TOKENS_PER_BALLOT + max(map(count_tokens, options))
    call = ModelCall(
        step=build_step_name(context, "poll/cast", prompt),
        role="forecast",
        reply_type=BallotsReply,
        prompt=prompt,
        max_tokens=_BASE_REPLY_TOKENS + len(agent_ids) * ballot_tokens,
        constrain_schema=constrain_schema,
        validate_reply=parse_answers,
        list_key="ballots",
        is_creative=True,
    )
    return parse_answers(await context.llm.request_reply(call))


def _shorten_text(text: str) -> str:
    return truncate_text(collapse_whitespace(text), _MAX_TEXT_CHARACTERS)
