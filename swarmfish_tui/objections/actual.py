"""Comparing the list with real reactions. The list itself is not changed."""

from collections import defaultdict
from collections.abc import Sequence

from swarmfish_tui.domain.actual_reactions import ActualComparison, RaisedObjection
from swarmfish_tui.domain.events import Progress
from swarmfish_tui.domain.objections import HistoryComment
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.objections.matching import Comment, MatchRequest, split_into_batches
from swarmfish_tui.objections.strategies import select_matcher

MAX_COMPARED_REACTIONS = 600


def _sample_reactions(reactions: Sequence[HistoryComment]) -> list[HistoryComment]:
    """Return all of `reactions` or, past the limit, an evenly spaced sample."""
    count = min(len(reactions), MAX_COMPARED_REACTIONS)
    return [reactions[index * len(reactions) // count] for index in range(count)]


async def compare_reactions(
    context: EngineContext, all_reactions: Sequence[HistoryComment]
) -> ActualComparison:
    """Match the reactions, or a sample of them, to the list.

    Batches are sequential, so that a missed objection is stated once.
    """
    reactions = _sample_reactions(all_reactions)
    listed = context.state.objections
    combined = listed.model_copy(deep=True)
    profile = await context.llm.get_profile("objections")
    matcher = select_matcher(context, profile, "objections")
    comments = [Comment(id=str(index), text=item.text) for index, item in enumerate(reactions)]
    list_key = compute_fingerprint(profile.name, sorted(item.id for item in listed.objections))
    batches = split_into_batches(comments, profile)
    comment_ids: dict[str, list[str]] = defaultdict(list)
    draft = context.store.read_seed().text
    for index, batch in enumerate(batches):
        context.emit_event(Progress("actual", "Reading the reactions", index, len(batches)))
        request = MatchRequest(
            step=f"actual/{list_key}/{combined.last_number}",
            comments=batch,
            objections=combined.objections,
            draft=draft,
        )
        result = await matcher.match_comments(request)
        for objection_id, raising_ids in result.comment_ids.items():
            comment_ids[objection_id] += raising_ids
        for objection, raising_ids in result.new_objections:
            comment_ids[combined.add_objection(objection).id] = raising_ids
    caught = []
    missed: list[RaisedObjection] = []
    for objection in sorted(combined.objections, key=lambda item: -len(comment_ids[item.id])):
        raising = [reactions[int(item)] for item in dict.fromkeys(comment_ids[objection.id])]
        if not raising:
            continue
        if listed_objection := listed.find_objection(objection.id):
            caught.append(RaisedObjection(objection=listed_objection, reactions=raising))
        else:
            rank = len(missed) + 1
            renumbered = objection.model_copy(update={"id": f"missed-{rank}", "rank": rank})
            missed.append(RaisedObjection(objection=renumbered, reactions=raising))
    return ActualComparison(
        sim_id=context.state.meta.sim_id,
        reaction_count=len(all_reactions),
        compared_count=len(reactions),
        caught=caught,
        missed=missed,
        never_raised=[item for item in listed.open_objections if not comment_ids[item.id]],
    )
