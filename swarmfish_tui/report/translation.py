"""Selection of the report's labels, with translation for a language that is not bundled."""

from swarmfish_tui.domain.errors import InvalidReplyError
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.report.labels import (
    ReportLabels,
    find_bundled_labels,
    find_placeholders,
    load_english_labels,
)
from swarmfish_tui.report.schemas import TranslationsReply
from swarmfish_tui.report.strategies import select_report_strategy
from swarmfish_tui.util.text import collapse_whitespace

_REPLY_TOKENS = 5_000


async def load_report_labels(context: EngineContext) -> ReportLabels:
    """Return the labels in the simulation's language. An untranslated label stays in English."""
    language = context.language or "English"
    if bundled_labels := find_bundled_labels(language):
        return bundled_labels
    english_labels = load_english_labels()
    profile = await context.llm.get_profile("report")
    if not select_report_strategy(profile).can_translate_labels:
        return english_labels
    texts = dict(english_labels.texts)
    call = ModelCall(
        step=f"report/labels/{compute_fingerprint(language, texts)}",
        role="report",
        reply_type=TranslationsReply,
        prompt=context.render_prompt("report-translate.md", profile, labels=texts),
        max_tokens=_REPLY_TOKENS,
    )
    try:
        reply = await context.llm.request_reply(call)
    except InvalidReplyError:
        return english_labels
    for label in reply.labels:
        if label.key not in texts:
            continue
        if find_placeholders(label.text) == find_placeholders(texts[label.key]):
            texts[label.key] = collapse_whitespace(label.text)
    return ReportLabels(texts)
