"""Planning a cohort's turns: their order, and each agent's action type and target."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass

from swarmfish_tui.domain.actions import Action, ActionKind
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.persona_briefs import shorten_text
from swarmfish_tui.domain.stance import Side, get_side
from swarmfish_tui.simulation.action_options import ActionOption
from swarmfish_tui.simulation.round_context import RoundContext
from swarmfish_tui.simulation.speakers import find_unvoiced_concern, is_press
from swarmfish_tui.simulation.transcript import format_post_reference
from swarmfish_tui.simulation.turn_templates import TurnTemplate, choose_turn_template
from swarmfish_tui.simulation.views import TurnPlanView
from swarmfish_tui.util.containers import interleave_round_robin

_MAX_PASS_PROBABILITY = 0.12
# An agent does not answer a post that it answered in one of this many latest turns.
_ANSWERED_POST_MEMORY_TURNS = 3
_EXHAUSTED_WEIGHT_DIVISOR = 100
_WEIGHT_EPSILON = 1e-9
_BASE_AFFINITY = 0.02
_ADDRESSED_FACTOR = 10
_LATEST_ROUND_FACTOR = 3
_OPENING_REPLY_PROBABILITY = 0.15
_MAX_QUOTE_LENGTH = 300
_MAX_MOTIVE_LENGTH = 120


@dataclass(kw_only=True)
class TurnPlan:
    """One agent's planned turn. A standard model may depart from it; a small model may not."""

    persona: Persona
    handle: str
    stance: float
    option: ActionOption | None = None
    """None if the agent passes."""
    target_handle: str = ""
    """The agent that it answers or writes to."""
    agrees_with_target: bool = False
    target_post: Action | None = None
    """The earlier post that it answers. None if it answers the turn just before its own."""
    template: TurnTemplate | None = None
    concern: str = ""
    """One of its concerns that it has yet to raise."""
    concern_number: int = 0
    previous_motive: str = ""

    @property
    def kind(self) -> ActionKind | None:
        return self.option.kind if self.option else None

    @property
    def side(self) -> Side:
        return get_side(self.stance)

    def to_view(self) -> TurnPlanView:
        post = self.target_post
        return TurnPlanView(
            persona=self.persona,
            handle=self.handle,
            stance=self.stance,
            move=self.option,
            kind=self.kind,
            other=self.target_handle,
            agrees=self.agrees_with_target,
            post=post,
            angle=self.template,
            reference=format_post_reference(post.id) if post else "",
            quote=shorten_text(post.content, _MAX_QUOTE_LENGTH) if post else "",
            concern=self.concern,
            concern_number=self.concern_number,
            motive=shorten_text(self.previous_motive, _MAX_MOTIVE_LENGTH),
        )


