"""Synthetic learning curves on which early reports mislead a pruner.

In each, a trial's final loss is a shifted sphere over four parameters, normalised so that its
minimum is 0 and its median at random points is about 1.
"""

import math
from collections.abc import Callable
from functools import partial

from ..problem import LearningCurveProblem, Problem, Trial
from .functions import build_gaussian_noise, sphere, suggest_shifted

# Maps the progress in (0, 1], the final loss and the parameters to the excess over the final loss.
_Shape = Callable[[float, float, list[float]], float]


def _compute_power_law(progress: float, final_loss: float, z: list[float]) -> float:
    """The convergence rate depends on one parameter, so some curves cross."""
    return 0.15 * (progress ** -(0.7 + 0.25 * z[0]) - 1)


def _compute_slow_convergence(progress: float, final_loss: float, z: list[float]) -> float:
    """All curves start at the same loss, and the best trials converge most slowly."""
    rate = 1.5 + 8 * final_loss
    return (3 - final_loss) * (math.exp(-rate * progress) - math.exp(-rate)) / (1 - math.exp(-rate))


def _compute_delayed_start(progress: float, final_loss: float, z: list[float]) -> float:
    """A plateau, then a sigmoid drop at a time that depends on one parameter."""
    midpoint = 0.4 + 0.15 * z[1]
    return (3 - final_loss) * (1 - progress**8) / (1 + math.exp(25 * (progress - midpoint)))


def _compute_step_schedule(progress: float, final_loss: float, z: list[float]) -> float:
    """Like a learning-rate drop at 60%: until then, better trials have a higher loss."""
    offset = 2 / (1 + final_loss) if progress < 0.6 else 0.0
    return offset + 0.05 * (progress**-0.7 - 1)


def _compute_overfitting(progress: float, final_loss: float, z: list[float]) -> float:
    """Worse trials reach a low loss early, and then diverge from it."""
    return _compute_power_law(progress, final_loss, z) - 1.1 * final_loss * (1 - progress**2)


def _evaluate_curve(shape: _Shape, step_count: int, trial: Trial) -> list[float]:
    z = suggest_shifted(trial, 4, 1, "learning curves")
    final_loss = sphere(z) / 2
    return [
        final_loss + shape(step / step_count, final_loss, z) for step in range(1, step_count + 1)
    ]


# Name, shape, step count and the standard deviation of the noise in each report.
_DEFINITIONS: tuple[tuple[str, _Shape, int, float], ...] = (
    ("delayed_start", _compute_delayed_start, 30, 0.01),
    ("few_steps", _compute_power_law, 4, 0),
    ("noisy", _compute_power_law, 30, 0.1),
    ("overfitting", _compute_overfitting, 30, 0),
    ("slow_convergence", _compute_slow_convergence, 30, 0),
    ("step_schedule", _compute_step_schedule, 30, 0),
)


def load_problems() -> list[Problem]:
    return [
        LearningCurveProblem(
            name=name,
            function=partial(_evaluate_curve, shape, step_count),
            noise=build_gaussian_noise(stddev) if stddev else None,
            budget_unit=step_count,
            is_holdout=index % 2 == 1,
        )
        for index, (name, shape, step_count, stddev) in enumerate(_DEFINITIONS)
    ]
