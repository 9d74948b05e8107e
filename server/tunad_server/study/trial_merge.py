"""Validates a worker's update or result, and merges it into a copy of the trial."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain import limits
from tunad_server.domain.errors import InvalidArgumentError, LimitExceededError, format_value
from tunad_server.domain.json_text import dump, merge_attrs
from tunad_server.domain.reports import Reports
from tunad_server.domain.search_space import Dimension, Space
from tunad_server.domain.trial import COMPLETE, FAILED, PRUNED, Trial
from tunad_server.domain.values import Value, read_value
from tunad_server.study.config import StudyConfig

# The messages that have `params`, `space`, `constraints`, `reports` and attributes.
Update: TypeAlias = pb.TrialUpdate | pb.Result | pb.Trial

_MAX_UTF8_BYTES_PER_CHARACTER = 4


def merge_update(
    trial: Trial, update: Update, config: StudyConfig, warnings: list[str] | None = None
) -> bool:
    """Merge `update` into `trial`, and return whether it lists the parameters in use.

    With `warnings`, invalid reports or attributes are skipped and their errors appended to it.
    """
    if constraints := update.constraints:
        merge_constraints(trial, constraints, config)
    has_attrs = update.user_attrs_json or update.system_attrs_json
    if has_attrs or update.reports:
        attr_mergers = (_merge_user_attrs, _merge_system_attrs) if has_attrs else ()
        for merge_field in (_merge_reports, *attr_mergers):
            try:
                merge_field(trial, update, config)
            except (InvalidArgumentError, LimitExceededError) as error:
                if warnings is None:
                    raise
                warnings.append(error.message)
    params = update.params
    if update.HasField("space"):
        space = Space.from_message(update.space)
    elif params:
        space = _resolve_space(params, trial.space, config.space)
    else:
        return False
    if len(params) != len(space.names) or not all(map(params.__contains__, space.names)):
        unmatched_name = format_value(min(set(params).symmetric_difference(space.names)))
        raise InvalidArgumentError(
            f"params and space must name the same parameters; {unmatched_name} is in only one"
        )
    confirm_params(trial, space, _read_params(params, space))
    return True


def _read_params(params: Mapping[str, pb.Value], space: Space) -> list[Value]:
    if space.has_only_floats:
        # A value of another kind reads as 0.
        values = [params[name].double_value for name in space.names]
        if all(values) and not math.isnan(sum(values)):
            return values
    return [
        dimension.coerce_value(read_value(params[dimension.name], dimension.name))
        for dimension in space.dimensions
    ]


def _resolve_space(names: Iterable[str], trial_space: Space, study_space: Space | None) -> Space:
    """Look up each name's dimension in the trial's space, or else in the study's."""
    unresolved_names = set(names)
    dimensions: list[Dimension] = []
    for space in (trial_space, study_space) if study_space else (trial_space,):
        dimensions += [each for each in space.dimensions if each.name in unresolved_names]
        unresolved_names.difference_update(space.names)
    if unresolved_names:
        name = format_value(min(unresolved_names))
        raise InvalidArgumentError(f"params: {name} has no distribution; give it in space")
    return Space.from_dimensions(dimensions)


def confirm_params(trial: Trial, space: Space, values: Sequence[Value]) -> None:
    """Append these parameters to the confirmed ones, replacing any of the same name."""
    confirmed_count = trial.confirmed_count
    span = slice(confirmed_count, confirmed_count + len(values))
    if trial.space.dimensions[span] == space.dimensions and _are_same_values(
        trial.params[span], values, space
    ):
        # The common case: the worker uses the proposal, in order.
        trial.unconfirmed -= len(values)
        return
    if not trial.params:
        trial.space, trial.params, trial.prediction = space, values, None
        return
    stored = list(zip(trial.space.dimensions, trial.params, strict=True))
    updated = list(zip(space.dimensions, values, strict=True))
    indices = trial.space.indices
    if trial.prediction and not all(
        dimension.name in indices and stored[indices[dimension.name]] == (dimension, value)
        for dimension, value in updated
    ):
        trial.prediction = None
    confirmed = {entry[0].name: entry for entry in (*stored[:confirmed_count], *updated)}
    unconfirmed = [entry for entry in stored[confirmed_count:] if entry[0].name not in confirmed]
    limits.PARAMS.check(len(confirmed), "params")
    if trial.space.byte_size + space.byte_size > limits.SPACE.maximum:
        limits.SPACE.check(sum(dimension.byte_size for dimension, _ in confirmed.values()), "space")
    entries = [*confirmed.values(), *unconfirmed]
    trial.space = Space.from_dimensions([dimension for dimension, _ in entries])
    trial.params = [value for _, value in entries]
    trial.unconfirmed = len(unconfirmed)


def _are_same_values(first: Sequence[Value], second: Sequence[Value], space: Space) -> bool:
    # Among floats, only 0.0 and -0.0 are equal and have different texts.
    if space.has_only_floats and all(first):
        return list(first) == list(second)
    return dump(first) == dump(second)


