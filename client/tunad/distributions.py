"""The ranges and choices from which parameters are sampled."""

from __future__ import annotations

import functools
import json
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from tunad._optuna_loader import is_optuna_instance
from tunad._warn import warn

CategoricalChoiceType = bool | int | float | str | None


class BaseDistribution:
    """A set of values. A value's internal representation, which samplers use, is a float."""

    # Not an ABC, whose `isinstance` is several times slower.

    def to_external_repr(self, param_value_in_internal_repr: float) -> Any:
        return param_value_in_internal_repr

    def to_internal_repr(self, param_value_in_external_repr: Any) -> float:
        raise NotImplementedError

    def single(self) -> bool:
        """Return whether the distribution has exactly one value."""
        raise NotImplementedError

    def _contains(self, param_value_in_internal_repr: float) -> bool:
        raise NotImplementedError

    def _asdict(self) -> dict[str, Any]:
        return dict(vars(self))

    def __copy__(self) -> BaseDistribution:
        result = object.__new__(type(self))
        result.__dict__ = self.__dict__.copy()
        return result

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, BaseDistribution):
            return NotImplemented
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(frozenset(vars(self).items()))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value}" for name, value in sorted(vars(self).items()))
        return f"{type(self).__name__}({fields})"


class FloatDistribution(BaseDistribution):
    """Floats from `low` to `high`, both included."""

    def __init__(
        self, low: float, high: float, log: bool = False, step: float | None = None
    ) -> None:
        _check_range(low, high, step)
        if log and step is not None:
            raise ValueError(f"log=True cannot have a step, but step={step}")
        if log and low <= 0:
            raise ValueError(f"log=True needs low > 0, but low={low}")
        self.step = None if step is None else float(step)
        self.low = float(low)
        self.high = float(high)
        self.log = bool(log)
        if self.step is not None:
            self.high = _round_high_to_step(self.low, self.high, self.step)
            if self.high != high:
                _warn_high_adjusted(low, high, step, self.high)

    def single(self) -> bool:
        if self.step is None:
            return self.low == self.high
        return self.high - self.low < self.step / 2

    def _contains(self, param_value_in_internal_repr: float) -> bool:
        if not self.low <= param_value_in_internal_repr <= self.high:
            return False
        if self.step is None:
            return True
        steps = (param_value_in_internal_repr - self.low) / self.step
        return abs(steps - round(steps)) < 1e-8 * max(1.0, steps * 1e-7)

    def to_internal_repr(self, param_value_in_external_repr: float) -> float:
        return _parse_number(param_value_in_external_repr, self.log)


class IntDistribution(BaseDistribution):
    """Integers from `low` to `high`, both included."""

    def __init__(self, low: int, high: int, log: bool = False, step: int = 1) -> None:
        _check_range(low, high, step)
        if step < 1:
            raise ValueError(f"step must be a positive integer, but step={step}")
        if log and step != 1:
            raise ValueError(f"log=True cannot have a step, but step={step}")
        if log and low < 1:
            raise ValueError(f"log=True needs low >= 1, but low={low}")
        self.log = bool(log)
        self.step = int(step)
        self.low = int(low)
        self.high = int(high) - (int(high) - self.low) % self.step
        if self.high != int(high):
            _warn_high_adjusted(low, high, step, self.high)

    def single(self) -> bool:
        return self.high - self.low < self.step

    def _contains(self, param_value_in_internal_repr: float) -> bool:
        value = param_value_in_internal_repr
        return self.low <= value <= self.high and (value - self.low) % self.step == 0

    def to_external_repr(self, param_value_in_internal_repr: float) -> int:
        return int(param_value_in_internal_repr)

    def to_internal_repr(self, param_value_in_external_repr: int) -> float:
        return _parse_number(param_value_in_external_repr, self.log)


class CategoricalDistribution(BaseDistribution):
    """One of `choices`. The internal representation of a choice is its index."""

    def __init__(self, choices: Sequence[Any]) -> None:
        self.choices = tuple(choices)
        if not self.choices:
            raise ValueError("choices must not be empty")

    def single(self) -> bool:
        return len(self.choices) == 1

    def _contains(self, param_value_in_internal_repr: float) -> bool:
        return 0 <= int(param_value_in_internal_repr) < len(self.choices)

    def to_external_repr(self, param_value_in_internal_repr: float) -> Any:
        return self.choices[int(param_value_in_internal_repr)]

    def to_internal_repr(self, param_value_in_external_repr: Any) -> float:
        value = param_value_in_external_repr
        indices = [index for index, choice in enumerate(self.choices) if _is_equal(choice, value)]
        if not indices:
            raise ValueError(f"{value!r} is not one of the choices {self.choices}")
        # 1, 1.0 and True are equal, yet they are three choices.
        return next((i for i in indices if type(self.choices[i]) is type(value)), indices[0])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, BaseDistribution):
            return NotImplemented
        return (
            isinstance(other, CategoricalDistribution)
            and len(self.choices) == len(other.choices)
            and all(map(_is_equal, self.choices, other.choices))
        )

    def __hash__(self) -> int:
        # Choices may be unhashable, and distinct NaN objects have different hashes.
        return hash((len(self.choices), *(c for c in self.choices if isinstance(c, str))))


