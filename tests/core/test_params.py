import math
import sys

import pytest
from scipy import stats

import tunad
from tests.core.helpers import SAMPLERS, build_complete_result, create_box, run_study
from tunad_server._core import History, Param, Sampler, Space

FLOAT_MAX = sys.float_info.max


def sample_values(param, count=300, sampler=None):
    rows = run_study(
        sampler or Sampler.random(1), Space([param]), lambda x: build_complete_result(x[0]), count
    )
    return [point[0] for point, *_ in rows]


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize(
    ("param", "values"),
    [
        (Param.real("x", 0, 1, False, 0.35), {0, 0.35, 0.7}),
        (Param.real("x", 0.8, 1.0, False, 0.1), {0.8, 0.9, 1.0}),
        (Param.real("x", -0.3, 0.3, False, 0.1), {-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3}),
        (Param.real("x", 0, 1, False, 1 / 3), {0, 1 / 3, 2 / 3, 1}),
        (Param.real("x", -FLOAT_MAX, FLOAT_MAX, False, FLOAT_MAX), {-FLOAT_MAX, 0, FLOAT_MAX}),
        (Param.real("x", 0.1, 0.1, True, None), {0.1}),
        (Param.real("x", 2, 3, False, 5), {2}),
        (Param.integer("x", -3, 7, False, 4), {-3, 1, 5}),
        (Param.integer("x", 1, 4, True, 1), {1, 2, 3, 4}),
        (Param.integer("x", 2**53 - 2, 2**53, False, 1), {2**53 - 2, 2**53 - 1, 2**53}),
        (Param.categorical("x", ["a", "b", "a", "c"]), {0, 1, 3}),
    ],
)
def test_discrete_values_are_exact(sampler, param, values):
    assert set(sample_values(param, 80, SAMPLERS[sampler](1))) == values


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize(
    ("low", "high", "log", "step"),
    [
        (-FLOAT_MAX, FLOAT_MAX, False, None),
        (5e-324, FLOAT_MAX, True, None),
        (0, 5e-324, False, None),
        (0, 1, False, 5e-324),
        (1, 1 + 2**-52, True, None),
        (-1e300, 1e300, False, 1),
    ],
)
def test_extreme_ranges_stay_in_range(sampler, low, high, log, step):
    values = sample_values(Param.real("x", low, high, log, step), 80, SAMPLERS[sampler](1))
    assert all(low <= x <= high for x in values)


def test_the_widest_integer_range_gives_integers():
    assert all(x.is_integer() for x in sample_values(Param.integer("x", -(2**53), 2**53, False, 1)))


def test_random_is_uniform_on_each_scale():
    linear = sample_values(Param.real("x", 2, 6, False, None), 3000)
    assert stats.kstest(linear, stats.uniform(2, 4).cdf).pvalue > 0.01
    log = sample_values(Param.real("y", 1e-5, 10, True, None), 3000)
    assert stats.kstest(log, stats.loguniform(1e-5, 10).cdf).pvalue > 0.01
    integers = sample_values(Param.integer("z", 0, 4, False, 1), 3000)
    assert stats.chisquare([integers.count(i) for i in range(5)]).pvalue > 0.01


def test_a_random_value_depends_on_seed_number_and_name_alone():
    history, single_param_space = History([False]), Space([Param.real("x2", 0, 1, False, None)])
    point, _ = history.propose(Sampler.random(7), create_box(3), 5, None)
    assert history.propose(Sampler.random(7), single_param_space, 5, None)[0] == point[2:]
    assert history.propose(Sampler.random(7), single_param_space, 6, None)[0] != point[2:]
    assert history.propose(Sampler.random(8), single_param_space, 5, None)[0] != point[2:]


@pytest.mark.parametrize(
    ("create", "message"),
    [
        (lambda: Param.real("x", 1, 0, False, None), "must not exceed"),
        (lambda: Param.real("x", 0, 1, True, None), "above 0"),
        (lambda: Param.real("x", 1, 2, True, 0.5), "step"),
        (lambda: Param.real("x", 0, math.inf, False, None), "finite"),
        (lambda: Param.real("x", math.nan, 1, False, None), "finite"),
        (lambda: Param.real("x", 0, 1, False, 0), "step"),
        (lambda: Param.integer("x", 0, 2**54, False, 1), "2\\*\\*53"),
        (lambda: Param.integer("x", 1, 9, True, 2), "step 1"),
        (lambda: Param.categorical("x", []), "at least one"),
        (lambda: Space([Param.categorical("x", ["a"])] * 2), "twice"),
        (lambda: History([]), "objective"),
        (lambda: Sampler.tpe(0, n_ei_candidates=10**30), "n_ei_candidates .* 10000"),
        (lambda: Sampler.tpe(0, n_startup_trials=-1), "n_startup_trials .* 0"),
        (lambda: Sampler.tpe(0, prior_weight=math.nan), "prior_weight"),
        (lambda: Sampler.nsga2(0, population_size=1), "population_size .* 2"),
        (lambda: Sampler.nsga2(0, mutation_prob=1.5), "mutation_prob .* 1"),
    ],
)
def test_invalid_arguments_name_the_cause(create, message):
    with pytest.raises(ValueError, match=message):
        create()


@pytest.mark.parametrize("sampler_class", ["TPESampler", "NSGAIISampler"])
@pytest.mark.parametrize("published", [False, True])
def test_nested_fractions_are_strictly_positive(sampler_class, published):
    def compute_negative_entropy(trial):
        fractions = []
        for index in range(3):
            fractions.append(trial.suggest_float(f"f{index}", 0, 1 - sum(fractions)))
        return sum(x * math.log(x) for x in [*fractions, 1 - sum(fractions)])

    sampler = getattr(tunad.samplers, sampler_class)(seed=0, published=published)
    study = tunad.create_study(sampler=sampler)
    study.optimize(compute_negative_entropy, n_trials=100)
    assert study.best_value < -1.3
