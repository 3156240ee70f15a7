"""The computed facts that a report can cite: counts, stance shifts and the effect of events."""

from dataclasses import dataclass

from swarmfish_tui.domain.actions import Action, Intervention
from swarmfish_tui.domain.stance import Side, count_sides, format_stance
from swarmfish_tui.domain.state import SimulationState

MIN_NOTABLE_SHIFT = 0.3
# Rounding removes floating-point error before shifts are compared.
_SHIFT_DECIMALS = 6


@dataclass(frozen=True)
class Figure:
    id: str
    key: str
    """The key of its label, which can be translated."""
    value: str


@dataclass(frozen=True)
class StanceCounts:
    counts: dict[Side, int]
    mean: float


@dataclass(frozen=True, kw_only=True)
class EventEffects:
    """`start` to `before_event` is the draft's own effect. `end` also includes the events."""

    last_round_before_event: int
    """0 if the first event was injected in the first round."""
    start: StanceCounts
    before_event: StanceCounts
    end: StanceCounts


@dataclass(frozen=True, kw_only=True)
class StanceShift:
    """An agent's change of stance, and the turn in which it moved furthest."""

    agent_id: str
    start: float
    end: float
    round: int
    own_post: Action | None
    """The agent's action in that turn, if it was a post."""
    post: Action | None
    """The post that it responded to."""
    event: Intervention | None
    """The first event of that round."""

    @property
    def distance(self) -> float:
        return round(abs(self.end - self.start), _SHIFT_DECIMALS)


def measure_event_effects(state: SimulationState) -> EventEffects | None:
    """Return the stances around the first injected event, or None if there was no event."""
    previous_round = 0
    for round_record in state.rounds.values():
        if round_record.events:
            return EventEffects(
                last_round_before_event=previous_round,
                start=_count_stances(state, 0),
                before_event=_count_stances(state, previous_round),
                end=_count_stances(state, None),
            )
        previous_round = round_record.round
    return None


def compute_figures(state: SimulationState) -> list[Figure]:
    agent_count = len(state.personas)
    values = {"agents": str(agent_count), "rounds": str(len(state.rounds))}
    for suffix, as_of in (("start", 0), ("end", None)):
        stances = _count_stances(state, as_of)
        for side in ("for", "against", "undecided"):
            values[f"{side}_{suffix}"] = f"{stances.counts[side]}/{agent_count}"
        values[f"mean_{suffix}"] = format_stance(stances.mean)
    values["posts"] = str(sum(action.is_post for action in state.actions.values()))
    return _number_figures(values, 1)


def compute_event_figures(state: SimulationState, first_number: int) -> list[Figure]:
    """Return the figures from before the first event, numbered from `first_number`."""
    effects = measure_event_effects(state)
    if not effects:
        return []
    values = {
        f"{side}_before_event": f"{count}/{len(state.personas)}"
        for side, count in effects.before_event.counts.items()
    }
    values["mean_before_event"] = format_stance(effects.before_event.mean)
    return _number_figures(values, first_number)


def find_shifts(state: SimulationState) -> list[StanceShift]:
    """Return the agents whose stance moved by at least MIN_NOTABLE_SHIFT, largest first."""
    shifts = []
    for agent_id, end in state.get_stances().items():
        start = state.get_stance(agent_id, 0)
        if round(abs(end - start), _SHIFT_DECIMALS) < MIN_NOTABLE_SHIFT:
            continue
        turn = _find_largest_step(state, agent_id, direction=end - start)
        shift = StanceShift(
            agent_id=agent_id,
            start=start,
            end=end,
            round=turn.round,
            own_post=turn if turn.is_post else None,
            post=state.actions.get(turn.parent_id or ""),
            event=next(iter(state.rounds[turn.round].events), None),
        )
        shifts.append(shift)
    return sorted(shifts, key=lambda shift: -shift.distance)


def sample_evenly(values: list[int], max_count: int) -> list[int]:
    """Return at most `max_count` evenly spaced `values`, including the first and the last."""
    if len(values) <= max_count:
        return values
    last_index = len(values) - 1
    return [values[round(step * last_index / (max_count - 1))] for step in range(max_count)]


def _count_stances(state: SimulationState, as_of: int | None) -> StanceCounts:
    counts = count_sides(state.get_stances(as_of).values())
    return StanceCounts(counts, state.get_mean_stance(as_of))


def _number_figures(values: dict[str, str], first_number: int) -> list[Figure]:
    return [
        Figure(f"fig-{figure_number}", key, value)
        for figure_number, (key, value) in enumerate(values.items(), first_number)
    ]


def _find_largest_step(state: SimulationState, agent_id: str, *, direction: float) -> Action:
    """Return the turn in which the agent's stance moved furthest in `direction`."""

    def compute_step(turn: Action) -> float:
        before = state.get_stance(agent_id, turn.round - 1)
        return (state.get_stance(agent_id, turn.round) - before) * direction

    return max(state.get_turns(agent_id), key=compute_step)
