"""The options of the pruners that run in the service. The proto file specifies their rules."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tunad import _codec
from tunad._context import get_context
from tunad._types import FrozenTrial
from tunad._types.base_trial import as_float
from tunad.pruners._base import BasePruner, as_pruner
from tunad.samplers._builtin import check_at_least
from tunad.v1 import tunad_pb2 as pb

if TYPE_CHECKING:
    from tunad.study import Study


class BuiltinPruner(BasePruner):
    _options: pb.Pruner
    # A wrapped pruner that the service cannot run, and that must also agree to prune.
    _worker_pruner: BasePruner | None = None

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        """Request the service's decision on a running trial. Custom pruners delegate to this."""
        if not trial.intermediate_values:
            return False
        last_report = _codec.encode_report(*next(reversed(trial.intermediate_values.items())))
        update = pb.TrialUpdate(trial_id=trial._trial_id, reports=[last_report])
        context = get_context(study)
        if buffer := context.running_trials.get(trial._trial_id):
            update.trial_start_time = buffer.message.start_time
        request = pb.ReportRequest(update=update, pruner=self._options)
        if not context.connection.report(request).should_prune:
            return False
        return self._worker_pruner is None or self._worker_pruner.prune(study, trial)


def get_service_options(pruner: BasePruner) -> pb.Pruner | None:
    """Return the pruner's message, or None if any part of it must run in the worker."""
    if not isinstance(pruner, BuiltinPruner) or pruner._worker_pruner is not None:
        return None
    is_inherited = getattr(pruner.prune, "__func__", None) is BuiltinPruner.prune
    return pruner._options if is_inherited else None


class NopPruner(BuiltinPruner):
    """Never prunes."""

    def __init__(self) -> None:
        self._options = pb.Pruner(nop=pb.Pruner.Nop())


class PercentilePruner(BuiltinPruner):
    """Prunes a trial whose best report is not in the best `percentile` per cent at its step."""

    def __init__(
        self,
        percentile: float,
        n_startup_trials: int = 5,
        n_warmup_steps: int = 0,
        interval_steps: int = 1,
        *,
        n_min_trials: int = 1,
    ) -> None:
        if not 0 <= percentile <= 100:
            raise ValueError(f"percentile must be from 0 to 100, not {percentile}")
        check_at_least(0, n_startup_trials=n_startup_trials, n_warmup_steps=n_warmup_steps)
        check_at_least(1, interval_steps=interval_steps, n_min_trials=n_min_trials)
        options = pb.Pruner.Percentile(
            percentile=percentile,
            n_startup_trials=_round_up(n_startup_trials),
            n_warmup_steps=_round_up(n_warmup_steps),
            interval_steps=_round_up(interval_steps),
            n_min_trials=_round_up(n_min_trials),
        )
        self._options = pb.Pruner(percentile=options)


class MedianPruner(PercentilePruner):
    """Prunes a trial whose best report is worse than the complete trials' median at its step."""

    def __init__(
        self,
        n_startup_trials: int = 5,
        n_warmup_steps: int = 0,
        interval_steps: int = 1,
        *,
        n_min_trials: int = 1,
    ) -> None:
        super().__init__(
            50.0, n_startup_trials, n_warmup_steps, interval_steps, n_min_trials=n_min_trials
        )


class SuccessiveHalvingPruner(BuiltinPruner):
    """At each rung, keeps one trial in `reduction_factor`."""

    def __init__(
        self,
        min_resource: str | int = "auto",
        reduction_factor: int = 4,
        min_early_stopping_rate: int = 0,
        bootstrap_count: int = 0,
    ) -> None:
        check_at_least(2, reduction_factor=reduction_factor)
        check_at_least(
            0, min_early_stopping_rate=min_early_stopping_rate, bootstrap_count=bootstrap_count
        )
        options = pb.Pruner.SuccessiveHalving(
            min_resource=_parse_resource("min_resource", min_resource, bootstrap_count),
            reduction_factor=_round_up(reduction_factor),
            min_early_stopping_rate=_round_up(min_early_stopping_rate),
            bootstrap_count=_round_up(bootstrap_count),
        )
        self._options = pb.Pruner(successive_halving=options)


