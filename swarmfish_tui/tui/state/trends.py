"""Stance by round, for the whole cast, each faction and each agent."""

from dataclasses import dataclass
from math import sqrt
from statistics import fmean

from swarmfish_tui.domain.stance import Side, count_sides, get_side
from swarmfish_tui.domain.state import SimulationState


@dataclass(frozen=True, kw_only=True)
class RoundStances:
    """The cast's stances after one round."""

    stances: dict[str, float]
    action_counts: dict[str, int]
    """The number of actions so far, by agent id."""
    mean: float
    deviation: float
    faction_means: dict[Side, float]
    side_counts: dict[Side, int]


class StanceTrends:
    """One snapshot per round, each computed once from the previous one."""

    def __init__(self, world: SimulationState) -> None:
        self.factions: dict[Side, list[str]] = {}
        """The ids of the agents whose baseline is on each side."""
        self._world = world
        self._snapshots: list[RoundStances] = []
        self.add_new_rounds()

    def add_new_rounds(self) -> None:
        if len(self._snapshots) <= 1:  # The cast can change until the first round is committed.
            self._reset_to_baselines()
        for round_number in range(len(self._snapshots), self._world.last_round + 1):
            previous = self._snapshots[-1]
            round_record = self._world.rounds.get(round_number)
            if round_record is None:  # A legacy simulation can have gaps.
                self._snapshots.append(previous)
                continue
            action_counts = dict(previous.action_counts)
            for action in round_record.actions:
                if action.action and action.agent_id in action_counts:
                    action_counts[action.agent_id] += 1
            stances = round_record.advance_stances(previous.stances)
            self._snapshots.append(self._build_snapshot(stances, action_counts))

    def get_snapshot(self, as_of: int) -> RoundStances:
        return self._snapshots[min(as_of, len(self._snapshots) - 1)]

    def get_snapshots(self, as_of: int) -> list[RoundStances]:
        """Return the snapshots of rounds 0 to `as_of`."""
        return self._snapshots[: as_of + 1]

    def get_agent_history(self, agent_id: str, as_of: int, max_count: int = 0) -> list[float]:
        """Return the agent's stance in every round, or only in the last `max_count`."""
        snapshots = self.get_snapshots(as_of)[-max_count:]
        return [snapshot.stances.get(agent_id, 0.0) for snapshot in snapshots]

    def _reset_to_baselines(self) -> None:
        baselines = self._world.get_stances(0)
        self.factions = {}
        for agent_id, stance in baselines.items():
            self.factions.setdefault(get_side(stance), []).append(agent_id)
        self._snapshots = [self._build_snapshot(baselines, dict.fromkeys(baselines, 0))]

    def _build_snapshot(
        self, stances: dict[str, float], action_counts: dict[str, int]
    ) -> RoundStances:
        values = stances.values()
        agent_count = max(1, len(stances))
        mean = sum(values) / agent_count
        return RoundStances(
            stances=stances,
            action_counts=action_counts,
            mean=mean,
            deviation=sqrt(sum((value - mean) ** 2 for value in values) / agent_count),
            faction_means={
                side: fmean([stances[agent_id] for agent_id in agent_ids])
                for side, agent_ids in self.factions.items()
            },
            side_counts=count_sides(values),
        )
