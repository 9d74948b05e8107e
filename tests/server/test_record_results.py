"""RecordResults and CancelTrials, on every storage."""

import pytest

from tests.harness.api import Api, encode_params
from tunad.v1 import tunad_pb2 as pb


def build_history(*numbers):
    return [{"params": encode_params(x=number), "values": [number]} for number in numbers]


def test_upload_stores_nothing_before_its_last_part(api, expect_error):
    study = api.create_study(max_trials=1)
    upload = {"study_id": study, "upload_id": "u"}
    for _ in range(2):
        api.RecordResults(**upload, results=build_history(0.1, 0.2), more=True)
    with expect_error("INVALID", "part 1 of this upload is missing"):
        api.RecordResults(**upload, results=build_history(0.3), part_index=2)
    with expect_error("INVALID", r"results\[2\]: values"):
        api.RecordResults(**upload, results=[{"params": encode_params(x=0.3)}], part_index=1)
    assert api.list_trials(study) == []
    for outcome in (pb.RECORD_OUTCOME_ADDED, pb.RECORD_OUTCOME_UNCHANGED):
        response = api.RecordResults(**upload, results=build_history(0.3), part_index=1)
        assert response.outcomes == [outcome] * 3
        assert response.trial_ids == [trial.id for trial in api.list_trials(study)]
    assert len(api.Ask(study_id=study, count=2).trials) == 1


def test_history_and_amendments_survive_a_reload(embed, database_url):
    api = Api(embed(database_url).call)
    study = api.create_study(max_trials=2)
    trial = api.ask(study)
    api.tell(trial, -5)
    results = [{"trial_id": trial.id, "values": [5]}, *build_history(0.5)]
    api.RecordResults(study_id=study, results=results, amend=True)

    reloaded = Api(embed(database_url).call)
    response = reloaded.RecordResults(study_id=study, results=results, amend=True)
    assert response.outcomes == [pb.RECORD_OUTCOME_UNCHANGED] * 2
    original, amendment, historic = reloaded.list_trials(study)
    assert original.excluded and amendment.HasField("amendment_of") and historic.historic
    assert reloaded.get_best_numbers(study) == api.get_best_numbers(study) == [2]
    assert len(reloaded.Ask(study_id=study, count=2).trials) == 1


def test_result_of_a_lost_trial_is_recorded_once(clocked_api):
    api, advance_clock = clocked_api
    study = api.create_study()
    trial = api.ask(study, lease_seconds=1, confirm=True)
    for _ in range(2):
        advance_clock(10)
    api.ask(study)
    for outcome in (pb.RECORD_OUTCOME_FINISHED, pb.RECORD_OUTCOME_UNCHANGED):
        results = [{"trial_id": trial.id, "values": [1]}]
        assert api.RecordResults(study_id=study, results=results).outcomes == [outcome]
    assert [list(each.values) for each in api.list_trials(study)] == [[], [], [1]]


@pytest.mark.parametrize("is_pruned", [True, False])
def test_worker_of_a_cancelled_trial_is_told_to_stop(api, is_pruned):
    study = api.create_study()
    trial = api.ask(study, confirm=True)
    api.CancelTrials(trial_ids=[trial.id])
    assert api.Heartbeat(updates=[{"trial_id": trial.id}]).cancelled_trial_ids == [trial.id]
    update = {"trial_id": trial.id, "reports": [{"step": 0, "values": [1]}]}
    assert api.Report(update=update).should_prune
    for _ in range(2):
        api.tell(trial, 1, state=pb.TRIAL_STATE_PRUNED if is_pruned else pb.TRIAL_STATE_COMPLETE)
    cancelled, *late_trials = api.list_trials(study)
    assert cancelled.failure == pb.FAILURE_CANCELLED
    assert [each.params for each in late_trials] == ([] if is_pruned else [trial.params])
