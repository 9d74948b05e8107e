"""A study as a JSON-compatible record: the study file, `--json`, and an export's first line."""

from __future__ import annotations

from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from tunad import _codec
from tunad._codec.constraints import BOUND_KEYS, DeclaredConstraints
from tunad._formats import fields
from tunad._formats.space_record import (
    build_params_record,
    build_space_record,
    read_params,
    read_space,
    read_values,
)
from tunad._formats.strict_json import encode_float
from tunad._formats.trial_record import format_time, read_attrs
from tunad.v1 import tunad_pb2 as pb

_KEYS = (
    "name",
    "objectives",
    "constraints",
    "constraint_add_times",
    "max_trials",
    "warm_start",
    "max_stagnation_trials",
    "paused",
    "replaced_params",
    "params",
    "parameter_constraints",
    "sampler",
    "pruner",
    "user_attrs",
    "system_attrs",
)
#: Set by the server. They appear in a record, and `read_study` does not accept them.
READ_ONLY_KEYS = ("id", "create_time", "progress")

#: The setting behind each value of `Progress.stop_reason`.
STOP_REASON_NAMES = {
    pb.STOP_REASON_MAX_TRIALS: "max_trials",
    pb.STOP_REASON_STAGNATION: "max_stagnation_trials",
}

_DIRECTIONS = {
    **dict.fromkeys(("minimize", "minimise", "min"), pb.DIRECTION_MINIMIZE),
    **dict.fromkeys(("maximize", "maximise", "max"), pb.DIRECTION_MAXIMIZE),
}
_COUNTERS = (
    "trials",
    "counted",
    "waiting",
    "running",
    "complete",
    "feasible",
    "pruned",
    "failed",
    "lost",
)
_INTEGER_RANGES = {
    FieldDescriptor.TYPE_INT64: range(2**63),
    FieldDescriptor.TYPE_UINT32: range(2**32),
    FieldDescriptor.TYPE_UINT64: range(2**64),
}


def get_direction_name(objective: pb.Objective) -> str:
    return "maximize" if objective.direction == pb.DIRECTION_MAXIMIZE else "minimize"


def get_maximize_flags(study: pb.Study) -> list[bool]:
    return [objective.direction == pb.DIRECTION_MAXIMIZE for objective in study.objectives]


def get_objective_names(study: pb.Study) -> list[str]:
    """An unnamed objective is called "value", or "value0", "value1" and so on among several."""
    is_multi_objective = len(study.objectives) > 1
    return [
        objective.name or (f"value{index}" if is_multi_objective else "value")
        for index, objective in enumerate(study.objectives)
    ]


def build_study_record(study: pb.Study) -> dict[str, Any]:
    progress = {counter: getattr(study.progress, counter) for counter in _COUNTERS}
    if study.progress.HasField("best"):
        best = study.progress.best
        progress["best"] = {"number": best.number, "value": encode_float(best.value)}
    if study.max_stagnation_trials:
        progress["stagnation_trials"] = study.progress.stagnation_trials
    if study.progress.stop_reason:
        progress["stop_reason"] = STOP_REASON_NAMES[study.progress.stop_reason]
    optional_entries = {
        "parameter_constraints": list(study.parameter_constraints),
        "warm_start": list(study.warm_start),
        "max_stagnation_trials": study.max_stagnation_trials,
        "paused": study.paused,
        "constraint_add_times": dict(sorted(study.constraint_add_times.items())),
        "replaced_params": [
            build_space_record(pb.Space(params=[p])) for p in study.replaced_params
        ],
    }
    return {
        "name": study.name,
        "objectives": [
            {"name": objective.name, "direction": get_direction_name(objective)}
            for objective in study.objectives
        ],
        "constraints": _build_constraints_record(study),
        "max_trials": study.max_trials,
        **{key: value for key, value in optional_entries.items() if value},
        "params": build_params_record(study),
        "sampler": _build_algorithm_record(study.sampler),
        "pruner": _build_algorithm_record(study.pruner),
        "user_attrs": _codec.decode_attrs(study.user_attrs_json),
        "system_attrs": _codec.decode_attrs(study.system_attrs_json),
        "id": study.id,
        "create_time": format_time(study.create_time),
        "progress": progress,
    }


def _build_constraints_record(study: pb.Study) -> list[str] | dict[str, dict[str, float]]:
    bounds = {name: _codec.decode_bounds(study, name) for name in study.constraint_names}
    return list(bounds) if all(entry == {"max": 0} for entry in bounds.values()) else bounds


