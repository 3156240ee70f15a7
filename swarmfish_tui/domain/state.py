"""The in-memory state of a simulation, loaded from its committed files."""

from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from swarmfish_tui.domain.actions import Action, Intervention, RoundRecord
from swarmfish_tui.domain.errors import CorruptFileError
from swarmfish_tui.domain.graph import Entity, KnowledgeGraph, MemoryUpdate, Ontology, Relationship
from swarmfish_tui.domain.metadata import SimulationMetadata
from swarmfish_tui.domain.objections import ObjectionList
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.public import Engagement, PublicPopulation
from swarmfish_tui.domain.summary import RoundSummary

_NO_ENGAGEMENT = Engagement.model_construct()


@dataclass
class SimulationState:
    """A simulation's cast, graph and rounds.

    Every `as_of` parameter is a round number: 0 is before the first round, and None is the latest.
    """

    meta: SimulationMetadata
    ontology: Ontology = field(default_factory=Ontology)
    entities: list[Entity] = field(default_factory=list)
    relationships: list[Relationship] = field(default_factory=list)
    personas: dict[str, Persona] = field(default_factory=dict)
    rounds: dict[int, RoundRecord] = field(default_factory=dict)
    """By round number, in order. Only a legacy simulation can have gaps."""
    summaries: dict[int, RoundSummary] = field(default_factory=dict)
    memory: dict[int, MemoryUpdate] = field(default_factory=dict)
    actions: dict[str, Action] = field(default_factory=dict)
    responses: dict[str, list[Action]] = field(default_factory=lambda: defaultdict(list))
    """Replies, reactions and shares, by the id of their parent post."""
    turns: dict[str, list[Action]] = field(default_factory=lambda: defaultdict(list))
    """Each agent's actions, oldest first."""
    addressed: dict[str, list[Action]] = field(default_factory=lambda: defaultdict(list))
    """The actions that target each agent, oldest first."""
    objections: ObjectionList = field(default_factory=ObjectionList)
    public: PublicPopulation | None = None
    missing_rounds_error: str = ""
    """Set while the files of the last completed rounds are missing, until `run` rebuilds them."""

    @property
    def last_round(self) -> int:
        return next(reversed(self.rounds), 0)

    @property
    def topic_id(self) -> str | None:
        """The id of the entity that represents the proposition."""
        return next((entity.id for entity in self.entities if entity.origin == "proposition"), None)

    def require_all_rounds(self) -> None:
        """Raise CorruptFileError if the files of any completed rounds are missing."""
        if self.missing_rounds_error:
            raise CorruptFileError(self.missing_rounds_error)

    def add_round(self, round_record: RoundRecord) -> None:
        self.rounds[round_record.round] = round_record
        for action in round_record.actions:
            self.actions[action.id] = action
            self.turns[action.agent_id].append(action)
            payload = action.action
            if payload and payload.in_reply_to:
                self.responses[payload.in_reply_to].append(action)
            if payload and payload.target:
                self.addressed[payload.target].append(action)

    def copy_until(self, as_of: int) -> SimulationState:
        """Return a copy that ends at round `as_of` and is unaffected by later rounds."""
        state = SimulationState(
            meta=self.meta,
            ontology=self.ontology,
            entities=self.entities,
            relationships=self.relationships,
            personas=self.personas,
            summaries={key: value for key, value in self.summaries.items() if key <= as_of},
            memory={key: value for key, value in self.memory.items() if key <= as_of},
            public=self.public,
            missing_rounds_error=self.missing_rounds_error,
        )
        for round_record in self.get_rounds(as_of):
            state.add_round(round_record)
        state.objections = self.objections.copy_until(as_of, state.actions.keys())
        return state

    def get_rounds(self, as_of: int | None = None) -> list[RoundRecord]:
        return [record for record in self.rounds.values() if as_of is None or record.round <= as_of]

    def get_events(self, as_of: int | None = None) -> list[Intervention]:
        """Return the injected events of all rounds, in order."""
        return [event for record in self.get_rounds(as_of) for event in record.events]

    def get_turns(self, agent_id: str, as_of: int | None = None) -> list[Action]:
        turns = self.turns.get(agent_id, [])
        return turns if as_of is None else turns[: _count_until(turns, as_of)]

    def get_responses(self, action_id: str, as_of: int | None = None) -> list[Action]:
        responses = self.responses.get(action_id, [])
        return responses if as_of is None else responses[: _count_until(responses, as_of)]

    def get_engagement(self, post: Action, as_of: int | None = None) -> Engagement:
        """Return the crowd's engagement with `post`, which is shown in its round and the next."""
        per_round = []
        for round_number in (post.round, post.round + 1):
            if as_of is not None and round_number > as_of:
                break
            record = self.rounds.get(round_number)
            if record and record.crowd and post.id in record.crowd.engagement:
                per_round.append(record.crowd.engagement[post.id])
        return sum(per_round[1:], per_round[0]) if per_round else _NO_ENGAGEMENT

    def get_stance(self, agent_id: str, as_of: int | None = None) -> float:
        """Return the last stance that the agent stated, or else its baseline."""
        turns = self.turns.get(agent_id, [])
        turn_count = len(turns) if as_of is None else _count_until(turns, as_of)
        for index in reversed(range(turn_count)):
            if (stance := turns[index].stated_stance) is not None:
                return stance
        persona = self.personas.get(agent_id)
        return persona.behavior.sentiment_baseline if persona else 0.0

    def get_stances(self, as_of: int | None = None) -> dict[str, float]:
        return {agent_id: self.get_stance(agent_id, as_of) for agent_id in self.personas}

    def get_mean_stance(self, as_of: int | None = None) -> float:
        return sum(self.get_stances(as_of).values()) / max(1, len(self.personas))

    def build_stance_history(self, as_of: int | None = None) -> dict[int, dict[str, float]]:
        """Return every agent's stance after each round. Round 0 holds the baselines."""
        stances = self.get_stances(0)
        history = {0: stances}
        for record in self.get_rounds(as_of):
            stances = record.advance_stances(stances)
            history[record.round] = stances
        return history

    def get_mood(self, agent_id: str, as_of: int | None = None) -> str:
        """Return the last mood that the agent stated, or an empty string."""
        for turn in reversed(self.get_turns(agent_id, as_of)):
            if turn.internal_state.current_mood:
                return turn.internal_state.current_mood
        return ""

    def find_thread_root(self, action: Action) -> Action:
        visited_ids = {action.id}
        while (parent := self.actions.get(action.parent_id or "")) and parent.id not in visited_ids:
            visited_ids.add(parent.id)
            action = parent
        return action

    def build_graph(self, as_of: int | None = None) -> KnowledgeGraph:
        updates = [
            self.memory[round_number]
            for round_number in sorted(self.memory)
            if as_of is None or round_number <= as_of
        ]
        return KnowledgeGraph(self.entities, self.relationships, updates)

    def build_handles(self) -> dict[str, str]:
        """Return a unique display name for each agent id. Duplicate names get a number."""
        name_counts: Counter[str] = Counter()
        handles = {}
        for agent_id, persona in self.personas.items():
            name_counts[persona.name.casefold()] += 1
            count = name_counts[persona.name.casefold()]
            handles[agent_id] = persona.name if count == 1 else f"{persona.name} ({count})"
        return handles


def _count_until(actions: list[Action], as_of: int) -> int:
    return bisect_right(actions, as_of, key=lambda action: action.round)
