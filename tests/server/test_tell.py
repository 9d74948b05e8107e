import math
import struct

import grpc
import pytest

from tests.harness.api import CHANNEL_OPTIONS, Api, build_float_space, encode_params
from tunad.v1 import tunad_pb2 as pb
from tunad.v1.tunad_pb2_grpc import TunadStub
from tunad_server.domain.errors import ServiceError


def test_only_feasible_trials_are_best(api):
    study = api.create_study()
    api.tell(api.ask(study), 1, constraint_vector=[3])
    api.tell(api.ask(study), 0, constraint_vector=[2])
    response = api.GetBestTrials(study_id=study)
    assert (len(response.trials), response.least_violating.number) == (0, 1)
    assert not api.GetStudy(study_id=study).progress.HasField("best")
    result = {"trial_id": api.ask(study).id, "values": [2], "constraint_vector": [-1]}
    assert api.Tell(results=[result]).best == pb.Best(number=2, value=2)
    assert api.get_best_numbers(study) == [2]
    progress = api.GetStudy(study_id=study).progress
    assert (progress.complete, progress.feasible, progress.best.number) == (3, 1, 2)


def test_the_front_respects_directions_and_pages(api):
    study = api.create_study(objectives=[{}, {"direction": pb.DIRECTION_MAXIMIZE}])
    for point in [(1, 1), (2, 2), (2, 1), (3, 3), (1, 1)]:
        api.tell(api.ask(study), *point)
    assert api.get_best_numbers(study) == [0, 1, 3, 4]
    page = api.GetBestTrials(study_id=study, from_number=1, page_size=2)
    assert ([trial.number for trial in page.trials], page.more) == ([1, 3], True)


