"""A format version 0 directory, with the irregular values that a model writes."""

import json

import pytest

from swarmfish_tui import Workspace
from tests.helpers import read_json_lines, snapshot_directory

CONFIG = """
version: "1.0"
models: {simulation: haiku, report: opus}
simulation: {max_rounds: 4, agents_per_round: all, parallel_agents: 3}
output: {format: json, save_actions: true}
interventions: {enabled: true, pause_for_intervention: false}
graph: {search: {max_results: 20, include_expired: true, decompose_queries: true}}
"""


def build_action(agent, name, payload, **extra):
    state = {"current_mood": "tense", "opinion_shift": "slightly down", "trust_changes": {"x": -1}}
    return {
        "agent_id": agent,
        "agent_name": name,
        "action": payload,
        "internal_state": state,
        **extra,
    }


ROUNDS = {
    1: [
        build_action(
            "mayor",
            "The Mayor",
            {"type": "post", "content": "It starts in May.", "sentiment": 0.8, "target": None},
            id="a1",
            flair=1,
        ),
        build_action(
            "shops",
            "Shops",
            {
                "type": "reply",
                "content": "It will ruin us.",
                "sentiment": "-0.7",
                "in_reply_to": "a1",
                "mentions": "The Mayor",
                "confidence": "high",
            },
            id="a2",
        ),
    ],
    3: [
        build_action("mayor", "The Mayor", None, id="a1"),
        build_action("shops", "Shops", {"type": "react", "content": "anger", "target": "a1"}),
    ],
}
FILES = {
    "meta.json": {
        "sim_id": "sim-20260414-e9b2",
        "scenario_name": "Tolls",
        "status": "partial",
        "created_at": "2026-04-14T10:00:00Z",
        "rounds_completed": 3,
        "scenario": {
            "seed": {"type": "text", "content": "A toll is coming."},
            "prediction_question": "Will it hold?",
        },
        "config_snapshot": {
            "simulation": {"max_rounds": 4, "vibe": "loud"},
            "models": {"simulation": "haiku"},
        },
        "agent_count": 2,
    },
    "graph/ontology.json": {
        "entity_types": [{"name": "person"}],
        "relationship_types": [{"name": "OPPOSES", "valid_pairs": [["a", "b"]]}],
    },
    "graph/entities.json": {
        "entities": [
            {"id": "entity-001", "name": "The Mayor", "attributes": None},
            {"id": "entity-002", "name": "Shops"},
        ]
    },
    "graph/relationships.json": [
        {"source": "Shops", "target": "entity-001", "type": "OPPOSES", "strength": 0.9}
    ],
    "graph/episodes.json": [{"index": 0, "text": "A toll is coming."}],
    "graph/memory-updates.json": [
        {"round": 1, "updates": {}, "narrative": "Update failed", "mood": "odd"}
    ],
    "personas/mayor.json": {
        "agent_id": "mayor",
        "name": "The Mayor",
        "system_prompt": "You run the city.",
        "persona": {"background": {"age": 50}, "goals": "Win"},
        "behavior": {"activity_level": "high", "active_hours": "9-17"},
    },
    "personas/shops.json": {
        "agent_id": "shops",
        "name": "Shops",
        "persona": {},
        "behavior": {"sentiment_baseline": -0.5},
    },
    "summaries.json": [
        {
            "round": 1,
            "headline": "Shops revolt",
            "key_events": [{"event": "Reply"}],
            "sentiment_map": {"Shops": {"sentiment": "negative"}},
            "colour": "red",
        }
    ],
    "interventions.json": [{"round": 3, "event": "Fares rise"}, {"round": 4, "event": "A strike"}],
    "chat-history.json": [{"role": "user", "content": "Hello", "agent": "Shops"}],
    **{f"rounds/round-{n}.json": {"round": n, "actions": actions} for n, actions in ROUNDS.items()},
}


@pytest.fixture
def directory(project):
    directory = project / ".swarmfish" / "simulations" / "sim-20260414-e9b2"
    for name, value in FILES.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(json.dumps(value))
    (directory / "actions.jsonl").write_text(
        "".join(json.dumps(action) + "\n" for actions in ROUNDS.values() for action in actions)
    )
    (directory / "report.md").write_text("# The plugin's report")
    (project / ".swarmfish" / "config.yaml").write_text(CONFIG)
    return directory


def test_the_seed_is_found_in_the_episodes(run_cli, directory, server):
    meta = {**FILES["meta.json"], "scenario": {"seed": {"type": "file", "path": "toll.md"}}}
    del meta["rounds_completed"]
    (directory / "meta.json").write_text(json.dumps(meta))
    chunks = ["A toll is coming to the old bridge", "to the old bridge in May."]
    (directory / "graph" / "episodes.json").write_text(
        json.dumps([{"text": chunk} for chunk in chunks])
    )
    assert "3/4" in run_cli("status").stdout
    run_cli("run", "--model", server.spec)
    assert (
        "\nA toll is coming to the old bridge in May.\n" in server.get_requests("round")[0].prompt
    )


def test_opening_changes_no_file(run_cli, directory):
    before = snapshot_directory(directory)
    world = Workspace().open().world
    assert len(world.actions) == 4
    assert [action.kind for action in world.get_responses("a1")] == ["reply", "react"]
    assert world.get_stance("shops") == -0.7
    assert world.build_graph().edges[0].source == "entity-002"
    assert [event.event for event in world.rounds[3].events] == ["Fares rise"]
    assert "3/4" in run_cli("status").stdout
    assert "version, output.format, output.save_actions" in run_cli("config").stdout
    assert snapshot_directory(directory) == before


def test_resuming_and_reporting_preserve_stored_data(run_cli, server, directory):
    before = snapshot_directory(directory)
    run_cli("run", "--model", server.spec)
    run_cli("chat", "Shops", "-m", "Well?")
    run_cli("report")
    (prompt,) = [request.prompt for request in server.get_requests("round")]
    for text in ("A toll is coming.", "Shops revolt", "Fares rise", "heard: A strike"):
        assert text in prompt
    for name, value in FILES.items():
        stored = json.loads((directory / name).read_text())
        if name == "meta.json":
            for key in ("scenario", "config_snapshot", "agent_count"):
                assert stored[key] == value[key]
            assert stored["status"] == "completed"
            assert stored["rounds_completed"] == 4
        elif name in (
            "summaries.json",
            "graph/memory-updates.json",
            "chat-history.json",
            "interventions.json",
        ):
            for old, new in zip(value, stored[: len(value)], strict=True):
                assert old.items() <= new.items()
        else:
            assert snapshot_directory(directory)[directory / name] == before[directory / name]
    assert read_json_lines(directory / "actions.jsonl")[:4] == ROUNDS[1] + ROUNDS[3]
    assert [path.read_text() for path in directory.glob("report-kept-*.md")] == [
        "# The plugin's report"
    ]
    assert "## Will it hold?" in (directory / "report.md").read_text()
