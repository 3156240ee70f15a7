"""Asking which column of a table holds the comments."""

import click

from swarmfish_tui.cli.prompts import read_line
from swarmfish_tui.domain.errors import AmbiguousColumnError, InputError


def choose_column(error: AmbiguousColumnError, *, option: str, can_prompt: bool) -> str:
    """Return the column that the user chooses. Without one, raise an error that names `option`."""
    from swarmfish_tui.util.text import collapse_whitespace, strip_controls

    if can_prompt:
        click.echo(strip_controls(str(error)), err=True)
        choices = {str(position): name for position, name in enumerate(error.columns, 1)}
        for position, name in choices.items():
            click.echo(f"  {position}. {collapse_whitespace(strip_controls(name))}", err=True)
        choices = {name.casefold(): name for name in error.columns} | choices
        while answer := read_line("The column's number or name (Enter to cancel): "):
            if answer.casefold() in choices:
                return choices[answer.casefold()]
    raise InputError(str(error), cli_hint=f"Pass {option} NAME.") from error
