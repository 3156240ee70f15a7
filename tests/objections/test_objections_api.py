"""Building the list and matching rounds to it, through the API."""

import json

import pytest

from swarmfish_tui import Workspace, events
from tests.conftest import TOPIC
from tests.helpers import get_events, patch_replies, read_json

PRIVATE_TEXT = "Between us, the warehouse closes in May."


@pytest.fixture(autouse=True)
def _stream_in_large_chunks(server):
    server.chunk_size = 400


async def create_listed_simulation(workspace, text=TOPIC):
    simulation = await workspace.create(workspace.draft(text, agents=3, rounds=2, seed=7))
    await simulation.objections.build()
    return simulation


async def test_a_quote_is_the_drafts_own_text_or_empty(workspace, server):
    def replace_quotes(reply, _):
        reply["objections"][0]["quote"] = "prices will double"
        reply["objections"][1]["quote"] = "“RAISE  its prices”"

    server.script = patch_replies("objections", replace_quotes)
    objections = (await create_listed_simulation(workspace)).objections.read().objections
    assert len(objections) == 25
    assert [objection.quote for objection in objections[:2]] == ["", "raise its prices"]


async def test_a_journalled_reply_is_not_billed_again(workspace, server):
    simulation = await create_listed_simulation(workspace)
    expected = simulation.objections.read()
    (simulation.path / "objections.json").unlink()  # As after a crash before this write.
    workspace.emitted_events.clear()
    assert await workspace.open().objections.build() == expected
    assert len(get_events(workspace, events.ObjectionAdded)) == 25
    assert len(server.requests) == 2


async def test_edits_during_a_run_are_retained(workspace):
    simulation = await create_listed_simulation(workspace)

    def edit_from_another_object(event):
        if isinstance(event, events.CallStarted) and event.step.startswith("round-1/objections"):
            editor = workspace.open().objections
            editor.move(editor.add("Nobody asked the libraries.").id, 1)
            editor.dismiss("obj-1")
            editor.merge("obj-2", "obj-3")

    workspace.events.subscribe(edit_from_another_object)
    await simulation.run()
    objection_list = workspace.open().objections.read()
    assert objection_list.matched_rounds == [1, 2]
    assert objection_list.objections[0].text == "Nobody asked the libraries."
    assert objection_list.get_objection("obj-1").status == "dismissed"
    assert objection_list.get_objection("obj-2").id == "obj-3"
    assert objection_list.get_objection("obj-27").origin == 1


async def test_a_direct_message_is_matched_and_never_summarized(workspace, server):
    def send_direct_message(reply, _):
        sender, recipient, *_ = reply["actions"]
        sender |= {"do": "dm", "to": recipient["who"], "say": PRIVATE_TEXT}

    server.script = patch_replies("round", send_direct_message)
    simulation = await create_listed_simulation(workspace)
    await simulation.run(1)
    (message,) = [item for item in simulation.world.actions.values() if item.kind == "dm"]
    assert simulation.objections.read().list_raised_by(message)
    assert PRIVATE_TEXT in server.get_requests("matches")[0].prompt
    assert PRIVATE_TEXT not in server.get_requests("summary")[0].prompt


async def test_a_fork_omits_what_later_rounds_added(workspace):
    simulation = await create_listed_simulation(workspace)
    await simulation.run()
    assert simulation.objections.read().get_objection("obj-27").origin == 2
    fork = await simulation.branches.fork(1, "We delay the rise.", play=False)
    objections = fork.objections.read().objections
    assert {objection.origin for objection in objections} == {"draft", 1}
    action_ids = {action_id for objection in objections for action_id in objection.action_ids}
    assert action_ids <= set(fork.world.actions)


async def test_a_draft_longer_than_the_context_takes_three_calls(workspace, server):
    workspace.configure({"context_tokens": 16_000})
    paragraphs = [f"Clause {index} raises the price of one more plan." for index in range(4_000)]
    simulation = await create_listed_simulation(workspace, "\n\n".join(paragraphs))
    objections = simulation.objections.read().objections
    assert len(server.requests) == 3
    assert [objection.id for objection in objections[:3]] == ["obj-1", "obj-10", "obj-19"]
    assert any("of the draft" in notice.message for notice in get_events(workspace, events.Notice))


async def test_a_small_model_lists_ten_and_makes_no_matching_call(workspace, server):
    workspace.configure({"small_model": True})
    simulation = await create_listed_simulation(workspace)
    assert len(simulation.objections.read().objections) == 10
    await simulation.run(1)
    assert simulation.objections.read().matched_rounds == [1]
    assert not server.get_requests("matches")


async def test_a_simulation_stored_without_the_role_retains_its_provider(
    workspace, server, monkeypatch
):
    simulation = await workspace.create(workspace.draft(TOPIC))
    metadata_path = simulation.path / "meta.json"
    metadata = read_json(metadata_path)
    del metadata["config"]["models"]["objections"]
    metadata_path.write_text(json.dumps(metadata))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "fake")
    async with Workspace() as later_workspace:
        await later_workspace.open().objections.build()
    assert [request.body["model"] for request in server.requests] == ["fake", "fake"]


async def test_the_estimate_counts_history_and_a_saved_cast(workspace, project, create_simulation):
    comments = [f"Harbor Books raised its prices {index} times." for index in range(80)]
    (project / "reviews.csv").write_text("\n".join(["text", *comments]))
    (await create_simulation(agents=3)).review.save("readers")
    base_estimate = workspace.estimate(workspace.draft(TOPIC, agents=3))
    history_estimate = workspace.estimate(workspace.draft(TOPIC, agents=3, history=["reviews.csv"]))
    cast_estimate = workspace.estimate(workspace.draft(TOPIC, cast="readers"))
    assert history_estimate.input_tokens[1] > base_estimate.input_tokens[1] + 2 * 50 * 10
    assert "reviews.csv: history" in history_estimate.input.format_lines()[1]
    assert cast_estimate.agents == 3
    assert cast_estimate.calls < base_estimate.calls
