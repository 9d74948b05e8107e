"""The pruning rules that answer Report. The proto specifies each one."""

import math
import operator
import zlib
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from typing import Any, TypeAlias

from tunad.v1 import tunad_pb2 as pb
from tunad_server.algorithms.extrapolation import is_unpromising
from tunad_server.algorithms.report_index import ReportIndex
from tunad_server.domain import limits
from tunad_server.domain.errors import InvalidArgumentError
from tunad_server.domain.reports import Reports
from tunad_server.domain.trial import Trial

# Takes the index, a copy of the trial (on which it may record rungs), the trial's reports and its
# last step. Returns whether to prune.
Pruner: TypeAlias = Callable[[ReportIndex, Trial, Reports, int], bool]


def build_default_pruner_message(objective_count: int) -> pb.Pruner:
    if objective_count > 1:
        return pb.Pruner(dominance=pb.Pruner.Dominance())
    return pb.Pruner(dominance=pb.Pruner.Dominance(extrapolate=True, n_startup_trials=3))


def build_pruner(message: pb.Pruner, depth: int = 1) -> Pruner:
    limits.PRUNER_NESTING.check(depth, "pruner")
    kind = message.WhichOneof("kind")
    if kind == "dominance" and message.dominance.extrapolate:
        return _build_extrapolation_pruner(message.dominance)
    if kind == "dominance":
        return _build_dominance_pruner(message.dominance)
    if kind in (None, "nop"):
        return lambda *_: False
    if kind == "patient":
        pruner = _build_patient_pruner(message.patient, depth)
    else:
        pruner = _SINGLE_OBJECTIVE_BUILDERS[kind](getattr(message, kind))

    def should_prune(index: ReportIndex, trial: Trial, reports: Reports, step: int) -> bool:
        if len(index.signs) > 1:
            raise InvalidArgumentError(
                f"pruner: {kind} needs one objective; use dominance for several"
            )
        return pruner(index, trial, reports, step)

    return should_prune


def is_pruner_inactive(message: pb.Pruner, index: ReportIndex) -> bool:
    """Return whether a valid pruner ignores every report until another trial completes."""
    kind = message.WhichOneof("kind")
    if kind not in ("percentile", "dominance"):
        return kind in (None, "nop")
    return index.trial_count < _read_startup_trial_count(getattr(message, kind))


def _read_startup_trial_count(options: pb.Pruner.Percentile | pb.Pruner.Dominance) -> int:
    count: int = _read_option(options, "n_startup_trials", 5, 0)
    return max(count, 1)


def _read_option(
    options: Any, name: str, default: Any, minimum: float, maximum: float = math.inf
) -> Any:
    if options.DESCRIPTOR.fields_by_name[name].has_presence and not options.HasField(name):
        return default
    value = getattr(options, name)
    if not minimum <= value <= maximum:
        bounds = f"at least {minimum}" if maximum == math.inf else f"from {minimum} to {maximum}"
        raise InvalidArgumentError(f"pruner: {name} must be {bounds}, not {value}")
    return value


def _build_schedule(options: Any) -> Callable[[Reports, int], bool]:
    """Return a predicate: is the last step past the warm-up, and the first in its interval?"""
    warmup_steps = _read_option(options, "n_warmup_steps", 0, 0)
    interval_steps = _read_option(options, "interval_steps", 1, 1)

    def is_due(reports: Reports, step: int) -> bool:
        start = step - (step - warmup_steps) % interval_steps
        return step >= warmup_steps and reports.count_steps_before(start) == len(reports) - 1

    return is_due


def _build_percentile_pruner(options: pb.Pruner.Percentile) -> Pruner:
    percentile = _read_option(options, "percentile", 50, 0, 100)
    startup_trial_count = _read_startup_trial_count(options)
    min_trial_count = _read_option(options, "n_min_trials", 1, 1)
    is_due = _build_schedule(options)

    def should_prune(index: ReportIndex, trial: Trial, reports: Reports, step: int) -> bool:
        if index.trial_count < startup_trial_count or not is_due(reports, step):
            return False
        loss = reports.get_min_loss(index.signs[0], 0, len(reports))
        if math.isnan(loss):
            return True
        others = index.get_losses(step)
        if others.count < min_trial_count or not (losses := others.get_sorted()):
            return False
        rank = percentile / 100 * (len(losses) - 1)
        lower, upper = losses[math.floor(rank)], losses[math.ceil(rank)]
        return bool(loss > lower + (upper - lower) * (rank % 1))

    return should_prune


