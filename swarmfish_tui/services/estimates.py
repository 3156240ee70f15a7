"""Estimating the cost and duration of a simulation, without any model call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil

from swarmfish_tui.casting.token_budgets import plan_reading
from swarmfish_tui.config.models import Config, Role
from swarmfish_tui.domain.input_summary import HistorySummary, InputSummary
from swarmfish_tui.domain.spend import TokenUsage, format_dollars
from swarmfish_tui.llm.pricing import compute_cost, compute_max_search_input
from swarmfish_tui.llm.profile import resolve_model_profile
from swarmfish_tui.llm.spec import ModelSpec, get_model_family
from swarmfish_tui.runtime.context import WorkspaceContext
from swarmfish_tui.runtime.roles import resolve_role_specs
from swarmfish_tui.services.draft_history import summarize_history
from swarmfish_tui.services.drafts import Draft
from swarmfish_tui.services.input_summary import predict_token_budgets, summarize_input
from swarmfish_tui.services.workload import CallGroup, HistoryScope, ResearchScope, Workload
from swarmfish_tui.storage.casts import CastStore
from swarmfish_tui.util.text import count_tokens

_MAX_LABEL_SECONDS = 120
_RETRIEVED_COMMENT_COUNT = 50
_HISTORY_SAMPLE_SIZE = 200
_COMMENT_TOKENS = 70
_COMMENT_LABEL_TOKENS = 6
# A local server caches repeated prefixes, and so processes only this share of a prompt.
_LOCAL_UNCACHED_SHARE = 0.6


@dataclass(frozen=True, kw_only=True)
class _ModelSpeed:
    latency_seconds: float
    input_tokens_per_second: float
    output_tokens_per_second: float


@dataclass(frozen=True, kw_only=True)
class _Assumptions:
    """One end of the range. The factors apply to the typical sizes of the workload."""

    input_factor: float
    output_factor: float
    duration_output_factor: float
    claude_token_factor: float
    """Current Claude models count up to about 30% more tokens, depending on the text."""
    thinking_tokens: int
    """For each call, at low effort, on a model whose thinking cannot be disabled."""
    hosted_speed: _ModelSpeed
    local_speed: _ModelSpeed


# Caching and terse replies.
_LOW_ASSUMPTIONS = _Assumptions(
    input_factor=0.4,
    output_factor=0.5,
    duration_output_factor=0.7,
    claude_token_factor=1.0,
    thinking_tokens=0,
    hosted_speed=_ModelSpeed(
        latency_seconds=0.4, input_tokens_per_second=50_000, output_tokens_per_second=180
    ),
    local_speed=_ModelSpeed(
        latency_seconds=0.1, input_tokens_per_second=600, output_tokens_per_second=60
    ),
)
# Repairs and verbose replies.
_HIGH_ASSUMPTIONS = _Assumptions(
    input_factor=1.4,
    output_factor=2.0,
    duration_output_factor=1.3,
    claude_token_factor=1.3,
    thinking_tokens=600,
    hosted_speed=_ModelSpeed(
        latency_seconds=2.0, input_tokens_per_second=10_000, output_tokens_per_second=50
    ),
    local_speed=_ModelSpeed(
        latency_seconds=0.3, input_tokens_per_second=45, output_tokens_per_second=20
    ),
)


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A cost and duration estimate. Each pair is a range. `cost` is None for an unknown price."""

    agents: int
    rounds: int
    model: str
    calls: int
    input_tokens: tuple[int, int]
    output_tokens: tuple[int, int]
    cost: tuple[float, float] | None
    seconds: tuple[int, int]
    cap: float
    input: InputSummary
    max_search_cost: float | None = None
    """The maximum cost of one web search call, and so the maximum excess over the cap."""

    @property
    def cost_label(self) -> str:
        if self.cost is None:
            return "unknown price"
        low, high = self.cost
        return f"{format_dollars(low)} to {format_dollars(high)}" if high else "free"

    @property
    def time_label(self) -> str:
        low, high = self.seconds
        if high < _MAX_LABEL_SECONDS:
            return f"{low} to {high} s"
        return f"{max(1, low // 60)} to {ceil(high / 60)} min"

    @property
    def may_exceed_cap(self) -> bool:
        return self.cost is not None and self.cost[1] > self.cap


@dataclass
class _UsageTotals:
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0
    is_priced: bool = True
    seconds: float = 0


