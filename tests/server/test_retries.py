"""What lost and interrupted trials mean for their point, the sampler and `max_trials`."""

import json

from tests.harness.api import build_float_space, decode_params
from tunad.v1 import tunad_pb2 as pb

LEASE_SECONDS = 60


def get_counted(api, study):
    return api.GetStudy(study_id=study).progress.counted


def test_a_point_that_kills_its_worker_is_avoided_and_counted(clocked_api):
    api, advance_clock = clocked_api
    study = api.create_study(space=build_float_space("size"), sampler={"seed": 0}, max_trials=50)
    has_crashed = []
    while trials := api.Ask(study_id=study, lease_seconds=LEASE_SECONDS).trials:
        size = decode_params(trials[0].params)["size"]
        if not trials[0].HasField("retry_of"):
            has_crashed.append(size > 0.7)
        if size > 0.7:
            advance_clock(LEASE_SECONDS + 1)
        else:
            api.tell(trials[0], 1 - size)
    assert len(has_crashed) == get_counted(api, study) == 50
    assert sum(has_crashed[-25:]) <= 15
    assert api.GetStudy(study_id=study).progress.best.value < 0.35


def test_interruptions_count_neither_against_a_point_nor_against_the_cap(clocked_api):
    api, advance_clock = clocked_api
    study = api.create_study(max_trials=1)
    first = trial = api.ask(study, lease_seconds=LEASE_SECONDS)
    for is_lost in (False, False, True, False, True):
        assert decode_params(trial.params) == decode_params(first.params)
        if is_lost:
            advance_clock(LEASE_SECONDS + 1)
        else:
            for _ in range(2):
                api.tell(trial, failure=pb.FAILURE_INTERRUPTED, retry=True)
        trial = next(iter(api.Ask(study_id=study, lease_seconds=LEASE_SECONDS).trials), None)
    assert trial is None
    assert (len(api.list_trials(study)), get_counted(api, study)) == (5, 1)


def test_a_late_result_counts_instead_of_a_second_loss(clocked_api):
    api, advance_clock = clocked_api
    study = api.create_study()
    for _ in range(2):
        trial = api.ask(study, lease_seconds=LEASE_SECONDS)
        advance_clock(LEASE_SECONDS + 1)
    assert get_counted(api, study) == 1
    assert api.tell(trial, 1).late == pb.LATE_NEW_TRIAL
    assert get_counted(api, study) == 1


def test_a_retry_has_the_attributes_of_the_lost_attempt(clocked_api):
    api, advance_clock = clocked_api
    study = api.create_study()
    lost = api.ask(study, lease_seconds=LEASE_SECONDS)
    api.UpdateTrial(update={"trial_id": lost.id, "user_attrs_json": '{"checkpoint": "a.pt"}'})
    advance_clock(LEASE_SECONDS + 1)
    retry = api.ask(study)
    assert (retry.retry_of, json.loads(retry.user_attrs_json)) == (0, {"checkpoint": "a.pt"})
