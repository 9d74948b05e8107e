"""Optuna's estimator of the expected minimum model regret."""

from tunad.optuna._forwarding import build_module_getattr

__getattr__ = build_module_getattr(__name__)
