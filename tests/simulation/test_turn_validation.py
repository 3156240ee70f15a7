"""Converting a model's turns to actions, with each turn strategy."""

import pytest

from swarmfish_tui.simulation.strategies import ConstrainedTurnStrategy, StandardTurnStrategy
from swarmfish_tui.simulation.turn_planning import TurnPlan
from swarmfish_tui.simulation.turn_validation import TurnValidator
from tests.simulation.builders import add_round, build_action, build_round_context, build_state

EARLIER_TEXT = "The new price is far too high for us."
VALID_TURN = {"who": "Ana", "do": "post", "say": "It pays for repairs.", "stance": 0.5}


@pytest.fixture
def round_context():
    state = build_state()
    add_round(
        state,
        build_action("1-1", "Ben", EARLIER_TEXT),
        build_action("1-2", "Cy", "A secret.", kind="dm", target="Di"),
    )
    return build_round_context(state)


def build_plan(round_context, name, **fields):
    persona = round_context.state.personas[name]
    return TurnPlan(persona=persona, handle=name, stance=round_context.stances[name], **fields)


@pytest.fixture
def validator(round_context):
    plans = [build_plan(round_context, name) for name in ("Ana", "Ben")]
    return TurnValidator(round_context, StandardTurnStrategy(), plans=plans)


def create_constrained_validator(round_context, kind, **fields):
    """Return a validator that expects one turn from Ana, of the planned `kind`."""
    option = next(item for item in round_context.action_options.values() if item.kind == kind)
    plan = build_plan(round_context, "Ana", option=option, **fields)
    return TurnValidator(round_context, ConstrainedTurnStrategy(), plans=[plan])


def test_a_valid_turn_becomes_an_action(validator):
    action = validator.validate_turn(VALID_TURN | {"who": "ANA", "say": "Ben is wrong."})
    assert validator.accepted_actions == [action]
    assert action.id == "act-2-1"
    assert action.action.sentiment == 0.5
    assert action.action.mentions == ["Ben"]
    assert action.internal_state.opinion_shift == -0.3


def test_a_pass_does_not_change_the_stance(validator):
    action = validator.validate_turn(VALID_TURN | {"do": "Pass"})
    assert action.action is None
    assert action.internal_state.opinion_shift == 0


@pytest.mark.parametrize("target", ["1-1", "[1-1]", "#1-1", "act-1-1", "Ben", "ben"])
def test_a_reply_targets_a_post_by_reference_or_by_author(validator, target):
    action = validator.validate_turn(VALID_TURN | {"do": "reply", "to": target})
    assert action.parent_id == "act-1-1"
    assert action.target_id == "Ben"


def test_an_authors_name_targets_their_post_in_the_same_reply(validator):
    post = validator.validate_turn(VALID_TURN | {"who": "Ben"})
    assert validator.validate_turn(VALID_TURN | {"do": "reply", "to": "Ben"}).parent_id == post.id


@pytest.mark.parametrize("target", ["Ben", "1-1"])
def test_a_direct_message_targets_an_agent_by_name_or_by_post(validator, target):
    assert validator.validate_turn(VALID_TURN | {"do": "dm", "to": target}).target_id == "Ben"


def test_a_reaction_is_normalized(validator):
    action = validator.validate_turn(VALID_TURN | {"do": "react", "to": "1-1", "say": "Agree!"})
    assert action.content == "agree"


@pytest.mark.parametrize(
    ("overrides", "expected_error"),
    [
        ({"who": "Cy"}, "has no turn here"),
        ({"stance": 3}, "from -1 to 1"),
        ({"do": "dance"}, "`do` must be one of"),
        ({"say": ""}, "`say` is empty"),
        ({"say": "I'm sorry, but I can't help with that."}, "is a refusal"),
        ({"do": "reply", "to": "9-9"}, "must be the id of a post"),
        ({"do": "reply", "to": "1-2"}, "must be the id of a post"),
        ({"do": "react", "to": "1-1", "say": "meh"}, "a reaction's `say`"),
        ({"do": "dm", "to": "Ana"}, "someone else"),
        ({"do": "dm", "to": "Nobody"}, "someone else"),
    ],
)
def test_an_invalid_turn_is_rejected_and_stays_pending(validator, overrides, expected_error):
    assert validator.validate_turn(VALID_TURN | overrides) is None
    assert expected_error in validator.errors[0]
    assert validator.find_pending_plan("Ana") is not None


def test_an_agents_second_turn_is_rejected(validator):
    validator.validate_turn(VALID_TURN)
    assert validator.validate_turn(VALID_TURN) is None


def test_the_standard_strategy_accepts_a_repeat(validator):
    assert validator.validate_turn(VALID_TURN | {"say": EARLIER_TEXT}) is not None


@pytest.mark.parametrize(
    ("text", "is_repeat"),
    [
        (EARLIER_TEXT, True),
        ("The new price is far too high, I think.", True),
        ("The new price pays for the repairs that we need.", False),
    ],
)
def test_the_constrained_strategy_rejects_a_repeat(round_context, text, is_repeat):
    validator = create_constrained_validator(round_context, "post")
    action = validator.validate_turn({"who": "Ana", "say": text})
    assert (action is None) == is_repeat
    assert bool(validator.repeated_plans) == is_repeat


def test_the_constrained_strategy_uses_the_planned_action_and_target(round_context):
    post = round_context.state.actions["act-1-1"]
    validator = create_constrained_validator(
        round_context, "reply", target_handle="Ben", target_post=post
    )
    action = validator.validate_turn({"who": "Ana", "say": "You worry too much."})
    assert action.kind == "reply"
    assert action.parent_id == post.id


def test_a_planned_reply_to_a_rejected_turn_counts_as_a_repeat(round_context):
    validator = create_constrained_validator(round_context, "reply", target_handle="Di")
    assert validator.validate_turn({"who": "Ana", "say": "You worry too much."}) is None
    assert [plan.handle for plan in validator.repeated_plans] == ["Ana"]
