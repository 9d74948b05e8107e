"""Conversion between Optuna's types, tunad's types and protocol messages."""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, cast

import optuna
from optuna.trial import TrialState as OptunaState

from tunad import _codec
from tunad._types.frozen_trial import CONSTRAINT_PREFIX, as_excess_form, get_shared_distributions
from tunad._unified_distributions import widen_log_ranges
from tunad.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    IntDistribution,
    as_distribution,
)
from tunad.trial import FrozenTrial
from tunad.v1 import tunad_pb2 as pb

OptunaTrial = optuna.trial.FrozenTrial
OptunaDistribution = optuna.distributions.BaseDistribution

#: The trial system attribute in which Optuna stores unnamed constraints as a vector.
CONSTRAINT_VECTOR_KEY = "constraints"
#: The trial system attribute that holds an excluded trial's stored state and values.
EXCLUDED_KEY = "tunad:excluded"
#: The trial system attribute that holds scalar reports in a multi-objective study.
SCALAR_REPORTS_KEY = "tunad:intermediate_values"
#: The study system attribute in which Optuna stores the objective names.
METRIC_NAMES_KEY = "study:metric_names"


def convert_distribution(distribution: BaseDistribution | OptunaDistribution) -> OptunaDistribution:
    """Return Optuna's equivalent of `distribution`. It may be shared and must not be mutated."""
    source: Any = as_distribution(distribution)
    if isinstance(source, CategoricalDistribution):
        return _build_distribution(
            optuna.distributions.CategoricalDistribution, choices=source.choices
        )
    is_integer = isinstance(source, IntDistribution)
    return _build_range(is_integer, source.low, source.high, source.log, source.step)


@functools.lru_cache(maxsize=4096)
def _build_range(
    is_integer: bool, low: float, high: float, log: bool, step: float
) -> OptunaDistribution:
    module = optuna.distributions
    cls = module.IntDistribution if is_integer else module.FloatDistribution
    return _build_distribution(cls, low=low, high=high, log=log, step=step)


def _build_distribution(cls: type[OptunaDistribution], **fields: Any) -> OptunaDistribution:
    # Bypass the constructor, which would warn about uneven steps and tuple choices for each trial.
    distribution = object.__new__(cls)
    vars(distribution).update(fields)
    return distribution


def convert_trial(trial: FrozenTrial) -> OptunaTrial:
    """Return Optuna's equivalent of `trial`, which shares its dictionaries.

    Optuna has no exclusion, so an excluded trial becomes a failed one, which samplers and plots
    ignore. It has no vector reports either, so those are omitted.
    """
    trial = as_excess_form(trial)
    state, values, system_attrs = OptunaState[trial.state.name], trial.values, trial.system_attrs
    if trial.excluded:
        system_attrs = system_attrs | {EXCLUDED_KEY: {"state": state.name, "values": values}}
        state, values = OptunaState.FAIL, None
    elif state == OptunaState.FAIL:
        # tunad keeps the values of a rejected result. Optuna allows a failed trial none.
        values = None
    reports = trial.intermediate_values
    if SCALAR_REPORTS_KEY in system_attrs:
        system_attrs = dict(system_attrs)
        reports = dict(system_attrs.pop(SCALAR_REPORTS_KEY))
    distributions = get_shared_distributions(widen_log_ranges(trial))
    return OptunaTrial(
        number=trial.number,
        state=state,
        value=None,
        values=values,
        datetime_start=trial.datetime_start,
        datetime_complete=trial.datetime_complete,
        params=trial.params,
        distributions={name: convert_distribution(d) for name, d in distributions.items()},
        user_attrs=trial.user_attrs,
        system_attrs=system_attrs,
        intermediate_values={} if isinstance(next(iter(reports.values()), 0), list) else reports,
        trial_id=trial._trial_id,
    )


def encode_optuna_trial(
    trial: OptunaTrial, constraint_names: Sequence[str] = (), objective_count: int = 1
) -> pb.Trial:
    """Encode `trial` for AddTrials, to a study with these declared constraints and objectives."""
    trial = copy.copy(trial)
    constraints, system_attrs = split_constraints(trial.system_attrs, constraint_names)
    if exclusion := system_attrs.pop(EXCLUDED_KEY, None):
        trial.state, trial.values = OptunaState[exclusion["state"]], exclusion["values"]
    if trial.intermediate_values and max(objective_count, len(trial.values or ())) > 1:
        system_attrs[SCALAR_REPORTS_KEY] = list(trial.intermediate_values.items())
        trial.intermediate_values = {}
    trial.system_attrs = system_attrs
    message = _codec.encode_trial(cast(FrozenTrial, trial))
    message.constraints.update(constraints)
    message.excluded = bool(exclusion)
    if trial.state == OptunaState.PRUNED and trial.values is None and message.reports:
        message.values.extend(encode_missing_values(1))
    return message


def encode_missing_values(objective_count: int) -> list[float]:
    """Encode that a pruned trial has no values. An empty list would select its last report."""
    return [math.nan] * objective_count


def split_constraints(
    system_attrs: Mapping[str, Any], constraint_names: Sequence[str] = ()
) -> tuple[dict[str, float], dict[str, Any]]:
    """Return the constraints, whether named or a vector, and the other system attributes."""
    other_attrs = dict(system_attrs)
    vector = other_attrs.pop(CONSTRAINT_VECTOR_KEY, ())
    if vector is None:
        # Optuna stores None if `constraints_func` raised. The trial must count as infeasible.
        vector = [math.inf] * (len(constraint_names) or 1)
    if len(vector) and constraint_names and len(vector) != len(constraint_names):
        raise ValueError(
            f"the study has the constraints {list(constraint_names)}, but {len(vector)} were given"
        )
    constraints = dict(zip(constraint_names or map(str, range(len(vector))), vector, strict=False))
    for key in system_attrs:
        if key.startswith(CONSTRAINT_PREFIX):
            constraints[key.removeprefix(CONSTRAINT_PREFIX)] = other_attrs.pop(key)
    # Older versions of Optuna stored NaN, and treated it as a violation.
    return {n: math.inf if x != x else float(x) for n, x in constraints.items()}, other_attrs


def decode_directions(study: pb.Study) -> list[optuna.study.StudyDirection]:
    return [
        optuna.study.StudyDirection(objective.direction or pb.DIRECTION_MINIMIZE)
        for objective in study.objectives
    ]


def decode_study_system_attrs(study: pb.Study) -> dict[str, Any]:
    """Return the study's system attributes, including the objective names under Optuna's key."""
    attrs = _codec.decode_attrs(study.system_attrs_json)
    if any(names := [objective.name for objective in study.objectives]):
        attrs[METRIC_NAMES_KEY] = names
    return attrs
