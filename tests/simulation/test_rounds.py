"""The round loop, against the fake server: commits, prompts, activation and control."""

import asyncio
import json
from collections import Counter

import pytest

from swarmfish_tui.domain import events
from tests.conftest import TOPIC
from tests.helpers import (
    assert_files_consistent,
    get_events,
    is_round_request,
    patch_replies,
    read_json_lines,
)

TIMEOUT_SECONDS = 30


async def wait_until(condition):
    async with asyncio.timeout(TIMEOUT_SECONDS):
        while not condition():
            await asyncio.sleep(0.005)


def get_paused_rounds(workspace):
    return [event.next_round for event in get_events(workspace, events.Paused)]


def get_max_prompt_tokens(requests):
    return max(len(request.prompt) // 4 for request in requests)


async def test_each_round_is_saved_before_the_next_starts(create_simulation, workspace):
    simulation = await create_simulation(rounds=4)
    round_file_counts = []
    summary_counts = []
    action_counts = []

    def count_stored_records(event):
        if isinstance(event, events.RoundStarted):
            round_file_counts.append(len(list((simulation.path / "rounds").iterdir())))
            summary_counts.append(len(json.loads((simulation.path / "summaries.json").read_text())))
            action_counts.append(len(read_json_lines(simulation.path / "actions.jsonl")))

    workspace.events.subscribe(count_stored_records)
    await simulation.run()
    assert round_file_counts == [0, 1, 2, 3]
    assert summary_counts == [0, 1, 2, 3]
    assert action_counts == [0, 4, 8, 12]


async def test_a_round_is_one_call_that_quotes_the_announcement(create_simulation, server):
    await create_simulation(play=True, rounds=2)
    assert [TOPIC in request.prompt for request in server.get_requests("round")] == [True, True]


async def test_actions_are_emitted_while_the_reply_streams(create_simulation, workspace, server):
    simulation = await create_simulation(rounds=1, agents=8)
    server.tokens_per_second = 1_000
    was_reply_complete = []

    def record_reply_state(event):
        if isinstance(event, events.ActionStreamed):
            was_reply_complete.append(simulation.store.journal.has_reply_with_prefix("round-1"))

    workspace.events.subscribe(record_reply_state)
    await simulation.run()
    assert was_reply_complete == [False] * 8


async def test_a_prompt_quotes_two_rounds_and_summarizes_the_rest(create_simulation, server):
    server.reply_generator.post_words = 70
    state = (await create_simulation(play=True, rounds=6, agents=15)).world
    prompt = server.get_requests("round")[5].prompt
    for action in state.actions.values():
        if action.is_post and action.round < 6:
            assert (action.content in prompt.partition("<earlier>")[0]) == (action.round >= 4)
    for round_number in range(1, 6):
        assert (state.summaries[round_number].headline in prompt) == (round_number <= 3)
    assert "..." not in prompt


async def test_prompt_size_is_bounded_over_300_rounds(create_simulation, server):
    server.chunk_size = 2_000
    settings = {"graph.update_after_each_round": False, "limits.max_unpriced_tokens": 5_000_000}
    await create_simulation(play=True, agents=7, rounds=300, settings=settings)
    requests = server.get_requests("round")
    assert requests[299].input_tokens < 1.5 * requests[9].input_tokens
    assert "Rounds 1 to 290" in requests[299].prompt
    assert not server.get_requests("memory")


async def test_the_prompt_tokens_setting_bounds_the_prompt(create_simulation, server):
    server.reply_generator.post_words = 80
    settings = {"simulation.prompt_tokens": 3_000}
    await create_simulation(play=True, agents=10, rounds=4, settings=settings)
    assert get_max_prompt_tokens(server.get_requests("round")) <= 3_000


async def test_the_controller_takes_effect_between_rounds(create_simulation, workspace):
    simulation = await create_simulation(rounds=5)
    controller = simulation.controller
    controller.pause()
    run_task = asyncio.create_task(simulation.run())
    await wait_until(lambda: 1 in get_paused_rounds(workspace))
    controller.step()
    await wait_until(lambda: 2 in get_paused_rounds(workspace))
    with controller.block_next_round():
        controller.resume()
        await wait_until(lambda: 1 in simulation.world.memory)
        assert len(get_events(workspace, events.RoundStarted)) == 1
        controller.stop()
    await run_task
    assert simulation.meta.status == "partial"
    assert simulation.world.last_round == 1


@pytest.mark.parametrize(("pause_for_intervention", "expected"), [(True, [2, 3]), (False, [])])
async def test_the_config_can_pause_between_rounds(
    create_simulation, workspace, pause_for_intervention, expected
):
    settings = {
        "simulation.cooldown_between_rounds": True,
        "interventions.pause_for_intervention": pause_for_intervention,
    }
    simulation = await create_simulation(settings=settings)

    def resume_when_paused(event):
        if isinstance(event, events.Paused):
            simulation.controller.resume()

    workspace.events.subscribe(resume_when_paused)
    await simulation.run(attended=True)
    assert get_paused_rounds(workspace) == expected


async def test_private_text_is_sent_only_in_its_owners_prompts(create_simulation, server):
    def add_private_text(reply, request):
        for turn in reply["actions"]:
            turn["motive"] = f"motive-of-{turn['who']}"
            if turn["who"] == "Mara Quill" and is_round_request(request, 1):
                turn.update(do="dm", to="Harbor Books", say="confidential-text")

    def find_recipients(text):
        return {
            json.loads(request.reply)["actions"][0]["who"]
            if request.kind == "round"
            else request.kind
            for request in server.requests
            if text in request.prompt
        }

    server.script = patch_replies("round", add_private_text)
    simulation = await create_simulation(play=True, settings={"simulation.agents_per_call": 1})
    await simulation.reports.write()
    # The matcher and the report's writers read every message, and play no agent.
    agent_names = {persona.name for persona in simulation.world.personas.values()}
    assert find_recipients("confidential-text") & agent_names == {"Mara Quill", "Harbor Books"}
    assert find_recipients("motive-of-Mara Quill") == {"Mara Quill"}


async def test_actions_follow_the_configured_platforms_and_weights(create_simulation):
    action_types = [
        {"type": "publish", "weight": 1},
        {"type": "comment", "weight": 3},
        {"type": "cite", "weight": 0},
    ]
    settings = {"platforms": [{"name": "news", "actions": action_types}]}
    state = (await create_simulation(play=True, agents=12, rounds=5, settings=settings)).world
    payloads = [action.action for action in state.actions.values() if action.action]
    type_counts = Counter(payload.type for payload in payloads)
    comments = [payload for payload in payloads if payload.type == "comment"]
    assert {payload.platform for payload in payloads} == {"news"}
    assert set(type_counts) == {"publish", "comment"}
    assert type_counts["comment"] > type_counts["publish"]
    assert all(state.actions[comment.in_reply_to].is_post for comment in comments)


@pytest.mark.parametrize(
    "invalid_fields",
    [
        {"who": "A Stranger"},
        {"do": "dance"},
        {"do": "reply", "to": "99-9"},
        {"do": "post", "say": ""},
        {"do": "dm", "to": "Nobody"},
    ],
)
async def test_only_an_invalid_turn_is_requested_again(create_simulation, server, invalid_fields):
    def invalidate_last_turn(reply, request):
        if len(reply["actions"]) > 1:
            reply["actions"][-1].update(invalid_fields)

    server.script = patch_replies("round", invalidate_last_turn)
    simulation = await create_simulation(play=True, rounds=1)
    replies = [json.loads(request.reply) for request in server.get_requests("round")]
    assert_files_consistent(simulation.path, rounds=1, agents=4)
    assert [len(reply["actions"]) for reply in replies] == [4, 1]


async def test_a_small_models_repeats_are_never_committed(create_simulation, server):
    def repeat_text(reply, request):
        for turn in reply["actions"]:
            if "motive" in turn:  # Only a turn with free text has this field.
                turn["say"] = "The same old words again and again."

    server.script = patch_replies("round", repeat_text)
    state = (await create_simulation(play=True, settings={"small_model": True})).world
    assert sum("same old" in action.content for action in state.actions.values()) == 1


@pytest.fixture
def run_daily_rounds(create_simulation):
    """Run 24 rounds at 09:00 with two active agents, and return the state.

    Only agent-001, which is nearly inactive, and agent-002 have 09:00 among their hours.
    """

    async def run_rounds(activity_settings):
        settings = {"simulation.agents_per_round": 2, "simulation.round_duration_minutes": 1440}
        simulation = await create_simulation(
            agents=6, rounds=24, settings=settings | activity_settings
        )
        for index, agent_id in enumerate(list(simulation.world.personas)):
            persona = simulation.get_agent(agent_id).model_copy(deep=True)
            persona.behavior.activity_level = 0.001 if index == 0 else 1
            persona.behavior.active_hours = [9] if index < 2 else [22]
            await simulation.review.edit(persona)
        await simulation.run()
        rounds = simulation.world.rounds.values()
        assert {len(round_record.actions) for round_record in rounds} == {2}
        assert {round_record.timestamp[11:16] for round_record in rounds} == {"09:00"}
        return simulation.world

    return run_rounds


async def test_activation_is_weighted_by_activity_level(run_daily_rounds):
    state = await run_daily_rounds({})
    assert len(state.get_turns("agent-001")) <= 1


async def test_an_agents_own_hours_override_the_off_peak_multiplier(run_daily_rounds):
    state = await run_daily_rounds(
        {
            "activity.peak_hours": [],
            "activity.off_peak_hours": [9],
            "activity.off_peak_multiplier": 0.00001,
        }
    )
    assert len(state.get_turns("agent-002")) == 24


async def test_the_random_seed_determines_the_run(create_simulation):
    async def run_with_seed(random_seed):
        settings = {"simulation.agents_per_call": 3}
        simulation = await create_simulation(
            play=True, agents=6, rounds=5, seed=random_seed, settings=settings
        )
        return [(action.id, action.action) for action in simulation.world.actions.values()]

    actions = await run_with_seed(1)
    assert await run_with_seed(1) == actions
    assert await run_with_seed(2) != actions


async def test_a_chinese_seed_gives_unescaped_chinese_output(create_simulation, server):
    def write_chinese_posts(reply, request):
        for turn in reply["actions"]:
            turn.update(do="post", say=f"{turn['who']}:我不同意涨价。")

    server.script = patch_replies("round", write_chinese_posts)
    simulation = await create_simulation("我们将把价格提高两成。", play=True, rounds=2)
    report = await simulation.reports.write()
    for kind in ("persona", "round", "summary", "lead"):
        assert all("Chinese" in request.prompt for request in server.get_requests(kind))
    assert "我不同意涨价。" in server.get_requests("round")[1].prompt
    assert "我不同意涨价。" in (simulation.path / "actions.jsonl").read_text()
    assert "## 预测" in report


async def test_a_large_cast_replies_across_cohorts_within_the_budget(create_simulation, server):
    server.chunk_size = 2_000
    settings = {"simulation.prompt_tokens": 8_000}
    state = (await create_simulation(play=True, agents=150, settings=settings)).world
    requests = [request for request in server.requests if is_round_request(request, 3)]
    cohort_indexes = {
        turn["who"]: index
        for index, request in enumerate(requests)
        for turn in json.loads(request.reply)["actions"]
    }
    replies = [action for action in state.rounds[3].actions if action.kind == "reply"]
    cross_cohort_count = sum(
        cohort_indexes[reply.agent_name]
        != cohort_indexes[state.actions[reply.parent_id].agent_name]
        for reply in replies
    )
    assert len(requests) == 10
    assert cross_cohort_count > len(replies) / 2
    assert get_max_prompt_tokens(requests) <= 8_000
