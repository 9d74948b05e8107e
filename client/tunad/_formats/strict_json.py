"""Lossless encoding in standard JSON, which has no NaN or infinity.

In a numeric field they are the strings "NaN", "Infinity" and "-Infinity". In a field of any type
they are tagged, as in {"$float": "NaN"}, and a user's object of that shape gets one more "$".
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable
from typing import Any

from tunad._formats import fields

_TAG_PATTERN = re.compile(r"\$+float")
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


def encode_float(number: float) -> float | str:
    return number if math.isfinite(number) else json.dumps(number)


def encode_floats(numbers: Iterable[float]) -> list[float | str]:
    return list(map(encode_float, numbers))


def dumps(record: object) -> str:
    """Return one line of ASCII."""
    try:
        if '$float"' not in (line := _encode(record)):
            return line
    except ValueError:
        pass
    return _encode(_add_tags(record))


def loads(line: str) -> Any:
    """Also accept the unquoted NaN and Infinity that Python writes."""
    try:
        return json.loads(line, object_hook=_remove_tag if '$float"' in line else None)
    except json.JSONDecodeError as error:
        excerpt = repr(line[error.pos :][:20]) if line[error.pos :] else "the end of the line"
        raise ValueError(f"not JSON: {error.msg} at column {error.colno} ({excerpt})") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


def _add_tags(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": encode_float(value)}
    if isinstance(value, list | tuple):
        return list(map(_add_tags, value))
    if isinstance(value, dict):
        escape = "$" if _get_tag(value) else ""
        return {escape + key: _add_tags(item) for key, item in value.items()}
    return value


def _remove_tag(table: dict[str, Any]) -> Any:
    tag = _get_tag(table)
    if tag == "$float":
        return fields.read_float(table[tag], tag)
    return {tag[1:]: table[tag]} if tag else table


def _get_tag(table: dict[str, Any]) -> str | None:
    return key if len(table) == 1 and _TAG_PATTERN.fullmatch(key := next(iter(table))) else None
