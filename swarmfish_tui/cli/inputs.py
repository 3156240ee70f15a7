"""The input options of `objections`, `predict`, `init` and `estimate`, and reading that input.

Commands read it before they start the event loop, because it can be standard input.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from swarmfish_tui.cli.arguments import combine_decorators
from swarmfish_tui.cli.columns import choose_column
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.cli.resume import SAME_COMMAND
from swarmfish_tui.domain.errors import AmbiguousColumnError, InputError
from swarmfish_tui.domain.research_options import RESEARCH_OPTIONS

if TYPE_CHECKING:
    from rich.console import Console

    from swarmfish_tui.api.simulation import Simulation
    from swarmfish_tui.api.types import Draft
    from swarmfish_tui.domain.input_summary import InputSummary

_SETTINGS_BY_PARAMETER = {
    "start_time": "simulation.start_time",
    "horizon": "simulation.horizon",
    "concessions": "simulation.concessions",
}

inputs_argument = click.argument("inputs", nargs=-1, metavar="INPUT...")
input_options = combine_decorators(
    click.option("--audience", metavar="TEXT", help="Who will read the announcement."),
    click.option(
        "--history",
        multiple=True,
        metavar="PATH",
        help="What the audience has said before: tickets, reviews, surveys, mail.",
    ),
    click.option(
        "--history-column", multiple=True, metavar="NAME", help="A history table's text column."
    ),
    click.option(
        "--no-history", is_flag=True, help="Neither use nor add to the project's history."
    ),
    click.option(
        "--background",
        multiple=True,
        metavar="FILE",
        help="Confidential; only the background check reads it.",
    ),
    click.option("--question", "-q", help="The question that the report answers."),
    click.option("--cast", metavar="NAME", help="Use a saved cast."),
    click.option("--agents", type=int, metavar="N", help="The number of agents."),
    click.option("--rounds", type=int, metavar="N", help="The number of rounds."),
    click.option(
        "--date", "start_time", metavar="WHEN", help="The publication date, such as 2027-03-01."
    ),
    click.option("--horizon", metavar="SPAN", help="The time that the rounds cover: '3 days'."),
    click.option(
        "--concede",
        "concessions",
        multiple=True,
        metavar="TEXT",
        help="Something that the announcer may offer in the rounds.",
    ),
    click.option("--seed", type=int, metavar="N", help="The random seed. Models ignore it."),
    click.option("--segments", metavar="FILE.csv", help="The public's segments and shares."),
    click.option("--show-text", is_flag=True, help="Print the exact input text, and exit."),
    click.option("--research", is_flag=True, help="First add a sourced brief to INPUT."),
    click.option(
        "--path", "paths", multiple=True, metavar="PATH", help="Research these files, not the web."
    ),
    click.option(
        "--searxng", "searxng_url", metavar="URL", help=RESEARCH_OPTIONS["searxng_url"].description
    ),
)


@dataclass(frozen=True, kw_only=True)
class SimulationInput:
    draft: Draft
    needs_research: bool
    research_paths: tuple[str, ...]
    searxng_url: str | None


def read_input(
    context: CommandContext,
    *,
    inputs: tuple[str, ...],
    show_text: bool,
    research: bool,
    paths: tuple[str, ...],
    searxng_url: str | None,
    **options: Any,
) -> SimulationInput:
    """Validate the options and read the input. With `show_text`, print it and exit."""
    from swarmfish_tui.domain.input_summary import format_seed_text

    if (paths or searxng_url) and not research:
        raise InputError("--path or --searxng selects research sources, so it needs --research.")
    settings = {}
    for parameter, setting in _SETTINGS_BY_PARAMETER.items():
        value = options.pop(parameter)
        if value not in (None, ()):
            settings[setting] = list(value) if isinstance(value, tuple) else value
    draft = _read_draft(context, inputs, settings=settings, **options)

    def print_text() -> None:
        print_input_summary(context.output.stderr, context.workspace.estimate(draft).input)
        click.echo(format_seed_text(draft.seed))

    if show_text:
        context.output.print_result(draft.seed, print_text)
        click.get_current_context().exit()
    return SimulationInput(
        draft=draft, needs_research=research, research_paths=paths, searxng_url=searxng_url
    )


def _read_draft(
    context: CommandContext,
    inputs: tuple[str, ...],
    *,
    history_column: tuple[str, ...],
    no_history: bool,
    **draft_options: Any,
) -> Draft:
    can_prompt = context.can_prompt and "-" not in inputs  # Standard input is read only once.
    while True:
        try:
            return context.workspace.draft(
                *inputs,
                history_column=history_column,
                use_project_history=not no_history,
                **draft_options,
            )
        except AmbiguousColumnError as error:
            history_column += (
                choose_column(error, option="--history-column", can_prompt=can_prompt),
            )


async def create_simulation(
    context: CommandContext, simulation_input: SimulationInput
) -> Simulation:
    """Print what was read, do any research, and create the simulation."""
    workspace = context.workspace
    draft = simulation_input.draft
    summary = await context.run_with_download_prompt(lambda: workspace.summarize_input(draft))
    print_input_summary(context.output.stderr, summary)
    if simulation_input.needs_research:
        context.resume_command = SAME_COMMAND
        draft = await context.run_with_download_prompt(
            lambda: workspace.research.ground(
                simulation_input.draft,
                simulation_input.research_paths,
                simulation_input.searxng_url,
            )
        )
    return await context.run_with_download_prompt(lambda: workspace.create(draft))


def print_input_summary(console: Console, summary: InputSummary) -> None:
    console.print("Read (--show-text prints the exact text):", style="bold")
    for line in summary.format_lines():
        console.print(f"  {line}", soft_wrap=True)
