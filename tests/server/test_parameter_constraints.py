"""No proposal violates a parameter constraint, and a given point that does is never best."""

import itertools
import math
import random
import statistics

import pytest

from tests.harness.api import Api, build_float_space, decode_params, encode_params, encode_value
from tests.harness.size import select_size

SAMPLERS = [
    {"random": {}},
    {"tpe": {}},
    {"tpe": {"published": True}},
    {"nsga2": {"population_size": 8}},
    {"nsga2": {"published": True, "population_size": 8}},
]
MIXTURE = {"space": build_float_space(*"abc"), "parameter_constraints": ["a + b + c == 1"]}


def integers(*names, low=0, high=10):
    return {"params": [{"name": n, "int_range": {"low": low, "high": high}} for n in names]}


def is_satisfied(expression, params):
    """Evaluate `expression` as Python, independently of the core."""
    try:
        if "==" in expression:
            return abs(eval(expression.replace("==", "- (") + ")", vars(math), params)) <= 1e-9
        return eval(expression, vars(math), params)
    except NameError:
        # A parameter is inactive.
        return True


def generate_study(rng):
    """Return a random study whose constraints hold at one random point, and often at few others."""
    params, anchor = [], {}
    for index in range(rng.randint(2, 9)):
        name, scale = f"x{index}", 10.0 ** rng.randint(-2, 3)
        distribution, anchor[name] = rng.choice(
            [
                ({"float_range": {"low": -scale, "high": scale}}, rng.uniform(-scale, scale)),
                ({"float_range": {"low": 0, "high": 1}}, rng.random()),
                ({"float_range": {"low": 1e-3, "high": 10, "log": True}}, 10 ** rng.uniform(-3, 1)),
                ({"float_range": {"low": 0, "high": 2, "step": 0.1}}, rng.randint(0, 20) / 10),
                ({"int_range": {"low": -5, "high": 40, "step": 3}}, rng.randrange(-5, 41, 3)),
                ({"int_range": {"low": 1, "high": 100, "log": True}}, rng.randint(1, 100)),
            ]
        )
        params.append({"name": name, **distribution})
    expressions = []
    for index in range(rng.randint(1, 5)):
        names = rng.sample(list(anchor), rng.randint(2, len(anchor)))
        linear = " + ".join(f"{rng.choice([1, 1, 2, -1, 0.5])} * {name}" for name in names)
        a, b = names[:2]
        left = rng.choice([linear, linear, f"{a} * {b}", f"sqrt({a} ** 2 + {b} ** 2)"])
        level = eval(left, vars(math), anchor)
        slack = (abs(level) + 0.1) * rng.uniform(0.01, 0.5)
        forms = [f"{left} <= {level + slack}", f"{left} > {level - slack}"]
        if left is linear and index < 2:
            forms += [f"{left} == {level}"] * 2
        expressions.append(rng.choice(forms))
    conditions = []
    if rng.random() < 0.25:
        params.append(
            {"name": "kind", "categorical": {"choices": [encode_value("u"), encode_value("v")]}}
        )
        conditions.append({"param": "x0", "parent": "kind", "values": [encode_value("u")]})
    space = {"params": params}
    return {"space": space, "parameter_constraints": expressions, "conditions": conditions}, anchor


def assert_in_range(param, number):
    bounds = param.int_range if param.HasField("int_range") else param.float_range
    assert bounds.low <= number <= bounds.high
    if bounds.HasField("step"):
        step_count = (number - bounds.low) / bounds.step
        assert step_count == pytest.approx(round(step_count), abs=1e-9)


@pytest.mark.parametrize("seed", range(select_size(20, 500)))
def test_proposals_in_a_generated_space_satisfy_every_constraint(server, seed):
    rng, api = random.Random(seed), Api.connect(server.address)
    definition, anchor = generate_study(rng)
    objective_count = rng.choice([1, 1, 2])
    sampler = {"seed": seed, **SAMPLERS[seed % len(SAMPLERS)]}
    study = api.create_study(**definition, sampler=sampler, objectives=[{}] * objective_count)
    batch_size, proposal_count = rng.choice([1, 1, 4, 25]), 0
    while proposal_count < select_size(75, 200):
        if rng.random() < 0.05:
            api.AddTrials(study_id=study, trials=[{"fixed_params": encode_params(x1=anchor["x1"])}])
        results = []
        for trial in api.Ask(study_id=study, count=batch_size, confirm=True).trials:
            params = decode_params(trial.params)
            assert ("x0" in params) == (params.pop("kind", "u") == "u")
            for expression in definition["parameter_constraints"]:
                assert is_satisfied(expression, params), (expression, params)
            for param in trial.space.params:
                if param.name in params:
                    assert_in_range(param, params[param.name])
            losses = [sum(params.values()), sum((x - 1) ** 2 for x in params.values())]
            results.append({"trial_id": trial.id, "values": losses[-objective_count:]})
        api.Tell(results=results)
        proposal_count += batch_size


