"""Every type of model call, against a fake that enforces each provider's rules."""

from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial

import httpx2
import pytest

from swarmfish_tui import Workspace
from swarmfish_tui.domain.errors import ContentRefusedError, SwarmfishError
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.registry import PROVIDERS
from tests.conftest import TOPIC
from tests.fakes import schema_rules, workload
from tests.fakes.hosted_dialects import (
    AnthropicDialect,
    GoogleDialect,
    OpenAIDialect,
    OpenRouterDialect,
)
from tests.fakes.local_dialects import LmStudioDialect, LocalDialect, OllamaDialect, VllmDialect
from tests.fakes.research_replies import FakeSearchServer
from tests.fakes.server import ErrorResponse, StreamResponse
from tests.fakes.streams import REFUSAL_EXPLANATION
from tests.llm.schema_coverage import list_uncovered_schemas

HOSTED = {
    "anthropic": partial(AnthropicDialect, "claude-haiku-5-5"),
    "openai": partial(OpenAIDialect, "gpt-6-luna"),
    "google": partial(GoogleDialect, "gemini-3.5-flash-lite"),
    "openrouter": partial(OpenRouterDialect, "anthropic/claude-haiku-5.5"),
}
LOCAL_SMALL = {
    "ollama-small": partial(OllamaDialect, "qwen3:4b", "4.0B"),
    "vllm-small": partial(VllmDialect, "Qwen/Qwen3-4B"),
    "lm-studio-small": partial(LmStudioDialect, "llama-3.2-3b-instruct"),
}
LOCAL_LARGE = {
    "ollama-large": partial(OllamaDialect, "qwen3:14b", "14.8B", context_tokens=8_192),
    "vllm-large": partial(VllmDialect, "Qwen/Qwen3-14B", context_tokens=8_192),
    "lm-studio-large": partial(LmStudioDialect, "llama-3.1-8b-instruct", context_tokens=8_192),
}
OTHER_MODELS = {
    "haiku-4.5": partial(AnthropicDialect, "claude-haiku-4-5"),
    "sonnet": partial(AnthropicDialect, "claude-sonnet-5-6"),
    "opus": partial(AnthropicDialect, "claude-opus-5-6"),
    "gpt-6-astra": partial(OpenAIDialect, "gpt-6-astra"),
    "gpt-5": partial(OpenAIDialect, "gpt-5"),
    "gpt-4.1": partial(OpenAIDialect, "gpt-4.1"),
    "gemini-flash": partial(GoogleDialect, "gemini-3.8-flash"),
    "openrouter-sonnet": partial(OpenRouterDialect, "anthropic/claude-sonnet-5.6"),
    "openrouter-gemini": partial(OpenRouterDialect, "google/gemini-3.5-flash-lite"),
    "openrouter-gpt-4.1": partial(OpenRouterDialect, "openai/gpt-4.1"),
    "ollama-llama": partial(OllamaDialect, "llama3.2", "3.2B"),
}
DIALECTS = HOSTED | LOCAL_SMALL | LOCAL_LARGE | OTHER_MODELS

# The schemas that only one profile requests. Any other must be requested from every provider.
SMALL_ONLY_SCHEMAS = {"ShortAnswerReply"}
LARGE_ONLY_SCHEMAS = {
    "CommentMatchReply",
    "DisagreementReply",
    "ExtractedFact",
    "ExtractedRelation",
    "FindingListReply",
    "MatchReply",
    "NewObjectionReply",
    "FindingReply",
    "ListedSourceReply",
    "MemoryUpdateReply",
    "PositionReply",
    "SynthesisReply",
    "TranslatedLabelReply",
    "TranslationsReply",
}
LONG_SYSTEM_PROMPT = "Answer as a customer of Harbor Books. " * 160


@pytest.fixture
async def connect_provider(monkeypatch):
    """An async function from a dialect to its fake server and a workspace that uses it."""
    async with AsyncExitStack() as stack:

        async def connect_dialect(dialect):
            server = stack.enter_context(
                FakeSearchServer(workload.EdgeCaseReplyGenerator(), dialect)
            )
            server.chunk_size = 2_000
            url = server.url + dialect.base_path
            spec = f"{dialect.provider}:{dialect.model}"
            if isinstance(dialect, LocalDialect):
                spec += f"@{url}"
            else:
                provider = replace(PROVIDERS[dialect.provider], url=url, url_variable="")
                monkeypatch.setitem(PROVIDERS, dialect.provider, provider)
                monkeypatch.setenv(provider.key_variables[0], "made-up-key")
            settings = {"forecast.crowd_size": 100, "report.max_sections": 2}
            workspace = await stack.enter_async_context(Workspace(model=spec, settings=settings))
            return server, workspace

        yield connect_dialect


