"""Preparing workers' reports for other models' prompts."""

from collections import Counter
from collections.abc import Iterable, Sequence

from swarmfish_tui.domain.research import WorkerReport
from swarmfish_tui.research.references import ReferenceIndex, parse_reference
from swarmfish_tui.util.containers import interleave_round_robin, take_within_budget
from swarmfish_tui.util.text import count_tokens

_INSTRUCTION_TOKENS = 700
_REPORT_MARKUP_TOKENS = 15


def index_report_sources(reports: Iterable[WorkerReport]) -> ReferenceIndex:
    return ReferenceIndex(
        parse_reference(finding.source) for report in reports for finding in report.findings
    )


def truncate_reports(reports: Sequence[WorkerReport], token_budget: int) -> list[WorkerReport]:
    """Return copies that fit in `token_budget`, cut evenly from the end so that ids stay valid."""
    token_budget -= _INSTRUCTION_TOKENS
    token_budget -= sum(count_tokens(report.task) + _REPORT_MARKUP_TOKENS for report in reports)
    # Each entry is a report's index and the size of one of its items.
    entries = interleave_round_robin(
        [(index, token_count) for token_count in _count_item_tokens(report)]
        for index, report in enumerate(reports)
    )
    selected = take_within_budget(entries, token_budget, lambda entry: entry[1])
    item_counts = Counter(index for index, _ in selected)
    return [_truncate_report(report, item_counts[index]) for index, report in enumerate(reports)]


def _count_item_tokens(report: WorkerReport) -> list[int]:
    """Return the size of each finding, then of each uncertainty."""
    texts = [finding.model_dump_json(exclude_unset=True) for finding in report.findings]
    return [count_tokens(text) for text in texts + report.uncertain]


def _truncate_report(report: WorkerReport, item_count: int) -> WorkerReport:
    truncated = report.model_copy()
    truncated.findings = report.findings[:item_count]
    truncated.uncertain = report.uncertain[: max(0, item_count - len(report.findings))]
    return truncated
