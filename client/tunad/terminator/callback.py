"""Optuna's callback that stops `optimize` when a terminator says so."""

from tunad.optuna._forwarding import build_module_getattr

__getattr__ = build_module_getattr(__name__)
