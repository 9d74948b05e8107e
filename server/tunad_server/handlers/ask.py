"""Ask: starts waiting trials, grid points or new proposals."""

import copy
import time
from typing import NamedTuple

from tunad.v1 import tunad_pb2 as pb
from tunad_server.algorithms.samplers import Sampler
from tunad_server.domain import limits
from tunad_server.domain.errors import (
    InvalidArgumentError,
    LimitExceededError,
    StudyPausedError,
    format_value,
)
from tunad_server.domain.search_space import Space
from tunad_server.domain.trial import RUNNING, Trial
from tunad_server.study.proposals import (
    copy_fixed_value,
    get_fixed_params_outside,
    sample_ignoring_constraints,
    sample_params,
)
from tunad_server.study.state import StudyState

# Upper bounds on the bytes of a response's flags and headers, and a trial's header and revision.
_RESPONSE_OVERHEAD_BYTES = 64
_TRIAL_OVERHEAD_BYTES = 16
# An upper bound on the bytes of a newly sampled trial, per byte of its space, and its other fields.
_TRIAL_BYTES_PER_SPACE_BYTE = 8
_TRIAL_BASE_BYTES = 128


class PartialResponse(NamedTuple):
    """The outcome of an ask that reached the end of its batch's time slice."""

    # An `AskResponse`. Parsed, the spaces of its trials would take ten times the memory.
    data: bytes
    trial_ids: list[int]
    # The request for `continue_ask`, or None after the last slice.
    remainder: pb.AskRequest | None
    # If the ask is a Tell's `next`: the response that encloses it.
    tell_response: pb.TellResponse | None


def build_partial_response(
    response: pb.AskResponse,
    remainder: pb.AskRequest | None,
    tell_response: pb.TellResponse | None = None,
) -> PartialResponse:
    trial_ids = [trial.id for trial in response.trials]
    return PartialResponse(response.SerializeToString(), trial_ids, remainder, tell_response)


def ask(study: StudyState, request: pb.AskRequest) -> pb.AskResponse | PartialResponse:
    response = pb.AskResponse()
    remainder = start_trials(study, request, response, study.storage.now())
    return response if remainder is None else build_partial_response(response, remainder)


def continue_ask(study: StudyState, request: pb.AskRequest) -> PartialResponse:
    response, now = pb.AskResponse(), study.storage.now()
    remainder = start_trials(study, request, response, now, is_continuation=True)
    return build_partial_response(response, remainder)


def start_trials(
    study: StudyState,
    request: pb.AskRequest,
    response: pb.AskResponse,
    now: int,
    reserved_bytes: int = 0,
    is_continuation: bool = False,
) -> pb.AskRequest | None:
    """Serve `request` into `response`, whose enclosing message takes `reserved_bytes` more.

    If the time slice ends first, return the request for the remaining trials.
    """
    index, config = study.index, study.config
    count, request_id, lease_seconds = request.count or 1, request.request_id, request.lease_seconds
    sampler = config.get_sampler(request)
    if request_id and not is_continuation:
        limits.check_request_id(request_id)
        if request_id in index.trial_numbers_by_request_id:
            _replay_ask(study, request, sampler, response, now)
            return None
    if lease_seconds:
        if not lease_seconds > 0:
            raise InvalidArgumentError(
                f"lease_seconds: must be positive, or 0 for no lease; not {lease_seconds}"
            )
        limits.LEASE.check(lease_seconds, "lease_seconds")
    if count > 1:
        limits.BATCH.check(count, "count")
    limits.TRIALS.check(len(index.states) + count, "count")
    if config.is_paused and not _find_stop_reason(study, sampler):
        name = format_value(config.message.name)
        raise StudyPausedError(f"study {name} is paused; `tunad resume` resumes it")
    if has_space := request.HasField("space"):
        space = Space.from_message(request.space)
        if config.restrictions:
            config.restrictions.check_space(space)
    else:
        space = config.space or (
            sampler.grid.space if sampler.grid else index.inferred_space.get_space()
        )
    sampler.check_space(space)
    if space is config.space or has_space:
        study.changes.declared_spaces.append(space)

    max_bytes = min(
        request.max_response_bytes or limits.DEFAULT_RESPONSE_BYTES, limits.ASK_RESPONSE.maximum
    )
    remaining_bytes = max_bytes - reserved_bytes - _RESPONSE_OVERHEAD_BYTES
    # Measuring a trial serializes it, which a lone small proposal does not need.
    is_small = count == 1 and (
        space.byte_size * _TRIAL_BYTES_PER_SPACE_BYTE + _TRIAL_BASE_BYTES < remaining_bytes
    )
    for started_count in range(count):
        if started_count and time.monotonic() > study.slice_end_time:
            remainder = copy.copy(request)
            remainder.count = count - started_count
            remainder.max_response_bytes = remaining_bytes + _RESPONSE_OVERHEAD_BYTES
            return remainder
        trial = _prepare_next_trial(study, sampler, space, request.confirm)
        if trial is None:
            response.exhausted, response.stop_reason = True, _find_stop_reason(study, sampler)
            return None
        # Start times are distinct, since they still identify trials that a restore has renumbered.
        trial.start_time = now + started_count
        trial.request_id, trial.lease_seconds = request_id, lease_seconds
        message = response.trials.add()
        trial.write_message(study.id, message, config.constraints, request.accept_packed)
        if not is_small or trial.revision or trial.fixed_params:
            remaining_bytes -= message.ByteSize() + _TRIAL_OVERHEAD_BYTES
            if remaining_bytes < 0:
                del response.trials[-1]
                if not started_count:
                    raise LimitExceededError(
                        f"the response for trial {trial.number} needs "
                        f"{max_bytes - remaining_bytes:,} bytes, but the limit is {max_bytes:,}; "
                        "raise max_response_bytes and the client's receive limit"
                    )
                response.truncated = True
                return None
        study.put_trial(trial, now)
        message.revision = trial.revision
        if not is_continuation:
            response.study_fingerprint = config.fingerprint
    return None


