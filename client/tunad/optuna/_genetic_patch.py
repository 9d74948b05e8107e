"""Makes Optuna's genetic samplers skip trials that were excluded after they were cached.

`BaseGASampler` caches the members of a generation in the sampler, and its parents in the study. It
assumes that a complete trial stays complete, and a storage has no way to invalidate either cache.
The patched methods return the same as the originals for a study with no excluded trial.
"""

from __future__ import annotations

import functools
from typing import Any

import optuna
from optuna.samplers import BaseGASampler
from optuna.trial import TrialState

from tunad.optuna.conversion import EXCLUDED_KEY, OptunaTrial

#: The largest `n_parents` of Optuna's crossovers.
_MIN_PARENT_COUNT = 3


def patch_genetic_samplers() -> None:
    get_population = BaseGASampler.get_population
    get_parent_population = BaseGASampler.get_parent_population

    @functools.wraps(get_population)
    def get_included_population(
        self: BaseGASampler, study: optuna.Study, generation: int
    ) -> list[OptunaTrial]:
        return _drop_excluded(get_population(self, study, generation))

    @functools.wraps(get_parent_population)
    def get_included_parents(
        self: BaseGASampler, study: optuna.Study, generation: int
    ) -> list[OptunaTrial]:
        parents = _drop_excluded(get_parent_population(self, study, generation))
        if 0 < len(parents) < min(_MIN_PARENT_COUNT, self.population_size or 0):
            failed = study.get_trials(deepcopy=False, states=[TrialState.FAIL])
            if len(_drop_excluded(failed)) < len(failed):
                # Too few remain for a crossover. With no parents, the generation is random.
                return []
        return parents

    cls: Any = BaseGASampler
    cls.get_population, cls.get_parent_population = get_included_population, get_included_parents


def _drop_excluded(trials: list[OptunaTrial]) -> list[OptunaTrial]:
    return [trial for trial in trials if EXCLUDED_KEY not in trial.system_attrs]
