"""Computes the reference values of the YAHPO and design suites with long, seeded searches."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import moocore
import numpy as np
from numpy.typing import NDArray
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import ElementwiseProblem
from pymoo.optimize import minimize
from scipy.optimize import differential_evolution

from .problem import UnitCubeTrial, VectorFunction
from .problems import design, yahpo
from .problems.reference_values import REFERENCE_VALUES_PATH, load_reference_values

_TASK_COUNT = 20  # Per scenario: ten for tuning and ten for the holdout.
_RANDOM_POINT_COUNT = 5000
_DIFFERENTIAL_EVOLUTION_SIZE = 40
_DIFFERENTIAL_EVOLUTION_GENERATIONS = 100
_NSGA2_SIZE = 100
_NSGA2_GENERATIONS = 120
_NSGA2_RUN_COUNT = 5  # One run can miss a segment of a piecewise front, such as OSY's.
_REFERENCE_POINT_MARGIN = 0.1  # Beyond the nadir point, as a fraction of the front's extent.


def _decode_points(model: yahpo.SurrogateModel, points: NDArray[Any]) -> list[dict[str, Any]]:
    return [
        model.suggest_params(UnitCubeTrial(dict(zip(model.parameters, point, strict=True))))
        for point in points.tolist()
    ]


def _predict_columns(model: yahpo.SurrogateModel, task_id: str, columns: NDArray[Any]) -> Any:
    return model.predict_losses(task_id, _decode_points(model, columns.T))


def _compute_yahpo_records(directory: Path, scenario_name: str) -> Iterator[dict[str, Any]]:
    model = yahpo.SurrogateModel(directory, scenario_name)
    stored_records = load_reference_values(scenario_name)
    points = np.random.default_rng(0).random((_RANDOM_POINT_COUNT, len(model.parameters)))
    # Optima are often on a bound, so two thirds of the search's coordinates start on one.
    starts = np.clip(3 * points - 1, 0, 1)
    # One search per conditional branch, which the number of active parameters identifies.
    branch_sizes = np.array([len(params) for params in _decode_points(model, starts)])
    for task_id in model.task_ids[:_TASK_COUNT]:
        predict_losses = partial(_predict_columns, model, task_id)
        start_losses = predict_losses(starts.T)
        best_losses = [
            differential_evolution(
                predict_losses,
                [(0, 1)] * len(model.parameters),
                init=starts[branch][
                    np.argsort(start_losses[branch])[:_DIFFERENTIAL_EVOLUTION_SIZE]
                ],
                strategy="rand1bin",
                maxiter=_DIFFERENTIAL_EVOLUTION_GENERATIONS,
                tol=0,
                polish=False,
                vectorized=True,
                updating="deferred",
                rng=0,
            ).fun
            for branch in (branch_sizes == size for size in set(branch_sizes))
        ]
        # No search is exhaustive, so a better stored value stays.
        stored_best = stored_records.get(task_id, {}).get("best", np.inf)
        best = round(min(*best_losses, stored_best), 6)
        median = round(float(np.median(predict_losses(points.T))), 6)
        yield {"source": scenario_name, "name": task_id, "best": best, "median": median}


def _compute_pareto_front(function: VectorFunction, bounds: NDArray[Any]) -> NDArray[Any]:
    """Return the non-dominated feasible values among all evaluations of several NSGA-II runs."""
    feasible_values = []

    class PymooProblem(ElementwiseProblem):
        def _evaluate(self, point: NDArray[Any], out: dict[str, Any]) -> None:
            out["F"], out["G"] = map(list, function(point.tolist())[:2])
            if max(out["G"]) <= 0:
                feasible_values.append(out["F"])

    values, inequalities, _ = function(bounds.mean(axis=1).tolist())
    problem = PymooProblem(
        n_var=len(bounds),
        n_obj=len(values),
        n_ieq_constr=len(inequalities),
        xl=bounds[:, 0],
        xu=bounds[:, 1],
    )
    for seed in range(_NSGA2_RUN_COUNT):
        minimize(problem, NSGA2(_NSGA2_SIZE), ("n_gen", _NSGA2_GENERATIONS), seed=seed)
    return np.asarray(moocore.filter_dominated(np.array(feasible_values)))


def _compute_design_records() -> Iterator[dict[str, Any]]:
    for name, (function, bounds) in design.load_definitions().items():
        front = _compute_pareto_front(function, np.array(bounds, float))
        limits = front.max(axis=0) + _REFERENCE_POINT_MARGIN * np.ptp(front, axis=0)
        reference_point = [float(f"{limit:.4g}") for limit in limits]
        yield {
            "source": "design",
            "name": name,
            "reference_point": reference_point,
            "hypervolume": float(f"{moocore.hypervolume(front, ref=reference_point):.6g}"),
        }


def write_reference_values(yahpo_directory: Path) -> None:
    records = list(_compute_design_records())
    for scenario_name in yahpo.SCENARIOS:
        records += _compute_yahpo_records(yahpo_directory, scenario_name)
    REFERENCE_VALUES_PATH.write_text("".join(json.dumps(record) + "\n" for record in records))
