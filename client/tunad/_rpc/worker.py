"""The worker policy that `Study.optimize` and `tunad run` share: leases and result delivery.

| The service responds                     | The worker                                          |
|------------------------------------------|-----------------------------------------------------|
| trial not found (restored backup)        | resends the result self-contained, as a new trial   |
| study not found (replaced database)      | raises KeyError                                     |
| trial finished with another result       | logs the values and continues                       |
| invalid result                           | stores an interrupted trial that records the values |
| study paused                             | says so, and asks again until it is resumed         |
| nothing, until the retry timeout         | raises StorageUnavailableError with `untold`        |
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from tunad import _codec
from tunad._rpc.connection import Connection
from tunad._rpc.errors import get_reason
from tunad._rpc.heartbeat import Heartbeat
from tunad._rpc.write_buffer import TrialWriteBuffer
from tunad.exceptions import StorageUnavailableError, StudyPausedError, UpdateFinishedTrialError
from tunad.logging import get_logger
from tunad.v1 import tunad_pb2 as pb

T = TypeVar("T")

_logger = get_logger(__name__)

_PAUSE_POLL_SECONDS = 1.0
_STOP_DESCRIPTIONS = {
    pb.STOP_REASON_MAX_TRIALS: "has reached its max_trials",
    pb.STOP_REASON_GRID: "has exhausted its grid",
    pb.STOP_REASON_STAGNATION: "has reached its max_stagnation_trials without an improvement",
}
_MAX_FAILURE_MESSAGE_LENGTH = 1000
_REJECTION_REASONS = (pb.REASON_INVALID, pb.REASON_LIMIT)
# Removed from a rejected result one group at a time, until the service accepts the rest.
_DISPENSABLE_FIELDS = (
    (),
    ("constraints", "constraint_vector"),
    ("reports", "user_attrs_json", "system_attrs_json"),
    ("values",),
    ("params", "space", "self_contained"),
)


class TellOutcome(NamedTuple):
    response: pb.TellResponse
    #: The error with which the service rejected the original result, if it was invalid.
    rejection: ValueError | None = None


class Worker:
    """Renews leases inside a `with` block, and delivers results. Thread-safe.

    with Worker(connection, lease_seconds) as worker:
        worker.hold_lease(trial)
        ...
        worker.tell(trial, request)
    """

    def __init__(self, connection: Connection, lease_seconds: float) -> None:
        self._connection = connection
        self._heartbeat = Heartbeat(connection, lease_seconds)

    def __enter__(self) -> Worker:
        self._heartbeat.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._heartbeat.stop()

    def hold_lease(self, trial: pb.Trial, buffer: TrialWriteBuffer | None = None) -> None:
        """Renew the trial's lease until it is told. Heartbeats carry the writes in `buffer`."""
        self._heartbeat.add_trial(trial, buffer)

    def release_lease(self, trial: pb.Trial) -> None:
        self._heartbeat.remove_trial(trial)

    def tell(
        self, trial: pb.Trial, request: pb.TellRequest, retry_timeout: float | None = None
    ) -> TellOutcome:
        """Call `deliver_result` for `trial`, as Ask returned it, and release its lease."""
        result = request.results[0]
        result.trial_id, result.trial_start_time = trial.id, trial.start_time
        try:
            return deliver_result(self._connection, request, trial, retry_timeout)
        finally:
            self._heartbeat.remove_trial(trial)


def format_stop_reason(study_name: str, reason: pb.StopReason) -> str:
    return f"study {study_name!r} {_STOP_DESCRIPTIONS.get(reason, 'is exhausted')}"


def call_when_resumed(
    ask: Callable[[], T], wait: Callable[[float], bool], log: Callable[[str], None]
) -> T | None:
    """Retry `ask` while the study is paused. Return None if `wait(seconds)` returns True."""
    is_waiting = False
    while True:
        try:
            response = ask()
        except StudyPausedError as error:
            if not is_waiting:
                log(f"waiting: {error}")
            is_waiting = True
        else:
            if is_waiting:
                log("the study is no longer paused")
            return response
        if wait(_PAUSE_POLL_SECONDS):
            return None


