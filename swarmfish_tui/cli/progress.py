"""Displaying events on the command line, as a progress bar and posts or as JSON Lines."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import override

from rich.progress import (
    BarColumn,
    Progress,
    ProgressColumn,
    SpinnerColumn,
    Task,
    TaskID,
    TaskProgressColumn,
    TextColumn,
)
from rich.text import Text

from swarmfish_tui.cli.objection_output import SEVERITY_STYLES
from swarmfish_tui.cli.output import CommandOutput
from swarmfish_tui.domain import events
from swarmfish_tui.domain.actions import Action
from swarmfish_tui.domain.limits import MAX_ROUND_ATTEMPTS
from swarmfish_tui.domain.objections import Objection
from swarmfish_tui.domain.stance import format_stance, get_side
from swarmfish_tui.util.text import collapse_whitespace, truncate_text

_SIDE_STYLES = {"for": "green", "against": "red", "undecided": "yellow"}
_WORKER_STYLES = {"working": "dim", "failed": "red"}
_ACTION_VERBS = {
    "reply": "replies to",
    "share": "shares",
    "react": "reacts to",
    "dm": "writes privately to",
}
_OVERALL_STAGES = ("runs", "backtest", "model", "download")
_MAX_POSTS_PER_ROUND = 20
_MAX_WITHDRAWN_IDS = 15
_MAX_POST_LENGTH = 400
_MAX_TASK_LENGTH = 110


class _TotalTimeColumn(ProgressColumn):
    """The time since the first stage began. Rich's own column restarts with each task."""

    _start_time: float | None = None

    @override
    def render(self, task: Task) -> Text:
        if self._start_time is None:
            self._start_time = task.get_time()
        elapsed = timedelta(seconds=int(task.get_time() - self._start_time))
        return Text(str(elapsed), style="progress.elapsed")


