"""`tunad run`: what a program receives, and how its outcome is stored."""

import fcntl
import json
import os
import pty
import struct
import sys
import termios
from pathlib import Path

import pytest

GRID = "[sampler]\ntype = 'grid'\naxes = { x = [1, 2, 3, 4] }"


def run_script(tunad, name, script, *options, status=0):
    return tunad("run", name, "--json", *options, "--", "sh", "-c", script, "{x}", status=status)


def run_one_trial(tunad, script, *options):
    return run_script(tunad, tunad.create_study(), script, "-n", 1, *options, status=None).records[
        0
    ]


def get_output_directory(trial):
    return Path(trial["system_attrs"]["output_directory"])


@pytest.fixture
def short_backoff(monkeypatch):
    monkeypatch.setattr("tunad.cli._runner.jobs._INITIAL_BACKOFF_SECONDS", 0.01)


def test_example_runs_to_max_trials(tunad):
    name = tunad.create_beam_study()
    tunad("update", name, "--max-trials", 25)
    tunad("run", name, "-j", 3, "--", tunad.examples / "workers/beam.sh", "{width}", "{height}")
    trials = tunad.list_trials(name)
    assert [trial["state"] for trial in trials] == ["complete"] * 25
    for trial in trials:
        assert trial["values"][0] == 7.85e-3 * trial["params"]["width"] * trial["params"]["height"]
    assert "no trial was run" in tunad("run", name, "--", "true").err


def test_parameters_are_passed_exactly_and_without_a_shell(tunad):
    label = "a b; echo $HOME {x} '"
    name = tunad.create_study(
        f"[params]\nx = {{ low = 0.0, high = 1.0 }}\nlabel = {{ choices = [{json.dumps(label)}] }}"
    )
    script = (
        "import json, os, sys; print(json.dumps({'value': 1, 'user_attrs': {"
        "'stdin': json.load(sys.stdin), 'argv': sys.argv[1:], 'n': os.environ['TUNAD_TRIAL']}}))"
    )
    arguments = ["--x={x}", "{label}", "{{x}}", "${x}", "{print}", "{lable}", "--"]
    outcome = tunad("run", name, "-n", 1, "--json", "--", sys.executable, "-c", script, *arguments)
    (trial,) = outcome.records
    argv = [f"--x={trial['params']['x']!r}", label, "{x}", "${x}", "{print}", "{lable}", "--"]
    assert trial["user_attrs"] == {"stdin": trial["params"], "argv": argv, "n": "0"}
    assert outcome.err.count("warning") == 1 and "did you mean {label}" in outcome.err


def test_program_receives_no_token_or_database_password(tunad, monkeypatch):
    secrets = {
        "TUNAD_TOKEN": "sesame-token",
        "TOKEN_COPY": "sesame-token",
        "TUNAD_STORAGE": "postgresql://me:sesame@db/x",
        "BACKUP": "dump postgresql://me:sesame@db/y",
        "PGPASSWORD": "bin",
    }
    for variable, value in secrets.items():
        monkeypatch.setenv(variable, value)
    trial = run_one_trial(tunad, "env >&2; exit 1")
    log = (get_output_directory(trial) / "stderr.log").read_text()
    assert "sesame" not in log and "PGPASSWORD" not in log
    assert f"PATH={os.environ['PATH']}" in log and "TUNAD_URL=" in log


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("0.5", {"values": [0.5]}),
        ("-inf", {"values": ["-Infinity"]}),
        ('{"values": {"value": 3}, "constraints": [1]}', {"values": [3], "feasible": False}),
        ('{"constraints": {"c": 2}}', {"failure": "infeasible"}),
        ('{"state": "pruned"}', {"state": "pruned"}),
        ('{"state": "failed"}', {"failure": "error"}),
        ("nan", {"failure": "error"}),
    ],
)
def test_last_line_is_the_result(tunad, line, expected):
    trial = run_one_trial(tunad, f"printf 'log\\n50%%\\r%s\\r\\n\\n' '{line}'")
    assert trial.items() >= expected.items()


def test_result_file_takes_precedence_and_logs_are_kept(tunad):
    trial = run_one_trial(tunad, 'echo 0.93 > "$TUNAD_RESULT_FILE"; echo 7; echo slow >&2')
    assert trial["values"] == [0.93]
    assert (get_output_directory(trial) / "stdout.log").read_text() == "7\n"
    assert (get_output_directory(trial) / "stderr.log").read_text() == "slow\n"


