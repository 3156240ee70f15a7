"""Ensembles: many concurrent runs of one cast."""

from contextlib import AsyncExitStack
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from swarmfish_tui.domain.events import Progress
from swarmfish_tui.domain.metadata import BranchOrigin
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.forecast.charts import render_fan_chart
from swarmfish_tui.forecast.ensemble import Ensemble, summarize_ensemble
from swarmfish_tui.forecast.markdown import format_ensemble_markdown
from swarmfish_tui.forecast.objection_counts import count_objections
from swarmfish_tui.llm.spec import ModelSpec, parse_spec
from swarmfish_tui.runtime.context import SimulationContext, WorkspaceContext
from swarmfish_tui.runtime.roles import resolve_role_specs
from swarmfish_tui.runtime.validation import validate_run_count
from swarmfish_tui.services.branch_runs import check_models, create_branch, run_branches
from swarmfish_tui.services.branches import BranchService
from swarmfish_tui.services.comparisons import list_branches
from swarmfish_tui.services.execution import cast_simulation, store_flags
from swarmfish_tui.services.public import PublicService
from swarmfish_tui.storage.files import write_atomically

_CHART_WIDTH = 72
_CHART_HEIGHT = 9


@dataclass(frozen=True)
class EnsembleResult:
    ensemble: Ensemble
    path: Path
    """The Markdown write-up."""


async def run_ensemble(parent: SimulationContext, runs: int) -> EnsembleResult:
    """Run the cast of `parent` `runs` times, reusing and resuming the runs of earlier calls."""
    validate_run_count(runs)
    await cast_simulation(parent)
    members = await _ensure_members(parent, runs)
    await run_branches(members, parent)
    parent.emit(Progress("runs", "Counting the objections"))
    async with AsyncExitStack() as stack:
        engines = [
            await stack.enter_async_context(member.use_engine("forecast")) for member in members
        ]
        objections = await count_objections(engines)
    ensemble = summarize_ensemble(parent.world, [member.world for member in members], objections)
    chart_lines = render_fan_chart(ensemble.fan, _CHART_WIDTH, _CHART_HEIGHT)
    chart = "\n".join(line.plain.rstrip() for line in chart_lines)
    path = parent.path / "ensemble.md"
    write_atomically(path, format_ensemble_markdown(ensemble, chart))
    return EnsembleResult(ensemble, path)


async def _ensure_members(parent: SimulationContext, runs: int) -> list[SimulationContext]:
    """Open or create each run. Runs are assigned to the members of a model pool in rotation."""
    rounds = max(1, parent.meta.max_rounds)
    models = _get_requested_models(parent)
    resume_key = _compute_resume_key(parent, rounds)
    existing_runs = [
        (meta, branch)
        for meta, branch in list_branches(parent.workspace.repository)
        if branch.kind == "ensemble"
        and branch.recipe == resume_key
        and models in ("", branch.models)
    ]
    group = compute_fingerprint(resume_key, models)
    if existing_runs:
        _, latest_branch = existing_runs[0]
        group = latest_branch.group
    existing_ids = {
        branch.run: meta.sim_id for meta, branch in existing_runs if branch.group == group
    }
    workspaces = await _prepare_workspaces(parent, models, needs_new_runs=len(existing_ids) < runs)
    members = []
    for run_number, workspace in zip(range(1, runs + 1), cycle(workspaces)):
        if run_number in existing_ids:
            members.append(workspace.open_simulation(existing_ids[run_number]))
            continue
        branch = BranchOrigin(
            kind="ensemble",
            group=group,
            recipe=resume_key,
            repeats=parent.id,
            run=run_number,
            models=models,
        )
        member = create_branch(parent, branch, rounds, reset_opinions=True, workspace=workspace)
        await store_flags(member)
        members.append(member)
    return members


def _get_requested_models(parent: SimulationContext) -> str:
    """Return the `simulation` role's spec if this process chose it, or else an empty string."""
    if parent.has_changed_model:  # Runs on the previous model must not be resumed.
        return parent.config.models["simulation"]
    return str(parent.workspace.flags.get_value("models.simulation") or "")


def _compute_resume_key(parent: SimulationContext, rounds: int) -> str:
    events = [(item.round, item.event) for item in BranchService(parent).list_inherited_events(0)]
    segments = PublicService(parent).segments
    parts = (parent.id, rounds, events, parent.meta.proposition, parent.world.personas, segments)
    return compute_fingerprint(*parts)


async def _prepare_workspaces(
    parent: SimulationContext, models: str, *, needs_new_runs: bool
) -> list[WorkspaceContext]:
    """Return a workspace for each member of the pool, checking the models if `needs_new_runs`."""
    keys = parent.workspace.gateway.keys
    pool = parse_spec(models, keys).members if models else ()
    stored_pool = resolve_role_specs(parent.settings, keys)["simulation"].members
    if not models and len(stored_pool) > 1 and needs_new_runs:
        await check_models(parent)  # They need approval, which they would bypass as flags below.
        pool = stored_pool
    workspaces = [_select_pool_member(parent, model) for model in pool] or [parent.workspace]
    if needs_new_runs:
        for workspace in workspaces:
            await check_models(SimulationContext(workspace, parent.store))
    return workspaces


def _select_pool_member(parent: SimulationContext, model: ModelSpec) -> WorkspaceContext:
    """Return a workspace in which `model` replaces the `simulation` role's pool in every role."""
    specs = resolve_role_specs(parent.settings, parent.workspace.gateway.keys)
    roles = [role for role, spec in specs.items() if spec == specs["simulation"]]
    return parent.workspace.copy_with_overrides({f"models.{role}": str(model) for role in roles})
