"""The model-based step of the default samplers."""

import math
import random
from itertools import combinations
from statistics import mean, median

import pytest

from tests.core.helpers import (
    ADAPTIVE_SAMPLERS,
    build_complete_result,
    create_box,
    get_feasible_values,
    run_study,
)
from tunad_server._core import COMPLETE, ERROR, PRUNED, History, Param, Sampler, Space

pytestmark = pytest.mark.parametrize("sampler_name", ["tpe", "nsga2"])

OPTIMUM = [0.2, 0.7, 0.35, 0.8, 0.6]


def create_grid(dimension_count):
    """A space too coarse for the local methods, whose trials store tags instead of predictions."""
    return Space([Param.real(f"x{i}", 0, 1, False, 1e-3) for i in range(dimension_count)])


def sphere(x):
    return math.dist(x[:5], OPTIMUM) ** 2


def find_best_points(sampler_name, space, evaluate, trial_count):
    runs = [
        run_study(ADAPTIVE_SAMPLERS[sampler_name](seed), space, evaluate, trial_count)
        for seed in range(5)
    ]
    return [min(rows, key=lambda row: row[1])[0] for rows in runs]


@pytest.mark.parametrize(
    "scale",
    [lambda v: v, lambda v: 1e-40 * v, lambda v: 1e60 * v, lambda v: 1e6 + v, lambda v: 1e9**v],
    ids=["plain", "tiny", "huge", "offset", "heavy-tailed"],
)
def test_sphere_converges_at_any_output_scale(sampler_name, scale):
    points = find_best_points(
        sampler_name, create_box(5), lambda x: build_complete_result(scale(sphere(x))), 60
    )
    assert max(map(sphere, points)) < 1e-3


def test_sphere_converges_with_irrelevant_parameters(sampler_name):
    points = find_best_points(
        sampler_name, create_box(25), lambda x: build_complete_result(sphere(x)), 100
    )
    assert max(map(sphere, points)) < 3e-3


def test_sphere_converges_with_infinite_values(sampler_name):
    points = find_best_points(
        sampler_name,
        create_box(5),
        lambda x: build_complete_result(math.inf if x[0] > 0.7 else sphere(x)),
        100,
    )
    assert max(map(sphere, points)) < 2e-3


def test_separable_multimodal_function_converges(sampler_name):
    def evaluate(x):
        offsets = [10 * (a - b) for a, b in zip(x, OPTIMUM, strict=True)]
        return build_complete_result(
            sum(z * z + 10 - 10 * math.cos(2 * math.pi * z) for z in offsets)
        )

    points = find_best_points(sampler_name, create_box(5), evaluate, 150)
    assert max(evaluate(x)[0][0] for x in points) < 5


def test_an_optimum_on_badly_scaled_constraints_is_reached(sampler_name):
    def evaluate(x):
        return build_complete_result(sphere(x), a=1e9 * (0.3 - x[0]), b=1e-9 * (x[1] - 0.5))

    runs = [
        run_study(ADAPTIVE_SAMPLERS[sampler_name](seed), create_box(5), evaluate, 100)
        for seed in range(5)
    ]
    assert all(0.05 <= min(get_feasible_values(rows))[0] < 0.055 for rows in runs)


def run_maximization(
    sampler_name, space, objective, trial_count, transform_prediction=lambda prediction: prediction
):
    """Each trial's point, prediction and value, maximised."""
    history, sampler, rows = History([True]), ADAPTIVE_SAMPLERS[sampler_name](0), []
    for number in range(trial_count):
        point, prediction = history.propose(sampler, space, number, None)
        value = objective(point)
        history.add_observation(
            number, space, point, COMPLETE, [value], {}, 0, transform_prediction(prediction)
        )
        rows.append((point, prediction, value))
    return rows


def test_predictions_match_the_minimised_objective(sampler_name):
    rows = run_maximization(sampler_name, create_grid(5), lambda x: 7 - sphere(x), 60)[30:]
    assert median(abs(prediction[0] + value) for _, prediction, value in rows if prediction) < 3e-3


