"""A study's declared constraints on results, and the service's one feasibility rule."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain.errors import InvalidArgumentError, format_value
from tunad_server.domain.restrictions import Restrictions

if TYPE_CHECKING:
    from tunad_server.domain.trial import Trial

_NO_CONSTRAINTS: dict[str, float] = {}


class Interval(NamedTuple):
    """The values that satisfy a constraint. An absent bound is infinite."""

    low: float = -math.inf
    high: float = 0.0

    @staticmethod
    def from_message(name: str, bounds: pb.Bounds) -> Interval:
        fields = {field.name: value for field, value in bounds.ListFields()}
        if not all(map(math.isfinite, fields.values())):
            cause = "a bound must be a finite number"
        elif fields.keys() == {"equals", "tolerance"}:
            if bounds.tolerance >= 0:
                return Interval(bounds.equals - bounds.tolerance, bounds.equals + bounds.tolerance)
            cause = f"tolerance must be 0 or more, not {bounds.tolerance}"
        elif fields and fields.keys() <= {"min", "max"}:
            interval = Interval(fields.get("min", -math.inf), fields.get("max", math.inf))
            if interval.low <= interval.high:
                return interval
            cause = f"min ({bounds.min}) is above max ({bounds.max})"
        else:
            cause = f"give max, min, both, or equals with a tolerance; not {list(fields)}"
        raise InvalidArgumentError(f"constraint {format_value(name)}: {cause}")

    def to_inequalities(self, name: str, value: float) -> dict[str, float]:
        """Return one entry for each bound, which holds at 0 or less and is linear in `value`."""
        if self.high == math.inf:
            return {name: self.low - value}
        if self.low == -math.inf:
            return {name: value - self.high}
        return {name: value - self.high, f"{name}\0min": self.low - value}

    def to_measurement(self, inequality: float) -> float:
        """Invert the entry of `to_inequalities` that has the constraint's own name."""
        return self.low - inequality if self.high == math.inf else self.high + inequality

    @property
    def min_inequality(self) -> float | None:
        """The lowest value of that entry that satisfies both bounds, if there are two."""
        return self.low - self.high if math.isfinite(self.low - self.high) else None


DEFAULT_INTERVAL = Interval()


class ConstraintSet:
    """Trials store raw measurements. This class compares them with the current bounds."""

    def __init__(self, study: pb.Study) -> None:
        # An ordered set.
        self.names = dict.fromkeys(study.constraint_names)
        self._intervals = {
            name: interval
            for name, bounds in sorted(study.constraint_bounds.items())
            if (interval := Interval.from_message(name, bounds)) != DEFAULT_INTERVAL
        }
        self._add_times = dict(study.constraint_add_times)
        # Whether the study was created with no constraint names.
        self.accepts_any_name = len(self._add_times) == len(self.names)
        # Changes when the feasibility of a stored trial may change. 0 if raw values decide it.
        self.fingerprint = 0
        self._has_bounds = bool(self._intervals or self._add_times)
        self.restrictions = Restrictions.from_study(study)
        if self._has_bounds or self.restrictions:
            definition = self.restrictions and self.restrictions.definition
            text = repr((self._intervals, sorted(self._add_times), definition)).encode()
            self.fingerprint = int.from_bytes(hashlib.sha256(text).digest()[:8], "big")

    def get_interval(self, name: str) -> Interval:
        return self._intervals.get(name, DEFAULT_INTERVAL)

    def get_required_names(self, trial: Trial) -> list[str]:
        """Return the names that were declared before `trial` started."""
        start_time = math.inf if trial.start_time is None else trial.start_time
        return [name for name in self.names if self._add_times.get(name, -math.inf) < start_time]

    def find_unmeasured_names(self, trial: Trial) -> list[str]:
        """Return the constraints that a complete trial lacks, because they were added later."""
        if not self._add_times or trial.state != pb.TRIAL_STATE_COMPLETE:
            return []
        return [name for name in self._add_times if name not in (trial.constraints or ())]

    def to_inequalities(self, trial: Trial) -> Mapping[str, float]:
        """Return the trial's constraints for the core. An unmeasured one is NaN."""
        values = trial.constraints or _NO_CONSTRAINTS
        if not self._has_bounds:
            return values
        inequalities: dict[str, float] = {}
        unmeasured = dict.fromkeys(self.find_unmeasured_names(trial), math.nan)
        for name, value in (*values.items(), *unmeasured.items()):
            inequalities |= self.get_interval(name).to_inequalities(name, value)
        return inequalities

    def find_parameter_violations(self, trial: Trial) -> Mapping[str, float]:
        """Return the amount by which `trial` violates each parameter constraint, if it does."""
        if self.restrictions is None:
            return _NO_CONSTRAINTS
        return self.restrictions.find_violations(trial.space, trial.params)

    def is_infeasible(self, trial: Trial) -> bool:
        """Return whether a constraint is violated or unmeasured. The core applies the same rule."""
        if self.restrictions and self.find_parameter_violations(trial):
            return True
        if values := self.to_inequalities(trial) if self._has_bounds else trial.constraints:
            for value in values.values():
                if not value <= 0:
                    return True
        return False

    def write_excess(self, trial: Trial, message: pb.Trial) -> None:
        """Set the `constraint_excess` and `violated_parameter_constraints` of `message`."""
        violations = self.find_parameter_violations(trial)
        if not (violations or self._has_bounds):
            return
        message.violated_parameter_constraints.extend(violations)
        excess = message.constraint_excess
        for name, value in (trial.constraints or _NO_CONSTRAINTS).items():
            excess[name] = max(self.get_interval(name).to_inequalities(name, value).values())
        for name in self.find_unmeasured_names(trial):
            excess[name] = math.inf
        excess.update(violations)


_DEFAULT_CONSTRAINT_SET = ConstraintSet(pb.Study())


def get_excess_rules(study: pb.Study) -> ConstraintSet:
    """Return a set with the `fingerprint` and `write_excess` of `study`. Its `names` may differ."""
    if (
        study.constraint_bounds
        or study.constraint_add_times
        or study.parameter_constraints
        or study.conditions
    ):
        return ConstraintSet(study)
    return _DEFAULT_CONSTRAINT_SET
