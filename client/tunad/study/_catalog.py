"""Creating, finding, copying and deleting studies."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from tunad import _codec
from tunad._codec.constraints import DeclaredConstraints
from tunad._codec.restrictions import Conditions, encode_conditions, encode_parameter_constraints
from tunad._context import decode_directions, get_context
from tunad._rpc import Connection, connect
from tunad._rpc.paging import (
    add_trials_in_batches,
    fetch_warm_start_snapshot,
    iterate_studies,
    iterate_trials,
)
from tunad._types.direction import StudyDirection, as_direction
from tunad._warn import warn
from tunad.distributions import BaseDistribution, as_distribution
from tunad.pruners import BasePruner
from tunad.pruners._binding import bind_pruner
from tunad.samplers import BaseSampler
from tunad.samplers._binding import bind_sampler
from tunad.study._progress import logger
from tunad.study._study import Study, encode_trial_limit
from tunad.study._summary import StudySummary
from tunad.v1 import tunad_pb2 as pb


def create_study(
    *,
    storage: Any = None,
    sampler: BaseSampler | None = None,
    pruner: BasePruner | None = None,
    study_name: str | None = None,
    direction: str | StudyDirection | None = None,
    load_if_exists: bool = False,
    directions: Sequence[str | StudyDirection] | None = None,
    constraints: DeclaredConstraints | None = None,
    search_space: Mapping[str, BaseDistribution] | None = None,
    parameter_constraints: Sequence[str] | None = None,
    conditions: Conditions | None = None,
    max_trials: int | None = None,
    max_stagnation_trials: int | None = None,
    warm_start: Sequence[str] | None = None,
) -> Study:
    """Create a study in `storage`, or at TUNAD_URL, or in memory.

    `constraints` are those that every complete trial must set: names, which hold at 0 or less, or
    bounds by name, as in `{"stress": {"max": 150}}`. `search_space` is what `ask` samples by
    default. `max_trials` limits the trials that all workers together may start, and
    `max_stagnation_trials` those that may finish in a row without an improvement.

    Every proposal satisfies the `parameter_constraints`, such as `"inner + 2 <= outer"`. With
    `conditions={"flow": {"cooling": ["liquid"]}}`, only trials with that cooling have a flow.
    Both require a `search_space`.
    `warm_start` names earlier studies in `storage` whose trials guide the search.
    """
    if direction is not None and directions is not None:
        raise ValueError("pass direction or directions, not both")
    if isinstance(directions, str) or (directions is not None and not len(directions)):
        raise ValueError(f"directions must be a list with one for each objective: {directions!r}")
    if warm_start is not None and (
        isinstance(warm_start, str) or not all(isinstance(name, str) for name in warm_start)
    ):
        raise TypeError(f"warm_start must be a list of study names, not {warm_start!r}")
    if directions is None:
        directions = [] if direction is None else [direction]
    sampler_binding = None if sampler is None else bind_sampler(sampler)
    pruner_binding = None if pruner is None else bind_pruner(pruner)
    if study_name is None:
        import uuid

        study_name = f"no-name-{uuid.uuid4()}"
    requested = pb.Study(
        name=study_name,
        objectives=[{"direction": int(as_direction(item))} for item in directions],
        sampler=sampler_binding.message if sampler_binding else None,
        pruner=pruner_binding.message if pruner_binding and not pruner_binding.in_worker else None,
        space=_codec.encode_space(search_space) if search_space else None,
        parameter_constraints=encode_parameter_constraints(parameter_constraints or ()),
        conditions=encode_conditions(conditions or {}),
        max_trials=encode_trial_limit("max_trials", max_trials),
        max_stagnation_trials=encode_trial_limit("max_stagnation_trials", max_stagnation_trials),
        warm_start=warm_start,
        **_codec.encode_constraints(constraints or ()),
    )
    connection = connect(storage)
    stored = _create_stored_study(connection, requested, load_if_exists)
    study = Study._from_message(connection, stored)
    for name, bounds in requested.constraint_bounds.items():
        if bounds != stored.constraint_bounds.get(name):
            warn(f"The study keeps its stored bounds for {name!r}; `study.update` changes them.")
    for field in ("parameter_constraints", "conditions"):
        if any(item not in getattr(stored, field) for item in getattr(requested, field)):
            warn(f"The study keeps its stored {field}; `study.update` changes them.")
    verb = "Using" if load_if_exists else "Created"
    logger.info("%s study %r in %s.", verb, study_name, connection.address)
    context = get_context(study)
    if sampler_binding:
        context.sampler_binding = sampler_binding
    if pruner_binding:
        context.pruner_binding = pruner_binding
    if search_space:
        context.search_space = {name: as_distribution(d) for name, d in search_space.items()}
        context.follows_stored_space = requested.space == stored.space
    return study


def _create_stored_study(
    connection: Connection,
    study: pb.Study,
    load_if_exists: bool,
    snapshot: pb.WarmStartSnapshot | None = None,
) -> pb.Study:
    request = pb.CreateStudyRequest(
        study=study,
        load_if_exists=load_if_exists,
        warm_start_snapshot=snapshot,
        request_id=_codec.generate_request_id(),
    )
    stored: pb.Study = connection.create_study(request)
    return stored


def load_study(
    *,
    study_name: str | None,
    storage: Any = None,
    sampler: BaseSampler | None = None,
    pruner: BasePruner | None = None,
) -> Study:
    """Load a study, with its stored sampler and pruner unless others are given.

    If `study_name` is None, load the storage's only study.
    """
    connection = connect(storage)
    if study_name is None:
        names = get_all_study_names(connection)
        if len(names) != 1:
            raise ValueError(
                f"study_name is required: {connection.address} has {len(names)} studies"
            )
        study_name = names[0]
    return Study(study_name, connection, sampler, pruner)


def delete_study(*, study_name: str, storage: Any = None) -> None:
    """Delete a study and all its trials."""
    request = pb.DeleteStudyRequest(study_name=study_name, request_id=_codec.generate_request_id())
    connect(storage).delete_study(request)


def copy_study(
    *, from_study_name: str, from_storage: Any, to_storage: Any, to_study_name: str | None = None
) -> None:
    """Copy a study with its settings and trials. A partial copy is deleted."""
    source, target = connect(from_storage), connect(to_storage)
    original = source.get_study(pb.GetStudyRequest(study_name=from_study_name))
    requested = pb.Study()
    requested.CopyFrom(original)
    requested.name = from_study_name if to_study_name is None else to_study_name
    for field in ("id", "create_time", "revision", "progress"):
        requested.ClearField(field)
    snapshot = fetch_warm_start_snapshot(source, original)
    copy_id = _create_stored_study(target, requested, False, snapshot).id
    try:
        trials = iterate_trials(source, original.id)
        add_trials_in_batches(target, copy_id, trials)
    except BaseException:
        with contextlib.suppress(Exception):
            target.delete_study(pb.DeleteStudyRequest(study_id=copy_id), retry_timeout=3.0)
        raise


def get_all_study_names(storage: Any = None) -> list[str]:
    """Return the names in order of creation."""
    return [study.name for study in iterate_studies(connect(storage))]


def get_all_study_summaries(
    storage: Any = None, include_best_trial: bool = True
) -> list[StudySummary]:
    """Return the summaries in order of creation. Each has the best feasible trial."""
    connection = connect(storage)
    summaries = []
    for study in iterate_studies(connection):
        progress, best = study.progress, None
        if include_best_trial and progress.HasField("best"):
            request = pb.GetTrialRequest(
                trial_id=study.id * _codec.IDS_PER_STUDY + progress.best.number
            )
            best = _codec.decode_trial(connection.get_trial(request))
        has_started = progress.HasField("first_start_time")
        summaries.append(
            StudySummary(
                study_name=study.name,
                direction=None,
                directions=decode_directions(study),
                best_trial=best,
                user_attrs=_codec.decode_attrs(study.user_attrs_json),
                n_trials=progress.trials,
                datetime_start=_codec.decode_time(progress.first_start_time)
                if has_started
                else None,
                study_id=study.id,
            )
        )
    return summaries
