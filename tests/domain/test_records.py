from dataclasses import make_dataclass

import pytest
from pydantic import ValidationError

from swarmfish_tui.domain.actions import Action, RoundRecord
from swarmfish_tui.domain.metadata import MetadataChanges, SimulationMetadata, SimulationStatus
from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.record import validate_leniently
from swarmfish_tui.domain.resume_keys import compute_fingerprint, register_stored_name
from swarmfish_tui.domain.stance import format_stance
from swarmfish_tui.domain.state import SimulationState


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ("completed", SimulationStatus.COMPLETED),
        ("paused", SimulationStatus.PARTIAL),
        (None, SimulationStatus.INITIALIZED),
    ],
)
def test_any_stored_status_is_readable(stored, expected):
    assert validate_leniently(SimulationMetadata, {"status": stored}).status is expected


def test_stored_scenario_and_config_preserve_unknown_and_invalid_values():
    stored = {
        "scenario": {"success_criteria": "Most stay", "overrides": 3, "variants": 1, "new": [1]},
        "config": {"simulation": {"max_rounds": "ten"}, "new": None},
    }
    metadata = validate_leniently(SimulationMetadata, stored)
    assert metadata.scenario.success_criteria == ["Most stay"]
    assert metadata.scenario.overrides == {}
    assert metadata.variant_texts == ("", {})
    assert metadata.max_rounds == 0
    assert metadata.model_dump(mode="json", include=set(stored)) == stored


def test_every_metadata_change_names_a_field():
    assert MetadataChanges.__optional_keys__ <= SimulationMetadata.model_fields.keys()


def test_lenient_validation_coerces_or_drops_invalid_values():
    stored = {
        "agent_id": "a",
        "name": "A",
        "persona": {"role": ["x", "y"], "goals": "z", "age": "?"},
    }
    profile = validate_leniently(Persona, stored).persona
    assert profile.role == "x; y"
    assert profile.goals == ["z"]
    assert profile.age is None


def test_lenient_validation_rejects_a_missing_required_field():
    with pytest.raises(ValidationError, match="name"):
        validate_leniently(Persona, {"agent_id": "a"})


def test_a_fingerprint_is_independent_of_class_and_attribute_names():
    original = register_stored_name("Range", first="first")(make_dataclass("Range", ["first"]))
    renamed = register_stored_name("Range", first="start")(make_dataclass("Span", ["new", "start"]))
    assert compute_fingerprint(original(1)) == compute_fingerprint(renamed("ignored", 1))
    assert compute_fingerprint(original(1)) != compute_fingerprint(original(2))


@pytest.mark.parametrize(
    ("stance", "expected"), [(0.56, "+0.6"), (-0.01, "0.0"), (0.24, "+0.24"), (-0.5, "-0.5")]
)
def test_a_formatted_stance_stays_on_its_side(stance, expected):
    assert format_stance(stance, 1) == expected


def test_stance_history_matches_the_stances_of_each_round():
    state = SimulationState(SimulationMetadata(), personas={"a": Persona(agent_id="a", name="A")})
    for round_number, stance in ((1, 0.5), (2, None), (4, -1.0)):
        actions = [
            Action(agent_id=agent_id, round=round_number, action={"sentiment": stance})
            for agent_id in ("a", "no-persona")
        ]
        state.add_round(RoundRecord(round=round_number, actions=actions))
    history = state.build_stance_history()
    assert history == {0: {"a": 0.0}, 1: {"a": 0.5}, 2: {"a": 0.5}, 4: {"a": -1.0}}
    assert history == {round_number: state.get_stances(round_number) for round_number in history}
