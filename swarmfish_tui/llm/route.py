"""The interface that every provider implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field

from swarmfish_tui.domain.spend import TokenUsage
from swarmfish_tui.llm.degradation import RequestFeature
from swarmfish_tui.llm.failures import FailureKind, ProviderCallError
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.schema import JsonSchema
from swarmfish_tui.llm.spec import ModelSpec
from swarmfish_tui.util.text import collapse_whitespace, strip_controls, truncate_text

THINKING_TOKENS = 4_000
_MAX_CITED_TEXT_LENGTH = 600


@dataclass(kw_only=True)
class ProviderRequest:
    """One request, independent of any provider's protocol."""

    prompt: Prompt
    schema: JsonSchema | None
    """The JSON Schema of the reply, or None for prose."""
    max_tokens: int
    is_creative: bool
    timeout: float
    """The longest wait for the next chunk, in seconds."""
    max_searches: int = 0
    skips_thinking: bool = False
    """Whether a quick first token matters more than reasoning."""
    dropped_features: set[RequestFeature] = field(default_factory=set)
    used_features: set[RequestFeature] = field(default_factory=set)

    def use_feature(self, feature: RequestFeature) -> bool:
        """Return whether to send `feature`, and record it in case the request is rejected."""
        if feature in self.dropped_features:
            return False
        self.used_features.add(feature)
        return True


@dataclass
class ResponseAccumulator:
    """The text and usage received so far, so that an interrupted stream can still be charged."""

    on_text: Callable[[str], None]
    remaining_characters: int
    """A bound on the reply, against a server that ignores `max_tokens`."""
    parts: list[str] = field(default_factory=list)
    usage: TokenUsage = field(default_factory=TokenUsage)
    accepted: bool = False
    """Whether the provider began to answer, so that a failure is billed."""
    finished: bool = False
    """Whether the reply ended normally or at the token limit."""
    truncated: bool = False
    refusal: str = ""
    reported_cost: float | None = None
    """The cost in US dollars, if the provider reports it."""
    pages: dict[str, str] = field(default_factory=dict)
    """The cited text for each URL that the provider's search returned."""
    pending_citations: list[str] = field(default_factory=list)
    """The URLs that the current block of text cites."""

    @property
    def text(self) -> str:
        # The two halves of a surrogate pair can arrive in different chunks.
        return "".join(self.parts).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")

    def add(self, text: str) -> None:
        """Append a chunk of the reply."""
        self.remaining_characters -= len(text)
        if self.remaining_characters < 0:
            raise ProviderCallError(FailureKind.TIMEOUT, "the reply far exceeded max_tokens")
        self.parts.append(text)
        self.on_text(text)

    def add_page(self, url: str | None, cited_text: str | None = None) -> None:
        """Record a search result, and append `cited_text` to what is already cited from it."""
        url = collapse_whitespace(strip_controls(url or ""))
        if not url:
            return
        existing_text = self.pages.setdefault(url, "")
        new_text = collapse_whitespace(strip_controls(cited_text or ""))
        if new_text not in existing_text:
            combined_text = f"{existing_text} {new_text}".strip()
            self.pages[url] = truncate_text(combined_text, _MAX_CITED_TEXT_LENGTH)


class Route(ABC):
    """The connection to one model of one provider."""

    supports_schema_constraints = True
    """Whether a schema may be narrowed for one call, with enums and item counts."""
    supports_grammar = False
    """Whether the server enforces `pattern` in a schema."""
    thinking_allowance = 0
    """Output tokens to add to each request, for a model that reasons before it replies."""
    max_concurrency: int | None = None
    """A limit that replaces `limits.provider_concurrency`."""

    def __init__(self, spec: ModelSpec, key: str) -> None:
        self.spec = spec
        self.key = key
        self.context_tokens = spec.provider_info.default_context_tokens
        self.observed_context_tokens: int | None = None
        """Set once the server has rejected a prompt that fitted `context_tokens`."""
        self.parameter_count: float | None = None
        """The model's size, if it is known."""
        self.dropped_features: set[RequestFeature] = set()
        """The features that the server rejected, and then accepted a request without."""

    @property
    def dropped_feature_names(self) -> list[str]:
        return sorted(map(str, self.dropped_features))

    async def list_models(self, timeout: float) -> list[str]:
        """Return the ids of the models that the server offers, if it can list them."""
        return []

    @abstractmethod
    async def check(self, timeout: float) -> None:
        """Verify, free of charge, that the model is usable, and set `context_tokens`."""

    @abstractmethod
    async def stream(self, request: ProviderRequest, response: ResponseAccumulator) -> None:
        """Send `request`, `add` each chunk to `response`, and set `response.finished`.

        Raise ProviderCallError if the request fails.
        """

    @abstractmethod
    async def close(self) -> None:
        """Release the route's connections and processes."""
