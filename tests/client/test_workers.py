"""Concurrent workers, leases, forks and pickles."""

import multiprocessing
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy

import tunad
from tests.client.helpers import identity_objective, reload_study
from tests.harness.polling import wait_until
from tunad._rpc import build_error
from tunad.distributions import FloatDistribution, IntDistribution
from tunad.samplers import GridSampler, NSGAIISampler, TPESampler
from tunad.trial import TrialState
from tunad.v1 import tunad_pb2 as pb

SPACE = {"x": FloatDistribution(0, 1)}


def run_in_threads(count, task):
    barrier = threading.Barrier(count)
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda _: (barrier.wait(), task())[1], range(count)))


def run_in_forks(count, task):
    workers = [multiprocessing.get_context("fork").Process(target=task) for _ in range(count)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(60)
        worker.kill()
    # Another thread's `start` may have reaped a worker, and not yet recorded its exit code.
    wait_until(lambda: all(worker.exitcode is not None for worker in workers))
    assert [worker.exitcode for worker in workers] == [0] * count


def test_workers_that_share_a_seed_get_different_points(storage):
    study = tunad.create_study(storage=storage)
    studies = [reload_study(study, sampler=TPESampler(seed=7)) for _ in range(3)]
    assert len({identity_objective(handle.ask()) for handle in studies}) == 3


@pytest.mark.parametrize("kind", [TPESampler, NSGAIISampler])
def test_a_discrete_space_repeats_no_point(kind, storage):
    space = {"a": IntDistribution(0, 9), "b": IntDistribution(0, 9)}
    study = tunad.create_study(storage=storage, sampler=kind(seed=0))
    study.optimize(lambda t: t.suggest_int("a", 0, 9) + t.suggest_int("b", 0, 9), n_trials=84)
    study.ask_batch(16, space)
    assert len({tuple(trial.params.values()) for trial in study.trials}) == 100


def test_every_rpc_is_idempotent_when_its_response_is_lost(storage, study_name, monkeypatch):
    connection = tunad._rpc.connect(storage)
    attempt, pending_requests = connection._attempt, []

    def drop_first_response(method, request, timeout):
        response = attempt(method, request, timeout)
        if pending_requests and pending_requests.pop() is request:
            return response
        pending_requests.append(request)
        raise build_error(pb.REASON_STORAGE_UNAVAILABLE, "the response was lost")

    def objective(trial):
        trial.report(identity_objective(trial), 0)
        return identity_objective(trial)

    monkeypatch.setattr(connection, "_attempt", drop_first_response)
    study = tunad.create_study(storage=connection, study_name=study_name)
    study.enqueue_trial({"x": 0.5})
    study.add_trial(tunad.create_trial(value=9))
    study.optimize(objective, n_trials=3)
    trial = study.ask()
    first = study.tell(trial, objective(trial))
    assert (
        study.tell(trial, identity_objective(trial))
        == study.tell(trial.number, identity_objective(trial))
        == first
    )
    with pytest.raises(ValueError, match="differs") as conflict:
        study.tell(trial, 7.0)
    assert conflict.value.reason == pb.REASON_TRIAL_FINISHED
    assert [trial.state for trial in study.trials] == [TrialState.COMPLETE] * 5
    tunad.delete_study(study_name=study_name, storage=connection)


def test_a_killed_workers_trial_is_requeued_once(shared_storage, study_name):
    study = tunad.create_study(storage=shared_storage, study_name=study_name)

    def run_crashing_worker():
        os.environ["TUNAD_LEASE_SECONDS"] = "0.4"

        def objective(trial):
            trial.set_constraint("c", 9)
            trial.report(identity_objective(trial), 0)
            os.kill(os.getpid(), signal.SIGKILL)

        study.optimize(objective, n_trials=1)

    for number in range(2):
        worker = multiprocessing.get_context("fork").Process(target=run_crashing_worker)
        worker.start()
        worker.join()
        wait_until(lambda number=number: study.trials[number].failure == "lost")
        if number == 0:
            retry = study.trials[1]
            assert (retry.state, retry.retry_of) == (TrialState.WAITING, 0)
            assert (retry.constraints, retry.intermediate_values) == ({}, {})
    first, second = study.trials
    assert first.params == second.params != {}


def test_heartbeats_renew_the_lease_and_store_parameters(shared_storage, monkeypatch):
    def objective(trial):
        x = identity_objective(trial)
        wait_until(lambda: other.trials[1].params == {"x": x})
        time.sleep(3)
        assert other.trials[1].state == TrialState.RUNNING
        return x

    monkeypatch.setenv("TUNAD_LEASE_SECONDS", "1.5")
    study = tunad.create_study(storage=shared_storage)
    other = reload_study(study)
    study.optimize(identity_objective, n_trials=1)
    study.optimize(objective, n_trials=1)
    assert [trial.state for trial in study.trials] == [TrialState.COMPLETE] * 2


@pytest.mark.parametrize("is_retry_running", [False, True])
def test_a_late_result_is_stored_with_all_its_fields(is_retry_running, server, monkeypatch):
    def objective(trial):
        x = identity_objective(trial)
        if trial.number == 0:
            wait_until(lambda: other.trials[0].failure == "lost")
            if is_retry_running:
                other.ask()
        trial.set_user_attr("n", trial.suggest_int("n", 0, 9))
        trial.set_constraint("c", -1)
        trial.report(x, 0)
        return x

    monkeypatch.setenv("TUNAD_LEASE_SECONDS", "0.3")
    monkeypatch.setattr("tunad._rpc.heartbeat.Heartbeat._send", lambda self: None)
    study = tunad.create_study(storage=server.url)
    other = reload_study(study)
    study.optimize(objective, n_trials=2)
    late = study.trials[1 + is_retry_running]
    assert (late.state, late.retry_of, late.constraints) == (TrialState.COMPLETE, 0, {"c": -1})
    assert late.params == {"x": late.value, "n": late.user_attrs["n"]}
    assert late.intermediate_values == {0: late.value}
    assert len(study.get_trials(states=[TrialState.COMPLETE])) == 2


def test_optimize_reconnects_when_the_database_closes_connections(database_url):
    def objective(trial):
        x = identity_objective(trial)
        if not database_url.startswith("postgres"):
            study._context.connection._service.close()
            return x
        engine = sqlalchemy.create_engine(
            sqlalchemy.make_url(database_url).set(drivername="postgresql+psycopg")
        )
        with engine.connect() as database:
            dropped = database.exec_driver_sql(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                " WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
            assert dropped.all()
        engine.dispose()
        return x

    study = tunad.create_study(storage=database_url)
    study.optimize(objective, n_trials=3)
    assert [trial.state for trial in study.trials] == [TrialState.COMPLETE] * 3


def test_max_trials_is_exact_across_workers(shared_storage):
    study = tunad.create_study(storage=shared_storage, max_trials=3)
    run_in_forks(5, lambda: study.optimize(identity_objective))
    assert [trial.state for trial in study.trials] == [TrialState.COMPLETE] * 3


def test_a_grid_is_exact_across_workers(shared_storage):
    study = tunad.create_study(
        storage=shared_storage, sampler=GridSampler({"a": range(6), "b": range(5)})
    )
    run_in_forks(
        3, lambda: study.optimize(lambda t: t.suggest_int("a", 0, 9) + 6 * t.suggest_int("b", 0, 9))
    )
    assert sorted(trial.value for trial in study.trials) == list(range(30))


def test_is_exhausted_counts_added_trials_but_not_interrupted_ones():
    grid = GridSampler({"x": [0, 1]})
    study = tunad.create_study(sampler=grid)
    study.add_trial(tunad.create_trial(params={"x": 0.0}, distributions=SPACE, value=0))

    def interrupt_trial(trial):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        study.optimize(interrupt_trial)
    assert not grid.is_exhausted(study)
    study.optimize(identity_objective)
    assert [trial.value for trial in study.trials] == [0, None, 1]
    assert grid.is_exhausted(study)


def test_a_connected_study_works_after_fork_and_pickle(shared_storage):
    study = tunad.create_study(storage=shared_storage, sampler=TPESampler(seed=0))
    study.optimize(identity_objective, n_trials=2)
    run_in_forks(2, lambda: study.optimize(identity_objective, n_trials=2))
    code = (
        "import pickle, sys;"
        "pickle.load(sys.stdin.buffer).optimize(lambda t: t.suggest_float('x', 0, 1), 2)"
    )
    subprocess.run([sys.executable, "-c", code], input=pickle.dumps(study), check=True)
    study.optimize(identity_objective, n_trials=2)
    assert len({trial.value for trial in study.trials} - {None}) == 10


def test_fork_is_safe_during_rpcs_of_other_threads(shared_storage):
    def objective(trial):
        if trial.number % 4 == 0:
            run_in_forks(1, lambda: study.tell(study.ask(SPACE), 2.0))
        return identity_objective(trial)

    study = tunad.create_study(storage=shared_storage)
    study.optimize(objective, n_trials=80, n_jobs=3)
    values = [trial.value for trial in study.trials]
    assert None not in values and len(values) - values.count(2.0) == 80 and 2.0 in values


def test_a_subprocess_with_preexec_fn_starts_reliably(server):
    def objective(trial):
        return subprocess.run(["true"], preexec_fn=os.setsid, capture_output=True).returncode

    study = tunad.create_study(storage=server.url)
    study.optimize(objective, n_trials=150)
    assert {trial.value for trial in study.trials} == {0}


def test_a_pickled_study_in_memory_is_a_copy():
    study = tunad.create_study(sampler=TPESampler(seed=0))
    study.optimize(identity_objective, n_trials=3)
    duplicate = pickle.loads(pickle.dumps(study))
    duplicate.optimize(identity_objective, n_trials=2)
    assert (duplicate.trials[:3], len(duplicate.trials)) == (study.trials, 5)


def test_studies_and_trials_work_on_dask_workers(server):
    from distributed import Client, LocalCluster

    def task(study):
        study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=3)
        return os.getpid()

    def evaluate(trial):
        return trial.suggest_float("x", 0, 1)

    study = tunad.create_study(storage=server.url, sampler=TPESampler(seed=0))
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster,
        Client(cluster) as dask,
    ):
        assert len(set(dask.run(task, study).values()) - {os.getpid()}) == 2
        dask.gather([dask.submit(task, study, pure=False) for _ in range(4)])
        trials = study.ask_batch(4)
        study.tell_batch(trials, dask.gather(dask.map(evaluate, trials, pure=False)))
    assert len(study.trials) == len({trial.value for trial in study.trials}) == 22
    assert all(trial.params == {"x": trial.value} for trial in study.trials)


