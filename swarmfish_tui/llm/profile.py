"""A model's context size, tier and limits.

`resolve_model_profile` decides the tier. A stage reads the numbers that depend on it from
`ModelProfile.limits`, and chooses an algorithm with `select_strategy` in its `strategies.py`.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from swarmfish_tui.config.models import Config
from swarmfish_tui.llm.route import Route
from swarmfish_tui.llm.spec import ModelSpec

UNLIMITED = sys.maxsize
_MIN_STANDARD_PARAMETER_COUNT = 4.5e9
_USABLE_CONTEXT_FRACTION = 0.95
_REPAIR_NOTE_TOKENS = 350


class ModelTier(StrEnum):
    STANDARD = "standard"
    CONSTRAINED = "constrained"
    """A small model, for which code makes most choices."""


@dataclass(frozen=True, kw_only=True)
class TypicalUsage:
    """Typical prompt and reply sizes, for cost estimates. They limit nothing."""

    text_scale: float = 1
    """The factor for the instructions and replies of casting and the public."""
    extraction_reply_scale: float = 1
    objection_tokens: int = 100
    matches_with_model: bool = True
    """Whether a call matches each round's posts to the objections."""
    post_tokens: int = 55
    round_instruction_tokens: int = 550
    persona_brief_tokens: int = 190
    summary_instruction_tokens: int = 280
    summary_reply_tokens: int = 140
    memory_calls_per_round: int = 1
    situation_tokens: int = 1_500
    report_section_count: int = 5
    report_calls_per_section: int = 3
    report_sequential_calls: int = 5
    report_instruction_tokens: int = 1_300
    report_evidence_tokens: int = UNLIMITED
    """The most posts and objections that a report call reads."""
    report_reply_tokens: int = 260


@dataclass(frozen=True, kw_only=True)
class ModelLimits:
    """Every number that depends on the tier. The defaults are those of the standard tier."""

    # Defaults of a new simulation. None keeps the default of the config.
    default_max_agents: int | None = None
    default_agents_per_call: int | None = None

    # The list of objections
    objection_count: int = 25
    tokens_per_objection: int = 260
    objection_draft_tokens: int = 100_000
    """The largest part of the draft that one call reads."""
    history_tokens: int = 9_000

    # Casting
    chunk_tokens: int = 6_000
    """The largest part of the seed that one extraction call reads."""
    extraction_reply_tokens: int = 3_000
    min_key_passages: int = 0
    max_key_passages: int = 8
    digest_tokens: int = 6_000
    """The largest digest of a long announcement."""
    ontology_excerpt_tokens: int = 4_000
    max_added_types: int = UNLIMITED
    """The entity types, and the relationship types, that the ontology prompt may ask for."""
    max_reply_relationship_types: int = UNLIMITED
    """The relationship types that the ontology reply's schema allows."""
    max_principals: int = 20
    """The stakeholders that are chosen first, unless the scenario hints at more."""
    max_listed_entities: int = 120
    """The named entities that a stakeholder prompt lists."""
    members_per_call: int = 10
    """The further stakeholders that one call adds to a large cast."""
    max_segments: int = UNLIMITED
    background_reply_tokens: int = 3_000

    # Rounds and interviews
    tokens_per_turn: int = 320
    """The reply tokens for each agent of a cohort."""
    feed_tokens: int = UNLIMITED
    max_active_threads: int = 3
    interview_memory_tokens: int = 4_000
    interview_reply_tokens: int = 700

    # Tool use
    max_tool_turns: int = UNLIMITED
    min_tool_calls_per_turn: int = 0
    max_tool_calls_per_turn: int = 4
    tool_result_tokens: int = 1_200

    # Forecasts
    max_objections: int = 8
    objection_post_tokens: int = 5_000
    """The posts that one call reads to name or label objections."""
    situation_post_tokens: int = 1_500
    """The posts that the public reads before it is polled."""
    max_polled_agents: int = 15
    reply_tokens_per_segment: int = 100
    backtest_agent_count: int = 6

    # Reports
    run_excerpt_tokens: int = 32_000
    """The largest sample of a run that does not fit whole."""
    max_excerpt_rounds: int = 15
    """The round summaries in the run excerpt."""
    max_advice_items: int = 4
    max_predictions: int = 5

    # Research
    max_sub_questions: int = 8
    max_follow_up_questions: int = 4
    max_critique_gaps: int = 4
    max_critique_objections: int = 8
    passage_characters: int = 2_000
    default_shard_characters: int | None = None
    """Replaces the default of `research.shard_chars`, unless it is None."""
    shard_reply_reserve_tokens: int = 1_800
    """The context that a shard leaves free for the reply."""

    typical: TypicalUsage = TypicalUsage()


