"""Teams and their tools, through the fake server."""

import asyncio
import json
import sys

import pytest

from swarmfish_tui import Halt, Hook, InputError, Replace, StoppedEarly, Tool
from swarmfish_tui.domain.errors import ApprovalNeeded
from swarmfish_tui.llm.registry import PROVIDERS, Provider
from swarmfish_tui.team.builtin_tools import BuiltinTools
from tests.fakes.server import ErrorResponse, StreamResponse

MCP_SERVER_SOURCE = """
from mcp.server.mcpserver import MCPServer
app = MCPServer("sums")
@app.tool()
def add(a: int, b: int) -> int:
    "Adds two numbers."
    return a + b
app.run()
"""


@pytest.fixture
async def simulation(create_simulation):
    return await create_simulation(play=True, rounds=1)


@pytest.fixture
def call_tools(simulation, server, project):
    """A function that runs a team of one, and returns the tool results in its last prompt.

    Each positional argument is one turn: a list of (tool, input) pairs.
    """

    async def run_turns(*turns, tools=("*",), **team_settings):
        agents = {"solo": {"prompt": "You are solo.", "tools": list(tools), "max_turns": 9}}
        (project / "team.yaml").write_text(json.dumps({"agents": agents, **team_settings}))
        remaining_turns = iter(turns)

        def reply_with_next_turn(request, text):
            calls = [{"tool": tool, "input": value} for tool, value in next(remaining_turns, ())]
            answer = None if calls else {"text": "Done."}
            return StreamResponse(json.dumps({"calls": calls, "answer": answer}))

        server.script = reply_with_next_turn
        task = f"Task {len(server.requests)}"
        assert await simulation.reports.run_task(task, "team.yaml") == "Done."
        _, _, results = server.requests[-1].prompt.partition("<tool_results>")
        return results.partition("</tool_results>")[0]

    return run_turns


async def test_a_custom_team_writes_the_report_with_its_own_models(
    simulation, workspace, server, project
):
    (project / "legal.md").write_text(
        "---\r\ndescription: a lawyer\r\n"
        f"model: openai:careful@{server.url}/v1\r\n---\r\nYou are legal.",
        "utf-16",
    )
    (project / "team.yml").write_text(
        "agents: {press: {prompt: You are press., delegates_to: [legal]}, legal: legal.md}\n"
        "duties: {reviewer: legal}"
    )
    workspace.configure({"model": None})
    with pytest.raises(ApprovalNeeded, match="careful"):
        await simulation.report("team.yml")
    for approval_request in workspace.list_pending_approvals("team.yml"):
        approval_request.approve()
    result = await simulation.report("team.yml")
    assert "Citations traced" in result.content
    assert result.cost is None
    assert result.input_tokens > 0
    for kind in ("calls", "review", "lead"):
        for request in server.get_requests(kind):
            is_legal = request.body["model"] == "careful"
            assert ("You are legal." in request.prompt) is is_legal
            assert ("You are press." in request.prompt) is not is_legal
    assert {request.body["model"] for request in server.get_requests("review")} == {"careful"}
    assert any("ask_legal(" in request.prompt for request in server.requests)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (
            "agents: {a: {prompt: x, delegates_to: [b]}, b: {prompt: x, delegates_to: [a]}}",
            "forms a cycle",
        ),
        ("agents: {a: {prompt: x, delegates_to: [c]}}", "no agent c"),
        ("agents: {a: {prompt: x, tools: [shel]}}", "did you mean shell"),
        ("agents: {a: ../outside.md}", "in the team file's directory"),
        ("agents: {a: {prompt: x}}\npermissions: {read: [/]}", "permissions: unknown key"),
    ],
)
async def test_an_invalid_team_is_rejected(simulation, project, text, expected_message):
    (project / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=f"bad.yaml: .*{expected_message}"):
        await simulation.ask("Why?", "bad.yaml")


async def test_files_and_commands_are_denied_by_default(call_tools, project):
    (project / "a.txt").write_text("Private words")
    output = await call_tools(
        [("read", "a.txt"), ("grep", "words"), ("write", "b.txt\nx"), ("shell", "echo hi")]
    )
    assert output.count("is not allowed") == 3
    assert "Private" not in output
    assert not (project / "b.txt").exists()


