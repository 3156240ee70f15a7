import numpy as np
import pytest

from swarmfish_tui import Scenario
from swarmfish_tui.domain.errors import CorruptFileError, CostCapReached
from swarmfish_tui.forecast.audience import rebuild_crowd
from swarmfish_tui.forecast.crowd import Crowd, CrowdPost
from tests.conftest import TOPIC
from tests.fakes.server import StreamResponse
from tests.forecast.helpers import create_keyword_sensitive_generator
from tests.helpers import is_round_request, override_first_replies

OPINIONS = [[0.4, 0.3, 0.1, 0.1, 0.1], [0.0, 0.1, 0.2, 0.3, 0.4]]
SCENARIO_WITH_EVENT = Scenario(
    seed=TOPIC, interventions=[{"round": 2, "event": "A scandal breaks"}]
)


def create_crowd(weights=(0.7, 0.3), opinions=OPINIONS):
    return Crowd(20_000, list(weights), opinions, random_seed=1)


def test_crowd_matches_the_given_distributions():
    assert np.allclose(
        create_crowd().compute_side_shares(), [[0.7, 0.1, 0.2], [0.1, 0.2, 0.7]], atol=0.001
    )
    assert np.mean(create_crowd().stances < -0.2) == pytest.approx(0.7 * 0.7 + 0.3 * 0.1, abs=0.001)


def test_stances_are_constant_without_posts():
    crowd = create_crowd()
    crowd.simulate_round([CrowdPost("a", 0.9, 1)], 1, 1)
    before = crowd.stances
    assert [crowd.simulate_round([], 1, round_number) for round_number in range(2, 12)] == [{}] * 10
    assert np.array_equal(crowd.stances, before)


def test_one_sided_posts_have_a_bounded_effect():
    crowd = create_crowd()
    before = crowd.stances
    for round_number in range(1, 40):
        crowd.simulate_round([CrowdPost(str(round_number), 1.0, 1)], 1, round_number)
    assert 0.05 < crowd.stances.mean() - before.mean() < 0.3
    assert 0.2 < np.mean(crowd.stances == before) < 0.35
    assert crowd.stances.std() > 0.6 * before.std()


def test_engagement_depends_on_agreement():
    crowd = create_crowd([1], [[0.6, 0.3, 0.1, 0, 0]])
    engagement = crowd.simulate_round(
        [CrowdPost("welcome", -0.7, 0.5), CrowdPost("unwelcome", 0.8, 0.5)], 1, 1
    )
    assert engagement["welcome"].views > 3 * engagement["unwelcome"].views
    assert engagement["welcome"].shares > 100 > engagement["unwelcome"].shares
    next_engagement = crowd.simulate_round([CrowdPost("next", 0.0, 0.5)], 1, 2)
    assert (
        next_engagement["welcome"].views > 0
    )  # Only through the followers of those who shared it.


@pytest.mark.parametrize("size", [100, 200_000])
async def test_request_count_is_independent_of_crowd_size(create_simulation, server, size):
    simulation = await create_simulation(
        SCENARIO_WITH_EVENT, play=True, settings={"forecast.crowd_size": size}
    )
    assert len(server.get_requests("audience")) == 1
    assert len(server.get_requests("answers")) == 2
    assert len(rebuild_crowd(simulation.world).stances) == size


async def test_event_shifts_only_the_affected_segment(create_simulation, server):
    server.reply_generator = create_keyword_sensitive_generator("scandal", "Students", noise=0)
    public = (await create_simulation(SCENARIO_WITH_EVENT, play=True)).public
    before, after = (public.view(round_number).by_segment for round_number in (1, 2))
    assert [a[2] - b[2] < -0.15 for a, b in zip(after, before, strict=True)] == [False, False, True]


async def test_resume_rebuilds_an_identical_crowd(create_simulation, workspace):
    # With a horizon, the round times would depend on the planned number of rounds.
    workspace.configure({"simulation.round_duration_minutes": 30})
    uninterrupted = await create_simulation(SCENARIO_WITH_EVENT, play=True, rounds=4)
    interrupted = await create_simulation(SCENARIO_WITH_EVENT, play=True, rounds=2)
    resumed = workspace.open(interrupted.id)
    await resumed.run(4)
    results = [
        [record.crowd for record in run.world.rounds.values()] for run in (uninterrupted, resumed)
    ]
    assert results[0] == results[1]
    assert (
        rebuild_crowd(workspace.open(uninterrupted.id).world).compute_side_shares()
        == results[0][-1].sides
    )


async def test_crowd_engagement_ranks_the_feed(create_simulation, server):
    async def measure_visible_stance(favored_option):
        server.reply_generator.belief = lambda group, option, prompt: (
            50 if option == favored_option else 0.1
        )
        before = len(server.requests)
        # The fake seeds each reply with its prompt, which contains the simulated time.
        settings = {"simulation.start_time": "2027-03-01T09:00"}
        world = (await create_simulation(play=True, agents=60, rounds=2, settings=settings)).world
        prompts = "".join(
            request.prompt for request in server.requests[before:] if is_round_request(request, 2)
        )
        posts = [post for post in world.rounds[1].actions if post.is_post]
        top_post = max(posts, key=lambda post: world.get_engagement(post, 1).engagement_count)
        assert top_post.content in prompts
        return sum(post.action.sentiment * prompts.count(post.content) for post in posts)

    assert await measure_visible_stance("Strongly for") > await measure_visible_stance(
        "Strongly against"
    )


async def test_zero_crowd_size_disables_the_public(create_simulation, server):
    simulation = await create_simulation(
        SCENARIO_WITH_EVENT, play=True, settings={"forecast.crowd_size": 0}
    )
    assert simulation.public.view() is None
    assert not server.get_requests("audience") + server.get_requests("answers")
    assert "The public" not in await simulation.reports.write()


@pytest.mark.parametrize("kind", ["audience", "answers"])
async def test_invalid_reply_drops_the_public_with_a_notice(
    create_simulation, server, workspace, kind
):
    server.script = override_first_replies(kind, StreamResponse("I would rather not."), times=2)
    simulation = workspace.open((await create_simulation(SCENARIO_WITH_EVENT, play=True)).id)
    assert simulation.meta.status == "completed"
    assert simulation.public.view() is None
    assert any("public" in getattr(event, "message", "") for event in workspace.emitted_events)


async def test_invalid_opinions_after_an_event_fail_the_round(create_simulation, server, workspace):
    simulation = await create_simulation(SCENARIO_WITH_EVENT, play=True, rounds=1)
    server.script = override_first_replies("answers", StreamResponse('{"answers": []}'), times=2)
    await simulation.run(2)
    assert [event.round for event in workspace.emitted_events if event.type == "round_failed"] == [
        2
    ]
    assert simulation.world.rounds[2].crowd.stated
    assert sum(is_round_request(request, 2) for request in server.requests) == 1


async def test_cost_cap_applies_to_polls(create_simulation, workspace):
    simulation = await create_simulation(play=True)
    workspace.configure({"limits.max_cost": 0})
    with pytest.raises(CostCapReached):
        await simulation.public.poll("Stay?", ["Yes", "No"])


async def test_public_file_inconsistent_with_rounds_is_reported(create_simulation, workspace):
    simulation = await create_simulation(play=True)
    path = simulation.path / "public.json"
    path.write_text('{"segments": [{"name": "All", "share": 1}], "size": 100}')
    with pytest.raises(CorruptFileError, match=r"public\.json.*round 1"):
        workspace.open()
    path.unlink()
    await workspace.open().run(more=1)
    assert workspace.open().world.last_round == 4
