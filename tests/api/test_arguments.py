"""Argument validation, input classification and cost differences."""

import pytest

from swarmfish_tui import InputError, Result
from swarmfish_tui.api.validation import validate_poll, validate_run_count
from swarmfish_tui.domain.spend import Spend
from swarmfish_tui.services.inputs import parse_inputs
from tests.conftest import TOPIC


@pytest.mark.parametrize(
    ("question", "options", "expected_error"),
    [
        (" ", ["Yes", "No"], "question is empty"),
        ("Stay?", ["Yes"], "2 to 12 options, not 1"),
        ("Stay?", list("abcdefghijklm"), "2 to 12 options, not 13"),
        ("Stay?", ["Yes", "YES"], "are the same"),
        ("Stay?", ["Yes", "x" * 301], "limit of 300"),
    ],
)
def test_invalid_poll_is_rejected(question, options, expected_error):
    with pytest.raises(InputError, match=expected_error):
        validate_poll(question, options)


@pytest.mark.parametrize("runs", [0, 201])
def test_run_count_outside_the_range_is_rejected(runs):
    with pytest.raises(InputError, match=f"not {runs}"):
        validate_run_count(runs)


@pytest.mark.parametrize(
    ("inputs", "expected_contents"),
    [
        (["Prices", "will", "rise"], ["Prices will rise"]),
        (["Prices will rise.", "Wages will not."], ["Prices will rise.", "Wages will not."]),
    ],
)
def test_only_unquoted_words_are_joined(tmp_path, inputs, expected_contents):
    sources = parse_inputs(inputs, tmp_path).scenario.seed
    assert [source.content for source in sources] == expected_contents


@pytest.mark.parametrize(("unpriced_tokens", "expected_cost"), [(5, 2.0), (6, None)])
def test_result_cost_is_unknown_after_an_unpriced_call(unpriced_tokens, expected_cost):
    before = Spend(cost=1.0, unpriced_tokens=5)
    after = Spend(cost=3.0, unpriced_tokens=unpriced_tokens)
    assert Result.from_spend("", before, after).cost == expected_cost


async def test_use_cases_that_need_a_cast_raise_the_same_error(server, workspace):
    simulation = await workspace.create(workspace.draft(TOPIC, model=server.spec))
    expected_error = f"^{simulation.id} has no cast yet.$"
    with pytest.raises(InputError, match=expected_error):
        await simulation.public.poll("Stay?", ["Yes", "No"])
    with pytest.raises(InputError, match=expected_error):
        await simulation.branches.fork(0)
    with pytest.raises(InputError, match=expected_error):
        await simulation.interviews.ask("agent-001", "Why?")
