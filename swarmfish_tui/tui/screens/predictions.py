"""The screen that records the outcomes of a simulation's predictions."""

from collections.abc import Sequence
from functools import partial
from typing import override

from swarmfish_tui.api.simulation import Simulation
from swarmfish_tui.domain.lessons import Prediction
from swarmfish_tui.tui.bindings import bind_actions
from swarmfish_tui.tui.render.lines import (
    Line,
    justify_line,
    make_span,
    wrap_paragraph,
)
from swarmfish_tui.tui.screens.item_list import ItemListScreen
from swarmfish_tui.tui.state.app_state import AppState
from swarmfish_tui.tui.theme import ThemeStyles


class PredictionsScreen(ItemListScreen[Prediction]):
    HELP_TITLE = "Predictions"
    HELP = (
        "Each report's predictions are kept here. Say what really happened, and the project's "
        "Brier score and its lessons follow."
    )
    BINDINGS = bind_actions(
        {
            "predictions.happened": "mark_happened",
            "predictions.did_not": "mark_not_happened",
            "predictions.back": "back",
            "predictions.quit": "quit",
        }
    )
    ITEM_ACTIONS = ("mark_happened", "mark_not_happened")

    def __init__(self, state: AppState, simulation: Simulation) -> None:
        super().__init__(state)
        self._predictions = simulation.predictions

    @override
    def load_items(self) -> tuple[Sequence[Prediction], str]:
        predictions = self._predictions.list_predictions()
        if not predictions:
            return [], "The report makes them."
        return predictions, self.state.workspace.compute_brier_score().label

    @override
    def render_item(self, item: Prediction, width: int, styles: ThemeStyles) -> list[Line]:
        details = f"  {item.made_at[:10]} · chance {item.probability_label} · {item.horizon}"
        heading = [make_span(item.id, styles.title), make_span(details, styles.muted)]
        outcomes = {
            True: make_span("✓ happened", styles.success),
            False: make_span("✗ did not happen", styles.error),
            None: make_span("open", styles.muted),
        }
        body = wrap_paragraph(item.statement, min(width, self.MAX_TEXT_WIDTH), styles.text)
        return [justify_line(heading, [outcomes[item.happened]], width), *body]

    def action_mark_happened(self) -> None:
        self._record_outcome(happened=True)

    def action_mark_not_happened(self) -> None:
        self._record_outcome(happened=False)

    def _record_outcome(self, *, happened: bool) -> None:
        if prediction := self.item_list.highlighted_item:
            resolve_prediction = partial(
                self._predictions.resolve, prediction.id, happened=happened
            )
            self.tasks.run_and_notify_errors(resolve_prediction)
            self.reload_items()
