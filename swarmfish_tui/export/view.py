"""The data that an export may contain: no config, no background, and interviews only on request."""

from collections import Counter
from dataclasses import dataclass, replace

from swarmfish_tui.analysis.figures import measure_event_effects
from swarmfish_tui.analysis.scope import QueryScope, compute_rounded_mean
from swarmfish_tui.domain.actions import ChatMessage
from swarmfish_tui.domain.graph import Entity, Fact
from swarmfish_tui.domain.metadata import SimulationStatus
from swarmfish_tui.domain.stance import count_sides, format_stance
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.forecast.injections import (
    USER_POST_LABEL,
    describe_injected_events,
    is_user_post,
)
from swarmfish_tui.util.text import collapse_whitespace, format_count

_MAX_LISTED_EVENTS = 5
_MAX_LISTED_MODELS = 4


@dataclass(frozen=True, kw_only=True)
class AgentStanceChange:
    """One agent's stance at the start and at the end."""

    agent_id: str
    name: str
    role: str
    start: float
    end: float


class ExportView:
    """A run up to round `as_of`. `private_messages` is None if interviews are excluded."""

    def __init__(
        self,
        state: SimulationState,
        as_of: int | None = None,
        private_messages: list[ChatMessage] | None = None,
    ) -> None:
        self.state = state
        self.scope = QueryScope(state, as_of)
        self.private_messages = private_messages
        self.title = collapse_whitespace(state.meta.scenario_name) or state.meta.sim_id
        self.user_post_ids = {action.id for action in self.scope.actions if is_user_post(action)}
        self.event_notes = describe_injected_events(self.scope.rounds)
        if (excess_count := len(self.event_notes) - _MAX_LISTED_EVENTS) > 0:
            remainder = f"And {format_count(excess_count, 'more hypothetical event')}."
            self.event_notes[_MAX_LISTED_EVENTS:] = [remainder]
        self.notice = self._build_notice()
        cast_entity_ids = {persona.entity_id for persona in state.personas.values()}
        self.entities = {
            entity.id: _redact_background(entity)
            for entity in self.scope.graph.entities.values()
            if entity.origin != "background" or entity.id in cast_entity_ids
        }
        self.facts = [
            replace(fact, type=fact.type or "RELATED_TO") if fact.target else fact
            for fact in self.scope.graph.facts
            if not fact.from_background
            and fact.source in self.entities
            and (not fact.target or fact.target in self.entities)
        ]

    @property
    def notice_with_events(self) -> str:
        return " ".join([self.notice, *self.event_notes])

    @property
    def edges(self) -> list[Fact]:
        """The relationships that have not expired."""
        return [fact for fact in self.facts if fact.target and fact.until is None]

    @property
    def stance_changes(self) -> list[AgentStanceChange]:
        """The agents, in descending order of final stance."""
        scope = self.scope
        return [
            AgentStanceChange(
                agent_id=agent_id,
                name=scope.names[agent_id],
                role=self.state.personas[agent_id].persona.role,
                start=scope.history[0][agent_id],
                end=stance,
            )
            for agent_id, stance in sorted(scope.stances.items(), key=lambda item: -item[1])
        ]

    def group_interviews(self) -> dict[str, list[ChatMessage]]:
        """Return `private_messages` by the name of the interviewed agent."""
        interviews: dict[str, list[ChatMessage]] = {}
        for message in self.private_messages or ():
            name = message.agent_name or message.agent_id or "Interview"
            interviews.setdefault(name, []).append(message)
        return interviews

    def build_overview(self) -> dict[str, object]:
        """Return the template variables of the header that the dashboard and the PDF share."""
        scope = self.scope
        meta = self.state.meta
        details = (
            format_count(len(scope.stances), "agent"),
            format_count(len(scope.rounds), "round"),
            format_count(sum(bool(action.action) for action in scope.actions), "action"),
            meta.created_at[:10],
            "" if meta.status == SimulationStatus.COMPLETED else "unfinished run",
            "includes private interviews" if self.private_messages else "",
        )
        return {
            "title": self.title,
            "question": meta.prediction_question,
            "details": " · ".join(filter(None, details)),
            "notice": self.notice,
            "measure": scope.measure,
            "scale": scope.scale,
            "event_notes": self.event_notes,
            "has_cast": bool(scope.stances),
            "side_summaries": self._build_side_summaries(),
        }

    def _build_notice(self) -> str:
        # `signatures` recognizes an export by the first three words.
        notice = (
            f"Simulated: every quote was written by a language model ({self._format_models()}) "
        )
        notice += "playing a part"
        if self.user_post_ids:
            notice += f", except {format_count(len(self.user_post_ids), 'post')} {USER_POST_LABEL}"
        notice += ". No real person or organisation said it, even where an agent bears a real name."
        if self.event_notes:
            notice += " Injected events are hypothetical: the author added them as what-ifs."
        return notice

    def _format_models(self) -> str:
        action_counts = Counter(
            action.model
            for action in self.state.actions.values()
            if action.model and not is_user_post(action)
        )
        models = ", ".join(model for model, _ in action_counts.most_common(_MAX_LISTED_MODELS))
        return collapse_whitespace(models or self.state.meta.model_label)

    def _build_side_summaries(self) -> list[dict[str, object]]:
        """Return one summary of the sides, or one before and one after the first event."""
        last_round = max(self.scope.history)
        effects = measure_event_effects(self.state)
        if effects is None:
            return [self._summarize_sides("The cast", 0, last_round)]
        split_round = effects.last_round_before_event
        is_scripted = any(
            self.state.actions[post_id].round <= split_round for post_id in self.user_post_ids
        )
        label = "The draft and scripted posts" if is_scripted else "The draft alone"
        events = "events" if len(self.event_notes) > 1 else "event"
        return [
            self._summarize_sides(label, 0, split_round),
            self._summarize_sides(f"With the hypothetical {events}", split_round, last_round),
        ]

    def _summarize_sides(self, label: str, first_round: int, last_round: int) -> dict[str, object]:
        history = self.scope.history
        means = [
            format_display_stance(compute_rounded_mean(history[round_number].values()))
            for round_number in sorted({first_round, last_round})
        ]
        period = f"after round {last_round}" if last_round else "before any discussion"
        return {
            "label": f"{label}, {period}",
            "means": " → ".join(means),
            "sides": [
                {"side": side, "name": self.scope.get_side_name(side), "count": count}
                for side, count in count_sides(history[last_round].values()).items()
            ],
        }


def format_display_stance(stance: float, decimals: int = 2) -> str:
    """Format `stance` with a typographic minus sign."""
    return format_stance(stance, decimals, minus="−")


def _redact_background(entity: Entity) -> Entity:
    if entity.origin != "background":
        return entity
    return Entity(id=entity.id, name=entity.name, type=entity.type, importance=entity.importance)
