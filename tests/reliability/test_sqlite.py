"""The SQLite file as users handle it: copied, deleted, shared, inspected and named by URL."""

import os
import pickle
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import optuna
import pytest

import tunad
from tests.harness.api import Api
from tests.harness.polling import wait_until
from tests.reliability.backups import connect_sqlite
from tests.reliability.probes import is_serving, open_channel
from tunad.exceptions import StorageInternalError, StorageUnavailableError
from tunad.v1 import tunad_pb2 as pb
from tunad_server.embedded import ServiceError, open_service

URL = "sqlite:///s.db"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def objective(trial):
    return trial.suggest_float("x", 0, 1)


def execute_sql(url, statement):
    with connect_sqlite(url) as connection:
        return connection.execute(statement).fetchall()


@pytest.mark.parametrize(("query", "ending"), [("", "os._exit(0)"), ("?journal_mode=wal", "")])
def test_a_copy_of_the_file_has_every_trial(query, ending):
    script = f"""import os, tunad
study = tunad.create_study(study_name="s", storage="{URL}{query}")
study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=20)
{ending}"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert os.listdir() == ["s.db"]
    shutil.copy("s.db", "copy.db")
    assert len(tunad.load_study(study_name="s", storage="sqlite:///copy.db").trials) == 20


def test_a_servers_files_are_private_and_complete_when_idle(start_server, tmp_path):
    api = Api.connect(start_server(f"sqlite:///{tmp_path}/s.db").address)
    api.tell(api.ask(api.create_study()), 1.0)
    modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()}
    assert modes == dict.fromkeys(["s.db", "s.db-wal", "s.db-shm"], 0o600)
    wait_until(lambda: b"[1.0]" in Path("s.db").read_bytes())

    # An embedded writer leaves the server's journal mode as it is.
    tunad.create_study(storage=URL).optimize(objective, n_trials=2)
    assert execute_sql(URL, "PRAGMA journal_mode") == [("wal",)]
    assert len(api.ListStudies().studies) == 2


@pytest.mark.parametrize("query", ["", "?journal_mode=wal"])
def test_a_result_is_not_acknowledged_after_the_file_is_deleted(query):
    study = tunad.create_study(storage=URL + query)
    trial = study.ask()
    for name in os.listdir():
        os.remove(name)
    with pytest.raises(StorageInternalError, match="was deleted") as caught:
        study.tell(trial, 1.0)
    assert not isinstance(caught.value, StorageUnavailableError)
    assert os.listdir() == []
    assert tunad.get_all_study_names(URL + query) == []


def test_a_server_reports_a_moved_file_until_it_returns(start_server, tmp_path):
    server = start_server(f"sqlite:///{tmp_path}/s.db")
    api = Api.connect(server.address)
    trial = api.ask(api.create_study())
    os.rename("s.db", "moved.db")
    with pytest.raises(ServiceError, match="was deleted, moved or replaced") as caught:
        api.tell(trial, 1.0)
    assert caught.value.reason == pb.REASON_INTERNAL
    wait_until(lambda: not is_serving(open_channel(server)))
    os.rename("moved.db", "s.db")
    assert not api.tell(trial, 1.0).repeat


def test_embedded_writes_use_the_rollback_journal():
    execute_sql(URL, "PRAGMA journal_mode = WAL")
    tunad.create_study(storage=URL).optimize(objective, n_trials=1)
    assert os.listdir() == ["s.db"]
    assert execute_sql(URL, "PRAGMA journal_mode") == [("delete",)]


def test_a_file_that_is_only_inspected_is_unchanged():
    optuna.create_study(study_name="old", storage=URL).optimize(objective, n_trials=1)
    expected_bytes = Path("s.db").read_bytes()
    with pytest.raises(Exception, match="tunad import"):
        tunad.load_study(study_name="old", storage=URL)
    with pytest.raises(Exception, match="tunad import"):
        tunad.create_study(study_name="old", storage=URL, load_if_exists=True)
    assert tunad.get_all_study_names(URL) == []
    assert (os.listdir(), Path("s.db").read_bytes()) == (["s.db"], expected_bytes)


def test_a_missing_table_is_not_an_outage():
    study = tunad.create_study(storage=URL)
    execute_sql(URL, "DROP TABLE tunad_trials")
    with pytest.raises(StorageInternalError, match="no such table") as caught:
        study.ask()
    assert not isinstance(caught.value, StorageUnavailableError)


def test_a_sqlite_that_is_too_old_is_named(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(ValueError, match=r"needs SQLite 3\.24"):
        tunad.create_study(storage=URL)


@pytest.mark.parametrize(
    ("url", "expected_files"),
    [
        ("sqlite:///file:a.db?uri=true", ["a.db"]),
        ("sqlite:///file://{directory}/a%20b.db?uri=true&mode=rwc", ["a b.db"]),
        ("sqlite+pysqlite:///a%3F.db?timeout=300&check_same_thread=false", ["a?.db"]),
        ("sqlite:///:memory:?timeout=5", []),
        ("sqlite:///file:a.db?mode=memory&uri=true", []),
    ],
)
def test_a_url_names_the_expected_file(tmp_path, url, expected_files):
    tunad.create_study(storage=url.format(directory=tmp_path)).optimize(objective, n_trials=1)
    assert os.listdir() == expected_files


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("sqlite+pysqlcipher://:hunter2@/a.db", "expected sqlite:///FILE"),
        ("sqlite+pysqlcipher:///a.db", "pysqlcipher is not supported"),
        ("sqlite:///a.db?key=hunter2", "unsupported SQLite option 'key'"),
        ("sqlite:///why?/a.db", "written %3F"),
        ("sqlite:///a.db?timeout=soon", "invalid SQLite option timeout"),
        ("sqlite:///file:a.db", "uri=true"),
        ("sqlite:///file:a.db?uri=true&mode=rw", "No such file"),
    ],
)
def test_a_url_that_cannot_be_honoured_is_rejected(url, message):
    with pytest.raises(ValueError, match=message) as caught:
        tunad.create_study(storage=url)
    assert "hunter2" not in str(caught.value)
    assert os.listdir() == []


def test_url_options_take_effect():
    tunad.create_study(study_name="s", storage=URL)
    with pytest.raises(StorageInternalError, match="readonly"):
        tunad.load_study(study_name="s", storage=f"{URL}?mode=ro").ask()
    storage = open_service(f"{URL}?timeout=300").service.storage
    with closing(storage), storage.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA busy_timeout").scalar() == 300_000


@pytest.mark.parametrize("name", ["a%20b", "why?", "#1 λ"])
def test_the_working_directory_may_have_any_name(tmp_path, monkeypatch, name):
    os.mkdir(name)
    monkeypatch.chdir(name)
    pickled_study = pickle.dumps(tunad.create_study(storage=URL))
    monkeypatch.chdir(tmp_path)
    pickle.loads(pickled_study).optimize(objective, n_trials=1)
    assert (os.listdir(), os.listdir(name)) == ([name], ["s.db"])
