"""The part of a simulation that a query can see, and the values that queries share."""

import difflib
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

from swarmfish_tui.domain.actions import Action, RoundRecord
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.graph import KnowledgeGraph
from swarmfish_tui.domain.stance import Side, get_side_name
from swarmfish_tui.domain.state import SimulationState

_MAX_SUGGESTIONS = 8


def compute_rounded_mean(values: Iterable[float]) -> float:
    """Return the mean to three decimals, or 0.0 if there are no values."""
    value_list = list(values)
    return round(sum(value_list) / max(1, len(value_list)), 3) + 0.0  # Adding 0.0 removes -0.0.


def resolve_name(names: dict[str, str], query: str, noun: str) -> str:
    """Return the key of `names` for `query`, which is an id, a name or a unique part of a name."""
    if query in names:
        return query
    folded_query = query.strip().casefold()
    matches = [key for key, name in names.items() if folded_query == name.casefold()]
    if not matches:
        matches = [key for key, name in names.items() if folded_query in name.casefold()]
    if len(matches) == 1:
        return matches[0]
    if matches:
        candidates = ", ".join(f"{key} ({names[key]})" for key in matches[:_MAX_SUGGESTIONS])
        raise InputError(f"{query!r} could be {candidates}. Give the id.")
    nearest = difflib.get_close_matches(query, names.values(), n=_MAX_SUGGESTIONS, cutoff=0)
    suggestions = ", ".join(nearest) or "none yet"
    raise InputError(f"There is no {noun} {query!r}. The nearest: {suggestions}.")


@dataclass(frozen=True)
class QueryScope:
    """A simulation up to round `as_of`."""

    state: SimulationState
    as_of: int | None = None
    _: KW_ONLY
    public_only: bool = False
    """Whether direct messages and private thoughts are hidden."""
    include_expired: bool = False
    """Whether a graph search also finds expired facts."""
    use_semantic_search: bool = False

    def __post_init__(self) -> None:
        self.state.require_all_rounds()
        if self.as_of is not None and not 0 <= self.as_of <= self.state.last_round:
            raise InputError(
                f"There is no round {self.as_of}: {self.state.last_round} have been played, "
                "and 0 is the start."
            )

    @property
    def measure(self) -> str:
        """The name of the value from -1 to 1 in this simulation."""
        return "stance" if self.state.meta.proposition else "sentiment"

    @property
    def scale(self) -> str:
        """A sentence that explains `measure`."""
        if proposition := self.state.meta.proposition:
            return f"Stance runs from -1 (against) to 1 (for) on: {proposition}"
        return "Plain sentiment, from -1 (negative) to 1 (positive). This run has no proposition."

    @cached_property
    def rounds(self) -> list[RoundRecord]:
        return self.state.get_rounds(self.as_of)

    @cached_property
    def actions(self) -> list[Action]:
        return self.filter_visible([action for record in self.rounds for action in record.actions])

    @cached_property
    def graph(self) -> KnowledgeGraph:
        return self.state.build_graph(self.as_of)

    @cached_property
    def names(self) -> dict[str, str]:
        """Display names by agent id, including any agent that acted but has no persona."""
        names = self.state.build_handles()
        for agent_id, turns in self.state.turns.items():
            if turns and agent_id not in names:
                names[agent_id] = turns[0].agent_name or agent_id
        return names

    @cached_property
    def stances(self) -> dict[str, float]:
        return self.get_stances_at(self.as_of)

    @cached_property
    def history(self) -> dict[int, dict[str, float]]:
        """Every agent's stance after each round. Round 0 holds the baselines."""
        return self.state.build_stance_history(self.as_of)

    @cached_property
    def entity_stances(self) -> dict[str, float]:
        """The stance of each entity that is in the cast, by entity id."""
        personas = self.state.personas
        return {personas[agent_id].entity_id: stance for agent_id, stance in self.stances.items()}

    def format_title(self, title: str) -> str:
        return title if self.as_of is None else f"{title}, as of round {self.as_of}"

    def filter_visible(self, actions: list[Action]) -> list[Action]:
        if self.public_only:
            return [action for action in actions if action.kind != "dm"]
        return actions

    def get_side_name(self, side: Side) -> str:
        return get_side_name(side, self.state.meta.proposition)

    def get_stances_at(self, round_number: int | None) -> dict[str, float]:
        return self.state.get_stances(round_number)

    def get_headline(self, round_number: int) -> str:
        summary = self.state.summaries.get(round_number)
        return summary.headline if summary else ""

    def get_addressee_id(self, action: Action) -> str:
        """Return the id of the agent that `action` responds or writes to, or an empty string."""
        if action.target_id in self.names:
            return action.target_id
        parent = self.state.actions.get(action.parent_id or "")
        return parent.agent_id if parent else ""
