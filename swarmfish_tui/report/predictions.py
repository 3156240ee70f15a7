"""Checking and storing a report's predictions."""

from swarmfish_tui.analysis.citations import CitationCheckResult
from swarmfish_tui.domain.errors import InvalidReplyError
from swarmfish_tui.domain.events import Notice
from swarmfish_tui.domain.lessons import Prediction
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.forecast.probabilities import assign_probabilities
from swarmfish_tui.report.evidence import ReportEvidence
from swarmfish_tui.report.schemas import OutlookReply
from swarmfish_tui.storage.predictions import save_predictions


async def save_report_predictions(
    context: EngineContext, evidence: ReportEvidence, outlook: OutlookReply, lesson_ids: list[str]
) -> dict[int, Prediction]:
    """Store the predictions that pass the citation check. Return them by index in `outlook`."""
    if not context.config.report.include_predictions:
        return {}
    context_ids = evidence.list_context_ids()

    def verify_text(text: str, cited_ids: list[str]) -> str:
        checked_text, _ = evidence.checker.verify_text(
            text, cited_ids, CitationCheckResult(), kind="proposal", context=context_ids
        )
        return checked_text

    predictions_by_index = {
        index: Prediction(
            sim_id=context.state.meta.sim_id,
            statement=statement,
            horizon=verify_text(reply.horizon, []),
            lessons=lesson_ids,
        )
        for index, reply in enumerate(outlook.predictions)
        if (statement := verify_text(reply.statement, reply.cite))
    }
    if not predictions_by_index:
        return {}
    predictions = list(predictions_by_index.values())
    try:
        predictions = await assign_probabilities(context, predictions)
    except InvalidReplyError as error:
        context.emit_event(Notice(f"{error}. The predictions have no probabilities.", "warning"))
    stored_predictions = save_predictions(context.store, predictions)
    return dict(zip(predictions_by_index, stored_predictions, strict=True))
