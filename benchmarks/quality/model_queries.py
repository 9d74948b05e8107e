"""Measures predictions, recommendations and importances against known functions.

python -m benchmarks.quality.model_queries [--set tuning]
"""

import argparse
import math
import random
import statistics
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import tunad

from .problem import (
    ContinuousProblem,
    DefineByRunProblem,
    EvaluationError,
    Outcome,
    Problem,
    UnitCubeTrial,
)
from .problems import bbob, builtin, cec2006

_TRIAL_COUNT = 100
_TEST_POINT_COUNT = 100
_NOISY_SEED_COUNT = 20
_IMPORTANCE_SEED_COUNT = 50
_UNUSED_NAMES = ["x3", "x4", "x5", "x6"]


def _evaluate_ishigami(x: Sequence[float]) -> float:
    a, b, c = (math.pi * (2 * fraction - 1) for fraction in x[:3])
    return math.sin(a) + 7 * math.sin(b) ** 2 + 0.1 * c**4 * math.sin(a)


# On the unit cube. In each, x0 has the largest total Sobol index, and x3 to x6 are unused.
_IMPORTANCE_FUNCTIONS: dict[str, Callable[[Sequence[float]], float]] = {
    "Weighted sphere": lambda x: 10 * (x[0] - 0.3) ** 2 + (x[1] - 0.6) ** 2,
    "Sobol's G": lambda x: math.prod(
        (abs(4 * fraction - 2) + a) / (1 + a) for fraction, a in zip(x, (0, 1, 4.5), strict=False)
    ),
    "Product": lambda x: (x[0] - 0.5) * (1 + x[1]) * (3 + x[2]),
    "Ishigami": _evaluate_ishigami,
}


def _evaluate(problem: Problem, trial: Any) -> Outcome:
    if isinstance(problem, DefineByRunProblem):
        return problem.evaluate(trial)
    assert isinstance(problem, ContinuousProblem)
    return problem.evaluate(
        [trial.suggest_float(f"x{i}", *b) for i, b in enumerate(problem.bounds)]
    )


def _run_study(problem: Problem, seed: int) -> tuple[tunad.Study, list[Outcome]]:
    """Return the study, and the noise-free outcome of each trial."""
    rng, outcomes = random.Random(seed), []

    def objective(trial: tunad.Trial) -> list[float]:
        outcomes.append(outcome := _evaluate(problem, trial))
        if outcome.values is None:
            raise EvaluationError
        for name, value in outcome.constraints.items():
            trial.set_constraint(name, value)
        return problem.add_noise(outcome.values, rng)

    directions = ["minimize"] * problem.objective_count
    study = tunad.create_study(directions=directions, sampler=tunad.samplers.TPESampler(seed=seed))
    study.optimize(objective, n_trials=_TRIAL_COUNT, catch=EvaluationError)
    return study, outcomes


def _measure_coverage(problem: Problem, study: tunad.Study) -> float:
    """Return the fraction of values at random points that lie within their 95% intervals."""
    rng, hits = random.Random(0), []
    for _ in range(_TEST_POINT_COUNT):
        trial = UnitCubeTrial(defaultdict(rng.random))
        if (values := _evaluate(problem, trial).values) is None:
            continue
        try:
            (prediction,) = study.predict([trial.params])
        except ValueError:
            # The point is in a conditional branch, or has a choice, that the study never tried.
            hits += [False] * len(values)
            continue
        measured = problem.add_noise(values, rng)
        for value, mean, stddev in zip(
            measured, prediction.values, prediction.stddevs, strict=True
        ):
            hits.append(abs(value - mean) <= 1.96 * stddev)
    return statistics.mean(hits)


def _print_predictions(suites: dict[str, list[Problem]]) -> None:
    print("| Problems | Count | Coverage of 95% intervals | Lowest | Same as `best_trials` |")
    print("|---|--:|--:|--:|--:|")
    for name, problems in suites.items():
        coverages, agreements = [], []
        for problem in problems:
            study, _ = _run_study(problem, seed=0)
            coverages.append(_measure_coverage(problem, study))
            if not problem.noise:
                agreements.append([each.trial for each in study.recommend()] == study.best_trials)
        coverage = f"{statistics.mean(coverages):.0%} | {min(coverages):.0%}"
        print(f"| {name} | {len(problems)} | {coverage} | {sum(agreements)} of {len(agreements)} |")


def _print_recommendations(problems: list[Problem]) -> None:
    """Regret is measured from the best noise-free value of any trial of any seed."""
    print("\n| Noisy problem | Regret of `best_trial` | Regret of `recommend` | Ratio |")
    print("|---|--:|--:|--:|")
    for problem in problems:
        best_values, recommended_values, optimum = [], [], math.inf
        for seed in range(_NOISY_SEED_COUNT):
            study, outcomes = _run_study(problem, seed)
            values = {n: o.values[0] for n, o in enumerate(outcomes) if o.values and o.is_feasible}
            optimum = min(optimum, *values.values())
            best_values.append(values[study.best_trial.number])
            recommended_values.append(values[study.recommend()[0].trial.number])
        best, recommended = (
            statistics.mean(v) - optimum for v in (best_values, recommended_values)
        )
        print(f"| `{problem.name}` | {best:.3g} | {recommended:.3g} | {recommended / best:.2f} |")


def _print_importances() -> None:
    print("\n| Function | Dominant parameter first | Largest unused importance, median |")
    print("|---|--:|--:|")
    for name, function in _IMPORTANCE_FUNCTIONS.items():
        first_count, unused_importances = 0, []
        for seed in range(_IMPORTANCE_SEED_COUNT):
            study = tunad.create_study(sampler=tunad.samplers.TPESampler(seed=seed))
            study.optimize(
                lambda trial, f=function: f([trial.suggest_float(f"x{i}", 0, 1) for i in range(7)]),
                n_trials=_TRIAL_COUNT,
            )
            importances = tunad.importance.get_param_importances(study)
            first_count += next(iter(importances)) == "x0"
            unused_importances.append(max(importances[name] for name in _UNUSED_NAMES))
        median = statistics.median(unused_importances)
        print(f"| {name} | {first_count} of {_IMPORTANCE_SEED_COUNT} | {median:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=["holdout", "tuning"], default="holdout")
    is_holdout = parser.parse_args().set == "holdout"
    tunad.logging.set_verbosity(tunad.logging.ERROR)
    warnings.filterwarnings("ignore", message=".* may be wrong")
    all_suites = {
        "Built-in, one objective": builtin.load_problems(is_multi_objective=False),
        "Built-in, several objectives": builtin.load_problems(is_multi_objective=True),
        "BBOB": bbob.load_problems()[::3],
        "CEC 2006": cec2006.load_problems(),
    }
    suites = {
        name: [problem for problem in problems if problem.is_holdout == is_holdout]
        for name, problems in all_suites.items()
    }
    _print_predictions(suites)
    _print_recommendations([p for p in suites["Built-in, one objective"] if p.noise])
    _print_importances()


if __name__ == "__main__":
    main()
