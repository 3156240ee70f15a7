"""Unit tests of the TUI's logic that needs no running app."""

import pytest

from swarmfish_tui.tui.bindings import Keymap, bind_actions
from swarmfish_tui.tui.state.activity import format_duration
from swarmfish_tui.tui.state.trends import StanceTrends
from swarmfish_tui.tui.state.viewport import ListViewport, ScrollAnchor
from swarmfish_tui.tui.widgets.pane import get_next_option

ROW_HEIGHTS = [2, 3, 8, 1, 2]


def create_viewport(anchor):
    viewport = ListViewport(ROW_HEIGHTS.__getitem__)
    viewport.height = 5
    viewport.anchor = ScrollAnchor(*anchor)
    return viewport


@pytest.mark.parametrize(
    ("anchor", "row_index", "expected"),
    [
        pytest.param((0, 0), 1, (0, 0), id="already visible"),
        pytest.param((0, 0), 4, (2, 6), id="below"),
        pytest.param((2, 6), 1, (1, 0), id="above"),
        pytest.param((0, 0), 2, (2, 0), id="taller than the view"),
    ],
)
def test_reveal_row_scrolls_the_minimum(anchor, row_index, expected):
    viewport = create_viewport(anchor)
    viewport.reveal_row(row_index)
    assert viewport.anchor == expected


@pytest.mark.parametrize(
    ("anchor", "line_count", "expected"),
    [((0, 0), 3, (1, 1)), ((2, 1), -3, (1, 1)), ((1, 0), -9, (0, 0)), ((0, 0), 99, (2, 6))],
)
def test_scroll_lines_stays_within_the_rows(anchor, line_count, expected):
    viewport = create_viewport(anchor)
    viewport.scroll_lines(line_count, len(ROW_HEIGHTS))
    viewport.clamp_to_rows(len(ROW_HEIGHTS))
    assert viewport.anchor == expected


@pytest.mark.parametrize(
    ("overrides", "binding_id", "expected"),
    [
        ({}, "app.help", ["?", "f1"]),
        ({}, "app.quit", ["^q"]),
        ({}, "app.raise_cap", []),
        ({"app.raise_cap": "ctrl+k, slash"}, "app.raise_cap", ["^k", "/"]),
    ],
)
def test_keymap_formats_default_and_overridden_keys(overrides, binding_id, expected):
    assert Keymap(overrides).get_keys(binding_id) == expected


def test_binding_id_is_independent_of_the_action_name():
    (binding,) = bind_actions({"feed.copy": "renamed_method"})
    assert binding.id == "feed.copy"
    assert binding.action == "renamed_method"


@pytest.mark.parametrize(("seconds", "expected"), [(0.1, "1 s"), (89, "89 s"), (180, "3 min")])
def test_format_duration(seconds, expected):
    assert format_duration(seconds) == expected


@pytest.mark.parametrize(("current", "expected"), [("a", "b"), ("b", "a"), ("unknown", "a")])
def test_get_next_option_wraps_around(current, expected):
    assert get_next_option(("a", "b"), current) == expected


def test_trends_match_the_stance_history(finished_simulation):
    snapshots = StanceTrends(finished_simulation.world).get_snapshots(
        finished_simulation.world.last_round
    )
    expected = list(finished_simulation.world.build_stance_history().values())
    assert [snapshot.stances for snapshot in snapshots] == expected


def test_a_row_is_revealed_whole_after_the_scrolled_row_above_collapses():
    heights = [20, 10, 1]
    viewport = ListViewport(heights.__getitem__)
    viewport.height = 12
    viewport.scroll_lines(3, len(heights))
    heights[0] = 1
    viewport.reveal_row(1)
    assert viewport.anchor == (0, 0)
