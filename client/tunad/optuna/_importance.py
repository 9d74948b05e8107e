"""The importances of a study's model, as an Optuna evaluator."""

from __future__ import annotations

from collections.abc import Callable

import optuna
from optuna.trial import FrozenTrial, TrialState

from tunad._rpc.model_queries import fetch_param_importances
from tunad.optuna._storage import Storage


class ModelImportanceEvaluator(optuna.importance.BaseImportanceEvaluator):
    """Uses Optuna's default evaluator for a study that is not on a tunad storage."""

    def evaluate(
        self,
        study: optuna.Study,
        params: list[str] | None = None,
        *,
        target: Callable[[FrozenTrial], float] | None = None,
    ) -> dict[str, float]:
        storage, target_values = study._storage, None
        if not isinstance(storage, Storage):
            return optuna.importance.get_param_importances(study, params=params, target=target)
        if target is not None:
            trials = study.get_trials(deepcopy=False, states=(TrialState.COMPLETE,))
            target_values = {trial.number: target(trial) for trial in trials}
        return fetch_param_importances(storage.connection, study._study_id, params, target_values)
