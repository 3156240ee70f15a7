"""The sources that a report may cite."""

from collections import defaultdict

from swarmfish_tui.analysis.citations import CitationChecker
from swarmfish_tui.analysis.figures import (
    Figure,
    compute_event_figures,
    compute_figures,
    find_shifts,
)
from swarmfish_tui.analysis.post_ranking import rank_posts
from swarmfish_tui.analysis.sentence_check import CitableSource
from swarmfish_tui.analysis.speakers import Speaker
from swarmfish_tui.domain.actions import Action
from swarmfish_tui.domain.graph import Episode
from swarmfish_tui.domain.stance import Side, get_side
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.forecast.injections import is_user_post
from swarmfish_tui.forecast.public_view import build_public_view
from swarmfish_tui.report.labels import ReportLabels
from swarmfish_tui.util.text import collapse_whitespace, truncate_text

MAX_REPORTED_SHIFTS = 3
_MAX_POST_CHARACTERS = 450
_MAX_CANDIDATE_POSTS = 600


class ReportEvidence:
    """A run's citable sources. They exclude thoughts and background passages."""

    def __init__(
        self, state: SimulationState, episodes: list[Episode], labels: ReportLabels
    ) -> None:
        self.state = state
        self.handles = state.build_handles()
        self.stances = state.get_stances()
        self.posts = rank_posts(state)
        messages = [item for item in state.actions.values() if item.kind == "dm" and item.content]
        self.posts_and_messages = [*self.posts, *messages]
        self._objection_ids_by_post: dict[str, list[str]] = defaultdict(list)
        for objection in state.objections.open_objections:
            for action_id in objection.action_ids:
                self._objection_ids_by_post[action_id].append(objection.id)
        self.events = state.get_events()
        self.shifts = find_shifts(state)
        self.passages = [episode for episode in episodes if not episode.background]
        self.criteria = state.meta.scenario.success_criteria
        self.public_view = build_public_view(state)
        self.figures = self._compute_figures()
        self.checker = CitationChecker(
            self._build_sources(labels),
            self._list_exempt_texts(labels),
            map(self._build_speaker, state.personas),
        )

    def get_author_name(self, action: Action) -> str:
        return self.handles.get(action.agent_id, action.agent_name)

    def get_author_side(self, post: Action) -> Side:
        """Return the author's side after the round of `post`."""
        return get_side(self.state.get_stance(post.agent_id, post.round))

    def get_final_side(self, post: Action) -> Side:
        """Return the author's side at the end of the run."""
        return get_side(self.state.get_stance(post.agent_id))

    def is_representative(self, post: Action, side: Side) -> bool:
        """Return whether the author of `post` was on `side` both then and at the end."""
        return self.get_author_side(post) == side == self.get_final_side(post)

    def list_side_members(self, side: Side) -> list[str]:
        """Return the ids of the agents that ended on `side`, the strongest stance first."""
        agent_ids = [agent for agent, stance in self.stances.items() if get_side(stance) == side]
        return sorted(agent_ids, key=lambda agent_id: -abs(self.stances[agent_id]))

    def list_context_ids(self, round_number: int | None = None) -> list[str]:
        """Return the ids that may support uncited text about one round, or the whole run."""
        posts = self.posts_and_messages
        post_ids = [post.id for post in posts if round_number in (None, post.round)]
        return [*post_ids[:_MAX_CANDIDATE_POSTS], *(event.id for event in self.events)]

    def format_post(
        self, post: Action, *, truncate: bool = True, include_links: bool = False
    ) -> str:
        """Format a post or direct message as one line of a prompt, with its id and side.

        `include_links` adds its round, its parent and the objections that it raises.
        """
        side = self.get_author_side(post)
        details: list[str] = [side]
        if (final_side := self.get_final_side(post)) != side:
            details.append(f"ended {final_side}")
        if (response_count := len(self.state.get_responses(post.id))) > 1:
            details.append(f"{response_count} responses")
        if is_user_post(post):
            details.append("written by the user")
        if post.kind == "dm":
            details.append(f"private message to {self._get_recipient_name(post)}")
        if include_links:
            details.append(f"round {post.round}")
            if post.parent_id:
                details.append(f"answers {post.parent_id}")
            if objection_ids := self._objection_ids_by_post.get(post.id):
                details.append(f"raises {' '.join(objection_ids)}")
        text = collapse_whitespace(post.content)
        if truncate:
            text = truncate_text(text, _MAX_POST_CHARACTERS)
        return f"[{post.id}] {self.get_author_name(post)} ({', '.join(details)}): {text}"

    def _get_recipient_name(self, message: Action) -> str:
        return self.handles.get(message.target_id, message.target_id)

    def _compute_figures(self) -> list[Figure]:
        figures = compute_figures(self.state)
        if self.public_view and self.public_view.calibration.gives_numbers:
            against, _, in_favor = self.public_view.overall
            for key, share in (("public_for", in_favor), ("public_against", against)):
                figures.append(Figure(f"fig-{len(figures) + 1}", key, f"{share:.0%}"))
        return figures + compute_event_figures(self.state, len(figures) + 1)

    def _build_sources(self, labels: ReportLabels) -> list[CitableSource]:
        sources = [self._build_post_source(post, labels) for post in self.posts_and_messages]
        for passage in self.passages:
            label = ", ".join(passage.sources) or labels.format_text("announcement")
            sources.append(CitableSource(passage.id, label, passage.content))
        for figure in self.figures:
            label = labels.format_text(figure.key)
            sources.append(CitableSource(figure.id, label, figure.value, figure_key=figure.key))
        for event in self.events:
            label = labels.format_text("event", n=event.played_in or event.round)
            note = labels.format_text("hypothetical")
            sources.append(CitableSource(event.id, label, event.event, note=note))
        return sources

    def _build_post_source(self, post: Action, labels: ReportLabels) -> CitableSource:
        author_name = self.get_author_name(post)
        side = self.get_author_side(post)
        final_side = self.get_final_side(post)
        byline = author_name
        notes = [labels.format_text("user_written")] if is_user_post(post) else []
        if post.kind == "dm":
            byline += f" → {self._get_recipient_name(post)}"
            notes.append(labels.format_text("private_message"))
        label = f"{byline}, {labels.format_text('round', n=post.round)}"
        if side != final_side:
            side_change = labels.format_text(
                "changed_side",
                then=labels.format_text(side).lower(),
                end=labels.format_text(final_side).lower(),
            )
            label += f" ({side_change})"
        return CitableSource(
            id=post.id,
            label=label,
            text=post.content,
            speaker=author_name,
            side=side,
            round=post.round,
            note=", ".join(notes),
        )

    def _list_exempt_texts(self, labels: ReportLabels) -> list[str]:
        """Return the texts whose numbers need no citation."""
        meta = self.state.meta
        round_names = [
            f"round {round_number}, {labels.format_text('round', n=round_number)}"
            for round_number in self.state.rounds
        ]
        return [
            *(passage.content for passage in self.passages),
            meta.prediction_question,
            meta.scenario.name,
            *self.criteria,
            *round_names,
            "" if self.passages else meta.announcement,
        ]

    def _build_speaker(self, agent_id: str) -> Speaker:
        state = self.state
        round_numbers = (0, *(turn.round for turn in state.get_turns(agent_id)))
        stances = [state.get_stance(agent_id, round_number) for round_number in round_numbers]
        return Speaker(
            self.handles[agent_id],
            frozenset(map(get_side, stances)),
            frozenset(round(stance, decimals) for stance in stances for decimals in (1, 2)),
            is_person=state.personas[agent_id].type.lower() == "person",
        )
