"""Large but realistic input is accepted, and no trial starts that its caller cannot receive."""

import json
import random

import grpc
import pytest

from tests.harness.api import Api, build_float_space, encode_value
from tunad.v1 import tunad_pb2 as pb
from tunad.v1.tunad_pb2_grpc import TunadStub

MIB = 2**20


def build_path_param(name, path_length=110):
    choices = [encode_value(f"/{name}/{index}".ljust(path_length, "x")) for index in range(20_000)]
    return {"name": name, "categorical": {"choices": choices}}


def test_thousands_of_params_and_a_large_attribute_are_stored(api):
    binary = {"choices": [encode_value(False), encode_value(True)]}
    params = [{"name": f"feature_{index}", "categorical": binary} for index in range(3000)]
    trial = api.ask(api.create_study(space={"params": params}))
    rng = random.Random(0)
    attrs = {"curve": [rng.gauss(0, 1e-9) for _ in range(100_000)]}
    assert not api.tell(trial, 1, user_attrs_json=json.dumps(attrs)).warnings
    stored = api.GetTrial(trial_id=trial.id)
    assert (stored.params, json.loads(stored.user_attrs_json)) == (trial.params, attrs)


def test_a_trial_above_the_default_response_limit_needs_a_larger_one(api, expect_error):
    space = {"params": [build_path_param("a"), build_path_param("b")]}
    study = api.create_study(space={})
    trial = api.ask(study)
    params = api.Suggest(update={"trial_id": trial.id}, space=space).params
    assert api.tell(trial, 1, params=params, space=space).state == pb.TRIAL_STATE_COMPLETE
    with expect_error("LIMIT", "raise max_response_bytes"):
        api.ask(study)
    second = api.ask(study, max_response_bytes=32 * MIB)
    assert (second.number, sorted(second.params)) == (1, ["a", "b"])


def test_the_suggest_that_exceeds_the_space_limit_fails_and_not_the_tell(embed, expect_error):
    api = Api(embed(None).call)
    trial = api.ask(api.create_study(space={}))
    api.Suggest(update={"trial_id": trial.id}, space={"params": [build_path_param("a", 250)]})
    with expect_error("LIMIT", "bytes in a space"):
        api.Suggest(update={"trial_id": trial.id}, space={"params": [build_path_param("b", 250)]})
    assert list(api.tell(trial, 1).trial.params) == ["a"]


def test_a_default_grpc_client_receives_every_trial_that_starts(server):
    api = Api.connect(server.address)
    space = build_float_space(*(f"parameter_{index}" for index in range(20)))
    study = api.create_study(space=space, sampler={"random": {}}, max_trials=4000)
    request = pb.AskRequest(study_id=study, count=4000, request_id="r")
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        response = TunadStub(channel).Ask(request)
        assert TunadStub(channel).Ask(request) == response
    assert (response.truncated, response.exhausted) == (True, False)
    assert 3.9 * MIB < response.ByteSize() <= 4 * MIB
    assert api.GetStudy(study_id=study).progress.trials == len(response.trials)


@pytest.mark.parametrize("max_bytes", [1200, 1500, 4000])
def test_the_receipts_count_towards_the_response_limit(embed, max_bytes):
    api = Api(embed(None).call)
    study = api.create_study()
    attrs_json = json.dumps({"a": "x" * 1000})
    result = {"trial_id": api.ask(study).id, "values": [1], "user_attrs_json": attrs_json}
    next_ask = {"count": 100, "max_response_bytes": max_bytes}
    response = api.Tell(results=[result], return_trials=True, next=next_ask)
    assert response.HasField("next_refusal") or response.ByteSize() <= max_bytes
    assert len(api.list_trials(study)) == 1 + len(response.next.trials)


def test_a_tell_that_would_return_too_much_changes_nothing(embed, expect_error):
    api = Api(embed(None).call)
    choices = [encode_value(letter * 1_000_000) for letter in "ab"]
    study = api.create_study(space={"params": [{"name": "x", "categorical": {"choices": choices}}]})
    results = [{"trial_id": api.ask(study).id, "values": [1]} for _ in range(13)]
    with expect_error("LIMIT", "return_trials"):
        api.Tell(results=results, return_trials=True)
    assert not any(receipt.repeat for receipt in api.Tell(results=results).receipts)
