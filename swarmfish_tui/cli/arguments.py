"""Arguments and options that several commands share, and their parsing."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, override

import click

from swarmfish_tui.domain.errors import InputError

type Decorator = Callable[[Any], Any]

SIMULATION_ID_PREFIX = "sim-"
_FILE_OPTIONS = ("--background", "--path")

sim_argument = click.argument("sim", required=False)
as_of_option = click.option(
    "--as-of",
    "--round",
    "--at",
    type=click.IntRange(0),
    metavar="N",
    help="Use the state after round N.",
)


def combine_decorators(*decorators: Decorator) -> Decorator:
    """Return one decorator that is equivalent to `decorators` stacked from top to bottom."""

    def apply_decorators(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply_decorators


def split_simulation_id(
    arguments: Sequence[str], name: str, *, required: bool = True
) -> tuple[str, str | None]:
    """Return the argument called `name`, and the last word that looks like a simulation id."""
    sim_id = None
    for word in arguments:
        if word.startswith(SIMULATION_ID_PREFIX) and " " not in word:
            sim_id = word
    value = " ".join(word for word in arguments if word != sim_id)
    if required and not value.strip():
        raise InputError(f"{name} is missing.")
    return value, sim_id


class InputCommand(click.Command):
    """A command that rejects a wildcard expanded over a file option and the public INPUT."""

    @override
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        arguments = list(args)
        remaining_arguments = super().parse_args(ctx, args)
        for index, option in enumerate(arguments[:-2]):
            value, next_argument = arguments[index + 1 : index + 3]
            inputs = ctx.params["inputs"]
            is_checked = option in _FILE_OPTIONS or (
                option == "--history"
                and len(inputs) > 1
                and _is_same_pattern(Path(value), Path(next_argument))
            )
            if is_checked and _is_possible_expansion(value, next_argument, inputs):
                raise click.UsageError(
                    f"{option} takes one path, so {next_argument} would be published to the cast. "
                    f"If it is not public, repeat {option} or quote the pattern. "
                    f"If it is, put it before {option}.",
                    ctx,
                )
        return remaining_arguments


def _is_same_pattern(first: Path, second: Path) -> bool:
    """Return whether a pattern such as `*.csv` or `tickets/*` matches both paths."""
    has_directory = first.parent != Path()
    return first.parent == second.parent and (first.suffix == second.suffix or has_directory)


def _is_possible_expansion(value: str, next_argument: str, inputs: Sequence[str]) -> bool:
    if next_argument not in inputs or not os.path.lexists(next_argument):
        return False
    # A shell sorts its matches, so a single input that sorts first in every locale is not one.
    sort_keys = (str, str.casefold, lambda text: "".join(filter(str.isalnum, text.casefold())))
    return len(inputs) > 1 or any(key(value) <= key(next_argument) for key in sort_keys)
