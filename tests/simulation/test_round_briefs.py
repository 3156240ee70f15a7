"""What a round prompt says about each agent, and who sees the announcer's concessions."""

import pytest

from swarmfish_tui.domain import events
from swarmfish_tui.domain.announcer import find_announcer
from swarmfish_tui.domain.persona_briefs import shorten_text
from tests.helpers import get_events, is_round_request
from tests.simulation.builders import build_state

CONCESSION = "Night workers pay half for the first year"
SETTINGS = {"simulation.concessions": [CONCESSION]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It fits,\nunfinished", "It fits, unfinished"),
        ("One is here. Two is here. Three is here.", "One is here. Two is here."),
        (
            "The first sentence is longer than the limit. Two.",
            "The first sentence is longer than the limit.",
        ),
        ("word " * 200, ""),
    ],
)
def test_text_is_shortened_to_whole_sentences(text, expected):
    assert shorten_text(text, 30) == expected


@pytest.mark.parametrize(
    ("announcer", "expected"),
    [("Ana Inc.", "Ana"), ("The Riverton Council", "Cy"), ("Ben Industries", None), ("", None)],
)
def test_the_announcer_is_found_by_name_or_as_a_supportive_representative(announcer, expected):
    state = build_state()
    state.meta.announcer = announcer
    state.personas["Ben"].persona.role = "a clerk at Riverton Council"
    state.personas["Cy"].persona.role = "leader of Riverton Council"
    persona = find_announcer(state)
    assert (persona.name if persona else None) == expected


async def test_briefs_have_knowledge_and_concerns_and_no_objection_list(create_simulation, server):
    simulation = await create_simulation()
    profile = next(iter(simulation.world.personas.values())).persona
    await simulation.run()
    first_prompt, second_prompt, _ = (request.prompt for request in server.get_requests("round"))
    for text in (profile.knowledge[0], profile.causes[0], f"(2) {profile.concerns[1]}"):
        assert text.rstrip(".") in first_prompt
    assert "unsaid (2)" in second_prompt
    for objection in simulation.objections.read().objections:
        assert objection.text not in first_prompt + second_prompt


@pytest.mark.parametrize("small_model", [False, True])
async def test_only_the_announcers_calls_see_the_concessions(
    create_simulation, server, small_model
):
    simulation = await create_simulation(
        rounds=2, settings={**SETTINGS, "small_model": small_model}
    )
    announcer, other, *_ = simulation.world.personas.values()
    simulation.store.update_metadata(simulation.meta, announcer=announcer.name)
    await simulation.run()
    await simulation.reports.write()
    informed_requests = [request for request in server.requests if CONCESSION in request.prompt]
    assert len(informed_requests) == 2
    for round_number, request in enumerate(informed_requests, 1):
        assert is_round_request(request, round_number)
        turns = request.prompt.partition("<turns ")[2]
        assert turns.count("\n- ") == 1
        assert f"\n- {announcer.name}" in turns

    await simulation.interviews.ask(announcer.agent_id, "Will you exempt anyone?")
    assert CONCESSION in server.requests[-1].prompt
    await simulation.interviews.ask(other.agent_id, "Will they exempt anyone?")
    assert CONCESSION not in server.requests[-1].prompt


async def test_concessions_without_an_announcer_cause_one_warning(create_simulation, workspace):
    simulation = await create_simulation(rounds=2, settings=SETTINGS)
    simulation.store.update_metadata(simulation.meta, announcer="Absent Holdings")
    await simulation.run()
    notices = get_events(workspace, events.Notice)
    assert sum("simulation.concessions" in notice.message for notice in notices) == 1
