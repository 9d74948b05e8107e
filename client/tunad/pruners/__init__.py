"""Pruners. The built-in ones run in the service; a subclass of `BasePruner`, in the worker."""

from typing import Any

from tunad._optuna_loader import load_optuna_class
from tunad.pruners._base import BasePruner
from tunad.pruners._builtin import (
    DominancePruner,
    HyperbandPruner,
    MedianPruner,
    NopPruner,
    PatientPruner,
    PercentilePruner,
    SuccessiveHalvingPruner,
    ThresholdPruner,
)

__all__ = [
    "BasePruner",
    "DominancePruner",
    "HyperbandPruner",
    "MedianPruner",
    "NopPruner",
    "PatientPruner",
    "PercentilePruner",
    "SuccessiveHalvingPruner",
    "ThresholdPruner",
]


def __getattr__(name: str) -> Any:
    if name == "WilcoxonPruner":
        return load_optuna_class(name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
