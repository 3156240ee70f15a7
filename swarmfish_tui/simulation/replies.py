"""The reply schemas of the simulation.

Field names and their order are part of the prompts and of journalled replies. Do not change them.
"""

from swarmfish_tui.domain.actions import ReplyStance
from swarmfish_tui.llm.schema import ModelReply, Phrase


class TurnReply(ModelReply):
    """One agent's turn.

    `stance` and `motive` precede `say`, so that the text follows from them. The last field is
    short, because Claude may stop a list whose items end in long text.
    """

    who: str = ""
    stance: ReplyStance | None = None
    do: str = ""
    to: str = ""
    motive: str = ""
    say: str = ""
    mood: str = ""


class TurnListReply(ModelReply):
    actions: list[TurnReply]


class SummaryReply(ModelReply):
    headline: Phrase
    key_events: list[str]
    themes: list[Phrase] = []
    narrative: str = ""


class ExtractedRelation(ModelReply):
    """A relationship whose source is the author of `post`."""

    post: str = ""
    type: str = ""
    target: str = ""
    fact: str = ""


class ExtractedFact(ModelReply):
    post: str = ""
    about: str = ""
    fact: str = ""


class MemoryUpdateReply(ModelReply):
    relations: list[ExtractedRelation]
    facts: list[ExtractedFact]
    expired: list[str] = []


class EventSuggestionsReply(ModelReply):
    events: list[str]
