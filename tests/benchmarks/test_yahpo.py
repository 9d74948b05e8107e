import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.quality.problem import UnitCubeTrial
from benchmarks.quality.problems import yahpo


def build_choice(name, *choices):
    return {"name": name, "type": "categorical", "choices": choices}


def build_range(name, kind, lower, upper, log=False):
    return {"name": name, "type": f"uniform_{kind}", "lower": lower, "upper": upper, "log": log}


@pytest.fixture
def write_scenario(tmp_path, monkeypatch):
    """Write a scenario's JSON files. Its model is a stub that records its inputs."""
    recorded_inputs = []

    def run_model(_, inputs):
        recorded_inputs.append({name: array.tolist() for name, array in inputs.items()})
        return [inputs["x_cont"][:, :1] + np.array([0.0, 100.0])]

    stub = SimpleNamespace(
        SessionOptions=SimpleNamespace, InferenceSession=lambda *_: SimpleNamespace(run=run_model)
    )
    monkeypatch.setitem(sys.modules, "onnxruntime", stub)

    def write_files(name, parameters, conditions, encoding):
        (tmp_path / name).mkdir()
        space = {"hyperparameters": parameters, "conditions": conditions}
        (tmp_path / name / "config_space.json").write_text(json.dumps(space))
        (tmp_path / name / "encoding.json").write_text(json.dumps(encoding))
        return recorded_inputs

    return write_files


def test_inactive_parameter_is_not_suggested_and_is_zero_in_the_input(write_scenario, tmp_path):
    inputs = write_scenario(
        "rbv2_xgboost",
        [
            build_choice("booster", "gblinear", "dart"),
            build_choice("num.impute.selected.cpo", "impute.mean"),
            build_choice("task_id", "3", "6"),
            build_range("nrounds", "int", 7, 9),
            build_range("repl", "int", 1, 10),
            build_range("eta", "float", 1 / 16, 1, log=True),
        ],
        [{"child": "eta", "parent": "booster", "type": "EQ", "value": "dart"}],
        {
            "booster": {"dart": 1, "gblinear": 2},
            "num.impute.selected.cpo": {"impute.mean": 2},
            "task_id": {"3": 50, "6": 117},
        },
    )
    problem = yahpo.load_problems(tmp_path, "rbv2_xgboost")[1]
    coordinates = {"num.impute.selected.cpo": 0, "nrounds": 0.5}
    assert problem.evaluate(UnitCubeTrial(coordinates | {"booster": 0})).values == (-8,)
    problem.evaluate(UnitCubeTrial(coordinates | {"booster": 0.9, "eta": 0.5}))
    assert inputs == [
        {"x_cat": [[117, 2, 2]], "x_cont": [[8, 0, *[0] * 10, 1, 10]]},
        {"x_cat": [[117, 1, 2]], "x_cont": [[8, 0.25, *[0] * 10, 1, 10]]},
    ]


def test_learning_curve_is_the_negated_accuracy_at_each_epoch(write_scenario, tmp_path):
    parameters = [build_choice("OpenML_task_id", "3945"), build_range("epoch", "int", 1, 52)]
    write_scenario("lcbench", parameters, [], {"OpenML_task_id": {"3945": 34}})
    problem = yahpo.load_learning_curve_problems(tmp_path)[0]
    assert problem.function(UnitCubeTrial({})) == [-100 - epoch for epoch in range(1, 53)]


@pytest.mark.parametrize("scenario_name", yahpo.SCENARIOS)
def test_tasks_alternate_between_tuning_and_holdout_in_numeric_order(scenario_name, tmp_path):
    problems = yahpo.load_problems(tmp_path, scenario_name)
    problems.sort(key=lambda problem: int(problem.name.rpartition("_")[2]))
    assert [problem.is_holdout for problem in problems] == [False, True] * 10
