"""Proto3 JSON for responses. `json_format` gives the same, but is slower than sampling a trial."""

import base64
import json
import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from tunad.v1 import tunad_pb2 as pb

_MAX_CACHED_SPACE_BYTES = 16_384


def encode_json(message: Any) -> str:
    return json.dumps(_convert_message(message), check_circular=False)


def _convert_message(message: Any) -> dict[str, Any]:
    fields = {}
    for field, value in message.ListFields():
        name, convert = _get_field_converter(field, value.__class__)
        fields[name] = convert(value)
    return fields


@cache
def _get_field_converter(field: Any, value_type: Any) -> tuple[str, Callable[[Any], Any]]:
    if field.message_type and field.message_type.GetOptions().map_entry:
        convert = _get_value_converter(field.message_type.fields_by_name["value"])
        return field.json_name, lambda entries: {key: convert(entries[key]) for key in entries}
    convert = _get_value_converter(field)
    # No attribute of the descriptor marks a repeated field in all supported protobuf versions.
    if hasattr(value_type, "append"):
        return field.json_name, lambda values: [convert(value) for value in values]
    return field.json_name, convert


def _get_value_converter(field: Any) -> Callable[[Any], Any]:
    if field.message_type:
        return _convert_space if field.message_type is pb.Space.DESCRIPTOR else _convert_message
    if field.enum_type:
        names = {value.number: value.name for value in field.enum_type.values}
        return lambda number: names.get(number, number)
    if field.type == FieldDescriptor.TYPE_BYTES:
        return lambda data: base64.b64encode(data).decode()
    if field.type == FieldDescriptor.TYPE_DOUBLE:
        return lambda number: number if math.isfinite(number) else json.dumps(number)
    if field.cpp_type in (FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT64):
        return str
    return lambda value: value


def _convert_space(space: pb.Space) -> dict[str, Any]:
    """Most trials of a study repeat one space."""
    serialized = space.SerializeToString()
    if len(serialized) > _MAX_CACHED_SPACE_BYTES:
        return _convert_message(space)
    return _convert_serialized_space(serialized)


@lru_cache(maxsize=64)
def _convert_serialized_space(serialized: bytes) -> dict[str, Any]:
    return _convert_message(pb.Space.FromString(serialized))
