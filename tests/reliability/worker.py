"""A worker of the fault run: `worker.py NAME STYLE STOP_FILE`. Its log is its standard error.

Before each Tell it logs what it measured. The client logs a line when that is acknowledged.
"""

import itertools
import json
import random
import signal
import sys
import time
from pathlib import Path

import tunad

name, style, stop_file = sys.argv[1:]
rng, counter = random.Random(name), itertools.count()


def objective(trial):
    x = trial.suggest_float("x", -5, 5)
    if trial.suggest_categorical("shape", ["plain", "shifted"]) == "shifted":
        x -= trial.suggest_int("shift", 0, 3)
    trial.set_user_attr("evaluation", f"{name}/{next(counter)}")
    # Padding, so that a full disk fails the next write.
    trial.set_user_attr("notes", rng.randbytes(500).hex())
    trial.set_constraint("c", constraint := x - rng.random())
    reports = [rng.random() for _ in range(2 if style == "reports" else 0)]
    for step, report in enumerate(reports):
        trial.report(report, step)
        trial.should_prune()
    time.sleep(rng.uniform(0, 0.3))
    measured = {
        "number": trial.number,
        "start_time": trial.datetime_start.isoformat(),
        "value": x * x + rng.random(),
        "params": trial.params,
        "constraints": {"c": constraint},
        "reports": reports,
        "attrs": trial.user_attrs,
    }
    sys.stderr.write(f"measured {json.dumps(measured)}\n")
    if Path(stop_file).exists():
        study.stop()
    return measured["value"]


signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
study = tunad.load_study(study_name="s")
sys.stderr.write("connected\n")
# With a callback, Tell and Ask are separate calls.
study.optimize(objective, callbacks=[lambda *_: None] if style == "callbacks" else [])
