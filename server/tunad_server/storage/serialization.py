"""Conversion of studies, spaces and trials to and from database rows."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from google.protobuf.json_format import MessageToDict, ParseDict
from pydantic_core import from_json, to_json

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain.json_text import dump
from tunad_server.domain.reports import Reports
from tunad_server.domain.search_space import Dimension, Space
from tunad_server.domain.trial import (
    COMPLETE,
    FAILED,
    IDS_PER_STUDY,
    PRUNED,
    RUNNING,
    WAITING,
    Trial,
)
from tunad_server.storage.interface import ChangeSet, StudyRow, StudySummary

_STATE_NAMES = {
    WAITING: "waiting",
    RUNNING: "running",
    COMPLETE: "complete",
    PRUNED: "pruned",
    FAILED: "failed",
}
_FAILURE_NAMES = {
    pb.FAILURE_UNSPECIFIED: "",
    pb.FAILURE_ERROR: "error",
    pb.FAILURE_INFEASIBLE: "infeasible",
    pb.FAILURE_INTERRUPTED: "interrupted",
    pb.FAILURE_LOST: "lost",
    pb.FAILURE_CANCELLED: "cancelled",
}
_STATES = {name: state for state, name in _STATE_NAMES.items()}
_FAILURES = {name: failure for failure, name in _FAILURE_NAMES.items()}

# Stored JSON key -> attribute. The keys are part of the storage format, and must never change.
# Fields that most trials leave at their defaults share the JSON column `details`.
_DETAILS_ATTRIBUTES = {
    "failure_message": "failure_message",
    "retry_of": "retry_of",
    "only_interruptions": "follows_only_interruptions",
    "fixed": "fixed_params",
    "late": "late",
    "bracket": "bracket",
    "rungs": "rung_values",
    "stopped_at": "pruned_at_step",
    "cell": "grid_cell",
    "update_ids": "update_request_ids",
    "historic": "historic",
    "amendment_of": "amendment_of",
}
_SUMMARY_ATTRIBUTES = {
    "waiting": "waiting",
    "running": "running",
    "complete": "complete",
    "pruned": "pruned",
    "failed": "failed",
    "lost": "lost",
    "feasible": "feasible",
    "first_start_time": "first_start_time",
    "best": "best",
    "vector_length": "constraint_vector_length",
    "counted": "counted",
    "stagnation_trials": "stagnation_trials",
}
_get_summary_values = attrgetter(*_SUMMARY_ATTRIBUTES.values())
_DEFAULT_TRIAL = Trial(0, WAITING)


def encode_study(message: pb.Study) -> dict[str, Any]:
    definition = MessageToDict(message, preserving_proto_field_name=True)
    for field in ("name", "create_time", "user_attrs_json", "system_attrs_json"):
        definition.pop(field, None)
    return {
        "name": message.name,
        "create_time": message.create_time,
        "definition": dump(definition),
        "user_attrs": message.user_attrs_json or "{}",
        "system_attrs": message.system_attrs_json or "{}",
    }


def encode_summary(summary: StudySummary) -> str:
    return dump(dict(zip(_SUMMARY_ATTRIBUTES, _get_summary_values(summary), strict=True)))


def decode_study(row: Sequence[Any]) -> StudyRow:
    (
        study_id,
        name,
        revision,
        summary,
        create_time,
        definition,
        user_attrs,
        system_attrs,
        writer_id,
    ) = row
    message = pb.Study.FromString(_parse_definition(definition))
    message.name, message.create_time = name, create_time
    message.user_attrs_json = "" if user_attrs == "{}" else user_attrs
    message.system_attrs_json = "" if system_attrs == "{}" else system_attrs
    fields = {_SUMMARY_ATTRIBUTES[key]: value for key, value in from_json(summary).items()}
    return StudyRow(study_id, message, revision, StudySummary(**fields), writer_id)


@lru_cache(maxsize=32)
def _parse_definition(text: str) -> bytes:
    # Concatenating serialized messages merges them.
    return b"".join(
        [_parse_study_field(dump({key: item})) for key, item in from_json(text).items()]
    )


@lru_cache(maxsize=64)
def _parse_study_field(text: str) -> bytes:
    """`ParseDict` is slow, and studies that differ in their seeds often share the other fields."""
    return ParseDict(from_json(text), pb.Study()).SerializeToString()


def encode_warm_start_snapshot(snapshot: pb.WarmStartSnapshot) -> str:
    return dump(MessageToDict(snapshot, preserving_proto_field_name=True))


def decode_warm_start_snapshot(text: str) -> pb.WarmStartSnapshot:
    return ParseDict(from_json(text), pb.WarmStartSnapshot())


_json_by_dimension: WeakKeyDictionary[Dimension, str] = WeakKeyDictionary()
_dimensions_by_json: WeakValueDictionary[str, Dimension] = WeakValueDictionary()


def encode_space(space: Space) -> str:
    for dimension in space.dimensions:
        if dimension not in _json_by_dimension:
            _json_by_dimension[dimension] = dump(
                MessageToDict(dimension.message, preserving_proto_field_name=True)
            )
    return f"[{','.join([_json_by_dimension[dimension] for dimension in space.dimensions])}]"


def compute_space_key(space_json: str) -> str:
    return hashlib.blake2b(space_json.encode(), digest_size=10).hexdigest()


def decode_space(text: str) -> Space:
    return Space.from_dimensions(map(_decode_dimension, from_json(text)))


def _decode_dimension(fields: dict[str, Any]) -> Dimension:
    text = dump(fields)
    dimension = _dimensions_by_json.get(text)
    if dimension is None:
        dimension = _dimensions_by_json[text] = Dimension.from_message(
            ParseDict(fields, pb.Param())
        )
    return dimension


def encode_trial(study_id: int, trial: Trial, key: str) -> tuple[Any, ...]:
    """Return the columns in table order. If `key` is empty, the space is stored in `details`."""
    details = "{}"
    if (
        not key
        or trial.fixed_params
        or trial.failure
        or trial.late
        or trial.historic
        or trial.amendment_of is not None
        or trial.rung_values
        or trial.update_request_ids
        or trial.retry_of is not None
    ):
        detail_fields = {
            stored_key: value
            for stored_key, attribute in _DETAILS_ATTRIBUTES.items()
            if (value := getattr(trial, attribute)) != getattr(_DEFAULT_TRIAL, attribute)
        }
        details = dump(
            detail_fields if key else {**detail_fields, "space": encode_space(trial.space)}
        )
    return (
        study_id * IDS_PER_STUDY + trial.number,
        study_id,
        trial.number,
        trial.revision,
        _STATE_NAMES[trial.state],
        key,
        to_json(dict(zip(trial.space.names, trial.params))).decode(),  # noqa: B905
        trial.unconfirmed,
        to_json(trial.values).decode() if trial.values else "[]",
        to_json(trial.constraints).decode() if trial.constraints else "{}",
        dump(list(trial.reports.iter_items())) if trial.reports and trial.state > RUNNING else "[]",
        trial.user_attrs or "{}",
        trial.system_attrs or "{}",
        trial.start_time,
        trial.finish_time,
        _FAILURE_NAMES[trial.failure],
        1 if trial.excluded else 0,
        trial.request_id,
        trial.lease_seconds,
        trial.lease_expires or 0,
        to_json(trial.prediction).decode() if trial.prediction else "[]",
        details,
    )


def encode_report_rows(changes: ChangeSet) -> list[tuple[Any, ...]]:
    return [
        (changes.study_id, number, changes.trials[number].revision, dump(list(reports.items())))
        for number, reports in changes.reports.items()
    ]


def _decode_reports(text: str, appended_text: str | None) -> Reports:
    values_by_step = dict(from_json(text))
    if appended_text:
        for _revision, pairs in sorted(from_json(f"[{appended_text}]")):
            values_by_step.update(pairs)
    return Reports.from_mapping(values_by_step)


def decode_trial(row: Sequence[Any], spaces_by_key: Mapping[str, Space]) -> Trial:
    """The row has the table's columns from `number` on, then the appended reports."""
    (
        number,
        revision,
        state,
        key,
        params,
        unconfirmed,
        values,
        constraints,
        reports,
        user_attrs,
        system_attrs,
        start_time,
        finish_time,
        failure,
        excluded,
        request_id,
        lease_seconds,
        lease_expires,
        prediction,
        details,
        appended_reports,
    ) = row
    detail_fields = None if details == "{}" else from_json(details)
    trial = Trial(
        number,
        _STATES[state],
        spaces_by_key[key]
        if key or not detail_fields
        else decode_space(detail_fields.pop("space")),
        list(from_json(params).values()),
        unconfirmed,
        None if prediction == "[]" else from_json(prediction),
        start_time,
        request_id,
        lease_seconds,
        lease_expires or None,
        revision,
        finish_time,
        from_json(values),
        None if constraints == "{}" else from_json(constraints),
        _decode_reports(reports, appended_reports) if appended_reports or reports != "[]" else None,
        "" if user_attrs == "{}" else user_attrs,
        "" if system_attrs == "{}" else system_attrs,
        _FAILURES[failure],
        "",
        excluded == 1,
    )
    if detail_fields:
        for stored_key, value in detail_fields.items():
            setattr(trial, _DETAILS_ATTRIBUTES[stored_key], value)
    return trial
