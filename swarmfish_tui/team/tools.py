"""The tools that an agent can call, and the parsing of their arguments."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError

from swarmfish_tui.domain.errors import FileWriteError, InputError
from swarmfish_tui.domain.record import format_validation_error

_MAX_SCHEMA_LENGTH = 2_000


class ToolArguments(BaseModel):
    """An optional base for `Tool.parameters` that also accepts the arguments as plain text."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    text_separator: ClassVar[str | None] = None
    """A regular expression that splits input other than JSON into the fields, in their order.

    A tool that used to take text needs it, to replay the calls in an existing journal.
    """


@dataclass(frozen=True)
class Tool:
    """A function that an agent can call, and that returns text."""

    name: str
    description: str
    """What it does and, unless it has `parameters`, what its input is."""
    run: Callable[[Any], Awaitable[str]]
    """Receives the input text, or an instance of `parameters`.

    It raises InputError to report invalid input to the agent.
    """
    group: str = ""
    """A name by which a team can list this tool together with related ones."""
    is_repeatable: bool = True
    """False if it has side effects or its result varies. A resume then reuses its result."""
    get_unlocked_tools: Callable[[str], Iterable[str]] | None = None
    """Returns, for the input text, the names of further tools that the agent may then call."""
    _: KW_ONLY
    parameters: type[BaseModel] | None = None
    """The model of its arguments. The agent is shown its schema, and sends a JSON object."""

    def to_text_tool(self) -> Tool:
        """Return an equivalent tool that takes the input text, and describes its own schema."""
        parameters = self.parameters
        if parameters is None:
            return self

        async def run_with_text(text: str) -> str:
            return await self.run(parse_arguments(parameters, text))

        description = f"{self.description}; {describe_parameters(parameters.model_json_schema())}"
        return replace(self, description=description, run=run_with_text, parameters=None)


@dataclass(frozen=True)
class ToolResult:
    tool: str
    input: str
    output: str


def parse_arguments[M: BaseModel](parameters: type[M], text: str) -> M:
    """Validate an agent's input `text` against `parameters`, or raise InputError."""
    try:
        return parameters.model_validate(_decode_arguments(parameters, text))
    except ValidationError as error:
        raise InputError(f"Invalid arguments: {format_validation_error(error)}.") from None


def _decode_arguments(parameters: type[BaseModel], text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        # Models often leave line breaks unescaped in nested JSON.
        if isinstance(arguments := json.loads(text or "{}", strict=False), dict):
            return arguments
    field_names = list(parameters.model_fields)
    if len(field_names) == 1:
        return {field_names[0]: text}
    separator = parameters.text_separator if issubclass(parameters, ToolArguments) else None
    # Text that starts like an object is malformed JSON, and must not be split.
    if separator is None or text.lstrip().startswith("{"):
        raise InputError(f"The input must be one JSON object with: {', '.join(field_names)}.")
    values = re.split(separator, text.lstrip(), maxsplit=len(field_names) - 1)
    return dict(zip(field_names, values, strict=False))


def describe_parameters(schema: Mapping[str, Any]) -> str:
    """Return the instruction that tells an agent the arguments in the JSON Schema `schema`.

    A long schema is reduced to the names and types of its properties.
    """
    properties = schema.get("properties", {})
    text = _format_schema(properties)
    if "$defs" in schema:
        text += f"; $defs: {_format_schema(schema['$defs'])}"
    if len(text) > _MAX_SCHEMA_LENGTH:
        text = _format_schema({name: _keep_only_type(node) for name, node in properties.items()})
    if required := schema.get("required"):
        text += f"; required: {', '.join(required)}"
    return f"give JSON with: {text}"


def _keep_only_type(node: object) -> dict[str, Any]:
    return {"type": node["type"]} if isinstance(node, dict) and "type" in node else {}


def _format_schema(node: object) -> str:
    return json.dumps(_remove_titles(node), ensure_ascii=False)


def _remove_titles(node: object) -> object:
    """Remove the `title` annotations, which only repeat the property names."""
    if isinstance(node, list):
        return [_remove_titles(item) for item in node]
    if isinstance(node, dict):
        return {
            key: _remove_titles(value)
            for key, value in node.items()
            if not (key == "title" and isinstance(value, str))
        }
    return node


def wrap_blocking_function[A](function: Callable[[A], str]) -> Callable[[A], Awaitable[str]]:
    """Return a `Tool.run` that calls `function` in a thread, and reports errors to the agent."""

    async def run_in_thread(argument: A) -> str:
        try:
            return await asyncio.to_thread(function, argument)
        except (OSError, ValueError, FileWriteError) as error:
            raise InputError(str(error)) from error

    return run_in_thread
