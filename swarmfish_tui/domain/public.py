"""The public: its segments, their opinions, and the crowd's engagement in each round."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from swarmfish_tui.domain.record import Record, StrictModel
from swarmfish_tui.domain.resume_keys import register_stored_name
from swarmfish_tui.domain.stance import SIDES
from swarmfish_tui.util.text import collapse_whitespace, normalize_text, strip_controls

OPINION_LEVELS = ("Strongly against", "Against", "Undecided", "For", "Strongly for")
"""Five equal intervals of the stance scale, from -1 to 1."""
ASCENDING_SIDES = SIDES[::-1]
"""The order of a list of shares by side, which like OPINION_LEVELS runs from against to for."""
MAX_SEGMENTS = 24
MAX_CROWD_SIZE = 5_000_000
_SHARE_SUM_TOLERANCE = 1e-9
_LEVEL_MIDPOINT_SPACING = 0.4
_UNDECIDED_LEVEL_INDEX = 2

Shares = list[float]
"""Proportions that sum to 1."""
_Proportion = Annotated[float, Field(ge=0, le=1)]
SharesByLevel = Annotated[
    list[_Proportion], Field(min_length=len(OPINION_LEVELS), max_length=len(OPINION_LEVELS))
]
SharesBySide = Annotated[list[_Proportion], Field(min_length=len(SIDES), max_length=len(SIDES))]
_SingleLine = Annotated[str, AfterValidator(lambda text: collapse_whitespace(strip_controls(text)))]


def normalize_weights(weights: Iterable[float]) -> Shares:
    """Scale `weights` to sum to 1. If all are zero, return equal shares."""
    values = list(weights)
    total = sum(values)
    return [value / total if total else 1 / len(values) for value in values]


def compute_weighted_mean(
    distributions: Sequence[Sequence[float]], weights: Iterable[float]
) -> Shares:
    """Return the weighted mean of several distributions."""
    normalized = normalize_weights(weights)
    return [
        sum(weight * value for weight, value in zip(normalized, column, strict=True))
        for column in zip(*distributions, strict=True)
    ]


def _strip_percent_sign(value: Any) -> Any:
    return value.strip().removesuffix("%") if isinstance(value, str) else value


@register_stored_name("Segment")
class Segment(StrictModel):
    """`share` may be given as a fraction, a percentage or a head count."""

    name: _SingleLine = Field(min_length=1, max_length=120)
    share: Annotated[float, BeforeValidator(_strip_percent_sign)] = Field(gt=0, le=1e12)
    description: _SingleLine = Field(default="", max_length=500)


def _normalize_segments(segments: list[Segment]) -> list[Segment]:
    """Check the count and the names of `segments`, and scale their shares to sum to 1."""
    if len(segments) > MAX_SEGMENTS:
        raise ValueError(f"there are more than the limit of {MAX_SEGMENTS} segments")
    names = [normalize_text(segment.name) for segment in segments]
    for index, name in enumerate(names):
        if name in names[:index]:
            raise ValueError(f"{segments[index].name} is listed twice")
    if abs(sum(segment.share for segment in segments) - 1) < _SHARE_SUM_TOLERANCE:
        return segments
    shares = normalize_weights(segment.share for segment in segments)
    return [
        segment.model_copy(update={"share": share})
        for segment, share in zip(segments, shares, strict=True)
    ]


def unify_share_units(shares: list[Any]) -> list[Any]:
    """Convert fractions to percentages where other shares have a percent sign."""
    texts = [str(share).strip() for share in shares]
    try:
        percentages = [float(text[:-1]) for text in texts if text.endswith("%")]
        others = [float(text) for text in texts if not text.endswith("%")]
    except ValueError:
        return shares  # Field validation names the value.
    if not (percentages and others):
        return shares
    if max(others) > 100:
        raise ValueError("percentages are mixed with head counts; use one unit")
    remainder = 100 - sum(percentages)
    if max(others) > 1 or abs(sum(others) - remainder) <= abs(100 * sum(others) - remainder):
        return shares
    return [text if text.endswith("%") else float(text) * 100 for text in texts]


def _unify_segment_units(rows: Any) -> Any:
    if not isinstance(rows, list):
        return rows
    if not all(isinstance(row, dict) and "share" in row for row in rows):
        return rows
    shares = unify_share_units([row["share"] for row in rows])
    return [{**row, "share": share} for row, share in zip(rows, shares, strict=True)]


Segments = Annotated[
    list[Segment], BeforeValidator(_unify_segment_units), AfterValidator(_normalize_segments)
]


class SegmentOpinions(Record):
    """Each segment's opinion of the proposition, as a model stated it."""

    model: str
    opinions: list[SharesByLevel]


class PublicPopulation(Record):
    """`public.json`. `opening` is generated during round 1, when the segments are final."""

    segments: Segments = Field(min_length=1)
    size: int = Field(ge=1, le=MAX_CROWD_SIZE)
    seed: int = 0
    given: bool = False
    """Whether the user chose the segments."""
    opening: SegmentOpinions | None = None

    @model_validator(mode="after")
    def _validate_opening_length(self) -> Self:
        if self.opening and len(self.opening.opinions) != len(self.segments):
            raise ValueError("opening does not hold one opinion for each segment")
        return self

    @property
    def weights(self) -> Shares:
        return [segment.share for segment in self.segments]


class Engagement(Record):
    views: int = 0
    likes: int = 0
    shares: int = 0

    def __add__(self, other: Engagement) -> Engagement:
        return Engagement(
            views=self.views + other.views,
            likes=self.likes + other.likes,
            shares=self.shares + other.shares,
        )

    @property
    def engagement_count(self) -> int:
        return self.likes + self.shares


class CrowdRoundResult(Record):
    """The crowd's activity in one round. The posts, `seed` and `stated` reproduce it exactly."""

    seed: int
    stated: SegmentOpinions | None = None
    """The segments' opinions after this round's events."""
    engagement: dict[str, Engagement] = Field(default_factory=dict)
    """By action id, in this round alone."""
    sides: list[SharesBySide]
    """Each segment's shares by side at the end of the round."""
    mean_stance: float = 0.0


def sum_by_side(levels: Sequence[float]) -> Shares:
    """Convert shares in the order of OPINION_LEVELS to the order of ASCENDING_SIDES."""
    return [levels[0] + levels[1], levels[2], levels[3] + levels[4]]


def compute_mean_stance(levels: Sequence[float]) -> float:
    """Return the mean stance of shares by opinion level, taking each level at its midpoint."""
    return sum(
        share * _LEVEL_MIDPOINT_SPACING * (index - _UNDECIDED_LEVEL_INDEX)
        for index, share in enumerate(levels)
    )
