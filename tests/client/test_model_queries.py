"""Predictions, importances and recommendations, through the Python client."""

import itertools
import math
import random
import statistics
import subprocess
import sys
import warnings

import pytest

import tunad
from tunad.distributions import FloatDistribution
from tunad.importance import get_param_importances
from tunad.samplers import RandomSampler, TPESampler


def run_study(objective, trial_count, seed=0, sampler_class=TPESampler, **options):
    study = tunad.create_study(sampler=sampler_class(seed=seed), **options)
    study.optimize(objective, n_trials=trial_count)
    return study


def suggest_floats(trial, count, low=0.0, high=1.0):
    return [trial.suggest_float(f"x{index}", low, high) for index in range(count)]


def weighted_sphere(trial):
    x = suggest_floats(trial, 6)
    return 10 * (x[0] - 0.3) ** 2 + (x[1] - 0.6) ** 2


def test_predictions_are_in_the_told_units_for_each_objective_and_constraint(storage, study_name):
    def evaluate(params):
        offset = {"steel": 0, "brass": 300}[params["alloy"]]
        return 1000 * params["x"] + offset, math.log10(params["rate"]), params["x"] - 0.5

    def objective(trial):
        trial.suggest_float("x", 0, 1)
        trial.suggest_float("rate", 1e-4, 1, log=True)
        trial.suggest_categorical("alloy", ["steel", "brass"])
        *values, constraint = evaluate(trial.params)
        trial.set_constraint("size", constraint)
        return values

    options = {"directions": ["minimize", "maximize"], "storage": storage, "study_name": study_name}
    study = run_study(objective, 40, **options)
    points = [{"x": 0.2, "rate": 1e-3, "alloy": "brass"}, {"x": 0.8, "rate": 0.1, "alloy": "steel"}]
    predictions = study.predict(points)

    for point, prediction in zip(points, predictions, strict=True):
        *values, constraint = evaluate(point)
        assert prediction.values == pytest.approx(values, rel=0.05)
        assert prediction.constraints == {"size": pytest.approx(constraint, abs=0.03)}
        assert all(stddev > 0 for stddev in prediction.stddevs)
        assert all(accuracy.r_squared > 0.9 for accuracy in prediction.accuracies)
    assert predictions[0].feasibility_probability > 0.95
    assert predictions[1].feasibility_probability < 0.05


def test_intervals_cover_unseen_points_far_from_the_optimum():
    def evaluate(x):
        return sum(10 * (b - a * a) ** 2 + (1 - a) ** 2 for a, b in itertools.pairwise(x))

    rng, hits = random.Random(0), []
    for seed in range(4):
        study = run_study(lambda trial: evaluate(suggest_floats(trial, 4, -2, 2)), 120, seed)
        points = [{f"x{i}": rng.uniform(-2, 2) for i in range(4)} for _ in range(100)]
        for point, prediction in zip(points, study.predict(points), strict=True):
            error = abs(prediction.values[0] - evaluate(list(point.values())))
            hits.append(error <= 1.96 * prediction.stddevs[0])
    assert statistics.mean(hits) >= 0.9


def test_an_unreliable_model_says_why():
    with pytest.warns(UserWarning, match="too few trials"):
        get_param_importances(run_study(weighted_sphere, 5))

    rng = random.Random(0)
    study = run_study(lambda t: 0 * t.suggest_float("x", 0, 1) + rng.random(), 60, 0, RandomSampler)
    with pytest.warns(UserWarning, match="no better than a constant"):
        (prediction,) = study.predict([{"x": 0.5}])
    assert prediction.values[0] == pytest.approx(0.5, abs=0.2)
    assert prediction.stddevs[0] == pytest.approx(0.3, abs=0.15)


