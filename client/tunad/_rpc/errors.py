"""The mapping from the protocol's error reasons to exceptions."""

from __future__ import annotations

from tunad import exceptions
from tunad.v1 import tunad_pb2 as pb

_EXCEPTION_TYPES: dict[int, type[Exception]] = {
    pb.REASON_INVALID: ValueError,
    pb.REASON_LIMIT: ValueError,
    pb.REASON_STUDY_NOT_FOUND: KeyError,
    pb.REASON_TRIAL_NOT_FOUND: KeyError,
    pb.REASON_STUDY_EXISTS: exceptions.DuplicatedStudyError,
    pb.REASON_STUDY_MISMATCH: ValueError,
    pb.REASON_OPTUNA_STUDY: ValueError,
    pb.REASON_TRIAL_FINISHED: exceptions.UpdateFinishedTrialError,
    pb.REASON_TRIAL_STATE: ValueError,
    pb.REASON_BUSY: exceptions.StorageUnavailableError,
    pb.REASON_STORAGE_UNAVAILABLE: exceptions.StorageUnavailableError,
    pb.REASON_PAUSED: exceptions.StudyPausedError,
    pb.REASON_UNAUTHENTICATED: PermissionError,
}


def build_error(reason: int, message: str) -> Exception:
    """Return the exception that Optuna raises in this situation, with a `reason` attribute."""
    error = _EXCEPTION_TYPES.get(reason, exceptions.StorageInternalError)(message)
    vars(error)["reason"] = reason
    return error


def get_reason(error: BaseException) -> pb.Reason:
    """Return the reason of a service error, or REASON_UNSPECIFIED for any other exception."""
    reason: pb.Reason = vars(error).get("reason", pb.REASON_UNSPECIFIED)
    return reason