def deliver_result(
    connection: Connection,
    request: pb.TellRequest,
    trial: pb.Trial | None = None,
    retry_timeout: float | None = None,
) -> TellOutcome:
    """Finish a trial with the single result in `request`, even if the service rejects it.

    `trial` is the trial as Ask returned it. A self-contained result does not need it. `request` is
    updated to what was last sent.
    """
    try:
        return TellOutcome(send_results(connection, request, (trial,), retry_timeout))
    except UpdateFinishedTrialError:
        return TellOutcome(_fetch_stored_result(connection, request.results[0]))
    except ValueError as error:
        if get_reason(error) not in _REJECTION_REASONS:
            raise
        rejection = error
    request.ClearField("next")
    result = request.results[0]
    # The point is not the cause, so the failure must not steer the sampler.
    mark_failed(result, f"the result {list(result.values)} was rejected: {rejection}")
    result.failure = pb.FAILURE_INTERRUPTED
    for fields in _DISPENSABLE_FIELDS:
        for field in fields:
            result.ClearField(field)
        try:
            response = send_results(connection, request, (trial,), retry_timeout)
        except ValueError as error:
            if get_reason(error) not in _REJECTION_REASONS:
                raise
        else:
            return TellOutcome(response, rejection)
    raise rejection


def send_results(
    connection: Connection,
    request: pb.TellRequest,
    trials: Sequence[pb.Trial | None] = (),
    retry_timeout: float | None = None,
) -> pb.TellResponse:
    """Send a Tell. If a restored database lacks a trial, store its result as a new trial.

    `trials` has the trial of each result as Ask returned it, or None where that is unknown.
    """
    try:
        try:
            response = connection.tell(request, retry_timeout)
        except KeyError as error:
            if get_reason(error) != pb.REASON_TRIAL_NOT_FOUND or not any(trials):
                raise
            _prepare_results(request, trials)
            response = connection.tell(request, retry_timeout)
    except StorageUnavailableError as error:
        if error.untold:
            # The database may be restored before the caller sends these again.
            _prepare_results(error.untold, trials)
        raise
    # A slice is much faster than protobuf's iterator, and this runs for every trial.
    for receipt in response.receipts[:]:
        if receipt.warnings:
            number = receipt.trial_id % _codec.IDS_PER_STUDY
            _logger.warning("Trial %d: %s", number, "; ".join(receipt.warnings))
    return response


def prepare_result(result: pb.Result, trial: pb.Trial) -> None:
    """Make `result` self-contained, so that the service can store it without `trial`."""
    result.trial_id, result.trial_start_time = trial.id, trial.start_time
    result.self_contained = True
    if not result.HasField("space"):
        space, params = _codec.decode_point(trial)
        result.space.CopyFrom(space.message)
        for name, value in params.items():
            if name not in result.params:
                _codec.encode_value(value, result.params[name])
    if trial.user_attrs_json:
        result.user_attrs_json = _codec.encode_attrs(
            _codec.decode_attrs(trial.user_attrs_json) | _codec.decode_attrs(result.user_attrs_json)
        )


def mark_failed(result: pb.Result, message: str) -> None:
    """Turn `result` into a failure with this message. Evaluated values stay on record."""
    result.state = pb.TRIAL_STATE_FAILED
    # An exception message may contain lone surrogates, for example from a file name.
    encodable = message[:_MAX_FAILURE_MESSAGE_LENGTH].encode(errors="backslashreplace").decode()
    result.failure_message = encodable.replace("\0", "\\0")


def _prepare_results(request: pb.TellRequest, trials: Sequence[pb.Trial | None]) -> None:
    for result, trial in zip(request.results, trials, strict=False):
        if trial is not None:
            prepare_result(result, trial)


def _fetch_stored_result(connection: Connection, result: pb.Result) -> pb.TellResponse:
    stored = connection.get_trial(pb.GetTrialRequest(trial_id=result.trial_id))
    _logger.warning(
        "Trial %d was finished by another client, so its values %s are not stored.",
        stored.number,
        list(result.values),
    )
    receipt = pb.Receipt(
        trial_id=stored.id, state=stored.state, failure=stored.failure, trial=stored
    )
    return pb.TellResponse(receipts=[receipt])
