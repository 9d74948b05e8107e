"""Objective functions of negligible cost, shared by all three libraries."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from benchmarks.quality.problems import demos

PARAM_NAMES = [f"x{index}" for index in range(1000)]
LOW, HIGH = -10.0, 10.0
_CHOICES = ["adam", "sgd", "rmsprop", "lion", "adagrad", "lamb"]


class Workload(NamedTuple):
    objective: Callable[[Any], Any]
    objective_count: int = 1


def evaluate_sphere(point: list[float]) -> tuple[float, float]:
    """Return the objective value and the constraint value."""
    return sum([(x - 3) ** 2 for x in point]), sum(point) - 3


def _evaluate_constrained_sphere(trial: Any, dimension_count: int) -> float:
    value, constraint = evaluate_sphere(
        [trial.suggest_float(name, LOW, HIGH) for name in PARAM_NAMES[:dimension_count]]
    )
    trial.set_constraint("sum", constraint)
    return value


def _evaluate_dtlz2(trial: Any, objective_count: int, dimension_count: int) -> list[float]:
    point = [trial.suggest_float(name, 0, 1) for name in PARAM_NAMES[:dimension_count]]
    radius, values = 1 + sum([(x - 0.5) ** 2 for x in point[objective_count - 1 :]]), []
    for x in point[: objective_count - 1]:
        values.append(radius * math.sin(x * math.pi / 2))
        radius *= math.cos(x * math.pi / 2)
    return [*values, radius]


def _evaluate_linear_front(trial: Any) -> tuple[float, float]:
    """Every trial is on the Pareto front."""
    x = trial.suggest_float("x", 0, 1) + trial.suggest_float("y", 0, 1)
    return x, 2 - x


def _evaluate_categorical(trial: Any) -> float:
    choices = [trial.suggest_categorical(name, _CHOICES) for name in PARAM_NAMES[:20]]
    return float(sum([choice != _CHOICES[index % 6] for index, choice in enumerate(choices)]))


def _evaluate_conditional(trial: Any) -> float:
    loss = abs(math.log(trial.suggest_float("rate", 1e-5, 1, log=True)) + 6)
    for layer in range(trial.suggest_int("layers", 1, 4)):
        loss += abs(trial.suggest_int(f"units{layer}", 8, 256) - 100) / 100 - 0.3
    if trial.suggest_categorical("optimizer", _CHOICES[:2]) == "sgd":
        loss += abs(trial.suggest_float("momentum", 0, 1) - 0.8) - 0.1
    return float(loss)


def _evaluate_many_constraints(trial: Any) -> float:
    point = [trial.suggest_float(name, LOW, HIGH) for name in PARAM_NAMES[:10]]
    for index, name in enumerate(PARAM_NAMES[:50]):
        trial.set_constraint(name, point[index % 10] + point[index // 5] - 4 - index / 10)
    return evaluate_sphere(point)[0]


def _evaluate_with_reports(trial: Any, step_count: int) -> float:
    value = _evaluate_constrained_sphere(trial, 2)
    for step in range(step_count):
        trial.report(value + 1 / (step + 1), step)
        trial.should_prune()
    return value


WORKLOADS = {
    "sphere": Workload(partial(_evaluate_constrained_sphere, dimension_count=10)),
    "Binh-Korn": Workload(demos.evaluate_binh_korn, 2),
    "2 objectives": Workload(partial(_evaluate_dtlz2, objective_count=2, dimension_count=12), 2),
    "3 objectives": Workload(partial(_evaluate_dtlz2, objective_count=3, dimension_count=12), 3),
    "9 objectives": Workload(partial(_evaluate_dtlz2, objective_count=9, dimension_count=12), 9),
    "all on the front": Workload(_evaluate_linear_front, 2),
    "20 categorical": Workload(_evaluate_categorical),
    "conditional": Workload(_evaluate_conditional),
    "200 parameters": Workload(partial(_evaluate_constrained_sphere, dimension_count=200)),
    "50 constraints": Workload(_evaluate_many_constraints),
    "20 reports": Workload(partial(_evaluate_with_reports, step_count=20)),
    "2,000 reports": Workload(partial(_evaluate_with_reports, step_count=2000)),
}
