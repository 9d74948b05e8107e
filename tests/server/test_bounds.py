"""Bounds on results, and constraints that change while a study runs."""

import math
import random

import pytest

from tests.harness.api import Api, build_float_space, encode_params
from tunad.v1 import tunad_pb2 as pb


def create_bounded_study(api, **bounds):
    return api.create_study(constraint_names=list(bounds), constraint_bounds=bounds)


@pytest.mark.parametrize(
    ("bounds", "feasible", "infeasible"),
    [
        ({"max": 150}, [150, 3, -math.inf], [150.001, math.inf]),
        ({"min": 2}, [2, math.inf], [0, -1, -math.inf]),
        ({"min": -1, "max": 4}, [-1, 0, 4], [-2, 5, math.inf, -math.inf]),
        ({"equals": 10, "tolerance": 0.5}, [9.5, 10.5], [0, 9.4, 10.6]),
    ],
)
def test_feasibility_follows_the_bounds_and_raw_values_are_stored(
    api, bounds, feasible, infeasible
):
    study = create_bounded_study(api, stress=bounds)
    for measurement in infeasible + feasible:
        receipt = api.tell(api.ask(study), 1.0, constraint_vector=[measurement])
        assert receipt.trial.constraints == {"stress": measurement}
        assert receipt.infeasible == (measurement in infeasible)
        assert receipt.infeasible == (receipt.trial.constraint_excess["stress"] > 0)
    assert api.get_best_numbers(study) == [
        len(infeasible) + index for index in range(len(feasible))
    ]
    assert api.GetStudy(study_id=study).progress.feasible == len(feasible)
    receipt = api.tell(api.ask(study), constraints={"stress": infeasible[0]})
    assert receipt.failure == pb.FAILURE_INFEASIBLE


@pytest.mark.parametrize(
    ("bounds", "cause"),
    [
        ({}, "give max, min"),
        ({"equals": 1}, "with a tolerance"),
        ({"max": 1, "tolerance": 1}, "with a tolerance"),
        ({"equals": 1, "tolerance": -1}, "0 or more"),
        ({"min": 2, "max": 1}, "above max"),
        ({"max": math.nan}, "finite"),
    ],
)
def test_invalid_bounds_change_nothing(embed, expect_error, bounds, cause):
    api = Api(embed(None).call)
    study = create_bounded_study(api, stress={"max": 1})
    before = api.GetStudy(study_id=study)
    with expect_error("INVALID", f"'stress'.*{cause}"):
        api.UpdateStudy(study_id=study, constraint_bounds={"stress": bounds}, paused=True)
    with expect_error("INVALID", "'typo' is not in constraint_names"):
        api.UpdateStudy(study_id=study, constraint_bounds={"typo": {"max": 1}})
    assert api.GetStudy(study_id=study) == before


def test_replicas_agree_with_a_naive_best_as_bounds_change(embed, database_url):
    replicas = [Api(embed(database_url).call) for _ in range(2)]
    generator, results, limit = random.Random(0), [], 0.5
    study = create_bounded_study(replicas[0], stress={"max": limit})
    for _ in range(40):
        api = generator.choice(replicas)
        if generator.random() < 0.3:
            limit = generator.random()
            api.UpdateStudy(study_id=study, constraint_bounds={"stress": {"max": limit}})
        results.append((generator.random(), generator.random()))
        api.tell(api.ask(study), results[-1][0], constraint_vector=results[-1][1:])
        feasible = [number for number, (_, stress) in enumerate(results) if stress <= limit]
        for replica in replicas:
            assert replica.get_best_numbers(study) == sorted(feasible, key=results.__getitem__)[:1]
            assert replica.GetStudy(study_id=study).progress.feasible == len(feasible)


@pytest.mark.parametrize("names", [[], ["a"]])
def test_a_running_trial_completes_without_an_added_constraint(api, expect_error, names):
    study = api.create_study(constraint_names=names)
    api.tell(api.ask(study), 1.0, constraint_vector=[-1])
    running = api.ask(study)
    bounds = {"mass": {"max": 5}}
    api.UpdateStudy(study_id=study, constraint_names=["mass"], constraint_bounds=bounds)
    receipt = api.tell(running, 0.5, constraint_vector=[-1])
    assert (receipt.state, receipt.trial.values) == (pb.TRIAL_STATE_COMPLETE, [0.5])
    assert receipt.infeasible
    assert api.get_best_numbers(study) == []
    assert api.GetStudy(study_id=study).progress.feasible == 0
    trial = api.ask(study)
    with expect_error("INVALID", "constraint_vector: 1 given"):
        api.tell(trial, 2.0, constraint_vector=[-1])
    api.tell(trial, 2.0, constraint_vector=[-1, 4])
    assert api.get_best_numbers(study) == [2]


def test_undeclared_constraints_still_apply_after_one_is_added(api):
    study = api.create_study()
    api.UpdateStudy(study_id=study, constraint_names=["mass"])
    assert api.tell(api.ask(study), 1.0, constraints={"mass": -1, "other": 1}).infeasible


def test_the_pruner_compares_with_trials_that_are_feasible_under_the_current_bound(api):
    study = create_bounded_study(api, stress={"max": 100})
    api.UpdateStudy(study_id=study, pruner={"percentile": {"n_startup_trials": 1}})
    api.tell(api.ask(study), 1.0, constraint_vector=[50], reports=[{"step": 0, "values": [1]}])

    def should_prune():
        update = {"trial_id": api.ask(study).id, "reports": [{"step": 0, "values": [2]}]}
        return api.Report(update=update).should_prune

    assert should_prune()
    api.UpdateStudy(study_id=study, constraint_bounds={"stress": {"max": 40}})
    assert not should_prune()


def test_a_best_trial_outside_a_narrowed_range_is_marked(api):
    study = api.create_study(space=build_float_space("x", "y"))
    api.tell(api.ask(study), 1.0, params=encode_params(x=0.9, y=0.1))
    api.UpdateStudy(study_id=study, space=build_float_space("x", "y", high=0.5))
    assert api.GetBestTrials(study_id=study).trials[0].out_of_range_params == ["x"]
