"""`tunad run` under timeouts, signals, cancellation, outages and restored databases."""

import contextlib
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest

from tests.harness.polling import wait_until

RECORD_PID = 'echo $! >> "$TUNAD_LAUNCH_DIRECTORY/pids"'
# The child ignores SIGTERM, and `timeout` moves it to another process group.
IGNORE_SIGTERM = (
    f"timeout 300 sh -c \"trap '' TERM; sleep 300\" >/dev/null 2>&1 & {RECORD_PID}; wait"
)
SLEEP = f"sleep 300 & {RECORD_PID}; wait"
# Prints its parameter once the file `release` exists.
WAIT_FOR_RELEASE = """cd "$TUNAD_LAUNCH_DIRECTORY"; echo $$ >> pids
    until [ -e release ]; do sleep 0.02; done; echo $0"""
GRID = "[sampler]\ntype = 'grid'\naxes = { x = [1, 2, 3, 4] }"


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def wait_for_pids(count):
    wait_until(lambda: Path("pids").exists() and len(Path("pids").read_text().split()) >= count)
    return Path("pids").read_text().split()


def start_run(tunad, name, script, *options):
    # A test run in the background inherits SIGINT as ignored.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = tunad.start_process("run", name, *options, "--", "sh", "-c", script, "{x}")
    signal.signal(signal.SIGINT, previous_handler)
    return process


def list_results(tunad, name):
    trials = tunad("trials", name, "--state", "complete", "--json").records
    return sorted((trial["params"]["x"], *trial["values"]) for trial in trials)


@pytest.fixture
def private_server(start_server, monkeypatch, tmp_path_factory):
    server = start_server(f"sqlite:///{tmp_path_factory.mktemp('database') / 'tunad.db'}")
    monkeypatch.setenv("TUNAD_URL", server.url)
    return server


def test_timeout_terminates_the_process_tree(tunad):
    arguments = ("-n", 1, "--json", "--timeout", "1s", "--", "sh", "-c", IGNORE_SIGTERM)
    (trial,) = tunad("run", tunad.create_study(), *arguments, status=1).records
    assert trial["failure_message"].startswith("timed out after 1 s")
    wait_until(lambda: not is_alive(*wait_for_pids(1)))


def test_child_that_holds_the_pipes_does_not_block_the_result(tunad):
    arguments = ("-n", 1, "--json", "--", "sh", "-c", f"sleep 300 & {RECORD_PID}; echo 4")
    assert tunad("run", tunad.create_study(), *arguments).records[0]["values"] == [4]
    assert not is_alive(*wait_for_pids(1))


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_signal_interrupts_trials_and_the_grid_is_still_completed(tunad, signal_number):
    name = tunad.create_study(GRID)
    process = start_run(tunad, name, SLEEP, "-j", 2)
    pids = wait_for_pids(2)
    process.send_signal(signal_number)
    assert process.wait() == 128 + signal_number and "Traceback" not in process.stderr.read()
    assert not any(map(is_alive, pids))
    failed_trials = tunad("trials", name, "--state", "failed", "--json").records
    assert [trial["failure"] for trial in failed_trials] == ["interrupted"] * 2
    tunad("run", name, "--", "echo", "{x}")
    assert list_results(tunad, name) == [(x, x) for x in (1, 2, 3, 4)]


def test_killed_run_leaves_no_program_and_the_next_run_retries_its_points(tunad):
    name = tunad.create_study("max_trials = 2\n[params]\nx = { low = 0.0, high = 1.0 }")
    process = start_run(tunad, name, f"setsid {SLEEP}", "-j", 2)
    pids = wait_for_pids(2)
    points = sorted(trial["params"]["x"] for trial in tunad.list_trials(name))
    process.kill()
    process.wait()
    wait_until(lambda: not any(map(is_alive, pids)))
    tunad("run", name, "--", "echo", "{x}")
    assert list_results(tunad, name) == [(x, x) for x in points]