def _prepare_next_trial(
    study: StudyState, sampler: Sampler, space: Space, confirm: bool
) -> Trial | None:
    """Return the next trial with its proposal, or None if there is none. The study is unchanged."""
    if study.get_stop_reason():
        return None
    index = study.index
    number = len(index.states)
    if trial := index.peek_waiting_trial():
        trial = trial.copy()
        trial.state = RUNNING
        _drop_outdated_retry_values(study, trial)
    elif sampler.grid:
        trial = study.get_grid_schedule(sampler.grid, sampler.seed).build_next_trial(number)
        if trial is None:
            return None
    elif restrictions := study.config.restrictions:
        space, params, prediction = sample_params(
            study, sampler.core, number, space, {}, restrictions
        )
        return Trial(number, RUNNING, space, params, 0 if confirm else len(params), prediction)
    else:
        point, prediction = index.history.propose(sampler.core, space.core, number, None)
        unconfirmed_count = 0 if confirm else len(point)
        params = space.decode_point(point)
        return Trial(number, RUNNING, space, params, unconfirmed_count, prediction)
    _propose_around_fixed_params(study, trial, sampler, space, confirm)
    return trial


def _drop_outdated_retry_values(study: StudyState, trial: Trial) -> None:
    """Make a retry sample again if its values violate a parameter constraint."""
    restrictions, fixed_params = study.config.restrictions, trial.fixed_params or {}
    if restrictions and trial.retry_of is not None and not restrictions.can_complete(fixed_params):
        names = fixed_params.keys() - restrictions.constrained_names
        trial.fixed_params = {name: fixed_params[name] for name in fixed_params if name in names}
        trial.grid_cell = None


def _propose_around_fixed_params(
    study: StudyState, trial: Trial, sampler: Sampler, space: Space, confirm: bool
) -> None:
    known_params = trial.get_params()
    new_dimensions = []
    for dimension in space.dimensions:
        if dimension.name not in known_params:
            try:
                copy_fixed_value(trial, dimension, known_params)
            except InvalidArgumentError:
                # Omit it, so that the worker's Suggest gets the error and the queue is not blocked.
                continue
            new_dimensions.append(dimension)
    confirmed_names = trial.space.names[: trial.confirmed_count]
    space = Space.from_dimensions([*trial.space.dimensions, *new_dimensions])
    # A fixed value outside `space` also limits the others, through a parameter constraint.
    params = {**get_fixed_params_outside(trial, space), **known_params}
    arguments = study, sampler.core, trial.number, space
    try:
        proposal = sample_params(*arguments, params, study.config.restrictions)
    except InvalidArgumentError:
        # The trial runs as it was enqueued, and is infeasible.
        proposal = sample_ignoring_constraints(*arguments, params)
    trial.space, trial.params, trial.prediction = proposal
    trial.unconfirmed = 0 if confirm else len(trial.space.indices.keys() - confirmed_names)


def _replay_ask(
    study: StudyState, request: pb.AskRequest, sampler: Sampler, response: pb.AskResponse, now: int
) -> None:
    """Respond to a retried request with the trials that it started."""
    numbers = study.index.trial_numbers_by_request_id[request.request_id]
    response.study_fingerprint = study.config.fingerprint
    for trial in study.iter_trials([numbers] if isinstance(numbers, int) else sorted(numbers)):
        study.renew_lease(trial, now)
        message = response.trials.add()
        trial.write_message(study.id, message, study.config.constraints, request.accept_packed)
    if len(response.trials) < request.count:
        response.stop_reason = _find_stop_reason(study, sampler)
        response.exhausted = bool(response.stop_reason)
        response.truncated = not response.exhausted


def _find_stop_reason(study: StudyState, sampler: Sampler) -> pb.StopReason:
    reason = study.get_stop_reason()
    if reason or sampler.grid is None or study.index.peek_waiting_trial():
        return reason
    schedule = study.get_grid_schedule(sampler.grid, sampler.seed)
    return pb.STOP_REASON_GRID if schedule.find_next_position() is None else reason
