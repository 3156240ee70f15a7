"""The dialog that edits one persona."""

from contextlib import suppress
from typing import override

from textual.app import ComposeResult
from textual.widgets import Input

from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.tui.dialogs.common import (
    Dialog,
    ErrorLabel,
    create_dialog_frame,
    create_field_row,
)
from swarmfish_tui.util.terminal import sanitize_line


def parse_stance(text: str) -> float:
    with suppress(ValueError):
        if -1 <= (stance := float(text)) <= 1:
            return stance
    raise InputError(f"An agent needs a stance from -1 (against) to 1 (for), not {text!r}.")


def split_semicolon_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(";") if part.strip()]


def _parse_edited_list(text: str, original: list[str]) -> list[str]:
    """Return `original` if `text` is unedited, because an item may contain a semicolon."""
    return original if text == "; ".join(original) else split_semicolon_list(text)


class PersonaDialog(Dialog[Persona]):
    """A form whose result is an edited copy of `persona`."""

    def __init__(self, persona: Persona) -> None:
        super().__init__()
        self._persona = persona.model_copy(deep=True)

    @override
    def compose(self) -> ComposeResult:
        character = self._persona.persona
        values = {
            "name": self._persona.name,
            "role": character.role,
            "story": character.background,
            "voice": character.personality.communication_style,
            "causes": "; ".join(character.causes),
            "biases": "; ".join(character.biases),
            "stance": f"{self._persona.behavior.sentiment_baseline:g}",
            "impact": character.impact,
            "view": character.view,
            "wants": "; ".join(character.goals),
            "raises": "; ".join(character.concerns),
        }
        subtitle = "tab moves · enter saves · esc cancels"
        with create_dialog_frame("Edit the agent", subtitle=subtitle, classes="-form"):
            for field_id, value in values.items():
                field_input = Input(sanitize_line(value), id=field_id, compact=True)
                yield create_field_row(field_id.title(), field_input)
            yield ErrorLabel()

    def on_input_submitted(self) -> None:
        if self.query_one(ErrorLabel).run_and_show_error(self._apply_values):
            self.dismiss(self._persona)

    def _apply_values(self) -> None:
        values = {field.id: field.value.strip() for field in self.query(Input)}
        # The engine also validates these, but only after the dialog and its input are gone.
        if not values["name"]:
            raise InputError("An agent needs a name, but the Name field is empty.")
        self._persona.behavior.sentiment_baseline = parse_stance(values["stance"])
        self._persona.name = values["name"]
        character = self._persona.persona
        character.role = values["role"]
        character.view = values["view"]
        character.background = values["story"]
        character.personality.communication_style = values["voice"]
        character.goals = split_semicolon_list(values["wants"])
        character.impact = values["impact"]
        character.causes = _parse_edited_list(values["causes"], character.causes)
        character.concerns = _parse_edited_list(values["raises"], character.concerns)
        character.biases = split_semicolon_list(values["biases"])
