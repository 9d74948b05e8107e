"""optuna-integration's `OptunaSearchCV`, accepting tunad distributions."""

import functools
from collections.abc import Mapping
from typing import Any

from optuna_integration.sklearn import OptunaSearchCV as _BaseSearchCV

from tunad.distributions import BaseDistribution
from tunad.optuna._forwarding import convert_argument

__all__ = ["OptunaSearchCV"]


class OptunaSearchCV(_BaseSearchCV):  # type: ignore[misc]
    # scikit-learn reads an estimator's parameters from this signature.
    @functools.wraps(_BaseSearchCV.__init__)  # type: ignore[misc]
    def __init__(self, estimator: Any, param_distributions: Any, **options: Any) -> None:
        # `sklearn.clone` passes the converted dictionary, and requires that same object back.
        if isinstance(param_distributions, Mapping) and any(
            isinstance(d, BaseDistribution) for d in param_distributions.values()
        ):
            param_distributions = {n: convert_argument(d) for n, d in param_distributions.items()}
        super().__init__(estimator, param_distributions, **options)
