"""The dialog that injects an event, or a post in an agent's name."""

from functools import partial
from typing import override

from textual import events, on, work
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.message import Message
from textual.widgets import Checkbox, Input, Label, Select, Static

from swarmfish_tui.domain.actions import Action, Intervention
from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.dialogs.common import Dialog, ErrorLabel, create_dialog_frame
from swarmfish_tui.tui.render.lines import (
    Line,
    indent_lines,
    make_cell,
    make_span,
    render_rule,
    wrap_paragraph,
)
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.state.session import SimulationSession
from swarmfish_tui.tui.tasks import TaskRunner
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.tui.widgets.footer import KeyFooter
from swarmfish_tui.tui.widgets.item_list import ItemList
from swarmfish_tui.tui.widgets.page_view import LinesVisual
from swarmfish_tui.util.terminal import sanitize_line
from swarmfish_tui.util.text import collapse_whitespace, truncate_text

_NO_SPEAKER = ""
_TITLE = "⚡ Inject"
_SUGGEST_JOB_LABEL = "Thinking of three twists"
_EVENT_LABEL_WIDTH = 10
_MAX_EXCERPT_LENGTH = 30


class EventList(ItemList[Intervention | str]):
    """Suggested twists, which are strings, followed by the pending events."""

    BINDINGS = bind_actions({"events.choose": "select", "events.cancel": "cancel_event"})

    class CancelRequested(Message):
        """The user asked to cancel the highlighted pending event."""

    def __init__(self, session: SimulationSession) -> None:
        super().__init__(self._render_event, empty_text="No event is pending.")
        self._session = session

    def _render_event(
        self, item: Intervention | str, width: int, styles: ThemeStyles
    ) -> list[Line]:
        body_width = width - _EVENT_LABEL_WIDTH
        if isinstance(item, str):
            label = make_cell("twist", _EVENT_LABEL_WIDTH, styles.accent)
            body = wrap_paragraph(item, body_width, styles.text, max_lines=3)
        else:
            label = make_cell(f"round {item.round}", _EVENT_LABEL_WIDTH, styles.warning)
            speaker = f"{self._session.get_agent_name(item.agent_id)}: " if item.agent_id else ""
            body = wrap_paragraph(speaker + item.event, body_width, styles.text, max_lines=2)
        return indent_lines([label], body)

    @override
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "cancel_event" or isinstance(self.highlighted_item, Intervention)

    def action_cancel_event(self) -> None:
        self.post_message(self.CancelRequested())


