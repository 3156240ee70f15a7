"""The `inject` and `chat` commands."""

import sys
from typing import TYPE_CHECKING

import click

from swarmfish_tui.cli.arguments import split_simulation_id
from swarmfish_tui.cli.command import define_command
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.cli.output import CommandOutput
from swarmfish_tui.cli.prompts import read_line_async
from swarmfish_tui.domain.errors import InputError

if TYPE_CHECKING:
    from swarmfish_tui.api.simulation import Simulation
    from swarmfish_tui.domain.persona import Persona


@define_command("inject", is_short_lived=True)
@click.argument("arguments", nargs=-1, metavar="EVENT [SIM]")
@click.option(
    "--round", "round_number", type=int, metavar="N", help="Schedule the event for a later round."
)
@click.option("--as", "agent", metavar="AGENT", help="Post the text as this agent.")
@click.option("--reply-to", metavar="POST", help="With --as: the id of the post to reply to.")
def inject_event(
    context: CommandContext,
    *,
    arguments: tuple[str, ...],
    round_number: int | None,
    agent: str | None,
    reply_to: str | None,
) -> None:
    """Add a breaking event to the next round."""
    output = context.output
    text, sim = split_simulation_id(arguments, "EVENT")
    simulation = context.workspace.open(sim)
    event = simulation.interventions.inject(
        text, round_number, as_agent=agent, in_reply_to=reply_to
    )

    def print_text() -> None:
        caveat = ", or the next if that has begun" if simulation.is_running_elsewhere else ""
        output.stdout.print(f"{event.id} enters round {event.round} of {simulation.id}{caveat}.")
        if event.round > simulation.meta.max_rounds:
            output.stdout.print(
                f"That is after its last round. Run it with `run --rounds {event.round}`."
            )

    output.print_result(event, print_text)


@define_command("chat")
@click.argument("arguments", nargs=-1, metavar="AGENT [SIM]")
@click.option("--message", "-m", help="Ask one question and exit.")
async def interview_agent(
    context: CommandContext, arguments: tuple[str, ...], message: str | None
) -> None:
    """Interview an agent, selected by name or id."""
    output = context.output
    name, sim = split_simulation_id(arguments, "AGENT")
    simulation = context.workspace.open(sim)
    persona = simulation.get_agent(name)
    if message is None and not context.can_converse:
        raise InputError("Without a terminal, or with --json, give the question with --message.")
    with context.show_progress() as reporter:
        await context.run_with_download_prompt(lambda: simulation.prepare_engine("interaction"))
        reporter.hide_bar()
        if message is not None:
            await _print_answer(output, simulation, persona=persona, question=message)
            return
        output.stderr.print(f"Interviewing {persona.name}. An empty line ends it.")
        while question := await read_line_async("You: "):
            await _print_answer(output, simulation, persona=persona, question=question)


async def _print_answer(
    output: CommandOutput, simulation: Simulation, *, persona: Persona, question: str
) -> None:
    printed_text = ""

    def print_partial_answer(text: str) -> None:
        nonlocal printed_text
        is_continuation = text.startswith(printed_text)
        click.echo(text.removeprefix(printed_text) if is_continuation else f"\n{text}", nl=False)
        printed_text = text

    # Only a terminal gets the stream, because a retried answer would reach a pipe twice.
    is_streamed = sys.stdout.isatty() and not output.as_json
    answer = await simulation.interviews.ask(
        persona.agent_id, question, print_partial_answer if is_streamed else None
    )
    fields = {
        "agent_id": persona.agent_id,
        "agent": persona.name,
        "question": question,
        "answer": answer,
    }
    output.print_result(fields, lambda: click.echo("" if is_streamed else answer))
