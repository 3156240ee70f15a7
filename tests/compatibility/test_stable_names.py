"""Names and hashes that are stored or documented. The literals come from the first release."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from swarmfish_tui import events
from swarmfish_tui.domain.calibration import ModelCalibration
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.public import Segment
from swarmfish_tui.domain.research import Finding, WorkerReport
from swarmfish_tui.domain.resume_keys import compute_fingerprint, register_stored_name
from swarmfish_tui.forecast.backtest.cases import TopicInput
from swarmfish_tui.research.passages import CorpusPassage, Snippet
from swarmfish_tui.research.references import SourceReference
from swarmfish_tui.team.definition import TeamDefinition

SEGMENT = Segment(name="Riders", share=1)
VALUES = {
    "primitives": ["é", 1, 0.5, None, True, ("a",), {"key": []}],
    "persona": Persona(agent_id="agent-001", name="Ana", unknown_key=[1]),
    "segment": SEGMENT,
    "calibration": ModelCalibration("model", "listed"),
    "team": TeamDefinition(
        agents={"writer": {"prompt": "Write."}}, mcp_servers={"a": {"command": "b"}}
    ),
    "worker_report": WorkerReport(worker="A", findings=[Finding(claim="a", source="b")]),
    "topic": TopicInput("text", "proposition", "population", [SEGMENT]),
    "passage": CorpusPassage(0, "heading", (Snippet(SourceReference("a.md", 1, 2), "text"),)),
}
EXPECTED_KEYS = {
    "primitives": "c82cf79ffa56",
    "persona": "292a3a3d1d50",
    "segment": "0ec486d25c07",
    "calibration": "2daffdcf21db",
    "team": "87d042af3763",
    "worker_report": "c496cdf3325f",
    "topic": "2b39b0366dc8",
    "passage": "b885f0b02aba",
}


@pytest.mark.parametrize("name", VALUES)
def test_a_resume_key_keeps_its_value(name):
    assert compute_fingerprint(VALUES[name]) == EXPECTED_KEYS[name]


def test_a_resume_key_does_not_depend_on_python_names():
    @register_stored_name("Reference", place="path", first="start", last="end")
    @dataclass
    class RenamedReference:
        path: str
        start: int
        end: int

    assert compute_fingerprint(RenamedReference("a.md", 1, 2)) == compute_fingerprint(
        SourceReference("a.md", 1, 2)
    )


def test_an_unregistered_class_cannot_be_in_a_resume_key():
    with pytest.raises(TypeError, match="register_stored_name"):
        compute_fingerprint(object())


def test_every_event_type_is_the_documented_one():
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    documented = set(re.findall(r"^\| `(\w+)` \|", manual.partition("## Events")[2], re.MULTILINE))
    defined = {event_class.type for event_class in events.Event.__subclasses__()}
    assert defined == documented - {"type", "background_checked"}
