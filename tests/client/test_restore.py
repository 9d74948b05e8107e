"""Workers whose database is replaced, or restored from a backup, while they hold a trial."""

import pickle
import sqlite3
import subprocess
from contextlib import closing

import pytest

import tunad
from tests.client.helpers import identity_objective, reload_study
from tests.harness.requirements import find_program
from tunad.distributions import FloatDistribution
from tunad.exceptions import StorageUnavailableError
from tunad.samplers import RandomSampler, TPESampler
from tunad.trial import TrialState

SPACE = {"x": FloatDistribution(0, 1)}


class Backup:
    """A snapshot of a database, which can be restored while it is in use."""

    def __init__(self, database_url):
        self._url = database_url
        if database_url.startswith("sqlite"):
            self._snapshot = sqlite3.connect(":memory:")
            with self._open_sqlite() as database:
                database.backup(self._snapshot)
        else:
            command = [find_program("pg_dump"), "--format=custom", database_url]
            self._snapshot = subprocess.check_output(command)

    def _open_sqlite(self):
        return closing(sqlite3.connect(self._url.removeprefix("sqlite:///"), timeout=60))

    def restore(self):
        if self._url.startswith("sqlite"):
            with self._open_sqlite() as database:
                self._snapshot.backup(database)
        else:
            command = [find_program("pg_restore"), "--clean", f"--dbname={self._url}"]
            subprocess.run(command, input=self._snapshot, check=True)


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path}/tunad.db"


def run_other_worker(study, n_trials):
    reload_study(study, sampler=RandomSampler(seed=1)).optimize(identity_objective, n_trials)


def assert_values_match_params(study):
    trials = study.trials
    assert trials == reload_study(study).trials
    assert all(t.value == t.params["x"] for t in trials if t.state == TrialState.COMPLETE)


def test_a_worker_of_a_replaced_database_gets_not_found(start_server, sqlite_url, tmp_path):
    def objective(trial):
        x = identity_objective(trial)
        server.kill()
        server.database_url = f"sqlite:///{tmp_path}/empty.db"
        server.start()
        tunad.create_study(storage=server.url, study_name="b").ask(SPACE)
        return x

    server = start_server(sqlite_url)
    with pytest.raises(KeyError):
        tunad.create_study(storage=server.url, study_name="a").optimize(objective, n_trials=5)
    (trial,) = tunad.load_study(storage=server.url, study_name="b").trials
    assert trial.state == TrialState.RUNNING


@pytest.mark.parametrize("reissued_state", [None, TrialState.RUNNING, TrialState.COMPLETE])
def test_optimize_stores_the_result_as_a_new_trial(reissued_state, database_url, start_server):
    def objective(trial):
        x = identity_objective(trial)
        if not evaluated:
            evaluated.append(x)
            server.kill()
            backup.restore()
            server.start()
            if reissued_state == TrialState.COMPLETE:
                run_other_worker(study, 1)
            elif reissued_state == TrialState.RUNNING:
                reload_study(study, sampler=RandomSampler(seed=1)).ask(SPACE)
            trial.report(x, 0)
            trial.set_user_attr("n", trial.suggest_int("n", 0, 9))
            trial.set_constraint("c", -1)
        return x

    server, evaluated = start_server(database_url), []
    study = tunad.create_study(storage=server.url)
    study.optimize(identity_objective, n_trials=2)
    backup = Backup(database_url)
    study.optimize(objective, n_trials=3)
    assert_values_match_params(study)
    (trial,) = [trial for trial in study.trials if trial.value == evaluated[0]]
    assert trial.params == {"x": trial.value, "n": trial.user_attrs["n"]}
    assert (trial.constraints, trial.intermediate_values) == ({"c": -1}, {0: trial.value})
    others = [other for other in study.trials if other != trial]
    assert len(others) == 4 + (reissued_state is not None)
    assert not any(other.intermediate_values or other.user_attrs for other in others)


@pytest.mark.parametrize("by_number", [False, True])
def test_tell_stores_the_result_as_a_new_trial_exactly_once(by_number, sqlite_url):
    sampler = TPESampler(constraints_func=lambda trial: [-trial.params["x"]])
    study = tunad.create_study(storage=sqlite_url, sampler=sampler)
    backup = Backup(sqlite_url)
    trial = study.ask(SPACE)
    x = trial.params["x"]
    backup.restore()
    run_other_worker(study, 3)
    for skip_if_finished in (True, False):
        stored = study.tell(trial.number if by_number else trial, x, None, skip_if_finished)
        assert (stored.number, stored.params, stored.constraints) == (3, {"x": x}, {"0": -x})
    assert len(study.trials) == 4
    assert_values_match_params(study)


def test_a_number_that_was_issued_twice_requires_the_trial_object(sqlite_url):
    study = tunad.create_study(storage=sqlite_url)
    backup = Backup(sqlite_url)
    first = study.ask(SPACE)
    backup.restore()
    study.sampler = RandomSampler(seed=1)
    second = study.ask(SPACE)
    assert first.number == second.number
    with pytest.raises(ValueError, match="ambiguous"):
        study.tell(first.number, first.params["x"])
    for trial in (first, second):
        study.tell(trial, trial.params["x"])
    assert [trial.state for trial in study.trials] == [TrialState.COMPLETE] * 2
    assert_values_match_params(study)


def test_an_untold_result_survives_a_restore_during_the_outage(start_server, sqlite_url):
    def objective(trial):
        server.kill()
        return identity_objective(trial)

    server = start_server(sqlite_url)
    storage = tunad.storages.Server(server.url, retry_seconds=0)
    study = tunad.create_study(storage=storage, study_name="s", search_space=SPACE)
    backup = Backup(sqlite_url)
    with pytest.raises(StorageUnavailableError) as error:
        study.optimize(objective, n_trials=1)
    backup.restore()
    server.start()
    study = tunad.load_study(storage=server.url, study_name="s")
    run_other_worker(study, 1)
    for _ in range(2):
        study.retell(pickle.loads(pickle.dumps(error.value)).untold)
    assert [trial.state for trial in study.trials] == [TrialState.COMPLETE] * 2
    assert_values_match_params(study)


@pytest.mark.parametrize("running_count", [0, 2, 40])
@pytest.mark.parametrize("new_trial_count", [0, 2, 60])
def test_the_trial_cache_shows_no_trial_from_before_the_restore(
    running_count, new_trial_count, sqlite_url
):
    study = tunad.create_study(storage=sqlite_url)
    study.optimize(identity_objective, n_trials=2)
    backup = Backup(sqlite_url)
    study.optimize(identity_objective, n_trials=0 if running_count else 2)
    study.ask_batch(running_count, SPACE)
    assert len(study.trials) > 2
    backup.restore()
    run_other_worker(study, new_trial_count)
    assert len(study.trials) == 2 + new_trial_count
    assert_values_match_params(study)
