"""RecordResults: stores a table of results, history and amendments in one transaction."""

import base64
import hashlib
import math
from collections import defaultdict
from collections.abc import Iterator

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain import limits
from tunad_server.domain.errors import (
    InvalidArgumentError,
    LimitExceededError,
    ServiceError,
    TrialFinishedError,
    TrialNotFoundError,
    TrialStateError,
    format_value,
)
from tunad_server.domain.trial import IDS_PER_STUDY, RUNNING, Trial
from tunad_server.handlers.tell import build_finished_trial, validate_result
from tunad_server.handlers.trial_updates import build_rolled_back_error, build_state_error
from tunad_server.study.state import StudyState

_ROW_ERRORS = (InvalidArgumentError, LimitExceededError, TrialFinishedError, TrialStateError)
# A parameter this close to the proposed value is that value, rounded by a spreadsheet program.
_PARAM_RELATIVE_TOLERANCE = 1e-9

_Change = tuple[pb.RecordOutcome, Trial]


def record_results(study: StudyState, request: pb.RecordResultsRequest) -> pb.RecordResultsResponse:
    limits.check_request_id(request.upload_id)
    limits.BATCH.check(len(request.results), "results")
    if (request.more or request.part_index) and not request.upload_id:
        raise InvalidArgumentError("upload_id: required when the results are sent in parts")
    limits.UPLOAD_PARTS.check(request.part_index + 1, "part_index")
    if request.more:
        _stage_part(study, request)
        return pb.RecordResultsResponse()

    now, vector_length = study.storage.now(), study.constraint_vector_length
    try:
        changes = _validate_results(study, _iter_results(study, request), request.amend, now)
    except ServiceError:
        study.constraint_vector_length = vector_length
        raise
    _match_history(study, changes)

    response, originals = pb.RecordResultsResponse(), []
    for outcome, trial in changes:
        if outcome != pb.RECORD_OUTCOME_UNCHANGED:
            if outcome != pb.RECORD_OUTCOME_FINISHED or trial.late == pb.LATE_NEW_TRIAL:
                trial.number = len(study.index.states)
            study.put_trial(trial, now)
        if outcome == pb.RECORD_OUTCOME_AMENDED and trial.amendment_of is not None:
            originals.append(study.get_trial(study.first_trial_id + trial.amendment_of).copy())
            originals[-1].excluded = True
        response.outcomes.append(outcome)
        response.trial_ids.append(study.first_trial_id + trial.number)
    if originals:
        study.replace_finished_trials(originals)
    return response


def _stage_part(study: StudyState, request: pb.RecordResultsRequest) -> None:
    """Keep the part as an idempotency record, which any replica can read and which expires."""
    key = f"{request.upload_id}/{request.part_index}"
    if study.get_idempotency_record(key) is None:
        study.changes.idempotency_records[key] = base64.b64encode(
            request.SerializeToString()
        ).decode()


def _iter_results(study: StudyState, request: pb.RecordResultsRequest) -> Iterator[pb.Result]:
    byte_count = 0
    for part_index in range(request.part_index):
        record = study.get_idempotency_record(f"{request.upload_id}/{part_index}")
        if record is None:
            raise InvalidArgumentError(f"part {part_index} of this upload is missing or expired")
        serialized = base64.b64decode(record)
        byte_count += len(serialized)
        limits.UPLOAD_BYTES.check(byte_count, "results")
        yield from pb.RecordResultsRequest.FromString(serialized).results
    yield from request.results


def _validate_results(
    study: StudyState, results: Iterator[pb.Result], amend: bool, now: int
) -> list[_Change]:
    changes: list[_Change] = []
    named_numbers: set[int] = set()
    for index, result in enumerate(results):
        limits.UPLOAD_RESULTS.check(index + 1, "results")
        try:
            stored = _find_latest_version(study, result)
            if stored is None:
                attempt = Trial(0, RUNNING, start_time=now, historic=True)
                changes.append(
                    (pb.RECORD_OUTCOME_ADDED, build_finished_trial(study, attempt, result, now))
                )
                continue
            if stored.number in named_numbers:
                raise InvalidArgumentError(f"trial {stored.number} is listed twice")
            named_numbers.add(stored.number)
            changes.append(_validate_change(study, stored, result, amend, now))
        except _ROW_ERRORS as error:
            raise type(error)(f"results[{index}]: {error}") from None
    limits.TRIALS.check(len(study.index.states) + len(changes), "results")
    return changes


def _find_latest_version(study: StudyState, result: pb.Result) -> Trial | None:
    """Follow the named trial to its late result and its amendments. Return None for history."""
    if result.failure in (pb.FAILURE_LOST, pb.FAILURE_CANCELLED) or result.retry:
        raise InvalidArgumentError(
            "failure: must be error, infeasible or interrupted, with no retry"
        )
    if not result.trial_id:
        return None
    if result.trial_id // IDS_PER_STUDY != study.id:
        raise TrialNotFoundError(result.trial_id, "in this study")
    trial = study.find_issued_trial(result)
    if trial is None:
        if result.self_contained:
            return None
        raise build_rolled_back_error(result)
    number = study.index.late_result_numbers.get(trial.number, trial.number)
    while number in study.index.amendment_numbers:
        number = study.index.amendment_numbers[number]
    return trial if number == trial.number else study.get_trial(study.first_trial_id + number)


