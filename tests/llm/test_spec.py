"""Parsing model specs."""

import pytest

from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.llm.spec import get_model_family, parse_parameter_count, parse_spec


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("haiku", "anthropic:claude-haiku-5-5"),
        ("anthropic:opus", "anthropic:claude-opus-5-6"),
        ("openai", "openai:gpt-6-luna"),
        ("openai:qwen3:8b@http://gpu:8000/v1/", "openai:qwen3:8b@http://gpu:8000/v1"),
        ("haiku, claude-cli, haiku", "anthropic:claude-haiku-5-5,claude-cli:haiku"),
    ],
)
def test_a_spec_is_normalized(text, expected):
    assert str(parse_spec(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("unknown:model", "Unknown model"),
        ("ollama", "Unknown model"),
        ("claude-cli:haiku@http://host", "Unknown model"),
        ("openai:model@http://user:password@host", "no password"),
        (",".join(f"ollama:model-{index}" for index in range(65)), "at most 64"),
    ],
    ids=["provider", "model", "program-url", "password", "pool-size"],
)
def test_an_invalid_spec_is_rejected(text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        parse_spec(text)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("claude-haiku-5-5", "claude"),
        ("anthropic/claude-haiku-5.5", "claude"),
        ("claude-cli:haiku", "claude"),
        ("codex-cli:gpt-6-luna", "gpt"),
        ("org/Phi-5", "phi"),
    ],
)
def test_the_model_family_is_independent_of_the_provider(name, expected):
    assert get_model_family(name) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("qwen3:4b", 4e9), ("SmolLM2-135M", 135e6), ("30B-1.5B", 30e9), ("qwen-1m", None)],
)
def test_the_parameter_count_is_parsed_from_a_name(text, expected):
    assert parse_parameter_count(text) == expected
