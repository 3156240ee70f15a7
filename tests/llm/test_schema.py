"""Reply schemas, their constraints and their grammar patterns."""

import copy
import json
import re

import pytest

from swarmfish_tui.llm.schema import (
    ModelReply,
    SchemaConstraints,
    add_item_numbers,
    build_reply_schema,
    remove_escaped_enums,
)


class ExampleItem(ModelReply):
    name: str
    text: str = ""


class ExampleListReply(ModelReply):
    items: list[ExampleItem]


def create_list_constraints():
    schema = copy.deepcopy(build_reply_schema(ExampleListReply))
    return SchemaConstraints(schema, use_grammar=True, is_english=True)["items"]


def create_text_constraints(*, use_grammar=True, is_english=True):
    return SchemaConstraints({"type": "string"}, use_grammar=use_grammar, is_english=is_english)


def is_accepted(constraints, text):
    return bool(re.fullmatch(constraints.schema["pattern"], text))


def test_the_schema_is_inlined_and_strict():
    assert build_reply_schema(ExampleListReply)["properties"]["items"]["items"] == {
        "type": "object",
        "properties": {"name": {"type": "string"}, "text": {"type": "string"}},
        "required": ["name", "text"],
        "additionalProperties": False,
    }


@pytest.mark.parametrize(
    ("values", "expected_enum"),
    [(["b", "a", "b"], ["b", "a"]), ([], None), (list(map(str, range(201))), None)],
)
def test_limit_values_sets_an_enum_of_usable_size(values, expected_enum):
    assert create_text_constraints().limit_values(values).schema.get("enum") == expected_enum


def test_a_dropped_field_is_not_required():
    constraints = create_list_constraints().drop_fields("text")
    assert "text" not in constraints
    assert constraints.schema["items"]["required"] == ["name"]


def test_split_items_are_constrained_independently():
    constraints = create_list_constraints()
    constraints.split_items(2)[0]["name"].limit_values(["Mara"])
    name_schemas = [item["properties"]["name"] for item in constraints.schema["prefixItems"]]
    assert name_schemas == [{"type": "string", "enum": ["Mara"]}, {"type": "string"}]
    assert constraints.schema["minItems"] == 2
    assert constraints.schema["maxItems"] == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I will cancel my plan.", True),
        ("I will cancel my plan. It costs 4.50 more!", True),
        ("I will cancel my plan. It costs too much. That is my last word.", False),
        ("We will cancel our plan.", False),
        ("I will cancel my plan", False),
        ("I will go.", False),
        ('I will cancel my "Pro" plan.', False),
        ("I will cancel\nmy plan.", False),
    ],
)
def test_the_sentence_pattern(text, expected):
    assert is_accepted(create_text_constraints().limit_sentences(2, ["I"]), text) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Small shops", True),
        ("Small shops.", True),
        ("Shops. Cafes", False),
        ("small_shops", False),
        ("# Shops", False),
        ("a" * 40, False),
    ],
)
def test_the_phrase_pattern(text, expected):
    assert is_accepted(create_text_constraints().limit_to_phrase(2), text) is expected


@pytest.mark.parametrize(
    ("text", "is_english", "expected"),
    [
        ("Mara Quill", True, True),
        ("Mara", True, False),
        ("mara quill", True, False),
        ("王小明", False, True),
    ],
)
def test_the_full_name_pattern(text, is_english, expected):
    constraints = create_text_constraints(is_english=is_english).limit_to_full_name()
    assert is_accepted(constraints, text) is expected


def test_an_opening_is_matched_literally():
    constraints = create_text_constraints().limit_to_phrase(2, ["A+ (Ltd.)"])
    assert is_accepted(constraints, "A+ (Ltd.) agrees")
    assert not is_accepted(constraints, "AA Ltd. agrees")


def test_openings_are_ignored_in_other_languages():
    constraints = create_text_constraints(is_english=False).limit_sentences(1, ["I"])
    assert is_accepted(constraints, "这次涨价让我们难以接受。")


def test_no_pattern_is_set_without_a_grammar():
    assert "pattern" not in create_text_constraints(use_grammar=False).limit_sentences(1).schema


def test_no_pattern_is_set_on_an_enum():
    assert "pattern" not in create_text_constraints().limit_values(["a"]).limit_to_phrase(1).schema


@pytest.mark.parametrize(("value", "has_enum"), [("Pro", True), ('"Pro"', False), ("a\nb", False)])
def test_an_enum_that_needs_escaping_is_removed(value, has_enum):
    constraints = create_list_constraints()
    constraints["name"].limit_values([value])
    remove_escaped_enums(constraints.schema)
    assert ("enum" in constraints["name"].schema) is has_enum


def test_item_numbers_are_added_to_a_copy():
    schema = build_reply_schema(ExampleListReply)
    item_schema = add_item_numbers(schema)["properties"]["items"]["items"]
    assert item_schema["required"] == ["name", "text", "item_number"]
    assert "item_number" not in json.dumps(schema)
