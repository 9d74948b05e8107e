"""Tunes a neural network on scikit-learn's digits, with pruning and a limit on its size.

python examples/digits.py [TRIALS]

Set TUNAD_URL and start it several times to share the work.
"""

from __future__ import annotations

import itertools
import sys

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

import tunad
from tunad.trial import TrialState

MAX_WEIGHT_COUNT = 3000
EPOCH_COUNT = 15

images, labels = load_digits(return_X_y=True)
train_x, valid_x, train_y, valid_y = train_test_split(
    images / 16, labels, stratify=labels, random_state=0
)


def objective(trial: tunad.Trial) -> float | None:
    depth = trial.suggest_int("depth", 1, 2)
    widths = [trial.suggest_int(f"width{layer}", 8, 128, log=True) for layer in range(depth)]
    model = MLPClassifier(
        widths,
        activation=trial.suggest_categorical("activation", ["relu", "tanh"]),
        learning_rate_init=trial.suggest_float("learning_rate", 1e-4, 1e-1, log=True),
        alpha=trial.suggest_float("decay", 1e-6, 1e-1, log=True),
        random_state=0,
    )

    weight_count = sum((a + 1) * b for a, b in itertools.pairwise([64, *widths, 10]))
    trial.set_user_attr("weights", weight_count)
    trial.set_constraint("size", weight_count - MAX_WEIGHT_COUNT)
    if weight_count > MAX_WEIGHT_COUNT:
        # Skip the training. The sampler still receives the constraint violation.
        return None

    for epoch in range(EPOCH_COUNT):
        model.partial_fit(train_x, train_y, classes=range(10))
        accuracy = model.score(valid_x, valid_y)
        trial.report(accuracy, epoch)
        if trial.should_prune():
            raise tunad.TrialPruned
    return accuracy


def main() -> None:
    study = tunad.create_study(
        study_name="digits",
        load_if_exists=True,
        direction="maximize",
        constraints=["size"],
        sampler=tunad.samplers.TPESampler(seed=0),
        pruner=tunad.pruners.MedianPruner(n_warmup_steps=2),
    )
    study.optimize(objective, n_trials=int(sys.argv[1]) if len(sys.argv) > 1 else 60)

    best, trials = study.best_trial, study.trials
    pruned_count = sum(trial.state == TrialState.PRUNED for trial in trials)
    infeasible_count = sum(trial.failure == "infeasible" for trial in trials)
    print(f"{len(trials)} trials: {pruned_count} pruned, {infeasible_count} too large to train")
    print(f"Accuracy {best.value:.3f} with {best.user_attrs['weights']} weights: {best.params}")


if __name__ == "__main__":
    main()
