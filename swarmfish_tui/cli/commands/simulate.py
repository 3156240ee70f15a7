"""The `predict`, `init`, `run` and `estimate` commands."""

from typing import TYPE_CHECKING, Any

import click

from swarmfish_tui.cli.arguments import InputCommand, sim_argument
from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.commands.background import print_background_check
from swarmfish_tui.cli.commands.forecast import build_compare_command, print_comparison
from swarmfish_tui.cli.commands.report import print_report_opening
from swarmfish_tui.cli.commands.status import print_cast, print_objection_count
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.cli.inputs import (
    SimulationInput,
    create_simulation,
    input_options,
    inputs_argument,
    print_input_summary,
    read_input,
)
from swarmfish_tui.cli.output import CommandOutput
from swarmfish_tui.cli.resume import ResumeCommand

if TYPE_CHECKING:
    from swarmfish_tui.api.simulation import Simulation
    from swarmfish_tui.api.types import Estimate, PipelineResult, PipelineStage
    from swarmfish_tui.cli.progress import ProgressReporter


@define_command("predict", cls=InputCommand)
@inputs_argument
@input_options
def run_prediction(context: CommandContext, **options: Any) -> None:
    """List the objections, rehearse and report in one step.

    INPUT is a topic in quotes, documents, a directory, a URL, - for standard input, a scenario
    file, or an example: price-change, congestion-charge or licence-change.
    """
    output = context.output
    with context.show_progress(stream_events=True) as reporter:
        simulation_input = read_input(context, **options)
        simulation, result = context.run_event_loop(
            _cast_and_predict(context, reporter, simulation_input)
        )
    _print_background_result(output, simulation)

    def print_text() -> None:
        print_report_opening(output, simulation, result.report)
        if result.comparison:
            print_comparison(output, result.comparison)
        output.stdout.print(_format_outcome(simulation))

    output.print_result(None, print_text)


@define_command("init", cls=InputCommand)
@inputs_argument
@input_options
def init_simulation(context: CommandContext, **options: Any) -> None:
    """List the objections and cast, and stop before round 1.

    INPUT is as for `predict`.
    """
    output = context.output
    with context.show_progress(stream_events=True):
        simulation_input = read_input(context, **options)
        simulation = context.run_event_loop(_cast_simulation(context, simulation_input))
    _print_background_result(output, simulation)

    def print_text() -> None:
        print_cast(output, simulation)
        print_objection_count(output, simulation)
        output.stdout.print(f"Next: swarmfish-tui run {simulation.id}")

    output.print_result(None, print_text)


@define_command("run")
@sim_argument
@click.option("--rounds", type=int, metavar="N", help="Run until there are N rounds in total.")
@click.option("--more", type=int, metavar="N", help="Run N more rounds.")
async def run_simulation(
    context: CommandContext, sim: str | None, rounds: int | None, more: int | None
) -> None:
    """Cast if necessary and run the rounds, or resume a run."""
    from swarmfish_tui.cli.pauses import prompt_at_pauses
    from swarmfish_tui.domain.metadata import SimulationStatus

    output = context.output
    simulation = context.workspace.open(sim)
    initial_round = simulation.world.last_round
    if initial_round and simulation.meta.status != SimulationStatus.COMPLETED:
        output.stderr.print(f"Resuming {simulation.id} after round {initial_round}.")
    context.resume_command = ResumeCommand(("run", simulation.id))
    with (
        context.show_progress(stream_events=True) as reporter,
        prompt_at_pauses(context, reporter, simulation),
    ):
        reporter.agent_names = simulation.world.build_handles()
        await context.run_with_download_prompt(
            lambda: simulation.run(rounds, more=more, attended=context.can_prompt)
        )

    def print_text() -> None:
        output.stdout.print(_format_outcome(simulation))
        print_objection_count(output, simulation)
        if simulation.world.last_round == initial_round:
            output.stdout.print("No round was left to run. Add rounds with --more N.")
        output.stdout.print(f"Next: swarmfish-tui report {simulation.id}")

    output.print_result(None, print_text)


@define_command("estimate", cls=InputCommand)
@inputs_argument
@input_options
def estimate_cost(context: CommandContext, **options: Any) -> None:
    """Estimate the cost and duration of `predict`."""
    simulation_input = read_input(context, **options)
    estimate = context.workspace.estimate(
        simulation_input.draft,
        research=simulation_input.needs_research,
        paths=simulation_input.research_paths,
        searxng_url=simulation_input.searxng_url,
    )
    context.output.print_result(estimate, lambda: _print_estimate(context.output, estimate))


async def _cast_simulation(
    context: CommandContext, simulation_input: SimulationInput
) -> Simulation:
    simulation = await create_simulation(context, simulation_input)
    context.resume_command = ResumeCommand(("run", simulation.id))
    await simulation.cast()
    return simulation


async def _cast_and_predict(
    context: CommandContext, reporter: ProgressReporter, simulation_input: SimulationInput
) -> tuple[Simulation, PipelineResult]:
    from swarmfish_tui.cli.pauses import prompt_at_pauses

    simulation = await _cast_simulation(context, simulation_input)

    def enter_stage(stage: PipelineStage) -> None:
        if stage == "variants":
            context.resume_command = build_compare_command(simulation.id)
            reporter.has_many_runs = True
        else:  # The other stages have the names of their commands.
            context.resume_command = ResumeCommand((stage, simulation.id))

    reporter.agent_names = simulation.world.build_handles()
    with prompt_at_pauses(context, reporter, simulation):
        result = await context.run_with_download_prompt(
            lambda: simulation.predict(attended=context.can_prompt, on_stage=enter_stage)
        )
    return simulation, result


def _print_background_result(output: CommandOutput, simulation: Simulation) -> None:
    """Print the background check, if there is one. With --json, it is one more event line."""
    if check := simulation.background.read_check():
        output.print_result(
            {"type": "background_checked", "sim_id": simulation.id, **check.to_json()},
            lambda: print_background_check(output, simulation.id, check),
            indent=None,
        )


def _print_estimate(output: CommandOutput, estimate: Estimate) -> None:
    print_input_summary(output.stdout, estimate.input)
    rows = [
        ("Cost", estimate.cost_label),
        ("Time", estimate.time_label),
        ("Calls", f"about {estimate.calls:,}"),
        ("Input tokens", "{:,} to {:,}".format(*estimate.input_tokens)),
        ("Output tokens", "{:,} to {:,}".format(*estimate.output_tokens)),
    ]
    title = f"{estimate.agents} agents, {estimate.rounds} rounds, {estimate.model}"
    output.print_table(("", "Estimate"), rows, title)
    if estimate.may_exceed_cap:
        output.stdout.print(
            f"It may stop at the cost cap of ${estimate.cap:g}. Raise it with --max-cost."
        )
    if estimate.max_search_cost:
        output.stdout.print(
            "Web pages have no fixed length, so one search call may exceed the cap. "
            f"It can cost at most ${estimate.max_search_cost:.2f} at the usual context size."
        )


def _format_outcome(simulation: Simulation) -> str:
    from swarmfish_tui.util.text import format_count

    world = simulation.world
    meta = simulation.meta
    return (
        f"{simulation.id} is {meta.status}: {format_count(world.last_round, 'round')}, "
        f"{format_count(len(world.actions), 'action')}, on {meta.model_label}. "
        f"Cost: {simulation.get_spend().label}."
    )
