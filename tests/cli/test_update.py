"""Bounds in the study file, and the commands that change a running study."""

import csv
import sys
from pathlib import Path

STUDY_FILE = """
max_stagnation_trials = 3
[constraints]
stress = { max = 150 }
[params]
x = { low = 0.0, high = 1.0 }
"""


def update_from_file(tunad, name, text, status=0):
    Path("update.toml").write_text(f'name = "{name}"\n{text}')
    return tunad("update", "--file", "update.toml", status=status)


def test_views_and_exports_follow_an_updated_file(tunad):
    name = tunad.create_study(STUDY_FILE)
    tunad("ask", name, "-n", 3)
    tunad("tell", name, 0, 1, "stress=140")
    tunad("tell", name, 1, 2, "stress=110")
    tunad("tell", name, 2, "stress=160")
    assert "stress<=150" in tunad("trials", name).out
    assert update_from_file(tunad, name, STUDY_FILE).out.endswith("is unchanged\n")

    narrowed = STUDY_FILE.replace("150", "120").replace("0.0, high = 1.0", "2.0, high = 3.0")
    assert "constraints changed" in update_from_file(tunad, name, narrowed).out
    (best,) = tunad("best", name, "--json").records
    assert (best["number"], best["out_of_range_params"]) == (1, ["x"])
    assert "out of range (x)" in tunad("best", name).out
    tunad("export", name, "-o", "trials.csv")
    rows = list(csv.DictReader(Path("trials.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [row["feasible"].lower() for row in rows] == ["false", "true", "false"]
    assert float(rows[0]["constraints_stress"]) == 140

    extended = narrowed.replace("120 }", "170 }\nmass = { min = 1, max = 2 }")
    update_from_file(tunad, name, extended)
    assert "infeasible (no mass)" in tunad("trials", name).out
    assert "cannot be removed" in update_from_file(tunad, name, STUDY_FILE, status=4).err
    tunad("pause", name)
    tunad("export", name, "-o", "study.jsonl")
    copy = tunad.generate_name()
    tunad("import", "--from", "study.jsonl", name, "--as", copy)
    assert tunad.serialize_study(copy) == tunad.serialize_study(name)


def test_a_sheet_row_may_omit_its_values_if_it_violates_a_bound(tunad):
    name = tunad.create_study(STUDY_FILE.replace("max = 150", "min = 5"))
    Path("rows.csv").write_text("x,value,stress\n0.5,1,6\n0.2,,-1\n")
    tunad("tell", name, "--from", "rows.csv")
    assert [trial.get("failure") for trial in tunad.list_trials(name)] == [None, "infeasible"]
    Path("rows.csv").write_text("x,value,stress\n0.3,,7\n")
    assert "line 2" in tunad("tell", name, "--from", "rows.csv", status=1).err


def test_run_reads_a_constraint_that_is_added_meanwhile(tunad):
    name = tunad.create_study(STUDY_FILE)
    Path("update.toml").write_text(STUDY_FILE.replace("150 }", "150 }\nmass = { max = 5 }"))
    script = """
    if [ "$TUNAD_TRIAL" = 1 ]; then echo 1 140 4; exit; fi
    "$0" -m tunad update "$TUNAD_STUDY" --file update.toml && echo 1 140
    """
    tunad("run", name, "-n", 2, "--", "sh", "-c", script, sys.executable)
    outcomes = [(t["values"], t["constraints"], t["feasible"]) for t in tunad.list_trials(name)]
    assert outcomes == [([1], {"stress": 140}, False), ([1], {"mass": 4, "stress": 140}, True)]


def test_run_waits_during_a_pause_and_stops_at_stagnation(tunad):
    name = tunad.create_study("max_stagnation_trials = 2\n[params]\nx = { low = 0.0, high = 1.0 }")
    tunad("pause", name)
    assert "paused" in tunad("ask", name, status=5).err
    assert "(paused)" in tunad("watch", name, "--once").out
    process = tunad.start_process("run", name, "--", sys.executable, "-S", "-c", "print(1)")
    assert "is paused" in process.stderr.readline()
    tunad("resume", name)
    assert "max_stagnation_trials" in process.stderr.read()
    assert (process.wait(), len(tunad.list_trials(name))) == (0, 3)
    assert "max_stagnation_trials" in tunad("ask", name, status=6).err
    assert "stopped: max_stagnation_trials" in tunad("watch", name).out
    assert "stopped: max_stagnation_trials" in tunad("studies").out
    tunad("update", name, "--max-stagnation-trials", "unlimited")
    tunad("ask", name)
