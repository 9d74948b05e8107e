"""Parameter constraints and declared conditions through the Python client."""

import optuna
import pytest

import tunad
from tunad.distributions import CategoricalDistribution, FloatDistribution
from tunad.optuna import to_optuna

MIXTURE = {
    "search_space": dict.fromkeys("abc", FloatDistribution(0, 1)),
    "parameter_constraints": ["a + b + c == 1"],
}
COOLER = {
    "search_space": {
        "flow": FloatDistribution(0.1, 10, log=True),
        "cooling": CategoricalDistribution(["fins", "liquid"]),
    },
    "conditions": {"flow": {"cooling": ["liquid"]}},
}


@pytest.mark.parametrize("a_range", [(0, 1), (0.5, 0.9), (0.25, 0.25)])
def test_an_objective_gets_a_valid_mixture_whatever_range_it_requests(storage, a_range):
    def objective(trial):
        a = trial.suggest_float("a", *a_range)
        assert a + sum(trial.suggest_float(n, 0, 1) for n in "bc") == pytest.approx(1, abs=1e-9)
        return a

    study = tunad.create_study(storage=storage, **MIXTURE)
    study.optimize(objective, n_trials=15)
    assert [trial.violation for trial in study.trials] == [0] * 15


def test_a_point_from_a_worker_s_sampler_that_violates_a_constraint_is_never_best():
    study = tunad.create_study(
        sampler=optuna.samplers.RandomSampler(seed=0),
        search_space=MIXTURE["search_space"],
        parameter_constraints=["a >= b"],
    )
    study.optimize(lambda t: t.suggest_float("a", 0, 1) - t.suggest_float("b", 0, 1), n_trials=20)
    expected = min(trial.value for trial in study.trials if trial.value >= 0)
    assert study.best_value == to_optuna(study).best_value == expected
    assert [t.violation for t in study.trials] == [max(-t.value, 0) for t in study.trials]
    study.update(parameter_constraints=[])
    assert study.best_value == min(trial.value for trial in study.trials) < 0
    assert not any(trial.violation for trial in study.trials)


@pytest.mark.parametrize("sampler", [None, optuna.samplers.RandomSampler(seed=0)])
def test_ask_returns_only_the_active_parameters(shared_storage, study_name, sampler):
    tunad.create_study(storage=shared_storage, study_name=study_name, **COOLER)
    study = tunad.load_study(storage=shared_storage, study_name=study_name, sampler=sampler)
    for trial in [study.ask(), *study.ask_batch(29)]:
        study.tell(trial, 0)
    assert {(trial.params["cooling"], len(trial.params)) for trial in study.trials} == {
        ("fins", 1),
        ("liquid", 2),
    }


@pytest.mark.parametrize("is_parent_first", [True, False])
def test_a_request_for_an_inactive_parameter_warns_and_records_nothing(is_parent_first):
    def objective(trial):
        if is_parent_first:
            trial.suggest_categorical("cooling", ["fins", "liquid"])
        flow = trial.suggest_float("flow", 0.1, 10, log=True)
        trial.suggest_categorical("cooling", ["fins", "liquid"])
        return flow

    study = tunad.create_study(sampler=tunad.samplers.RandomSampler(seed=0), **COOLER)
    with pytest.warns(UserWarning, match="condition does not hold"):
        study.optimize(objective, n_trials=20)
    for trial in study.trials:
        assert ("flow" in trial.params) == (trial.params["cooling"] == "liquid")
        assert trial.value == trial.params.get("flow", 0.1)


@pytest.mark.parametrize(
    ("arguments", "error", "pattern"),
    [
        ({"parameter_constraints": ["a <= 1"]}, ValueError, "must declare a search space"),
        (MIXTURE | {"parameter_constraints": "a <= 1"}, TypeError, "list of strings"),
        (COOLER | {"conditions": {"flow": {"cooling": "liquid"}}}, TypeError, "list of values"),
    ],
)
def test_invalid_arguments_are_rejected(arguments, error, pattern):
    with pytest.raises(error, match=pattern):
        tunad.create_study(**arguments)
