"""The screen that interviews one agent or the whole cast."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import batched, pairwise
from typing import override

from textual import on, work
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Input

from swarmfish_tui.domain.actions import ChatMessage
from swarmfish_tui.domain.objections import Objection
from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.dialogs.common import to_plain_content
from swarmfish_tui.tui.dialogs.picker import PickerDialog
from swarmfish_tui.tui.render.lines import (
    Line,
    indent_lines,
    join_columns,
    make_gap,
    make_span,
    measure_line,
    render_rule,
    wrap_paragraph,
)
from swarmfish_tui.tui.render.marks import render_stance
from swarmfish_tui.tui.render.objections import render_objection_summary
from swarmfish_tui.tui.screens.base import FullScreen
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.state.session import SessionChange, SimulationSession
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.tui.widgets.cast_list import CastList
from swarmfish_tui.tui.widgets.footer import KeyFooter
from swarmfish_tui.tui.widgets.page_view import PageView
from swarmfish_tui.tui.widgets.status import StatusBar
from swarmfish_tui.util.terminal import sanitize_line

_MIN_COLUMN_WIDTH = 32
_MAX_TEXT_WIDTH = 100
_MAX_COLUMN_COUNT = 4
_COLUMN_SPACING = 3
_PIN_EXPLANATION = (
    "A pinned answer is shareable: reports and exports show it. Your question stays private."
)


@dataclass
class InterviewExchange:
    """A question, and its answers by agent id."""

    question: str
    round_number: int | None
    answers: dict[str, str] = field(default_factory=dict)


def group_exchanges(history: Sequence[ChatMessage]) -> list[InterviewExchange]:
    """Pair questions with answers, merging consecutive answers by different agents to one text."""
    exchanges: list[InterviewExchange] = []
    for question, answer in pairwise(history):
        if question.role != "user" or answer.role == "user":
            continue
        continues_exchange = (
            exchanges
            and exchanges[-1].question == question.content
            and answer.agent_id not in exchanges[-1].answers
        )
        if not continues_exchange:
            exchanges.append(InterviewExchange(question.content, question.round))
        exchanges[-1].answers[answer.agent_id] = answer.content
    return exchanges


class QuestionInput(Input):
    """An input whose inherited scroll bindings do not hide the screen's from the footer."""

    @override
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("scroll_up", "scroll_down", "page_up", "page_down")


