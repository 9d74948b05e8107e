from __future__ import annotations

import abc
from collections.abc import Sequence
from datetime import datetime
from typing import Any, TypeVar

from tunad._warn import warn
from tunad.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
    contains_value,
)

Choice = TypeVar("Choice")


class BaseTrial(abc.ABC):
    """The interface of an objective's argument."""

    def suggest_float(
        self, name: str, low: float, high: float, *, step: float | None = None, log: bool = False
    ) -> float:
        """Return a float from `low` to `high`, inclusive."""
        value: float = self._suggest(name, FloatDistribution(low, high, log=log, step=step))
        return value

    def suggest_int(
        self, name: str, low: int, high: int, *, step: int = 1, log: bool = False
    ) -> int:
        """Return an integer from `low` to `high`, inclusive."""
        value: int = self._suggest(name, IntDistribution(low, high, log=log, step=step))
        return value

    def suggest_categorical(self, name: str, choices: Sequence[Choice]) -> Choice:
        """Return one of `choices`."""
        value: Choice = self._suggest(name, CategoricalDistribution(choices))
        return value

    def suggest_uniform(self, name: str, low: float, high: float) -> float:
        return self.suggest_float(name, low, high)

    def suggest_loguniform(self, name: str, low: float, high: float) -> float:
        return self.suggest_float(name, low, high, log=True)

    def suggest_discrete_uniform(self, name: str, low: float, high: float, q: float) -> float:
        return self.suggest_float(name, low, high, step=q)

    def _suggest(self, name: str, distribution: BaseDistribution) -> Any:
        raise NotImplementedError

    @abc.abstractmethod
    def report(self, value: float, step: int) -> None: ...

    @abc.abstractmethod
    def should_prune(self) -> bool: ...

    @abc.abstractmethod
    def set_user_attr(self, key: str, value: Any) -> None: ...

    @abc.abstractmethod
    def set_constraint(self, key: str, value: float) -> None: ...

    @property
    @abc.abstractmethod
    def params(self) -> dict[str, Any]: ...

    @property
    @abc.abstractmethod
    def distributions(self) -> dict[str, BaseDistribution]: ...

    @property
    @abc.abstractmethod
    def user_attrs(self) -> dict[str, Any]: ...

    @property
    @abc.abstractmethod
    def constraints(self) -> dict[str, float]: ...

    @property
    @abc.abstractmethod
    def datetime_start(self) -> datetime | None: ...

    @property
    @abc.abstractmethod
    def number(self) -> int: ...


def as_float(value: Any, description: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise TypeError(f"{description} must be a number, not {value!r:.80}") from None


def as_constraint(key: object, value: Any) -> float:
    number = value if type(value) is float else as_float(value, f"constraint {key!r}")
    if number != number:
        raise ValueError(f"constraint {key!r} is NaN; use inf for a violation of unknown size")
    return number


def warn_duplicate_constraint(key: str) -> None:
    warn(f"Constraint {key!r} is already set, and keeps its first value.")


def warn_if_out_of_range(name: str, distribution: BaseDistribution, value: Any) -> None:
    if not contains_value(distribution, value):
        warn(f"Parameter {name!r} is fixed at {value!r}, which is out of range for {distribution}.")
