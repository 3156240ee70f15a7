"""The list of cited sources and the footer, which end a report or an answer."""

from swarmfish_tui.analysis.sentence_check import CitableSource
from swarmfish_tui.report.formatter import ReportFormatter, format_list
from swarmfish_tui.util.text import collapse_whitespace, escape_markdown, truncate_text

_MAX_SOURCE_CHARACTERS = 600


def format_sources(formatter: ReportFormatter) -> str:
    """Return the sources and counts of everything that `formatter` has checked."""
    result = formatter.check_result
    footer = formatter.format_label(
        "footer",
        traced=result.traced,
        repaired=result.repaired,
        removed=result.removed,
        rewritten=result.rewritten,
    )
    if not result.cited:
        return f"*{footer}*"
    return f"{format_source_list(formatter)}\n\n---\n\n*{footer}*"


def format_source_list(formatter: ReportFormatter) -> str:
    """Return the section that lists the cited sources, or an empty string if there are none."""
    cited = formatter.check_result.cited
    source_ids = sorted(cited, key=_get_natural_sort_key)
    items = format_list(_format_source(formatter, cited[key]) for key in source_ids)
    return f"## {formatter.format_label('sources')}\n\n{items}" if items else ""


def _format_source(formatter: ReportFormatter, source: CitableSource) -> str:
    label = source.label
    if source.speaker and source.note:
        label += f" ({source.note})"
    text = truncate_text(collapse_whitespace(source.text), _MAX_SOURCE_CHARACTERS)
    quote = formatter.format_verbatim(text) if source.speaker else escape_markdown(text)
    return f"[{escape_markdown(source.id)}] {escape_markdown(label)}: {quote}"


def _get_natural_sort_key(source_id: str) -> list[str]:
    return [part.zfill(6) if part.isdigit() else part for part in source_id.split("-")]
