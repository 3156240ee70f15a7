"""The model picker's first step: every provider and its state."""

from typing import TYPE_CHECKING, override

from textual import work
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import OptionList, Static

from swarmfish_tui.api.simulation import Simulation
from swarmfish_tui.tui.dialogs.common import Dialog, create_dialog_frame, to_plain_content
from swarmfish_tui.tui.dialogs.model_form import ModelFormDialog
from swarmfish_tui.tui.state.app_state import AppState

if TYPE_CHECKING:
    from swarmfish_tui.api.types import ProviderChoice

_STATE_MARKS = {
    "usable": ("✓ ", "$success"),
    "unknown": ("? ", "$warning"),
    "unusable": ("✗ ", "$error"),
}


def _format_choice(choice: ProviderChoice) -> Content:
    label = (f"{choice.label:<19}", "bold")
    return Content.assemble(_STATE_MARKS[choice.state], label, to_plain_content(choice.detail))


class ModelPickerDialog(Dialog[str]):
    """A list whose result is a model spec, already stored in `simulation` if there is one."""

    def __init__(
        self, state: AppState, choices: list[ProviderChoice], simulation: Simulation | None
    ) -> None:
        super().__init__()
        self.state = state
        self._choices = choices
        self._simulation = simulation

    @override
    def compose(self) -> ComposeResult:
        text = "For every role of a new simulation."
        if self._simulation:
            text = f"For every role of this simulation, now on {self._simulation.meta.model_label}."
        subtitle = "enter selects · esc cancels"
        with create_dialog_frame("Choose a model", subtitle=subtitle, classes="-form"):
            yield Static(
                to_plain_content(f"{text} No provider is contacted yet."), classes="message"
            )
            yield OptionList(*map(_format_choice, self._choices), compact=True)
            yield Static(id="detail")

    def on_mount(self) -> None:
        usable = (index for index, choice in enumerate(self._choices) if choice.state == "usable")
        self.query_one(OptionList).highlighted = next(usable, 0)

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self._show_detail(event.option_index)

    def _show_detail(self, index: int) -> None:
        self.query_one("#detail", Static).update(to_plain_content(self._choices[index].detail))

    @work(exclusive=True)
    async def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        form = ModelFormDialog(self.state, self._choices[event.option_index], self._simulation)
        frame = self.query_one(".dialog")
        frame.display = False  # Otherwise it is visible behind the smaller form.
        if model := await self.app.push_screen_wait(form):
            self.dismiss(model)
            return
        frame.display = True
        event.option_list.focus()
        # The form may have stored a key.
        self._choices = self.state.workspace.catalog.list_providers()
        for index, choice in enumerate(self._choices):
            event.option_list.replace_option_prompt_at_index(index, _format_choice(choice))
        self._show_detail(event.option_index)
