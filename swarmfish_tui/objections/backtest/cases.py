"""Backtest cases: a real announcement, and the objections that it drew."""

from pydantic import ConfigDict, Field

from swarmfish_tui.domain.record import StrictModel


class RealObjection(StrictModel):
    model_config = ConfigDict(extra="ignore")

    text: str = Field(min_length=1, max_length=10_000)


class ObjectionCase(StrictModel):
    model_config = ConfigDict(extra="ignore")

    id: str = Field(min_length=1, max_length=200)
    announcement: str = Field(min_length=1)
    audience: str = Field(default="", max_length=500)
    objections: list[RealObjection] = Field(min_length=1)
    history: str = ""
    """The path of a history file, relative to the file of cases."""
    credit: str = ""
