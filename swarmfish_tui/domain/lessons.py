"""Predictions, their outcomes, and the lessons derived from them."""

from typing import Literal

from pydantic import Field

from swarmfish_tui.domain.record import Record, get_timestamp

LessonType = Literal["outcome", "review", "correction"]
ANY_ADDRESS = "*"


class Lesson(Record):
    id: str = ""
    type: str = "correction"
    content: str
    keywords: list[str] = Field(default_factory=list)
    source: str = ""
    seen_by: list[str] | None = None
    """The provider addresses that have seen its source. None if an earlier release stored it."""
    confidence: float = Field(default=0.7, ge=0, le=1)
    usage_count: int = Field(default=0, ge=0)
    created_at: str = Field(default_factory=get_timestamp)


class Prediction(Record):
    id: str = ""
    sim_id: str = ""
    statement: str
    horizon: str = ""
    probability: float | None = Field(default=None, ge=0, le=1)
    withheld: bool = False
    """Whether the model's calibration hides the probability until the outcome is known."""
    model: str = ""
    made_at: str = Field(default_factory=get_timestamp)
    lessons: list[str] = Field(default_factory=list)
    """The ids of the lessons that informed it."""
    happened: bool | None = None
    resolved_at: str = ""

    @property
    def probability_label(self) -> str:
        return "withheld" if self.probability is None else f"{self.probability:.0%}"

    @property
    def outcome(self) -> str:
        return {True: "yes", False: "no", None: "open"}[self.happened]

    @property
    def brier(self) -> float | None:
        if self.probability is None or self.happened is None:
            return None
        return (self.probability - self.happened) ** 2
