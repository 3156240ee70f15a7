"""A dialog of labelled single-line inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import override

from textual.app import ComposeResult
from textual.suggester import SuggestFromList
from textual.widgets import Input, Static

from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.tui.dialogs.common import (
    Dialog,
    ErrorLabel,
    create_dialog_frame,
    create_field_row,
    to_plain_content,
)
from swarmfish_tui.tui.widgets.path_input import CompletingInput
from swarmfish_tui.util.terminal import sanitize_line

_MAX_DIGITS = 8


@dataclass(frozen=True)
class FormField:
    label: str
    value: str = ""
    placeholder: str = ""
    suggestions: Sequence[str] = ()


def parse_whole_number(text: str, name: str) -> int:
    """Parse a non-negative integer. `name` is the subject of the error message."""
    if not text.isdecimal() or len(text) > _MAX_DIGITS:
        raise InputError(
            f"{name} must be a whole number of at most {_MAX_DIGITS} digits, not {text!r}."
        )
    return int(text)


class FormDialog(Dialog[list[str]]):
    """A form whose result is the value of each field.

    `submit_values` receives one argument for each field. If it raises `SwarmfishError`, the dialog
    shows the error and stays open.
    """

    def __init__(
        self,
        title: str,
        text: str,
        fields: Sequence[FormField],
        *,
        submit_values: Callable[..., object],
    ) -> None:
        super().__init__()
        self.heading = title
        self.text = text
        self._fields = fields
        self._submit_values = submit_values

    @override
    def compose(self) -> ComposeResult:
        subtitle = "tab moves · enter accepts · esc cancels"
        with create_dialog_frame(self.heading, subtitle=subtitle, classes="-form"):
            yield Static(to_plain_content(self.text), classes="message")
            for field in self._fields:
                field_input = CompletingInput(
                    sanitize_line(field.value),
                    field.placeholder,
                    suggester=SuggestFromList(field.suggestions),
                    compact=True,
                )
                yield create_field_row(field.label, field_input)
            yield ErrorLabel()

    def on_input_submitted(self) -> None:
        values = [field_input.value.strip() for field_input in self.query(Input)]
        if self.query_one(ErrorLabel).run_and_show_error(lambda: self._submit_values(*values)):
            self.dismiss(values)
