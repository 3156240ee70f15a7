"""The simulated clock: start time, horizon, and the times of committed rounds."""

from datetime import datetime, timedelta
from itertools import pairwise

import pytest

from swarmfish_tui.config.layers import ConfigLayer
from swarmfish_tui.config.models import SimulationSettings
from swarmfish_tui.config.time_values import parse_horizon
from swarmfish_tui.domain.errors import InvalidFile
from swarmfish_tui.simulation.clock import compute_round_time
from tests.simulation.builders import build_state


def compute_schedule(*, format_version=1, **values):
    state = build_state()
    state.meta.format_version = format_version
    settings = SimulationSettings(**{"start_time": "2027-03-01", **values})
    return [
        compute_round_time(state, settings, round_number)
        for round_number in range(1, settings.max_rounds + 1)
    ]


def get_round_times(simulation):
    return [record.timestamp[5:16] for record in simulation.world.rounds.values()]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, ["01 09:00", "02 08:00", "04 09:00"]),
        ({"horizon": "4 weeks"}, ["01 09:00", "02 08:00", "29 09:00"]),
        ({"horizon": "4h"}, ["01 09:00", "01 10:00", "01 13:00"]),
        ({"start_time": "2027-03-01 23:30"}, ["01 23:30", "02 08:00", "04 21:00"]),
        ({"round_duration_minutes": 45}, ["01 09:00", "01 09:45", "01 10:30"]),
        ({"round_duration_minutes": 45, "horizon": "4h"}, ["01 09:00", "01 10:00", "01 13:00"]),
        ({"format_version": 0}, ["01 09:00", "01 09:30", "01 10:00"]),
    ],
)
def test_round_start_times(values, expected):
    schedule = compute_schedule(max_rounds=3, **values)
    assert [f"{item.start_time:%d %H:%M}" for item in schedule] == expected


@pytest.mark.parametrize("horizon", ["1 hour", "1 day", "3 days", "2 years"])
@pytest.mark.parametrize("start_time", ["2027-03-01", "2027-03-01T21:30+05:30"])
@pytest.mark.parametrize("max_rounds", [2, 10, 40])
def test_rounds_are_ordered_and_within_the_horizon(horizon, start_time, max_rounds):
    schedule = compute_schedule(horizon=horizon, start_time=start_time, max_rounds=max_rounds)
    for earlier, later in pairwise(schedule):
        assert earlier.start_time < earlier.start_time + earlier.duration <= later.start_time
    assert schedule[-1].start_time - schedule[0].start_time <= parse_horizon(horizon)
    if horizon != "1 hour":
        assert all(7 <= item.start_time.hour < 22 for item in schedule)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("start_time", "next Monday"),
        ("start_time", "9999-12-31"),
        ("horizon", "3"),
        ("horizon", "0 days"),
        ("horizon", "99999 years"),
        ("concessions", [" "]),
    ],
)
def test_an_invalid_value_is_rejected_by_key(key, value):
    with pytest.raises(InvalidFile, match=f"simulation.{key}"):
        ConfigLayer.from_values("test", {"simulation": {key: value}})


async def test_further_rounds_and_forks_keep_committed_times(create_simulation, server):
    settings = {"simulation.start_time": "2027-03-01 14:00", "simulation.horizon": "1 week"}
    simulation = await create_simulation(play=True, settings=settings)
    expected = ["03-01T14:00", "03-02T08:00", "03-08T14:00"]
    assert get_round_times(simulation) == expected
    last_prompt = server.get_requests("round")[-1].prompt
    assert "Monday 08 March 2027, 14:00, 7 days after the announcement" in last_prompt
    record = simulation.world.rounds[3]
    last_action_time = datetime.fromisoformat(record.actions[-1].timestamp)
    assert last_action_time - datetime.fromisoformat(record.timestamp) == timedelta(minutes=45)

    await simulation.run(more=1)
    assert get_round_times(simulation) == [*expected, "03-14T20:00"]
    fork = await simulation.branches.fork(2, "A leak", rounds=4)
    assert get_round_times(fork) == [*expected[:2], "03-04T16:00", expected[2]]
