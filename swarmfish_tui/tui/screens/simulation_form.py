"""The fields of the form for a new simulation: their layout, values and summary."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, override

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.suggester import SuggestFromList
from textual.widgets import Button, Checkbox, Input, Label, Static, TextArea

from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.scenario import Scenario, Source
from swarmfish_tui.domain.spend import format_dollars
from swarmfish_tui.tui.dialogs.common import (
    create_field_row,
    to_plain_content,
)
from swarmfish_tui.tui.dialogs.rehearsal_options import RehearsalOptions
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.widgets.path_input import (
    CompletingInput,
    create_path_input,
    expand_path,
    split_paths,
)
from swarmfish_tui.tui.widgets.research_workers import ResearchWorkersPanel
from swarmfish_tui.util.paths import looks_like_path
from swarmfish_tui.util.text import (
    format_count,
    is_url,
    strip_controls,
)

if TYPE_CHECKING:
    from swarmfish_tui.api.types import Draft, Estimate, SeedInput

_MODEL_SUGGESTIONS = (
    "local",
    "haiku",
    "sonnet",
    "opus",
    "ollama:",
    "openai:",
    "openrouter:",
    "google:",
)
_NO_OPTIONS_HINT = "audience, date and horizon, concessions, a saved cast"
PATH_FIELD_IDS = ("files", "history", "background", "sources")
_MAX_SUMMARY_LINES = 4
_EMPTY_FORM_HINT = "Write or paste something, or name a file, to see what it would cost."


class DraftArea(TextArea):
    BORDER_TITLE = "Announcement"

    def on_resize(self) -> None:
        # Textual wraps the text again, but repaints it only if the line count changes.
        self.call_next(self.refresh)


def _format_estimate(estimate: Estimate, *, with_research: bool) -> Content:
    cap_warning = ""
    if estimate.may_exceed_cap:
        cap_warning = f" · may pass your {format_dollars(estimate.cap)} cap"
    agents = format_count(estimate.agents, "agent")
    rounds = format_count(estimate.rounds, "round")
    return Content.assemble(
        (estimate.cost_label.capitalize(), "bold $success"),
        (f" · {estimate.time_label}", "bold"),
        " · with research" if with_research else "",
        (cap_warning, "$warning"),
        f"\n{agents}, {rounds} on ",
        to_plain_content(estimate.model).stylize("$accent"),
    )


class SimulationForm(Vertical):
    def __init__(self, state: AppState, scenario: Scenario | None) -> None:
        super().__init__(id="form")
        self._state = state
        self._scenario = scenario
        self.options = RehearsalOptions()
        self.history_columns: list[str] = []

    @override
    def compose(self) -> ComposeResult:
        text = ""
        question = ""
        if self._scenario:
            text = "\n\n".join(source.content.strip() for source in self._scenario.seed)
            question = self._scenario.prediction_question
        placeholder = "A topic, or the draft itself, word for word."
        yield DraftArea(text, id="draft", placeholder=placeholder, highlight_cursor_line=False)
        yield ResearchWorkersPanel()
        yield from self._compose_path_fields()
        question_input = Input(question, "How will people react?", id="question", compact=True)
        yield create_field_row("Question", question_input)
        with Horizontal(classes="field"):
            for field_id in ("agents", "rounds"):
                yield Label(field_id.title())
                yield Input(id=field_id, restrict=r"[0-9]*", max_length=5, compact=True)
        yield from self._compose_model_fields()
        yield create_field_row(
            "Options",
            Button("Edit…", id="more", compact=True),
            Static(_NO_OPTIONS_HINT, id="options-summary"),
        )
        yield Static(id="input-summary")
        with Horizontal(id="submit-row"):
            yield Static(_EMPTY_FORM_HINT, id="estimate")
            yield Button("Find objections", id="start", variant="primary", compact=True)

    def _compose_path_fields(self) -> ComposeResult:
        create_input = partial(create_path_input, self._state.workspace.root)
        yield create_field_row(
            "Or files",
            create_input(id="files", placeholder="documents, a folder, a URL or a scenario"),
        )
        yield create_field_row(
            "History",
            create_input(id="history", placeholder="past comments or tickets"),
            Checkbox("use the project's", value=True, id="project-history", compact=True),
        )
        yield create_field_row(
            "Background",
            create_input(
                id="background", placeholder="confidential files to check the draft against"
            ),
        )
        yield create_field_row(
            "Research",
            Checkbox("off", id="research", compact=True),
            create_input(
                id="sources", placeholder="on the web; or name files, or a SearXNG address"
            ),
        )

    def _compose_model_fields(self) -> ComposeResult:
        picker_key = self._state.keymap.get_key("form.choose_model")
        model_input = CompletingInput(
            self._state.default_model,
            id="model",
            placeholder=f"{picker_key} to choose; or local, haiku, ollama:ID, openai:ID@URL",
            suggester=SuggestFromList(_MODEL_SUGGESTIONS),
            compact=True,
        )
        yield create_field_row("Model", model_input)
        placeholder = "only for a hosted model; never saved"
        key_input = Input(id="key", placeholder=placeholder, password=True, compact=True)
        yield create_field_row("API key", key_input)

    def show_project_history(self) -> None:
        checkbox = self.query_one("#project-history", Checkbox)
        checkbox.display = False
        if sources := self._state.workspace.history.list_sources():
            comments = format_count(sum(source.comment_count for source in sources), "comment")
            checkbox.label = f"use the project's {comments}"
            checkbox.display = True

    def set_options(self, options: RehearsalOptions) -> None:
        self.options = options
        summary = options.format_summary() or _NO_OPTIONS_HINT
        self.query_one("#options-summary", Static).update(to_plain_content(summary))

    @on(Input.Changed, "#sources")
    def _enable_research(self, event: Input.Changed) -> None:
        if event.value.strip():
            self.query_one("#research", Checkbox).value = True

    @on(Input.Changed, "#history")
    def _clear_history_columns(self) -> None:
        self.history_columns = []

    def on_checkbox_changed(self, event: Checkbox.Changed) -> None:
        if event.checkbox.id == "research":
            event.checkbox.label = "on" if event.value else "off"

    # Reading the form

    def get_value(self, field_id: str) -> str:
        return self.query_one(f"#{field_id}", Input).value.strip()

    def _get_count(self, field_id: str) -> int | None:
        value = self.get_value(field_id)
        return int(value) if value else None

    def get_locations(self, field_id: str) -> list[str | Path]:
        """Return the URLs, as strings, and the paths in a field."""
        parts = split_paths(self.get_value(field_id), self._state.workspace.root)
        return [part if is_url(part) else Path(part) for part in parts]

    @property
    def is_research_enabled(self) -> bool:
        return self.query_one("#research", Checkbox).value

    def get_research_sources(self) -> tuple[list[Path], str | None]:
        """Return the paths to research, and the SearXNG address."""
        locations = self.get_locations("sources") if self.is_research_enabled else []
        urls = [location for location in locations if isinstance(location, str)]
        paths = [location for location in locations if isinstance(location, Path)]
        if urls and len(locations) > 1:
            raise InputError("Research takes files, or one SearXNG address, and not both.")
        return paths, next(iter(urls), None)

    def _get_seed_inputs(self) -> list[SeedInput | Scenario]:
        text = strip_controls(self.query_one(DraftArea).text).strip()
        locations = self.get_locations("files")
        if not text:
            return [*locations]
        if looks_like_path(text) or is_url(text):
            return [text, *locations]
        source = Source(content=text)
        if locations:
            return [source, *locations]
        if self._scenario:
            return [self._scenario.model_copy(update={"seed": [source]})]
        return [Scenario(seed=[source])]

    def prepare_draft_loader(self) -> Callable[..., Draft] | None:
        """Capture the form in a function that a thread can call. Return None if it is empty."""
        inputs = self._get_seed_inputs()
        if not inputs:
            return None
        return partial(
            self._state.workspace.draft,
            *inputs,
            question=self.get_value("question") or None,
            agents=self._get_count("agents"),
            rounds=self._get_count("rounds"),
            background=self.get_locations("background"),
            model=self.get_value("model") or None,
            history=self.get_locations("history"),
            history_column=self.history_columns,
            use_project_history=self.query_one("#project-history", Checkbox).value,
            cast=self.options.cast or None,
            audience=self.options.audience or None,
            settings=self.options.to_settings(),
        )

    def get_history_paths(self) -> list[Path]:
        root = self._state.workspace.root
        return [expand_path(location, root) for location in self.get_locations("history")]

    def get_history_options_key(self) -> object:
        """Return the values, other than its paths, that affect how history is read."""
        return (
            tuple(self.history_columns),
            self.query_one("#project-history", Checkbox).value,
            self.get_locations("files"),
            self.get_locations("background"),
        )

    def is_typing_location(self) -> bool:
        """Return whether the focused field may hold an incomplete path or URL.

        A prefix of a path can be a huge directory, and a prefix of a URL an unrelated page.
        """
        field_id = self.screen.focused.id if self.screen.focused else None
        root = self._state.workspace.root
        if field_id == "draft":
            text = self.query_one(DraftArea).text.strip()
            return is_url(text) or (looks_like_path(text) and not (root / text).is_file())
        if field_id not in PATH_FIELD_IDS:
            return False
        locations = self.get_locations(field_id)
        if field_id == "sources":  # An estimate does not contact SearXNG.
            locations = [location for location in locations if isinstance(location, Path)]
        return not all(expand_path(location, root).is_file() for location in locations)

    # The summary

    def show_estimate(self, estimate: Estimate | None) -> None:
        """Show `estimate`, or the hint for an empty form if it is None."""
        if estimate is None:
            self.show_summary(Content(_EMPTY_FORM_HINT))
            return
        self.query_one("#agents", Input).placeholder = str(estimate.agents)
        self.query_one("#rounds", Input).placeholder = str(estimate.rounds)
        content = _format_estimate(estimate, with_research=self.is_research_enabled)
        self.show_summary(content, estimate.input.format_lines())

    def show_summary(self, estimate_content: Content, input_lines: Sequence[str] = ()) -> None:
        self.query_one("#estimate", Static).update(estimate_content)
        lines = list(input_lines)
        if len(lines) > _MAX_SUMMARY_LINES:
            key = self._state.keymap.get_key("form.show_text")
            hidden_count = len(lines) - _MAX_SUMMARY_LINES + 1
            lines[_MAX_SUMMARY_LINES - 1 :] = [f"{hidden_count} more lines: press {key}"]
        self.query_one("#input-summary", Static).update(to_plain_content("\n".join(lines)))
