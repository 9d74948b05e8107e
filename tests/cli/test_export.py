"""Exports, and JSON Lines read back."""

import csv
import errno
import gzip
import json
import math
import re
import subprocess
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tunad import _codec
from tunad._formats import strict_json
from tunad.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from tunad.v1 import tunad_pb2 as pb

CHOICES = [1, 1.0, True, "1", None, math.nan, "NaN", -math.inf, (1, math.inf), {"$float": "NaN"}]
SPACE = {
    "z": FloatDistribution(-1e300, 1e300),
    "n": IntDistribution(0, 2**53, step=2),
    "$float": CategoricalDistribution(CHOICES),
}
ATTRS = _codec.encode_attrs({"b": [math.nan, 2**70, 1.0], "a": {"$$float": "\0\u2028😀"}})


@pytest.fixture
def edge_case_study(tunad):
    name = tunad.generate_name()
    study = pb.Study(
        name=name,
        objectives=[pb.Objective(name="b", direction=pb.DIRECTION_MAXIMIZE), pb.Objective()],
        sampler=pb.Sampler(seed=2**64 - 1, nsga2=pb.Sampler.Nsga2(population_size=7)),
        pruner=pb.Pruner(patient={"patience": 2, "wrapped": {"threshold": {"upper": math.inf}}}),
        space=_codec.encode_space(SPACE),
        max_trials=99,
        user_attrs_json=ATTRS,
        system_attrs_json=ATTRS,
    )
    tunad.connection.call("CreateStudy", pb.CreateStudyRequest(study=study))

    def build_trial(state, choice=1, order=1, **fields):
        point = {"z": -0.0, "n": 2**53, "$float": choice}
        return pb.Trial(
            state=f"TRIAL_STATE_{state}",
            space=_codec.encode_space(dict(list(SPACE.items())[::order])),
            params={name: _codec.encode_value(value) for name, value in point.items()},
            **fields,
        )

    reports = [{"step": 5, "values": [math.nan, 1]}, {"step": 2, "values": [math.inf, 0.1 + 0.2]}]
    trials = [build_trial("COMPLETE", choice, values=[5e-324, -math.inf]) for choice in CHOICES] + [
        build_trial(
            "COMPLETE", order=-1, values=[1, 2], excluded=True, start_time=-1, finish_time=0
        ),
        build_trial("PRUNED", reports=reports, user_attrs_json=ATTRS, system_attrs_json=ATTRS),
        build_trial("PRUNED", reports=reports[1:], values=[math.nan] * 2),
        build_trial("FAILED", failure_message="a\nb", constraints={"c": math.inf, "0": -1}),
        build_trial("FAILED", failure=pb.FAILURE_LOST, unconfirmed=2),
        pb.Trial(retry_of=14, fixed_params={"z": _codec.encode_value(math.inf)}),
        build_trial("RUNNING", unconfirmed=1),
        pb.Trial(state=pb.TRIAL_STATE_RUNNING),
    ]
    tunad.connection.call("AddTrials", pb.AddTrialsRequest(study_name=name, trials=trials))
    return name


def import_lines(tunad, name, lines, status=0):
    copy = tunad.generate_name()
    Path("in.jsonl").write_text("".join(lines), "utf-8")
    return copy, tunad("import", "--from", "in.jsonl", name, "--as", copy, status=status)


def test_json_lines_round_trip_exactly(tunad, edge_case_study):
    assert len(tunad("export", edge_case_study).records) == 19
    tunad("export", edge_case_study, "-o", "out.jsonl")
    copy = tunad.generate_name()
    for added in (18, 0):
        outcome = tunad("import", "--from", "out.jsonl", edge_case_study, "--as", copy, "--json")
        assert outcome.records[0]["added"] == added
        assert tunad.serialize_study(copy) == tunad.serialize_study(edge_case_study)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.recursive(
        st.floats() | st.integers() | st.sampled_from([None, True, "NaN", '$float"', "\x7f"]),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(st.sampled_from(["$float", "$$float", "float"]), inner, max_size=2)
        ),
        max_leaves=6,
    )
)
def test_any_value_round_trips_as_standard_json(value):
    line = strict_json.dumps(value)
    json.loads(line, parse_constant=pytest.fail)
    assert line.isprintable() and repr(strict_json.loads(line)) == repr(value)


