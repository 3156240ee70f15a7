"""Helpers that several test packages share."""

import json
from collections import Counter

from tests.fakes.server import StreamResponse


def get_simulation_directory(project):
    (directory,) = (project / ".swarmfish" / "simulations").glob("sim-*")
    return directory


def read_json_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def snapshot_directory(directory):
    """Return the bytes and modification time of every file, except lock files."""
    files = (path for path in directory.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def get_events(workspace, event_class):
    return [event for event in workspace.emitted_events if isinstance(event, event_class)]


def is_round_request(request, round_number):
    return request.kind == "round" and f'<turns round="{round_number}">' in request.prompt


def override_first_replies(kind, response, times=1):
    """Return a script that answers the first calls of `kind` with `response` (or its result)."""
    remaining_calls = iter(range(times))

    def choose_response(request, text):
        if kind in (request.kind, "any") and next(remaining_calls, None) is not None:
            return response(text) if callable(response) else response
        return None

    return choose_response


def patch_replies(kind, modify_reply):
    """Return a script that calls `modify_reply(reply, request)` on every reply of `kind`."""

    def patch_reply(request, text):
        if request.kind != kind:
            return None
        reply = json.loads(text)
        modify_reply(reply, request)
        return StreamResponse(json.dumps(reply))

    return patch_reply


def read_json(path):
    return json.loads(path.read_text())


def assert_files_consistent(directory, rounds, agents):
    """Assert that no action is lost or duplicated, and that derived files match the round files."""
    round_numbers = list(range(1, rounds + 1))
    assert len(list((directory / "rounds").glob("round-*.json"))) == rounds
    actions = [
        action
        for round_number in round_numbers
        for action in read_json(directory / "rounds" / f"round-{round_number}.json")["actions"]
    ]
    assert read_json_lines(directory / "actions.jsonl") == actions
    assert len(actions) == rounds * agents
    assert len({(action["round"], action["agent_id"]) for action in actions}) == len(actions)
    summaries = read_json(directory / "summaries.json")
    assert [summary["round"] for summary in summaries] == round_numbers
    assert not any(summary["pending"] for summary in summaries)
    updates = read_json(directory / "graph" / "memory-updates.json")
    assert [update["round"] for update in updates] == round_numbers
    metadata = read_json(directory / "meta.json")
    assert metadata["status"] == "completed"
    assert metadata["rounds_completed"] == rounds


def assert_no_step_billed_twice(directory):
    lines = (directory / "journal.jsonl").read_text().splitlines()
    entries = [json.loads(line) for line in lines if line.endswith("}")]
    call_counts = Counter(entry["step"] for entry in entries if entry["outcome"] == "ok")
    assert [step for step, count in call_counts.items() if count > 1] == []


def remove_objection_list(simulation):
    """Make `simulation` resemble one from a release that listed no objections."""
    simulation.store.objections.path.unlink()
