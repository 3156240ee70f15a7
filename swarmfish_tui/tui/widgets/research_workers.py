"""The live progress of the research workers: each one's task, current tool call and result."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import override

from rich.cells import cell_len
from rich.text import Text
from textual.widget import Widget

from swarmfish_tui.api.workspace import Workspace
from swarmfish_tui.domain.events import Event, ToolCalled, WorkerChanged
from swarmfish_tui.tui.render.lines import Line, justify_line, make_gap, make_span, to_rich_text
from swarmfish_tui.tui.theme import get_theme_styles

_STATE_MARKS = {"waiting": "○", "working": "◐", "done": "●", "failed": "✗"}
_MIN_WIDTH_FOR_MODEL = 70


class ResearchWorkersPanel(Widget):
    DEFAULT_CSS = "ResearchWorkersPanel { text-wrap: nowrap; text-overflow: ellipsis; }"
    BORDER_TITLE = "Research"

    def __init__(self) -> None:
        super().__init__(id="workers", classes="pane")
        self.display = False
        self._latest_events: dict[str, WorkerChanged] = {}
        self._details: dict[str, str] = {}

    @contextmanager
    def show_progress(self, workspace: Workspace) -> Iterator[None]:
        """Display the panel and follow the events of `workspace` for the duration of the block."""
        self._latest_events.clear()
        self._details.clear()
        self.display = True
        self._refresh_progress()
        unsubscribe = workspace.events.subscribe(self._handle_engine_event)
        try:
            yield
        finally:
            unsubscribe()
            self.display = False

    def _handle_engine_event(self, event: Event) -> None:
        if isinstance(event, WorkerChanged):
            self._latest_events[event.worker] = event
            self._details[event.worker] = event.first_finding
            self._refresh_progress()
        elif isinstance(event, ToolCalled) and event.step.startswith("research/worker-"):
            self._details[event.step.split("-")[1]] = f"{event.tool}: {event.input}"
            self._refresh_progress()

    def _refresh_progress(self) -> None:
        workers = self._latest_events.values()
        finished_count = sum(worker.state in ("done", "failed") for worker in workers)
        progress = f"{finished_count} of {len(workers)} done · " if workers else ""
        self.border_subtitle = f"{progress}escape stops"
        self.refresh()

    @override
    def render(self) -> Text:
        workers = list(self._latest_events.values())
        if not workers:
            style = get_theme_styles(self.app.current_theme).aside
            return to_rich_text([[make_span("Working out what to look for …", style)]])
        width, height = self.size
        if len(workers) > height:
            workers.sort(key=lambda worker: worker.state != "working")
        lines_per_worker = max(1, height // len(workers))
        return to_rich_text(
            line
            for worker in workers
            for line in self._render_worker(worker, width)[:lines_per_worker]
        )

    def _render_worker(self, worker: WorkerChanged, width: int) -> list[Line]:
        styles = get_theme_styles(self.app.current_theme)
        state_styles = {"waiting": styles.muted, "working": styles.primary, "done": styles.success}
        state_style = state_styles.get(worker.state, styles.error)
        name = f"{_STATE_MARKS[worker.state]} {worker.worker}  "
        left = [make_span(name, state_style), make_span(worker.task, styles.text)]
        right = [make_span(f"{worker.outcome:>11}", state_style)]
        if width >= _MIN_WIDTH_FOR_MODEL:
            right.insert(0, make_span(f" {worker.model}  ", styles.accent))
        details = make_span(self._details.get(worker.worker, ""), styles.aside)
        return [justify_line(left, right, width), [make_gap(cell_len(name)), details], []]
