"""Reading a user's inputs into a draft, and creating a simulation from a draft."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from swarmfish_tui.config.approvals import require_approval
from swarmfish_tui.config.layers import ConfigLayer, LayeredConfig, expand_dotted_keys
from swarmfish_tui.config.models import ROLES, Config
from swarmfish_tui.config.scenarios import LoadedScenario, build_overrides_layer, validate_scenario
from swarmfish_tui.domain.errors import InvalidFile
from swarmfish_tui.domain.history import ColumnSelection
from swarmfish_tui.domain.objections import HistoryComment
from swarmfish_tui.domain.scenario import Scenario
from swarmfish_tui.runtime.context import SimulationContext, WorkspaceContext
from swarmfish_tui.runtime.permissions import (
    approve_stored_settings,
    list_automation_requests,
    list_run_requests,
)
from swarmfish_tui.runtime.roles import resolve_role_specs
from swarmfish_tui.runtime.stored_config import build_stored_layer
from swarmfish_tui.services.draft_history import (
    build_history_notices,
    read_draft_history,
    retrieve_history,
    summarize_history,
)
from swarmfish_tui.services.drafts import Draft
from swarmfish_tui.services.history import HistoryService
from swarmfish_tui.services.input_summary import fetch_token_budgets
from swarmfish_tui.services.inputs import (
    ScenarioInput,
    SeedInput,
    SeedReader,
    parse_inputs,
    to_background_sources,
)
from swarmfish_tui.services.segment_files import load_scenario_segments
from swarmfish_tui.storage.casts import CastStore
from swarmfish_tui.util.text import strip_controls, truncate_text

_MAX_QUOTED_EVENT_LENGTH = 60


def read_draft(
    workspace: WorkspaceContext,
    inputs: Sequence[SeedInput | Scenario],
    *,
    question: str | None = None,
    agents: int | None = None,
    rounds: int | None = None,
    random_seed: int | None = None,
    background: Sequence[SeedInput] = (),
    history: Sequence[str | Path] = (),
    history_column: ColumnSelection = None,
    use_project_history: bool = True,
    cast: str | None = None,
    audience: str | None = None,
    segments: str | Path | None = None,
    model: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Draft:
    """Read and validate the inputs. `Workspace.draft` describes the parameters."""
    root = workspace.root
    scenario_input = _resolve_inputs(inputs, root)
    scenario = scenario_input.scenario
    for key, value, source in (
        ("prediction_question", question, "the question"),
        ("population", audience, "the audience"),
        ("cast", cast, "the cast"),
    ):
        if value:
            values = {**scenario.model_dump(), key: strip_controls(value)}
            scenario = validate_scenario(values, source)
    if scenario.cast:
        CastStore(workspace.project_directory).read_cast(scenario.cast)
    scenario = load_scenario_segments(replace(scenario_input, scenario=scenario), root, segments)
    overrides = build_overrides_layer(
        scenario, str(scenario_input.path or "the scenario"), is_trusted=scenario_input.is_trusted
    )
    arguments = _build_arguments_layer(model=model, agents=agents, rounds=rounds)
    draft_layer = ConfigLayer.from_values(
        "the draft's settings", expand_dotted_keys(settings or {})
    )
    layers = LayeredConfig(*workspace.build_settings(overrides).layers, draft_layer, arguments)
    # The default grows to include every event, and a flag may shorten the run on purpose.
    rounds_origin = layers.find_origin("simulation.max_rounds")
    if rounds_origin not in (None, draft_layer, arguments, workspace.flags):
        _validate_event_rounds(scenario, layers.config, overrides.source)
    background_sources = [
        source for item in background for source in to_background_sources(item, root)
    ]
    reader = SeedReader(replace(scenario_input, scenario=scenario), root)
    seed = reader.read_seed(background_sources)
    draft_history = read_draft_history(
        workspace,
        seed,
        user_paths=history,
        scenario_paths=reader.resolve_history_paths(),
        announcement_paths=reader.announcement_paths,
        background_paths=reader.background_paths,
        column=history_column or scenario.history_column,
        use_project_history=use_project_history,
    )
    skipped_files = (*reader.skipped_files, *draft_history.skipped_files)
    return Draft(
        scenario=reader.resolve_variants(),
        seed=seed,
        settings=layers,
        random_seed=random_seed,
        skipped=skipped_files,
        background_paths=reader.background_paths,
        history=draft_history,
    )


async def create_simulation(workspace: WorkspaceContext, draft: Draft) -> SimulationContext:
    """Check the approvals and every model, then create the simulation's directory."""
    gateway = workspace.gateway
    config = draft.settings.config
    specs = resolve_role_specs(draft.settings, gateway.keys)
    require_approval(list_run_requests(draft.settings, gateway.keys))
    profiles = {
        role: await gateway.get_profile(specs[role], config, workspace.events.emit)
        for role in ROLES
    }
    settings = draft.apply_model_defaults(profiles["simulation"].limits)
    meta = draft.build_metadata(workspace.repository.generate_id(), settings, specs)
    meta.sizes = await fetch_token_budgets(draft, gateway, workspace.events.emit)
    comments = await _prepare_history(workspace, draft, str(specs["objections"].to_absolute()))
    for request in list_automation_requests(LayeredConfig(build_stored_layer(meta))):
        request.approve()
    approve_stored_settings(meta, config, specs.values())
    store = workspace.repository.create_simulation(
        meta, draft.seed, draft.build_interventions(), comments
    )
    for entry in draft.research_entries:
        store.journal.append_entry(entry)
    return SimulationContext(workspace, store)


