"""What every adaptive sampler must do."""

import math
from statistics import mean, median, mode

import moocore
import pytest

from tests.core.helpers import (
    ADAPTIVE_SAMPLERS,
    add_observation,
    build_complete_result,
    create_box,
    get_feasible_values,
    run_study,
)
from tunad_server._core import ERROR, INFEASIBLE, PRUNED, History, Param, Space

pytestmark = pytest.mark.parametrize("sampler_name", ADAPTIVE_SAMPLERS)


def propose_points(history, sampler_name, space, first_number=1000, count=100):
    sampler = ADAPTIVE_SAMPLERS[sampler_name](0)
    return [history.propose(sampler, space, first_number + i, None)[0] for i in range(count)]


def binh_korn(point):
    x, y = point
    f1 = 4 * x * x + 4 * y * y
    return build_complete_result(f1, (x - 5) ** 2 + (y - 5) ** 2, c=1000 - f1)


def c2_dtlz2(x):
    radius = 1 + (x[1] - 0.5) ** 2 + (x[2] - 0.5) ** 2
    f = [radius * math.cos(x[0] * math.pi / 2), radius * math.sin(x[0] * math.pi / 2)]
    offsets = radius**2 + 1 - 2 * max(f), sum((value - 0.5**0.5) ** 2 for value in f)
    return build_complete_result(*f, c=0.25 - max(offsets))


@pytest.mark.parametrize(
    ("evaluate", "space", "reference", "peers"),
    [
        (
            binh_korn,
            create_box(2, -15, 30),
            [2000, 400],
            {"tpe": (61, 323_400), "nsga2": (66, 318_400)},
        ),
        (c2_dtlz2, create_box(3), [1.1, 1.1], {"tpe": (95, 0.4065), "nsga2": (92, 0.4001)}),
    ],
)
def test_feasible_share_and_hypervolume_match_the_peers(
    sampler_name, evaluate, space, reference, peers
):
    def evaluate_run(objective, seed):
        rows = run_study(ADAPTIVE_SAMPLERS[sampler_name](seed), space, objective, 1000, 2)
        values = get_feasible_values((point, *evaluate(point)) for point, *_ in rows)
        return len(values) / 10, moocore.hypervolume(values, ref=reference)

    shares, volumes = zip(*(evaluate_run(evaluate, seed) for seed in range(10)), strict=True)
    share_with_hidden_constraint, _ = evaluate_run(
        lambda x: build_complete_result(*evaluate(x)[0]), 0
    )
    share, volume = peers[sampler_name.removeprefix("published-")]
    assert mean(shares) >= share - 5
    assert mean(volumes) >= volume * 0.99
    assert share_with_hidden_constraint <= mean(shares) - 8


def test_the_constrained_quadratic_is_solved(sampler_name):
    def evaluate(x):
        return build_complete_result(sum((v - 3) ** 2 for v in x), c=sum(x) - 3)

    runs = [
        run_study(ADAPTIVE_SAMPLERS[sampler_name](seed), create_box(2, -10, 10), evaluate, 1000)
        for seed in range(3)
    ]
    limit = 5.5 if "nsga2" in sampler_name else 4.7
    assert all(4.5 <= min(get_feasible_values(rows))[0] < limit for rows in runs)


def test_the_failure_region_is_avoided(sampler_name):
    def evaluate(x):
        return ([], {}, ERROR) if x[0] < 0.3 else build_complete_result(x[0])

    for seed in range(5):
        rows = run_study(ADAPTIVE_SAMPLERS[sampler_name](seed), create_box(1), evaluate, 80)
        assert sum(row[3] == ERROR for row in rows[40:]) < 20


def test_violations_without_values_lead_to_a_tiny_feasible_region(sampler_name):
    def evaluate(x):
        violation = math.dist(x, [0.2, 0.7, 0.4, 0.6]) - 0.08
        return (
            ([], {"c": violation}, INFEASIBLE)
            if violation > 0
            else build_complete_result(x[0], c=violation)
        )

    assert (
        len(
            get_feasible_values(
                run_study(ADAPTIVE_SAMPLERS[sampler_name](0), create_box(4), evaluate, 1000)
            )
        )
        > 10
    )


def test_pruned_trials_rank_by_their_last_step(sampler_name):
    history, space = History([False]), create_box(3)
    for number in range(100):
        x = number * 37 % 100 / 100
        add_observation(
            history,
            number,
            space,
            [x, number * 7 % 11 / 11, number % 7 / 7],
            [x],
            outcome=PRUNED,
            step=int(10 * x),
        )
    assert median(x[0] for x in propose_points(history, sampler_name, space)) > 0.6


