"""The intersection of the trials' search spaces, for samplers that sample parameters jointly."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from tunad._types import FrozenTrial, TrialState
from tunad._types.frozen_trial import get_shared_distributions
from tunad.distributions import BaseDistribution, as_distribution

if TYPE_CHECKING:
    from tunad.study import Study

__all__ = ["IntersectionSearchSpace", "intersection_search_space"]

_Space = dict[str, BaseDistribution]


def intersection_search_space(
    trials: Iterable[FrozenTrial], include_pruned: bool = False
) -> _Space:
    """Return the parameters with the same distribution in all complete trials, sorted by name."""
    return _copy_sorted(_intersect(None, trials, include_pruned))


class _State(NamedTuple):
    space: _Space | None
    read_count: int
    unfinished_numbers: list[int]
    #: Identifies the last trial that was read.
    last_start_time: datetime | None


class IntersectionSearchSpace:
    """An incremental `intersection_search_space` for one study."""

    def __init__(self, include_pruned: bool = False) -> None:
        self._include_pruned = include_pruned
        self._study_id: int | None = None
        self._state = _State(None, 0, [], None)

    def calculate(self, study: Study, use_cache: bool = False) -> _Space:
        if self._study_id not in (None, study._study_id):
            raise ValueError("an IntersectionSearchSpace cannot be used with a second study")
        self._study_id = study._study_id
        space, read_count, unfinished_numbers, last_start_time = self._state
        trials = study.get_trials(deepcopy=False)
        if len(trials) < read_count or _get_last_start_time(trials[:read_count]) != last_start_time:
            # The database was restored from a backup, so the trials that were read may be gone.
            space, read_count, unfinished_numbers = None, 0, []
        new_trials = [trials[number] for number in unfinished_numbers] + trials[read_count:]
        space = _intersect(space, new_trials, self._include_pruned)
        unfinished_numbers = [t.number for t in new_trials if not t.state.is_finished()]
        self._state = _State(space, len(trials), unfinished_numbers, _get_last_start_time(trials))
        return _copy_sorted(space)


def _get_last_start_time(trials: list[FrozenTrial]) -> datetime | None:
    return trials[-1].datetime_start if trials else None


def _intersect(
    space: _Space | None, trials: Iterable[FrozenTrial], include_pruned: bool
) -> _Space | None:
    states = (TrialState.COMPLETE, TrialState.PRUNED) if include_pruned else (TrialState.COMPLETE,)
    previous = None
    for trial in trials:
        # Trials with the same search space share one dictionary.
        if trial.state not in states or get_shared_distributions(trial) is previous:
            continue
        previous = other = get_shared_distributions(trial)
        space = other if space is None else {n: d for n, d in space.items() if other.get(n) == d}
    return space


def _copy_sorted(space: _Space | None) -> _Space:
    return (
        {name: as_distribution(space[name]).__copy__() for name in sorted(space)} if space else {}
    )