async def _prepare_history(
    workspace: WorkspaceContext, draft: Draft, model: str
) -> list[HistoryComment]:
    """Return the past comments that are relevant to `draft`, and store its new sources."""
    summaries = summarize_history(workspace, draft.history, draft.settings)
    if not summaries:
        return []
    comments = await asyncio.to_thread(
        retrieve_history, workspace, history=draft.history, seed=draft.seed, summaries=summaries
    )
    if draft.history.new_sources:
        service = HistoryService(workspace)
        addresses = service.list_addresses(draft.settings)
        await asyncio.to_thread(service.store_sources, draft.history.new_sources, addresses)
    for notice in build_history_notices(summaries, len(comments), model):
        workspace.events.emit(notice)
    return comments


def _resolve_inputs(inputs: Sequence[SeedInput | Scenario], root: Path) -> ScenarioInput:
    match inputs:
        case [LoadedScenario() as loaded_scenario]:
            return ScenarioInput(loaded_scenario, loaded_scenario.path)
        case [Scenario() as scenario]:
            return ScenarioInput(scenario)
        case _:
            return parse_inputs([item for item in inputs if not isinstance(item, Scenario)], root)


def _build_arguments_layer(
    *, model: str | None, agents: int | None, rounds: int | None
) -> ConfigLayer:
    values = {
        "model": model,
        "simulation.min_agents": agents,
        "simulation.max_agents": agents,
        "simulation.max_rounds": rounds,
    }
    return ConfigLayer.from_values(
        "the model, agent count or round count", expand_dotted_keys(values)
    )


def _validate_event_rounds(scenario: Scenario, config: Config, source: str) -> None:
    """Raise `InvalidFile` if an event is scheduled after the last round."""
    if not config.interventions.enabled:
        return
    last_round = config.simulation.max_rounds
    for index, intervention in enumerate(scenario.interventions):
        if intervention.round > last_round:
            event = truncate_text(intervention.event, _MAX_QUOTED_EVENT_LENGTH)
            problem = (
                f"“{event}” is set for round {intervention.round}, but the last round is "
                f"{last_round}. Move the event, or raise simulation.max_rounds."
            )
            raise InvalidFile(source, [(f"interventions.{index}.round", problem)])
