"""Optuna's decomposition of a conditional search space into groups of parameters."""

from tunad._optuna_loader import build_module_getattr

__getattr__ = build_module_getattr(__name__)