class TurnPlanner:
    """The planner of one call. It samples action types by weight, and targets by disagreement."""

    def __init__(
        self, round_context: RoundContext, posts: list[Action], rng: random.Random
    ) -> None:
        self._round = round_context
        self._posts = [post for post in posts if post.agent_id in round_context.handles]
        self._rng = rng
        self._plans: list[TurnPlan] = []

    def plan_turns(self, cohort: list[Persona]) -> list[TurnPlan]:
        """Return a plan for each agent of `cohort`, in speaking order."""
        for persona in self._order_speakers(cohort):
            plan = self._create_plan(persona)
            if not self._should_pass(plan):
                self._assign_action(plan, len(cohort))
                used_templates = [other.template for other in self._plans]
                situation = self._classify_situation(plan)
                plan.template = choose_turn_template(situation, used_templates, self._rng)
            self._plans.append(plan)
        return self._plans

    def _create_plan(self, persona: Persona) -> TurnPlan:
        state = self._round.state
        turns = state.get_turns(persona.agent_id)
        concerns = self._round.get_brief(persona).persona.concerns
        concern = find_unvoiced_concern(state, persona.agent_id, concerns)
        return TurnPlan(
            persona=persona,
            handle=self._round.handles[persona.agent_id],
            stance=self._round.stances[persona.agent_id],
            concern=concern,
            concern_number=concerns.index(concern) + 1 if concern else 0,
            previous_motive=turns[-1].thinking if turns else "",
        )

    def _order_speakers(self, cohort: list[Persona]) -> list[Persona]:
        """Shuffle `cohort` and alternate its sides, so that the next speaker tends to disagree."""
        personas_by_side: dict[Side, list[Persona]] = defaultdict(list)
        for persona in self._rng.sample(cohort, len(cohort)):
            personas_by_side[get_side(self._round.stances[persona.agent_id])].append(persona)
        return list(interleave_round_robin(personas_by_side.values()))

    def _should_pass(self, plan: TurnPlan) -> bool:
        """Draw whether the agent passes. The first speaker, and one that needs text, never do."""
        probability = _MAX_PASS_PROBABILITY * (1 - self._round.get_activity_weight(plan.persona))
        # Always draw, so that the later draws do not depend on the conditions below.
        if self._rng.random() >= probability:
            return False
        return bool(self._plans) and not self._needs_text(plan)

    def _needs_text(self, plan: TurnPlan) -> bool:
        """Return whether a pass or a one-word reaction would drop a point that the agent has."""
        persona = plan.persona
        return bool(
            self._round.events
            or plan.concern
            or not self._has_acted(persona)
            or is_press(persona)
            or self._round.feed.find_latest_received(persona.agent_id)
        )

    def _has_acted(self, persona: Persona) -> bool:
        return bool(self._round.state.get_turns(persona.agent_id))

    def _assign_action(self, plan: TurnPlan, cohort_size: int) -> None:
        posts = self._list_answerable_posts(plan.persona)
        preceding_post = None
        if self._plans and self._plans[-1].kind == "post":
            preceding_post = self._plans[-1]
        kinds = {"post"}
        if (posts or preceding_post) and self._can_respond():
            kinds.add("reply")
            if posts and self._has_acted(plan.persona):
                kinds |= {"share", "dm"}
                if not self._needs_text(plan):
                    kinds.add("react")
        plan.option = self._choose_option(kinds, cohort_size)
        if plan.kind == "post":
            return
        if preceding_post and plan.kind == "reply" and (not posts or self._round.events):
            target_id = preceding_post.persona.agent_id
        else:
            plan.target_post = self._choose_target(plan, posts)
            target_id = plan.target_post.agent_id
        plan.target_handle = self._round.handles[target_id]
        plan.agrees_with_target = plan.side == get_side(self._round.stances[target_id])

    def _can_respond(self) -> bool:
        """Draw whether the next turn may respond to a post, instead of starting a thread."""
        if self._round.events and not self._plans:
            return False  # The first speaker posts about the event.
        if self._round.round_number == 1 and not self._round.user_actions:
            return self._rng.random() < _OPENING_REPLY_PROBABILITY
        return True

    def _choose_target(self, plan: TurnPlan, posts: list[Action]) -> Action:
        """Draw a side, then one of its least targeted posts, so that responses spread."""
        weights = {post.id: self._compute_target_weight(plan, post) for post in posts}
        sides = {post.id: get_side(self._round.stances[post.agent_id]) for post in posts}
        (side,) = self._rng.choices(list(sides.values()), list(weights.values()))
        candidates = [post for post in posts if sides[post.id] == side]
        target_counts = Counter(other.target_post.id for other in self._plans if other.target_post)
        min_count = min(target_counts[post.id] for post in candidates)
        candidates = [post for post in candidates if target_counts[post.id] == min_count]
        return self._rng.choices(candidates, [weights[post.id] for post in candidates])[0]

    def _list_answerable_posts(self, persona: Persona) -> list[Action]:
        recent_turns = self._round.state.get_turns(persona.agent_id)[-_ANSWERED_POST_MEMORY_TURNS:]
        answered_ids = {turn.parent_id for turn in recent_turns}
        return [
            post
            for post in self._posts
            if post.agent_id != persona.agent_id and post.id not in answered_ids
        ]

    def _choose_option(self, kinds: set[str], cohort_size: int) -> ActionOption:
        """Sample by each option's unused quota, so that even a small cohort gets the mix."""
        options = [item for item in self._round.action_options.values() if item.kind in kinds]
        total_weight = sum(option.weight for option in options) or 1
        weights = []
        for option in options:
            assigned_count = sum(plan.option is option for plan in self._plans)
            unused_quota = option.weight / total_weight * cohort_size - assigned_count
            min_weight = option.weight / _EXHAUSTED_WEIGHT_DIVISOR
            weights.append(max(unused_quota, min_weight) + _WEIGHT_EPSILON)
        return self._rng.choices(options, weights)[0]

    def _compute_target_weight(self, plan: TurnPlan, post: Action) -> float:
        """Weight `post` as a target: replies and reactions seek opponents, other kinds allies."""
        distance = abs(plan.stance - self._round.stances[post.agent_id])
        affinity = distance if plan.kind in ("reply", "react") else max(0, 1 - distance)
        weight = _BASE_AFFINITY + affinity**2
        if post.target_id == plan.persona.agent_id:
            weight *= _ADDRESSED_FACTOR
        if post.round >= self._round.state.last_round:
            weight *= _LATEST_ROUND_FACTOR
        return weight * (1 + self._round.feed.relative_engagement.get(post.id, 0))

    def _classify_situation(self, plan: TurnPlan) -> str:
        """Return the key of the turn templates that suit `plan`."""
        if plan.kind == "dm":
            return "dm"
        if plan.kind != "post":
            return f"back, {plan.side}" if plan.agrees_with_target else f"rebut, {plan.side}"
        if self._round.events:
            return "news"
        return plan.side if self._has_acted(plan.persona) else f"first, {plan.side}"
