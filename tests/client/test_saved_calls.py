"""Calls that the client skips, and that no reader may miss."""

import multiprocessing
import pickle

import pytest

import tunad
from tests.client.helpers import reload_study
from tests.harness.polling import wait_until
from tunad._rpc import deferred_writes
from tunad._rpc.stream import TellStream, close_all_streams
from tunad.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from tunad.pruners import MedianPruner, NopPruner, ThresholdPruner
from tunad.storages import InMemoryStorage
from tunad.trial import TrialState


@pytest.fixture
def no_timer(monkeypatch):
    monkeypatch.setattr(deferred_writes, "_MAX_DELAY_SECONDS", 3600)
    monkeypatch.setattr(deferred_writes.DeferredWrites, "_start_timer", lambda *_: None)


def suggest_params(trial, names="abc"):
    return {name: trial.suggest_float(name, 0, 1) for name in names}


def create_looping_study(storage, study_name):
    """Return a study that has told a trial of its own, so that its proposals have a, b and c."""
    study = tunad.create_study(storage=storage, study_name=study_name)
    suggest_params(trial := study.ask())
    study.tell(trial, 0.0)
    return study


def call_in_process(function):
    process = multiprocessing.get_context("fork").Process(target=function)
    process.start()
    process.join()
    assert process.exitcode == 0


def test_a_manual_trial_takes_two_calls(storage, study_name, calls, no_timer):
    study = create_looping_study(storage, study_name)
    for names in ("abc", "ca", ""):
        calls.clear()
        params = suggest_params(trial := study.ask(), names)
        assert study.tell(trial, 1.0).params == params
        assert calls == ["Ask", "Tell"]


def test_a_study_that_only_asks_stores_each_suggestion(shared_storage, study_name, calls):
    study = reload_study(create_looping_study(shared_storage, study_name))
    calls.clear()
    suggest_params(study.ask())
    assert calls == ["Ask", *["UpdateTrial"] * 3]


def test_each_suggestion_renews_a_lease(shared_storage, study_name, calls):
    study = create_looping_study(shared_storage, study_name)
    calls.clear()
    suggest_params(study.ask(lease_seconds=3600))
    assert calls == ["Ask", *["UpdateTrial"] * 3]


@pytest.mark.parametrize("hand_over", [lambda trial: trial.number, pickle.dumps])
def test_a_handover_stores_earlier_and_later_suggestions(
    hand_over, shared_storage, study_name, calls, no_timer
):
    study = create_looping_study(shared_storage, study_name)
    calls.clear()
    params = suggest_params(trial := study.ask(), "b")
    hand_over(trial)
    assert calls == ["Ask", "UpdateTrial"]
    params |= suggest_params(trial, "a")
    assert calls == ["Ask", "UpdateTrial", "UpdateTrial"]
    call_in_process(lambda: reload_study(study).tell(1, 1.0))
    assert study.trials[1].params == params


def test_another_study_object_tells_only_the_suggested_params(storage, study_name, no_timer):
    storage = storage or InMemoryStorage()
    study = create_looping_study(storage, study_name)
    other = tunad.load_study(storage=storage, study_name=study_name)
    params = suggest_params(study.ask(), "ab")
    assert other.tell(1, 1.0).params == params


def test_suggestions_survive_a_rejected_tell(storage, study_name, no_timer):
    study = create_looping_study(storage, study_name)
    params = suggest_params(trial := study.ask(), "ab")
    with pytest.raises(ValueError, match="constraint"):
        study.tell(trial, 1.0, constraints={"c" * 3000: 0})
    assert study.trials[1].params == params


def test_suggestions_are_stored_without_another_call(shared_storage, study_name, monkeypatch):
    def wait_for_params():
        # The inherited writes would otherwise be sent by this process.
        monkeypatch.setattr(deferred_writes.DeferredWrites, "flush", lambda *_, **__: None)
        wait_until(lambda: reload_study(study).trials[1].params == params)

    study = create_looping_study(shared_storage, study_name)
    params = suggest_params(study.ask(), "ab")
    call_in_process(wait_for_params)


