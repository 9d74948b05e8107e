"""Parameter importances from the study's model. Optuna's evaluators are available too."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tunad._context import get_context
from tunad._optuna_loader import build_module_getattr
from tunad._rpc.model_queries import fetch_param_importances
from tunad.study import Study
from tunad.trial import FrozenTrial, TrialState


def get_param_importances(
    study: Study,
    *,
    evaluator: Any = None,
    params: list[str] | None = None,
    target: Callable[[FrozenTrial], float] | None = None,
    normalize: bool = True,
) -> dict[str, float]:
    """Return each parameter's share of the variation of the objective, in descending order.

    `target` computes another quantity from each complete trial. Without it, the result for several
    objectives is their mean. `params` selects parameters, and `normalize` scales their importances
    to a sum of 1. `evaluator`, one of Optuna's, replaces the study's model.
    """
    if evaluator is not None or not isinstance(study, Study):
        result: dict[str, float] = __getattr__("get_param_importances")(
            study, evaluator=evaluator, params=params, target=target, normalize=normalize
        )
        return result
    context, target_values = get_context(study), None
    if target is not None:
        trials = study.get_trials(deepcopy=False, states=(TrialState.COMPLETE,))
        target_values = {trial.number: target(trial) for trial in trials}
    importances = fetch_param_importances(
        context.connection, context.study_id, params, target_values
    )
    if not normalize:
        return importances
    total = sum(importances.values())
    return {name: x / total if total else 1 / len(importances) for name, x in importances.items()}


def __getattr__(name: str) -> Any:
    """Optuna is imported on first use, since the default importances do not need it."""
    if name.startswith("_") and name != "__all__":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return build_module_getattr(__name__)(name)