async def test_file_tools_are_confined_to_the_allowed_paths(call_tools, workspace, project):
    (project / "docs").mkdir()
    (project / "docs/a.md").write_text("One\nFees rise")
    (project / "docs/.env").write_text("KEY fees")
    (project / "secret.md").write_text("Hidden fees")
    (project / "docs/link.md").symlink_to(project / "secret.md")
    workspace.configure({"permissions": {"read": ["docs"], "write": ["out"]}})
    output = await call_tools(
        [
            ("glob", "**/*.md"),
            ("grep", "fees"),
            ("write", json.dumps({"path": "out/b.md", "text": "Draft text"})),
            ("write", "docs/a.md\nNo"),
        ],
        [
            ("edit", {"path": "out/b.md", "old": "Draft", "new": "Final"}),
            ("read", "docs/../secret.md"),
            ("read", "docs/link.md"),
            ("read", "docs/.env"),
        ],
    )
    assert "docs/a.md:2: Fees rise" in output
    assert output.count("is not allowed") == 4
    assert "Hidden" not in output
    assert "KEY" not in output
    assert (project / "out/b.md").read_text() == "Final text"


async def test_only_allowed_commands_run_without_a_shell(call_tools, workspace, project):
    workspace.configure(
        {"permissions.commands": ["echo *", "sleep 30"], "team.tool_timeout_seconds": 0.5}
    )
    commands = ("echo hi; touch x", "touch x", "sleep 30", "sleep 1")
    output = await call_tools([("shell", command) for command in commands])
    assert "\nhi; touch x" in output
    assert "timed out after 0.5 s" in output
    assert output.count("is not allowed") == 2
    assert not (project / "x").exists()


async def test_scenario_permissions_need_approval(create_simulation, project):
    (project / "s.yaml").write_text(
        "seed: Hello there\noverrides: {permissions: {commands: ['rm *']}}"
    )
    with pytest.raises(ApprovalNeeded, match=r"let teams run `rm \*`"):
        await create_simulation("s.yaml")


async def test_a_resume_does_not_run_a_command_again(simulation, workspace, server, project):
    workspace.configure({"permissions.commands": ["mktemp made.XXXX"]})
    (project / "solo.md").write_text("---\ntools: [shell]\n---\nYou are solo.")
    reply = StreamResponse(json.dumps({"calls": [{"tool": "shell", "input": "mktemp made.XXXX"}]}))
    server.script = lambda request, text: (
        ErrorResponse(402) if "<tool_results>" in request.prompt else reply
    )
    with pytest.raises(StoppedEarly):
        await simulation.ask("Why?", "solo.md")
    server.script = lambda request, text: None
    await simulation.ask("Why?", "solo.md")
    (created_path,) = project.glob("made.*")
    assert created_path.name in server.requests[-1].prompt


async def test_hooks_replace_and_halt_tool_calls(call_tools, workspace):
    def check_input(event):
        return Halt("no gossip") if "gossip" in event["value"] else Replace(event["value"].upper())

    workspace.hooks += [
        Hook("before_tool", check_input),
        Hook("after_tool", lambda event: Replace(f"{event['agent']} got {event['value']}")),
    ]
    output = await call_tools([("scratchpad", "a note"), ("scratchpad", "gossip")])
    assert "solo got A NOTE" in output
    assert "halted it: no gossip" in output


async def test_a_hook_halts_delegation(simulation, workspace, server):
    workspace.hooks.append(Hook("delegation", lambda event: Halt(f"{event['to']} is busy")))
    reply = StreamResponse(json.dumps({"calls": [{"tool": "ask_legal", "input": "Check it"}]}))
    server.script = lambda request, text: None if "<tool_results>" in request.prompt else reply
    await simulation.ask("Why?", "press-office")
    assert "legal is busy" in server.requests[-1].prompt


