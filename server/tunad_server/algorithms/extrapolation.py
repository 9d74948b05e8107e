"""Optimistic learning-curve extrapolation, the rule of the default pruner.

Notation: the running trial has loss y(t) at its last step t, and u is the step halfway through its
reports. A reference curve r belongs to one of the best complete, feasible trials, and r* is that
trial's objective loss. T is the references' last step. Each reference gives a forecast:

    y(t) - (r(t) - r*)                           the trial gains what the reference gained after t,
         - m |r(t) - r(T)|                       with a relative margin m,
         - k max(0, y(u) - y(t) - r(u) + r(t))   and any lead in slope continues until T

where k = log(T / t) / log(t / u), so the lead is linear in log time. y(t) is the minimum over
(u, t], so that one noisy report cannot prune a trial. The trial is pruned if every forecast is
worse than the best r*.

The references calibrate the rule: where early reports are noisy or do not predict the final order,
some reference gains a lot after t, and little is pruned.

The samplers learn from a pruned trial too, whichever pruner stopped it. Its estimated final loss is
the references' mean of y(t) - (r(t) - r*), moved towards the best r*: a trial that starts slowly
tends to gain more than the references did.
"""

import math
from array import array
from bisect import bisect_right
from collections.abc import Sequence

from tunad_server.domain.reports import Reports

# Chosen on the tuning splits of the `lcbench-pruning` and `curves` benchmark suites.
REFERENCE_CURVE_COUNT = 5
_WARMUP_FRACTION = 0.1  # Of the best reference's reports.
_RELATIVE_MARGIN = 0.25
_ESTIMATE_SHRINKAGE = 0.5


class ReferenceCurve:
    """The finite losses of a complete trial, in step order."""

    __slots__ = ("final_loss", "losses", "steps")

    def __init__(self, reports: Reports, sign: float, value: float) -> None:
        self.final_loss = sign * value
        pairs = sorted(
            (step, loss) for step, (loss,) in reports.iter_items() if math.isfinite(loss)
        )
        self.steps = array("q", [step for step, _ in pairs])
        self.losses = array("d", [sign * loss for _, loss in pairs])

    def get_loss(self, step: int) -> float:
        """Return the latest loss at or before `step`, or the first one if there is none."""
        return self.losses[max(bisect_right(self.steps, step) - 1, 0)]


def estimate_final_loss(
    references: Sequence[ReferenceCurve], loss: float, step: int
) -> float | None:
    """Return the estimate for a trial that was pruned with `loss` at `step`.

    Return None unless it is worse than the best reference. The loss is then not why the trial was
    pruned, and the samplers must avoid such trials instead of expecting a gain from them.
    """
    gains = [reference.get_loss(step) - reference.final_loss for reference in references]
    best_loss = references[0].final_loss
    excess = loss - sum(gains) / len(gains) - best_loss
    return best_loss + (1 - _ESTIMATE_SHRINKAGE) * excess if excess > 0 else None


def is_unpromising(
    references: Sequence[ReferenceCurve],
    reports: Reports,
    sign: float,
    step: int,
) -> bool:
    """Return whether no forecast at `step` beats `references[0]`, the best reference."""
    best = references[0]
    final_step = max(reference.steps[-1] for reference in references)
    # Pruning at the final step would save nothing, unless it is the only step.
    last_prunable_step = final_step - 1 if len(best.steps) > 1 else final_step
    warmup_index = max(round(_WARMUP_FRACTION * len(best.steps)) - 1, 0)
    if not best.steps[warmup_index] <= step <= last_prunable_step:
        return False

    half_count = len(reports) // 2
    loss = reports.get_min_loss(sign, half_count, len(reports))
    if math.isnan(loss) or loss == math.inf:
        return True
    middle_step, improvement, slope_factor = step, 0.0, 0.0
    if half_count:
        middle_step = reports.get_step(half_count - 1)
        improvement = sign * reports[middle_step][0] - loss
        # Time starts one interval before the first report, however the steps are numbered.
        origin = 2 * reports.get_step(0) - reports.get_step(1)
        remaining_log_time = math.log1p((final_step - step) / (step - origin))
        slope_factor = remaining_log_time / math.log1p(
            (step - middle_step) / (middle_step - origin)
        )

    def forecast_loss(reference: ReferenceCurve) -> float:
        reference_loss = reference.get_loss(step)
        slope_lead = improvement - (reference.get_loss(middle_step) - reference_loss)
        return (
            (loss - reference_loss)
            + reference.final_loss
            - _RELATIVE_MARGIN * abs(reference_loss - reference.losses[-1])
            - slope_factor * max(slope_lead, 0.0)
        )

    # A NaN forecast, from a non-finite report at `middle_step`, does not prune.
    return all(forecast_loss(reference) > best.final_loss for reference in references)
