"""Finding the source of each sentence of a small model, whose own citations are arbitrary."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from swarmfish_tui.analysis.citations import CitationChecker, CitationCheckResult
from swarmfish_tui.analysis.search import SearchIndex, extract_terms, has_term
from swarmfish_tui.analysis.sentence_check import CitableSource
from swarmfish_tui.domain.research import Finding
from swarmfish_tui.research.passages import Snippet
from swarmfish_tui.research.ranking import remove_question_words
from swarmfish_tui.util.text import split_sentences

_MIN_TERM_OVERLAP = 0.6
_MAX_LINE_GAP = 2
_HEADING = re.compile(r"#+ [^\n]*")


def attribute_sentences(answer: str, snippets: Sequence[Snippet], question: str) -> list[Finding]:
    """Return a finding for each sentence of `answer`, citing the snippet that matches it best.

    If that snippet does not support the sentence, the snippet's text replaces the sentence.
    """
    # A heading often matches the question, but never answers it.
    snippets = [snippet for snippet in snippets if not _HEADING.fullmatch(snippet.text)]
    search_index = SearchIndex([snippet.text for snippet in snippets])
    question_terms = set(extract_terms(question))
    findings: dict[str, Finding] = {}
    for sentence in split_sentences(answer):
        keywords = remove_question_words(sentence)
        new_terms = [term for term in extract_terms(keywords) if term not in question_terms]
        # Terms that the sentence adds to the question count twice.
        scores = dict(search_index.search(keywords, len(snippets)))
        for index, score in search_index.search(" ".join(new_terms), len(snippets)):
            scores[index] = scores.get(index, 0.0) + score
        if not scores:
            continue
        candidates = _list_candidates(snippets, max(scores, key=scores.__getitem__))
        for evidence in candidates:
            if _supports_claim(evidence.text, sentence, new_terms=new_terms, question=question):
                claim = sentence
                break
        else:
            evidence = candidates[0]
            claim = evidence.text
        finding = Finding(claim=claim, source=str(evidence.source), excerpt=evidence.text)
        findings.setdefault(evidence.text, finding)
    return list(findings.values())


def _list_candidates(snippets: Sequence[Snippet], index: int) -> list[Snippet]:
    """Return the snippet at `index`, then its join with each neighbour: a fact may span both."""
    candidates = [snippets[index]]
    for earlier, later in pairwise(snippets[max(0, index - 1) : index + 2]):
        line_gap = later.source.first - earlier.source.last
        if earlier.source.location == later.source.location and 0 <= line_gap <= _MAX_LINE_GAP:
            source = replace(earlier.source, last=later.source.last)
            candidates.append(Snippet(source, f"{earlier.text} {later.text}"))
    return candidates


def _supports_claim(evidence: str, claim: str, *, new_terms: list[str], question: str) -> bool:
    """Return whether `evidence` contains the numbers of `claim` and most of `new_terms`."""
    if not new_terms:
        return False
    result = CitationCheckResult()
    checker = CitationChecker([CitableSource("it", "", evidence)], [question])
    checker.verify_claim(claim, ["it"], result)
    shared_count = sum(has_term(evidence, term) for term in new_terms)
    return not result.removed and shared_count >= _MIN_TERM_OVERLAP * len(new_terms)
