"""Interviews: what an agent recalls, and what is stored."""

import asyncio

import pytest

from swarmfish_tui import Workspace
from swarmfish_tui.domain.errors import InputError
from tests.fakes.server import NoResponse, StreamResponse
from tests.fakes.synthetic import write_simulation
from tests.helpers import snapshot_directory


async def test_an_agent_recalls_its_history_in_a_new_workspace(create_simulation, server):
    simulation = await create_simulation(rounds=8)
    simulation.interventions.inject("The recall", round=2)
    await simulation.run()
    first_answer = await simulation.interviews.ask("Mara", "First question?")
    async with Workspace() as new_workspace:
        await new_workspace.open().interviews.ask("mara quill", "And now?")
    prompt = server.requests[-1].prompt
    agent_id = simulation.get_agent("Mara").agent_id
    for action in simulation.world.actions.values():
        involves_agent = agent_id in (action.agent_id, action.target_id)
        if action.kind == "dm" or (involves_agent and action.kind in ("post", "reply")):
            assert (action.content in prompt) == involves_agent
    for expected in ("The recall", "First question?", first_answer):
        assert expected in prompt


async def test_an_answer_is_streamed(create_simulation):
    simulation = await create_simulation()
    partial_answers = []
    answer = await simulation.interviews.ask("Mara", "Why?", partial_answers.append)
    assert len(partial_answers) > 1
    assert partial_answers[-1] == answer


async def test_an_agent_in_a_large_cast_recalls_the_post_that_it_is_asked_about(project, server):
    write_simulation(project, agents=300, rounds=2)
    async with Workspace(model=server.spec) as workspace:
        simulation = workspace.open()
        post = next(action for action in simulation.world.rounds[1].actions[1:] if action.is_post)
        post.action.content = "Nobody mentions the zeppelin refunds."
        await simulation.interviews.ask("agent-001", "Zeppelin refunds?")
    assert post.content in server.requests[-1].prompt


async def test_two_agents_with_one_name_have_separate_histories(create_simulation):
    simulation = await create_simulation(rounds=2)
    for agent_id in ("agent-001", "agent-002"):
        renamed = simulation.get_agent(agent_id).model_copy(update={"name": "Sam Lee"})
        await simulation.review.edit(renamed)
    await simulation.run()
    assert len(simulation.world.get_turns("agent-002")) == 2
    with pytest.raises(InputError, match=r"agent-001 \(Sam Lee.*agent-002"):
        await simulation.interviews.ask("Sam Lee", "Who?")
    answers = await simulation.interviews.ask_everyone("Who are you?")
    assert len(set(answers.values())) == 4
    for agent_id, answer in answers.items():
        messages = simulation.interviews.history(agent_id)
        assert [message.content for message in messages] == ["Who are you?", answer]


async def test_a_cancelled_interview_is_not_stored(create_simulation, server):
    def stall_slow_question(request, text):
        return NoResponse() if "Slow?" in request.prompt else StreamResponse("Quick.")

    simulation = await create_simulation()
    server.script = stall_slow_question
    slow_task = asyncio.create_task(simulation.interviews.ask("agent-001", "Slow?"))
    await simulation.interviews.ask("agent-002", "Fast?")
    slow_task.cancel()
    await asyncio.gather(slow_task, return_exceptions=True)
    messages = simulation.interviews.history()
    assert [message.content for message in messages] == ["Fast?", "Quick."]
    assert {message.agent_id for message in messages} == {"agent-002"}


async def test_an_interview_does_not_change_the_simulation(create_simulation, server):
    simulation = await create_simulation(play=True, rounds=1)
    before = snapshot_directory(simulation.path)
    await simulation.interviews.ask("Mara", "A leading question?")
    after = snapshot_directory(simulation.path)
    changed_names = {path.name for path in after if after[path] != before[path]}
    assert changed_names == {"chat-history.json", "journal.jsonl", "meta.json"}
    await simulation.run(more=1)
    assert "leading question" not in server.get_requests("round")[-1].prompt
