"""Generating one cohort's turns in one round: one call, then more for any turns that it missed."""

from swarmfish_tui.domain.actions import Action
from swarmfish_tui.domain.events import Notice
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.simulation.action_stream import ActionPublisher, TurnStreamListener
from swarmfish_tui.simulation.activation import create_rng
from swarmfish_tui.simulation.replies import TurnListReply
from swarmfish_tui.simulation.round_context import RoundContext
from swarmfish_tui.simulation.strategies import select_turn_strategy
from swarmfish_tui.simulation.transcript import count_action_tokens, format_action
from swarmfish_tui.simulation.turn_planning import TurnPlan, TurnPlanner
from swarmfish_tui.simulation.turn_validation import TurnValidator
from swarmfish_tui.util.text import count_tokens, format_count

_INSTRUCTION_TOKENS = 900
_MIN_FEED_TOKENS_PER_AGENT = 120
_BASE_REPLY_TOKENS = 50
_MAX_ATTEMPTS_PER_REPEAT = 2
_MAX_REPORTED_ERRORS = 3
_MIN_SHRINK_TOKENS = 50


def get_max_cohort_size(profile: ModelProfile, round_context: RoundContext) -> int:
    """Return `agents_per_call`, reduced if the context or `prompt_tokens` cannot fit that many."""
    settings = round_context.config.simulation
    strategy = select_turn_strategy(profile)
    # `context_tokens_per_agent` already allows for an announcement of a fifth of the context.
    announcement_tokens = count_tokens(round_context.state.meta.announcement)
    excess_tokens = max(0, announcement_tokens - profile.context_tokens // 5)
    available_tokens = profile.context_tokens - excess_tokens - strategy.reserved_context_tokens
    context_limit = available_tokens // strategy.context_tokens_per_agent
    prompt_tokens_per_agent = round_context.mean_brief_tokens + _MIN_FEED_TOKENS_PER_AGENT
    prompt_limit = (settings.prompt_tokens - _INSTRUCTION_TOKENS) // prompt_tokens_per_agent
    return max(1, min(settings.agents_per_call, context_limit, prompt_limit))


class Cohort:
    """The agents whose turns in one round are written by one call."""

    def __init__(
        self,
        context: EngineContext,
        round_context: RoundContext,
        *,
        members: list[Persona],
        profile: ModelProfile,
        pool_index: int,
    ) -> None:
        self.actions: list[Action] = []
        """The accepted turns."""
        self.publisher = ActionPublisher(round_context.round_number, context.emit_event)
        self._context = context
        self._round = round_context
        self._members = members
        self._member_ids = [member.agent_id for member in members]
        self._profile = profile
        self._strategy = select_turn_strategy(profile)
        self._llm = context.llm.bind_pool_member(pool_index)
        max_prompt_tokens = min(context.config.simulation.prompt_tokens, profile.context_tokens)
        self._feed_tokens = min(max_prompt_tokens // 2, profile.limits.feed_tokens)
        self._visible_actions: list[Action] = []
        self._call_count = 0
        self._rejection_reason = ""

    async def generate_turns(self) -> None:
        """Request turns until every member has one in `actions`."""
        self._visible_actions = self._select_visible_actions(self._feed_tokens)
        pending_members = self._members
        attempt = 0
        while pending_members:
            attempt += 1
            validator = await self._request_turns(pending_members)
            self.actions += validator.accepted_actions
            if attempt >= _MAX_ATTEMPTS_PER_REPEAT:
                for plan in validator.repeated_plans:
                    self._emit_notice(f"{plan.handle} only repeated earlier words, and sits out.")
                    self.actions.append(self._round.create_empty_action(plan.persona))
            self.publisher.replace_actions(self.actions)
            done_ids = {action.agent_id for action in self.actions}
            pending_members = [
                member for member in self._members if member.agent_id not in done_ids
            ]
            if pending_members:
                turn_count = format_count(len(pending_members), "turn")
                self._emit_notice(
                    f"Round {self._round.round_number}: asking again for {turn_count}."
                )

    async def regenerate_turns(self, reason: str) -> None:
        """Withdraw every turn and request new ones, telling the model `reason`."""
        self._rejection_reason = reason
        self.actions = []
        self.publisher.replace_actions([], reason)
        await self.generate_turns()

    def discard_turns(self, action_ids: set[str], reason: str) -> None:
        """Replace the turns in `action_ids`, and the turns that answer them, with passes."""
        discarded_ids = set(action_ids)
        for index, action in enumerate(self.actions):
            if action.id in discarded_ids or action.parent_id in discarded_ids:
                discarded_ids.add(action.id)
                persona = self._round.state.personas[action.agent_id]
                self.actions[index] = self._round.create_empty_action(persona)
        self.publisher.replace_actions(self.actions, reason)

    async def _request_turns(self, members: list[Persona]) -> TurnValidator:
        """Plan and request the turns of `members`. Return the validator that holds the result."""
        round_context = self._round
        round_number = round_context.round_number
        self._call_count += 1
        posts = [action for action in self._visible_actions if action.is_post]
        posts += self._list_current_posts()
        purpose = ("cues", round_number, self._member_ids, self._call_count)
        rng = create_rng(round_context.state, *purpose)
        plans = TurnPlanner(round_context, posts, rng).plan_turns(members)

        def create_validator() -> TurnValidator:
            return TurnValidator(
                round_context, self._strategy, plans=plans, earlier_actions=self.actions
            )

        def validate_reply(reply: TurnListReply) -> TurnValidator:
            validator = create_validator()
            for turn in reply.actions:
                validator.validate_turn(turn)
            if not validator.accepted_actions and not validator.repeated_plans:
                errors = validator.errors[:_MAX_REPORTED_ERRORS]
                raise ValueError("; ".join(errors) or "`actions` is empty")
            return validator

        def constrain_schema(schema: SchemaConstraints) -> None:
            self._strategy.constrain_turns(
                schema["actions"], plans, round_context=round_context, posts=posts
            )

        members_key = compute_fingerprint(sorted(member.agent_id for member in members))
        turn_tokens = len(plans) * self._profile.limits.tokens_per_turn
        call = ModelCall(
            step=f"round-{round_number}/play/{members_key}-{self._call_count}",
            role="simulation",
            reply_type=TurnListReply,
            prompt=lambda token_budget: self._build_prompt(plans, token_budget),
            max_tokens=_BASE_REPLY_TOKENS + turn_tokens + self._strategy.long_turn_tokens,
            constrain_schema=constrain_schema,
            validate_reply=validate_reply,
            list_key="actions",
            is_creative=True,
            listener=TurnStreamListener(self.publisher, self.actions, create_validator),
        )
        result = await self._llm.request_result(call)
        validator = validate_reply(result.value)
        for action in validator.accepted_actions:
            action.model = result.model
        return validator

    def _build_prompt(self, plans: list[TurnPlan], token_budget: int) -> Prompt:
        """Render the round prompt, shrinking the history until it fits `token_budget`."""
        round_context = self._round
        handles = round_context.handles
        include_ids = self._strategy.includes_post_ids
        # The announcement is a cached prefix, so it does not count toward `prompt_tokens`.
        announcement_tokens = count_tokens(round_context.state.meta.announcement)
        max_tokens = round_context.config.simulation.prompt_tokens + announcement_tokens
        token_budget = min(token_budget, max_tokens)
        variables = {
            "stage": round_context.view,
            "briefs": [
                (handles[persona.agent_id], round_context.get_brief(persona))
                for persona in self._list_briefed_agents()
            ],
            "concessions": self._list_concessions(),
            "rejection": self._rejection_reason,
            "so_far": [
                format_action(post, handles, include_ids=include_ids)
                for post in self._list_current_posts()
            ],
            "cues": [(plan.to_view(), self._get_previous_turn(plan.persona)) for plan in plans],
        }
        visible_actions = self._visible_actions
        history_tokens = token_budget // 3
        while True:
            history = round_context.feed.build_history(
                [plan.persona.agent_id for plan in plans],
                visible_actions,
                token_budget=history_tokens,
                include_ids=include_ids,
                max_threads=self._profile.limits.max_active_threads,
            )
            prompt = self._context.render_prompt(
                "round-prompt.md", self._profile, history=history, **variables
            )
            excess_tokens = prompt.token_count - token_budget
            if excess_tokens <= 0 or not (visible_actions or history_tokens):
                return prompt
            if visible_actions:
                feed_tokens = sum(map(count_action_tokens, visible_actions))
                feed_tokens -= max(_MIN_SHRINK_TOKENS, excess_tokens)
                visible_actions = self._select_visible_actions(feed_tokens)
            history_tokens = history_tokens * 3 // 4 if history_tokens > _MIN_SHRINK_TOKENS else 0

    def _select_visible_actions(self, token_budget: int) -> list[Action]:
        rng = create_rng(self._round.state, "feed", self._round.round_number, self._member_ids)
        return self._round.feed.select_visible_actions(self._member_ids, token_budget, rng)

    def _list_current_posts(self) -> list[Action]:
        """Return the posts of this round that the cohort can see: the user's and its own."""
        return [action for action in (*self._round.user_actions, *self.actions) if action.is_post]

    def _list_briefed_agents(self) -> list[Persona]:
        """Return the whole cast if it fits one call, so that the cached prefix never changes."""
        state = self._round.state
        max_size = get_max_cohort_size(self._profile, self._round)
        return list(state.personas.values()) if len(state.personas) <= max_size else self._members

    def _list_concessions(self) -> list[str]:
        """Return the concessions if the announcer is the only member, and otherwise none."""
        announcer = self._round.announcer
        if announcer and self._member_ids == [announcer.agent_id]:
            return self._round.config.simulation.concessions
        return []

    def _get_previous_turn(self, persona: Persona) -> Action | None:
        turns = self._round.state.get_turns(persona.agent_id)
        return turns[-1] if turns else None

    def _emit_notice(self, message: str) -> None:
        self._context.emit_event(Notice(message))