@pytest.mark.parametrize(
    ("point", "expected_message"),
    [
        ({}, "'x0' is missing"),
        ({"x0": 0.5, "y": 1}, "parameter 'y'"),
        ({"x0": "high"}, "not a number"),
        ({"x0": math.nan}, "not a number"),
        ({"x0": 50}, "outside its range"),
        ({"x0": math.inf}, "outside its range"),
    ],
)
def test_an_invalid_point_is_rejected_with_its_index(point, expected_message):
    study = run_study(lambda trial: suggest_floats(trial, 1)[0], 12)
    with pytest.raises(ValueError, match=rf"points\[1\].*{expected_message}"):
        study.predict([{"x0": 0.5}, point])


def test_queries_on_a_study_without_results():
    study = tunad.create_study()
    study.ask().suggest_float("x", 0, 1)
    assert get_param_importances(study) == {}
    assert study.recommend() == []
    with pytest.raises(ValueError, match="needs a complete trial"):
        study.predict([{"x": 0.5}])


@pytest.mark.filterwarnings("ignore:the .* may be wrong")
@pytest.mark.parametrize(
    "values", [[1.0], [2.0] * 20, [math.inf, -math.inf, 1.0, 2.0] * 5, [1e300, -1e300, 1e-300] * 7]
)
def test_degenerate_values_give_finite_answers(values):
    study = run_study(lambda t: 0 * sum(suggest_floats(t, 2)) + values[t.number], len(values))
    (prediction,) = study.predict([{"x0": 0.1, "x1": 0.9}])
    assert all(map(math.isfinite, prediction.values + prediction.stddevs))
    assert sum(get_param_importances(study).values()) == pytest.approx(1)
    assert study.recommend()[0].trial.value == study.best_value


def test_the_dominant_parameter_ranks_first_and_unused_ones_get_almost_nothing():
    results = [get_param_importances(run_study(weighted_sphere, 100, seed)) for seed in range(10)]
    assert [next(iter(importances)) for importances in results] == ["x0"] * 10
    for name in ("x2", "x3", "x4", "x5"):
        assert statistics.median(importances[name] for importances in results) < 0.02


def test_importances_match_the_total_sobol_indices_of_the_ishigami_function():
    def ishigami(trial):
        a, b, c = suggest_floats(trial, 3, -math.pi, math.pi)
        return math.sin(a) + 7 * math.sin(b) ** 2 + 0.1 * c**4 * math.sin(a)

    total_indices = {"x0": 0.558, "x1": 0.442, "x2": 0.244}
    expected = {name: index / sum(total_indices.values()) for name, index in total_indices.items()}
    study = run_study(ishigami, 300, 0, RandomSampler)
    assert get_param_importances(study) == pytest.approx(expected, abs=0.05)


def test_importances_cover_conditional_and_changed_parameters():
    def objective(trial):
        is_late = trial.number >= 50
        solver = trial.suggest_categorical("solver", ["c", "b"] if is_late else ["a", "b"])
        trial.suggest_float("unused", 0, 2 if is_late else 1)
        if solver == "b":
            return 4 * trial.suggest_float("tolerance", 0, 1)
        return {"a": 1.0, "c": 3.0}[solver]

    study = run_study(objective, 100, 0, RandomSampler)
    importances = get_param_importances(study)
    # The total effects are 26/27 for the solver, and 4/9 for the tolerance.
    assert importances == pytest.approx(
        {"solver": 0.684, "tolerance": 0.316, "unused": 0}, abs=0.07
    )
    (prediction,) = study.predict([{"solver": "a", "unused": 1.5}])
    assert prediction.values[0] == pytest.approx(1, abs=0.2)