def test_an_enqueued_point_goes_to_one_worker(storage):
    study = tunad.create_study(storage=storage)
    study.enqueue_trial({"x": 0.5})
    assert run_in_threads(8, lambda: identity_objective(study.ask())).count(0.5) == 1


def test_eight_workers_create_one_study_in_a_new_database(database_url):
    def create():
        tunad.create_study(storage=database_url, study_name="one", load_if_exists=True).ask()

    run_in_forks(8, create)
    assert len(tunad.load_study(study_name=None, storage=database_url).trials) == 8


def test_sampler_and_direction_are_stored_with_the_study(storage, study_name):
    sampler = NSGAIISampler(population_size=7)
    study = tunad.create_study(
        storage=storage, study_name=study_name, sampler=sampler, direction="maximize"
    )
    loaded = reload_study(study).sampler
    assert (type(loaded), loaded.population_size) == (NSGAIISampler, 7)
    options = {"storage": study._storage, "study_name": study_name, "load_if_exists": True}
    assert tunad.create_study(**options).direction == tunad.study.StudyDirection.MAXIMIZE
    with pytest.raises(ValueError, match=r"(?i)(?=.*maximi)(?=.*minimi)"):
        tunad.create_study(**options, direction="minimize")


@pytest.mark.parametrize("mode", ["imported", "late"])
def test_nsga2_selects_parents_from_imported_and_late_trials(mode):
    space = {f"x{i}": FloatDistribution(0, 1) for i in range(6)}

    def is_near_optimum(params):
        return sum(abs(x - 0.9) < 0.03 for x in params.values()) >= 4

    def run(n_trials):
        for _ in range(n_trials):
            trial = study.ask(space)
            study.tell(trial, -9 if is_near_optimum(trial.params) else sum(trial.params.values()))

    study = tunad.create_study(sampler=NSGAIISampler(seed=0, population_size=10))
    rng = random.Random(0)
    good = [{name: rng.gauss(0.9, 0.005) for name in space} for _ in range(20)]
    if mode == "late":
        study.enqueue_trial(good[0])
        slow_trial = study.ask(space)
    run(50)
    assert study.best_value >= 0, "the good region must not be found without the added trials"
    if mode == "late":
        study.tell(slow_trial, -10)
    else:
        study.add_trials(tunad.create_trial(value=-10, params=p, distributions=space) for p in good)
    run(100)
    assert sum(is_near_optimum(trial.params) for trial in study.trials[-100:]) >= 5


@pytest.mark.parametrize("kind", [TPESampler, NSGAIISampler])
def test_samplers_support_nine_objectives(kind):
    def objective(trial):
        xs = [trial.suggest_float(f"x{i}", 0, 1) for i in range(9)]
        return [x / sum(xs) for x in xs]

    study = tunad.create_study(directions=["minimize"] * 9, sampler=kind(seed=0))
    study.optimize(objective, n_trials=300)
    assert len(study.best_trials) > 250