@pytest.fixture
def local(embed):
    return Api(embed(None).call)


def ask_points(api, study, count, **fields):
    return [
        decode_params(trial.params)
        for trial in api.Ask(study_id=study, count=count, **fields).trials
    ]


@pytest.mark.parametrize("part_count", [3, 6, 12])
@pytest.mark.parametrize("sampler", ["random", "tpe"])
def test_startup_points_of_a_mixture_are_uniform_on_the_simplex(local, part_count, sampler):
    names = [f"x{index}" for index in range(part_count)]
    study = local.create_study(
        space=build_float_space(*names),
        parameter_constraints=[" + ".join(names) + " == 1"],
        sampler={"seed": 1, sampler: {}},
    )
    points = ask_points(local, study, 2000)
    for name in names:
        # Each part is Beta(1, n - 1). The bound is the Kolmogorov-Smirnov test's at p = 1e-4.
        levels = sorted(1 - (1 - point[name]) ** (part_count - 1) for point in points)
        assert max(abs(level - rank / 2000) for rank, level in enumerate(levels)) < 0.05


def test_the_default_sampler_converges_on_the_boundary_of_a_mixture(local):
    target = dict(zip("abcdef", [0.1, 0.3, 0.25, 0.2, 0.15, 0], strict=True))
    losses = []
    for seed in range(3):
        study = local.create_study(
            space=build_float_space(*target),
            parameter_constraints=["a + b + c + d + e + f == 1", "a >= b"],
            sampler={"seed": seed},
        )
        for _ in range(80):
            trial = local.ask(study)
            local.tell(
                trial, sum((x - target[n]) ** 2 for n, x in decode_params(trial.params).items())
            )
        losses.append(local.GetStudy(study_id=study).progress.best.value)
    assert 0.02 - 1e-9 <= statistics.median(losses) < 0.0202


@pytest.mark.parametrize(
    "expression",
    [
        "2 * a + 3 * b + 5 * c == 31",
        "a < b < c",
        "a % (b + 1) <= 0",
        "-a ** 2 + 2 ** b ** 0.5 >= max(c, 3, a) / 2",
        "abs(a - b) + floor(c / 3) < 1.5e0",
    ],
)
def test_a_discrete_region_is_covered_exactly_before_a_point_repeats(local, expression):
    points = [dict(zip("abc", each, strict=True)) for each in itertools.product(range(7), repeat=3)]
    expected = [point for point in points if is_satisfied(expression, point)]
    study = local.create_study(space=integers(*"abc", high=6), parameter_constraints=[expression])
    proposals = ask_points(local, study, len(expected) + 3)
    assert sorted(proposals[:-3], key=lambda point: list(point.values())) == expected
    assert all(point in expected for point in proposals[-3:])


@pytest.mark.parametrize(
    ("expressions", "pattern"),
    [
        (["a + z <= 1"], 'unknown name "z"'),
        (["a + <= 1"], "syntax error at character 5"),
        (["a = 1"], "syntax error at character 3"),
        (["a + b"], "found the end"),
        (["2a <= 1"], "not a finite number"),
        (["__import__('os') <= 1"], "unknown function"),
        (["a * b == 0.5"], "must be linear"),
        (["1 <= 2"], "at least one parameter"),
        (["kind <= 1"], "is categorical"),
        (["(" * 40 + "a" + ")" * 40 + " <= 1"], "limit of 32 levels"),
        (["a + " * 1000 + "a <= 1"], "limit of 4000"),
        (["a + b >= 2.5"], 'no point .* satisfies "a \\+ b >= 2.5"'),
        (["2 * n == 7"], "no point"),
        (["sqrt(a - 2) >= 0"], "no point"),
        (["a < b", "n >= 2", "b <= a"], 'all of "a < b", "b <= a"$'),
    ],
)
def test_an_invalid_constraint_is_rejected_with_its_cause(
    local, expect_error, expressions, pattern
):
    kind = {"name": "kind", "categorical": {"choices": [encode_value("u")]}}
    space = {"params": [*build_float_space("a", "b")["params"], *integers("n")["params"], kind]}
    with expect_error("INVALID", pattern):
        local.create_study(space=space, parameter_constraints=expressions)
    assert not local.ListStudies().studies


