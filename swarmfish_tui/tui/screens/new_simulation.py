"""The screen that estimates and submits the form for a new simulation."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, override

from textual import events, on, work
from textual.app import ComposeResult
from textual.widgets import Button, Checkbox, Input, TextArea

from swarmfish_tui.api.recent_workspaces import record_recent_workspace
from swarmfish_tui.api.workspace import ExampleScenario
from swarmfish_tui.domain.errors import AmbiguousColumnError, InputError, SwarmfishError
from swarmfish_tui.domain.input_summary import format_seed_text
from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.dialogs.columns import retry_with_columns
from swarmfish_tui.tui.dialogs.common import (
    TextViewerDialog,
    to_plain_content,
)
from swarmfish_tui.tui.dialogs.rehearsal_options import prompt_for_options
from swarmfish_tui.tui.messages import ShowRequested
from swarmfish_tui.tui.model_selection import HasModelField, choose_model, find_hosted_model
from swarmfish_tui.tui.screens.base import FullScreen
from swarmfish_tui.tui.screens.simulation_form import PATH_FIELD_IDS, DraftArea, SimulationForm
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.state.history_cache import HistoryCache
from swarmfish_tui.tui.widgets.footer import KeyFooter
from swarmfish_tui.tui.widgets.research_workers import ResearchWorkersPanel
from swarmfish_tui.tui.widgets.status import StatusBar
from swarmfish_tui.util.concurrency import run_in_daemon_thread

if TYPE_CHECKING:
    from swarmfish_tui.api.types import Draft, Estimate

_DEBOUNCE_SECONDS = 0.15
_MIN_HEIGHT_FOR_FIELD_MARGINS = 42


class NewSimulationScreen(FullScreen[None], HasModelField):
    HELP_TITLE = "New simulation"
    HELP = (
        "Every agent reads the announcement word for word: type a topic, paste a draft, or name "
        "files, folders, URLs or a scenario, with commas between. Tab completes a path.\n\n"
        "History is what this audience has already said: exports of tickets, reviews or surveys, "
        "mail, or any document. The project remembers it, and uses it again unless you clear the "
        "box beside the field. Background "
        "is confidential: only the private background check reads it.\n\nResearch adds a sourced "
        "brief that every agent reads: from the model's own web search, or from the files or the "
        "SearXNG address beside the switch."
        "\n\nA model is local (embedded, "
        "free), haiku, sonnet, opus, ollama:ID, openai:ID, openai:ID@URL, openrouter:ID or "
        "google:ID. A key is held in memory only. You review the cast before any round is played."
    )
    BINDINGS = bind_actions(
        {
            "form.start": "submit_form",
            "form.options": "edit_options",
            "form.choose_model": "choose_model",
            "form.show_text": "show_text",
            "form.back": "back",
        }
    )
    AUTO_FOCUS = "#draft"

    def __init__(self, state: AppState, example: ExampleScenario | None = None) -> None:
        super().__init__(state)
        self._scenario = example.scenario if example else None
        self._form = SimulationForm(state, self._scenario)
        self._history_cache = HistoryCache()
        self._key_model_spec = ""
        """The model for which the typed API key is registered, if it is."""

    @override
    def compose(self) -> ComposeResult:
        hint = self._scenario.name if self._scenario else "What will you announce?"
        yield StatusBar(self.state, "New simulation", hint)
        yield self._form
        yield KeyFooter()

    def on_mount(self) -> None:
        self.tasks.run_and_notify_errors(self._form.show_project_history)
        self._update_estimate()

    def on_resize(self, event: events.Resize) -> None:
        self._form.set_class(event.size.height < _MIN_HEIGHT_FOR_FIELD_MARGINS, "-compact")

    @work(group="dialog")
    async def action_edit_options(self) -> None:
        cast_names: list[str] = []
        self.tasks.run_and_notify_errors(
            lambda: cast_names.extend(cast.name for cast in self.state.workspace.casts.list_casts())
        )
        self._form.set_options(await prompt_for_options(self.app, self._form.options, cast_names))
        self._update_estimate()

    def _prepare_draft_loader(self) -> Callable[..., Draft] | None:
        load_draft = self._form.prepare_draft_loader()
        if load_draft:
            self._register_key()
        return load_draft

    async def _load_draft(self) -> Draft | None:
        """Return None if the user declines to choose a history column."""
        load_draft = self._prepare_draft_loader()
        if load_draft is None:
            raise InputError("Give a topic, a draft or a file first.")
        return await retry_with_columns(
            self.app, self._form.history_columns, partial(run_in_daemon_thread, load_draft)
        )

    # The model and its key

    def _register_key(self) -> None:
        """Register the typed key for the current model, and remove it from the previous one."""
        self._unregister_key()
        if key := self._form.get_value("key"):
            model = self._form.get_value("model") or find_hosted_model(self.app, self.state)
            self.state.workspace.use_key(key, model)
            self._key_model_spec = model

    def _unregister_key(self) -> None:
        if self._key_model_spec:
            self.state.workspace.use_key("", self._key_model_spec)
        self._key_model_spec = ""

    @work(group="settings")
    async def action_choose_model(self) -> None:
        await choose_model(self.app, self.state)

    @override
    def get_model_spec(self) -> str:
        return self._form.get_value("model")

    @override
    def set_model(self, model: str) -> None:
        self.query_one("#model", Input).value = model
        self._update_estimate()  # A new key changes the estimate even if `model` is the same.

    @override
    def clear_key_field(self) -> None:
        """Clear the key field, so that it cannot replace a newer key or reach another provider."""
        self._key_model_spec = ""
        self.query_one("#key", Input).value = ""

    # The estimate

    @on(Input.Changed)
    @on(TextArea.Changed)
    @on(Checkbox.Changed)
    def _handle_field_change(self) -> None:
        self._update_estimate()

    def on_descendant_blur(self, event: events.DescendantBlur) -> None:
        field_id = event.widget.id
        if field_id in PATH_FIELD_IDS and self.is_current and self._form.get_locations(field_id):
            self._update_estimate()

    @work(exclusive=True, group="estimate")
    async def _update_estimate(self) -> None:
        await asyncio.sleep(_DEBOUNCE_SECONDS)
        if self._form.is_typing_location():
            return
        try:
            estimate = await self._compute_estimate()
        except AmbiguousColumnError as error:
            name = Path(error.path).name
            text = f"{name} has several columns of text. You choose one when you start."
            self._form.show_summary(to_plain_content(text).stylize("$warning"))
            return
        except SwarmfishError as error:
            self._form.show_summary(to_plain_content(str(error)).stylize("$error"))
            return
        self._form.show_estimate(estimate)

    async def _compute_estimate(self) -> Estimate | None:
        load_draft = self._prepare_draft_loader()
        if load_draft is None:
            return None
        paths, searxng_url = self._form.get_research_sources()
        estimate_draft = partial(
            self.state.workspace.estimate,
            research=self._form.is_research_enabled,
            paths=paths,
            searxng_url=searxng_url,
        )
        load_cached_draft = partial(
            self._history_cache.load_draft,
            load_draft,
            self._form.get_history_paths(),
            self._form.get_history_options_key(),
        )
        return await run_in_daemon_thread(lambda: estimate_draft(load_cached_draft()))

    @work(exclusive=True, group="show_text")
    async def action_show_text(self) -> None:
        async def open_viewer() -> None:
            if (draft := await self._load_draft()) is None:
                return
            estimate = await run_in_daemon_thread(lambda: self.state.workspace.estimate(draft))
            text = "\n".join([*estimate.input.format_lines(), "", format_seed_text(draft.seed)])
            self.app.push_screen(TextViewerDialog("What was read", text))

        await self.tasks.run_job("Reading the input", open_viewer)

    # Submitting

    def on_input_submitted(self) -> None:
        self.focus_next()

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button.id == "more":
            self.action_edit_options()
        else:
            self.action_submit_form()

    def action_submit_form(self) -> None:
        if not any(worker.group == "create" for worker in self.workers):
            job = self.tasks.run_job("Checking the input and the model", self._create_simulation)
            self.run_worker(job, group="create")

    async def _create_simulation(self) -> None:
        if (draft := await self._load_draft()) is None:
            return
        if self._form.is_research_enabled:
            draft = await self._add_research(draft)
        simulation = await self.state.workspace.create(draft)
        record_recent_workspace(self.state.workspace)
        self.post_message(ShowRequested(simulation))

    async def _add_research(self, draft: Draft) -> Draft:
        """Add a research brief to `draft`, showing the workers instead of the announcement."""
        paths, searxng_url = self._form.get_research_sources()
        draft_area = self.query_one(DraftArea)
        research = await run_in_daemon_thread(lambda: self.state.workspace.research)
        self.query_one("#start").focus()
        draft_area.display = False
        try:
            with self.query_one(ResearchWorkersPanel).show_progress(self.state.workspace):
                return await research.ground(draft, paths, searxng_url)
        finally:
            draft_area.display = True

    @override
    def action_back(self) -> None:
        if self.query_one(ResearchWorkersPanel).display:
            self.workers.cancel_group(self, "create")
            return
        self._unregister_key()
        super().action_back()
