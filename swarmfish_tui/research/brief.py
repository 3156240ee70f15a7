"""Converting a research result to the documents that seed a simulation."""

from swarmfish_tui.domain.research import ResearchResult
from swarmfish_tui.domain.scenario import Document
from swarmfish_tui.research.citations import CITATION_MARK, UNTRACED_LABEL, find_cited_numbers


def build_brief(result: ResearchResult) -> list[Document]:
    """Return one document for each line of the answer that cites a traced source."""
    traced_sources = {
        source.number: source.source
        for source in result.sources
        if not source.problem and source.number not in result.source_check.listed_twice
    }
    documents = []
    for line in result.answer.split("\n"):
        sources = [
            traced_sources[source_number]
            for source_number in find_cited_numbers(line)
            if source_number in traced_sources
        ]
        text = CITATION_MARK.sub("", line).strip().removeprefix("- ")
        if sources and text and UNTRACED_LABEL not in text:
            documents.append(Document("research", text, list(dict.fromkeys(sources))))
    return documents