def _validate_change(
    study: StudyState, stored: Trial, result: pb.Result, amend: bool, now: int
) -> _Change:
    if stored.state <= RUNNING or stored.is_revoked:
        warnings: list[str] = []
        trial, is_new = validate_result(study, result, now, warnings)
        if warnings:
            raise InvalidArgumentError(warnings[0])
        if not is_new:
            return pb.RECORD_OUTCOME_UNCHANGED, trial
        _restore_rounded_params(trial, stored)
        return pb.RECORD_OUTCOME_FINISHED, trial

    amendment = _build_amendment(study, stored, result, now)
    key = _compute_content_key(amendment)
    if amend:
        if key != _compute_content_key(stored) or amendment.user_attrs != stored.user_attrs:
            return pb.RECORD_OUTCOME_AMENDED, amendment
        return pb.RECORD_OUTCOME_UNCHANGED, stored
    version = stored
    while key != _compute_content_key(version):
        # A table may still show a value that has since been amended.
        if version.amendment_of is None:
            raise build_state_error(stored, _describe_conflict(amendment, stored))
        version = study.get_trial(study.first_trial_id + version.amendment_of)
        key = _compute_content_key(_build_amendment(study, version, result, now))
    return pb.RECORD_OUTCOME_UNCHANGED, stored


def _build_amendment(study: StudyState, original: Trial, result: pb.Result, now: int) -> Trial:
    """Apply `result` to a copy of `original`. What `result` omits keeps its stored value."""
    attempt = Trial(
        0,
        RUNNING,
        original.space,
        original.params,
        start_time=original.start_time,
        constraints=original.constraints,
        reports=original.reports,
        user_attrs=original.user_attrs,
        system_attrs=original.system_attrs,
        historic=original.historic,
        amendment_of=original.number,
    )
    if not (result.values or result.state or result.failure):
        completed = pb.Result(
            values=original.values, state=original.state, failure=original.failure
        )
        if original.failure == pb.FAILURE_INFEASIBLE:
            completed.Clear()
        completed.MergeFrom(result)
        result = completed
    amendment = build_finished_trial(study, attempt, result, now)
    _restore_rounded_params(amendment, original)
    return amendment


def _restore_rounded_params(trial: Trial, original: Trial) -> None:
    original_params = original.get_params()
    trial.params = [
        proposed
        if isinstance(value, float)
        and isinstance(proposed := original_params.get(name), float)
        and math.isclose(value, proposed, rel_tol=_PARAM_RELATIVE_TOLERANCE)
        else value
        for name, value in trial.get_params().items()
    ]


def _match_history(study: StudyState, changes: list[_Change]) -> None:
    """Replace each historic trial that is already stored with the stored one.

    Each stored trial matches one row, so replicates within a table are all kept.
    """
    indices_by_key = defaultdict(list)
    named_numbers = set()
    for index, (outcome, trial) in reversed(list(enumerate(changes))):
        if outcome == pb.RECORD_OUTCOME_ADDED:
            indices_by_key[_compute_content_key(trial)].append(index)
        elif outcome == pb.RECORD_OUTCOME_UNCHANGED:
            named_numbers.add(trial.number)
    for stored in study.iter_trials_after_revision(0) if indices_by_key else ():
        is_candidate = stored.state > RUNNING and stored.number not in named_numbers
        if is_candidate and (indices := indices_by_key.get(_compute_content_key(stored))):
            changes[indices.pop()] = pb.RECORD_OUTCOME_UNCHANGED, stored


def _format_content(trial: Trial) -> list[tuple[str, object]]:
    """List the point and the result, at the 15 digits that spreadsheet programs keep."""
    items = (
        *sorted(trial.get_params().items()),
        *(trial.constraints or {}).items(),
        *((f"objective {index}", value) for index, value in enumerate(trial.values)),
        ("state", trial.state_label),
        ("failure", pb.Failure.Name(trial.failure)),
    )
    return [
        (name, f"{value + 0.0:.15g}" if isinstance(value, float) else value)
        for name, value in items
    ]


def _compute_content_key(trial: Trial) -> bytes:
    return hashlib.blake2b(repr(_format_content(trial)).encode(), digest_size=16).digest()


def _describe_conflict(trial: Trial, stored: Trial) -> str:
    new, old = dict(_format_content(trial)), dict(_format_content(stored))
    name = next((name for name in new | old if new.get(name) != old.get(name)), "state")
    return (
        f"{format_value(name)} is stored as {format_value(old.get(name))}; amend it to replace that"
    )