def drop_unconfirmed_params(trial: Trial) -> None:
    if trial.unconfirmed:
        trial.space = Space.from_dimensions(trial.space.dimensions[: -trial.unconfirmed])
        trial.params = trial.params[: -trial.unconfirmed]
        trial.unconfirmed = 0


def merge_constraints(trial: Trial, constraints: Mapping[str, float], config: StudyConfig) -> None:
    limits.CONSTRAINTS.check(len(constraints), "constraints")
    merged = dict(trial.constraints) if trial.constraints else {}
    for name in constraints:
        merged[name] = value = constraints[name]
        if value != value:
            raise InvalidArgumentError(
                f"constraint {format_value(name)} is NaN; give a number, or inf if it failed"
            )
        if config.constraints.accepts_any_name:
            if len(name) > limits.NAME.maximum // _MAX_UTF8_BYTES_PER_CHARACTER:
                limits.check_name(name, "a constraint's name")
        elif name not in config.constraints.names:
            declared_names = format_value(list(config.constraints.names))
            raise InvalidArgumentError(
                f"constraint {format_value(name)} is not among the study's: {declared_names}"
            )
    if len(merged) > 1:
        limits.CONSTRAINTS.check(len(merged), "constraints")
        # A protobuf map has no defined order, and sampling must be deterministic.
        merged = dict(sorted(merged.items()))
    trial.constraints = merged


def _merge_reports(trial: Trial, update: Update, config: StudyConfig) -> None:
    if not (messages := update.reports):
        return
    limits.REPORTS.check(len(messages) * config.objective_count, "reports")
    changes: dict[int, Sequence[float]] = {}
    for report in messages[:]:
        if (step := report.step) < 0:
            raise InvalidArgumentError(f"reports: step must be 0 or more, not {step}")
        changes[step] = values = report.values[:]
        if len(values) != config.objective_count:
            _check_value_count(values, config, "a report's values")
    reports = trial.reports or Reports(config.objective_count)
    if changes := reports.find_changes(changes):
        reports = reports.merge(changes)
        limits.REPORTS.check(len(reports) * config.objective_count, "reports")
        trial.reports, trial.changed_reports = reports, {**(trial.changed_reports or {}), **changes}


def _merge_user_attrs(trial: Trial, update: Update, _: StudyConfig) -> None:
    trial.user_attrs = merge_attrs(trial.user_attrs, update.user_attrs_json, "user_attrs_json")


def _merge_system_attrs(trial: Trial, update: Update, _: StudyConfig) -> None:
    trial.system_attrs = merge_attrs(
        trial.system_attrs, update.system_attrs_json, "system_attrs_json"
    )


def _check_value_count(values: list[float], config: StudyConfig, field: str) -> None:
    if len(values) != config.objective_count:
        raise InvalidArgumentError(
            f"{field}: {len(values)} given, but the study has {config.objective_count} objective(s)"
        )


def apply_final_state(trial: Trial, result: pb.Result | pb.Trial, config: StudyConfig) -> None:
    """Set the state, values and failure of `trial`. Call it after `merge_update`."""
    failure, message, values = result.failure, result.failure_message, result.values[:]
    state = result.state or (FAILED if failure else COMPLETE)
    if state not in (COMPLETE, PRUNED, FAILED):
        raise InvalidArgumentError("state: a result must be complete, pruned or failed")
    if failure and (state != FAILED or failure not in pb.Failure.values()):
        raise InvalidArgumentError("failure: must be a known reason, and needs the state failed")
    constraints = config.constraints
    if state == COMPLETE and not values and _is_violated(trial, config):
        state = FAILED
    elif values or state == COMPLETE:
        _check_value_count(values, config, "values")
    elif state == PRUNED and trial.reports:
        values = trial.reports[trial.reports.last_step]
    if any(map(math.isnan, values)):
        if state == COMPLETE:
            index = list(map(math.isnan, values)).index(True)
            state, failure, message = FAILED, pb.FAILURE_ERROR, f"objective {index} is NaN"
        values = []
    if state == FAILED:
        is_violated = _is_violated(trial, config)
        # An imported trial may have violated a bound that has since been relaxed.
        is_imported = isinstance(result, pb.Trial) and trial.constraints
        if failure == pb.FAILURE_INFEASIBLE and not (is_violated or is_imported):
            raise InvalidArgumentError("failure: an infeasible trial needs a violated constraint")
        default_failure = pb.FAILURE_INFEASIBLE if is_violated else pb.FAILURE_ERROR
        trial.failure = failure or default_failure
        trial.failure_message = message[: limits.FAILURE_MESSAGE_CHARACTERS].replace("\0", "\ufffd")
    elif state == COMPLETE and constraints.names:
        measured = trial.constraints or ()
        if missing := [n for n in constraints.get_required_names(trial) if n not in measured]:
            raise InvalidArgumentError(
                f"constraints: the study declares {format_value(missing)}, which the result lacks"
            )
    trial.state, trial.values = state, values
    trial.lease_seconds = 0.0


def _is_violated(trial: Trial, config: StudyConfig) -> bool:
    return any(value > 0 for value in config.constraints.to_inequalities(trial).values())
