"""Optuna's estimators of an objective's statistical error."""

from tunad.optuna._forwarding import build_module_getattr

__getattr__ = build_module_getattr(__name__)
