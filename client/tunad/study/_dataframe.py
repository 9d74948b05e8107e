"""Trials as a pandas DataFrame, with Optuna's columns."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any

from tunad._types.trial_state import ExcludedTrialState
from tunad.trial import FrozenTrial, TrialState


def _split_into_columns(cells: list[dict[Any, Any]]) -> dict[Any, Any]:
    """Return the values by key, in order of key. A missing value is NaN."""
    import numpy

    keys = sorted(set().union(*cells))
    if len(keys) < 2 or min(map(len, cells)) < len(keys):
        return {key: [cell.get(key, float("nan")) for cell in cells] for key in keys}
    # One pass over the dictionaries, instead of one for each key.
    values = list(chain.from_iterable(map(itemgetter(*keys), cells)))
    table = numpy.array(values) if set(map(type, values)) == {float} else values
    return {key: table[index :: len(keys)] for index, key in enumerate(keys)}


def build_trials_dataframe(
    trials: list[FrozenTrial],
    objective_count: int,
    metric_names: list[str] | None,
    attrs: Sequence[str],
    multi_index: bool,
) -> Any:
    import pandas

    if not trials:
        return pandas.DataFrame()
    columns: dict[tuple[str, Any], Any] = {}
    for attr in attrs:
        if attr == "value" and objective_count > 1:
            attr = "values"
        field = attr.lstrip("_")
        cells = list(map(attrgetter(attr), trials))
        if attr == "values":
            for index in range(objective_count):
                key = metric_names[index] if metric_names else index
                columns[field, key] = [cell[index] if cell else None for cell in cells]
        elif isinstance(cells[0], dict):
            for key, column in _split_into_columns(cells).items():
                columns[field, key] = column
        elif isinstance(cells[0], TrialState | ExcludedTrialState):
            columns[field, ""] = [cell._name_ for cell in cells]
        else:
            columns[field, metric_names[0] if attr == "value" and metric_names else ""] = cells
    frame = pandas.DataFrame(dict(enumerate(columns.values())))
    if multi_index:
        frame.columns = pandas.MultiIndex.from_tuples(list(columns))
    else:
        frame.columns = [field if key == "" else f"{field}_{key}" for field, key in columns]
    return frame