def _evaluate_rungs(
    index: ReportIndex,
    trial: Trial,
    step: int,
    value: float,
    first_rung_step: int,
    reduction_factor: int,
    bootstrap_count: int,
) -> bool:
    """Record `value` at each new rung up to `step`. Return True if one does not promote the trial.

    Rung k is at step `first_rung_step * reduction_factor**k`.
    """
    if trial.pruned_at_step == step:
        return True
    while step >= first_rung_step * reduction_factor ** (rung := len(trial.rung_values)):
        if math.isnan(value):
            return True
        better_count, competitor_count = index.rank_at_rung(trial, rung, value)
        trial.rung_values = [*trial.rung_values, value]
        promoted_count = max((competitor_count + 1) // reduction_factor, 1)
        is_bootstrapping = index.count_rung_trials(trial.bracket, rung) < bootstrap_count
        if is_bootstrapping or better_count >= promoted_count:
            trial.pruned_at_step = step
            return True
    return False


def _build_successive_halving_pruner(options: pb.Pruner.SuccessiveHalving) -> Pruner:
    min_resource = _read_option(options, "min_resource", None, 1)
    reduction_factor = _read_option(options, "reduction_factor", 4, 2)
    step_multiplier = reduction_factor ** _read_option(options, "min_early_stopping_rate", 0, 0, 64)
    bootstrap_count = _read_option(options, "bootstrap_count", 0, 0)
    if bootstrap_count and min_resource is None:
        raise InvalidArgumentError("pruner: bootstrap_count needs min_resource")

    def should_prune(index: ReportIndex, trial: Trial, reports: Reports, step: int) -> bool:
        if min_resource is None and index.final_step is None:
            return False
        first_rung_step = (min_resource or max((index.final_step or 0) // 100, 1)) * step_multiplier
        return _evaluate_rungs(
            index, trial, step, reports[step][0], first_rung_step, reduction_factor, bootstrap_count
        )

    return should_prune


def _build_hyperband_pruner(options: pb.Pruner.Hyperband) -> Pruner:
    min_resource = _read_option(options, "min_resource", 1, 1)
    max_resource = _read_option(options, "max_resource", None, min_resource)
    reduction_factor = _read_option(options, "reduction_factor", 3, 2)
    bootstrap_count = _read_option(options, "bootstrap_count", 0, 0)
    if bootstrap_count and max_resource is None:
        raise InvalidArgumentError("pruner: bootstrap_count needs max_resource")

    def should_prune(index: ReportIndex, trial: Trial, reports: Reports, step: int) -> bool:
        resource = max_resource or (0 if index.final_step is None else index.final_step + 1)
        if resource < min_resource:
            return False
        if not trial.rung_values:
            # Li et al. 2018, algorithm 1: the trial budget of each bracket. Trials are assigned by
            # the checksum that Optuna uses, so that both prune the same ones.
            bracket_count = math.floor(math.log(resource / min_resource, reduction_factor)) + 1
            budgets = [
                math.ceil(bracket_count * reduction_factor**s / (s + 1))
                for s in reversed(range(bracket_count))
            ]
            checksum = zlib.crc32(f"{index.study_name}_{trial.number}".encode())
            trial.bracket = bisect_right(list(accumulate(budgets)), checksum % sum(budgets))
        first_rung_step = min_resource * reduction_factor ** max(trial.bracket, 0)
        return _evaluate_rungs(
            index, trial, step, reports[step][0], first_rung_step, reduction_factor, bootstrap_count
        )

    return should_prune


def _build_threshold_pruner(options: pb.Pruner.Threshold) -> Pruner:
    if not (options.HasField("lower") or options.HasField("upper")):
        raise InvalidArgumentError("pruner: threshold needs lower, upper or both")
    lower = _read_option(options, "lower", -math.inf, -math.inf)
    upper = _read_option(options, "upper", math.inf, lower)
    is_due = _build_schedule(options)

    def should_prune(index: ReportIndex, trial: Trial, reports: Reports, step: int) -> bool:
        return is_due(reports, step) and not lower <= reports[step][0] <= upper

    return should_prune


def _build_patient_pruner(options: pb.Pruner.Patient, depth: int) -> Pruner:
    window_size = _read_option(options, "patience", 0, 0) + 1
    min_delta = _read_option(options, "min_delta", 0, 0)
    wrapped = build_pruner(options.wrapped, depth + 1) if options.HasField("wrapped") else None

    def should_prune(index: ReportIndex, trial: Trial, reports: Reports, step: int) -> bool:
        window_start = max(len(reports) - window_size, 0)
        earlier_loss = reports.get_min_loss(index.signs[0], 0, window_start)
        recent_loss = reports.get_min_loss(index.signs[0], window_start, len(reports))
        return earlier_loss + min_delta < recent_loss and (
            not wrapped or wrapped(index, trial, reports, step)
        )

    return should_prune


def _build_dominance_pruner(options: pb.Pruner.Dominance) -> Pruner:
    max_dominating_fraction = _read_option(options, "share", 0.25, 0, 1)
    startup_trial_count = _read_startup_trial_count(options)
    is_due = _build_schedule(options)

    def should_prune(index: ReportIndex, trial: Trial, reports: Reports, step: int) -> bool:
        if index.trial_count < startup_trial_count or not is_due(reports, step):
            return False
        values = tuple(reports[step])
        if any(map(math.isnan, values)):
            return True
        others = index.get_recent_values(step)
        dominating = [other for other in others if other != values]
        for objective, sign in enumerate(index.signs):
            is_no_worse, value = operator.le if sign > 0 else operator.ge, values[objective]
            dominating = [other for other in dominating if is_no_worse(other[objective], value)]
        return bool(len(dominating) > max_dominating_fraction * len(others))

    return should_prune


def _build_extrapolation_pruner(options: pb.Pruner.Dominance) -> Pruner:
    if options.HasField("share"):
        raise InvalidArgumentError("pruner: set share or extrapolate, not both")
    startup_trial_count = _read_startup_trial_count(options)
    is_due = _build_schedule(options)

    def should_prune(index: ReportIndex, trial: Trial, reports: Reports, step: int) -> bool:
        if len(index.signs) > 1:
            raise InvalidArgumentError(
                f"pruner: extrapolate needs one objective, not {len(index.signs)}"
            )
        if index.trial_count < startup_trial_count or not index.reference_curves:
            return False
        return is_due(reports, step) and is_unpromising(
            index.reference_curves, reports, index.signs[0], step
        )

    return should_prune


_SINGLE_OBJECTIVE_BUILDERS: dict[str, Callable[[Any], Pruner]] = {
    "percentile": _build_percentile_pruner,
    "successive_halving": _build_successive_halving_pruner,
    "hyperband": _build_hyperband_pruner,
    "threshold": _build_threshold_pruner,
}
