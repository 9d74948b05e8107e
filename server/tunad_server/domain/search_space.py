"""Search spaces. Each is validated and parsed once, then interned for as long as it is in use."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from struct import Struct
from typing import Any
from weakref import WeakValueDictionary

from tunad.v1 import tunad_pb2 as pb
from tunad.v1._layout import build_float_layout
from tunad_server import _core
from tunad_server.domain import json_text, limits
from tunad_server.domain.errors import InvalidArgumentError, format_value
from tunad_server.domain.values import Value, read_value, write_value

# The core represents integers as doubles.
_MAX_EXACT_INTEGER = 2**53
_SMALL_SPACE_BYTES = 1024


class Dimension:
    """One parameter and its distribution. Equal dimensions are the same object."""

    def __init__(self, serialized: bytes) -> None:
        self.message = message = pb.Param.FromString(serialized)
        message.DiscardUnknownFields()
        self.name = name = message.name
        self.byte_size = len(serialized)
        limits.check_name(name, "a parameter's name")
        self.is_float = message.HasField("float_range")
        self.choices: list[Value] = []
        # By a choice's JSON text.
        self._choice_indices: dict[str, int] = {}
        # By the id of an object in `choices`, which spares a sampled value its JSON text.
        self._choice_indices_by_id: dict[int, int] = {}
        try:
            self.core = self._build_core_param()
        except ValueError as error:
            raise InvalidArgumentError(f"parameter {error}") from None

    @staticmethod
    def from_message(message: pb.Param) -> Dimension:
        key = message.SerializeToString()
        return _dimensions.get(key) or _dimensions.setdefault(key, Dimension(key))

    def _build_core_param(self) -> _core.Param:
        message, name = self.message, self.name
        if self.is_float:
            floats = message.float_range
            float_step = floats.step if floats.HasField("step") else None
            return _core.Param.real(name, floats.low, floats.high, floats.log, float_step)
        if message.HasField("int_range"):
            integers = message.int_range
            step = integers.step if integers.HasField("step") else 1
            if max(abs(integers.low), abs(integers.high), step) > _MAX_EXACT_INTEGER:
                raise self._build_error("low, high and step must be within 2**53 of zero")
            return _core.Param.integer(name, integers.low, integers.high, integers.log, step)
        if not message.HasField("categorical"):
            raise self._build_error("give a float_range, an int_range or a categorical")
        limits.CHOICES.check(len(message.categorical.choices), f"parameter {format_value(name)}")
        self.choices = [read_value(choice, name) for choice in message.categorical.choices]
        texts = [json_text.dump(choice) for choice in self.choices]
        self._choice_indices = {text: index for index, text in reversed(list(enumerate(texts)))}
        self._choice_indices_by_id = {
            id(choice): self._choice_indices[text]
            for choice, text in zip(self.choices, texts, strict=True)
        }
        return _core.Param.categorical(name, texts)

    def _build_error(self, cause: str) -> InvalidArgumentError:
        return InvalidArgumentError(f"parameter {format_value(self.name)}: {cause}")

    def coerce_value(self, value: Value) -> Value:
        """Convert `value` to this parameter's type. A number may lie outside the range."""
        if self.is_float and type(value) is float and value == value:
            return value
        if self.choices:
            if json_text.dump(value) in self._choice_indices:
                return value
            if value in self.choices:
                return self.choices[self.choices.index(value)]
            choices = format_value(self.choices)
            raise self._build_error(f"{format_value(value)} is not among {choices}")
        if type(value) not in (float, int) or value != value:
            raise self._build_error(f"{format_value(value)} is not a number")
        if self.is_float:
            return float(value)
        if not -(2**63) <= value < 2**63 or value != int(value):
            raise self._build_error(f"{value} is not a 64-bit integer")
        return int(value)

    def contains(self, value: Value) -> bool:
        """Return whether `value` is among the choices or within the range, whatever the step."""
        if self.choices:
            return json_text.dump(value) in self._choice_indices
        bounds = self.message.float_range if self.is_float else self.message.int_range
        return type(value) in (float, int) and bounds.low <= value <= bounds.high

    def encode_value(self, value: Value) -> float:
        """Return the core's coordinate for a coerced value."""
        if self.choices:
            if (index := self._choice_indices_by_id.get(id(value))) is not None:
                return index
            return self._choice_indices.get(json_text.dump(value), math.nan)
        return float(value)

    def decode_value(self, coordinate: float) -> Value:
        if self.is_float:
            return coordinate
        return self.choices[int(coordinate)] if self.choices else int(coordinate)


