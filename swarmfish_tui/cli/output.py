"""Writing a command's result to standard output, and its messages to standard error.

Rich and Pydantic are imported on first use, which keeps `--help` fast.
"""

import io
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import click

from swarmfish_tui.domain.errors import FileWriteError

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

    from swarmfish_tui.cli.tables import Rows

MAX_PROSE_WIDTH = 100
# Wide enough that ids and paths are not wrapped.
_REDIRECTED_WIDTH = 200


class CommandOutput:
    def __init__(self, *, as_json: bool) -> None:
        self.as_json = as_json

    @cached_property
    def stdout(self) -> Console:
        return _create_console(stderr=False)

    @cached_property
    def stderr(self) -> Console:
        return _create_console(stderr=True)

    def print_result(
        self, json_value: Any, print_text: Callable[[], None], *, indent: int | None = 2
    ) -> None:
        """Print `json_value` with --json, and otherwise call `print_text`.

        `json_value` is None if a stream of JSON events has already given the result.
        Raise FileWriteError if standard output rejects the write.
        """
        try:
            if not self.as_json:
                print_text()
            elif json_value is not None:
                self.print_json(json_value, indent=indent)
        except BrokenPipeError:
            raise  # Click exits quietly on a closed pipe.
        except OSError as error:
            # Otherwise the interpreter's final flush fails again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise FileWriteError(
                f"Could not write to standard output: {error.strerror}."
            ) from error

    def print_json(self, value: Any, *, indent: int | None = 2) -> None:
        from pydantic_core import to_json

        click.echo(to_json(value, indent=indent))

    def print_lines(self, lines: Iterable[Text | str]) -> None:
        for line in lines:
            self.stdout.print(line)

    def print_table(self, columns: Sequence[str], rows: Rows, title: str = "") -> None:
        from swarmfish_tui.cli import tables

        if len(rows) > tables.MAX_RICH_TABLE_ROWS:
            click.echo(tables.format_plain_table(columns, rows, title))
        else:
            self.stdout.print(tables.build_rich_table(columns, rows, title))

    def print_markdown(self, text: str) -> None:
        """Render `text` on a terminal, and print its source elsewhere."""
        if not self.stdout.is_terminal:
            click.echo(text)
            return
        from rich.markdown import Markdown

        width = min(MAX_PROSE_WIDTH, self.stdout.width)
        self.stdout.print(Markdown(text, hyperlinks=False), width=width)


def configure_output_streams() -> None:
    """Write UTF-8 to redirected streams, and replace what a terminal cannot encode."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            keeps_encoding = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if keeps_encoding else "utf-8", errors="replace")


def _create_console(*, stderr: bool) -> Console:
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() or "COLUMNS" in os.environ else _REDIRECTED_WIDTH
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)
