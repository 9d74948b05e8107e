"""A cache of a study's trials, converted to Optuna's type."""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain, repeat
from typing import Any

from tunad.optuna.conversion import OptunaTrial
from tunad.trial import FrozenTrial


class ConvertedTrialCache:
    def __init__(self) -> None:
        # Replaced atomically and never mutated, so threads need no lock.
        self._snapshot: tuple[list[FrozenTrial], list[OptunaTrial]] = ([], [])

    def convert_trials(
        self, trials: list[FrozenTrial], convert_trial: Callable[[FrozenTrial], OptunaTrial]
    ) -> list[OptunaTrial]:
        """Convert the trials that are new objects since the previous call.

        The returned list is shared and must not be mutated.
        """
        sources, results = self._snapshot
        if trials is not sources:
            cached = chain(zip(sources, results, strict=True), repeat((None, None)))
            results = [
                result if trial is source and result is not None else convert_trial(trial)
                for trial, (source, result) in zip(trials, cached, strict=False)
            ]
            self._snapshot = trials, results
        return results

    def __reduce__(self) -> tuple[Any, ...]:
        return ConvertedTrialCache, ()
