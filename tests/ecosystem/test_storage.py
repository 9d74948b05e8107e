"""Cases beyond Optuna's storage suite: constraints, queues, exclusion and shared studies."""

import math
import pickle
import sqlite3
from contextlib import closing
from datetime import datetime

import optuna
import pytest
from optuna.trial import TrialState

import tunad
from tunad.optuna import Storage, conversion, to_optuna


def constrained_objective(trial):
    x = trial.suggest_float("x", -5, 5)
    trial.suggest_categorical("kind", ["a", None, 1.5])
    trial.suggest_int("n", 1, 64, log=True)
    trial.set_constraint("floor", 1 - x)
    trial.set_user_attr("twice", 2 * x)
    for step in range(3):
        trial.report(x * x + 1 / (step + 1), step)
        if trial.should_prune():
            raise optuna.TrialPruned
    return x * x


def get_comparable_fields(trial):
    return {k: v for k, v in vars(trial).items() if "datetime" not in k and k != "_trial_id"}


def test_optuna_study_matches_its_in_memory_storage(storage, study_name):
    studies = []
    for backend in (None, Storage(storage)):
        sampler = optuna.samplers.TPESampler(seed=3)
        study = optuna.create_study(storage=backend, study_name=study_name, sampler=sampler)
        study.enqueue_trial({"x": 0.0, "kind": None}, user_attrs={"why": "baseline"})
        study.optimize(constrained_objective, n_trials=25)
        studies.append(study)
    expected, actual = studies
    assert list(map(get_comparable_fields, actual.trials)) == list(
        map(get_comparable_fields, expected.trials)
    )
    assert {trial.state for trial in actual.trials} == {TrialState.COMPLETE, TrialState.PRUNED}
    client = tunad.load_study(study_name=study_name, storage=actual._storage)
    assert client.best_trial.number == actual.best_trial.number == expected.best_trial.number != 0


def test_a_read_fetches_only_what_changed(monkeypatch):
    study = optuna.create_study(storage=Storage(), sampler=optuna.samplers.RandomSampler())
    study.optimize(constrained_objective, n_trials=20)
    before, decoded = study.get_trials(deepcopy=False), []
    decode = tunad._codec.decode_trial
    monkeypatch.setattr(
        tunad._codec, "decode_trial", lambda m: decoded.append(m.number) or decode(m)
    )
    study.add_trial(before[0])
    after = study.get_trials(deepcopy=False)
    assert decoded == [20]
    assert all(a is b for a, b in zip(before, after, strict=False))


@pytest.mark.parametrize(
    ("attrs", "names", "expected"),
    [
        ({"constraints": (1.0, -2)}, [], {"0": 1.0, "1": -2.0}),
        ({"constraints": [1.0, -2]}, ["b", "a"], {"b": 1.0, "a": -2.0}),
        ({"constraints": [1.0], "constraints:mass": 2.0}, [], {"0": 1.0, "mass": 2.0}),
        ({"constraints": None}, [], {"0": math.inf}),
        ({"constraints": [math.nan]}, [], {"0": math.inf}),
    ],
)
def test_constraint_vector_and_named_constraints_are_converted(attrs, names, expected):
    trial = optuna.trial.create_trial(value=1, system_attrs=attrs | {"other": 1})
    message = conversion.encode_optuna_trial(trial, names)
    assert dict(message.constraints) == expected
    assert message.system_attrs_json == '{"other":1}'


def test_a_vector_of_the_wrong_length_is_rejected():
    study = tunad.create_study(constraints=["a", "b"])
    trial = optuna.trial.create_trial(value=1, system_attrs={"constraints": [0.0]})
    with pytest.raises(ValueError, match=r"\['a', 'b'\], but 1"):
        to_optuna(study).add_trial(trial)
    assert study.trials == []


