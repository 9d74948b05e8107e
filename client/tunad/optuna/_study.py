"""An `optuna.Study` view of a tunad study."""

from __future__ import annotations

from typing import Any

import optuna

from tunad._context import ContextOwner, get_context
from tunad.optuna._adapters import adapt_sampler
from tunad.optuna._bound_storage import get_bound_storage
from tunad.study import Study


def to_optuna(
    study: Study,
    *,
    sampler: optuna.samplers.BaseSampler | None = None,
    pruner: optuna.pruners.BasePruner | None = None,
) -> optuna.Study:
    """Return an `optuna.Study` on the same stored trials. Nothing is copied.

    `sampler` and `pruner` default to the study's if those are Optuna's, else to Optuna's defaults.
    """
    if not isinstance(study, Study):
        raise TypeError(f"study must be a tunad.Study, not {study!r:.80}")
    if sampler is None and isinstance(study.sampler, optuna.samplers.BaseSampler):
        sampler = study.sampler
    if pruner is None and isinstance(study.pruner, optuna.pruners.BasePruner):
        pruner = study.pruner
    context, storage = get_context(study), get_bound_storage(study)
    if storage.get_study_id_from_name(study.study_name) != context.study_id:
        raise KeyError(f"study {study.study_name!r} was deleted, and another now has its name")
    result: Any = optuna.Study(study.study_name, storage, sampler, pruner)
    # A built-in sampler reads the context when it serves as an `independent_sampler`.
    ContextOwner.__init__(result, context)
    study.get_trials(deepcopy=False)
    if changed_names := storage.unifier.get_changed_names():
        result.sampler = _ChangedParamSampler(study, result.sampler, changed_names)
    optuna_study: optuna.Study = result
    return optuna_study


class _ChangedParamSampler(optuna.samplers.BaseSampler):
    """Samples the parameters in `changed_names` independently, from their compatible trials.

    `optuna.Trial` rejects a relative search space whose choices differ from the objective's.
    """

    def __init__(
        self, study: Study, sampler: optuna.samplers.BaseSampler, changed_names: set[str]
    ) -> None:
        self._study = study
        self._sampler = sampler
        self._changed_names = changed_names

    def infer_relative_search_space(self, study: Any, trial: Any) -> Any:
        space = self._sampler.infer_relative_search_space(study, trial)
        return {name: d for name, d in space.items() if name not in self._changed_names}

    def sample_relative(self, study: Any, trial: Any, search_space: Any) -> Any:
        return self._sampler.sample_relative(study, trial, search_space)

    def sample_independent(
        self, study: Any, trial: Any, param_name: str, param_distribution: Any
    ) -> Any:
        adapter = adapt_sampler(self._sampler)
        return adapter.sample_independent(self._study, trial, param_name, param_distribution)

    def before_trial(self, study: Any, trial: Any) -> None:
        self._sampler.before_trial(study, trial)

    def after_trial(self, study: Any, trial: Any, state: Any, values: Any) -> None:
        self._sampler.after_trial(study, trial, state, values)

    def reseed_rng(self) -> None:
        self._sampler.reseed_rng()