def test_a_name_in_backticks_may_contain_any_character(local):
    expressions = ["`wall (mm)` + größe.x <= 0.1"]
    study = local.create_study(
        space=build_float_space("wall (mm)", "größe.x"), parameter_constraints=expressions
    )
    assert all(sum(point.values()) <= 0.1 for point in ask_points(local, study, 20))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_enqueued_values_are_completed_or_else_run_as_infeasible(local, sampler):
    study = local.create_study(**MIXTURE, sampler=sampler)
    queued = [
        encode_params(a=0.9),
        encode_params(a=1.0),
        encode_params(a=0.9, b=0.9),
        encode_params(a=0.1, b=0.2, c=0.7),
    ]
    local.AddTrials(study_id=study, trials=[{"fixed_params": each} for each in queued])
    trials = local.Ask(study_id=study, count=4).trials
    assert [bool(each.violated_parameter_constraints) for each in trials] == [0, 0, 1, 0]
    assert decode_params(trials[1].params) == pytest.approx({"a": 1, "b": 0, "c": 0}, abs=1e-9)
    receipts = [local.tell(trial, loss) for trial, loss in zip(trials, [2, 3, 0, 4], strict=True)]
    assert [receipt.infeasible for receipt in receipts] == [0, 0, 1, 0]
    progress = local.GetStudy(study_id=study).progress
    assert (local.get_best_numbers(study), progress.best.number, progress.feasible) == ([0], 0, 3)


def test_a_grid_skips_the_points_that_violate_a_constraint(local):
    levels = [index / 10 for index in range(11)]
    axes = [{"name": name, "values": list(map(encode_value, levels))} for name in "abc"]
    study = local.create_study(**MIXTURE, sampler={"grid": {"axes": axes}})
    points = {tuple(point.values()) for point in ask_points(local, study, 100)}
    assert points == {p for p in itertools.product(levels, repeat=3) if round(sum(p), 6) == 1}
    assert local.Ask(study_id=study).exhausted


def test_a_request_s_own_space_is_constrained_by_name(local, expect_error):
    study = local.create_study(**MIXTURE)
    for point in ask_points(local, study, 30, space=build_float_space("b", "a", "other", low=0.3)):
        assert point.keys() == {"a", "b", "other"}
        assert point["a"] + point["b"] <= 1 + 1e-9
    with expect_error("INVALID", "no point in its ranges"):
        local.Ask(study_id=study, space=build_float_space("a", "b", low=0.6))


def test_suggest_completes_a_mixture_one_parameter_at_a_time(local, expect_error):
    def suggest(trial, name, **bounds):
        response = local.Suggest(
            update={"trial_id": trial.id}, space=build_float_space(name, **bounds)
        )
        return response.params[name].double_value

    study = local.create_study(**MIXTURE)
    for space in [{}, MIXTURE["space"]] * 10:
        trial = local.ask(study, space=space)
        total = suggest(trial, "a", low=0.6) + suggest(trial, "b") + suggest(trial, "c")
        assert total == pytest.approx(1, abs=1e-9)
        assert not local.tell(trial, 1).infeasible
    trial = local.ask(study)
    suggest(trial, "a", low=0.6)
    with expect_error("INVALID", "found no point"):
        suggest(trial, "b", low=0.6)


def test_changed_constraints_apply_at_once_to_finished_trials(api, expect_error):
    def update(*expressions, **fields):
        constraints = {"expressions": expressions}
        return api.UpdateStudy(study_id=study, parameter_constraint_list=constraints, **fields)

    study = api.create_study(space=build_float_space("x"))
    finished = [
        {"state": "TRIAL_STATE_COMPLETE", "params": encode_params(x=x), "values": [x]}
        for x in (0.1, 0.6)
    ]
    api.AddTrials(study_id=study, trials=finished)
    assert update("x >= 0.5").progress.best.number == 1
    assert api.get_best_numbers(study) == [1]
    assert api.list_trials(study)[0].constraint_excess == {"x >= 0.5": pytest.approx(0.4)}
    assert all(point["x"] >= 0.5 for point in ask_points(api, study, 20))
    prediction = api.Predict(
        study_id=study, points=[{"params": encode_params(x=x)} for x in (0.2, 0.7)]
    )
    assert [each.feasibility_probability for each in prediction.predictions] == [0, 1]
    with expect_error("INVALID", "no point"):
        api.UpdateStudy(study_id=study, space=build_float_space("x", high=0.4))
    update("x <= 0.3", space=build_float_space("x", high=0.4))
    assert api.get_best_numbers(study) == [0]
    assert update().progress.feasible == 2


def test_a_retry_is_sampled_again_if_a_new_constraint_excludes_its_point(local):
    study = local.create_study(space=build_float_space("x"))
    trial = local.ask(study)
    local.tell(trial, failure="FAILURE_INTERRUPTED", retry=True)
    low = decode_params(trial.params)["x"] + 1e-6
    local.UpdateStudy(study_id=study, parameter_constraint_list={"expressions": [f"x >= {low}"]})
    retry = local.ask(study)
    assert retry.HasField("retry_of")
    assert decode_params(retry.params)["x"] >= low


def test_importances_are_estimated_within_the_region(local):
    study = local.create_study(
        space=build_float_space("x", "y"),
        parameter_constraints=["x <= 0.01"],
        sampler={"seed": 1, "random": {}},
    )
    for trial in local.Ask(study_id=study, count=40).trials:
        params = decode_params(trial.params)
        local.tell(trial, 10 * params["x"] + params["y"])
    assert local.GetImportances(study_id=study).objectives[0].params["y"] > 0.95
