from __future__ import annotations

from datetime import datetime
from typing import Any

from tunad._types.base_trial import BaseTrial, as_constraint, warn_duplicate_constraint
from tunad._types.frozen_trial import replay_param
from tunad.distributions import BaseDistribution


class FixedTrial(BaseTrial):
    """Runs an objective on the given parameters, with no study."""

    def __init__(self, params: dict[str, Any], number: int = 0) -> None:
        self._params = params
        self._number = number
        self._start_time = datetime.now()
        self._distributions: dict[str, BaseDistribution] = {}
        self._user_attrs: dict[str, Any] = {}
        self._constraints: dict[str, float] = {}
        self.system_attrs: dict[str, Any] = {}

    def _suggest(self, name: str, distribution: BaseDistribution) -> Any:
        return replay_param(name, distribution, self._params, self._distributions)

    def report(self, value: float, step: int) -> None:
        """Do nothing."""

    def should_prune(self) -> bool:
        return False

    def set_user_attr(self, key: str, value: Any) -> None:
        self._user_attrs[key] = value

    def set_constraint(self, key: str, value: float) -> None:
        number = as_constraint(key, value)
        if str(key) in self._constraints:
            warn_duplicate_constraint(key)
        else:
            self._constraints[str(key)] = number

    @property
    def params(self) -> dict[str, Any]:
        """The parameters that the objective has requested."""
        return {name: self._params[name] for name in self._distributions}

    @property
    def distributions(self) -> dict[str, BaseDistribution]:
        return self._distributions

    @property
    def user_attrs(self) -> dict[str, Any]:
        return self._user_attrs

    @property
    def constraints(self) -> dict[str, float]:
        return dict(self._constraints)

    @property
    def datetime_start(self) -> datetime:
        return self._start_time

    @property
    def number(self) -> int:
        return self._number
