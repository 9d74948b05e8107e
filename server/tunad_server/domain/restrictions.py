"""A study's parameter constraints and declared conditions, applied by name to any search space."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from tunad.v1 import tunad_pb2 as pb
from tunad_server import _core
from tunad_server.domain import limits
from tunad_server.domain.errors import InvalidArgumentError, format_value
from tunad_server.domain.search_space import Dimension, Space
from tunad_server.domain.values import Value, read_value

_MAX_CACHED_STUDY_COUNT = 64
_MAX_CACHED_SPACE_COUNT = 64


class Condition(NamedTuple):
    """The parameter `name` is active only when `parent_name` is active with one of `values`."""

    name: str
    parent_name: str
    values: list[Value]


class SamplingSpace(NamedTuple):
    """A requested space, followed by the declared parameters that its constraints also use."""

    space: Space
    core: _core.Space


class Restrictions:
    """A constraint applies to a point in which each of its parameters is active."""

    def __init__(self, definition: bytes) -> None:
        # A serialized `Study` with only the space, the parameter constraints and the conditions.
        self.definition = definition
        study = pb.Study.FromString(definition)
        limits.PARAMETER_CONSTRAINTS.check(
            len(study.parameter_constraints), "parameter_constraints"
        )
        limits.CONDITIONS.check(len(study.conditions), "conditions")
        self.space = Space.from_message(study.space)
        if not self.space.names:
            field = "parameter_constraints" if study.parameter_constraints else "conditions"
            raise InvalidArgumentError(f"{field}: the study must declare a search space")
        self.expressions = list(study.parameter_constraints)
        self._conditions = [self._read_condition(condition) for condition in study.conditions]
        self.conditional_names = {condition.name for condition in self._conditions}
        self._core = self._build_core_space(self.space, self._conditions)
        names = self.space.names
        self.constrained_names = [names[i] for i in self._core.get_constrained_dimensions()]
        self._sampling_spaces: dict[Space, SamplingSpace] = {}
        self._last_checked_space = self.space

    @staticmethod
    def from_study(study: pb.Study) -> Restrictions | None:
        """Return None if `study` has neither parameter constraints nor conditions."""
        if not (study.parameter_constraints or study.conditions):
            return None
        definition = pb.Study(
            space=study.space,
            parameter_constraints=study.parameter_constraints,
            conditions=study.conditions,
        )
        return _load_restrictions(definition.SerializeToString())

    def drop_constraints(self) -> Restrictions | None:
        """Return the conditions alone."""
        study = pb.Study.FromString(self.definition)
        study.ClearField("parameter_constraints")
        return Restrictions.from_study(study)

    def _read_condition(self, message: pb.Condition) -> Condition:
        name, parent_name = message.param, message.parent
        try:
            for each_name in (name, parent_name):
                if each_name not in self.space.indices:
                    raise InvalidArgumentError(
                        f"the search space has no parameter {format_value(each_name)}"
                    )
            parent = self.space.dimensions[self.space.indices[parent_name]]
            label = f"parent {format_value(parent_name)}"
            if parent.is_float:
                raise InvalidArgumentError(
                    f"{label} must be categorical or an integer, not a float"
                )
            if not message.values:
                raise InvalidArgumentError(f"give at least one value of {label}")
            limits.CONDITION_VALUES.check(len(message.values), "conditions")
            values = [parent.coerce_value(read_value(each, parent_name)) for each in message.values]
            for value in values:
                if not parent.contains(value):
                    raise InvalidArgumentError(f"{label} cannot have the value {value}")
        except InvalidArgumentError as error:
            raise InvalidArgumentError(f"conditions: {format_value(name)}: {error}") from None
        return Condition(name, parent_name, values)

    def _build_core_space(self, space: Space, conditions: Sequence[Condition]) -> _core.Space:
        core_conditions = []
        for name, parent_name, values in conditions:
            parent_index = space.indices[parent_name]
            encoded = [_encode_value(space.dimensions[parent_index], value) for value in values]
            valid_values = [value for value in encoded if not math.isnan(value)]
            core_conditions.append((space.indices[name], parent_index, valid_values))
        try:
            return space.core.restrict(self.expressions, core_conditions)
        except ValueError as error:
            raise InvalidArgumentError(str(error)) from None

    def validate(self) -> None:
        """Raise InvalidArgumentError if no point is found that satisfies the constraints."""
        try:
            self._core.validate_region()
        except ValueError as error:
            raise InvalidArgumentError(str(error)) from None

    def find_violations(self, space: Space, values: Sequence[Value]) -> dict[str, float]:
        """Return the amount by which a point violates each constraint that it does not satisfy."""
        if space is self.space:
            return self._find_point_violations(space.encode_point(values))
        return self.find_violations_by_name(dict(zip(space.names, values, strict=True)))

    def find_violations_by_name(self, params: Mapping[str, Value]) -> dict[str, float]:
        return self._find_point_violations(encode_params(self.space, params))

    def _find_point_violations(self, point: Sequence[float]) -> dict[str, float]:
        amounts = self._core.compute_violations(point)
        if not any(amounts):
            return {}
        return {
            key: amount for key, amount in zip(self.expressions, amounts, strict=True) if amount
        }

    def find_inactive_names(self, params: Mapping[str, Value]) -> list[str]:
        """Return the parameters that the values of `params` deactivate."""
        indices = self._core.find_inactive_dimensions(encode_params(self.space, params))
        return [self.space.names[index] for index in indices]

    def can_complete(self, params: Mapping[str, Value]) -> bool:
        """Return whether a point is found that includes `params` and satisfies the constraints."""
        point = encode_params(self.space, params)
        return not any(self._core.compute_violations(point)) and self._core.can_complete(point)

    def get_sampling_space(self, space: Space) -> SamplingSpace:
        """Return what to sample for `space`, whose ranges and choices may differ from the study's.

        A condition applies to a parameter of `space` only if its parent is in `space` too.
        """
        sampling_space = self._sampling_spaces.get(space)
        if sampling_space is None:
            if len(self._sampling_spaces) >= _MAX_CACHED_SPACE_COUNT:
                self._sampling_spaces.clear()
            sampling_space = self._sampling_spaces[space] = self._build_sampling_space(space)
        return sampling_space

    def _build_sampling_space(self, space: Space) -> SamplingSpace:
        if space is self.space:
            return SamplingSpace(space, self._core)
        if not space.names:
            return SamplingSpace(space, space.core)
        added_names = set(self.constrained_names).difference(space.names)
        while parent_names := {
            each.parent_name for each in self._conditions if each.name in added_names
        }.difference(added_names, space.names):
            added_names |= parent_names
        added = [each for each in self.space.dimensions if each.name in added_names]
        extended = Space.from_dimensions([*space.dimensions, *added])
        conditions = [
            each
            for each in self._conditions
            if each.name in added_names or {each.name, each.parent_name} <= space.indices.keys()
        ]
        return SamplingSpace(extended, self._build_core_space(extended, conditions))

    def check_space(self, space: Space) -> None:
        """Raise InvalidArgumentError if no point of `space` satisfies the constraints."""
        if space is not self._last_checked_space:
            extended, core = self.get_sampling_space(space)
            if not core.can_complete([math.nan] * len(extended.names)):
                raise InvalidArgumentError(
                    "space: found no point in its ranges that satisfies the study's parameter "
                    f"constraints {format_value(self.expressions)}"
                )
            self._last_checked_space = space


_load_restrictions = lru_cache(_MAX_CACHED_STUDY_COUNT)(Restrictions)


def encode_params(space: Space, params: Mapping[str, Value]) -> list[float]:
    """Return `params` as a point of `space`, with NaN for a value that is missing or invalid."""
    return [
        _encode_value(each, params[each.name]) if each.name in params else math.nan
        for each in space.dimensions
    ]


def _encode_value(dimension: Dimension, value: Value) -> float:
    if not dimension.choices:
        return float(value) if isinstance(value, int | float) else math.nan
    try:
        return dimension.encode_value(dimension.coerce_value(value))
    except InvalidArgumentError:
        return math.nan
