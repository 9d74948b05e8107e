"""Converts parameter values between protobuf and Python."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain import json_text, limits
from tunad_server.domain.errors import (
    InvalidArgumentError,
    format_value,
)

# In Python 1 == 1.0 == True and NaN != NaN, so values are compared by their JSON text.
Value: TypeAlias = Any

# Enough to distinguish any values that a user chooses, and few enough to absorb rounding error.
_SIGNIFICANT_DIGITS = 12


def normalize_number(value: Value) -> Value:
    """Map numerically equal values to one: 1.0 becomes 1, and 0.1 + 0.2 becomes 0.3."""
    if type(value) is not float:
        return value
    if not value.is_integer():
        value = float(f"{value:.{_SIGNIFICANT_DIGITS}g}")
    return int(value) if value.is_integer() else value


def read_value(message: pb.Value, name: str) -> Value:
    kind = message.WhichOneof("kind")
    if kind is None:
        raise InvalidArgumentError(
            f"parameter {format_value(name)}: the value is empty; set one of its kinds"
        )
    if kind == "null_value":
        return None
    if kind != "json_value":
        return getattr(message, kind)
    value = json_text.parse(message.json_value, f"parameter {format_value(name)}")
    if not isinstance(value, list | dict):
        raise InvalidArgumentError(
            f"parameter {format_value(name)}: json_value must be a list or an object"
        )
    return value


def read_fixed_params(messages: Mapping[str, pb.Value]) -> dict[str, Value]:
    limits.PARAMS.check(len(messages), "fixed_params")
    fixed = {name: read_value(messages[name], name) for name in sorted(messages)}
    limits.SPACE.check(len(json_text.dump(fixed)), "fixed_params")
    return fixed


def write_value(value: Value, message: pb.Value) -> None:
    kind = type(value)
    if kind is float:
        message.double_value = value
    elif kind is int:
        message.int_value = value
    elif kind is str:
        message.string_value = value
    elif kind is bool:
        message.bool_value = value
    elif value is None:
        message.null_value = True
    else:
        message.json_value = json_text.dump(value)
