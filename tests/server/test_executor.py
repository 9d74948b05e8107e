"""A request that fails affects neither the other requests of its batch nor later ones."""

import pytest

from tests.harness.api import Api
from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain.errors import ServiceError
from tunad_server.handlers.ask import ask
from tunad_server.service.executor import Job
from tunad_server.service.methods import METHODS
from tunad_server.service.service import Service


class PanicException(BaseException):
    """Imitates the exception that PyO3 raises for a Rust panic."""

    __module__ = "pyo3_runtime"


def build_failing_ask(error):
    def ask_then_fail(study, request):
        ask(study, request)
        raise error

    return ask_then_fail


@pytest.mark.parametrize("error_type", [ZeroDivisionError, PanicException, SystemExit])
def test_a_failed_job_does_not_affect_its_batch(database_url, embed, caplog, error_type):
    embedded = embed(database_url)
    api = Api(embedded.call)
    study = api.create_study()
    valid, invalid = pb.AskRequest(), pb.AskRequest(count=10**6)
    jobs = [
        Job("Ask", ask, valid),
        Job("Ask", ask, invalid),
        Job("Ask", build_failing_ask(error_type()), valid),
        Job("Ask", ask, valid),
    ]
    executor = Service(embedded.service.storage, 0).load_executor(study)
    first, rejection, fault, last = executor.run(jobs)
    assert (rejection.reason, fault.reason) == (pb.REASON_LIMIT, pb.REASON_INTERNAL)
    assert f"Ask for study_id={study}" in fault.message
    assert [record.exc_info[0] for record in caplog.records if record.exc_info] == [error_type]
    assert api.list_trials(study) == [*first.trials, *last.trials]


@pytest.mark.parametrize(
    ("error_type", "expected_type"),
    [(TimeoutError, TimeoutError), (SystemExit, SystemExit), (PanicException, ServiceError)],
)
def test_embedded_use_propagates_all_but_a_panic(
    database_url, embed, monkeypatch, error_type, expected_type
):
    api = Api(embed(database_url).call)
    study = api.create_study()
    with monkeypatch.context() as patch:
        failing_method = METHODS["Ask"]._replace(handler=build_failing_ask(error_type()))
        patch.setitem(METHODS, "Ask", failing_method)
        with pytest.raises(expected_type):
            api.ask(study)
    assert api.ask(study).number == 0


@pytest.mark.parametrize("commit_count", [0, 12], ids=["pessimistic", "optimistic"])
def test_a_failed_commit_changes_nothing(database_url, embed, commit_count):
    embedded = embed(database_url)
    api, engine = Api(embedded.call), embedded.service.storage.engine
    study = api.create_study()
    for _ in range(commit_count):
        api.ask(study)
    trial = api.ask(study)

    def rename_table(old, new):
        with engine.connect() as connection:
            connection.exec_driver_sql(f"ALTER TABLE {old} RENAME TO {new}")

    before = api.GetStudy(study_id=study)
    rename_table("tunad_trials", "renamed_trials")
    with pytest.raises(ServiceError, match="tunad_trials"):
        api.tell(trial, 1)
    rename_table("renamed_trials", "tunad_trials")
    assert api.GetStudy(study_id=study) == before
    assert api.get_best_numbers(study) == []
    assert not api.tell(trial, 2).repeat


def test_a_load_that_races_with_an_update_uses_the_new_configuration(embed, database_url):
    writer, reader = Api(embed(database_url).call), embed(database_url)
    study = writer.create_study()
    writer.ask(study)
    reader.service.load_executor(study)
    writer.UpdateStudy(study_id=study, max_trials=2)
    writer.ask(study)
    assert Api(reader.call).Ask(study_id=study).exhausted
