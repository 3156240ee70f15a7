"""The one stream of typed events that the engine emits and every front end subscribes to."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, override

from pydantic_core import to_jsonable_python

from swarmfish_tui.domain.actions import Action, Intervention
from swarmfish_tui.domain.graph import MemoryUpdate
from swarmfish_tui.domain.objections import Objection
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.spend import CallOutcome, TokenUsage
from swarmfish_tui.domain.summary import RoundSummary
from swarmfish_tui.util.text import format_count

WorkerState = Literal["waiting", "working", "done", "failed"]


@dataclass
class Event:
    type: ClassVar[str]
    """The documented name in JSON output."""
    sim_id: str = field(default="", kw_only=True)

    def to_json(self) -> dict[str, Any]:
        return {"type": self.type, **to_jsonable_python(self)}


EventCallback = Callable[[Event], None]


@dataclass
class Progress(Event):
    """A stage has started or advanced. `total` is 0 when it is not known."""

    type = "progress"
    stage: str
    label: str
    done: int = 0
    total: int = 0


@dataclass
class Notice(Event):
    """`message` suits every front end. `cli_hint` names the flag or command that helps."""

    type = "notice"
    message: str
    level: Literal["info", "warning"] = "info"
    cli_hint: str = ""

    def format_with_hint(self) -> str:
        """Return `message` followed by `cli_hint`."""
        return f"{self.message} {self.cli_hint}".strip()

    @override
    def to_json(self) -> dict[str, Any]:
        """Serialize the notice with `cli_hint` appended to `message`."""
        fields = super().to_json()
        del fields["cli_hint"]
        return {**fields, "message": self.format_with_hint()}


@dataclass
class Waiting(Event):
    """A call is delayed, and will be retried in `seconds`."""

    type = "waiting"
    reason: str
    seconds: float


@dataclass
class CallStarted(Event):
    """`prompt` is given only with `log_bodies`, as are the other bodies below."""

    type = "call_started"
    step: str
    role: str
    model: str
    prompt: str | None = None


@dataclass
class CallFinished(Event):
    type = "call_finished"
    step: str
    role: str
    model: str
    outcome: CallOutcome
    usage: TokenUsage
    seconds: float
    cost: float | None
    reply: str | None = None


@dataclass
class ToolCalled(Event):
    type = "tool_called"
    step: str
    tool: str
    input: str
    output: str | None = None


@dataclass
class ObjectionAdded(Event):
    """An objection has streamed in or a round has raised it. A streamed one is provisional."""

    type = "objection_added"
    objection: Objection


@dataclass
class ObjectionsChanged(Event):
    """The list was stored, edited or restarted, so any copy of it is stale."""

    type = "objections_changed"


@dataclass
class GraphGrew(Event):
    type = "graph_grew"
    entities: int
    relationships: int


@dataclass
class AgentCast(Event):
    type = "agent_cast"
    persona: Persona


@dataclass
class StatusChanged(Event):
    type = "status_changed"
    status: str
    rounds_completed: int
    reason: str = ""


@dataclass
class Paused(Event):
    type = "paused"
    next_round: int


@dataclass
class RoundStarted(Event):
    type = "round_started"
    round: int
    of: int
    agent_ids: list[str]
    interventions: list[Intervention]


@dataclass
class AgentWriting(Event):
    """The partial text of an action that is still streaming."""

    type = "agent_writing"
    round: int
    agent_id: str
    text: str


@dataclass
class ActionStreamed(Event):
    """A complete action. It is provisional until its round commits."""

    type = "action_streamed"
    action: Action


@dataclass
class ActionsWithdrawn(Event):
    type = "actions_withdrawn"
    round: int
    action_ids: list[str]
    reason: str


@dataclass
class RoundFailed(Event):
    type = "round_failed"
    round: int
    failures_in_a_row: int
    reason: str


@dataclass
class RoundCommitted(Event):
    type = "round_committed"
    round: int
    of: int
    actions: int
    mean_stance: float


@dataclass
class SummaryReady(Event):
    type = "summary_ready"
    summary: RoundSummary


@dataclass
class MemoryUpdated(Event):
    type = "memory_updated"
    update: MemoryUpdate


@dataclass
class ReportReady(Event):
    type = "report_ready"
    path: str


@dataclass
class StageChanged(Event):
    type = "stage_changed"
    stage: str
    kind: str
    state: Literal["started", "done", "skipped"]


@dataclass
class WorkerChanged(Event):
    type = "worker_changed"
    worker: str
    round: int
    task: str
    state: WorkerState
    model: str
    findings: int = 0
    first_finding: str = ""

    @property
    def outcome(self) -> str:
        return format_count(self.findings, "finding") if self.state == "done" else self.state


class EventStream:
    """A publisher that delivers each event to every subscriber, synchronously and in order."""

    def __init__(self) -> None:
        self._subscribers: list[EventCallback] = []
        self._logged_failures: set[tuple[int, type[Event], type[Exception]]] = set()

    def subscribe(self, subscriber: EventCallback) -> Callable[[], None]:
        """Add `subscriber`, and return a function that removes it."""
        self._subscribers.append(subscriber)
        return lambda: self._subscribers.remove(subscriber)

    def emit(self, event: Event) -> None:
        """Deliver `event`. Log a subscriber's exception, which must not abort a billed call."""
        for subscriber in tuple(self._subscribers):
            try:
                subscriber(event)
            except Exception as error:
                failure = (id(subscriber), type(event), type(error))
                if failure not in self._logged_failures:  # A stream emits many events a second.
                    self._logged_failures.add(failure)
                    logging.getLogger(__name__).exception(
                        "Subscriber %r failed on event %s", subscriber, event.type
                    )
