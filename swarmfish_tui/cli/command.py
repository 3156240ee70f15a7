"""The decorator that gives a command the common flags, error messages and exit codes."""

import functools
import gc
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

import click

from swarmfish_tui.cli.context import CommandContext, CommonFlags
from swarmfish_tui.cli.output import configure_output_streams
from swarmfish_tui.domain.errors import InputError, SwarmfishError

_UNEXPECTED_ERROR_EXIT_CODE = 1
_INTERRUPTED_EXIT_CODE = 130
# Modules and simulations live until exit, so frequent collections only rescan them.
# The lower threshold bounds the uncollected garbage of a long process.
_SHORT_LIVED_GC_THRESHOLD = 2_000_000
_DEFAULT_GC_THRESHOLD = 500_000
_COMMON_OPTIONS = [
    click.option(
        "--model", metavar="SPEC", help="haiku, sonnet, opus, local, ollama:ID, openai:ID@URL, ..."
    ),
    click.option("--max-cost", type=float, metavar="USD", help="The cost cap.  [default: 5]"),
    click.option(
        "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Override one setting."
    ),
    click.option("--fast", is_flag=True, help="Smaller cohorts, more concurrency. Costs more."),
    click.option("--json", "as_json", is_flag=True, help="Write JSON to standard output."),
    click.option("--yes", "-y", is_flag=True, help="Allow the download of the embedded model."),
]


def define_command(
    name: str, *, is_short_lived: bool = False, **settings: Any
) -> Callable[[Callable[..., Any]], click.Command]:
    """Return a decorator like `click.command`, for a plain or async function.

    The function's first argument is a `CommandContext`. `is_short_lived` is for a command that
    loads a simulation and calls no model.
    """
    gc_threshold = _SHORT_LIVED_GC_THRESHOLD if is_short_lived else _DEFAULT_GC_THRESHOLD

    def build_command(function: Callable[..., Any]) -> click.Command:
        @functools.wraps(function)
        def invoke_command(**parameters: Any) -> None:
            context = _create_context(parameters)
            if click.get_current_context().invoked_subcommand is None:
                gc.set_threshold(gc_threshold)
            configure_output_streams()
            with _report_unexpected_errors(), _report_expected_errors(context):
                result = function(context, **parameters)
                if inspect.iscoroutine(result):
                    context.run_event_loop(result)

        command: click.Command = click.command(
            name, context_settings={"help_option_names": ["-h", "--help"]}, **settings
        )(invoke_command)
        for add_option in _COMMON_OPTIONS:
            add_option(command)
        return command

    return build_command


def _create_context(parameters: dict[str, Any]) -> CommandContext:
    """Remove the common flags from `parameters`, and return a context that has them."""
    flags = CommonFlags(**{field.name: parameters.pop(field.name) for field in fields(CommonFlags)})
    click_context = click.get_current_context()
    if click_context.obj:
        flags = flags.merge_with_parent(click_context.obj)
    click_context.obj = flags
    return CommandContext(flags)


@contextmanager
def _report_expected_errors(context: CommandContext) -> Iterator[None]:
    """Print a SwarmfishError or an interruption with the resume command, and exit."""
    from swarmfish_tui.util.text import strip_controls

    try:
        yield
    except SwarmfishError as error:
        message = strip_controls(error.format_with_hint())
        if error.exit_code == InputError.exit_code:
            click.echo(f"Error: {message}", err=True)
        else:
            click.echo(f"Stopped: {message}", err=True)
            if context.resume_command:
                click.echo(context.resume_command.format_hint(error), err=True)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        hint = context.resume_command.format_hint() if context.resume_command else ""
        click.echo(f"\nInterrupted. {hint}".rstrip(), err=True)
        sys.exit(_INTERRUPTED_EXIT_CODE)


@contextmanager
def _report_unexpected_errors() -> Iterator[None]:
    """Enable the debug log, and print its path instead of a traceback."""
    import logging

    from swarmfish_tui.config.debug_log import describe_unexpected_error, enable_debug_log

    with enable_debug_log():
        try:
            yield
        except click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError:
            raise  # Click handles these.
        except Exception as error:
            logging.getLogger(__name__).exception("The command failed")
            click.echo(describe_unexpected_error(error), err=True)
            sys.exit(_UNEXPECTED_ERROR_EXIT_CODE)
