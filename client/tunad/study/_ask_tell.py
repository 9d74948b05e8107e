"""The implementation of `Study.ask` and `Study.tell`, and of their batch forms."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tunad import _codec
from tunad._codec.restrictions import is_inactive
from tunad._context import StudyContext, get_context
from tunad._rpc import Connection, get_reason
from tunad._rpc.worker import mark_failed, send_results
from tunad._rpc.write_buffer import TrialWriteBuffer
from tunad._warn import warn
from tunad.distributions import BaseDistribution, as_distribution
from tunad.study import _results
from tunad.trial import FrozenTrial, Trial, TrialState
from tunad.trial._trial import build_trial, call_before_trial, finish_trial, get_buffer, suggest_all
from tunad.v1 import tunad_pb2 as pb

if TYPE_CHECKING:
    from tunad.study import Study

# Bounds `asked_trials` in a process whose trials are told by other processes.
_MAX_ASKED_TRIAL_COUNT = 10_000
#: The failures of a trial that ended without its worker, whose late result is still accepted.
REVOKED_FAILURES = ("lost", "cancelled")


class TellArguments(NamedTuple):
    #: A trial object or a trial number.
    trial: Any
    values: Any
    state: TrialState | None
    constraints: _results.Constraints | None


def ask_trials(
    study: Study,
    count: int,
    distributions: Mapping[str, BaseDistribution] | None,
    lease_seconds: float,
) -> tuple[list[Trial], pb.StopReason]:
    """Start `count` trials, or fewer and the reason. The default space is the declared one."""
    context = get_context(study)
    is_in_worker = context.sampler_binding.in_worker
    uses_stored_space = context.follows_stored_space and not distributions
    if uses_stored_space and is_in_worker:
        context.refresh_definition()
    distributions = distributions or context.search_space
    space = {name: as_distribution(distribution) for name, distribution in distributions.items()}
    encoded_space = _codec.encode_space(space)
    stop_reason = pb.STOP_REASON_UNSPECIFIED
    trials: list[Trial] = []
    try:
        while len(trials) < count:
            request = pb.AskRequest(count=count - len(trials))
            context.fill_ask_request(request, lease_seconds, _codec.generate_request_id())
            if space and not is_in_worker:
                request.confirm = True
                if not uses_stored_space:
                    request.space.CopyFrom(encoded_space)
            response = context.connection.ask(request)
            stop_reason = response.stop_reason
            for message in response.trials:
                trials.append(build_trial(study, TrialWriteBuffer(message, is_deferred=False)))
            if not response.truncated:
                break
        if (
            uses_stored_space
            and space
            and not is_in_worker
            and not all(_has_declared_space(context, trial, encoded_space) for trial in trials)
        ):
            context.refresh_definition()
            space = context.search_space
        for distribution in space.values():
            context.trial_cache.register_choices(distribution)
        for trial in trials:
            if context.sampler_binding.has_hooks:
                call_before_trial(trial)
            if space:
                suggest_all(trial, space)
    except BaseException:
        # The caller never receives these trials, so nothing else would finish them.
        if results := [_results.build_interrupted_result(get_buffer(trial)) for trial in trials]:
            with contextlib.suppress(Exception):
                context.connection.tell(pb.TellRequest(results=results), retry_timeout=0)
        raise
    # A write renews a lease, and the service has no values from a sampler in the worker.
    can_defer = context.tells_own_trials and not (lease_seconds or is_in_worker)
    for trial in trials:
        get_buffer(trial).defers_proposed_params = can_defer
        _register_asked_trial(context, get_buffer(trial))
    return trials, stop_reason


def _has_declared_space(context: StudyContext, trial: Trial, declared_space: pb.Space) -> bool:
    """Return whether `trial` has the active parameters of `declared_space`, and no others."""
    buffer = get_buffer(trial)
    if not context.conditions:
        return buffer.space.message == declared_space
    return list(buffer.space.message.params) == [
        param
        for param in declared_space.params
        if not is_inactive(param.name, context.conditions, buffer.params)
    ]


def tell_trials(
    study: Study, batch: Sequence[TellArguments], return_trials: bool
) -> Sequence[pb.Receipt]:
    """Store all of the results, or none."""
    context = get_context(study)
    binding = context.sampler_binding
    request = pb.TellRequest(return_trials=return_trials)
    buffers: list[TrialWriteBuffer | None] = []
    after_trial_calls = []
    for trial, values, state, constraints in batch:
        result = request.results.add(trial_id=get_trial_id(study, trial))
        _write_outcome(result, len(context.directions), values, state)
        buffers.append(buffer := _find_buffer(context, trial, result.trial_id))
        if buffer is None:
            result.space.SetInParent()
        else:
            buffer.write_result(result)
        if constraints is not None:
            _results.add_constraints(study, result, constraints)
        if binding.has_after_trial or binding.constraints_func:
            # Another process may have written to the trial, so only the service has all of it.
            if buffer is not None and buffer.is_deferred:
                buffer.flush(context.connection)
            frozen = fetch_current_trial(study, trial)
            if constraints is None:
                _results.add_computed_constraints(study, binding, result, frozen)
            if binding.has_after_trial and frozen.state == TrialState.RUNNING:
                after_trial_calls.append((result, frozen))
    try:
        for result, frozen in after_trial_calls:
            _results.call_after_trial(study, binding, result, frozen)
    finally:
        # An exception from the sampler must not discard a result.
        receipts = _send_with_buffers(context.connection, request, buffers).receipts[:]
        for arguments, buffer, receipt in zip(batch, buffers, receipts, strict=True):
            if isinstance(arguments.trial, Trial):
                finish_trial(arguments.trial)
            if buffer is not None:
                buffer.mark_finished()
                # A duplicate `tell` of a result that moved to a new trial needs the buffer again.
                if receipt.trial_id == buffer.message.id:
                    _unregister_asked_trial(context, buffer)
    for result, receipt in zip(request.results[:], receipts, strict=True):
        if result.failure_message and receipt.failure != pb.FAILURE_INFEASIBLE:
            number = result.trial_id % _codec.IDS_PER_STUDY
            warn(f"Trial {number} failed: {result.failure_message}.")
    return receipts


def _send_with_buffers(
    connection: Connection, request: pb.TellRequest, buffers: Sequence[TrialWriteBuffer | None]
) -> pb.TellResponse:
    """The results have every write of `buffers`, so those need no flush unless the Tell fails."""
    deferred = [each for each in buffers if each and connection.deferred_writes.remove(each)]
    try:
        return send_results(
            connection, request, [each.message if each else None for each in buffers]
        )
    except BaseException:
        for buffer in deferred:
            connection.defer_writes(buffer)
        raise


def get_trial_id(study: Study, trial: Any) -> int:
    """Return the id for a trial object or a trial number."""
    study_id = get_context(study).study_id
    if hasattr(trial, "__index__"):
        if not 0 <= trial < _codec.IDS_PER_STUDY:
            raise ValueError(f"there is no trial number {trial}")
        return study_id * _codec.IDS_PER_STUDY + int(trial)
    if not isinstance(trial, Trial | FrozenTrial):
        raise TypeError(f"expected a trial or its number, not {trial!r:.80}")
    if trial._trial_id // _codec.IDS_PER_STUDY != study_id or (
        isinstance(trial, Trial)
        and trial.study is not study
        and trial.study.study_name != study.study_name
    ):
        raise ValueError(f"trial {trial.number} does not belong to study {study.study_name!r}")
    return trial._trial_id


def fetch_current_trial(study: Study, trial: Any) -> FrozenTrial:
    """Return the stored trial, or the worker's copy if the service stopped storing its writes."""
    context, trial_id = get_context(study), get_trial_id(study, trial)
    buffer = _find_buffer(context, trial, trial_id)
    if buffer is None:
        return context.fetch_trial(trial_id)
    try:
        stored = context.fetch_trial(trial_id)
    except KeyError as error:
        if get_reason(error) != pb.REASON_TRIAL_NOT_FOUND:
            raise
        return buffer.freeze()
    was_reissued = stored.datetime_start != buffer.get_start_time()
    return buffer.freeze() if was_reissued or stored.failure in REVOKED_FAILURES else stored


