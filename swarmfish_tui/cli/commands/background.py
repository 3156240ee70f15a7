"""The `background` command."""

from functools import partial
from typing import TYPE_CHECKING

import click

from swarmfish_tui.cli.arguments import sim_argument
from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.cli.output import CommandOutput
from swarmfish_tui.cli.prompts import ask_confirmation_async

if TYPE_CHECKING:
    from swarmfish_tui.domain.background import BackgroundCheck

_ACCEPT_QUESTION = "Agents, the report and exports will have this. Accept?"


@define_command("background")
@sim_argument
@click.option(
    "--accept",
    "suggestion_ids",
    multiple=True,
    metavar="ID",
    help="Apply a stakeholder or a twist.",
)
@click.option(
    "--round", "round_number", type=int, metavar="N", help="The round for an accepted twist."
)
async def review_background(
    context: CommandContext,
    sim: str | None,
    suggestion_ids: tuple[str, ...],
    round_number: int | None,
) -> None:
    """Show the private background check, or accept its suggestions."""
    output = context.output
    simulation = context.workspace.open(sim)
    review = simulation.background
    await context.run_with_progress(review.check)
    suggestions = [review.get_suggestion(key) for key in dict.fromkeys(suggestion_ids)]
    for suggestion in suggestions:
        output.stderr.print(f"{suggestion.id}: {suggestion.text}")
        if context.can_prompt and not await ask_confirmation_async(_ACCEPT_QUESTION):
            continue
        await context.run_with_progress(partial(review.accept, suggestion.id, round_number))
        output.stderr.print(
            "Added to the cast." if suggestion.kind == "stakeholder" else "Scheduled."
        )
    check = await review.check()

    def print_text() -> None:
        if not suggestions:
            print_background_check(output, simulation.id, check)
            return
        last_round = max((item.round for item in simulation.interventions.pending()), default=0)
        rounds_option = f" --rounds {last_round}" if last_round > simulation.meta.max_rounds else ""
        output.stdout.print(f"Next: swarmfish-tui run {simulation.id}{rounds_option}")

    output.print_result({"sim_id": simulation.id, **check.to_json()}, print_text)


def print_background_check(output: CommandOutput, sim_id: str, check: BackgroundCheck) -> None:
    from rich.padding import Padding
    from rich.text import Text

    console = output.stdout

    def print_item(heading: str, text: str, details: list[str]) -> None:
        console.print(Text.assemble("\n", (heading, "bold"), f": {text}"))
        for line in details:
            console.print(Padding.indent(Text(line, "dim"), 2))

    console.print("\nBackground check (private: no agent, report or export has it)", style="bold")
    console.print(check.format_summary())
    for discrepancy in check.discrepancies:
        print_item(discrepancy.heading, discrepancy.explanation, discrepancy.format_details())
    for suggestion in check.suggestions:
        print_item(suggestion.heading, suggestion.text, suggestion.format_details())
    if not all(suggestion.accepted for suggestion in check.suggestions):
        hint = f"swarmfish-tui background {sim_id} --accept ID"
        console.print(f"\nTo show one to the cast, and so in exports: {hint}", soft_wrap=True)
    console.print()
