"""Exceptions that both Optuna's code and tunad's code catch."""

from __future__ import annotations

from collections.abc import Callable
from typing import ParamSpec, TypeVar

import optuna

from tunad import exceptions

P = ParamSpec("P")
T = TypeVar("T")


class DuplicatedStudyError(exceptions.DuplicatedStudyError, optuna.exceptions.DuplicatedStudyError):
    pass


class UpdateFinishedTrialError(
    exceptions.UpdateFinishedTrialError, optuna.exceptions.UpdateFinishedTrialError
):
    pass


class StorageInternalError(exceptions.StorageInternalError, optuna.exceptions.StorageInternalError):
    pass


class StorageUnavailableError(exceptions.StorageUnavailableError, StorageInternalError):
    pass


_SHARED_CLASSES: dict[type[Exception], type[Exception]] = {
    exceptions.DuplicatedStudyError: DuplicatedStudyError,
    exceptions.UpdateFinishedTrialError: UpdateFinishedTrialError,
    exceptions.StorageInternalError: StorageInternalError,
    exceptions.StorageUnavailableError: StorageUnavailableError,
}


def call_translating_errors(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Call `function`, and re-raise tunad's exceptions as this module's subclasses."""
    try:
        return function(*args, **kwargs)
    except tuple(_SHARED_CLASSES) as error:
        translated = _SHARED_CLASSES.get(type(error), type(error))(*error.args)
        vars(translated).update(vars(error))
        raise translated from error.__cause__
