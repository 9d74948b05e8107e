"""Prints the example study's trials, a line each. .ci/compose runs it in a container."""

import tunad

trials = tunad.load_study(study_name="cantilever", storage="tunad://127.0.0.1:13100").trials
assert [trial.number for trial in trials] == list(range(len(trials))), "the numbers have gaps"
for trial in trials:
    assert trial.state.name != "RUNNING", f"trial {trial.number} was left running"
    print(trial.number, trial.state.name, trial.value, trial.params)
