"""The extraction and lenient validation of replies."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.parsing import JsonItemParser, extract_json_object
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.schema import ModelReply
from swarmfish_tui.util.text import strip_controls, strip_json_controls

TEXTS = st.text(st.sampled_from('ab {}[]",:\\/\n`<>价😀ufb0'), max_size=20)
ITEM_LISTS = st.lists(
    st.dictionaries(TEXTS, TEXTS | st.integers() | st.lists(TEXTS, max_size=2), max_size=3),
    max_size=5,
)
WRAPPERS = st.sampled_from(
    ["%s", "```json\n%s\n```", '<think>{"actions": [{"a": 1}]}</think>%s', "Here: %s Done {}"]
)


@given(
    items=ITEM_LISTS,
    wrapper=WRAPPERS,
    ensure_ascii=st.booleans(),
    indent=st.sampled_from([None, 2]),
    chunk_size=st.integers(1, 40),
)
def test_any_chunk_size_yields_the_same_items(items, wrapper, ensure_ascii, indent, chunk_size):
    text = wrapper % json.dumps({"actions": items}, ensure_ascii=ensure_ascii, indent=indent)
    parser = JsonItemParser("actions")
    streamed_items = []
    for start in range(0, len(text), chunk_size):
        streamed_items += parser.parse_chunk(text[start : start + chunk_size])
        assert isinstance(parser.get_partial_item(), dict)
    assert streamed_items == items
    assert extract_json_object(text)["actions"] == items


@given(ITEM_LISTS, st.floats(0, 1))
def test_a_truncated_reply_yields_exactly_its_complete_items(items, fraction):
    text = json.dumps({"actions": items})
    truncated_text = text[: int(len(text) * fraction)]
    expected_items = [
        item
        for count, item in enumerate(items, 1)
        if len(json.dumps({"actions": items[:count]})) - len("]}") <= len(truncated_text)
    ]
    extracted_items = []
    with suppress(ValueError):
        extracted_items = extract_json_object(truncated_text, "actions")["actions"]
    assert extracted_items == expected_items


@given(st.text() | TEXTS)
def test_arbitrary_text_yields_an_object_or_a_value_error(text):
    with suppress(ValueError):
        assert isinstance(extract_json_object('{"actions": [' + text, "actions"), dict)


@given(
    st.text(st.characters(exclude_characters="\r") | st.sampled_from("\x1b\\u001b\u202e\x9b")),
    st.booleans(),
)
def test_stripping_controls_from_json_strips_them_from_its_strings(text, ensure_ascii):
    encoded = json.dumps(text, ensure_ascii=ensure_ascii)
    assert json.loads(strip_json_controls(encoded)) == strip_controls(text)


class ExampleReply(ModelReply):
    title: str
    tags: list[str] = []
    score: float = 0.5


def parse_reply(reply_type, text):
    call = ModelCall(
        step="step", role="report", reply_type=reply_type, prompt=Prompt((), ""), max_tokens=1
    )
    return call.parse_reply(text)


@pytest.mark.parametrize(
    ("text", "field", "expected"),
    [
        ('{"title": 7}', "title", "7"),
        ('{"title": " padded "}', "title", "padded"),
        ('{"title": "two\nlines"}', "title", "two\nlines"),
        ('{"title": ["a", "b"]}', "title", "a; b"),
        ('{"title": {"a": 1}}', "title", "a: 1"),
        ('{"title": "", "tags": "one"}', "tags", ["one"]),
        ('{"title": "", "tags": null}', "tags", []),
        ('{"title": "", "tags": ["a", null, "b"]}', "tags", ["a", "b"]),
        ('{"title": "", "score": "high"}', "score", 0.5),
        ('{"title": "", "score": NaN}', "score", 0.5),
    ],
)
def test_a_wrongly_typed_field_is_coerced_or_defaulted(text, field, expected):
    assert getattr(parse_reply(ExampleReply, text), field) == expected


@pytest.mark.parametrize(
    ("reply_type", "text", "expected_message"),
    [
        (ExampleReply, "No.", "no JSON object"),
        (ExampleReply, '{"title": "a', "broken or cut off"),
        (ExampleReply, '{"tags": []}', "title: Field required"),
        (ExampleReply, '{"title": null}', "title: Field required"),
        (str, "<think>unfinished", "empty"),
    ],
)
def test_an_unusable_reply_raises_a_value_error(reply_type, text, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        parse_reply(reply_type, text)


def test_prose_excludes_thinking():
    assert parse_reply(str, "<think>Hmm.</think>\n Yes. ") == "Yes."
