"""Optuna's exception types, and tunad's additions.

An error that comes from the service also has `reason`, a value of the protocol's `Reason` enum.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tunad.v1.tunad_pb2 import TellRequest


class OptunaError(Exception):
    """The base of this module's errors."""


class TrialPruned(OptunaError):
    """Raise this in an objective to end its trial as pruned."""


class CLIUsageError(OptunaError):
    """A command received invalid arguments."""


class StorageInternalError(OptunaError):
    """The service failed."""


class StorageUnavailableError(StorageInternalError):
    """The server or the database was unavailable for longer than the retry timeout."""

    #: The results that may not have been stored. `Study.retell` sends them again.
    untold: TellRequest | None = None


class DuplicatedStudyError(OptunaError):
    """A study of that name exists."""


class UpdateFinishedTrialError(OptunaError, RuntimeError):
    """A finished trial cannot change."""


class StudyExhaustedError(OptunaError):
    """No trial can start: `max_trials`, `max_stagnation_trials` or the grid's end is reached."""


class StudyPausedError(OptunaError):
    """No trial can start until the study is resumed."""


class ExperimentalWarning(Warning):
    """Never issued. Scripts name it in their warning filters."""