@pytest.mark.parametrize("batch", [1, 16, 100])
def test_no_point_of_a_grid_repeats(sampler_name, batch):
    space = Space([Param.integer("a", 0, 9, False, 1), Param.real("b", 0, 0.9, False, 0.1)])
    history, sampler, points = History([False]), ADAPTIVE_SAMPLERS[sampler_name](0), []
    for number in range(110):
        points.append(history.propose(sampler, space, number, None)[0])
        history.set_pending(number, space, points[-1])
        if number % batch == batch - 1:
            for finished_number in range(number + 1 - batch, number + 1):
                add_observation(
                    history,
                    finished_number,
                    space,
                    points[finished_number],
                    [sum(points[finished_number])],
                )
    assert len(set(map(tuple, points[:100]))) == len(set(map(tuple, points))) == 100


def test_the_last_points_of_the_largest_grid_are_found(sampler_name):
    params = [Param.integer("a", 1, 1000, True, 1), Param.categorical("b", [*map(str, range(100))])]
    history, space, sampler = History([False]), Space(params), ADAPTIVE_SAMPLERS[sampler_name](0)
    untried_points = [[999, 98], [500, 3]]
    for number in range(100_000):
        if (point := [number // 100 + 1, number % 100]) not in untried_points:
            add_observation(history, number, space, point, [number])
    assert history.propose(sampler, space, 100_000, [math.nan, 3])[0] == untried_points[1]
    history.set_pending(100_000, space, untried_points[1])
    assert history.propose(sampler, space, 100_001, None)[0] == untried_points[0]
    history.set_pending(100_001, space, untried_points[0])
    history.propose(sampler, space, 100_002, None)
    history.remove_pending(100_000)
    assert history.propose(sampler, space, 100_002, None)[0] == untried_points[1]


def test_imported_and_late_results_become_parents(sampler_name):
    def evaluate(x):
        return build_complete_result(1 + math.dist(x, [0.1] * 4))

    history, space = History([False]), create_box(4)
    history.set_pending(0, space, [0.9] * 4)
    run_study(
        ADAPTIVE_SAMPLERS[sampler_name](0), space, evaluate, 300, history=history, first_number=20
    )
    for number in range(20):
        add_observation(
            history, number, space, [0.9 + number * (k - 1.5) / 900 for k in range(4)], [0]
        )
    run_study(
        ADAPTIVE_SAMPLERS[sampler_name](0), space, evaluate, 30, history=history, first_number=320
    )
    near_counts = [
        sum(abs(v - 0.9) < 0.1 for v in x) for x in propose_points(history, sampler_name, space)
    ]
    assert sum(near_counts) > 120


def test_observations_remain_usable_after_changed_choices_ranges_and_order(sampler_name):
    before = Space([Param.categorical("c", [*"abcde"]), Param.real("x", 0, 10, False, None)])
    history = History([False])

    def evaluate(point):
        return build_complete_result(10 * (point[0] != 1) + abs(point[1] - 7))

    run_study(ADAPTIVE_SAMPLERS[sampler_name](0), before, evaluate, 200, history=history)
    after = Space([Param.real("x", 5, 11, False, None), Param.categorical("c", [*"edcb"])])
    rows = run_study(
        ADAPTIVE_SAMPLERS[sampler_name](0),
        after,
        lambda point: build_complete_result(10 * (point[1] != 3) + abs(point[0] - 7)),
        30,
        history=history,
        first_number=200,
    )
    points = [point for point, *_ in rows]
    assert mode(choice for _, choice in points) == 3
    assert median(abs(x - 7) for x, _ in points) < 2
    assert all(5 <= x <= 11 for x, _ in points)


def test_conditional_space_converges(sampler_name):
    kind = Param.categorical("kind", ["a", "b", "c"])
    branches = [[Param.real(f"{k}{i}", 0, 1, False, None) for i in range(2)] for k in "abc"]
    union_space = Space([kind, *(param for branch in branches for param in branch)])
    history, sampler, values = History([False]), ADAPTIVE_SAMPLERS[sampler_name](0), []
    for number in range(400):
        point, prediction = history.propose(sampler, union_space, number, None)
        branch = int(point[0])
        active_values = point[1 + 2 * branch : 3 + 2 * branch]
        values.append(math.dist(active_values, [0.3, 0.8]) + 0.4 * (branch != 1))
        active_space = Space([*branches[branch], kind])
        history.add_observation(
            number, active_space, [*active_values, branch], 0, values[-1:], {}, 0, prediction
        )
    assert min(values) < 0.05
    assert median(values[-100:]) < 0.35


def test_nine_objectives_make_progress(sampler_name):
    def evaluate(x):
        return build_complete_result(
            *(abs(x[0] - k / 8) + math.dist(x[1:], [0.2] * 3) for k in range(9))
        )

    rows = run_study(ADAPTIVE_SAMPLERS[sampler_name](0), create_box(4), evaluate, 300, 9)
    assert median(math.dist(row[0][1:], [0.2] * 3) for row in rows[-100:]) < 0.5
