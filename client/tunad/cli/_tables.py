"""Human-readable output of trials and tables."""

from __future__ import annotations

import itertools
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tunad import _codec
from tunad._formats import strict_json
from tunad._formats.study_record import STOP_REASON_NAMES, get_objective_names
from tunad._formats.text import escape_controls, format_value
from tunad._formats.trial_record import STATE_NAMES, build_trial_record, get_params, is_feasible
from tunad.v1 import tunad_pb2 as pb

# A long listing is printed as a series of tables, which bounds latency and memory.
_MAX_TABLE_ROWS = 2000
_MAX_COLUMN_WIDTH = 40


def format_rounded(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else format_value(value)


def format_pairs(pairs: Iterable[tuple[str, Any]]) -> str:
    return " ".join(f"{name}={format_rounded(value)}" for name, value in pairs)


def format_state(trial: pb.Trial) -> str:
    """Show a complete trial that violates a constraint as infeasible."""
    state = STATE_NAMES[trial.state]
    if trial.state == pb.TRIAL_STATE_COMPLETE and not is_feasible(trial):
        state = "infeasible"
        known_names = {*trial.constraints, *trial.violated_parameter_constraints}
        if unmeasured_names := sorted(set(trial.constraint_excess) - known_names):
            state += f" (no {', '.join(unmeasured_names)})"
    elif trial.failure > pb.FAILURE_ERROR:
        state = f"failed ({_codec.FAILURE_FROM_PROTO[trial.failure]})"
    if trial.violated_parameter_constraints:
        state += f", violates {' and '.join(trial.violated_parameter_constraints)}"
    if trial.out_of_range_params:
        state += f", out of range ({', '.join(trial.out_of_range_params)})"
    if trial.HasField("amendment_of"):
        state += f", amends {trial.amendment_of}"
    return f"{state}, excluded" if trial.excluded else state


def format_study_status(study: pb.Study) -> str:
    """Return why no trial can start, or an empty string."""
    if reason := study.progress.stop_reason:
        return f"stopped: {STOP_REASON_NAMES[reason]}"
    return "paused" if study.paused else ""


def _format_constraint_title(study: pb.Study, name: str) -> str:
    bounds = {key: format_rounded(x) for key, x in _codec.decode_bounds(study, name).items()}
    title = f"c{name}" if name.isdecimal() else name
    if "equals" in bounds:
        return f"{title}={bounds['equals']}±{bounds['tolerance']}"
    if "max" not in bounds:
        return f"{title}>={bounds['min']}"
    return (f"{bounds['min']}<=" if "min" in bounds else "") + f"{title}<={bounds['max']}"


def format_trial(trial: pb.Trial, study: pb.Study) -> str:
    parts = [
        f"trial {trial.number} {format_state(trial)}",
        format_pairs(zip(get_objective_names(study), trial.values, strict=False)),
        format_pairs(sorted(trial.constraints.items())),
        format_pairs(get_params(trial).items()),
        trial.failure_message.partition("\n")[0],
    ]
    return escape_controls(" | ".join(filter(None, parts)))


def print_trial(trial: pb.Trial, study: pb.Study, *, as_json: bool) -> None:
    print(_format_trial_json(trial) if as_json else format_trial(trial, study), flush=True)


def build_listing_record(trial: pb.Trial) -> dict[str, Any]:
    return {**build_trial_record(trial), "id": trial.id}


def _format_trial_json(trial: pb.Trial) -> str:
    return strict_json.dumps(build_listing_record(trial))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print aligned columns, omitting the empty ones."""
    columns = []
    for column in zip(header, *rows, strict=True):
        if any(column[1:]):
            cells = [cell if cell.isprintable() else escape_controls(cell) for cell in column]
            widths = list(map(_measure_width, cells))
            column_width = min(max(widths), _MAX_COLUMN_WIDTH)
            paddings = [" " * (column_width - width) for width in widths]
            columns.append(list(map(str.__add__, cells, paddings)))
    print("\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True)))


def _measure_width(string: str) -> int:
    if string.isascii():
        return len(string)
    wide_count = sum(unicodedata.east_asian_width(character) in "WF" for character in string)
    return len(string) + wide_count - sum(map(bool, map(unicodedata.combining, string)))


def print_trials(trials: Iterable[pb.Trial], study: pb.Study, *, as_json: bool) -> int:
    """Return the number of trials printed."""
    trial_count, trials = 0, iter(trials)
    while batch := list(itertools.islice(trials, _MAX_TABLE_ROWS)):
        if as_json:
            print("\n".join(map(_format_trial_json, batch)))
        else:
            print(end="\n" if trial_count else "")
            print_trial_table(batch, study, {})
        trial_count += len(batch)
    return trial_count


def print_trial_table(
    trials: list[pb.Trial], study: pb.Study, extra_columns: Mapping[str, Sequence[str]]
) -> None:
    objective_names = get_objective_names(study)
    points = [get_params(trial) or _codec.decode_values(trial.fixed_params) for trial in trials]
    param_names = list(dict.fromkeys(name for point in points for name in point))
    constraint_names = sorted({name for trial in trials for name in trial.constraints})
    rows = [
        [
            str(trial.number),
            format_state(trial),
            *map(format_rounded, trial.values or [""] * len(objective_names)),
            *(format_rounded(trial.constraints.get(name, "")) for name in constraint_names),
            *(format_rounded(point.get(name, "")) for name in param_names),
            trial.failure_message.partition("\n")[0][:100],
            *extra_cells,
        ]
        for trial, point, *extra_cells in zip(trials, points, *extra_columns.values(), strict=True)
    ]
    titles = [_format_constraint_title(study, name) for name in constraint_names]
    print_table(
        ["trial", "state", *objective_names, *titles, *param_names, "failure", *extra_columns], rows
    )
