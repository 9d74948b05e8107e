"""The CSV export of a study's trials, for spreadsheets and data frames."""

from __future__ import annotations

import csv
import pickle
import tempfile
from collections.abc import Callable, Iterable
from typing import Any, TextIO

from tunad._formats.spreadsheet import format_cell
from tunad._formats.text import escape_controls
from tunad._formats.trial_record import build_trial_record
from tunad.v1 import tunad_pb2 as pb

_LEADING_COLUMNS = ("number", "state", "feasible")
_COLUMN_GROUPS = ("values", "constraints", "params", "fixed_params", "user_attrs")
_TRAILING_COLUMNS = (
    "start_time",
    "finish_time",
    "failure",
    "failure_message",
    "excluded",
    "retry_of",
    "amendment_of",
    "historic",
)


def write_csv(
    study: pb.Study,
    trials: Iterable[pb.Trial],
    file: TextIO,
    track_progress: Callable[[range], Iterable[int]] = iter,
) -> None:
    objective_names = [
        objective.name or str(index) for index, objective in enumerate(study.objectives)
    ]
    names_by_group: dict[str, dict[str, Any]] = {group: {} for group in _COLUMN_GROUPS}
    names_by_group["values"] = dict.fromkeys(objective_names)
    is_terminal = file.isatty()
    format_value = _format_terminal_cell if is_terminal else format_cell
    # The last trial can add a column, so rows are buffered on disk until the header is known.
    with tempfile.TemporaryFile() as buffer:
        row_count = 0
        for trial in trials:
            record = build_trial_record(trial)
            record["values"] = dict(zip(objective_names, trial.values, strict=False))
            record["constraints"] = dict(sorted(trial.constraints.items()))
            record["excluded"] = trial.excluded
            for group in _COLUMN_GROUPS:
                names_by_group[group].update(record.setdefault(group, {}))
            pickle.dump(record, buffer)
            row_count += 1

        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        columns = [(group, name) for group in _COLUMN_GROUPS for name in names_by_group[group]]
        titles = [f"{group}_{name}" for group, name in columns]
        writer.writerow(map(format_value, (*_LEADING_COLUMNS, *titles, *_TRAILING_COLUMNS)))
        buffer.seek(0)
        for _ in range(row_count) if is_terminal else track_progress(range(row_count)):
            record = pickle.load(buffer)
            cells = (
                *(record[key] for key in _LEADING_COLUMNS),
                *(record[group].get(name, "") for group, name in columns),
                *(record.get(key, "") for key in _TRAILING_COLUMNS),
            )
            writer.writerow([cell if type(cell) is float else format_value(cell) for cell in cells])


def _format_terminal_cell(value: Any) -> Any:
    cell = format_cell(value)
    return escape_controls(cell) if isinstance(cell, str) else cell
