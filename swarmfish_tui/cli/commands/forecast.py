"""The `public`, `poll`, `fork`, `compare` and `ensemble` commands."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from swarmfish_tui.cli.arguments import (
    SIMULATION_ID_PREFIX,
    as_of_option,
    sim_argument,
    split_simulation_id,
)
from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.cli.output import MAX_PROSE_WIDTH, CommandOutput
from swarmfish_tui.cli.resume import SAME_COMMAND, ResumeCommand
from swarmfish_tui.domain.errors import InputError

if TYPE_CHECKING:
    from swarmfish_tui.api.simulation import Simulation
    from swarmfish_tui.api.types import ComparisonResult

_FAN_CHART_WIDTH = 80
_FAN_CHART_HEIGHT = 9
_FORK_JSON_FIELDS = {"sim_id", "parent", "status", "rounds_completed"}


@define_command("public", is_short_lived=True)
@sim_argument
@as_of_option
@click.option(
    "--segments",
    "segments_path",
    type=Path,
    metavar="FILE.csv",
    help="Replace the segments, before round 1.",
)
def show_public(
    context: CommandContext, sim: str | None, as_of: int | None, segments_path: Path | None
) -> None:
    """Show the public's engagement share against its opinion share."""
    from swarmfish_tui.api.formatting import render_public_view

    output = context.output
    simulation = context.workspace.open(sim)
    if segments_path:
        simulation.public.set_segments(segments_path)
    view = simulation.public.view(as_of)
    segments = simulation.public.segments

    def print_text() -> None:
        if view:
            output.stdout.print(
                f"{simulation.meta.proposition} One run, after round {view.round}.\n"
            )
            output.print_lines(render_public_view(view, min(MAX_PROSE_WIDTH, output.stdout.width)))
        elif segments:
            rows = [(item.name, f"{item.share:.0%}", item.description) for item in segments]
            output.print_table(("Segment", "Size", "Who they are"), rows)
            output.stdout.print(
                "Their opinions are stated in round 1. Until then, --segments replaces them."
            )
        else:
            output.stdout.print(f"{simulation.id} has no public.")

    fields = view.to_json() if view else {"segments": segments}
    output.print_result({"sim_id": simulation.id, **fields}, print_text)


@define_command("poll")
@click.argument("arguments", nargs=-1, metavar="QUESTION [SIM]")
@click.option(
    "--option", "-o", "options", multiple=True, metavar="TEXT", help="An answer. Give two or more."
)
@as_of_option
async def run_poll(
    context: CommandContext, arguments: tuple[str, ...], options: tuple[str, ...], as_of: int | None
) -> None:
    """Poll the public, by segment, and the cast."""
    from swarmfish_tui.api.formatting import render_poll

    output = context.output
    question, sim = split_simulation_id(arguments, "QUESTION")
    simulation = context.workspace.open(sim)
    poll = await context.run_with_progress(lambda: simulation.public.poll(question, options, as_of))
    output.print_result(
        {"sim_id": simulation.id, **poll.to_json()},
        lambda: output.print_lines(render_poll(poll, output.stdout.width)),
    )


@define_command("fork")
@sim_argument
@click.option("--at", type=int, required=True, metavar="N", help="Keep rounds 1 to N.")
@click.option("--inject", "event", metavar="EVENT", help="Add this event to round N+1.")
@click.option("--without", multiple=True, metavar="EVENT_ID", help="Remove an inherited event.")
@click.option("--rounds", type=int, metavar="N", help="Run until there are N rounds in total.")
@click.option("--runs", default=1, metavar="K", help="Run each branch K times, to measure noise.")
@click.option("--no-run", is_flag=True, help="Only create the copy, which is free.")
async def fork_simulation(
    context: CommandContext,
    *,
    sim: str | None,
    at: int,
    event: str | None,
    without: tuple[str, ...],
    rounds: int | None,
    runs: int,
    no_run: bool,
) -> None:
    """Branch at a round, and continue with a different event."""
    output = context.output
    parent = context.workspace.open(sim)
    context.resume_command = SAME_COMMAND
    with context.show_progress(has_many_runs=runs > 1) as reporter:
        reporter.agent_names = parent.world.build_handles()
        fork = await context.run_with_download_prompt(
            lambda: parent.branches.fork(
                at, event, without=without, rounds=rounds, runs=runs, play=not no_run
            )
        )
    result = None if no_run else context.workspace.compare(parent.id, fork.id)

    def print_text() -> None:
        if result:
            print_comparison(output, result)
        cost = context.workspace.spent.label
        output.stdout.print(f"{fork.id} is a fork of {parent.id} at round {at}. Cost: {cost}.")
        output.stdout.print(f"Next: swarmfish-tui {'run' if no_run else 'report'} {fork.id}")

    fields = {
        **fork.meta.model_dump(include=_FORK_JSON_FIELDS),
        "at": at,
        "spend": fork.get_spend(),
        "comparison": result.comparison.to_json() if result else None,
    }
    output.print_result(fields, print_text)


