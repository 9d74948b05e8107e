from __future__ import annotations

import enum

from tunad._optuna_loader import is_optuna_instance


class TrialState(enum.IntEnum):
    """The values match Optuna's, so that the two enums compare equal."""

    RUNNING = 0
    COMPLETE = 1
    PRUNED = 2
    FAIL = 3
    WAITING = 4

    def __str__(self) -> str:
        return f"TrialState.{self.name}"

    def is_finished(self) -> bool:
        return self not in (TrialState.RUNNING, TrialState.WAITING)


class ExcludedTrialState(enum.IntEnum):
    """The state of an excluded trial. It equals the `TrialState` of the same name.

    Optuna has no exclusion. Among Optuna's states it equals FAIL, so Optuna's code skips the trial.
    """

    COMPLETE = TrialState.COMPLETE.value
    PRUNED = TrialState.PRUNED.value
    FAIL = TrialState.FAIL.value

    def __eq__(self, other: object) -> bool:
        is_optuna_state = is_optuna_instance(other, "trial", "TrialState")
        return other == int(TrialState.FAIL if is_optuna_state else self)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(int(self))

    def __str__(self) -> str:
        return f"TrialState.{self.name}"

    def is_finished(self) -> bool:
        return True
