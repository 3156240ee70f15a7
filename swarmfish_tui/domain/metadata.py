"""The contents of `meta.json`: a simulation's definition and progress."""

from enum import StrEnum
from typing import Any, Literal, Self, TypedDict, override

from pydantic import ConfigDict, Field, RootModel

from swarmfish_tui.domain.public import Segment
from swarmfish_tui.domain.record import Record
from swarmfish_tui.domain.scenario import EntityHint
from swarmfish_tui.domain.spend import Spend, SpendCaps
from swarmfish_tui.util.containers import merge_nested
from swarmfish_tui.util.text import truncate_text

FORMAT_VERSION = 1
MAX_STORED_SEED_CHARACTERS = 4_000


class SimulationStatus(StrEnum):
    CASTING = "casting"
    INITIALIZED = "initialized"
    RUNNING = "running"
    PARTIAL = "partial"
    COMPLETED = "completed"
    UNREADABLE = "unreadable"
    """Never stored. A listing uses it for a directory that fails to load."""

    @classmethod
    @override
    def _missing_(cls, value: object) -> SimulationStatus | None:
        """Treat a status that another program wrote as partial, which can be resumed."""
        return cls.PARTIAL if isinstance(value, str) else None


class _StoredObject(RootModel[dict[str, Any]]):
    """A JSON object that is held unchanged, with typed properties that parse it on access.

    A legacy directory can hold any shape here, and saving must lose none of it.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    root: dict[str, Any] = Field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return dict(self.root)


class StoredScenario(_StoredObject):
    """The scenario that a simulation was created from, without its background."""

    @property
    def name(self) -> str:
        return str(self.root.get("name") or "")

    @property
    def population(self) -> str:
        return str(self.root.get("population") or "")

    @property
    def cast(self) -> str:
        """The name of the saved cast to use, or an empty string."""
        return str(self.root.get("cast") or "")

    @property
    def overrides(self) -> dict[str, Any]:
        overrides = self.root.get("overrides")
        return overrides if isinstance(overrides, dict) else {}

    @property
    def success_criteria(self) -> list[str]:
        return [str(criterion) for criterion in self._get_list("success_criteria")]

    @property
    def entity_hints(self) -> list[EntityHint]:
        return [EntityHint.model_validate(hint) for hint in self._get_list("entity_hints")]

    @property
    def segments(self) -> list[Segment]:
        return [Segment.model_validate(segment) for segment in self._get_list("segments")]

    @property
    def variant_texts(self) -> tuple[str, dict[str, str]]:
        """The name of the variant that equals the seed, if any, and the other variants by name."""
        try:
            variants = {str(item["name"]): str(item["text"]) for item in self._get_list("variants")}
            seed_texts = [source["content"] for source in self._get_list("seed")]
        except KeyError, TypeError:
            return "", {}
        for name, text in variants.items():
            if seed_texts == [truncate_text(text, MAX_STORED_SEED_CHARACTERS)]:
                del variants[name]
                return name, variants
        return "", variants

    def replace_seed(self, text: str) -> Self:
        """Return a copy whose only seed source is `text`."""
        return type(self)({**self.root, "seed": [{"type": "text", "content": text}]})

    def _get_list(self, key: str) -> list[Any]:
        value = self.root.get(key) or []
        return value if isinstance(value, list) else [value]


class StoredConfig(_StoredObject):
    """The config sections that a simulation retains. They are validated as a config layer."""

    @property
    def max_rounds(self) -> int:
        """The value of `simulation.max_rounds`, or 0 if it is missing or invalid."""
        section = self.root.get("simulation")
        max_rounds = section.get("max_rounds") if isinstance(section, dict) else None
        return max_rounds if isinstance(max_rounds, int) else 0

    def merge_overrides(self, overrides: dict[str, Any]) -> Self:
        """Return a copy with `overrides` merged in at every depth."""
        return type(self)(merge_nested(self.root, overrides))


class BranchOrigin(Record):
    """How a simulation was derived from its parent."""

    kind: Literal["fork", "variant", "repeat", "ensemble"] = "fork"
    at: int = 0
    """The last round copied from the parent."""
    group: str = ""
    """An id shared by the branches that one command created."""
    recipe: str = ""
    """The resume key: a hash of that command's arguments."""
    change: str = ""
    """A description of how it differs from the parent."""
    repeats: str = ""
    """The id of the simulation that this one repeats."""
    run: int = 0
    models: str = ""
    """The models that an ensemble's runs were distributed over."""


class SimulationMetadata(Record):
    sim_id: str = ""
    format_version: int = 0
    scenario_name: str = ""
    status: SimulationStatus = SimulationStatus.INITIALIZED
    stop_reason: str = ""
    created_at: str = ""
    updated_at: str = ""
    rounds_completed: int = 0
    seed: int = 0
    """The random seed."""
    prediction_question: str = ""
    proposition: str = ""
    """The statement that stance is measured against. Empty in a legacy directory."""
    announcer: str = ""
    language: str = ""
    announcement: str = ""
    """The text that every agent reads: the announcement, or the digest of a long one."""
    background_notes: str = ""
    """Set only by an earlier release, whose casting and report read the background."""
    sizes: dict[str, int] = Field(default_factory=dict)
    """The token budgets with which casting chunked and digested the seed."""
    scenario: StoredScenario = Field(default_factory=StoredScenario)
    config: StoredConfig = Field(default_factory=StoredConfig)
    model_names: dict[str, str] = Field(default_factory=dict)
    counts: dict[str, int] = Field(default_factory=dict)
    spend: Spend | None = None
    """A copy of the journal's total, so that a listing need not read the journal."""
    caps: SpendCaps | None = None
    """The limits on total spend. None in an earlier release's simulation until it is resumed."""
    parent: str | None = None
    """The id of the simulation that this one was branched from."""
    branch: BranchOrigin | None = None
    story_began: str = ""
    """In a branch, the creation time of its first ancestor, which sets the simulated clock."""
    lessons: dict[str, str] | None = None
    """The lessons recalled for casting, by id. None until they have been searched."""

    @property
    def is_legacy(self) -> bool:
        """Whether the SwarmFish plugin wrote this simulation, which is format version 0."""
        return not self.format_version

    @property
    def max_rounds(self) -> int:
        return max(self.config.max_rounds, self.rounds_completed)

    @property
    def model_label(self) -> str:
        """The name of the model with the `simulation` role."""
        return self.model_names.get("simulation", "unknown model")

    @property
    def variant_texts(self) -> tuple[str, dict[str, str]]:
        """The name of this simulation's own variant, if any, and the other variants by name."""
        return self.scenario.variant_texts

    @property
    def cost_label(self) -> str:
        return self.spend.label if self.spend else "unknown"


class MetadataChanges(TypedDict, total=False):
    """The fields of `SimulationMetadata` that can be updated, as keyword arguments."""

    sim_id: str
    scenario_name: str
    status: SimulationStatus
    stop_reason: str
    rounds_completed: int
    seed: int
    prediction_question: str
    proposition: str
    announcer: str
    language: str
    announcement: str
    background_notes: str
    sizes: dict[str, int]
    scenario: StoredScenario
    config: StoredConfig
    model_names: dict[Any, str]
    counts: dict[str, int]
    spend: Spend
    caps: SpendCaps
    branch: BranchOrigin
    lessons: dict[str, str]
