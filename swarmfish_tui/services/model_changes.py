"""Changing the model of an existing simulation."""

from swarmfish_tui.config.models import ROLES
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.metadata import StoredConfig
from swarmfish_tui.llm.spec import parse_spec
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.runtime.permissions import approve_stored_models
from swarmfish_tui.runtime.roles import pin_role_models


def require_model_changeable(simulation: SimulationContext) -> None:
    """Raise InputError if `simulation` is the recorded run, or is running."""
    if simulation.is_recorded:
        raise InputError("The recorded run cannot be changed. Copy it first.")
    if simulation.is_working or simulation.is_running_elsewhere:
        raise InputError("Stop the run before changing its model. Finished rounds are kept.")


async def change_model(simulation: SimulationContext, model: str) -> None:
    """Check `model` free of charge, then store it for every role of `simulation`."""
    require_model_changeable(simulation)
    gateway = simulation.workspace.gateway
    spec = parse_spec(model, gateway.keys)
    await gateway.get_routes(spec, simulation.config, simulation.emit)
    with simulation.acquire_run_lock():
        meta = simulation.meta
        approve_stored_models(meta, [spec])
        models = pin_role_models(dict.fromkeys(ROLES, spec))
        config = StoredConfig({**meta.config.to_json(), "models": models})
        model_names = dict.fromkeys(ROLES, spec.name)
        simulation.store.update_metadata(meta, config=config, model_names=model_names)
    simulation.workspace.model_changes.record_change(simulation.id)