_LIMITS_BY_TIER = {
    ModelTier.STANDARD: ModelLimits(),
    ModelTier.CONSTRAINED: ModelLimits(
        default_max_agents=5,
        default_agents_per_call=6,
        objection_count=10,
        tokens_per_objection=100,
        objection_draft_tokens=2_000,
        history_tokens=400,
        chunk_tokens=2_000,
        extraction_reply_tokens=600,
        min_key_passages=1,
        max_key_passages=1,
        digest_tokens=800,
        ontology_excerpt_tokens=400,
        max_added_types=1,
        max_reply_relationship_types=0,
        max_principals=8,
        max_listed_entities=4,
        members_per_call=4,
        max_segments=3,
        background_reply_tokens=900,
        tokens_per_turn=200,
        feed_tokens=900,
        max_active_threads=1,
        interview_memory_tokens=700,
        interview_reply_tokens=200,
        max_tool_turns=1,
        min_tool_calls_per_turn=1,
        max_tool_calls_per_turn=1,
        tool_result_tokens=260,
        max_objections=3,
        objection_post_tokens=300,
        situation_post_tokens=160,
        max_polled_agents=5,
        reply_tokens_per_segment=40,
        backtest_agent_count=3,
        run_excerpt_tokens=850,
        max_excerpt_rounds=0,
        max_advice_items=2,
        max_predictions=2,
        max_sub_questions=2,
        max_follow_up_questions=1,
        max_critique_gaps=1,
        max_critique_objections=1,
        passage_characters=450,
        default_shard_characters=1_800,
        shard_reply_reserve_tokens=0,
        typical=TypicalUsage(
            text_scale=0.3,
            extraction_reply_scale=0.2,
            objection_tokens=45,
            matches_with_model=False,
            post_tokens=40,
            round_instruction_tokens=150,
            persona_brief_tokens=90,
            summary_instruction_tokens=90,
            summary_reply_tokens=60,
            memory_calls_per_round=0,
            situation_tokens=100,
            report_section_count=2,
            report_calls_per_section=2,
            report_sequential_calls=0,
            report_instruction_tokens=800,
            report_evidence_tokens=0,
            report_reply_tokens=120,
        ),
    ),
}


@dataclass(frozen=True, kw_only=True)
class ModelProfile:
    """The properties of a model, or of a pool, that prompts and schemas are fitted to."""

    name: str
    context_tokens: int
    tier: ModelTier
    is_sequential: bool = False
    """Whether it serves one call at a time, so that the order of calls matters."""

    @property
    def limits(self) -> ModelLimits:
        return _LIMITS_BY_TIER[self.tier]

    @property
    def template_variables(self) -> dict[str, bool]:
        """The variables through which a prompt template reads the tier."""
        return {"small": self.tier is ModelTier.CONSTRAINED}

    def get_prompt_budget(self, output_tokens: int) -> int:
        """Return the prompt tokens that fit beside a reply of `output_tokens`."""
        usable_tokens = int(self.context_tokens * _USABLE_CONTEXT_FRACTION)
        reply_tokens = min(output_tokens, self.context_tokens // 2)
        return usable_tokens - reply_tokens - _REPAIR_NOTE_TOKENS


def resolve_model_profile(
    spec: ModelSpec, config: Config, routes: Sequence[Route] = ()
) -> ModelProfile:
    """Return the profile that suits all of `routes`.

    Without routes no server is consulted: the model's name and the provider's defaults decide.
    """
    if routes:
        context_tokens = config.context_tokens or min(route.context_tokens for route in routes)
        for route in routes:
            context_tokens = min(context_tokens, route.observed_context_tokens or UNLIMITED)
        parameter_counts = [route.parameter_count for route in routes]
    else:
        context_tokens = config.context_tokens or min(
            member.provider_info.default_context_tokens for member in spec.members
        )
        parameter_counts = [member.parameter_count for member in spec.members]
    is_constrained = config.small_model
    if is_constrained is None:
        is_constrained = any(map(_is_below_standard_size, parameter_counts))
    return ModelProfile(
        name=" + ".join(dict.fromkeys(route.spec.name for route in routes)) or spec.name,
        context_tokens=context_tokens,
        tier=ModelTier.CONSTRAINED if is_constrained else ModelTier.STANDARD,
        is_sequential=len(routes) == 1 and routes[0].max_concurrency == 1,
    )


def select_strategy[T](profile: ModelProfile, *, standard: T, constrained: T) -> T:
    """Return the implementation for the tier of `profile`. Call it only in a `strategies.py`."""
    return constrained if profile.tier is ModelTier.CONSTRAINED else standard


def find_weakest_route(routes: Sequence[Route]) -> Route:
    """Return the route with the smallest context, among the small models if there are any."""
    small_routes = [route for route in routes if _is_below_standard_size(route.parameter_count)]
    return min(small_routes or routes, key=lambda route: route.context_tokens)


def _is_below_standard_size(parameter_count: float | None) -> bool:
    return parameter_count is not None and parameter_count < _MIN_STANDARD_PARAMETER_COUNT
