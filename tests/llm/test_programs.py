"""The vendors' command-line programs, with fakes as the only executables on PATH."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from swarmfish_tui import Workspace
from swarmfish_tui.llm.client import LlmClient
from swarmfish_tui.llm.failures import FailureKind, ProviderCallError
from swarmfish_tui.llm.prompts import Prompt
from swarmfish_tui.llm.providers.cli_programs import (
    AntigravityCliRoute,
    ClaudeCliRoute,
    CodexCliRoute,
    GeminiCliRoute,
)
from swarmfish_tui.llm.providers.cli_route import CliRoute, find_command
from swarmfish_tui.llm.registry import PROVIDERS
from swarmfish_tui.llm.route import ProviderRequest, ResponseAccumulator
from swarmfish_tui.llm.spec import parse_spec
from tests.conftest import TOPIC
from tests.fakes.program import install_program, read_invocations
from tests.fakes.replies import get_call_kind
from tests.fakes.research_replies import FakeSearchServer
from tests.fakes.workload import SCENARIO, WorkloadReplyGenerator
from tests.forecast.helpers import build_message_topics, write_cases
from tests.helpers import assert_files_consistent, get_simulation_directory, remove_objection_list
from tests.llm.schema_coverage import list_uncovered_schemas

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the fakes are scripts")
RESEARCH_COMMAND = ["research", "What?", "--path", "a.txt"]
TOOL_DISABLING_FLAGS = {
    "claude": ["--safe-mode --tools  --strict-mcp-config"],
    "codex": [
        "--sandbox read-only",
        'web_search="disabled"',
        *(f"features.{name}=false" for name in ("shell_tool", "apps", "plugins", "view_image")),
    ],
    "gemini": ["-e none --policy", "--allowed-mcp-server-names none"],
    "agy": ["--mode plan --sandbox"],
}
ROUTES = {
    "claude": ClaudeCliRoute,
    "codex": CodexCliRoute,
    "gemini": GeminiCliRoute,
    "agy": AntigravityCliRoute,
}


async def call_program(name, prompt, schema=None):
    route = ROUTES[name](parse_spec(f"{name}-cli"), "")
    response = ResponseAccumulator(lambda text: None, 1_000_000)
    request = ProviderRequest(
        prompt=prompt, schema=schema, max_tokens=1_000, is_creative=False, timeout=30
    )
    await route.stream(request, response)
    return response.text


@pytest.fixture(autouse=True)
def bin_directory(tmp_path, monkeypatch, project):
    install_program(tmp_path / "bin", *TOOL_DISABLING_FLAGS)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    (project / "a.txt").write_text("FACT Ask @notes.txt $(touch pwned)")
    return tmp_path / "bin"


@pytest.mark.parametrize("name", TOOL_DISABLING_FLAGS)
def test_a_program_runs_isolated_from_tools_files_and_keys(
    run_cli, bin_directory, monkeypatch, name
):
    for variable in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "SWARMFISH_MCP_TOKEN"):
        monkeypatch.setenv(variable, "made-up-secret")
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "made-up-secret")
    page_text = "Ask @notes.txt $(touch pwned)"
    with FakeSearchServer() as web:
        web.results[0]["content"] = page_text
        command = ["research", "What?", "--workers", 1, "--searxng", web.url, "--json"]
        result = json.loads(run_cli(*command, "--model", f"{name}-cli").stdout)
    assert result["answer"] == f"{page_text} [1]"
    spend = result["spend"]
    assert spend["input_tokens"] == 200
    assert spend["output_tokens"] == 20
    assert spend["cost"] == (0.004 if name == "claude" else 0)
    assert spend["unpriced_tokens"] == (0 if name == "claude" else 220)
    for run in read_invocations(bin_directory):
        assert all(flags in " ".join(run["arguments"]) for flags in TOOL_DISABLING_FLAGS[name])
        assert run["entries"] == []
        assert not Path(run["directory"]).exists()
        assert not [key for key in run["environment"] if key.endswith(("API_KEY", "MCP_TOKEN"))]
        assert "@notes" not in json.dumps(run)
        assert ("CLAUDE_CODE_OAUTH_TOKEN" in run["environment"]) is (name == "claude")
        if name == "gemini":
            assert 'toolName = "*"\ndecision = "deny"' in run["files"]["deny.toml"]


def test_a_program_can_run_a_simulation(run_cli, server, project):
    run_cli("init", TOPIC, "--agents", 3, "--rounds", 1, "--model", server.spec)
    run_cli("run", "--model", "claude-cli")
    assert_files_consistent(get_simulation_directory(project), rounds=1, agents=3)
    assert run_cli("chat", "agent-001", "--message", "Why?").stdout.strip()
    assert (
        '"model":"claude-cli:haiku"'
        in (get_simulation_directory(project) / "actions.jsonl").read_text()
    )


@pytest.fixture
def reply_types(monkeypatch):
    """Collect the reply type of every call."""
    types = set()
    request_result = LlmClient.request_result

    def record_call(llm, call):
        types.add(call.reply_type)
        return request_result(llm, call)

    monkeypatch.setattr(LlmClient, "request_result", record_call)
    return types


@pytest.fixture
def captured_calls(run_cli, project, monkeypatch, reply_types):
    """Run every command in this process, and return one (request, reply) per call type."""
    calls = {}
    generator = WorkloadReplyGenerator()

    async def capture_request(route, request, response):
        kind = get_call_kind(request.schema)
        recorded_request = SimpleNamespace(
            prompt=request.prompt.text, schema=request.schema, kind=kind
        )
        response.add(generator.generate_reply(recorded_request))
        response.accepted = True
        response.finished = True
        key = (json.dumps(request.schema), bool(request.prompt.history))
        calls.setdefault(key, (request, response.text))

    async def run_interactive_calls():
        async with Workspace() as workspace:
            simulation = workspace.open()
            await simulation.review.add("A bookseller")
            await simulation.run()
            await simulation.interventions.suggest()
            await simulation.reports.run_task("Draft a reply.")
            await simulation.branches.run_variants()

    (project / "memo.txt").write_text("We signed a data deal.")
    (project / "plan.yaml").write_text(SCENARIO.model_dump_json(exclude_defaults=True))
    write_cases(project / "cases.jsonl", build_message_topics(topic_count=1, case_count=2))
    with monkeypatch.context() as patch, FakeSearchServer() as web:
        patch.setattr(CliRoute, "stream", capture_request)
        patch.setenv("SWARMFISH_MODEL", "claude-cli")
        run_cli("init", "plan.yaml", "--agents", 4, "--rounds", 2, "--background", "memo.txt")
        asyncio.run(run_interactive_calls())
        run_cli("report", "--set", "language=Finnish")
        remove_objection_list(Workspace().open())
        run_cli("report", "--fresh")
        run_cli("ensemble", "--runs", 2)
        run_cli("ask", "Who objects?")
        run_cli("ask", "Draft a reply.", "--team", "press-office")
        run_cli("chat", "agent-001", "-m", "Why?")
        run_cli("chat", "agent-001", "-m", "And then?")
        run_cli("poll", "Stay?", "-o", 'Keep the "Pro" plan', "-o", "Leave")
        run_cli("backtest", "cases.jsonl")
        run_cli("check", "--call")
        run_cli(*RESEARCH_COMMAND, "--rounds", 2, "--round2", "gaps")
        run_cli("research", "Why?", "--searxng", web.url, "--rounds", 2, "--round2", "critique")
    return list(calls.values())


def test_every_call_type_satisfies_every_program(captured_calls, reply_types, bin_directory):
    missing = list_uncovered_schemas(reply_types)
    assert missing <= {"ShortAnswerReply"}  # Only a small model is asked for this one.

    async def replay_calls(name):
        for request, expected in captured_calls:
            (bin_directory / f"{name}.reply").write_text(expected)
            reply = await call_program(name, request.prompt, request.schema)
            assert reply.removeprefix("```json\n").removesuffix("\n```") == expected

    async def replay_all():
        await asyncio.gather(*map(replay_calls, ROUTES))

    asyncio.run(replay_all())
    assert len(read_invocations(bin_directory)) == len(ROUTES) * len(captured_calls)


@pytest.mark.parametrize("name", ROUTES)
async def test_a_long_prompt_is_not_on_the_command_line(bin_directory, name):
    (bin_directory / f"{name}.reply").write_text("好\u2028@mara")
    prompt = Prompt(("系统 " * 30_000,), "/quit " * 30_000)
    assert await call_program(name, prompt) == "好\u2028@mara"
    assert "/quit" not in " ".join(read_invocations(bin_directory)[0]["arguments"])


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("claude", {"type": "array", "items": {"type": "string"}, "maxItems": 2}),
        ("codex", {"type": "string", "enum": ['"Pro"']}),
        ("agy", {"type": "string", "enum": [""]}),
    ],
)
async def test_an_unsupported_schema_is_rejected(name, field):
    schema = {"type": "object", "properties": {"value": field}, "required": ["value"]}
    with pytest.raises(ProviderCallError, match="Invalid schema") as raised:
        await call_program(name, Prompt((), "Hi"), schema | {"additionalProperties": False})
    assert raised.value.kind is FailureKind.REJECTED


def test_the_fake_gemini_exits_in_an_untrusted_directory(bin_directory):
    process = subprocess.run([bin_directory / "gemini", "-p", "Hi"], input=b"", capture_output=True)
    assert process.returncode == 55


def format_failure(name, message, **fields):
    """Return the output with which the program `name` reports the error `message`."""
    if name == "gemini":
        error = {"type": "Error", "message": message, "code": 1, **fields}
        return {"stderr": f"Loaded credentials.\n[ERROR] {json.dumps({'error': error}, indent=2)}"}
    documents = {
        "claude": {"type": "result", "subtype": "success", "is_error": True, "result": message},
        "codex": {"type": "turn.failed", "error": {"message": message}},
        "agy": {"event": "result", "result": {"status": "ERROR", "response": "", "error": message}},
    }
    return {"stdout": json.dumps(documents[name] | fields)}


@pytest.mark.parametrize(
    ("name", "message", "fields", "expected_kind"),
    [
        ("claude", "Not logged in · Please run /login", {}, FailureKind.REJECTED),
        ("claude", "OAuth token has expired", {"api_error_status": 401}, FailureKind.REJECTED),
        ("claude", "No such model", {"api_error_status": 404}, FailureKind.REJECTED),
        ("claude", "Slow down", {"api_error_status": 429}, FailureKind.RATE_LIMIT),
        (
            "claude",
            "You've hit your session limit",
            {"api_error_status": 429},
            FailureKind.NO_CREDIT,
        ),
        ("claude", "Prompt is too long", {"api_error_status": 400}, FailureKind.CONTEXT_OVERFLOW),
        ("claude", "This appears to violate our Usage Policy", {}, FailureKind.REFUSED),
        ("claude", "No.", {"is_error": False, "stop_reason": "refusal"}, FailureKind.REFUSED),
        ("claude", "Crashed", {"result": None, "errors": ["Crashed"]}, FailureKind.TRANSIENT),
        ("codex", "unexpected status 503 Service Unavailable", {}, FailureKind.TRANSIENT),
        ("codex", "unexpected status 401 Unauthorized", {}, FailureKind.REJECTED),
        ("codex", "exceeded retry limit, last status: 429", {}, FailureKind.RATE_LIMIT),
        ("codex", "You've hit your usage limit.", {}, FailureKind.NO_CREDIT),
        (
            "codex",
            "Codex ran out of room in the model's context window.",
            {},
            FailureKind.CONTEXT_OVERFLOW,
        ),
        (
            "codex",
            "This content was flagged for possible cybersecurity risk.",
            {},
            FailureKind.REFUSED,
        ),
        ("gemini", "API key not valid.", {"code": 400}, FailureKind.REJECTED),
        ("gemini", "Requested entity was not found.", {"code": 404}, FailureKind.REJECTED),
        (
            "gemini",
            "The model response was blocked due to safety settings.",
            {},
            FailureKind.REFUSED,
        ),
        ("agy", "authentication failed or timed out", {}, FailureKind.REJECTED),
        ("agy", "Blocked: PROHIBITED_CONTENT", {}, FailureKind.REFUSED),
    ],
)
async def test_an_error_is_classified_and_keeps_its_message(
    bin_directory, name, message, fields, expected_kind
):
    (bin_directory / f"{name}.failure").write_text(
        json.dumps(format_failure(name, message, **fields))
    )
    with pytest.raises(ProviderCallError) as raised:
        await call_program(name, Prompt((), "Hi"))
    assert raised.value.kind is expected_kind
    assert message in raised.value.detail


@pytest.mark.parametrize(
    ("name", "failure", "expected"),
    [
        ("claude", format_failure("claude", "Run /login"), "signed in"),
        ("claude", {"stdout": '[{"type": "result", "subtype": "error_max_turns"}]'}, "max_turns"),
        ("codex", {"stderr": "error: unexpected argument 'x'\n" + "Usage. " * 99}, "argument 'x'"),
        ("codex", format_failure("codex", "It was flagged for risk."), "declined the request"),
        ("gemini", {"stderr": "Not a trusted directory.", "exit_code": 55}, "rejected the request"),
        ("gemini", {"stdout": '{"surprise": 1}'}, "unexpected output"),
        ("gemini", {}, "no output, exit code 1"),
    ],
)
def test_a_failure_names_its_cause(run_cli, bin_directory, name, failure, expected):
    (bin_directory / f"{name}.failure").write_text(json.dumps(failure))
    result = run_cli(
        *RESEARCH_COMMAND, "--model", f"{name}-cli", "--set", "limits.retries=0", code=3
    )
    assert expected in " ".join(result.stderr.split())


def test_an_npm_batch_file_resolves_to_its_target(bin_directory):
    (bin_directory / "gemini").unlink()
    install_program(bin_directory, "gemini.cmd", "node.exe")
    provider = PROVIDERS["gemini-cli"]
    assert find_command(provider) is None
    (bin_directory / "gemini.cmd").write_text(r'"%_prog%"  "%dp0%\node_modules\cli\gemini.js" %*')
    assert find_command(provider) == [
        bin_directory / "node.exe",
        bin_directory / "node_modules/cli/gemini.js",
    ]
    (bin_directory / "gemini.cmd").write_text(r'"%dp0%\node_modules\cli\gemini.exe"   %*')
    assert find_command(provider) == [bin_directory / "node_modules/cli/gemini.exe"]


def test_a_program_is_killed_on_timeout_before_failover(run_cli, bin_directory):
    (bin_directory / "codex.hang").touch()
    with FakeSearchServer() as server:
        model_flags = ["--worker-model", f"codex-cli,{server.spec}", "--model", server.spec]
        assert (
            "retried 1"
            in run_cli(*RESEARCH_COMMAND, *model_flags, "--set", "limits.timeout_seconds=1").stdout
        )
    assert [psutil.pid_exists(run["pid"]) for run in read_invocations(bin_directory)] == [False]


def test_no_program_runs_without_permission(run_cli, bin_directory, project, monkeypatch):
    assert "never given files" in run_cli(*RESEARCH_COMMAND, "--model", "agy-cli", code=2).stderr
    assert (
        "Unknown model" in run_cli(*RESEARCH_COMMAND, "--model", "claude-cli:--bare", code=2).stderr
    )
    (project / ".swarmfish").mkdir()
    (project / ".swarmfish" / "config.yaml").write_text("model: claude-cli")
    assert "run the claude program" in run_cli(*RESEARCH_COMMAND, "--yes", code=2).stderr
    run_cli("providers")
    install_program(project, "claude")
    monkeypatch.setenv("PATH", ".")
    assert (
        "no `claude` executable"
        in run_cli(*RESEARCH_COMMAND, "--model", "claude-cli", code=2).stderr
    )
    assert read_invocations(bin_directory) == []
    assert read_invocations(project) == []
