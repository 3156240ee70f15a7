"""Ranking posts by the response that they received."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from swarmfish_tui.domain.actions import Action, ActionKind
from swarmfish_tui.domain.state import SimulationState

type RankingCriterion = Literal["responses", "crowd", "weighted"]

_RESPONSE_WEIGHTS: dict[ActionKind | None, int] = {"share": 3, "reply": 2, "react": 1}
_PARENT_RESPONSE_WEIGHT = 0.25


def rank_posts(
    state: SimulationState, criterion: RankingCriterion = "responses", as_of: int | None = None
) -> list[Action]:
    """Return the public posts up to round `as_of`, best first. Ties stay in posting order.

    - `responses`: by the number of responses from the cast, then the latest round.
    - `crowd`: by the crowd's likes and shares, then as for `responses`.
    - `weighted`: a share counts 3, a reply 2 and a reaction 1. Includes posts without text.

    Prompts and resume keys depend on these orders.
    """

    def compute_score(post: Action) -> tuple[int, ...]:
        responses = state.get_responses(post.id, as_of)
        if criterion == "weighted":
            return (sum(_RESPONSE_WEIGHTS.get(response.kind, 0) for response in responses),)
        if criterion == "crowd":
            return state.get_engagement(post, as_of).engagement_count, len(responses), post.round
        return len(responses), post.round

    posts = [
        action
        for record in state.get_rounds(as_of)
        for action in record.actions
        if action.is_post and (criterion == "weighted" or action.content)
    ]
    return sorted(posts, key=compute_score, reverse=True)


def rank_round_posts(actions: Sequence[Action]) -> list[Action]:
    """Return the posts among one round's `actions`, by responses to them and to their parents."""
    response_counts = Counter(action.parent_id for action in actions if action.parent_id)

    def compute_score(post: Action) -> float:
        parent_count = response_counts[post.parent_id or ""]
        return response_counts[post.id] + parent_count * _PARENT_RESPONSE_WEIGHT

    return sorted((action for action in actions if action.is_post), key=compute_score, reverse=True)
