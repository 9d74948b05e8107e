"""Samplers. The built-in ones run in the service; a subclass of `BaseSampler`, in the worker."""

import importlib
from typing import Any

from tunad._optuna_loader import load_optuna_class
from tunad.samplers._base import BaseSampler
from tunad.samplers._grid import GridSampler
from tunad.samplers._nsga2 import NSGAIISampler
from tunad.samplers._partial_fixed import PartialFixedSampler
from tunad.samplers._random import RandomSampler
from tunad.samplers._tpe import TPESampler

__all__ = [
    "BaseSampler",
    "GridSampler",
    "NSGAIISampler",
    "PartialFixedSampler",
    "RandomSampler",
    "TPESampler",
]

_OPTUNA_CLASS_NAMES = {
    "BaseGASampler",
    "BruteForceSampler",
    "CmaEsSampler",
    "GPSampler",
    "NSGAIIISampler",
    "QMCSampler",
}


def __getattr__(name: str) -> Any:
    if name in _OPTUNA_CLASS_NAMES:
        return load_optuna_class(name)
    if name == "nsgaii":
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
