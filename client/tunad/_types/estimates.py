"""The results of model queries."""

from __future__ import annotations

from dataclasses import dataclass

from tunad._types.frozen_trial import FrozenTrial


@dataclass(frozen=True)
class ModelAccuracy:
    """The cross-validated accuracy of the model of one objective or constraint."""

    trial_count: int
    #: The share of variance explained in held-out trials: 1 is exact, 0 is as good as a constant.
    r_squared: float
    #: Why the model is unreliable, or None if it is reliable.
    warning: str | None


@dataclass(frozen=True)
class Prediction:
    """The distribution of a new measurement. A value ± 1.96 `stddevs` is a 95% interval."""

    #: One for each objective, as are `stddevs` and `accuracies`.
    values: list[float]
    stddevs: list[float]
    accuracies: list[ModelAccuracy]
    #: By constraint name, as are `constraint_stddevs` and `constraint_accuracies`.
    constraints: dict[str, float]
    constraint_stddevs: dict[str, float]
    constraint_accuracies: dict[str, ModelAccuracy]
    feasibility_probability: float


@dataclass(frozen=True)
class Recommendation:
    """A best trial by estimated value."""

    trial: FrozenTrial
    #: For each objective: the estimate of its noise-free value, and that estimate's uncertainty.
    values: list[float]
    stddevs: list[float]
    #: The complete trials at exactly this point, which the estimate pools.
    repeat_count: int
