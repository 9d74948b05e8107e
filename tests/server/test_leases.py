"""Leases on a simulated clock. tests/reliability kills real workers."""

import pytest

from tests.harness.api import build_float_space, decode_params
from tunad.v1 import tunad_pb2 as pb


def get_states(api, study):
    return [
        "lost" if t.failure == pb.FAILURE_LOST else pb.TrialState.Name(t.state)[12:].lower()
        for t in api.list_trials(study)
    ]


def test_a_lost_point_is_retried_once_without_its_reports_or_constraints(clocked_api):
    api, advance_clock = clocked_api
    study = api.create_study(space=build_float_space("x", "y"), max_trials=1)
    first = api.ask(study, lease_seconds=60)
    update = {"constraints": {"c": 1}, "reports": [{"step": 0, "values": [1]}]}
    api.Heartbeat(updates=[{"trial_id": first.id, **update}])
    advance_clock(61)
    retry = api.ask(study, lease_seconds=60)
    assert (decode_params(retry.params), retry.retry_of) == (decode_params(first.params), 0)
    assert not retry.constraints
    assert not retry.reports
    advance_clock(61)
    assert get_states(api, study) == ["lost", "lost"]
    assert api.Ask(study_id=study).exhausted


def test_heartbeats_renew_a_lease_without_changing_the_revision(clocked_api):
    api, advance_clock = clocked_api
    study = api.create_study(constraint_names=["c"])
    leased, _ = api.ask(study, lease_seconds=60), api.ask(study)
    revision = api.GetStudy(study_id=study).revision
    for extra_fields in ({}, {"constraints": {"unknown": 1}}, {}):
        advance_clock(50)
        assert not api.Heartbeat(updates=[{"trial_id": leased.id, **extra_fields}]).lost_trial_ids
    assert api.GetStudy(study_id=study).revision == revision
    advance_clock(10**6)
    assert api.Heartbeat(updates=[{"trial_id": leased.id}]).lost_trial_ids == [leased.id]
    assert get_states(api, study) == ["lost", "running", "waiting"]


@pytest.mark.parametrize("retry_started", [False, True])
def test_a_late_result_is_kept_once(clocked_api, expect_error, retry_started):
    api, advance_clock = clocked_api
    study = api.create_study()
    slow = api.ask(study, lease_seconds=60)
    advance_clock(61)
    if retry_started:
        api.ask(study)
    assert api.Suggest(update={"trial_id": slow.id}, space=build_float_space("y")).lost
    assert api.tell(slow, failure=pb.FAILURE_INTERRUPTED).failure == pb.FAILURE_LOST
    receipt, duplicate = api.tell(slow, 4), api.tell(slow, 4)
    late = pb.LATE_NEW_TRIAL if retry_started else pb.LATE_COMPLETED_RETRY
    assert (receipt.late, receipt.repeat, duplicate.late, duplicate.repeat) == (
        late,
        False,
        late,
        True,
    )
    assert (duplicate.trial.params, duplicate.trial.retry_of) == (slow.params, 0)
    assert get_states(api, study) == ["lost", *["running"] * retry_started, "complete"]
    with expect_error("TRIAL_FINISHED", "differs"):
        api.tell(slow, 5)


def test_leases_restart_after_an_outage(clocked_api):
    api, advance_clock = clocked_api
    study = api.create_study()
    alive, _ = api.Ask(study_id=study, count=2, lease_seconds=60).trials
    advance_clock(1000, outage=True)
    advance_clock(50)
    api.Heartbeat(updates=[{"trial_id": alive.id}])
    assert get_states(api, study) == ["running", "running"]
    advance_clock(20)
    assert get_states(api, study) == ["running", "lost", "waiting"]
