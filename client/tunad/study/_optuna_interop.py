"""Support that lets Optuna's functions read a `tunad.Study` with no conversion.

They compare directions with `is`, check distributions with `isinstance`, and filter trials with
Optuna's `TrialState`. Nothing here imports Optuna until a direction is read.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Container, Iterable

from tunad._optuna_loader import find_optuna_class
from tunad._types import FrozenTrial, StudyDirection, TrialState
from tunad.distributions import DISTRIBUTION_CLASSES


@functools.cache
def get_direction_class() -> type[StudyDirection]:
    """Return the public `StudyDirection`, which is Optuna's own class if Optuna is installed."""
    return find_optuna_class("study", "StudyDirection") or StudyDirection


def export_directions(directions: Iterable[StudyDirection]) -> list[StudyDirection]:
    return list(map(get_direction_class(), directions))


def register_distribution_classes() -> None:
    """Make tunad's distributions virtual subclasses of Optuna's, once Optuna is imported."""
    if sys.modules.get("optuna") is not None:
        _register_distribution_classes()


@functools.cache
def _register_distribution_classes() -> None:
    for cls in DISTRIBUTION_CLASSES:
        find_optuna_class("distributions", cls.__name__).register(cls)


def filter_by_state(
    trials: list[FrozenTrial], states: Container[TrialState] | None
) -> list[FrozenTrial]:
    """Return the trials whose state equals one of `states`, of either library."""
    if states is None:
        return trials
    if isinstance(states, Iterable) and not all(isinstance(s, TrialState) for s in states):
        # An `ExcludedTrialState` must be the left operand for its `__eq__` to apply.
        return [trial for trial in trials if any(trial.state == state for state in states)]
    members = {state for state in TrialState if state in states}
    return [trial for trial in trials if trial.state in members]
