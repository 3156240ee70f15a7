"""What was read from the user's input, and its text form."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from swarmfish_tui.domain.history import HistorySource
from swarmfish_tui.domain.limits import MAX_VERBATIM_TOKENS
from swarmfish_tui.domain.scenario import Seed
from swarmfish_tui.util.text import collapse_whitespace, format_count

type HistoryUsage = Literal["new", "transient", "project", "unapproved"]

_HISTORY_USAGE_LABELS: dict[HistoryUsage, str] = {
    "new": "the project will remember it",
    "transient": "for this simulation only",
    "project": "remembered by the project",
    "unapproved": "left out, because it is not approved for this provider",
}


@dataclass(frozen=True)
class SkippedFile:
    name: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class DocumentSummary:
    name: str
    is_background: bool
    word_count: int
    is_digested: bool
    omissions: list[str]

    def format_line(self) -> str:
        if self.is_background:
            usage = "background"
        elif self.is_digested:
            usage = "public, digested"
        else:
            usage = "public, word for word"
        omissions = f"; left out: {', '.join(self.omissions)}" if self.omissions else ""
        length = format_count(self.word_count, "word")
        return f"{collapse_whitespace(self.name)}: {usage}, {length}{omissions}"


@dataclass(frozen=True)
class HistorySummary:
    source: HistorySource
    usage: HistoryUsage

    def format_line(self) -> str:
        size = format_count(self.source.comment_count, "comment")
        if self.source.columns:
            size += " from " + ", ".join(f"“{column}”" for column in self.source.columns)
        return f"{self.source.name}: history, {size}; {_HISTORY_USAGE_LABELS[self.usage]}"


@dataclass(frozen=True)
class InputSummary:
    documents: list[DocumentSummary]
    skipped: list[SkippedFile]
    verbatim_token_limit: int
    history: list[HistorySummary] = field(default_factory=list)

    def format_lines(self) -> list[str]:
        lines = [document.format_line() for document in self.documents]
        lines += [summary.format_line() for summary in self.history]
        names_by_reason = defaultdict(list)
        for file in self.skipped:
            names_by_reason[file.reason].append(collapse_whitespace(file.name))
        lines += [f"Skipped ({key}): {', '.join(names)}" for key, names in names_by_reason.items()]
        if any(document.is_digested for document in self.documents):
            lines.append(explain_digest(self.verbatim_token_limit))
        return lines


def explain_digest(token_limit: int) -> str:
    cause = "" if token_limit >= MAX_VERBATIM_TOKENS else " that the model's context allows"
    return (
        f"The announcement is past the limit of {token_limit:,} tokens{cause}. Agents read a "
        "digest: a summary, and the passages that bear most on the question."
    )


def format_seed_text(seed: Seed) -> str:
    """Return the exact text of every document, each under a heading."""
    return "\n\n".join(
        f"=== {collapse_whitespace(document.name)} ({usage}) ===\n{document.text}"
        for usage, documents in (("public", seed.announcement), ("background", seed.background))
        for document in documents
    )
