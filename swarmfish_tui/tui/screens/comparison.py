"""The screen that compares a simulation with its forks or variants."""

from collections.abc import Awaitable, Callable
from functools import partial

from textual import work

from swarmfish_tui.tui.render.forecasts import render_comparison
from swarmfish_tui.tui.screens.forecast import ForecastScreen
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.state.session import SimulationSession
from swarmfish_tui.tui.widgets.page_view import PageRenderer
from swarmfish_tui.util.concurrency import run_in_daemon_thread


class ComparisonScreen(ForecastScreen):
    """A comparison. `run_branches`, if given, runs first and returns the ids to compare."""

    HELP_TITLE = "Comparison"
    HELP = (
        "Each branch beside the original, after the last round that all have reached. Runs differ "
        "by chance, so a difference counts only if it is beyond that noise. That takes several "
        "runs a side: ask for them when you fork. ± gives a 95% interval."
    )

    def __init__(
        self,
        state: AppState,
        session: SimulationSession,
        run_branches: Callable[[], Awaitable[list[str]]] | None = None,
    ) -> None:
        super().__init__(state, session)
        self._run_branches = run_branches

    def on_mount(self) -> None:
        self._start_comparison()

    @work(group="forecast")
    async def _start_comparison(self) -> None:
        variant_run_count = None
        if self.simulation.branches.has_variants and self._run_branches is None:
            text = "Each wording is played this many times. Finished runs are not paid for again."
            variant_run_count = await self.prompt_for_run_count(text, default=1)
            if variant_run_count is None:
                self.dismiss()
                return
        await self.load_page("Comparing", partial(self._compute_comparison, variant_run_count))

    async def _compute_comparison(self, variant_run_count: int | None) -> PageRenderer:
        if variant_run_count:
            result = await self.simulation.branches.run_variants(variant_run_count)
        else:
            sim_ids = await self._run_branches() if self._run_branches else [self.simulation.id]
            result = await run_in_daemon_thread(partial(self.simulation.branches.compare, *sim_ids))
        self.page_view.border_subtitle = f"after round {result.comparison.round}"
        return partial(render_comparison, result.comparison)
