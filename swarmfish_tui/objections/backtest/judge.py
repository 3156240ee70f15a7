"""Deciding which items of an arm anticipate each real objection."""

import random
from collections.abc import Sequence
from itertools import batched

from swarmfish_tui.config.models import Role
from swarmfish_tui.domain.objections import Objection
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.objections.backtest.cases import ObjectionCase
from swarmfish_tui.objections.matching import Comment, MatchRequest, split_into_batches
from swarmfish_tui.objections.strategies import select_matcher

JUDGE_ROLE: Role = "report"
_MAX_ITEMS_PER_CALL = 40


async def judge_items(
    context: EngineContext, case: ObjectionCase, items: Sequence[str]
) -> list[list[int]]:
    """Return, for each real objection, the indexes of the `items` that match it.

    The judge sees the items in random order, and nothing that names their arm.
    """
    profile = await context.llm.get_profile(JUDGE_ROLE)
    matcher = select_matcher(context, profile, JUDGE_ROLE)
    comments = [
        Comment(id=str(index), text=real.text) for index, real in enumerate(case.objections)
    ]
    rng = random.Random(compute_fingerprint(list(items)))
    matches: list[list[int]] = [[] for _ in comments]
    shuffled_indexes = rng.sample(range(len(items)), len(items))
    for item_indexes in batched(shuffled_indexes, _MAX_ITEMS_PER_CALL, strict=False):
        indexes_by_id = {f"obj-{number}": index for number, index in enumerate(item_indexes, 1)}
        objections = [Objection(id=key, text=items[index]) for key, index in indexes_by_id.items()]
        texts = [objection.text for objection in objections]
        for batch in split_into_batches(comments, profile):
            request = MatchRequest(
                step=f"judge/{compute_fingerprint(profile.name, texts)}",
                comments=batch,
                objections=objections,
                draft=case.announcement,
                finds_new=False,
            )
            result = await matcher.match_comments(request)
            for objection_id, comment_ids in result.comment_ids.items():
                for comment_id in comment_ids:
                    matches[int(comment_id)].append(indexes_by_id[objection_id])
    return [sorted(indexes) for indexes in matches]
