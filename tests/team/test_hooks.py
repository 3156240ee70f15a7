"""Hooks, as callables and as commands."""

import json
import shlex
import sys
import time

import pytest

from swarmfish_tui import Halt, Hook, Replace, StoppedEarly, events
from tests.conftest import TOPIC
from tests.helpers import (
    assert_files_consistent,
    get_events,
    get_simulation_directory,
    read_json_lines,
)


def build_python_command(code):
    """Return a shell command that runs `code` with the hook's `event` defined."""
    script = f"import json, os, sys; event = json.load(sys.stdin); {code}"
    return shlex.join([sys.executable, "-c", script])


async def test_hooks_receive_every_event_of_a_run(create_simulation, workspace):
    hook_events = []
    for point in ("start", "before_round", "after_round", "stop"):
        workspace.hooks.append(Hook(point, hook_events.append))
    simulation = await create_simulation(play=True, rounds=2)
    assert [(event["hook"], event["round"]) for event in hook_events] == [
        ("start", 0),
        ("before_round", 1),
        ("after_round", 1),
        ("before_round", 2),
        ("after_round", 2),
        ("stop", 2),
    ]
    assert hook_events[-1]["status"] == "completed"
    assert hook_events[-1]["sim_id"] == simulation.id
    assert len(hook_events[2]["actions"]) == 4


async def test_a_hook_replaces_the_events_of_a_round(create_simulation, workspace):
    async def offer_refund(event):
        if event["round"] == 2 and event["against"] > 0.2:
            return Replace(["We will refund you."])
        return None

    workspace.hooks.append(Hook("before_round", offer_refund))
    simulation = await create_simulation()
    simulation.interventions.inject("Dropped", round=2)
    await simulation.run()
    event_texts = [
        [intervention.event for intervention in round_record.events]
        for round_record in simulation.world.rounds.values()
    ]
    assert event_texts == [[], ["We will refund you."], []]


async def test_a_halt_after_a_round_stops_the_run_resumably(create_simulation, workspace):
    workspace.hooks.append(
        Hook("after_round", lambda event: Halt("enough") if event["round"] == 2 else None)
    )
    simulation = await create_simulation()
    with pytest.raises(StoppedEarly, match="enough"):
        await simulation.run()
    assert simulation.meta.status == "partial"
    assert simulation.world.last_round == 2
    await simulation.run()
    assert_files_consistent(simulation.path, rounds=3, agents=4)


@pytest.mark.parametrize(
    "action",
    [
        lambda event: 1 / 0,
        lambda event: time.sleep(30),
        lambda event: "nonsense",
        lambda event: Replace(7),
    ],
    ids=["exception", "timeout", "invalid-verdict", "invalid-replacement"],
)
async def test_a_failing_hook_blocks_only_if_it_is_a_guard(
    create_simulation, workspace, server, action
):
    for point in ("before_round", "after_round", "question"):
        workspace.hooks.append(Hook(point, action, timeout_seconds=0.1))
    simulation = await create_simulation(play=True, rounds=1)
    assert_files_consistent(simulation.path, rounds=1, agents=4)
    assert sum("hook" in notice.message for notice in get_events(workspace, events.Notice)) == 2
    with pytest.raises(StoppedEarly, match="question hook"):
        await simulation.interviews.ask("Mara", "Why?")
    with pytest.raises(StoppedEarly, match="question hook"):
        await simulation.ask("Why?")
    assert not server.get_requests("text")


def test_command_hooks_run_without_keys_once_approved(run_cli, server, project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    log_round = (
        "open('log', 'a').write(json.dumps([event['round'], 'OPENAI_API_KEY' in os.environ]) "
        "+ '\\n')"
    )
    uppercase_question = "print(json.dumps({'action': 'replace', 'value': event['value'].upper()}))"
    reject_question = "sys.stderr.write('not that'); sys.exit(2 if 'PAY' in event['value'] else 0)"
    hooks = [
        {"on": "after_round", "command": build_python_command(log_round)},
        {"on": "question", "command": build_python_command(uppercase_question)},
        {"on": "question", "command": build_python_command(reject_question)},
    ]
    (project / "s.yaml").write_text(json.dumps({"seed": TOPIC, "overrides": {"hooks": hooks}}))
    command = ("init", "s.yaml", "--agents", 3, "--rounds", 2, "--model", server.spec, "--yes")
    assert "asks to run `" in run_cli(*command, code=2).stderr
    run_cli("config", "--approve", "s.yaml")
    run_cli(*command)
    run_cli("run")
    assert read_json_lines(project / "log") == [[1, False], [2, False]]

    run_cli("chat", "Mara", "-m", "why?")
    assert server.requests[-1].prompt.endswith("WHY?")
    assert "not that" in run_cli("chat", "Mara", "-m", "your pay?", code=3).stderr

    # A changed command needs a new approval.
    metadata_path = get_simulation_directory(project) / "meta.json"
    metadata_path.write_text(metadata_path.read_text().replace("OPENAI_API_KEY", "OTHER"))
    run_cli("run", "--more", 1, code=2)
    assert len(read_json_lines(project / "log")) == 2


async def test_a_command_hook_times_out(create_simulation):
    hook = {"on": "start", "command": "sleep 60", "timeout_seconds": 0.2, "guard": True}
    simulation = await create_simulation(settings={"hooks": [hook]})
    with pytest.raises(StoppedEarly, match=r"timed out after 0\.2 s"):
        await simulation.run()
