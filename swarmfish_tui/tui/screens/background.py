"""The screen that shows the private background check and accepts its suggestions."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import override

from textual import work

from swarmfish_tui.domain.background import Discrepancy, Suggestion
from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.dialogs.common import confirm_action
from swarmfish_tui.tui.render.lines import Line, make_span, wrap_paragraph
from swarmfish_tui.tui.screens.item_list import ItemListScreen
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.state.session import SessionChange, SimulationSession
from swarmfish_tui.tui.theme import ThemeStyles


class BackgroundScreen(ItemListScreen[Discrepancy | Suggestion]):
    HELP_TITLE = "Background check"
    HELP = (
        "Where the draft contradicts or omits what the background says, who else has a stake, and "
        "what would hurt most if it leaked. No agent, report or export has any of this. Accepting "
        "a stakeholder or a twist makes that one line public."
    )
    STATUS_HINT = "Private: no agent, report or export has this"
    BINDINGS = bind_actions(
        {
            "background.accept": "accept_suggestion",
            "background.check": "run_check",
            "background.back": "back",
            "background.quit": "quit",
        }
    )

    def __init__(self, state: AppState, session: SimulationSession) -> None:
        super().__init__(state)
        self._session = session
        self._service = session.simulation.background

    @override
    def load_items(self) -> tuple[Sequence[Discrepancy | Suggestion], str]:
        if check := self._service.read_check():
            return [*check.discrepancies, *check.suggestions], check.format_summary()
        key = self.state.keymap.get_key("background.check")
        return [], f"It is not checked yet. {key} checks it."

    @override
    def render_item(
        self, item: Discrepancy | Suggestion, width: int, styles: ThemeStyles
    ) -> list[Line]:
        if isinstance(item, Discrepancy):
            heading = make_span(item.heading, styles.warning)
            text = item.explanation
        else:
            status = "Accepted" if item.accepted else "Suggested"
            heading = make_span(f"{status} {item.kind}", styles.accent)
            text = item.text
        return [
            [heading],
            *wrap_paragraph(text, width, styles.text),
            *wrap_paragraph("\n".join(item.format_details()), width, styles.muted),
        ]

    @override
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        item = self.item_list.highlighted_item
        if action == "accept_suggestion":
            return isinstance(item, Suggestion) and not item.accepted
        return action != "run_check" or item is None

    def on_option_list_option_highlighted(self) -> None:
        self.refresh_bindings()

    def on_option_list_option_selected(self) -> None:
        self.action_accept_suggestion()

    @work(group="background", exclusive=True)
    async def action_run_check(self) -> None:
        await self._run_and_reload("Checking the background", self._service.check)

    @work(group="dialog")
    async def action_accept_suggestion(self) -> None:
        item = self.item_list.highlighted_item
        if not isinstance(item, Suggestion):
            return
        if not self.tasks.run_and_notify_errors(partial(self._service.get_suggestion, item.id)):
            return
        title = "Add to the cast?" if item.kind == "stakeholder" else "Leak this in the next round?"
        text = f"{item.text}\n\nAgents, the report and exports will have this text."
        if await confirm_action(self.app, title, text, verb="Accept", risky=True):
            await self._run_and_reload("Accepting", partial(self._service.accept, item.id))
            self._session.publish_change(SessionChange.WORLD)

    async def _run_and_reload(self, label: str, job: Callable[[], Awaitable[object]]) -> None:
        await self.tasks.run_job(label, job)
        self.reload_items()
