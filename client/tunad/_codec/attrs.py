"""User and system attributes, as JSON."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any


def to_builtin(value: Any) -> Any:
    """Convert a NumPy scalar, an array or a tensor to built-in types."""
    if hasattr(value, "tolist") and not isinstance(value, type):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be stored, since it has no JSON form")


#: Return compact ASCII JSON. Raise TypeError for a value that has no JSON form.
encode_json = json.JSONEncoder(separators=(",", ":"), default=to_builtin).encode
_encode_unescaped = json.JSONEncoder(
    separators=(",", ":"), default=to_builtin, ensure_ascii=False
).encode


def encode_attr(key: str, value: Any) -> str:
    """Return an attribute's value as JSON. Raise ValueError if either part is not valid Unicode."""
    encoded = _encode_unescaped(value)
    try:
        (key + encoded).encode()
    except UnicodeEncodeError as error:
        surrogate = error.object[error.start]
        raise ValueError(
            f"attribute {key!r} is not valid Unicode: it has the lone surrogate {surrogate!r}"
        ) from None
    return encoded


def encode_attrs(attrs: Mapping[str, Any] | None) -> str:
    return encode_json(dict(attrs)) if attrs else ""


def decode_attrs(encoded: str) -> dict[str, Any]:
    return json.loads(encoded) if encoded else {}
