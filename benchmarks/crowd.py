"""The time and memory that a large crowd takes."""

import statistics
import time
import tracemalloc

import numpy as np

from swarmfish_tui.forecast.crowd import Crowd, CrowdPost

_PEOPLE = 1_000_000
_SEGMENTS = 6
_POSTS = 15
_ROUNDS = 10
_NEWS_EVERY = 3


def _time_rounds():
    """Return the seconds to build the crowd, and the seconds of each round."""
    rng = np.random.default_rng(0)

    def sample_opinions():
        return [list(row) for row in rng.dirichlet([2] * 5, _SEGMENTS)]

    started = time.perf_counter()
    crowd = Crowd(_PEOPLE, list(rng.dirichlet([4] * _SEGMENTS)), sample_opinions(), random_seed=1)
    built = time.perf_counter() - started
    rounds = []
    for number in range(1, _ROUNDS + 1):
        posts = [
            CrowdPost(f"{number}-{n}", rng.uniform(-1, 1), rng.random()) for n in range(_POSTS)
        ]
        started = time.perf_counter()
        if number % _NEWS_EVERY == 0:
            crowd.update_opinions(sample_opinions())
        crowd.simulate_round(posts, 1, number)
        crowd.compute_side_shares()
        crowd.compute_mean_stance()
        rounds.append(time.perf_counter() - started)
    return built, rounds


def measure_crowd(_):
    built, rounds = _time_rounds()
    yield f"Building a crowd of {_PEOPLE:,}", f"{built:.2f} s"
    yield "  a round", f"median {statistics.median(rounds):.2f} s, most {max(rounds):.2f} s"
    tracemalloc.start()
    _time_rounds()
    yield "  memory at its peak", f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"
    tracemalloc.stop()
