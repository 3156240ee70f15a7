"""The status bar's two lines: what is open, its progress and cost, and the reason for any wait."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich.style import Style

from swarmfish_tui.domain.events import Progress
from swarmfish_tui.domain.metadata import SimulationMetadata, SimulationStatus
from swarmfish_tui.domain.spend import format_dollars
from swarmfish_tui.tui.render.lines import (
    Line,
    fit_line,
    justify_line,
    make_gap,
    make_span,
    measure_line,
)
from swarmfish_tui.tui.render.marks import render_meter
from swarmfish_tui.tui.state.activity import format_duration
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.util.text import format_count

if TYPE_CHECKING:
    from swarmfish_tui.tui.state.run_controller import RunController

_SPINNER_FRAMES = "◐◓◑◒"
_SPINNER_FRAMES_PER_SECOND = 4
_MIN_TITLE_WIDTH = 42
_MIN_QUESTION_WIDTH = 29
_MIN_WIDTH_FOR_METER = 110
_METER_WIDTH = 12
_MIN_TOTAL_FOR_PERCENTAGE = 1_000
_BYTES_PER_MEGABYTE = 1e6
_STATUSES_BEFORE_ROUNDS = (SimulationStatus.CASTING, SimulationStatus.INITIALIZED)


@dataclass(frozen=True, kw_only=True)
class StatusRenderer:
    state: AppState
    styles: ThemeStyles
    width: int
    heading: str
    hint: str

    def render_lines(self) -> list[Line]:
        logo = make_span("><> ", self.styles.title)
        if self.state.run_controller:
            first, second = self._render_simulation([logo], self.state.run_controller)
        else:
            title = [logo, make_span(self.heading, self.styles.strong)]
            first = justify_line(title, self._render_spend(), self.width)
            second = self._render_activity() or [make_span(self.hint, self.styles.muted)]
        return [fit_line(first, self.width), fit_line(second, self.width)]

    def _render_simulation(self, logo: Line, controller: RunController) -> tuple[Line, Line]:
        styles = self.styles
        width = self.width
        meta = controller.session.world.meta
        title = [*logo, make_span(meta.scenario_name, styles.strong)]
        model = [make_span(meta.model_label, styles.accent), make_span(" · ", styles.faint)]
        model += self._render_spend()
        run_state = self._render_run_state(controller)
        note = self._render_note(controller)
        question = self._render_question(meta)
        if measure_line(run_state + model) + _MIN_TITLE_WIDTH <= width:
            first = justify_line(title, [*run_state, make_gap(3), *model], width)
            fits_both = width - measure_line(note) >= _MIN_QUESTION_WIDTH
            if note and meta.proposition and not self.hint and fits_both:
                return first, justify_line(question, [make_gap(2), *note], width)
            return first, note or question
        if measure_line(note + model) < width:
            second = justify_line(note or question, model, width)
            return justify_line(title, run_state, width), second
        # The note needs the whole second line, so the model replaces the title.
        return justify_line([*logo, *run_state], model, width), note or question

    def _render_question(self, meta: SimulationMetadata) -> Line:
        if not meta.proposition:
            return [make_span(meta.prediction_question, self.styles.muted)]
        label = make_span("Stance on: ", self.styles.muted)
        return [label, make_span(meta.proposition, self.styles.text)]

    def _render_spend(self) -> Line:
        spent = self.state.workspace.spent
        if self.state.run_controller and not spent.calls:
            cost = self.state.run_controller.session.world.meta.cost_label
            text = "cost unknown" if cost == "unknown" else cost
        elif spent.unpriced_tokens and not spent.cost:
            text = f"{spent.unpriced_tokens:,} tokens"
        else:
            text = f"{spent.label} of {format_dollars(self.state.config.limits.max_cost)}"
        return [make_span(text, self.styles.muted)]

    def _render_run_state(self, controller: RunController) -> Line:
        session = controller.session
        meta = session.world.meta
        label, style = self._get_run_label(controller)
        line = [make_span(label, style + Style(bold=True))]
        objection_count = len(session.objections.open_objections)
        if objection_count and meta.status in _STATUSES_BEFORE_ROUNDS:
            text = format_count(objection_count, "objection")
            line.append(make_span(f"  {text}", self.styles.text))
        elif meta.status != SimulationStatus.CASTING:
            round_number = session.displayed_round
            rounds_done = float(round_number)
            if live_round := session.displayed_live_round:
                round_number = live_round.round_number
                rounds_done += len(live_round.actions) / max(1, live_round.agent_count)
            line.append(make_span(f"  round {round_number}/{meta.max_rounds}", self.styles.text))
            if self.width >= _MIN_WIDTH_FOR_METER:
                line += self._render_meter(rounds_done / max(1, meta.max_rounds), style)
        if controller.is_working and (seconds := session.remaining_seconds) is not None:
            line.append(make_span(f" ~{format_duration(seconds)} left", self.styles.muted))
        return line

    def _get_run_label(self, controller: RunController) -> tuple[str, Style]:
        styles = self.styles
        session = controller.session
        status = session.world.meta.status
        if controller.is_paused:
            has_stopped = controller.is_between_rounds or session.is_replaying
            return "‖ paused" if has_stopped else "‖ pausing", styles.warning
        if session.is_replaying:
            speed = controller.replay.speed
            return "▶ replay" if speed == 1 else f"▶ replay ×{speed:g}", styles.primary
        if session.as_of is not None:
            return "◀ looking back", styles.warning
        if controller.is_watching:
            return "▶ watching", styles.success
        if controller.is_listing or (controller.is_casting and not session.objections.is_complete):
            return "▶ listing", styles.success
        if controller.is_working and self.state.activity.jobs:
            is_casting = status == SimulationStatus.CASTING
            return "▶ casting" if is_casting else "▶ running", styles.success
        if status == SimulationStatus.COMPLETED:
            return "✓ recorded" if session.is_recorded else "✓ finished", styles.primary
        if status == SimulationStatus.INITIALIZED:
            return "● ready", styles.primary
        if status == SimulationStatus.CASTING and session.objections.is_complete:
            return "● listed", styles.primary
        return "■ stopped", styles.warning

    def _render_note(self, controller: RunController) -> Line:
        """Return the most important message, or an empty line if there is none."""
        activity = self.state.activity
        if controller.is_rehearsal_queued:
            suffix = make_span(" · then the cast review", self.styles.warning)
            return [*self._render_activity(), suffix]
        own_job_count = 1 if controller.is_working else 0
        if activity.retry_message or activity.progress or len(activity.jobs) > own_job_count:
            return self._render_activity()
        if note := self._render_playback_note(controller):
            return note
        if live_round := controller.session.live_round:
            if not (live_round.actions or live_round.partial_texts):
                return self._render_spinner("The model is reading the round")
            acted_count = min(len(live_round.actions), live_round.agent_count)
            return self._render_spinner(f"{acted_count} of {live_round.agent_count} have acted")
        if controller.is_working:
            return self._render_activity()
        return self._render_idle_note(controller)

    def _render_playback_note(self, controller: RunController) -> Line:
        muted = self.styles.muted
        warning = self.styles.warning
        latest_key = self.state.keymap.get_key("simulation.latest")
        if controller.session.is_replaying:
            return [make_span(f"Press {latest_key} to skip to the end", muted)]
        if controller.session.as_of is not None:
            return [make_span(f"Press {latest_key} for the latest round", warning)]
        if controller.is_watching:
            return [make_span("Another process is running this", muted)]
        if controller.is_paused and controller.is_between_rounds:
            return [make_span(f"{self.state.keymap.get_key('simulation.play')} resumes", warning)]
        if controller.is_paused:
            return [make_span("Finishing this round", warning)]
        if controller.is_working and controller.is_next_round_blocked:
            return [make_span("No new round starts while you type", warning)]
        return []

    def _render_idle_note(self, controller: RunController) -> Line:
        meta = controller.session.world.meta
        play_key = self.state.keymap.get_key("simulation.play")
        if self.hint:
            return [make_span(self.hint, self.styles.muted)]
        if meta.status == SimulationStatus.INITIALIZED:
            return [make_span(f"{play_key} reviews the cast", self.styles.warning)]
        if meta.status == SimulationStatus.CASTING and controller.session.objections.is_complete:
            text = f"{play_key} casts and rehearses. {meta.stop_reason}".strip()
            return [make_span(text, self.styles.warning)]
        if controller.has_rounds_left:
            text = f"{play_key} resumes. {meta.stop_reason}".strip()
            return [make_span(text, self.styles.warning)]
        return []

    def _render_activity(self) -> Line:
        activity = self.state.activity
        if activity.retry_message:
            return [make_span(activity.retry_message, self.styles.warning)]
        if activity.progress:
            return self._render_progress(activity.progress)
        return self._render_spinner(activity.jobs[-1]) if activity.jobs else []

    def _render_spinner(self, text: str) -> Line:
        frame_index = int(time.monotonic() * _SPINNER_FRAMES_PER_SECOND) % len(_SPINNER_FRAMES)
        spinner = make_span(f"{_SPINNER_FRAMES[frame_index]} ", self.styles.primary)
        return [spinner, make_span(text, self.styles.text)]

    def _render_progress(self, progress: Progress) -> Line:
        line = self._render_spinner(progress.label)
        if not progress.total:
            return line
        fraction = progress.done / progress.total
        if progress.stage == "download":
            done_megabytes = progress.done / _BYTES_PER_MEGABYTE
            text = f"{done_megabytes:,.0f} of {progress.total / _BYTES_PER_MEGABYTE:,.0f} MB"
        elif progress.total >= _MIN_TOTAL_FOR_PERCENTAGE:
            text = f"{fraction:.0%}"
        else:
            text = f"{progress.done}/{progress.total}"
        line += self._render_meter(fraction, self.styles.primary)
        return [*line, make_span(f" {text}", self.styles.muted)]

    def _render_meter(self, fraction: float, style: Style) -> Line:
        return [make_gap(1), *render_meter(fraction, _METER_WIDTH, style, styles=self.styles)]
