"""A trial as a JSON-compatible record: `--json`, and a line of an export."""

from __future__ import annotations

import datetime as dt
import functools
import json
import math
import re
from collections.abc import Mapping
from typing import Any, Final

from tunad import _codec
from tunad._formats import fields
from tunad._formats.space_record import build_space_record, read_space, read_value
from tunad._formats.strict_json import encode_float, encode_floats
from tunad.v1 import tunad_pb2 as pb

STATES = {
    "waiting": pb.TRIAL_STATE_WAITING,
    "running": pb.TRIAL_STATE_RUNNING,
    "complete": pb.TRIAL_STATE_COMPLETE,
    "pruned": pb.TRIAL_STATE_PRUNED,
    "failed": pb.TRIAL_STATE_FAILED,
}
STATE_NAMES = {state: name for name, state in STATES.items()}
UNFINISHED_STATES = (pb.TRIAL_STATE_WAITING, pb.TRIAL_STATE_RUNNING)
FAILURES = {name: failure for name, failure in _codec.FAILURE_TO_PROTO.items() if name}
#: The fields that hold another trial's number.
REFERENCE_FIELDS: Final = ("retry_of", "amendment_of")

_KEYS = {field.name.removesuffix("_json") for field in pb.Trial.DESCRIPTOR.fields} | {"feasible"}
_KEYS -= {"packed_space", "packed_params"}
_EPOCH = dt.datetime(1970, 1, 1)


def format_time(microseconds: int) -> str:
    return (_EPOCH + dt.timedelta(microseconds=microseconds)).isoformat("T", "microseconds") + "Z"


def get_constraint_excess(trial: pb.Trial) -> Mapping[str, float]:
    """Return the constraints in the form that holds at 0 or less, under the current bounds."""
    return trial.constraint_excess or trial.constraints


def is_feasible(trial: pb.Trial) -> bool:
    is_violated = any(value > 0 for value in get_constraint_excess(trial).values())
    return trial.state == pb.TRIAL_STATE_COMPLETE and not is_violated


def get_params(trial: pb.Trial) -> dict[str, Any]:
    """Return the parameters in the order of the trial's space, unconfirmed ones included."""
    return _codec.parse_space(trial.space).decode_params(trial.params)


def build_trial_record(trial: pb.Trial) -> dict[str, Any]:
    """Omit the space. The keys after `user_attrs` appear only when they are set."""
    constraints = trial.constraints
    record: dict[str, Any] = {
        "number": trial.number,
        "state": STATE_NAMES[trial.state],
        "params": get_params(trial),
        "values": encode_floats(trial.values),
        "constraints": {name: encode_float(constraints[name]) for name in sorted(constraints)},
        "feasible": is_feasible(trial),
        "user_attrs": _codec.decode_attrs(trial.user_attrs_json),
    }
    if trial.system_attrs_json:
        record["system_attrs"] = _codec.decode_attrs(trial.system_attrs_json)
    if trial.fixed_params:
        record["fixed_params"] = _codec.decode_values(trial.fixed_params)
    if trial.reports:
        record["reports"] = [
            {"step": report.step, "values": encode_floats(report.values)}
            for report in trial.reports
        ]
    for key in ("start_time", "finish_time"):
        if trial.HasField(key):
            record[key] = format_time(getattr(trial, key))
    if trial.failure:
        record["failure"] = _codec.FAILURE_FROM_PROTO[trial.failure]
        record["failure_message"] = trial.failure_message
    for key in REFERENCE_FIELDS:
        if trial.HasField(key):
            record[key] = getattr(trial, key)
    if trial.violated_parameter_constraints:
        record["violated_parameter_constraints"] = list(trial.violated_parameter_constraints)
    if trial.out_of_range_params:
        record["out_of_range_params"] = list(trial.out_of_range_params)
    if trial.historic:
        record["historic"] = True
    if trial.excluded:
        record["excluded"] = True
    if trial.unconfirmed:
        record["unconfirmed"] = trial.unconfirmed
    return record


