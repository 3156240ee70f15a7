"""The result of a research run: the workers' reports, the answer and its citation check."""

from typing import Literal

from pydantic import Field

from swarmfish_tui.domain.record import Record
from swarmfish_tui.domain.resume_keys import register_stored_name
from swarmfish_tui.domain.spend import Spend


@register_stored_name("Finding")
class Finding(Record):
    """`source` is a URL, `path:line` or `path:first-last`. `excerpt` is quoted from it."""

    claim: str
    source: str
    excerpt: str = ""
    confirmed_by: list[str] = Field(default_factory=list)
    disputes: list[str] = Field(default_factory=list)
    retracted: str = ""
    """Why its worker retracted it, with the source that refutes it."""


@register_stored_name("WorkerReport")
class WorkerReport(Record):
    worker: str
    """A letter. Other models see this, and never the model's name."""
    round: int = 1
    task: str = ""
    model: str = ""
    family: str = ""
    retried_from: list[str] = Field(default_factory=list)
    findings: list[Finding] = Field(default_factory=list)
    uncertain: list[str] = Field(default_factory=list)
    dropped: int = 0
    """Findings that cited something which this worker was never shown."""
    error: str = ""

    @property
    def active_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.retracted]


class CitedSource(Record):
    number: int
    source: str
    excerpt: str = ""
    problem: str = ""
    """Empty when it was traced to a worker's report."""


class CitationTrace(Record):
    traced: int = 0
    total: int = 0
    untraced_in_text: list[str] = Field(default_factory=list)
    cited_but_not_listed: list[int] = Field(default_factory=list)
    listed_but_not_cited: list[int] = Field(default_factory=list)
    listed_twice: list[int] = Field(default_factory=list)


class DisagreementPosition(Record):
    says: str
    workers: list[str]
    families: list[str]


class Disagreement(Record):
    point: str
    positions: list[DisagreementPosition]


class CorpusCoverage(Record):
    files: int
    files_read: int
    characters: int
    characters_read: int

    @property
    def is_partial(self) -> bool:
        return self.characters_read < self.characters


class RetractionCounts(Record):
    accepted: int = 0
    refused: int = 0


class ResearchResult(Record):
    """`answer` is plain text with [n] marks, and is empty when no worker found anything."""

    id: str = ""
    question: str
    mode: Literal["files", "web"]
    answer: str = ""
    sources: list[CitedSource] = Field(default_factory=list)
    source_check: CitationTrace = Field(default_factory=CitationTrace)
    disagreements: list[Disagreement] = Field(default_factory=list)
    sub_questions: list[str] = Field(default_factory=list)
    reports: list[WorkerReport] = Field(default_factory=list)
    coverage: CorpusCoverage | None = None
    retractions: RetractionCounts | None = None
    notes: list[str] = Field(default_factory=list)
    retries: int = 0
    spend: Spend = Field(default_factory=Spend)
    seconds: float = 0.0
