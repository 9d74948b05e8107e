"""Constraints, results and the best trials."""

import gc
import logging
import math
import struct
import sys

import pytest

import tunad
from tunad.distributions import FloatDistribution
from tunad.trial import TrialState


@pytest.fixture
def log():
    """The client's log lines."""
    lines, handler = [], logging.Handler()
    handler.emit = lambda record: lines.append(record.getMessage())
    tunad.logging.set_verbosity(tunad.logging.INFO)
    tunad.logging.get_logger("tunad").addHandler(handler)
    yield lines
    tunad.logging.get_logger("tunad").removeHandler(handler)


def create_replay_objective(*results):
    def objective(trial):
        value, constraint = results[trial.number]
        trial.suggest_int("n", trial.number, trial.number)
        trial.set_constraint("c", constraint)
        return value

    return objective


def test_every_best_trial_view_selects_the_feasible_trial(storage, study_name, log, capsys):
    study = tunad.create_study(storage=storage, study_name=study_name)
    study.optimize(create_replay_objective((1, 3), (2, -1)), n_trials=2, show_progress_bar=True)
    assert (study.best_trial.number, study.best_value, study.best_params) == (1, 2, {"n": 1})
    assert [trial.number for trial in study.best_trials] == [1]
    assert study.least_violating_trial is None
    summaries = tunad.get_all_study_summaries(study._storage)
    assert [s.best_trial.number for s in summaries if s.study_name == study_name] == [1]
    assert "infeasible" in log[-2] and "Best" not in log[-2]
    assert "Best is trial 1 with value: 2.0" in log[-1]
    bar = capsys.readouterr().err
    assert "Best trial: 1." in bar and "Best trial: 0." not in bar


def test_best_trial_raises_while_no_trial_is_feasible(storage):
    study = tunad.create_study(storage=storage)
    assert study.least_violating_trial is None
    study.optimize(create_replay_objective((1, 3), (2, 0.5), (0, 4)), n_trials=3)
    with pytest.raises(ValueError, match=r"Trial 1 violates least, by 0\.5"):
        _ = study.best_value
    assert study.best_trials == []
    assert (study.least_violating_trial.number, study.least_violating_trial.violation) == (1, 0.5)


def test_declared_constraints_are_all_required(storage):
    study = tunad.create_study(storage=storage, constraints=["a", "b"])
    trial = study.ask()
    for invalid in ({"a": 0}, [0, 0, 0], {"a": 0, "b": 0, "c": 0}):
        with pytest.raises(ValueError, match="constraint"):
            study.tell(trial, 1, constraints=invalid)
        assert study.trials[0].state == TrialState.RUNNING
    assert study.tell(trial, 1, constraints=[-1, 0]).constraints == {"a": -1, "b": 0}

    with pytest.raises(ValueError, match="lacks"):
        study.optimize(lambda trial: trial.set_constraint("a", 0) or 1.0, n_trials=5)
    with pytest.raises(ValueError, match="not among"):
        study.optimize(lambda trial: trial.set_constraint("c", 0) or 1.0, n_trials=5)
    assert [trial.state for trial in study.trials[1:]] == [TrialState.FAIL] * 2


def test_undeclared_names_may_be_absent_but_vectors_must_agree(storage):
    study = tunad.create_study(storage=storage)
    study.tell(study.ask(), 2, constraints={"a": -1, "b": -1})
    study.tell(study.ask(), 1, constraints={"a": -1})
    assert study.best_value == 1
    assert study.tell(study.ask(), 3, constraints=(0, 1)).constraints == {"0": 0, "1": 1}
    with pytest.raises(ValueError, match="3 given"):
        study.tell(study.ask(), 3, constraints=[0, 0, 0])


def test_nan_is_rejected_or_fails_the_trial_and_infinity_is_stored(storage):
    study = tunad.create_study(storage=storage)
    trial = study.ask()
    with pytest.raises(ValueError, match="NaN"):
        study.tell(trial, 1, constraints={"c": math.nan})
    assert study.tell(trial, 1, constraints={"c": math.inf}).constraints == {"c": math.inf}
    study.optimize(lambda trial: math.nan, n_trials=1)
    failed = study.trials[1]
    assert (failed.state, failed.failure) == (TrialState.FAIL, "error")
    assert "NaN" in failed.failure_message


def test_a_trial_fails_if_constraints_func_raises():
    study = tunad.create_study(sampler=tunad.samplers.TPESampler(constraints_func=lambda t: [t.x]))
    with pytest.raises(AttributeError):
        study.optimize(lambda trial: 1.0, n_trials=2)
    assert [trial.state for trial in study.trials] == [TrialState.FAIL]


