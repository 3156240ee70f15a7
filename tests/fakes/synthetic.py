"""Writes a finished simulation of any size straight to disk, with no model."""

import random

from swarmfish_tui.config.models import ROLES, Config
from swarmfish_tui.domain.actions import (
    Action,
    ActionPayload,
    InternalState,
    Intervention,
    RoundRecord,
    format_action_id,
)
from swarmfish_tui.domain.graph import (
    Entity,
    FactChange,
    GraphChanges,
    MemoryUpdate,
    Ontology,
    Relationship,
    RelationshipChange,
)
from swarmfish_tui.domain.metadata import FORMAT_VERSION, SimulationMetadata
from swarmfish_tui.domain.persona import Persona, PersonaBehavior, PersonaProfile
from swarmfish_tui.domain.scenario import Document, Seed
from swarmfish_tui.domain.spend import Spend
from swarmfish_tui.domain.summary import RoundSummary
from swarmfish_tui.storage.files import write_json
from swarmfish_tui.storage.repository import SimulationRepository
from tests.fakes.replies import generate_sentence


def write_simulation(root, agents=10, rounds=10, sim_id="sim-20270101-0001"):
    """`agents` x `rounds` actions, and one entity more than there are agents."""
    rng = random.Random(agents * rounds)
    meta = SimulationMetadata(
        sim_id=sim_id,
        format_version=FORMAT_VERSION,
        scenario_name="A synthetic run",
        status="completed",
        created_at="2027-01-01T09:00:00+00:00",
        rounds_completed=rounds,
        prediction_question="Will it be accepted?",
        proposition="The price should rise.",
        language="English",
        announcement="The price rises by a fifth.",
        config={"models": dict.fromkeys(ROLES, "local"), "simulation": {"max_rounds": rounds}},
        model_names=dict.fromkeys(ROLES, "synthetic"),
        counts={"agents": agents, "actions": agents * rounds},
        spend=Spend(),
    )
    store = SimulationRepository(root / ".swarmfish").create_simulation(
        meta, Seed([Document("text", meta.announcement)]), []
    )
    cast = [_build_persona(index, rng) for index in range(1, agents + 1)]
    for persona in cast:
        store.save_persona(persona)
    _write_graph(store, cast, rounds, rng)
    posts = []
    stances = {persona.agent_id: persona.behavior.sentiment_baseline for persona in cast}
    for round_number in range(1, rounds + 1):
        actions = [
            _build_action(round_number, index, persona, posts, stances, cast, rng)
            for index, persona in enumerate(cast, 1)
        ]
        events = []
        if round_number == 3:
            text = generate_sentence(rng, 8)
            events.append(Intervention(id="event-1", round=3, played_in=3, event=text))
        store.rounds.commit_round(
            RoundRecord(round=round_number, actions=actions, interventions=events)
        )
        posts = posts[-agents:] + [action for action in actions if action.is_post]
    store.summaries.write_records(
        [
            RoundSummary(round=round_number, headline=generate_sentence(rng, 6))
            for round_number in range(1, rounds + 1)
        ]
    )
    return store


def _build_persona(index, rng):
    return Persona(
        agent_id=f"agent-{index:03}",
        entity_id=f"entity-{index:03}",
        name=f"{generate_sentence(rng, 1)[:-1]} Person {index}",
        persona=PersonaProfile(
            role=generate_sentence(rng, 5),
            view=generate_sentence(rng, 15),
            background=generate_sentence(rng, 30),
        ),
        behavior=PersonaBehavior(sentiment_baseline=round(rng.uniform(-1, 1), 1)),
    )


def _build_action(round_number, position, persona, posts, stances, cast, rng):
    kind = (
        rng.choices(("post", "reply", "react", "share", "dm"), (20, 45, 25, 5, 5))[0]
        if posts
        else "post"
    )
    stance = stances[persona.agent_id] = round(
        max(-1, min(1, stances[persona.agent_id] + rng.gauss(0, 0.1))), 2
    )
    payload = ActionPayload(type=kind, kind=kind, platform="forum", sentiment=stance)
    payload.content = (
        rng.choice(("agree", "disagree"))
        if kind == "react"
        else generate_sentence(rng, rng.randint(12, 50))
    )
    if kind == "dm":
        payload.target = rng.choice(cast).agent_id
    elif kind != "post":
        parent = rng.choice(posts)
        payload.in_reply_to = parent.id
        payload.target = parent.agent_id
    return Action(
        id=format_action_id(round_number, position),
        round=round_number,
        agent_id=persona.agent_id,
        agent_name=persona.name,
        thinking=generate_sentence(rng, 8),
        action=payload,
        internal_state=InternalState(current_mood=rng.choice(("angry", "hopeful", "wary"))),
        model="synthetic",
    )


def _write_graph(store, cast, rounds, rng):
    types = Config().model_dump(include={"entity_types", "relationship_types"})
    write_json(store.ontology_path, Ontology(**types))
    ids = [persona.entity_id for persona in cast]
    topic = Entity(id="entity-topic", name="The price rise", origin="proposition")
    people = [
        Entity(
            id=persona.entity_id, name=persona.name, type="person", description=persona.persona.role
        )
        for persona in cast
    ]
    store.entities.write_records([*people, topic])

    def build_link(record_class, source, **fields):
        kind = rng.choice(("SUPPORTS", "OPPOSES", "INFLUENCES"))
        return record_class(source=source, target=rng.choice([*ids, topic.id]), type=kind, **fields)

    store.relationships.write_records(
        [
            build_link(Relationship, source, description=generate_sentence(rng, 6))
            for source in ids * 3
        ]
    )
    updates = []
    for round_number in range(1, rounds + 1):
        evidence = format_action_id(round_number, 1)
        changes = GraphChanges(
            new_relationships=[
                build_link(
                    RelationshipChange, ids[0], fact=generate_sentence(rng, 8), evidence=evidence
                )
            ],
            new_facts=[
                FactChange(
                    entity_id=rng.choice(ids), fact=generate_sentence(rng, 8), source=evidence
                )
            ],
        )
        updates.append(MemoryUpdate(round=round_number, updates=changes))
    store.memory_updates.write_records(updates)