class Space:
    """Dimensions in order. Equal spaces are the same object."""

    def __init__(self, dimensions: tuple[Dimension, ...]) -> None:
        self.dimensions = dimensions
        self.names = names = [dimension.name for dimension in dimensions]
        self.indices = {name: index for index, name in enumerate(names)}
        if len(self.indices) < len(names):
            duplicate = next(name for i, name in enumerate(names) if self.indices[name] != i)
            raise InvalidArgumentError(f"space: {format_value(duplicate)} is listed twice")
        self.byte_size = sum([dimension.byte_size for dimension in dimensions])
        self.core = _core.Space([dimension.core for dimension in dimensions])
        self.has_only_floats = all(dimension.is_float for dimension in dimensions)
        if self.byte_size <= _SMALL_SPACE_BYTES:
            _recent_spaces.append(self)

    @staticmethod
    def from_message(message: pb.Space) -> Space:
        key = message.SerializeToString()
        space = _spaces_by_bytes.get(key)
        if space is None:
            limits.PARAMS.check(len(message.params), "space")
            if len(key) > limits.SPACE.maximum:
                limits.SPACE.check(sum(param.ByteSize() for param in message.params), "space")
            space = Space.from_dimensions(map(Dimension.from_message, message.params))
            _spaces_by_bytes[key] = space
        return space

    @staticmethod
    def from_dimensions(dimensions: Iterable[Dimension]) -> Space:
        key = tuple(dimensions)
        return _spaces.get(key) or _spaces.setdefault(key, Space(key))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_space, (self._serialized_trial,)

    def _build_message(self) -> pb.Space:
        return pb.Space(params=[dimension.message for dimension in self.dimensions])

    @cached_property
    def _serialized(self) -> bytes:
        return self._build_message().SerializeToString()

    @cached_property
    def _serialized_trial(self) -> bytes:
        """A `Trial` message with only its `space` set."""
        return pb.Trial(space=self._build_message()).SerializeToString()

    def find_out_of_range(self, params: Mapping[str, Value]) -> list[str]:
        """Return the names whose values their dimensions do not contain."""
        return [
            dimension.name
            for dimension in self.dimensions
            if dimension.name in params and not dimension.contains(params[dimension.name])
        ]

    def encode_point(self, values: Sequence[Value]) -> Sequence[float]:
        if self.has_only_floats:
            return values
        pairs = zip(self.dimensions, values, strict=True)
        return [dimension.encode_value(value) for dimension, value in pairs]

    def decode_point(self, point: list[float]) -> list[Value]:
        if self.has_only_floats:
            return point
        pairs = zip(self.dimensions, point, strict=True)
        return [dimension.decode_value(coordinate) for dimension, coordinate in pairs]

    def write_packed_params(self, values: Sequence[Value], message: pb.Trial) -> None:
        """Set `packed_space` and `packed_params` if they are exact, else call `write_params`."""
        point = self.encode_point(values)
        # An enqueued integer may lie outside its range.
        if self.has_only_floats or all(abs(x) < _MAX_EXACT_INTEGER for x in point):
            message.packed_space = self._serialized
            message.packed_params.extend(point)
        else:
            self.write_params(values, message)

    def write_params(self, values: Sequence[Value], message: pb.Trial) -> None:
        """Set the `space` and `params` of `message`."""
        if self.has_only_floats:
            layout, template = self._float_layout
            parts = template.copy()
            parts[1::2] = values
            message.MergeFromString(layout.pack(*parts))
        else:
            message.MergeFromString(self._serialized_trial)
            params = message.params
            for name, value in zip(self.names, values, strict=True):
                write_value(value, params[name])

    @cached_property
    def _float_layout(self) -> tuple[Struct, list[Any]]:
        return build_float_layout(pb.Trial, self._build_message())


def _unpickle_space(serialized_trial: bytes) -> Space:
    params = pb.Trial.FromString(serialized_trial).space.params
    return Space.from_dimensions(map(Dimension.from_message, params))


_dimensions: WeakValueDictionary[bytes, Dimension] = WeakValueDictionary()
_spaces: WeakValueDictionary[tuple[Dimension, ...], Space] = WeakValueDictionary()
_spaces_by_bytes: WeakValueDictionary[bytes, Space] = WeakValueDictionary()
# Strong references to the spaces of single requests, such as one parameter's, which no trial holds.
_recent_spaces: deque[Space] = deque(maxlen=1024)

EMPTY_SPACE = Space.from_dimensions(())
