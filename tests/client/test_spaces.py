"""Search spaces, names and attributes."""

import math
import sqlite3
import threading

import numpy as np
import optuna as real_optuna
import pytest

import tunad
from tests.client.helpers import reload_study
from tunad.distributions import CategoricalDistribution


def collect_samples(study, suggest, n_trials):
    observed = []
    study.optimize(lambda trial: observed.append(suggest(trial)) or 0.0, n_trials=n_trials)
    return observed


def test_stepped_floats_have_no_rounding_error(storage):
    study = tunad.create_study(storage=storage)
    with pytest.warns(UserWarning, match=r"ends at 0\.7"):
        observed = collect_samples(
            study, lambda trial: trial.suggest_float("a", 0, 1, step=0.35), 9
        )
    assert set(observed) == {0, 0.35, 0.7}
    study = tunad.create_study(storage=storage)
    observed = collect_samples(study, lambda trial: trial.suggest_float("b", 0.8, 1.0, step=0.1), 9)
    assert set(observed) == {0.8, 0.9, 1.0}


@pytest.mark.parametrize(
    ("suggest", "cause"),
    [
        (lambda t: t.suggest_float("x", 1, 0), "low must not exceed high"),
        (lambda t: t.suggest_float("x", 0, 1, log=True), "low > 0"),
        (lambda t: t.suggest_int("x", 0, 9, log=True), "low >= 1"),
        (lambda t: t.suggest_float("x", 1, 2, log=True, step=0.5), "step"),
        (lambda t: t.suggest_float("x", 0, math.inf), "finite"),
        (lambda t: t.suggest_float("x", math.nan, 1), "finite"),
        (lambda t: t.suggest_int("x", 0, 2**64), r"within 2\*\*53"),
        (lambda t: t.suggest_categorical("x", []), "empty"),
    ],
)
def test_an_invalid_range_is_reported_and_the_study_stays_usable(suggest, cause):
    study = tunad.create_study()
    with pytest.raises(ValueError, match=cause):
        study.optimize(suggest, n_trials=1)
    assert collect_samples(study, lambda trial: trial.suggest_float("x", 2, 2), 3) == [2.0] * 3


def test_a_large_integer_is_exact_or_rejected(storage):
    large, study = 2**53 - 1, tunad.create_study(storage=storage)
    assert (
        collect_samples(study, lambda trial: trial.suggest_int("n", large, large), 3) == [large] * 3
    )
    assert [trial.params for trial in reload_study(study).trials] == [{"n": large}] * 3
    with pytest.raises(ValueError, match=r"2\*\*53"):
        study.ask().suggest_int("n", 2**53 + 1, 2**53 + 1)
    study.enqueue_trial({"n": 2**53 + 1})
    with pytest.warns(UserWarning, match="out of range"):
        assert collect_samples(study, lambda trial: trial.suggest_int("n", 0, 9), 1) == [2**53 + 1]
    assert reload_study(study).trials[-1].params == {"n": 2**53 + 1}


def test_choices_keep_their_type(database_url):
    choices = [1, True, 1.0, None, math.nan, "1"]
    study = tunad.create_study(storage=database_url, study_name="types")
    observed = collect_samples(study, lambda trial: trial.suggest_categorical("c", choices), 6)
    assert sorted(map(repr, observed)) == sorted(map(repr, choices))
    for choice in choices:
        study.enqueue_trial({"c": choice})
    observed += collect_samples(study, lambda trial: trial.suggest_categorical("c", choices), 6)
    assert repr(observed[6:]) == repr(choices)
    study._context.connection.close()
    trials = tunad.load_study(study_name="types", storage=database_url).trials
    assert repr([trial.params["c"] for trial in trials]) == repr(observed)


def test_equal_choices_of_another_type_do_not_match_the_proposal():
    study = tunad.create_study()
    collect_samples(study, lambda trial: trial.suggest_categorical("c", [0, 1]), 4)
    observed = collect_samples(
        study, lambda trial: trial.suggest_categorical("c", [False, True]), 4
    )
    assert {type(value) for value in observed} == {bool}


def test_choices_may_be_added_removed_and_reordered(storage):
    study = tunad.create_study(storage=storage)
    collect_samples(study, lambda trial: trial.suggest_categorical("c", ["a", "b"]), 4)
    before = study.trials
    assert "c" in collect_samples(
        study, lambda trial: trial.suggest_categorical("c", list("abc")), 12
    )
    assert set(
        collect_samples(study, lambda trial: trial.suggest_categorical("c", ["b", "a"]), 6)
    ) <= {*"ab"}
    assert reload_study(study).trials[:4] == before


def test_the_objective_receives_the_original_choice_object(storage):
    choices = [(64, 64), ((1, 2), "x"), [8], {"k": 1}, math.sqrt, dict, np.int64(3), 2**70]
    study = tunad.create_study(storage=storage)
    observed = collect_samples(
        study, lambda trial: trial.suggest_categorical("c", choices), len(choices)
    )
    assert sorted(map(id, observed)) == sorted(map(id, choices))
    assert [trial.params["c"] for trial in study.trials] == observed
    assert {(64, 64), ((1, 2), "x"), "math.sqrt"} <= {
        value
        for trial in reload_study(study).trials
        if not isinstance(value := trial.params["c"], dict)
    }
    for choice in choices:
        study.enqueue_trial({"c": choice})
        assert study.ask({"c": CategoricalDistribution(choices)}).params["c"] == choice


