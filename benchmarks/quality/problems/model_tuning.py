"""Small models that are trained on scikit-learn's bundled data and scored on a test split."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..problem import Trial, Values
from .registry import register_problem

Array = NDArray[Any]


class Split(NamedTuple):
    train: Array
    train_target: Array
    test: Array
    test_target: Array


@cache
def _load_split(name: str, train_size: int, test_size: int) -> Split:
    # Imported here because it takes a second, and the other problems do not need it.
    from sklearn import datasets

    features, target = getattr(datasets, f"load_{name}")(return_X_y=True)
    features = (features - features.mean(axis=0)) / np.maximum(features.std(axis=0), 1e-9)
    rows = np.random.RandomState(0).permutation(len(target))
    train_rows, test_rows = rows[:train_size], rows[train_size : train_size + test_size]
    return Split(features[train_rows], target[train_rows], features[test_rows], target[test_rows])


def _compute_squared_distances(a: Array, b: Array) -> Array:
    return np.asarray(np.maximum((a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T, 0))


def _solve_ridge(gram: Array, penalty: float, target: Array) -> Array:
    return np.linalg.solve(gram + penalty * np.eye(len(gram)), target)


@register_problem("model-tuning mixed")
def kernel_ridge_12(trial: Trial) -> float:
    """Kernel ridge regression on the diabetes data, with a scale for each feature."""
    data = _load_split("diabetes", 80, 120)
    scales = np.array([trial.suggest_float(f"scale{i}", 1e-3, 3, log=True) for i in range(10)])
    penalty = trial.suggest_float("penalty", 1e-4, 100, log=True)
    squared = _compute_squared_distances(
        np.vstack([data.train, data.test]) * scales, data.train * scales
    )
    if trial.suggest_categorical("kernel", ("gaussian", "rational")) == "gaussian":
        kernel = np.exp(-squared)
    else:
        kernel = 1 / (1 + squared)
    mean = data.train_target.mean()
    predicted = mean + kernel[80:] @ _solve_ridge(kernel[:80], penalty, data.train_target - mean)
    return float(np.sqrt(np.mean((predicted - data.test_target) ** 2)))


def _compute_softmax(logits: Array) -> Array:
    exponentials = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(exponentials / exponentials.sum(axis=1, keepdims=True))


def _compute_log_loss(logits: Array, target: Array) -> float:
    true_class_probabilities = _compute_softmax(logits)[np.arange(len(target)), target]
    return float(-np.log(np.maximum(true_class_probabilities, 1e-6)).mean())


@register_problem("model-tuning mixed")
def minibatch_7(trial: Trial) -> float:
    """The log loss of a one-layer network on the digits data, after 20 steps on small batches."""
    data = _load_split("digits", 300, 200)
    width = trial.suggest_int("width", 4, 48, log=True)
    batch = trial.suggest_int("batch", 4, 64, log=True)
    rate = trial.suggest_float("rate", 1e-4, 3, log=True)
    momentum = trial.suggest_float("memory", 0, 0.99)
    dropout = trial.suggest_float("dropout", 0, 0.7)
    initial_scale = trial.suggest_float("spread", 1e-3, 1, log=True)
    adaptive = trial.suggest_categorical("optimiser", ("adam", "sgd")) == "adam"
    rng = np.random.RandomState(width)
    layers = [rng.standard_normal(shape) * initial_scale for shape in ((64, width), (width, 10))]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    for step in range(1, 21):
        rows = rng.randint(300, size=batch)
        dropout_mask = (rng.random_sample((batch, width)) > dropout) / (1 - dropout)
        hidden = np.tanh(data.train[rows] @ layers[0])
        error = (
            _compute_softmax(hidden * dropout_mask @ layers[1])
            - np.eye(10)[data.train_target[rows]]
        ) / batch
        inner = error @ layers[1].T * dropout_mask * (1 - hidden * hidden)
        gradients = data.train[rows].T @ inner, (hidden * dropout_mask).T @ error
        for layer, mean, square, gradient in zip(layers, means, squares, gradients, strict=True):
            mean += (1 - momentum) * (gradient - mean)
            square += (gradient * gradient - square) / step
            layer -= rate * mean / (np.sqrt(square) + 1e-4 if adaptive else 1)
            # A diverging fit would magnify the last digits, which differ between machines.
            layer.round(6, out=layer)
    return _compute_log_loss(np.tanh(data.test @ layers[0]) @ layers[1], data.test_target)


def _fit_boosted_stumps(
    trial: Trial, data: Split, compute_residuals: Callable[[Array], Array]
) -> Array:
    """Return the test scores. `compute_residuals` takes the training rows' scores."""
    rounds = trial.suggest_int("rounds", 3, 40, log=True)
    rate = trial.suggest_float("rate", 1e-2, 10, log=True)
    row_fraction = trial.suggest_float("rows", 0.1, 1)
    columns = trial.suggest_int("columns", 1, 10)
    thresholds = np.linspace(-1, 1, trial.suggest_int("bins", 1, 8) + 2)[1:-1] * 1.5
    penalty = trial.suggest_float("penalty", 1e-2, 300, log=True)
    size, rng = len(data.train), np.random.RandomState(3)
    rows = np.vstack([data.train, data.test])
    scores = np.zeros(len(rows))
    for _ in range(rounds):
        is_sampled = rng.random_sample(size) < row_fraction
        selected_features = rows[:, rng.permutation(rows.shape[1])[:columns]]
        left = (selected_features[:, :, None] < thresholds).reshape(len(rows), -1)
        sides = np.stack([left[:size][is_sampled], ~left[:size][is_sampled]])
        sums = compute_residuals(scores[:size])[is_sampled] @ sides
        leaves = sums / (sides.sum(axis=1) + penalty)
        # Rounded, so that equal splits tie in the same way on every machine.
        best = np.argmax((sums * leaves).sum(axis=0).astype(np.float32))
        scores += rate * np.where(left[:, best], *leaves[:, best])
    return scores[size:]


