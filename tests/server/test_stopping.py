"""Pausing a study, and `max_stagnation_trials`."""

import random

import grpc
import pytest

from tests.harness.api import Api
from tunad.v1 import tunad_pb2 as pb


def get_stagnation_count(api, study):
    return api.GetStudy(study_id=study).progress.stagnation_trials


def test_a_paused_study_stores_results_and_starts_no_trial(api, expect_error):
    study = api.create_study()
    trial = api.ask(study, request_id="first")
    api.UpdateStudy(study_id=study, paused=True)
    with expect_error("PAUSED", "is paused"):
        api.ask(study)
    assert api.ask(study, request_id="first").id == trial.id
    response = api.Tell(results=[{"trial_id": trial.id, "values": [1]}], next={})
    assert response.receipts[0].state == pb.TRIAL_STATE_COMPLETE
    assert response.next_refusal.reason == pb.REASON_PAUSED
    api.UpdateStudy(study_id=study, paused=False)
    assert api.ask(study).number == 1
    api.UpdateStudy(study_id=study, paused=True, max_trials=2)
    assert api.Ask(study_id=study).stop_reason == pb.STOP_REASON_MAX_TRIALS


def test_a_pause_has_the_status_code_that_workers_retry(server):
    api = Api.connect(server.address)
    with pytest.raises(Exception, match="paused") as caught:
        api.ask(api.create_study(paused=True))
    assert caught.value.__cause__.code() == grpc.StatusCode.UNAVAILABLE


def test_stagnation_ends_the_study_until_a_running_trial_improves_it(api):
    study = api.create_study(max_stagnation_trials=2)
    slow = api.ask(study)
    for value in (3.0, 3.0):
        api.tell(api.ask(study), value)
    api.tell(api.ask(study), failure=pb.FAILURE_INTERRUPTED)
    api.AddTrials(
        study_id=study, trials=[{"state": "TRIAL_STATE_COMPLETE", "values": [9], "historic": True}]
    )
    assert get_stagnation_count(api, study) == 1
    api.tell(api.ask(study), failure=pb.FAILURE_ERROR)
    response = api.Ask(study_id=study)
    assert (response.exhausted, response.stop_reason) == (True, pb.STOP_REASON_STAGNATION)
    assert api.GetStudy(study_id=study).progress.stop_reason == pb.STOP_REASON_STAGNATION
    api.tell(slow, 2.0)
    assert api.Ask(study_id=study).trials


def test_adding_a_constraint_does_not_end_the_study(api):
    study = api.create_study(max_stagnation_trials=2)
    for value in (3.0, 2.0, 1.0):
        api.tell(api.ask(study), value)
    api.UpdateStudy(study_id=study, constraint_names=["mass"])
    assert api.Ask(study_id=study).trials


@pytest.mark.parametrize("objective_count", [1, 2, 3])
def test_the_stagnation_count_equals_a_naive_one(embed, tmp_path, objective_count):
    url, generator = f"sqlite:///{tmp_path}/t.db", random.Random(objective_count)
    api = Api(embed(url).call)
    study = api.create_study(
        objectives=[{}] * objective_count,
        sampler={"random": {}},
        constraint_names=["margin"],
        constraint_bounds={"margin": {"min": 7}},
        max_stagnation_trials=1000,
    )
    feasible, best_margin, expected = [], -1, 0
    for _ in range(80):
        point = [generator.randrange(8) for _ in range(objective_count)]
        margin = generator.randrange(10)
        if margin >= 7:
            is_improvement = not any(all(map(int.__le__, other, point)) for other in feasible)
            feasible.append(point)
        else:
            is_improvement = margin > best_margin
        best_margin, expected = max(best_margin, margin), 0 if is_improvement else expected + 1
        api.tell(api.ask(study), *point, constraint_vector=[margin])
        assert get_stagnation_count(api, study) == expected
    replica = Api(embed(url).call)
    replica.UpdateStudy(study_id=study, max_stagnation_trials=0)
    updated = replica.UpdateStudy(study_id=study, max_stagnation_trials=5)
    assert updated.progress.stagnation_trials == expected
