"""A study's configuration: everything but its trials, validated and with defaults filled in."""

import hashlib
import secrets
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from tunad.v1 import tunad_pb2 as pb
from tunad_server.algorithms.pruners import Pruner, build_default_pruner_message, build_pruner
from tunad_server.algorithms.samplers import Sampler
from tunad_server.domain import limits
from tunad_server.domain.constraints import ConstraintSet, Interval
from tunad_server.domain.errors import InvalidArgumentError, format_value
from tunad_server.domain.json_text import merge_attrs
from tunad_server.domain.restrictions import Restrictions
from tunad_server.domain.search_space import Dimension, Space

_MAX_CACHED_SAMPLER_COUNT = 256
# A grid can take megabytes.
_MAX_CACHED_GRID_COUNT = 4
_MAX_REPLACED_PARAM_COUNT = 256


class StudyConfig:
    """A stored `Study` message, with its space, sampler and pruner built."""

    def __init__(self, message: pb.Study) -> None:
        self.message = message
        self.maximize = [o.direction == pb.DIRECTION_MAXIMIZE for o in message.objectives]
        self.objective_count = len(self.maximize)
        self.max_trials = message.max_trials
        self.max_stagnation_trials = message.max_stagnation_trials
        self.is_paused = message.paused
        self.constraints = ConstraintSet(message)
        self.restrictions = self.constraints.restrictions
        # The settings that a `TrialIndex` depends on. A change rebuilds it.
        self.index_key = (
            self.constraints.fingerprint,
            self.max_stagnation_trials > 0,
            # They select the objectives of the warm start's sources.
            [objective.name for objective in message.objectives if message.warm_start],
        )
        self.space = Space.from_message(message.space) if message.space.params else None
        self.replaced_dimensions = set(map(Dimension.from_message, message.replaced_params))
        self._sampler = Sampler(message.sampler)
        self._pruner = build_pruner(message.pruner)
        # The latest request's serialized message, and its pruner.
        self._request_pruner = b"", self._pruner
        # By serialized message.
        self._request_samplers: dict[bytes, Sampler] = {}

    @cached_property
    def fingerprint(self) -> int:
        digest = hashlib.sha256(self.message.SerializeToString(deterministic=True)).digest()
        return int.from_bytes(digest[:8], "big")

    def get_sampler(self, request: pb.AskRequest | pb.SuggestRequest) -> Sampler:
        """Return the request's sampler, or else the study's."""
        if not request.HasField("sampler"):
            return self._sampler
        key = request.sampler.SerializeToString()
        sampler = self._request_samplers.get(key)
        if sampler is None:
            sampler = Sampler(_override_sampler(self.message.sampler, request.sampler))
            max_count = _MAX_CACHED_GRID_COUNT if sampler.grid else _MAX_CACHED_SAMPLER_COUNT
            if len(self._request_samplers) >= max_count:
                self._request_samplers.clear()
            self._request_samplers[key] = sampler
        return sampler

    def get_pruner(self, request: pb.ReportRequest) -> tuple[Pruner, pb.Pruner]:
        """Return the request's pruner, or else the study's, and its message."""
        if not (request.HasField("pruner") and request.pruner.WhichOneof("kind")):
            return self._pruner, self.message.pruner
        key = request.pruner.SerializeToString()
        if self._request_pruner[0] != key:
            self._request_pruner = key, build_pruner(request.pruner)
        return self._request_pruner[1], request.pruner


def _override_sampler(stored: pb.Sampler, requested: pb.Sampler) -> pb.Sampler:
    """Return the requested kind and seed, each defaulting to the stored one."""
    sampler = pb.Sampler()
    sampler.CopyFrom(requested if requested.WhichOneof("kind") else stored)
    sampler.seed = requested.seed if requested.HasField("seed") else stored.seed
    return sampler


def get_stop_reason(
    study: pb.Study | StudyConfig, counted_trial_count: int, stagnation_trial_count: int
) -> pb.StopReason:
    """Return the study's limit that these counts reach, if any."""
    if 0 < study.max_trials <= counted_trial_count:
        return pb.STOP_REASON_MAX_TRIALS
    if 0 < study.max_stagnation_trials <= stagnation_trial_count:
        return pb.STOP_REASON_STAGNATION
    return pb.STOP_REASON_UNSPECIFIED


def check_study_name(name: str) -> None:
    limits.check_name(name, "the study's name")
    if "\0" in name:
        raise InvalidArgumentError("the study's name must not contain NUL")


