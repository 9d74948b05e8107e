"""One of any number of workers on a shared study: the lightest cantilever that is stiff enough.

TUNAD_URL=tunad://127.0.0.1:13100 python examples/worker.py [--study NAME] [--trials N]

Start any number of instances, on any host. They exit when the study reaches `max_trials`.
"""

from __future__ import annotations

import argparse
import contextlib
import time

import tunad

# The contribution of each of the beam's five segments to the tip deflection, at unit width.
COEFFICIENTS = (61, 37, 19, 7, 1)


def objective(trial: tunad.Trial) -> float:
    widths = [trial.suggest_float(f"width{segment}", 1, 10) for segment in range(len(COEFFICIENTS))]
    time.sleep(0.1)  # Your simulation or training run goes here.
    deflection = sum(
        coefficient / width**3 for coefficient, width in zip(COEFFICIENTS, widths, strict=True)
    )
    trial.set_constraint("deflection", deflection - 1)
    return 0.0624 * sum(widths)


def main() -> None:
    parser = argparse.ArgumentParser(description="Work on the cantilever study.")
    parser.add_argument("--study", default="cantilever")
    parser.add_argument("--trials", type=int, default=100, help="over all workers, for a new study")
    args = parser.parse_args()
    study = tunad.create_study(
        study_name=args.study,
        load_if_exists=True,
        constraints=["deflection"],
        max_trials=args.trials,
    )
    with contextlib.suppress(KeyboardInterrupt):
        study.optimize(objective)


if __name__ == "__main__":
    main()
