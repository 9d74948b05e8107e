import pytest

from benchmarks.speed import cli, features, protocol, throughput
from benchmarks.speed.case import Case, Measurement
from benchmarks.speed.systems import open_study
from benchmarks.speed.workloads import WORKLOADS


@pytest.mark.parametrize("workload", WORKLOADS)
def test_workload_completes_its_trials(workload):
    study = open_study("tunad", None, "TPE", workload)
    throughput.measure_trial_time(study, workload, 2)
    objective_count = WORKLOADS[workload].objective_count
    assert [len(trial.values) for trial in study.trials] == [objective_count] * 2


@pytest.mark.parametrize(
    ("measure", "arguments"),
    [
        (features.measure_custom_sampler, ("tunad", "memory", 5)),
        (features.measure_callback, ("tunad", "memory", 35)),
        (features.measure_ask_and_tell, ("tunad", "memory", 5)),
        (protocol.measure_core_binding, (60,)),
        (protocol.measure_batches, (512, 1)),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_measurement_runs_against_the_current_packages(measure, arguments):
    assert measure(*arguments) > 0


def test_row_shows_costs_and_their_ratio_and_runs_a_shared_call_once(monkeypatch, capsys):
    calls = []

    def return_costs(measurement):
        calls.append(measurement)
        return {"tunad": 2e-4, "baseline": 5e-3}

    tunad, baseline = (Measurement(dict, (), key) for key in ("tunad", "baseline"))
    monkeypatch.setattr(Measurement, "run", return_costs)
    monkeypatch.setitem(cli.GROUPS, "headline", [Case("A case", tunad, "Optuna", baseline)])
    cli.main(["--runs", "2"])
    assert "| A case | 200 µs | Optuna | 5.0 ms | 25x |" in capsys.readouterr().out
    assert len(calls) == 2
