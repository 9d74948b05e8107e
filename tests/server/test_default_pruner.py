"""The default pruner for one objective, which extrapolates learning curves."""

import math
import random
from statistics import median
from types import SimpleNamespace

import pytest

import tunad
from tests.harness.api import Api
from tunad.v1 import tunad_pb2 as pb
from tunad_server.algorithms.extrapolation import estimate_final_loss

STEP_COUNT = 40


@pytest.fixture
def local_api(embed):
    return Api(embed(None).call)


def build_curve(final_loss, step_count=STEP_COUNT):
    return [final_loss + 1 / step - 1 / step_count for step in range(1, step_count + 1)]


def add_curves(api, study, curves, first_step=0, interval=1, **fields):
    trials = [
        {
            "state": pb.TRIAL_STATE_COMPLETE,
            "values": curve[-1:],
            "reports": [
                {"step": first_step + interval * index, "values": [value]}
                for index, value in enumerate(curve)
            ],
            **fields,
        }
        for curve in curves
    ]
    api.AddTrials(study_id=study, trials=trials)


def create_study_with_curves(api, curves=None, **fields):
    study = api.create_study(**fields)
    add_curves(api, study, curves or map(build_curve, (1, 2, 3)))
    return study


def count_reports_until_pruned(api, study, curve, first_step=0, interval=1):
    """Return None if the curve is never pruned."""
    trial = api.ask(study)
    for index, value in enumerate(curve):
        reports = [{"step": first_step + interval * index, "values": [value]}]
        if api.Report(update={"trial_id": trial.id, "reports": reports}).should_prune:
            return index + 1
    return None


@pytest.mark.parametrize(("first_step", "interval"), [(0, 1), (1, 1), (500, 500), (2**62, 7)])
@pytest.mark.parametrize("sign", [1, -1])
def test_decision_is_independent_of_direction_and_step_numbering(
    local_api, sign, first_step, interval
):
    direction = pb.DIRECTION_MINIMIZE if sign > 0 else pb.DIRECTION_MAXIMIZE
    study = local_api.create_study(objectives=[{"direction": direction}])
    curves = [[sign * x for x in build_curve(loss)] for loss in (1, 2, 3, 1.5, 1.02, 1, 0.9)]
    add_curves(local_api, study, curves[:3], first_step, interval)
    counts = [
        count_reports_until_pruned(local_api, study, curve, first_step, interval)
        for curve in curves[3:]
    ]
    # The margin, (1 / count - 1 / 40) / 4, is first below a gap of 0.02 at the tenth report.
    assert counts == [4, 10, None, None]


def test_nothing_is_pruned_before_three_complete_trials(local_api):
    study = create_study_with_curves(local_api, map(build_curve, (1, 2)))
    assert count_reports_until_pruned(local_api, study, build_curve(9)) is None


def test_trial_that_is_behind_but_improving_faster_is_kept(local_api):
    study = create_study_with_curves(local_api)
    curve = [0.9 + 8 * loss for loss in build_curve(0)]
    assert curve[3] > build_curve(2)[3]
    assert count_reports_until_pruned(local_api, study, curve) is None


def test_late_gain_of_a_complete_trial_delays_pruning(local_api):
    late_curve = [5] * 30 + [1.1] * 10
    study = create_study_with_curves(local_api, [build_curve(1), build_curve(2), late_curve])
    assert count_reports_until_pruned(local_api, study, [5] * 30 + [0.5] * 10) is None
    assert count_reports_until_pruned(local_api, study, [5] * 40) == 31


def test_noise_rarely_prunes_a_slightly_better_trial(local_api):
    rng = random.Random(0)

    def build_noisy_curve(final_loss):
        curve = build_curve(final_loss)
        return [value + rng.gauss(0, 0.1) for value in curve[:-1]] + curve[-1:]

    study = create_study_with_curves(local_api, map(build_noisy_curve, (1, 1.05, 1.1, 1.5, 2)))
    better, worse = (
        [count_reports_until_pruned(local_api, study, build_noisy_curve(loss)) for _ in range(20)]
        for loss in (0.95, 2)
    )
    assert better.count(None) >= 18
    assert None not in worse


@pytest.mark.parametrize("step_count", [1, 2, 3])
def test_short_curves_are_pruned_at_the_first_report(local_api, step_count):
    curves = [build_curve(loss, step_count) for loss in (1, 2, 3, 1.5, 0.9)]
    study = create_study_with_curves(local_api, curves[:3])
    assert [count_reports_until_pruned(local_api, study, each) for each in curves[3:]] == [1, None]


def test_trial_is_not_pruned_at_or_after_the_last_step(local_api):
    study = create_study_with_curves(local_api)
    assert count_reports_until_pruned(local_api, study, [9] * 5, STEP_COUNT - 1) is None


@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_diverged_trial_is_pruned_but_one_non_finite_report_is_not(local_api, value):
    curves = [build_curve(loss) for loss in (1, 2, 3, 0.9)]
    for curve in curves:
        curve[5] = value
    study = create_study_with_curves(local_api, curves[:3])
    assert count_reports_until_pruned(local_api, study, curves[3]) is None
    assert count_reports_until_pruned(local_api, study, [value] * STEP_COUNT) == 4


def test_infeasible_trials_are_not_references(local_api):
    study = create_study_with_curves(local_api)
    add_curves(local_api, study, [build_curve(0)] * 5, constraints={"limit": 1})
    assert count_reports_until_pruned(local_api, study, build_curve(0.9)) is None


def test_invalid_options_are_rejected(local_api, expect_error):
    with expect_error("INVALID", "share or extrapolate"):
        local_api.create_study(pruner={"dominance": {"extrapolate": True, "share": 0.5}})
    study = local_api.create_study(objectives=[{}, {}], pruner={"dominance": {"extrapolate": True}})
    update = {"trial_id": local_api.ask(study).id, "reports": [{"step": 0, "values": [1, 2]}]}
    with expect_error("INVALID", "extrapolate needs one objective, not 2"):
        local_api.Report(update=update)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_sampler_learns_from_the_reports_of_pruned_trials(sign):
    """Every sampled trial is pruned at its second step, so only the reports locate the optimum."""

    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        curve = build_curve((x - 0.8) ** 2 + (trial.number > 0))
        for step, loss in enumerate(curve):
            trial.report(sign * loss, step)
            if trial.number > 0 and step == 1:
                raise tunad.TrialPruned
        return sign * curve[-1]

    study = tunad.create_study(
        direction="minimize" if sign > 0 else "maximize", sampler=tunad.samplers.TPESampler(seed=0)
    )
    study.enqueue_trial({"x": 0.8})
    study.optimize(objective, n_trials=40)
    assert study.best_trial.number == 0
    assert median(abs(trial.params["x"] - 0.8) for trial in study.trials[20:]) < 0.15


def test_a_pruned_trial_has_an_estimate_only_if_its_curve_is_worse_than_the_best():
    references = [
        SimpleNamespace(final_loss=1.0, get_loss=lambda step: 3.0),
        SimpleNamespace(final_loss=2.0, get_loss=lambda step: 6.0),
    ]
    assert estimate_final_loss(references, 8.0, step=5) == 3.0
    assert estimate_final_loss(references, 4.0, step=5) is None
    assert estimate_final_loss(references, math.nan, step=5) is None
