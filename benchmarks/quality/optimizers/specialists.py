"""Optimisers that own their loop: SciPy's, pycma's and pymoo's."""

import random
import warnings
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from ..problem import (
    ContinuousProblem,
    DefineByRunProblem,
    Outcome,
    UnitCubeTrial,
    Values,
    build_outcome,
)
from .config import RunConfig

# SciPy's methods converge onto an active inequality from either side; this keeps them feasible.
_INEQUALITY_MARGIN = 1e-6
_FAILURE_PENALTY = 1e30


class _RunFinishedError(Exception):
    """The budget is exhausted or the stop value is reached."""


class _CountingFunction:
    """A continuous problem on the unit cube, which records each evaluation."""

    def __init__(self, config: RunConfig) -> None:
        assert isinstance(config.problem, ContinuousProblem)
        self._config = config
        self._function = config.problem.function
        self._low, self._high = np.array(config.problem.bounds).T
        self.dimension_count = len(self._low)
        self.outcomes: list[Outcome] = []

    def evaluate(self, coordinates: Any) -> tuple[Values, Values, Values]:
        if self._config.should_stop(self.outcomes):
            raise _RunFinishedError
        point = self._low + (self._high - self._low) * np.clip(coordinates, 0, 1)
        result = self._function(point.tolist())
        self.outcomes.append(build_outcome(*result))
        return result


def run_scipy(method: str, config: RunConfig) -> list[Outcome]:
    """Restart `method` from random points. Finite differences count towards the budget."""
    from scipy.optimize import minimize

    function = _CountingFunction(config)
    rng = np.random.default_rng(config.seed)
    # The objective and the constraints at one point are one evaluation.
    evaluate_once = cache(function.evaluate)

    def evaluate_part(coordinates: Any, index: int) -> Any:
        return np.array(evaluate_once(tuple(coordinates))[index])

    constraints_by_index = {
        1: {"type": "ineq", "fun": lambda x: -evaluate_part(x, 1) - _INEQUALITY_MARGIN},
        2: {"type": "eq", "fun": lambda x: evaluate_part(x, 2)},
    }
    with suppress(_RunFinishedError), warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        while True:
            start = rng.random(function.dimension_count)
            minimize(
                lambda x: evaluate_part(x, 0)[0],
                start,
                method=method,
                bounds=[(0, 1)] * len(start),
                constraints=[
                    constraint
                    for index, constraint in constraints_by_index.items()
                    if evaluate_part(start, index).size
                ],
            )
    return function.outcomes


def run_cma_es(config: RunConfig, *, use_surrogate: bool) -> list[Outcome]:
    """IPOP-CMA-ES with a step size of 0.2 of the range, from the central 80% of each range."""
    import cma

    function = _CountingFunction(config)
    rng = np.random.default_rng(config.seed)
    minimize = cma.fmin_lq_surr2 if use_surrogate else cma.fmin2
    with suppress(_RunFinishedError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        minimize(
            lambda x: function.evaluate(x)[0][0],
            lambda: rng.uniform(0.1, 0.9, function.dimension_count),
            0.2,
            # pycma replaces a seed of 0 with the time.
            {"bounds": [0, 1], "seed": config.seed + 1, "verbose": -9},
            restarts=9,
        )
    return function.outcomes


def run_pymoo_nsga2(config: RunConfig) -> list[Outcome]:
    """NSGA-II on the unit cube of all branches' parameters. A failure has the worst violation."""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.core.problem import ElementwiseProblem
    from pymoo.optimize import minimize

    problem = config.problem
    assert isinstance(problem, DefineByRunProblem)
    names = problem.parameter_names
    noise_rng = random.Random(f"noise {config.seed}")
    outcomes: list[Outcome] = []

    class UnitCubeProblem(ElementwiseProblem):
        def _evaluate(self, point: Any, out: dict[str, Any]) -> None:
            outcome = problem.evaluate(UnitCubeTrial(dict(zip(names, point.tolist(), strict=True))))
            outcomes.append(outcome)
            values = outcome.values or (0.0,) * problem.objective_count
            out["F"] = problem.add_noise(values, noise_rng)
            out["G"] = outcome.violation if outcome.values else _FAILURE_PENALTY

    pymoo_problem = UnitCubeProblem(
        n_var=len(names), n_obj=problem.objective_count, n_ieq_constr=1, xl=0.0, xu=1.0
    )
    minimize(pymoo_problem, NSGA2(pop_size=50), ("n_eval", config.budget), seed=config.seed)
    return outcomes[: config.budget]