def estimate_simulation(
    workspace: WorkspaceContext, draft: Draft, research: ResearchScope | None = None
) -> Estimate:
    """Estimate `predict` on `draft`, preceded by `research` if that is given."""
    keys = workspace.gateway.keys
    specs = resolve_role_specs(draft.settings, keys)
    profiles = {
        role: resolve_model_profile(spec, draft.settings.config) for role, spec in specs.items()
    }
    config = draft.apply_model_defaults(profiles["simulation"].limits).config
    budgets = predict_token_budgets(draft, keys)
    history = summarize_history(workspace, draft.history, draft.settings)
    cast_store = CastStore(workspace.project_directory)
    cast_name = draft.scenario.cast
    workload = Workload(
        draft=draft,
        config=config,
        profiles=profiles,
        history=_measure_history(draft, history),
        saved_cast=cast_store.read_cast(cast_name) if cast_name else None,
        reading_plan=plan_reading(draft.seed.announcement, budgets),
        chunk_tokens=budgets["piece"],
        research=research,
    )
    groups = workload.list_call_groups()
    low = _sum_usage(groups, specs, _LOW_ASSUMPTIONS)
    high = _sum_usage(groups, specs, _HIGH_ASSUMPTIONS)
    return Estimate(
        agents=workload.agent_count,
        rounds=config.simulation.max_rounds,
        model=specs["simulation"].name,
        calls=sum(group.call_count for group in groups),
        input_tokens=(low.input_tokens, high.input_tokens),
        output_tokens=(low.output_tokens, high.output_tokens),
        cost=(round(low.cost, 4), round(high.cost, 4)) if low.is_priced else None,
        seconds=(int(low.seconds), ceil(high.seconds)),
        cap=config.limits.max_cost,
        input=summarize_input(draft, budgets, history),
        max_search_cost=_compute_max_search_cost(specs["research_worker"], config, groups),
    )


def _measure_history(draft: Draft, summaries: Sequence[HistorySummary]) -> HistoryScope:
    """Estimate what retrieval returns from a sample, because retrieval itself takes seconds."""
    comment_count = sum(
        summary.source.comment_count for summary in summaries if summary.usage != "unapproved"
    )
    token_counts = [
        count_tokens(comment.text)
        for source in draft.history.loaded_sources
        for comment in source.comments[:_HISTORY_SAMPLE_SIZE]
    ]
    mean_tokens = sum(token_counts) / len(token_counts) if token_counts else _COMMENT_TOKENS
    return HistoryScope(
        comment_count=min(comment_count, _RETRIEVED_COMMENT_COUNT),
        tokens_per_comment=mean_tokens + _COMMENT_LABEL_TOKENS,
    )


def _sum_usage(
    groups: list[CallGroup], specs: Mapping[Role, ModelSpec], assumptions: _Assumptions
) -> _UsageTotals:
    totals = _UsageTotals()
    for group in groups:
        spec = specs[group.role]
        usage = _estimate_call_usage(spec, group, assumptions)
        totals.input_tokens += group.call_count * usage.input_tokens
        totals.output_tokens += group.call_count * usage.output_tokens
        totals.seconds += _estimate_seconds(spec, group, assumptions)
        call_cost = compute_cost(spec, usage)
        if call_cost is None:
            totals.is_priced = False
        else:
            totals.cost += group.call_count * call_cost
    return totals


def _estimate_call_usage(
    spec: ModelSpec, group: CallGroup, assumptions: _Assumptions
) -> TokenUsage:
    scale = assumptions.claude_token_factor if get_model_family(spec.name) == "claude" else 1
    is_haiku = spec.provider == "anthropic" and "haiku" in spec.model
    thinking_tokens = 0 if spec.is_free or is_haiku else assumptions.thinking_tokens
    return TokenUsage(
        input_tokens=int(group.input_tokens * assumptions.input_factor * scale),
        output_tokens=int(group.output_tokens * assumptions.output_factor * scale)
        + thinking_tokens,
        web_searches=group.search_count,
    )


def _estimate_seconds(spec: ModelSpec, group: CallGroup, assumptions: _Assumptions) -> float:
    if spec.is_free:  # A local server handles one call at a time.
        speed = assumptions.local_speed
        sequential_count = group.call_count
        input_tokens = group.input_tokens * _LOCAL_UNCACHED_SHARE
    else:
        speed = assumptions.hosted_speed
        sequential_count = group.sequential_count
        input_tokens = group.input_tokens
    output_tokens = group.output_tokens * assumptions.duration_output_factor
    return sequential_count * (
        speed.latency_seconds
        + input_tokens / speed.input_tokens_per_second
        + output_tokens / speed.output_tokens_per_second
    )


def _compute_max_search_cost(
    spec: ModelSpec, config: Config, groups: list[CallGroup]
) -> float | None:
    search_count = max(group.search_count for group in groups)
    if not search_count:
        return None
    context_tokens = resolve_model_profile(spec, config).context_tokens
    input_tokens = compute_max_search_input(context_tokens, search_count)
    usage = TokenUsage(
        input_tokens=input_tokens, cache_write_tokens=input_tokens, web_searches=search_count
    )
    return compute_cost(spec, usage)
