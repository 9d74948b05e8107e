"""The reports that pruners compare a trial with, indexed so that a comparison takes log time.

A loss is a reported value, negated if its objective is maximised.

Only feasible trials are a baseline: an infeasible one may reach losses that no feasible one can.
A worker may set its constraints after its last report, so in a study with constraints a running or
pruned trial counts only if it already has all of them.
"""

import math
from array import array
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from tunad_server.algorithms.extrapolation import (
    REFERENCE_CURVE_COUNT,
    ReferenceCurve,
    estimate_final_loss,
)
from tunad_server.algorithms.step_table import StepTable
from tunad_server.domain.constraints import ConstraintSet
from tunad_server.domain.reports import Reports
from tunad_server.domain.trial import COMPLETE, RUNNING, Trial

# The number of trials that the dominance pruner compares with.
_RECENT_REPORT_COUNT = 256
# Above this many new losses, one sort is faster than inserting each.
_MAX_INSERTION_COUNT = 64
# Fewer losses at a step are sorted again for each comparison.
_MIN_CACHED_LOSS_COUNT = 16


class SortedLosses:
    """A multiset of losses that is sorted lazily. NaN is counted but not ranked."""

    __slots__ = ("_sorted", "_unsorted", "count")

    def __init__(self) -> None:
        self.count = 0
        self._unsorted = array("d")
        self._sorted = array("d")

    def add(self, loss: float) -> None:
        self.count += 1
        if loss == loss:
            self._unsorted.append(loss)

    def get_sorted(self) -> Sequence[float]:
        if len(self._unsorted) > _MAX_INSERTION_COUNT:
            self._sorted = array("d", sorted(self._sorted + self._unsorted))
        else:
            for loss in self._unsorted:
                insort(self._sorted, loss)
        del self._unsorted[:]
        return self._sorted


class ReportIndex:
    def __init__(
        self, study_name: str, maximize: Sequence[bool], constraints: ConstraintSet
    ) -> None:
        self.study_name = study_name
        self.signs = [-1.0 if flag else 1.0 for flag in maximize]
        # These four describe the complete, feasible trials.
        self.trial_count = 0
        # The last step of the first one that reported.
        self.final_step: int | None = None
        # Those with the best values, best first. Empty in a study with several objectives.
        self.reference_curves: list[ReferenceCurve] = []
        self._step_table = StepTable(
            len(maximize), _RECENT_REPORT_COUNT if len(maximize) > 1 else None
        )
        # A cache of `get_losses`, for the steps that have many reports.
        self._losses_by_step: dict[int, SortedLosses] = {}

        # The declared names or, without any, those of the latest complete trial with constraints.
        self._constraint_names = set(constraints.names)
        self._constraints = constraints
        self._is_constrained = bool(self._constraint_names)
        # By bracket and rung: the losses of all trials, and of the finished, feasible ones.
        self._rung_losses: defaultdict[tuple[int, int], SortedLosses] = defaultdict(SortedLosses)
        self._feasible_rung_losses: defaultdict[tuple[int, int], SortedLosses] = defaultdict(
            SortedLosses
        )
        # Running trials that have both rungs and constraints, by number.
        self._running_trials: dict[int, Trial] = {}

    def add(self, trial: Trial, previous: Trial | None) -> None:
        """Record the version of a trial that replaces `previous`."""
        if self._running_trials:
            self._running_trials.pop(trial.number, None)
        if trial.excluded:
            return
        if trial.constraints:
            self._is_constrained = True
        if trial.state == COMPLETE:
            if trial.constraints and trial.constraints.keys() != self._constraint_names:
                self._constraint_names = {*trial.constraints, *self._constraints.names}
            if not self._constraints.is_infeasible(trial):
                self._add_feasible_reports(trial)
        if trial.rung_values:
            self._add_rung_values(trial, len(previous.rung_values) if previous else 0)

    def append_estimate(self, report: Sequence[float], step: int) -> Sequence[float]:
        """Return a pruned trial's last `report`, and its estimated final value if there is one."""
        if not self.reference_curves:
            return report
        sign = self.signs[0]
        loss = estimate_final_loss(self.reference_curves, sign * report[0], step)
        return report if loss is None else (report[0], sign * loss)

    def _add_feasible_reports(self, trial: Trial) -> None:
        self.trial_count += 1
        if not trial.reports:
            return
        if self.final_step is None:
            self.final_step = trial.reports.last_step
        self._step_table.add(trial.reports)
        if len(self.signs) == 1:
            self._add_reference_curve(trial.reports, trial.values[0])

    def _add_reference_curve(self, reports: Reports, value: float) -> None:
        curves, sign = self.reference_curves, self.signs[0]
        if len(curves) == REFERENCE_CURVE_COUNT and sign * value >= curves[-1].final_loss:
            return
        if math.isfinite(value) and (curve := ReferenceCurve(reports, sign, value)).steps:
            insort(curves, curve, key=attrgetter("final_loss"))
            del curves[REFERENCE_CURVE_COUNT:]

    def _add_rung_values(self, trial: Trial, first_new_rung: int) -> None:
        is_feasible_result = trial.state > RUNNING and self._is_known_feasible(trial)
        for rung, value in enumerate(trial.rung_values):
            if rung >= first_new_rung:
                self._rung_losses[trial.bracket, rung].add(self.signs[0] * value)
            if is_feasible_result:
                self._feasible_rung_losses[trial.bracket, rung].add(self.signs[0] * value)
        if trial.state == RUNNING and trial.constraints:
            self._running_trials[trial.number] = trial

    def _is_known_feasible(self, trial: Trial) -> bool:
        if self._constraints.is_infeasible(trial):
            return False
        if trial.state == COMPLETE:
            return True
        return trial.constraints is not None and trial.constraints.keys() >= self._constraint_names

    def get_losses(self, step: int) -> SortedLosses:
        """Return the complete, feasible trials' losses at `step`, in a study with one objective."""
        losses = self._losses_by_step.get(step) or SortedLosses()
        new_count = self._step_table.count_reports(step) - losses.count
        for value in self._step_table.get_latest_values(step, new_count):
            losses.add(self.signs[0] * value)
        if losses.count >= _MIN_CACHED_LOSS_COUNT:
            self._losses_by_step[step] = losses
        return losses

    def get_recent_values(self, step: int) -> list[tuple[float, ...]]:
        """Return the latest complete, feasible trials' reports at `step`."""
        values = iter(self._step_table.get_latest_values(step, _RECENT_REPORT_COUNT))
        return list(zip(*[values] * len(self.signs), strict=True))

    def count_rung_trials(self, bracket: int, rung: int) -> int:
        """Return how many trials have reached a rung, feasible or not."""
        return self._rung_losses[bracket, rung].count

    def rank_at_rung(self, trial: Trial, rung: int, value: float) -> tuple[int, int]:
        """Return how many of the trial's competitors at a rung beat `value`, and their total."""
        sign, key = self.signs[0], (trial.bracket, rung)
        if not (self._is_constrained or trial.constraints):
            losses = self._rung_losses[key].get_sorted()
            return bisect_left(losses, sign * value), len(losses)
        losses = self._feasible_rung_losses[key].get_sorted()
        is_better = [
            sign * other.rung_values[rung] < sign * value
            for other in self._running_trials.values()
            if other.bracket == trial.bracket
            and rung < len(other.rung_values)
            and self._is_known_feasible(other)
        ]
        return bisect_left(losses, sign * value) + sum(is_better), len(losses) + len(is_better)
