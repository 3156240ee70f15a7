"""The config schema: every setting, with its default."""

from datetime import date
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, StringConstraints, field_validator, model_validator

from swarmfish_tui.config.time_values import parse_horizon, parse_start_time
from swarmfish_tui.domain.actions import ActionKind, infer_action_kind
from swarmfish_tui.domain.hooks import HookPoint
from swarmfish_tui.domain.limits import MAX_AGENTS, MAX_ROUNDS
from swarmfish_tui.domain.public import MAX_CROWD_SIZE, MAX_SEGMENTS
from swarmfish_tui.domain.record import Name, StrictModel
from swarmfish_tui.domain.research_options import RankMode, SecondRoundKind
from swarmfish_tui.util.text import is_plain_url

DEFAULT_MAX_ROUNDS = 3
MAX_WORKERS = 12
_MIN_CROWD_SIZE = 100
_MAX_CONCESSIONS = 20

Role = Literal[
    "objections",
    "ontology_generation",
    "entity_extraction",
    "persona_generation",
    "simulation",
    "round_summary",
    "memory_update",
    "interaction",
    "graph_search",
    "report",
    "forecast",
    "research_planner",
    "research_worker",
    "research_synthesis",
]
ROLES: tuple[Role, ...] = get_args(Role)
Hour = Annotated[int, Field(ge=0, le=23)]
Proportion = Annotated[float, Field(ge=0, le=1)]
Concession = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
DashboardTab = Literal["graph", "simulation", "agents", "sentiment", "report", "chat"]


class SearchSettings(StrictModel):
    max_results: int = Field(default=20, ge=1)
    include_expired: bool = False
    decompose_queries: bool = True


class GraphSettings(StrictModel):
    chunk_size: int = Field(default=500, ge=50, le=20_000)
    chunk_overlap: int = Field(default=50, ge=0)
    max_entity_types: int = Field(default=10, ge=1)
    max_relationship_types: int = Field(default=10, ge=1)
    enrich_with_relationships: bool = True
    update_after_each_round: bool = True
    track_temporal_changes: bool = True
    max_episodes_per_update: int = Field(default=10, ge=1)
    search: SearchSettings = Field(default_factory=SearchSettings)

    @model_validator(mode="after")
    def _validate_chunk_overlap(self) -> Self:
        if self.chunk_overlap * 2 > self.chunk_size:
            raise ValueError("chunk_overlap must be at most half of chunk_size")
        return self


class SimulationSettings(StrictModel):
    max_rounds: int = Field(default=DEFAULT_MAX_ROUNDS, ge=1, le=MAX_ROUNDS)
    agents_per_round: Annotated[int, Field(ge=1)] | Literal["all"] = "all"
    min_agents: int = Field(default=3, ge=1, le=MAX_AGENTS)
    max_agents: int = Field(default=15, ge=1, le=MAX_AGENTS)
    agents_per_call: int = Field(default=15, ge=1, le=100)
    parallel_agents: int = Field(default=8, ge=1)
    start_time: str | None = None
    """When the announcement is made: an ISO date, or date and time."""
    horizon: str | None = None
    """The time from the announcement to the last round, such as "3 days"."""
    round_duration_minutes: int | None = Field(default=None, ge=1, le=525_600)
    """A fixed length for every round. `horizon` takes precedence."""
    concessions: list[Concession] = Field(default=[], max_length=_MAX_CONCESSIONS)
    """What the announcer may offer beyond the announcement."""
    cooldown_between_rounds: bool = False
    prompt_tokens: int = Field(default=20_000, ge=1_000)

    @field_validator("start_time", mode="before")
    @classmethod
    def _accept_date_objects(cls, value: object) -> object:
        return value.isoformat() if isinstance(value, date) else value

    @field_validator("start_time")
    @classmethod
    def _validate_start_time(cls, text: str | None) -> str | None:
        if text is not None:
            parse_start_time(text)
        return text

    @field_validator("horizon")
    @classmethod
    def _validate_horizon(cls, text: str | None) -> str | None:
        if text is not None:
            parse_horizon(text)
        return text

    @model_validator(mode="after")
    def _validate_agent_bounds(self) -> Self:
        if self.min_agents > self.max_agents:
            if {"min_agents", "max_agents"} <= self.model_fields_set:
                raise ValueError("min_agents is above max_agents")
            if "min_agents" in self.model_fields_set:
                self.max_agents = self.min_agents
            else:
                self.min_agents = self.max_agents
        return self


