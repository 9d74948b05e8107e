"""JSON Lines: for each study, a line {"study": ...} and then one line per trial."""

from __future__ import annotations

import codecs
import contextlib
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TextIO

from google.protobuf import json_format

from tunad._formats import fields, strict_json
from tunad._formats.source import FormatError, SourceStudy, SourceTrial
from tunad._formats.study_record import READ_ONLY_KEYS, build_study_record, read_study
from tunad._formats.trial_record import REFERENCE_FIELDS, build_export_record, read_trial
from tunad.v1 import tunad_pb2 as pb

_SNAPSHOT_KEY = "warm_start_snapshot"


class _Line(NamedTuple):
    location: str
    #: A parse error is deferred, so that it aborts only the study that contains the line.
    record: dict[str, Any] | ValueError


def write_jsonl(
    study: pb.Study, trials: Iterable[pb.Trial], file: TextIO, snapshot: pb.WarmStartSnapshot | None
) -> None:
    header = {"study": build_study_record(study)}
    if snapshot is not None:
        header[_SNAPSHOT_KEY] = json_format.MessageToDict(
            snapshot, preserving_proto_field_name=True
        )
    file.write(strict_json.dumps(header) + "\n")
    file.writelines(strict_json.dumps(build_export_record(trial, study)) + "\n" for trial in trials)


def read_jsonl(lines: Iterable[bytes], file_name: str) -> Iterator[SourceStudy]:
    study_count = 0

    def count_studies(line: _Line) -> int:
        nonlocal study_count
        study_count += isinstance(line.record, dict) and "study" in line.record
        return study_count

    for _, group in itertools.groupby(_parse_lines(lines, file_name), count_studies):
        yield _read_study(group)
    if not study_count:
        raise FormatError(f"{file_name} is empty")


@contextlib.contextmanager
def _locate_errors(location: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise FormatError(f"{location}: {error}") from None


def _parse_lines(lines: Iterable[bytes], file_name: str) -> Iterator[_Line]:
    for line_number, line in enumerate(lines, 1):
        if line.removeprefix(codecs.BOM_UTF8).strip():
            yield _Line(f"{file_name}, line {line_number}", _parse_line(line))


def _parse_line(line: bytes) -> dict[str, Any] | ValueError:
    try:
        string = line.decode("utf-8-sig").strip()
        if string in ("[", "{") or string.startswith("[{"):
            command = "jq -c ." if string == "{" else "jq -c '.[]'"
            return ValueError(f"expected one complete object per line, as `{command}` writes them")
        return fields.read_table(strict_json.loads(string), "")
    except UnicodeDecodeError:
        return ValueError("not UTF-8; save the file with that encoding")
    except ValueError as error:
        return error


def _read_study(lines: Iterator[_Line]) -> SourceStudy:
    location, header = next(lines)
    with _locate_errors(location):
        if isinstance(header, ValueError):
            raise header
        if "study" not in header:
            raise ValueError('expected {"study": ...}, the first line that `tunad export` writes')
        table = fields.read_table(
            fields.read_table(header, "", ["study", _SNAPSHOT_KEY])["study"], "study"
        )
        study = read_study({key: item for key, item in table.items() if key not in READ_ONLY_KEYS})
        fields.get_required(table, "name", "study")
        trial_count = fields.read_table(table.get("progress", {}), "progress").get("trials")
        if trial_count is not None:
            trial_count = fields.read_integer(trial_count, "progress.trials")
        snapshot = _read_snapshot(header[_SNAPSHOT_KEY]) if _SNAPSHOT_KEY in header else None
    return SourceStudy(study, trial_count, _read_trials(lines), snapshot)


def _read_snapshot(value: object) -> pb.WarmStartSnapshot:
    table = fields.read_table(value, _SNAPSHOT_KEY)
    try:
        return json_format.ParseDict(table, pb.WarmStartSnapshot())
    except json_format.ParseError as error:
        raise ValueError(f"{_SNAPSHOT_KEY}: {error}") from None


def _read_trials(lines: Iterator[_Line]) -> Iterator[SourceTrial]:
    """Renumber the trials consecutively, since lines may have been removed from the file."""
    source_number = -1
    # A reference names a failed or excluded trial, so only those are recorded.
    new_numbers: dict[int, int] = {}
    for number, (location, record) in enumerate(lines):
        with _locate_errors(location):
            if isinstance(record, ValueError):
                raise record
            trial = read_trial(record)
            if 0 <= trial.number <= source_number:
                raise ValueError(
                    f"trial {trial.number} follows {source_number}; the numbers must increase"
                )
        source_number = max(trial.number, source_number + 1)
        if trial.failure or trial.excluded:
            new_numbers[source_number] = number
        if source_number != number:
            _renumber_references(trial, new_numbers)
        trial.number = number
        yield SourceTrial(location, trial)


def _renumber_references(trial: pb.Trial, new_numbers: dict[int, int]) -> None:
    for field in REFERENCE_FIELDS:
        if trial.HasField(field) and getattr(trial, field) in new_numbers:
            setattr(trial, field, new_numbers[getattr(trial, field)])
        else:
            trial.ClearField(field)
