"""Reply schemas of the report's model calls. Field names are part of the prompts."""

import re
from typing import Literal

from swarmfish_tui.llm.schema import ModelReply, Phrase

_TOOL_CALL_PATTERN = re.compile(
    r'\{\s*"(tool|name|calls|function|arguments|action)"\s*:|</?(tool_call|function)'
)


class ClaimReply(ModelReply):
    """A claim. `cite` comes first, so that the model writes `text` from those sources."""

    cite: list[str] = []
    text: str = ""


class HeadingReply(ModelReply):
    title: Phrase
    focus: str = ""


class OutlineReply(ModelReply):
    sections: list[HeadingReply]


class SectionReply(ModelReply):
    paragraphs: list[ClaimReply]
    quote: str = ""


class SectionReviewReply(ModelReply):
    problem: str = ""
    passes: bool


class LeadReply(ModelReply):
    support: ClaimReply
    opposition: ClaimReply
    objections: list[ClaimReply]
    answer: str
    advice: list[str]


class ListedLeadReply(ModelReply):
    """The opening of a report whose objections code prints from the stored list."""

    support: ClaimReply
    opposition: ClaimReply
    answer: str
    advice: list[str]


type AnyLeadReply = LeadReply | ListedLeadReply


class PredictionReply(ModelReply):
    cite: list[str] = []
    statement: str
    horizon: Phrase = ""
    assumes: str = ""
    overturned_by: str = ""
    confidence: Literal["low", "medium", "high"] = "low"


class CriterionAssessmentReply(ModelReply):
    criterion: str = ""
    cite: list[str] = []
    reason: str = ""
    verdict: Literal["met", "not met", "unclear"] = "unclear"


class OutlookReply(ModelReply):
    predictions: list[PredictionReply]
    criteria: list[CriterionAssessmentReply]


class SubQuestionsReply(ModelReply):
    questions: list[str]


class TranslatedLabelReply(ModelReply):
    key: str
    text: str


class TranslationsReply(ModelReply):
    labels: list[TranslatedLabelReply]


def require_prose(*texts: str) -> None:
    """Raise ValueError if all of `texts` are empty, or if one contains a raw tool call."""
    if not any(texts):
        raise ValueError("it holds no text")
    if any(_TOOL_CALL_PATTERN.search(text) for text in texts):
        raise ValueError("it holds a raw tool call where prose for a reader belongs")
