"""A server under overload."""

import contextlib
import time

import grpc
import pytest

from tests.harness.api import Api, build_float_space
from tests.harness.polling import wait_until
from tests.harness.size import select_size
from tests.reliability.probes import (
    WITH_METRICS,
    fetch_metric,
    is_serving,
    lock_database,
    open_channel,
)
from tunad.v1 import tunad_pb2 as pb
from tunad.v1.tunad_pb2_grpc import TunadStub
from tunad_server.domain import limits


def test_a_heavy_study_does_not_stall_another(database_url, start_server):
    server = start_server(database_url, *WITH_METRICS)
    api = Api.connect(server.address)
    heavy = api.create_study(
        space=build_float_space(*map(str, range(100))),
        sampler={"tpe": {"n_ei_candidates": 10_000, "n_startup_trials": 2}},
    )
    for trial in api.Ask(study_id=heavy, count=2).trials:
        api.tell(trial, trial.number)
    # Many minutes of sampling.
    slow = TunadStub(open_channel(server)).Ask.future(pb.AskRequest(study_id=heavy, count=4096))
    wait_until(lambda: fetch_metric(server, "tunad_waiting_calls") == 1)

    light = api.create_study()
    for _ in range(20):
        api.tell(api.ask(light), 1.0)
    assert api.GetStudy(study_id=heavy).progress.running < 4096
    assert is_serving(open_channel(server))
    assert not slow.done()
    slow.cancel()


def test_a_heartbeat_that_waits_in_the_queue_keeps_its_lease(database_url, start_server):
    server = start_server(database_url, *WITH_METRICS)
    api, stub = Api.connect(server.address), TunadStub(open_channel(server))
    study = api.create_study()
    live_trial, abandoned_trial = api.Ask(study_id=study, count=2, lease_seconds=2).trials
    with lock_database(database_url):
        first = stub.Ask.future(pb.AskRequest(study_id=study))
        # The leases expire, and the expiry job is queued.
        time.sleep(4)
        heartbeat = stub.Heartbeat.future(
            pb.HeartbeatRequest(updates=[{"trial_id": live_trial.id}])
        )
        wait_until(lambda: fetch_metric(server, "tunad_waiting_calls") == 2)
    assert first.result().trials and not heartbeat.result().lost_trial_ids
    wait_until(lambda: api.GetTrial(trial_id=abandoned_trial.id).failure == pb.FAILURE_LOST)


@pytest.mark.parametrize(
    ("study_count", "call_count", "padding", "limit"),
    [
        (1, limits.WAITING_PER_STUDY + 300, 0, "4,096 waiting requests for one study"),
        (1, 34, 16_000_000, "536,870,912 bytes of waiting requests"),
        *select_size([], [(5, limits.WAITING + 5, 0, "16,384 waiting requests;")]),
    ],
)
def test_waiting_requests_are_limited(
    postgres, start_server, study_count, call_count, padding, limit
):
    url = postgres.create_database()
    server = start_server(url, *WITH_METRICS)
    api, stub = Api.connect(server.address), TunadStub(open_channel(server))
    trials = [api.ask(api.create_study()) for _ in range(study_count)]
    results = [{"trial_id": t.id, "values": [1]} for t in trials]
    requests = [pb.TellRequest(results=[result]) for result in results]
    if padding:
        # Field 1000, unknown to every release: it has a size, and costs no work.
        unknown = pb.Study(name=" " * padding).SerializeToString()[1:]
        requests[0].MergeFromString(b"\xc2\x3e" + unknown)

    with lock_database(url):
        futures = [
            stub.Tell.future(requests[n % study_count], timeout=200) for n in range(call_count)
        ]
        error = wait_until(lambda: [f for f in futures if f.done()], 200)[0].exception()
        assert error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        assert limit in error.details()
        assert ("tunad-reason", "REASON_BUSY") in error.trailing_metadata()
        assert is_serving(open_channel(server))

    receipts = []
    for future in futures:
        with contextlib.suppress(grpc.RpcError):
            receipts += future.result().receipts
    errors = {future.code() for future in futures}
    assert errors == {grpc.StatusCode.OK, grpc.StatusCode.RESOURCE_EXHAUSTED}
    assert sum(not receipt.repeat for receipt in receipts) == study_count
    assert fetch_metric(server, "tunad_waiting_calls") == 0
