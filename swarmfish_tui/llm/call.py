"""The description of a model call, and its result."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError

from swarmfish_tui.config.models import Role
from swarmfish_tui.domain.record import format_validation_error, validate_leniently
from swarmfish_tui.llm.limiter import CallPriority
from swarmfish_tui.llm.parsing import extract_json_object, strip_thinking
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.util.text import strip_controls


class StreamListener:
    """A receiver of a reply's text as it streams. The base class ignores it."""

    model = ""
    """The name of the model that writes the current reply."""

    def start_reply(self) -> None:
        """Discard the text of any earlier request, because a new one starts."""

    def receive_text(self, chunk: str) -> None:
        """Handle the next chunk of the reply."""


@dataclass(kw_only=True)
class ModelCall[T]:
    """One typed call. It can take several requests, for retries and one repair."""

    step: str
    """The journal key. A step that has a valid reply in the journal is not billed again."""
    role: Role
    reply_type: type[T]
    """A Pydantic model, or `str` for prose."""
    prompt: Prompt | Callable[[int], Prompt]
    """A function receives a token budget, and is called again after a context overflow."""
    max_tokens: int
    constrain_schema: Callable[[SchemaConstraints], Any] | None = None
    validate_reply: Callable[[T], Any] | None = None
    """Raises ValueError to request a repair. The model receives the message."""
    list_key: str | None = None
    """The key of a list whose complete items are used if the reply is truncated."""
    is_creative: bool = False
    priority: CallPriority = CallPriority.FOREGROUND
    listener: StreamListener | None = None
    validate_completeness: Callable[[T], Any] | None = None
    """Like `validate_reply`, for a list that may have ended early. It skips a repaired reply."""
    max_searches: int = 0
    """The limit on uses of the provider's own web search. It requires a prose reply."""

    def parse_reply(self, text: str) -> T:
        """Parse and validate `text`. Raise ValueError if it is not a valid reply."""
        value: T = self._parse_value(text)
        if self.validate_reply:
            self.validate_reply(value)
        return value

    def _parse_value(self, text: str) -> Any:
        if issubclass(self.reply_type, BaseModel):
            try:
                return validate_leniently(self.reply_type, extract_json_object(text, self.list_key))
            except ValidationError as error:
                raise ValueError(format_validation_error(error)) from None
        prose = strip_controls(strip_thinking(text)).strip()
        if not prose:
            raise ValueError("the reply is empty")
        return prose


@dataclass(frozen=True)
class CallResult[T]:
    """A parsed reply and its origin."""

    value: T
    model: str
    retried_from: str = ""
    """The pool member that was called first and failed."""
    pages: dict[str, str] = field(default_factory=dict)
    """The cited text for each URL that the provider's search returned."""
    truncated: bool = False
