"""Long batches commit in time slices, so that no request delays other callers for long."""

import asyncio

import grpc
import pytest

from tests.harness.api import CHANNEL_OPTIONS, Api, build_float_space
from tests.harness.polling import wait_until
from tunad.v1 import tunad_pb2 as pb
from tunad.v1.tunad_pb2_grpc import TunadStub
from tunad_server.service import dispatcher, scheduler


@pytest.fixture
def call_in_slices(embed, monkeypatch):
    """Return an in-memory service's API, and a function that dispatches requests concurrently.

    Each time slice ends after one job, or one trial of an ask.
    """
    monkeypatch.setattr(scheduler, "SLICE_SECONDS", -1)
    embedded = embed(None)

    async def dispatch(calls):
        call = dispatcher.Dispatcher(embedded.service).call
        return await asyncio.gather(*(call(method, request, 0) for method, request in calls))

    return Api(embedded.call), lambda *calls: asyncio.run(dispatch(calls))


@pytest.mark.parametrize("limit", [{}, {"max_response_bytes": 1000}, {"count": 30}])
def test_a_sliced_ask_responds_as_an_unsliced_one(call_in_slices, limit):
    api, dispatch = call_in_slices
    studies = [api.create_study(sampler={"seed": 1}, max_trials=25) for _ in range(2)]
    fields = {"count": 20, "request_id": "r"} | limit
    expected = api.Ask(study_id=studies[0], **fields)
    (data,) = dispatch(("Ask", pb.AskRequest(study_id=studies[1], **fields)))
    actual = pb.AskResponse.FromString(data)
    assert [each.params for each in actual.trials] == [each.params for each in expected.trials]
    assert (actual.truncated, actual.exhausted) == (expected.truncated, expected.exhausted)
    assert api.Ask(study_id=studies[1], **fields) == actual


def test_other_requests_of_the_study_run_between_the_slices(call_in_slices):
    api, dispatch = call_in_slices
    study = api.create_study()
    result = {"trial_id": api.ask(study).id, "values": [1]}
    told, *asked = dispatch(
        ("Tell", pb.TellRequest(results=[result], next={"count": 4})),
        *[("Ask", pb.AskRequest(study_id=study))] * 2,
    )
    assert told.receipts[0].state == pb.TRIAL_STATE_COMPLETE
    assert [trial.number for trial in told.next.trials] == [1, 4, 5, 6]
    assert [response.trials[0].number for response in asked] == [2, 3]


def test_a_pause_truncates_an_ask_that_has_started_trials(call_in_slices):
    api, dispatch = call_in_slices
    study = api.create_study()
    api.ask(study)
    data, _ = dispatch(
        ("Ask", pb.AskRequest(study_id=study, count=4)),
        ("UpdateStudy", pb.UpdateStudyRequest(study_id=study, paused=True)),
    )
    response = pb.AskResponse.FromString(data)
    assert (list(response.trials), response.truncated) == (api.list_trials(study)[1:], True)


def test_long_asks_keep_their_leases_let_others_run_and_stop_when_cancelled(start_server, tmp_path):
    server = start_server(f"sqlite:///{tmp_path}/t.db")
    api, space = Api.connect(server.address), build_float_space(*map(str, range(300)))
    sampler = {"tpe": {"n_ei_candidates": 10_000, "n_startup_trials": 1}}
    studies = [api.create_study(space=space, sampler=sampler) for _ in range(12)]
    for study in studies:
        api.tell(api.ask(study), 1)

    def count_trials():
        return [api.GetStudy(study_id=study).progress.trials for study in studies]

    with grpc.insecure_channel(server.address, CHANNEL_OPTIONS) as channel:
        fields = {"count": 4096, "lease_seconds": 1, "max_response_bytes": 32 * 2**20}
        ask = TunadStub(channel).Ask.future
        calls = [ask(pb.AskRequest(study_id=study, **fields)) for study in studies]
        wait_until(lambda: min(count_trials()) > 1)
        abandoned = api.ask(api.create_study(), lease_seconds=1)
        wait_until(lambda: api.GetTrial(trial_id=abandoned.id).failure == pb.FAILURE_LOST)
        assert not any(api.GetStudy(study_id=study).progress.lost for study in studies)
        assert all(call.cancel() for call in calls)

    # The server renews the leases until it stops the asks.
    wait_until(lambda: not any(api.GetStudy(study_id=each).progress.running for each in studies))
    assert max(count_trials()) < 500
