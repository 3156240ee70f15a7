"""The types that the facades accept and return.

This module loads SciPy and every service, so import it only under `TYPE_CHECKING`.
"""

from swarmfish_tui.analysis.table import Cell, ResultTable, Row
from swarmfish_tui.forecast.comparison import Comparison, ComparisonGroup, MeanDifference
from swarmfish_tui.forecast.ensemble import Ensemble
from swarmfish_tui.forecast.polls import PollResult
from swarmfish_tui.forecast.public_view import PublicView
from swarmfish_tui.services.backtests import BacktestResult
from swarmfish_tui.services.checks import CheckResult
from swarmfish_tui.services.comparisons import ComparisonResult
from swarmfish_tui.services.diagnosis import Diagnosis
from swarmfish_tui.services.drafts import Draft
from swarmfish_tui.services.ensembles import EnsembleResult
from swarmfish_tui.services.estimates import Estimate
from swarmfish_tui.services.explore import ExploreView
from swarmfish_tui.services.exports import ExportService
from swarmfish_tui.services.inputs import SeedInput
from swarmfish_tui.services.model_catalog import ProviderChoice
from swarmfish_tui.services.pipeline import PipelineResult, PipelineStage
from swarmfish_tui.services.recall_scoring import RecallResult

__all__ = [
    "BacktestResult",
    "Cell",
    "CheckResult",
    "Comparison",
    "ComparisonGroup",
    "ComparisonResult",
    "Diagnosis",
    "Draft",
    "Ensemble",
    "EnsembleResult",
    "Estimate",
    "ExploreView",
    "ExportService",
    "MeanDifference",
    "PipelineResult",
    "PipelineStage",
    "PollResult",
    "ProviderChoice",
    "PublicView",
    "RecallResult",
    "ResultTable",
    "Row",
    "SeedInput",
]
