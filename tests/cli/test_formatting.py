"""Unit tests of the command line's parsing and formatting."""

import io

import pytest
from rich.console import Console

from swarmfish_tui.cli.arguments import split_simulation_id
from swarmfish_tui.cli.output import CommandOutput
from swarmfish_tui.cli.progress import ProgressReporter
from swarmfish_tui.cli.resume import SAME_COMMAND, ResumeCommand
from swarmfish_tui.cli.tables import format_plain_table
from swarmfish_tui.domain import events
from swarmfish_tui.domain.errors import CostCapReached

RUN_COMMAND = ResumeCommand(("run", "sim-1"))


@pytest.mark.parametrize(
    ("command", "setting", "expected"),
    [
        (RUN_COMMAND, None, "Resume with `swarmfish-tui run sim-1`."),
        (RUN_COMMAND, "max_cost", "Resume with `swarmfish-tui run sim-1 --max-cost USD`."),
        (
            RUN_COMMAND,
            "max_unpriced_tokens",
            "Resume with `swarmfish-tui run sim-1 --set limits.max_unpriced_tokens=N`.",
        ),
        (SAME_COMMAND, None, "Run the same command to resume."),
        (SAME_COMMAND, "max_cost", "Run the same command with `--max-cost USD` to resume."),
    ],
)
def test_the_resume_hint_raises_the_cap_that_was_reached(command, setting, expected):
    error = CostCapReached("Stopped.", setting=setting, limit=1, sim_id="") if setting else None
    assert command.format_hint(error) == expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["Why", "not?"], ("Why not?", None)),
        (["sim-1", "Why?"], ("Why?", "sim-1")),
        (["sim-1", "sim-2"], ("sim-1", "sim-2")),
        (["sim-only plans rise"], ("sim-only plans rise", None)),
    ],
)
def test_the_last_simulation_id_is_split_from_the_argument(arguments, expected):
    assert split_simulation_id(arguments, "QUESTION") == expected


def test_a_plain_table_is_aligned_by_cell_width():
    text = format_plain_table(("Name", "Count"), [("涨价涨", 1200), ("a\nb", None)], "Title")
    assert text.splitlines() == ["Title", "Name    Count", "涨价涨  1,200", "a b     "]


@pytest.fixture
def terminal_output():
    output = CommandOutput(as_json=False)
    output.stderr = Console(file=io.StringIO(), force_terminal=True, no_color=True, width=120)
    return output


@pytest.mark.parametrize(("done", "total", "has_percentage"), [(0, 0, False), (1, 4, True)])
def test_the_bar_restarts_after_a_finished_stage(terminal_output, done, total, has_percentage):
    stream = events.EventStream()
    reporter = ProgressReporter(terminal_output, has_many_runs=False)
    with reporter.subscribe_to_events(stream, as_json_lines=False):
        stream.emit(events.Progress("cast", "First", 2, 2))
        stream.emit(events.Progress("cast", "Second", done, total))
    last_frame = terminal_output.stderr.file.getvalue().rpartition("Second")[2]
    assert "100%" not in last_frame
    assert ("%" in last_frame) == has_percentage


def test_events_are_deferred_during_a_prompt(terminal_output):
    stream = events.EventStream()
    reporter = ProgressReporter(terminal_output, has_many_runs=False)
    with reporter.subscribe_to_events(stream, as_json_lines=False), reporter.defer_events():
        stream.emit(events.Notice("Deferred."))
        assert not terminal_output.stderr.file.getvalue()
    assert "Deferred." in terminal_output.stderr.file.getvalue()
