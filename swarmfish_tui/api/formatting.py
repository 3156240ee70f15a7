"""The renderers of forecasts and diagnoses that the front ends share."""

from swarmfish_tui.domain.citation_ids import CITATION_ID_PATTERN
from swarmfish_tui.forecast.charts import (
    ChartPalette,
    render_fan_chart,
    render_poll,
    render_public_view,
    render_stacked_bar,
)
from swarmfish_tui.forecast.measures import format_difference, format_value
from swarmfish_tui.services.diagnosis import format_bug_report

__all__ = [
    "CITATION_ID_PATTERN",
    "ChartPalette",
    "format_bug_report",
    "format_difference",
    "format_value",
    "render_fan_chart",
    "render_poll",
    "render_public_view",
    "render_stacked_bar",
]
