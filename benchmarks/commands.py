"""Each command as a whole process, from its start to its exit. The endpoint has no delay."""

import random
import shlex
import statistics
import time
from pathlib import Path

from benchmarks.endpoint import create_endpoint
from benchmarks.projects import SIZES, copy_project, format_size_columns, serve_in_subprocess
from benchmarks.runs import UNCAPPED_FLAGS, create_sandbox, run_command
from swarmfish_tui.services.explore import VIEWS
from tests.fakes.replies import generate_sentence
from tests.fakes.synthetic import write_simulation

ARGUMENTS = {"AGENT": "agent-007", "NUMBER": "5", "WORDS": "unfair price students"}
_VIEWS = (view for view in VIEWS if not view.name.startswith("metrics"))
_REPEATABLE = [
    *(
        "status",
        "status sim-",
        "objections",
        "inject News",
        "resolve",
        "public",
        "lessons",
        "config",
    ),
    *("providers", "check", "setup", "estimate price-change", "report", "run"),
    *(f"{view.name} {ARGUMENTS.get(view.argument, '')}".strip() for view in _VIEWS),
    *("metrics", "graph export graphml", "export", "svg", "pdf", "dashboard --no-open"),
    *("chat agent-007 -m Why?", "report --fresh"),
]
# A second try would be answered from the journal, or would start from another state.
_UNREPEATABLE = [
    "ask Why?",
    "poll Stay? -o Yes -o No",
    "fork --at 9 --rounds 10 --inject News",
    "compare",
    "run --more 1",
]
_CORPUS = Path(__file__).parents[1] / "swarmfish_tui"


def time_command(process_options, *arguments, repeat_count=1):
    def time_once():
        started = time.perf_counter()
        run_command(process_options, *arguments)
        return time.perf_counter() - started

    return statistics.median(time_once() for _ in range(repeat_count))


def measure_commands(options):
    columns = []
    for size in SIZES:
        with copy_project(options.keep, size) as (process_options, model):
            flags = ("--model", model, *UNCAPPED_FLAGS)
            columns.append(
                {
                    line: time_command(
                        process_options, *shlex.split(line), *flags, repeat_count=times
                    )
                    for lines, times in ((_REPEATABLE, 3), (_UNREPEATABLE, 1))
                    for line in filter(options.only.search, lines)
                }
            )
    yield from format_size_columns(columns)


def measure_listing(_):
    with create_sandbox() as process_options:
        yield "--help", f"{1_000 * time_command(process_options, '--help', repeat_count=7):.0f} ms"
        for number in range(500):
            write_simulation(Path(process_options["cwd"]), 3, 1, f"sim-20270101-{number:04x}")
        yield (
            "status, 500 simulations",
            f"{1_000 * time_command(process_options, 'status', repeat_count=7):.0f} ms",
        )


def measure_inputs(_):
    """Time the commands whose duration depends on their input, not on a simulation."""
    with serve_in_subprocess(create_endpoint()) as model, create_sandbox() as process_options:

        def format_time(*arguments):
            flags = ("--model", model, *UNCAPPED_FLAGS)
            return f"{time_command(process_options, *arguments, *flags):.1f} s"

        yield "predict congestion-charge", format_time("predict", "congestion-charge")
        yield "ensemble --runs 5, of that", format_time("ensemble")
        yield "study rewrite price-change", format_time("study", "rewrite", "price-change")
        yield (
            "research, over this package's source",
            format_time("research", "Why?", "--path", _CORPUS),
        )
        for paragraphs in (920, 9_200):
            rng = random.Random(0)
            text = "\n\n".join(generate_sentence(rng, 60) for _ in range(paragraphs))
            Path(process_options["cwd"], "seed.txt").write_text(text)
            yield f"init on {len(text) / 1e6:.1f} MB of text", format_time("init", "seed.txt")


MEASURES = [measure_listing, measure_commands, measure_inputs]
