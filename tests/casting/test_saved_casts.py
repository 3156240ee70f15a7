"""Saving a cast, and using it for another draft."""

import json

import pytest

from swarmfish_tui import Scenario
from swarmfish_tui.domain.errors import InputError
from tests.conftest import TOPIC
from tests.helpers import patch_replies

FIRST_DRAFT = f"{TOPIC} It will cost $12 for 18 months."
SECOND_DRAFT = "Harbor Books will close its shops on Sundays."


def list_identities(simulation, omitted_fields):
    return [
        (persona.name, persona.copy_identity().persona.model_dump(exclude=omitted_fields))
        for persona in simulation.world.personas.values()
    ]


@pytest.mark.parametrize("is_small_model", [False, True])
async def test_a_saved_cast_reacts_afresh(create_simulation, workspace, server, is_small_model):
    settings = {"small_model": is_small_model}
    first = await create_simulation(FIRST_DRAFT, play=True, rounds=1, settings=settings)
    first.review.save("readers")
    server.requests.clear()
    second = await create_simulation(SECOND_DRAFT, cast="readers", agents=6)

    omitted_fields = {"background", "biases"} if is_small_model else set()
    assert list_identities(second, omitted_fields) == list_identities(first, omitted_fields)
    assert bool(second.get_agent("agent-002").persona.background) is not is_small_model
    assert len(server.get_requests("reaction")) == 4
    for kind in ("stakeholders", "persona", "audience"):
        assert not server.get_requests(kind)
    assert min(second.world.get_stances().values()) < 0
    assert max(second.world.get_stances().values()) > 0
    assert [segment.name for segment in second.world.public.segments] == [
        segment.name for segment in first.world.public.segments
    ]
    assert second.world.public.opening is None
    saved_text = (first.path.parents[1] / "casts" / "readers.json").read_text()
    for persona in first.world.personas.values():
        for text in (persona.persona.view, persona.persona.impact, *persona.persona.concerns):
            assert text not in saved_text

    workspace.casts.remove_cast("readers")
    await second.run(rounds=1)
    assert second.world.last_round == 1


async def test_a_saved_cast_is_adapted_to_both_drafts(create_simulation, server, tmp_path):
    leaked_fields = {
        "background": "She has read for 12 years. She cannot pay $12.",
        "knowledge": ["Most leave within 18 months.", "Most read at night."],
    }
    server.script = patch_replies("persona", lambda reply, _: reply.update(leaked_fields))
    first = await create_simulation(FIRST_DRAFT)
    cast = first.review.save("readers")
    assert cast.identities[0].persona.background == "She has read for 12 years."
    assert cast.identities[0].persona.knowledge == ["Most read at night."]

    commenter = cast.identities[-1].name
    history_path = tmp_path / "comments.txt"
    history_path.write_text(f"{commenter} wrote that the shops must open on Sundays.")
    scenario = Scenario(seed=SECOND_DRAFT, entity_hints=[{"name": "The Union"}], cast="readers")
    second = await create_simulation(scenario, history=[history_path])
    names = [persona.name for persona in second.world.personas.values()]
    assert len(names) == 5
    assert names[-1] == "The Union"
    assert commenter not in names


async def test_a_saved_cast_contains_no_copied_history(create_simulation, server, tmp_path):
    comment = "Harbor Books billed my late husband twice and never refunded us"
    history_path = tmp_path / "comments.txt"
    history_path.write_text(comment)
    background = f"She once wrote: {comment}."
    server.script = patch_replies("persona", lambda reply, _: reply.update(background=background))
    simulation = await create_simulation(history=[history_path])
    cast = simulation.review.save("readers")
    assert cast.identities[-1].persona.background == "She once wrote: […]."
    assert comment not in (simulation.path.parents[1] / "casts" / "readers.json").read_text()
    assert simulation.get_agent("agent-002").persona.background == background


def test_the_cast_command_saves_lists_and_removes(run_cli, server, tmp_path):
    assert "No saved casts" in run_cli("cast").stdout
    run_cli("init", TOPIC, "--agents", 3, "--model", server.spec)
    for name in ("../outside", "a/b", "a\\b", "", ".", "nul", "x" * 61):
        assert "not a valid cast name" in run_cli("cast", "--save", name, code=2).stderr
        assert "not a valid cast name" in run_cli("cast", "--remove", name, code=2).stderr
    assert "Saved 3 identities" in run_cli("cast", "--save", "readers").stdout
    assert "--replace" in run_cli("cast", "--save", "readers", code=2).stderr
    run_cli("cast", "--save", "readers", "--replace")

    (path,) = tmp_path.rglob("readers.json")
    path.with_name("corrupt.json").write_text("{}")
    (listed,) = json.loads(run_cli("cast", "--json").stdout)
    assert listed["name"] == "readers"
    assert len(listed["agents"]) == 3
    run_cli("cast", "--remove", "corrupt")
    assert "Saved casts: readers." in run_cli("cast", "--remove", "corrupt", code=2).stderr


async def test_a_cast_without_identities_is_not_saved(create_simulation, workspace):
    simulation = await create_simulation()
    path = simulation.path / "personas" / "agent-002.json"
    stored = json.loads(path.read_text())
    for key in ("impact", "causes", "concerns"):
        del stored["persona"][key]
    path.write_text(json.dumps(stored))
    with pytest.raises(InputError, match="no identity"):
        workspace.open(simulation.id).review.save("old")
    assert workspace.casts.list_casts() == []