def test_suggestions_are_stored_before_the_process_exits(shared_storage, study_name):
    call_in_process(
        lambda: suggest_params(create_looping_study(shared_storage, study_name).ask(), "ab")
    )
    study = tunad.load_study(storage=shared_storage, study_name=study_name)
    assert list(study.tell(1, 1.0).params) == ["a", "b"]


@pytest.mark.parametrize("pruner", [None, NopPruner(), MedianPruner()])
def test_reports_in_memory_are_batched_while_the_pruner_is_inactive(pruner, calls, no_timer):
    def objective(trial):
        for step in range(100):
            trial.report(step / 2, step)
            assert not trial.should_prune()
            if step == 49:
                assert len(observer.trials[0].intermediate_values) == 50
                assert len(pickle.loads(pickle.dumps(study)).trials[0].intermediate_values) == 50
        return 0.0

    study = tunad.create_study(storage=(storage := InMemoryStorage()), pruner=pruner)
    observer = tunad.load_study(storage=storage, study_name=study.study_name)
    study.optimize(objective, n_trials=1)
    assert calls.count("Report") == 2
    assert observer.trials[0].intermediate_values == {step: step / 2 for step in range(100)}


def test_a_report_is_pruned_as_soon_as_the_pruner_is_active(no_timer):
    study = tunad.create_study(pruner=MedianPruner(n_startup_trials=1))
    good, bad = study.ask_batch(2)
    for step in range(9):
        good.report(0.0, step)
    for step in range(3):
        bad.report(1.0, step)
    assert not bad.should_prune()
    study.tell(good, 0.0)
    bad.report(1.0, 3)
    assert bad.should_prune()


def test_an_assigned_pruner_sees_the_next_report(no_timer):
    study = tunad.create_study(pruner=NopPruner())
    (trial := study.ask()).report(1.0, 0)
    study.pruner = ThresholdPruner(upper=0)
    trial.report(1.0, 1)
    assert trial.should_prune()


def test_an_invalid_report_fails_at_its_call_in_a_batch(no_timer):
    study = tunad.create_study(directions=["minimize"] * 2)
    (trial := study.ask()).report([0, 0], 0)
    for values, step in (([1, 2, 3], 1), ([1, 2], 2**63)):
        with pytest.raises(ValueError):
            trial.report(values, step)
    trial.report([1, 1], 1)
    assert study.tell(trial, [0, 0]).intermediate_values == {0: [0, 0], 1: [1, 1]}


def test_every_report_to_a_database_is_a_call(shared_storage, study_name, calls):
    trial = tunad.create_study(storage=shared_storage, study_name=study_name).ask()
    for step in range(5):
        trial.report(0.0, step)
    assert calls.count("Report") == 5


class FixedSampler(tunad.samplers.BaseSampler):
    """Returns `params` jointly, and a distribution's upper bound or last choice otherwise."""

    def __init__(self, space, params):
        self.space, self.params, self.histories = space, params, []

    def infer_relative_search_space(self, study, trial):
        self.histories.append([(t.state, t.value) for t in study.get_trials(deepcopy=False)])
        return self.space

    def sample_relative(self, study, trial, search_space):
        return self.params

    def sample_independent(self, study, trial, name, distribution):
        return distribution.choices[-1] if hasattr(distribution, "choices") else distribution.high


def test_a_custom_sampler_in_memory_reads_the_history_without_a_call(calls, monkeypatch):
    def objective(trial):
        trial.suggest_float("x", 0, 1)
        if trial.number == 5:
            study.add_trial(tunad.trial.create_trial(value=6.0))
        return float(trial.number)

    monkeypatch.setattr("tunad_server.embedded._SWEEP_INTERVAL_SECONDS", 3600)
    sampler = FixedSampler({"x": FloatDistribution(0, 1)}, {"x": 0.5})
    study = tunad.create_study(sampler=sampler)
    study.optimize(objective, n_trials=9)
    assert (calls.count("Ask"), calls.count("Tell"), calls.count("ListTrials")) == (1, 9, 2)
    assert sampler.histories == [
        [*((TrialState.COMPLETE, value) for value in range(number)), (TrialState.RUNNING, None)]
        for number in (*range(6), *range(7, 10))
    ]


