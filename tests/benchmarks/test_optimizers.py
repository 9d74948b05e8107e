from itertools import count
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pytest

from benchmarks.quality.jobs import Job
from benchmarks.quality.metrics import compute_best_so_far, compute_trial_ratio
from benchmarks.quality.optimizers import OPTIMIZERS
from benchmarks.quality.optimizers.config import RunConfig
from benchmarks.quality.problem import ContinuousProblem, DefineByRunProblem, LearningCurveProblem
from benchmarks.quality.store import CACHE_DIRECTORY, ResultStore
from benchmarks.quality.suites import MODES, SUITES, load_problems


def test_concurrent_trials_finish_out_of_order_and_reproducibly():
    def get_completion_order(concurrency):
        numbers = count()
        problem = DefineByRunProblem(name="counter", function=lambda trial: next(numbers))
        outcomes = OPTIMIZERS["tunad"](RunConfig(problem, 40, 1, "RandomSampler", concurrency))
        return [outcome.values[0] for outcome in outcomes]

    order = get_completion_order(16)
    assert order != sorted(order) == get_completion_order(1)
    assert order == get_completion_order(16)
    assert all(number < index + 16 for index, number in enumerate(order))


@pytest.mark.parametrize("optimizer", ["tunad", "cobyqa", "slsqp", "cma-es", "lq-cma-es"])
def test_every_evaluation_counts_and_the_stop_value_ends_the_run(optimizer):
    points = []

    def evaluate_sphere(point):
        points.append(point)
        return (sum((x - 1) ** 2 for x in point),), (point[0] - 4,), ()

    problem = ContinuousProblem(name="sphere", function=evaluate_sphere, bounds=((-5, 5),) * 2)
    assert len(OPTIMIZERS[optimizer](RunConfig(problem, 30, 0))) == len(points) == 30
    outcomes = OPTIMIZERS[optimizer](RunConfig(problem, 500, 0, stop_value=0.01))
    is_solved = [outcome.values[0] <= 0.01 for outcome in outcomes]
    assert is_solved.index(True) == len(outcomes) - 1


def test_pruned_trial_costs_only_its_steps_and_has_no_value():
    numbers = count()
    problem = LearningCurveProblem(name="increasing", function=lambda trial: [next(numbers)] * 4)
    outcomes = OPTIMIZERS["tunad-median-pruner"](RunConfig(problem, 30, 0))
    values = {index: outcome.values for index, outcome in enumerate(outcomes) if outcome.values}
    assert values == {4 * number + 3: (number,) for number in range(5)}
    assert next(numbers) == 5 + 10


@pytest.mark.parametrize("mode", ["sequential", "parallel"])
@pytest.mark.parametrize("suite_name", ["tpe", "tpe-multi", "nsga2"])
def test_default_sampler_needs_a_fraction_of_optunas_trials(suite_name, mode):
    """A reduced benchmark: the first 150 trials of three seeds of the tuning problems."""
    cache, ratios = ResultStore(CACHE_DIRECTORY), []
    for name, problem in load_problems(suite_name, Path()).items():
        if problem.is_holdout:
            continue
        sampler_class, concurrency = SUITES[suite_name].sampler_class, MODES[mode].concurrency
        configs = [RunConfig(problem, 150, seed, sampler_class, concurrency) for seed in range(3)]
        curves = [
            compute_best_so_far(OPTIMIZERS["tunad"](config), problem.reference_point)
            for config in configs
        ]
        baseline = cache.load(Job("optuna", mode, suite_name, name, 1))
        ratios.append(compute_trial_ratio(np.median(curves, axis=0), baseline.median_curve))
    assert geometric_mean(ratios) <= {"sequential": 0.33, "parallel": 0.5}[mode]
