"""Retunes a classifier after its data has drifted, starting from the study of the earlier data.

python examples/retuning.py [TRIALS]

It prints the best accuracy after each trial, with the warm start and without it.
"""

from __future__ import annotations

import itertools
import sys
from functools import partial

import numpy as np
from sklearn.datasets import load_digits
from sklearn.svm import SVC

import tunad

SOURCE_TRIAL_COUNT = 40
TRAINING_SIZE = 300

images, labels = load_digits(return_X_y=True)


def objective(trial: tunad.Trial, noise_stddev: float) -> float:
    model = SVC(
        kernel=trial.suggest_categorical("kernel", ["rbf", "sigmoid", "poly"]),
        C=trial.suggest_float("C", 1e-4, 1e4, log=True),
        gamma=trial.suggest_float("gamma", 1e-8, 1e2, log=True),
    )
    inputs = images + np.random.default_rng(0).normal(0, noise_stddev, images.shape)
    model.fit(inputs[:TRAINING_SIZE], labels[:TRAINING_SIZE])
    return float(model.score(inputs[-TRAINING_SIZE:], labels[-TRAINING_SIZE:]))


def main() -> None:
    trial_count = int(sys.argv[1]) if len(sys.argv) > 1 else 8
    tunad.logging.set_verbosity(tunad.logging.WARNING)
    # The source and the new study must be in the same storage.
    create_study = partial(
        tunad.create_study,
        storage=tunad.storages.InMemoryStorage(),
        direction="maximize",
        sampler=tunad.samplers.TPESampler(seed=0),
    )
    source = create_study(study_name="clean")
    source.optimize(partial(objective, noise_stddev=0), SOURCE_TRIAL_COUNT)

    for name, warm_start in (("cold", []), ("warm", ["clean"])):
        study = create_study(study_name=name, warm_start=warm_start)
        study.optimize(partial(objective, noise_stddev=3), trial_count)
        accuracies = itertools.accumulate((trial.values[0] for trial in study.trials), max)
        print(f"{name}:", *(f"{accuracy:.3f}" for accuracy in accuracies))


if __name__ == "__main__":
    main()
