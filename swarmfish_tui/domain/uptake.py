"""Counting the agents who took up an objection."""

from dataclasses import dataclass

from swarmfish_tui.domain.actions import Action
from swarmfish_tui.domain.objections import Objection
from swarmfish_tui.domain.state import SimulationState

_ENDORSING_REACTIONS = ("agree", "like")


@dataclass(frozen=True, kw_only=True)
class Uptake:
    actions: list[Action]
    """The posts and direct messages that raise the objection, oldest first."""
    raiser_ids: list[str]
    """The agents who wrote them."""
    endorser_ids: list[str]
    """The other agents who agreed with or liked one of them."""

    @property
    def agent_count(self) -> int:
        return len(self.raiser_ids) + len(self.endorser_ids)


def compute_uptake(
    state: SimulationState, objection: Objection, as_of: int | None = None
) -> Uptake:
    """Return who had taken up `objection` by round `as_of`."""
    last_round = state.last_round if as_of is None else as_of
    actions = [state.actions[item] for item in objection.action_ids if item in state.actions]
    actions = [action for action in actions if action.round <= last_round]
    actions.sort(key=lambda action: action.round)
    raiser_ids = dict.fromkeys(action.agent_id for action in actions)
    endorser_ids = dict.fromkeys(
        response.agent_id
        for action in actions
        for response in state.get_responses(action.id, last_round)
        if response.kind == "react"
        and response.content in _ENDORSING_REACTIONS
        and response.agent_id not in raiser_ids
    )
    return Uptake(actions=actions, raiser_ids=list(raiser_ids), endorser_ids=list(endorser_ids))
