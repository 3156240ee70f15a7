"""The Markdown formatting that every part of the report shares."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from swarmfish_tui.analysis.citations import CitationCheckResult, ClaimKind
from swarmfish_tui.report.evidence import ReportEvidence
from swarmfish_tui.report.labels import ReportLabels
from swarmfish_tui.util.text import escape_markdown


def format_list(items: Iterable[str], *, is_numbered: bool = False) -> str:
    """Format the non-empty `items` as a Markdown list."""
    return "\n".join(
        f"{index}. {item}" if is_numbered else f"- {item}"
        for index, item in enumerate(filter(None, items), 1)
    )


@dataclass
class ReportFormatter:
    """Checks and escapes model-written text, and accumulates the counts in `check_result`."""

    evidence: ReportEvidence
    labels: ReportLabels
    check_result: CitationCheckResult = field(default_factory=CitationCheckResult)

    def format_label(self, key: str, **values: object) -> str:
        return escape_markdown(self.labels.format_text(key, **values))

    def format_citations(self, *source_ids: str) -> str:
        return self.evidence.checker.format_citations(source_ids, self.check_result)

    def format_claim(
        self,
        text: str,
        kind: ClaimKind,
        cited_ids: Iterable[str] = (),
        *,
        round_number: int | None = None,
    ) -> str:
        """Return the supported sentences of `text`, with their citation marks."""
        context_ids = self.evidence.list_context_ids(round_number)
        return self.evidence.checker.verify_claim(
            text, cited_ids, self.check_result, kind=kind, context=context_ids
        )

    def format_phrase(self, text: str, kind: ClaimKind = "summary") -> str:
        """Check a title or table cell, which is printed without citation marks."""
        checked_text, _ = self.evidence.checker.verify_text(
            text, (), self.check_result, kind=kind, context=self.evidence.list_context_ids()
        )
        return self.format_verbatim(checked_text)

    def format_verbatim(self, text: str) -> str:
        """Escape `text`, and label any injected event that it refers to."""
        return escape_markdown(text) + self.evidence.checker.format_event_note(text)