def build_study_message(requested: pb.Study, now: int) -> pb.Study:
    """Validate the study of a CreateStudy request, and return the message to store."""
    check_study_name(requested.name)
    limits.OBJECTIVES.check(len(requested.objectives), "objectives")
    study = pb.Study(
        name=requested.name, constraint_names=requested.constraint_names, create_time=now
    )
    limits.WARM_START_SOURCES.check(len(requested.warm_start), "warm_start")
    _check_distinct_names(requested.warm_start, "warm_start")
    study.warm_start.extend(requested.warm_start)
    _set_replaced_params(study, requested.replaced_params)
    for name, add_time in requested.constraint_add_times.items():
        _check_declared(name, study, "constraint_add_times")
        study.constraint_add_times[name] = add_time
    for objective in requested.objectives or [pb.Objective()]:
        if objective.direction not in pb.Direction.values():
            raise InvalidArgumentError("objectives: a direction must be minimize or maximize")
        study.objectives.add(direction=objective.direction or pb.DIRECTION_MINIMIZE)
    study.sampler.CopyFrom(pb.Sampler(seed=secrets.randbits(53), tpe=pb.Sampler.Tpe()))
    study.pruner.CopyFrom(build_default_pruner_message(len(study.objectives)))
    return apply_study_update(
        study,
        pb.UpdateStudyRequest(
            user_attrs_json=requested.user_attrs_json,
            system_attrs_json=requested.system_attrs_json,
            objective_names=[objective.name for objective in requested.objectives],
            sampler=requested.sampler,
            pruner=requested.pruner,
            space=requested.space if requested.space.params else None,
            max_trials=requested.max_trials,
            max_stagnation_trials=requested.max_stagnation_trials,
            constraint_names=requested.constraint_names,
            constraint_bounds=requested.constraint_bounds,
            paused=requested.paused,
            parameter_constraint_list={"expressions": requested.parameter_constraints},
            condition_list={"conditions": requested.conditions},
        ),
    )


def apply_study_update(stored: pb.Study, update: pb.UpdateStudyRequest) -> pb.Study:
    """Validate `update`, and return a copy of `stored` with it applied."""
    study = pb.Study()
    study.CopyFrom(stored)
    for field in ("user_attrs_json", "system_attrs_json"):
        setattr(study, field, merge_attrs(getattr(study, field), getattr(update, field), field))
    if names := update.objective_names:
        if len(names) != len(study.objectives):
            raise InvalidArgumentError(
                f"objective_names: {len(names)} given for {len(study.objectives)} objective(s)"
            )
        _check_distinct_names([name for name in names if name], "the objectives' names")
        for objective, name in zip(study.objectives, names, strict=True):
            objective.name = name
    if update.HasField("sampler"):
        sampler = Sampler(_override_sampler(stored.sampler, update.sampler))
        study.sampler.CopyFrom(sampler.resolve_defaults())
    if update.pruner.WhichOneof("kind"):
        build_pruner(update.pruner)
        study.pruner.CopyFrom(update.pruner)
    if update.HasField("space"):
        dimensions = set(Space.from_message(update.space).dimensions)
        params = (*stored.replaced_params, *stored.space.params)
        _set_replaced_params(
            study, [p for p in params if Dimension.from_message(p) not in dimensions]
        )
        study.space.CopyFrom(update.space)
    for field in ("max_trials", "max_stagnation_trials"):
        if update.HasField(field):
            if getattr(update, field) < 0:
                raise InvalidArgumentError(f"{field}: must be positive, or 0 for no cap")
            setattr(study, field, getattr(update, field))
    if update.HasField("paused"):
        study.paused = update.paused
    _update_constraints(study, update)
    if update.HasField("parameter_constraint_list"):
        expressions = update.parameter_constraint_list.expressions
        study.parameter_constraints[:] = dict.fromkeys(expressions)
    if update.HasField("condition_list"):
        _check_distinct_conditions(update.condition_list.conditions)
        del study.conditions[:]
        study.conditions.extend(update.condition_list.conditions)
    study.DiscardUnknownFields()
    if restrictions := Restrictions.from_study(study):
        restrictions.validate()
    return study


def _check_distinct_conditions(conditions: Sequence[pb.Condition]) -> None:
    limits.CONDITIONS.check(len(conditions), "conditions")
    for (name, parent), count in Counter((each.param, each.parent) for each in conditions).items():
        if count > 1:
            raise InvalidArgumentError(
                f"conditions: {format_value(name)} has {count} on {format_value(parent)}; "
                "list all of the values in one"
            )


def _set_replaced_params(study: pb.Study, params: Sequence[pb.Param]) -> None:
    """Keep the last of `params`, within the limits on their count and size."""
    dimensions = list(map(Dimension.from_message, params[-_MAX_REPLACED_PARAM_COUNT:]))
    while sum(dimension.byte_size for dimension in dimensions) > limits.MIB:
        del dimensions[0]
    del study.replaced_params[:]
    study.replaced_params.extend(dimension.message for dimension in dimensions)


def _update_constraints(study: pb.Study, update: pb.UpdateStudyRequest) -> None:
    limits.CONSTRAINTS.check(len(update.constraint_names), "constraint_names")
    _check_distinct_names(update.constraint_names, "constraint_names")
    study.constraint_names[:] = dict.fromkeys([*study.constraint_names, *update.constraint_names])
    limits.CONSTRAINTS.check(len(study.constraint_names), "constraint_names")
    for name, bounds in update.constraint_bounds.items():
        _check_declared(name, study, "constraint_bounds")
        study.constraint_bounds[name].CopyFrom(bounds)
        study.constraint_bounds[name].DiscardUnknownFields()
        Interval.from_message(name, bounds)


def _check_declared(name: str, study: pb.Study, field: str) -> None:
    if name not in study.constraint_names:
        raise InvalidArgumentError(f"{field}: {format_value(name)} is not in constraint_names")


def _check_distinct_names(names: Sequence[str], field: str) -> None:
    seen = set()
    for name in names:
        limits.check_name(name, field)
        if name in seen:
            raise InvalidArgumentError(f"{field}: {format_value(name)} is listed twice")
        seen.add(name)
