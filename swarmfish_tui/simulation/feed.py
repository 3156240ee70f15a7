"""Selecting and ranking what a cohort sees of earlier rounds, within a token budget."""

import random
from collections import Counter, defaultdict
from functools import cache, partial

from swarmfish_tui.domain.actions import Action, Intervention
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.domain.summary import RoundSummary
from swarmfish_tui.simulation.transcript import (
    count_action_tokens,
    format_action,
    format_post_reference,
    format_transcript,
)
from swarmfish_tui.simulation.views import FeedHistory
from swarmfish_tui.util.containers import take_within_budget
from swarmfish_tui.util.text import count_tokens

WINDOW_ROUNDS = 2
"""The number of recent rounds that prompts quote. Earlier rounds appear as summaries."""
_MAX_UNRANKED_CAST_SIZE = 15
_RANKED_FEED_TOKENS = 1_500
_TOP_CANDIDATE_COUNT = 150
_RANDOM_CANDIDATE_COUNT = 20
_ENGAGEMENT_WEIGHT = 6
_LATEST_ROUND_BONUS = 2
_DEFAULT_INFLUENCE = 0.5
_MIN_SAMPLING_WEIGHT = 0.1
_LINE_LABEL_TOKENS = 6
_SUMMARY_TOKENS = 600
_MAX_SUMMARIES = 7
_MAX_RECURRING_THEMES = 5
_MAX_THEME_LENGTH = 60
_MAX_PARENT_POST_LENGTH = 300
_MAX_TRENDING_POSTS = 3


