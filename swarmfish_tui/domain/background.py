"""The result of the private background check."""

from typing import Literal

from pydantic import Field

from swarmfish_tui.domain.record import Record


class Discrepancy(Record):
    """A point on which the draft contradicts or omits what the background says."""

    kind: Literal["contradiction", "omission"]
    severity: Literal["high", "medium", "low"]
    explanation: str
    draft_quote: str
    background_quote: str
    document: str

    @property
    def heading(self) -> str:
        return f"{self.kind.capitalize()} ({self.severity})"

    def format_details(self) -> list[str]:
        draft_lines = [f"Draft: “{self.draft_quote}”"] if self.draft_quote else []
        return [*draft_lines, f"{self.document}: “{self.background_quote}”"]


class Suggestion(Record):
    """A stakeholder or a twist. Only `text` enters the simulation, when the user accepts it."""

    id: str
    kind: Literal["stakeholder", "twist"]
    text: str
    background_quote: str
    accepted: bool = False

    @property
    def heading(self) -> str:
        return f"{self.id} (accepted)" if self.accepted else self.id

    def format_details(self) -> list[str]:
        return [f"From: “{self.background_quote}”"]


class BackgroundCheck(Record):
    discrepancies: list[Discrepancy] = Field(default_factory=list)
    suggestions: list[Suggestion] = Field(default_factory=list)
    model: str = ""
    is_small_model: bool = False
    draft_fingerprint: str = ""

    def format_summary(self) -> str:
        count = len(self.discrepancies)
        noun = "discrepancy" if count == 1 else "discrepancies"
        caution = " It is a small model, and misses much." if self.is_small_model else ""
        finding = f"{count or 'no'} {noun} between the draft and the background"
        return f"{self.model} found {finding}.{caution}"