def test_exploration_increases_when_predictions_are_wrong(sampler_name):
    def measure_model_based_share(transform_prediction):
        rows = run_maximization(
            sampler_name,
            create_grid(10),
            lambda x: -sphere(x) - sum(x[5:]) ** 2,
            150,
            transform_prediction,
        )
        return mean(prediction is not None for _, prediction, _ in rows[30:])

    share_with_wrong_predictions = measure_model_based_share(
        lambda prediction: prediction and [-prediction[0]]
    )
    assert (
        0.3
        < share_with_wrong_predictions
        < measure_model_based_share(lambda prediction: prediction) - 0.15
    )


def test_exploration_continues_after_convergence(sampler_name):
    rows = run_maximization(sampler_name, create_box(5), lambda x: -sphere(x), 2000)
    assert min(sphere(point) for point, *_ in rows) < 1e-6
    assert mean(sphere(point) > 0.01 for point, *_ in rows[-500:]) > 0.15


def test_a_batch_spreads_along_the_front(sampler_name):
    def evaluate(x):
        return build_complete_result(x[0], 1 - math.sqrt(x[0]) + (x[1] - 0.3) ** 2)

    history, space, sampler, batch = (
        History([False] * 2),
        create_box(2),
        ADAPTIVE_SAMPLERS[sampler_name](0),
        [],
    )
    run_study(sampler, space, evaluate, 30, history=history)
    for number in range(30, 38):
        batch.append(history.propose(sampler, space, number, None)[0])
        history.set_pending(number, space, batch[-1])
    assert median(math.dist(a, b) for a, b in combinations(batch, 2)) > 0.1