def UniformDistribution(low: float, high: float) -> FloatDistribution:
    """Optuna's deprecated name for `FloatDistribution(low, high)`."""
    return FloatDistribution(low, high)


def LogUniformDistribution(low: float, high: float) -> FloatDistribution:
    """Optuna's deprecated name for `FloatDistribution(low, high, log=True)`."""
    return FloatDistribution(low, high, log=True)


def DiscreteUniformDistribution(low: float, high: float, q: float) -> FloatDistribution:
    """Optuna's deprecated name for `FloatDistribution(low, high, step=q)`."""
    return FloatDistribution(low, high, step=q)


def IntUniformDistribution(low: int, high: int, step: int = 1) -> IntDistribution:
    """Optuna's deprecated name for `IntDistribution(low, high, step=step)`."""
    return IntDistribution(low, high, step=step)


def IntLogUniformDistribution(low: int, high: int, step: int = 1) -> IntDistribution:
    """Optuna's deprecated name for `IntDistribution(low, high, log=True)`."""
    return IntDistribution(low, high, log=True, step=step)


DISTRIBUTION_CLASSES = (IntDistribution, FloatDistribution, CategoricalDistribution)

_FACTORIES_BY_NAME: dict[str, Any] = {
    factory.__name__: factory
    for factory in (
        *DISTRIBUTION_CLASSES,
        UniformDistribution,
        LogUniformDistribution,
        DiscreteUniformDistribution,
        IntUniformDistribution,
        IntLogUniformDistribution,
    )
} | {"float": FloatDistribution, "int": IntDistribution, "categorical": CategoricalDistribution}


def as_distribution(distribution: Any) -> BaseDistribution:
    """Return a tunad distribution unchanged, and convert an Optuna distribution."""
    if isinstance(distribution, DISTRIBUTION_CLASSES):
        return distribution
    for cls in DISTRIBUTION_CLASSES:
        if is_optuna_instance(distribution, "distributions", cls.__name__):
            return cls(**vars(distribution))
    raise TypeError(f"expected a Float, Int or CategoricalDistribution, not {distribution!r}")


def distribution_to_json(dist: BaseDistribution) -> str:
    dist = as_distribution(dist)
    return json.dumps({"name": type(dist).__name__, "attributes": dist._asdict()})


def json_to_distribution(json_str: str) -> BaseDistribution:
    """Parse `distribution_to_json`'s format, or `{"type": "int", "low": 0, "high": 9}`."""
    fields = json.loads(json_str)
    name = fields.pop("name", None) or fields.pop("type", None)
    if name not in _FACTORIES_BY_NAME:
        raise ValueError(f"{name!r} is not a distribution type")
    return as_distribution(_FACTORIES_BY_NAME[name](**fields.get("attributes", fields)))


def check_distribution_compatibility(
    dist_old: BaseDistribution, dist_new: BaseDistribution
) -> None:
    """Raise ValueError unless both have the same class, and the same scale or choices."""
    if type(dist_old) is not type(dist_new):
        difference = "kind"
    elif isinstance(dist_old, CategoricalDistribution):
        difference = "" if dist_old == dist_new else "choices"
    else:
        difference = "" if vars(dist_old)["log"] == vars(dist_new)["log"] else "scale"
    if difference:
        raise ValueError(f"the parameter has {dist_old}, and {dist_new} differs in {difference}")


def contains_value(distribution: BaseDistribution, value: Any) -> bool:
    """Return whether `value` is in `distribution`. Raise ValueError if its type is invalid."""
    if (
        type(distribution) is FloatDistribution
        and type(value) is float
        and distribution.step is None
        and distribution.low <= value <= distribution.high
    ):
        return True
    internal = distribution.to_internal_repr(value)
    # A float cannot represent every integer.
    is_integer = isinstance(distribution, IntDistribution) and isinstance(value, int)
    return distribution._contains(value if is_integer else internal)


def _is_equal(a: Any, b: Any) -> bool:
    try:
        return a is b or bool(a == b) or bool(a != a and b != b)
    except ValueError:
        # NumPy compares element by element, so the result has no truth value.
        return False


def _check_range(low: float, high: float, step: float | None) -> None:
    if not (math.isfinite(low) and math.isfinite(high)):
        raise ValueError(f"bounds must be finite, but low={low} and high={high}")
    if low > high:
        raise ValueError(f"low must not exceed high, but low={low} and high={high}")
    if step is not None and not 0 < step < math.inf:
        raise ValueError(f"step must be finite and above 0, but step={step}")


@functools.lru_cache(maxsize=1024)
def _round_high_to_step(low: float, high: float, step: float) -> float:
    # Use the decimal representations, so that steps of 0.1 from 0.8 reach 1.0 exactly.
    start, end, stride = (Fraction(repr(number)) for number in (low, high, step))
    return float(end - (end - start) % stride)


def _warn_high_adjusted(low: float, high: float, step: float | None, adjusted_high: float) -> None:
    warn(f"Steps of {step} from {low} do not reach {high}, so the range ends at {adjusted_high}.")


def _parse_number(value: Any, log: bool) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if math.isnan(number):
        raise ValueError(f"{value!r} is not a number")
    if log and number <= 0:
        raise ValueError(f"{value!r} is not above 0, which log=True needs")
    return number
