"""The bridge to Optuna, which must be installed."""

# ruff: noqa: E402

from tunad._optuna_loader import require_module

require_module("optuna", "optuna>=5,<6")

from tunad.optuna._adapters import adapt_pruner, adapt_sampler
from tunad.optuna._genetic_patch import patch_genetic_samplers
from tunad.optuna._storage import Storage
from tunad.optuna._study import to_optuna

__all__ = ["Storage", "adapt_pruner", "adapt_sampler", "to_optuna"]

patch_genetic_samplers()
