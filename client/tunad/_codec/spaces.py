"""Distributions and search spaces, as `Param` and `Space` messages."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from itertools import islice
from struct import Struct
from typing import Any

from tunad._codec.values import decode_value, encode_value, get_value_key
from tunad.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
    as_distribution,
)
from tunad.v1 import tunad_pb2 as pb
from tunad.v1._layout import build_float_layout

_RANGE_CLASSES = (FloatDistribution, IntDistribution)


def encode_param(name: str, distribution: BaseDistribution) -> pb.Param:
    """Return a cached message, which the caller must not mutate."""
    if not isinstance(name, str):
        raise TypeError(f"a parameter's name must be a string, not {name!r}")
    if isinstance(distribution, FloatDistribution):
        return _build_float_param(
            name, distribution.low, distribution.high, distribution.log, distribution.step
        )
    if isinstance(distribution, IntDistribution):
        return _build_int_param(
            name, distribution.low, distribution.high, distribution.log, distribution.step
        )
    if isinstance(distribution, CategoricalDistribution):
        choices = map(encode_value, distribution.choices)
        return pb.Param(name=name, categorical=pb.Categorical(choices=choices))
    return encode_param(name, as_distribution(distribution))


@functools.lru_cache(maxsize=4096)
def _build_float_param(
    name: str, low: float, high: float, log: bool, step: float | None
) -> pb.Param:
    return pb.Param(name=name, float_range=pb.FloatRange(low=low, high=high, log=log, step=step))


@functools.lru_cache(maxsize=4096)
def _build_int_param(name: str, low: int, high: int, log: bool, step: int) -> pb.Param:
    # The service would reject it too, but perhaps only after the evaluation.
    if max(-low, high, step) > 2**53:
        raise ValueError(f"the range of {name!r}, {low} to {high}, must be within 2**53 of zero")
    return pb.Param(name=name, int_range=pb.IntRange(low=low, high=high, log=log, step=step))


def encode_space(distributions: Mapping[str, BaseDistribution]) -> pb.Space:
    return pb.Space(
        params=[encode_param(name, distribution) for name, distribution in distributions.items()]
    )


def decode_distribution(param: pb.Param) -> BaseDistribution:
    if param.HasField("categorical"):
        return CategoricalDistribution(
            [decode_value(choice) for choice in param.categorical.choices]
        )
    # The service has validated the range. The constructor would adjust `high` to the step.
    stored: Any
    step: float | None
    if param.HasField("int_range"):
        distribution_type: type[BaseDistribution] = IntDistribution
        stored, step = param.int_range, param.int_range.step or 1
    else:
        distribution_type, stored = FloatDistribution, param.float_range
        step = stored.step or None
    distribution = object.__new__(distribution_type)
    vars(distribution).update(low=stored.low, high=stored.high, log=stored.log, step=step)
    return distribution


def is_same_distribution(a: BaseDistribution, b: BaseDistribution) -> bool:
    if isinstance(a, CategoricalDistribution) and isinstance(b, CategoricalDistribution):
        return list(map(get_value_key, a.choices)) == list(map(get_value_key, b.choices))
    return a == b


class ParsedSpace:
    """A parsed space, shared by every trial that has it. Immutable.

    `floats`, `ints` and `choices` contain the arguments of the `suggest_*` call that requests
    each parameter, so that such a call is matched by one comparison.
    """

    def __init__(self, serialized: bytes) -> None:
        self.serialized = serialized
        self.message = message = pb.Space.FromString(serialized)
        self.params = {param.name: param for param in message.params}
        self.names = list(self.params)
        self.distributions = {name: decode_distribution(p) for name, p in self.params.items()}
        self.floats: dict[str, tuple[Any, ...]] = {}
        self.ints: dict[str, tuple[Any, ...]] = {}
        self.choices: dict[str, tuple[Any, ...]] = {}
        self.categorical_names: list[str] = []
        for name, distribution in self.distributions.items():
            if isinstance(distribution, FloatDistribution | IntDistribution):
                ranges = self.floats if isinstance(distribution, FloatDistribution) else self.ints
                ranges[name] = (
                    distribution.low,
                    distribution.high,
                    distribution.step,
                    distribution.log,
                )
            elif isinstance(distribution, CategoricalDistribution):
                self.categorical_names.append(name)
                if not any(isinstance(choice, tuple | dict) for choice in distribution.choices):
                    self.choices[name] = (
                        distribution.choices,
                        tuple(map(type, distribution.choices)),
                    )
        self.has_only_floats = len(self.floats) == len(self.names)
        self._layouts: dict[type, tuple[Struct, list[Any]]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _parse_space, (self.serialized,)

    def decode_params(self, values: Mapping[str, pb.Value]) -> dict[str, Any]:
        """Return the values of the parameters, in order."""
        floats, ints = self.floats, self.ints
        return {
            name: values[name].double_value
            if name in floats
            else values[name].int_value
            if name in ints
            else decode_value(values[name])
            for name in self.names
        }

    def unpack_params(self, numbers: list[float]) -> dict[str, Any]:
        """Return the values that a trial's `packed_params` represent, in order."""
        params: dict[str, Any] = dict(zip(self.names, numbers))  # noqa: B905
        if not self.has_only_floats:
            for name in self.ints:
                params[name] = int(params[name])
            for name in self.categorical_names:
                index = int(params[name])
                if name in self.choices:
                    params[name] = self.choices[name][0][index]
                else:
                    # Such a choice may be mutable, so trials must not share it.
                    params[name] = decode_value(self.params[name].categorical.choices[index])
        return params

    def write_floats(self, values: Iterable[float], target: pb.Result | pb.Trial) -> None:
        """Set the `space` and `params` of `target`. Requires `has_only_floats`."""
        if (message_type := type(target)) not in self._layouts:
            self._layouts[message_type] = build_float_layout(message_type, self.message)
        layout, template = self._layouts[message_type]
        parts = template.copy()
        parts[1::2] = values
        target.MergeFromString(layout.pack(*parts))


