"""The cross-critique round, in which each worker reviews the others' anonymous reports."""

from swarmfish_tui.domain.errors import InvalidReplyError, ProviderUnavailableError
from swarmfish_tui.domain.research import Finding, RetractionCounts, WorkerReport
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.research.context import ResearchContext
from swarmfish_tui.research.replies import CritiqueReply
from swarmfish_tui.research.worker_reports import index_report_sources, truncate_reports
from swarmfish_tui.util.concurrency import gather_with_limit
from swarmfish_tui.util.text import collapse_whitespace

_REPLY_TOKENS = 1_200
_MIN_CRITICS = 2


async def run_cross_critique(context: ResearchContext) -> RetractionCounts | None:
    """Apply each worker's critique to `context.reports`. Return None if there can be none."""
    critics = {index: report for index, report in enumerate(context.reports) if not report.error}
    if len(critics) < _MIN_CRITICS or not any(report.findings for report in context.reports):
        context.add_note("There was no cross-critique: it needs two workers, and some findings.")
        return None
    context.emit_progress("Workers are checking each other")
    # All critiques are requested before any is applied, so that no critic sees another's.
    critiques = await gather_with_limit(
        _request_critique(context, report, index) for index, report in critics.items()
    )
    counts = RetractionCounts()
    for report, critique in zip(critics.values(), critiques, strict=True):
        if critique:
            other_reports = [other for other in context.reports if other is not report]
            _apply_critique(critique, report, other_reports=other_reports, counts=counts)
    return counts


def _index_findings(reports: list[WorkerReport]) -> dict[str, Finding]:
    """Return the findings by the id that prompts use, such as `A1`."""
    return {
        f"{report.worker}{position}": finding
        for report in reports
        for position, finding in enumerate(report.findings, 1)
    }


async def _request_critique(
    context: ResearchContext, own_report: WorkerReport, pool_index: int
) -> CritiqueReply | None:
    own_ids = _index_findings([own_report])
    other_ids = _index_findings([report for report in context.reports if report is not own_report])
    limits = (await context.llm.get_profile("research_worker")).limits

    def build_prompt(token_budget: int) -> Prompt:
        reports = truncate_reports(context.reports, token_budget)
        return context.render_prompt("critique", reports=reports, own=own_report.worker)

    def constrain_schema(schema: SchemaConstraints) -> None:
        schema["confirmed"].limit_values(other_ids).limit_count(0, len(other_ids))
        schema["missing"].limit_count(0, limits.max_critique_gaps).limit_sentences(1)
        for field_name, finding_ids in (("disputed", other_ids), ("retracted", own_ids)):
            max_count = min(len(finding_ids), limits.max_critique_objections)
            objections = schema[field_name].limit_count(0, max_count)
            objections["finding"].limit_values(finding_ids)
            objections["reason"].limit_sentences(1)

    call = ModelCall(
        step=f"research/critique/{own_report.worker}-{compute_fingerprint(context.reports)}",
        role="research_worker",
        reply_type=CritiqueReply,
        prompt=build_prompt,
        max_tokens=_REPLY_TOKENS,
        constrain_schema=constrain_schema,
    )
    try:
        return await context.llm.bind_pool_member(pool_index).request_reply(call)
    except (InvalidReplyError, ProviderUnavailableError) as error:
        context.add_note(f"Worker {own_report.worker} gave no critique: {error}")
        return None


def _apply_critique(
    critique: CritiqueReply,
    own_report: WorkerReport,
    *,
    other_reports: list[WorkerReport],
    counts: RetractionCounts,
) -> None:
    own_findings = _index_findings([own_report])
    other_findings = _index_findings(other_reports)
    other_sources = index_report_sources(other_reports)
    all_sources = index_report_sources([own_report, *other_reports])
    for finding_id in other_findings.keys() & set(critique.confirmed):
        other_findings[finding_id].confirmed_by.append(own_report.worker)
    for objection in critique.disputed:
        if finding := other_findings.get(objection.finding):
            source = all_sources.find_first_traced(objection.source) or "no source"
            reason = collapse_whitespace(objection.reason)
            finding.disputes.append(f"{own_report.worker}: {reason} ({source})")
    for objection in critique.retracted:
        finding = own_findings.get(objection.finding)
        if finding is None or finding.retracted:
            continue
        # A retraction needs another worker's source. A majority against it is not enough.
        if refuting_source := other_sources.find_first_traced(objection.source):
            finding.retracted = f"{collapse_whitespace(objection.reason)} ({refuting_source})"
            counts.accepted += 1
        else:
            counts.refused += 1
    own_report.uncertain += [collapse_whitespace(text) for text in critique.missing if text]