@pytest.mark.parametrize(
    ("setting", "limit"),
    [("team.tools_per_agent", 2), ("team.tools_at_once", 3), ("team.max_tool_calls", 4)],
)
async def test_tools_run_concurrently_up_to_the_limit(
    call_tools, workspace, monkeypatch, setting, limit
):
    active_inputs = []
    active_counts = []

    async def sleep_briefly(text):
        active_inputs.append(text)
        await asyncio.sleep(0.02)
        active_counts.append(len(active_inputs))
        return active_inputs.pop()

    monkeypatch.setattr(BuiltinTools, "build_tools", lambda _: [Tool("wait", "", sleep_briefly)])
    workspace.configure({setting: limit})
    await call_tools([("wait", str(index)) for index in range(4)])
    assert max(active_counts) == limit


async def test_a_team_is_stopped_at_max_tool_calls(call_tools, workspace):
    workspace.configure({"team.max_tool_calls": 3})
    with pytest.raises(StoppedEarly, match="3 tool calls"):
        await call_tools(*([("scratchpad", str(index))] for index in range(9)))


async def test_grep_counts_leading_blank_lines(call_tools, workspace, project):
    (project / "a.txt").write_text("\n\n\nFees rise\n")
    (project / "b.md").write_text("\n\n\nFees rise\n")
    workspace.configure({"permissions.read": ["a.txt", "b.md"]})
    output = await call_tools([("grep", "fees")])
    assert "a.txt:4: Fees rise" in output
    assert "b.md:4: Fees rise" in output


async def test_commands_receive_no_provider_keys(call_tools, workspace, monkeypatch):
    monkeypatch.setitem(PROVIDERS, "mine", Provider("mine:Route", key_variables=("MINE_SECRET",)))
    for name in ("MINE_SECRET", "CODEX_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"):
        monkeypatch.setenv(name, "hunter2")
    monkeypatch.setenv("UNRELATED", "visible")
    command = "printenv MINE_SECRET CODEX_API_KEY CLAUDE_CODE_OAUTH_TOKEN UNRELATED"
    workspace.configure({"permissions.commands": [command]})
    output = await call_tools([("shell", command)])
    assert "visible" in output
    assert "hunter2" not in output


async def test_memory_tools_modify_lessons(call_tools):
    lesson = "Owners of small shops fear delivery costs more than the charge itself"
    output = await call_tools(
        [("memory_write", lesson)],
        [("memory_write", f"{lesson} does")],
        [("memory_write", "Wrong")],
        [("memory_merge", ""), ("memory_delete", "mem-003")],
        [("memory_edit", "mem-001 Shops fear delivery costs")],
        [("memory_search", "delivery wrong")],
        tools=["memory"],
    )
    assert "Merged mem-002 into mem-001" in output
    assert output.strip().endswith("wrong):\nmem-001 (review): Shops fear delivery costs")


async def test_loading_a_skill_unlocks_its_tools(call_tools):
    skill = {
        "purpose": "Keeping a list of objections",
        "steps": "Note each one.",
        "tools": ["scratchpad"],
    }
    await call_tools([("save_skill", json.dumps(skill))], tools=["memory"])
    output = await call_tools(
        [("memory_search", "objections"), ("scratchpad", "early")],
        [("load_skill", "mem-001")],
        [("scratchpad", "late")],
        tools=["memory"],
    )
    assert "mem-001 (skill)" in output
    assert "no such tool" in output
    assert "Note each one." in output
    assert "scratchpad(late):\nlate" in output


async def test_mcp_server_tools_are_called_once_approved(call_tools, server):
    turn = [("sums.add", '{"a": 40, "b": 2}'), ("sums.add", "forty")]
    mcp_servers = {"sums": {"command": sys.executable, "args": ["-c", MCP_SERVER_SOURCE]}}
    with pytest.raises(ApprovalNeeded) as raised:
        await call_tools(turn, tools=["sums"], mcp_servers=mcp_servers)
    raised.value.requests[0].approve()
    output = await call_tools(turn, tools=["sums"], mcp_servers=mcp_servers)
    assert "\n42\n" in output
    assert "one JSON object" in output
    assert "required: a, b" in server.requests[-1].prompt


async def test_a_follow_up_prompt_includes_the_conversation(simulation, server):
    await simulation.reports.ask("And then?", earlier=[("Who objects?", "The shops do.")])
    assert "Q: Who objects?\nA: The shops do." in server.requests[-1].prompt