def test_unreadable_output_stops_the_run_with_its_path(tunad):
    name = tunad.create_study()
    outcome = run_script(tunad, name, "echo 0.93; echo Solver finished", "-n", 20, status=1)
    (trial,) = tunad.list_trials(name)
    path = get_output_directory(trial) / "stdout.log"
    assert "'Solver finished'" in outcome.err and str(path) in outcome.err
    assert path.read_text().startswith("0.93")


def test_occasional_unreadable_output_fails_only_its_trial(tunad):
    script = "[ $((TUNAD_TRIAL % 2)) = 0 ] && echo 1 || echo diverged"
    trials = run_script(tunad, tunad.create_study(), script, "-n", 8).records
    assert [trial["state"] for trial in trials] == ["complete", "failed"] * 4


@pytest.mark.parametrize(
    ("script", "fragments"),
    [
        ("echo 1; seq 100000 >&2; exit 3", ["exit status 3", "99999\n100000"]),
        ("printf '\\377\\0' >&2; kill -9 $$", ["signal 9"]),
        ("echo oops >&2", ["no result", "oops"]),
        ("echo 0,5", ["'0,5' is ambiguous"]),
    ],
)
def test_failure_records_its_cause(tunad, script, fragments):
    trial = run_one_trial(tunad, script)
    assert trial["failure"] == "error" and len(trial["failure_message"]) < 5000
    assert all(fragment in trial["failure_message"] for fragment in fragments)


@pytest.mark.parametrize("line", ["0.125", "0.125 1 2"])
def test_rejected_result_is_interrupted_and_stops_the_run(tunad, line):
    name = tunad.create_study("constraints = ['c']\n[params]\nx = { low = 0.0, high = 1.0 }")
    assert "rejected" in run_script(tunad, name, f"echo {line}", "-n", 5, status=1).err
    (trial,) = tunad.list_trials(name)
    assert trial["failure"] == "interrupted" and "0.125" in trial["failure_message"]


def test_terminal_shows_a_progress_bar(tunad):
    controller, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
    name = tunad.create_study()
    process = tunad.start_process("run", name, "-n", 2, "--", "echo", 1, stderr=terminal)
    output = b""
    while b"ran 2 trial(s)" not in output:
        output += os.read(controller, 4096)
    assert process.wait() == 0
    os.close(controller), os.close(terminal)
    assert b"| 1/2 [" in output and b"1 complete" in output


def test_large_output_does_not_block(tunad):
    assert run_one_trial(tunad, "seq 900000 >&2; seq 900000")["values"] == [900000]


def test_broken_program_does_not_exhaust_the_study(tunad, tmp_path):
    name = tunad.create_study()
    assert "not an executable" in tunad("run", name, "--", "./absent", status=1).err
    assert "after --" in tunad("run", name, "true", status=2).err
    assert tunad.list_trials(name) == []
    (tmp_path / "plain").write_text("echo 1")
    assert "chmod +x" in tunad("run", name, "--", "plain", status=1).err
    (tmp_path / "plain").chmod(0o755)
    assert "cannot start" in tunad("run", name, "--", "./plain", status=1).err
    assert "3 failures" in tunad("run", name, "--max-failures", 3, "--", "false", status=1).err
    assert [t["failure"] for t in tunad.list_trials(name)] == ["interrupted"] + ["error"] * 3
    tunad("run", name, "-n", 1, "--", "false", status=1)


@pytest.mark.parametrize("transient_exit", ["exit 75", "kill -TERM $$"])
def test_transient_failure_retries_the_point_outside_max_trials(
    tunad, short_backoff, transient_exit
):
    name = tunad.create_study("max_trials = 2\n[params]\nx = { low = 0.0, high = 1.0 }")
    script = f'[ "$TUNAD_TRIAL" -lt 3 ] && {transient_exit}; echo $0'
    trials = run_script(tunad, name, script, "-n", 2, "--max-failures", 1).records
    assert [trial.get("failure") for trial in trials] == ["interrupted"] * 3 + [None] * 2
    assert [trial["params"]["x"] for trial in trials[:4]] == trials[3]["values"] * 4


def test_retries_are_bounded(tunad, short_backoff):
    name = tunad.create_study()
    assert "2 retries" in run_script(tunad, name, "exit 75", "--max-retries", 2, status=1).err
    trials = run_script(tunad, name, "kill -TERM $$", "-n", 1, status=1).records
    assert [trial["failure"] for trial in trials] == ["interrupted"] * 5 + ["error"]


