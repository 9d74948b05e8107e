"""Studies share commits, but neither their conflicts, their locks nor their errors."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import psycopg
import pytest

from tests.harness.api import Api, encode_params
from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain.errors import StorageUnavailableError
from tunad_server.service.dispatcher import Dispatcher
from tunad_server.service.executor import Job
from tunad_server.service.methods import METHODS
from tunad_server.service.scheduler import Scheduler
from tunad_server.service.service import Service
from tunad_server.service.work_queue import WorkQueue
from tunad_server.storage import postgres as postgres_storage


def stage_request(embedded, study, method_name, request):
    executor = embedded.service.load_executor(study)
    return executor.stage([Job(method_name, METHODS[method_name].handler, request)], 1)


def test_a_group_writes_every_kind_of_row(embed, database_url):
    embedded = embed(database_url)
    api, storage = Api(embedded.call), embedded.service.storage
    studies = [api.create_study(sampler={"random": {}}) for _ in range(60)]
    trials = [api.ask(study, lease_seconds=100) for study in studies]
    for trial in trials:
        api.Report(update={"trial_id": trial.id, "reports": [{"step": 0, "values": [1]}]})
    leases, commits = storage.find_expired_leases(2**62, None), []
    for index, (study, trial) in enumerate(zip(studies, trials, strict=True)):
        update = {"trial_id": trial.id, "reports": [{"step": 1, "values": [2]}]}
        method_name, request = [
            ("Tell", pb.TellRequest(results=[{"trial_id": trial.id, "values": [3]}])),
            ("Report", pb.ReportRequest(update=update)),
            ("Heartbeat", pb.HeartbeatRequest(updates=[{"trial_id": trial.id}])),
            (
                "AddTrials",
                pb.AddTrialsRequest(trials=[{"state": "TRIAL_STATE_WAITING"}], request_id="r"),
            ),
        ][index % 4]
        commits.append(stage_request(embedded, study, method_name, request).commit)
    assert all(storage.commit_group(commits))

    stored = [api.list_trials(study) for study in studies]
    assert all(each[0].values == [3] and len(each[0].reports) == 1 for each in stored[0::4])
    assert all(len(each[0].reports) == 2 for each in stored[1::4])
    unchanged_leases = set(leases).intersection(storage.find_expired_leases(2**62, None))
    assert {lease.study_id for lease in unchanged_leases} == set(studies[3::4])
    assert all(storage.get_idempotency_record(study, "r") for study in studies[3::4])
    with storage.connect() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM tunad_reports").scalar() == 60


def test_a_conflict_in_a_group_loses_no_request(embed, database_url):
    embedded, other = embed(database_url), Api(embed(database_url).call)
    api, storage = Api(embedded.call), embedded.service.storage
    studies = [api.create_study() for _ in range(3)]
    for study in studies:
        api.ask(study)
    commits = [stage_request(embedded, each, "Ask", pb.AskRequest()).commit for each in studies]
    expected = other.ask(studies[1])
    outcomes = storage.commit_group(commits)
    assert not outcomes[1]
    assert [len(api.list_trials(study)) for study in studies[::2]] == [1 + outcomes[0]] * 2
    assert api.list_trials(studies[1])[1] == expected

    async def ask_all():
        call = Dispatcher(embedded.service).call
        for _ in range(2):
            other.ask(studies[2])
            await asyncio.gather(*(call("Ask", pb.AskRequest(study_id=i), 0) for i in studies))

    counts = [len(api.list_trials(study)) for study in studies]
    asyncio.run(ask_all())
    assert [len(api.list_trials(i)) - n for i, n in zip(studies, counts, strict=True)] == [2, 2, 4]


@pytest.mark.parametrize("fault", [None, "conflict", "outage", "handler"])
def test_jobs_run_ahead_of_a_commit_and_again_if_it_fails(embed, database_url, monkeypatch, fault):
    embedded, other = embed(database_url), Api(embed(database_url).call)
    api, storage = Api(embedded.call), embedded.service.storage
    study = api.create_study()
    tell = pb.TellRequest(results=[{"trial_id": api.ask(study).id, "values": [1]}])
    commit_group, is_committing, has_run_ahead = storage.commit_group, Event(), Event()

    def commit_after_next_job(commits):
        monkeypatch.setattr(storage, "commit_group", commit_group)
        is_committing.set()
        assert has_run_ahead.wait(60)
        if fault == "outage":
            raise StorageUnavailableError("outage")
        if fault == "conflict":
            other.ask(study)
        return commit_group(commits)

    def ask_and_signal(study, request):
        response = METHODS["Ask"].handler(study, request)
        has_run_ahead.set()
        assert fault != "handler"
        return response

    async def run_jobs():
        service = Service(storage, 0)
        scheduler, executor = Scheduler(service), service.load_executor(study)
        tell_job = Job("Tell", METHODS["Tell"].handler, tell)
        futures = [scheduler.enqueue_job(executor, tell_job)]
        await asyncio.to_thread(is_committing.wait, 60)
        for job in (Job("Ask", ask_and_signal, pb.AskRequest()), tell_job):
            futures.append(scheduler.enqueue_job(executor, job))
        return await asyncio.gather(*futures)

    monkeypatch.setattr(storage, "commit_group", commit_after_next_job)
    told, asked, told_again = asyncio.run(run_jobs())
    assert isinstance(told, StorageUnavailableError) == (fault == "outage")
    assert told_again.receipts[0].repeat == (fault != "outage")
    first, *others = api.list_trials(study)
    assert first.values == [1]
    if fault == "handler":
        assert (asked.reason, others) == (pb.REASON_INTERNAL, [])
    else:
        assert others[fault == "conflict" :] == list(asked.trials)


def test_locked_and_failing_studies_do_not_affect_others(postgres, start_server, expect_error):
    url = postgres.create_database()
    api = Api.connect(start_server(url).address)
    locked = [api.create_study() for _ in range(5)]
    failing, other = api.create_study(), api.create_study()
    with psycopg.connect(url) as connection, ThreadPoolExecutor(8) as pool:
        connection.execute(f"ALTER TABLE tunad_trials ADD CHECK (study_id <> {failing})")
        connection.commit()
        connection.execute("SELECT FROM tunad_studies WHERE id = ANY(%s) FOR UPDATE", [locked])
        blocked_asks = [pool.submit(api.ask, study) for study in locked]
        for number in range(20):
            failing_ask = pool.submit(api.ask, failing)
            assert api.ask(other).number == number
            with expect_error("INTERNAL", "check constraint"):
                failing_ask.result()
        assert not any(ask.done() for ask in blocked_asks)
        connection.rollback()
        assert [ask.result().number for ask in blocked_asks] == [0] * len(locked)


@pytest.mark.parametrize("has_conflict", [False, True])
def test_a_large_commit_is_split_into_statements(postgres, embed, monkeypatch, has_conflict):
    monkeypatch.setattr(postgres_storage, "_MAX_STATEMENT_CHARACTERS", 1000)
    url = postgres.create_database()
    api = Api(embed(url).call)
    study = api.create_study()
    api.ask(study)
    if has_conflict:
        Api(embed(url).call).ask(study)
    trials = [
        {"state": pb.TRIAL_STATE_COMPLETE, "params": encode_params(x=0.5), "values": [index]}
        for index in range(20)
    ]
    api.AddTrials(study_id=study, trials=trials, request_id="r")
    stored = api.list_trials(study)[1 + has_conflict :]
    assert [trial.values[0] for trial in stored] == list(range(20))


def test_a_stalled_item_does_not_block_the_queue():
    release, processed = Event(), []

    def process(items):
        if items[0] < 3:
            release.wait(60)
        processed.extend(items)
        if items == [9]:
            release.set()

    async def run_queue():
        with ThreadPoolExecutor(4) as threads:
            queue = WorkQueue(process, threads, stall_seconds=0.001)
            for item in range(10):
                queue.put(item)
            await asyncio.to_thread(release.wait, 60)

    asyncio.run(run_queue())
    assert processed[:7] == list(range(3, 10))
