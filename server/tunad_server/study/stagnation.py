"""The count that `max_stagnation_trials` limits."""

import math
from collections.abc import Collection

from tunad_server import _core
from tunad_server.domain.trial import PRUNED, Trial


class StagnationCounter:
    """Counts the finished trials since the last improvement, in order of revision."""

    def __init__(self, history: _core.History) -> None:
        self.trial_count = 0
        self._history = history
        self._front_entry_count = 0
        self._min_violation = math.inf

    def add(self, trial: Trial, inequalities: Collection[float]) -> None:
        """Record the trial that was last added to the history."""
        if any(map(math.isnan, inequalities)):
            # Otherwise adding a constraint would end the study.
            return
        # The best value or the hypervolume improves exactly when a point enters the front.
        front_entry_count = self._history.count_front_entries()
        is_improvement = front_entry_count > self._front_entry_count
        self._front_entry_count = front_entry_count
        if not front_entry_count and trial.state != PRUNED:
            violation = sum(value for value in inequalities if value > 0)
            if 0 < violation < self._min_violation:
                self._min_violation, is_improvement = violation, True
        if not (trial.historic or trial.is_lost):
            self.trial_count = 0 if is_improvement else self.trial_count + 1
