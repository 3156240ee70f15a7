"""The model profile, and the rule that stages do not branch on its tier."""

import ast
from pathlib import Path
from types import SimpleNamespace

import pytest

import swarmfish_tui
from swarmfish_tui.llm.profile import ModelTier, resolve_model_profile, select_strategy
from swarmfish_tui.llm.spec import parse_spec

PACKAGE_DIRECTORY = Path(swarmfish_tui.__file__).parent
TIER_NAMES = {"tier", "ModelTier", "select_strategy", "small", "looks_small"}


def build_config(*, small_model=None, context_tokens=None):
    return SimpleNamespace(small_model=small_model, context_tokens=context_tokens)


def build_route(*, parameter_count=None, context_tokens=32_000, observed_context_tokens=None):
    return SimpleNamespace(
        spec=parse_spec("ollama:model:1b"),
        parameter_count=parameter_count,
        context_tokens=context_tokens,
        observed_context_tokens=observed_context_tokens,
        max_concurrency=None,
    )


@pytest.mark.parametrize(
    ("spec", "small_model", "expected_tier"),
    [
        ("haiku", None, ModelTier.STANDARD),
        ("ollama:qwen3:4.5b", None, ModelTier.STANDARD),
        ("ollama:qwen3:4b", None, ModelTier.CONSTRAINED),
        ("haiku,local", None, ModelTier.CONSTRAINED),
        ("haiku", True, ModelTier.CONSTRAINED),
        ("local", False, ModelTier.STANDARD),
    ],
)
def test_the_config_or_the_name_decides_the_tier(spec, small_model, expected_tier):
    profile = resolve_model_profile(parse_spec(spec), build_config(small_model=small_model))
    assert profile.tier is expected_tier


def test_the_reported_parameter_count_overrides_the_name():
    route = build_route(parameter_count=8e9)
    assert resolve_model_profile(route.spec, build_config(), [route]).tier is ModelTier.STANDARD


@pytest.mark.parametrize(
    ("configured", "observed", "expected"),
    [(None, None, 8_000), (64_000, None, 64_000), (64_000, 4_000, 4_000)],
)
def test_the_context_size_precedence(configured, observed, expected):
    routes = [build_route(observed_context_tokens=observed), build_route(context_tokens=8_000)]
    profile = resolve_model_profile(routes[0].spec, build_config(context_tokens=configured), routes)
    assert profile.context_tokens == expected


@pytest.mark.parametrize(
    ("spec", "expected_strategy", "expected_tokens", "expected_variables"),
    [("haiku", "standard", 320, {"small": False}), ("local", "constrained", 200, {"small": True})],
)
def test_the_tier_selects_the_strategy_limits_and_template_variables(
    spec, expected_strategy, expected_tokens, expected_variables
):
    profile = resolve_model_profile(parse_spec(spec), build_config())
    strategy = select_strategy(profile, standard="standard", constrained="constrained")
    assert strategy == expected_strategy
    assert profile.limits.tokens_per_turn == expected_tokens
    assert profile.template_variables == expected_variables


def is_tier_read(node):
    match node:
        case ast.Attribute(attr=name) | ast.alias(name=name) if name in TIER_NAMES:
            return True
        case ast.Subscript(value=ast.Attribute(attr="template_variables")):
            return True
        case ast.Attribute(value=ast.Attribute(attr="template_variables")):
            return True
    return False


def test_only_the_profile_and_strategy_modules_read_the_tier():
    """Templates receive the tier through `**profile.template_variables`."""
    locations = []
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py")):
        name = path.relative_to(PACKAGE_DIRECTORY).as_posix()
        source = path.read_text(encoding="utf-8")
        if name == "llm/profile.py" or path.name == "strategies.py":
            continue
        if any(word in source for word in (*TIER_NAMES, "template_variables")):
            nodes = ast.walk(ast.parse(source))
            locations += [f"{name}:{node.lineno}" for node in nodes if is_tier_read(node)]
    assert locations == [], "Use `profile.limits`, or a strategy from the stage's strategies.py"
