"""Listing the objections, casting a simulation and running its rounds."""

import asyncio
from contextlib import suppress
from typing import Any

from swarmfish_tui.casting.pipeline import CASTING_ROLES, run_casting
from swarmfish_tui.casting.variants import regenerate_reactions
from swarmfish_tui.config.layers import ConfigLayer, LayeredConfig
from swarmfish_tui.config.models import Role
from swarmfish_tui.domain.errors import (
    ContentRefusedError,
    FileWriteError,
    InputError,
    InvalidReplyError,
    PromptTooLongError,
    SwarmfishError,
)
from swarmfish_tui.domain.events import Notice
from swarmfish_tui.domain.metadata import SimulationStatus
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.objections.listing import list_objections
from swarmfish_tui.objections.rounds import match_round, needs_matching
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.runtime.permissions import approve_stored_models
from swarmfish_tui.runtime.roles import pin_role_models
from swarmfish_tui.runtime.stored_config import select_stored_values
from swarmfish_tui.services.background import BackgroundReview
from swarmfish_tui.services.hooks import install_run_hooks
from swarmfish_tui.services.lessons import LessonService
from swarmfish_tui.simulation.runner import SimulationRunner, get_required_roles, has_pending_work
from swarmfish_tui.util.concurrency import gather_pair
from swarmfish_tui.util.containers import merge_nested


async def build_objection_list(simulation: SimulationContext) -> None:
    """Write the list of objections if it is missing, and match any rounds to it."""
    state = simulation.world
    with simulation.acquire_run_lock():
        roles: tuple[Role, ...] = (
            ("objections", "round_summary") if state.rounds else ("objections",)
        )
        async with simulation.use_engine(*roles) as engine:
            if simulation.meta.status == SimulationStatus.CASTING:
                _store_changed_settings(simulation, engine)
            await list_objections(engine)
            for round_number in state.rounds:
                if needs_matching(state, round_number):
                    await match_round(engine, round_number)


async def cast_simulation(simulation: SimulationContext) -> None:
    """Build the graph and the cast, resuming if interrupted."""
    with simulation.acquire_run_lock():
        await _finish_casting(simulation)


async def run_simulation(
    simulation: SimulationContext,
    rounds: int | None = None,
    *,
    more: int | None = None,
    attended: bool = False,
) -> None:
    """Cast if necessary, then run the rounds. `Simulation.run` describes the parameters."""
    from swarmfish_tui.forecast.audience import create_audience  # It loads NumPy.

    if rounds is not None and more is not None:
        raise InputError(
            "Give a total of rounds or a number of additional rounds.",
            cli_hint="Pass --rounds or --more, not both.",
        )
    if more is not None and more < 1:
        raise InputError(
            f"The number of additional rounds must be at least 1, not {more}.",
            cli_hint="Check --more.",
        )
    state = simulation.world
    with simulation.acquire_run_lock():
        rounds_layer = _build_rounds_layer(rounds if more is None else state.last_round + more)
        if simulation.workspace.cap_flags.get_value("limits.max_cost"):
            simulation.apply_cap_flags()
        await _finish_casting(simulation)
        config = LayeredConfig(*simulation.settings.layers, rounds_layer).config
        is_pending = has_pending_work(state, config)
        if not is_pending and simulation.meta.status == SimulationStatus.COMPLETED:
            if select_stored_values(simulation.flags):
                await store_flags(simulation)
            return
        if not state.personas:
            raise InputError(f"{simulation.path / 'personas'} holds no agents.")
        roles = get_required_roles(state, config) if is_pending else ()
        engine = await simulation.prepare_engine(*roles)
        engine.config.simulation = config.simulation
        _store_changed_settings(simulation, engine, rounds_layer)
        simulation.controller.stopping = False
        async with install_run_hooks(simulation, config.simulation.max_rounds):
            runner = SimulationRunner(
                engine,
                simulation.controller,
                is_attended=attended,
                audience=create_audience(engine),
            )
            await runner.run()


async def store_flags(simulation: SimulationContext) -> None:
    """Store the flags that the next run would store."""
    _store_changed_settings(simulation, await simulation.prepare_engine())


def _build_rounds_layer(max_rounds: int | None) -> ConfigLayer:
    values = {} if max_rounds is None else {"simulation": {"max_rounds": max_rounds}}
    return ConfigLayer.from_values("the round count", values)


async def _finish_casting(simulation: SimulationContext) -> None:
    if simulation.meta.status != SimulationStatus.CASTING:
        return
    is_variant = bool(simulation.meta.parent)  # No other kind of branch has this status.
    roles: tuple[Role, ...] = ("persona_generation",) if is_variant else CASTING_ROLES
    engine = await simulation.prepare_engine(*roles)
    _store_changed_settings(simulation, engine)
    if simulation.meta.lessons is None:
        engine.save_metadata(lessons=LessonService(simulation.workspace).recall_lessons(simulation))
    try:
        if is_variant:
            await regenerate_reactions(engine)
        else:
            await _cast_and_check_background(simulation, engine)
    except (SwarmfishError, asyncio.CancelledError) as error:
        with suppress(FileWriteError):
            engine.set_status(SimulationStatus.CASTING, str(error) or "Interrupted.")
        raise


async def _cast_and_check_background(simulation: SimulationContext, engine: EngineContext) -> None:
    # Casting goes first if the model serves one call at a time, or the check needs its digest.
    profile = await engine.llm.get_profile("persona_generation")
    is_sequential = profile.is_sequential or not BackgroundReview(simulation).read_draft()
    await gather_pair(
        run_casting(engine), _check_background(simulation), limit=1 if is_sequential else None
    )


async def _check_background(simulation: SimulationContext) -> None:
    background = BackgroundReview(simulation)
    if not background.has_documents():
        return
    try:
        await background.check()
    except (InvalidReplyError, ContentRefusedError, PromptTooLongError) as error:
        message = f"The background check failed, and can be run again: {error}"
        simulation.emit(Notice(message, "warning"))


def _store_changed_settings(
    simulation: SimulationContext, engine: EngineContext, *extra_layers: ConfigLayer
) -> None:
    """Store the flags that define the simulation, such as `model`, for later commands."""
    meta = simulation.meta
    flags = simulation.flags
    changes: dict[str, Any] = {}
    for layer in (flags, *extra_layers):
        changes = merge_nested(changes, select_stored_values(layer))
    if not changes and not meta.is_legacy:
        return
    specs = {role: engine.llm.get_spec(role) for role in engine.config.models}
    flag_specs = {role: spec for role, spec in specs.items() if flags.get_value(f"models.{role}")}
    config = meta.config.merge_overrides({**changes, "models": pin_role_models(flag_specs)})
    config = config.merge_overrides(
        {"simulation": engine.config.simulation.model_dump(mode="json")}
    )
    model_names = {role: spec.name for role, spec in specs.items()}
    simulation.store.update_metadata(meta, config=config, model_names=model_names)
    approve_stored_models(meta, flag_specs.values())
