"""Databases and exports that release 0.1.0 wrote open whole, and their studies continue."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from google.protobuf.json_format import MessageToDict

import tunad
from tests.harness.api import Api
from tunad.cli import main
from tunad.v1 import tunad_pb2 as pb
from tunad_server.embedded import ServiceError, open_service

RELEASE = Path(__file__).parent / "release_0_1_0"


def read_served(database):
    """What 0.1.0 served from the database, by study name."""
    lines = (RELEASE / f"{database}.served.jsonl").read_text().splitlines()
    return {record["study"]["name"]: record for record in map(json.loads, lines)}


def assert_contains(actual, expected):
    """Messages may gain fields, but every field of 0.1.0 keeps its value."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value)
    elif isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_contains(*pair)
    else:
        assert (type(actual), actual) == (type(expected), expected)


@pytest.fixture
def served(database_url):
    """Load the dump of schema 1 into `database_url`."""
    database = database_url.partition(":")[0]
    dump = (RELEASE / f"{database}.sql").read_text("utf-8")
    if database == "sqlite":
        with closing(sqlite3.connect(database_url.removeprefix("sqlite:///"))) as connection:
            connection.executescript(f"PRAGMA journal_mode = WAL; {dump}")
    else:
        with psycopg.connect(database_url) as connection:
            connection.execute(dump)
    return read_served(database)


@pytest.fixture
def api(database_url, served):
    with closing(open_service(database_url)) as service:
        yield Api(service.call)


def test_every_study_and_trial_reads_as_before(api, served):
    studies = api.ListStudies().studies
    assert [study.name for study in studies] == list(served)
    for study in studies:
        actual = {
            "study": MessageToDict(study),
            "trials": list(map(MessageToDict, api.list_trials(study.id))),
            "best": api.get_best_numbers(study.id),
        }
        assert_contains(actual, served[study.name])


def test_every_sampler_and_pruner_continues(api, served, database_url):
    def objective(trial):
        values = [trial.suggest_float("x", 0, 1)] * len(study.directions)
        trial.set_constraint("stress" if name == "states" else "0", 0.2 - values[0])
        trial.report(values if len(values) > 1 else values[0], 0)
        if trial.should_prune():
            raise tunad.TrialPruned
        return values

    for name, record in served.items():
        study = tunad.load_study(study_name=name, storage=database_url)
        study.optimize(objective, n_trials=6)
        trials = api.list_trials(int(record["study"]["id"]))
        new_trials = trials[len(record["trials"]) :]
        assert {trial.state for trial in new_trials} <= {
            pb.TRIAL_STATE_COMPLETE,
            pb.TRIAL_STATE_PRUNED,
        }
        # The grid has three points left, and the study "states" has a waiting trial.
        assert len(new_trials) == {"grid": 3, "states": 5}.get(name, 6)
        if name == "grid":
            assert sorted(trial.params["x"].double_value * 8 for trial in trials) == [*range(8)]
    assert api.create_study() not in {
        1,
        *(int(record["study"]["id"]) for record in served.values()),
    }


def test_open_trials_and_retried_requests_continue(api, served):
    study_id = int(served["states"]["study"]["id"])
    trials = api.list_trials(study_id)
    assert api.ask(study_id, request_id="first-ask") == trials[0]
    for lost, value, late in [(7, 0.75, pb.LATE_COMPLETED_RETRY), (9, 0.25, pb.LATE_NEW_TRIAL)]:
        receipt = api.tell(trials[lost], value, constraints={"stress": -1})
        assert (receipt.repeat, receipt.late) == (True, late)

    running, waiting = trials[-2:]
    update = {"trial_id": running.id, "user_attrs_json": '{"retried": true}'}
    api.UpdateTrial(update=update, request_id="update")
    finished = api.tell(running, 0.1, constraints={"stress": 0}).trial
    assert (finished.params, finished.user_attrs_json) == (running.params, running.user_attrs_json)
    assert api.get_best_numbers(study_id) == [running.number]
    started = api.ask(study_id)
    assert (started.number, started.params["x"].double_value) == (waiting.number, 0.125)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_read_only_database_names_the_migration_that_it_needs(database_url, served):
    with pytest.raises(
        ServiceError, match=r"migrate them to version \d+, which needs write access"
    ):
        open_service(f"{database_url}?mode=ro")


def test_exports_import_whole(tmp_path, capsys):
    for name in read_served("sqlite"):
        path, url = RELEASE / "export" / f"{name}.jsonl", f"sqlite:///{tmp_path}/tunad.db"
        assert main(["import", "--server", url, "--from", str(path)]) == 0
        capsys.readouterr()
        assert main(["export", "--server", url, name]) == 0
        actual = list(map(json.loads, capsys.readouterr().out.splitlines()))
        expected = list(map(json.loads, path.read_text().splitlines()))
        del expected[0]["study"]["id"], expected[0]["study"]["create_time"]
        assert_contains(actual, expected)
