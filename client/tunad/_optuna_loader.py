"""Lazy access to Optuna, an optional dependency.

This is the only module below `tunad.optuna` that imports it.
"""

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tunad.study import Study


def is_optuna_instance(value: object, module: str, name: str) -> bool:
    """Return whether `value` is an `optuna.<module>.<name>`, without importing Optuna."""
    loaded = sys.modules.get(f"optuna.{module}")
    return loaded is not None and isinstance(value, getattr(loaded, name, ()))


def require_module(module: str, requirement: str) -> None:
    """Raise an ImportError that names the pip `requirement` if `module` is not installed."""
    if not _is_installed(module):
        raise ImportError(f"{module} is required; install it with `pip install '{requirement}'`")


def _is_installed(module: str) -> bool:
    # `find_spec` raises for an imported module with no `__spec__`, such as optuna_integration.
    return sys.modules.get(module) is not None or importlib.util.find_spec(module) is not None


def find_optuna_class(module: str, name: str) -> Any:
    """Import and return `optuna.<module>.<name>`, or None if Optuna is not installed."""
    if not _is_installed("optuna"):
        return None
    return getattr(importlib.import_module(f"optuna.{module}"), name)


def load_optuna_class(name: str) -> Any:
    """Return tunad's subclass of the Optuna sampler or pruner called `name`."""
    from tunad.optuna import _subclasses

    return getattr(_subclasses, name)


def adapt_optuna_sampler(sampler: Any) -> Any:
    """Wrap an Optuna sampler in a `tunad.samplers.BaseSampler`."""
    from tunad.optuna import adapt_sampler

    return adapt_sampler(sampler)


def adapt_optuna_pruner(pruner: Any) -> Any:
    """Wrap an Optuna pruner in a `tunad.pruners.BasePruner`."""
    from tunad.optuna import adapt_pruner

    return adapt_pruner(pruner)


def get_optuna_storage(study: Study) -> Any:
    """Return the Optuna storage that reads through the study's trial cache."""
    from tunad.optuna._bound_storage import get_bound_storage

    return get_bound_storage(study)


def build_module_getattr(module_name: str) -> Callable[[str], Any]:
    """Return a `__getattr__` for the module `tunad.X` that forwards to `optuna.X`."""
    from tunad.optuna import _forwarding

    return _forwarding.build_module_getattr(module_name)
