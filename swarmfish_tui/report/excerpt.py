"""The part of a run that the report's prompts contain: all of it, if the context allows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched

from swarmfish_tui.analysis.figures import sample_evenly
from swarmfish_tui.domain.actions import Action
from swarmfish_tui.domain.stance import SIDES, get_stance_word
from swarmfish_tui.llm.profile import ModelLimits
from swarmfish_tui.report.dynamics import RunDynamics
from swarmfish_tui.report.evidence import MAX_REPORTED_SHIFTS, ReportEvidence
from swarmfish_tui.util.containers import interleave_round_robin, take_within_budget
from swarmfish_tui.util.text import collapse_whitespace, count_tokens, truncate_text

_MAX_ROLE_CHARACTERS = 70
_MAX_SAMPLED_AGENTS = 40
_LEADING_POST_COUNT = 4
_OBJECTION_POSTS_PER_UNMATCHED_POST = 3


@dataclass(frozen=True, kw_only=True)
class RunExcerpt:
    """Templates receive this as `dossier`, so the field names must not change."""

    cast: list[str]
    rounds: list[str]
    objections: list[str]
    side_changes: list[str]
    announcer_posts: list[str]
    posts: list[Action]
    """Posts and direct messages, oldest first."""
    format_post: Callable[[Action], str]
    is_complete: bool
    """Whether it has the full text of every post and direct message."""

    @property
    def line_token_count(self) -> int:
        """The size of everything except `posts`."""
        groups = (self.cast, self.rounds, self.objections, self.side_changes, self.announcer_posts)
        return sum(count_tokens(line) for lines in groups for line in lines)


class ExcerptBuilder:
    """Fits one run to token budgets. `include_analysis` adds the lines of `dynamics`."""

    def __init__(
        self,
        evidence: ReportEvidence,
        dynamics: RunDynamics,
        limits: ModelLimits,
        *,
        include_analysis: bool,
    ) -> None:
        self._evidence = evidence
        self._state = evidence.state
        self._dynamics = dynamics
        self._limits = limits
        self._include_analysis = include_analysis

    def build_excerpt(self, token_budget: int) -> RunExcerpt:
        """Return the whole run, or else the run with long posts truncated, or else a sample."""
        posts = self._evidence.posts_and_messages
        excerpt = self._build_complete_excerpt()
        for is_complete in (True, False):
            format_post = partial(self._format_post, truncate=not is_complete)
            post_budget = token_budget - excerpt.line_token_count
            if len(_take_posts(posts, post_budget, format_post)) == len(posts):
                return replace(excerpt, format_post=format_post, is_complete=is_complete)
        return self._sample_excerpt(excerpt, min(token_budget, self._limits.run_excerpt_tokens))

    def _build_complete_excerpt(self) -> RunExcerpt:
        dynamics = self._dynamics
        agent_ids = interleave_round_robin(map(self._evidence.list_side_members, SIDES))
        round_numbers = []
        if max_round_count := self._limits.max_excerpt_rounds:
            round_numbers = sample_evenly(list(self._state.summaries), max_round_count)
        return RunExcerpt(
            cast=[self._format_agent(agent_id) for agent_id in agent_ids],
            rounds=[self._format_round(round_number) for round_number in round_numbers],
            objections=dynamics.objection_lines if self._include_analysis else [],
            side_changes=dynamics.side_change_lines if self._include_analysis else [],
            announcer_posts=dynamics.announcer_lines if self._include_analysis else [],
            posts=_sort_chronologically(self._evidence.posts_and_messages),
            format_post=partial(self._format_post, truncate=False),
            is_complete=True,
        )

    def _sample_excerpt(self, excerpt: RunExcerpt, token_budget: int) -> RunExcerpt:
        def take_lines(lines: list[str], budget_divisor: int) -> list[str]:
            return take_within_budget(lines, token_budget // budget_divisor, count_tokens)

        sample = replace(
            excerpt,
            cast=take_lines(excerpt.cast[:_MAX_SAMPLED_AGENTS], 5),
            rounds=take_lines(excerpt.rounds, 10),
            objections=take_lines(excerpt.objections, 4),
            side_changes=take_lines(excerpt.side_changes, 20),
            announcer_posts=take_lines(excerpt.announcer_posts, 20),
            format_post=partial(self._format_post, truncate=True),
            is_complete=False,
        )
        post_budget = token_budget - sample.line_token_count
        posts = _take_posts(self._rank_sample_posts(), post_budget, sample.format_post)
        return replace(sample, posts=_sort_chronologically(posts))

    def _rank_sample_posts(self) -> list[Action]:
        """Return every post and direct message, in the order in which a sample takes them.

        The sides' top posts are first. Next is one post for each objection, mixed with posts that
        match none. Then come the posts around stance changes, and the rest of each group in turn.
        """
        evidence = self._evidence
        posts = evidence.posts_and_messages
        indexes = {post.id: index for index, post in enumerate(posts)}
        objection_groups = [
            [posts[index] for index in sorted(indexes[key] for key in ids if key in indexes)]
            for ids in (objection.action_ids for objection in self._dynamics.objections)
        ]
        matched_ids = {post.id for group in objection_groups for post in group}
        unmatched_posts = self._interleave_sides(
            [post for post in posts if post.id not in matched_ids]
        )
        leading_posts = self._interleave_sides(evidence.posts)[:_LEADING_POST_COUNT]
        first_posts = _select_uncovered_posts(objection_groups, leading_posts)
        shift_posts = [
            post
            for shift in evidence.shifts[:MAX_REPORTED_SHIFTS]
            for post in (shift.post, shift.own_post)
            if post and post.id in indexes
        ]
        first_unmatched_count = len(first_posts) // _OBJECTION_POSTS_PER_UNMATCHED_POST + 1
        ranked_posts = [
            *leading_posts,
            *_interleave_posts(first_posts, unmatched_posts[:first_unmatched_count]),
            *shift_posts,
            *self._dynamics.key_posts,
            *_interleave_posts(interleave_round_robin(objection_groups), unmatched_posts),
        ]
        return list({post.id: post for post in ranked_posts}.values())

    def _interleave_sides(self, posts: list[Action]) -> list[Action]:
        posts_by_side: dict[str, list[Action]] = {side: [] for side in SIDES}
        for post in posts:
            posts_by_side[self._evidence.get_author_side(post)].append(post)
        return interleave_round_robin(posts_by_side.values())

    def _format_post(self, post: Action, *, truncate: bool) -> str:
        return self._evidence.format_post(
            post, truncate=truncate, include_links=self._include_analysis
        )

    def _format_agent(self, agent_id: str) -> str:
        evidence = self._evidence
        role = collapse_whitespace(self._state.personas[agent_id].persona.role)
        role = truncate_text(role, _MAX_ROLE_CHARACTERS)
        stances = (self._state.get_stance(agent_id, 0), evidence.stances[agent_id])
        trajectory = " then ".join(dict.fromkeys(map(get_stance_word, stances)))
        return f"{evidence.handles[agent_id]} ({role}): {trajectory}"

    def _format_round(self, round_number: int) -> str:
        headline = self._state.summaries[round_number].headline
        mean_stance = self._state.get_mean_stance(round_number)
        return f"Round {round_number}: {headline} (mean stance {mean_stance:+.1f})"


def _select_uncovered_posts(
    groups: list[list[Action]], selected_posts: list[Action]
) -> list[Action]:
    """Return the first post of each group that has no post in the selection so far."""
    selected_ids = {post.id for post in selected_posts}
    added_posts = []
    for group in groups:
        if group and selected_ids.isdisjoint(post.id for post in group):
            selected_ids.add(group[0].id)
            added_posts.append(group[0])
    return added_posts


def _interleave_posts(matched_posts: list[Action], unmatched_posts: list[Action]) -> list[Action]:
    """Return one unmatched post, then a batch of matched posts, and so on."""
    batches = interleave_round_robin(
        [
            batched(unmatched_posts, 1, strict=False),
            batched(matched_posts, _OBJECTION_POSTS_PER_UNMATCHED_POST, strict=False),
        ]
    )
    return [post for batch in batches for post in batch]


def _take_posts(
    posts: list[Action], token_budget: int, format_post: Callable[[Action], str]
) -> list[Action]:
    return take_within_budget(posts, token_budget, lambda post: count_tokens(format_post(post)))


def _sort_chronologically(posts: list[Action]) -> list[Action]:
    return sorted(posts, key=lambda post: (post.round, post.timestamp, len(post.id), post.id))
