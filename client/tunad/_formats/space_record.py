"""Parameter values and search spaces in the study file and in JSON Lines."""

from __future__ import annotations

import datetime
from typing import Any

from tunad import _codec
from tunad._codec.restrictions import decode_conditions
from tunad._formats import fields
from tunad.v1 import tunad_pb2 as pb

_RANGE_KEYS = ("type", "low", "high", "log", "step")
_TYPES = {"float": "float", "int": "int", "integer": "int", "categorical": "categorical"}


def read_value(value: Any, path: str) -> pb.Value:
    if isinstance(value, datetime.date | datetime.time):
        raise ValueError(f"{path}: put the date or time {value} in quotes")
    if type(value) is int:
        fields.read_integer(value, path)
    return _codec.encode_value(value)


def read_values(value: object, path: str) -> list[pb.Value]:
    return [read_value(item, path) for item in fields.read_list(value, path)]


def read_space(value: object, path: str) -> pb.Space:
    entries = fields.read_table(value, path).items()
    return pb.Space(params=[_read_param(name, item, f"{path}.{name}") for name, item in entries])


def read_params(value: object) -> dict[str, Any]:
    """Return the `space` and `conditions` of a study, from parameters that may have a `when`."""
    entries, conditions = dict(fields.read_table(value, "params")), []
    for name, entry in entries.items():
        if isinstance(entry, dict) and "when" in entry:
            entries[name] = {key: item for key, item in entry.items() if key != "when"}
            path = f"params.{name}.when"
            if not isinstance(entry["when"], dict):
                raise fields.build_type_error(path, '{ cooling = ["liquid"] }', entry["when"])
            for parent, item in entry["when"].items():
                values = read_values(item if isinstance(item, list) else [item], f"{path}.{parent}")
                conditions.append(pb.Condition(param=name, parent=parent, values=values))
    return {"space": read_space(entries, "params"), "conditions": conditions}


def _read_param(name: str, value: object, path: str) -> pb.Param:
    if not isinstance(value, dict):
        raise fields.build_type_error(
            path, "{ low = 0.0, high = 1.0 } or { choices = [...] }", value
        )
    table = fields.read_table(value, path, (*_RANGE_KEYS, "choices"))
    kind = fields.read_enum(table["type"], f"{path}.type", _TYPES) if "type" in table else None
    if kind == "categorical" or "choices" in table:
        choices = read_values(fields.get_required(table, "choices", path), f"{path}.choices")
        if kind in ("float", "int") or table.keys() - {"type", "choices"}:
            raise ValueError(f"{path}: give choices or a range, not both")
        return pb.Param(name=name, categorical=pb.Categorical(choices=choices))

    read_bound = fields.read_integer if kind == "int" else fields.read_float
    keys = ("low", "high", "step") if "step" in table else ("low", "high")
    bounds: Any = {
        key: read_bound(fields.get_required(table, key, path), f"{path}.{key}") for key in keys
    }
    log = fields.read_bool(table.get("log", False), f"{path}.log")
    if kind == "int":
        return pb.Param(name=name, int_range=pb.IntRange(log=log, **bounds))
    if kind is None and all(type(table[key]) is int for key in keys):
        raise ValueError(
            f"{path}: {table['low']} to {table['high']} could be an integer or a float range; "
            'add type = "int" or type = "float"'
        )
    return pb.Param(name=name, float_range=pb.FloatRange(log=log, **bounds))


def get_range(param: pb.Param) -> pb.IntRange | pb.FloatRange:
    return param.int_range if param.HasField("int_range") else param.float_range


def get_choices(param: pb.Param) -> list[Any]:
    return [_codec.decode_value(choice) for choice in param.categorical.choices]


def build_space_record(space: pb.Space) -> dict[str, Any]:
    return {param.name: _build_param_record(param) for param in space.params}


def build_params_record(study: pb.Study) -> dict[str, Any]:
    record = build_space_record(study.space)
    for name, values_by_parent in decode_conditions(study).items():
        record[name]["when"] = values_by_parent
    return record


def _build_param_record(param: pb.Param) -> dict[str, Any]:
    if param.HasField("categorical"):
        return {"type": "categorical", "choices": get_choices(param)}
    bounds = get_range(param)
    kind = "int" if param.HasField("int_range") else "float"
    record: dict[str, Any] = {"type": kind, "low": bounds.low, "high": bounds.high}
    if bounds.log:
        record["log"] = True
    if bounds.HasField("step"):
        record["step"] = bounds.step
    return record
