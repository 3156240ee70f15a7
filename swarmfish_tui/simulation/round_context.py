"""The state that all the cohorts of one round share."""

from functools import cached_property

from swarmfish_tui.config.models import Config
from swarmfish_tui.domain.actions import (
    Action,
    ActionKind,
    ActionPayload,
    Intervention,
    format_action_id,
)
from swarmfish_tui.domain.announcer import find_announcer
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.persona_briefs import count_brief_tokens, shorten_persona
from swarmfish_tui.domain.stance import count_sides
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.simulation.action_options import build_action_options
from swarmfish_tui.simulation.activation import (
    choose_active_agents,
    compute_activity_weight,
)
from swarmfish_tui.simulation.clock import compute_round_time
from swarmfish_tui.simulation.feed import RoundFeed
from swarmfish_tui.simulation.views import RoundView

_REPEAT_WINDOW_ROUNDS = 12
# In a larger cast, only a text that contains "@" is searched for mentions.
_MAX_CAST_SIZE_FOR_BARE_MENTIONS = 50


class RoundContext:
    """A round's clock, active agents, feed and interventions, computed once before it starts."""

    def __init__(
        self,
        state: SimulationState,
        config: Config,
        *,
        round_number: int,
        interventions: list[Intervention],
    ) -> None:
        self.state = state
        self.config = config
        self.round_number = round_number
        self._time = compute_round_time(state, config.simulation, round_number)
        self.start_time = self._time.start_time
        self.handles = state.build_handles()
        self.announcer = find_announcer(state)
        self._briefs: dict[str, Persona] = {}
        self.action_options = build_action_options(config)
        self.feed = RoundFeed(state, round_number, self.handles)
        self.events = [item for item in interventions if not item.agent_id]
        self.stances = state.get_stances()
        self._ids_by_handle = {
            handle.casefold(): agent_id for agent_id, handle in self.handles.items()
        }
        user_posts = [item for item in interventions if item.agent_id in state.personas]
        self.user_actions = [
            self._create_user_action(item, position) for position, item in enumerate(user_posts, 1)
        ]
        """The posts that the user wrote as an agent. Each replaces that agent's turn."""
        user_agent_ids = {item.agent_id for item in user_posts}
        self.active_agents = [
            persona
            for persona in choose_active_agents(
                state, config, round_number, hour=self.start_time.hour
            )
            if persona.agent_id not in user_agent_ids
        ]
        self._positions = {
            persona.agent_id: position
            for position, persona in enumerate(self.active_agents, len(user_posts) + 1)
        }

    @cached_property
    def view(self) -> RoundView:
        return RoundView(
            number=self.round_number,
            time=self.start_time,
            elapsed=self._time.format_elapsed_time(),
            announcer=self.handles[self.announcer.agent_id] if self.announcer else "",
            config=self.config,
            moves=self.action_options,
            events=self.events,
            sides=count_sides(self.stances.values()),
        )

    @cached_property
    def recent_texts(self) -> list[str]:
        """The texts of the rounds that a new turn must not repeat."""
        rounds = list(self.state.rounds.values())[-_REPEAT_WINDOW_ROUNDS:]
        return [action.content for item in rounds for action in item.actions if action.content]

    @cached_property
    def mean_brief_tokens(self) -> int:
        briefs = [self.get_brief(persona) for persona in self.active_agents]
        return sum(map(count_brief_tokens, briefs)) // max(1, len(briefs))

    def get_brief(self, persona: Persona) -> Persona:
        """Return `persona`, shortened for a prompt."""
        if persona.agent_id not in self._briefs:
            self._briefs[persona.agent_id] = shorten_persona(persona)
        return self._briefs[persona.agent_id]

    def get_activity_weight(self, persona: Persona) -> float:
        return compute_activity_weight(persona, self.start_time.hour, self.config.activity)

    def find_agent_id(self, handle: str) -> str | None:
        return self._ids_by_handle.get(handle.casefold())

    def find_mentioned_ids(self, text: str) -> list[str]:
        if len(self.handles) > _MAX_CAST_SIZE_FOR_BARE_MENTIONS and "@" not in text:
            return []
        return [agent_id for agent_id, handle in self.handles.items() if handle in text]

    def create_empty_action(self, persona: Persona, position: int | None = None) -> Action:
        """Return a passed turn. Its id is fixed in advance, so cohorts can stream concurrently."""
        return Action(
            id=format_action_id(self.round_number, position or self._positions[persona.agent_id]),
            round=self.round_number,
            agent_id=persona.agent_id,
            agent_name=persona.name,
        )

    def assign_timestamps(self, actions: list[Action]) -> None:
        """Space `actions` evenly, in order, over the round's simulated duration."""
        interval = self._time.duration / max(1, len(actions))
        for index, action in enumerate(actions):
            action.timestamp = (self.start_time + interval * index).isoformat(timespec="seconds")

    def _create_user_action(self, intervention: Intervention, position: int) -> Action:
        persona = self.state.personas[intervention.agent_id or ""]
        parent = self.state.actions.get(intervention.in_reply_to or "")
        kind: ActionKind = "reply" if parent else "post"
        # The first option of that kind, or else the first that posts.
        option = min(
            self.action_options.values(), key=lambda item: (item.kind != kind, item.kind != "post")
        )
        action = self.create_empty_action(persona, position)
        action.model = "user"
        action.action = ActionPayload(
            type=option.type,
            kind=kind,
            platform=option.platform,
            content=intervention.event,
            sentiment=self.stances[persona.agent_id],
            in_reply_to=parent.id if parent else None,
            target=parent.agent_id if parent else None,
        )
        return action
