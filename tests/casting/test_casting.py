"""Casting, from the seed to the reviewed cast, against the fake server."""

import json

import pytest

from swarmfish_tui import Scenario
from swarmfish_tui.domain.errors import InputError
from tests.conftest import TOPIC
from tests.fakes.server import StreamResponse
from tests.helpers import override_first_replies, patch_replies


def get_cast_names(simulation):
    return [persona.name for persona in simulation.world.personas.values()]


def script_extracted_entities(entities):
    return patch_replies(
        "reading", lambda reply, request: reply.update(entities=entities, relationships=[])
    )


async def test_a_bare_topic_gets_a_cast_on_every_side(create_simulation, server):
    simulation = await create_simulation("We are raising prices 20%.", agents=6)
    stances = simulation.world.get_stances().values()
    assert len(stances) == 6
    assert min(stances) == -0.7
    assert max(stances) == 0.7
    assert "customers, staff, rivals" in server.get_requests("stakeholders")[0].prompt
    assert {entity.origin for entity in simulation.world.entities} == {"inferred", "proposition"}


async def test_a_200_kb_seed_is_read_in_full_with_an_8k_context(create_simulation, server):
    server.models = [{"id": "fake", "max_model_len": 8192}]
    seed = "".join(f"Clause {n} sets out a rule about fees and notice.\n\n" for n in range(4_200))
    simulation = await create_simulation(seed + "Odile Marchetti will appeal.", play=True, rounds=1)
    extraction_prompts = "".join(request.prompt for request in server.get_requests("reading"))
    request_sizes = [len(request.prompt) // 4 + request.max_tokens for request in server.requests]
    assert all(f"Clause {n} " in extraction_prompts for n in range(4_200))
    assert max(request_sizes) <= 8192
    assert "Odile Marchetti" in get_cast_names(simulation)
    assert "> Clause 0 sets out" in server.get_requests("round")[0].prompt


async def test_entities_that_cannot_act_are_not_cast(create_simulation, server):
    concept_names = ["Reader Pro", "Fair Act", "Lake City"]

    def propose_concepts(reply, request):
        if len(server.get_requests("stakeholders")) == 1:
            for stakeholder, name in zip(reply["stakeholders"], concept_names, strict=False):
                stakeholder["name"] = name

    server.script = patch_replies("stakeholders", propose_concepts)
    simulation = await create_simulation(
        "Today, under the Fair Act, we withdraw Reader Pro from Lake City."
    )
    assert set(concept_names) <= {entity.name for entity in simulation.world.entities}
    assert not set(concept_names) & set(get_cast_names(simulation))
    assert len(get_cast_names(simulation)) == 4


async def test_extracted_names_are_resolved_against_the_seed(create_simulation, server):
    people = ("Ruiz", "Dr Ana Ruiz", "she", "Ana Ruíz", "Napoleon")
    organizations = ("WHO", "World Health Organization")
    server.script = script_extracted_entities(
        [{"name": name, "type": "person"} for name in people]
        + [{"name": name, "type": "organization"} for name in organizations]
    )
    simulation = await create_simulation(
        "Dr Ana Ruiz leaves the World Health Organization. Ruiz says she blames the WHO."
    )
    aliases = {
        entity.name: entity.aliases
        for entity in simulation.world.entities
        if entity.origin == "announcement"
    }
    assert aliases == {"Dr Ana Ruiz": ["Ana Ruíz", "Ruiz"], "World Health Organization": ["WHO"]}


async def test_an_ambiguous_surname_is_not_an_alias(create_simulation, server):
    server.script = script_extracted_entities(
        [{"name": name, "type": "person"} for name in ("Ana Ruiz", "Luis Ruiz", "Ruiz")]
    )
    simulation = await create_simulation("Ana Ruiz and Luis Ruiz disagree.")
    assert not any(entity.aliases for entity in simulation.world.entities)


@pytest.mark.parametrize("is_small_model", [False, True])
async def test_hints_are_cast_even_if_the_model_ignores_them(
    create_simulation, server, is_small_model
):
    def replace_names(reply, request):
        for stakeholder in reply["stakeholders"]:
            stakeholder["name"] = f"X {stakeholder['role']}"

    server.script = patch_replies("stakeholders", replace_names)
    hints = [
        {"name": "The Ombudsman", "type": "government", "side": "against"},
        {"name": "Fee Law", "type": "concept"},
    ]
    simulation = await create_simulation(
        Scenario(seed=TOPIC, entity_hints=hints), settings={"small_model": is_small_model}
    )
    assert "The Ombudsman" in get_cast_names(simulation)
    persona_prompts = [request.prompt for request in server.get_requests("persona")]
    assert any("The Ombudsman is against" in prompt for prompt in persona_prompts)
    assert "Fee Law" not in get_cast_names(simulation)
    assert len(get_cast_names(simulation)) == 4


async def test_mistyped_persona_fields_are_coerced_without_a_repair_call(create_simulation, server):
    mistyped_fields = {
        "background": {"born": "Leeds", "jobs": ["baker"]},
        "age": "thirties",
        "goals": "Keep the shop",
    }
    server.script = override_first_replies(
        "persona", lambda text: StreamResponse(json.dumps(json.loads(text) | mistyped_fields))
    )
    simulation = await create_simulation()
    profiles = [persona.persona for persona in simulation.world.personas.values()]
    (coerced,) = [profile for profile in profiles if "Leeds" in profile.background]
    assert coerced.background == "born: Leeds; jobs: baker"
    assert coerced.age is None
    assert coerced.goals == ["Keep the shop"]
    assert len(profiles) == 4
    assert len(server.get_requests("persona")) == 4


async def test_the_question_is_in_every_casting_prompt(create_simulation, server):
    await create_simulation(question="How will rural retirees in Spain react?", agents=21)
    for request in server.get_requests("stakeholders") + server.get_requests("persona"):
        assert "rural retirees in Spain" in request.prompt


async def test_a_large_cast_is_requested_with_distinct_prompts(create_simulation, server):
    simulation = await create_simulation(agents=60)
    personas = simulation.world.personas.values()
    assert len({request.prompt for request in server.get_requests("stakeholders")}) == 5
    assert len({persona.persona.background for persona in personas}) == 60


async def test_a_time_horizon_in_the_question_does_not_change_the_round_count(create_simulation):
    simulation = await create_simulation(question="What happens over the next 90 days?", play=True)
    assert simulation.world.last_round == 3


async def test_persona_settings_take_effect(create_simulation):
    field_names = ("mbti", "age", "background", "goals", "biases", "communication_style")
    settings = {f"persona.include_{name}": False for name in field_names}
    settings["persona.activity_level_range"] = [0.5, 0.5]
    agent = (await create_simulation(settings=settings)).get_agent("Mara")
    values = agent.persona.model_dump() | agent.persona.personality.model_dump()
    assert [name for name in field_names if values[name]] == []
    assert agent.behavior.activity_level == 0.5


async def test_graph_settings_take_effect(create_simulation, server):
    settings = {
        "graph.enrich_with_relationships": False,
        "graph.chunk_size": 60,
        "graph.chunk_overlap": 15,
        "graph.max_entity_types": 3,
        "graph.max_relationship_types": 2,
    }
    simulation = await create_simulation(settings=settings)
    ontology = simulation.world.ontology
    episodes = simulation.store.read_episodes()
    assert not any("INFLUENCES" in request.prompt for request in server.get_requests("persona"))
    assert [item.name for item in ontology.entity_types] == ["person", "organization", "concept"]
    assert ontology.relationship_names == ["SUPPORTS", "OPPOSES"]
    assert " ".join(episode.passage for episode in episodes) == TOPIC
    assert max(len(episode.content) for episode in episodes) <= 60
    assert episodes[1].overlap > 0


async def test_the_cast_can_be_edited_until_the_first_round(create_simulation, workspace, server):
    simulation = await create_simulation(rounds=1)
    review = simulation.review
    added = await review.add("a night-shift nurse")
    await review.remove("agent-001")
    await review.edit(
        simulation.get_agent("agent-002").model_copy(update={"name": "Renamed \x1bOne"})
    )
    await review.set_proposition("The rise is fair.")
    reopened = workspace.open()
    await reopened.run()
    prompt = server.get_requests("round")[0].prompt
    for expected in (added.name, "night-shift nurse", "Renamed One", "The rise is fair."):
        assert expected in prompt
    assert "agent-001" not in reopened.world.turns
    with pytest.raises(InputError, match="first round"):
        await review.remove("agent-002")


async def test_a_small_model_has_smaller_default_sizes(create_simulation):
    simulation = await create_simulation(agents=None, rounds=None, settings={"small_model": True})
    assert len(simulation.world.personas) == 5
    assert simulation.meta.max_rounds == 3


async def test_a_small_models_schemas_admit_only_valid_replies(create_simulation):
    simulation = await create_simulation(
        play=True, agents=None, rounds=None, settings={"small_model": True}
    )
    report = await simulation.reports.write()
    assert simulation.world.last_round == 3
    assert "## Method" in report
    assert {entry.outcome for entry in simulation.store.journal.read_entries()} == {"ok"}


async def test_a_repaired_reply_is_journalled_as_invalid(create_simulation, server):
    server.script = override_first_replies("framing", StreamResponse("not JSON"))
    entries = (await create_simulation()).store.journal.read_entries()
    outcomes = [entry.outcome for entry in entries if entry.step == "casting/ontology"]
    assert outcomes == ["invalid", "ok"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("raise the monthly cost to $12.", "raise the monthly cost to $12."),
        ("offer unlimited notes for $12.", "go ahead with the announced plan."),
        ("raise the cost to $15.", "go ahead with the announced plan."),
    ],
)
async def test_a_small_models_proposition_has_no_invented_terms(
    create_simulation, server, change, expected
):
    values = {"announcer": "Quillbox", "proposition": f"The plan is to {change}"}
    server.script = patch_replies("framing", lambda reply, request: reply.update(values))
    simulation = await create_simulation("price-change", settings={"small_model": True})
    assert simulation.meta.proposition == f"Quillbox should {expected}"


async def test_the_default_round_count_reaches_the_last_event(workspace):
    scenario = Scenario(seed=TOPIC, interventions=[{"round": 7, "event": "A rival undercuts us."}])
    simulation = await workspace.create(workspace.draft(scenario))
    assert simulation.meta.max_rounds == 7