@pytest.fixture
def requested_types(monkeypatch):
    """The reply types for which a reply was parsed successfully."""
    reply_types = set()
    parse_reply = ModelCall.parse_reply

    def parse_and_record(call, text):
        value = parse_reply(call, text)
        reply_types.add(call.reply_type)
        return value

    monkeypatch.setattr(ModelCall, "parse_reply", parse_and_record)
    return reply_types


async def create_client(workspace):
    simulation = await workspace.create(workspace.draft(TOPIC))
    return (await simulation.prepare_engine("interaction")).llm


def build_text_call(step, prompt):
    return ModelCall(step=step, role="interaction", reply_type=str, prompt=prompt, max_tokens=300)


async def request_text(llm, question="Why?", system=()):
    return await llm.request_reply(build_text_call(question, Prompt(system, question)))


def sum_billed_tokens(server, field):
    return sum(
        getattr(request.completion, field) for request in server.requests if request.completion
    )


@pytest.mark.parametrize("name", HOSTED | LOCAL_SMALL | LOCAL_LARGE)
async def test_every_call_type_conforms(connect_provider, requested_types, name):
    server, workspace = await connect_provider(DIALECTS[name]())
    await workload.run_simulation_calls(workspace)
    await workload.run_research_calls(workspace, server.url, server.dialect.has_web_search)
    await workload.run_backtest_calls(workspace)
    assert server.take_violations() == []
    uncovered_schemas = list_uncovered_schemas(requested_types)
    exempt_schemas = LARGE_ONLY_SCHEMAS if name in LOCAL_SMALL else SMALL_ONLY_SCHEMAS
    assert uncovered_schemas == exempt_schemas, "Add each new call to tests/fakes/workload.py"


def test_no_schema_is_exempt_from_both_profiles():
    assert SMALL_ONLY_SCHEMAS.isdisjoint(LARGE_ONLY_SCHEMAS)


@pytest.mark.parametrize("name", OTHER_MODELS)
async def test_parameters_match_the_model(connect_provider, name):
    server, workspace = await connect_provider(DIALECTS[name]())
    simulation = await workspace.create(workspace.draft(TOPIC, agents=3, rounds=1, seed=7))
    await simulation.run()
    assert server.take_violations() == []


@pytest.mark.parametrize("name", HOSTED | LOCAL_SMALL)
async def test_unicode_line_separators_do_not_split_an_event(connect_provider, name):
    server, workspace = await connect_provider(DIALECTS[name]())
    server.script = lambda request, text: StreamResponse(f"before {workload.LINE_SEPARATORS} after")
    answer = await request_text(await create_client(workspace))
    assert answer.split() == ["before", "after"]
    assert len(server.requests) == 1


@pytest.mark.parametrize("name", [*HOSTED, *LOCAL_LARGE, "sonnet", "gpt-6-astra"])
async def test_recorded_tokens_equal_billed_tokens(connect_provider, name):
    server, workspace = await connect_provider(DIALECTS[name]())
    llm = await create_client(workspace)
    for question in ("Why?", "When?"):
        await request_text(llm, question, (LONG_SYSTEM_PROMPT,))
    fields = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
    expected = {field: sum_billed_tokens(server, field) for field in fields}
    assert {field: getattr(workspace.spent, field) for field in fields} == expected


@pytest.mark.parametrize("name", ["anthropic", "openai", "openrouter"])
async def test_a_repeated_system_prompt_is_read_from_the_cache(connect_provider, name):
    server, workspace = await connect_provider(DIALECTS[name]())
    llm = await create_client(workspace)
    for question in ("Why?", "When?"):
        await request_text(llm, question, (LONG_SYSTEM_PROMPT,))
    assert server.requests[-1].completion.cache_read_tokens == len(LONG_SYSTEM_PROMPT) // 4


@pytest.mark.parametrize("is_byok", [False, True])
async def test_openrouter_cost_counts_the_upstream_charge_once(connect_provider, is_byok):
    dialect = HOSTED["openrouter"](is_byok=is_byok)
    _, workspace = await connect_provider(dialect)
    await request_text(await create_client(workspace))
    expected_cost = dialect.upstream_cost + (dialect.byok_fee if is_byok else 0)
    assert workspace.spent.cost == pytest.approx(expected_cost)


@pytest.mark.parametrize("name", ["anthropic", "openai", "openrouter"])
async def test_web_searches_are_counted(connect_provider, name):
    _, workspace = await connect_provider(DIALECTS[name]())
    await workspace.research.ask("What happens to prices?", workers=1)
    assert workspace.spent.web_searches == 2


