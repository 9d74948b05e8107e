"""Proposals are a pure function of the results, and stay valid for any data."""

import hashlib
import math
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.core.helpers import (
    ADAPTIVE_SAMPLERS,
    SAMPLERS,
    add_observation,
    build_complete_result,
    create_box,
    run_study,
)
from tunad_server._core import COMPLETE, ERROR, INFEASIBLE, PRUNED, History, Param, Sampler, Space

PARAMS = [
    Param.categorical("kind", ["a", "b", "c"]),
    Param.real("rate", 1e-4, 1, True, None),
    Param.integer("depth", 1, 9, False, 1),
    Param.real("extra", -1, 1, False, None),
]
EXTREME_VALUES = [
    math.inf,
    -math.inf,
    sys.float_info.max,
    -sys.float_info.max,
    5e-324,
    0.0,
    -0.0,
    1.0,
    -7.0,
]


@pytest.mark.parametrize("sampler_name", ADAPTIVE_SAMPLERS)
@pytest.mark.parametrize("objective_count", [1, 2, 3])
def test_a_replayed_history_proposes_the_same_bits(sampler_name, objective_count):
    rng, sampler = random.Random(1), ADAPTIVE_SAMPLERS[sampler_name](5)
    union_space, subspace = Space(PARAMS), Space(PARAMS[:3])
    live, log, pending = History([False] * objective_count), [], {}
    for number in range(1300):
        proposal = live.propose(sampler, union_space, number, None)
        if number < 40 or number % 53 == 0:
            replayed = History([False] * objective_count)
            for *arguments, constraints, step, prediction in log:
                replayed.add_observation(
                    *arguments, dict(reversed(constraints.items())), step, prediction
                )
            for other in reversed(pending):
                replayed.set_pending(other, union_space, pending[other][0])
            replayed.set_pending(number, union_space, proposal[0])
            assert (
                replayed.propose(ADAPTIVE_SAMPLERS[sampler_name](5), union_space, number, None)
                == proposal
            )
        if number % 101 == 0:
            for population_size in range(2, 2 + number % 7):
                live.propose(
                    Sampler.nsga2(number, population_size=population_size), subspace, number, None
                )
        live.set_pending(number, union_space, proposal[0])
        pending[number] = proposal
        while len(pending) > rng.randrange(6):
            finished_number = rng.choice(list(pending))
            point, prediction = pending.pop(finished_number)
            space, point = (union_space, point) if point[0] == 1 else (subspace, point[:3])
            outcome = rng.choices([COMPLETE, PRUNED, INFEASIBLE, ERROR], [20, 1, 1, 1])[0]
            values = [(sum(point) - 3 * k) ** 2 + rng.random() for k in range(objective_count)]
            constraints = {"a": point[1] - 0.5, "b": point[2] * 0.1 - 0.7, "c": point[1] - 0.6}
            values = values if outcome in (COMPLETE, PRUNED) else []
            log.append(
                (
                    finished_number,
                    space,
                    point,
                    outcome,
                    values,
                    constraints,
                    finished_number % 3,
                    prediction,
                )
            )
            live.add_observation(*log[-1])


@pytest.mark.parametrize("sampler_name", ADAPTIVE_SAMPLERS)
def test_maximising_mirrors_minimising(sampler_name):
    def points(sign):
        def evaluate(x):
            return build_complete_result(x[0], sign * (x[1] - x[0]) ** 2)

        history = History([False, sign < 0])
        return [
            row[0]
            for row in run_study(
                ADAPTIVE_SAMPLERS[sampler_name](1), create_box(2), evaluate, 90, 2, history
            )
        ]

    assert points(1) == points(-1)


@pytest.mark.parametrize("sampler_name", SAMPLERS)
@pytest.mark.parametrize("objective_count", [1, 2, 4])
@pytest.mark.parametrize("extreme_probability", [0.05, 1])
def test_extreme_values_give_valid_proposals(sampler_name, objective_count, extreme_probability):
    rng, history = random.Random(2), History([True] * objective_count)

    def sample_extreme(default, *extra_values):
        return (
            rng.choice([*EXTREME_VALUES, *extra_values])
            if rng.random() < extreme_probability
            else default
        )

    for number in range(250):
        high = rng.choice([0, 1, 1e308])
        params = [Param.real("moving", 0, high, False, None), *rng.sample(PARAMS, rng.randrange(5))]
        space = Space(params)
        fixed = [math.nan] + [rng.choice([math.nan, sample_extreme(math.nan)]) for _ in params[1:]]
        point, prediction = history.propose(SAMPLERS[sampler_name](number), space, number, fixed)
        assert 0 <= point[0] <= high
        assert all(map(math.isfinite, prediction or ()))
        for value, fixed_value in zip(point, fixed, strict=True):
            assert math.isfinite(value) if math.isnan(fixed_value) else value == fixed_value
        point = [sample_extreme(x, math.nan) for x in point]
        history.set_pending(number, space, point)
        outcome = rng.choice([COMPLETE] * 5 + [PRUNED, INFEASIBLE, ERROR, None])
        values = [sample_extreme(rng.random()) for _ in range(objective_count)]
        values = values if outcome == COMPLETE else rng.choice([[], [math.nan], values])
        constraints = {
            key: sample_extreme(rng.random() - 0.8) for key in rng.sample("abcd", rng.randrange(3))
        }
        prediction = rng.choice(
            [prediction, [sample_extreme(0.5) for _ in range(rng.randrange(5))]]
        )
        if outcome is not None:
            step = rng.choice([0, -(2**63), 2**63 - 1])
            history.add_observation(
                number, space, point, outcome, values, constraints, step, prediction
            )


