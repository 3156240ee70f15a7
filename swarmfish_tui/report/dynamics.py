"""Computed evidence for the findings: uptake by round, side changes and the announcer's posts."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from swarmfish_tui.analysis.figures import sample_evenly
from swarmfish_tui.analysis.objection_queries import is_raised_after_event
from swarmfish_tui.analysis.sentence_check import CitableSource
from swarmfish_tui.domain.actions import Action
from swarmfish_tui.domain.announcer import find_announcer
from swarmfish_tui.domain.objections import Objection
from swarmfish_tui.domain.stance import Side, get_side
from swarmfish_tui.domain.uptake import compute_uptake
from swarmfish_tui.report.evidence import ReportEvidence
from swarmfish_tui.report.labels import ReportLabels
from swarmfish_tui.util.text import collapse_whitespace, truncate_text

_MAX_UPTAKE_ROUNDS = 5
_MAX_SIDE_CHANGES = 40
_MAX_ANNOUNCER_POSTS = 20
_MAX_LISTED_RESPONSES = 8
_MAX_LABEL_CHARACTERS = 100
_MIN_SPREAD_AGENT_COUNT = 2
_MIN_STANCE_STEP = 0.1
_STANCE_DECIMALS = 6
_SIDE_ORDER: dict[Side, int] = {"against": 0, "undecided": 1, "for": 2}
_NEGATIVE_REACTIONS = ("disagree", "anger", "concern")


@dataclass(frozen=True, kw_only=True)
class SideChange:
    turn: Action
    """The action in which the agent stated its new stance."""
    old_side: Side
    new_side: Side

    @property
    def is_loss_of_support(self) -> bool:
        return _SIDE_ORDER[self.new_side] < _SIDE_ORDER[self.old_side]


class RunDynamics:
    """Prompt lines about how a run developed. Their counts are registered as citable figures."""

    def __init__(self, evidence: ReportEvidence, labels: ReportLabels) -> None:
        self._evidence = evidence
        self._state = evidence.state
        self._labels = labels
        self.objections = self._state.objections.open_objections
        self._objection_action_ids = {key for item in self.objections for key in item.action_ids}
        side_changes = self._find_side_changes()
        announcer_posts = self._find_announcer_posts()
        self.objection_lines = [self._format_objection(item) for item in self.objections]
        self.side_change_lines = [self._format_side_change(change) for change in side_changes]
        self.announcer_lines = [self._format_announcer_post(post) for post in announcer_posts]
        self.key_posts = [
            post
            for turn in (*(change.turn for change in side_changes), *announcer_posts)
            for post in (self._state.actions.get(turn.parent_id or ""), turn)
            if post and post.id in evidence.checker.sources
        ]
        """The posts that the side changes and the announcer's lines depend on."""
        self.has_spread = any(
            compute_uptake(self._state, item).agent_count >= _MIN_SPREAD_AGENT_COUNT
            for item in self.objections
        )
        self.has_lost_support = any(change.is_loss_of_support for change in side_changes)
        self.has_contested_defense = any(
            self._is_negative_response(response)
            for post in announcer_posts
            for response in self._state.get_responses(post.id)
        )

    def _register_figure(
        self, figure_id: str, agent_count: int, label_key: str, **values: object
    ) -> str:
        """Make a count of the cast citable, and return its slot and value.

        `figure_id` must not depend on rank: a resumed report cites it after the list is edited.
        """
        source = CitableSource(
            id=figure_id,
            label=self._labels.format_text(label_key, **values),
            text=f"{agent_count}/{len(self._state.personas)}",
            figure_key=label_key,
        )
        self._evidence.checker.sources[source.id] = source
        return f"{{{source.id}}} {source.text}"

    def _format_objection(self, objection: Objection) -> str:
        details: list[str] = [objection.severity, objection.kind]
        if isinstance(objection.origin, int):
            details.append(f"first raised in round {objection.origin}")
        if is_raised_after_event(self._state, objection):
            details.append("after a hypothetical event")
        line = f"{objection.id} ({', '.join(details)}) {objection.text}"
        if objection.who:
            line += f" Who: {objection.who}."
        if objection.remedy:
            line += f" Would satisfy them: {objection.remedy}"
        uptake_text = ", ".join(self._format_uptake(objection)) or "nobody"
        return collapse_whitespace(f"{line} Taken up by: {uptake_text}.")

    def _format_uptake(self, objection: Objection) -> Iterator[str]:
        """Yield the cumulative agent count after the rounds in which it grew."""
        state = self._state
        actions = compute_uptake(state, objection).actions
        responses = [response for item in actions for response in state.get_responses(item.id)]
        first_rounds_by_count: dict[int, int] = {}
        for round_number in sorted({action.round for action in (*actions, *responses)}):
            agent_count = compute_uptake(state, objection, round_number).agent_count
            first_rounds_by_count.setdefault(agent_count, round_number)
        text = truncate_text(collapse_whitespace(objection.text), _MAX_LABEL_CHARACTERS)
        for agent_count in sample_evenly(list(first_rounds_by_count), _MAX_UPTAKE_ROUNDS):
            round_number = first_rounds_by_count[agent_count]
            figure_id = f"fig-{objection.number}-{round_number}"
            figure = self._register_figure(
                figure_id, agent_count, "uptake_figure", text=text, n=round_number
            )
            yield f"{figure} by round {round_number}"

    def _find_side_changes(self) -> list[SideChange]:
        """Return the side changes in round order. Losses of support have priority at the limit."""
        changes = []
        for agent_id in self._state.personas:
            turns = [
                turn for turn in self._state.get_turns(agent_id) if turn.stated_stance is not None
            ]
            stances = [self._state.get_stance(agent_id, 0), *(turn.stated_stance for turn in turns)]
            sides = [get_side(stance or 0.0) for stance in stances]
            changes += [
                SideChange(turn=turn, old_side=old_side, new_side=new_side)
                for turn, (old_side, new_side) in zip(turns, pairwise(sides), strict=True)
                if old_side != new_side
            ]
        changes.sort(key=lambda change: not change.is_loss_of_support)
        return sorted(changes[:_MAX_SIDE_CHANGES], key=lambda change: change.turn.round)

    def _format_side_change(self, change: SideChange) -> str:
        evidence = self._evidence
        turn = change.turn
        parts = [
            f"Round {turn.round}: {evidence.get_author_name(turn)} went from {change.old_side} "
            f"to {change.new_side}"
        ]
        if turn.id in evidence.checker.sources:
            parts.append(f"in [{turn.id}]")
        if parent := self._state.actions.get(turn.parent_id or ""):
            parts.append(f"responding to [{parent.id}] by {evidence.get_author_name(parent)}")
        parts += [
            f"after receiving [{action.id}] from {evidence.get_author_name(action)}"
            for action in self._state.addressed.get(turn.agent_id, [])
            if action.round == turn.round - 1 and action is not parent
            if action.id in evidence.checker.sources
        ][:_MAX_LISTED_RESPONSES]
        parts += [
            f"after the hypothetical [{event.id}]"
            for event in self._state.rounds[turn.round].events
        ]
        return ", ".join(parts)

    def _find_announcer_posts(self) -> list[Action]:
        """Return the announcer's most answered posts, in round order."""
        announcer = find_announcer(self._state)
        if announcer is None:
            return []
        posts = [post for post in self._evidence.posts if post.agent_id == announcer.agent_id]
        return sorted(posts[:_MAX_ANNOUNCER_POSTS], key=lambda post: post.round)

    def _format_announcer_post(self, post: Action) -> str:
        author_name = self._evidence.get_author_name(post)
        line = f"Round {post.round}: [{post.id}] by {author_name}."
        responses = [
            response
            for response in self._state.get_responses(post.id)
            if response.agent_id != post.agent_id
        ]
        if not responses:
            return f"{line} No response."
        negative_responses = list(filter(self._is_negative_response, responses))
        agent_count = len({response.agent_id for response in negative_responses})
        figure_id = f"fig-0-{post.id.removeprefix('act-')}"  # No objection has the number 0.
        figure = self._register_figure(
            figure_id, agent_count, "negative_response_figure", name=author_name, n=post.round
        )
        responses.sort(key=lambda response: not self._is_negative_response(response))
        descriptions = "; ".join(map(self._format_response, responses[:_MAX_LISTED_RESPONSES]))
        return f"{line} Responded negatively: {figure}. Responses: {descriptions}."

    def _format_response(self, response: Action) -> str:
        text = self._evidence.get_author_name(response)
        if response.kind == "react":
            text += f" reacted with {collapse_whitespace(response.content)}"
        elif response.id in self._evidence.checker.sources:
            text += f" in [{response.id}]"
        step = self._compute_stance_step(response)
        if abs(step) >= _MIN_STANCE_STEP:
            text += f", stance {'rose' if step > 0 else 'fell'}"
        return text

    def _is_negative_response(self, response: Action) -> bool:
        """Return whether `response` raises an objection, reacts negatively or lowers a stance."""
        return (
            response.id in self._objection_action_ids
            or (response.kind == "react" and response.content in _NEGATIVE_REACTIONS)
            or self._compute_stance_step(response) <= -_MIN_STANCE_STEP
        )

    def _compute_stance_step(self, turn: Action) -> float:
        stance_before = self._state.get_stance(turn.agent_id, turn.round - 1)
        stance_after = self._state.get_stance(turn.agent_id, turn.round)
        return round(stance_after - stance_before, _STANCE_DECIMALS)
