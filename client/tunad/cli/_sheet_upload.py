"""`tunad tell --from`: reads a result sheet, and stores it in one transaction."""

from __future__ import annotations

import math
import re
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from tunad import _codec
from tunad._formats.numbers import parse_integer
from tunad._formats.result_sheet import SheetReader, SheetRow
from tunad._formats.sheet_columns import TOKEN_TITLE, TRIAL_TITLE, ColumnMatcher
from tunad._formats.source import FormatError
from tunad._formats.trial_record import get_params
from tunad._rpc import Connection
from tunad._rpc.paging import split_into_batches
from tunad.cli._errors import EXPECTED_ERRORS, CommandError, describe_error
from tunad.cli._progress import track_progress
from tunad.cli._studies import (
    fetch_constraint_names,
    fetch_required_params,
    iterate_existing_trials,
)
from tunad.cli._terminal import print_stderr
from tunad.exceptions import UpdateFinishedTrialError
from tunad.v1 import tunad_pb2 as pb

_OUTCOME_NAMES = {
    pb.RECORD_OUTCOME_FINISHED: "finished",
    pb.RECORD_OUTCOME_ADDED: "historic",
    pb.RECORD_OUTCOME_AMENDED: "amended",
    pb.RECORD_OUTCOME_UNCHANGED: "unchanged",
}
# Without tokens, a row within this relative distance of a trial's point identifies that trial.
_PARAM_RELATIVE_TOLERANCE = 0.02
# The transaction for this many rows can outlast the default deadline of a call.
_LARGE_ROW_COUNT = 10_000
_LARGE_TIMEOUT_SECONDS = 600.0


def upload_sheet(
    connection: Connection, study: pb.Study, path: str, decimal: str | None, *, amend: bool
) -> dict[str, int]:
    """Return the number of rows with each outcome. `path` is "-" for standard input."""
    file_name = "standard input" if path == "-" else path
    params = fetch_required_params(connection, study)
    matcher = ColumnMatcher(study, list(params), fetch_constraint_names(connection, study))
    content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    try:
        reader = SheetReader(content.decode("utf-8-sig"), study, params, matcher, decimal)
        parsed_rows = map(reader.parse_row, reader.rows)
        rows = list(filter(None, track_progress(parsed_rows, file_name, len(reader.rows), "rows")))
        has_tokens = reader.has_metadata(TOKEN_TITLE)
        has_study_numbers = has_tokens or _has_study_numbers(connection, study, rows)
    except UnicodeDecodeError as error:
        line_number = content.count(b"\n", 0, error.start) + 1
        message = f"{file_name}, line {line_number}: not UTF-8 text; save it as CSV in UTF-8"
        raise FormatError(message) from None
    except ValueError as error:
        separator = ", " if str(error).startswith("line ") else ": "
        raise FormatError(f"{file_name}{separator}{error}") from None

    results = (_build_result(row, study, file_name, has_study_numbers, has_tokens) for row in rows)
    response = _send_results(connection, study, rows, results, file_name, amend)
    for warning in reader.range_warnings.values():
        print_stderr(f"warning: {file_name}, {warning}")
    if reader.attr_names:
        print_stderr(f"columns read as user attributes: {', '.join(reader.attr_names)}")
    outcome_counts = Counter(response.outcomes)
    counts = {name: outcome_counts[outcome] for outcome, name in _OUTCOME_NAMES.items()}
    return counts | {"skipped": reader.skipped_count}


def _get_trial_number(row: SheetRow) -> int | None:
    number = parse_integer(row.trial_label or "")
    return number if number is not None and 0 <= number < _codec.IDS_PER_STUDY else None


