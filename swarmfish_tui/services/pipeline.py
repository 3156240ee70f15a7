"""The `predict` pipeline: cast, run, report, and compare the scenario's variants."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from swarmfish_tui.domain.spend import Spend
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.services.branches import BranchService
from swarmfish_tui.services.comparisons import ComparisonResult, list_relatives
from swarmfish_tui.services.execution import run_simulation
from swarmfish_tui.services.reports import ReportService
from swarmfish_tui.services.results import Result

type PipelineStage = Literal["run", "report", "variants"]


@dataclass(frozen=True, kw_only=True)
class PipelineResult:
    sim_id: str
    report: str
    """The report, in Markdown."""
    comparison: ComparisonResult | None
    """None if the scenario has no variants."""
    spend: Spend
    """The total of the simulation and its variants."""

    def to_result(self) -> Result:
        result = Result.from_spend(
            self.report, before=Spend(), after=self.spend, sim_id=self.sim_id
        )
        return replace(result, comparison=self.comparison.markdown if self.comparison else None)


async def run_pipeline(
    simulation: SimulationContext,
    *,
    attended: bool,
    on_stage: Callable[[PipelineStage], None] | None,
) -> PipelineResult:
    """Run every stage that is not finished, calling `on_stage` before each."""
    notify_stage = on_stage or (lambda _: None)
    notify_stage("run")
    await run_simulation(simulation, attended=attended)
    notify_stage("report")
    report = await ReportService(simulation).write()
    spend = simulation.get_spend().model_copy()
    branches = BranchService(simulation)
    comparison = None
    if branches.has_variants:
        notify_stage("variants")
        comparison = await branches.run_variants()
        for variant in list_relatives(simulation)[1:]:
            store = simulation.workspace.repository.find_simulation(variant.sim_id)
            for entry in store.journal.read_entries():
                spend.add_entry(entry)
    return PipelineResult(sim_id=simulation.id, report=report, comparison=comparison, spend=spend)
