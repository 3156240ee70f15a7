"""The choice of active agents and cohorts for a round."""

import math
import random

from swarmfish_tui.config.models import ActivitySettings, Config
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.state import SimulationState

_ADDRESSED_WEIGHT = 2.0
_MIN_WEIGHT = 1e-9


def create_rng(state: SimulationState, *purpose: object) -> random.Random:
    """Return a generator that depends only on the random seed and `purpose`.

    A retried or resumed round therefore makes the same draws. Changing a caller's `purpose`
    changes every seeded run.
    """
    return random.Random(repr((state.meta.seed, *purpose)))


def compute_activity_weight(persona: Persona, hour: int, activity: ActivitySettings) -> float:
    """Return the activity level scaled for `hour`, and halved outside the agent's own hours."""
    multiplier = activity.normal_multiplier
    if hour in activity.peak_hours:
        multiplier = activity.peak_multiplier
    elif hour in activity.off_peak_hours:
        multiplier = activity.off_peak_multiplier
    active_hours = persona.behavior.active_hours
    if hour in active_hours:
        multiplier = max(multiplier, activity.normal_multiplier)
    elif active_hours:
        multiplier /= 2
    return persona.behavior.activity_level * multiplier


def choose_active_agents(
    state: SimulationState, config: Config, round_number: int, *, hour: int
) -> list[Persona]:
    """Sample a round's agents by activity weight, and return them in cast order.

    An agent that was addressed in the previous round is more likely to be chosen.
    """
    cast = list(state.personas.values())
    requested_count = config.simulation.agents_per_round
    if requested_count == "all" or requested_count >= len(cast):
        return cast
    rng = create_rng(state, "active", round_number)
    addressed_ids = set()
    if previous_round := state.rounds.get(round_number - 1):
        addressed_ids = {
            action.target_id for action in previous_round.actions if action.kind != "react"
        }

    def draw_arrival_time(persona: Persona) -> float:
        weight = compute_activity_weight(persona, hour, config.activity)
        if persona.agent_id in addressed_ids:
            weight *= _ADDRESSED_WEIGHT
        return rng.expovariate(max(_MIN_WEIGHT, weight))

    earliest = sorted(cast, key=draw_arrival_time)[:requested_count]
    active_ids = {persona.agent_id for persona in earliest}
    return [persona for persona in cast if persona.agent_id in active_ids]


def split_into_cohorts(active: list[Persona], max_size: int) -> list[list[Persona]]:
    """Assign agents to cohorts round-robin, so that each mixes the cast's sides and groups."""
    cohort_count = math.ceil(len(active) / max_size)
    return [active[start::cohort_count] for start in range(cohort_count)]
