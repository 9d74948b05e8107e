"""The RPCs, errors and threads of `optimize`."""

import gc
import os
import pickle
import subprocess
import sys
import threading
import weakref

import pytest

import tunad
from tunad.distributions import FloatDistribution
from tunad.samplers import NSGAIISampler, TPESampler
from tunad.trial import TrialState


def mixed_objective(trial):
    x = trial.suggest_float("x", -1, 1)
    trial.set_constraint("c", -x)
    trial.set_user_attr("x", x)
    if trial.suggest_categorical("kind", ["a", "b"]) == "a":
        x += trial.suggest_int("n", 1, 50, log=True) / 50
    return x


def test_optimize_sends_one_rpc_per_trial(storage, calls, monkeypatch):
    def objective(trial):
        trial.set_user_attr("a", trial.suggest_categorical("c", [(1,), None]))
        trial.set_constraint("c", trial.suggest_int("n", 0, 9) - 5)
        return trial.suggest_float("x", 0, 1, step=0.01)

    study = tunad.create_study(storage=storage)
    # On a loaded machine, a trial could run long enough to store its attribute at once.
    monkeypatch.setattr("tunad._rpc.write_buffer._MAX_DEFERRAL_SECONDS", 3600)
    study.optimize(objective, n_trials=1)
    calls.clear()
    study.optimize(objective, n_trials=20)
    assert calls == ["Ask"] + ["Tell"] * 20
    assert [trial.state for trial in study.trials] == [TrialState.COMPLETE] * 21


@pytest.mark.parametrize("kind", [TPESampler, NSGAIISampler])
def test_a_seeded_run_is_identical_for_optimize_and_ask_tell(kind, storage):
    def run(storage, driver):
        study = tunad.create_study(storage=storage, sampler=kind(seed=7))
        driver(study)
        return [(trial.params, trial.value, trial.user_attrs) for trial in study.trials]

    def run_ask_tell(study):
        for _ in range(70):
            trial = study.ask()
            value = mixed_objective(trial)
            study.tell(trial.number, value)

    expected = run(None, lambda study: study.optimize(mixed_objective, 70))
    assert (
        run(storage, lambda s: s.optimize(mixed_objective, 70, callbacks=[lambda *_: None]))
        == expected
    )
    assert run(storage, run_ask_tell) == expected


def test_unused_proposals_are_not_stored(storage):
    study = tunad.create_study(storage=storage, search_space={"x": FloatDistribution(0, 1)})
    study.optimize(lambda trial: 0.0, n_trials=2)
    study.optimize(mixed_objective, n_trials=9)
    assert [trial.params for trial in study.trials[:2]] == [{}, {}]
    assert all(("n" in t.params) == (t.params["kind"] == "a") for t in study.trials[2:])


def test_another_study_object_can_tell_an_asked_trial(storage):
    study = tunad.create_study(storage=storage)
    study.optimize(mixed_objective, n_trials=3)
    trial = study.ask()
    x = trial.suggest_float("x", -1, 1)
    trial.set_constraint("c", -1)
    trial.set_user_attr("a", 1)
    other = tunad.load_study(study_name=study.study_name, storage=study._storage)
    assert other.trials[3].params == {"x": x}
    stored = other.tell(trial.number, 0.0)
    assert (stored.params, stored.constraints, stored.user_attrs) == ({"x": x}, {"c": -1}, {"a": 1})


def test_a_trial_finished_by_another_client_does_not_stop_optimize(capsys):
    def objective(trial):
        if trial.number == 1:
            trial.study.tell(trial.number, state=TrialState.FAIL)
        return 4.5

    study = tunad.create_study()
    study.optimize(objective, n_trials=3)
    assert [trial.value for trial in study.trials] == [4.5, None, 4.5]
    assert "[4.5] are not stored" in capsys.readouterr().err


