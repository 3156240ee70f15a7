"""Creating a branch of a simulation, and running several branches concurrently."""

from collections.abc import Callable, Sequence

from swarmfish_tui.config.approvals import ApprovalRequest
from swarmfish_tui.config.layers import LayeredConfig
from swarmfish_tui.domain.events import Event, Progress, RoundCommitted
from swarmfish_tui.domain.metadata import BranchOrigin, SimulationMetadata, SimulationStatus
from swarmfish_tui.runtime.context import SimulationContext, WorkspaceContext
from swarmfish_tui.runtime.permissions import list_run_requests
from swarmfish_tui.runtime.stored_config import build_stored_layer, get_approval_source
from swarmfish_tui.services.execution import run_simulation
from swarmfish_tui.simulation.runner import get_required_roles
from swarmfish_tui.storage.branching import copy_simulation
from swarmfish_tui.storage.public import save_public
from swarmfish_tui.storage.simulation_store import SimulationStore
from swarmfish_tui.util.concurrency import gather_with_limit
from swarmfish_tui.util.text import format_count, truncate_text

_RANDOM_SEED_STRIDE = 1_000_003
_MAX_LABEL_LENGTH = 40


def create_branch(
    source: SimulationContext,
    branch: BranchOrigin,
    rounds: int,
    *,
    reset_opinions: bool = False,
    modify: Callable[[SimulationStore], None] | None = None,
    workspace: WorkspaceContext | None = None,
) -> SimulationContext:
    """Copy `source` up to `branch.at`, planned for `rounds` rounds. No model is called.

    With `reset_opinions`, the public's opening opinions are requested again when it runs.
    `modify` edits the copy before other processes can see it.
    """
    workspace = workspace or source.workspace
    public = source.world.public
    random_seed = source.meta.seed + _RANDOM_SEED_STRIDE * branch.run
    metadata_changes = {
        "sim_id": workspace.repository.generate_id(),
        "branch": branch,
        "scenario_name": f"{source.meta.scenario_name} · {_format_label(branch)}",
        "seed": random_seed,
        "config": source.meta.config.merge_overrides({"simulation": {"max_rounds": rounds}}),
    }

    def edit_draft(draft: SimulationStore) -> None:
        if reset_opinions and public:
            save_public(draft, public.model_copy(update={"opening": None, "seed": random_seed}))
        if modify:
            modify(draft)

    store = copy_simulation(
        workspace.repository,
        source=source.store,
        state=source.world,
        last_round=branch.at,
        metadata_changes=metadata_changes,
        edit_draft=edit_draft,
    )
    simulation = SimulationContext(workspace, store)
    _inherit_approvals(simulation, source.meta)
    return simulation


async def check_models(simulation: SimulationContext) -> None:
    """Check the models that running `simulation` requires."""
    await simulation.prepare_engine(*get_required_roles(simulation.world, simulation.config))


async def run_branches(runs: Sequence[SimulationContext], parent: SimulationContext) -> None:
    """Run the unfinished `runs` under the process's cost cap, reporting progress as `parent`."""
    pending_runs = [run for run in runs if run.meta.status != SimulationStatus.COMPLETED]
    if not pending_runs:
        return
    for run in pending_runs:
        await check_models(run)
    total_rounds = sum(max(0, run.meta.max_rounds - run.world.last_round) for run in pending_runs)
    label = f"Playing {format_count(len(pending_runs), 'run')}"
    sim_ids = {run.id for run in pending_runs}
    committed_rounds = 0

    def report_progress(event: Event) -> None:
        nonlocal committed_rounds
        if isinstance(event, RoundCommitted) and event.sim_id in sim_ids:
            committed_rounds += 1
            parent.emit(Progress("runs", label, done=committed_rounds, total=total_rounds))

    parent.emit(Progress("runs", label, done=0, total=total_rounds))
    unsubscribe = parent.workspace.events.subscribe(report_progress)
    try:
        await gather_with_limit(map(run_simulation, pending_runs), parent.config.limits.concurrency)
    finally:
        unsubscribe()


def _format_label(branch: BranchOrigin) -> str:
    if not branch.run:
        return truncate_text(branch.change, _MAX_LABEL_LENGTH)
    # The simulation that a repeat repeats is run 1.
    run_number = branch.run + 1 if branch.kind == "repeat" else branch.run
    return f"run {run_number}"


def _inherit_approvals(branch: SimulationContext, parent_meta: SimulationMetadata) -> None:
    """Approve for `branch` exactly the stored requests that are approved for its parent."""
    settings = LayeredConfig(build_stored_layer(parent_meta))
    for request in list_run_requests(settings, branch.workspace.gateway.keys):
        if request.is_approved:
            ApprovalRequest(get_approval_source(branch.meta), request.text).approve()
