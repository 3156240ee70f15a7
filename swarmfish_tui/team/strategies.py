"""The reply schema of a tool turn, for each model tier."""

import json
from functools import cache
from typing import Any

from pydantic import create_model, field_validator

from swarmfish_tui.llm.profile import ModelProfile, select_strategy
from swarmfish_tui.llm.schema import ModelReply


class ToolRequest(ModelReply):
    tool: str
    input: str = ""

    @field_validator("input", mode="before")
    @classmethod
    def _encode_object(cls, value: object) -> object:
        """Accept arguments that a model wrote as an object instead of as JSON text."""
        return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value


class ToolRequestsReply(ModelReply):
    calls: list[ToolRequest]


@cache
def _build_calls_or_answer_type(answer_type: Any) -> type[ToolRequestsReply]:
    return create_model("Turn", __base__=ToolRequestsReply, answer=(answer_type | None, None))


def get_turn_reply_type(profile: ModelProfile, answer_type: Any) -> type[ToolRequestsReply]:
    """Return the reply type of a turn in which the agent may call tools.

    A small model cannot choose between calling and answering, so it can only call.
    """
    calls_only_type: type[ToolRequestsReply] = ToolRequestsReply
    return select_strategy(
        profile, standard=_build_calls_or_answer_type(answer_type), constrained=calls_only_type
    )
