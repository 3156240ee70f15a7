"""The model picker's second step: one provider's address, key and model."""

import logging
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, override

from textual import on, work
from textual.app import App, ComposeResult
from textual.containers import Horizontal
from textual.widgets import Button, Input, Label, OptionList, Static

from swarmfish_tui.api.formatting import format_bug_report
from swarmfish_tui.api.simulation import Simulation
from swarmfish_tui.api.workspace import Workspace
from swarmfish_tui.config.debug_log import describe_unexpected_error
from swarmfish_tui.domain.errors import DownloadRequiredError, MissingApiKeyError, SwarmfishError
from swarmfish_tui.tui.dialogs.common import (
    ChoiceDialog,
    Dialog,
    confirm_action,
    create_dialog_frame,
    to_plain_content,
)
from swarmfish_tui.tui.messages import CopyRequested
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.util.terminal import sanitize_line
from swarmfish_tui.util.text import format_count

if TYPE_CHECKING:
    from swarmfish_tui.api.types import ProviderChoice


async def confirm_download(
    app: App[Any], workspace: Workspace, error: DownloadRequiredError
) -> bool:
    """Ask whether to download the embedded model, and allow it if the user agrees."""
    text = f"{error.summary}. It then runs on this machine: free, private, and with no key."
    if is_confirmed := await confirm_action(app, "Download the embedded model?", text, "Download"):
        workspace.allow_download()
    return is_confirmed


class ModelFormDialog(Dialog[str]):
    """A form whose result is a model spec, already stored in `simulation` if there is one."""

    def __init__(
        self, state: AppState, choice: ProviderChoice, simulation: Simulation | None
    ) -> None:
        super().__init__()
        self.state = state
        self._choice = choice
        self._simulation = simulation
        self._model_ids: list[str] = []

    @override
    def compose(self) -> ComposeResult:
        choice = self._choice
        subtitle = "tab moves · enter accepts · esc goes back"
        with create_dialog_frame(choice.label, subtitle=subtitle, classes="-form"):
            with Horizontal(classes="field") as row:
                row.display = choice.takes_address
                yield Label("Address")
                address = sanitize_line(choice.default_address)
                yield Input(address, "such as http://localhost:8000/v1", id="address", compact=True)
            with Horizontal(classes="field") as row:
                row.display = choice.takes_key
                yield Label("API key")
                requirement = "required" if choice.state == "unusable" else "optional"
                placeholder = f"{requirement}; held in memory, never saved"
                yield Input(placeholder=placeholder, password=True, id="key", compact=True)
            with Horizontal(classes="field"):
                yield Label("Model")
                yield Input(next(iter(choice.models), ""), "its ID", id="model", compact=True)
            yield OptionList(compact=True)
            yield Static(id="status")
            with Horizontal(classes="buttons"):
                yield Button("Use", id="use", compact=True)
                yield Button("Test", id="test", compact=True)
                yield Button("Back", id="back", compact=True)

    def on_mount(self) -> None:
        choice = self._choice
        self._show_models(list(choice.models) if len(choice.models) > 1 else [])
        if choice.takes_address:
            self._show_status("Enter lists the models of the server at this address.")
            self.query_one("#address").focus()
        else:
            self._show_status(choice.detail)
            needs_key = choice.takes_key and choice.state == "unusable"
            self.query_one("#key" if needs_key else "#model").focus()

    def _get_value(self, field_id: str) -> str:
        return self.query_one(f"#{field_id}", Input).value.strip()

    def _show_status(self, text: str, *, is_error: bool = False) -> None:
        status = self.query_one("#status", Static)
        status.update(to_plain_content(text))
        status.set_class(is_error, "-error")

    def _show_models(self, model_ids: list[str]) -> None:
        self._model_ids = [sanitize_line(model_id) for model_id in model_ids]
        options = self.query_one(OptionList)
        options.set_options(map(to_plain_content, self._model_ids))
        options.display = bool(model_ids)

    def _build_spec(self) -> str:
        return self._choice.build_spec(self._get_value("model"), self._get_value("address"))

    @on(Input.Submitted, "#address, #key")
    def _submit_connection(self) -> None:
        if self._choice.takes_address:
            self._run_job("Listing the models…", self._list_models)
        else:
            self.query_one("#model").focus()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_index < len(self._model_ids):
            self.query_one("#model", Input).value = self._model_ids[event.option_index]

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.query_one("#model", Input).value = self._model_ids[event.option_index]
        self.query_one("#use").focus()

    @on(Input.Submitted, "#model")
    @on(Button.Pressed, "#use")
    def _submit_model(self) -> None:
        self._run_job("Checking the model…", self._use_model)

    @on(Button.Pressed, "#test")
    def _start_test(self) -> None:
        self._run_job("Testing the model…", self._test_model)

    @on(Button.Pressed, "#back")
    def _close_form(self) -> None:
        self.dismiss()

    @work(exclusive=True)
    async def _run_job(self, label: str, job: Callable[[], Awaitable[None]]) -> None:
        """Store the typed key, run `job`, and show any failure in the form."""
        self._show_status(label)
        try:
            if key := self._get_value("key"):
                server = self._choice.build_server_spec(self._get_value("address"))
                self.state.workspace.use_key(key, server)
            with self.state.track_job(label.rstrip("…")):
                try:
                    await job()
                except DownloadRequiredError as error:
                    if not await confirm_download(self.app, self.state.workspace, error):
                        raise
                    self._show_status("Downloading the model…")
                    await job()
        except SwarmfishError as error:
            self._show_status(str(error), is_error=True)
            if isinstance(error, MissingApiKeyError) and self._choice.takes_key:
                self.query_one("#key").focus()
        except Exception as error:
            logging.getLogger(__name__).exception("The model picker failed")
            self._show_status(describe_unexpected_error(error), is_error=True)

    async def _list_models(self) -> None:
        self._show_models([])
        catalog = self.state.workspace.catalog
        model_ids = await catalog.list_models(self._choice, self._get_value("address"))
        self._show_models(model_ids)
        if model_ids:
            self._show_status(f"The server lists {format_count(len(model_ids), 'model')}.")
            self.query_one(OptionList).focus().highlighted = 0
        else:
            self._show_status("The server lists no models. Install one there, or type its ID.")
            self.query_one("#model").focus()

    async def _use_model(self) -> None:
        model = self._build_spec()
        if self._simulation:
            await self._simulation.change_model(model)
        self.dismiss(model)

    async def _test_model(self) -> None:
        model = self._build_spec()
        probes = self.state.workspace.probes
        cost = await probes.estimate_cost(model)
        if not (
            cost.is_free or await confirm_action(self.app, "Test it?", cost.description, "Test")
        ):
            self._show_status("No test call was made.")
            return
        diagnosis = await probes.run(model)
        self._show_status(
            f"The test call {diagnosis.format_result()}", is_error=bool(diagnosis.error)
        )
        bug_report = format_bug_report([diagnosis])
        dialog = ChoiceDialog(
            "The test failed" if diagnosis.error else "The test passed",
            bug_report,
            {"copy": "Copy"},
            cancel_label="Close",
            is_alert=bool(diagnosis.error),
            focus_cancel=True,
        )
        if await self.app.push_screen_wait(dialog):
            self.post_message(CopyRequested(bug_report, "diagnosis"))
