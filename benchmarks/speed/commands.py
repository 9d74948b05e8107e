"""Wall-clock time of command-line processes, from start to exit."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from .features import create_populated_study, measure_seconds
from .systems import Library, create_storage


def _run_command(*command: object) -> str:
    process = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True)
    return process.stdout


def measure_import(library: Library) -> float:
    script = (
        f"import time; t = time.perf_counter(); import {library}; print(time.perf_counter() - t)"
    )
    return statistics.median(float(_run_command(sys.executable, "-c", script)) for _ in range(5))


def measure_tunad_commands(trial_count: int) -> dict[str, float]:
    with create_storage("server") as url, tempfile.TemporaryDirectory() as directory:
        create_populated_study("tunad", url, trial_count)
        export_path = Path(directory, "study.jsonl")

        def run_tunad(command: str, *arguments: object) -> str:
            return _run_command(sys.executable, "-m", "tunad", command, "--server", url, *arguments)

        costs = {
            "studies": measure_seconds(lambda: run_tunad("studies")),
            "trials": measure_seconds(lambda: run_tunad("trials", "speed")),
            "best": measure_seconds(lambda: run_tunad("best", "speed")),
            "ask": measure_seconds(lambda: run_tunad("ask", "speed")),
            "tell": measure_seconds(lambda: run_tunad("tell", "speed", trial_count, 1.0)),
            "export": measure_seconds(lambda: export_path.write_text(run_tunad("export", "speed"))),
            "delete": measure_seconds(lambda: run_tunad("delete", "speed", "--yes")),
            "import": measure_seconds(lambda: run_tunad("import", "--from", export_path)),
        }
        program = "--trials", 100, "--", "echo", json.dumps({"values": [1.0]})
        return costs | {"run": measure_seconds(lambda: run_tunad("run", "speed", *program)) / 100}


def measure_optuna_commands(trial_count: int) -> dict[str, float]:
    with create_storage("sqlite") as url:
        create_populated_study("optuna", url, trial_count)

        def run_optuna(*arguments: object) -> str:
            return _run_command(
                Path(sys.executable).with_name("optuna"), *arguments, "--storage", url
            )

        study = "--study-name", "speed"
        return {
            "studies": measure_seconds(lambda: run_optuna("studies")),
            "trials": measure_seconds(lambda: run_optuna("trials", *study)),
            "best": measure_seconds(lambda: run_optuna("best-trial", *study)),
            "ask": measure_seconds(lambda: run_optuna("ask", *study)),
            "tell": measure_seconds(
                lambda: run_optuna("tell", *study, "--trial-number", trial_count, "--values", 1)
            ),
            "delete": measure_seconds(lambda: run_optuna("delete-study", *study)),
        }