def test_importances_take_optunas_arguments_and_ignore_excluded_trials():
    study = run_study(weighted_sphere, 40, 0, RandomSampler)
    for x5 in (0.9, 0.95, 1.0):
        params = dict.fromkeys(study.best_params, 0.5) | {"x5": x5}
        distributions = dict.fromkeys(params, FloatDistribution(0, 1))
        study.add_trial(tunad.create_trial(params=params, distributions=distributions, value=1e4))
        study.exclude_trial(len(study.trials) - 1)

    assert get_param_importances(study)["x0"] > 0.9
    assert get_param_importances(study, target=lambda trial: trial.params["x3"])["x3"] > 0.99
    assert get_param_importances(study, params=["x1", "x2"])["x1"] > 0.5
    assert get_param_importances(study, params=["x1"], normalize=False)["x1"] < 0.1
    with pytest.raises(ValueError, match="absent"):
        get_param_importances(study, params=["absent"])


def test_queries_need_neither_optuna_nor_numpy():
    script = """
import sys, tunad
study = tunad.create_study()
study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=12)
assert tunad.importance.get_param_importances(study) == {"x": 1}
assert study.predict([{"x": 0.5}]) and study.recommend()
assert not {"optuna", "numpy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_queries_do_not_change_later_proposals():
    def query(study, trial):
        if trial.number % 10 == 9:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                study.predict([trial.params]), study.recommend(), get_param_importances(study)

    queried = tunad.create_study(sampler=TPESampler(seed=0))
    queried.optimize(weighted_sphere, n_trials=50, callbacks=[query])
    expected = run_study(weighted_sphere, 50)
    assert [t.params for t in queried.trials] == [t.params for t in expected.trials]


def test_the_recommendation_halves_the_regret_of_the_best_trial_under_noise():
    def evaluate(params):
        return sum((x - 0.4) ** 2 for x in params.values())

    best_regret = recommended_regret = 0
    for seed in range(20):
        rng = random.Random(seed)

        def objective(trial, rng=rng):
            suggest_floats(trial, 4)
            return -evaluate(trial.params) + rng.gauss(0, 0.05)

        study = run_study(objective, 100, seed, direction="maximize")
        (recommendation,) = study.recommend()
        regret = evaluate(recommendation.trial.params)
        assert abs(recommendation.values[0] + regret) < 0.05 and recommendation.stddevs[0] > 0
        recommended_regret += regret
        best_regret += evaluate(study.best_params)
    assert recommended_regret <= best_regret / 2


def test_the_recommendation_pools_repeats_and_is_feasible():
    rng = random.Random(0)

    def objective(trial):
        recipe = trial.suggest_categorical("recipe", ["steady", "erratic", "infeasible"])
        trial.set_constraint("cost", float(recipe == "infeasible"))
        mean, stddev = {"steady": (1, 0.2), "erratic": (2, 1.5), "infeasible": (-5, 0.2)}[recipe]
        return rng.gauss(mean, stddev)

    study = run_study(objective, 150, 0, RandomSampler)
    values = [trial.value for trial in study.trials if trial.params["recipe"] == "steady"]
    (recommendation,) = study.recommend()
    assert study.best_params == {"recipe": "erratic"}
    assert recommendation.trial.params == {"recipe": "steady"}
    assert recommendation.repeat_count == len(values)
    assert recommendation.values[0] == pytest.approx(statistics.mean(values), abs=0.1)


@pytest.mark.parametrize("objective_count", [1, 2])
@pytest.mark.parametrize("trial_count", [15, 60, 500])
def test_without_noise_the_recommendation_is_the_best_trials(objective_count, trial_count):
    def objective(trial):
        x, y = suggest_floats(trial, 2, -3, 3)
        trial.set_constraint("sum", x + y - 1)
        rastrigin = x * x + y * y - math.cos(6 * x) - math.cos(6 * y)
        return [rastrigin, abs(x - 2) + trial.suggest_int("n", 0, 3)][:objective_count]

    study = run_study(objective, trial_count, directions=["minimize"] * objective_count)
    recommendations = study.recommend()
    assert [each.trial for each in recommendations] == study.best_trials
    assert all(
        each.values == each.trial.values and not any(each.stddevs) for each in recommendations
    )
