"""With declared conditions, a worker gets only the active parameters."""

import pytest

from tests.harness.api import Api, build_float_space, decode_params, encode_params, encode_value
from tests.server.test_parameter_constraints import SAMPLERS


def categorical(name, *choices):
    return {"name": name, "categorical": {"choices": list(map(encode_value, choices))}}


def condition(name, parent, *parent_values):
    return {"param": name, "parent": parent, "values": list(map(encode_value, parent_values))}


# Children precede their parents, since the order must not matter.
SPACE = {
    "params": [
        *build_float_space("flow")["params"],
        {"name": "pumps", "int_range": {"low": 0, "high": 2}},
        categorical("cooling", "fins", "liquid"),
        *build_float_space("size")["params"],
    ]
}
CONDITIONS = [condition("flow", "pumps", 1, 2), condition("pumps", "cooling", "liquid")]


@pytest.fixture
def local(embed):
    return Api(embed(None).call)


def assert_only_active(params):
    assert {"cooling", "size"} <= params.keys()
    assert ("pumps" in params) == (params["cooling"] == "liquid")
    assert ("flow" in params) == (params.get("pumps", 0) > 0)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_proposals_follow_nested_conditions_and_their_constraints(local, sampler):
    study = local.create_study(
        space=SPACE,
        conditions=CONDITIONS,
        parameter_constraints=["flow + size <= 0.5"],
        sampler={"seed": 1, **sampler},
    )
    points = []
    for _ in range(40):
        for trial in local.Ask(study_id=study, count=2).trials:
            points.append(params := decode_params(trial.params))
            assert_only_active(params)
            assert {param.name for param in trial.space.params} == params.keys()
            assert "flow" not in params or params["flow"] + params["size"] <= 0.5
            assert not local.tell(trial, -params["size"] - 3 * params.get("flow", 0)).infeasible
    assert {len(point) for point in points} == {2, 3, 4}
    assert max(point["size"] for point in points) > 0.5


def test_an_enqueued_child_activates_its_ancestors_unless_they_are_fixed(local):
    study = local.create_study(space=SPACE, conditions=CONDITIONS)
    queued = [encode_params(flow=0.5)] * 10 + [encode_params(flow=0.5, cooling="fins")]
    local.AddTrials(study_id=study, trials=[{"fixed_params": each} for each in queued])
    points = [decode_params(trial.params) for trial in local.Ask(study_id=study, count=11).trials]
    assert [point.get("flow") for point in points] == [0.5] * 10 + [None]
    for point in points:
        assert_only_active(point)


def test_a_grid_has_one_point_for_each_combination_of_active_values(local):
    axes = {"cooling": ["fins", "liquid"], "pumps": [0, 1], "flow": [0.1, 0.2], "size": [0.5]}
    grid = {
        "axes": [{"name": name, "values": list(map(encode_value, axes[name]))} for name in axes]
    }
    study = local.create_study(space=SPACE, conditions=CONDITIONS, sampler={"grid": grid})
    local.AddTrials(
        study_id=study, trials=[{"fixed_params": encode_params(cooling="fins", size=0.5)}]
    )
    points = [decode_params(trial.params) for trial in local.Ask(study_id=study, count=10).trials]
    assert sorted(map(len, points)) == [2, 3, 4, 4]


def test_suggest_omits_inactive_parameters(local):
    study = local.create_study(space=SPACE, conditions=CONDITIONS)
    for trial in local.Ask(study_id=study, count=20, space={}).trials:
        assert_only_active(
            decode_params(local.Suggest(update={"trial_id": trial.id}, space=SPACE).params)
        )


def test_a_discrete_conditional_space_is_covered_without_duplicates(local):
    space = {"params": [*SPACE["params"][1:3], categorical("flow", 1, 2)]}
    study = local.create_study(space=space, conditions=CONDITIONS)
    trials = local.Ask(study_id=study, count=6).trials
    assert len({str(decode_params(trial.params)) for trial in trials}) == 6


@pytest.mark.parametrize(
    ("conditions", "pattern"),
    [
        ([condition("flow", "colling", "liquid")], "no parameter .colling"),
        ([condition("flw", "cooling", "liquid")], "no parameter .flw"),
        ([condition("flow", "cooling", "water")], "water.* is not among"),
        ([condition("flow", "pumps", 3)], "cannot have the value 3"),
        ([condition("flow", "cooling")], "at least one value"),
        ([condition("flow", "size", 0.5)], "categorical or an integer"),
        ([*CONDITIONS, condition("cooling", "pumps", 1)], "cycle"),
        ([*CONDITIONS, condition("flow", "pumps", 0)], "list all of the values in one"),
    ],
)
def test_an_invalid_condition_is_rejected_with_its_cause(local, expect_error, conditions, pattern):
    with expect_error("INVALID", pattern):
        local.create_study(space=SPACE, conditions=conditions)


def test_conditions_are_updated_and_validated_with_the_space(api, expect_error):
    study = api.create_study(space=SPACE)
    api.UpdateStudy(study_id=study, condition_list={"conditions": CONDITIONS})
    with expect_error("INVALID", "no parameter"):
        api.UpdateStudy(study_id=study, space=build_float_space("size"))
    for trial in api.Ask(study_id=study, count=10).trials:
        assert_only_active(decode_params(trial.params))
    api.UpdateStudy(study_id=study, space=build_float_space("size"), condition_list={})
    assert api.ask(study).params.keys() == {"size"}
