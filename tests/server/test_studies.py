import json
import math
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.api import Api, build_float_space
from tunad.v1 import tunad_pb2 as pb

MAXIMIZE = {"direction": pb.DIRECTION_MAXIMIZE}
INTEGER_X = {"name": "x", "int_range": {"low": 0, "high": 1}}


def test_defaults_are_written_into_the_study(api):
    study = api.GetStudy(study_id=api.create_study())
    assert [o.direction for o in study.objectives] == [pb.DIRECTION_MINIMIZE]
    assert study.sampler.HasField("seed")
    assert study.sampler.tpe.HasField("published")
    assert study.pruner.dominance.extrapolate
    several = api.GetStudy(study_id=api.create_study(objectives=[{}, MAXIMIZE]))
    assert several.pruner.WhichOneof("kind") == "dominance"


def test_create_is_idempotent_and_checks_an_existing_study(api, expect_error):
    study = {"name": uuid.uuid4().hex, "sampler": {"nsga2": {}}, "objectives": [MAXIMIZE]}
    first = api.CreateStudy(study=study, request_id="one")
    assert api.CreateStudy(study=study, request_id="one") == first
    assert api.CreateStudy(study={"name": study["name"]}, load_if_exists=True) == first
    with expect_error("STUDY_EXISTS", "load_if_exists"):
        api.CreateStudy(study=study, request_id="two")
    with expect_error("STUDY_MISMATCH", "maximize.*minimize"):
        api.CreateStudy(study=study | {"objectives": [{}]}, load_if_exists=True)


def test_names_are_kept_exactly(api, expect_error):
    tag = uuid.uuid4().hex
    names = [tag + end for end in ("a", "A", "a ", "🐟" * 600, "'; DROP TABLE tunad_studies; --")]
    ids = [api.create_study(name=name) for name in names]
    assert [api.GetStudy(study_name=name).id for name in names] == ids
    with expect_error("INVALID", "NUL"):
        api.create_study(name="a\0b")
    with expect_error("LIMIT", "2,560 bytes in a name"):
        api.create_study(name="n" * 2561)


def test_update_merges_and_a_retry_does_not_undo_a_later_update(api):
    study = api.create_study(user_attrs_json='{"a": 1, "b": NaN}')
    api.UpdateStudy(study_id=study, user_attrs_json='{"a": 2}', request_id="first")
    api.UpdateStudy(study_id=study, user_attrs_json=f'{{"a": {2**70}}}', objective_names=["loss"])
    api.UpdateStudy(study_id=study, user_attrs_json='{"a": 2}', request_id="first")
    stored = api.GetStudy(study_id=study)
    attrs = json.loads(stored.user_attrs_json)
    assert attrs["a"] == 2**70
    assert math.isnan(attrs["b"])
    assert stored.objectives[0].name == "loss"


def test_a_deleted_name_can_be_reused_with_a_new_id(api, expect_error):
    name, request_id = uuid.uuid4().hex, uuid.uuid4().hex
    old = api.create_study(name=name)
    (trial,) = api.Ask(study_name=name).trials
    api.DeleteStudy(study_id=old, request_id=request_id)
    new = api.create_study(name=name)
    api.DeleteStudy(study_id=old, request_id=request_id)
    assert new != old
    assert api.Ask(study_name=name).trials[0].id == new * 10**9
    with expect_error("STUDY_NOT_FOUND", str(old)):
        api.tell(trial, 1)
    with expect_error("STUDY_NOT_FOUND", str(old)):
        api.ListTrials(study_id=old)
    with expect_error("TRIAL_NOT_FOUND", str(trial.id)):
        api.GetTrial(trial_id=trial.id)


@pytest.mark.parametrize(
    ("fields", "reason", "pattern"),
    [
        ({"space": build_float_space("x", low=2)}, "INVALID", "must not exceed"),
        ({"space": build_float_space("x", high=math.inf)}, "INVALID", "finite"),
        ({"space": build_float_space("x", "x")}, "INVALID", "twice"),
        ({"space": {"params": [*build_float_space("x")["params"], INTEGER_X]}}, "INVALID", "twice"),
        ({"space": {"params": [{"name": "x"}]}}, "INVALID", "float_range"),
        ({"space": {"params": [{"name": "c", "categorical": {}}]}}, "INVALID", "at least one"),
        ({"space": build_float_space(*map(str, range(10_001)))}, "LIMIT", "10,000 parameters"),
        ({"objectives": [{}] * 65}, "LIMIT", "64 objectives"),
        ({"constraint_names": ["a", "a"]}, "INVALID", "twice"),
        ({"sampler": {"nsga2": {"population_size": 10**9}}}, "INVALID", "population_size"),
        ({"pruner": {"percentile": {"percentile": 101}}}, "INVALID", "from 0 to 100"),
        ({"user_attrs_json": "[1]"}, "INVALID", "JSON object"),
        ({"user_attrs_json": '{"a":' + "[" * 70 + "]" * 70 + "}"}, "LIMIT", "64 levels"),
        ({"user_attrs_json": '{"a":' + "[" * 10**5}, "LIMIT", "64 levels"),
        ({"user_attrs_json": json.dumps({"a": "x" * 2**22})}, "LIMIT", "bytes of attributes"),
        ({"max_trials": -1}, "INVALID", "max_trials"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_an_invalid_study_is_not_created(api, expect_error, fields, reason, pattern):
    name = uuid.uuid4().hex
    with expect_error(reason, pattern):
        api.create_study(name=name, **fields)
    with expect_error("STUDY_NOT_FOUND", name):
        api.GetStudy(study_name=name)


def test_listing_pages_by_bytes(database_url, embed):
    api = Api(embed(database_url).call)
    ids = [api.create_study(user_attrs_json=json.dumps({"a": "x" * 900_000})) for _ in range(5)]
    first = api.ListStudies()
    rest = api.ListStudies(after_id=first.studies[-1].id)
    assert (first.more, rest.more) == (True, False)
    assert [study.id for study in (*first.studies, *rest.studies)] == ids


def test_concurrent_creation_on_a_new_database_gives_one_study(database_url, embed):
    def create(_):
        api = Api(embed(database_url).call)
        return api.CreateStudy(study={"name": "shared"}, load_if_exists=True).id

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(create, range(8)))) == 1
