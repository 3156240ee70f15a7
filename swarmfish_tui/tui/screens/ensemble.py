"""The screen that runs an ensemble and shows its ranges."""

from functools import partial

from textual import work

from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.render.forecasts import render_ensemble
from swarmfish_tui.tui.render.lines import Line
from swarmfish_tui.tui.screens.forecast import ForecastScreen
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.tui.widgets.page_view import PageRenderer

_DEFAULT_RUN_COUNT = 5
_MIN_CHART_HEIGHT = 5


class EnsembleScreen(ForecastScreen):
    HELP_TITLE = "Ensemble"
    HELP = (
        "The same cast is played from the start several times, side by side, under the one cost "
        "cap. The fan shows the mean, the span of the runs and a 90% range, round by round."
    )
    BINDINGS = bind_actions({"ensemble.runs": "run_ensemble"})

    def on_mount(self) -> None:
        self.action_run_ensemble()

    def on_resize(self) -> None:
        self.page_view.refresh_page()  # The chart's height depends on the terminal's.

    @work(group="forecast")
    async def action_run_ensemble(self) -> None:
        text = (
            "Each plays every round again, and costs about as much as this one's rounds. "
            "Finished runs are not paid for twice."
        )
        if run_count := await self.prompt_for_run_count(text, default=_DEFAULT_RUN_COUNT):
            await self.load_page("Playing the runs", partial(self._compute_ensemble, run_count))
        else:
            self.dismiss_if_empty()

    async def _compute_ensemble(self, run_count: int) -> PageRenderer:
        result = await self.simulation.ensemble(run_count)

        def render_page(width: int, styles: ThemeStyles) -> list[Line]:
            # An odd height gives the chart a centre row.
            chart_height = max(_MIN_CHART_HEIGHT, self.app.size.height // 3) | 1
            return render_ensemble(result.ensemble, width, styles, chart_height=chart_height)

        return render_page
