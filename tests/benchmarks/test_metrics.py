import math
import random

import moocore
import numpy as np
import pytest

from benchmarks.quality.metrics import (
    compute_best_so_far,
    compute_bootstrap_interval,
    compute_trial_ratio,
    compute_win_rate,
)
from benchmarks.quality.problem import Outcome
from benchmarks.quality.suites import SUITES

INF = math.inf


def test_best_so_far_skips_failed_and_infeasible_trials():
    outcomes = [
        Outcome(None, {}),
        Outcome((1.0,), {"a": 0.1, "b": -5}),
        Outcome((4.0,), {"a": 0.0}),
        Outcome((5.0,), {}),
        Outcome((3.0,), {}),
    ]
    assert compute_best_so_far(outcomes, None).tolist() == [INF, INF, 4, 4, 3]


@pytest.mark.parametrize("objective_count", [2, 3, 5])
def test_incremental_hypervolume_matches_full_recomputation(objective_count):
    rng = random.Random(objective_count)
    reference_point = (0.9,) * objective_count
    points = [(0.8,) * objective_count]
    points += [tuple(round(rng.random(), 1) for _ in reference_point) for _ in range(60)]
    curve = compute_best_so_far([Outcome(point, {}) for point in points], reference_point)
    expected = [
        moocore.hypervolume(points[: index + 1], ref=reference_point)
        for index in range(len(points))
    ]
    assert -curve == pytest.approx(expected)


def test_trial_ratio_divides_by_the_trial_where_the_baseline_reached_its_final_value():
    baseline = np.array([9.0, 7, 5, 2, 2])
    assert compute_trial_ratio(np.array([INF, 2, 1, 1, 1]), baseline) == 2 / 4
    assert compute_trial_ratio(baseline, baseline) == 1
    assert compute_trial_ratio(np.full(5, 2.1), baseline) == 10 / 4


def test_win_rate_counts_a_tie_as_a_half():
    assert compute_win_rate(np.array([INF, 3.0, 1.0, 2.0]), np.array([3.0])) == 2.5 / 4


def test_target_scores_count_the_targets_at_or_above_the_value():
    values = np.array([INF, 1e3, 0.9, 2e-5, -1e-9])
    assert SUITES["cec2006"].score.compute(values) * 26 == pytest.approx([0, 0, 1, 24, 26])
    assert SUITES["bbob"].score.compute(values) * 51 == pytest.approx([0, 0, 11, 34, 51])


def test_bootstrap_interval_matches_the_normal_approximation():
    scores = np.random.default_rng(1).normal(size=400)
    half_width = 1.96 * scores.std() / 20
    assert compute_bootstrap_interval(scores, list(map(str, range(400)))) == pytest.approx(
        (scores.mean() - half_width, scores.mean() + half_width), abs=0.01
    )


def test_duplicate_instances_of_a_family_do_not_narrow_the_interval():
    scores, families = [0.0, 1.0, 5.0, 2.0], list("abcd")
    assert compute_bootstrap_interval(scores * 9, families * 9) == pytest.approx(
        compute_bootstrap_interval(scores, families)
    )
