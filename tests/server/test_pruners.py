"""Pruners in studies with constraints. tests/client compares them with Optuna's without any."""

import pytest

from tests.harness.api import Api, build_float_space, decode_params
from tunad.v1 import tunad_pb2 as pb

PRUNERS = {
    "median": {"percentile": {}},
    "percentile": {"percentile": {"percentile": 25}},
    "successive_halving": {"successive_halving": {}},
    "hyperband": {"hyperband": {}},
    "patient": {"patient": {"wrapped": {"percentile": {}}}},
    "dominance": {"dominance": {}},
    "default": {},
}
HALVING = {"successive_halving": {"min_resource": 1}}
TRIAL_COUNT, STEP_COUNT = 50, 10


def send_report(api, trial, step, *values, **fields):
    update = {"trial_id": trial.id, "reports": [{"step": step, "values": values}], **fields}
    return api.Report(update=update).should_prune


def run_study(api, pruner, seed, is_constraint_first, objective_count=1):
    """Minimise t subject to t >= 8. Return the best trials and the number of steps."""
    study = api.create_study(
        name=f"{pruner}/{seed}",
        space=build_float_space("t", low=1, high=12),
        objectives=[{}] * objective_count,
        sampler={"seed": seed},
        pruner=pruner,
    )
    total_step_count = 0
    for _ in range(TRIAL_COUNT):
        trial = api.ask(study)
        t = decode_params(trial.params)["t"]
        values, constraints = [t, (12 - t) ** 2][:objective_count], {"c": 8 - t}
        for step in range(STEP_COUNT):
            total_step_count += 1
            # The curve is not monotonic, so that the patient pruner applies too.
            offset = 1 / (step + 1) + step % 2
            known_constraints = constraints if is_constraint_first else {}
            curve = [value + offset for value in values]
            if send_report(api, trial, step, *curve, constraints=known_constraints):
                api.tell(trial, state=pb.TRIAL_STATE_PRUNED)
                break
        else:
            api.tell(trial, *values, constraints=constraints)
    return api.GetBestTrials(study_id=study).trials, total_step_count


@pytest.mark.parametrize("is_constraint_first", [True, False])
@pytest.mark.parametrize("name", PRUNERS)
def test_pruning_keeps_the_constrained_optimum_in_fewer_steps(embed, name, is_constraint_first):
    api = Api(embed(None).call)
    for seed in range(10):
        best_trials, step_count = run_study(api, PRUNERS[name], seed, is_constraint_first)
        assert best_trials[0].values[0] == pytest.approx(8, rel=0.01)
        assert step_count < TRIAL_COUNT * STEP_COUNT


@pytest.mark.parametrize("is_constraint_first", [True, False])
def test_pruning_keeps_the_constrained_front(embed, is_constraint_first):
    api = Api(embed(None).call)
    pruned, unpruned = (
        [trial.values for trial in run_study(api, {kind: {}}, 0, is_constraint_first, 2)[0]]
        for kind in ("dominance", "nop")
    )
    assert pruned == unpruned
    assert len(pruned) > 20


@pytest.mark.parametrize(
    ("constraints", "state", "is_competitor"),
    [
        ({"a": 0, "b": 0}, pb.TRIAL_STATE_RUNNING, True),
        ({"a": 0, "b": 0}, pb.TRIAL_STATE_PRUNED, True),
        ({"a": 0, "b": 0}, pb.TRIAL_STATE_COMPLETE, True),
        ({"a": 0, "b": 1}, pb.TRIAL_STATE_RUNNING, False),
        ({"a": 0, "b": 1}, pb.TRIAL_STATE_COMPLETE, False),
        ({"a": 0}, pb.TRIAL_STATE_PRUNED, False),
        ({}, pb.TRIAL_STATE_RUNNING, False),
    ],
)
def test_only_trials_known_to_be_feasible_compete_at_a_rung(
    database_url, embed, constraints, state, is_competitor
):
    api = Api(embed(database_url).call)
    study = api.create_study(pruner=HALVING, constraint_names=["a", "b"])
    other = api.ask(study)
    assert not send_report(api, other, 1, 0.1)
    api.UpdateTrial(update={"trial_id": other.id, "constraints": constraints})
    if state != pb.TRIAL_STATE_RUNNING:
        api.tell(other, 0.1, state=state)
    for each_api in (api, Api(embed(database_url).call)):
        assert send_report(each_api, each_api.ask(study), 1, 0.9) == is_competitor


def test_bootstrapping_ends_although_pruned_trials_never_set_their_constraints(api):
    pruner = {"successive_halving": {"min_resource": 1, "bootstrap_count": 2}}
    study = api.create_study(pruner=pruner, constraint_names=["c"])
    assert [send_report(api, api.ask(study), 1, 0.5) for _ in range(3)] == [True, True, False]
