"""Adapters that run Optuna's samplers and pruners in a tunad worker."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

import optuna

from tunad.distributions import BaseDistribution, as_distribution
from tunad.optuna._sampler_storage import WriteConflictError
from tunad.optuna._sampler_study import SamplerStudy, get_sampler_study
from tunad.optuna.conversion import CONSTRAINT_VECTOR_KEY, OptunaTrial, convert_distribution
from tunad.pruners import BasePruner
from tunad.samplers import BaseSampler
from tunad.study import Study
from tunad.trial import FrozenTrial, TrialState


def _convert_arguments(
    study: Study, trial: FrozenTrial, space: Mapping[str, BaseDistribution] | None = None
) -> tuple[SamplerStudy, OptunaTrial]:
    """Return `study`, restricted to `space`, and `trial` in Optuna's types."""
    optuna_study = get_sampler_study(study)
    if space:
        space = {name: as_distribution(distribution) for name, distribution in space.items()}
        optuna_study = optuna_study.restrict_to_space(space)
    return optuna_study, optuna_study.convert_running_trial(trial)


class _SamplerAdapter(BaseSampler):
    def __init__(self, sampler: optuna.samplers.BaseSampler) -> None:
        self._sampler = sampler

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        optuna_study, optuna_trial = _convert_arguments(study, trial)
        # An enqueued trial may have a lower number than the previous trial.
        optuna_study.clear_trial_cache()
        self._sampler.before_trial(optuna_study, optuna_trial)

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        space = self._sampler.infer_relative_search_space(*_convert_arguments(study, trial))
        return {name: as_distribution(distribution) for name, distribution in space.items()}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        optuna_study, optuna_trial = _convert_arguments(study, trial, search_space)
        space = {name: convert_distribution(d) for name, d in search_space.items()}
        params = None
        while params is None:
            with contextlib.suppress(WriteConflictError):
                params = self._sampler.sample_relative(optuna_study, optuna_trial, space) or {}
        # A sampler that cached its search space would never propose a choice that was added since.
        unifier = optuna_study.sampler_storage.unifier
        stale_names = {n for n, d in search_space.items() if unifier.lacks_latest_choices(n, d)}
        return {name: value for name, value in params.items() if name not in stale_names}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        space = {**trial.distributions, param_name: param_distribution}
        return self._sampler.sample_independent(
            *_convert_arguments(study, trial, space),
            param_name,
            convert_distribution(param_distribution),
        )

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        optuna_study, optuna_trial = _convert_arguments(study, trial, trial.distributions)
        optuna_state = optuna.trial.TrialState(state)
        try:
            self._sampler.after_trial(optuna_study, optuna_trial, optuna_state, values)
        finally:
            attrs = optuna_study.sampler_storage.written_attrs.pop(trial._trial_id, {})
            if CONSTRAINT_VECTOR_KEY in attrs:
                trial.system_attrs[CONSTRAINT_VECTOR_KEY] = attrs[CONSTRAINT_VECTOR_KEY]

    def reseed_rng(self) -> None:
        self._sampler.reseed_rng()

    def __str__(self) -> str:
        return str(self._sampler)


class _PrunerAdapter(BasePruner):
    def __init__(self, pruner: optuna.pruners.BasePruner) -> None:
        self._pruner = pruner

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        return self._pruner.prune(*_convert_arguments(study, trial))


def adapt_sampler(sampler: optuna.samplers.BaseSampler) -> BaseSampler:
    """Wrap an Optuna sampler, so that its methods accept and return tunad's types."""
    return _SamplerAdapter(sampler)


def adapt_pruner(pruner: optuna.pruners.BasePruner) -> BasePruner:
    """Wrap an Optuna pruner, so that `prune` accepts tunad's types."""
    return _PrunerAdapter(pruner)
