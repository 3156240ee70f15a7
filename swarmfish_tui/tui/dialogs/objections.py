"""The dialog that adds an objection."""

from collections.abc import Callable
from typing import override

from textual.app import ComposeResult
from textual.widgets import Input, Select

from swarmfish_tui.domain.objections import Objection
from swarmfish_tui.tui.dialogs.common import (
    Dialog,
    ErrorLabel,
    create_dialog_frame,
    create_field_row,
)
from swarmfish_tui.util.text import collapse_whitespace

_SELECT_OPTIONS = {"severity": ("medium", "high", "low"), "kind": ("policy", "wording", "omission")}


class AddObjectionDialog(Dialog[Objection]):
    """A form that passes its fields to `add_objection` as keywords, and returns the result."""

    def __init__(self, add_objection: Callable[..., Objection], quote: str) -> None:
        super().__init__()
        self._add_objection = add_objection
        self._quote = collapse_whitespace(quote)

    @override
    def compose(self) -> ComposeResult:
        subtitle = "tab moves · enter adds · esc cancels"
        fields = {
            "text": ("Objection", "", "one specific complaint, question or counter-proposal"),
            "quote": ("Passage", self._quote, "optional: the draft's exact words"),
            "who": ("Who", "", "optional: who raises it"),
            "remedy": ("Remedy", "", "optional: what would satisfy them"),
        }
        with create_dialog_frame("Add an objection", subtitle=subtitle, classes="-form"):
            rows = [
                create_field_row(label, Input(value, placeholder, id=name, compact=True))
                for name, (label, value, placeholder) in fields.items()
            ]
            yield rows[0]
            for name, options in _SELECT_OPTIONS.items():
                select = Select.from_values(options, allow_blank=False, id=name, compact=True)
                yield create_field_row(name.title(), select)
            yield from rows[1:]  # Enter opens a `Select`, so the last field is an `Input`.
            yield ErrorLabel()

    def on_input_submitted(self) -> None:
        values = {str(field.id): field.value for field in self.query(Input)}
        values |= {str(field.id): str(field.value) for field in self.query(Select)}
        self.query_one(ErrorLabel).run_and_show_error(
            lambda: self.dismiss(self._add_objection(**values))
        )