def test_a_copy_through_optuna_keeps_times_queue_names_and_exclusion(tmp_path):
    study = tunad.create_study(study_name="s", storage=f"sqlite:///{tmp_path / 'a.db'}")
    study.set_metric_names(["loss"])
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=3)
    old = tunad.create_trial(value=9.0)
    old.datetime_start = old.datetime_complete = datetime(2001, 2, 3, 4, 5, 6, 789)
    study.add_trial(old)
    study.exclude_trial(1)
    study.enqueue_trial({"x": 0.25})
    intermediate, target = optuna.storages.InMemoryStorage(), Storage()
    optuna.copy_study(from_study_name="s", from_storage=Storage(study), to_storage=intermediate)
    optuna.copy_study(from_study_name="s", from_storage=intermediate, to_storage=target)
    copied = tunad.load_study(study_name="s", storage=target)
    assert copied.trials == study.trials
    assert [trial.excluded for trial in copied.trials] == [False, True, False, False, False]
    assert copied.metric_names == ["loss"]
    assert copied.ask().suggest_float("x", 0, 1) == 0.25


def test_both_libraries_work_on_one_study(storage, study_name):
    study = tunad.create_study(storage=storage, study_name=study_name, direction="maximize")
    optuna_study = to_optuna(study)
    assert type(optuna_study) is optuna.Study
    assert optuna_study.direction is optuna.study.StudyDirection.MAXIMIZE
    study.enqueue_trial({"x": 4.0})
    optuna_study.optimize(constrained_objective, n_trials=3)
    study.optimize(constrained_objective, n_trials=3)
    asked_trial = study.ask()
    asked_trial.suggest_float("x", -5, 5)
    optuna_study.tell(asked_trial.number, 100.0)
    assert optuna_study.trials[0].params["x"] == 4.0
    assert list(study.best_params) == list(optuna_study.best_params) == ["x"]
    assert [t.params for t in optuna_study.trials] == [t.params for t in study.trials]
    assert pickle.loads(pickle.dumps(optuna_study)).trials == optuna_study.trials


def test_errors_subclass_both_libraries_exceptions():
    storage = Storage()
    optuna.create_study(storage=storage, study_name="")
    for kind in (optuna.exceptions.DuplicatedStudyError, tunad.exceptions.DuplicatedStudyError):
        with pytest.raises(kind):
            storage.create_new_study([optuna.study.StudyDirection.MINIMIZE], "")


def test_distribution_compatibility_is_checked_across_processes(server, study_name):
    optuna.create_study(storage=Storage(server.url), study_name=study_name).ask().suggest_int(
        "x", 0, 3
    )
    trial = optuna.load_study(storage=Storage(server.url), study_name=study_name).ask()
    with pytest.raises(ValueError, match=r"'x'.*differs in kind"):
        trial.suggest_categorical("x", ["a", "b"])


def test_reports_of_several_objectives_are_omitted():
    study = tunad.create_study(directions=["minimize", "minimize"])
    study.ask().report([1.0, 2.0], 0)
    assert to_optuna(study).trials[0].intermediate_values == {}


def copy_database(source_path, target_path):
    with (
        closing(sqlite3.connect(source_path)) as source,
        closing(sqlite3.connect(target_path)) as target,
    ):
        source.backup(target)


def test_a_restored_database_rejects_a_stale_result_and_resets_the_search_space(tmp_path):
    path, backup_path = tmp_path / "study.db", tmp_path / "backup.db"
    study = tunad.create_study(storage=f"sqlite:///{path}", study_name="s")
    study.optimize(lambda t: t.suggest_float("x", 0, 1) + t.suggest_float("y", 0, 1), n_trials=1)
    copy_database(path, backup_path)
    optuna_study = optuna.load_study(study_name="s", storage=Storage(study))
    stale_trial = optuna_study.ask()
    stale_trial.suggest_float("x", 0, 1)
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=2)
    intersection = tunad.search_space.IntersectionSearchSpace()
    assert list(intersection.calculate(study)) == ["x"]

    copy_database(backup_path, path)
    assert study.ask().number == stale_trial.number
    with pytest.raises(KeyError):
        optuna_study.tell(stale_trial, -1.0)
    assert study.trials[1].state == TrialState.RUNNING
    assert list(intersection.calculate(study)) == ["x", "y"]
