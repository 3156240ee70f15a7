"""A scenario as a user writes it, and the seed that is read from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from swarmfish_tui.domain.limits import MAX_MESSAGE_CHARACTERS, MAX_ROUNDS
from swarmfish_tui.domain.public import Segments
from swarmfish_tui.domain.record import Name, StrictModel
from swarmfish_tui.domain.stance import Side
from swarmfish_tui.util.paths import looks_like_path
from swarmfish_tui.util.text import is_url

_MAX_VARIANTS = 8


def _interpret_shorthand(text: str) -> dict[str, str]:
    if is_url(text.strip()):
        return {"type": "url", "path": text.strip()}
    if looks_like_path(text):
        return {"type": "file", "path": text.strip()}
    return {"content": text}


class Source(StrictModel):
    """Inline text, or the file, directory or URL that contains it."""

    type: Literal["text", "file", "url"] = "text"
    content: str = ""
    path: str = ""

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        if isinstance(value, str):
            return _interpret_shorthand(value)
        if isinstance(value, dict) and "type" not in value and value.get("path"):
            return {**value, "type": "url" if is_url(str(value["path"])) else "file"}
        return value

    @model_validator(mode="after")
    def _validate_not_empty(self) -> Self:
        if self.type == "text" and not self.content:
            raise ValueError("content is empty")
        if not self.location:
            raise ValueError("path is missing")
        return self

    @property
    def location(self) -> str:
        return self.path or self.content


class ScheduledEvent(StrictModel):
    round: int = Field(ge=1, le=MAX_ROUNDS)
    event: str = Field(min_length=1, max_length=MAX_MESSAGE_CHARACTERS)


class EntityHint(StrictModel):
    name: Name
    type: str = ""
    importance: Literal["high", "medium", "low"] = "high"
    side: Side | None = None


class Variant(StrictModel):
    """Another wording of the announcement, or the name of a file that holds it."""

    name: Name
    text: str = Field(min_length=1, max_length=MAX_MESSAGE_CHARACTERS)


class Scenario(StrictModel):
    name: str = ""
    description: str = ""
    seed: list[Source] = Field(min_length=1)
    background: list[Source] = []
    history: list[Annotated[str, Field(min_length=1)]] = []
    """The paths of past comments, or the ids of research results."""
    history_column: list[str] = []
    cast: str = Field(default="", max_length=200)
    """The name of a saved cast."""
    prediction_question: str = Field(default="", max_length=MAX_MESSAGE_CHARACTERS)
    overrides: dict[str, Any] = {}
    interventions: list[ScheduledEvent] = []
    entity_hints: list[EntityHint] = []
    success_criteria: list[str] = []
    population: str = Field(default="", max_length=500)
    """A description of the public."""
    segments: Segments = []
    segments_file: str = ""
    """A CSV file beside the scenario, which may also be named under `segments`."""
    variants: list[Variant] = Field(default=[], max_length=_MAX_VARIANTS)

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        value = dict(value)
        if isinstance(value.get("segments"), str):
            value["segments_file"] = value.pop("segments")
        variants = value.get("variants")
        if isinstance(variants, dict):
            variants = [{"name": name, "text": text} for name, text in variants.items()]
        if isinstance(variants, list) and variants:
            # One more than the limit is enough for validation to reject the list.
            variants = [
                {"name": chr(ord("A") + index), "text": item} if isinstance(item, str) else item
                for index, item in enumerate(variants[: _MAX_VARIANTS + 1])
            ]
            value["variants"] = variants
            if isinstance(variants[0], dict) and variants[0].get("text"):
                value.setdefault("seed", variants[0]["text"])
        return value

    @field_validator("variants")
    @classmethod
    def _validate_unique_names(cls, variants: list[Variant]) -> list[Variant]:
        if len({variant.name for variant in variants}) < len(variants):
            raise ValueError("two variants have the same name")
        return variants

    @field_validator(
        "seed", "background", "history", "history_column", "success_criteria", mode="before"
    )
    @classmethod
    def _wrap_single_value(cls, value: Any) -> Any:
        return value if isinstance(value, list) else [value]


@dataclass(frozen=True)
class Document:
    name: str
    text: str
    sources: Sequence[str] = ()
    """For a part of a researched brief: the URLs or `path:line`s that it cites."""
    omissions: Sequence[str] = ()
    """What the file holds that `text` does not, such as "2 comments"."""


@dataclass(frozen=True)
class Seed:
    """The announcement, which agents read, and the background, which they never see."""

    announcement: list[Document]
    background: list[Document] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n\n".join(document.text for document in self.announcement)
