"""The definition of a study: named stages and their dependencies."""

from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self

from pydantic import Field, WithJsonSchema, model_validator

from swarmfish_tui.domain.limits import MAX_AGENTS, MAX_ROUNDS
from swarmfish_tui.domain.record import StrictModel

StageKind = Literal["research", "simulate", "fork", "poll", "ensemble", "compare", "report", "team"]
Transform = Annotated[str | Callable[[dict[str, Any]], Any], WithJsonSchema({"type": "string"})]
"""A command or, in a study built in code, a callable."""

_COMMON_KEYS = {"do", "needs", "of", "input", "before", "after"}
_EXTRA_KEYS: dict[StageKind, set[str]] = {
    "research": {"paths"},
    "simulate": {"scenario", "question", "agents", "rounds", "same_cast_as"},
    "fork": {"at", "runs"},
    "poll": {"options"},
    "ensemble": {"runs"},
    "compare": set(),
    "report": {"team"},
    "team": {"team"},
}
_MAX_COMPARED_STAGES = 19


class Stage(StrictModel):
    do: StageKind
    needs: list[str] = []
    of: list[str] | str = []
    """The stages whose simulations it works on."""
    input: str = "{{ previous }}"
    before: Transform | None = None
    after: Transform | None = None
    scenario: str | None = None
    question: str | None = None
    agents: int | None = Field(default=None, ge=1, le=MAX_AGENTS)
    rounds: int | None = Field(default=None, ge=1, le=MAX_ROUNDS)
    same_cast_as: str | None = None
    at: int | None = Field(default=None, ge=0)
    runs: int | None = Field(default=None, ge=1)
    options: list[str] = []
    paths: list[str] = []
    team: str | None = None

    @property
    def subject_names(self) -> list[str]:
        return [self.of] if isinstance(self.of, str) else self.of

    @property
    def simulation_sources(self) -> list[str]:
        """The stages whose simulations this stage reads."""
        if self.same_cast_as:
            return [*self.subject_names, self.same_cast_as]
        return self.subject_names

    @property
    def dependencies(self) -> list[str]:
        return list(dict.fromkeys([*self.needs, *self.simulation_sources]))

    @model_validator(mode="after")
    def _validate_keys(self) -> Self:
        if extra_keys := self.model_fields_set - _EXTRA_KEYS[self.do] - _COMMON_KEYS:
            raise ValueError(
                f"{', '.join(sorted(extra_keys))} has no meaning for a {self.do} stage"
            )
        self._validate_subject_count()
        if self.do == "poll" and len(self.options) < 2:
            raise ValueError("a poll needs two or more options")
        if self.same_cast_as and self.model_fields_set & {"scenario", "question", "agents"}:
            raise ValueError("same_cast_as takes the scenario, question and agents of that stage")
        return self

    def _validate_subject_count(self) -> None:
        count = len(self.subject_names)
        if self.do in ("research", "simulate"):
            expected = "no stage"
            is_valid = count == 0
        elif self.do == "compare":
            expected = f"two or more stages, and at most {_MAX_COMPARED_STAGES},"
            is_valid = 2 <= count <= _MAX_COMPARED_STAGES
        else:
            expected = "one stage"
            is_valid = count == 1
        if not is_valid:
            raise ValueError(f"`of` must name {expected} in a {self.do} stage")


class Study(StrictModel):
    name: str = ""
    description: str = ""
    input: str = ""
    max_jumps: int = Field(default=3, ge=0, le=50)
    stages: dict[str, Stage] = Field(min_length=1, max_length=100)

    @model_validator(mode="after")
    def _validate_dependencies(self) -> Self:
        for name, stage in self.stages.items():
            for dependency in stage.dependencies:
                if dependency not in self.stages:
                    raise ValueError(f"stages.{name}: there is no stage {dependency}")
            for source in stage.simulation_sources:
                if self.stages[source].do == "research":
                    raise ValueError(f"stages.{name}: the stage {source} has no simulation")
        try:
            self.sort_stages()
        except CycleError as error:
            cycle = " -> ".join(error.args[1])
            raise ValueError(f"the stages have a dependency cycle: {cycle}") from None
        return self

    def sort_stages(self) -> list[str]:
        """Return the stage names in topological order."""
        graph = {name: stage.dependencies for name, stage in self.stages.items()}
        return list(TopologicalSorter(graph).static_order())

    def find_downstream_stages(self, name: str) -> set[str]:
        """Return `name` and every stage that depends on it, directly or not."""
        downstream_names = {name}
        for candidate in self.sort_stages():
            if downstream_names.intersection(self.stages[candidate].dependencies):
                downstream_names.add(candidate)
        return downstream_names
