import itertools
import math
from concurrent.futures import ThreadPoolExecutor

from tests.harness.api import build_float_space, decode_params, encode_params, encode_value
from tunad.v1 import tunad_pb2 as pb


def build_categorical(name, *options):
    return {"name": name, "categorical": {"choices": [encode_value(each) for each in options]}}


def test_a_retried_ask_returns_the_same_trials(api):
    study = api.create_study()
    first = api.Ask(study_id=study, count=3, request_id="r")
    assert api.Ask(study_id=study, count=3, request_id="r") == first
    assert [trial.number for trial in first.trials] == [0, 1, 2]
    assert len({trial.params["x"].double_value for trial in first.trials}) == 3
    assert api.ask(study).number == 3


def test_max_trials_applies_across_workers(api):
    study = api.create_study(max_trials=3)
    with ThreadPoolExecutor(5) as pool:
        responses = list(pool.map(lambda _: api.Ask(study_id=study), range(5)))
    assert (
        sorted((len(r.trials), r.exhausted) for r in responses)
        == [(0, True)] * 2 + [(1, False)] * 3
    )
    api.UpdateStudy(study_id=study, max_trials=4)
    response = api.Ask(study_id=study, count=2)
    assert (len(response.trials), response.exhausted) == (1, True)


def test_a_queued_point_goes_to_one_worker_even_outside_the_range(api):
    study = api.create_study(space=build_float_space("x", "y"))
    api.AddTrials(study_id=study, trials=[{"fixed_params": encode_params(x=7)}])
    with ThreadPoolExecutor(8) as pool:
        points = [decode_params(trial.params) for trial in pool.map(api.ask, [study] * 8)]
    assert [point["x"] for point in points].count(7.0) == 1
    assert all(0 <= point["y"] <= 1 for point in points)


def test_an_invalid_queued_value_does_not_block_the_queue(api, expect_error):
    study = api.create_study(space={})
    api.AddTrials(study_id=study, trials=[{"fixed_params": encode_params(x="wide")}])
    trial = api.ask(study, space=build_float_space("x", "y"))
    assert list(trial.params) == ["y"]
    with expect_error("INVALID", "'wide' is not a number"):
        api.Suggest(update={"trial_id": trial.id}, space=build_float_space("x"))
    with expect_error("INVALID", r"trials\[0\].*not a number"):
        api.AddTrials(
            study_id=api.create_study(), trials=[{"fixed_params": encode_params(x="wide")}]
        )


def test_values_keep_their_types(api):
    options = [1, True, 1.0, None, math.nan, "1"]
    integer_param = {"name": "n\0🐟", "int_range": {"low": 2**53 - 1, "high": 2**53}}
    study = api.create_study(space={"params": [build_categorical("c", *options), integer_param]})
    asked = api.Ask(study_id=study, count=12).trials
    api.Tell(results=[{"trial_id": trial.id, "values": [0]} for trial in asked])
    points = [repr(decode_params(trial.params)) for trial in api.list_trials(study)]
    assert points == [repr(decode_params(trial.params)) for trial in asked]
    expected = itertools.product(options, [2**53 - 1, 2**53])
    assert set(points) == {repr({"c": c, "n\0🐟": n}) for c, n in expected}


def test_the_space_is_inferred_and_unused_proposals_are_dropped(api):
    study = api.create_study(space={})
    first = api.ask(study)
    assert not first.params
    suggested = api.Suggest(update={"trial_id": first.id}, space=build_float_space("a", "b")).params
    assert (
        api.Suggest(update={"trial_id": first.id}, space=build_float_space("a", "b")).params
        == suggested
    )
    api.tell(first, 1)
    second = api.ask(study)
    assert ([p.name for p in second.space.params], second.unconfirmed) == (["a", "b"], 2)
    finished = api.tell(second, 2, params={"b": second.params["b"]}).trial
    assert decode_params(finished.params) == {"b": second.params["b"].double_value}
    assert sorted(api.ask(study).params) == ["a", "b"]


def test_suggest_resamples_a_changed_distribution_and_peek_stores_nothing(api):
    study = api.create_study(space=build_float_space("x", "y"))
    trial = api.ask(study)
    update, shifted_space = {"trial_id": trial.id}, build_float_space("x", low=5, high=6)
    peeked_values = [
        decode_params(api.Suggest(update=update, space=shifted_space, peek=n).params)["x"]
        for n in (1, 2, 1)
    ]
    assert peeked_values[0] == peeked_values[2] != peeked_values[1]
    assert api.GetTrial(trial_id=trial.id) == trial
    x = decode_params(api.Suggest(update=update, space=shifted_space).params)["x"]
    assert 5 <= x <= 6
    assert decode_params(api.tell(trial, 0, space={}).trial.params) == {"x": x}


def test_one_claim_succeeds(api):
    study = api.create_study()
    (trial_id,) = api.AddTrials(study_id=study, trials=[{}]).trial_ids

    def claim(name):
        return api.UpdateTrial(update={"trial_id": trial_id}, claim=True, request_id=name).claimed

    assert [claim(name) for name in "abab"] == [True, False, True, False]
    assert api.GetTrial(trial_id=trial_id).state == pb.TRIAL_STATE_RUNNING


def test_an_invalid_ask_starts_no_trial(api, expect_error):
    study = api.create_study()
    with expect_error("LIMIT", "4,096 trials"):
        api.Ask(study_id=study, count=4097)
    with expect_error("INVALID", "lease_seconds"):
        api.Ask(study_id=study, lease_seconds=math.nan)
    with expect_error("INVALID", r"2\*\*53"):
        exact = {"low": 2**53 + 1, "high": 2**53 + 1}
        api.Ask(study_id=study, space={"params": [{"name": "n", "int_range": exact}]})
    with expect_error("INVALID", "study_name or study_id"):
        api.Ask()
    assert api.ask(study).number == 0


def test_the_study_fingerprint_changes_only_with_the_study(api):
    study = api.create_study(space=build_float_space("x"))
    first, second = (api.Ask(study_id=study).study_fingerprint for _ in range(2))
    api.UpdateStudy(study_id=study, constraint_names=["mass"])
    assert 0 != first == second != api.Ask(study_id=study).study_fingerprint


def test_a_packed_trial_has_the_same_point(api):
    space = pb.Space(**build_float_space("x"))
    space.params.add(name="n", int_range={"low": 1, "high": 9})
    space.params.add(**build_categorical("c", "a", "b"))
    study = api.create_study(space=space)
    (packed,) = api.Ask(study_id=study, accept_packed=True).trials
    (trial,) = api.list_trials(study)
    x, n, index = packed.packed_params
    assert decode_params(trial.params) == {"x": x, "n": n, "c": "ab"[int(index)]}
    assert pb.Space.FromString(packed.packed_space) == trial.space
    assert not (packed.params or packed.HasField("space") or trial.packed_space)
