"""Planning the order, action types and targets of a cohort's turns."""

import random
from collections import Counter
from itertools import pairwise

import pytest

from swarmfish_tui.simulation.activation import split_into_cohorts
from swarmfish_tui.simulation.turn_planning import TurnPlanner
from tests.simulation.builders import (
    STANCES,
    add_round,
    build_action,
    build_round_context,
    build_state,
)

SAMPLE_COUNT = 100


@pytest.fixture
def state():
    """A state in which every agent has posted once."""
    state = build_state()
    add_round(state, *(build_action(f"1-{index}", name) for index, name in enumerate(STANCES, 1)))
    return state


def sample_rounds(state, event=None):
    """Return the next round's plans for each of many random seeds."""
    round_context = build_round_context(state, event=event)
    posts = [action for action in state.actions.values() if action.is_post]
    return [
        TurnPlanner(round_context, posts, random.Random(random_seed)).plan_turns(
            round_context.active_agents
        )
        for random_seed in range(SAMPLE_COUNT)
    ]


def sample_plans(state, event=None):
    return [plan for plans in sample_rounds(state, event) for plan in plans]


def test_plans_depend_only_on_the_random_seed(state):
    assert sample_rounds(state) == sample_rounds(state)


def test_every_agent_has_one_plan(state):
    for plans in sample_rounds(state):
        assert sorted(plan.handle for plan in plans) == sorted(STANCES)


def test_consecutive_speakers_are_on_different_sides(state):
    for plans in sample_rounds(state):
        assert all(earlier.side != later.side for earlier, later in pairwise(plans))


def test_the_first_round_has_only_posts_and_replies():
    assert {plan.kind for plan in sample_plans(build_state())} == {"post", "reply"}


def test_the_first_round_is_mostly_posts():
    counts = Counter(plan.kind for plan in sample_plans(build_state()))
    assert counts["post"] > 5 * counts["reply"]


def test_an_event_round_has_no_reactions(state):
    assert "react" not in {plan.kind for plan in sample_plans(state, event="A recall")}


def test_only_an_agent_with_nothing_to_say_reacts_or_passes(state):
    state.personas["Ana"].type = "media"
    state.personas["Cy"].persona.concerns = ["First point.", "Second point.", "Third point."]
    add_round(state, build_action("2-1", "Di", kind="reply", in_reply_to="act-1-2", target="Ben"))
    assert {plan.handle for plan in sample_plans(state) if plan.kind in ("react", None)} == {"Di"}


def test_a_concern_that_a_turn_covered_is_not_planned(state):
    state.personas["Ana"].persona.concerns = ["First point.", "Some words!", "Third point."]
    concerns = {plan.concern for plan in sample_plans(state) if plan.handle == "Ana"}
    assert concerns == {"Third point."}


def test_the_first_three_responses_have_different_targets():
    stances = {f"Agent {index}": 0.8 if index % 2 else -0.8 for index in range(8)}
    state = build_state(stances)
    add_round(state, *(build_action(f"1-{index}", name) for index, name in enumerate(stances, 1)))
    for plans in sample_rounds(state):
        target_ids = [plan.target_post.id for plan in plans if plan.target_post][:3]
        assert len(set(target_ids)) == len(target_ids)


def test_a_reply_in_the_first_round_answers_the_preceding_post():
    for plans in sample_rounds(build_state()):
        for preceding, plan in pairwise(plans):
            if plan.kind == "reply":
                assert preceding.kind == "post"
                assert plan.target_handle == preceding.handle


def test_only_later_speakers_pass(state):
    rounds = sample_rounds(state)
    assert all(plans[0].option for plans in rounds)
    assert any(plan.option is None for plans in rounds for plan in plans)


def test_an_event_round_opens_with_a_post_about_the_event(state):
    for plans in sample_rounds(state, event="A recall"):
        assert "breaking event" in plans[0].template.aim


def test_nobody_passes_in_an_event_round(state):
    assert all(plan.option for plan in sample_plans(state, event="A recall"))


def test_an_agent_never_targets_itself(state):
    assert all(plan.target_handle != plan.handle for plan in sample_plans(state))


def test_an_agent_does_not_answer_the_same_post_again(state):
    add_round(state, build_action("2-1", "Ana", kind="reply", in_reply_to="act-1-2", target="Ben"))
    targets = [plan.target_post for plan in sample_plans(state) if plan.handle == "Ana"]
    assert state.actions["act-1-2"] not in targets


@pytest.mark.parametrize(("kind", "prefers_allies"), [("reply", False), ("share", True)])
def test_the_action_kind_decides_which_side_is_targeted(state, kind, prefers_allies):
    counts = Counter(plan.agrees_with_target for plan in sample_plans(state) if plan.kind == kind)
    assert counts[prefers_allies] > 4 * counts[not prefers_allies]


@pytest.mark.parametrize(
    ("agents", "max_size", "expected"),
    [("", 3, []), ("abc", 3, ["abc"]), ("abcd", 3, ["ac", "bd"]), ("abcde", 2, ["ad", "be", "c"])],
)
def test_cohorts_are_assigned_round_robin(agents, max_size, expected):
    assert ["".join(cohort) for cohort in split_into_cohorts(list(agents), max_size)] == expected