def read_study(record: object) -> pb.Study:
    table = fields.read_table(record, "", _KEYS)
    expressions = fields.read_list(table.get("parameter_constraints", []), "parameter_constraints")
    study = pb.Study(
        name=fields.read_string(table.get("name", ""), "name"),
        objectives=_read_objectives(table.get("objectives", [])),
        **_codec.encode_constraints(_read_constraints(table.get("constraints", []))),
        paused=fields.read_bool(table.get("paused", False), "paused"),
        max_trials=fields.read_integer(table.get("max_trials", 0), "max_trials", range(2**63)),
        **read_params(table.get("params", {})),
        parameter_constraints=[
            fields.read_string(item, "parameter_constraints") for item in expressions
        ],
        user_attrs_json=read_attrs(table, "user_attrs"),
        system_attrs_json=read_attrs(table, "system_attrs"),
    )
    source_names = fields.read_list(table.get("warm_start", []), "warm_start")
    study.warm_start.extend(fields.read_string(name, "warm_start") for name in source_names)
    key = "max_stagnation_trials"
    study.max_stagnation_trials = fields.read_integer(table.get(key, 0), key, range(2**63))
    key = "constraint_add_times"
    for name, add_time in fields.read_table(table.get(key, {}), key).items():
        study.constraint_add_times[name] = fields.read_integer(add_time, f"{key}.{name}")
    for entry in fields.read_list(table.get("replaced_params", []), "replaced_params"):
        study.replaced_params.extend(read_space(entry, "replaced_params").params)
    read_algorithm(table.get("sampler", {}), study.sampler, "sampler")
    read_algorithm(table.get("pruner", {}), study.pruner, "pruner")
    return study


def _read_constraints(value: object) -> DeclaredConstraints:
    """Accept a list of names, or a table of bounds by name."""
    if not isinstance(value, dict):
        names = fields.read_list(value, "constraints")
        return [fields.read_string(name, "constraints") for name in names]
    constraints = {}
    for name, bounds in value.items():
        path = f"constraints.{name}"
        if not isinstance(bounds, dict):
            raise fields.build_type_error(path, "bounds such as { max = 150 }", bounds)
        entries = fields.read_table(bounds, path, BOUND_KEYS).items()
        constraints[name] = {key: fields.read_float(x, f"{path}.{key}") for key, x in entries}
    return constraints


def _read_objectives(value: object) -> list[pb.Objective]:
    """Accept {name: direction}, a list of directions, or a list of {name, direction} tables."""
    if isinstance(value, dict):
        pairs = list(value.items())
    elif isinstance(value, list):
        entries = [{"direction": item} if isinstance(item, str) else item for item in value]
        tables = [fields.read_table(item, "objectives", ("name", "direction")) for item in entries]
        pairs = [
            (table.get("name", ""), fields.get_required(table, "direction", "objectives"))
            for table in tables
        ]
    else:
        raise fields.build_type_error("objectives", 'a table such as { loss = "minimize" }', value)
    return [
        pb.Objective(
            name=fields.read_string(name, "objectives"),
            direction=fields.read_enum(direction, f"objectives.{name}".rstrip("."), _DIRECTIONS),
        )
        for name, direction in pairs
    ]


def read_algorithm(value: object, algorithm: Any, path: str) -> None:
    """Fill a `pb.Sampler` or `pb.Pruner`. The types and their options come from its descriptor."""
    table = {"type": value} if isinstance(value, str) else fields.read_table(value, path)
    descriptor = algorithm.DESCRIPTOR
    kinds = {field.name: field.name for field in descriptor.oneofs_by_name["kind"].fields}
    messages_by_option = {
        field.name: algorithm for field in descriptor.fields if field.name not in kinds
    }
    if isinstance(algorithm, pb.Pruner):
        kinds["median"] = "percentile"
    if "type" in table:
        options = getattr(algorithm, fields.read_enum(table["type"], f"{path}.type", kinds))
        options.SetInParent()
        messages_by_option |= dict.fromkeys(options.DESCRIPTOR.fields_by_name, options)
    for key, item in fields.read_table(table, path, ["type", *messages_by_option]).items():
        if key != "type":
            _read_option(item, messages_by_option[key], key, f"{path}.{key}")


def _read_option(value: object, options: Any, key: str, path: str) -> None:
    field_type = options.DESCRIPTOR.fields_by_name[key].type
    if key == "wrapped":
        read_algorithm(value, options.wrapped, path)
    elif key == "axes":
        for name, values in fields.read_table(value, path).items():
            options.axes.add(name=name, values=read_values(values, f"{path}.{name}"))
    elif field_type in _INTEGER_RANGES:
        setattr(options, key, fields.read_integer(value, path, _INTEGER_RANGES[field_type]))
    elif field_type == FieldDescriptor.TYPE_BOOL:
        setattr(options, key, fields.read_bool(value, path))
    else:
        setattr(options, key, fields.read_float(value, path))


def _build_algorithm_record(algorithm: pb.Sampler | pb.Pruner) -> dict[str, Any]:
    kind = algorithm.WhichOneof("kind")
    record: dict[str, Any] = {"type": kind} if kind else {}
    options = getattr(algorithm, kind).ListFields() if kind else ()
    for field, value in (*algorithm.ListFields(), *options):
        if field.name == "wrapped":
            record["wrapped"] = _build_algorithm_record(value)
        elif field.name == "axes":
            record["axes"] = {
                axis.name: list(map(_codec.decode_value, axis.values)) for axis in value
            }
        elif field.message_type is None:
            record[field.name] = value
    return record
