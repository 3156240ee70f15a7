"""The validated inputs of a simulation that has not been created yet."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path

from swarmfish_tui.config.layers import ConfigLayer, LayeredConfig
from swarmfish_tui.config.models import DEFAULT_MAX_ROUNDS, Role
from swarmfish_tui.domain.actions import Intervention
from swarmfish_tui.domain.input_summary import SkippedFile
from swarmfish_tui.domain.metadata import (
    FORMAT_VERSION,
    MAX_STORED_SEED_CHARACTERS,
    SimulationMetadata,
    SimulationStatus,
    StoredConfig,
    StoredScenario,
)
from swarmfish_tui.domain.record import get_timestamp
from swarmfish_tui.domain.scenario import Scenario, Seed
from swarmfish_tui.domain.spend import JournalEntry, Spend
from swarmfish_tui.llm.profile import ModelLimits
from swarmfish_tui.llm.spec import ModelSpec
from swarmfish_tui.runtime.caps import compute_default_caps
from swarmfish_tui.runtime.roles import pin_role_models
from swarmfish_tui.runtime.stored_config import build_stored_config
from swarmfish_tui.services.draft_history import DraftHistory
from swarmfish_tui.util.text import collapse_whitespace, truncate_text

_NAME_SOURCE_CHARACTERS = 200
_MAX_NAME_LENGTH = 60
_RANDOM_SEED_BITS = 31


@dataclass(frozen=True, kw_only=True)
class Draft:
    scenario: Scenario
    seed: Seed
    settings: LayeredConfig
    random_seed: int | None = None
    research_entries: tuple[JournalEntry, ...] = ()
    """The calls that researched its brief, which count toward the simulation's cost."""
    skipped: tuple[SkippedFile, ...] = ()
    background_paths: tuple[Path, ...] = ()
    history: DraftHistory = field(default_factory=DraftHistory)

    def apply_model_defaults(self, limits: ModelLimits) -> LayeredConfig:
        """Return the settings, with the default sizes for this draft as the lowest layer.

        The default number of rounds grows to include the scenario's last event.
        """
        event_rounds = (event.round for event in self.scenario.interventions)
        sizes = {
            "max_agents": limits.default_max_agents,
            "max_rounds": max([DEFAULT_MAX_ROUNDS, *event_rounds]),
            "agents_per_call": limits.default_agents_per_call,
        }
        values = {key: value for key, value in sizes.items() if value is not None}
        defaults = ConfigLayer("the default sizes", {"simulation": values})
        return LayeredConfig(defaults, *self.settings.layers)

    def build_interventions(self) -> list[Intervention]:
        return [
            Intervention(id=f"event-{index}", round=item.round, event=item.event)
            for index, item in enumerate(self.scenario.interventions, start=1)
        ]

    def build_metadata(
        self, sim_id: str, settings: LayeredConfig, specs: dict[Role, ModelSpec]
    ) -> SimulationMetadata:
        excluded_fields = {"background", "history", "history_column"}
        if not self.scenario.cast:
            excluded_fields.add("cast")
        scenario = self.scenario.model_dump(mode="json", exclude=excluded_fields)
        # seed.json holds the text in full.
        scenario["seed"] = [
            {**source, "content": truncate_text(source["content"], MAX_STORED_SEED_CHARACTERS)}
            for source in scenario["seed"]
        ]
        timestamp = get_timestamp()
        random_seed = self.random_seed
        if random_seed is None:
            random_seed = secrets.randbits(_RANDOM_SEED_BITS)
        return SimulationMetadata(
            sim_id=sim_id,
            format_version=FORMAT_VERSION,
            scenario_name=self.scenario.name or self._derive_name(),
            status=SimulationStatus.CASTING,
            created_at=timestamp,
            updated_at=timestamp,
            seed=random_seed,
            prediction_question=self.scenario.prediction_question,
            scenario=StoredScenario(scenario),
            config=StoredConfig(build_stored_config(settings) | {"models": pin_role_models(specs)}),
            model_names={role: spec.name for role, spec in specs.items()},
            spend=Spend(),
            caps=compute_default_caps(settings.config.limits, Spend()),
        )

    def _derive_name(self) -> str:
        opening = collapse_whitespace(self.seed.text[:_NAME_SOURCE_CHARACTERS])
        return truncate_text(opening.lstrip("# "), _MAX_NAME_LENGTH)
