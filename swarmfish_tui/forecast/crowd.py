"""A numeric crowd, in which each person has a stance from -1 to 1. It calls no model.

Opinion follows the Friedkin-Johnsen model: a stance is a weighted mean of the person's own
opinion (the anchor) and the opinions that they have been exposed to.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from swarmfish_tui.domain.public import OPINION_LEVELS, Engagement, Shares, normalize_weights

type FloatArray = NDArray[np.float32]
type IndexArray = NDArray[np.intp]

_LEVEL_BOUNDARIES = np.linspace(-1, 1, len(OPINION_LEVELS) + 1)
_MAX_UNDECIDED_MAGNITUDE = np.float32(_LEVEL_BOUNDARIES[3])
_FOLLOWEES_PER_PERSON = 8
_SAME_SEGMENT_FOLLOW_PROBABILITY = 0.7
_FIXED_OPINION_PROBABILITY = 0.25
_MAX_SUSCEPTIBILITY = 0.5
_VISITS_PER_ROUND = 3
_EXPOSURE_WEIGHT = 0.25
_MAX_LIKE_PROBABILITY = 0.5
_MAX_SHARE_PROBABILITY = 0.25
_MIN_FEED_WEIGHT = 0.1
_LIKES_PER_SHARE = 3
_PRIOR_VIEW_COUNT = 10
_NO_POST = -1


@dataclass(frozen=True)
class CrowdPost:
    """The properties of a post that the crowd reacts to."""

    id: str
    stance: float
    influence: float


class Crowd:
    """People in segments of relative size `weights`, sampled from each segment's `opinions`."""

    def __init__(
        self, size: int, weights: Shares, opinions: Sequence[Shares], random_seed: int
    ) -> None:
        rng = _create_rng(random_seed, round_number=0)
        segment_sizes = _allocate_segment_sizes(size, weights)
        self._segments = [
            slice(end - segment_size, end)
            for end, segment_size in zip(np.cumsum(segment_sizes), segment_sizes, strict=True)
        ]
        self._anchors = self._sample_anchors(opinions)
        self._social_opinions = self._anchors.copy()
        self._susceptibility = rng.random(size, dtype=np.float32) * np.float32(_MAX_SUSCEPTIBILITY)
        self._susceptibility[rng.random(size, dtype=np.float32) < _FIXED_OPINION_PROBABILITY] = 0
        self._visit_probabilities = rng.random(size, dtype=np.float32) ** 2
        self._followees = self._build_follow_graph(size, rng)
        self._shared_post_indexes = np.full(size, _NO_POST, dtype=np.int32)
        self._previous_posts: list[CrowdPost] = []

    @property
    def stances(self) -> FloatArray:
        return self._compute_stances(slice(None))

    def update_opinions(self, opinions: Sequence[Shares]) -> None:
        """Move every anchor to match `opinions`, and preserve the effect of past discussion."""
        anchors = self._sample_anchors(opinions)
        self._social_opinions = np.clip(self._social_opinions + (anchors - self._anchors), -1, 1)
        self._anchors = anchors

    def simulate_round(
        self, posts: list[CrowdPost], random_seed: int, round_number: int
    ) -> dict[str, Engagement]:
        """Show `posts` and the previous round's shared posts. Return the engagement by post id."""
        previous_posts = self._previous_posts
        self._previous_posts = posts
        if not posts:
            self._shared_post_indexes[:] = _NO_POST
            return {}
        rng = _create_rng(random_seed, round_number)
        visible_posts = [*previous_posts, *posts]
        post_stances = np.array([post.stance for post in visible_posts], dtype=np.float32)
        # The previous round's posts are absent from the feed, and spread only through shares.
        base_weights = np.array(
            [0.0] * len(previous_posts) + [_MIN_FEED_WEIGHT + post.influence for post in posts]
        )
        counts = np.zeros((3, len(visible_posts)), dtype=np.int64)
        for _ in range(_VISITS_PER_ROUND):
            views, likes, shares = counts
            engagement_rates = (likes + _LIKES_PER_SHARE * shares + 1) / (views + _PRIOR_VIEW_COUNT)
            counts += self._simulate_visit(post_stances, base_weights * engagement_rates**2, rng)
        self._shared_post_indexes = np.maximum(
            self._shared_post_indexes - len(previous_posts), _NO_POST
        )
        return {
            post.id: Engagement(views=views, likes=likes, shares=shares)
            for post, (views, likes, shares) in zip(visible_posts, counts.T.tolist(), strict=True)
            if views
        }

    def compute_side_shares(self) -> list[Shares]:
        """Return, for each segment, the shares that are against, undecided and for."""
        stances = self.stances
        shares_by_segment = []
        for segment in self._segments:
            against = float(np.mean(stances[segment] < -_MAX_UNDECIDED_MAGNITUDE))
            in_favor = float(np.mean(stances[segment] > _MAX_UNDECIDED_MAGNITUDE))
            shares = (against, 1 - against - in_favor, in_favor)
            shares_by_segment.append([round(abs(share), 6) for share in shares])
        return shares_by_segment

    def compute_mean_stance(self) -> float:
        return round(float(self.stances.mean(dtype=np.float64)), 6)

    def _compute_stances(self, people: slice | IndexArray) -> FloatArray:
        anchors = self._anchors[people]
        return anchors + self._susceptibility[people] * (self._social_opinions[people] - anchors)

    def _sample_anchors(self, opinions: Sequence[Shares]) -> FloatArray:
        """Sample at even quantiles, so that a person's rank in their segment never changes."""
        anchors_by_segment = []
        for segment, level_shares in zip(self._segments, opinions, strict=True):
            segment_size = segment.stop - segment.start
            quantiles = (np.arange(segment_size) + 0.5) / segment_size
            cumulative_shares = np.concatenate([[0], np.cumsum(normalize_weights(level_shares))])
            anchors_by_segment.append(np.interp(quantiles, cumulative_shares, _LEVEL_BOUNDARIES))
        return np.concatenate(anchors_by_segment).astype(np.float32)

    def _build_follow_graph(self, size: int, rng: np.random.Generator) -> NDArray[np.int32]:
        """Return each person's followees: mostly in their segment, and skewed to a popular few."""
        followees = np.empty((size, _FOLLOWEES_PER_PERSON), dtype=np.int32)
        by_popularity = rng.permutation(size).astype(np.int32)
        for segment in self._segments:
            peers = by_popularity[(by_popularity >= segment.start) & (by_popularity < segment.stop)]
            for column in range(_FOLLOWEES_PER_PERSON):
                quantiles = rng.random(len(peers)) ** 3
                followees[segment, column] = np.where(
                    rng.random(len(peers)) < _SAME_SEGMENT_FOLLOW_PROBABILITY,
                    peers[(quantiles * len(peers)).astype(np.intp)],
                    by_popularity[(quantiles * size).astype(np.intp)],
                )
        return followees

    def _simulate_visit(
        self, post_stances: FloatArray, feed_weights: NDArray[np.float64], rng: np.random.Generator
    ) -> IndexArray:
        """Show each visitor a followee's shared post, or else a post from the ranked feed.

        Return the views, likes and shares of each post, as three rows.
        """
        post_count = len(feed_weights)
        is_visiting = rng.random(len(self._anchors), dtype=np.float32) < self._visit_probabilities
        visitors = np.flatnonzero(is_visiting)
        columns = rng.integers(_FOLLOWEES_PER_PERSON, size=len(visitors))
        followees = self._followees[visitors, columns].astype(np.intp)
        followee_posts = self._shared_post_indexes[followees]
        feed_posts = rng.choice(post_count, size=len(visitors), p=feed_weights / feed_weights.sum())
        viewed_posts = np.where(followee_posts == _NO_POST, feed_posts, followee_posts)

        # Engagement rises with agreement, and with the strength of the visitor's stance.
        visitor_stances = self._compute_stances(visitors)
        viewed_stances = post_stances[viewed_posts]
        agreement = np.clip(1 - np.abs(visitor_stances - viewed_stances), 0, 1)
        affinity = agreement * (0.2 + 0.8 * np.abs(visitor_stances))
        draws = rng.random(len(visitors), dtype=np.float32)
        is_liked = draws < _MAX_LIKE_PROBABILITY * affinity
        is_shared = draws < _MAX_SHARE_PROBABILITY * affinity**2

        exposure = (viewed_stances + self._compute_stances(followees)) / 2
        self._social_opinions[visitors] += np.float32(_EXPOSURE_WEIGHT) * (
            exposure - self._social_opinions[visitors]
        )
        self._shared_post_indexes[visitors[is_shared]] = viewed_posts[is_shared]
        index_arrays = (viewed_posts, viewed_posts[is_liked], viewed_posts[is_shared])
        return np.stack([np.bincount(indexes, minlength=post_count) for indexes in index_arrays])


def _create_rng(random_seed: int, round_number: int) -> np.random.Generator:
    return np.random.default_rng([random_seed % 2**64, round_number])


def _allocate_segment_sizes(size: int, weights: Shares) -> IndexArray:
    """Divide `size` people in proportion to `weights`, with at least one in each segment."""
    ends = np.rint(np.cumsum(normalize_weights(weights)) * (size - len(weights))).astype(np.intp)
    segment_sizes: IndexArray = np.diff(ends, prepend=0) + 1
    return segment_sizes