@register_problem("model-tuning mixed plateaued")
def stump_regressor_6(trial: Trial) -> float:
    """The error of boosted stumps on the diabetes data."""
    data = _load_split("diabetes", 150, 200)
    mean = data.train_target.mean()
    scores = _fit_boosted_stumps(
        trial,
        data,
        lambda scores: np.clip(data.train_target - mean - scores, -150, 150),
    )
    return float(np.sqrt(np.mean((mean + scores - data.test_target) ** 2)))


@register_problem("model-tuning mixed plateaued", is_holdout=True)
def stump_classifier_6(trial: Trial) -> float:
    """The log loss of boosted stumps on the breast cancer data."""
    data = _load_split("breast_cancer", 150, 250)
    scores = _fit_boosted_stumps(
        trial, data, lambda scores: 2 * data.train_target - 1 - np.tanh(scores)
    )
    return _compute_log_loss(np.column_stack([-scores, scores]), data.test_target)


@register_problem("model-tuning mixed conditional", is_holdout=True)
def network_7(trial: Trial) -> float:
    """The log loss of a one-layer network on the wine data, after 15 steps of gradient descent."""
    data = _load_split("wine", 60, 118)
    width = trial.suggest_int("width", 2, 32, log=True)
    rate = trial.suggest_float("rate", 1e-3, 30, log=True)
    momentum = trial.suggest_float("momentum", 0, 0.99)
    decay = trial.suggest_float("decay", 1e-6, 0.05, log=True)
    initial_scale = trial.suggest_float("spread", 1e-2, 3, log=True)
    leaky = trial.suggest_categorical("activation", ("tanh", "leaky")) == "leaky"
    leak = trial.suggest_float("leak", 0, 1) if leaky else 0.0
    initial_weights = np.random.RandomState(1).standard_normal((16, 32))[:, :width] * initial_scale
    first, second = initial_weights[:13], initial_weights[13:].T

    def run_forward_pass(rows: Array) -> tuple[Array, Array, Array]:
        inner = rows @ first
        hidden = np.maximum(inner, leak * inner) if leaky else np.tanh(inner)
        slope = np.where(inner > 0, 1, leak) if leaky else 1 - hidden * hidden
        return hidden, slope, hidden @ second

    labels = np.eye(3)[data.train_target]
    velocities = [np.zeros_like(first), np.zeros_like(second)]
    for _ in range(15):
        hidden, slope, logits = run_forward_pass(data.train)
        error = (_compute_softmax(logits) - labels) / len(labels)
        gradients = data.train.T @ (error @ second.T * slope), hidden.T @ error
        for weights, velocity, gradient in zip((first, second), velocities, gradients, strict=True):
            # Clipping keeps a diverging fit finite, and so the same on every machine.
            velocity[:] = momentum * velocity + np.clip(gradient, -0.1, 0.1) + decay * weights
            weights -= rate * velocity
    return _compute_log_loss(run_forward_pass(data.test)[2], data.test_target)


@register_problem("model-tuning mixed", reference_point=(0.2, 3.3))
def rbf_classifier_4(trial: Trial) -> Values:
    """A radial-basis classifier on the breast cancer data: Brier score against log model size."""
    data = _load_split("breast_cancer", 100, 100)
    count = trial.suggest_int("landmarks", 2, 60, log=True)
    columns = trial.suggest_int("features", 1, 30)
    gamma = trial.suggest_float("gamma", 1e-4, 10, log=True)
    penalty = trial.suggest_float("penalty", 1e-6, 100, log=True)
    rows = np.vstack([data.train, data.test])[:, :columns]
    basis = np.exp(-gamma * _compute_squared_distances(rows, rows[:count]))
    train_features = basis[:100]
    weights = _solve_ridge(
        train_features.T @ train_features, penalty, train_features.T @ (data.train_target - 0.5)
    )
    probabilities = np.clip(0.5 + basis[100:] @ weights, 0, 1)
    return float(np.mean((probabilities - data.test_target) ** 2)), float(np.log10(count * columns))


@register_problem("model-tuning mixed", reference_point=(1.0, 2.2), is_holdout=True)
def random_features_4(trial: Trial) -> Values:
    """Ridge on random features of the digits data: Brier score against log feature count."""
    data = _load_split("digits", 150, 150)
    count = trial.suggest_int("features", 4, 96, log=True)
    scale = trial.suggest_float("scale", 1e-3, 3, log=True)
    penalty = trial.suggest_float("penalty", 1e-4, 1e3, log=True)
    activation = trial.suggest_categorical("activation", ("tanh", "sin", "abs"))
    projection = np.random.RandomState(2).standard_normal((count, 64)).T * scale
    train_features, test_features = (
        getattr(np, activation)(rows @ projection) for rows in (data.train, data.test)
    )
    centre = train_features.mean(axis=0)
    train_features, test_features = train_features - centre, test_features - centre
    weights = _solve_ridge(
        train_features.T @ train_features, penalty, train_features.T @ np.eye(10)[data.train_target]
    )
    error = np.clip(0.1 + test_features @ weights, 0, 1) - np.eye(10)[data.test_target]
    return float((error**2).sum(axis=1).mean()), float(np.log10(count))
