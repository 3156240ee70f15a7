"""The context in which a stage, such as casting or a round, works on one simulation."""

from collections import UserDict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Unpack

from swarmfish_tui.config.models import Config
from swarmfish_tui.domain.events import Event, StatusChanged
from swarmfish_tui.domain.metadata import MetadataChanges, SimulationStatus
from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.lessons.access import LessonAccess
from swarmfish_tui.llm.client import LlmClient
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.spec import ModelSpec
from swarmfish_tui.storage.simulation_store import SimulationStore


class _LazyLessons(UserDict[str, str]):
    """Lessons that load on first access, so that a template that has none emits no notice."""

    def __init__(self, load: Callable[[], dict[str, str]]) -> None:
        self._load = load

    @cached_property
    def data(self) -> dict[str, str]:  # type: ignore[override]
        return self._load()


@dataclass(frozen=True)
class EngineContext:
    """A simulation's files and state, and the client for its model calls."""

    store: SimulationStore
    state: SimulationState
    llm: LlmClient
    team_specs: tuple[ModelSpec, ...] = ()
    """The models of a team whose members share this context's prompts."""
    _lesson_cache: dict[object, dict[str, str]] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        # The client is copied, because other contexts may share the one that was passed in.
        object.__setattr__(self, "llm", replace(self.llm, is_english=self._is_english))

    @property
    def config(self) -> Config:
        return self.llm.config

    @property
    def language(self) -> str:
        return self.config.language or self.state.meta.language

    def emit_event(self, event: Event) -> None:
        self.llm.emit(event)

    def render_prompt(self, template: str, profile: ModelProfile, /, **values: Any) -> Prompt:
        """Render `template` with `values`, and with `meta`, `language` and `small`."""
        language = self.language or "the language of the announcement"
        meta = self.state.meta
        if stored_lessons := meta.lessons:
            lessons = _LazyLessons(lambda: self._filter_lessons(stored_lessons, profile))
            meta = meta.model_copy(update={"lessons": lessons})
        variables = {"meta": meta, "language": language, **profile.template_variables, **values}
        return self.llm.templates.render_prompt(template, **variables)

    def save_metadata(self, **changes: Unpack[MetadataChanges]) -> None:
        """Save `changes` in the metadata, together with the journal's total spend."""
        meta = self.state.meta
        if not meta.is_legacy:  # The earlier spend of a legacy simulation is unknown.
            changes["spend"] = self.store.journal.total_spend.model_copy()
        self.store.update_metadata(meta, **changes)

    def set_status(self, status: SimulationStatus, reason: str = "") -> None:
        last_round = self.state.last_round
        self.save_metadata(status=status, stop_reason=reason, rounds_completed=last_round)
        self.emit_event(StatusChanged(status, last_round, reason))

    def _is_english(self) -> bool:
        return self.language in ("English", "")

    def _filter_lessons(self, lessons: dict[str, str], profile: ModelProfile) -> dict[str, str]:
        """Return the `lessons` that are permitted for every model that could receive the prompt."""
        key = (profile.name, self.team_specs, *lessons.items())
        if key not in self._lesson_cache:
            access = LessonAccess(self.store.path.parents[1], self._find_recipients(profile))
            permitted_lessons, withheld_ids = access.partition_stored_lessons(lessons)
            self._lesson_cache[key] = permitted_lessons
            if withheld_ids:
                self.emit_event(access.build_notice(withheld_ids))
        return self._lesson_cache[key]

    def _find_recipients(self, profile: ModelProfile) -> list[ModelSpec]:
        """Return the team's models and the pools that match `profile`, or else every pool."""
        model_names = set(profile.name.split(" + "))
        pools = [self.llm.get_spec(role) for role in self.config.models]
        matching_pools = [
            pool for pool in pools if any(member.name in model_names for member in pool.members)
        ]
        return [*self.team_specs, *matching_pools] or pools
