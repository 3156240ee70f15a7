"""The public's engagement shares and opinion shares, computed from the committed rounds."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from swarmfish_tui.domain.actions import Action
from swarmfish_tui.domain.calibration import ModelCalibration, compute_share_range
from swarmfish_tui.domain.public import (
    ASCENDING_SIDES,
    CrowdRoundResult,
    Segment,
    SegmentOpinions,
    Shares,
    compute_weighted_mean,
    normalize_weights,
    sum_by_side,
)
from swarmfish_tui.domain.stance import Side, get_side
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.forecast.calibration import load_calibration


@dataclass(frozen=True, kw_only=True)
class PublicView:
    """The public after one round. Shares are in the order against, undecided, for.

    They are only illustrative if the calibration withholds numbers.
    """

    round: int
    crowd_size: int
    calibration: ModelCalibration
    segments: list[Segment]
    by_segment: list[Shares]
    engagement_shares: Shares | None
    """Each side's share of the round's likes and reposts, or None if there were none."""

    @property
    def overall(self) -> Shares:
        """The opinion shares of the whole public."""
        return compute_weighted_mean(self.by_segment, (segment.share for segment in self.segments))

    def to_json(self) -> dict[str, Any]:
        overall = self._serialize_shares(self.overall)
        ranges = None
        if overall:
            margin = self.calibration.margin
            ranges = {side: compute_share_range(share, margin) for side, share in overall.items()}
        return {
            "round": self.round,
            "crowd_size": self.crowd_size,
            **calibration_to_json(self.calibration),
            "loud": self._serialize_shares(self.engagement_shares),
            "overall": overall,
            "ranges": ranges,
            "segments": [
                {**segment.model_dump(), "holds": self._serialize_shares(shares)}
                for segment, shares in zip(self.segments, self.by_segment, strict=True)
            ],
        }

    def _serialize_shares(self, shares: Shares | None) -> dict[Side, float] | None:
        if shares is None or not self.calibration.gives_numbers:
            return None
        return {side: round(share, 4) for side, share in zip(ASCENDING_SIDES, shares, strict=True)}


def build_public_view(state: SimulationState, as_of: int | None = None) -> PublicView | None:
    """Return the public after round `as_of`, or None if there is none or it has no opinions yet."""
    if not state.public or not state.public.opening:
        return None
    round_number = state.last_round if as_of is None else min(as_of, state.last_round)
    calibration = load_calibration(list_opinion_models(state))
    return PublicView(
        round=round_number,
        crowd_size=state.public.size,
        calibration=calibration,
        segments=state.public.segments,
        by_segment=compute_segment_shares(state, round_number, calibration),
        engagement_shares=_compute_engagement_shares(state, round_number),
    )


def calibration_to_json(calibration: ModelCalibration | None) -> dict[str, Any]:
    """Return the JSON keys that describe `calibration`, which is None without a public."""
    if calibration is None:
        return {"withheld": True}
    return {
        "model": calibration.model,
        "record": calibration.verdict,
        "withheld": not calibration.gives_numbers,
        "note": calibration.note,
    }


def list_opinion_estimates(state: SimulationState) -> list[SegmentOpinions]:
    """Return the opening opinions, then those that were estimated after events."""
    estimates = [state.public.opening] if state.public else []
    estimates += [record.crowd.stated for record in state.rounds.values() if record.crowd]
    return [estimate for estimate in estimates if estimate]


def list_opinion_models(state: SimulationState) -> list[str]:
    """Return the models that estimated the crowd's opinions."""
    return [estimate.model for estimate in list_opinion_estimates(state)]


def compute_segment_shares(
    state: SimulationState, as_of: int, calibration: ModelCalibration
) -> list[Shares]:
    """Return each segment's calibrated opinion shares after round `as_of`."""
    assert state.public
    assert state.public.opening
    opening_shares = [sum_by_side(levels) for levels in state.public.opening.opinions]
    crowd_result = get_crowd_result(state, as_of)
    current_shares = crowd_result.sides if crowd_result else opening_shares
    return list(map(calibration.shrink_shift, opening_shares, current_shares, strict=False))


def get_crowd_result(state: SimulationState, round_number: int) -> CrowdRoundResult | None:
    """Return the crowd's result for a committed round, or None for round 0."""
    return state.rounds[round_number].crowd if round_number else None


def get_post_side(post: Action) -> Side:
    return get_side(post.stated_stance or 0.0)


def _compute_engagement_shares(state: SimulationState, round_number: int) -> Shares | None:
    crowd_result = get_crowd_result(state, round_number)
    if crowd_result is None:
        return None
    counts: Counter[Side] = Counter()
    for post_id, engagement in crowd_result.engagement.items():
        if post := state.actions.get(post_id):
            counts[get_post_side(post)] += engagement.engagement_count
    return normalize_weights(counts[side] for side in ASCENDING_SIDES) if counts.total() else None
