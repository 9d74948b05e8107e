"""Optuna's progress bar module. `optimize(show_progress_bar=True)` does not use it."""

from tunad.optuna._forwarding import build_module_getattr

__getattr__ = build_module_getattr(__name__)
