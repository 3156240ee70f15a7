"""The terminal app: its start, each screen, and keys while a round streams."""

import random
import re
import statistics
from pathlib import Path

from benchmarks.projects import SIZES, copy_project, format_size_columns, serve_in_subprocess
from benchmarks.runs import UNCAPPED_FLAGS, create_sandbox
from benchmarks.terminal import Terminal
from swarmfish_tui import Workspace
from swarmfish_tui.tui.state.feed_rows import FeedFilter, PostRow, build_round_rows
from tests.fakes.server import FakeServer
from tests.fakes.synthetic import write_simulation

KEY_PRESS_COUNT = 400
BACK = "\x1b"
PALETTE = "\x10"
# Setup keys, the timed key, a pattern for its output, and teardown keys.
_SCREENS = {
    "Help": ([], "?", "Help: Feed", [BACK]),
    "Command palette": ([], PALETTE, "Search for commands", [BACK]),
    "A round back": ([], "[", "looking back", []),
    "A round back, in every pane": (["3", "z"], "[", "mean stance", ["z", "2", "}"]),
    "To the first round": ([], "{", "round 0/", []),
    "To the latest round": (["{"], "}", "finished", []),
    "Private thoughts": ([], "t", "thinks:", ["t"]),
    "A whole thread": ([], "\r", "whole thread", [BACK]),
    "One agent's posts": ([], "a", "Round \\d", [BACK]),
    "Searching the feed": (["/", "unfai"], "r", "“unfair”", [BACK]),
    "Sorting the agents": (["1"], "s", "by stance", ["2"]),
    "Zoomed agents": (["1"], "z", "actions", ["z", "2"]),
    "Zoomed chart": (["3"], "z", "began", ["z", "2"]),
    "Zoomed graph": (["4"], "z", "╭─+╮", ["z", "2"]),
    "Inject": ([], "i", "What happens", [BACK]),
    "Interview": ([], "c", "Interview with", [BACK]),
    "An interview's answer": (["c", "Why?"], "\r", "› Why[^>]*(price|team|plan)", [BACK]),
    "Report": ([], "r", r"Objections \(", [BACK]),
    "The public": ([], "5", "What is held", [BACK]),
    "A poll's result": (["p", "Stay?"], "\r", "own answers", [BACK]),
    "Fork": ([], "f", "What if", [BACK]),
    "Predictions": ([], "O", "pred-1", [BACK]),
    "Lessons": ([], "L", "best match", [BACK]),
    "A query's table": ([PALETTE, "Query: top-posts"], "\r", "Ranked by", [BACK]),
    "Replay": ([], "R", "replay", ["}"]),
    "Another round's start": (["m", "1"], "\r", "have acted|round \\d+1/", []),
}


def _send_each_key(terminal, keys):
    for key in keys:
        terminal.send_keys(key).wait_until_idle()


def measure_screens(options):
    columns = []
    for size in SIZES:
        with (
            copy_project(options.keep, size) as (environment, model),
            Terminal(environment["cwd"], "open", "--model", model, *UNCAPPED_FLAGS) as terminal,
        ):
            column = {"Opening it, from launch": terminal.wait_for_output("Feed")}
            terminal.discard_output(3)
            for name in filter(options.only.search, _SCREENS):
                setup_keys, key, expected_output, teardown_keys = _SCREENS[name]
                _send_each_key(terminal, setup_keys)
                column[name] = terminal.send_keys(key).wait_for_output(expected_output)
                terminal.wait_until_idle()
                _send_each_key(terminal, teardown_keys)
            columns.append(column)
    yield from format_size_columns(columns)


def _time_launch(root, arguments, text):
    durations = []
    for _ in range(8):
        with Terminal(root, *arguments) as terminal:
            durations.append(terminal.wait_for_output(text))
    # The first launch may have had to compile bytecode.
    return f"{1_000 * statistics.median(durations[1:]):.0f} ms"


def measure_launch(_):
    with create_sandbox() as environment:
        root = Path(environment["cwd"])
        write_simulation(root, agents=100, rounds=100)
        yield "First paint", _time_launch(root, [], "New simulation")
        yield "Home, with its lists read", _time_launch(root, [], "Examples")
        yield "Open 10,000 actions", _time_launch(root, ["open"], "Feed")
        with Terminal(root, "open") as terminal:
            terminal.wait_for_output("Feed")
            terminal.discard_output(4)
            terminal.process.cpu_percent()
            terminal.discard_output(10)
            yield "CPU when idle", f"{terminal.process.cpu_percent():.1f}%"


def _read_feed(root):
    """Return the post count, and the authors of the first two rounds in feed order."""
    world = Workspace(root).open().world
    return sum(action.is_post for action in world.actions.values()), [
        row.action.agent_name
        for record in list(world.rounds.values())[:2]
        for row in build_round_rows(
            world,
            record.round,
            record.actions,
            events=[],
            feed_filter=FeedFilter(),
            show_thoughts=False,
        )
        if isinstance(row, PostRow)
    ]


def measure_keys(_):
    """Move down the feed, which scrolls it and changes the selection in every pane."""
    server = FakeServer()
    rng = random.Random(1)
    server.tokens_per_second = 60
    server.chunk_size = 8
    with create_sandbox() as environment, serve_in_subprocess(server) as model:
        root = Path(environment["cwd"])
        write_simulation(root, agents=300, rounds=480)
        posts, names = _read_feed(root)
        with Terminal(root, "open", "--model", model) as terminal:
            terminal.wait_for_output("Feed")
            terminal.send_keys("m").wait_for_output("How many more")
            terminal.send_keys("9\r").wait_for_output("is writing")
            terminal.send_keys("g").wait_for_output(f"{names[0]} ")
            durations = []
            for name in names[1 : KEY_PRESS_COUNT + 1]:
                terminal.discard_output(rng.uniform(0.05, 0.15))
                durations.append(
                    1_000 * terminal.send_keys("j").wait_for_output(f"▎[ │├╰]*{re.escape(name)} ")
                )
            percentiles = statistics.quantiles(durations, n=100)
            yield (
                f"Key to screen, {posts:,} posts, a round streaming",
                f"median {percentiles[49]:.1f} ms, 99th percentile {percentiles[98]:.0f} ms",
            )
            yield "Quit in mid-round", f"{1_000 * terminal.quit_app():.0f} ms"


def measure_first_post(options):
    """Time rounds on the delayed endpoint, except the first, which also checks the model."""
    with (
        copy_project(options.keep, SIZES[0], has_latency=True) as (environment, model),
        Terminal(environment["cwd"], "open", "--model", model, *UNCAPPED_FLAGS) as terminal,
    ):
        terminal.wait_for_output("Feed")
        terminal.send_keys("m").wait_for_output("How many more")
        terminal.send_keys("6\r").wait_for_output("have acted")
        words = []
        posts = []
        for _ in range(5):
            terminal.send_keys("").wait_for_output("reading the round")
            words.append(terminal.send_keys("").wait_for_output("is writing"))
            posts.append(terminal.wait_for_output("1 of 15 have acted"))
        for name, seconds in (("first words", words), ("first whole action", posts)):
            yield (
                f"Round start to {name} on screen",
                f"median {statistics.median(seconds):.2f} s, maximum {max(seconds):.2f} s",
            )


MEASURES = [measure_launch, measure_screens, measure_keys, measure_first_post]
