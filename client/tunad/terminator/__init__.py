"""Optuna's early termination of a study, for tunad studies."""

from tunad.optuna._forwarding import build_module_getattr

__getattr__ = build_module_getattr(__name__)
