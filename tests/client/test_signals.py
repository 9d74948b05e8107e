"""Exceptions from signal handlers, at any point of a worker's loop."""

import gc
import os
import random
import signal
import subprocess
import sys
import threading
import time

import pytest

import tunad
from tests.client.helpers import identity_objective
from tunad._signals import run_critical, run_interruptible
from tunad.trial import TrialState


@pytest.fixture
def install_handler():
    previous = {}

    def install(number, handler):
        previous.setdefault(number, signal.signal(number, handler))

    yield install
    for number, handler in previous.items():
        signal.signal(number, handler)


def create_signal_timer(delay, number):
    return threading.Timer(delay, os.kill, (os.getpid(), number))


def exit_process(*_):
    sys.exit(143)


def test_handlers_run_in_order_after_the_outermost_critical_section(install_handler):
    def raise_signals():
        for number in (signal.SIGUSR2, signal.SIGUSR1, signal.SIGUSR2):
            run_critical(signal.raise_signal, number)
        events.append("section ended")

    def handle(number, _):
        events.append(number)
        raise LookupError

    events = []
    install_handler(signal.SIGUSR1, handle)
    install_handler(signal.SIGUSR2, handle)
    with pytest.raises(LookupError):
        run_critical(raise_signals)
    assert events == ["section ended", signal.SIGUSR2, signal.SIGUSR1]
    assert signal.getsignal(signal.SIGUSR1) is handle


def test_a_handler_installed_by_the_objective_is_deferred(install_handler):
    def run_section():
        run_interruptible(install_handler, signal.SIGUSR1, lambda *_: events.append("handler"))
        signal.raise_signal(signal.SIGUSR1)
        events.append("section ended")

    events = []
    run_critical(run_section)
    assert events == ["section ended", "handler"]


def test_a_critical_section_that_hangs_is_interrupted(install_handler):
    def hang():
        signal.raise_signal(signal.SIGUSR1)
        while True:
            time.sleep(0.01)

    install_handler(signal.SIGUSR1, exit_process)
    with pytest.raises(SystemExit):
        run_critical(hang)


@pytest.mark.parametrize(
    ("number", "handler", "exception_type"),
    [
        (signal.SIGINT, signal.default_int_handler, KeyboardInterrupt),
        (signal.SIGTERM, exit_process, SystemExit),
    ],
)
def test_a_signal_at_any_time_loses_no_result(
    number, handler, exception_type, storage, install_handler
):
    def objective(trial):
        x = identity_objective(trial)
        if not evaluated:
            timer.start()
        # Python runs no handler between this assignment and the return.
        evaluated[trial.number] = x
        return x

    rng = random.Random(0)
    install_handler(number, handler)
    for _ in range(25):
        study, evaluated = tunad.create_study(storage=storage), {}
        timer = create_signal_timer(rng.uniform(0, 0.02), number)
        with pytest.raises(exception_type):
            study.optimize(objective)
        assert signal.getsignal(number) is handler
        trials = study.trials
        assert [trial.value for trial in trials[: len(evaluated)]] == list(evaluated.values())
        assert [trial.failure for trial in trials[len(evaluated) :]] in ([], ["interrupted"])


@pytest.mark.parametrize("exception_type", [TimeoutError, tunad.TrialPruned])
def test_an_exception_from_an_alarm_during_report_propagates_unchanged(
    exception_type, storage, install_handler, request
):
    def raise_exception(*_):
        raised.append(exception_type())
        raise raised[-1]

    def objective(trial):
        identity_objective(trial)
        install_handler(signal.SIGALRM, raise_exception)
        try:
            create_signal_timer(rng.uniform(0, 0.005), signal.SIGALRM).start()
            for step in range(100_000):
                trial.report(0.0, step)
        except BaseException as error:
            caught.append(error)
            raise

    # Python discards an exception that a handler raises inside a garbage collection's callbacks.
    gc.disable()
    request.addfinalizer(gc.enable)
    rng, raised, caught = random.Random(0), [], []
    study = tunad.create_study(storage=storage)
    study.optimize(objective, n_trials=20, catch=TimeoutError)
    assert caught == raised
    expected_state = TrialState.FAIL if exception_type is TimeoutError else TrialState.PRUNED
    assert [trial.state for trial in study.trials] == [expected_state] * 20


@pytest.mark.parametrize("stage", ["before", "after"])
@pytest.mark.parametrize("call_index", [0, 3])
def test_an_exception_inside_an_rpc_loses_no_result(stage, call_index, monkeypatch):
    study, evaluated = tunad.create_study(), []
    attempt, counter = study._context.connection._attempt, iter(range(99))

    def attempt_with_interrupt(*arguments):
        should_interrupt = next(counter) == call_index
        if should_interrupt and stage == "before":
            raise KeyboardInterrupt
        response = attempt(*arguments)
        if should_interrupt:
            raise KeyboardInterrupt
        return response

    monkeypatch.setattr(study._context.connection, "_attempt", attempt_with_interrupt)
    with pytest.raises(KeyboardInterrupt):
        study.optimize(lambda trial: evaluated.append(1.0) or 1.0)
    assert [trial.value for trial in study.trials] == [*evaluated, None]
    assert study.trials[-1].failure == "interrupted"


@pytest.mark.parametrize(
    ("number", "n_jobs", "signal_count"),
    [(signal.SIGINT, 1, 1), (signal.SIGINT, 2, 2), (signal.SIGTERM, 1, 1)],
)
def test_a_signal_ends_the_process_and_interrupts_its_trials(
    number, n_jobs, signal_count, server, study_name
):
    code = f"""if True:
        import os, signal, sys, time, tunad
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
        def objective(trial):
            trial.suggest_float("x", 0, 1)
            os.write(1, b"evaluating\\n")
            time.sleep(60)
        study = tunad.create_study(study_name={study_name!r}, storage={server.url!r})
        try:
            study.optimize(objective, n_jobs={n_jobs})
        except KeyboardInterrupt:
            os._exit(130)
    """
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as worker:
        for _ in range(n_jobs):
            worker.stdout.readline()
        for _ in range(signal_count):
            time.sleep(0.3)
            worker.send_signal(number)
        assert worker.wait() == 128 + number
    trials = tunad.load_study(study_name=study_name, storage=server.url).trials
    assert [(t.failure, list(t.params)) for t in trials] == [("interrupted", ["x"])] * n_jobs
