"""Reading the user's answers from standard input."""

import sys
from functools import partial

import click


def read_line(prompt: str) -> str:
    """Return one stripped line, or an empty string at the end of input."""
    click.echo(prompt, nl=False, err=True)
    return sys.stdin.readline().strip()


def ask_confirmation(question: str) -> bool:
    return read_line(f"{question} [y/N] ").lower() in ("y", "yes")


async def read_line_async(prompt: str) -> str:
    """Call `read_line` without blocking the event loop, so that Ctrl+C cancels the wait."""
    from swarmfish_tui.util.concurrency import run_in_daemon_thread

    return await run_in_daemon_thread(partial(read_line, prompt))


async def ask_confirmation_async(question: str) -> bool:
    """Call `ask_confirmation` without blocking the event loop."""
    from swarmfish_tui.util.concurrency import run_in_daemon_thread

    return await run_in_daemon_thread(partial(ask_confirmation, question))
