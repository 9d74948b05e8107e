"""Trials, as `Trial` messages."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, cast

from tunad._codec.attrs import decode_attrs, encode_attrs
from tunad._codec.spaces import decode_point, drop_unconfirmed, encode_space, parse_ranges
from tunad._codec.timestamps import decode_time, encode_time
from tunad._codec.values import coerce_value, decode_values, encode_value
from tunad._types import FrozenTrial, TrialState
from tunad._types.frozen_trial import (
    build_shared_trial,
    constraints_to_system_attrs,
    drop_constraints,
    get_measurements,
)
from tunad._types.trial_state import ExcludedTrialState
from tunad.distributions import FloatDistribution, as_distribution
from tunad.v1 import tunad_pb2 as pb

STATE_TO_PROTO = {
    TrialState.WAITING: pb.TRIAL_STATE_WAITING,
    TrialState.RUNNING: pb.TRIAL_STATE_RUNNING,
    TrialState.COMPLETE: pb.TRIAL_STATE_COMPLETE,
    TrialState.PRUNED: pb.TRIAL_STATE_PRUNED,
    TrialState.FAIL: pb.TRIAL_STATE_FAILED,
}
STATE_FROM_PROTO = {number: state for state, number in STATE_TO_PROTO.items()}

FAILURE_TO_PROTO = {
    None: pb.FAILURE_UNSPECIFIED,
    "error": pb.FAILURE_ERROR,
    "infeasible": pb.FAILURE_INFEASIBLE,
    "interrupted": pb.FAILURE_INTERRUPTED,
    "lost": pb.FAILURE_LOST,
    "cancelled": pb.FAILURE_CANCELLED,
}
FAILURE_FROM_PROTO = {number: name for name, number in FAILURE_TO_PROTO.items()}


def decode_reports(message: pb.Trial) -> dict[int, Any]:
    """Return a float for each step or, with several objectives, a list."""
    return {r.step: v[0] if len(v := r.values[:]) == 1 else v for r in message.reports[:]}


def encode_report(step: int, value: Any) -> pb.StepReport:
    return pb.StepReport(step=step, values=value if isinstance(value, list | tuple) else [value])


def add_reports(target: pb.TrialUpdate | pb.Result, reports: Iterable[tuple[int, Any]]) -> None:
    add = target.reports.add
    for step, value in reports:
        report = add()
        report.step = step
        report.values.extend(value if type(value) is list else (value,))


def decode_trial(message: pb.Trial) -> FrozenTrial:
    space, params = decode_point(message)
    distributions = space.distributions
    if message.unconfirmed:
        params = drop_unconfirmed(params, message.unconfirmed)
        distributions = {name: distributions[name] for name in params}
    system_attrs = decode_attrs(text) if (text := message.system_attrs_json) else {}
    if message.fixed_params:
        system_attrs["fixed_params"] = decode_values(message.fixed_params)
    if constraints := message.constraints:
        system_attrs.update(constraints_to_system_attrs(constraints))
    # A time is rarely 0, and reading it is faster than `HasField`.
    start_time, finish_time = message.start_time, message.finish_time
    trial = build_shared_trial(
        message.id,
        message.number,
        STATE_FROM_PROTO[message.state],
        message.values[:] or None,
        decode_time(start_time) if start_time or message.HasField("start_time") else None,
        decode_time(finish_time) if finish_time or message.HasField("finish_time") else None,
        params,
        distributions,
        decode_attrs(text) if (text := message.user_attrs_json) else {},
        system_attrs,
        decode_reports(message) if message.reports else {},
    )
    if message.constraint_excess:
        trial.constraint_excess = dict(sorted(message.constraint_excess.items()))
    if message.out_of_range_params:
        trial.out_of_range_params = tuple(message.out_of_range_params)
    if message.failure:
        trial.failure = FAILURE_FROM_PROTO[message.failure]
        trial.failure_message = message.failure_message
    if message.excluded:
        trial.excluded = True
        trial.state = cast(TrialState, ExcludedTrialState[trial.state.name])
    if message.HasField("retry_of"):
        trial.retry_of = message.retry_of
    return trial


def encode_trial(trial: FrozenTrial) -> pb.Trial:
    """Encode a tunad or Optuna `FrozenTrial` for AddTrials."""
    system_attrs = drop_constraints(trial.system_attrs)
    fixed = system_attrs.pop("fixed_params", {})
    failed = trial.state == TrialState.FAIL
    message = pb.Trial(
        state=STATE_TO_PROTO[TrialState(trial.state)],
        fixed_params={name: encode_value(value) for name, value in fixed.items()},
        values=trial.values,
        constraints=get_measurements(trial),
        reports=[encode_report(*report) for report in trial.intermediate_values.items()],
        user_attrs_json=encode_attrs(trial.user_attrs),
        system_attrs_json=encode_attrs(system_attrs),
        start_time=encode_time(trial.datetime_start) if trial.datetime_start else None,
        finish_time=encode_time(trial.datetime_complete) if trial.datetime_complete else None,
        failure=FAILURE_TO_PROTO[getattr(trial, "failure", None) if failed else None],
        failure_message=getattr(trial, "failure_message", "") if failed else "",
        excluded=getattr(trial, "excluded", False),
    )
    _write_params(trial, message)
    return message


def _write_params(trial: FrozenTrial, message: pb.Trial) -> None:
    source = trial.distributions
    distributions = {name: as_distribution(source[name]) for name in trial.params}
    values = list(map(coerce_value, distributions.values(), trial.params.values()))
    if all(type(n) is str and type(d) is FloatDistribution for n, d in distributions.items()):
        parse_ranges(distributions).write_floats(values, message)
        return
    message.space.CopyFrom(encode_space(distributions))
    for name, value in zip(distributions, values, strict=True):
        encode_value(value, message.params[name])
