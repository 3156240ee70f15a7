"""The view state of one simulation: the displayed round, the selection and the live round."""

import asyncio
import time
from dataclasses import dataclass, field
from enum import Flag, auto
from statistics import fmean
from typing import TYPE_CHECKING

from textual.dom import DOMNode
from textual.signal import Signal

from swarmfish_tui.api.simulation import Simulation
from swarmfish_tui.domain import events
from swarmfish_tui.domain.actions import Action, Intervention
from swarmfish_tui.domain.errors import CorruptFileError
from swarmfish_tui.domain.graph import KnowledgeGraph, MemoryUpdate
from swarmfish_tui.domain.objections import Objection, ObjectionList, WelcomedPoint
from swarmfish_tui.domain.uptake import Uptake, compute_uptake
from swarmfish_tui.tui.state.trends import RoundStances, StanceTrends

if TYPE_CHECKING:
    from swarmfish_tui.api.types import PublicView

# However fast tokens or keys arrive, subscribers are notified at most this often.
_BATCH_SECONDS = 0.05
_TIMED_ROUND_COUNT = 3


class SessionChange(Flag):
    STATUS = auto()
    WRITING = auto()
    """The partial text of an action that is being generated."""
    STREAM = auto()
    """The actions of the live round."""
    SELECTION = auto()
    OBJECTIONS = auto()
    """The list of objections, or its selected item."""
    WORLD = auto()
    """Committed data, or the displayed round."""


@dataclass
class LiveRound:
    """A round that has started and is not yet committed."""

    round_number: int
    agent_count: int
    events: list[Intervention]
    actions: list[Action] = field(default_factory=list)
    partial_texts: dict[str, str] = field(default_factory=dict)
    """The text generated so far, by agent id."""
    responses: dict[str, list[Action]] = field(default_factory=dict)
    """This round's responses, by the id of their parent post."""
    start_time: float = field(default_factory=time.monotonic)

    def add_action(self, action: Action) -> None:
        self.partial_texts.pop(action.agent_id, None)
        self.actions.append(action)
        if action.parent_id:
            self.responses.setdefault(action.parent_id, []).append(action)

    def withdraw_actions(self, action_ids: set[str]) -> None:
        remaining = [action for action in self.actions if action.id not in action_ids]
        self.actions = []
        self.partial_texts = {}
        self.responses = {}
        for action in remaining:
            self.add_action(action)


