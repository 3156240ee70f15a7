"""Choosing the cast from the stakeholders that the seed names and those that it only affects."""

import random
from itertools import cycle

from swarmfish_tui.casting.audience import (
    CommenterNames,
    find_closest_comments,
    format_comments,
    list_objectors,
)
from swarmfish_tui.casting.entity_resolution import EntityResolver, clean_name, normalize_name
from swarmfish_tui.casting.replies import StakeholderListReply, StakeholderReply
from swarmfish_tui.casting.roster import CastRoster, CastSlot
from swarmfish_tui.casting.strategies import select_casting_strategy
from swarmfish_tui.domain.errors import InvalidReplyError
from swarmfish_tui.domain.events import Progress
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.util.concurrency import gather_with_limit

_MAX_ATTEMPTS = 3
_MAX_LISTED_NAMES = 20
_HISTORY_BUDGET_DIVISOR = 4
_PROMPT_TOKENS_PER_ENTITY = 80
_BASE_REPLY_TOKENS = 100
_REPLY_TOKENS_PER_STAKEHOLDER = 90
# Each call draws traits and initials, so that concurrent calls invent different people.
_VARIATIONS_PER_CALL = 3
_INITIALS = "ABCDEFGHJKLMNOPRSTVWYZ"
_TRAITS = (
    "young and new to this",
    "older and long established",
    "short of money",
    "well off",
    "far from any city",
    "in a large city",
    "expert",
    "barely following the news",
    "responsible for other people",
    "let down before",
    "at odds with their own group",
)


async def choose_cast(context: EngineContext, resolver: EntityResolver) -> list[CastSlot]:
    """Choose the principal stakeholders, then fill a larger cast with members of their groups."""
    context.emit_event(Progress("stakeholders", "Working out who cares"))
    profile = await context.llm.get_profile("persona_generation")
    settings = context.config.simulation
    roster = CastRoster(resolver)
    selector = _StakeholderSelector(context, roster, profile)
    max_principals = min(
        settings.max_agents, max(len(roster.hinted_actors), profile.limits.max_principals)
    )
    await selector.add_principals(min(settings.min_agents, max_principals), max_principals)
    is_large_cast = settings.max_agents > max_principals
    target_size = settings.max_agents if is_large_cast else settings.min_agents
    if 0 < roster.size < target_size:
        await selector.add_members(target_size)
    if roster.size < settings.min_agents:
        raise InvalidReplyError(
            f"{profile.name} found {roster.size} stakeholders, too few for "
            f"simulation.min_agents={settings.min_agents}. "
            "Lower simulation.min_agents, or add entity_hints to a scenario."
        )
    return roster.list_slots()


