from __future__ import annotations

import functools
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from tunad._types.direction import StudyDirection, get_single_direction
from tunad.study._optuna_interop import export_directions
from tunad.trial import FrozenTrial


@functools.total_ordering
class StudySummary:
    """A study's metadata and best trial. Summaries sort in order of creation."""

    def __init__(
        self,
        study_name: str,
        direction: StudyDirection | None,
        best_trial: FrozenTrial | None,
        user_attrs: dict[str, Any],
        n_trials: int,
        datetime_start: datetime | None,
        study_id: int,
        *,
        directions: Sequence[StudyDirection] | None = None,
    ) -> None:
        if (direction is None) == (directions is None):
            raise ValueError("give either direction or directions")
        self.study_name = study_name
        self._directions = list(directions or ()) if direction is None else [direction]
        self.best_trial = best_trial
        self.user_attrs = user_attrs
        self.n_trials = n_trials
        self.datetime_start = datetime_start
        self._study_id = study_id

    @property
    def direction(self) -> StudyDirection:
        return get_single_direction(export_directions(self._directions))

    @property
    def directions(self) -> Sequence[StudyDirection]:
        return export_directions(self._directions)

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if isinstance(other, StudySummary) else NotImplemented

    def __lt__(self, other: StudySummary) -> bool:
        if not isinstance(other, StudySummary):
            return NotImplemented
        return self._study_id < other._study_id