class ActivitySettings(StrictModel):
    peak_hours: list[Hour] = [9, 10, 11, 12, 18, 19, 20, 21]
    off_peak_hours: list[Hour] = [0, 1, 2, 3, 4, 5]
    peak_multiplier: float = Field(default=1.0, ge=0)
    normal_multiplier: float = Field(default=0.6, ge=0)
    off_peak_multiplier: float = Field(default=0.2, ge=0)


class ActionType(StrictModel):
    type: Name
    description: str = ""
    weight: float = Field(default=0.2, ge=0)
    kind: ActionKind | None = None

    @property
    def effective_kind(self) -> ActionKind:
        return self.kind or infer_action_kind(self.type)


class Platform(StrictModel):
    name: Name
    description: str = ""
    actions: list[ActionType] = Field(min_length=1)


class EntityType(StrictModel):
    name: Name
    description: str = ""
    can_act: bool = True
    color: str = ""


class RelationshipType(StrictModel):
    name: Name
    description: str = ""
    color: str = ""


class PersonaSettings(StrictModel):
    include_mbti: bool = True
    include_age: bool = True
    include_background: bool = True
    include_communication_style: bool = True
    include_biases: bool = True
    include_goals: bool = True
    activity_level_range: tuple[Proportion, Proportion] = (0.1, 1.0)


class ReportTools(StrictModel):
    insight_forge: bool = True
    panorama_search: bool = True
    quick_search: bool = True
    interview_agents: bool = True


class ReportSettings(StrictModel):
    max_sections: int = Field(default=5, ge=1, le=20)
    style: Literal["analytical", "narrative", "executive", "academic"] = "analytical"
    include_agent_quotes: bool = True
    include_timeline: bool = True
    include_sentiment_analysis: bool = True
    include_predictions: bool = True
    include_confidence_levels: bool = True
    tools: ReportTools = Field(default_factory=ReportTools)


class DashboardSettings(StrictModel):
    enabled: bool = True
    auto_open: bool = True
    theme: Literal["dark", "light"] = "dark"
    graph_layout: Literal["force", "hierarchical", "circular"] = "force"
    include_tabs: list[DashboardTab] = Field(default=list(get_args(DashboardTab)), min_length=1)


class InterventionSettings(StrictModel):
    enabled: bool = True
    pause_for_intervention: bool = True


class LimitSettings(StrictModel):
    max_cost: float = Field(default=5.0, ge=0)
    max_unpriced_tokens: int = Field(default=2_000_000, ge=0)
    concurrency: int = Field(default=16, ge=1, le=512)
    provider_concurrency: int = Field(default=8, ge=1, le=512)
    timeout_seconds: float = Field(default=90, gt=0)
    retries: int = Field(default=5, ge=0, le=20)
    backoff_seconds: float = Field(default=0.5, ge=0)
    rate_limit_patience_seconds: float = Field(default=300, ge=0)


class ForecastSettings(StrictModel):
    crowd_size: int = Field(default=10_000, ge=0, le=MAX_CROWD_SIZE)
    """Fixed at casting. With 0, a simulation has no public."""
    max_segments: int = Field(default=6, ge=2, le=MAX_SEGMENTS)
    option_orders: int = Field(default=2, ge=1, le=12)
    lessons: bool = True

    @model_validator(mode="after")
    def _validate_crowd_size(self) -> Self:
        if 0 < self.crowd_size < _MIN_CROWD_SIZE:
            raise ValueError(f"crowd_size must be 0, for no crowd, or at least {_MIN_CROWD_SIZE}")
        return self


class ResearchSettings(StrictModel):
    workers: int | None = Field(default=None, ge=1, le=MAX_WORKERS)
    rounds: int = Field(default=1, ge=1, le=2)
    round2: SecondRoundKind = "gaps"
    rank: RankMode = "auto"
    rank_chars: int = Field(default=480_000, ge=500)
    shard_chars: int = Field(default=60_000, ge=500)
    max_searches: int = Field(default=3, ge=1, le=8)
    searxng_url: str | None = Field(default=None, max_length=500)

    @model_validator(mode="before")
    @classmethod
    def _infer_second_round(cls, values: object) -> object:
        if isinstance(values, dict) and values.get("round2"):
            return {"rounds": 2, **values}
        return values

    @field_validator("rank", mode="before")
    @classmethod
    def _accept_yaml_booleans(cls, value: object) -> object:
        if isinstance(value, bool):
            return "on" if value else "off"
        return value

    @field_validator("searxng_url")
    @classmethod
    def _validate_searxng_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if not is_plain_url(url):
            raise ValueError("must be a plain http(s) address, such as http://localhost:8080")
        return url.rstrip("/").removesuffix("/search")


