"""When the samplers evaluate a point twice, in define-by-run studies."""

import random
from statistics import mean

import pytest

import tunad

SAMPLER_CLASSES = [tunad.samplers.TPESampler, tunad.samplers.NSGAIISampler]

pytestmark = pytest.mark.parametrize("sampler_class", SAMPLER_CLASSES)


def count_distinct_points(trials):
    return len({frozenset(trial.params.items()) for trial in trials})


def run_study(sampler, objective, trial_count):
    study = tunad.create_study(sampler=sampler)
    study.optimize(objective, n_trials=trial_count)
    return study


def dependent_range_objective(trial):
    a = trial.suggest_int("a", 1, 10)
    return abs(a - 3) + trial.suggest_int("b", 1, a)


def nested_ranges_objective(trial):
    a = trial.suggest_int("a", 1, 6)
    b = trial.suggest_int("b", 1, a)
    return a - b + trial.suggest_int("c", b, 6)


def conditional_objective(trial):
    kind = trial.suggest_categorical("kind", ["none", "small", "large"])
    if kind == "none":
        return 0.5
    if kind == "small":
        return trial.suggest_int("depth", 1, 5) / 10
    return trial.suggest_float("rate", 0, 1) + trial.suggest_int("width", 1, 4)


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize(
    ("objective", "trial_count"),
    [(dependent_range_objective, 55), (nested_ranges_objective, 91), (conditional_objective, 200)],
)
def test_define_by_run_spaces_have_no_duplicates(sampler_class, published, objective, trial_count):
    for seed in range(2):
        study = run_study(sampler_class(seed=seed, published=published), objective, trial_count)
        assert count_distinct_points(study.trials) == trial_count


def test_a_batch_in_a_conditional_space_has_no_duplicates(sampler_class):
    study = run_study(sampler_class(seed=0), conditional_objective, 8)
    for _ in range(5):
        for trial, value in [
            (t, conditional_objective(t)) for t in [study.ask() for _ in range(8)]
        ]:
            study.tell(trial, value)
    assert count_distinct_points(study.trials) == 48


@pytest.mark.parametrize(("b_high", "c_high"), [(6, None), (3, 2)], ids=["widened", "added"])
def test_an_edited_space_is_covered_without_duplicates(sampler_class, b_high, c_high):
    def objective(trial, b_high=3, c_high=None):
        c = trial.suggest_int("c", 1, c_high) if c_high else 0
        return trial.suggest_int("a", 1, 4) + trial.suggest_int("b", 1, b_high) + c

    study = run_study(sampler_class(seed=0), objective, 12)
    trial_count = 24 if c_high else 12
    study.optimize(lambda trial: objective(trial, b_high, c_high), n_trials=trial_count)
    assert count_distinct_points(study.trials) == 12 + trial_count


def compute_grid_loss(params):
    return (params["a"] - 3) ** 2 + (params["b"] - 8) ** 2


def optimize_grid(sampler, compute_error):
    def objective(trial):
        params = {name: trial.suggest_int(name, 0, 11) for name in "ab"}
        return compute_grid_loss(params) + compute_error(params)

    return run_study(sampler, objective, 140).trials


@pytest.mark.parametrize("noise_stddev", [1, 10])
def test_good_points_of_a_noisy_grid_are_replicated(sampler_class, noise_stddev):
    random_loss = mean(compute_grid_loss({"a": a, "b": b}) for a in range(12) for b in range(12))
    for seed in range(3):
        rng = random.Random(seed)
        trials = optimize_grid(sampler_class(seed=seed), lambda _, r=rng: r.gauss(0, noise_stddev))
        assert mean(compute_grid_loss(trial.params) for trial in trials[-40:]) < random_loss / 2


def test_a_deterministic_grid_is_replicated_at_most_once(sampler_class):
    assert count_distinct_points(optimize_grid(sampler_class(seed=0), lambda _: 0)) == 140
    rugged = optimize_grid(sampler_class(seed=0), lambda p: random.Random(str(p)).gauss(0, 10))
    assert count_distinct_points(rugged) >= 139
