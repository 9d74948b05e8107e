"""The default sampler's local methods, end to end on the core."""

import math
import random
from itertools import pairwise

import pytest

from tests.core.helpers import build_complete_result, create_box, get_feasible_values, run_study
from tunad_server._core import COMPLETE, ERROR, PRUNED, History, Param, Sampler, Space

# The first element of a local trial's tag.
MODEL_STEP, GEOMETRY_STEP, EVOLUTION_STEP, REPLICATE = range(4)
MIXED_PARAMS = [
    Param.real("x0", -2, 2, False, None),
    Param.real("x1", 0.01, 100, True, None),
    Param.real("x2", -2, 2, False, None),
    Param.real("x3", -2, 2, False, None),
    Param.categorical("branch", ["a", "b"]),
]


def get_step_kind(prediction):
    return prediction[0] if prediction and len(prediction) > 1 else None


def rosenbrock(x):
    return sum(100 * (b - a * a) ** 2 + (1 - a) ** 2 for a, b in pairwise(x))


def evaluate_mixed(point):
    """The optimum is 0.5. `x3` is active in the second branch only."""
    x0, x1, x2, x3, branch = point
    if not branch:
        point[3] = math.nan
    value = (x0 - 1) ** 2 + math.log(x1) ** 2 + (x2 - 1) ** 2 + ((x3 - 1) ** 2 if branch else 1)
    return build_complete_result(value, budget=x0 + x2 - 1)


def run_concurrently(space, evaluate, trial_count, concurrency, log, history=None):
    """Append each finished trial's observation to `log`. Yield the state before each tell."""
    history, pending, rng = history or History([False]), {}, random.Random(0)
    first_number = 10 * len(log)
    for number in range(first_number, first_number + trial_count):
        proposal = history.propose(Sampler.tpe(3), space, number, None)
        yield number, proposal, pending
        history.set_pending(number, space, proposal[0])
        pending[number] = proposal
        if len(pending) == concurrency:
            finished = rng.choice(list(pending))
            point, prediction = pending.pop(finished)
            values, constraints, outcome = evaluate(point := list(point))
            log.append((finished, space, point, outcome, values, constraints, 0, prediction))
            history.add_observation(*log[-1])


def replay_observations(log):
    history = History([False])
    for observation in log:
        history.add_observation(*observation)
    return history


def get_best_value(log):
    rows = [(point, values, cs, outcome) for _, _, point, outcome, values, cs, *_ in log]
    return min(get_feasible_values(rows))[0]


@pytest.mark.parametrize("seed", range(3))
def test_a_curved_valley_is_solved_to_high_precision(seed):
    rows = run_study(
        Sampler.tpe(seed), create_box(3, -2, 2), lambda x: build_complete_result(rosenbrock(x)), 400
    )
    assert min(get_feasible_values(rows))[0] < 1e-10


@pytest.mark.parametrize("concurrency", [1, 16])
def test_two_opposed_inequalities_are_met_as_an_equality(concurrency):
    def evaluate(x):
        residual = sum(value * value for value in x) - 1
        return build_complete_result(sum(x), upper=residual - 1e-6, lower=-residual - 1e-6)

    log = []
    list(run_concurrently(create_box(4, -3, 2), evaluate, 250, concurrency, log))
    assert get_best_value(log) == pytest.approx(-2, abs=1e-5)


def test_a_conditional_space_is_refined_despite_failed_and_pruned_trials():
    rng, log = random.Random(0), []

    def evaluate(point):
        outcome = rng.choices([COMPLETE, ERROR, PRUNED], [18, 1, 1])[0]
        return evaluate_mixed(point) if outcome == COMPLETE else ([], {}, outcome)

    list(run_concurrently(Space(MIXED_PARAMS), evaluate, 300, 1, log))
    assert get_best_value(log) == pytest.approx(0.5, abs=1e-8)


@pytest.mark.parametrize(("concurrency", "trial_count", "interval"), [(1, 600, 7), (16, 8500, 283)])
def test_a_replayed_history_continues_every_local_method_alike(concurrency, trial_count, interval):
    space, log, step_kinds = Space(MIXED_PARAMS), [], set()
    for number, proposal, pending in run_concurrently(
        space, evaluate_mixed, trial_count, concurrency, log
    ):
        if number % interval == 0 or number == trial_count - 1:
            history = replay_observations(log)
            for other_number, (point, _) in pending.items():
                history.set_pending(other_number, space, point)
            assert history.propose(Sampler.tpe(3), space, number, None) == proposal
            step_kinds.add(get_step_kind(proposal[1]))
    assert step_kinds >= {None, GEOMETRY_STEP, EVOLUTION_STEP}


def test_a_narrowed_range_moves_the_search_to_its_new_optimum():
    log, history = [], History([False])

    def evaluate(x):
        return build_complete_result((x[0] - 0.8) ** 2 + (x[1] - x[0] + 0.5) ** 2)

    list(run_concurrently(create_box(2), evaluate, 60, 1, log, history))
    list(run_concurrently(create_box(2, high=0.6), evaluate, 80, 1, log, history))
    assert all(max(point) <= 0.6 for _, _, point, *_ in log[60:])
    assert get_best_value(log[60:]) == pytest.approx(0.04, abs=1e-8)


@pytest.mark.parametrize("keeps_tags", [False, True])
def test_imported_rows_are_refined_with_or_without_their_tags(keeps_tags):
    space, log = create_box(3, -2, 2), []
    list(run_concurrently(space, lambda x: build_complete_result(rosenbrock(x)), 50, 1, log))
    # Another order makes the rows that the tags refer to wrong.
    log = [(*fields, prediction if keeps_tags else None) for *fields, prediction in log[::-1]]
    list(
        run_concurrently(
            space,
            lambda x: build_complete_result(rosenbrock(x)),
            800,
            1,
            log,
            replay_observations(log),
        )
    )
    assert get_best_value(log) < 1e-10


def test_noise_leaves_the_trials_to_the_global_search():
    rng, log = random.Random(0), []

    def evaluate(x):
        return build_complete_result(sum(value * value for value in x) + rng.gauss(0, 0.1))

    list(run_concurrently(create_box(4, -1, 2), evaluate, 120, 1, log))
    step_kinds = [get_step_kind(prediction) for *_, prediction in log]
    assert step_kinds.count(REPLICATE) == 1
    assert step_kinds.count(None) > 110


@pytest.mark.parametrize("factor", [0.0, 1e-300, 1e300])
def test_extreme_values_give_finite_points_within_the_bounds(factor):
    def evaluate(x):
        return build_complete_result(factor * rosenbrock(x), limit=factor * (x[0] - 0.5))

    rows = run_study(Sampler.tpe(0), create_box(2, -2, 2), evaluate, 400)
    assert all(-2 <= value <= 2 for point, *_ in rows for value in point)


def test_the_published_algorithm_uses_no_local_method():
    history, space = History([False]), create_box(2, -2, 2)
    run_study(
        Sampler.tpe(0), space, lambda x: build_complete_result(rosenbrock(x)), 40, history=history
    )
    sampler = Sampler.tpe(0, published=True)
    assert not any(history.propose(sampler, space, number, None)[1] for number in range(40, 60))
