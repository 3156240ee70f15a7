"""Finding a simulation's relatives, and comparing simulations. No model is called."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.metadata import BranchOrigin, SimulationMetadata
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.runtime.context import SimulationContext, WorkspaceContext
from swarmfish_tui.storage.files import write_atomically
from swarmfish_tui.storage.repository import SimulationRepository

if TYPE_CHECKING:
    from swarmfish_tui.forecast.comparison import Comparison

_MAX_SIMULATIONS = 9
_FILE_KEY_LENGTH = 6


@dataclass(frozen=True)
class ComparisonResult:
    comparison: Comparison
    markdown: str
    path: Path
    """The file that holds `markdown`."""


def list_branches(
    repository: SimulationRepository,
) -> list[tuple[SimulationMetadata, BranchOrigin]]:
    """Return the metadata and the origin of every branch, newest first."""
    return [(meta, meta.branch) for meta in repository.list_metadata() if meta.branch]


def list_relatives(simulation: SimulationContext) -> list[SimulationMetadata]:
    """Return `simulation`, its parent, and the forks and variants of either, oldest first."""
    family_ids = {simulation.id, simulation.meta.parent} - {None}
    return [
        meta
        for meta in reversed(simulation.workspace.repository.list_metadata())
        if meta.sim_id in family_ids
        or (meta.parent in family_ids and meta.branch and not meta.branch.repeats)
    ]


def compare_simulations(workspace: WorkspaceContext, references: Sequence[str]) -> ComparisonResult:
    """Compare simulations against the first, as `Workspace.compare` describes."""
    from swarmfish_tui.forecast import comparison as forecast_comparison  # It loads SciPy.
    from swarmfish_tui.forecast.markdown import format_comparison_markdown

    simulations = list(map(workspace.open_simulation, references)) or [workspace.open_simulation()]
    if len(simulations) == 1:
        simulations = _select_relatives(simulations[0])
    _require_comparable(simulations)
    comparison = forecast_comparison.compare_simulations(_load_groups(workspace, simulations))
    markdown = format_comparison_markdown(comparison)
    # The file goes in a branch if there is one, because a fork never changes its parent.
    branches = [simulation for simulation in simulations if simulation.meta.parent]
    directory = (branches or simulations)[-1].path
    key = compute_fingerprint([simulation.id for simulation in simulations])[:_FILE_KEY_LENGTH]
    path = directory / f"comparison-{key}.md"
    write_atomically(path, markdown)
    return ComparisonResult(comparison, markdown, path)


def _is_unplayed_fork(simulation: SimulationContext) -> bool:
    branch = simulation.meta.branch
    return branch is not None and branch.kind == "fork" and simulation.world.last_round <= branch.at


def _select_relatives(simulation: SimulationContext) -> list[SimulationContext]:
    """Return a branch and its parent, or an original and its latest branches that have run."""
    sim_ids = [meta.sim_id for meta in list_relatives(simulation)]
    if parent_id := simulation.meta.parent:
        sim_ids = [sim_id for sim_id in sim_ids if sim_id in (parent_id, simulation.id)]
    del sim_ids[1 : -(_MAX_SIMULATIONS - 1)]
    relatives = [simulation.workspace.open_simulation(sim_id) for sim_id in sim_ids]
    others = [relative for relative in relatives[1:] if not _is_unplayed_fork(relative)]
    return [relatives[0], *others] if others else relatives


def _require_comparable(simulations: Sequence[SimulationContext]) -> None:
    count = len(simulations)
    if count < 2 or len({simulation.id for simulation in simulations}) < count:
        raise InputError(
            "Name two or more different simulations.", cli_hint="`swarmfish-tui fork` makes one."
        )
    if count > _MAX_SIMULATIONS:
        raise InputError(
            f"At most {_MAX_SIMULATIONS} simulations can be compared at once, not {count}."
        )
    parent_ids = {simulation.meta.parent for simulation in simulations}
    for simulation in simulations:
        simulation.world.require_all_rounds()
        simulation.require_cast()
        if _is_unplayed_fork(simulation) and simulation.id not in parent_ids:
            raise InputError(
                f"{simulation.id} has played no round since it was forked, so there is nothing to "
                "compare.",
                cli_hint=f"`swarmfish-tui run {simulation.id}` plays it.",
            )


def _load_groups(
    workspace: WorkspaceContext, simulations: Sequence[SimulationContext]
) -> list[list[SimulationState]]:
    """Return each simulation's state, followed by the states of its repeats.

    Only repeats that diverge at the same round as the simulations do measure the noise between
    them, so a repeat must be in the group of a compared branch, or else in an ensemble.
    """
    groups = {simulation.id: [simulation.world] for simulation in simulations}
    children = [simulation for simulation in simulations if simulation.meta.parent in groups]
    origins = [simulation.meta.branch for simulation in children or simulations]
    group_ids = {origin.group for origin in origins if origin}
    for meta, branch in reversed(list_branches(workspace.repository)):
        is_relevant = branch.group in group_ids if group_ids else branch.kind == "ensemble"
        if is_relevant and branch.repeats in groups and meta.sim_id not in groups:
            groups[branch.repeats].append(workspace.open_simulation(meta.sim_id).world)
    return list(groups.values())
