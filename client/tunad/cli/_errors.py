"""Exit statuses, and the errors that are reported without a traceback."""

from __future__ import annotations

import enum

from tunad._formats.source import FormatError
from tunad._rpc.errors import get_reason
from tunad.exceptions import OptunaError, StorageUnavailableError
from tunad.v1 import tunad_pb2 as pb


class ExitStatus(enum.IntEnum):
    FAILED = 1
    USAGE = 2
    NOT_FOUND = 3
    CONFLICT = 4
    UNAVAILABLE = 5
    NO_RESULT = 6
    # 128 + SIGINT and 128 + SIGPIPE, as a shell reports them.
    INTERRUPTED = 130
    BROKEN_PIPE = 141


class CommandError(Exception):
    def __init__(self, message: str, status: ExitStatus = ExitStatus.FAILED) -> None:
        super().__init__(message)
        self.status = status


EXPECTED_ERRORS = (
    CommandError,
    FormatError,
    OptunaError,
    ValueError,
    KeyError,
    OSError,
    ImportError,
)

_STATUS_BY_REASON = {
    pb.REASON_STUDY_NOT_FOUND: ExitStatus.NOT_FOUND,
    pb.REASON_TRIAL_NOT_FOUND: ExitStatus.NOT_FOUND,
    pb.REASON_STUDY_EXISTS: ExitStatus.CONFLICT,
    pb.REASON_STUDY_MISMATCH: ExitStatus.CONFLICT,
    pb.REASON_TRIAL_FINISHED: ExitStatus.CONFLICT,
    pb.REASON_PAUSED: ExitStatus.UNAVAILABLE,
    pb.REASON_TRIAL_STATE: ExitStatus.CONFLICT,
}


def describe_error(error: Exception) -> tuple[ExitStatus, str]:
    """Return the exit status and the message for one of `EXPECTED_ERRORS`."""
    if isinstance(error, CommandError):
        return error.status, str(error)
    if isinstance(error, StorageUnavailableError):
        return ExitStatus.UNAVAILABLE, str(error)
    if isinstance(error, OSError) and error.filename is not None:
        return ExitStatus.FAILED, f"{error.filename}: {error.strerror}"
    # str() of a KeyError quotes its message.
    message = error.args[0] if isinstance(error, KeyError) and error.args else error
    return _STATUS_BY_REASON.get(get_reason(error), ExitStatus.FAILED), str(message)
