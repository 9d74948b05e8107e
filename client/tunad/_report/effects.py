"""The predicted effect of one parameter, with the others fixed."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from tunad import _codec
from tunad._rpc import Connection
from tunad._rpc.model_queries import fetch_predictions
from tunad._types.estimates import Prediction
from tunad.v1 import tunad_pb2 as pb

_MAX_GRID_SIZE = 41


class Effect(NamedTuple):
    param: pb.Param
    grid: list[Any]
    #: One for each value of `grid`.
    predictions: list[Prediction]


def fetch_effect(
    connection: Connection, study_id: int, param: pb.Param, base_point: Mapping[str, pb.Value]
) -> Effect:
    """Predict along `param`'s range or choices. `base_point` gives the other parameters."""
    grid, point = _build_grid(param), _codec.decode_values(base_point)
    points = [point | {param.name: value} for value in grid]
    return Effect(param, grid, fetch_predictions(connection, study_id, points))


def _build_grid(param: pb.Param) -> list[Any]:
    if param.HasField("categorical"):
        return list(map(_codec.decode_value, param.categorical.choices[:_MAX_GRID_SIZE]))
    bounds = param.int_range if param.HasField("int_range") else param.float_range
    low, high = map(math.log if bounds.log else float, (bounds.low, bounds.high))
    fractions = [index / (_MAX_GRID_SIZE - 1) for index in range(_MAX_GRID_SIZE)]
    grid = [(1 - fraction) * low + fraction * high for fraction in fractions]
    if bounds.log:
        grid = list(map(math.exp, grid))
    return sorted(set(map(round, grid))) if param.HasField("int_range") else grid
