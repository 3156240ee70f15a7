import json
import re
import signal
import subprocess
import sys
import threading

import click
import pytest
import yaml

from swarmfish_tui import Workspace
from swarmfish_tui.cli.main import main
from swarmfish_tui.config.layers import ConfigLayer
from swarmfish_tui.config.models import Config
from tests.conftest import TOPIC, spawn_cli
from tests.fakes.server import NoResponse
from tests.helpers import (
    assert_files_consistent,
    get_simulation_directory,
    is_round_request,
    read_json_lines,
    snapshot_directory,
)

SIZE_OPTIONS = ("--agents", 3, "--rounds", 2)


@pytest.mark.parametrize("route", ["spec", "anthropic_spec"])
def test_predict_writes_a_report_through_either_sdk(run_cli, server, project, route):
    result = run_cli(
        "predict",
        TOPIC,
        "--question",
        "Who leaves?",
        *SIZE_OPTIONS,
        "--model",
        getattr(server, route),
    )
    directory = get_simulation_directory(project)
    assert re.fullmatch(r"sim-\d{8}-[0-9a-f]{4}", directory.name)
    assert_files_consistent(directory, rounds=2, agents=3)
    assert str(directory / "report.md") in result.stdout
    assert "Most will accept it" in result.stdout
    assert {request.is_anthropic for request in server.requests} == {route == "anthropic_spec"}
    assert len(read_json_lines(directory / "journal.jsonl")) == len(server.requests)
    for name in ("ontology", "entities", "relationships", "episodes"):
        assert json.loads((directory / "graph" / f"{name}.json").read_text())


def test_separate_commands_complete_a_simulation(run_cli, server, project):
    run_cli("init", TOPIC, *SIZE_OPTIONS, "--model", server.spec)
    directory = get_simulation_directory(project)
    assert not server.get_requests("round")
    assert (
        "enters round 1"
        in run_cli("inject", "A rival halves its price", directory.name[:10]).stdout
    )
    run_cli("run")
    assert (
        "BREAKING EVENT, which everyone has just heard: A rival halves"
        in server.get_requests("round")[0].prompt
    )
    run_cli("run", "--more", 1)
    run_cli("run", "--rounds", 4)
    assert_files_consistent(directory, rounds=4, agents=3)
    answer = json.loads(run_cli("chat", "Mara", "--message", "Why?", "--json").stdout)
    assert answer["agent"] == "Mara Quill"
    assert (
        json.loads((directory / "chat-history.json").read_text())[1]["content"] == answer["answer"]
    )
    assert (
        json.loads(run_cli("report", "--json").stdout)["markdown"]
        == (directory / "report.md").read_text()
    )
    assert "4/4" in run_cli("status").stdout


def test_json_is_a_stream_of_events(run_cli, server):
    result = run_cli("predict", TOPIC, *SIZE_OPTIONS, "--model", server.spec, "--json")
    event_types = [json.loads(line)["type"] for line in result.stdout.splitlines()]
    assert event_types.count("action_streamed") == 6
    assert (
        event_types.index("agent_cast")
        < event_types.index("round_started")
        < event_types.index("round_committed")
    )
    assert event_types[-1] == "report_ready"


def test_status_shows_spend_by_role(run_cli, server, project):
    run_cli("predict", TOPIC, *SIZE_OPTIONS, "--model", server.anthropic_spec)
    directory = get_simulation_directory(project)
    status = json.loads(run_cli("status", directory.name, "--json").stdout)
    journal = read_json_lines(directory / "journal.jsonl")
    assert status["spend"]["cost"] == pytest.approx(sum(entry["cost"] for entry in journal))
    assert status["spend_by_role"]["simulation"]["calls"] == 2
    assert "persona_generation" in run_cli("status", directory.name).stdout


def test_an_unknown_price_is_never_shown_as_zero(run_cli, server, project):
    output = run_cli("predict", TOPIC, *SIZE_OPTIONS, "--model", server.spec).stdout
    output += (
        run_cli("status").stdout + run_cli("status", get_simulation_directory(project).name).stdout
    )
    output += run_cli("estimate", TOPIC, "--model", server.spec).stdout
    assert "unknown" in output
    assert "$0" not in output


def test_repeating_commands_does_not_change_a_finished_run(run_cli, server, project):
    run_cli("predict", TOPIC, *SIZE_OPTIONS, "--model", server.spec)
    directory = get_simulation_directory(project)
    snapshot = snapshot_directory(directory)
    request_count = len(server.requests)
    for command in (["run"], ["report"], ["status"], ["status", directory.name]):
        run_cli(*command)
    assert snapshot_directory(directory) == snapshot
    assert len(server.requests) == request_count


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["init", "  "], "topic is empty"),
        (["init"], "Give a topic"),
        (["init", "?!"], "no words"),
        (["init", "drafts/launch.md"], "drafts/launch.md: no such file"),
        (["init", "my launch plan.docx"], "no such file"),
        (["init", "plan.yaml"], "plan.yaml: no such file"),
        (["init", TOPIC, "--background", "notes"], "notes: no such file"),
        (["init", TOPIC, "--agents", "0"], "min_agents"),
        (["init", TOPIC, "--agents", "5001"], "5000"),
        (["init", TOPIC, "--rounds", "2001"], "2000"),
        (["init", TOPIC, "--max-cost", "nan"], "max_cost"),
        (["init", TOPIC, "--set", "simulation.max_round=3"], "did you mean max_rounds"),
        (["init", TOPIC, "--set", "nonsense"], "dotted.key=value"),
        (["init", TOPIC, "--model", "gpt"], "Unknown model 'gpt'"),
        (["init", TOPIC, "--model", "local:missing.gguf"], "no such file"),
        (["init", TOPIC, "--model", "google:gemini"], "GEMINI_API_KEY"),
        (["run"], "no simulation"),
        (["status", "sim-404"], "no simulation sim-404"),
    ],
)
def test_invalid_input_is_rejected_without_side_effects(
    run_cli, server, project, arguments, message
):
    result = run_cli("--model", server.spec, *arguments, code=2)
    assert message in result.stderr
    assert result.stdout == ""
    assert not server.requests
    assert not list(project.glob(".swarmfish/simulations/*"))


