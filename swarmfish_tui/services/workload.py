"""The model calls that `predict` is expected to make, with their typical sizes.

Sizes that depend on the model's tier come from `ModelLimits`. The others are averages in tokens.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import ceil

from swarmfish_tui.casting.background_check import MAX_BATCH_TOKENS
from swarmfish_tui.casting.strategies import select_casting_strategy
from swarmfish_tui.casting.token_budgets import ReadingPlan
from swarmfish_tui.config.models import Config, Role
from swarmfish_tui.domain.saved_cast import SavedCast
from swarmfish_tui.llm.pricing import estimate_search_input
from swarmfish_tui.llm.profile import ModelLimits, ModelProfile
from swarmfish_tui.objections.listing import FIRST_CALL_COUNT, MAX_LIST_CALLS
from swarmfish_tui.objections.matching import MAX_BATCH_SIZE
from swarmfish_tui.services.drafts import Draft
from swarmfish_tui.util.text import count_tokens

_BRIEF_TOKENS = 1_200
_TYPICAL_WORKER_COUNT = 6
_CHARACTERS_PER_TOKEN = 3.3
_WORKER_INSTRUCTION_TOKENS = 600
_WORKER_REPLY_TOKENS = 900
_SEARXNG_RESULT_TOKENS = 4_000
_LIST_INSTRUCTION_TOKENS = 720
_WELCOMED_TOKENS = 150
_OBJECTION_TEXT_TOKENS = 50
_OBJECTION_RECORD_TOKENS = 70
_NEW_OBJECTIONS_PER_ROUND = 1.5
_MATCH_INSTRUCTION_TOKENS = 600
_MATCH_TOKENS = 10
_ACTION_LABEL_TOKENS = 15
_CASTING_INSTRUCTION_TOKENS = 550
_PERSONA_INSTRUCTION_TOKENS = 850
_PERSONA_TOKENS = 480
_REACTION_TOKENS = 200
_STAKEHOLDER_TOKENS = 55
_TURN_TOKENS = 100
_SEGMENT_TOKENS = 40
_REPORT_FIXED_CALL_COUNT = 3


@dataclass(frozen=True, kw_only=True)
class ResearchScope:
    corpus_characters: int
    """0 for research on the web."""
    uses_searxng: bool


@dataclass(frozen=True, kw_only=True)
class HistoryScope:
    comment_count: int
    """The number of comments that are retrieved for the draft."""
    tokens_per_comment: float

    def count_tokens(self, max_comments: int | None = None) -> float:
        comment_count = self.comment_count if max_comments is None else max_comments
        return min(self.comment_count, comment_count) * self.tokens_per_comment


@dataclass(frozen=True, kw_only=True)
class CallGroup:
    """Similar calls. The token and search counts are those of one call."""

    role: Role
    call_count: int = 1
    sequential_count: int = 1
    """The calls on the critical path. It is 0 if the group overlaps with other work."""
    input_tokens: float
    output_tokens: float
    search_count: int = 0


@dataclass(frozen=True, kw_only=True)
class Workload:
    draft: Draft
    config: Config
    profiles: Mapping[Role, ModelProfile]
    history: HistoryScope
    saved_cast: SavedCast | None
    reading_plan: ReadingPlan
    chunk_tokens: int
    research: ResearchScope | None

    def list_call_groups(self) -> list[CallGroup]:
        return [
            *self._list_research_calls(),
            *self._list_background_calls(),
            *self._list_objection_calls(),
            *self._list_reading_calls(),
            *self._list_casting_calls(),
            *self._list_round_calls(),
            *self._list_matching_calls(),
            *self._list_public_calls(),
            *self._list_report_calls(),
            *self._list_variant_calls(),
        ]

    @property
    def agent_count(self) -> int:
        if self.saved_cast:
            return len(self.saved_cast.identities)
        return self.config.simulation.max_agents

    @property
    def _active_count(self) -> int:
        """The number of agents that act in a round."""
        limit = self.config.simulation.agents_per_round
        return self.agent_count if limit == "all" else min(self.agent_count, limit)

    @property
    def _final_objection_count(self) -> float:
        new_count = _NEW_OBJECTIONS_PER_ROUND * self.config.simulation.max_rounds
        first_count = self.profiles["objections"].limits.objection_count
        return first_count + min(new_count, first_count)

    @property
    def _given_segment_count(self) -> int:
        """The number of segments in the scenario or the saved cast."""
        saved_segments = self.saved_cast.segments if self.saved_cast else ()
        return len(self.draft.scenario.segments or saved_segments)

    @property
    def _segment_count(self) -> int:
        max_count = min(self.config.forecast.max_segments, self._limits.max_segments)
        return self._given_segment_count or max_count

    @property
    def _limits(self) -> ModelLimits:
        """The limits of the model that runs the rounds."""
        return self.profiles["simulation"].limits

    @property
    def _announcement_tokens(self) -> int:
        return self.reading_plan.prompt_tokens + (_BRIEF_TOKENS if self.research else 0)

    def _count_batches(self, call_count: int, max_concurrency: int | None = None) -> int:
        """Return how many batches of concurrent calls it takes to make `call_count` calls."""
        concurrency = min(self.config.limits.concurrency, self.config.limits.provider_concurrency)
        return ceil(call_count / min(concurrency, max_concurrency or concurrency))

    def _list_research_calls(self) -> Iterator[CallGroup]:
        if not self.research:
            return
        settings = self.config.research
        search_count = 0
        if characters := self.research.corpus_characters:
            if settings.rank != "off":
                characters = min(characters, settings.rank_chars)
            call_count = settings.workers or ceil(characters / settings.shard_chars)
            shard_tokens = characters / _CHARACTERS_PER_TOKEN / call_count
            input_tokens = shard_tokens + _WORKER_INSTRUCTION_TOKENS
        elif self.research.uses_searxng:
            call_count = (settings.workers or _TYPICAL_WORKER_COUNT) * settings.max_searches
            input_tokens = _SEARXNG_RESULT_TOKENS
        else:
            call_count = settings.workers or _TYPICAL_WORKER_COUNT
            search_count = settings.max_searches
            input_tokens = estimate_search_input(_WORKER_INSTRUCTION_TOKENS, search_count)
        call_count += ceil(call_count / 2) * (settings.rounds - 1)
        yield CallGroup(
            role="research_planner",
            call_count=settings.rounds,
            sequential_count=settings.rounds,
            input_tokens=900,
            output_tokens=300,
        )
        yield CallGroup(
            role="research_worker",
            call_count=call_count,
            sequential_count=self._count_batches(call_count),
            input_tokens=input_tokens,
            output_tokens=_WORKER_REPLY_TOKENS,
            search_count=search_count,
        )
        yield CallGroup(
            role="research_synthesis",
            input_tokens=_WORKER_INSTRUCTION_TOKENS + _WORKER_REPLY_TOKENS * call_count,
            output_tokens=_BRIEF_TOKENS,
        )

    def _list_background_calls(self) -> Iterator[CallGroup]:
        token_count = sum(count_tokens(document.text) for document in self.draft.seed.background)
        if token_count:
            call_count = ceil(token_count / MAX_BATCH_TOKENS)
            yield CallGroup(
                role="report",
                call_count=call_count,
                sequential_count=self._count_batches(call_count) - 1,
                input_tokens=self._announcement_tokens + 500 + 1.2 * token_count / call_count,
                output_tokens=1_200,
            )

    def _count_history_tokens(self, role: Role) -> float:
        """Return the size of the history in a call of `role` that reads as much as fits."""
        profile = self.profiles[role]
        max_tokens = min(profile.limits.history_tokens, profile.context_tokens // 4)
        return min(self.history.count_tokens(), max_tokens)

    def _list_objection_calls(self) -> Iterator[CallGroup]:
        profile = self.profiles["objections"]
        limits = profile.limits
        scale = limits.typical.text_scale
        draft_tokens = count_tokens(self.draft.seed.text) + (_BRIEF_TOKENS if self.research else 0)
        part_tokens = min(limits.objection_draft_tokens, profile.context_tokens * 3 // 4)
        part_count = min(MAX_LIST_CALLS, ceil(draft_tokens / part_tokens))
        has_follow_up = part_count == 1 and limits.objection_count > FIRST_CALL_COUNT
        call_count = part_count + has_follow_up
        yield CallGroup(
            role="objections",
            call_count=call_count,
            sequential_count=call_count,
            input_tokens=min(part_tokens, draft_tokens / part_count)
            + _LIST_INSTRUCTION_TOKENS * scale
            + self._count_history_tokens("objections"),
            output_tokens=_WELCOMED_TOKENS * scale
            + limits.typical.objection_tokens * limits.objection_count / call_count,
        )

    def _list_reading_calls(self) -> Iterator[CallGroup]:
        """Yield the calls that build the graph. They overlap with the list of objections."""
        limits = self._limits
        scale = limits.typical.text_scale
        excerpt_tokens = self.reading_plan.prompt_tokens
        seed_tokens = count_tokens(self.draft.seed.text)
        chunk_count = ceil(seed_tokens / self.chunk_tokens) if self.reading_plan.digested else 1
        yield CallGroup(
            role="ontology_generation",
            sequential_count=0,
            input_tokens=excerpt_tokens + _CASTING_INSTRUCTION_TOKENS * scale,
            output_tokens=220 * scale,
        )
        yield CallGroup(
            role="entity_extraction",
            call_count=chunk_count,
            sequential_count=self._count_batches(chunk_count) - 1,
            input_tokens=seed_tokens / chunk_count + _CASTING_INSTRUCTION_TOKENS * scale,
            output_tokens=min(1_200, 350 + seed_tokens / 4) * limits.typical.extraction_reply_scale,
        )

    def _list_casting_calls(self) -> Iterator[CallGroup]:
        limits = self._limits
        scale = limits.typical.text_scale
        agent_count = self.agent_count
        input_tokens = self.reading_plan.prompt_tokens + _PERSONA_INSTRUCTION_TOKENS * scale
        if not self.saved_cast:
            # One call chooses the principals, then concurrent calls add the other members.
            member_count = max(0, agent_count - limits.max_principals)
            selection_count = 1 + ceil(member_count / limits.members_per_call)
            history_tokens = self._count_history_tokens("persona_generation")
            yield CallGroup(
                role="persona_generation",
                call_count=selection_count,
                sequential_count=min(2, selection_count),
                input_tokens=input_tokens + history_tokens / selection_count,
                output_tokens=_STAKEHOLDER_TOKENS * agent_count / selection_count,
            )
        yield self._build_persona_calls(_REACTION_TOKENS if self.saved_cast else _PERSONA_TOKENS)

    def _build_persona_calls(self, reply_tokens: int) -> CallGroup:
        scale = self._limits.typical.text_scale
        strategy = select_casting_strategy(self.profiles["persona_generation"])
        return CallGroup(
            role="persona_generation",
            call_count=self.agent_count,
            sequential_count=self._count_batches(
                self.agent_count, self.config.simulation.parallel_agents
            ),
            input_tokens=self.reading_plan.prompt_tokens
            + _PERSONA_INSTRUCTION_TOKENS * scale
            + self.history.count_tokens(strategy.max_persona_comments),
            output_tokens=reply_tokens * scale,
        )

    def _list_variant_calls(self) -> Iterator[CallGroup]:
        """Yield the reactions, rounds and opinions of the variants, which run concurrently."""
        scenario = self.draft.scenario
        seed_texts = [source.content for source in scenario.seed]
        has_baseline = any(seed_texts == [variant.text] for variant in scenario.variants)
        variant_count = len(scenario.variants) - int(has_baseline)
        if not variant_count:
            return
        groups = [self._build_persona_calls(_REACTION_TOKENS), *self._list_round_calls()]
        if self.config.forecast.crowd_size:
            groups.append(self._build_opinion_calls())
        for group in groups:
            yield replace(group, call_count=group.call_count * variant_count)

    def _list_round_calls(self) -> Iterator[CallGroup]:
        typical = self._limits.typical
        settings = self.config.simulation
        round_count = settings.max_rounds
        active_count = self._active_count
        cohort_count = ceil(active_count / settings.agents_per_call)
        if settings.concessions and active_count > 1:  # The announcer has a call of its own.
            cohort_count = 1 + ceil((active_count - 1) / settings.agents_per_call)
        cohort_size = active_count / cohort_count
        round_tokens = active_count * typical.post_tokens
        max_feed_tokens = 1_500 if self.agent_count > 15 else 6_000
        # Round 1 has no feed.
        feed_tokens = min(2 * round_tokens, max_feed_tokens) * (round_count - 1) / round_count
        history_tokens = feed_tokens + min(400, 25 * round_count)
        prefix_tokens = (
            typical.round_instruction_tokens + cohort_size * typical.persona_brief_tokens
        )
        yield CallGroup(
            role="simulation",
            call_count=round_count * cohort_count,
            sequential_count=round_count * self._count_batches(cohort_count),
            input_tokens=prefix_tokens + self._announcement_tokens + history_tokens,
            output_tokens=cohort_size * _TURN_TOKENS,
        )
        excerpt_tokens = min(round_tokens, 5_000)
        yield CallGroup(
            role="round_summary",
            call_count=round_count,
            input_tokens=excerpt_tokens + typical.summary_instruction_tokens,
            output_tokens=typical.summary_reply_tokens,
        )
        memory_call_count = (
            round_count * self.profiles["memory_update"].limits.typical.memory_calls_per_round
        )
        if self.config.graph.update_after_each_round and memory_call_count:
            yield CallGroup(
                role="memory_update",
                call_count=memory_call_count,
                sequential_count=0,
                input_tokens=excerpt_tokens + 550,
                output_tokens=200,
            )

    def _list_matching_calls(self) -> Iterator[CallGroup]:
        """Yield the calls that match each round to the list. Only the last round's delay it."""
        typical = self.profiles["round_summary"].limits.typical
        if not typical.matches_with_model:
            return
        batch_count = ceil(self._active_count / MAX_BATCH_SIZE)
        batch_size = self._active_count / batch_count
        first_count = self.profiles["objections"].limits.objection_count
        mean_objection_count = (first_count + self._final_objection_count) / 2
        yield CallGroup(
            role="round_summary",
            call_count=self.config.simulation.max_rounds * batch_count,
            sequential_count=batch_count,
            input_tokens=_MATCH_INSTRUCTION_TOKENS
            + self._announcement_tokens
            + mean_objection_count * _OBJECTION_TEXT_TOKENS
            + batch_size * (self._limits.typical.post_tokens + _ACTION_LABEL_TOKENS),
            output_tokens=batch_size * _MATCH_TOKENS
            + _NEW_OBJECTIONS_PER_ROUND * typical.objection_tokens,
        )

    def _list_public_calls(self) -> Iterator[CallGroup]:
        """Yield the forecast calls, whose number does not depend on the crowd's size."""
        config = self.config
        scale = self._limits.typical.text_scale
        if config.report.include_predictions:
            yield CallGroup(
                role="forecast",
                input_tokens=self._announcement_tokens + self._limits.typical.situation_tokens,
                output_tokens=15,
            )
        if not config.forecast.crowd_size:
            return
        if not self._given_segment_count:
            yield CallGroup(
                role="persona_generation",
                sequential_count=0,
                input_tokens=self._announcement_tokens + 250 * scale,
                output_tokens=_SEGMENT_TOKENS * self._segment_count * scale,
            )
        yield self._build_opinion_calls()

    def _build_opinion_calls(self) -> CallGroup:
        scale = self._limits.typical.text_scale
        segment_count = self._segment_count
        event_rounds = {
            event.round
            for event in self.draft.scenario.interventions
            if event.round <= self.config.simulation.max_rounds
        }
        return CallGroup(
            role="forecast",
            call_count=1 + len(event_rounds),
            sequential_count=0,
            input_tokens=self._announcement_tokens
            + (300 + _SEGMENT_TOKENS * segment_count) * scale,
            output_tokens=50 * segment_count * scale,
        )

    def _list_report_calls(self) -> Iterator[CallGroup]:
        typical = self._limits.typical
        section_count = min(self.config.report.max_sections, typical.report_section_count)
        profile = self.profiles["report"]
        action_count = self._active_count * self.config.simulation.max_rounds
        run_tokens = action_count * (typical.post_tokens + _ACTION_LABEL_TOKENS)
        if run_tokens > profile.context_tokens // 2:
            run_tokens = profile.limits.run_excerpt_tokens
        list_tokens = self._final_objection_count * _OBJECTION_RECORD_TOKENS
        evidence_tokens = min(typical.report_evidence_tokens, run_tokens + list_tokens)
        yield CallGroup(
            role="report",
            call_count=_REPORT_FIXED_CALL_COUNT + typical.report_calls_per_section * section_count,
            sequential_count=typical.report_sequential_calls,
            input_tokens=self._announcement_tokens
            + typical.report_instruction_tokens
            + evidence_tokens,
            output_tokens=typical.report_reply_tokens,
        )
