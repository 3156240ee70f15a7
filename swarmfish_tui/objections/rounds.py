"""Adding what a round raised to the list."""

from swarmfish_tui.domain.errors import ContentRefusedError, InvalidReplyError
from swarmfish_tui.domain.events import Notice, ObjectionAdded, ObjectionsChanged
from swarmfish_tui.domain.objections import Objection, ObjectionList
from swarmfish_tui.domain.stance import get_side
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.objections.matching import (
    Comment,
    MatchRequest,
    MatchResult,
    split_into_batches,
)
from swarmfish_tui.objections.strategies import select_matcher
from swarmfish_tui.util.text import normalize_text


def needs_matching(state: SimulationState, round_number: int) -> bool:
    """Return whether the simulation has a list that lacks this round."""
    return state.objections.is_complete and round_number not in state.objections.matched_rounds


async def match_round(context: EngineContext, round_number: int) -> None:
    """Match every post and direct message of a round to the list, and add new objections.

    This is not part of the summary call, because agents read summaries and this reads messages.
    Batches are sequential, so that a later one sees what an earlier one added.
    """
    state = context.state
    profile = await context.llm.get_profile("round_summary")
    matcher = select_matcher(context, profile, "round_summary")
    batches = split_into_batches(_list_comments(state, round_number), profile)
    for batch in batches or [[]]:
        result = MatchResult()
        if batch:
            request = MatchRequest(
                step=f"round-{round_number}/objections",
                comments=batch,
                objections=state.objections.objections,
                draft=state.meta.announcement,
            )
            try:
                result = await matcher.match_comments(request)
            except (InvalidReplyError, ContentRefusedError) as error:
                context.emit_event(Notice(f"{error}. The next run asks again.", "warning"))
                return
        with context.store.objections.edit_list() as objection_list:
            added = _apply_result(objection_list, result, round_number)
            if not batches or batch is batches[-1]:
                objection_list.matched_rounds.append(round_number)
        state.objections = objection_list
        for objection in added:
            context.emit_event(ObjectionAdded(objection))
        context.emit_event(ObjectionsChanged())


def _list_comments(state: SimulationState, round_number: int) -> list[Comment]:
    comments = []
    for action in state.rounds[round_number].actions:
        if action.content and action.kind != "react":
            persona = state.personas.get(action.agent_id)
            comment = Comment(
                id=action.id,
                text=action.content,
                author=(persona.persona.role if persona else "") or action.agent_name,
                is_supportive=get_side(action.stated_stance or 0.0) == "for",
            )
            comments.append(comment)
    return comments


def _apply_result(
    objection_list: ObjectionList, result: MatchResult, round_number: int
) -> list[Objection]:
    """Apply `result`, and return the objections that it added. Applying it twice is harmless."""
    for objection_id, action_ids in result.comment_ids.items():
        if objection := objection_list.find_objection(objection_id):
            _add_action_ids(objection, action_ids)
    by_text = {normalize_text(item.text): item for item in objection_list.objections}
    added = []
    for objection, action_ids in result.new_objections:
        key = normalize_text(objection.text)
        if key not in by_text:
            objection.origin = round_number
            by_text[key] = objection_list.add_objection(objection)
            added.append(objection)
        _add_action_ids(by_text[key], action_ids)
    return added


def _add_action_ids(objection: Objection, action_ids: list[str]) -> None:
    objection.action_ids = list(dict.fromkeys(objection.action_ids + action_ids))