def test_invalid_requests_on_a_simulation_are_rejected(run_cli, server):
    run_cli("init", TOPIC, *SIZE_OPTIONS, "--model", server.spec)
    assert "Mara Quill" in run_cli("chat", "Nobody", "-m", "Hello?", code=2).stderr
    assert "--message" in run_cli("chat", "Mara", code=2).stderr
    assert "no rounds yet" in run_cli("report", code=2).stderr
    assert "EVENT is missing" in run_cli("inject", " ", code=2).stderr
    assert "4,000" in run_cli("inject", "x" * 4001, code=2).stderr
    assert "needs a terminal" in run_cli("open", code=2).stderr


def test_an_unquoted_topic_is_one_topic(run_cli, server):
    run_cli("init", "we", "raise", "prices", *SIZE_OPTIONS, "--model", server.spec)
    assert "<announcement>\nwe raise prices\n" in server.requests[0].prompt


def test_setup_writes_a_config_that_states_the_defaults(run_cli, server, project):
    run_cli("setup")
    config = project / ".swarmfish" / "config.yaml"
    uncommented = re.sub(r"^# (?=\s*[a-z_]+:)", "", config.read_text(), flags=re.MULTILINE)
    values = ConfigLayer.from_values("", yaml.safe_load(uncommented)).values
    assert len(values) > 3
    assert Config(**{**values, "models": {}}) == Config()
    config.write_text("simulation: {max_rounds: 2}")
    assert "Kept" in run_cli("setup").stdout
    assert config.read_text() == "simulation: {max_rounds: 2}"
    assert "/*" in (project / ".swarmfish" / ".gitignore").read_text().splitlines()
    run_cli("init", ".swarmfish/scenarios/example.yaml", "--model", server.spec)


@pytest.mark.parametrize("example", ["price-change", "congestion-charge", "licence-change"])
def test_every_example_runs(run_cli, server, project, example):
    run_cli("predict", example, "--model", server.spec)
    assert "⚡" in (get_simulation_directory(project) / "report.md").read_text()


def test_check_names_the_fix_for_a_refused_key(run_cli, server, monkeypatch):
    server.key = "right"
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "wrong")
    assert (
        "refused the API key. Check ANTHROPIC_API_KEY" in run_cli("check", "--json", code=2).stdout
    )
    monkeypatch.setenv("ANTHROPIC_API_KEY", "right")
    checks = json.loads(run_cli("check", "--json").stdout)
    assert {"Memory", "Embedded engine", "Context", "claude-haiku-5-5"} <= {
        check["name"] for check in checks
    }
    assert not server.requests


def test_interrupting_while_a_server_hangs_exits_130_and_resumes(run_cli, server, project):
    server.script = lambda request, text: NoResponse() if is_round_request(request, 2) else None
    # A test run that is a background job would pass an ignored SIGINT to the child.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    process = spawn_cli("predict", TOPIC, *SIZE_OPTIONS, "--model", server.spec)
    assert any("Round 2 of 2" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    assert "swarmfish-tui run" in process.communicate(timeout=30)[1]
    assert process.returncode == 130
    server.script = lambda request, text: None
    run_cli("run")
    assert_files_consistent(get_simulation_directory(project), rounds=2, agents=3)


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import swarmfish_tui.cli.main", "asyncio pydantic rich textual swarmfish_tui.util.text"),
        (
            "from swarmfish_tui import Workspace; Workspace().simulations()",
            "textual openai anthropic numpy",
        ),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, absent):
    module_names = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    )
    assert not set(absent.split()) & set(module_names.split())


def test_fast_settings_are_stored_in_the_simulation(run_cli, server):
    run_cli("init", TOPIC, "--agents", 40, "--rounds", 1, "--fast", "--model", server.spec)
    barrier = threading.Barrier(20, timeout=20)

    def wait_at_barrier(request, _):
        if request.kind == "round":
            barrier.wait()

    server.script = wait_at_barrier
    run_cli("run")
    assert len(server.get_requests("round")) == 20
    assert not barrier.broken


def test_a_config_overrides_stored_fast_settings(run_cli, server, project):
    run_cli("init", TOPIC, "--agents", 4, "--fast", "--model", server.spec)
    (project / ".swarmfish/config.yaml").write_text("limits: {provider_concurrency: 3}")
    limits = Workspace().open().config.limits
    assert limits.provider_concurrency == 3
    assert limits.concurrency == 128


def test_help_lists_every_command_starting_with_objections(run_cli):
    command_names = re.findall(r"^  ([a-z]+)  ", run_cli("--help").stdout, re.MULTILINE)
    assert command_names[:3] == ["objections", "predict", "open"]
    assert sorted(command_names) == sorted(main.list_commands(click.Context(main)))