def test_sphere_converges_when_most_trials_are_pruned(sampler_name):
    def evaluate(x):
        pruned = len(seen) > 5 and sphere(x) > sorted(seen)[len(seen) // 3]
        seen.append(sphere(x))
        return ([1 + sphere(x)], {}, PRUNED) if pruned else build_complete_result(sphere(x))

    best_values = []
    for seed in range(5):
        seen = []
        run_study(ADAPTIVE_SAMPLERS[sampler_name](seed), create_box(5), evaluate, 100)
        best_values.append(min(seen))
    assert max(best_values) < 2e-3


def test_linear_binary_problem_is_solved(sampler_name):
    rng = random.Random(0)
    weights = [rng.uniform(-1, 1) for _ in range(20)]
    space = Space([Param.categorical(f"b{i}", ["off", "on"]) for i in range(20)])

    def evaluate(x):
        return build_complete_result(
            sum(bit * weight for bit, weight in zip(x, weights, strict=True))
        )

    optimum = [weight < 0 for weight in weights]
    assert find_best_points(sampler_name, space, evaluate, 100).count(optimum) >= 4


@pytest.mark.parametrize("objective_count", [1, 2])
def test_proposals_do_not_depend_on_the_size_of_a_penalty(sampler_name, objective_count):
    def propose_points(penalty):
        def evaluate(x):
            values = [sphere(x), 1 - x[0] + sphere(x)][:objective_count]
            return build_complete_result(*([penalty] * objective_count if x[1] < 0.4 else values))

        sampler = ADAPTIVE_SAMPLERS[sampler_name](0)
        rows = run_study(sampler, create_box(5), evaluate, 100, objective_count)
        return [point for point, *_ in rows]

    points = propose_points(1e10)
    assert points == propose_points(100) == propose_points(1e300)
    assert min(map(sphere, points)) < 2e-3 * objective_count**3


def test_an_optimum_on_the_bounds_is_approached_from_inside(sampler_name):
    sampler = ADAPTIVE_SAMPLERS[sampler_name](0)
    rows = run_study(
        sampler, create_box(3), lambda x: build_complete_result(x[0] + x[1] + 1 - x[2]), 100
    )
    assert all(0 < min(point) <= max(point) < 1 for point, *_ in rows)
    assert min(get_feasible_values(rows))[0] < 1e-8


def test_numeric_choices_are_searched_in_their_order(sampler_name):
    exponents = random.Random(0).sample(range(24), 24)

    def evaluate(x):
        return build_complete_result(sum((exponents[int(index)] - 17) ** 2 for index in x))

    def find_median_best_value(template):
        choices = [template.format(2**exponent) for exponent in exponents]
        space = Space([Param.categorical(f"c{i}", choices) for i in range(4)])
        return median(
            evaluate(x)[0][0] for x in find_best_points(sampler_name, space, evaluate, 35)
        )

    assert find_median_best_value("{}") < find_median_best_value('"{}"') / 2


def test_the_initial_design_is_a_latin_hypercube(sampler_name):
    size = Sampler.tpe(0).get_options()["n_startup_trials"]
    rows = run_study(
        ADAPTIVE_SAMPLERS[sampler_name](0), create_box(5), lambda x: build_complete_result(0), size
    )
    for column in zip(*(point for point, *_ in rows), strict=True):
        assert sorted(int(x * size) for x in column) == list(range(size))


def test_the_first_trial_is_near_the_center_of_every_range(sampler_name):
    points = [
        History([False]).propose(ADAPTIVE_SAMPLERS[sampler_name](seed), create_box(6), 0, None)[0]
        for seed in range(10)
    ]
    values = [value for point in points for value in point]
    assert min(values) >= 0.4 and max(values) <= 0.6
    assert len(set(values)) == len(values)


def test_an_optimum_in_a_narrow_band_at_a_bound_is_found(sampler_name):
    """The first parameter has a linear range, but acts on a logarithmic scale."""

    def compute_loss(x):
        return sphere([0.2 + math.log10(x[0] / 0.01) / 4, *x[1:]])

    space = Space([Param.real(f"x{i}", 1e-4, 1, False, 1e-4) for i in range(5)])
    points = find_best_points(
        sampler_name, space, lambda x: build_complete_result(compute_loss(x)), 70
    )
    assert max(map(compute_loss, points)) < 3e-3


@pytest.mark.parametrize("is_error", [True, False], ids=["error", "pass-fail"])
def test_an_optimum_on_a_hidden_boundary_is_approached(sampler_name, is_error):
    def evaluate(x):
        has_failed = x[0] + x[1] < 1.3
        if has_failed and is_error:
            return [], {}, ERROR
        return build_complete_result(sphere(x), failed=float(has_failed))

    for seed in range(5):
        rows = run_study(ADAPTIVE_SAMPLERS[sampler_name](seed), create_box(5), evaluate, 150)
        assert min(get_feasible_values(rows))[0] < 1.05 * 0.4**2 / 2


def test_random_failures_do_not_stop_convergence(sampler_name):
    rng = random.Random(0)

    def evaluate(x):
        return ([], {}, ERROR) if rng.random() < 0.3 else build_complete_result(sphere(x))

    for seed in range(5):
        rows = run_study(ADAPTIVE_SAMPLERS[sampler_name](seed), create_box(5), evaluate, 100)
        assert min(get_feasible_values(rows))[0] < 1e-3


@pytest.mark.parametrize("is_maximized", [False, True])
def test_the_estimates_of_pruned_trials_guide_the_search(sampler_name, is_maximized):
    """Only the first trial completes, and the reports themselves are constant."""
    sign = -1 if is_maximized else 1
    outcomes = iter([COMPLETE])

    def evaluate(x):
        if next(outcomes, PRUNED) == COMPLETE:
            return build_complete_result(sign * sphere(x))
        return [0.0, sign * sphere(x)], {}, PRUNED

    history = History([is_maximized])
    rows = run_study(ADAPTIVE_SAMPLERS[sampler_name](0), create_box(5), evaluate, 60, 1, history)
    assert median(sphere(row[0]) for row in rows[40:]) < 0.05
    assert history.get_best_trial_numbers() == [0]


def test_the_interior_is_searched_while_every_trial_fails(sampler_name):
    rows = run_study(
        ADAPTIVE_SAMPLERS[sampler_name](0), create_box(1), lambda x: ([], {}, ERROR), 100
    )
    assert {int(10 * row[0][0]) for row in rows} == set(range(10))