class InjectDialog(Dialog[Intervention]):
    """A form whose result is the new intervention. It also edits and cancels pending ones."""

    HELP_TITLE = "Inject"
    HELP = (
        "Type what happens, and press enter. No new round starts while this is open. Give a round "
        "to schedule it for later, or choose an agent to post your words as its own. Tab reaches "
        "the pending events, which can be edited or cancelled."
    )
    BINDINGS = bind_actions({"inject.suggest": "suggest_twists", "inject.back": "back"})
    AUTO_FOCUS = "#event"

    def __init__(
        self, state: AppState, session: SimulationSession, as_agent: str, post: Action | None
    ) -> None:
        super().__init__()
        self.state = state
        self.tasks = TaskRunner(self.app, state)
        self._session = session
        self._interventions = session.simulation.interventions
        self._reply_target: Action | None = None
        if post and post.is_post and post.id in session.world.actions:
            self._reply_target = post
        self._twists: list[str] = []
        self._edited_event: Intervention | None = None
        speakers = {_NO_SPEAKER: "breaking news", **session.world.build_handles()}
        self._speaker_select = Select(
            [(Content(sanitize_line(name)), agent_id) for agent_id, name in speakers.items()],
            value=as_agent,
            allow_blank=False,
            compact=True,
        )
        self._text_input = Input(id="event", placeholder="What happens?", compact=True)
        self._round_input = Input(
            id="round", placeholder="next", restrict="[0-9]*", max_length=5, compact=True
        )
        self._error_label = ErrorLabel()
        self._list_heading = Static(id="list-heading")
        self._event_list = EventList(session)
        subtitle = "enter sends · no new round starts meanwhile"
        self._frame = create_dialog_frame(_TITLE, subtitle=subtitle, classes="-form")

    @override
    def compose(self) -> ComposeResult:
        with self._frame:
            yield self._text_input
            with Horizontal(classes="field"):
                yield Label("Round")
                yield self._round_input
                yield Label("As")
                yield self._speaker_select
            if post := self._reply_target:
                excerpt = truncate_text(collapse_whitespace(post.content), _MAX_EXCERPT_LENGTH)
                label = sanitize_line(f"in reply to {post.agent_name}: “{excerpt}”")
                yield Checkbox(Content(label), value=True, compact=True)
            yield self._error_label
            yield self._list_heading
            yield self._event_list
            yield KeyFooter()

    def on_mount(self) -> None:
        self.state.tick_signal.subscribe(self, lambda _: self._update_list_heading())
        self._reload_events()
        self._update_for_speaker()

    def _update_list_heading(self) -> None:
        self._list_heading.update(LinesVisual(self, self._render_list_heading), layout=False)

    def _render_list_heading(self, width: int, styles: ThemeStyles) -> list[Line]:
        if _SUGGEST_JOB_LABEL in self.state.activity.jobs:
            title = f"{_SUGGEST_JOB_LABEL}…"
        elif self._twists:
            title = "Twists (↓ to choose), then pending events"
        else:
            title = "Pending events"
        return [render_rule([make_span(title, styles.muted)], width, styles.faint)]

    def _reload_events(self, highlighted_index: int | None = None) -> None:
        def update_list() -> None:
            items: list[Intervention | str] = [*self._twists, *self._interventions.pending()]
            self._event_list.set_items(items, highlighted_index)

        self._error_label.run_and_show_error(update_list)
        self._update_list_heading()
        self.refresh_bindings()

    @on(Select.Changed)
    def _update_for_speaker(self) -> None:
        has_speaker = self._speaker_select.value != _NO_SPEAKER
        self._text_input.placeholder = "What do they say?" if has_speaker else "What happens?"
        self.query(Checkbox).set(display=has_speaker)

    def on_input_submitted(self) -> None:
        self._error_label.run_and_show_error(self._submit_event)

    def _submit_event(self) -> None:
        text = self._text_input.value
        round_number = int(self._round_input.value) if self._round_input.value else None
        if self._edited_event:
            self._interventions.edit(self._edited_event.id, text, round_number)
            self._set_edited_event(None)
            self._reload_events()
            return
        agent_id = str(self._speaker_select.value) or None
        parent_id = None
        if agent_id and self._reply_target and self.query_one(Checkbox).value:
            parent_id = self._reply_target.id
        event = self._interventions.inject(
            text, round_number, as_agent=agent_id, in_reply_to=parent_id
        )
        self.dismiss(event)

    def _set_edited_event(self, event: Intervention | None) -> None:
        """Fill the form from the pending `event`, or clear it for a new one."""
        self._edited_event = event
        self._speaker_select.disabled = event is not None
        self._frame.border_title = "⚡ Edit the pending event" if event else _TITLE
        self._text_input.value = sanitize_line(event.event) if event else ""
        self._round_input.value = ""
        if event and event.round > self._session.world.last_round:
            self._round_input.value = str(event.round)
        self._text_input.focus()

    @on(EventList.OptionHighlighted, "EventList")
    def _update_footer(self) -> None:
        self.refresh_bindings()

    @on(EventList.OptionSelected, "EventList")
    def _edit_highlighted_item(self) -> None:
        item = self._event_list.highlighted_item
        if isinstance(item, str):
            self._set_edited_event(None)
            self._text_input.value = sanitize_line(item)
        else:
            self._set_edited_event(item)

    def on_event_list_cancel_requested(self) -> None:
        event = self._event_list.highlighted_item
        if not isinstance(event, Intervention):
            return
        if self._error_label.run_and_show_error(partial(self._interventions.cancel, event.id)):
            self._reload_events()
        if self._edited_event and self._edited_event.id == event.id:
            self._set_edited_event(None)

    @work(exclusive=True)
    async def action_suggest_twists(self) -> None:
        async def load_twists() -> None:
            self._twists = await self._interventions.suggest()
            self._reload_events(highlighted_index=0)

        self.set_focus(self._text_input)
        await self.tasks.run_job(_SUGGEST_JOB_LABEL, load_twists)

    def key_down(self, event: events.Key) -> None:
        # Twists can arrive while the user types, so only this key moves the focus to them.
        if self._text_input.has_focus and self._event_list.items:
            event.stop()
            self.set_focus(self._event_list)

    def action_back(self) -> None:
        if self._edited_event:
            self._set_edited_event(None)
        else:
            self.dismiss()
