"""Builds a `Result` from an objective's return value or from the arguments of `tell`."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tunad import _codec
from tunad._context import SamplerBinding, get_context
from tunad._rpc.worker import mark_failed
from tunad._rpc.write_buffer import TrialWriteBuffer
from tunad._types.base_trial import as_constraint
from tunad.trial import FrozenTrial, TrialState
from tunad.v1 import tunad_pb2 as pb

if TYPE_CHECKING:
    from tunad.study import Study

Constraints = Mapping[str, float] | Sequence[float]


class InvalidObjectiveValueError(ValueError):
    """An objective value is NaN or not a number, which fails the trial."""


def as_objective_values(returned: Any, objective_count: int) -> list[float]:
    """Return one float for each objective. Raise a plain ValueError if the count is wrong."""
    if type(returned) is float:
        values = [returned]
    else:
        is_sequence = isinstance(returned, list | tuple) or (
            (getattr(returned, "ndim", 0) == 1 or isinstance(returned, Sequence))
            and not isinstance(returned, str | bytes)
        )
        try:
            # Unlike `float`, `ldexp` rejects strings.
            values = [math.ldexp(value, 0) for value in (returned if is_sequence else (returned,))]
        except (TypeError, ValueError, OverflowError):
            message = f"the value {returned!r:.200} is not a number"
            raise InvalidObjectiveValueError(message) from None
    if len(values) != objective_count:
        raise ValueError(
            f"the study has {objective_count} objective(s), "
            f"but {len(values)} value(s) were given: {values!r:.500}"
        )
    for value in values:
        if value != value:
            raise InvalidObjectiveValueError(f"a value is NaN: {values!r:.500}")
    return values


def add_constraints(study: Study, result: pb.Result, constraints: Constraints) -> None:
    if isinstance(constraints, Mapping):
        result.constraints.update({str(k): as_constraint(k, v) for k, v in constraints.items()})
        return
    if isinstance(constraints, str | bytes) or not hasattr(constraints, "__iter__"):
        raise TypeError(f"constraints must be a dict or a list of numbers, not {constraints!r}")
    vector = [as_constraint(index, value) for index, value in enumerate(constraints)]
    if not result.constraints:
        result.constraint_vector.extend(vector)
        return
    context = get_context(study)
    if context.constraint_names and len(vector) > len(context.constraint_names):
        context.refresh_definition()
    names = context.constraint_names or [str(index) for index in range(len(vector))]
    if len(names) != len(vector):
        raise ValueError(f"the study has the constraints {names}, but {len(vector)} were given")
    result.constraints.update(dict(zip(names, vector, strict=True)))


def add_computed_constraints(
    study: Study, binding: SamplerBinding, result: pb.Result, trial: FrozenTrial
) -> None:
    """Add the constraints from the sampler's `constraints_func`."""
    if binding.constraints_func is None or result.state == pb.TRIAL_STATE_FAILED:
        return
    try:
        add_constraints(study, result, binding.constraints_func(trial))
    except Exception:
        # A pruned trial may have stopped before it computed the function's inputs.
        if result.state != pb.TRIAL_STATE_PRUNED:
            raise


def call_after_trial(
    study: Study, binding: SamplerBinding, result: pb.Result, trial: FrozenTrial
) -> None:
    """Call the sampler's `after_trial`, and add the constraints that it computes."""
    state = _codec.STATE_FROM_PROTO.get(result.state, TrialState.COMPLETE)
    values = list(result.values) if state == TrialState.COMPLETE else None
    if state == TrialState.PRUNED and trial.last_step is not None:
        last_report = _codec.encode_report(0, trial.intermediate_values[trial.last_step]).values
        values = None if any(map(math.isnan, last_report)) else list(last_report)
    for key, value in result.constraints.items():
        if key not in trial.constraints:
            trial.set_constraint(key, value)
    if result.constraint_vector and not trial.constraints:
        trial.system_attrs["constraints"] = list(result.constraint_vector)
    had_vector = bool(result.constraint_vector) or "constraints" in trial.system_attrs
    # Optuna's samplers call `constraints_func` in `after_trial`, and store None if it raises.
    try:
        binding.sampler.after_trial(study, trial, state, values)
    except Exception:
        if state != TrialState.PRUNED or trial.system_attrs.get("constraints", ()) is not None:
            raise
    finally:
        if not had_vector and "constraints" in trial.system_attrs:
            _add_sampler_constraints(study, result, trial.system_attrs["constraints"])


def _add_sampler_constraints(study: Study, result: pb.Result, vector: Any) -> None:
    try:
        add_constraints(study, result, vector)
    except (TypeError, ValueError) as error:
        # A complete trial without its constraints would count as feasible.
        if result.state != pb.TRIAL_STATE_PRUNED:
            mark_failed(result, "constraints_func " + ("raised" if vector is None else str(error)))


def build_interrupted_result(buffer: TrialWriteBuffer) -> pb.Result:
    """Return a failure that samplers do not attribute to the trial's point."""
    result = pb.Result(state=pb.TRIAL_STATE_FAILED, failure=pb.FAILURE_INTERRUPTED)
    buffer.write_result(result)
    return result
