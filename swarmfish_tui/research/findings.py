"""Converting a worker's reply to findings that cite only what the worker received."""

import re
from collections.abc import Callable, Iterable, Mapping

from swarmfish_tui.analysis.search import SearchIndex
from swarmfish_tui.domain.research import Finding, WorkerReport
from swarmfish_tui.research.references import ReferenceIndex, SourceReference
from swarmfish_tui.research.replies import FindingListReply, FindingReply
from swarmfish_tui.util.text import collapse_whitespace, split_sentences, truncate_text

WORKER_REPLY_TOKENS = 1_800
_MAX_EXCERPT_LENGTH = 400
_PAGE_EXCERPT_SENTENCES = 2
_UNCERTAIN_HEADING = re.compile(r"^\W*(?:uncertain|not found)\W*$", re.IGNORECASE | re.MULTILINE)
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
# An indented line that is not a bullet continues the item before it.
_ITEM_BREAK = re.compile(r"\n(?![ \t]+[^\s*•-])")
# What remains of <url>, (url) and ([title](url)) after the URL is replaced by NUL.
_EMPTY_LINK = re.compile(r"\s*(\(\[[^\]]*\]\(\0\)\)|[<(]\0[>)]|\0)")
_SPACE_BEFORE_PUNCTUATION = re.compile(r"\s+(?=[.,;](\s|$))")


def add_traced_findings(
    report: WorkerReport,
    reply: FindingListReply,
    *,
    reference_index: ReferenceIndex,
    get_excerpt: Callable[[SourceReference, str], str],
) -> None:
    """Add the findings whose source is in `reference_index`, and count the others as dropped.

    `get_excerpt` receives a finding's source and claim.
    """
    for item in reply.findings:
        if not item.claim:
            continue
        source = reference_index.find_first_traced(item.source)
        if source is None:
            report.dropped += 1
            continue
        excerpt = collapse_whitespace(get_excerpt(source, item.claim))
        finding = Finding(
            claim=collapse_whitespace(item.claim),
            source=str(source),
            excerpt=truncate_text(excerpt, _MAX_EXCERPT_LENGTH),
        )
        report.findings.append(finding)
    report.uncertain += [collapse_whitespace(text) for text in reply.uncertain if text]


def add_web_findings(
    report: WorkerReport, reply: FindingListReply, page_texts: Mapping[str, str]
) -> None:
    """Add the findings that cite a URL of `page_texts`, quoting the sentences that match best."""
    reference_index = index_urls(page_texts)

    def get_excerpt(source: SourceReference, claim: str) -> str:
        sentences = split_sentences(page_texts[str(reference_index.find_covering(source))])
        matches = SearchIndex(sentences).search(claim, _PAGE_EXCERPT_SENTENCES)
        return " ".join(sentences[index] for index, _ in sorted(matches))

    add_traced_findings(report, reply, reference_index=reference_index, get_excerpt=get_excerpt)


def index_urls(urls: Iterable[str]) -> ReferenceIndex:
    return ReferenceIndex(map(SourceReference, urls))


def parse_prose_findings(text: str, reference_index: ReferenceIndex) -> FindingListReply:
    """Return one finding for each URL of each list item, and the items under "Uncertain"."""
    findings_text, *uncertain_sections = _UNCERTAIN_HEADING.split(text)
    findings = []
    for item in _ITEM_BREAK.split(findings_text):
        spans = reference_index.find_spans(item)
        claim = item
        for span in reversed(spans):
            claim = f"{claim[: span.start]}\0{claim[span.end :]}"
        claim = _SPACE_BEFORE_PUNCTUATION.sub("", _EMPTY_LINK.sub("", _BULLET.sub("", claim)))
        sources = dict.fromkeys(str(span.reference) for span in spans)
        findings += [FindingReply(claim=claim, source=source) for source in sources]
    uncertain = [_BULLET.sub("", line) for line in "\n".join(uncertain_sections).split("\n")]
    return FindingListReply(findings=findings, uncertain=uncertain)
