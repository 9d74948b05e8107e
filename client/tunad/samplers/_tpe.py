from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tunad.samplers._base import ConstraintsFunc
from tunad.samplers._builtin import BuiltinSampler, check_at_least, reject_options


class TPESampler(BuiltinSampler):
    """The constrained tree-structured Parzen estimator, for one objective or several.

    An option that is None takes the service's default. `published=True` disables tunad's
    extensions to the published algorithm. `group` and `warn_independent_sampling` have no effect,
    because conditional spaces are always sampled jointly.
    """

    def __init__(
        self,
        *,
        consider_prior: bool | None = None,
        prior_weight: float | None = None,
        consider_magic_clip: bool | None = None,
        consider_endpoints: bool | None = None,
        n_startup_trials: int | None = None,
        n_ei_candidates: int | None = None,
        gamma: Callable[[int], int] | None = None,
        weights: Callable[[int], Any] | None = None,
        seed: int | None = None,
        multivariate: bool | None = None,
        group: bool = False,
        warn_independent_sampling: bool | None = None,
        constant_liar: bool | None = None,
        constraints_func: ConstraintsFunc | None = None,
        published: bool = False,
    ) -> None:
        reject_options(
            "TPESampler",
            consider_prior=consider_prior not in (None, True),
            consider_magic_clip=consider_magic_clip not in (None, True),
            consider_endpoints=consider_endpoints,
            gamma=gamma,
            weights=weights,
        )
        if group and multivariate is False:
            raise ValueError("group=True requires multivariate=True")
        check_at_least(0, n_startup_trials=n_startup_trials, prior_weight=prior_weight)
        check_at_least(1, n_ei_candidates=n_ei_candidates)
        options = {
            "published": published or None,
            "n_startup_trials": n_startup_trials,
            "n_ei_candidates": n_ei_candidates,
            "prior_weight": prior_weight,
            "multivariate": group or multivariate,
            "constant_liar": constant_liar,
        }
        super().__init__(seed, tpe=options)
        self._constraints_func = constraints_func
