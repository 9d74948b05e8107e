"""The callbacks and tools of the `optuna-integration` package."""

import importlib
from typing import Any

from tunad._optuna_loader import require_module

require_module("optuna_integration", "optuna-integration")

import optuna_integration  # noqa: E402

# Makes submodules such as `tunad.integration.lightgbm` importable.
__path__.extend(optuna_integration.__path__)


def __getattr__(name: str) -> Any:
    if name in ("sklearn", "OptunaSearchCV"):
        module = importlib.import_module(f"{__name__}.sklearn")
        return module if name == "sklearn" else module.OptunaSearchCV
    return getattr(optuna_integration, name)
