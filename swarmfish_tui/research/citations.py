"""Checking a synthesis: each source must be in a worker's report, and each number listed."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from swarmfish_tui.domain.research import CitationTrace, CitedSource, ResearchResult, WorkerReport
from swarmfish_tui.research.references import ReferenceIndex, SourceReference, parse_reference
from swarmfish_tui.research.worker_reports import index_report_sources
from swarmfish_tui.util.text import collapse_whitespace

UNTRACED_LABEL = "source not found in worker reports"
CITATION_MARK = re.compile(r"\s?\[(\d{1,3}(?:\s*[,–-]\s*\d{1,3})*)\]")
_NO_REFERENCE_LABEL = "no URL or path:line, cannot verify"
_NUMBER_RANGE = re.compile(r"(\d+)(?:\s*[–-]\s*(\d+))?")
_INLINE_CODE = re.compile(r"`[^`\n]*`")
_MAX_EXCERPTS_PER_SOURCE = 2


class ListedSource(NamedTuple):
    """An unchecked entry of the answer's source list."""

    citation_number: int
    text: str


def find_cited_numbers(text: str) -> list[int]:
    """Return the numbers that [1], [1, 2] and [1-3] cite. Code such as `argv[1]` cites nothing."""
    numbers: list[int] = []
    for mark in CITATION_MARK.findall(_INLINE_CODE.sub("", text)):
        for first, last in _NUMBER_RANGE.findall(mark):
            numbers += range(int(first), max(int(first), int(last or 0)) + 1)
    return list(dict.fromkeys(numbers))


def check_citations(result: ResearchResult, listed_sources: Sequence[ListedSource]) -> None:
    """Set `result.sources` and `result.source_check`, and label untraced references in the text."""
    reference_index = index_report_sources(result.reports)
    untraced_references: list[str] = []

    def label_untraced(text: str) -> str:
        spans = [
            span
            for span in reference_index.find_spans(text)
            if not reference_index.find_covering(span.reference)
        ]
        untraced_references.extend(str(span.reference) for span in spans)
        for span in reversed(spans):
            text = f"{text[: span.end]} ({UNTRACED_LABEL}){text[span.end :]}"
        return text

    result.answer = label_untraced(result.answer)
    citing_texts = [result.answer]
    for disagreement in result.disagreements:
        disagreement.point = label_untraced(disagreement.point)
        for position in disagreement.positions:
            position.says = label_untraced(position.says)
            citing_texts.append(position.says)
    result.sources = [
        _check_source(source, reference_index, result.reports) for source in sorted(listed_sources)
    ]
    cited_numbers = set(find_cited_numbers("\n".join(citing_texts)))
    listing_counts = Counter(source.citation_number for source in listed_sources)
    result.source_check = CitationTrace(
        traced=sum(not source.problem for source in result.sources),
        total=len(result.sources),
        untraced_in_text=list(dict.fromkeys(untraced_references)),
        cited_but_not_listed=sorted(cited_numbers - set(listing_counts)),
        listed_but_not_cited=sorted(set(listing_counts) - cited_numbers),
        listed_twice=sorted(key for key, count in listing_counts.items() if count > 1),
    )


def _check_source(
    source: ListedSource, reference_index: ReferenceIndex, reports: list[WorkerReport]
) -> CitedSource:
    references = reference_index.find_references(source.text)
    if references and all(map(reference_index.find_covering, references)):
        return CitedSource(
            number=source.citation_number,
            source=", ".join(map(str, dict.fromkeys(references))),
            excerpt=_find_excerpt(references[0], reports),
        )
    return CitedSource(
        number=source.citation_number,
        source=collapse_whitespace(source.text),
        problem=UNTRACED_LABEL if references else _NO_REFERENCE_LABEL,
    )


def _find_excerpt(reference: SourceReference, reports: list[WorkerReport]) -> str:
    excerpts = dict.fromkeys(
        finding.excerpt
        for report in reports
        for finding in report.findings
        if finding.excerpt and parse_reference(finding.source).covers_reference(reference)
    )
    return " ... ".join(list(excerpts)[:_MAX_EXCERPTS_PER_SOURCE])
