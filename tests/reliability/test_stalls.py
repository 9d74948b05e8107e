"""Time in which a renewal could not be served does not count against a lease."""

import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from tests.harness.api import Api, build_float_space
from tests.harness.polling import wait_until
from tests.reliability.probes import lock_database
from tunad.v1 import tunad_pb2 as pb
from tunad_server.embedded import open_service

LEASE_SECONDS = 2
STALL_SECONDS = 4


@contextmanager
def run_workers(worker_api, observer_api, study_id, worker_count):
    """Workers renew their leases, and one trial is abandoned. Only that one may be lost."""
    request = {"study_id": study_id, "count": worker_count + 1, "lease_seconds": LEASE_SECONDS}
    abandoned, *trials = worker_api.Ask(**request).trials
    stop_event = threading.Event()

    def renew_lease(trial):
        while not stop_event.wait(LEASE_SECONDS / 4):
            assert not worker_api.Heartbeat(updates=[{"trial_id": trial.id}]).lost_trial_ids

    def wait_for_expiry():
        wait_until(lambda: observer_api.GetTrial(trial_id=abandoned.id).failure == pb.FAILURE_LOST)

    with ThreadPoolExecutor(worker_count + 1) as threads:
        futures = [threads.submit(renew_lease, trial) for trial in trials]
        expiry = threads.submit(wait_for_expiry)
        try:
            yield
            expiry.result()
        finally:
            stop_event.set()
    for future in futures:
        future.result()
    assert observer_api.GetStudy(study_id=study_id).progress.lost == 1


@pytest.mark.parametrize("is_embedded", [False, True], ids=["server", "embedded"])
def test_an_external_lock_loses_no_live_trial(database_url, start_server, is_embedded):
    """A second service, which gets no renewals itself, also looks for expired leases."""
    with (
        closing(open_service(database_url)) as first,
        closing(open_service(database_url)) as second,
    ):
        api = Api(first.call) if is_embedded else Api.connect(start_server(database_url).address)
        with (
            run_workers(api, Api(second.call), api.create_study(), 20),
            lock_database(database_url),
        ):
            time.sleep(STALL_SECONDS)


def test_a_slow_ask_loses_no_live_trial(database_url, start_server, tmp_path):
    # The Ask sleeps, so that its duration does not depend on the machine.
    (tmp_path / "sitecustomize.py").write_text(f"""
import time
from tunad_server.service.methods import METHODS
method = METHODS["Ask"]
def ask(study, request):
    response = method.handler(study, request)
    time.sleep({STALL_SECONDS} * (request.request_id == "slow"))
    return response
METHODS["Ask"] = method._replace(handler=ask)
""")
    api = Api.connect(start_server(database_url, env={"PYTHONPATH": str(tmp_path)}).address)
    study_id = api.create_study(space=build_float_space("x"))
    # After these commits the server no longer locks the study, so other services are not blocked.
    for _ in range(5):
        api.tell(api.ask(study_id), 1.0)
    with (
        closing(open_service(database_url)) as other_service,
        run_workers(api, Api(other_service.call), study_id, 20),
    ):
        trial = api.ask(study_id, request_id="slow", lease_seconds=LEASE_SECONDS)
        time.sleep(LEASE_SECONDS / 4)
        assert not api.tell(trial, 1.0).late


def test_a_suspended_embedded_process_keeps_its_trials(tmp_path):
    script = f"""
import sys, time, tunad
def objective(trial):
    x = trial.suggest_float("x", 0, 1)
    if trial.number == 1:
        print(flush=True)
    end_time = time.monotonic() + {STALL_SECONDS}
    while time.monotonic() < end_time:
        time.sleep(0.05)
    return x
study = tunad.create_study(storage="sqlite:///s.db")
study.optimize(objective, n_trials=2, n_jobs=2)
print([trial.state.name for trial in study.trials])
"""
    options = {"cwd": tmp_path, "env": {"TUNAD_LEASE_SECONDS": str(LEASE_SECONDS)}, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, **options
    ) as worker:
        worker.stdout.readline()
        worker.send_signal(signal.SIGSTOP)
        time.sleep(STALL_SECONDS - 0.5)
        worker.send_signal(signal.SIGCONT)
        assert worker.stdout.read() == "['COMPLETE', 'COMPLETE']\n"


@pytest.mark.parametrize("step_seconds", [-3600, 3600])
def test_leases_are_unaffected_by_a_clock_step(tmp_path, monkeypatch, step_seconds):
    with closing(open_service(f"sqlite:///{tmp_path}/s.db")) as service:
        api, get_time_ns = Api(service.call), time.time_ns
        with run_workers(api, api, api.create_study(), 2):
            monkeypatch.setattr(time, "time_ns", lambda: get_time_ns() + step_seconds * 10**9)
