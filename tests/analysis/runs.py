"""Small runs written out in full, so that every expected value can be verified by reading."""

import json

from swarmfish_tui.config.models import ROLES

SIM_ID = "sim-20270101-beef"
SECRET = "ZEBRA"
"""In everything that came from a background document."""


def write_run(root, files):
    directory = root / ".swarmfish" / "simulations" / SIM_ID
    for name, value in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(
            value if isinstance(value, str) else json.dumps(value), "utf-8"
        )
    return directory


def _build_round(round_number, turns, events=()):
    actions = [
        {
            "id": f"act-{round_number}-{position}",
            "agent_id": agent,
            "agent_name": agent.capitalize(),
            "thinking": f"{agent} ponders",
            "model": "test-model",
            "action": kind and {"type": kind, "content": text, "sentiment": stance, **fields},
        }
        for position, (agent, kind, text, stance, fields) in enumerate(turns, 1)
    ]
    return {
        "round": round_number,
        "actions": actions,
        "interventions": [{"event": event} for event in events],
    }


def build_toll_run():
    """Return a run: Ana is for, Ben against, Cy changes sides, and Di is from the background."""
    cast = {"ana": 0.8, "ben": -0.8, "cy": 0.4, "di": 0.0}
    return {
        "meta.json": {
            "format_version": 1,
            "scenario_name": "Tolls",
            "status": "completed",
            "prediction_question": "Will it hold?",
            "proposition": "The toll should start.",
            "announcement": "A toll is coming.",
            "background_notes": f"{SECRET} notes",
            "config": {"models": dict.fromkeys(ROLES, f"openai:x@http://127.0.0.1:9/{SECRET}")},
            "model_names": {"simulation": "test-model"},
        },
        **{
            f"personas/agent-{number}.json": {
                "agent_id": agent,
                "name": agent.capitalize(),
                "entity_id": f"e-{agent}",
                "persona": {"role": f"Role of {agent}"},
                "behavior": {"sentiment_baseline": stance},
            }
            for number, (agent, stance) in enumerate(cast.items())
        },
        "graph/entities.json": [
            *(
                {"id": f"e-{a}", "name": a.capitalize(), "type": "person"}
                for a in ("ana", "ben", "cy")
            ),
            {
                "id": "e-di",
                "name": "Di",
                "type": "person",
                "origin": "background",
                "description": f"{SECRET} aide",
            },
            {"id": "e-plan", "name": f"{SECRET} plan", "origin": "background"},
            {
                "id": "e-bus",
                "name": "公交公司",
                "type": "organization",
                "description": "负责城市公交线路",
            },
            {"id": "e-topic", "name": "The toll", "origin": "proposition"},
        ],
        "graph/relationships.json": [
            {"source": "e-ana", "target": "e-topic", "type": "SUPPORTS"},
            {"source": "e-ben", "target": "e-ana", "type": "OPPOSES"},
            {
                "source": "e-cy",
                "target": "e-ana",
                "type": "SUPPORTS",
                "description": "Admires her courage",
            },
            {
                "source": "e-di",
                "target": "e-ana",
                "type": "WORKS_FOR",
                "description": f"{SECRET} job",
                "origin": "background",
            },
            {"source": "e-plan", "target": "e-bus", "type": "INFLUENCES"},
        ],
        "graph/episodes.json": [{"content": f"{SECRET} memo", "background": True}],
        "graph/memory-updates.json": [
            {
                "round": 2,
                "updates": {
                    "updated_relationships": [
                        {
                            "source": "e-cy",
                            "target": "e-ana",
                            "type": "OPPOSES",
                            "change": "reversed",
                            "new_fact": "Blames her for fares",
                            "evidence": "act-2-1",
                        }
                    ],
                    "new_facts": [{"entity_id": "e-plan", "fact": "It leaked"}],
                },
            }
        ],
        "summaries.json": [{"round": 1, "headline": "Shops revolt"}],
        "chat-history.json": [
            {"role": "user", "content": "Why the change?", "agent_name": "Cy", "round": 2},
            {"role": "assistant", "content": "The fares did it.", "agent_name": "Cy"},
        ],
        "rounds/round-1.json": _build_round(
            1,
            [
                ("ana", "post", "The toll will clear the streets.", 0.8, {}),
                (
                    "ben",
                    "reply",
                    "Tolls ruin shops. No toll, no toll!",
                    -0.8,
                    {"in_reply_to": "act-1-1"},
                ),
                ("cy", "react", "like", 0.4, {"in_reply_to": "act-1-1"}),
                ("di", None, "", None, {}),
            ],
        ),
        "rounds/round-2.json": _build_round(
            2,
            [
                ("cy", "reply", "公交车票涨价了，我反对。", -0.6, {"in_reply_to": "act-1-1"}),
                ("ben", "react", "anger", -1.0, {"in_reply_to": "act-1-1"}),
                ("ana", "dm", "Keep the discount quiet.", 0.8, {"target": "di"}),
                ("di", "share", "Worth a read.", 0.0, {"in_reply_to": "act-1-2"}),
            ],
            ["Fares double"],
        ),
    }


def build_hostile_run(text):
    """Return the toll run with `text` in every field that a user or a model can write."""
    files = build_toll_run()
    files["meta.json"] |= dict.fromkeys(
        ("scenario_name", "prediction_question", "proposition", "announcement"), text
    )
    files["personas/agent-0.json"] |= {"name": text, "persona": {"role": text, "view": text}}
    files["graph/entities.json"][0] |= {"name": text, "type": text, "description": text}
    files["graph/entities.json"].append({"id": text, "name": "Odd id"})
    files["graph/relationships.json"].append({"source": text, "target": "e-ana", "type": text})
    files["graph/ontology.json"] = {"entity_types": [{"name": text, "color": text}]}
    files["summaries.json"][0]["headline"] = files["chat-history.json"][1]["content"] = text
    first = files["rounds/round-1.json"]
    first["interventions"] = [{"event": text}]
    first["actions"][0] |= {"thinking": text, "model": text}
    first["actions"][0]["action"]["content"] = text
    return files


def build_legacy_run():
    """Return a legacy run with a gap, an agent without a persona, a cycle and invalid stances."""
    return {
        "meta.json": {"scenario_name": "Old run", "status": "completed"},
        "personas/a.json": {"agent_id": "a", "name": "A", "behavior": {"sentiment_baseline": -4}},
        "graph/entities.json": [{"name": "A"}, {"name": ""}],
        "graph/relationships.json": [
            {"source": "A", "target": "Nobody"},
            {"source": "A", "target": "A"},
        ],
        "chat-history.json": [{"role": "user", "content": "Hello", "agent": "A"}],
        "rounds/round-1.json": _build_round(
            1,
            [
                ("a", "comment", "One", 7, {"in_reply_to": "act-1-2"}),
                ("ghost", "comment", "Two", "NaN", {"in_reply_to": "act-1-1"}),
            ],
        ),
        "rounds/round-3.json": _build_round(
            3, [("a", "react", "like", None, {"in_reply_to": "gone"})]
        ),
    }


def build_casting_run():
    return {"meta.json": {"format_version": 1, "status": "casting"}}
