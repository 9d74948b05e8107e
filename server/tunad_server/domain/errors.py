"""The errors that the service responds with: one class for each `Reason` of the proto."""

from tunad.v1 import tunad_pb2 as pb

# A gRPC trailer, which carries the message, is limited to a few kilobytes.
_MAX_VALUE_LENGTH = 200


class ServiceError(Exception):
    """A rejected request. The message names the cause and, where there is one, the fix."""

    reason: pb.Reason

    @property
    def message(self) -> str:
        return str(self)


class InvalidArgumentError(ServiceError):
    reason = pb.REASON_INVALID


class LimitExceededError(ServiceError):
    reason = pb.REASON_LIMIT


class StudyNotFoundError(ServiceError):
    """The arguments are the study's id or name and, optionally, the field that has the name."""

    reason = pb.REASON_STUDY_NOT_FOUND

    def __str__(self) -> str:
        reference, *field = self.args
        if isinstance(reference, str):
            return ": ".join([*field, f"there is no study named {format_value(reference)}"])
        return f"there is no study with id {reference}"


class TrialNotFoundError(ServiceError):
    """The arguments are the trial's id and, optionally, an explanation."""

    reason = pb.REASON_TRIAL_NOT_FOUND

    def __str__(self) -> str:
        return " ".join(["there is no trial with id", *map(str, self.args)])


class StudyExistsError(ServiceError):
    reason = pb.REASON_STUDY_EXISTS


class StudyMismatchError(ServiceError):
    reason = pb.REASON_STUDY_MISMATCH


class OptunaStudyError(ServiceError):
    reason = pb.REASON_OPTUNA_STUDY


class TrialFinishedError(ServiceError):
    reason = pb.REASON_TRIAL_FINISHED


class TrialStateError(ServiceError):
    reason = pb.REASON_TRIAL_STATE


class BusyError(ServiceError):
    reason = pb.REASON_BUSY


class StorageUnavailableError(ServiceError):
    reason = pb.REASON_STORAGE_UNAVAILABLE


class StudyPausedError(ServiceError):
    reason = pb.REASON_PAUSED


class UnauthenticatedError(ServiceError):
    reason = pb.REASON_UNAUTHENTICATED


class InternalError(ServiceError):
    reason = pb.REASON_INTERNAL


class StorageError(InternalError):
    """A permanent database error, such as a missing privilege. A retry would fail too."""


def format_value(value: object) -> str:
    """Return the truncated `repr` of a user's value, for use in an error message."""
    text = repr(value)
    return text if len(text) <= _MAX_VALUE_LENGTH else f"{text[:_MAX_VALUE_LENGTH]}…"
