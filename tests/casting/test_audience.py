"""What casting reads from the objections and the history, and the reaction of a persona."""

import pytest

from swarmfish_tui.casting.audience import CommenterNames
from swarmfish_tui.casting.personas import generate_reaction
from swarmfish_tui.domain.objections import HistoryComment
from tests.conftest import TOPIC
from tests.helpers import patch_replies

HISTORY = [
    HistoryComment(id="hist-1", text="Odile Marchetti: our ferry timetable was ignored."),
    HistoryComment(id="hist-2", text="As a beekeeper I lost two hives. Thanks, josé ruiz"),
    HistoryComment(id="hist-3", text="@night_owl says small shops agree with Mara Lindqvist."),
    HistoryComment(id="hist-4", text="我是王小明。The Harbour Trust objects."),
]


@pytest.mark.parametrize(
    ("name", "is_person", "expected"),
    [
        ("Odile Marchetti", True, True),
        ("Dr Odile K. Marchetti", True, True),
        ("Odile Anne Marchetti", True, True),
        ("Odile Marchetti MP", True, True),
        ("Jose Ruiz", True, True),
        ("王小明", True, True),
        ("night_owl", False, True),
        ("Harbour Trust", False, True),
        ("Odile March", True, False),
        ("Small shops", False, False),
        ("Mara Lindqvist", True, False),
        ("", True, False),
    ],
)
def test_commenter_names_are_detected(name, is_person, expected):
    names = CommenterNames(HISTORY, "Mara Lindqvist announces a fee.")
    assert names.contains_name(name, is_person=is_person) is expected


async def test_casting_reads_the_objectors_and_the_history(workspace, server):
    def patch_stakeholders(reply, request):
        reply["stakeholders"][2].update(name="Odile Marchetti", role="ferry pilot, retired")
        reply["stakeholders"][3].update(role="beekeeper", stake="pays $9 more")
        reply["speaker"] = reply["stakeholders"][0]["name"]

    server.script = patch_replies("stakeholders", patch_stakeholders)
    simulation = await workspace.create(workspace.draft(TOPIC, agents=4, seed=7))
    simulation.store.history.write_records(HISTORY)
    await simulation.objections.build()
    dismissed, *open_objections = simulation.objections.read().objections
    simulation.objections.dismiss(dismissed.id)
    await simulation.cast()

    (request,) = server.get_requests("stakeholders")
    assert open_objections[0].who in request.prompt
    assert dismissed.who not in request.prompt
    assert all(comment.text in request.prompt for comment in HISTORY)
    personas = list(simulation.world.personas.values())
    assert simulation.meta.announcer == personas[0].name
    assert personas[2].name == "Ferry pilot"
    assert personas[3].persona.role == "beekeeper"
    assert [bool(persona.persona.concerns) for persona in personas] == [False, True, True, True]
    assert "listed_objections" in simulation.meta.counts
    prompts = [request.prompt for request in server.get_requests("persona")]
    assert len(prompts) == 4
    (beekeeper_prompt,) = [prompt for prompt in prompts if "pays $9 more" in prompt]
    assert "two hives" in beekeeper_prompt
    assert "ferry timetable" not in beekeeper_prompt
    assert not any(item.text in prompt for item in open_objections for prompt in prompts)


async def test_the_announcer_is_cast_even_if_the_model_omits_it(create_simulation, server):
    server.script = patch_replies("framing", lambda reply, _: reply.update(announcer="Acme"))
    simulation = await create_simulation("Acme raises its prices.")
    assert simulation.get_agent("Acme").behavior.sentiment_baseline > 0
    assert len(simulation.world.personas) == 4


async def test_a_new_reaction_does_not_read_the_previous_one(create_simulation, server):
    simulation = await create_simulation()
    original = simulation.get_agent("agent-002")
    async with simulation.runtime.use_engine("persona_generation") as engine:
        regenerated = await generate_reaction(engine, original)
    (request,) = server.get_requests("reaction")
    profile = original.persona
    assert profile.background in request.prompt
    for text in (profile.view, profile.impact, *profile.concerns, *profile.goals):
        assert text not in request.prompt
    assert regenerated.copy_identity() == original.copy_identity()
    assert regenerated.persona.concerns != profile.concerns
    assert regenerated.persona.view in regenerated.system_prompt


async def test_an_edit_discards_the_concerns_that_it_may_contradict(create_simulation):
    simulation = await create_simulation()

    async def edit_agent(agent_id, *, stance=None, **changes):
        persona = simulation.get_agent(agent_id).model_copy(deep=True)
        persona.persona = persona.persona.model_copy(update=changes)
        if stance is not None:
            persona.behavior.sentiment_baseline = stance
        await simulation.review.edit(persona)
        return simulation.get_agent(agent_id)

    old_concerns = simulation.get_agent("agent-002").persona.concerns
    assert (await edit_agent("agent-002", stance=-0.9)).persona.concerns == old_concerns
    supporter = await edit_agent("agent-002", stance=0.8)
    assert supporter.persona.concerns == []
    assert old_concerns[0].rstrip(".") not in supporter.system_prompt
    assert (await edit_agent("agent-003", view="It is fine.")).persona.concerns == []
    edited = await edit_agent("agent-004", view="It is late.", concerns=["Why now?"])
    assert edited.persona.concerns == ["Why now?"]
