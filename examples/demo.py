"""An end-to-end example: start a server and four workers, and print the feasible Pareto front.

The design is a truss of two bars that carries 100 kN. The objectives are its volume and its
maximum stress, and the stress must not exceed 100 MPa.
"""

from __future__ import annotations

import math
import multiprocessing
import socket
import subprocess
import sys
import tempfile

import tunad

WORKER_COUNT, TRIAL_COUNT = 4, 400


def evaluate_truss(trial: tunad.Trial) -> tuple[float, float]:
    long_area = trial.suggest_float("long_bar_cm2", 1, 100, log=True) / 1e4
    short_area = trial.suggest_float("short_bar_cm2", 1, 100, log=True) / 1e4
    depth = trial.suggest_float("depth_m", 1, 3)
    long_length, short_length = math.hypot(4, depth), math.hypot(1, depth)
    litres = 1000 * (long_area * long_length + short_area * short_length)
    megapascals = max(20 * long_length / long_area, 80 * short_length / short_area) / depth / 1000
    trial.set_constraint("stress", megapascals - 100)  # Feasible at 0 or less.
    return litres, megapascals


def run_worker(url: str) -> None:
    tunad.logging.set_verbosity(tunad.logging.WARNING)
    tunad.load_study(study_name="truss", storage=url).optimize(evaluate_truss)


def run_study(url: str) -> None:
    study = tunad.create_study(
        study_name="truss",
        storage=url,
        directions=["minimize", "minimize"],
        constraints=["stress"],
        max_trials=TRIAL_COUNT,
    )
    with multiprocessing.get_context("spawn").Pool(WORKER_COUNT) as pool:
        pool.map(run_worker, [url] * WORKER_COUNT)

    trials, front = study.trials, sorted(study.best_trials, key=lambda trial: trial.values)
    feasible_count = sum(trial.constraints["stress"] <= 0 for trial in trials)
    print(f"\n{WORKER_COUNT} workers ran {len(trials)} trials, and {feasible_count} were feasible.")
    print(f"Some of the {len(front)} on the feasible front:\n")
    print("".join(f"{name:>15}" for name in ("trial", "litres", "MPa", *front[0].params)))
    for trial in front[:: math.ceil(len(front) / 12)]:
        numbers = (*trial.values, *trial.params.values())
        print(f"{trial.number:15}" + "".join(f"{number:15.2f}" for number in numbers))


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as directory:
        flags = ["--storage", f"sqlite:///{directory}/demo.db", "--listen", address]
        command = [sys.executable, "-m", "tunad", "serve", *flags]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                for line in server.stderr or ():
                    print(line, end="")
                    if " serving " in line:
                        break
                run_study(f"tunad://{address}")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
