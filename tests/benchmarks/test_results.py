import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks.quality.cli import main
from benchmarks.quality.jobs import Job
from benchmarks.quality.metrics import Result
from benchmarks.quality.report import format_report, format_summary
from benchmarks.quality.store import CACHE_DIRECTORY, ResultStore
from benchmarks.quality.suites import load_problems

INF = math.inf


def parse_rows(report):
    lines = (line for line in report.splitlines() if line.startswith("|"))
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def build_curve_result(values, run_lengths):
    return Result(np.array([values[-1:]]), np.repeat(values, run_lengths))


def test_stored_result_loads_until_its_problem_changes(tmp_path, monkeypatch):
    job = Job("optuna", "sequential", "tpe", "crash_region_6", 2)
    curve = np.repeat([INF, 3.5, 1e-9], [10, 1, 189])
    ResultStore(tmp_path).save(job, Result(np.array([[1e-9], [INF]]), curve))
    result = ResultStore(tmp_path).load(job)
    assert result.median_curve.tolist() == curve.tolist()
    assert result.checkpoint_values.tolist() == [[1e-9], [INF]]
    problem = job.problem
    changed_problem = replace(problem, function=lambda trial: problem.function(trial) + 0.1)
    monkeypatch.setitem(load_problems("tpe", Path()), problem.name, changed_problem)
    assert ResultStore(tmp_path).load(job) is None


def test_shortened_run_is_not_loaded_as_a_full_one(tmp_path):
    store, job = ResultStore(tmp_path), Job("tunad", "sequential", "cec2006", "g1", 1)
    store.save(replace(job, max_budget=100), Result(np.array([[3.0, 2, 1]])))
    assert store.load(job) is None
    assert store.load(replace(job, max_budget=50)).checkpoint_values.tolist() == [[3, 2]]


@pytest.mark.parametrize("suite_name", ["tpe", "tpe-multi", "nsga2"])
def test_cache_has_current_baselines_for_every_problem(suite_name):
    cache = ResultStore(CACHE_DIRECTORY)
    optimizers = ["optuna"]
    missing = [
        (optimizer, name)
        for optimizer in optimizers
        for name in load_problems(suite_name, Path())
        if not cache.load(Job(optimizer, "sequential", suite_name, name, 1))
    ]
    assert not missing, "run `python -m benchmarks.quality cache`"


def test_trial_ratios_are_averaged_geometrically():
    names = "crash_region_6", "mixed_9"
    results = {
        "tunad": {
            names[0]: build_curve_result([2.0, 0], [3, 197]),
            names[1]: build_curve_result([2.0], [200]),
        },
        "optuna": dict.fromkeys(names, build_curve_result([2.0, 1], [99, 101])),
    }
    jobs = [Job("tunad", "sequential", "tpe", name, 1) for name in names]
    rows = parse_rows(format_report(jobs, results, ["problem"]))
    assert ["tunad", "2", "1", "0.40 [0.04, 4.00]", "0.500 [0.000, 1.000]"] in rows
    assert ["crash_region_6", "0.04 1.000"] in rows


def test_optimizer_with_fewer_problems_is_compared_on_its_own_subset():
    solved, unsolved = Result(np.zeros((1, 6))), Result(np.full((2, 6), INF))
    results = {"tunad": {"g1": solved, "g4": unsolved}, "slsqp": {"g4": solved}}
    jobs = [Job("tunad", "sequential", "cec2006", name, 1) for name in ("g1", "g4")]
    assert [[*row[:3], row[4][:5]] for row in parse_rows(format_report(jobs, results))[2:]] == [
        ["tunad", "2", "1 or 2", "0.500"],
        ["tunad", "1", "2", "0.000"],
        ["slsqp", "1", "1", "1.000"],
    ]
    assert parse_rows(format_summary([(jobs, results)]))[-1][1:] == [
        "Targets at 300 trials",
        "0.500 [0.000, 1.000]",
        "slsqp 1.000 (on 1, where tunad has 0.000)",
    ]


def test_run_reports_the_holdout_split_first_with_cached_baselines(tmp_path, capsys):
    selection = ["--suite", "cec2006", "--problem", "g11", "g24", "--split", "both"]
    selection += ["--budget", "25", "--output", str(tmp_path)]
    main(["run", *selection, "--seeds", "1"])
    report = capsys.readouterr().out
    assert report.index("holdout") < report.index("tuning")
    assert [row[0] for row in parse_rows(report)[2:6]] == [
        "tunad",
        "tunad-0.1.0",
        "cobyqa",
        "slsqp",
    ]
    main(["plot", *selection])
    assert (tmp_path / "convergence-holdout-sequential.png").stat().st_size > 0


def test_missing_yahpo_directory_is_named_in_the_error(tmp_path):
    with pytest.raises(SystemExit, match="absent is not a directory"):
        main(["run", "--suite", "lcbench", "--yahpo", str(tmp_path / "absent")])
