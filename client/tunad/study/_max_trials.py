from __future__ import annotations

from collections.abc import Container
from typing import TYPE_CHECKING

from tunad._context import get_context
from tunad.trial import FrozenTrial, TrialState

if TYPE_CHECKING:
    from tunad.study import Study


class MaxTrialsCallback:
    """Stops `optimize` once the study has `n_trials` trials in these states, or in any for None.

    Trials that other workers have started still finish. `create_study(max_trials=...)` is exact.
    """

    def __init__(
        self, n_trials: int, states: Container[TrialState] | None = (TrialState.COMPLETE,)
    ) -> None:
        self._n_trials = n_trials
        self._states = states

    def __call__(self, study: Study, trial: FrozenTrial) -> None:
        progress = get_context(study).fetch_study().progress
        counts = {
            TrialState.WAITING: progress.waiting,
            TrialState.RUNNING: progress.running,
            TrialState.COMPLETE: progress.complete,
            TrialState.PRUNED: progress.pruned,
            TrialState.FAIL: progress.failed,
        }
        states = counts if self._states is None else self._states
        if sum(count for state, count in counts.items() if state in states) >= self._n_trials:
            study.stop()
