from __future__ import annotations

import abc
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from tunad._context import get_context
from tunad._optuna_loader import adapt_optuna_sampler, is_optuna_instance
from tunad._types import FrozenTrial, TrialState
from tunad.distributions import BaseDistribution
from tunad.v1 import tunad_pb2 as pb

if TYPE_CHECKING:
    from tunad.study import Study

ConstraintsFunc = Callable[[FrozenTrial], Sequence[float]]


class BaseSampler(abc.ABC):
    """The base class of samplers. A subclass runs in the worker, and need not call `__init__`."""

    _constraints_func: ConstraintsFunc | None = None

    @abc.abstractmethod
    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        """Return the parameters for `sample_relative` to sample. Called immediately before it."""

    @abc.abstractmethod
    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        """Return values for a subset of `search_space`. Called at most once for each trial."""

    @abc.abstractmethod
    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """Sample a parameter for which `sample_relative` returned no value within its range."""

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:  # noqa: B027
        """Called when a trial starts, before any parameter is sampled."""

    def after_trial(  # noqa: B027
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        """Called when a trial has finished, before its result is stored."""

    def reseed_rng(self) -> None:  # noqa: B027
        """Called before each trial when `n_jobs` is not 1."""

    def __str__(self) -> str:
        return type(self).__name__

    def _raise_error_if_multi_objective(self, study: Study) -> None:
        """Raise ValueError for a multi-objective study. Samplers written for Optuna call this."""
        if len(get_context(study).directions) > 1:
            raise ValueError(f"{type(self).__name__} does not support a multi-objective study")

    def _get_message(self) -> pb.Sampler | None:
        """Return the built-in sampler to name in Ask requests, if a specific one is required."""
        return None

    def _check_param(self, name: str) -> None:  # noqa: B027
        """Raise ValueError if this sampler cannot sample the parameter `name`."""


def as_sampler(sampler: Any) -> BaseSampler:
    """Return a tunad sampler unchanged, and wrap an Optuna sampler in an adapter."""
    if isinstance(sampler, BaseSampler):
        return sampler
    if is_optuna_instance(sampler, "samplers", "BaseSampler"):
        adapter: BaseSampler = adapt_optuna_sampler(sampler)
        return adapter
    raise TypeError(f"sampler must be an instance of a BaseSampler, not {sampler!r}")