class InterviewScreen(FullScreen[None]):
    HELP_TITLE = "Interview"
    HELP = (
        "An agent remembers what it did and saw. Answers are kept, and never change the "
        "simulation, which goes on running meanwhile. A cancelled answer is not kept. Answers are "
        "private, unless you pin one to an objection: reports and exports then show that answer, "
        "but never your question."
    )
    BINDINGS = bind_actions(
        {
            "interview.pin": "pin_answer",
            "interview.previous": "select_previous_agent",
            "interview.next": "select_next_agent",
            "interview.everyone": "toggle_everyone",
            "interview.earlier": "scroll_transcript_up",
            "interview.later": "scroll_transcript_down",
            "interview.back": "back",
        }
    )
    AUTO_FOCUS = "Input"

    def __init__(
        self,
        state: AppState,
        session: SimulationSession,
        ask_everyone: bool,
        confirm_writable: Callable[[], Awaitable[bool]],
        objection: Objection | None = None,
    ) -> None:
        """If `objection` is given, it is shown above the answers, and they are pinned to it."""
        super().__init__(state)
        self._objection = objection
        self.pending_exchange: InterviewExchange | None = None
        self._session = session
        self._interviews = session.simulation.interviews
        self._ask_everyone = ask_everyone
        self._confirm_writable = confirm_writable
        self._stored_exchanges: list[InterviewExchange] = []
        self._cast_list = CastList(session, title="Cast")
        self._cast_list.can_focus = False
        self._transcript = PageView(self._render_transcript, classes="pane", can_focus=False)
        self._question_input = QuestionInput(classes="pane", compact=True)

    @override
    def compose(self) -> ComposeResult:
        yield StatusBar(self.state)
        with Horizontal():
            yield self._cast_list
            with Vertical():
                yield self._transcript
                yield self._question_input
        yield KeyFooter()

    def on_mount(self) -> None:
        self._session.changed_signal.subscribe(self, self._handle_session_change)
        self._cast_list.reload_personas()
        self._reload_history()
        if self._objection:
            # An agent does not see the list, so the suggested question quotes the objection.
            question = f"What would satisfy you on this? “{self._objection.text}”"
            self._question_input.value = sanitize_line(question)
            self._question_input.select_all()

    def _handle_session_change(self, change: SessionChange) -> None:
        if SessionChange.WORLD in change:
            self._cast_list.reload_personas()
        if self.pending_exchange:
            self._transcript.refresh_page()

    def _reload_history(self) -> None:
        def read_history() -> None:
            self._stored_exchanges = group_exchanges(self._interviews.history())

        self.tasks.run_and_notify_errors(read_history)
        self._update_widgets()

    def _update_widgets(self) -> None:
        name = "the whole cast"
        if not self._ask_everyone:
            name = self._session.get_agent_name(self._session.agent_id)
        self._cast_list.display = not self._ask_everyone
        self._transcript.border_title = to_plain_content(f"Interview with {name}")
        self._question_input.placeholder = f"Ask {name}"
        self._transcript.refresh_page()
        self._transcript.anchor()
        self.refresh_bindings()

    @override
    def get_binding_label(self, action: str) -> str:
        if action == "back" and self.pending_exchange:
            return "cancel"
        if action == "toggle_everyone" and self._ask_everyone:
            return "one agent"
        return ""

    @override
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action != "pin_answer":
            return True
        session = self._session
        if self._ask_everyone or self.pending_exchange or session.is_recorded:
            return False
        has_answer = any(session.agent_id in item.answers for item in self._stored_exchanges)
        return has_answer and bool(session.objections.open_objections)

    @work(group="dialog")
    async def action_pin_answer(self) -> None:
        session = self._session
        objection = self._objection
        if objection is None:
            dialog = PickerDialog(
                "Pin the answer to…",
                _PIN_EXPLANATION,
                session.objections.open_objections,
                render_item=render_objection_summary,
                selected_item=session.selected_objection,
            )
            objection = await self.app.push_screen_wait(dialog)
        if objection is None:
            return
        pin_answer = partial(session.simulation.objections.pin, objection.id, session.agent_id)
        if self.tasks.run_and_notify_errors(pin_answer):
            self.notify(_PIN_EXPLANATION, title=f"Pinned to objection {objection.rank}")

    def _list_interviewee_ids(self) -> list[str]:
        if self._ask_everyone:
            return list(self._session.world.personas)
        return [self._session.agent_id]

    def _render_transcript(self, width: int, styles: ThemeStyles) -> list[Line]:
        exchanges = list(self._stored_exchanges)
        if self.pending_exchange:
            exchanges.append(self.pending_exchange)
        interviewee_ids = self._list_interviewee_ids()
        # The view of the whole cast omits questions that were put to one agent.
        min_answer_count = 2 if len(interviewee_ids) > 1 else 1
        lines: list[Line] = []
        for exchange in exchanges:
            agent_ids = [agent_id for agent_id in interviewee_ids if agent_id in exchange.answers]
            if len(agent_ids) >= min_answer_count:
                lines += self._render_exchange(exchange, agent_ids, width=width, styles=styles)
        lines = lines or wrap_paragraph("Nothing has been asked yet.", width, styles.muted)
        if self._objection is None:
            return lines
        text_width = min(width, _MAX_TEXT_WIDTH)
        summary = render_objection_summary(self._objection, text_width, styles, max_lines=0)
        return [*summary, [], *lines]

    def _render_exchange(
        self, exchange: InterviewExchange, agent_ids: list[str], *, width: int, styles: ThemeStyles
    ) -> list[Line]:
        prefix = [make_span("› ", styles.title)]
        question_width = min(width, _MAX_TEXT_WIDTH) - measure_line(prefix)
        question = wrap_paragraph(exchange.question, question_width, styles.title)
        lines = [*indent_lines(prefix, question), []]
        total_width = width + _COLUMN_SPACING
        fitting_count = total_width // (_MIN_COLUMN_WIDTH + _COLUMN_SPACING)
        column_count = max(1, min(len(agent_ids), fitting_count, _MAX_COLUMN_COUNT))
        column_width = min(_MAX_TEXT_WIDTH, total_width // column_count - _COLUMN_SPACING)
        for row_ids in batched(agent_ids, column_count, strict=False):
            columns = [
                self._render_answer(exchange, agent_id, width=column_width, styles=styles)
                for agent_id in row_ids
            ]
            lines += [line[:-1] for line in join_columns(columns, column_width, _COLUMN_SPACING)]
            lines.append([])
        return lines

    def _render_answer(
        self, exchange: InterviewExchange, agent_id: str, *, width: int, styles: ThemeStyles
    ) -> list[Line]:
        stance = self._session.world.get_stance(agent_id, exchange.round_number)
        name = make_span(self._session.get_agent_name(agent_id), styles.strong)
        heading = render_rule(
            [name, make_gap(1), render_stance(stance, styles)], width, styles.faint
        )
        if text := exchange.answers[agent_id]:
            return [heading, *wrap_paragraph(text, width, styles.text)]
        return [heading, [make_span("thinking…", styles.aside)]]

    def on_input_submitted(self, event: Input.Submitted) -> None:
        question = event.value.strip()
        if question and not self.pending_exchange:
            self._ask_question(question)

    @work(group="interview")
    async def _ask_question(self, question: str) -> None:
        if not await self._confirm_writable():
            return
        agent_ids = self._list_interviewee_ids()
        last_round = self._session.world.last_round
        exchange = InterviewExchange(question, last_round, dict.fromkeys(agent_ids, ""))

        def update_answer(agent_id: str, text: str) -> None:
            exchange.answers[agent_id] = text
            self._session.publish_change(SessionChange.STATUS)

        async def stream_answers() -> None:
            if len(agent_ids) > 1:
                await self._interviews.ask_everyone(question, update_answer)
            else:
                await self._interviews.ask(
                    agent_ids[0], question, partial(update_answer, agent_ids[0])
                )

        self.pending_exchange = exchange
        self._question_input.value = ""
        self._update_widgets()
        is_answered = False
        try:
            is_answered = await self.tasks.run_job("Interviewing", stream_answers)
        finally:
            self.pending_exchange = None
            if self.is_attached:
                if not is_answered and not self._question_input.value:
                    self._question_input.value = question
                self._reload_history()

    @on(CastList.PersonaHighlighted)
    def _show_single_agent(self) -> None:
        self._ask_everyone = False
        self._update_widgets()

    def action_select_previous_agent(self) -> None:
        self._cast_list.action_cursor_up()
        self._show_single_agent()

    def action_select_next_agent(self) -> None:
        self._cast_list.action_cursor_down()
        self._show_single_agent()

    def action_toggle_everyone(self) -> None:
        self._ask_everyone = not self._ask_everyone
        self._update_widgets()

    def action_scroll_transcript_up(self) -> None:
        self._transcript.action_page_up()

    def action_scroll_transcript_down(self) -> None:
        self._transcript.action_page_down()

    @override
    def action_back(self) -> None:
        if self.pending_exchange:
            self.workers.cancel_group(self, "interview")
        else:
            self.dismiss()
