"""`JournalStorage`, as Optuna's distributed tutorial uses it."""

import pickle
import subprocess
import sys

import optuna
import pytest

import tunad
from tunad.storages import JournalStorage
from tunad.storages.journal import JournalFileBackend, JournalFileOpenLock

WORKER_SCRIPT = """
import tunad as optuna
from tunad.storages import JournalStorage
from tunad.storages.journal import JournalFileBackend

study = optuna.create_study(
    study_name="shared",
    storage=JournalStorage(JournalFileBackend(file_path="./journal.log")),
    load_if_exists=True,
    max_trials=30,
)
study.optimize(lambda trial: trial.suggest_float("x", -10, 10) ** 2, n_trials=12)
"""


def test_processes_share_a_study_through_the_path(tmp_path):
    command = [sys.executable, "-c", WORKER_SCRIPT]
    workers = [subprocess.Popen(command, cwd=tmp_path) for _ in range(3)]
    assert [worker.wait(120) for worker in workers] == [0, 0, 0]
    storage = JournalStorage(JournalFileBackend(tmp_path / "journal.log"))
    trials = tunad.load_study(study_name="shared", storage=storage).trials
    assert [trial.value for trial in trials] == [trial.params["x"] ** 2 for trial in trials]
    assert len(trials) == 30


@pytest.mark.parametrize("file_name", ["journal.log", "a b%20c?d#e.log", ":memory:"])
def test_an_empty_file_of_any_name_becomes_the_database(file_name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / file_name).touch()
    backend = JournalFileBackend(file_name, lock_obj=JournalFileOpenLock(file_name))
    storage = JournalStorage(backend)
    tunad.create_study(study_name="s", storage=storage)
    assert tunad.get_all_study_names(pickle.loads(pickle.dumps(storage))) == ["s"]
    assert (tmp_path / file_name).stat().st_size > 0


def test_an_optuna_journal_is_unchanged_and_the_error_names_the_import_command(tmp_path):
    path = tmp_path / "journal.log"
    backend = optuna.storages.journal.JournalFileBackend(str(path))
    optuna.create_study(storage=optuna.storages.JournalStorage(backend)).optimize(lambda _: 1, 2)
    content = path.read_bytes()
    with pytest.raises(ValueError, match=f"tunad import --from {path} "):
        JournalStorage(JournalFileBackend(str(path)))
    assert path.read_bytes() == content
    assert list(tmp_path.iterdir()) == [path]


def test_another_backend_is_rejected():
    with pytest.raises(TypeError, match="JournalFileBackend"):
        JournalStorage("journal.log")
