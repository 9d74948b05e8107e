"""Type checks for parsed TOML and JSON.

`path` is the dotted key of the value, such as "params.x.low". It starts each ValueError's message.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from tunad._formats.text import format_suggestion

T = TypeVar("T")


def build_type_error(path: str, expected: str, value: object) -> ValueError:
    return ValueError(f"{path}: expected {expected}, not {value!r:.80}")


def read_table(value: object, path: str, keys: Collection[str] | None = None) -> dict[str, Any]:
    """Check that `value` is a mapping with no keys outside `keys`. `path` is "" at the root."""
    if not isinstance(value, dict):
        raise build_type_error(path or "the top level", "a table of names and values", value)
    if keys is not None:
        for key in value:
            if key not in keys:
                prefix = f"{path}: " if path else ""
                raise ValueError(f"{prefix}unknown key {key!r}; {format_suggestion(key, keys)}")
    return value


def read_list(value: object, path: str) -> list[Any]:
    if not isinstance(value, list):
        raise build_type_error(path, "a list in [brackets]", value)
    return value


def read_string(value: object, path: str) -> str:
    if not isinstance(value, str):
        raise build_type_error(path, "a string in quotes", value)
    return value


def read_bool(value: object, path: str) -> bool:
    if not isinstance(value, bool):
        raise build_type_error(path, "true or false, with no quotes", value)
    return value


def read_float(value: object, path: str) -> float:
    """Also accept the strings that represent NaN and the infinities in JSON."""
    if isinstance(value, float):
        return value
    if (type(value) is int and abs(value) < 10**308) or value in ("NaN", "Infinity", "-Infinity"):
        return float(value)
    expected = "a number, with no quotes" if isinstance(value, str) else "a number"
    raise build_type_error(path, expected, value)


def read_floats(value: object, path: str) -> list[float]:
    return [read_float(item, path) for item in read_list(value, path)]


def read_integer(value: object, path: str, allowed: range = range(-(2**63), 2**63)) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is not int:
        expected = "an integer, with no quotes" if isinstance(value, str) else "an integer"
        raise build_type_error(path, expected, value)
    if value not in allowed:
        raise build_type_error(path, f"an integer from {allowed[0]} to {allowed[-1]}", value)
    return value


def read_enum(value: object, path: str, members: Mapping[str, T]) -> T:
    name = read_string(value, path).strip().lower()
    if name not in members:
        raise ValueError(f"{path}: {value!r} is unknown; {format_suggestion(name, members)}")
    return members[name]


def get_required(table: Mapping[str, Any], key: str, path: str) -> Any:
    if key not in table:
        raise ValueError(f"{path}: {key!r} is missing")
    return table[key]
