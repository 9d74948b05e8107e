"""The gain from related warm-start sources, and the cost of a misleading one."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import tunad

from .jobs import Job
from .metrics import MISS_PENALTY, Array, compute_bootstrap_interval, count_trials_to_target
from .optimizers import RELEASE
from .problem import DefineByRunProblem, Problem, Trial
from .store import CACHE_DIRECTORY, ResultStore
from .suites import SUITES, load_problems

YAHPO_SEED_COUNT = 3
SYNTHETIC_SEED_COUNT = 15
SOURCE_TRIAL_COUNT = 60
WARM_CHECKPOINTS = (1, 5, 10, 20)
COLD_CHECKPOINT = 50
DIMENSION_COUNTS = (2, 5, 10)
# A synthetic run's target is a cold start's median result after this many trials per dimension.
TARGET_TRIALS_PER_DIMENSION = (10, 5, 4)

# Of the offset from the optimum in the unit cube.
FUNCTIONS: dict[str, Callable[[Array], float]] = {
    "sphere": lambda z: float(z @ z),
    "rotated ellipsoid": lambda z: float(np.sum(np.cumsum(z) ** 2)),
    "Rosenbrock": lambda z: float(
        np.sum(100 * (4 * z[1:] + 1 - (4 * z[:-1] + 1) ** 2) ** 2 + (4 * z[:-1]) ** 2)
    ),
    "Ackley": lambda z: float(
        -20 * np.exp(-4 * np.sqrt(np.mean(z**2))) - np.exp(np.mean(np.cos(40 * np.pi * z)))
    ),
}


def run_study(problem: Problem, trial_count: int, seed: int, **options: Any) -> Array:
    """Run a new study with the `create_study` `options`, and return its best-so-far values."""
    assert isinstance(problem, DefineByRunProblem)
    study = tunad.create_study(sampler=tunad.samplers.TPESampler(seed=seed), **options)
    study.optimize(problem.function, trial_count)  # type: ignore[arg-type]
    return np.minimum.accumulate([trial.values[0] for trial in study.trials])


def create_sources(problems: Sequence[Problem], seed: int) -> Any:
    """Return a storage with a study of each problem, under the problem's name."""
    storage = tunad.storages.InMemoryStorage()
    for index, problem in enumerate(problems):
        source_seed = 1000 * (seed + 1) + index
        run_study(
            problem, SOURCE_TRIAL_COUNT, source_seed, storage=storage, study_name=problem.name
        )
    return storage


def measure_siblings(problems: Sequence[Problem], storage: Any, seed: int) -> Array:
    """Start each problem from all others. Return regrets by problem and checkpoint."""
    regrets = []
    for problem in problems:
        siblings = [other.name for other in problems if other is not problem]
        curve = run_study(problem, WARM_CHECKPOINTS[-1], seed, storage=storage, warm_start=siblings)
        regrets.append((curve[np.array(WARM_CHECKPOINTS) - 1] - problem.optimum) / problem.scale)
    return np.array(regrets)


def _format_mean(values: Array, problems: Sequence[Problem]) -> str:
    low, high = compute_bootstrap_interval(list(values), [problem.name for problem in problems])
    return f"{values.mean():.3f} [{low:.3f}, {high:.3f}]"


def _format_sibling_row(suite_name: str, is_holdout: bool, yahpo: Path) -> str:
    problems = [p for p in load_problems(suite_name, yahpo).values() if p.is_holdout == is_holdout]
    regrets = np.mean(
        [
            measure_siblings(problems, create_sources(problems, s), s)
            for s in range(YAHPO_SEED_COUNT)
        ],
        0,
    )
    cache, column = (
        ResultStore(CACHE_DIRECTORY),
        SUITES[suite_name].checkpoints.index(COLD_CHECKPOINT),
    )
    cold_regrets = []
    for problem in problems:
        result = cache.load(Job(RELEASE, "sequential", suite_name, problem.name, 1, None, yahpo))
        assert result, f"the cache has no result of {RELEASE} on {problem.name}"
        cold_regrets.append(result.checkpoint_values[:, column].mean())
    cells = [_format_mean(values, problems) for values in (*regrets.T, np.array(cold_regrets))]
    return _format_row(SUITES[suite_name].title, *cells)


def _build_problem(name: str, function: Callable[[Array], float], optimum: Array) -> Problem:
    def evaluate(trial: Trial) -> float:
        point = [trial.suggest_float(f"x{index}", 0, 1) for index in range(len(optimum))]
        return function(np.array(point) - optimum)

    return DefineByRunProblem(name=name, function=evaluate)


def measure_trial_ratios(
    function: Callable[[Array], float],
    dimension_count: int,
    target_index: int,
    seeds: Sequence[int],
) -> list[float]:
    """Return the mean trials to a target, relative to a cold start, for two sources.

    The optimum is near a random corner. The first source has it shifted by 5% of each range, and
    the second has it in the opposite corner.
    """
    budget = 2 * target_index
    curves = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        signs, shift_signs = rng.choice([-1, 1], (2, dimension_count))
        optimum = 0.5 + signs * rng.uniform(0.25, 0.4, dimension_count)
        sources = [
            _build_problem("shifted", function, optimum + 0.05 * shift_signs),
            _build_problem("opposite", function, 1 - optimum),
        ]
        storage, problem = create_sources(sources, seed), _build_problem("new", function, optimum)
        curves.append(
            [
                run_study(problem, budget, seed, storage=storage, warm_start=names)
                for names in ([], ["shifted"], ["opposite"])
            ]
        )
    target = np.median([cold[target_index - 1] for cold, *_ in curves])
    counts = [
        [count_trials_to_target(curve, target) or MISS_PENALTY * budget for curve in seed_curves]
        for seed_curves in curves
    ]
    cold_count, *warm_counts = np.mean(counts, axis=0)
    return [count / cold_count for count in warm_counts]


def _format_row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def _generate_header(*titles: str) -> Iterator[str]:
    yield _format_row(*titles)
    yield "|---" + "|--:" * (len(titles) - 1) + "|"


def generate_report(is_holdout: bool, yahpo: Path) -> Iterator[str]:
    """Yield the lines of two Markdown tables. The first needs the YAHPO data."""
    tunad.logging.set_verbosity(tunad.logging.ERROR)
    if yahpo.is_dir():
        titles = [f"Warm, trial {count}" for count in WARM_CHECKPOINTS]
        yield from _generate_header("Regret", *titles, f"{RELEASE} cold, trial {COLD_CHECKPOINT}")
        for suite_name in ("lcbench", "xgboost"):
            yield _format_sibling_row(suite_name, is_holdout, yahpo)
        yield ""
    yield from _generate_header("Trials relative to a cold start", "Shifted", "Opposite corner")
    seeds, all_ratios = range(is_holdout, 2 * SYNTHETIC_SEED_COUNT, 2), []
    sizes = zip(DIMENSION_COUNTS, TARGET_TRIALS_PER_DIMENSION, strict=True)
    for (name, function), (dimension_count, factor) in product(FUNCTIONS.items(), sizes):
        ratios = measure_trial_ratios(function, dimension_count, factor * dimension_count, seeds)
        all_ratios.append(ratios)
        yield _format_row(f"{name}, {dimension_count} dimensions", *(f"{r:.2f}" for r in ratios))
    means = np.exp(np.log(all_ratios).mean(axis=0))
    yield _format_row("Geometric mean", *(f"{mean:.2f}" for mean in means))
