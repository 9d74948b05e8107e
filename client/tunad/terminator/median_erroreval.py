"""Optuna's error estimator that uses the median of the initial improvements."""

from tunad.optuna._forwarding import build_module_getattr

__getattr__ = build_module_getattr(__name__)