@define_command("compare")
@click.argument("sims", nargs=-1, metavar="SIM SIM... | SCENARIO")
@click.option("--runs", type=int, metavar="K", help="Run each of a scenario's variants K times.")
async def compare_simulations(
    context: CommandContext, sims: tuple[str, ...], runs: int | None
) -> None:
    """Compare branches, and test whether they differ.

    The first SIM is the baseline. A single SIM is compared with its forks, or with its parent.
    For a SCENARIO that lists variants, it casts once, runs every variant and compares them.
    """
    workspace = context.workspace
    if len(sims) == 1 and not sims[0].startswith(SIMULATION_ID_PREFIX):
        draft = workspace.draft(Path(sims[0]))
        if not draft.scenario.variants:
            raise InputError(f"{sims[0]} lists no `variants` to compare.")
        baseline = await context.run_with_progress(lambda: workspace.create(draft))
        result = await _run_variants(context, baseline, 1 if runs is None else runs)
    elif runs is None:
        result = workspace.compare(*sims)
    elif len(sims) > 1:
        raise InputError(
            "--runs repeats the variants of one scenario. `fork --runs` repeats a fork."
        )
    else:
        result = await _run_variants(context, workspace.open(*sims), runs)
    context.output.print_result(
        {**result.comparison.to_json(), "path": result.path},
        partial(print_comparison, context.output, result),
    )


@define_command("ensemble")
@sim_argument
@click.option("--runs", default=5, show_default=True, metavar="N", help="The total number of runs.")
async def run_ensemble(context: CommandContext, sim: str | None, runs: int) -> None:
    """Run the same cast several times, and report ranges.

    With --model A,B the runs alternate between the models.
    """
    from swarmfish_tui.api.cli_support import format_ensemble_markdown
    from swarmfish_tui.api.formatting import render_fan_chart

    output = context.output
    simulation = context.workspace.open(sim)
    context.resume_command = SAME_COMMAND
    result = await context.run_with_progress(lambda: simulation.ensemble(runs), has_many_runs=True)

    def print_text() -> None:
        width = min(_FAN_CHART_WIDTH, output.stdout.width)
        output.print_lines(render_fan_chart(result.ensemble.fan, width, _FAN_CHART_HEIGHT))
        output.stdout.print()
        output.print_markdown(format_ensemble_markdown(result.ensemble))
        cost = context.workspace.spent.label
        output.stdout.print(f"Cost: {cost}. Saved as {result.path}", soft_wrap=True)

    output.print_result({**result.ensemble.to_json(), "path": result.path}, print_text)


def build_compare_command(sim_id: str, runs: int = 1) -> ResumeCommand:
    return ResumeCommand(("compare", sim_id, "--runs", str(runs)))


def print_comparison(output: CommandOutput, result: ComparisonResult) -> None:
    output.print_markdown(result.markdown)
    if result.comparison.has_unequal_rounds:
        output.stderr.print("`swarmfish-tui run SIM --rounds N` adds rounds to a branch.")
    elif result.comparison.finding == "cannot tell":
        output.stderr.print("--runs 3 runs each branch 3 times.")
    output.stdout.print(f"Saved as {result.path}", soft_wrap=True)


async def _run_variants(
    context: CommandContext, baseline: Simulation, runs: int
) -> ComparisonResult:
    context.resume_command = build_compare_command(baseline.id, runs)
    return await context.run_with_progress(
        lambda: baseline.branches.run_variants(runs), has_many_runs=True
    )
