"""When a running trial's writes become durable, and when invalid ones fail."""

import functools
import math
import multiprocessing
import os
import signal
import time

import pytest

import tunad
from tests.client.helpers import identity_objective, reload_study
from tests.harness.polling import wait_until
from tunad._context import get_context
from tunad.samplers import PartialFixedSampler, RandomSampler, TPESampler
from tunad.trial import TrialState

DEEP_LIST = functools.reduce(lambda inner, _: [inner], range(70), [])


def test_a_retry_reads_the_checkpoint_of_the_killed_attempt(shared_storage):
    def crash(trial):
        trial.report(identity_objective(trial), 0)
        time.sleep(0.1)
        trial.set_user_attr("checkpoint", "epoch-1")
        os.kill(os.getpid(), signal.SIGKILL)

    def run_worker():
        os.environ["TUNAD_LEASE_SECONDS"] = "1"
        study.optimize(crash, n_trials=1)

    def resume(trial):
        checkpoints.append(trial.study.trials[trial.retry_of].user_attrs["checkpoint"])
        return identity_objective(trial)

    study, checkpoints = tunad.create_study(storage=shared_storage), []
    worker = multiprocessing.get_context("fork").Process(target=run_worker)
    worker.start()
    worker.join()
    wait_until(lambda: study.trials[0].failure == "lost")
    study.optimize(resume, n_trials=1)
    assert checkpoints == ["epoch-1"]
    assert study.ask().retry_of is None


def test_an_early_attribute_is_stored_long_before_the_lease_is_renewed(server, monkeypatch):
    def objective(trial):
        trial.set_user_attr("directory", "run-0")
        wait_until(lambda: observer.trials[0].user_attrs == {"directory": "run-0"})
        return 0.0

    monkeypatch.setenv("TUNAD_LEASE_SECONDS", "3600")
    study = tunad.create_study(storage=server.url)
    observer = reload_study(study)
    study.optimize(objective, n_trials=1)
    assert study.best_value == 0


INVALID_WRITES = {
    "surrogate in an attribute": lambda t: t.set_user_attr("a", {"file": ["\udc80"]}),
    "surrogate in an attribute key": lambda t: t.set_user_attr("\udc80", 1),
    "deep attribute": lambda t: t.set_user_attr("a", DEEP_LIST),
    "attribute over the limit": lambda t: t.set_user_attr("a", "x" * 5_000_000),
    "attribute over the request limit": lambda t: t.set_user_attr("a", "x" * 17_000_000),
    "NaN constraint": lambda t: t.set_constraint("c", math.nan),
    "surrogate in a constraint name": lambda t: t.set_constraint("\udc80", 0),
    "long constraint name": lambda t: t.set_constraint("c" * 3000, 0),
    "long parameter name": lambda t: t.suggest_int("n" * 3000, 1, 1),
    "surrogate in a choice": lambda t: t.suggest_categorical("c", ["\udc80"]),
    "surrogate in a nested choice": lambda t: t.suggest_categorical("c", [("\udc80",)]),
    "space over the limit": lambda t: t.suggest_categorical("c", ["x" * 9_000_000]),
}


@pytest.mark.parametrize("case", INVALID_WRITES)
def test_an_invalid_write_fails_at_its_call_and_the_value_is_stored(case, shared_storage):
    def objective(trial):
        x = identity_objective(trial)
        with pytest.raises(ValueError):
            INVALID_WRITES[case](trial)
        return x

    study = tunad.create_study(storage=shared_storage)
    study.optimize(objective, n_trials=1)
    trial = study.best_trial
    assert (trial.params, trial.user_attrs, trial.constraints) == ({"x": trial.value}, {}, {})


def test_large_spaces_and_attributes_are_stored(server):
    def objective(trial):
        trial.set_user_attr("log", "λ" * 1_000_000)
        return sum(len(trial.suggest_categorical(name, paths)) for name in "ab")

    paths = [f"/data/simulations/meshes/{index:020}.msh" for index in range(20_000)]
    sampler = PartialFixedSampler({"a": paths[0]}, RandomSampler())
    study = tunad.create_study(storage=server.url, sampler=sampler)
    study.optimize(objective, n_trials=1)
    assert study.best_value == 2 * len(paths[0])
    assert len(study.best_trial.user_attrs["log"]) == 1_000_000


@pytest.mark.parametrize(
    ("options", "failure"),
    [
        ({"constraints": ["never set"]}, "interrupted"),
        ({"sampler": TPESampler(constraints_func=lambda trial: [math.nan])}, "error"),
    ],
)
def test_a_value_without_valid_constraints_is_stored_but_is_never_best(options, failure, storage):
    study = tunad.create_study(storage=storage, **options)
    with pytest.raises(ValueError):
        study.optimize(identity_objective, n_trials=3)
    (trial,) = study.trials
    assert (trial.state, trial.failure, trial.value) == (
        TrialState.FAIL,
        failure,
        trial.params["x"],
    )
    assert study.best_trials == []
    study.add_trial(trial)
    assert study.trials[1].value == trial.value


def test_a_first_trial_with_many_parameters_is_not_rewritten_for_each(storage, study_name):
    study = tunad.create_study(storage=storage, study_name=study_name)
    study.optimize(lambda t: sum(t.suggest_float(f"x{i}", 0, 1) for i in range(400)), n_trials=1)
    (trial,) = study.trials
    assert len(set(trial.params.values())) == 400 and trial.value == sum(trial.params.values())
    assert get_context(study).fetch_study().revision < 100
