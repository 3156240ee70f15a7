"""The comparison of a list of objections with the reactions that the announcement really drew."""

from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from swarmfish_tui.domain.objections import HistoryComment, Objection


@dataclass(frozen=True, kw_only=True)
class RaisedObjection:
    objection: Objection
    """For a missed objection, `id` is `missed-N` and `rank` is its position among those."""
    reactions: list[HistoryComment]


@dataclass(frozen=True, kw_only=True)
class ActualComparison:
    sim_id: str
    reaction_count: int
    compared_count: int
    """Fewer than `reaction_count` if an evenly spaced sample was compared."""
    caught: list[RaisedObjection]
    """Listed objections that people raised, the most raised first."""
    missed: list[RaisedObjection]
    """Objections that people raised and the list lacks, the most raised first."""
    never_raised: list[Objection]

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = to_jsonable_python(self)
        return fields