@pytest.mark.parametrize("sampler_name", ADAPTIVE_SAMPLERS)
@pytest.mark.parametrize(
    ("params", "choices", "objective_count", "constraints"),
    [(1000, 2, 1, 1), (1, 10_000, 1, 0), (3, 2, 32, 0), (3, 2, 2, 1000)],
)
def test_high_dimensional_studies_give_distinct_valid_points(
    sampler_name, params, choices, objective_count, constraints
):
    space = Space(
        [Param.real(f"x{i}", 0, 1, False, None) for i in range(params)]
        + [Param.categorical("c", [str(i) for i in range(choices)])]
    )

    def evaluate(x):
        constraint_values = {f"c{i}": x[i % params] - 0.9 + i * 1e-4 for i in range(constraints)}
        return build_complete_result(
            *(math.sin(k + sum(x)) for k in range(objective_count)), **constraint_values
        )

    points = [
        row[0]
        for row in run_study(
            ADAPTIVE_SAMPLERS[sampler_name](0), space, evaluate, 70, objective_count
        )
    ]
    assert len(set(map(tuple, points))) == 70
    assert all(0 <= min(x) <= max(x[:-1]) <= 1 and x[-1] in range(choices) for x in points)


@pytest.mark.parametrize("sampler_name", SAMPLERS)
def test_an_empty_space_has_an_empty_point(sampler_name):
    assert (
        run_study(SAMPLERS[sampler_name](0), create_box(0), lambda _: build_complete_result(1), 60)[
            -1
        ][0]
        == []
    )


@pytest.mark.parametrize(
    "sampler",
    [
        Sampler.tpe(0, n_startup_trials=0, n_ei_candidates=1, prior_weight=0, published=published)
        for published in (False, True)
    ]
    + [Sampler.tpe(0, multivariate=False, constant_liar=False, prior_weight=1e6)]
    + [
        Sampler.nsga2(0, population_size=2, mutation_prob=p, crossover_prob=p, published=published)
        for published in (False, True)
        for p in (0, 1)
    ],
)
def test_extreme_options_give_distinct_points(sampler):
    rows = run_study(sampler, Space(PARAMS), lambda x: build_complete_result(sum(x)), 60)
    assert len({tuple(row[0]) for row in rows}) == 60


def test_options_are_filled_in_and_round_trip():
    for create in (Sampler.tpe, Sampler.nsga2):
        for published in (False, True):
            options = create(0, published=published).get_options()
            assert create(1, **options).get_options() == options
    assert Sampler.nsga2(0, published=True).get_options()["population_size"] == 50
    assert Sampler.tpe(0, published=True).get_options()["n_ei_candidates"] == 24


def test_a_trial_with_an_unmeasured_constraint_is_never_best():
    history, space = History([False]), create_box(1)
    add_observation(history, 0, space, [0], [1], {"c": math.nan})
    add_observation(history, 1, space, [1], [5], {"c": 2})
    assert (history.get_best_trial_numbers(), history.get_least_violating_trial_number()) == ([], 1)


def test_a_rejected_observation_changes_nothing():
    history, space = History([False]), create_box(1)
    for point, values, constraints, outcome in [
        ([], [1], {}, COMPLETE),
        ([0], [1, 2], {}, COMPLETE),
        ([0], [math.nan], {}, COMPLETE),
        ([0], [1], {}, 99),
    ]:
        with pytest.raises(ValueError, match=r"values|NaN|outcome"):
            add_observation(history, 0, space, point, values, constraints, outcome)
    add_observation(history, 1, space, [0], [5])
    assert history.get_best_trial_numbers() == [1]


def test_threads_may_share_a_history():
    history, space, sampler = History([False]), create_box(4), Sampler.tpe(0)
    run_study(sampler, space, lambda x: build_complete_result(sum(x)), 50, history=history)

    def ask(number):
        return history.propose(sampler, space, number, None), history.get_best_trial_numbers()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(50, 150))) == list(map(ask, range(50, 150)))


def test_the_stub_matches_the_binary(tmp_path):
    # The module's `__all__` is generated by PyO3, and is not part of the interface.
    (tmp_path / "allowed").write_text("tunad_server._core.__all__\n")
    command = [sys.executable, "-m", "mypy.stubtest", "tunad_server._core", "--allowlist=allowed"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("sampler_name", "expected"),
    [("published-tpe", "8ceef2db9207"), ("published-nsga2", "a0a5942e2eac")],
)
def test_a_seed_gives_the_same_bits_on_every_platform(sampler_name, expected):
    def evaluate(x):
        return build_complete_result(x[1] * x[2], x[3] - x[1], x[0] * x[3] * x[3], c=x[1] - 0.5)

    rows = run_study(SAMPLERS[sampler_name](0), Space(PARAMS), evaluate, 120, 3)
    assert hashlib.sha256(repr(rows).encode()).hexdigest()[:12] == expected
