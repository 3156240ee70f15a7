"""Typed tool arguments."""

import json

import pytest
from pydantic import BaseModel, Field

from swarmfish_tui import InputError, Tool
from swarmfish_tui.team.builtin_tools import EditFileArguments, WriteFileArguments
from swarmfish_tui.team.strategies import ToolRequest
from swarmfish_tui.team.tools import describe_parameters, parse_arguments


class BookArguments(BaseModel):
    title: str = Field(description="The book's title")
    copies: int = 1


class QueryArguments(BaseModel):
    query: str


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"title": "Emma", "copies": "2"}', BookArguments(title="Emma", copies=2)),
        ('{"path": "a.md", "text": "A\nB"}', WriteFileArguments(path="a.md", text="A\nB")),
        ("a.md\nA\nB\n", WriteFileArguments(path="a.md", text="A\nB\n")),
        ('a.json\n{"a": 1}', WriteFileArguments(path="a.json", text='{"a": 1}')),
        ('{"query": "fees"}', QueryArguments(query="fees")),
        ("fees", QueryArguments(query="fees")),
        ("42", QueryArguments(query="42")),
    ],
)
def test_arguments_are_parsed_from_json_or_text(text, expected):
    assert parse_arguments(type(expected), text) == expected


@pytest.mark.parametrize(
    ("parameters", "text", "expected_message"),
    [
        (BookArguments, "", "title: Field required"),
        (BookArguments, '{"title": "Emma", "copies": "many"}', "copies: "),
        (EditFileArguments, "a.md old new", "one JSON object with: path, old, new"),
        (WriteFileArguments, "a.md", "text: Field required"),
        (WriteFileArguments, '{"path": "a.md",\n"text": "unclosed', "one JSON object"),
    ],
)
def test_invalid_arguments_raise_an_input_error(parameters, text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        parse_arguments(parameters, text)


async def order_book(arguments):
    return f"{arguments.copies} x {arguments.title}"


async def test_a_typed_tool_receives_a_model_instance():
    tool = Tool("order", "orders a book", order_book, parameters=BookArguments).to_text_tool()
    assert await tool.run('{"title": "Emma"}') == "1 x Emma"


def test_a_typed_tool_describes_its_schema_once():
    tool = Tool("order", "orders a book", order_book, parameters=BookArguments)
    assert tool.to_text_tool().to_text_tool().description == (
        "orders a book; give JSON with: "
        '{"title": {"description": "The book\'s title", "type": "string"}, '
        '"copies": {"default": 1, "type": "integer"}}; required: title'
    )


def test_a_long_schema_keeps_every_name_and_the_required_list():
    properties = {name: {"type": "string", "description": "word " * 500} for name in "ab"}
    assert describe_parameters({"properties": properties, "required": ["b"]}) == (
        'give JSON with: {"a": {"type": "string"}, "b": {"type": "string"}}; required: b'
    )


def test_an_input_object_is_converted_to_json_text():
    request = ToolRequest.model_validate({"tool": "order", "input": {"title": "Emma"}})
    assert json.loads(request.input) == {"title": "Emma"}
