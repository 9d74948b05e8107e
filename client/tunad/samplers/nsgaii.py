"""Optuna's crossovers and mutations, for Optuna's genetic samplers."""

from tunad._optuna_loader import build_module_getattr

__getattr__ = build_module_getattr(__name__)
