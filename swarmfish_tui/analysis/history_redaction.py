"""Removal of text that a model copied from the audience's past comments."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

from swarmfish_tui.domain.state import SimulationState
from swarmfish_tui.util.text import UNSPACED_CHARACTERS, escape_markdown, normalize_text

REDACTION_MARK = "[…]"
MIN_COPIED_WORD_COUNT = 8
"""The shortest redacted sequence. Two Chinese or Japanese characters count as one word."""

_TOKEN = re.compile(rf"([{UNSPACED_CHARACTERS}])|[^\W_{UNSPACED_CHARACTERS}]+")
_TOKEN_CACHE_SIZE = 50_000
_normalize_token = lru_cache(_TOKEN_CACHE_SIZE)(normalize_text)


class HistoryRedactor:
    """Replaces each long word sequence of `comments`, unless `draft` also contains it.

    The comparison ignores case, accents, spacing and punctuation.
    """

    def __init__(self, comments: Iterable[str], draft: str) -> None:
        self._sequences = {key for comment in comments for key, _, _ in _iterate_windows(comment)}
        self._sequences.difference_update(key for key, _, _ in _iterate_windows(draft))

    def redact_text(self, text: str, mark: str = REDACTION_MARK) -> str:
        if not self._sequences or len(text) < 2 * MIN_COPIED_WORD_COUNT - 1:
            return text
        parts: list[str] = []
        offset = 0
        for key, start, end in _iterate_windows(text):
            if key in self._sequences:
                if not parts or start > offset:
                    parts += [text[offset:start], mark]
                offset = end
        return "".join([*parts, text[offset:]]) if parts else text

    def redact_markdown(self, markdown: str) -> str:
        """Redact each line separately, so that the block structure is unchanged."""
        mark = escape_markdown(REDACTION_MARK)
        return "\n".join(self.redact_text(line, mark) for line in markdown.split("\n"))

    def redact_value(self, value: Any) -> Any:
        """Return `value` with every nested string redacted. `value` is not modified."""
        match value:
            case str():
                return self.redact_text(value)
            case list():
                return [self.redact_value(item) for item in value]
            case dict():
                return {key: self.redact_value(item) for key, item in value.items()}
            case BaseModel():
                fields = self.redact_value(value.__dict__)
                return value if fields == value.__dict__ else value.model_copy(update=fields)
        return value

    def redact_state(self, state: SimulationState) -> SimulationState:
        """Return `state` with all model-written text redacted. `state` is not modified."""
        if not self._sequences:
            return state
        redacted_state = SimulationState(
            meta=state.meta,
            ontology=state.ontology,
            entities=self.redact_value(state.entities),
            relationships=self.redact_value(state.relationships),
            personas=self.redact_value(state.personas),
            summaries=self.redact_value(state.summaries),
            memory=self.redact_value(state.memory),
            objections=self.redact_value(state.objections),
            public=self.redact_value(state.public),
            missing_rounds_error=state.missing_rounds_error,
        )
        for round_record in state.get_rounds():
            actions = self.redact_value(round_record.actions)
            redacted_state.add_round(round_record.model_copy(update={"actions": actions}))
        return redacted_state


def _iterate_windows(text: str) -> Iterator[tuple[tuple[str, ...], int, int]]:
    """Yield the tokens, start offset and end offset of each sequence of the minimum length."""
    matches = list(_TOKEN.finditer(text))
    tokens = tuple(_normalize_token(match[0]) for match in matches)
    lengths = [0.5 if match[1] else 1.0 for match in matches]
    end_index = 0
    word_count = 0.0
    for start_index, match in enumerate(matches):
        while word_count < MIN_COPIED_WORD_COUNT:
            if end_index == len(matches):
                return
            word_count += lengths[end_index]
            end_index += 1
        yield tokens[start_index:end_index], match.start(), matches[end_index - 1].end()
        word_count -= lengths[start_index]
