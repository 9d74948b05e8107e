import numpy as np
import pytest

from tests.core.helpers import add_observation, create_box
from tunad_server._core import ERROR, INFEASIBLE, PRUNED, History


def sample_points(seed, count, objective_count, level_count):
    """Points near a plane, so that fronts are large, and rounded, so that values tie."""
    rng = np.random.default_rng(seed)
    points = rng.dirichlet(np.ones(objective_count), count) + 0.3 * rng.random((count, 1))
    return np.round(points * level_count) / level_count


def compute_naive_ranks(points):
    dominates = (points[:, None] <= points).all(2) & (points[:, None] < points).any(2)
    ranks = np.full(len(points), -1)
    while (remaining := ranks < 0).any():
        ranks[remaining & ~dominates[remaining].any(0)] = ranks.max() + 1
    return ranks.tolist()


@pytest.mark.parametrize("objective_count", [1, 2, 3, 5])
@pytest.mark.parametrize("level_count", [6, 10**6])
def test_best_is_the_naive_feasible_front_at_every_stage(objective_count, level_count):
    rng = np.random.default_rng(3)
    points = sample_points(4, 900, objective_count, level_count)
    points = points[np.argsort(-points.sum(1) + 0.3 * rng.random(900))]
    signs = rng.choice([-1, 1], objective_count)
    numbers, feasible = rng.permutation(900), rng.random(900) < 0.8
    history, space = History((signs < 0).tolist()), create_box(0)
    for row, point in enumerate(points):
        constraints = {"c": 0 if feasible[row] else 1e-300}
        add_observation(
            history, int(numbers[row]), space, [], (point * signs).tolist(), constraints
        )
        if row % 150 == 149:
            seen = np.flatnonzero(feasible[: row + 1])
            expected = sorted(numbers[seen[np.equal(compute_naive_ranks(points[seen]), 0)]])
            assert history.get_best_trial_numbers() == expected


def test_best_handles_a_large_front_and_many_ties():
    history, space = History([False] * 3), create_box(0)
    for number in range(20_000):
        add_observation(history, number, space, [], [number, -number, number % 7])
    for number in range(20_000, 120_000):
        add_observation(history, number, space, [], [0, 0, 0])
    assert history.get_best_trial_numbers() == list(range(120_000))
    add_observation(history, 120_000, space, [], [0, -20_000, 0])
    assert history.get_best_trial_numbers() == [120_000]


def test_only_complete_feasible_trials_are_best():
    history, space = History([False]), create_box(0)
    add_observation(history, 0, space, [], [1], {"a": 2, "b": 1, "c": -9})
    add_observation(history, 1, space, [], [], {"a": 2.5}, INFEASIBLE)
    add_observation(history, 2, space, [], [0], {"a": 0.1}, PRUNED)
    add_observation(history, 3, space, [], [0], {}, PRUNED)
    add_observation(history, 4, space, [], [], {"a": 0.1}, ERROR)
    assert (history.get_best_trial_numbers(), history.get_least_violating_trial_number()) == ([], 1)
    add_observation(history, 5, space, [], [2], {"a": -1})
    assert history.get_best_trial_numbers() == [5]
