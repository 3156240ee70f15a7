"""Real processes: killed at random moments, and racing each other.

KILLS=100 repeats the kill test that many times.
"""

import asyncio
import json
import os
import random
import threading

import pytest

from swarmfish_tui.domain import events
from swarmfish_tui.domain.errors import SimulationLockedError
from tests.conftest import TOPIC, spawn_cli
from tests.helpers import (
    assert_files_consistent,
    assert_no_step_billed_twice,
    get_events,
    get_simulation_directory,
    is_round_request,
    read_json_lines,
)

OPTIONS = ("--agents", 6, "--rounds", 4, "--seed", 1, "--set", "simulation.agents_per_call=3")
TOTAL_CALL_COUNT = 49


@pytest.mark.parametrize("trial", range(int(os.environ.get("KILLS", 4))))
def test_after_kill_9_the_next_command_resumes(run_cli, server, project, trial):
    rng = random.Random(trial)
    # The trials rotate through casting, the rounds and the report.
    last_request_number = rng.randint(*((1, 11), (12, 31), (32, TOTAL_CALL_COUNT - 1))[trial % 3])
    server.latency = 0.01

    def schedule_kill(request, text):
        if server.requests.index(request) + 1 == last_request_number:
            threading.Timer(rng.uniform(0, 0.04), process.kill).start()

    server.script = schedule_kill
    process = spawn_cli("predict", TOPIC, *OPTIONS, "--model", server.spec)
    process.communicate(timeout=120)
    assert process.returncode == -9
    directory = get_simulation_directory(project)
    assert json.loads(run_cli("status", "--json").stdout)[0]["status"] != "running"
    journal = directory / "journal.jsonl"
    saved_count = len(read_json_lines(journal)) if journal.exists() else 0
    request_count = len(server.requests)
    run_cli("run")
    run_cli("report")
    assert_files_consistent(directory, rounds=4, agents=6)
    assert_no_step_billed_twice(directory)
    assert len(server.requests) - request_count == TOTAL_CALL_COUNT - saved_count
    assert "Citations traced" in (directory / "report.md").read_text()


async def test_a_second_process_watches_interviews_and_injects(
    create_simulation, workspace, server
):
    simulation = await create_simulation(rounds=6)
    gate = threading.Event()

    def block_second_round(request, text):
        if is_round_request(request, 2):
            gate.wait(60)

    server.script = block_second_round
    process = spawn_cli("run", "--json")
    await asyncio.to_thread(
        any, ('"round_started","sim_id"' in line and '"round":2' in line for line in process.stdout)
    )
    watcher = workspace.open()
    assert watcher.is_running_elsewhere
    with pytest.raises(SimulationLockedError):
        await simulation.run()
    with pytest.raises(SimulationLockedError):
        workspace.delete(simulation.id)
    await watcher.interviews.ask("Mara", "How is it going?")
    injections = [
        asyncio.to_thread(workspace.open().interventions.inject, f"Event {n}") for n in range(30)
    ]
    gate.set()
    await asyncio.gather(watcher.watch(), asyncio.to_thread(process.communicate), *injections)
    committed = get_events(workspace, events.RoundCommitted)
    assert [event.round for event in committed] == [2, 3, 4, 5, 6]
    interventions = watcher.world.get_events() + watcher.interventions.pending()
    assert sorted(item.event for item in interventions) == sorted(f"Event {n}" for n in range(30))
    assert_files_consistent(simulation.path, rounds=6, agents=4)
    assert len(watcher.interviews.history()) == 2
