"""How the sources of a warm start guide a study."""

import math
from functools import partial
from statistics import median

import pytest

import tunad
from tunad.distributions import FloatDistribution
from tunad.samplers import NSGAIISampler, RandomSampler, TPESampler
from tunad.storages import InMemoryStorage

SPACE = {name: FloatDistribution(0, 1) for name in "abcd"}


@pytest.fixture
def storage():
    return InMemoryStorage()


def sphere(trial, center=0.8, names="abcd"):
    return sum((trial.suggest_float(name, 0, 1) - center) ** 2 for name in names)


def run_study(storage, objective, trial_count, seed=0, **options):
    options.setdefault("sampler", TPESampler(seed=seed))
    study = tunad.create_study(storage=storage, **options)
    study.optimize(objective, trial_count)
    return study


def get_params(study):
    return [trial.params for trial in study.trials]


@pytest.mark.parametrize("sampler_class", [TPESampler, NSGAIISampler])
@pytest.mark.parametrize("search_space", [None, SPACE])
def test_source_on_another_scale_and_direction_gives_a_good_first_trial(
    storage, sampler_class, search_space
):
    source = run_study(storage, lambda trial: 5e4 - 1e3 * sphere(trial), 40, direction="maximize")
    options = {"sampler": sampler_class(seed=1), "search_space": search_space}
    study = run_study(storage, sphere, 1, warm_start=[source.study_name], **options)
    assert len(study.trials) == 1
    assert study.best_value < 0.01


def test_overlapping_space_uses_the_shared_parameters_within_its_own_ranges(storage):
    def source_objective(trial):
        return sphere(trial, names="abz") + (trial.suggest_categorical("kind", list("pqr")) != "q")

    def objective(trial):
        trial.suggest_categorical("kind", ["s", "q"])
        return trial.suggest_float("a", 0, 0.5) + sphere(trial, names="bc")

    run_study(storage, source_objective, 50, study_name="source")
    points = [
        run_study(storage, objective, 1, s, warm_start=["source"]).best_params for s in range(4)
    ]
    for point in points:
        assert point["kind"] == "q"
        assert 0.4 < point["a"] <= 0.5
        assert point["b"] == pytest.approx(0.8, abs=0.15)
    assert len({point["c"] for point in points}) == len(points)


def test_conditional_source_gives_its_best_branch(storage):
    def objective(trial):
        if trial.suggest_categorical("branch", ["left", "right"]) == "left":
            return 0.3 + sphere(trial, 0.2, "ab")
        return sphere(trial, 0.8, "cd")

    run_study(storage, objective, 60, sampler=RandomSampler(0), study_name="source")
    assert run_study(storage, objective, 1, warm_start=["source"]).best_value < 0.05


def test_constraints_of_the_source_keep_the_first_trials_feasible(storage):
    def objective(trial):
        value = sphere(trial, names="ab")
        trial.set_constraint("limit", trial.params["a"] - 0.4)
        return value

    run_study(storage, objective, 40, study_name="source")
    assert run_study(storage, objective, 2, warm_start=["source"]).best_value < 0.2


def evaluate_two_objectives(trial):
    return sphere(trial, 0.9), sphere(trial, 0.6)


def test_first_trials_spread_along_the_front_of_the_source(storage):
    options = {"directions": ["minimize"] * 2}
    run_study(storage, evaluate_two_objectives, 60, study_name="source", **options)
    study = run_study(storage, evaluate_two_objectives, 8, warm_start=["source"], **options)
    # On the front, the distances to the two optima add up to 0.6.
    front = [t.values for t in study.trials if sum(map(math.sqrt, t.values)) < 0.66]
    assert len(front) >= 4
    assert max(front)[0] - min(front)[0] > 0.05


def test_objectives_are_matched_by_name(storage):
    source = run_study(storage, evaluate_two_objectives, 60, directions=["minimize"] * 2)
    source.set_metric_names(["cost", "mass"])
    study = tunad.create_study(storage=storage, warm_start=[source.study_name])
    study.set_metric_names(["mass"])
    study.optimize(lambda trial: sphere(trial, 0.6), 1)
    assert study.best_value < 0.05


def test_source_that_ranks_the_results_outweighs_the_others(storage):
    for center in (0.1, 0.3, 0.8):
        objective = partial(sphere, center=center)
        run_study(storage, objective, 60, sampler=RandomSampler(1), study_name=str(center))
    study = tunad.create_study(
        storage=storage, sampler=TPESampler(seed=0), warm_start=["0.1", "0.3", "0.8"]
    )
    study.add_trials(run_study(None, sphere, 6, sampler=RandomSampler(0)).trials)
    study.optimize(sphere, 1)
    assert study.trials[-1].value < 0.01


