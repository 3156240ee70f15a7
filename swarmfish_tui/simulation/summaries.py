"""A round's summary: figures that code computes at commit, and text that the model adds later."""

from collections import Counter

from swarmfish_tui.domain.actions import RoundRecord
from swarmfish_tui.domain.errors import ContentRefusedError, InvalidReplyError
from swarmfish_tui.domain.events import Notice
from swarmfish_tui.domain.refusals import is_refusal
from swarmfish_tui.domain.stance import get_side
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.domain.summary import AgentGroup, AgentSentiment, RoundSummary
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.limiter import CallPriority
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.simulation.replies import SummaryReply
from swarmfish_tui.simulation.strategies import select_summary_strategy
from swarmfish_tui.simulation.transcript import (
    MAX_ROUND_TRANSCRIPT_TOKENS,
    format_transcript,
    select_public_actions,
)
from swarmfish_tui.util.text import collapse_whitespace, truncate_text

_MIN_NOTABLE_SHIFT = 0.05
_MOMENTUM_LABELS = {"rising": "toward support", "falling": "toward opposition", "stable": "steady"}
_MAX_LISTED_ITEMS = 5
# For a larger cast, `sentiment_map` lists only the agents whose stance changed.
_MAX_FULLY_LISTED_CAST_SIZE = 100
_INSTRUCTION_TOKENS = 700
_MIN_TRANSCRIPT_TOKENS = 400
_REPLY_TOKENS = 500
_MAX_HEADLINE_LENGTH = 160


def compute_summary(state: SimulationState, round_record: RoundRecord) -> RoundSummary:
    """Return the round's computed figures, in a summary that is pending its text."""
    handles = state.build_handles()
    previous_stances = state.get_stances(round_record.round - 1)
    stances = state.get_stances(round_record.round)
    shifts = {agent_id: stances[agent_id] - previous_stances[agent_id] for agent_id in stances}
    mean_shift = sum(shifts.values()) / max(1, len(shifts))
    thread_counts: Counter[str] = Counter()
    alliances: list[AgentGroup] = []
    conflicts: list[AgentGroup] = []
    for action in round_record.actions:
        parent = state.actions.get(action.parent_id or "")
        if parent is None or action.kind == "dm":
            continue
        if action.kind == "reply":
            thread_counts[state.find_thread_root(action).id] += 1
        agent_ids = [action.agent_id, parent.agent_id]
        sides = {get_side(stances.get(agent_id, 0.0)) for agent_id in agent_ids}
        if "undecided" not in sides and action.agent_id != parent.agent_id:
            names = [handles.get(agent_id, agent_id) for agent_id in agent_ids]
            groups = alliances if len(sides) == 1 else conflicts
            groups.append(AgentGroup(agents=names, basis=action.id))
    return RoundSummary(
        round=round_record.round,
        overall_momentum=_MOMENTUM_LABELS[_classify_shift(mean_shift)],
        sentiment_map={
            handles[agent_id]: AgentSentiment(
                sentiment=stances[agent_id], direction=_classify_shift(shift)
            )
            for agent_id, shift in shifts.items()
            if shift or len(shifts) <= _MAX_FULLY_LISTED_CAST_SIZE
        },
        alliances=alliances[:_MAX_LISTED_ITEMS],
        conflicts=conflicts[:_MAX_LISTED_ITEMS],
        active_threads=[root_id for root_id, _ in thread_counts.most_common(_MAX_LISTED_ITEMS)],
        pending=True,
    )


async def generate_summary_text(context: EngineContext, summary: RoundSummary) -> RoundSummary:
    """Return `summary` with the model's text, or unchanged and pending if the call fails."""
    state = context.state
    profile = await context.llm.get_profile("round_summary")
    strategy = select_summary_strategy(profile)
    round_record = state.rounds[summary.round]
    if not select_public_actions(round_record, MAX_ROUND_TRANSCRIPT_TOKENS):
        # A model would invent an argument.
        return summary.model_copy(update={"headline": "Nobody posted", "pending": False})

    def build_prompt(token_budget: int) -> Prompt:
        transcript_tokens = max(_MIN_TRANSCRIPT_TOKENS, token_budget - _INSTRUCTION_TOKENS)
        actions = select_public_actions(round_record, transcript_tokens)
        lines = format_transcript(
            state, actions, state.build_handles(), include_ids=strategy.includes_post_ids
        )
        return context.render_prompt(
            "round-summary.md",
            profile,
            played=round_record,
            lines=lines,
            previous=state.summaries.get(summary.round - 1),
        )

    call = ModelCall(
        step=f"round-{summary.round}/summary",
        role="round_summary",
        reply_type=SummaryReply,
        prompt=build_prompt,
        max_tokens=_REPLY_TOKENS,
        constrain_schema=lambda schema: strategy.constrain_summary(schema, state, round_record),
        validate_reply=_validate_reply,
        is_creative=True,
        priority=CallPriority.BACKGROUND,
    )
    try:
        reply = await context.llm.request_reply(call)
    except (InvalidReplyError, ContentRefusedError) as error:
        context.emit_event(Notice(f"{error}. The next run asks again.", "warning"))
        return summary
    completed = summary.model_copy()
    completed.headline = truncate_text(collapse_whitespace(reply.headline), _MAX_HEADLINE_LENGTH)
    completed.key_events = reply.key_events
    completed.emerging_themes = reply.themes
    completed.narrative = reply.narrative
    completed.pending = False
    return completed


def _classify_shift(shift: float) -> str:
    if abs(shift) < _MIN_NOTABLE_SHIFT:
        return "stable"
    return "rising" if shift > 0 else "falling"


def _validate_reply(reply: SummaryReply) -> None:
    if not reply.headline or is_refusal(reply.headline):
        raise ValueError("`headline` must say what happened in the round")