def test_second_run_neither_shares_the_directory_nor_interrupts_the_first(tunad, monkeypatch):
    monkeypatch.setenv("TUNAD_LEASE_SECONDS", "2")
    name = tunad.create_study()
    process = start_run(tunad, name, WAIT_FOR_RELEASE, "-n", 1)
    wait_for_pids(1)
    tunad("run", name, "-n", 1, "--", "sh", "-c", "touch scratch; sleep 3; echo 1")
    assert not Path("scratch").exists()
    Path("release").touch()
    assert process.wait() == 0
    assert [trial["state"] for trial in tunad.list_trials(name)] == ["complete"] * 2


def test_cancel_terminates_the_program_and_the_run_continues(tunad):
    name = tunad.create_study(GRID)
    process = start_run(tunad, name, f'[ "$TUNAD_TRIAL" = 0 ] && {{ {SLEEP}; }}; echo $0')
    (pid,) = wait_for_pids(1)
    tunad("cancel", name, 0)
    assert process.wait() == 0 and not is_alive(pid)
    assert [t.get("failure") for t in tunad.list_trials(name)] == ["cancelled", None, None, None]


def test_result_waits_for_a_restarting_server(tunad, private_server):
    name = tunad.create_study()
    process = start_run(tunad, name, WAIT_FOR_RELEASE, "-n", 2)
    wait_for_pids(1)
    private_server.kill()
    Path("release").touch()
    private_server.start()
    assert process.wait() == 0
    assert [trial["state"] for trial in tunad.list_trials(name)] == ["complete"] * 2


def test_results_outlast_an_outage_and_are_sent_once(tunad, private_server, monkeypatch):
    name = tunad.create_study("max_trials = 3\n[params]\nx = { low = 0.0, high = 1.0 }")
    with monkeypatch.context() as patch:
        patch.setenv("TUNAD_RETRY_SECONDS", "0")
        process = start_run(tunad, name, WAIT_FOR_RELEASE, "-j", 3)
    wait_for_pids(3)
    private_server.kill()
    Path("release").touch()
    assert process.wait() == 5 and "3 unsent result(s)" in process.stderr.read()
    entries = {path: path.read_bytes() for path in Path().rglob("*.result")}
    assert {path.stat().st_mode & 0o777 for path in entries} == {0o600}
    private_server.start()
    for _ in range(2):
        assert tunad("run", name, "--", "false").err.count("from an earlier run") == 3
        assert not any(path.exists() for path in entries)
        # As if the run were killed between the acknowledgement and the deletion.
        for path, content in entries.items():
            path.write_bytes(content)
    trials = tunad.list_trials(name)
    assert [[trial["params"]["x"]] for trial in trials] == [trial["values"] for trial in trials]
    assert len(trials) == 3

    tunad("delete", name, "--yes")
    tunad("create", "study.toml", "--name", name)
    assert "belong to another study" in tunad("run", name, "-n", 1, "--", "echo", 1).err
    assert len(tunad.list_trials(name)) == 1


def test_result_keeps_its_parameters_across_a_restore(tunad, private_server):
    def copy_database(source, target):
        with contextlib.closing(sqlite3.connect(source)) as reader:
            reader.backup(writer := sqlite3.connect(target))
            writer.close()

    database_path = private_server.database_url.removeprefix("sqlite:///")
    name = tunad.create_study()
    copy_database(database_path, "backup.db")
    tunad("enqueue", name, "x=0.125")
    process = start_run(tunad, name, WAIT_FOR_RELEASE, "-n", 1)
    wait_for_pids(1)
    private_server.stop()
    copy_database("backup.db", database_path)
    private_server.start()
    tunad("ask", name)
    Path("release").touch()
    assert process.wait() == 0
    assert [trial["state"] for trial in tunad.list_trials(name)] == ["running", "complete"]
    assert list_results(tunad, name) == [(0.125, 0.125)]