def test_a_wrong_value_count_is_rejected(storage):
    study = tunad.create_study(storage=storage, directions=["minimize"] * 2)
    trial = study.ask()
    with pytest.raises(ValueError, match="2 objective"):
        study.tell(trial, 1.0)
    assert study.tell(trial, [1.0, 2.0]).state == TrialState.COMPLETE
    study.optimize(lambda trial: 1.0, n_trials=1)
    assert study.trials[1].state == TrialState.FAIL


@pytest.mark.filterwarnings("error")
def test_infeasible_with_no_value_guides_the_sampler(storage):
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        trial.set_constraint("c", 0.97 - x)
        return None if x < 0.97 else x

    study = tunad.create_study(storage=storage, sampler=tunad.samplers.TPESampler(seed=1))
    stored = study.tell(study.ask(), constraints={"c": 5})
    assert (stored.state, stored.failure, stored.values) == (TrialState.FAIL, "infeasible", None)
    study.optimize(objective, n_trials=50)
    assert {trial.failure for trial in study.trials} == {"infeasible", None}
    assert sum(trial.violation < 0.1 for trial in study.trials[31:]) >= 12


@pytest.mark.parametrize("seed", range(3))
def test_the_sampler_avoids_a_failing_region(seed):
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        if x < 0.3:
            raise RuntimeError("crash")
        return x

    study = tunad.create_study(sampler=tunad.samplers.TPESampler(seed=seed))
    study.optimize(objective, n_trials=80, catch=RuntimeError)
    assert sum(trial.state == TrialState.FAIL for trial in study.trials[40:]) < 20


def test_floats_are_bit_exact_after_a_restart(database_url):
    values = [math.inf, -math.inf, 5e-324, sys.float_info.max, 0.1 + 0.2, -0.0]
    study = tunad.create_study(storage=database_url, study_name="bits")
    for value in values:
        study.tell(study.ask(), value, constraints={"c": value})
    study._context.connection.close()
    trials = tunad.load_study(study_name="bits", storage=database_url).trials
    for read in ([t.value for t in trials], [t.constraints["c"] for t in trials]):
        assert struct.pack("6d", *read) == struct.pack("6d", *values)


def test_an_excluded_trial_affects_neither_sampling_nor_the_best_trial(storage):
    space = {"x": FloatDistribution(0, 1)}
    sampler = tunad.samplers.TPESampler(seed=0)
    study = tunad.create_study(storage=storage, sampler=sampler, search_space=space)
    study.add_trial(tunad.create_trial(value=-1e9, params={"x": 0.99}, distributions=space))
    assert study.trials[0] == study.best_trial
    study.exclude_trial(0)
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=40)
    assert 0 <= study.best_value < 0.05
    assert sum(trial.value < 0.3 for trial in study.trials[21:]) >= 10
    assert (study.trials[0].excluded, study.trials[0].value) == (True, -1e9)
    study.exclude_trial(study.trials[0], excluded=False)
    assert study.best_trial.number == 0


def test_tell_batch_is_atomic(storage, calls):
    study = tunad.create_study(storage=storage, search_space={"x": FloatDistribution(0, 1)})
    calls.clear()
    trials = study.ask_batch(3)
    assert calls == ["Ask"]
    xs = [trial.params["x"] for trial in trials]
    assert [trial.suggest_float("x", 0, 1) for trial in trials] == xs
    with pytest.raises(ValueError, match="no trial"):
        study.tell_batch([*trials, 99], [*xs, 0])
    calls.clear()
    with pytest.raises(ValueError, match="one entry for each"):
        study.tell_batch(trials, xs[:2])
    states = study.tell_batch(
        [trials[0], 1, trials[2]],
        [xs[0], None, None],
        [None, TrialState.PRUNED, None],
        constraints=[[-1], None, [2]],
    )
    assert states == [TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL]
    assert calls == ["Tell"]
    assert [trial.params["x"] for trial in study.trials] == xs


def test_a_trial_of_another_study_is_rejected():
    one, other = tunad.create_study(), tunad.create_study()
    other.ask()
    with pytest.raises(ValueError, match="does not belong"):
        other.tell(one.ask(), 1.0)


@pytest.mark.parametrize("is_enabled", [True, False])
def test_reading_many_trials_preserves_the_state_of_the_garbage_collector(is_enabled):
    study = tunad.create_study()
    study.add_trials([tunad.trial.create_trial(value=0.0)] * 1500)
    try:
        (gc.enable if is_enabled else gc.disable)()
        assert (len(study.trials), gc.isenabled()) == (1500, is_enabled)
    finally:
        gc.enable()
