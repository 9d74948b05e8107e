"""Parsing of the results and reports that programs give to `tunad run`."""

import json
import math

import pytest

from tunad._formats.program_output import parse_report, parse_result
from tunad.v1 import tunad_pb2 as pb

SINGLE = pb.Study(objectives=[{"name": "gloss"}], constraint_names=["haze"])
DOUBLE = pb.Study(objectives=[{"name": "mass"}, {"name": "sag"}], constraint_names=["stress"])


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (".5", 0.5),
        ("+5.", 5),
        ("1.0D-3", 0.001),
        ("0.25-100", 0.25e-100),
        ("−2E+01", -20),
        ("-Inf", -math.inf),
        ("[2]", 2),
        ("\x1b[32m3\x1b[0m", 3),
        ("Gloss = 1.5d0", 1.5),
        ('{"value": 4}', 4),
        ('{"values": {"gloss": 4}}', 4),
    ],
)
def test_single_value_formats(line, expected):
    assert parse_result(line, SINGLE) == pb.Result(values=[expected])


@pytest.mark.parametrize(
    "line",
    [
        "12.5 3.1",
        "12.5,3.1",
        "12.5;\t3.1;",
        "12.5\n3.1",
        "(12.5, 3.1)",
        "[12.5  3.1 ]",
        "sag=3.1 mass=12.5",
        "mass: 12.5, sag: 3.1",
        "mass = 12.5\r\nsag = 3.1",
        "{'sag': 3.1, 'mass': 12.5}",
        '{\n "values": [12.5, 3.1]\n}',
    ],
)
def test_multiple_value_formats(line):
    assert parse_result(line, DOUBLE) == pb.Result(values=[12.5, 3.1])


def test_names_select_objectives_constraints_and_attributes():
    result = parse_result('{"gloss": 81.25, "haze": -0.5, "mesh": "fine"}', SINGLE)
    assert (result.values, result.constraints) == ([81.25], {"haze": -0.5})
    assert json.loads(result.user_attrs_json) == {"mesh": "fine"}
    assert parse_result("haze=2", SINGLE) == pb.Result(constraints={"haze": 2})


def test_nan_everywhere_is_a_result_that_the_service_accepts():
    result = parse_result("mass=NaN sag=nan stress=-nan", DOUBLE)
    assert all(map(math.isnan, result.values)) and not result.constraints


def test_declared_constraints_may_follow_the_values():
    assert parse_result("1 2 -3", DOUBLE) == pb.Result(values=[1, 2], constraint_vector=[-3])


@pytest.mark.parametrize(
    ("line", "study", "message"),
    [
        ("1,5", SINGLE, "ambiguous"),
        ("1,234.5", SINGLE, "ambiguous"),
        ("1,5 2", DOUBLE, "ambiguous"),
        ("gloss=1,5", SINGLE, "'1,5'"),
        ("1_5", SINGLE, "expected a number"),
        ("Solver finished", SINGLE, "expected a number"),
        ("residual: 0.5", SINGLE, "unknown key 'residual'"),
        ("mass=1", DOUBLE, "'sag' is missing"),
        ("{}", SINGLE, "'gloss' is missing"),
        ('{"valeu": 1}', SINGLE, "did you mean 'value'"),
        ('{"value": 1, "constraint": {"c": 1}}', SINGLE, "did you mean 'constraints'"),
        ('{"value": 1', SINGLE, "not JSON"),
    ],
)
def test_invalid_result_names_the_cause(line, study, message):
    with pytest.raises(ValueError, match=message):
        parse_result(line, study)


@pytest.mark.parametrize("line", ["3 0.5", "3,0.5", "step=3 gloss=.5", '{"step":3,"value":0.5}'])
def test_report_formats(line):
    assert parse_report(line, SINGLE) == pb.StepReport(step=3, values=[0.5])