def test_import_reads_stdin_with_crlf_and_bom(tunad, edge_case_study):
    text = "\ufeff" + tunad("export", edge_case_study).out.replace("\n", " \r\n\r\n").strip()
    copy = tunad.generate_name()
    process = tunad.start_process(
        "import", "--from", "-", edge_case_study, "--as", copy, stdin=subprocess.PIPE
    )
    process.communicate(text)
    assert tunad.serialize_study(copy) == tunad.serialize_study(edge_case_study)


def build_json_rewriter(**options):
    return lambda text: "".join(
        json.dumps(json.loads(line, **options), ensure_ascii=False) + "\n"
        for line in text.splitlines()
    )


def convert_time_zone(text):
    zone = timezone(timedelta(hours=5, minutes=30))
    return re.sub(
        r'"([-\d]{10}T[^"]+)Z"',
        lambda time: f'"{datetime.fromisoformat(time[1] + "+00:00").astimezone(zone)}"',
        text,
    )


@pytest.fixture
def typical_study(tunad):
    name = tunad.create_study((tunad.examples / "training.toml").read_text("utf-8"))
    tunad("ask", name, "-n", 3)
    tunad("tell", name, 0, 1, "-c", -2, "-c", 0.5, "--attr", "note=Zoë’s\u2028run")
    tunad("tell", name, 1, "--failed", "out of memory")
    tunad("enqueue", name, "dropout=0.25")
    return name


@pytest.mark.parametrize(
    "transform",
    [
        pytest.param(build_json_rewriter(), id="spaced and unescaped"),
        pytest.param(build_json_rewriter(parse_int=float), id="12 as 12.0"),
        pytest.param(lambda text: re.sub(r"\.0(?=[],}])", "", text), id="1.0 as 1"),
        pytest.param(lambda text: text.replace('Z"', '+00:00"'), id="an offset for Z"),
        pytest.param(convert_time_zone, id="another zone, and a space for the T"),
        pytest.param(lambda text: text.replace('"complete",', '"COMPLETE",'), id="capitals"),
    ],
)
def test_import_accepts_reformatted_json_lines(tunad, typical_study, transform):
    text = tunad("export", typical_study).out
    assert transform(text) != text
    copy, _ = import_lines(tunad, typical_study, [transform(text)])
    assert tunad.serialize_study(copy) == tunad.serialize_study(typical_study)


def test_the_order_of_keys_changes_no_value(tunad, typical_study):
    lines = [json.dumps(r, sort_keys=True) + "\n" for r in tunad("export", typical_study).records]
    copy, _ = import_lines(tunad, typical_study, lines)
    assert tunad("export", copy).records[1:] == tunad("export", typical_study).records[1:]


HEADER = '{"study": {"name": "s"}}'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (gzip.compress(HEADER.encode(), mtime=0), "is compressed"),
        (HEADER.encode("utf-16"), "line 1: not UTF-8"),
        (f"[{HEADER}]".encode(), "`jq -c '.[]'`"),
        (f"[\n{HEADER}\n]".encode(), "`jq -c '.[]'`"),
        (json.dumps(json.loads(HEADER), indent=2).encode(), "`jq -c .`"),
        (f"```json\n{HEADER}\n```".encode(), "('```json')"),
        (f"// saved\n{HEADER}".encode(), "('// saved')"),
        (f"{HEADER}\r{HEADER}".encode(), "line 1: not JSON: Extra data"),
        (b'{"state": "running"}', "the first line that `tunad export` writes"),
        (
            b'{"study": {"name": "s", "params": {"x": {"low": 0.5, "high": NaN}}}}',
            "study 's': parameter \"x\": low and high must be finite",
        ),
    ],
)
def test_other_file_formats_are_rejected_with_the_cause(tunad, content, message):
    Path("in.jsonl").write_bytes(content)
    assert message in tunad("import", "--from", "in.jsonl", status=1).err
    tunad("trials", "s", status=3)


def test_invalid_line_aborts_only_its_study(tunad):
    broken, valid = tunad.generate_name(), tunad.generate_name()
    lines = [{"study": {"name": broken}}, "cut", {"study": {"name": valid}}, {"state": "running"}]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, lines)).replace('"cut"', '{"sta'))
    assert "line 2: not JSON" in tunad("import", "--from", "in.jsonl", status=1).err
    tunad("trials", broken, status=3)
    assert len(tunad.list_trials(valid)) == 1