class RoundFeed:
    """The history at the start of a round, indexed once for all of its cohorts."""

    def __init__(self, state: SimulationState, round_number: int, handles: dict[str, str]) -> None:
        self._state = state
        self._round_number = round_number
        self._handles = handles
        self._window_start = round_number - WINDOW_ROUNDS
        self._window = [
            action
            for recent_round in range(self._window_start, round_number)
            if recent_round in state.rounds
            for action in state.rounds[recent_round].actions
            if action.action
        ]
        posts = [action for action in self._window if action.is_post]
        self.relative_engagement = _compute_relative_engagement(state, posts)
        """The crowd's likes and shares of each recent post, as a fraction of the maximum."""
        self._scores = {post.id: self.compute_post_score(post) for post in posts}
        self._ranked_posts = sorted(posts, key=lambda post: self._scores[post.id], reverse=True)
        self._received: dict[str, list[Action]] = defaultdict(list)
        for action in self._window:
            if action.kind != "react":
                self._received[action.target_id].append(action)
        self._events = state.get_events()
        self._older_summaries = [
            state.summaries[summary_round]
            for summary_round in sorted(state.summaries)
            if summary_round < self._window_start
        ]
        self._get_mean_stance = cache(state.get_mean_stance)

    def compute_post_score(self, post: Action) -> float:
        """Score `post` by its responses, its author's influence, crowd engagement and recency."""
        author = self._state.personas.get(post.agent_id)
        return (
            len(self._state.get_responses(post.id))
            + (author.behavior.influence_weight if author else _DEFAULT_INFLUENCE)
            + _ENGAGEMENT_WEIGHT * self.relative_engagement.get(post.id, 0)
            + (_LATEST_ROUND_BONUS if post.round == self._round_number - 1 else 0)
        )

    def find_latest_received(self, agent_id: str) -> Action | None:
        """Return the previous round's last reply, share or message to `agent_id`, if any."""
        for action in reversed(self._received.get(agent_id, [])):
            if action.round == self._round_number - 1 and action.agent_id != agent_id:
                return action
        return None

    def select_visible_actions(
        self, agent_ids: list[str], token_budget: int, rng: random.Random
    ) -> list[Action]:
        """Return the recent public actions that a cohort sees, oldest first.

        A small cast sees all of them if they fit. Otherwise the cohort sees the latest post
        addressed to each of its agents, then a sample weighted by score.
        """
        if len(self._state.personas) <= _MAX_UNRANKED_CAST_SIZE:
            public_actions = [action for action in self._window if action.kind != "dm"]
            if sum(map(count_action_tokens, public_actions)) <= token_budget:
                return public_actions
        else:
            token_budget = min(token_budget, _RANKED_FEED_TOKENS)
        addressed_posts = [
            action
            for agent_id in agent_ids
            for action in self._received.get(agent_id, [])[-1:]
            if action.is_post
        ]
        posts = take_within_budget(addressed_posts, token_budget // 2, count_action_tokens)
        posts += self._sample_posts(rng)
        distinct_posts = {post.id: post for post in posts}.values()
        selected = take_within_budget(distinct_posts, token_budget, count_action_tokens)
        return sorted(selected, key=lambda action: (action.round, action.timestamp))

    def build_history(
        self,
        agent_ids: list[str],
        visible_actions: list[Action],
        *,
        token_budget: int,
        include_ids: bool,
        max_threads: int,
    ) -> FeedHistory:
        """Return a cohort's history. `token_budget` covers everything but `visible_actions`."""
        actions_by_round: dict[int, list[Action]] = defaultdict(list)
        for action in visible_actions:
            actions_by_round[action.round].append(action)
        events = take_within_budget(reversed(self._events), token_budget // 2, _count_event_tokens)
        token_budget -= sum(map(_count_event_tokens, events))
        summaries = take_within_budget(
            reversed(self._older_summaries[-_MAX_SUMMARIES:]),
            min(_SUMMARY_TOKENS, token_budget // 3),
            _count_summary_tokens,
        )
        oldest_summaries = self._older_summaries[: len(self._older_summaries) - len(summaries)]
        format_line = partial(format_action, handles=self._handles, include_ids=include_ids)
        thread_lines = (
            format_line(post, max_length=_MAX_PARENT_POST_LENGTH)
            for post in self._find_hidden_parents(visible_actions)[:max_threads]
        )
        message_lines = map(format_line, self._find_direct_messages(agent_ids))
        return FeedHistory(
            events=events[::-1],
            rounds={
                round_number: format_transcript(
                    self._state, actions, self._handles, include_ids=include_ids
                )
                for round_number, actions in actions_by_round.items()
            },
            rolled_up=self._condense_summaries(oldest_summaries),
            summaries=summaries[::-1],
            threads=take_within_budget(thread_lines, token_budget // 4, count_tokens),
            spreading=self._list_trending_references(visible_actions) if include_ids else [],
            private=take_within_budget(message_lines, token_budget // 3, count_tokens),
        )

    def _sample_posts(self, rng: random.Random) -> list[Action]:
        """Return posts in a weighted random order, so that not only the top few get answers."""
        random_count = min(len(self._ranked_posts), _RANDOM_CANDIDATE_COUNT)
        candidates = self._ranked_posts[:_TOP_CANDIDATE_COUNT]
        candidates += rng.sample(self._ranked_posts, random_count)
        return sorted(
            candidates,
            key=lambda post: rng.expovariate(max(_MIN_SAMPLING_WEIGHT, self._scores[post.id])),
        )

    def _list_trending_references(self, visible_actions: list[Action]) -> list[str]:
        engagement = self.relative_engagement
        post_ids = [action.id for action in visible_actions if engagement.get(action.id)]
        post_ids.sort(key=lambda post_id: -engagement[post_id])
        return [format_post_reference(post_id) for post_id in post_ids[:_MAX_TRENDING_POSTS]]

    def _condense_summaries(self, summaries: list[RoundSummary]) -> str:
        """Return one line with the stance drift and the recurring themes of `summaries`."""
        if not summaries:
            return ""
        theme_counts = Counter(theme for item in summaries for theme in item.emerging_themes)
        themes = "; ".join(
            theme
            for theme, _ in theme_counts.most_common(_MAX_RECURRING_THEMES)
            if len(theme) <= _MAX_THEME_LENGTH
        )
        last_round = summaries[-1].round
        start_stance = self._get_mean_stance(0)
        end_stance = self._get_mean_stance(last_round)
        drift = f"mean stance went from {start_stance:+.1f} to {end_stance:+.1f}"
        return f"Rounds 1 to {last_round}: {drift}. {themes}"

    def _find_hidden_parents(self, visible_actions: list[Action]) -> list[Action]:
        """Return the parents of visible posts that are not visible, most answered first."""
        visible_ids = {action.id for action in visible_actions}
        parent_counts = Counter(
            action.parent_id or ""
            for action in visible_actions
            if action.is_post and action.parent_id not in visible_ids
        )
        parents = (self._state.actions.get(post_id) for post_id, _ in parent_counts.most_common())
        return [parent for parent in parents if parent and parent.is_post]

    def _find_direct_messages(self, agent_ids: list[str]) -> list[Action]:
        """Return the recent direct messages that `agent_ids` received, then those they sent."""
        actions = [action for agent_id in agent_ids for action in self._received.get(agent_id, [])]
        for agent_id in agent_ids:
            actions += self._state.get_turns(agent_id)[-WINDOW_ROUNDS:]
        messages = {
            action.id: action
            for action in actions
            if action.kind == "dm" and action.round >= self._window_start
        }
        return list(messages.values())


def _compute_relative_engagement(state: SimulationState, posts: list[Action]) -> dict[str, float]:
    counts = {post.id: state.get_engagement(post).engagement_count for post in posts}
    max_count = max(counts.values(), default=0)
    if not max_count:
        return {}
    return {post_id: count / max_count for post_id, count in counts.items()}


def _count_event_tokens(event: Intervention) -> int:
    return count_tokens(event.event) + _LINE_LABEL_TOKENS


def _count_summary_tokens(summary: RoundSummary) -> int:
    return count_tokens(" ".join([summary.headline, *summary.key_events])) + _LINE_LABEL_TOKENS