def build_export_record(trial: pb.Trial, study: pb.Study) -> dict[str, Any]:
    """Include the trial's space, unless it equals the study's."""
    record = build_trial_record(trial)
    if trial.space != study.space:
        record["space"] = _build_cached_space_record(trial.space.SerializeToString())
    return record


# A study has few distinct spaces, each shared by many trials.
@functools.lru_cache(maxsize=128)
def _build_cached_space_record(serialized_space: bytes) -> dict[str, Any]:
    return build_space_record(pb.Space.FromString(serialized_space))


@functools.lru_cache(maxsize=128)
def _read_cached_space(space_json: str) -> pb.Space:
    return read_space(json.loads(space_json), "space")


def read_trial(record: object) -> pb.Trial:
    """The trial's number is -1 if `record` has none. A null is treated as a missing key."""
    entries = fields.read_table(record, "", _KEYS).items()
    table = {key: value for key, value in entries if value is not None}
    trial = pb.Trial(
        number=fields.read_integer(table.get("number", -1), "number"),
        state=fields.read_enum(fields.get_required(table, "state", "a trial"), "state", STATES),
        values=fields.read_floats(table.get("values", []), "values"),
        constraints=read_constraints(table.get("constraints", {})),
        user_attrs_json=read_attrs(table, "user_attrs"),
        system_attrs_json=read_attrs(table, "system_attrs"),
        failure_message=fields.read_string(table.get("failure_message", ""), "failure_message"),
        excluded=fields.read_bool(table.get("excluded", False), "excluded"),
        historic=fields.read_bool(table.get("historic", False), "historic"),
        unconfirmed=fields.read_integer(table.get("unconfirmed", 0), "unconfirmed", range(2**32)),
    )
    for key, params in (("params", trial.params), ("fixed_params", trial.fixed_params)):
        for name, value in fields.read_table(table.get(key, {}), key).items():
            if type(value) is float:
                params[name].double_value = value
            else:
                params[name].CopyFrom(read_value(value, f"{key}.{name}"))
    if "space" in table:
        trial.space.CopyFrom(_read_cached_space(_codec.encode_json(table["space"])))
    for item in fields.read_list(table.get("reports", []), "reports"):
        report = fields.read_table(item, "reports", ("step", "values"))
        step, values = (fields.get_required(report, key, "reports") for key in ("step", "values"))
        trial.reports.add(
            step=fields.read_integer(step, "reports.step"),
            values=fields.read_floats(values, "reports.values"),
        )
    if trial.state == pb.TRIAL_STATE_PRUNED and trial.reports and table.get("values") == []:
        # The service defaults missing values to the last report, and stores NaN as no values.
        trial.values.extend([math.nan] * len(trial.reports[0].values))
    for key in ("start_time", "finish_time"):
        if key in table:
            setattr(trial, key, _read_time(table[key], key))
    if "failure" in table:
        trial.failure = fields.read_enum(table["failure"], "failure", FAILURES)
    for key in REFERENCE_FIELDS:
        if key in table:
            setattr(trial, key, fields.read_integer(table[key], key))
    return trial


def read_constraints(value: object) -> dict[str, float]:
    entries = fields.read_table(value, "constraints").items()
    return {name: fields.read_float(item, f"constraints.{name}") for name, item in entries}


def read_attrs(table: Mapping[str, Any], key: str) -> str:
    attrs = fields.read_table(table.get(key, {}), key)
    # TOML dates and times become ISO 8601 strings.
    return json.dumps(attrs, default=lambda timestamp: timestamp.isoformat()) if attrs else ""


def _read_time(value: object, path: str) -> int:
    try:
        # Python 3.10 does not parse the Z suffix.
        string = re.sub("Z$", "+00:00", fields.read_string(value, path))
        timestamp = dt.datetime.fromisoformat(string)
    except ValueError:
        timestamp = _EPOCH
    if timestamp.tzinfo is None:
        expected = 'a time with its zone, as in "2025-01-31T12:00:00Z"'
        raise fields.build_type_error(path, expected, value)
    return _codec.encode_time(timestamp)
