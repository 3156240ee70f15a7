"""The reply schemas of research.

Field names and their order are part of the prompts and of journalled replies. Do not change them.
"""

from swarmfish_tui.llm.schema import ModelReply


class ResearchPlanReply(ModelReply):
    sub_questions: list[str]


class FollowUpReply(ModelReply):
    follow_ups: list[str]


class FindingReply(ModelReply):
    claim: str
    source: str = ""


class FindingListReply(ModelReply):
    findings: list[FindingReply]
    uncertain: list[str] = []


class ShortAnswerReply(ModelReply):
    answer: str


class FindingObjectionReply(ModelReply):
    finding: str = ""
    reason: str = ""
    source: str = ""


class CritiqueReply(ModelReply):
    confirmed: list[str] = []
    disputed: list[FindingObjectionReply]
    retracted: list[FindingObjectionReply] = []
    missing: list[str] = []


class ListedSourceReply(ModelReply):
    n: int
    source: str = ""


class PositionReply(ModelReply):
    says: str = ""
    reports: list[str] = []


class DisagreementReply(ModelReply):
    point: str = ""
    sides: list[PositionReply] = []


class SynthesisReply(ModelReply):
    answer: str
    sources: list[ListedSourceReply]
    disagreements: list[DisagreementReply] = []
