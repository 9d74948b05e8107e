"""Adding and listing trials, and reports."""

import json
import math

from tests.harness.api import build_float_space, encode_params
from tunad.v1 import tunad_pb2 as pb

COMPLETE = pb.TRIAL_STATE_COMPLETE


def test_trials_in_any_state_round_trip(api):
    shared = {
        "space": build_float_space("y", "x"),
        "params": encode_params(x=0.5, y=0.25),
        "start_time": 10,
    }
    messages = [
        pb.Trial(state=pb.TRIAL_STATE_WAITING, fixed_params=encode_params(x=1, c=None), space={}),
        pb.Trial(state=pb.TRIAL_STATE_RUNNING, unconfirmed=1, **shared),
        pb.Trial(state=COMPLETE, values=[1], excluded=True, finish_time=20, retry_of=0, **shared),
        pb.Trial(
            state=pb.TRIAL_STATE_FAILED,
            failure=pb.FAILURE_LOST,
            failure_message="gone",
            constraints={"c": math.inf},
            reports=[{"step": 5, "values": [1]}, {"step": 2, "values": [-math.inf]}],
            system_attrs_json='{"k":"\\u0000"}',
            finish_time=30,
            **shared,
        ),
    ]
    study = api.create_study()
    first = api.AddTrials(study_id=study, trials=messages, request_id="r", expected_trials=0)
    assert (
        api.AddTrials(study_id=study, trials=messages, request_id="r", expected_trials=0) == first
    )
    stored = api.list_trials(study)
    assert [trial.id for trial in stored] == list(first.trial_ids)
    for trial in stored:
        trial.id = trial.number = trial.revision = 0
    assert stored == messages


def test_an_import_into_a_changed_study_is_rejected(api, expect_error):
    study = api.create_study()
    api.ask(study)
    with expect_error("STUDY_MISMATCH", "1 trials, not the 0"):
        api.AddTrials(study_id=study, trials=[{}], expected_trials=0)


def test_skip_if_exists_ignores_type_and_rounding_error(api):
    study = api.create_study()
    api.tell(api.ask(study), 1, params=encode_params(x=1.0))

    def enqueue(*xs):
        trials = [{"fixed_params": encode_params(x=x)} for x in xs]
        return len(api.AddTrials(study_id=study, trials=trials, skip_if_exists=True).trial_ids)

    assert [enqueue(1), enqueue(0.5, 0.5), enqueue(0.5, 0.25), enqueue(0.25)] == [0, 1, 1, 0]
    assert [enqueue(0.3), enqueue(0.1 + 0.2), enqueue(0.3001), enqueue(sum([0.1] * 10))] == [
        1,
        0,
        1,
        0,
    ]


def test_following_revisions_gives_only_what_changed(api):
    study = api.create_study()
    asked = api.Ask(study_id=study, count=100).trials
    page = api.ListTrials(study_id=study, after_revision=0, page_size=70)
    last_page = api.ListTrials(study_id=study, after_revision=page.trials[-1].revision)
    assert ([*page.trials, *last_page.trials], page.more, last_page.more) == (
        list(asked),
        True,
        False,
    )
    api.tell(asked[40], 1)
    api.tell(asked[7], 1)
    changed = api.ListTrials(study_id=study, after_revision=asked[-1].revision).trials
    assert [trial.number for trial in changed] == [40, 7]


def test_pages_fit_the_default_message_limit(api):
    study = api.create_study()
    api.AddTrials(study_id=study, trials=[{"user_attrs_json": json.dumps({"a": "x" * 10**6})}] * 7)
    page = api.ListTrials(study_id=study)
    assert page.more
    assert page.ByteSize() < 4 * 2**20
    assert len(api.list_trials(study)) == 7


def send_report(api, trial, step, *reported, **fields):
    update = {"trial_id": trial.id, "reports": [{"step": step, "values": reported}]}
    return api.Report(update=update, **fields).should_prune


def build_complete_trial(*reported):
    return {"state": COMPLETE, "values": reported, "reports": [{"step": 0, "values": reported}]}


def test_the_median_rule_follows_the_direction(api):
    study = api.create_study(
        objectives=[{"direction": pb.DIRECTION_MAXIMIZE}], pruner={"percentile": {}}
    )
    api.AddTrials(study_id=study, trials=[build_complete_trial(score) for score in range(5)])
    decisions = [send_report(api, api.ask(study), 0, score) for score in (1.9, 2, math.nan)]
    assert decisions == [True, False, True]
    trial = api.ask(study)
    send_report(api, trial, 3, 0.5)
    assert api.tell(trial, state=pb.TRIAL_STATE_PRUNED).trial.values == [0.5]


def test_a_retried_report_gets_the_same_decision(api):
    study = api.create_study(pruner={"successive_halving": {"min_resource": 1}})
    good, bad = api.Ask(study_id=study, count=2).trials
    assert [send_report(api, good, 1, 0.1) for _ in "12"] == [False, False]
    assert [send_report(api, bad, 1, 0.9) for _ in "12"] == [True, True]


def test_vectors_are_pruned_on_dominance(api, expect_error):
    study = api.create_study(objectives=[{}, {"direction": pb.DIRECTION_MAXIMIZE}])
    api.AddTrials(study_id=study, trials=[build_complete_trial(n, n) for n in range(8)])
    points = [(3, 3), (0, 9), (4, 3), (5, 3)]
    assert [send_report(api, api.ask(study), 0, *point) for point in points] == [False] * 3 + [True]
    with expect_error("INVALID", "use dominance"):
        send_report(api, api.ask(study), 0, 1, 1, pruner={"percentile": {}})