class HyperbandPruner(BuiltinPruner):
    """Distributes trials over successive halving brackets with different minimum resources."""

    def __init__(
        self,
        min_resource: int = 1,
        max_resource: str | int = "auto",
        reduction_factor: int = 3,
        bootstrap_count: int = 0,
    ) -> None:
        check_at_least(1, min_resource=min_resource)
        check_at_least(2, reduction_factor=reduction_factor)
        check_at_least(0, bootstrap_count=bootstrap_count)
        options = pb.Pruner.Hyperband(
            min_resource=_round_up(min_resource),
            max_resource=_parse_resource("max_resource", max_resource, bootstrap_count),
            reduction_factor=_round_up(reduction_factor),
            bootstrap_count=_round_up(bootstrap_count),
        )
        self._options = pb.Pruner(hyperband=options)


class ThresholdPruner(BuiltinPruner):
    """Prunes a trial whose last report is NaN, below `lower` or above `upper`."""

    def __init__(
        self,
        lower: float | None = None,
        upper: float | None = None,
        n_warmup_steps: int = 0,
        interval_steps: int = 1,
    ) -> None:
        if lower is None and upper is None:
            raise TypeError("at least one of lower and upper is required")
        lower = None if lower is None else as_float(lower, "lower")
        upper = None if upper is None else as_float(upper, "upper")
        if lower is not None and upper is not None and lower > upper:
            raise ValueError(f"lower must not exceed upper, but lower={lower} and upper={upper}")
        check_at_least(0, n_warmup_steps=n_warmup_steps)
        check_at_least(1, interval_steps=interval_steps)
        options = pb.Pruner.Threshold(
            lower=lower,
            upper=upper,
            n_warmup_steps=_round_up(n_warmup_steps),
            interval_steps=_round_up(interval_steps),
        )
        self._options = pb.Pruner(threshold=options)


class PatientPruner(BuiltinPruner):
    """Prunes after `patience` reports with no improvement, if any `wrapped_pruner` agrees."""

    def __init__(
        self, wrapped_pruner: BasePruner | None, patience: int, min_delta: float = 0.0
    ) -> None:
        check_at_least(0, patience=patience, min_delta=min_delta)
        wrapped = None if wrapped_pruner is None else as_pruner(wrapped_pruner)
        wrapped_options = None if wrapped is None else get_service_options(wrapped)
        if wrapped_options is None:
            self._worker_pruner = wrapped
        options = pb.Pruner.Patient(
            wrapped=wrapped_options, patience=_round_up(patience), min_delta=min_delta
        )
        self._options = pb.Pruner(patient=options)


class DominancePruner(BuiltinPruner):
    """Prunes a trial whose report is dominated by more than `share` of the complete trials.

    With `extrapolate`, which needs one objective, it instead prunes a trial whose optimistically
    extrapolated learning curve ends worse than the best complete trial.
    """

    def __init__(
        self,
        share: float | None = None,
        n_startup_trials: int = 5,
        n_warmup_steps: int = 0,
        interval_steps: int = 1,
        *,
        extrapolate: bool = False,
    ) -> None:
        if share is not None and extrapolate:
            raise ValueError("set share or extrapolate, not both")
        if share is not None and not 0 <= share <= 1:
            raise ValueError(f"share must be from 0 to 1, not {share}")
        check_at_least(0, n_startup_trials=n_startup_trials, n_warmup_steps=n_warmup_steps)
        check_at_least(1, interval_steps=interval_steps)
        options = pb.Pruner.Dominance(
            share=share,
            extrapolate=extrapolate,
            n_startup_trials=_round_up(n_startup_trials),
            n_warmup_steps=_round_up(n_warmup_steps),
            interval_steps=_round_up(interval_steps),
        )
        self._options = pb.Pruner(dominance=options)


def _round_up(count: float) -> int:
    """Round up a count, which scripts may compute as a float such as `epochs / 2`."""
    return int(-(-count // 1))


def _parse_resource(name: str, resource: str | int, bootstrap_count: int) -> int | None:
    if not isinstance(resource, str):
        check_at_least(1, **{name: resource})
        return _round_up(resource)
    if resource != "auto":
        raise ValueError(f'{name} must be a number of steps or "auto", not {resource!r}')
    if bootstrap_count:
        raise ValueError(f'{name}="auto" needs a complete trial, so bootstrap_count must be 0')
    return None