class _StakeholderSelector:
    """The model calls that fill a roster."""

    def __init__(self, context: EngineContext, roster: CastRoster, profile: ModelProfile) -> None:
        self._context = context
        self._roster = roster
        self._profile = profile
        self._strategy = select_casting_strategy(profile)
        self._history = context.store.history.read_records()
        self._commenter_names = CommenterNames(self._history, context.state.meta.announcement)

    async def add_principals(self, min_count: int, max_count: int) -> None:
        """Add the hinted entities and the model's choices, then named ones up to `min_count`."""
        roster = self._roster
        hinted = roster.hinted_actors[:max_count]
        self._strategy.assign_initial_slots(roster, self._context.state.meta.announcer, max_count)
        if roster.size >= max_count:
            return
        for attempt in range(_MAX_ATTEMPTS):
            stakeholders = await self._request_stakeholders(
                f"principals-{attempt}",
                min_count=max(1, min_count - roster.size),
                max_count=max_count - roster.size,
            )
            for stakeholder in stakeholders:
                entity = roster.resolver.find_entity(stakeholder.name, stakeholder.type)
                reserved_count = sum(
                    other is not entity and other.id not in roster.slots for other in hinted
                )
                if roster.size + reserved_count < max_count and normalize_name(stakeholder.name):
                    entity = entity or roster.create_entity(stakeholder)
                    roster.add_slot(CastSlot.from_stakeholder(entity, stakeholder))
            roster.fill_slots(hinted, max_count)
            if roster.size >= min_count:
                return
        roster.fill_slots(roster.named_actors, min_count)

    async def add_members(self, target_size: int) -> None:
        """Add individuals who belong to the principals' groups, in concurrent calls."""
        roster = self._roster
        principals = list(roster.slots.values())
        groups = [slot for slot in principals if slot.entity.type != "person"] or principals
        batch_size = self._profile.limits.members_per_call
        for attempt in range(_MAX_ATTEMPTS):
            missing_count = target_size - roster.size
            counts = [
                min(batch_size, missing_count - start)
                for start in range(0, missing_count, batch_size)
            ]
            batches = list(zip(cycle(groups), counts))
            requests = (
                self._request_stakeholders(
                    f"members-{attempt}-{index}", min_count=count, max_count=count, group=group
                )
                for index, (group, count) in enumerate(batches)
            )
            replies = await gather_with_limit(requests, self._context.config.limits.concurrency)
            for (group, count), stakeholders in zip(batches, replies, strict=True):
                for stakeholder in stakeholders[:count]:
                    entity = roster.create_entity(stakeholder)
                    entity.attributes["member_of"] = group.entity.id
                    roster.add_slot(CastSlot.from_stakeholder(entity, stakeholder))

    async def _request_stakeholders(
        self, step: str, *, min_count: int, max_count: int, group: CastSlot | None = None
    ) -> list[StakeholderReply]:
        roster = self._roster
        resolver = roster.resolver
        actor_types = self._context.state.ontology.actor_types
        min_count = self._strategy.get_min_stakeholders(min_count, max_count)
        cast_names = [slot.entity.name for slot in roster.slots.values()]
        context_names = [item.name for item in resolver.entities if not resolver.can_act(item)]
        rng = random.Random(compute_fingerprint(self._context.state.meta.seed, step))
        traits = rng.sample(_TRAITS, _VARIATIONS_PER_CALL)
        initials = rng.sample(_INITIALS, _VARIATIONS_PER_CALL)

        needs_speaker = not (
            group or self._context.state.meta.announcer or self._strategy.is_small_model
        )

        def build_prompt(token_budget: int) -> Prompt:
            max_named = min(
                self._profile.limits.max_listed_entities, token_budget // _PROMPT_TOKENS_PER_ENTITY
            )
            return self._context.render_prompt(
                "stakeholders.md",
                self._profile,
                named=roster.named_actors[:max_named],
                things=context_names[:_MAX_LISTED_NAMES],
                actor_types=actor_types,
                already=cast_names[:_MAX_LISTED_NAMES],
                least=min_count,
                most=max_count,
                group=group,
                angles=traits,
                initials=initials,
                needs_speaker=needs_speaker,
                objectors=list_objectors(self._context.state.objections),
                history=self._select_history(group, token_budget // _HISTORY_BUDGET_DIVISOR),
            )

        def constrain_schema(schema: SchemaConstraints) -> None:
            if not needs_speaker:
                schema.drop_fields("speaker")
            items = schema["stakeholders"].limit_count(min_count, max_count)
            items["type"].limit_values(actor_types)
            positions = range(len(cast_names), len(cast_names) + max_count)
            self._strategy.constrain_stakeholders(items, actor_types, positions)

        call = ModelCall(
            step=f"casting/{step}",
            role="persona_generation",
            reply_type=StakeholderListReply,
            prompt=build_prompt,
            max_tokens=_BASE_REPLY_TOKENS + _REPLY_TOKENS_PER_STAKEHOLDER * max_count,
            constrain_schema=constrain_schema,
            validate_reply=_validate_reply,
            list_key="stakeholders",
            is_creative=True,
        )
        reply = await self._context.llm.request_reply(call)
        stakeholders = [stakeholder for stakeholder in reply.stakeholders if stakeholder.name]
        self._strategy.normalize_stakeholders(stakeholders)
        for stakeholder in stakeholders:
            is_speaker = needs_speaker and stakeholder.name == reply.speaker
            if self._has_commenter_name(stakeholder):
                stakeholder.name = self._commenter_names.derive_name(stakeholder.role)
            if is_speaker:
                self._context.save_metadata(announcer=clean_name(stakeholder.name))
        return [stakeholder for stakeholder in stakeholders if stakeholder.name]

    def _select_history(self, group: CastSlot | None, token_budget: int) -> list[str]:
        """Return the most relevant comments or, for the members of `group`, those closest to it."""
        comments = self._history
        if group:
            query = f"{group.entity.name} {group.role}"
            comments = find_closest_comments(comments, query, self._strategy.max_persona_comments)
        return format_comments(comments, min(token_budget, self._profile.limits.history_tokens))

    def _has_commenter_name(self, stakeholder: StakeholderReply) -> bool:
        resolver = self._roster.resolver
        entity = resolver.find_entity(stakeholder.name, stakeholder.type)
        if entity and entity.origin != "inferred":  # The draft or the scenario names it.
            return False
        is_person = not stakeholder.type or resolver.is_person_type(stakeholder.type)
        return self._commenter_names.contains_name(stakeholder.name, is_person=is_person)


def _validate_reply(reply: StakeholderListReply) -> None:
    if not any(stakeholder.name for stakeholder in reply.stakeholders):
        raise ValueError("stakeholders is empty")
