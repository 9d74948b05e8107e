"""Hyperparameter tuning on the surrogate models of YAHPO Gym (Pfisterer et al., 2022)."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..problem import DefineByRunProblem, LearningCurveProblem, Problem, Trial
from .reference_values import load_reference_values

EPOCH_COUNT = 52


@dataclass(frozen=True)
class Scenario:
    """The columns of a scenario's ONNX model. The first categorical input is the task id."""

    categorical_inputs: list[str]
    continuous_inputs: list[str]
    fidelity: dict[str, float]
    accuracy_output_index: int


SCENARIOS = {
    "lcbench": Scenario(
        ["OpenML_task_id"],
        [
            *("epoch", "batch_size", "learning_rate", "momentum", "weight_decay", "num_layers"),
            *("max_units", "max_dropout"),
        ],
        {"epoch": EPOCH_COUNT},
        accuracy_output_index=1,
    ),
    "rbv2_xgboost": Scenario(
        ["task_id", "booster", "num.impute.selected.cpo"],
        [
            *("nrounds", "eta", "gamma", "lambda", "alpha", "subsample", "max_depth"),
            *("min_child_weight", "colsample_bytree", "colsample_bylevel", "rate_drop"),
            *("skip_drop", "trainsize", "repl"),
        ],
        {"trainsize": 1, "repl": 10},
        accuracy_output_index=0,
    ),
}


class SurrogateModel:
    """One scenario's search space and ONNX model, read from `directory / scenario_name`."""

    def __init__(self, directory: Path, scenario_name: str) -> None:
        import onnxruntime

        self._scenario = scenario = SCENARIOS[scenario_name]
        directory /= scenario_name
        space = json.loads((directory / "config_space.json").read_text())
        self._encoding = json.loads((directory / "encoding.json").read_text())
        parameters = {parameter["name"]: parameter for parameter in space["hyperparameters"]}
        self.task_ids: list[str] = sorted(
            parameters.pop(scenario.categorical_inputs[0])["choices"], key=int
        )
        # The files list each parent before its children.
        self.parameters = {
            name: parameter
            for name, parameter in parameters.items()
            if name not in scenario.fidelity
        }
        self._conditions = {
            condition["child"]: (
                condition["parent"],
                condition.get("values") or [condition["value"]],
            )
            for condition in space["conditions"]
        }
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(directory / "model.onnx", options)

    def suggest_params(self, trial: Trial) -> dict[str, Any]:
        params: dict[str, Any] = {}
        for name, parameter in self.parameters.items():
            if name in self._conditions:
                parent, activating_choices = self._conditions[name]
                if params[parent] not in activating_choices:
                    continue
            if parameter["type"] == "categorical":
                params[name] = trial.suggest_categorical(name, parameter["choices"])
                continue
            is_integer = parameter["type"] == "uniform_int"
            suggest = trial.suggest_int if is_integer else trial.suggest_float
            params[name] = suggest(
                name, parameter["lower"], parameter["upper"], log=parameter["log"]
            )
        return params

    def predict_losses(self, task_id: str, points: Sequence[Mapping[str, Any]]) -> NDArray[Any]:
        """Return the negated accuracy of each point, at full fidelity unless the point sets one."""
        scenario = self._scenario
        defaults = {scenario.categorical_inputs[0]: task_id, **scenario.fidelity}
        rows = [{**defaults, **point} for point in points]
        categorical = [
            [self._encoding[name][row[name]] for name in scenario.categorical_inputs]
            for row in rows
        ]
        # The model expects 0 for an inactive parameter.
        continuous = [[row.get(name, 0) for name in scenario.continuous_inputs] for row in rows]
        inputs = {
            "x_cat": np.array(categorical, np.int32),
            "x_cont": np.array(continuous, np.float32),
        }
        (outputs,) = self._session.run(None, inputs)
        return -outputs[:, scenario.accuracy_output_index].astype(float)


@cache
def _load_model(directory: Path, scenario_name: str) -> SurrogateModel:
    return SurrogateModel(directory, scenario_name)


def _evaluate_loss(directory: Path, scenario_name: str, task_id: str, trial: Trial) -> float:
    model = _load_model(directory, scenario_name)
    return float(model.predict_losses(task_id, [model.suggest_params(trial)])[0])


def _evaluate_learning_curve(directory: Path, task_id: str, trial: Trial) -> list[float]:
    model = _load_model(directory, "lcbench")
    params = model.suggest_params(trial)
    points = [{**params, "epoch": epoch} for epoch in range(1, EPOCH_COUNT + 1)]
    return list(model.predict_losses(task_id, points).tolist())


def _load_task_fields(scenario_name: str) -> dict[str, dict[str, Any]]:
    """Return the `Problem` fields of each task, by task id."""
    return {
        task_id: {
            "name": f"{scenario_name}_{task_id}",
            "is_holdout": index % 2 == 1,
            "optimum": record["best"],
            "scale": record["median"] - record["best"],
        }
        for index, (task_id, record) in enumerate(load_reference_values(scenario_name).items())
    }


def load_problems(directory: Path, scenario_name: str) -> list[Problem]:
    """`directory` is not read before the first evaluation, so a report does not need it."""
    return [
        DefineByRunProblem(
            function=partial(_evaluate_loss, directory, scenario_name, task_id), **fields
        )
        for task_id, fields in _load_task_fields(scenario_name).items()
    ]


def load_learning_curve_problems(directory: Path) -> list[Problem]:
    return [
        LearningCurveProblem(
            function=partial(_evaluate_learning_curve, directory, task_id),
            budget_unit=EPOCH_COUNT,
            **fields,
        )
        for task_id, fields in _load_task_fields("lcbench").items()
    ]
