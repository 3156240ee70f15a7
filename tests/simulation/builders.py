"""In-memory simulation states, for unit tests that need no model and no files."""

from swarmfish_tui.config.models import Config
from swarmfish_tui.config.paths import TEMPLATES_DIRECTORY
from swarmfish_tui.config.yaml_files import read_yaml
from swarmfish_tui.domain.actions import Action, ActionPayload, Intervention, RoundRecord
from swarmfish_tui.domain.metadata import SimulationMetadata
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.simulation.round_context import RoundContext

DEFAULT_CONFIG = Config.model_validate(read_yaml(TEMPLATES_DIRECTORY / "default-config.yaml"))
STANCES = {"Ana": 0.8, "Ben": -0.8, "Cy": 0.6, "Di": -0.6}


def build_state(stances=STANCES):
    """Return a state whose agents have their names as ids, and the given opening stances."""
    personas = {
        name: Persona(agent_id=name, name=name, behavior={"sentiment_baseline": stance})
        for name, stance in stances.items()
    }
    return SimulationState(SimulationMetadata(seed=7), personas=personas)


def build_action(reference, author, content="Some words.", *, kind="post", **fields):
    """Return the action that prompts call `reference`, such as `1-2`."""
    return Action(
        id=f"act-{reference}",
        round=int(reference.partition("-")[0]),
        agent_id=author,
        agent_name=author,
        action=ActionPayload(type=kind, kind=kind, content=content, **fields),
    )


def add_round(state, *actions, **fields):
    state.add_round(RoundRecord(round=state.last_round + 1, actions=list(actions), **fields))


def build_round_context(state, *, event=None):
    """Return the context of the next round, with the default config."""
    interventions = [Intervention(event=event)] if event else []
    return RoundContext(
        state, DEFAULT_CONFIG, round_number=state.last_round + 1, interventions=interventions
    )