class HookSettings(StrictModel):
    on: HookPoint
    command: str = Field(min_length=1)
    timeout_seconds: float = Field(default=10, gt=0, le=3_600)
    guard: bool | None = None


class Permissions(StrictModel):
    """Nothing is allowed until it is listed here."""

    read: list[str] = []
    write: list[str] = []
    commands: list[str] = []


class TeamSettings(StrictModel):
    tools_per_agent: int = Field(default=4, ge=1)
    tools_at_once: int = Field(default=8, ge=1)
    max_tool_calls: int = Field(default=200, ge=1)
    tool_timeout_seconds: float = Field(default=60, gt=0)


class TuiSettings(StrictModel):
    theme: str = "swarmfish-dark"
    keys: dict[str, str] = {}


def _build_default_platforms() -> list[Platform]:
    actions = [
        ("post", "Start a thread", 0.2),
        ("reply", "Answer a post", 0.35),
        ("react", "React to a post", 0.25),
        ("share", "Pass a post on, with a comment", 0.1),
        ("dm", "Write to one person in private", 0.1),
    ]
    types = [
        ActionType(type=name, description=description, weight=weight)
        for name, description, weight in actions
    ]
    return [Platform(name="forum", description="A public discussion forum", actions=types)]


def _build_default_entity_types() -> list[EntityType]:
    return [
        EntityType(name=name, description=description, can_act=can_act, color=color)
        for name, description, can_act, color in [
            ("person", "One human being", True, "#5aa9e6"),
            ("organization", "A company, charity or institution", True, "#f2a65a"),
            ("government", "A public authority", True, "#b48ead"),
            ("media", "A news outlet", True, "#e5c453"),
            ("group", "People who share an interest", True, "#6cc5a1"),
            ("concept", "A product, law, place, technology or idea", False, "#9aa5b1"),
            ("event", "Something that happens at a time", False, "#e07a8b"),
        ]
    ]


def _build_default_relationship_types() -> list[RelationshipType]:
    return [
        RelationshipType(name=name, description=description, color=color)
        for name, description, color in [
            ("SUPPORTS", "Backs", "#4caf87"),
            ("OPPOSES", "Works against", "#e0605e"),
            ("WORKS_FOR", "Is employed by or belongs to", "#5aa9e6"),
            ("COLLABORATES_WITH", "Works together with", "#6cc5c1"),
            ("INFLUENCES", "Sways or affects", "#b48ead"),
            ("REPORTS_ON", "Covers as news", "#e5c453"),
            ("REGULATES", "Sets rules for", "#9aa5b1"),
            ("COMPETES_WITH", "Is a rival of", "#f2a65a"),
        ]
    ]


class Config(StrictModel):
    models: dict[Role, Annotated[str, Field(min_length=1, max_length=8_000)]] = {}
    context_tokens: int | None = Field(default=None, ge=1_024)
    small_model: bool | None = None
    language: Name | None = None
    log_bodies: bool = False
    search_by_meaning: bool = False
    graph: GraphSettings = Field(default_factory=GraphSettings)
    simulation: SimulationSettings = Field(default_factory=SimulationSettings)
    activity: ActivitySettings = Field(default_factory=ActivitySettings)
    platforms: list[Platform] = Field(default_factory=_build_default_platforms, min_length=1)
    entity_types: list[EntityType] = Field(
        default_factory=_build_default_entity_types, min_length=1
    )
    relationship_types: list[RelationshipType] = Field(
        default_factory=_build_default_relationship_types, min_length=1
    )
    persona: PersonaSettings = Field(default_factory=PersonaSettings)
    report: ReportSettings = Field(default_factory=ReportSettings)
    dashboard: DashboardSettings = Field(default_factory=DashboardSettings)
    interventions: InterventionSettings = Field(default_factory=InterventionSettings)
    forecast: ForecastSettings = Field(default_factory=ForecastSettings)
    research: ResearchSettings = Field(default_factory=ResearchSettings)
    hooks: list[HookSettings] = []
    permissions: Permissions = Field(default_factory=Permissions)
    team: TeamSettings = Field(default_factory=TeamSettings)
    limits: LimitSettings = Field(default_factory=LimitSettings)
    tui: TuiSettings = Field(default_factory=TuiSettings)

    @model_validator(mode="after")
    def _validate_actions_and_actors(self) -> Self:
        actions = [action for platform in self.platforms for action in platform.actions]
        if not any(action.effective_kind == "post" for action in actions):
            raise ValueError("platforms: at least one action must start a thread (kind: post)")
        if not any(entity_type.can_act for entity_type in self.entity_types):
            raise ValueError("entity_types: at least one type must have can_act: true")
        return self
