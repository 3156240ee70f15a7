"""Injected events, and posts that the user writes as an agent."""

import pytest

from swarmfish_tui import Scenario
from swarmfish_tui.domain import events
from swarmfish_tui.domain.errors import InputError
from tests.conftest import TOPIC
from tests.helpers import assert_files_consistent, is_round_request


def get_events_by_round(simulation):
    return [[item.event for item in record.events] for record in simulation.world.rounds.values()]


async def test_every_cohort_sees_an_event_from_its_round_on(create_simulation, server):
    scenario = Scenario(seed=TOPIC, interventions=[{"round": 2, "event": "Scheduled flood"}])
    settings = {"simulation.agents_per_call": 2}
    simulation = await create_simulation(scenario, rounds=4, settings=settings)
    injected = simulation.interventions.inject("Injected recall", round=3)
    await simulation.run()
    await simulation.reports.write()
    # The public's call is concurrent with the round's two cohorts, so any of them may be first.
    first_mentions = [item for item in server.requests if "Injected recall" in item.prompt][:3]
    assert len(first_mentions) == 3
    assert all(is_round_request(item, 3) or item.kind == "answers" for item in first_mentions)
    for round_number in range(1, 5):
        prompts = [item.prompt for item in server.requests if is_round_request(item, round_number)]
        assert ["Scheduled flood" in prompt for prompt in prompts] == [round_number >= 2] * 2
        assert ["Injected recall" in prompt for prompt in prompts] == [round_number >= 3] * 2
    assert [item.id for item in simulation.world.rounds[3].interventions] == [injected.id]


async def test_an_event_injected_during_a_round_enters_the_next(create_simulation, workspace):
    simulation = await create_simulation()

    def inject_in_first_round(event):
        if isinstance(event, events.RoundStarted) and event.round == 1:
            simulation.interventions.inject("Late")

    workspace.events.subscribe(inject_in_first_round)
    await simulation.run()
    assert get_events_by_round(simulation) == [[], ["Late"], []]


async def test_only_pending_events_can_be_changed(create_simulation):
    simulation = await create_simulation(rounds=2)
    interventions = simulation.interventions
    edited = interventions.inject("One")
    cancelled = interventions.inject("Two")
    interventions.edit(edited.id, "Changed", round=2)
    interventions.cancel(cancelled.id)
    await simulation.run()
    assert get_events_by_round(simulation) == [[], ["Changed"]]
    with pytest.raises(InputError, match="already entered round 2"):
        interventions.cancel(edited.id)
    with pytest.raises(InputError, match="rounds 3 to"):
        interventions.inject("Past", round=1)


async def test_three_events_are_suggested(create_simulation):
    simulation = await create_simulation()
    assert len(await simulation.interventions.suggest()) == 3


async def test_the_user_can_post_as_an_agent(create_simulation, server):
    simulation = await create_simulation(play=True, rounds=1)
    parent = next(action for action in simulation.world.actions.values() if action.is_post)
    simulation.interventions.inject("We hear you.", as_agent="Mara", in_reply_to=parent.id)
    await simulation.run(more=1)
    action = simulation.world.get_turns(simulation.get_agent("Mara").agent_id)[-1]
    assert action.content == "We hear you."
    assert action.model == "user"
    assert action.parent_id == parent.id
    assert "We hear you." in server.get_requests("round")[1].prompt
    assert_files_consistent(simulation.path, rounds=2, agents=4)
