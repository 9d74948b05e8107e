"""Declared constraints, as the fields `constraint_names` and `constraint_bounds`."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

from tunad.v1 import tunad_pb2 as pb

DeclaredConstraints = Sequence[str] | Mapping[str, Mapping[str, float]]

BOUND_KEYS = tuple(pb.Bounds.DESCRIPTOR.fields_by_name)


def encode_constraints(constraints: DeclaredConstraints) -> dict[str, Any]:
    """Return keyword arguments for a `Study` or an `UpdateStudyRequest`."""
    if isinstance(constraints, str) or not all(isinstance(name, str) for name in constraints):
        raise TypeError(
            f"constraints must be a list of names or a dict of bounds by name, not {constraints!r}"
        )
    items = constraints.items() if isinstance(constraints, Mapping) else ()
    return {
        "constraint_names": list(constraints),
        "constraint_bounds": {name: _encode_bounds(name, bounds) for name, bounds in items},
    }


def _encode_bounds(name: str, bounds: Mapping[str, float]) -> pb.Bounds:
    if not isinstance(bounds, Mapping):
        raise TypeError(f'constraint {name!r}: expected a dict like {{"max": 1}}, not {bounds!r}')
    for key, value in bounds.items():
        if key not in BOUND_KEYS:
            raise ValueError(f"constraint {name!r}: {key!r} is not one of {BOUND_KEYS}")
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise TypeError(f"constraint {name!r}: {key} must be a number, not {value!r}")
    return pb.Bounds(**{key: float(value) for key, value in bounds.items()})


def decode_bounds(study: pb.Study, name: str) -> dict[str, float]:
    """Return the bounds of the constraint `name`, which default to a maximum of 0."""
    bounds = study.constraint_bounds.get(name, pb.Bounds(max=0))
    return {field.name: value for field, value in bounds.ListFields()}
