"""The source check: a model's sentence is printed only if its sources support it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from swarmfish_tui.analysis.lexicon import extract_stems
from swarmfish_tui.analysis.sentence_check import CitableSource, SentenceCheck, UntraceableError
from swarmfish_tui.analysis.speakers import Speaker, SpeakerIndex
from swarmfish_tui.domain.citation_ids import CITATION_ID_PATTERN
from swarmfish_tui.util.text import collapse_whitespace, escape_markdown, split_words

_CITATION = re.compile(
    rf"\s*[\[({{]+\s*({CITATION_ID_PATTERN}(?:\s*[,;]\s*{CITATION_ID_PATTERN})*)\s*[\])}}]+"
    r"|\b((?:act|seed|fig|event)-\d[\w-]*)"
)
# Unlike `split_sentences`, this keeps quotations whole and attaches trailing citations.
_SENTENCE = re.compile(
    r"(?:\"[^\"]*[^\".!?]\"|“[^”]*[^”.!?]”|「[^」]*」|\"[^\"]*(?=[.!?]\")|“[^”]*(?=[.!?]”)"
    r"|\b(?:Mr|Mrs|Ms|Dr|St|Mio|Mrd|vs|e\.g|i\.e|U\.S)\. |.)+?"
    rf"(?:[.!?]+[\"”’]?(?=\s|$)|[。！？]”?|$)(?:\s*\[{CITATION_ID_PATTERN}\])*\s*"
)

type ClaimKind = Literal["fact", "summary", "proposal"]
"""A fact needs a citation. A summary does not. A proposal may also state a new duration or date."""


@dataclass
class CitationCheckResult:
    """The cited sources, and the counts of traced, repaired, removed and rewritten claims."""

    cited: dict[str, CitableSource] = field(default_factory=dict)
    traced: int = 0
    repaired: int = 0
    removed: int = 0
    rewritten: int = 0
    removal_reasons: list[str] = field(default_factory=list)

    def merge_counts(self, other: CitationCheckResult) -> None:
        self.cited |= other.cited
        self.traced += other.traced
        self.repaired += other.repaired
        self.removed += other.removed
        self.rewritten += other.rewritten

    def record_removal(self, reason: str, sentence_count: int = 1) -> None:
        self.removal_reasons.append(reason)
        self.removed += sentence_count


class CitationChecker:
    """A checker of claims against `sources`. Numbers in `exempt_texts` need no citation."""

    def __init__(
        self,
        sources: Iterable[CitableSource],
        exempt_texts: Iterable[str],
        speakers: Iterable[Speaker] = (),
    ) -> None:
        self.sources = {source.id: source for source in sources}
        self._exempt_text = "\n".join(exempt_texts)
        self._speakers = SpeakerIndex(speakers)
        unique_sources = self.sources.values()
        self._passages = [source for source in unique_sources if source.id.startswith("seed-")]
        self._figures = [source for source in unique_sources if source.figure_key]
        self._events = [source for source in unique_sources if source.id.startswith("event-")]
        self._announcement_stems = extract_stems(" ".join(item.text for item in self._passages))

    def format_citations(self, ids: Iterable[str], result: CitationCheckResult) -> str:
        """Return the citation marks for `ids`, each followed by its source's note."""
        sources = [self.sources[key] for key in dict.fromkeys(ids) if key in self.sources]
        result.cited |= {source.id: source for source in sources}
        result.traced += len(sources)
        return "".join(
            f" [{escape_markdown(source.id)}]{_format_note(source)}" for source in sources
        )

    def find_events(self, text: str) -> list[CitableSource]:
        """Return the events with which `text` shares words that the announcement lacks."""
        stems = extract_stems(self._speakers.mask_names(text)) - self._announcement_stems
        return [
            event
            for event in self._events
            if len(stems & extract_stems(event.text)) >= (2 if event.text.isascii() else 3)
        ]

    def format_event_note(self, text: str) -> str:
        """Return the note of the first event that `text` refers to, or an empty string."""
        return "".join(map(_format_note, self.find_events(text)[:1]))

    def resolve_ids(self, cited: Iterable[str]) -> list[str]:
        """Normalize the ids in a `cite` list, which may have brackets or lack "act-"."""
        ids = filter(None, (key.strip("[]{} ") for key in cited))
        return [f"act-{key}" if f"act-{key}" in self.sources else key for key in ids]

    def find_citations(self, text: str, cited: Iterable[str]) -> list[CitableSource]:
        """Return the existing sources that `cited` or `text` names."""
        ids = self.resolve_ids([*cited, *re.findall(CITATION_ID_PATTERN, text)])
        return [self.sources[key] for key in dict.fromkeys(ids) if key in self.sources]

    def verify_claim(
        self,
        text: str,
        cited_ids: Iterable[str],
        result: CitationCheckResult,
        kind: ClaimKind = "fact",
        context: Iterable[str] = (),
    ) -> str:
        """Return the supported sentences of `text` as Markdown, with their citations.

        If `text` cites nothing, sources in `context` may support it, and are then cited.
        """
        checked, ids = self.verify_text(text, cited_ids, result, kind=kind, context=context)
        if not checked:
            return ""
        event_ids = [event.id for event in self.find_events(checked)]
        return escape_markdown(checked) + self.format_citations([*ids, *event_ids], result)

    def verify_text(
        self,
        text: str,
        cited_ids: Iterable[str],
        result: CitationCheckResult,
        kind: ClaimKind,
        context: Iterable[str] = (),
    ) -> tuple[str, list[str]]:
        """Return the supported sentences of `text` as plain text, and their source ids."""
        sentences = _SENTENCE.findall(collapse_whitespace(text))
        ids = self.resolve_ids(cited_ids)
        sources = self.find_citations(text, ids)
        missing = ", ".join(key for key in ids if key not in self.sources)
        if sentences and not sources and (missing or kind == "fact"):
            reason = f"there is no source {missing}" if missing else "a claim cites no source"
            result.record_removal(reason, len(sentences))
            return "", []
        is_cited = kind == "fact" or any(not source.figure_key for source in sources)
        uncited = [] if is_cited else self.find_citations("", context)
        check = SentenceCheck(
            cast=self._speakers,
            candidates=[*sources, *(source for source in uncited if not source.figure_key)],
            passages=self._passages,
            figures=self._figures,
            exempt_text=self._exempt_text,
            is_cited=is_cited,
            is_proposal=kind == "proposal",
        )
        verified_sentences: list[str] = []
        used: list[str] = []
        for sentence in sentences:
            check.used = []
            check.repair_count = 0
            try:
                verified_sentences.append(
                    check.verify_sentence(self._expand_citations(sentence, check.used))
                )
            except UntraceableError as error:
                result.record_removal(str(error))
            else:
                used += check.used
                result.repaired += check.repair_count
        if not split_words(checked := "".join(verified_sentences).strip()):
            return "", []
        result.repaired += bool(missing)
        return checked, [*used, *ids]

    def _expand_citations(self, sentence: str, used: list[str]) -> str:
        """Fill figure slots and remove other inline citations, appending their ids to `used`."""

        def expand_citation(match: re.Match[str]) -> str:
            ids = re.findall(CITATION_ID_PATTERN, match[1] or match[2])
            if missing := [key for key in ids if key not in self.sources]:
                raise UntraceableError(f"there is no source {', '.join(missing)}")
            used.extend(ids)
            if not ids[0].startswith("fig-") or match[0].lstrip().startswith(("[", "(")):
                return ""
            return " " * match[0].startswith(" ") + self.sources[ids[0]].text

        return _CITATION.sub(expand_citation, sentence)


def _format_note(source: CitableSource) -> str:
    return f" ({escape_markdown(source.note)})" if source.note else ""
