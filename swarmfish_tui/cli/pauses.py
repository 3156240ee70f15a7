"""Prompting for an event when a run pauses between rounds."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from swarmfish_tui.api.simulation import Simulation
from swarmfish_tui.cli.context import CommandContext
from swarmfish_tui.cli.progress import ProgressReporter
from swarmfish_tui.cli.prompts import read_line_async
from swarmfish_tui.domain.errors import SwarmfishError
from swarmfish_tui.domain.events import Event, Paused


@contextmanager
def prompt_at_pauses(
    context: CommandContext, reporter: ProgressReporter, simulation: Simulation
) -> Iterator[None]:
    """Ask for an event at each pause. Summary and memory calls continue during the prompt."""
    tasks: list[asyncio.Task[None]] = []

    async def inject_typed_event(round_number: int) -> None:
        while text := await read_line_async(
            f"An event for round {round_number} (Enter for none): "
        ):
            try:
                simulation.interventions.inject(text)
            except SwarmfishError as error:
                context.output.stderr.print(error.format_with_hint())
            else:
                return

    async def prompt_and_resume(round_number: int) -> None:
        try:
            with reporter.defer_events():
                await inject_typed_event(round_number)
        finally:
            simulation.controller.resume()

    def handle_event(event: Event) -> None:
        if isinstance(event, Paused):
            tasks.append(asyncio.create_task(prompt_and_resume(event.next_round)))

    unsubscribe = context.workspace.events.subscribe(handle_event)
    try:
        yield
    finally:
        unsubscribe()
        for task in tasks:
            task.cancel()