class ProgressReporter:
    """Writes progress to standard error, which leaves standard output for the result."""

    def __init__(self, output: CommandOutput, *, has_many_runs: bool) -> None:
        self.has_many_runs = has_many_runs
        """Whether simulations run concurrently, so that only overall progress is readable."""
        self.agent_names: dict[str, str] = {}
        self.shows_objections = True
        """False if the command prints the objections itself."""
        self._objection_ids: list[str] = []
        self._output = output
        self._console = output.stderr
        self._progress = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            _TotalTimeColumn(),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            disable=not self._console.is_terminal,
        )
        self._task_id: TaskID | None = None
        self._label = ""
        self._is_indeterminate = False
        self._shows_posts = True
        self._deferred_events: list[events.Event] | None = None

    @contextmanager
    def subscribe_to_events(
        self, stream: events.EventStream, *, as_json_lines: bool
    ) -> Iterator[ProgressReporter]:
        unsubscribe = stream.subscribe(self._print_json if as_json_lines else self._display_event)
        try:
            yield self
        finally:
            unsubscribe()
            self.hide_bar()

    @contextmanager
    def defer_events(self) -> Iterator[None]:
        """Hide the bar and queue events, so that nothing is printed over a prompt."""
        self.hide_bar()
        deferred_events: list[events.Event] = []
        self._deferred_events = deferred_events
        try:
            yield
        finally:
            self._deferred_events = None
        for event in deferred_events:
            self._display_event(event)

    def hide_bar(self) -> None:
        if self._progress.live.is_started:
            self._progress.stop()

    def _print_json(self, event: events.Event) -> None:
        self._output.print_json(event.to_json(), indent=None)

    def _print_line(self, text: Text | str, style: str = "") -> None:
        self._console.print(text, style=style, soft_wrap=not self._console.is_terminal)

    def _update_bar(self, label: str, completed: int, total: int) -> None:
        """Show a stage. A `total` of 0 means that the total is unknown."""
        if label != self._label and not self._console.is_terminal:
            self._print_line(label)
        self._label = label
        self._progress.start()
        # Rich can neither clear a task's total nor reopen a finished task.
        if self._task_id is not None and (
            self._progress.finished or self._is_indeterminate != (total == 0)
        ):
            self._progress.remove_task(self._task_id)
            self._task_id = None
        if self._task_id is None:
            self._task_id = self._progress.add_task(label, total=total or None)
        self._is_indeterminate = total == 0
        self._progress.update(
            self._task_id, description=label, completed=completed, total=total or None
        )

    def _display_event(self, event: events.Event) -> None:
        if self._deferred_events is not None:
            self._deferred_events.append(event)
            return
        if self.has_many_runs and not _is_overall_event(event):
            return
        match event:
            case events.Progress(stage="download"):
                label = f"{event.label} ({event.total / 1e9:.1f} GB)"
                self._update_bar(label, event.done, event.total)
            case events.Progress():
                self._update_bar(event.label, event.done, event.total)
            case events.ObjectionAdded() if self.shows_objections:
                self._display_objection(event.objection)
            case events.AgentCast(persona=persona):
                self.agent_names[persona.agent_id] = persona.name
            case events.RoundStarted():
                self._display_round_start(event)
            case events.ActionStreamed() if self._shows_posts:
                self._print_line(self._render_action(event.action))
            case events.ActionsWithdrawn() if event.action_ids:
                action_ids = ", ".join(event.action_ids[:_MAX_WITHDRAWN_IDS])
                self._print_line(f"  Withdrawn from round {event.round}: {action_ids}", "yellow")
            case events.RoundFailed():
                attempt = f"{event.failures_in_a_row} of {MAX_ROUND_ATTEMPTS}"
                self._print_line(f"Round {event.round} failed ({attempt}): {event.reason}", "red")
            case events.SummaryReady(summary=summary):
                self._print_line(f"Round {summary.round} in brief: {summary.headline}", "bold")
            case events.WorkerChanged() if event.state != "waiting":
                task = _shorten_text(event.task, _MAX_TASK_LENGTH)
                self._print_line(
                    f"  Worker {event.worker} ({event.model}), {event.outcome}: {task}",
                    _WORKER_STYLES.get(event.state, ""),
                )
            case events.ToolCalled() if event.step.startswith("research/"):
                tool_input = _shorten_text(event.input, _MAX_TASK_LENGTH)
                self._print_line(f"    {event.tool}: {tool_input}", "dim")
            case events.StageChanged():
                self._print_line(f"Stage {event.stage} ({event.kind}): {event.state}", "bold")
            case events.Waiting():
                retry_note = f" Trying again in {event.seconds:g} s." if event.seconds else ""
                self._print_line(event.reason + retry_note, "yellow")
            case events.Notice():
                style = "yellow" if event.level == "warning" else "dim"
                self._print_line(event.format_with_hint(), style)

    def _display_objection(self, objection: Objection) -> None:
        if isinstance(objection.origin, int):
            label = f"New objection from round {objection.origin} ({objection.id})"
            self._print_line(Text.assemble((label, "bold cyan"), ": ", objection.text))
            return
        if objection.id in self._objection_ids:  # A restarted reply reuses the ids.
            index = self._objection_ids.index(objection.id)
            withdrawn_ids = ", ".join(self._objection_ids[index:])
            del self._objection_ids[index:]
            self._print_line(f"  Withdrawn, because the reply restarted: {withdrawn_ids}", "yellow")
        self._objection_ids.append(objection.id)
        line = Text.assemble(
            (f"  {objection.id:<7}", "dim"),
            (f"{objection.severity:<7}", SEVERITY_STYLES[objection.severity]),
            objection.text,
        )
        line.truncate(self._console.width, overflow="ellipsis")
        self._print_line(line)

    def _display_round_start(self, event: events.RoundStarted) -> None:
        self._update_bar(f"Round {event.round} of {event.of}", event.round - 1, event.of)
        self._shows_posts = len(event.agent_ids) <= _MAX_POSTS_PER_ROUND
        for intervention in event.interventions:
            if not intervention.agent_id:
                self._print_line(f"  Breaking: {intervention.event}", "bold yellow")

    def _render_action(self, action: Action) -> Text:
        payload = action.action
        if not payload:
            return Text(f"  {action.agent_name} sits out.", "dim")
        stance = payload.sentiment or 0.0
        relation = ""
        if verb := _ACTION_VERBS.get(action.kind or ""):
            relation = f" {verb} {self.agent_names.get(payload.target or '', payload.target)}"
        return Text.assemble(
            (f"  {format_stance(stance, 1)} ", _SIDE_STYLES[get_side(stance)]),
            (action.agent_name, "bold"),
            (relation, "dim"),
            f": {_shorten_text(payload.content, _MAX_POST_LENGTH)}",
        )


def _is_overall_event(event: events.Event) -> bool:
    """Return whether `event` is displayed while several simulations run concurrently."""
    match event:
        case events.Progress():
            return event.stage in _OVERALL_STAGES
        case events.Notice(level="warning") | events.Waiting() | events.RoundFailed():
            return True
    return False


def _shorten_text(text: str, max_length: int) -> str:
    return truncate_text(collapse_whitespace(text), max_length)
