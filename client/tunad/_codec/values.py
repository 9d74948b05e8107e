"""Parameter values, as `Value` messages."""

from __future__ import annotations

import json
import numbers
from collections.abc import Mapping
from typing import Any

from tunad._codec.attrs import to_builtin
from tunad.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    IntDistribution,
)
from tunad.v1 import tunad_pb2 as pb

_INT64_RANGE = range(-(2**63), 2**63)


def _build_placeholder(value: Any) -> Any:
    """Represent a choice that has no JSON form, if possible identically in every process."""
    try:
        return to_builtin(value)
    except TypeError:
        name = getattr(value, "__qualname__", "<")
        return repr(value) if "<" in name else f"{getattr(value, '__module__', '')}.{name}"


# Without escapes, protobuf rejects a lone surrogate at the call that supplies it.
_encode_choice = json.JSONEncoder(
    separators=(",", ":"), ensure_ascii=False, default=_build_placeholder
).encode


def get_value_field(value: Any) -> tuple[str, Any]:
    """Return the name and the content of the `Value` field that represents `value`."""
    if isinstance(value, float):
        return "double_value", float(value)
    if isinstance(value, str):
        return "string_value", str.__str__(value)
    if isinstance(value, bool):
        return "bool_value", value
    if value is None:
        return "null_value", True
    if isinstance(value, numbers.Integral) and int(value) in _INT64_RANGE:
        return "int_value", int(value)
    if getattr(value, "shape", None) == () and type(item := value.item()) is not type(value):
        return get_value_field(item)
    if isinstance(value, list | tuple | dict) or hasattr(value, "__array__"):
        return "json_value", _encode_choice(value)
    return get_value_field(_build_placeholder(value))


def get_value_key(value: Any) -> tuple[str, Any]:
    """Return a key that is equal exactly for values that the service treats as one choice."""
    field, content = get_value_field(value)
    return field, content if content == content else "nan"


def encode_value(value: Any, target: pb.Value | None = None) -> pb.Value:
    message = pb.Value() if target is None else target
    setattr(message, *get_value_field(value))
    return message


def decode_value(message: pb.Value) -> Any:
    field = message.WhichOneof("kind")
    if field == "json_value":
        return _convert_lists_to_tuples(json.loads(message.json_value))
    return None if field in (None, "null_value") else getattr(message, field)


def _convert_lists_to_tuples(value: Any) -> Any:
    return tuple(map(_convert_lists_to_tuples, value)) if isinstance(value, list) else value


def find_choice(distribution: CategoricalDistribution, value: Any) -> Any:
    """Return the original choice object for `value`, which may have been decoded."""
    value_type = type(value)
    if value_type in (str, int, float, bool):
        for choice in distribution.choices:
            if type(choice) is value_type and choice == value:
                return choice
    key = get_value_key(value)
    for choice in distribution.choices:
        if get_value_key(choice) == key:
            return choice
    return distribution.to_external_repr(distribution.to_internal_repr(value))


def decode_values(values: Mapping[str, pb.Value]) -> dict[str, Any]:
    return {name: decode_value(values[name]) for name in sorted(values)}


def coerce_value(distribution: BaseDistribution, value: Any) -> Any:
    """Convert `value` to the distribution's value type, or raise ValueError."""
    if isinstance(distribution, CategoricalDistribution):
        return find_choice(distribution, value)
    number = distribution.to_internal_repr(value)
    if isinstance(distribution, IntDistribution):
        return int(value if isinstance(value, numbers.Integral) else number)
    return number
