"""The table that every query returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

Cell = str | int | float | None
Row = Sequence[Cell]


@dataclass(frozen=True)
class ResultTable:
    """A query's result. In a row about an action, the `id` column holds the action's id."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Row]
    note: str = ""
    """How to interpret the values, or why there are none."""
    left_out: int = 0
    """The number of rows beyond the limit."""

    def limit_rows(self, limit: int | None) -> ResultTable:
        if limit is None or len(self.rows) <= limit:
            return self
        omitted_count = len(self.rows) - limit
        return replace(self, rows=self.rows[:limit], left_out=self.left_out + omitted_count)

    def records(self) -> list[dict[str, Cell]]:
        """Return each row as a dictionary keyed by column."""
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def to_json(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "note": self.note,
            "columns": list(self.columns),
            "rows": self.records(),
            "left_out": self.left_out,
        }
