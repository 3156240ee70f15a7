"""The screen that reviews and edits the cast before the first round."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import override

from textual import work
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Button, Static

from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.dialogs.common import InputDialog, confirm_action, to_plain_content
from swarmfish_tui.tui.dialogs.persona import PersonaDialog
from swarmfish_tui.tui.render.lines import Line, make_span
from swarmfish_tui.tui.render.marks import SIDE_MARKS
from swarmfish_tui.tui.render.persona import render_persona_card
from swarmfish_tui.tui.screens.background import BackgroundScreen
from swarmfish_tui.tui.screens.base import FullScreen
from swarmfish_tui.tui.screens.save_cast import prompt_and_save_cast
from swarmfish_tui.tui.screens.segments import SegmentsScreen
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.state.session import SessionChange, SimulationSession
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.tui.widgets.cast_list import CastList
from swarmfish_tui.tui.widgets.footer import KeyFooter
from swarmfish_tui.tui.widgets.page_view import LinesVisual, PageView
from swarmfish_tui.tui.widgets.status import StatusBar
from swarmfish_tui.util.text import format_count

_MAX_CARD_WIDTH = 100


class ReviewScreen(FullScreen[None]):
    """The cast and the proposition. `is_approved` is true if the user chose to start."""

    HELP_TITLE = "Cast review"
    HELP = (
        "No round has been paid for yet. Is anyone missing, or wrong? To add an agent, describe "
        "it in one line and the model writes the rest, which you can then edit. Stance is "
        "measured against the proposition, so check that it says what you want to know."
    )
    BINDINGS = bind_actions(
        {
            "review.start": "start_rounds",
            "review.edit": "edit_agent",
            "review.add": "add_agent",
            "review.remove": "remove_agent",
            "review.save": "save_cast",
            "review.segments": "edit_segments",
            "review.background": "show_background",
            "review.proposition": "edit_proposition",
            "review.back": "back",
            "review.quit": "quit",
        }
    )
    AUTO_FOCUS = "CastList"

    def __init__(self, state: AppState, session: SimulationSession) -> None:
        super().__init__(state)
        self.is_approved = False
        self._session = session
        self._review = session.simulation.review
        self._has_background = session.simulation.background.has_documents()
        self._is_busy = False
        self._cast_list = CastList(session, title="Review the cast")
        self._persona_card = PageView(self._render_persona_card, classes="pane")
        self._persona_card.border_title = "Persona"

    @override
    def compose(self) -> ComposeResult:
        yield StatusBar(self.state, hint="Nothing is played until you start")
        proposition = Static(id="proposition", classes="pane")
        proposition.border_title = "Stance is measured on"
        yield proposition
        with Horizontal():
            yield self._cast_list
            yield self._persona_card
        with Horizontal(id="submit-row"):
            yield Static(id="side-counts")
            rounds = format_count(self._session.world.meta.max_rounds, "round")
            yield Button(f"Start {rounds}", variant="primary", compact=True)
        yield KeyFooter()

    def on_mount(self) -> None:
        self._update_widgets()
        if self._has_background:
            self.tasks.run_and_notify_errors(self._notify_background_check)

    def _notify_background_check(self) -> None:
        if check := self._session.simulation.background.read_check():
            key = self.state.keymap.get_key("review.background")
            message = f"{check.format_summary()} Press {key}."
            self.notify(message, severity="warning" if check.discrepancies else "information")

    def _render_persona_card(self, width: int, styles: ThemeStyles) -> list[Line]:
        if (persona := self._cast_list.current_row) is None:
            return []
        return render_persona_card(
            persona,
            self._session.world,
            as_of=0,
            width=min(width, _MAX_CARD_WIDTH),
            styles=styles,
            has_headings=True,
        )

    def _render_side_counts(self, width: int, styles: ThemeStyles) -> list[Line]:
        counts = self._session.stance_snapshot.side_counts
        line = [
            make_span(f"{mark} {counts[side]} {side}   ", styles.sides[side])
            for side, mark in SIDE_MARKS.items()
        ]
        return [line]

    def _update_widgets(self) -> None:
        self._session.publish_change(SessionChange.WORLD)
        self._cast_list.reload_personas()
        self._persona_card.refresh_page()
        self.query_one("#side-counts", Static).update(LinesVisual(self, self._render_side_counts))
        proposition = to_plain_content(self._session.world.meta.proposition)
        self.query_one("#proposition", Static).update(proposition)

    def on_cast_list_persona_highlighted(self) -> None:
        self._persona_card.refresh_page()
        self._persona_card.action_first()

    def on_cast_list_persona_double_clicked(self) -> None:
        if not self._is_busy:
            self.action_edit_agent()

    def on_button_pressed(self) -> None:
        if not self._is_busy:
            self.action_start_rounds()

    @override
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "show_background" and not self._has_background:
            return False
        return not self._is_busy or action in ("back", "quit")

    async def _apply_change(self, label: str, job: Callable[[], Awaitable[object]]) -> None:
        """Run `job` with the other editing actions disabled, then redraw the cast."""
        self._is_busy = True
        self.refresh_bindings()
        await self.tasks.run_job(label, job)
        self._is_busy = False
        self.refresh_bindings()
        self._update_widgets()

    def action_start_rounds(self) -> None:
        self.is_approved = True
        self.dismiss()

    @work(group="dialog")
    async def action_edit_agent(self) -> None:
        if (persona := self._cast_list.current_row) is None:
            return
        if edited_persona := await self.app.push_screen_wait(PersonaDialog(persona)):
            await self._apply_change("Saving", partial(self._review.edit, edited_persona))

    @work(group="dialog")
    async def action_add_agent(self) -> None:
        text = "Describe it in one line, such as “a night-shift nurse who drives to work”."
        description = await self.app.push_screen_wait(InputDialog("Add an agent", text))
        if not description:
            return

        async def add_agent() -> None:
            persona = await self._review.add(description)
            self._session.select_agent(persona.agent_id)

        await self._apply_change("Writing the persona", add_agent)

    @work(group="dialog")
    async def action_remove_agent(self) -> None:
        if (persona := self._cast_list.current_row) is None:
            return
        if await confirm_action(self.app, "Remove this agent?", persona.name, verb="Remove"):
            await self._apply_change("Saving", partial(self._review.remove, persona.agent_id))

    @work(group="dialog")
    async def action_edit_proposition(self) -> None:
        text = "The statement that each agent is for or against. Opening stances stay as they are."
        dialog = InputDialog("Proposition", text, self._session.world.meta.proposition)
        if proposition := await self.app.push_screen_wait(dialog):
            await self._apply_change("Saving", partial(self._review.set_proposition, proposition))

    @work(group="dialog")
    async def action_save_cast(self) -> None:
        await prompt_and_save_cast(self, self._session.simulation)

    def action_show_background(self) -> None:
        screen = BackgroundScreen(self.state, self._session)
        self.app.push_screen(screen, lambda _: self._update_widgets())

    def action_edit_segments(self) -> None:
        self.app.push_screen(SegmentsScreen(self.state, self._session.simulation))
