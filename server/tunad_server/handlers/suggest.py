"""Suggest: samples parameters that a running trial's proposal lacks."""

from contextlib import suppress

from tunad.v1 import tunad_pb2 as pb
from tunad_server import _core
from tunad_server.domain.errors import InvalidArgumentError, format_value
from tunad_server.domain.search_space import Dimension, Space
from tunad_server.domain.trial import Trial
from tunad_server.domain.values import Value, write_value
from tunad_server.handlers.trial_updates import get_running_or_lost_trial, get_updated_trial
from tunad_server.study.proposals import (
    InfeasibleParamsError,
    copy_fixed_value,
    get_fixed_params_outside,
    sample_ignoring_constraints,
    sample_params,
)
from tunad_server.study.state import StudyState
from tunad_server.study.trial_merge import confirm_params, merge_update


def suggest(study: StudyState, request: pb.SuggestRequest) -> pb.SuggestResponse:
    peek = request.peek
    get_trial = get_updated_trial if peek else get_running_or_lost_trial
    trial = get_trial(study, request.update).copy()
    merge_update(trial, request.update, study.config)
    sampler, requested_space = study.config.get_sampler(request), Space.from_message(request.space)

    # The confirmed parameters condition the sample. A peek resamples those that it requests.
    known_dimensions = [
        dimension
        for dimension in trial.space.dimensions[: trial.confirmed_count]
        if not (peek and dimension.name in requested_space.indices)
    ]
    params = {each.name: trial.params[trial.space.indices[each.name]] for each in known_dimensions}
    new_dimensions = [each for each in requested_space.dimensions if each.name not in params]
    for dimension in () if peek else new_dimensions:
        index = trial.space.indices.get(dimension.name)
        if index is not None and trial.space.dimensions[index] is dimension:
            params[dimension.name] = trial.params[index]
            continue
        if (
            index is not None
            and dimension in study.config.replaced_dimensions
            and dimension.contains(trial.params[index])
        ):
            with suppress(InvalidArgumentError):
                params[dimension.name] = dimension.coerce_value(trial.params[index])
        copy_fixed_value(trial, dimension, params)
        if (
            trial.grid_cell
            and dimension.name not in params
            and not _is_inactive(study, trial, dimension)
        ):
            raise InvalidArgumentError(
                f"parameter {format_value(dimension.name)} is not in the grid; add an axis for it"
            )
    sampler.check_space(requested_space)
    core_sampler = sampler.core
    if peek:
        core_sampler = sampler.build_core_sampler(hash((sampler.seed, peek)) % 2**64)
    restrictions, is_proposal_changed = study.config.restrictions, False
    if restrictions and not peek:
        is_proposal_changed = _sample_restricted(study, core_sampler, trial, new_dimensions, params)
        new_dimensions = [each for each in new_dimensions if each.name in params]
    elif not all(dimension.name in params for dimension in new_dimensions):
        arguments = study, core_sampler, trial.number
        space = Space.from_dimensions([*known_dimensions, *new_dimensions])
        if restrictions:
            # A peek has a value for every parameter, even if it is inactive or none is feasible.
            with suppress(InfeasibleParamsError):
                params |= sample_params(*arguments, space, params, restrictions).get_params()
        params = sample_params(*arguments, space, params, None).get_params()

    if not peek:
        # This also checks the limits for a lost trial, whose Tell will list these parameters.
        new_space = Space.from_dimensions(new_dimensions)
        confirm_params(trial, new_space, [params[name] for name in new_space.names])
        if not trial.is_revoked:
            study.put_trial(trial, study.storage.now())
    response = pb.SuggestResponse(lost=trial.is_revoked, proposal_changed=is_proposal_changed)
    for name in requested_space.names:
        if name in params:
            write_value(params[name], response.params[name])
    return response


def _is_inactive(study: StudyState, trial: Trial, dimension: Dimension) -> bool:
    restrictions = study.config.restrictions
    params = {**(trial.fixed_params or {}), **trial.get_params()}
    return restrictions is not None and dimension.name in restrictions.find_inactive_names(params)


def _sample_restricted(
    study: StudyState,
    sampler: _core.Sampler,
    trial: Trial,
    new_dimensions: list[Dimension],
    params: dict[str, Value],
) -> bool:
    """Complete `params` with the active `new_dimensions`, within the parameter constraints.

    The trial's unconfirmed values are kept if the constraints allow it, since its worker may use
    them. Otherwise they are replaced in `trial`, and the result is True.
    """
    count, restrictions = trial.confirmed_count, study.config.restrictions
    confirmed_dimensions, new_names = (
        trial.space.dimensions[:count],
        {d.name for d in new_dimensions},
    )
    other_dimensions = [
        each for each in trial.space.dimensions[count:] if each.name not in new_names
    ]
    space = Space.from_dimensions([*confirmed_dimensions, *new_dimensions, *other_dimensions])
    stored_params = trial.get_params()
    known_params = {
        **get_fixed_params_outside(trial, space),
        **{each.name: stored_params[each.name] for each in other_dimensions},
        **params,
    }
    given_names = {*trial.space.names[:count], *(trial.fixed_params or ())}
    given_params = {name: value for name, value in known_params.items() if name in given_names}
    arguments = study, sampler, trial.number, space
    try:
        proposal = sample_params(*arguments, known_params, restrictions)
    except InfeasibleParamsError:
        try:
            proposal = sample_params(*arguments, given_params, restrictions)
        except InfeasibleParamsError:
            if restrictions and restrictions.can_complete(given_params) and not trial.fixed_params:
                raise
            # The enqueued or confirmed values are the cause, so the trial continues as infeasible.
            proposal = sample_ignoring_constraints(*arguments, known_params)
    sampled_params = proposal.get_params()
    for name in new_names:
        params.pop(name, None)
    params |= {name: sampled_params[name] for name in new_names & sampled_params.keys()}
    if all(sampled_params.get(d.name) is stored_params[d.name] for d in other_dimensions):
        return False
    other_dimensions = [each for each in other_dimensions if each.name in sampled_params]
    trial.space = Space.from_dimensions([*confirmed_dimensions, *other_dimensions])
    trial.params = [*trial.params[:count], *(sampled_params[d.name] for d in other_dimensions)]
    trial.unconfirmed, trial.prediction = len(other_dimensions), None
    return True