def test_an_enqueued_value_outside_the_range_is_used(storage):
    study = tunad.create_study(storage=storage)
    for _ in range(2):
        study.enqueue_trial({"x": 7})
        with pytest.warns(UserWarning, match="out of range") as caught:
            assert collect_samples(study, lambda trial: trial.suggest_float("x", 0, 1), 1) == [7.0]
        assert caught[0].filename == __file__
    study.enqueue_trial({"x": 7})
    with pytest.warns(UserWarning, match="out of range"):
        assert study.ask({"x": tunad.distributions.FloatDistribution(0, 1)}).params == {"x": 7}
    assert [trial.params for trial in study.trials] == [{"x": 7.0}] * 3


def test_names_with_special_characters_round_trip(database_url):
    names = ["a", "A", "🐟", "n" * 600, "'\"; --", "nul\0"]

    def objective(trial):
        for item in names:
            trial.set_constraint(item, -trial.suggest_float(item, 0, 1))
            trial.set_user_attr(item, item)
            trial.suggest_categorical("c", names)
        return 0.0

    for item in names[:-1]:
        study = tunad.create_study(storage=database_url, study_name=item)
    with pytest.raises(ValueError, match="NUL"):
        tunad.create_study(storage=database_url, study_name=names[-1])
    study.optimize(objective, n_trials=3)
    before = study.trials
    study._context.connection.close()
    assert tunad.get_all_study_names(database_url) == names[:-1]
    assert tunad.load_study(study_name=names[-2], storage=database_url).trials == before
    assert set(before[2].constraints) == set(before[2].user_attrs) == set(names)


def test_numpy_and_non_finite_attributes_round_trip(database_url):
    original = {
        "array": np.eye(2),
        "f": np.float32(0.5),
        "b": np.True_,
        "nan": math.nan,
        "big": 2**70,
    }
    expected = {
        "array": [[1.0, 0.0], [0.0, 1.0]],
        "f": 0.5,
        "b": True,
        "nan": math.nan,
        "big": 2**70,
    }

    def objective(trial):
        for key, value in original.items():
            trial.set_user_attr(key, value)
            trial.study.set_user_attr(key, value)
        with pytest.raises(TypeError, match="'lock'"):
            trial.set_user_attr("lock", threading.Lock())
        with pytest.raises(ValueError, match="limit"):
            trial.set_user_attr("huge", "x" * 2**23)
        return 0.0

    study = tunad.create_study(storage=database_url, study_name="attrs")
    study.optimize(objective, n_trials=1)
    study._context.connection.close()
    study = tunad.load_study(study_name="attrs", storage=database_url)
    assert repr(study.user_attrs) == repr(study.best_trial.user_attrs) == repr(expected)


def test_the_attribute_that_exceeds_the_total_limit_is_rejected_and_the_value_is_stored():
    def objective(trial):
        trial.set_user_attr("large", "x" * (2**22 - 10_000))
        with pytest.raises(ValueError, match="limit"):
            for index in range(3):
                trial.set_user_attr(f"a{index}", "x" * 4000)
        return 1.5

    study = tunad.create_study()
    study.optimize(objective, n_trials=1)
    assert (study.best_value, list(study.best_trial.user_attrs)) == (1.5, ["large", "a0", "a1"])


def test_an_in_memory_study_accepts_any_object_as_an_attribute():
    model, study, observed = object(), tunad.create_study(), []
    study.set_user_attr("model", model)
    study.optimize(
        lambda trial: trial.set_user_attr("model", model) or 0.0,
        n_trials=1,
        callbacks=[lambda study, trial: observed.append(trial.user_attrs["model"])],
    )
    assert (
        observed == [model] == [study.user_attrs["model"]] == [study.best_trial.user_attrs["model"]]
    )


def test_optuna_tables_in_the_same_database_are_unchanged(tmp_path):
    def dump_tables():
        with sqlite3.connect(tmp_path / "both.db") as database:
            return [line for line in database.iterdump() if "tunad_" not in line]

    storage = real_optuna.storages.RDBStorage(f"sqlite:///{tmp_path}/both.db")
    real_optuna.create_study(storage=storage, study_name="old").optimize(lambda t: 1, n_trials=1)
    before = dump_tables()
    with pytest.raises(ValueError, match="tunad import"):
        tunad.load_study(study_name="old", storage=storage.url)
    with pytest.raises(ValueError, match="tunad import"):
        tunad.create_study(study_name="old", storage=storage, load_if_exists=True)
    tunad.create_study(study_name="new", storage=storage).optimize(lambda t: 1, n_trials=1)
    assert tunad.get_all_study_names(storage.url) == ["new"]
    assert [line for line in dump_tables() if "sqlite_sequence" not in line] == before
