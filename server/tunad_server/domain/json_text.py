"""JSON as tunad stores it: NaN, the infinities and integers of any size are preserved."""

from typing import Any

from pydantic_core import from_json, to_json

from tunad_server.domain import limits
from tunad_server.domain.errors import InvalidArgumentError


def dump(value: object) -> str:
    return to_json(value).decode()


def parse(text: str, field: str) -> Any:
    """Parse and validate the JSON in a request's `field`."""
    limits.ATTRS.check(len(text.encode()), field)
    try:
        value = from_json(text)
    except ValueError as error:
        if "recursion limit" in str(error):
            limits.NESTING.check(limits.NESTING.maximum + 1, field)
        raise InvalidArgumentError(f"{field}: not valid JSON: {error}") from None
    if text.count("[") + text.count("{") > limits.NESTING.maximum:
        limits.NESTING.check(_compute_depth(value), field)
    return value


def _compute_depth(value: object) -> int:
    depth, level = 0, [value]
    while nested := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = [x for item in nested for x in (item.values() if isinstance(item, dict) else item)]
    return depth


def merge_attrs(stored_json: str, update_json: str, field: str) -> str:
    """Merge two JSON objects by key. The empty string stands for an empty object."""
    if not update_json:
        return stored_json
    attrs = parse(update_json, field)
    if not isinstance(attrs, dict):
        raise InvalidArgumentError(f'{field}: must be a JSON object, such as {{"key": 1}}')
    if stored_json:
        attrs = from_json(stored_json) | attrs
    merged = to_json(attrs) if attrs else b""
    limits.ATTRS.check(len(merged), field)
    return merged.decode()
