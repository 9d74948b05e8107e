"""The trial statistics of the report, collected in one pass."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from tunad import _codec
from tunad._formats.trial_record import get_constraint_excess, is_feasible
from tunad.v1 import tunad_pb2 as pb

_MAX_CAUSE_LENGTH = 80
#: A constraint that holds is binding within this fraction of its median magnitude.
BINDING_TOLERANCE = 0.01


class Measurement(NamedTuple):
    number: int
    values: list[float]
    is_feasible: bool


@dataclass
class ConstraintCounts:
    violated: int
    binding: int
    slack: int


class TrialSummary:
    """Excluded trials are left out."""

    def __init__(self) -> None:
        #: The complete trials with finite values, in order of number.
        self.measurements: list[Measurement] = []
        self.failure_counts: Counter[str] = Counter()
        #: By parameter name: the parameters of the latest complete trial that uses it.
        self.latest_points: dict[str, Any] = {}
        self._constraint_values: defaultdict[str, list[float]] = defaultdict(list)

    def add(self, trial: pb.Trial) -> None:
        if trial.excluded or trial.state < pb.TRIAL_STATE_COMPLETE:
            return
        excess = get_constraint_excess(trial)
        for name in trial.constraints:
            self._constraint_values[name].append(excess[name])
        if trial.state == pb.TRIAL_STATE_FAILED:
            message = trial.failure_message.partition("\n")[0][:_MAX_CAUSE_LENGTH]
            kind = _codec.FAILURE_FROM_PROTO[trial.failure]
            self.failure_counts[f"{kind}: {message}" if message else str(kind)] += 1
        elif trial.state == pb.TRIAL_STATE_COMPLETE and all(map(math.isfinite, trial.values)):
            self.measurements.append(Measurement(trial.number, trial.values[:], is_feasible(trial)))
            self.latest_points.update(dict.fromkeys(trial.params, trial.params))

    def count_constraint_outcomes(self) -> dict[str, ConstraintCounts]:
        counts = {}
        for name, values in sorted(self._constraint_values.items()):
            magnitudes = sorted(abs(value) for value in values if math.isfinite(value)) or [0.0]
            tolerance = BINDING_TOLERANCE * magnitudes[len(magnitudes) // 2]
            violated = sum(value > 0 for value in values)
            binding = sum(-tolerance <= value <= 0 for value in values)
            counts[name] = ConstraintCounts(violated, binding, len(values) - violated - binding)
        return counts