@pytest.mark.parametrize(
    ("result", "pattern"),
    [
        ({"values": [1], "constraints": {"a": 0}}, r"declares \['b'\]"),
        ({"values": [1], "constraint_vector": [0, 0, 0]}, "3 given, but the study declares 2"),
        ({"values": [1], "constraints": {"a": 0, "b": 0, "c": 0}}, "'c' is not among"),
        ({"values": [1], "constraint_vector": [0, math.nan]}, "'b' is NaN"),
        ({"values": [1, 2], "constraint_vector": [0, 0]}, "2 given, but the study has 1"),
        ({"constraint_vector": [0, 0]}, "0 given"),
        ({"values": [1], "constraint_vector": [0, 0], "constraints": {"a": 0}}, "not both"),
        (
            {"values": [1], "constraint_vector": [0, 0], "params": encode_params(z=1)},
            "no distribution",
        ),
        ({"state": pb.TRIAL_STATE_RUNNING}, "complete, pruned or failed"),
        ({"failure": pb.FAILURE_LOST}, "only the server"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_rejected_result_leaves_its_whole_batch_running(api, expect_error, result, pattern):
    study = api.create_study(constraint_names=["a", "b"])
    good, bad = asked = api.Ask(study_id=study, count=2).trials
    valid_result = {"trial_id": good.id, "values": [1], "constraint_vector": [0, math.inf]}
    with expect_error("INVALID", pattern):
        api.Tell(results=[valid_result, {"trial_id": bad.id, **result}])
    assert api.list_trials(study) == list(asked)
    assert api.tell(bad, 1, constraints={"a": 0, "b": 0}).state == pb.TRIAL_STATE_COMPLETE


def test_undeclared_vectors_agree_in_length(api, expect_error):
    study = api.create_study()
    first, second = api.Ask(study_id=study, count=2).trials
    with expect_error("INVALID", "values"):
        api.tell(first, constraint_vector=[0])
    assert api.tell(first, 1, constraint_vector=[0, -1]).trial.constraints == {"0": 0, "1": -1}
    with expect_error("INVALID", "earlier results had 2"):
        api.tell(second, 1, constraint_vector=[0])


def test_failures_have_reasons(api):
    study = api.create_study()
    nan = api.tell(api.ask(study), math.nan).trial
    assert (nan.failure, nan.failure_message) == (pb.FAILURE_ERROR, "objective 0 is NaN")
    assert api.tell(api.ask(study), constraint_vector=[1]).failure == pb.FAILURE_INFEASIBLE
    crash = api.tell(api.ask(study), state=pb.TRIAL_STATE_FAILED, failure_message="a\0b").trial
    assert api.GetTrial(trial_id=crash.id).failure_message == "a\ufffdb"


def test_a_duplicate_succeeds_and_a_different_result_conflicts(api, expect_error):
    trial = api.ask(api.create_study())
    result = {"constraints": {"c": -1}, "user_attrs_json": '{"a": NaN}', "params": trial.params}
    first, duplicate = api.tell(trial, 1, **result), api.tell(trial, 1, **result)
    assert (first.repeat, duplicate.repeat, duplicate.trial) == (False, True, first.trial)
    with expect_error("TRIAL_FINISHED", "differs"):
        api.tell(trial, 2, **result)
    with expect_error("TRIAL_FINISHED", "cannot change"):
        api.UpdateTrial(update={"trial_id": trial.id, "user_attrs_json": '{"a": 1}'})


def test_a_rejected_next_does_not_undo_its_tell(api):
    study = api.create_study()
    result = {"trial_id": api.ask(study).id, "values": [1]}
    response = api.Tell(results=[result], next={"space": build_float_space("x", low=9)})
    assert response.next_refusal.reason == pb.REASON_INVALID
    assert [trial.state for trial in api.list_trials(study)] == [pb.TRIAL_STATE_COMPLETE]


def test_a_result_can_be_excluded_and_included_again(api):
    study = api.create_study()
    _, outlier = [api.tell(api.ask(study), score).trial for score in (5, -1e9)]
    for excluded, best in [(True, 0), (False, 1)]:
        api.UpdateTrial(update={"trial_id": outlier.id}, excluded=excluded)
        assert api.get_best_numbers(study) == [best]
        assert api.GetStudy(study_id=study).progress.best.number == best
        assert api.GetTrial(trial_id=outlier.id).excluded == excluded


def test_floats_are_bit_exact_after_a_kill(database_url, start_server):
    numbers = [math.inf, -math.inf, 5e-324, 1.7976931348623157e308, 0.1 + 0.2, -0.0]
    server = start_server(database_url)
    api = Api.connect(server.address)
    study = api.create_study()
    for number in numbers:
        api.tell(api.ask(study), number, constraint_vector=[number], params=encode_params(x=number))
    server.kill()
    server.start()
    stored = [
        struct.pack("3d", trial.values[0], trial.constraints["0"], trial.params["x"].double_value)
        for trial in Api.connect(server.address).list_trials(study)
    ]
    assert stored == [struct.pack("3d", *[number] * 3) for number in numbers]


def test_the_stream_responds_in_order_until_an_error(server):
    api = Api.connect(server.address)
    trials = api.Ask(study_id=api.create_study(), count=3).trials
    requests = [
        pb.TellRequest(results=[{"trial_id": trial.id, "values": objective_values}])
        for trial, objective_values in zip(trials, ([1], [2], [3, 4]), strict=True)
    ]
    with grpc.insecure_channel(server.address, CHANNEL_OPTIONS) as channel:
        responses = TunadStub(channel).TellStream(iter(requests))
        assert [next(responses).receipts[0].trial_id for _ in "12"] == [t.id for t in trials[:2]]
        with pytest.raises(grpc.RpcError) as caught:
            next(responses)
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT


@pytest.mark.parametrize(
    ("fields", "pattern"),
    [
        ({"user_attrs_json": '{"path": "\\ud800"}'}, "user_attrs_json: not valid JSON"),
        ({"user_attrs_json": '{"a": "' + "x" * 5 * 2**20 + '"}'}, "bytes of attributes"),
        ({"system_attrs_json": "[1]"}, "system_attrs_json: must be a JSON object"),
        ({"reports": [{"step": -1, "values": [1]}]}, "step must be 0 or more"),
        ({"reports": [{"step": 1, "values": [1, 2]}]}, "a report's values"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_invalid_metadata_fails_an_update_but_does_not_discard_a_value(api, fields, pattern):
    trial = api.ask(api.create_study())
    api.UpdateTrial(update={"trial_id": trial.id, "user_attrs_json": '{"kept":1}'})
    with pytest.raises(ServiceError, match=pattern):
        api.UpdateTrial(update={"trial_id": trial.id, **fields})
    first, second = api.tell(trial, 7, **fields), api.tell(trial, 7, **fields)
    assert (first.trial.values, first.trial.user_attrs_json) == ([7], '{"kept":1}')
    assert (first.state, second.repeat) == (pb.TRIAL_STATE_COMPLETE, True)
    assert [pattern in warning for warning in first.warnings] == [True]
