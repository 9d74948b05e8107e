"""A warm start from the study file, and in an export."""

import json
from pathlib import Path

from tunad.v1 import tunad_pb2 as pb

PARAMS = '[params]\nx = { low = 0.0, high = 1.0 }\nkind = { choices = ["a", 1, [2]] }\n'


def test_export_keeps_the_snapshot_of_a_deleted_source(tunad):
    source, copy = tunad.create_study(PARAMS), tunad.generate_name()
    for number, value in enumerate((1, "inf", 3)):
        tunad("ask", source)
        tunad("tell", source, number, value)
    name = tunad.create_study(f'warm_start = ["{source}"]\n{PARAMS}')
    tunad("delete", source, "--yes")
    tunad("export", name, "-o", "study.jsonl")
    tunad("import", "--from", "study.jsonl", name, "--as", copy)
    original, imported = (
        tunad.connection.get_warm_start_snapshot(pb.GetStudyRequest(study_name=each))
        for each in (name, copy)
    )
    assert len(original.sources[0].observations) == 3
    assert imported == original
    assert tunad.serialize_study(copy) == tunad.serialize_study(name)


def test_unknown_source_in_the_study_file_is_named(tunad):
    Path("study.toml").write_text(f'name = "new"\nwarm_start = ["missing"]\n{PARAMS}')
    outcome = tunad("create", "study.toml", status=3)
    assert "warm_start: there is no study named" in outcome.err


def test_malformed_snapshot_is_reported_with_its_line(tunad):
    header = {"study": {"name": "new"}, "warm_start_snapshot": {"sources": [{"space": 1}]}}
    Path("study.jsonl").write_text(json.dumps(header))
    outcome = tunad("import", "--from", "study.jsonl", status=None)
    assert outcome.status
    assert "study.jsonl, line 1: warm_start_snapshot" in outcome.err
