"""The Optuna samplers and pruner that `tunad.samplers` and `tunad.pruners` export.

Each subclasses both Optuna's class and tunad's base class, and its protocol methods accept tunad's
types. A custom sampler can therefore delegate to one, and a subclass receives tunad distributions.
"""

# The two base classes declare the same methods with different types.
# mypy: disable-error-code="misc"

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import optuna

from tunad.optuna._adapters import adapt_pruner, adapt_sampler
from tunad.pruners import BasePruner
from tunad.samplers import BaseSampler
from tunad.study import Study


class _AdaptedSampler(BaseSampler):
    def _get_delegate(self, study: Any) -> Any:
        """Return the Optuna implementation, adapted unless `study` is already an Optuna study."""
        parent: Any = super(BaseSampler, self)
        return adapt_sampler(parent) if isinstance(study, Study) else parent

    def before_trial(self, study: Any, trial: Any) -> None:
        self._get_delegate(study).before_trial(study, trial)

    def infer_relative_search_space(self, study: Any, trial: Any) -> Any:
        return self._get_delegate(study).infer_relative_search_space(study, trial)

    def sample_relative(self, study: Any, trial: Any, search_space: Any) -> Any:
        return self._get_delegate(study).sample_relative(study, trial, search_space)

    def sample_independent(
        self, study: Any, trial: Any, param_name: str, param_distribution: Any
    ) -> Any:
        return self._get_delegate(study).sample_independent(
            study, trial, param_name, param_distribution
        )

    def after_trial(
        self, study: Any, trial: Any, state: Any, values: Sequence[float] | None
    ) -> None:
        self._get_delegate(study).after_trial(study, trial, state, values)

    def reseed_rng(self) -> None:
        self._get_delegate(None).reseed_rng()


class BruteForceSampler(_AdaptedSampler, optuna.samplers.BruteForceSampler):
    pass


class CmaEsSampler(_AdaptedSampler, optuna.samplers.CmaEsSampler):
    pass


class GPSampler(_AdaptedSampler, optuna.samplers.GPSampler):
    pass


class NSGAIIISampler(_AdaptedSampler, optuna.samplers.NSGAIIISampler):
    pass


class QMCSampler(_AdaptedSampler, optuna.samplers.QMCSampler):
    pass


class BaseGASampler(BaseSampler, optuna.samplers.BaseGASampler):
    """A subclass implements the protocol methods. The inherited ones accept a tunad study."""


class WilcoxonPruner(BasePruner, optuna.pruners.WilcoxonPruner):
    def prune(self, study: Any, trial: Any) -> bool:
        parent: Any = super(BasePruner, self)
        delegate = adapt_pruner(parent) if isinstance(study, Study) else parent
        return delegate.prune(study, trial)
