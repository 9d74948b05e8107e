"""Parameter constraints and declared conditions, as the fields of a `Study`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tunad._codec.values import decode_value, encode_value
from tunad.v1 import tunad_pb2 as pb

#: By parameter, then by parent: the values of the parent that activate the parameter.
Conditions = Mapping[str, Mapping[str, Sequence[Any]]]


def encode_parameter_constraints(expressions: Sequence[str]) -> list[str]:
    if isinstance(expressions, str) or not all(isinstance(item, str) for item in expressions):
        raise TypeError(
            f'parameter_constraints must be a list of strings like "a <= b", not {expressions!r}'
        )
    return list(expressions)


def encode_conditions(conditions: Conditions) -> list[pb.Condition]:
    messages = []
    for name, values_by_parent in conditions.items():
        if not isinstance(values_by_parent, Mapping) or any(
            isinstance(values, str) or not isinstance(values, Iterable)
            for values in values_by_parent.values()
        ):
            raise TypeError(
                f"conditions: {name!r} needs a list of values for each parent, as in "
                f'{{"cooling": ["liquid"]}}, not {values_by_parent!r}'
            )
        for parent, values in values_by_parent.items():
            encoded_values = [encode_value(value) for value in values]
            messages.append(pb.Condition(param=name, parent=parent, values=encoded_values))
    return messages


def decode_conditions(study: pb.Study) -> dict[str, dict[str, list[Any]]]:
    conditions: dict[str, dict[str, list[Any]]] = {}
    for message in study.conditions:
        values = [decode_value(value) for value in message.values]
        conditions.setdefault(message.param, {})[message.parent] = values
    return conditions


def _list_with_ancestors(name: str, conditions: Conditions) -> list[str]:
    """Return `name` and its ancestors."""
    names = [name]
    for each_name in names:
        names.extend(parent for parent in conditions.get(each_name, ()) if parent not in names)
    return names


def count_ancestors(name: str, conditions: Conditions) -> int:
    return len(_list_with_ancestors(name, conditions)) - 1


def is_inactive(name: str, conditions: Conditions, params: Mapping[str, Any]) -> bool:
    """Return whether the values in `params` deactivate the parameter `name`."""
    return any(
        # The round trip gives a choice such as a tuple the form in which it is stored.
        parent in params and decode_value(encode_value(params[parent])) not in values
        for each_name in _list_with_ancestors(name, conditions)
        for parent, values in conditions.get(each_name, {}).items()
    )
