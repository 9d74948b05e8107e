import math
from pathlib import Path

import numpy as np
import pytest
from pymoo.problems import get_problem

from benchmarks.quality.problem import Outcome, build_outcome
from benchmarks.quality.problems.builtin import BUILTIN_PROBLEMS
from benchmarks.quality.suites import SUITES, load_problems


@pytest.mark.parametrize("problem", BUILTIN_PROBLEMS.values(), ids=BUILTIN_PROBLEMS)
def test_builtin_problem_matches_its_name_and_classes(problem):
    samples = problem.evaluate_random_points(64)
    outcomes = [outcome for _, outcome in samples]
    values = np.array([outcome.values for outcome in outcomes if outcome.values])
    assert values.shape[1] == problem.objective_count
    assert np.isfinite(values).all()
    assert (values.std(axis=0) > 0).all()
    assert len(problem.parameter_names) == int(problem.name.rpartition("_")[2])
    properties = {
        "crash": len(values) < len(outcomes),
        "constrained": any(outcome.violation for outcome in outcomes),
        "tiny-feasible": not any(outcome.is_feasible for outcome in outcomes),
        "conditional": len({frozenset(params) for params, each in samples if each.values}) > 1,
        "noisy": problem.noise is not None,
    }
    assert properties == {name: name in problem.classes for name in properties}


@pytest.mark.parametrize("suite_name", SUITES)
def test_suite_has_a_holdout_split_that_shares_no_function_with_tuning(suite_name):
    problems = load_problems(suite_name, Path()).values()
    holdout, tuning = (
        {each.family or each.name for each in problems if each.is_holdout == is_holdout}
        for is_holdout in (True, False)
    )
    assert holdout.isdisjoint(tuning)
    assert 0.3 <= len(holdout) / len(holdout | tuning) <= 0.5


def test_equality_becomes_two_opposed_inequalities():
    assert build_outcome((1.0,), (-1.0,), (9e-5, -9e-5)).is_feasible
    assert not build_outcome((1.0,), (), (2e-4,)).is_feasible
    assert not build_outcome((1.0,), (), (-2e-4,)).is_feasible
    assert build_outcome((1.0,), (math.inf,), ()) == Outcome(None, {})


def test_cec2006_solution_reaches_the_final_target():
    for name, problem in load_problems("cec2006", Path()).items():
        solution = np.atleast_2d(get_problem(name).pareto_set())[0]
        outcome = problem.evaluate(solution.tolist())
        assert outcome.violation < 1e-4, name
        assert (outcome.values[0] - problem.optimum) / problem.scale < 1e-5, name
