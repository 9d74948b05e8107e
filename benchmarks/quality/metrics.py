"""Best-so-far curves, and the statistics that compare them.

Lower is better on every curve: it holds the best feasible noise-free value, or the negated
feasible hypervolume. It is infinite until the first result that counts.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .problem import Outcome, Values

Array = NDArray[np.float64]

# A curve that never reaches its target is scored as reaching it after this many budgets.
MISS_PENALTY = 2
_BOOTSTRAP_SAMPLE_COUNT = 2000


def compute_best_so_far(outcomes: Sequence[Outcome], reference_point: Values | None) -> Array:
    """Return the curve of one run, with one entry per outcome."""
    points = [outcome.values if outcome.is_feasible else None for outcome in outcomes]
    if reference_point is None:
        return np.minimum.accumulate([point[0] if point else math.inf for point in points])
    hypervolumes = np.cumsum(_compute_hypervolume_improvements(points, reference_point))
    return np.where(hypervolumes > 0, -hypervolumes, math.inf)


def _compute_hypervolume_improvements(
    points: Sequence[Values | None], reference_point: Values
) -> Array:
    import moocore

    improvements = np.zeros(len(points))
    front = np.empty((0, len(reference_point)))
    for index, point in enumerate(points):
        if point is None:
            continue
        sides = [limit - value for limit, value in zip(reference_point, point, strict=True)]
        if min(sides) <= 0 or (front <= point).all(axis=1).any():
            continue
        # The improvement is the point's box minus the part of it that the front dominates. Few
        # points bound that part, so this is far cheaper than the whole front's hypervolume.
        dominated_volume = 0.0
        if len(front):
            clipped_front = moocore.filter_dominated(np.maximum(front, point))
            dominated_volume = moocore.hypervolume(clipped_front, ref=reference_point)
        improvements[index] = max(math.prod(sides) - dominated_volume, 0.0)
        front = np.vstack([front[(front < point).any(axis=1)], point])
    return improvements


def round_significant(values: Array, digit_count: int) -> Array:
    """Round, so that results that differ only by floating-point error compare equal."""
    rounded = [float(f"{value:.{digit_count}g}") for value in values.ravel().tolist()]
    return np.array(rounded).reshape(values.shape)


@dataclass(frozen=True)
class Result:
    """All seeds of one optimiser on one problem."""

    checkpoint_values: Array  # Shape (seed count, checkpoint count).
    median_curve: Array | None = None  # Only in suites that are scored by the trial ratio.

    @property
    def seed_count(self) -> int:
        return len(self.checkpoint_values)


def count_trials_to_target(curve: Array, target: float) -> int | None:
    indices = np.flatnonzero(curve <= target)
    return int(indices[0]) + 1 if len(indices) else None


def compute_trial_ratio(curve: Array, baseline_curve: Array) -> float:
    """Return the trials that `curve` needs to reach the baseline's final value, divided by the
    trials that the baseline needed."""
    target = baseline_curve[-1]
    trial_count = count_trials_to_target(curve, target) or MISS_PENALTY * len(baseline_curve)
    return trial_count / (int(np.argmax(baseline_curve <= target)) + 1)


def compute_win_rate(values: Array, baseline_values: Array) -> float:
    """Return the fraction of pairs of runs in which `values` is lower. A tie counts as a half."""
    column = values[:, None]
    return float(np.mean((column < baseline_values) + 0.5 * (column == baseline_values)))


def compute_bootstrap_interval(
    scores: Sequence[float], families: Sequence[str]
) -> tuple[float, float]:
    """Return the 95% percentile interval of the mean of `scores`, resampling whole families."""
    _, family_indices = np.unique(families, return_inverse=True)
    sums, counts = np.bincount(family_indices, scores), np.bincount(family_indices)
    draws = np.random.default_rng(0).integers(len(sums), size=(_BOOTSTRAP_SAMPLE_COUNT, len(sums)))
    low, high = np.quantile(sums[draws].sum(axis=1) / counts[draws].sum(axis=1), [0.025, 0.975])
    return float(low), float(high)
