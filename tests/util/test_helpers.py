import asyncio

import pytest

from swarmfish_tui.util.concurrency import gather_with_limit
from swarmfish_tui.util.containers import interleave_round_robin, merge_nested, take_within_budget
from swarmfish_tui.util.paths import is_inside_directory
from swarmfish_tui.util.terminal import wrap_to_width
from swarmfish_tui.util.text import (
    format_cell,
    format_signed,
    remove_unfinished_sentence,
    split_sentences,
    strip_json_controls,
)


@pytest.mark.parametrize(
    ("budget", "expected"), [(1, []), (2, ["ab"]), (4, ["ab"]), (5, ["ab", "cde"])]
)
def test_take_within_budget_stops_at_the_first_item_that_does_not_fit(budget, expected):
    assert take_within_budget(["ab", "cde", "f"], budget, len) == expected


@pytest.mark.parametrize(
    ("iterables", "expected"),
    [([], []), ([[1, 2, 3], [], [4], [5, 6]], [1, 4, 5, 2, 6, 3]), ([[0], [None]], [0, None])],
)
def test_round_robin_takes_one_item_from_each_iterable(iterables, expected):
    assert interleave_round_robin(iterables) == expected


def test_merge_nested_merges_dictionaries_and_replaces_lists():
    base = {"section": {"first": 1, "items": [1]}}
    assert merge_nested(base, {"section": {"items": [2]}}) == {
        "section": {"first": 1, "items": [2]}
    }
    assert base == {"section": {"first": 1, "items": [1]}}


@pytest.mark.parametrize(
    ("name", "allow_hidden", "expected"),
    [
        ("root", False, True),
        ("root/new/file.md", False, True),
        ("root/../file.md", True, False),
        ("root-2/file.md", True, False),
        ("root/link/file.md", True, False),
        ("root/.git/config", True, True),
        ("root/.git/config", False, False),
    ],
)
def test_containment_resolves_links_and_parent_references(tmp_path, name, allow_hidden, expected):
    root = tmp_path / "root"
    root.mkdir()
    (root / "link").symlink_to(tmp_path)
    assert is_inside_directory(tmp_path / name, root, allow_hidden=allow_hidden) == expected


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ('"a\x9bb\u202e\x7f"', '"ab"'),
        (r'"a\u001b\r\n"', r'"a\n"'),
        (r'"C:\\bin \ud83d\ude00 é"', r'"C:\\bin \ud83d\ude00 é"'),
        (r'"\ud83d"', '""'),
    ],
)
def test_json_controls_are_removed_whether_literal_or_escaped(document, expected):
    assert strip_json_controls(document) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It costs $1.50. Is that fair?\nYes", ["It costs $1.50.", "Is that fair?", "Yes"]),
        ("Fees etc. rise.", ["Fees etc. rise."]),
        ("涨价了。为什么？", ["涨价了。", "为什么？"]),
    ],
)
def test_sentences_are_split_at_terminators(text, expected):
    assert split_sentences(text) == expected


@pytest.mark.parametrize(("text", "expected"), [("Done. And then", "Done."), ("No end", "No end")])
def test_an_unfinished_sentence_is_removed_only_after_a_finished_one(text, expected):
    assert remove_unfinished_sentence(text) == expected


@pytest.mark.parametrize(("value", "expected"), [(0.26, "+0.3"), (-0.26, "-0.3"), (-0.01, "+0.0")])
def test_signed_numbers_never_show_negative_zero(value, expected):
    assert format_signed(value, 1) == expected


@pytest.mark.parametrize(
    ("value", "expected", "expected_compact"),
    [(None, "", ""), (0.5, "0.50", "0.5"), (0.12346, "0.123", "0.1235"), (1200, "1,200", "1200")],
)
def test_cells_are_formatted_by_type(value, expected, expected_compact):
    assert format_cell(value) == expected
    assert format_cell(value, compact=True) == expected_compact


@pytest.mark.parametrize(
    ("text", "max_lines", "expected"),
    [
        ("one two three", 0, ("one two", "three")),
        ("abcdefghij", 0, ("abcdefg", "hij")),
        ("价格上涨了", 0, ("价格上", "涨了")),
        ("one two three", 1, ("one tw…",)),
    ],
)
def test_text_is_wrapped_by_cell_width(text, max_lines, expected):
    assert wrap_to_width(text, 7, max_lines) == expected


async def test_after_a_failure_running_coroutines_finish_and_no_more_start():
    finished = []

    async def run_task(name):
        await asyncio.sleep(0)
        if name == "failing":
            raise ValueError(name)
        finished.append(name)

    with pytest.raises(ValueError, match="failing"):
        await gather_with_limit(map(run_task, ["failing", "running", "queued"]), 2)
    assert finished == ["running"]
