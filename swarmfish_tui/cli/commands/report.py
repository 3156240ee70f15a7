"""The `report` and `ask` commands."""

import shlex
from functools import partial
from typing import TYPE_CHECKING

import click

from swarmfish_tui.cli.arguments import sim_argument, split_simulation_id
from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.cli.output import CommandOutput
from swarmfish_tui.cli.prompts import read_line_async
from swarmfish_tui.cli.resume import ResumeCommand
from swarmfish_tui.domain.errors import InputError

if TYPE_CHECKING:
    from swarmfish_tui.api.simulation import Simulation

_SECTION_SEPARATOR = "\n## "
_team_option = click.option(
    "--team", metavar="FILE", help="Use another team, such as press-office."
)


@define_command("report")
@sim_argument
@click.option("--fresh", is_flag=True, help="Rewrite the report even if it is up to date.")
@_team_option
async def write_report(
    context: CommandContext, *, sim: str | None, fresh: bool, team: str | None
) -> None:
    """Write the report, with its quotes and numbers checked."""
    simulation = context.workspace.open(sim)
    team_arguments = ("--team", shlex.quote(team)) if team else ()
    context.resume_command = ResumeCommand(("report", simulation.id, *team_arguments))
    markdown = await context.run_with_progress(
        lambda: simulation.reports.write(fresh=fresh, team=team)
    )
    context.output.print_result(
        {"sim_id": simulation.id, "path": str(simulation.reports.path), "markdown": markdown},
        partial(print_report_opening, context.output, simulation, markdown),
    )


@define_command("ask")
@click.argument("arguments", nargs=-1, metavar="[QUESTION] [SIM]")
@_team_option
async def ask_question(
    context: CommandContext, arguments: tuple[str, ...], team: str | None
) -> None:
    """Ask a follow-up question about a run, or start a conversation."""
    first_question, sim = split_simulation_id(arguments, "QUESTION", required=False)
    simulation = context.workspace.open(sim)
    history: list[tuple[str, str]] = []

    async def answer_question(question: str) -> None:
        answer = await context.run_with_progress(
            lambda: simulation.reports.ask(question, team, history)
        )
        context.output.print_result(
            {"sim_id": simulation.id, "question": question, "markdown": answer},
            lambda: context.output.print_markdown(answer),
        )
        history.append((question, answer.partition(_SECTION_SEPARATOR)[0]))

    if first_question:
        await answer_question(first_question)
    elif context.can_converse:
        while question := await read_line_async("You (an empty line ends it): "):
            await answer_question(question)
    else:
        raise InputError("QUESTION is missing. A conversation needs a terminal.")


def print_report_opening(output: CommandOutput, simulation: Simulation, markdown: str) -> None:
    """Print the summary, the answer to any prediction question, and the report's path."""
    section_count = 2 if simulation.meta.prediction_question else 1
    sections = markdown.split(_SECTION_SEPARATOR)[:section_count]
    output.print_markdown(_SECTION_SEPARATOR.join(sections))
    output.stdout.print(f"\nThe full report: {simulation.reports.path}", soft_wrap=True)
