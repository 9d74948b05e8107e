from __future__ import annotations

import abc
from typing import TYPE_CHECKING, Any

from tunad._optuna_loader import adapt_optuna_pruner, is_optuna_instance
from tunad._types import FrozenTrial

if TYPE_CHECKING:
    from tunad.study import Study


class BasePruner(abc.ABC):
    """The base class of pruners. A subclass runs in the worker."""

    @abc.abstractmethod
    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        """Return whether `trial` should stop, based on its `intermediate_values`."""


def as_pruner(pruner: Any) -> BasePruner:
    """Return a tunad pruner unchanged, and wrap an Optuna pruner in an adapter."""
    if isinstance(pruner, BasePruner):
        return pruner
    if is_optuna_instance(pruner, "pruners", "BasePruner"):
        adapter: BasePruner = adapt_optuna_pruner(pruner)
        return adapter
    raise TypeError(f"pruner must be an instance of a BasePruner, not {pruner!r}")