def _has_study_numbers(connection: Connection, study: pb.Study, rows: list[SheetRow]) -> bool:
    """Decide whether a `trial` column without tokens has this study's numbers or the user's."""
    labelled_rows = [(row, _get_trial_number(row)) for row in rows if row.trial_label]
    numbers = {number for _, number in labelled_rows if number is not None}
    if not numbers or min(numbers) >= study.progress.trials:
        return False
    trials = {
        trial.number: trial
        for trial in iterate_existing_trials(connection, study, min(numbers))
        if trial.number in numbers and not trial.historic
    }
    pairs = [(row, trials[number]) for row, number in labelled_rows if number in trials]
    match_count = sum(_has_similar_params(row, trial) for row, trial in pairs)
    if 2 * match_count >= len(labelled_rows):
        return True
    if len(pairs) == len(labelled_rows) and (
        match_count or all(trial.state == pb.TRIAL_STATE_RUNNING for _, trial in pairs)
    ):
        raise ValueError(
            f"the column {TRIAL_TITLE!r} is ambiguous: it names trials of this study, but with "
            "other parameters. Rename it if the rows are history; otherwise use a sheet from "
            "`tunad ask -o`, or leave the parameter cells empty"
        )
    return False


def _has_similar_params(row: SheetRow, trial: pb.Trial) -> bool:
    result, proposed = pb.Result.FromString(row.serialized_result), get_params(trial)
    return all(
        math.isclose(value, proposed[name], rel_tol=_PARAM_RELATIVE_TOLERANCE)
        if isinstance(value, float) and isinstance(proposed.get(name), float)
        else value == proposed.get(name)
        for name, value in _codec.decode_values(result.params).items()
    )


def _build_result(
    row: SheetRow, study: pb.Study, file_name: str, has_study_numbers: bool, has_tokens: bool
) -> pb.Result:
    """Set `trial_id` if the row names one of the study's trials. Any other row is history."""
    result, number = pb.Result.FromString(row.serialized_result), _get_trial_number(row)
    if (
        has_study_numbers
        and number is not None
        and result.HasField("trial_start_time") == has_tokens
    ):
        result.trial_id = study.id * _codec.IDS_PER_STUDY + number
        result.self_contained = not row.missing_params
    elif row.missing_params:
        raise FormatError(
            f"{file_name}, line {row.line_number}, column {row.missing_params[0]!r}: a row that is "
            "not one of the study's trials needs every parameter"
        )
    elif row.trial_label:
        attrs = _codec.decode_attrs(result.user_attrs_json) | {TRIAL_TITLE: row.trial_label}
        result.user_attrs_json = _codec.encode_attrs(attrs)
    return result


def _send_results(
    connection: Connection,
    study: pb.Study,
    rows: list[SheetRow],
    results: Iterable[pb.Result],
    file_name: str,
    amend: bool,
) -> pb.RecordResultsResponse:
    """`results` has one item for each of `rows`."""
    upload_id, sent_count = _codec.generate_request_id(), 0
    response = pb.RecordResultsResponse()
    results = track_progress(results, "sending", len(rows), "rows")
    for part_index, part in enumerate(split_into_batches(results, pb.Result.ByteSize)):
        sent_count += len(part)
        request = pb.RecordResultsRequest(
            study_id=study.id,
            results=part,
            amend=amend,
            upload_id=upload_id,
            part_index=part_index,
            more=sent_count < len(rows),
        )
        is_slow = len(rows) >= _LARGE_ROW_COUNT and not request.more
        if is_slow:
            print_stderr(f"storing {len(rows):,} rows")
        try:
            response = connection.record_results(
                request, _LARGE_TIMEOUT_SECONDS if is_slow else None
            )
        except EXPECTED_ERRORS as error:
            status, message = describe_error(error)
            if not (match := re.match(r"results\[(\d+)\]: ", message)):
                raise
            location = f"{file_name}, line {rows[int(match[1])].line_number}"
            hint = " (--amend)" if isinstance(error, UpdateFinishedTrialError) else ""
            message = f"{location}: {message[match.end() :]}{hint}; nothing was stored"
            raise CommandError(message, status) from None
    return response
