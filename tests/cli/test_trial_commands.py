"""Commands that change single trials and studies, checked with trials, best and watch."""

import json
import os
import pty

import pytest

from tunad.v1 import tunad_pb2 as pb

CONSTRAINED = "constraints = ['c']\nmax_trials = 3\n[params]\nx = { low = 0.0, high = 1.0 }"


def test_only_a_feasible_trial_is_best(tunad):
    name = tunad.create_study(CONSTRAINED)
    tunad("ask", name, "-n", 3)
    tunad("tell", name, 0, 1, "-c", "c=3")
    tunad("tell", name, 1, "-c", 5)
    assert "least violating is trial 0" in tunad("best", name, status=6).err
    tunad("tell", name, 2, "-c", "c=-1", 2, "--attr", "note=fine", "--attr", "n=2")
    (best,) = tunad("best", name, "--json").records
    assert (best["number"], best["user_attrs"]) == (2, {"note": "fine", "n": 2})
    states = [line.split()[1] for line in tunad("trials", name).out.splitlines()]
    assert states == ["state", "infeasible", "failed", "complete"]
    assert [t["number"] for t in tunad("trials", name, "--feasible", "--json").records] == [2]
    assert "2 (trial 2)" in next(x for x in tunad("studies").out.splitlines() if name in x)
    output = tunad("watch", name).out
    assert "3 of 3 finished" in output and "(50%)" in output and "best: trial 2" in output

    tunad("exclude", name, 2)
    tunad("best", name, status=6)
    tunad("exclude", name, 2, "--undo")
    tunad("best", name)


def test_max_trials_can_be_raised(tunad):
    name = tunad.create_study(CONSTRAINED)
    assert "max_trials" in tunad("ask", name, "-n", 4).err
    tunad("ask", name, status=6)
    (study,) = tunad("update", name, "--max-trials", 4, "--sampler", "nsga2", "--json").records
    assert study["sampler"]["type"] == "nsga2"
    assert tunad("ask", name, "--json").records[0]["number"] == 3


def test_zero_does_not_remove_max_trials(tunad):
    name = tunad.create_study(CONSTRAINED)
    assert "unlimited" in tunad("update", name, "--max-trials", 0, status=2).err
    assert len(tunad("ask", name, "-n", 9, "--json").records) == 3
    assert "max_trials is unlimited" in tunad("update", name, "--max-trials", "unlimited").out
    assert len(tunad("ask", name, "-n", 9, "--json").records) == 9


def test_tell_accepts_objectives_and_constraints_by_name(tunad):
    name = tunad.create_beam_study()
    tunad("ask", name)
    for arguments, message in [
        (["mas=1", "deflection=2", "stress=0"], "did you mean 'mass'"),
        (["mass=1", "stress=0"], "'deflection' is missing"),
        (["mass=1", 2, "stress=0"], "all with"),
        (["-c", "mass=85"], "is an objective"),
        (["mass=1", "mass=2"], "twice"),
    ]:
        assert message in tunad("tell", name, 0, *arguments, status=2).err.replace(
            "objectives ", ""
        )
    (trial,) = tunad("tell", name, 0, "stress=-3", "deflection=2", "mass=1", "--json").records
    assert (trial["values"], trial["constraints"]) == ([1, 2], {"stress": -3})


def test_attribute_is_a_number_only_if_it_round_trips(tunad):
    name = tunad.create_study()
    tunad("ask", name)
    strings = ["1.10", "1E5", "007", "1_5", "-0", "1e999", "1."]
    expected = {string: string for string in strings} | {"12": 12, "-1.5": -1.5, "[1]": [1]}
    options = [f"--attr={string}={string}" for string in expected]
    assert tunad("tell", name, 0, 1, *options, "--json").records[0]["user_attrs"] == expected


def test_amend_replaces_a_result_and_keeps_the_original(tunad):
    name = tunad.create_study(CONSTRAINED)
    tunad("ask", name, "-n", 2)
    tunad("tell", name, 0, 0.1, "c=-1", "--attr", "rig=B")
    tunad("tell", name, 1, 5, "c=-1")
    assert "--amend" in tunad("tell", name, 0, 10, "c=-1", status=4).err
    for _ in range(2):
        (amendment,) = tunad("tell", name, 0, "--amend", 10, "--json").records
    original, _, stored = tunad.list_trials(name)
    assert stored == amendment and (original["values"], original["excluded"]) == ([0.1], True)
    assert (amendment["amendment_of"], amendment["values"]) == (0, [10])
    for key in ("params", "constraints", "user_attrs"):
        assert amendment[key] == original[key]
    assert tunad("best", name, "--json").records[0]["number"] == 1
    (second,) = tunad("tell", name, 0, "--amend", "c=4", "--json").records
    assert (second["amendment_of"], second["values"], second["feasible"]) == (2, [10], False)
    assert len(tunad("ask", name, "-n", 2, "--json").records) == 1


def test_cancel_dequeues_a_waiting_trial(tunad):
    name = tunad.create_study(CONSTRAINED)
    tunad("enqueue", name, "x=0.125")
    for _ in range(2):
        tunad("cancel", name, 0)
    trials = tunad("ask", name, "-n", 3, "--json").records
    assert len(trials) == 3 and all(trial["params"]["x"] != 0.125 for trial in trials)
    tunad("tell", name, 1, 1, "c=0")
    assert "exclude" in tunad("cancel", name, 2, 1, status=4).err
    failures = [trial.get("failure") for trial in tunad.list_trials(name)]
    assert failures == ["cancelled", None, None, None]


