"""The screen of one simulation: four panes that share one selection and one round.

The screens that it opens are imported on first use, which keeps them out of its first paint.
"""

from collections.abc import Iterator
from typing import override

from textual import work
from textual.app import SystemCommand

from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.dialogs.common import ViewerDialog
from swarmfish_tui.tui.model_selection import choose_model
from swarmfish_tui.tui.render.lines import wrap_paragraph
from swarmfish_tui.tui.screens.playback import PlaybackScreen
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.state.objection_links import list_linked_objections
from swarmfish_tui.tui.state.run_controller import RunController
from swarmfish_tui.tui.widgets.graph import GraphInspector
from swarmfish_tui.tui.widgets.roster import Roster

_ACTIONS_THAT_NEED_A_CAST = frozenset(
    {
        "open_report",
        "interview_agent",
        "interview_cast",
        "speak_as_agent",
        "open_poll",
        "start_fork",
        "open_comparison",
        "open_ensemble",
        "save_cast",
    }
)


class SimulationScreen(PlaybackScreen):
    """Adds interventions, interviews, the report and the forecasts to the playback controls."""

    HELP_TITLE = "Simulation"
    HELP = "One selection and one round drive all four panes."
    BINDINGS = bind_actions(
        {
            "simulation.play": "toggle_playback",
            "simulation.objections": "open_objections",
            "simulation.inject": "inject_event",
            "simulation.interview": "interview_agent",
            "simulation.report": "open_report",
            "simulation.poll": "open_poll",
            "simulation.earlier": "show_previous_round",
            "simulation.later": "show_next_round",
            "simulation.fork": "start_fork",
            "simulation.step": "step_round",
            "simulation.public": "open_public",
            "simulation.compare": "open_comparison",
            "simulation.ensemble": "open_ensemble",
            "simulation.predictions": "open_predictions",
            "simulation.lessons": "open_lessons",
            "simulation.beginning": "show_round(0)",
            "simulation.latest": "show_round(None)",
            "simulation.replay": "start_replay",
            "simulation.faster": "change_replay_speed(1)",
            "simulation.slower": "change_replay_speed(-1)",
            "simulation.more_rounds": "add_rounds",
            "simulation.stop": "stop_run",
            "simulation.speak": "speak_as_agent",
            "simulation.interview_all": "interview_cast",
            "simulation.announcement": "show_announcement",
            "simulation.background": "open_background_check",
            "simulation.choose_model": "choose_model",
            "simulation.review": "review_cast",
            "simulation.save_cast": "save_cast",
            "simulation.back": "go_back",
            "simulation.quit": "quit",
        }
    )

    def __init__(
        self, state: AppState, run_controller: RunController, *, autoplay: bool, autocast: bool
    ) -> None:
        super().__init__(state, run_controller, autoplay=autoplay, autocast=autocast)
        self._has_background = self.simulation.background.has_documents()

    @override
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in _ACTIONS_THAT_NEED_A_CAST:
            return self.has_cast
        if action == "open_background_check":
            return self._has_background
        if action == "open_public":
            return self.session.world.public is not None
        return super().check_action(action, parameters)

    @override
    def get_palette_commands(self) -> Iterator[SystemCommand]:
        from swarmfish_tui.tui.screens.explore import build_export_commands, build_query_commands

        yield from build_query_commands(self, self.session, self.jump_to_post)
        yield from build_export_commands(self, self.session)

    def open_draft(self, *, is_entry_screen: bool) -> None:
        from swarmfish_tui.tui.screens.draft import DraftScreen

        self.draft_screen = DraftScreen(self, is_entry_screen=is_entry_screen)
        self.app.push_screen(self.draft_screen)

    def action_open_objections(self) -> None:
        """Open the list on the objection of the selected post, or else of the selected agent."""
        post = self.feed.current_action if self.feed.has_focus else None
        linked_ids = [objection.id for objection in list_linked_objections(self.session, post)]
        if linked_ids and self.session.list_item_id not in linked_ids:
            self.session.select_list_item(linked_ids[0])
        self.open_draft(is_entry_screen=False)

    def on_graph_inspector_post_requested(self, message: GraphInspector.PostRequested) -> None:
        self.jump_to_post(message.action_id)

    def on_roster_card_requested(self, message: Roster.CardRequested) -> None:
        self.app.push_screen(ViewerDialog("Persona", message.render_card))

    @work(group="dialog")
    async def action_choose_model(self) -> None:
        if await self.confirm_writable():
            await choose_model(self.app, self.state)

    @work(group="dialog")
    async def action_inject_event(self, as_agent: str = "") -> None:
        from swarmfish_tui.tui.screens.inject import InjectDialog

        if not await self.confirm_writable():
            return
        controller = self.run_controller
        with controller.block_next_round():
            dialog = InjectDialog(
                self.state, self.session, as_agent=as_agent, post=self.feed.current_action
            )
            event = await self.app.push_screen_wait(dialog)
        if event is None:
            return
        self.injected_event_ids.add(event.id)
        if not controller.is_working and not controller.has_rounds_left:
            self.offer_more_rounds(event)
        elif event.round > self.session.world.last_round + 1:
            self.notify(f"Scheduled for round {event.round}.")
        else:
            self.notify("It enters the next round that starts.")

    def action_speak_as_agent(self) -> None:
        self.action_inject_event(self.session.agent_id)

    def action_interview_agent(self) -> None:
        self._open_interview(ask_everyone=False)

    def action_interview_cast(self) -> None:
        self._open_interview(ask_everyone=True)

    def _open_interview(self, *, ask_everyone: bool) -> None:
        from swarmfish_tui.tui.screens.interview import InterviewScreen

        screen = InterviewScreen(
            self.state,
            self.session,
            ask_everyone=ask_everyone,
            confirm_writable=self.confirm_writable,
        )
        self.app.push_screen(screen)

    def action_open_report(self) -> None:
        from swarmfish_tui.tui.screens.report import ReportScreen

        screen = ReportScreen(self.state, self.session, confirm_writable=self.confirm_writable)
        self.app.push_screen(screen, self.jump_to_post)

    def action_open_background_check(self) -> None:
        from swarmfish_tui.tui.screens.background import BackgroundScreen

        self.app.push_screen(BackgroundScreen(self.state, self.session))

    @work(group="dialog")
    async def action_save_cast(self) -> None:
        from swarmfish_tui.tui.screens.save_cast import prompt_and_save_cast

        await prompt_and_save_cast(self, self.simulation)

    def action_open_lessons(self) -> None:
        from swarmfish_tui.tui.screens.lessons import LessonsScreen

        self.app.push_screen(LessonsScreen(self.state))

    def action_show_announcement(self) -> None:
        text = self.simulation.meta.announcement or "The announcement has not been read yet."
        dialog = ViewerDialog(
            "What every agent read", lambda width, styles: wrap_paragraph(text, width, styles.text)
        )
        self.app.push_screen(dialog)

    def action_open_public(self) -> None:
        from swarmfish_tui.tui.screens.public import PublicScreen

        self.app.push_screen(PublicScreen(self.state, self.session))

    @work(group="dialog")
    async def action_open_poll(self) -> None:
        from swarmfish_tui.tui.screens.poll import PollScreen

        if await self.confirm_writable():
            self.app.push_screen(PollScreen(self.state, self.session))

    @work(group="dialog")
    async def action_start_fork(self) -> None:
        from swarmfish_tui.tui.screens.fork import start_fork

        if await self.confirm_writable():
            await start_fork(self, self.run_controller)

    def action_open_comparison(self) -> None:
        from swarmfish_tui.tui.screens.comparison import ComparisonScreen

        branches = self.simulation.branches
        if branches.has_variants and self.run_controller.is_working:
            self.notify("The other wordings are played once this run has stopped.")
        elif branches.has_variants or len(branches.list_relatives()) > 1:
            self.app.push_screen(ComparisonScreen(self.state, self.session))
        else:
            fork_key = self.state.keymap.get_key("simulation.fork")
            self.notify(f"Nothing to compare it with. {fork_key} forks it.")

    @work(group="dialog")
    async def action_open_ensemble(self) -> None:
        from swarmfish_tui.tui.screens.ensemble import EnsembleScreen

        if await self.confirm_writable():
            self.app.push_screen(EnsembleScreen(self.state, self.session))

    @work(group="dialog")
    async def action_open_predictions(self) -> None:
        from swarmfish_tui.tui.screens.predictions import PredictionsScreen

        if await self.confirm_writable():
            self.app.push_screen(PredictionsScreen(self.state, self.simulation))
