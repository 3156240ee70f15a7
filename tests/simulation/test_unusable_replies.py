"""Recovery from invalid, refused and degenerate replies."""

import itertools
import json

import pytest

from swarmfish_tui import ApprovalNeeded, CostCapReached, InputError, StoppedEarly, events
from swarmfish_tui.domain.errors import RoundRetriesExhaustedError
from swarmfish_tui.domain.refusals import is_refusal
from tests.fakes.server import StreamResponse
from tests.helpers import (
    assert_files_consistent,
    assert_no_step_billed_twice,
    get_events,
    override_first_replies,
    patch_replies,
    snapshot_directory,
)

REFUSAL = "I'm sorry, but I can't help with that."
SILENT = {"do": "pass"}
DUPLICATED = {"do": "post", "say": "This is an interesting development."}


def patch_turns(values, call_count=1_000):
    """Return a script that sets `values` in every turn of the first `call_count` round replies."""
    call_indexes = itertools.count()

    def update_turns(reply, request):
        if next(call_indexes) < call_count:
            for turn in reply["actions"]:
                turn.update(values)

    return patch_replies("round", update_turns)


@pytest.mark.parametrize(
    "values", [SILENT, DUPLICATED, {"do": "post", "say": REFUSAL}, {"stance": 3}]
)
async def test_an_unusable_round_is_requested_again(create_simulation, workspace, server, values):
    server.script = patch_turns(values, call_count=1)
    simulation = await create_simulation(play=True, rounds=1)
    posts = [action for action in simulation.world.actions.values() if action.is_post]
    assert len(server.get_requests("round")) == 2
    assert len({post.content for post in posts}) > 1
    assert simulation.world.get_mean_stance() < 1
    assert_files_consistent(simulation.path, rounds=1, agents=4)
    (simulation.path / "rounds" / "round-1.json").unlink()
    await workspace.open().run()
    assert len(server.get_requests("round")) == 2


@pytest.mark.parametrize("agents_per_call", [1, 15])
@pytest.mark.parametrize("values", [SILENT, DUPLICATED])
async def test_a_persistently_degenerate_round_has_no_posts(
    create_simulation, workspace, server, values, agents_per_call
):
    server.script = patch_turns(values)
    settings = {"simulation.agents_per_call": agents_per_call}
    simulation = await create_simulation(play=True, rounds=2, settings=settings)
    assert not any(action.action for action in simulation.world.actions.values())
    assert {item.headline for item in simulation.world.summaries.values()} == {"Nobody posted"}
    assert not server.get_requests("summary")
    assert sum(notice.level == "warning" for notice in get_events(workspace, events.Notice)) == 2
    assert_files_consistent(simulation.path, rounds=2, agents=4)


@pytest.mark.parametrize("values", [{"do": "post", "say": REFUSAL}, {"do": "post", "stance": 3}])
async def test_persistently_invalid_turns_stop_the_run_resumably(create_simulation, server, values):
    server.script = patch_turns(values)
    simulation = await create_simulation(rounds=1)
    with pytest.raises(RoundRetriesExhaustedError, match=r"refusal|from -1 to 1"):
        await simulation.run()
    server.script = patch_turns({})
    await simulation.run()
    assert_files_consistent(simulation.path, rounds=1, agents=4)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (REFUSAL, True),
        ("As an AI language model, I cannot take sides.", True),
        ("I can’t role-play as real people.", True),
        ("I am unable to fulfill this request.", True),
        ("I won't play this character.", True),
        ("As an AI researcher, I can't support this.", False),
        ("I can't help with this rollout unless we get staff.", False),
        ("I'm sorry, but I can't afford it.", False),
        ("I will not play this game with my customers.", False),
    ],
)
def test_refusals_are_distinguished_from_objections(text, expected):
    assert is_refusal(text) == expected


async def test_an_out_of_range_opening_stance_is_repaired(create_simulation, server):
    server.script = override_first_replies(
        "persona", lambda text: StreamResponse(json.dumps({**json.loads(text), "stance": 3}))
    )
    await create_simulation()
    assert len(server.get_requests("persona")) == 5


@pytest.mark.parametrize("reply", ["no", json.dumps({"headline": REFUSAL, "key_events": []})])
async def test_a_failed_summary_or_update_is_retried_by_the_next_run(
    create_simulation, workspace, server, reply
):
    replies = {"summary": StreamResponse(reply), "memory": StreamResponse("no")}
    server.script = lambda request, text: replies.get(request.kind)
    simulation = await create_simulation(play=True, rounds=4)
    assert {summary.headline for summary in simulation.world.summaries.values()} == {""}
    replies.clear()
    await workspace.open().run()
    state = workspace.open().world
    for round_number in state.rounds:
        assert state.summaries[round_number].headline
        assert not state.memory[round_number].narrative
    assert_files_consistent(simulation.path, rounds=4, agents=4)
    assert_no_step_billed_twice(simulation.path)


async def test_a_stored_failure_headline_is_hidden_and_replaced(create_simulation, workspace):
    simulation = await create_simulation(play=True, rounds=1)
    summary = simulation.world.summaries[1]
    failed = summary.model_copy(update={"headline": "Summary generation failed"})
    simulation.store.summaries.write_records([failed])
    before = snapshot_directory(simulation.path)
    assert workspace.open().world.summaries[1].headline == ""
    assert snapshot_directory(simulation.path) == before
    await workspace.open().run()
    assert workspace.open().world.summaries[1] == summary


async def test_segments_with_a_long_common_prefix_are_both_kept(create_simulation, server):
    audience = [{"name": "readers " * 15 + end, "percent": 50} for end in ("north", "south")]
    server.script = patch_replies(
        "audience", lambda reply, request: reply.update(audience=audience)
    )
    segments = (await create_simulation()).world.public.segments
    assert [segment.name[:7] for segment in segments] == ["readers", "readers"]
    assert [segment.share for segment in segments] == [0.5, 0.5]


async def test_a_subscribers_exception_is_logged_and_aborts_nothing(
    create_simulation, workspace, caplog
):
    workspace.events.subscribe(lambda event: 1 / 0)
    later_events = []
    workspace.events.subscribe(later_events.append)
    simulation = await create_simulation(play=True)
    assert_files_consistent(simulation.path, rounds=3, agents=4)
    assert {entry.outcome for entry in simulation.store.journal.read_entries()} == {"ok"}
    assert later_events == workspace.emitted_events
    assert caplog.text.count("failed on event action_streamed") == 1


def test_documented_names_are_exported():
    assert issubclass(ApprovalNeeded, InputError)
    assert issubclass(CostCapReached, StoppedEarly)
    assert events.WorkerChanged.type == "worker_changed"
