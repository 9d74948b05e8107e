"""A checkpoint of a study's index spares a load the older rows, and never changes a result."""

import os
import pickle

import pytest
import sqlalchemy as sa

from tests.harness.api import Api, encode_params
from tests.reliability.backups import back_up_database, restore_database
from tests.server.test_restart import SAMPLERS, run_scenario
from tunad.v1 import tunad_pb2 as pb
from tunad_server.storage import schema, serialization
from tunad_server.study import checkpoint, observation_log


@pytest.fixture(autouse=True)
def use_small_checkpoints(monkeypatch):
    monkeypatch.setattr(checkpoint, "MIN_INTERVAL_TRIAL_COUNT", 4)
    monkeypatch.setattr(checkpoint, "CHUNK_BYTES", 1000)
    monkeypatch.setattr(observation_log, "CHUNK_BYTES", 500)


@pytest.fixture
def read_numbers(monkeypatch):
    """The numbers of the trials that have been read from the database."""
    numbers, decode_trial = [], serialization.decode_trial

    def record_trial(row, spaces):
        numbers.append(row[0])
        return decode_trial(row, spaces)

    monkeypatch.setattr(serialization, "decode_trial", record_trial)
    return numbers


def add_results(api, study, losses):
    trials = [
        {
            "state": pb.TRIAL_STATE_COMPLETE,
            "params": encode_params(x=loss / 100),
            "values": [loss],
            "constraints": {"c": -loss},
        }
        for loss in losses
    ]
    return api.AddTrials(study_id=study, trials=trials).trial_ids


def execute_sql(embedded, statement):
    with embedded.service.storage.connect() as connection:
        result = connection.execute(statement)
        return result.all() if result.returns_rows else None


@pytest.mark.parametrize("name", SAMPLERS)
def test_loading_checkpoints_changes_no_proposal(database_url, embed, caplog, name):
    embedded = embed(database_url)

    def call_after_eviction(method, request):
        embedded.service.executors.clear()
        return embedded.call(method, request)

    actual = run_scenario(Api(call_after_eviction), *SAMPLERS[name])
    assert actual == run_scenario(Api(embed(None).call), *SAMPLERS[name])
    assert execute_sql(embedded, sa.select(schema.checkpoints))
    assert not caplog.records


def test_a_load_reads_only_the_newer_rows(database_url, embed, read_numbers):
    api = Api(embed(database_url).call)
    study = api.create_study(max_stagnation_trials=100)
    first = api.ask(study, request_id="r")
    api.Report(update={"trial_id": first.id, "reports": [{"step": 0, "values": [1]}]})
    add_results(api, study, range(1, 41))
    add_results(api, study, [50])
    read_numbers.clear()
    reloaded = Api(embed(database_url).call)
    assert reloaded.ask(study, request_id="r").params == first.params
    assert read_numbers == [41]
    assert len(reloaded.tell(first, 60).trial.reports) == 1
    assert reloaded.get_best_numbers(study) == [1]
    assert reloaded.GetStudy(study_id=study).progress.complete == 42


def test_excluding_a_recent_trial_reads_only_the_newer_rows(database_url, embed, read_numbers):
    api = Api(embed(database_url).call)
    study = api.create_study()
    add_results(api, study, range(2, 100))
    for _ in range(3):
        trial = api.ask(study)
        api.tell(trial, 50)
        api.UpdateTrial(update={"trial_id": trial.id}, excluded=True)
    api.ask(study)
    assert min(read_numbers) == 98


def test_an_outdated_checkpoint_is_ignored(database_url, embed):
    api = Api(embed(database_url).call)
    study = api.create_study(constraint_names=["c"])
    trial_ids = add_results(api, study, range(1, 100))
    api.UpdateTrial(update={"trial_id": trial_ids[0]}, excluded=True)
    assert Api(embed(database_url).call).get_best_numbers(study) == [1]
    assert api.get_best_numbers(study) == [1]
    api.ask(study)
    api.UpdateStudy(study_id=study, constraint_bounds={"c": {"max": -10}})
    assert Api(embed(database_url).call).get_best_numbers(study) == [9]


def test_a_checkpoint_of_a_rolled_back_history_is_ignored(database_url, embed, tmp_path):
    embedded = embed(database_url)
    api = Api(embedded.call)
    study = api.create_study()
    add_results(api, study, range(50, 60))
    back_up_database(database_url, tmp_path / "backup")
    add_results(api, study, range(10))
    chunks = [row._asdict() for row in execute_sql(embedded, sa.select(schema.checkpoints))]
    restore_database(database_url, tmp_path / "backup")
    add_results(api, study, range(80, 100))
    execute_sql(embedded, sa.delete(schema.checkpoints))
    execute_sql(embedded, sa.insert(schema.checkpoints).values(chunks))
    assert Api(embed(database_url).call).get_best_numbers(study) == [0]


def test_a_damaged_chunk_is_ignored_and_replaced(database_url, embed, read_numbers):
    embedded = embed(database_url)
    api, table = Api(embedded.call), schema.checkpoints
    study = api.create_study()
    add_results(api, study, range(1, 20))
    for _, key, data in execute_sql(embedded, sa.select(table)):
        for statement in (sa.delete(table), sa.update(table).values(data=data[:-9] + b"\xbf" * 9)):
            execute_sql(embedded, statement.where(table.c.key == key))
            reloaded = Api(embed(database_url).call)
            assert reloaded.get_best_numbers(study) == [0]
            reloaded.ask(study)
    read_numbers.clear()
    Api(embed(database_url).call).ask(study)
    assert 0 not in read_numbers
    api.DeleteStudy(study_id=study)
    assert not execute_sql(embedded, sa.select(table))


def test_a_checkpoint_cannot_call_other_code(embed, tmp_path, monkeypatch, caplog):
    class MakeDirectory:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "created"),)

    url = f"sqlite:///{tmp_path}/t.db"
    api = Api(embed(url).call)
    study = api.create_study()
    monkeypatch.setattr(checkpoint.TrialIndex, "__getstate__", lambda _: MakeDirectory())
    monkeypatch.setattr(checkpoint, "_IndexPickler", pickle.Pickler)
    add_results(api, study, range(1, 20))
    assert Api(embed(url).call).get_best_numbers(study) == [0]
    assert "mkdir is not a class of an index" in caplog.text
    assert not (tmp_path / "created").exists()
