"""The reply schemas of the objection calls. Field order is the order in which a model writes."""

from swarmfish_tui.domain.objections import Objection, ObjectionKind, Severity
from swarmfish_tui.domain.quotes import extract_exact_quote
from swarmfish_tui.llm.schema import ModelReply, Phrase
from swarmfish_tui.util.text import collapse_whitespace, truncate_text

MAX_TEXT_LENGTH = 1_000
_MAX_WHO_LENGTH = 120


class ObjectionReply(ModelReply):
    who: Phrase = ""
    text: str = ""
    quote: str = ""
    remedy: str = ""
    kind: ObjectionKind = "policy"
    severity: Severity = "medium"

    def to_objection(self, draft: str) -> Objection:
        """Return the record, with a quote only if `draft` contains it."""
        return Objection(
            text=truncate_text(collapse_whitespace(self.text), MAX_TEXT_LENGTH),
            quote=extract_exact_quote(self.quote[:MAX_TEXT_LENGTH], draft),
            who=truncate_text(collapse_whitespace(self.who), _MAX_WHO_LENGTH),
            severity=self.severity,
            kind=self.kind,
            remedy=truncate_text(collapse_whitespace(self.remedy), MAX_TEXT_LENGTH),
        )


class ListedObjectionReply(ObjectionReply):
    history: list[int] = []
    """The positions, from 1, of the supporting comments in the prompt."""


class WelcomedReply(ModelReply):
    who: Phrase = ""
    text: str = ""
    quote: str = ""


class ObjectionListReply(ModelReply):
    objections: list[ListedObjectionReply]
    welcomed: list[WelcomedReply] = []


class CommentMatchReply(ModelReply):
    comment: int = 0
    """The comment's position, from 1, in the prompt."""
    raises: list[int] = []
    """The N of each `obj-N`."""


class NewObjectionReply(ObjectionReply):
    comments: list[int] = []


class MatchReply(ModelReply):
    matches: list[CommentMatchReply]
    new: list[NewObjectionReply] = []
