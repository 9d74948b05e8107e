"""Each point of a grid gets exactly one result."""

import itertools
import random

import pytest

from tests.harness.api import Api, build_float_space, decode_params, encode_params, encode_value
from tunad.v1 import tunad_pb2 as pb

X_VALUES, Y_VALUES = [0.1, 0.3, 1.0, 2.0], ["u", "v", "w"]
AXES = [
    {"name": "x", "values": [encode_value(x) for x in X_VALUES]},
    {"name": "y", "values": [encode_value(y) for y in Y_VALUES]},
]
POINTS = list(itertools.product(X_VALUES, Y_VALUES))


def get_point(trial):
    return tuple(decode_params(trial.params).values())


def test_workers_with_different_seeds_and_axis_orders_share_one_grid(api):
    study = api.create_study(space={})
    responses = [
        api.Ask(study_id=study, count=5, sampler={"seed": seed, "grid": {"axes": AXES[::order]}})
        for seed, order in [(1, 1), (2, -1), (3, 1)]
    ]
    assert sorted(get_point(trial) for each in responses for trial in each.trials) == POINTS
    assert [response.exhausted for response in responses] == [False, False, True]


@pytest.mark.parametrize("max_trials", [0, len(POINTS)])
@pytest.mark.parametrize("seed", range(3))
def test_interruptions_and_enqueued_points_leave_one_result_each(
    database_url, embed, seed, max_trials
):
    rng, embedded = random.Random(seed), embed(database_url)
    api = Api(embedded.call)
    study = api.create_study(
        space={}, sampler={"seed": seed, "grid": {"axes": AXES}}, max_trials=max_trials
    )
    api.AddTrials(study_id=study, trials=[{"fixed_params": encode_params(x=1, y="v")}])
    while trials := api.Ask(study_id=study, count=rng.randint(1, 3)).trials:
        for trial in trials:
            if rng.random() < 0.4:
                api.tell(trial, failure=pb.FAILURE_INTERRUPTED, retry=rng.random() < 0.5)
            else:
                api.tell(trial, 0)
        if rng.random() < 0.3:
            embedded.service.executors.clear()
    complete = [trial for trial in api.list_trials(study) if trial.state == pb.TRIAL_STATE_COMPLETE]
    assert sorted(map(get_point, complete)) == POINTS


def test_an_imported_result_covers_its_point_but_no_other(api):
    study = api.create_study(space={}, sampler={"grid": {"axes": AXES[:1]}})
    history = {"state": pb.TRIAL_STATE_COMPLETE, "values": [0], "space": build_float_space("x")}
    api.AddTrials(
        study_id=study, trials=[{"params": encode_params(x=x), **history} for x in (0.1 + 0.2, 0.5)]
    )
    trials = api.Ask(study_id=study, count=4).trials
    assert sorted(map(get_point, trials)) == [(0.1,), (1.0,), (2.0,)]