class SimulationSession:
    """What the panes display. `changed_signal` publishes the changes in batches."""

    def __init__(self, simulation: Simulation, signal_owner: DOMNode) -> None:
        self.simulation = simulation
        self.world = simulation.world
        self.is_recorded = simulation.runtime.is_recorded
        self.trends = StanceTrends(self.world)
        self.changed_signal: Signal[SessionChange] = Signal(signal_owner, "session-changed")
        self.as_of: int | None = None
        """The selected round, or None to follow the latest."""
        self.live_round: LiveRound | None = None
        self.is_replaying = False
        self.agent_id = ""
        self.entity_id = ""
        self.list_item_id = ""
        """The id of the selected objection, or a key of `welcomed_points`."""
        self.follow_up_answers: list[str] = []
        """Follow-up questions on the report, with their answers, as Markdown."""
        self._round_durations: list[float] = []
        self._applied_updates: list[MemoryUpdate] = []
        self._public_view: PublicView | None = None
        self._is_public_view_current = False
        self._pending_change = SessionChange(0)
        self._update_graph()
        self._validate_selection()
        self._update_objections()

    @property
    def displayed_round(self) -> int:
        return self.world.last_round if self.as_of is None else self.as_of

    @property
    def displayed_live_round(self) -> LiveRound | None:
        return self.live_round if self.as_of is None or self.is_replaying else None

    @property
    def is_playing(self) -> bool:
        """Whether more posts will be added to the displayed round."""
        return self.is_replaying or (self.as_of is None and self.simulation.is_working)

    @property
    def selected_objection(self) -> Objection | None:
        return self.objections.find_objection(self.list_item_id)

    @property
    def welcomed_points(self) -> dict[str, WelcomedPoint]:
        """The welcomed points, by an id that no objection has."""
        return {f"welcomed-{index}": item for index, item in enumerate(self.objections.welcomed)}

    @property
    def stance_snapshot(self) -> RoundStances:
        return self.trends.get_snapshot(self.displayed_round)

    @property
    def public_view(self) -> PublicView | None:
        """The public's opinions in the displayed round, computed on first use."""
        if not self._is_public_view_current:
            self._public_view = self._build_public_view()
            self._is_public_view_current = True
        return self._public_view

    @property
    def remaining_seconds(self) -> float | None:
        """An estimate from the latest rounds, or else from the first actions of the live round."""
        live_round = self.live_round
        if live_round is None:
            return None
        elapsed = time.monotonic() - live_round.start_time
        if self._round_durations:
            round_seconds = fmean(self._round_durations[-_TIMED_ROUND_COUNT:])
        elif live_round.actions:
            round_seconds = elapsed * live_round.agent_count / len(live_round.actions)
        else:
            return None
        later_round_count = self.world.meta.max_rounds - live_round.round_number
        return round_seconds * later_round_count + max(0, round_seconds - elapsed)

    def get_agent_name(self, agent_id: str) -> str:
        persona = self.world.personas.get(agent_id)
        return persona.name if persona else agent_id

    def get_responses(self, action_id: str) -> list[Action]:
        """Return the committed and the live responses to a post, as of the displayed round."""
        live_round = self.displayed_live_round
        live_responses = live_round.responses.get(action_id, []) if live_round else []
        return self.world.get_responses(action_id, self.displayed_round) + live_responses

    def compute_uptake(self, objection: Objection) -> Uptake:
        """Return who had taken up `objection` by the displayed round."""
        return compute_uptake(self.world, objection, self.displayed_round)

    def select_list_item(self, item_id: str) -> None:
        """Select an objection and an agent who took it up, or a welcomed point."""
        self.list_item_id = item_id
        if objection := self.selected_objection:
            uptake = self.compute_uptake(objection)
            if uptake.raiser_ids and self.agent_id not in uptake.raiser_ids + uptake.endorser_ids:
                self.select_agent(uptake.raiser_ids[0])
        self.publish_change(SessionChange.OBJECTIONS)

    def select_agent(self, agent_id: str) -> None:
        """Select an agent and its entity."""
        if persona := self.world.personas.get(agent_id):
            self._set_selection(agent_id, persona.entity_id)

    def select_entity(self, entity_id: str) -> None:
        """Select an entity, and the agent that represents it if there is one."""
        personas = self.world.personas.values()
        agent_ids = (persona.agent_id for persona in personas if persona.entity_id == entity_id)
        self._set_selection(next(agent_ids, self.agent_id), entity_id)

    def select_round(self, round_number: int | None) -> None:
        """Display `round_number`. None, or the last round, follows the latest."""
        if round_number is None or round_number >= self.world.last_round:
            self.as_of = None
        else:
            self.as_of = max(0, round_number)
        self.publish_change(SessionChange.WORLD)
        self.flush_changes()

    def publish_change(self, change: SessionChange) -> None:
        """Update the derived data now, and notify subscribers with the next batch."""
        if SessionChange.WORLD in change:
            self._is_public_view_current = False
            self.trends.add_new_rounds()
            self._update_graph()
            self._validate_selection()
        if change & (SessionChange.WORLD | SessionChange.OBJECTIONS):
            self._update_objections()
        if not self._pending_change:
            asyncio.get_running_loop().call_later(_BATCH_SECONDS, self.flush_changes)
        self._pending_change |= change

    def flush_changes(self) -> None:
        change = self._pending_change
        self._pending_change = SessionChange(0)
        if change:
            self.changed_signal.publish(change)

    def handle_event(self, event: events.Event) -> None:
        """Apply an event of this simulation."""
        live_round = self.live_round
        change = SessionChange.STATUS
        match event:
            case events.RoundStarted():
                injected_events = [item for item in event.interventions if not item.agent_id]
                self.live_round = LiveRound(event.round, len(event.agent_ids), injected_events)
                change = SessionChange.STREAM
            case events.AgentWriting() if live_round:
                live_round.partial_texts[event.agent_id] = event.text
                change = SessionChange.WRITING
            case events.ActionStreamed() if live_round:
                live_round.add_action(event.action)
                change = SessionChange.STREAM
            case events.ActionsWithdrawn() if live_round:
                live_round.withdraw_actions(set(event.action_ids))
                change = SessionChange.STREAM
            case events.RoundCommitted():
                if live_round:
                    self._round_durations.append(time.monotonic() - live_round.start_time)
                self.live_round = None
                change = SessionChange.WORLD
            case events.StatusChanged():
                self.live_round = None
                change = SessionChange.WORLD
            case events.ObjectionAdded() | events.ObjectionsChanged():
                change = SessionChange.OBJECTIONS
            case events.GraphGrew() | events.AgentCast():
                change = SessionChange.WORLD
            case events.SummaryReady() | events.MemoryUpdated():
                change = SessionChange.WORLD
        self.publish_change(change)

    def _build_public_view(self) -> PublicView | None:
        if not self.world.public:
            return None
        try:
            return self.simulation.public.view(self.displayed_round)
        except CorruptFileError:
            return None  # The next job that needs the model's calibration file reports it.

    def _update_graph(self) -> None:
        """Extend the graph if the displayed round advanced, and rebuild it otherwise."""
        world = self.world
        updates = [
            world.memory[round_number]
            for round_number in sorted(world.memory)
            if round_number <= self.displayed_round
        ]
        applied_count = len(self._applied_updates)
        if applied_count == 0 or updates[:applied_count] != self._applied_updates:
            self.graph = KnowledgeGraph(world.entities, world.relationships)
            applied_count = 0
        for update in updates[applied_count:]:
            self.graph.apply_update(update)
        self._applied_updates = updates

    def _update_objections(self) -> None:
        """Set `objections` to the list as of the displayed round, and select an item of it."""
        self.objections: ObjectionList = self.world.objections
        if self.as_of is not None and self.objections.objections:
            # `compute_uptake` excludes the posts of later rounds.
            self.objections = self.objections.copy_until(self.as_of, self.world.actions)
        if objection := self.selected_objection:
            self.list_item_id = objection.id  # It differs after a merge.
        elif self.list_item_id not in self.welcomed_points:
            self.list_item_id = next((item.id for item in self.objections.objections), "")

    def _set_selection(self, agent_id: str, entity_id: str) -> None:
        if agent_id != self.agent_id or entity_id != self.entity_id:
            self.agent_id = agent_id
            self.entity_id = entity_id
            self.publish_change(SessionChange.SELECTION)

    def _validate_selection(self) -> None:
        """Select the first agent if the selected one does not exist."""
        if self.agent_id not in self.world.personas:
            persona = next(iter(self.world.personas.values()), None)
            self.agent_id = persona.agent_id if persona else ""
            self.entity_id = persona.entity_id if persona else ""
