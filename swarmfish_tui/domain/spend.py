"""Token usage and cost: of one call, as a journal entry, and as a running total."""

from typing import Literal

from pydantic import Field

from swarmfish_tui.domain.record import Record, get_timestamp

CallOutcome = Literal["ok", "invalid", "rejected", "failed"]
CapSetting = Literal["max_cost", "max_unpriced_tokens"]


class TokenUsage(Record):
    """`input_tokens` is the whole prompt, cached parts included."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    web_searches: int = 0


class JournalEntry(TokenUsage):
    """One request. An `invalid` reply awaits its repair; a `rejected` one was the repair."""

    step: str
    role: str
    model: str
    outcome: CallOutcome
    seconds: float = 0.0
    cost: float | None = None
    """US dollars, or None when the price is unknown."""
    at: str = Field(default_factory=get_timestamp)
    truncated: bool = False
    problem: str = ""
    text: str = ""
    retried_from: str = ""
    """The pool member whose failure caused this request."""
    pages: dict[str, str] = Field(default_factory=dict)
    """Each URL that the provider's web search returned, with the text cited from it."""


class SpendCaps(Record):
    max_cost: float = Field(ge=0)
    max_unpriced_tokens: int = Field(ge=0)


class Spend(TokenUsage):
    calls: int = 0
    seconds: float = 0.0
    cost: float = 0.0
    unpriced_tokens: int = 0

    def add_entry(self, entry: JournalEntry) -> None:
        self.calls += 1
        self.seconds += entry.seconds
        self.input_tokens += entry.input_tokens
        self.output_tokens += entry.output_tokens
        self.cache_read_tokens += entry.cache_read_tokens
        self.cache_write_tokens += entry.cache_write_tokens
        self.web_searches += entry.web_searches
        if entry.cost is None:
            self.unpriced_tokens += entry.input_tokens + entry.output_tokens
        else:
            self.cost += entry.cost

    @property
    def label(self) -> str:
        if not self.unpriced_tokens:
            return format_dollars(self.cost)
        return f"{format_dollars(self.cost)} + unknown" if self.cost else "unknown"


def format_dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:.2f}"