def test_any_exception_message_can_be_stored(storage):
    class UnencodableError(Exception):
        def __repr__(self):
            return "half \udc80 nul \0" + "x" * 10**5

    def objective(trial):
        raise UnencodableError

    study = tunad.create_study(storage=storage)
    study.optimize(objective, n_trials=1, catch=UnencodableError)
    assert study.trials[0].failure_message.startswith("half")


def test_max_trials_can_be_increased(storage):
    study = tunad.create_study(storage=storage, max_trials=2)
    trials = study.ask_batch(5)
    assert len(trials) == 2
    with pytest.raises(tunad.exceptions.StudyExhaustedError):
        study.ask()
    study.tell_batch(trials, [0, 0])
    study.max_trials += 3
    study.optimize(mixed_objective, n_jobs=2)
    assert len(study.trials) == 5


def test_an_error_in_one_thread_stops_all_threads():
    study = tunad.create_study()
    with pytest.raises(ZeroDivisionError):
        study.optimize(lambda trial: 1 / (trial.number - 20), n_jobs=4)
    assert all(trial.state.is_finished() for trial in study.trials)


@pytest.mark.parametrize("exception_type", [MemoryError, tunad.TrialPruned])
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_gc_after_trial_frees_the_locals_of_a_trial_that_raised(exception_type, n_jobs):
    class Model:
        def __init__(self):
            self.cycle = self

    def objective(trial):
        if previous_model := getattr(thread_state, "model", None):
            were_freed.append(previous_model() is None)
        model = Model()
        thread_state.model = weakref.ref(model)
        raise exception_type

    thread_state, were_freed = threading.local(), []
    # pytest's log capture would keep each exception.
    tunad.logging.set_verbosity(tunad.logging.ERROR)
    study = tunad.create_study()
    # Only the explicit collections may free the models.
    gc.disable()
    try:
        study.optimize(objective, 4, n_jobs=n_jobs, catch=MemoryError, gc_after_trial=True)
    finally:
        gc.enable()
    assert len(were_freed) >= 2 and all(were_freed)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("sampler_name", ["TPESampler", "NSGAIISampler", "NSGAIIISampler"])
def test_constraints_func_may_fail_on_a_pruned_trial(sampler_name):
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        if trial.number % 2:
            raise tunad.TrialPruned
        trial.set_user_attr("excess", -x)
        return x

    sampler_type = getattr(tunad.samplers, sampler_name)
    sampler = sampler_type(constraints_func=lambda trial: [trial.user_attrs["excess"]])
    study = tunad.create_study(sampler=sampler)
    study.optimize(objective, n_trials=3)
    study.tell(study.ask(), state=TrialState.PRUNED)
    assert [trial.state for trial in study.trials] == [TrialState.COMPLETE, TrialState.PRUNED] * 2
    assert [len(trial.constraints) for trial in study.trials] == [1, 0] * 2


@pytest.mark.parametrize("mode", ["fork", "pickle"])
def test_writes_from_another_process_are_stored(mode, server):
    def objective(trial):
        trial.suggest_float("x", 0, 1)
        if mode == "pickle":
            pickle.loads(pickle.dumps(trial)).set_user_attr("from", "copy")
        elif child := os.fork():
            os.waitpid(child, 0)
        else:
            try:
                trial.set_user_attr("from", "copy")
            finally:
                os._exit(0)
        return 0.0

    study = tunad.create_study(storage=server.url)
    study.optimize(objective, n_trials=3)
    assert [(t.user_attrs, list(t.params)) for t in study.trials] == [({"from": "copy"}, ["x"])] * 3


def test_optimize_leaks_no_thread(server):
    study = tunad.create_study(storage=server.url)
    study.optimize(mixed_objective, n_trials=4, n_jobs=2)
    for thread in threading.enumerate():
        if thread.name.startswith(("tunad-heartbeat", "tunad-optimize")):
            thread.join(10)
            assert not thread.is_alive()


def test_import_does_not_load_large_dependencies():
    code = "import sys, tunad; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"grpc", "numpy", "optuna", "sqlalchemy", "tqdm", "tunad_server"} & set(loaded)
