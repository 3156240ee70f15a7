"""The simulation screen's layout, and its controls for running, replaying and selecting rounds."""

import asyncio
from functools import partial
from typing import override

from textual import work
from textual.app import ComposeResult

from swarmfish_tui.api.recorded_runs import copy_recorded_run
from swarmfish_tui.domain.actions import Intervention
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.limits import MAX_ROUNDS
from swarmfish_tui.domain.metadata import SimulationStatus
from swarmfish_tui.domain.objections import Objection
from swarmfish_tui.tui.dialogs.common import InputDialog, confirm_action
from swarmfish_tui.tui.messages import HomeRequested, OpenRequested
from swarmfish_tui.tui.screens.base import FullScreen
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.state.run_controller import RunController
from swarmfish_tui.tui.state.session import SessionChange
from swarmfish_tui.tui.widgets.feed import Feed
from swarmfish_tui.tui.widgets.footer import KeyFooter
from swarmfish_tui.tui.widgets.panes import PaneGrid
from swarmfish_tui.tui.widgets.status import StatusBar

_DEFAULT_ADDITIONAL_ROUNDS = 2
_MAX_ROUND_COUNT_DIGITS = 8
_SCREEN_POLL_SECONDS = 0.1


class PlaybackScreen(FullScreen[None]):
    """The base class of `SimulationScreen`, which declares the bindings."""

    AUTO_FOCUS = "Feed"

    def __init__(
        self, state: AppState, run_controller: RunController, *, autoplay: bool, autocast: bool
    ) -> None:
        super().__init__(state)
        self.run_controller = run_controller
        self.session = run_controller.session
        self.simulation = self.session.simulation
        self.panes = PaneGrid(self.session, state.keymap)
        self.injected_event_ids: set[str] = set()
        self._autoplay = autoplay
        self._autocast = autocast
        self.draft_screen: FullScreen[None] | None = None
        """The draft screen that was last pushed above this one."""
        self._binding_state: tuple[str, SimulationStatus] | None = None

    @property
    def feed(self) -> Feed:
        return self.query_one(Feed)

    @property
    def has_cast(self) -> bool:
        return self.simulation.meta.status != SimulationStatus.CASTING

    @property
    def has_started(self) -> bool:
        """Whether a round is committed or in progress."""
        is_running = self.simulation.meta.status == SimulationStatus.RUNNING
        return is_running or bool(self.session.world.rounds)

    @override
    def compose(self) -> ComposeResult:
        yield StatusBar(self.state)
        yield self.panes
        yield KeyFooter()

    def on_mount(self) -> None:
        self.session.changed_signal.subscribe(self, self._refresh_bindings_if_changed)
        if self.simulation.is_running_elsewhere:
            self.run_worker(self.run_controller.watch_run())
        elif self._autoplay:
            self.action_toggle_playback()
        elif self._autocast:
            self.start_casting()

    def _refresh_bindings_if_changed(self, _: SessionChange) -> None:
        binding_state = (self.get_playback_label(), self.simulation.meta.status)
        if binding_state != self._binding_state:
            self._binding_state = binding_state
            self.refresh_bindings()

    def get_playback_label(self) -> str:
        controller = self.run_controller
        if controller.is_casting:
            return "do not rehearse" if controller.is_rehearsal_queued else "rehearse"
        if controller.is_working or self.session.is_replaying:
            return "resume" if controller.is_paused else "pause"
        return "play" if controller.has_rounds_left and not self.session.is_recorded else "replay"

    @override
    def get_binding_label(self, action: str) -> str:
        return self.get_playback_label() if action == "toggle_playback" else ""

    @override
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        controller = self.run_controller
        is_idle = not controller.is_working
        match action:
            case "toggle_playback":
                return not (controller.is_watching or controller.is_listing)
            case "step_round":
                return self.has_cast and controller.has_rounds_left and not controller.is_watching
            case "stop_run":
                return self.owns_run or self.session.is_replaying
            case "start_replay":
                return is_idle and bool(self.session.world.rounds)
            case "change_replay_speed":
                return self.session.is_replaying
            case "add_rounds":
                return is_idle and self.has_cast
            case "review_cast":
                return is_idle and self.has_cast and not self.session.world.rounds
            case "show_previous_round" | "show_next_round":
                return self.has_cast
        return True

    @property
    def owns_run(self) -> bool:
        return self.run_controller.is_working and not self.run_controller.is_watching

    async def confirm_writable(self) -> bool:
        """Return whether the simulation may be changed. For a recorded run, offer a copy."""
        if not self.session.is_recorded:
            return True
        text = (
            "This recording cannot be changed. A copy in your project can be questioned and "
            f"played on, using {self.simulation.meta.model_label}."
        )
        if await confirm_action(self.app, "Make it your own?", text, verb="Copy it"):
            self.post_message(OpenRequested(partial(copy_recorded_run, self.simulation)))
        return False

    @work(group="play")
    async def start_listing(self) -> None:
        await self.run_controller.run_listing()

    @work(group="play")
    async def start_casting(self) -> None:
        """List the objections and cast, then continue to the rehearsal if it was queued."""
        controller = self.run_controller
        try:
            if await controller.run_casting():
                # The review must not interrupt a dialog or another screen above the draft.
                while controller.is_rehearsal_queued and self._is_covered:
                    await asyncio.sleep(_SCREEN_POLL_SECONDS)
                if controller.is_rehearsal_queued:
                    self._run_simulation()
        finally:
            controller.is_rehearsal_queued = False

    @property
    def _is_covered(self) -> bool:
        return self.app.screen not in (self, self.draft_screen)

    def jump_to_post(self, action_id: str | None) -> None:
        if action := self.session.world.actions.get(action_id or ""):
            self.run_controller.replay.stop()
            self.panes.focus_pane("feed")
            self.feed.jump_to_post(action)

    def show_uptake(self, objection: Objection) -> None:
        """Filter the feed to the posts that raise `objection`, and its endorsers' reactions."""
        uptake = self.session.compute_uptake(objection)
        endorsements = [
            response
            for action in uptake.actions
            for response in self.session.get_responses(action.id)
            if response.kind == "react" and response.agent_id in uptake.endorser_ids
        ]
        self.run_controller.replay.stop()
        self.panes.focus_pane("feed")
        back_key = self.state.keymap.get_key("simulation.back")
        label = f"objection {objection.rank} · {back_key} shows all"
        self.feed.show_actions(uptake.actions + endorsements, label)

    def action_toggle_playback(self) -> None:
        if self.run_controller.is_casting:
            self.run_controller.is_rehearsal_queued = not self.run_controller.is_rehearsal_queued
        elif self.session.is_replaying:
            self.run_controller.replay.toggle_pause()
        elif self.run_controller.is_working and not self.simulation.controller.paused:
            self.simulation.controller.pause()
        elif self.get_playback_label() == "replay":
            self.run_controller.replay.start()
        else:
            self.simulation.controller.resume()
            self._run_simulation()
        self.session.publish_change(SessionChange.STATUS)

    def action_step_round(self) -> None:
        self.simulation.controller.step()
        self.session.publish_change(SessionChange.STATUS)
        self._run_simulation()

    def action_stop_run(self) -> None:
        self.run_controller.stop_run()

    def action_review_cast(self) -> None:
        self._run_simulation()

    def action_add_rounds(self) -> None:
        self.offer_more_rounds(None)

    @work(group="play")
    async def _run_simulation(self, additional_rounds: int | None = None) -> None:
        """Run whichever of casting, the cast review and the rounds remain."""
        controller = self.run_controller
        simulation = self.simulation
        if controller.is_working or not await self.confirm_writable():
            return
        self.feed.follow_stream()
        if not self.has_cast:
            controller.is_rehearsal_queued = True
            self.start_casting()
            return
        if simulation.meta.status == SimulationStatus.INITIALIZED and not await self._review_cast():
            return
        if self.app.screen is self.draft_screen:
            self.app.pop_screen()
        has_finished = await controller.run_rounds(additional_rounds)
        if not has_finished or simulation.meta.status != SimulationStatus.COMPLETED:
            return
        pending_events = simulation.interventions.pending()
        own_events = [event for event in pending_events if event.id in self.injected_event_ids]
        if own_events:
            self.offer_more_rounds(own_events[-1])
        else:
            report_key = self.state.keymap.get_key("simulation.report")
            self.notify(f"Finished. {report_key} opens the report.")

    async def _review_cast(self) -> bool:
        from swarmfish_tui.tui.screens.review import ReviewScreen

        screen = ReviewScreen(self.state, self.session)
        await self.app.push_screen_wait(screen)
        return screen.is_approved

    @work(group="dialog")
    async def offer_more_rounds(self, pending_event: Intervention | None) -> None:
        """Ask how many rounds to add, suggesting enough to reach `pending_event`, and run them."""
        if not await self.confirm_writable():
            return
        last_round = self.session.world.last_round
        max_count = MAX_ROUNDS - last_round
        target_round = self.simulation.meta.max_rounds
        text = "How many more?"
        if pending_event:
            target_round = max(target_round, pending_event.round)
            text = f"The event is waiting for a round to enter. {text}"

        def validate_round_count(value: str) -> None:
            is_integer = value.isdecimal() and len(value) <= _MAX_ROUND_COUNT_DIGITS
            if not is_integer or not 1 <= int(value) <= max_count:
                raise InputError(f"Give a number from 1 to {max_count}.")

        default_count = max(target_round - last_round, _DEFAULT_ADDITIONAL_ROUNDS)
        dialog = InputDialog(
            "Play more rounds?", text, str(default_count), submit_value=validate_round_count
        )
        if answer := await self.app.push_screen_wait(dialog):
            self.simulation.controller.resume()
            self._run_simulation(int(answer))

    def action_show_round(self, round_number: int | None) -> None:
        self.run_controller.replay.stop()
        self.session.select_round(round_number)

    def action_show_previous_round(self) -> None:
        # A live round follows the displayed round, which is then the previous one.
        offset = 0 if self.session.displayed_live_round else 1
        self.action_show_round(self.session.displayed_round - offset)

    def action_show_next_round(self) -> None:
        self.action_show_round(self.session.displayed_round + 1)

    def action_start_replay(self) -> None:
        self.run_controller.replay.start()

    def action_change_replay_speed(self, steps: int) -> None:
        self.run_controller.replay.change_speed(steps)

    @work(group="dialog")
    async def action_go_back(self) -> None:
        if not self.panes.undo_last_step():
            await self.confirm_and_go_home()

    async def confirm_and_go_home(self) -> None:
        if self.owns_run:
            text = "Finished work is kept, and you can resume it later."
            if not await confirm_action(self.app, "Stop the run and go home?", text, verb="Stop"):
                return
        self.post_message(HomeRequested())