def translate_tell_error(error: Exception) -> Exception:
    """Optuna's `tell` raises ValueError for a trial that is finished or does not exist."""
    if get_reason(error) not in (pb.REASON_TRIAL_FINISHED, pb.REASON_TRIAL_NOT_FOUND):
        return error
    translated = ValueError(*error.args)
    vars(translated).update(vars(error))
    return translated


def _write_outcome(result: pb.Result, objective_count: int, values: Any, state: Any) -> None:
    if state is not None and state != TrialState.COMPLETE:
        if state not in (TrialState.PRUNED, TrialState.FAIL):
            raise ValueError(f"state must be COMPLETE, PRUNED or FAIL, not {state!r}")
        if values is not None:
            raise ValueError(f"values must be None when state is {TrialState(state).name}")
        result.state = _codec.STATE_TO_PROTO[TrialState(state)]
        return
    try:
        result.values.extend(_results.as_objective_values(values, objective_count))
    except _results.InvalidObjectiveValueError as error:
        if state is not None:
            raise ValueError(f"a COMPLETE trial requires values, but {error}") from None
        mark_failed(result, str(error))


def _find_buffer(context: StudyContext, trial: Any, trial_id: int) -> TrialWriteBuffer | None:
    """Return the worker's copy of the trial, if this `Study` object started it."""
    if isinstance(trial, Trial):
        return get_buffer(trial)
    buffers = context.asked_trials.get(trial_id, ())
    if len(buffers) > 1:
        raise ValueError(
            f"trial number {trial_id % _codec.IDS_PER_STUDY} is ambiguous, because a restored "
            "database issued it twice; pass the Trial object instead"
        )
    return context.running_trials.get(trial_id) or next(iter(buffers), None)


def _register_asked_trial(context: StudyContext, buffer: TrialWriteBuffer) -> None:
    asked_trials, trial_id = context.asked_trials, buffer.message.id
    earlier = [other for other in asked_trials.get(trial_id, ()) if not other.is_finished]
    asked_trials[trial_id] = [*earlier, buffer]
    if len(asked_trials) > _MAX_ASKED_TRIAL_COUNT:
        for oldest_id in list(asked_trials)[: _MAX_ASKED_TRIAL_COUNT // 10]:
            asked_trials.pop(oldest_id, None)


def _unregister_asked_trial(context: StudyContext, buffer: TrialWriteBuffer) -> None:
    trial_id, start_time = buffer.message.id, buffer.message.start_time
    buffers = context.asked_trials.pop(trial_id, ())
    context.tells_own_trials |= bool(buffers)
    if others := [other for other in buffers if other.message.start_time != start_time]:
        context.asked_trials[trial_id] = others