def test_long_commands_log_progress(tunad, typical_study, monkeypatch):
    monkeypatch.setattr("tunad.cli._progress._LOG_INTERVAL_SECONDS", -1)
    for arguments in (
        ["trials", typical_study],
        ["export", typical_study, "-o", "out.jsonl"],
        ["import", "--from", "out.jsonl", typical_study, "--as", tunad.generate_name()],
    ):
        assert "3 of 4 trials" in tunad(*arguments).err


def test_truncated_import_warns_and_can_be_resumed(tunad, edge_case_study):
    lines = tunad("export", edge_case_study).out.splitlines(keepends=True)
    copy, outcome = import_lines(tunad, edge_case_study, lines[:6])
    assert "had 18 trials, but the source holds only 5" in outcome.err
    tunad("export", edge_case_study, "-o", "all.jsonl")
    assert (
        "13 trial(s) added"
        in tunad("import", "--from", "all.jsonl", edge_case_study, "--as", copy).out
    )
    assert tunad.serialize_study(copy) == tunad.serialize_study(edge_case_study)


def test_a_filtered_file_keeps_its_retries_linked(tunad, edge_case_study):
    lines = tunad("export", edge_case_study).out.splitlines(keepends=True)
    copy, _ = import_lines(tunad, edge_case_study, lines[:1] + lines[15:17])
    assert [(t["number"], t.get("retry_of")) for t in tunad.list_trials(copy)] == [
        (0, None),
        (1, 0),
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"state": "compl', "not JSON"),
        ('{"state": "complete", "valus": [1]}', "did you mean 'values'"),
        ('{"state": "complete", "values": [1, 2]}', "values: 2 given"),
        ('{"state": "complete", "values": ["1,5"]}', "expected a number"),
        ('{"state": "running", "start_time": "2025-01-01 10:00"}', "with its zone"),
        ('{"state": "running", "number": 3}', "numbers must increase"),
        ('{"values": [1]}', "'state' is missing"),
        ("[1]", "expected a table"),
    ],
)
def test_invalid_line_is_named_and_rolled_back(tunad, line, message):
    valid_lines = '{"state": "complete", "values": [1]}\n' * 1100
    copy, outcome = import_lines(
        tunad, "s", ['{"study": {"name": "s"}}\n', valid_lines, line], status=1
    )
    assert "in.jsonl, line 1102: " in outcome.err and message in outcome.err
    tunad("trials", copy, status=3)


def test_joined_exports_hold_several_studies(tunad):
    names = [tunad.create_study(), tunad.create_beam_study()]
    tunad("ask", names[0])
    before = list(map(tunad.serialize_study, names))
    Path("both.jsonl").write_text("".join(tunad("export", name).out for name in names))
    for name in names:
        tunad("delete", name, "--yes")
    tunad("import", "--from", "both.jsonl")
    assert list(map(tunad.serialize_study, names)) == before


def test_failed_export_keeps_the_previous_file(tunad, typical_study, monkeypatch, tmp_path):
    assert "no directory" in tunad("export", typical_study, "-o", "absent/out.jsonl", status=1).err
    Path("out.jsonl").write_text("earlier")
    files = set(tmp_path.iterdir())

    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", raise_disk_full)
    assert "No space" in tunad("export", typical_study, "-o", "out.jsonl", status=1).err
    assert (Path("out.jsonl").read_text(), set(tmp_path.iterdir())) == ("earlier", files)


def test_csv_keeps_text_as_text_and_numbers_as_numbers(tunad):
    escaped = ["=1+1", "+x", "-x", "@x", " =x", "\tx", "007", "1e5", "1/2", "MAR1", "TRUE", "'q"]
    plain = ["adam", "resnet50", 'say "a,b"', "a\nb", "Zoë", "a=b"]
    name = tunad.create_study()
    tunad("ask", name, "-n", len(escaped + plain))
    for number, text in enumerate(escaped + plain):
        tunad("tell", name, number, -0.1, "--attr", f"note={json.dumps(text)}")
    tunad("ask", name)
    tunad("tell", name, number + 1, "-c", "late=2")
    tunad("export", name, "-o", "out.csv")
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        *rows, last = csv.DictReader(file)
    assert [row["user_attrs_note"] for row in rows] == [f"'{text}" for text in escaped] + plain
    assert {row["values_0"] for row in rows} == {"-0.1"}
    assert float(rows[0]["params_x"]) == tunad.list_trials(name)[0]["params"]["x"]
    assert (last["constraints_late"], last["failure"]) == ("2.0", "infeasible")
    assert "CSV" in tunad("import", "--from", "out.csv", status=1).err
