"""Ranking, selecting and formatting the posts that a cohort sees."""

import random
from collections import Counter

import pytest

from swarmfish_tui.domain.public import CrowdRoundResult, Engagement
from swarmfish_tui.simulation.transcript import count_action_tokens, format_action
from tests.simulation.builders import add_round, build_action, build_round_context, build_state

LARGE_CAST = {f"Agent {index}": 0.0 for index in range(40)}


def select_visible_ids(state, agent_id, *, token_budget=10_000, random_seed=0):
    feed = build_round_context(state).feed
    actions = feed.select_visible_actions([agent_id], token_budget, random.Random(random_seed))
    return [action.id for action in actions]


def build_history(state, agent_id, visible_actions=(), *, include_ids=True):
    return build_round_context(state).feed.build_history(
        [agent_id],
        list(visible_actions),
        token_budget=1_000,
        include_ids=include_ids,
        max_threads=3,
    )


def build_large_state(*extra_actions):
    state = build_state(LARGE_CAST)
    posts = [
        build_action(f"1-{index}", name, "word " * 40) for index, name in enumerate(LARGE_CAST)
    ]
    add_round(state, *posts, *extra_actions)
    return state


def build_engaged_state():
    """Return a state in which the crowd engaged with Ana's post twice as much as with Ben's."""
    state = build_state()
    engagement = {"act-1-1": Engagement(likes=10), "act-1-2": Engagement(likes=5)}
    posts = [build_action(f"1-{index}", name) for index, name in enumerate(state.personas, 1)]
    add_round(state, *posts, crowd=CrowdRoundResult.model_construct(engagement=engagement))
    return state


def test_responses_and_recency_raise_the_score():
    state = build_state()
    add_round(state, build_action("1-1", "Ana"), build_action("1-2", "Ben"))
    add_round(state, build_action("2-1", "Cy", kind="reply", in_reply_to="act-1-2"))
    feed = build_round_context(state).feed
    scores = {post_id: feed.compute_post_score(post) for post_id, post in state.actions.items()}
    assert scores["act-1-2"] == scores["act-1-1"] + 1
    assert scores["act-2-1"] == scores["act-1-1"] + 2


def test_crowd_engagement_raises_the_score():
    state = build_engaged_state()
    feed = build_round_context(state).feed
    scores = [feed.compute_post_score(post) for post in state.actions.values()]
    assert [score - scores[-1] for score in scores] == [6, 3, 0, 0]


@pytest.mark.parametrize(("include_ids", "expected"), [(True, ["1-1", "1-2"]), (False, [])])
def test_trending_posts_are_listed_only_by_id(include_ids, expected):
    state = build_engaged_state()
    visible_actions = reversed(state.actions.values())
    assert (
        build_history(state, "Ana", visible_actions, include_ids=include_ids).spreading == expected
    )


def test_a_small_cast_sees_all_public_actions_of_two_rounds():
    state = build_state()
    add_round(state, build_action("1-1", "Ana"))
    add_round(state, build_action("2-1", "Ana"), build_action("2-2", "Ben", kind="dm", target="Cy"))
    add_round(state, build_action("3-1", "Cy", "agree", kind="react", in_reply_to="act-2-1"))
    assert select_visible_ids(state, "Cy") == ["act-2-1", "act-3-1"]


@pytest.mark.parametrize(("token_budget", "expected_max"), [(300, 300), (10_000, 1_500)])
def test_a_large_casts_feed_fills_a_bounded_budget(token_budget, expected_max):
    state = build_large_state()
    post_ids = select_visible_ids(state, "Agent 0", token_budget=token_budget)
    token_count = sum(count_action_tokens(state.actions[post_id]) for post_id in post_ids)
    assert expected_max - 100 < token_count <= expected_max


def test_a_post_addressed_to_the_cohort_is_always_visible():
    state = build_large_state(build_action("1-99", "Agent 1", kind="reply", target="Agent 0"))
    for random_seed in range(20):
        post_ids = select_visible_ids(state, "Agent 0", token_budget=150, random_seed=random_seed)
        assert "act-1-99" in post_ids


def test_sampling_favors_the_most_answered_post_without_excluding_others():
    reactions = [
        build_action(f"1-{100 + index}", name, "like", kind="react", in_reply_to="act-1-7")
        for index, name in enumerate(LARGE_CAST)
    ]
    state = build_large_state(*reactions)
    counts = Counter()
    for random_seed in range(30):
        counts.update(
            select_visible_ids(state, "Agent 0", token_budget=300, random_seed=random_seed)
        )
    assert counts.most_common(1)[0][0] == "act-1-7"
    assert len(counts) > 20


@pytest.mark.parametrize(("agent_id", "expected_count"), [("Ana", 1), ("Ben", 1), ("Cy", 0)])
def test_a_direct_message_is_visible_only_to_its_two_agents(agent_id, expected_count):
    state = build_state()
    add_round(state, build_action("1-1", "Ana", kind="dm", target="Ben"))
    assert len(build_history(state, agent_id).private) == expected_count


def test_the_parent_of_a_visible_reply_is_quoted():
    state = build_state()
    reply = build_action("2-1", "Ben", kind="reply", in_reply_to="act-1-1")
    add_round(state, build_action("1-1", "Ana", "The root."))
    add_round(state, reply)
    assert build_history(state, "Cy", [reply]).threads == ["[1-1] Ana: The root."]


@pytest.mark.parametrize(
    ("kind", "include_ids", "expected"),
    [
        ("post", True, "[2-1] Ben: No."),
        ("reply", True, "[2-1] Ben re 1-1: No."),
        ("reply", False, "Ben to Ana: No."),
        ("share", False, "Ben shares Ana: No."),
        ("dm", True, "[2-1] Ben privately to Ana: No."),
    ],
)
def test_format_action(kind, include_ids, expected):
    action = build_action("2-1", "Ben", "No.\n", kind=kind, in_reply_to="act-1-1", target="Ana")
    assert format_action(action, {"Ana": "Ana"}, include_ids=include_ids) == expected