def test_source_with_the_opposite_optimum_costs_few_trials(storage):
    def count_trials(seed, warm_start):
        study = run_study(storage, sphere, 40, seed, warm_start=warm_start)
        return next(trial.number + 1 for trial in study.trials if trial.value < 0.005)

    run_study(storage, lambda trial: sphere(trial, 0.2), 40, study_name="source")
    cold, warm = (median(count_trials(s, names) for s in range(15)) for names in ([], ["source"]))
    assert warm <= 1.2 * cold


def test_sources_without_usable_trials_leave_the_search_unchanged(storage):
    run_study(storage, sphere, 0, study_name="empty")
    run_study(storage, lambda trial: sphere(trial) * math.nan, 5, study_name="failed")
    run_study(storage, lambda trial: sphere(trial, names="xy"), 10, study_name="disjoint")
    warm = run_study(storage, sphere, 12, warm_start=["empty", "failed", "disjoint"])
    assert get_params(warm) == get_params(run_study(storage, sphere, 12))


@pytest.mark.parametrize(
    "values", [[1.0], [1.0] * 5, [math.inf] * 3, [-math.inf, 1e300, 0, -1e300]]
)
def test_degenerate_source_does_not_prevent_convergence(storage, values):
    run_study(storage, lambda t: sphere(t) * 0 + values[t.number], len(values), study_name="source")
    assert run_study(storage, sphere, 35, warm_start=["source"]).best_value < 0.01


def test_random_sampler_ignores_the_sources(storage):
    run_study(storage, sphere, 20, study_name="source")
    warm, cold = (
        run_study(storage, sphere, 5, sampler=RandomSampler(0), warm_start=names)
        for names in (["source"], None)
    )
    assert get_params(warm) == get_params(cold)


def test_first_batch_is_distinct_and_keeps_enqueued_values(storage):
    run_study(storage, sphere, 30, study_name="source")
    study = run_study(storage, sphere, 0, warm_start=["source"], search_space=SPACE)
    study.enqueue_trial({"a": 0.1})
    trials = [study.ask() for _ in range(16)]
    values = [sphere(trial) for trial in trials]
    assert trials[0].params["a"] == 0.1
    assert values[0] < 0.55
    assert len(set(values)) == 16
    assert 6 <= sum(value < 0.1 for value in values) <= 12


def test_discrete_space_gets_no_duplicate(storage):
    def objective(trial):
        return sum((trial.suggest_int(name, 0, 3) - 2) ** 2 for name in "ab")

    run_study(storage, objective, 16, study_name="source")
    study = run_study(storage, objective, 12, warm_start=["source"])
    assert study.trials[0].value == 0
    assert len({tuple(params.values()) for params in get_params(study)}) == 12


def test_copy_continues_identically_without_the_source(storage, shared_storage, study_name):
    run_study(storage, lambda trial: sphere(trial, 0.7), 30, study_name="source")
    study = run_study(storage, sphere, 0, study_name=study_name, warm_start=["source"])
    tunad.delete_study(study_name="source", storage=storage)
    tunad.copy_study(from_study_name=study_name, from_storage=storage, to_storage=shared_storage)
    copy = tunad.load_study(study_name=study_name, storage=shared_storage)
    for each in (study, copy):
        each.optimize(sphere, 10)
    assert study.trials[0].value == pytest.approx(0.04, abs=0.02)
    assert get_params(copy) == get_params(study)


def test_invalid_warm_start_names_the_cause(storage):
    with pytest.raises(KeyError, match=r"warm_start: there is no study named .missing."):
        tunad.create_study(storage=storage, warm_start=["missing"])
    with pytest.raises(TypeError, match="list of study names"):
        tunad.create_study(storage=storage, warm_start="source")
    assert tunad.get_all_study_names(storage) == []


def test_proposals_satisfy_parameter_constraints_that_the_source_violates(storage):
    run_study(storage, sphere, 60, sampler=RandomSampler(1), study_name="source")
    options = {"search_space": SPACE, "parameter_constraints": ["a + b == 1", "c <= d - 0.2"]}
    study = run_study(storage, sphere, 12, warm_start=["source"], **options)
    for point in get_params(study):
        assert point["a"] + point["b"] == pytest.approx(1, abs=1e-9)
        assert point["c"] <= point["d"] - 0.2
    # The constrained minimum is 0.2.
    assert study.trials[0].value < 0.23