@pytest.mark.parametrize(
    ("name", "distribution", "sampled", "expected"),
    [
        ("x", FloatDistribution(0, 1), 0.25, 0.25),
        ("x", FloatDistribution(0, 1), 0, 0.0),
        ("x", FloatDistribution(0, 1), 1.5, 1.0),
        ("x", FloatDistribution(0, 1), float("nan"), 1.0),
        ("x", FloatDistribution(0, 1, step=0.5), 0.25, 1.0),
        ("x", FloatDistribution(0, 1, step=0.5), 0.5, 0.5),
        ("x", IntDistribution(0, 8, step=2), 4, 4),
        ("x", IntDistribution(0, 8, step=2), 3, 8),
        ("x", CategoricalDistribution(["a", "b"]), "a", "a"),
        ("x\n", FloatDistribution(0, 1), 0.25, 0.25),
    ],
)
def test_only_a_valid_relative_value_is_used(name, distribution, sampled, expected, storage):
    def objective(trial):
        trial.suggest_float("first", 0, 1)
        if isinstance(distribution, CategoricalDistribution):
            value = trial.suggest_categorical(name, distribution.choices)
        else:
            suggest = trial.suggest_int if type(expected) is int else trial.suggest_float
            value = suggest(name, distribution.low, distribution.high, step=distribution.step)
        assert (value, type(value)) == (expected, type(expected))
        return 0.0

    space = {"first": FloatDistribution(0, 1), name: distribution}
    sampler = FixedSampler(space, {"first": 0.5, name: sampled})
    study = tunad.create_study(storage=storage, sampler=sampler)
    study.optimize(objective, n_trials=1)
    (trial,) = study.trials
    assert (trial.params, trial.distributions) == ({"first": 0.5, name: expected}, space)


def test_a_range_that_differs_from_the_relative_space_is_stored(storage):
    sampler = FixedSampler(dict.fromkeys("xy", FloatDistribution(0, 1)), {"x": 0.5, "y": 0.5})
    study = tunad.create_study(storage=storage, sampler=sampler)
    study.optimize(lambda t: t.suggest_float("x", 0, 1) + t.suggest_float("y", 0, 2), n_trials=1)
    assert study.trials[0].distributions["y"] == FloatDistribution(0, 2)


@pytest.mark.filterwarnings("ignore:.*out of range")
@pytest.mark.parametrize("size", [3, 2**53 + 1])
def test_packed_trials_equal_unpacked_ones(size, storage):
    def objective(trial):
        trial.suggest_float("rate", 1e-3, 1, log=True)
        trial.suggest_int("size", -5, 5)
        trial.suggest_categorical("flag", [1, 1.0, True, None, "1"])
        trial.suggest_categorical("layers", [(1, 2), {"depth": 3}])
        return 0.0

    study = tunad.create_study(storage=storage)
    study.enqueue_trial({"size": size})
    study.optimize(objective, n_trials=20)
    # GetBestTrials is never packed, and all of the trials tie.
    assert repr(study.trials) == repr(study.best_trials)
    assert study.trials[0].params["size"] == size


def test_a_manual_loop_over_a_stream_raises_the_errors_of_its_asks(server, monkeypatch):
    def record_tell(self, request, timeout):
        requests.append(request)
        return tell(self, request, timeout)

    requests, tell = [], TellStream.tell
    monkeypatch.setattr(TellStream, "tell", record_tell)
    monkeypatch.setattr("tunad._rpc.remote._STREAM_THRESHOLD_SECONDS", 60)
    monkeypatch.setattr("tunad._rpc.stream._IDLE_TIMEOUT_SECONDS", 60)
    study = tunad.create_study(storage=server.url)
    for _ in range(5):
        study.tell(study.ask(), 0.0)
    assert {len(request.results) for request in requests} == {0, 1}
    study.update(paused=True)
    with pytest.raises(tunad.exceptions.StudyPausedError):
        study.ask()
    study.update(paused=False, max_trials=5)
    with pytest.raises(tunad.exceptions.StudyExhaustedError):
        study.ask()
    assert len(study.trials) == 5
    close_all_streams()