def test_reports_are_stored_and_prune_the_program(tunad):
    name = tunad.create_study(f"pruner = {{ type = 'threshold', upper = 2.5 }}\n{GRID}")
    script = """
        echo "0 0" >> "$TUNAD_REPORT_FILE"; echo "1 $0" >> "$TUNAD_REPORT_FILE"
        [ $0 -gt 2 ] && sleep 300; echo $0"""
    trials = sorted(run_script(tunad, name, script).records, key=lambda trial: trial["values"])
    assert [trial["state"] for trial in trials] == ["complete"] * 2 + ["pruned"] * 2
    for x, trial in enumerate(trials, 1):
        assert trial["reports"] == [{"step": 0, "values": [0]}, {"step": 1, "values": [x]}]


def test_concurrent_trials_with_fixed_file_names_keep_their_own_results(tunad, tmp_path):
    launch_directory = tmp_path / "project"
    (launch_directory / "case").mkdir(parents=True)
    os.chdir(launch_directory)
    for path in ("input.dat", "case/input.dat", "mesh", "../material"):
        Path(path).write_text("0\n")
    Path("solve").write_text(
        f"""#!/bin/sh -e
        echo $1 > input.dat; echo $1 > case/input.dat; echo >> {tmp_path}/started
        until [ $(wc -l < {tmp_path}/started) = 4 ]; do sleep 0.02; done
        echo $(( $(cat input.dat) + $(cat case/input.dat) + $(cat mesh) + $(cat $2) ))"""
    )
    Path("solve").chmod(0o755)
    name = tunad.create_study(GRID)
    trials = tunad("run", name, "-j", 4, "--json", "--", "./solve", "{x}", "../material").records
    assert [trial["values"] for trial in trials] == [[2 * t["params"]["x"]] for t in trials]
    assert len(trials) == 4 and Path("input.dat").read_text() == "0\n"
    kept_paths = (get_output_directory(trials[0]) / "work").rglob("*")
    assert sorted(path.name for path in kept_paths) == ["case", "input.dat", "input.dat"]


@pytest.mark.parametrize("directory", [".case", "large"])
@pytest.mark.parametrize("file_name", ["0", "new"])
def test_concurrent_trials_that_write_in_a_hidden_or_large_directory_keep_their_own_results(
    tunad, monkeypatch, short_backoff, tmp_path, directory, file_name
):
    monkeypatch.setattr("tunad.cli._runner.working_directory._MAX_REPLICATED_ENTRIES", 8)
    name = tunad.create_study(GRID)
    (tmp_path / "project").mkdir()
    os.chdir(tmp_path / "project")
    for path in map(Path, [".case/0", *(f"large/{index}" for index in range(9))]):
        path.parent.mkdir(exist_ok=True)
        path.write_text("")
    script = f"""echo $0 > {directory}/{file_name}; echo >> {tmp_path}/started
        until [ $(wc -l < {tmp_path}/started) -ge 4 ]; do sleep 0.02; done
        cat {directory}/{file_name}"""
    trials = run_script(tunad, name, script, "-j", 4).records
    results = [(t["params"]["x"], *t["values"]) for t in trials if t["state"] == "complete"]
    assert sorted(results) == [(x, x) for x in (1, 2, 3, 4)]


def test_large_directory_is_linked_and_does_not_displace_a_small_one(tunad, monkeypatch):
    monkeypatch.setattr("tunad.cli._runner.working_directory._MAX_REPLICATED_ENTRIES", 8)
    name = tunad.create_study()
    for path in map(Path, ["solver/input.dat", *(f"data/{index}" for index in range(5))]):
        path.parent.mkdir(exist_ok=True)
        path.write_text("4")
    script = "echo 0 > solver/input.dat; cat data/3"
    outcome = run_script(tunad, name, script, "-n", 1, "--working-directory", "private")
    assert outcome.records[0]["values"] == [4] and str(Path("data").resolve()) in outcome.err
    assert Path("solver/input.dat").read_text() == "4"


def test_write_to_a_linked_file_retries_with_a_copy(tunad, short_backoff, monkeypatch):
    monkeypatch.setattr("tunad.cli._runner.working_directory._MAX_COPIED_FILE_BYTES", 0)
    name = tunad.create_study(GRID)
    Path("state").write_text("initial")
    os.utime("state", (0, 0))
    script = "echo $0 > state; sleep 0.1; cat state"
    trials = run_script(tunad, name, script, "-j", 2).records
    results = [(t["params"]["x"], *t["values"]) for t in trials if t["state"] == "complete"]
    assert sorted(results) == [(x, x) for x in (1, 2, 3, 4)] and len(trials) > 4


@pytest.mark.parametrize("options", [[], ["-j", 2, "--working-directory", "shared"]])
def test_sequential_or_shared_trials_run_in_the_launch_directory(tunad, options):
    run_script(tunad, tunad.create_study(GRID), "echo $0 >> visited; echo 1", *options)
    assert sorted(Path("visited").read_text().split()) == ["1", "2", "3", "4"]
