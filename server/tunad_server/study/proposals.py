"""Samples the parameters of a trial that already has values for some of them."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from tunad_server import _core
from tunad_server.domain.errors import InvalidArgumentError, format_value
from tunad_server.domain.restrictions import Restrictions, encode_params
from tunad_server.domain.search_space import Dimension, Space
from tunad_server.domain.trial import Trial
from tunad_server.domain.values import Value
from tunad_server.study.state import StudyState


class InfeasibleParamsError(InvalidArgumentError):
    """No point was found that has the given values and satisfies the parameter constraints."""


class Proposal(NamedTuple):
    space: Space
    values: list[Value]
    prediction: list[float] | None

    def get_params(self) -> dict[str, Value]:
        return dict(zip(self.space.names, self.values, strict=True))


def copy_fixed_value(trial: Trial, dimension: Dimension, params: dict[str, Value]) -> None:
    """Add the trial's fixed value for `dimension`, if it has one, to `params`."""
    if trial.fixed_params and dimension.name in trial.fixed_params:
        try:
            params[dimension.name] = dimension.coerce_value(trial.fixed_params[dimension.name])
        except InvalidArgumentError:
            # No user chose a retry's values, so one that has become invalid is sampled again.
            if trial.retry_of is None:
                raise


def get_fixed_params_outside(trial: Trial, space: Space) -> dict[str, Value]:
    fixed_params = trial.fixed_params or {}
    return {name: fixed_params[name] for name in fixed_params if name not in space.indices}


def sample_params(
    study: StudyState,
    sampler: _core.Sampler,
    number: int,
    space: Space,
    known_params: Mapping[str, Value],
    restrictions: Restrictions | None,
) -> Proposal:
    """Return values for the active parameters of `space`, with `known_params` unchanged.

    Raise InfeasibleParamsError if no such values are found that satisfy the `restrictions`.
    """
    sampled_space, core_space = (
        restrictions.get_sampling_space(space) if restrictions else (space, space.core)
    )
    fixed_point = encode_params(sampled_space, known_params) if known_params else None
    try:
        point, prediction = study.index.history.propose(sampler, core_space, number, fixed_point)
    except ValueError:
        if restrictions is None:
            raise
        names = restrictions.constrained_names
        given_params = {name: known_params[name] for name in names if name in known_params}
        raise InfeasibleParamsError(
            f"found no point in the requested ranges that has the values "
            f"{format_value(given_params)} and satisfies the parameter constraints "
            f"{format_value(restrictions.expressions)}"
        ) from None
    if restrictions and not restrictions.conditional_names and not known_params:
        return Proposal(space, space.decode_point(point[: len(space.names)]), prediction)
    conditional_names = restrictions.conditional_names if restrictions else ()
    entries = [
        (each, known_params[each.name] if each.name in known_params else each.decode_value(value))
        for each, value in zip(space.dimensions, point, strict=False)
        if not (math.isnan(value) and each.name in conditional_names)
    ]
    active_space = Space.from_dimensions([dimension for dimension, _ in entries])
    return Proposal(active_space, [value for _, value in entries], prediction)


def sample_ignoring_constraints(
    study: StudyState,
    sampler: _core.Sampler,
    number: int,
    space: Space,
    known_params: Mapping[str, Value],
) -> Proposal:
    """Complete given values that violate a parameter constraint. Conditions still apply."""
    restrictions = study.config.restrictions and study.config.restrictions.drop_constraints()
    return sample_params(study, sampler, number, space, known_params, restrictions)
