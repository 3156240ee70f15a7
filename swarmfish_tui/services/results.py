"""The text that a use case returns to a program, with its cost."""

from dataclasses import dataclass

from swarmfish_tui.domain.spend import Spend


@dataclass(frozen=True)
class Result:
    content: str
    cost: float | None
    """In US dollars, or None if a model's price is unknown."""
    input_tokens: int
    output_tokens: int
    sim_id: str = ""
    comparison: str | None = None
    """The Markdown comparison of a scenario's variants. Only `predict` sets it."""

    @classmethod
    def from_spend(cls, content: str, before: Spend, after: Spend, sim_id: str = "") -> Result:
        """Return a result whose usage is the difference between `after` and `before`."""
        is_priced = after.unpriced_tokens == before.unpriced_tokens
        return cls(
            content=content,
            cost=after.cost - before.cost if is_priced else None,
            input_tokens=after.input_tokens - before.input_tokens,
            output_tokens=after.output_tokens - before.output_tokens,
            sim_id=sim_id,
        )
