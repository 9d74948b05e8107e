"""`parameter_constraints` and `when` in the study file, and in exports."""

import runpy
import sys

STUDY_FILE = """
parameter_constraints = ["inner + 2 <= outer"]
[params]
inner = { low = 0.0, high = 10.0 }
outer = { low = 0.0, high = 10.0 }
cooling = { choices = ["fins", "liquid"] }
flow = { low = 0.1, high = 10.0, log = true, when = { cooling = ["liquid"] } }
"""


def test_a_violating_trial_is_never_best_even_after_export_and_import(tunad, tmp_path):
    name, copy_name = tunad.create_study(STUDY_FILE), tunad.generate_name()
    tunad("enqueue", name, "inner=5", "outer=6", "cooling=fins")
    for number in range(12):
        tunad("ask", name)
        tunad("tell", name, number, number)
    for trial in tunad.list_trials(name):
        assert trial["feasible"] == (trial["number"] > 0)
        assert ("flow" in trial["params"]) == (trial["params"]["cooling"] == "liquid")
    assert "violates inner + 2 <= outer" in tunad("trials", name).out
    tunad("export", name, "-o", tmp_path / "export.jsonl")
    tunad("import", "--from", tmp_path / "export.jsonl", name, "--as", copy_name)
    assert tunad.serialize_study(copy_name) == tunad.serialize_study(name)
    assert [trial["number"] for trial in tunad("best", copy_name, "--json").records] == [1]


def test_update_replaces_the_constraints_only_if_the_file_states_them(tunad, tmp_path):
    def update(text):
        (tmp_path / "update.toml").write_text(text)
        return tunad("update", name, "--file", tmp_path / "update.toml", "--json").records[0]

    name = tunad.create_study(STUDY_FILE)
    study = update("max_trials = 5")
    assert study["parameter_constraints"] == ["inner + 2 <= outer"]
    assert study["params"]["flow"]["when"] == {"cooling": ["liquid"]}
    study = update(STUDY_FILE.replace("+ 2", "+ 3").replace('["liquid"]', '"fins"'))
    assert study["parameter_constraints"] == ["inner + 3 <= outer"]
    assert study["params"]["flow"]["when"] == {"cooling": ["fins"]}
    assert "parameter_constraints" not in update("parameter_constraints = []")


def test_run_replaces_the_placeholder_of_an_inactive_parameter_with_nothing(tunad):
    name = tunad.create_study(STUDY_FILE)
    program = "import sys; print(sys.argv[1] or -1)"
    tunad("run", name, "-n", 6, "--", sys.executable, "-S", "-c", program, "{flow}")
    trials = tunad.list_trials(name)
    assert [trial["values"] for trial in trials] == [[t["params"].get("flow", -1)] for t in trials]
    assert any("flow" not in trial["params"] for trial in trials)


def test_the_design_example_finds_a_feasible_tube(tunad):
    study = runpy.run_path(str(tunad.examples / "tube.py"))["run_study"]()
    assert study.best_trial.constraints["stress"] <= 150
    assert all("stress" in trial.constraint_excess for trial in study.trials)
    assert max(len(trial.constraint_excess) for trial in study.trials) == 2
