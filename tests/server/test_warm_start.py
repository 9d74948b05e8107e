"""The snapshot of a warm start's sources."""

import pytest

from tests.harness.api import Api, build_float_space, decode_params, encode_params, encode_value
from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain import limits
from tunad_server.embedded import open_service


@pytest.fixture
def memory_api():
    return Api(open_service(None).call)


def create_source(api, trials, **fields):
    """Create a study that has `trials`, which are complete by default, and return its name."""
    study = api.create_study(**fields)
    api.AddTrials(study_id=study, trials=[{"state": pb.TRIAL_STATE_COMPLETE} | t for t in trials])
    return api.GetStudy(study_id=study).name


def build_parabola_trials(count):
    points = [index / count for index in range(count)]
    return [{"params": encode_params(x=x), "values": [(x - 0.3) ** 2]} for x in points]


def get_source(api, name):
    (source,) = api.GetWarmStartSnapshot(study_id=api.create_study(warm_start=[name])).sources
    return source


def test_source_trials_are_not_listed_best_or_counted(api):
    name = create_source(api, build_parabola_trials(20))
    study = api.create_study(warm_start=[name], max_trials=2)
    assert api.list_trials(study) == []
    assert api.get_best_numbers(study) == []
    for _ in range(2):
        api.tell(api.ask(study), 5)
    assert api.Ask(study_id=study).exhausted
    stored = api.GetStudy(study_id=study)
    assert (stored.warm_start, stored.progress.trials, stored.progress.best.value) == ([name], 2, 5)
    assert stored.ByteSize() < 400


def test_snapshot_is_unchanged_by_later_changes_to_the_source(api):
    name = create_source(api, build_parabola_trials(20))
    study = api.GetStudy(study_id=api.create_study(warm_start=[name]))
    snapshot = api.GetWarmStartSnapshot(study_id=study.id)
    assert len(snapshot.sources[0].observations) == 20
    api.DeleteStudy(study_name=name)
    assert api.GetWarmStartSnapshot(study_id=study.id) == snapshot
    assert api.CreateStudy(study=study, load_if_exists=True).id == study.id


def test_invalid_source_list_creates_no_study(api, expect_error):
    name = create_source(api, [])
    with expect_error("STUDY_NOT_FOUND", "warm_start: there is no study named .missing."):
        api.create_study(name=f"{name}-target", warm_start=[name, "missing"])
    with expect_error("INVALID", "warm_start: .* is listed twice"):
        api.create_study(name=f"{name}-target", warm_start=[name, name])
    with expect_error("LIMIT", "32 warm-start sources"):
        api.create_study(name=f"{name}-target", warm_start=list(map(str, range(33))))
    with expect_error("STUDY_NOT_FOUND", "target"):
        api.GetStudy(study_name=f"{name}-target")


def test_long_source_keeps_its_best_trials_and_covers_the_rest(memory_api):
    source = get_source(memory_api, create_source(memory_api, build_parabola_trials(1000)))
    points = [observation.params[0].double_value for observation in source.observations]
    assert len(set(points)) == len(points) == limits.WARM_START_TRIALS.maximum
    assert points[0] == 0.3
    assert {index / 1000 for index in range(290, 311)} <= set(points)
    assert {int(x * 10) for x in points} == set(range(10))


def test_snapshot_omits_trials_without_information(memory_api):
    failed = {"state": pb.TRIAL_STATE_FAILED}
    trials = [
        {"params": encode_params(x=0.1), "values": [1], "excluded": True},
        {"params": encode_params(x=0.2), "state": pb.TRIAL_STATE_RUNNING},
        {"params": encode_params(x=0.3), "failure": pb.FAILURE_INTERRUPTED, **failed},
        {"params": encode_params(x=0.4), "failure": pb.FAILURE_ERROR, **failed},
        {"params": encode_params(x=0.5), "values": [2], "constraints": {"a": 1, "b": -1}},
        {"params": encode_params(x=0.6), "values": [3], "constraints": {"a": -2, "b": -1}},
    ]
    source = get_source(memory_api, create_source(memory_api, trials))
    assert [(o.params[0].double_value, o.values, o.constraints) for o in source.observations] == [
        (0.6, [3], [-2]),
        (0.4, [], []),
        (0.5, [2], [1]),
    ]


def test_snapshot_has_only_the_used_choices_and_marks_unused_parameters(memory_api):
    kind = {"name": "kind", "categorical": {"choices": list(map(encode_value, range(1000)))}}
    trials = [
        {"space": {"params": [kind]}, "params": encode_params(kind=7), "values": [1]},
        {"space": build_float_space("x"), "params": encode_params(x=0.5), "values": [2]},
    ]
    source = get_source(memory_api, create_source(memory_api, trials))
    assert decode_params(dict(enumerate(source.space.params[0].categorical.choices))) == {0: 7}
    assert [list(observation.params) for observation in source.observations] == [
        [encode_value(7), pb.Value()],
        [pb.Value(), encode_value(0.5)],
    ]


def test_snapshot_of_large_values_stays_within_its_limit(memory_api):
    choices = [str(index) * 100_000 for index in range(10, 30)]
    space = {
        "params": [{"name": "text", "categorical": {"choices": list(map(encode_value, choices))}}]
    }
    trials = [
        {"params": encode_params(text=text), "values": [-i]} for i, text in enumerate(choices)
    ]
    source = get_source(memory_api, create_source(memory_api, trials, space=space))
    assert source.ByteSize() <= limits.WARM_START_SNAPSHOT.maximum
    assert source.observations[0].values == [-19]


@pytest.mark.parametrize(
    ("observation", "pattern"),
    [
        ({"values": [1]}, "has 0 params, but the space has 1"),
        ({"params": [encode_value("a")], "values": [1]}, "is not a number"),
        ({"params": [encode_value(0.5)], "values": [1, 2]}, "2 values for 1 objectives"),
        ({"params": [encode_value(0.5)], "values": [float("nan")]}, "NaN"),
    ],
)
def test_invalid_snapshot_is_rejected(memory_api, expect_error, observation, pattern):
    source = {"objectives": [{}], "space": build_float_space("x"), "observations": [observation]}
    study = {"name": "copy", "warm_start": ["deleted"]}
    with expect_error("INVALID", rf"warm_start_snapshot.sources\[0\]: .*{pattern}"):
        memory_api.CreateStudy(study=study, warm_start_snapshot={"sources": [source]})
    with expect_error("INVALID", r"2 source\(s\) given for 1 name"):
        memory_api.CreateStudy(study=study, warm_start_snapshot={"sources": [source] * 2})


def test_proposals_do_not_depend_on_the_cache(embed, tmp_path):
    url = f"sqlite:///{tmp_path}/t.db"
    api = Api(embed(url).call)
    name = create_source(api, build_parabola_trials(20))
    cached, reloaded = (api.create_study(warm_start=[name], sampler={"seed": 3}) for _ in range(2))
    api.DeleteStudy(study_name=name)
    for _ in range(8):
        trials = api.ask(cached), Api(embed(url).call).ask(reloaded)
        assert trials[0].params == trials[1].params
        for trial in trials:
            api.tell(trial, abs(trial.params["x"].double_value - 0.4))
    assert api.list_trials(cached)[0].params["x"].double_value == pytest.approx(0.3, abs=0.03)
