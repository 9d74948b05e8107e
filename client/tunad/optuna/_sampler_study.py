"""The `optuna.Study` that Optuna's samplers and pruners receive in a tunad worker."""

from __future__ import annotations

import copy
from collections.abc import Container, Mapping

import optuna
from optuna.trial import TrialState

from tunad._context import ContextOwner, get_context
from tunad.distributions import BaseDistribution
from tunad.optuna import conversion
from tunad.optuna._sampler_storage import SamplerStorage
from tunad.optuna.conversion import OptunaTrial
from tunad.study import Study
from tunad.trial import FrozenTrial


class SamplerStudy(optuna.Study, ContextOwner):
    _storage: SamplerStorage

    def __init__(self, study: Study) -> None:
        self.sampler_storage = SamplerStorage(study)
        super().__init__(study.study_name, self.sampler_storage)
        context = get_context(study)
        self._study_id = context.study_id
        self._tunad_study = study
        # A built-in sampler reads the context when it serves as an `independent_sampler`.
        ContextOwner.__init__(self, context)

    def clear_trial_cache(self) -> None:
        self._thread_local.cached_all_trials = None

    def convert_running_trial(self, trial: FrozenTrial | OptunaTrial) -> OptunaTrial:
        """Return `trial` in Optuna's type, with the system attributes that the sampler wrote."""
        # Optuna caches the history for the duration of a trial, and clears the cache in `ask`.
        # `before_trial` is no substitute, because a delegating sampler may not forward it.
        thread_state = vars(self._thread_local)
        if trial.number > thread_state.get("latest_trial_number", -1):
            thread_state["latest_trial_number"] = trial.number
            self.clear_trial_cache()
        result = (
            copy.copy(trial) if isinstance(trial, OptunaTrial) else conversion.convert_trial(trial)
        )
        written_attrs = self.sampler_storage.written_attrs.get(result._trial_id, {})
        result.system_attrs = {**result.system_attrs, **written_attrs}
        return result

    def restrict_to_space(self, space: Mapping[str, BaseDistribution]) -> SamplerStudy:
        """Return a view that hides the trials whose values `space` cannot represent."""
        view = object.__new__(SamplerStudy)
        storage = copy.copy(self._storage)
        storage.requested_space = space
        vars(view).update(vars(self), _storage=storage)
        return view

    def _get_trials(
        self,
        deepcopy: bool = True,
        states: Container[TrialState] | None = None,
        use_cache: bool = False,
    ) -> list[OptunaTrial]:
        # With `use_cache`, Optuna filters its own copy of the trials by state.
        trials = super()._get_trials(deepcopy, states, use_cache)
        return self._storage.restrict_trials(trials, states) if use_cache else trials

    def stop(self) -> None:
        self._tunad_study.stop()


def get_sampler_study(study: Study) -> SamplerStudy:
    result = get_context(study).get_extension(SamplerStudy, lambda: SamplerStudy(study))
    if isinstance(study.sampler, optuna.samplers.BaseSampler):
        result.sampler = study.sampler
    if isinstance(study.pruner, optuna.pruners.BasePruner):
        result.pruner = study.pruner
    return result