async def test_cache_writes_of_an_openai_search_are_counted(connect_provider):
    server, workspace = await connect_provider(HOSTED["openai"]())
    await workspace.research.ask("What happens to prices?", workers=1)
    chat_tokens = sum_billed_tokens(server, "cache_write_tokens")
    assert workspace.spent.cache_write_tokens - chat_tokens == 400


@pytest.mark.parametrize(
    ("name", "expected_reason"),
    [
        ("anthropic", REFUSAL_EXPLANATION),
        ("openai", REFUSAL_EXPLANATION),
        ("google", "(?i)filter|prohibited"),
        ("openrouter", "(?i)filter|refusal"),
    ],
    ids=list(HOSTED),
)
async def test_a_refusal_is_reported_and_not_retried(connect_provider, name, expected_reason):
    server, workspace = await connect_provider(DIALECTS[name]())
    server.script = lambda request, text: StreamResponse("", end="refusal")
    with pytest.raises(ContentRefusedError, match=expected_reason):
        await request_text(await create_client(workspace))
    assert len(server.requests) == 1


@pytest.mark.parametrize("name", HOSTED | LOCAL_SMALL)
async def test_an_error_message_is_extracted_from_its_envelope(connect_provider, name):
    server, workspace = await connect_provider(DIALECTS[name]())
    server.script = lambda request, text: ErrorResponse(400, "Region is unsupported")
    with pytest.raises(SwarmfishError, match="Region is unsupported") as raised:
        await request_text(await create_client(workspace))
    assert "{" not in str(raised.value)
    # The fallback requests are the subject of the next test.
    server.take_violations()


@pytest.mark.parametrize(
    ("name", "parameter"),
    [
        ("anthropic", "thinking"),
        ("ollama-small", "reasoning_effort"),
        ("vllm-small", "chat_template_kwargs"),
    ],
)
async def test_max_tokens_covers_thinking_that_cannot_be_disabled(
    connect_provider, name, parameter
):
    server, workspace = await connect_provider(DIALECTS[name]())
    rejection = ErrorResponse(400, f"Unknown parameter: '{parameter}'")
    server.script = lambda request, text: rejection if parameter in request.body else None
    await request_text(await create_client(workspace))
    assert server.take_violations() == []


@pytest.mark.parametrize("name", LOCAL_LARGE)
async def test_the_served_context_size_is_discovered(connect_provider, name):
    _, workspace = await connect_provider(DIALECTS[name]())
    profile = await (await create_client(workspace)).get_profile("interaction")
    assert profile.context_tokens == 8_192


@pytest.mark.parametrize("name", LOCAL_LARGE)
async def test_an_overflow_reveals_the_reduced_context_size(connect_provider, name):
    server, workspace = await connect_provider(DIALECTS[name]())
    llm = await create_client(workspace)
    server.dialect.context_tokens = 4_096

    def build_prompt(token_budget):
        return Prompt((), "word " * int(token_budget * 0.7))

    await llm.request_reply(build_text_call("long", build_prompt))
    assert len(server.take_violations()) == 1
    assert (await llm.get_profile("interaction")).context_tokens == 4_096


def build_object_schema(field):
    properties = {"properties": {"field": field}, "required": ["field"]}
    return {"type": "object", **properties, "additionalProperties": False}


@pytest.mark.parametrize(
    ("vendor", "field", "expected_error"),
    [
        ("claude", {"type": "array", "items": {}, "minItems": 2}, "minItems"),
        ("claude", {"type": "array", "items": {}, "maxItems": 1}, "maxItems"),
        ("claude", {"type": "object"}, "additionalProperties"),
        ("openai", {"enum": ['a "b"']}, "string literals"),
        ("openai", {"enum": ["a\nb"]}, "string literals"),
        ("openai", {"type": "array", "items": {}, "prefixItems": [{}]}, "prefixItems"),
        ("gemini", {"enum": ["", "a"]}, "enum[0]: cannot be empty"),
        ("gemini", {"items": {"enum": list("abcdefghij")}, "maxItems": 15}, "invalid argument"),
    ],
)
def test_schema_rules_detect_an_unsupported_field(vendor, field, expected_error):
    find_errors = getattr(schema_rules, f"find_{vendor}_schema_errors")
    (error,) = find_errors(build_object_schema(field))
    assert expected_error in error


def test_the_default_server_enforces_claude_schema_rules(server):
    schema = build_object_schema({"type": "array", "items": {}, "maxItems": 1})
    body = {"messages": [{"content": "Hi"}], "output_config": {"format": {"schema": schema}}}
    response = httpx2.post(f"{server.url}/v1/messages", json=body, trust_env=False)
    assert response.status_code == 400
    assert len(server.take_violations()) == 1