def test_ask_prints_every_digit(tunad):
    name = tunad.create_study()
    assert float(tunad("ask", name).out.split()[-1]) == tunad.list_trials(name)[0]["params"]["x"]


def test_ask_needs_a_space(tunad):
    name = tunad.create_study("")
    assert "[params]" in tunad("ask", name, status=1).err
    assert tunad.list_trials(name) == []


def test_tell_accepts_duplicates_and_rejects_conflicts(tunad):
    name = tunad.create_beam_study()
    tunad("ask", name)
    assert "2 objective" in tunad("tell", name, 0, 1, "-c", 0, status=1).err
    tunad("tell", name, 0, "1_5", 2, "-c", 0, status=2)
    tunad("tell", name, 0, "1,5", 2, status=2)
    for _ in range(2):
        (finished,) = tunad("tell", name, 0, "-1e-3", "-inf", "-c", "-2e2", "--json").records
        assert (finished["values"], finished["constraints"]) == (
            [-0.001, "-Infinity"],
            {"stress": -200},
        )
    tunad("tell", name, 0, 1, 2, "-c", 0, status=4)


def test_out_of_range_trial_number_is_not_found(tunad):
    first, second = tunad.create_study(), tunad.create_study()
    tunad("ask", second)
    tunad("tell", first, 1_000_000_000, 1, status=3)
    assert tunad.list_trials(second)[0]["state"] == "running"


@pytest.mark.parametrize(
    ("arguments", "state", "failure"),
    [
        (["--pruned"], "pruned", None),
        (["--failed"], "failed", "error"),
        (["--interrupted"], "failed", "interrupted"),
        (["nan"], "failed", "error"),
    ],
)
def test_tell_sets_pruned_and_failed_states(tunad, arguments, state, failure):
    name = tunad.create_study()
    tunad("ask", name)
    (finished,) = tunad("tell", name, 0, *arguments, "--json").records
    assert (finished["state"], finished.get("failure")) == (state, failure)


def test_enqueue_takes_types_from_the_space(tunad):
    name = tunad.create_study(
        "[params]\nx = { low = 0.0, high = 1.0 }\nn = { type = 'int', low = 1, high = 5 }\n"
        "kind = { choices = [1, 1.0, true, '1', '007', 'adam'] }"
    )
    for text in ("1", "1.0", "true", '"1"', "007"):
        tunad("enqueue", name, "x=1", "n=2", f"kind={text}")
    trials = [trial["params"] for trial in tunad("ask", name, "-n", 5, "--json").records]
    assert json.dumps([params["kind"] for params in trials]) == '[1, 1.0, true, "1", "007"]'
    assert json.dumps(trials[0]) == '{"x": 1.0, "n": 2, "kind": 1}'
    assert "did you mean 'kind'" in tunad("enqueue", name, "knd=1", status=1).err
    assert "did you mean 'adam'" in tunad("enqueue", name, "kind=Adam", status=1).err
    assert "integer" in tunad("enqueue", name, "n=1.5", status=1).err
    assert "a number" in tunad("enqueue", name, "x=0_5", status=1).err
    assert "outside its range" in tunad("enqueue", name, "x=7", status=2).err
    tunad("enqueue", name, "x=7", "--yes")
    assert "skipped" in tunad("enqueue", name, "x=7", "-y", "--skip-if-exists").out
    assert len(tunad.list_trials(name)) == 6


def test_trials_lists_all_pages(tunad):
    name = tunad.create_study("sampler = 'random'\n[params]\nx = { low = 0.0, high = 1.0 }")
    tunad.connection.call("Ask", pb.AskRequest(study_name=name, count=2100))
    assert [trial["number"] for trial in tunad.list_trials(name)] == list(range(2100))
    assert tunad("trials", name).out.count("running") == 2100
    last = tunad("trials", name, "--last", 2, "--state", "running", "--json").records
    assert [trial["number"] for trial in last] == [2098, 2099]


def test_delete_requires_confirmation(tunad):
    name = tunad.create_study()
    assert "--yes" in tunad("delete", name, status=2).err
    for answer, status in ((b"\n", 1), (b"y\n", 0)):
        tunad("trials", name)
        controller, terminal = pty.openpty()
        os.write(controller, answer)
        assert tunad.start_process("delete", name, stdin=terminal).wait() == status
        os.close(controller), os.close(terminal)
    tunad("trials", name, status=3)


def test_watch_exits_at_max_trials(tunad):
    name = tunad.create_beam_study()
    tunad("update", name, "--max-trials", 2)
    watch = tunad.start_process("watch", name, "--json", "--interval", 0.05)
    assert json.loads(watch.stdout.readline())["trials"] == 0
    tunad("ask", name, "-n", 2)
    tunad("tell", name, 0, 1, 1, "-c", 1)
    tunad("tell", name, 1, 2, 2, "-c", 0)
    last = json.loads(watch.stdout.readlines()[-1])
    assert (last["complete"], last["feasible"], last["best_trials"], watch.wait()) == (2, 1, [1], 0)
