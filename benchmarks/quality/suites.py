"""The suites: their problems, budgets and scores."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from .metrics import Array
from .problem import Problem


@dataclass(frozen=True)
class Mode:
    concurrency: int = 1
    budget_factor: int = 1


MODES = {"sequential": Mode(), "parallel": Mode(concurrency=16), "long": Mode(budget_factor=10)}


@dataclass(frozen=True)
class Score:
    """Maps normalised best-so-far values to the figures that a suite reports."""

    name: str
    description: str
    compute: Callable[[Array], Array]
    final_target: float = -np.inf  # A run that reaches it cannot improve its score.


def _build_target_score(targets: Array) -> Score:
    return Score(
        "Targets",
        f"fraction of {len(targets)} targets reached (higher is better)",
        lambda values: (values[..., None] <= targets).mean(axis=-1),
        targets.min(),
    )


_REGRET = Score("Regret", "normalised regret (lower is better)", lambda values: values)
_HYPERVOLUME_FRACTION = Score(
    "Hypervolume",
    "fraction of the reference hypervolume (higher is better)",
    lambda values: np.maximum(-values, 0),
)


@dataclass(frozen=True, kw_only=True)
class Suite:
    title: str
    # Takes the YAHPO directory.
    load_problems: Callable[[Path], list[Problem]]
    # The budgets at which results are stored, in `budget_unit`s. The last is the run's budget.
    checkpoints: tuple[int, ...]
    reported_checkpoints: tuple[int, ...] = ()
    budget_unit: str = "trials"
    # None selects the ratio of trials to Optuna's, which compares median curves.
    score: Score | None = None
    seed_count: int = 15
    sampler_class: str = "TPESampler"
    modes: tuple[str, ...] = ("sequential", "parallel")
    needs_yahpo: bool = False


def _import_problems(module_name: str) -> Any:
    """Import on demand, so that a run loads only the libraries that its suites need."""
    return importlib.import_module(f".problems.{module_name}", __package__)


def _build_yahpo_suite(title: str, scenario_name: str) -> Suite:
    return Suite(
        title=title,
        load_problems=lambda path: _import_problems("yahpo").load_problems(path, scenario_name),
        checkpoints=(10, 20, 30, 50, 70, 100),
        reported_checkpoints=(20, 50, 100),
        score=_REGRET,
        seed_count=10,
        needs_yahpo=True,
    )


def _build_builtin_suite(
    title: str, sampler_class: str, trial_count: int, *, is_multi_objective: bool
) -> Suite:
    return Suite(
        title=title,
        load_problems=lambda _: _import_problems("builtin").load_problems(
            is_multi_objective=is_multi_objective
        ),
        checkpoints=(trial_count,),
        sampler_class=sampler_class,
        modes=tuple(MODES),
    )


SUITES = {
    "cec2006": Suite(
        title="CEC 2006",
        load_problems=lambda _: _import_problems("cec2006").load_problems(),
        checkpoints=(25, 50, 100, 150, 200, 300),
        reported_checkpoints=(150, 300),
        score=_build_target_score(np.logspace(0, -5, 26)),
        seed_count=5,
    ),
    "bbob": Suite(
        title="BBOB",
        load_problems=lambda _: _import_problems("bbob").load_problems(),
        checkpoints=(5, 10, 20, 50, 100, 200),
        reported_checkpoints=(20, 200),
        budget_unit="× dimension trials",
        score=_build_target_score(np.logspace(2, -8, 51)),
        seed_count=1,
    ),
    "lcbench": _build_yahpo_suite("LCBench", "lcbench"),
    "xgboost": _build_yahpo_suite("XGBoost", "rbv2_xgboost"),
    "lcbench-pruning": Suite(
        title="LCBench with pruning",
        load_problems=lambda path: _import_problems("yahpo").load_learning_curve_problems(path),
        checkpoints=(5, 10, 15, 20, 30),
        reported_checkpoints=(15, 30),
        budget_unit="× 52 epochs",
        score=_REGRET,
        seed_count=10,
        modes=("sequential",),
        needs_yahpo=True,
    ),
    "curves": Suite(
        title="Misleading learning curves",
        load_problems=lambda _: _import_problems("learning_curves").load_problems(),
        checkpoints=(5, 10, 15, 20, 30),
        reported_checkpoints=(15, 30),
        budget_unit="full runs' steps",
        score=_REGRET,
        seed_count=10,
        modes=("sequential",),
    ),
    "design": Suite(
        title="Multi-objective design problems",
        load_problems=lambda _: _import_problems("design").load_problems(),
        checkpoints=(10, 20, 30, 40, 50, 60),
        reported_checkpoints=(30, 60),
        score=_HYPERVOLUME_FRACTION,
        seed_count=10,
    ),
    "tpe": _build_builtin_suite(
        "Built-in problems, one objective", "TPESampler", 200, is_multi_objective=False
    ),
    "tpe-multi": _build_builtin_suite(
        "Built-in problems, 2 to 5 objectives", "TPESampler", 300, is_multi_objective=True
    ),
    "nsga2": _build_builtin_suite(
        "Built-in problems, NSGA-II", "NSGAIISampler", 1000, is_multi_objective=True
    ),
}


@cache
def load_problems(suite_name: str, yahpo_directory: Path) -> dict[str, Problem]:
    return {problem.name: problem for problem in SUITES[suite_name].load_problems(yahpo_directory)}
