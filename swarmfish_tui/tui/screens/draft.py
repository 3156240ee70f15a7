"""The marked-up draft beside its objections."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import override

from textual import events, work
from textual.app import ComposeResult
from textual.containers import Container

from swarmfish_tui.domain.errors import CorruptFileError
from swarmfish_tui.domain.objections import Objection
from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.dialogs.common import ViewerDialog, confirm_action
from swarmfish_tui.tui.dialogs.objections import AddObjectionDialog
from swarmfish_tui.tui.dialogs.picker import PickerDialog
from swarmfish_tui.tui.model_selection import choose_model
from swarmfish_tui.tui.render.lines import Line
from swarmfish_tui.tui.render.objections import render_objection_summary
from swarmfish_tui.tui.screens.base import FullScreen
from swarmfish_tui.tui.screens.playback import PlaybackScreen
from swarmfish_tui.tui.state.objection_links import find_closest_agent
from swarmfish_tui.tui.state.session import SessionChange
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.tui.widgets.footer import KeyFooter
from swarmfish_tui.tui.widgets.marked_draft import MarkedDraft
from swarmfish_tui.tui.widgets.objection_list import ObjectionPane
from swarmfish_tui.tui.widgets.status import StatusBar
from swarmfish_tui.util.terminal import truncate_to_width

_MIN_WIDTH_FOR_COLUMNS = 100
_MAX_QUOTED_WIDTH = 140


class DraftScreen(FullScreen[None]):
    """It lies above `playback`, which owns the casting and the run, so both outlive this screen."""

    HELP_TITLE = "Draft"
    HELP = "The draft beside its objections. One selection and one round drive both panes."
    BINDINGS = bind_actions(
        {
            "draft.rehearse": "start_rehearsal",
            "draft.build": "build_list",
            "draft.ask": "interview_objector",
            "draft.open": "open_objection",
            "draft.add": "add_objection",
            "draft.dismiss": "toggle_dismissed",
            "draft.background": "open_background_check",
            "draft.unpin": "unpin_answers",
            "draft.simulation": "show_simulation",
            "draft.report": "open_report",
            "draft.merge": "merge_objection",
            "draft.move_up": "move_objection(-1)",
            "draft.move_down": "move_objection(1)",
            "draft.details": "show_details",
            "draft.compare": "compare_reactions",
            "draft.earlier": "step_round(-1)",
            "draft.later": "step_round(1)",
            "draft.latest": "show_latest_round",
            "draft.switch_pane": "switch_pane",
            "draft.zoom": "toggle_zoom",
            "draft.stop": "stop_run",
            "draft.choose_model": "choose_model",
            "draft.back": "go_back",
            "draft.quit": "quit",
        }
    )
    AUTO_FOCUS = "ObjectionPane"

    def __init__(self, playback: PlaybackScreen, *, is_entry_screen: bool) -> None:
        """With `is_entry_screen`, going back leads to the home screen and not to `playback`."""
        super().__init__(playback.state)
        self._playback = playback
        self._is_entry_screen = is_entry_screen
        self._controller = playback.run_controller
        self._session = playback.session
        self._service = playback.simulation.objections
        self._has_background = playback.simulation.background.has_documents()
        keymap = self.state.keymap
        self._draft_pane = MarkedDraft(self._session, keymap)
        self._list_pane = ObjectionPane(self._session, keymap, get_empty_text=self._get_empty_text)
        self._panes = Container(self._draft_pane, self._list_pane, id="draft-panes")
        self._binding_state: object = None

    @override
    def compose(self) -> ComposeResult:
        yield StatusBar(self.state)
        yield self._panes
        yield KeyFooter()

    def on_mount(self) -> None:
        self._session.changed_signal.subscribe(self, self._handle_session_change)
        self.tasks.run_and_notify_errors(self._load_texts)

    def _load_texts(self) -> None:
        meta = self._session.world.meta
        try:
            self._draft_pane.set_draft(self._service.read_draft())
        except CorruptFileError:
            self._draft_pane.set_draft(meta.announcement)
            if not meta.is_legacy:  # A legacy simulation has no seed file.
                raise
        self._list_pane.history = {item.id: item for item in self._service.read_history()}

    def on_resize(self, event: events.Resize) -> None:
        self._panes.set_class(event.size.width < _MIN_WIDTH_FOR_COLUMNS, "-stacked")

    def _handle_session_change(self, change: SessionChange) -> None:
        if not self._list_pane.rows:
            self._list_pane.refresh_content()
        controller = self._controller
        binding_state = (
            self._session.selected_objection,
            self._is_listed,
            self._session.displayed_round,
            self._session.as_of,
            controller.is_working,
            controller.is_paused,
            controller.is_rehearsal_queued,
        )
        if binding_state != self._binding_state or SessionChange.OBJECTIONS in change:
            self._binding_state = binding_state
            self.refresh_bindings()

    @property
    def _is_listed(self) -> bool:
        return self._session.objections.is_complete

    def _get_empty_text(self) -> str:
        if self._is_listed:
            return "There are no objections."
        if self._session.is_recorded:
            return "This recording has no list of objections. It is read-only, so none can be made."
        if self._controller.is_watching:
            return "There is no list of objections yet. Another process is running this."
        if self._controller.is_listing or self._controller.is_casting:
            return "Reading the draft. The objections appear here as they are written."
        text = "This simulation has no list of objections."
        if not self._playback.has_cast and self._session.world.meta.stop_reason:
            text = "The list of objections was stopped before it was finished."
        if self._controller.is_working:
            return f"{text} One can be built when the run has stopped."
        key = self.state.keymap.get_key("draft.build")
        model = self._session.world.meta.model_label
        return f"{text}\n\nPress {key} to build one with {model}."

    # Bindings

    @override
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        session = self._session
        controller = self._controller
        objection = session.selected_objection
        is_editable = self._is_listed and not session.is_recorded
        is_open = objection is not None and objection.status == "open"
        is_past_latest_round = parameters == (1,) and session.as_of is None
        conditions = {
            "start_rehearsal": not (controller.is_watching or controller.is_listing),
            "build_list": not (self._is_listed or session.is_recorded or controller.is_working),
            "interview_objector": objection is not None,
            "open_objection": objection is not None,
            "show_details": objection is not None,
            "add_objection": is_editable,
            "toggle_dismissed": is_editable and objection is not None,
            "merge_objection": is_editable and is_open,
            # An earlier round hides objections, so its ranks differ from the stored ones.
            "move_objection": is_editable and is_open and session.as_of is None,
            "unpin_answers": is_editable and bool(objection and objection.pinned_answers),
            "compare_reactions": is_editable,
            "open_report": bool(session.world.rounds),
            "open_background_check": self._has_background,
            "step_round": bool(session.world.rounds) and not is_past_latest_round,
            "show_latest_round": session.as_of is not None,
            "stop_run": self._playback.owns_run,
        }
        return conditions.get(action, True)

    @override
    def get_binding_label(self, action: str) -> str:
        objection = self._session.selected_objection
        if action == "start_rehearsal":
            if self._controller.is_rehearsal_queued:
                return "do not rehearse"
            return self._playback.get_playback_label() if self._playback.has_started else ""
        if action == "toggle_dismissed" and objection and objection.status == "dismissed":
            return "restore"
        if action == "open_objection" and objection:
            return "posts" if self._session.compute_uptake(objection).actions else ""
        return ""

    # The rehearsal

    def action_start_rehearsal(self) -> None:
        was_playing = self._playback.get_playback_label() == "pause"
        has_started = self._playback.has_started
        self._playback.action_toggle_playback()
        if has_started and not was_playing:
            self.dismiss()

    def action_build_list(self) -> None:
        self._playback.start_listing()

    def action_stop_run(self) -> None:
        self._playback.action_stop_run()

    def action_step_round(self, direction: int) -> None:
        if direction < 0:
            self._playback.action_show_previous_round()
        else:
            self._playback.action_show_next_round()

    def action_show_latest_round(self) -> None:
        self._playback.action_show_round(None)

    @work(group="dialog")
    async def action_choose_model(self) -> None:
        if await self._playback.confirm_writable():
            await choose_model(self.app, self.state)

    # Editing the list

    def _apply_edit(self, edit: Callable[[], Objection], *, next_id: str = "") -> bool:
        """Run `edit`, then select `next_id` or else the edited objection. Return its success."""

        def edit_and_select() -> None:
            edited_id = edit().id
            self._session.select_list_item(next_id or edited_id)
            self._session.flush_changes()

        return self.tasks.run_and_notify_errors(edit_and_select)

    @work(group="dialog")
    async def action_add_objection(self) -> None:
        quote = self._draft_pane.selected_text if self._draft_pane.has_focus else ""
        dialog = AddObjectionDialog(self._service.add, quote)
        if objection := await self.app.push_screen_wait(dialog):
            self._session.select_list_item(objection.id)

    def action_toggle_dismissed(self) -> None:
        objection = self._session.selected_objection
        if objection is None:
            return
        if objection.status == "dismissed":
            self._apply_edit(partial(self._service.restore, objection.id))
            return
        open_objections = self._session.objections.open_objections
        later = open_objections[objection.rank :]
        neighbors = later or open_objections[: objection.rank - 1][::-1]
        next_id = neighbors[0].id if neighbors else ""
        self._apply_edit(partial(self._service.dismiss, objection.id), next_id=next_id)

    def action_move_objection(self, offset: int) -> None:
        objection = self._session.selected_objection
        open_count = len(self._session.objections.open_objections)
        if objection and 1 <= objection.rank + offset <= open_count:
            self._apply_edit(partial(self._service.move, objection.id, objection.rank + offset))

    @work(group="dialog")
    async def action_merge_objection(self) -> None:
        source = self._session.selected_objection
        targets = [item for item in self._session.objections.open_objections if item is not source]
        if source is None or not targets:
            return
        text = (
            f"“{truncate_to_width(source.text, _MAX_QUOTED_WIDTH)}”\nIts wording is removed for "
            "good. Its posts, past comments and pinned answers move to the one that you choose."
        )
        dialog = PickerDialog(
            f"Merge objection {source.rank} into…",
            text,
            targets,
            render_item=render_objection_summary,
        )
        if target := await self.app.push_screen_wait(dialog):
            self._apply_edit(partial(self._service.merge, source.id, target.id))

    def action_unpin_answers(self) -> None:
        objection = self._session.selected_objection
        if objection and self._apply_edit(partial(self._service.unpin, objection.id)):
            self.notify("Unpinned. Those answers are private again.")

    # Other screens

    def on_objection_pane_open_requested(self) -> None:
        self.action_open_objection()

    def action_open_objection(self) -> None:
        """Show the objection's posts in the feed or, if it has none, its details."""
        objection = self._session.selected_objection
        if objection and self._session.compute_uptake(objection).actions:
            self._playback.show_uptake(objection)
            self.dismiss()
        else:
            self.action_show_details()

    def action_show_details(self) -> None:
        if (objection := self._session.selected_objection) is None:
            return

        def render_page(width: int, styles: ThemeStyles) -> list[Line]:
            renderer = self._list_pane.create_renderer(width, styles)
            return renderer.render_expanded(objection, is_complete=True)

        self.app.push_screen(ViewerDialog(f"Objection {objection.rank}", render_page))

    @work(group="interview", exclusive=True)
    async def action_interview_objector(self) -> None:
        from swarmfish_tui.tui.screens.interview import InterviewScreen

        session = self._session
        objection = session.selected_objection
        if objection is None or not await self._wait_for_cast():
            return
        if raiser_ids := session.compute_uptake(objection).raiser_ids:
            if session.agent_id not in raiser_ids:
                session.select_agent(raiser_ids[0])
        elif persona := find_closest_agent(session.world, objection):
            session.select_agent(persona.agent_id)
            self.notify(f"No agent has raised it yet. {persona.name} is the closest by role.")
        screen = InterviewScreen(
            self.state,
            session,
            ask_everyone=False,
            confirm_writable=self._playback.confirm_writable,
            objection=objection,
        )
        self.app.push_screen(screen)

    async def _wait_for_cast(self) -> bool:
        """Return whether there is a cast, after offering to make it and waiting for it."""
        playback = self._playback
        if playback.has_cast:
            return True
        if self._controller.is_listing:
            self.notify("An interview can start when the list is finished.")
            await self._controller.wait_until_idle()
            if not self.is_active:
                return False
        if self._controller.is_working:
            self.notify("The interview opens when the cast is ready.")
        else:
            text = f"An interview needs a cast, written by {self._session.world.meta.model_label}."
            if not await confirm_action(self.app, "Cast it now?", text, verb="Cast it"):
                return False
            playback.start_casting()
            await asyncio.sleep(0)  # The worker starts the job.
        await self._controller.wait_until_idle()
        return playback.has_cast and self.is_active

    def action_compare_reactions(self) -> None:
        from swarmfish_tui.tui.screens.actual_reactions import ActualReactionsScreen

        self.app.push_screen(ActualReactionsScreen(self.state, self._session))

    def action_open_report(self) -> None:
        from swarmfish_tui.tui.screens.report import ReportScreen

        def show_cited_post(action_id: str | None) -> None:
            if action_id:
                self._playback.jump_to_post(action_id)
                self.dismiss()

        confirm_writable = self._playback.confirm_writable
        screen = ReportScreen(self.state, self._session, confirm_writable=confirm_writable)
        self.app.push_screen(screen, show_cited_post)

    def action_open_background_check(self) -> None:
        from swarmfish_tui.tui.screens.background import BackgroundScreen

        self.app.push_screen(BackgroundScreen(self.state, self._session))

    # Layout

    def action_switch_pane(self) -> None:
        pane = self._list_pane if self._draft_pane.has_focus else self._draft_pane
        if self._panes.has_class("-zooming"):
            self._draft_pane.display = pane is self._draft_pane
            self._list_pane.display = pane is self._list_pane
        self.set_focus(pane)

    def action_toggle_zoom(self) -> None:
        self._panes.toggle_class("-zooming")
        for pane in (self._draft_pane, self._list_pane):
            pane.display = pane is self.focused or not self._panes.has_class("-zooming")

    def action_show_simulation(self) -> None:
        self.dismiss()

    @work(group="dialog")
    async def action_go_back(self) -> None:
        if self._panes.has_class("-zooming"):
            self.action_toggle_zoom()
        elif self._is_entry_screen:
            await self._playback.confirm_and_go_home()
        else:
            self.dismiss()