@functools.lru_cache(maxsize=512)
def _parse_space(serialized: bytes) -> ParsedSpace:
    return ParsedSpace(serialized)


def parse_space(message: pb.Space) -> ParsedSpace:
    return _parse_space(message.SerializeToString())


def decode_point(trial: pb.Trial) -> tuple[ParsedSpace, dict[str, Any]]:
    """Return the space and the values, confirmed or not, of a packed or unpacked trial."""
    if serialized := trial.packed_space:
        space = _parse_space(serialized)
        return space, space.unpack_params(trial.packed_params[:])
    if not trial.HasField("space"):
        return _parse_space(b""), {}
    space = parse_space(trial.space)
    return space, space.decode_params(trial.params)


def drop_unconfirmed(params: dict[str, Any], unconfirmed_count: int) -> dict[str, Any]:
    return dict(islice(params.items(), len(params) - unconfirmed_count))


def parse_ranges(distributions: Mapping[str, BaseDistribution]) -> ParsedSpace:
    """Return the space of those `distributions` that are not categorical."""
    key: list[tuple[Any, ...]] = [
        (name, type(each), each.low, each.high, each.log, each.step)
        for name, each in distributions.items()
        if isinstance(each, _RANGE_CLASSES)
    ]
    return _parse_ranges(tuple(key))


@functools.lru_cache(maxsize=64)
def _parse_ranges(ranges: tuple[tuple[Any, ...], ...]) -> ParsedSpace:
    params = [
        (_build_int_param if issubclass(cls, IntDistribution) else _build_float_param)(name, *args)
        for name, cls, *args in ranges
    ]
    return parse_space(pb.Space(params=params))


def decode_space(message: pb.Space) -> dict[str, BaseDistribution]:
    return {param.name: decode_distribution(param) for param in message.params}
