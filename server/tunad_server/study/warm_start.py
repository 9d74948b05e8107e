"""The snapshot of a warm start's sources: selected at creation, and loaded into the core."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TypeVar

from tunad.v1 import tunad_pb2 as pb
from tunad_server import _core
from tunad_server.domain import json_text, limits
from tunad_server.domain.constraints import ConstraintSet
from tunad_server.domain.errors import InvalidArgumentError, StudyNotFoundError
from tunad_server.domain.search_space import EMPTY_SPACE, Dimension, Space
from tunad_server.domain.trial import COMPLETE, RUNNING, Trial
from tunad_server.domain.values import Value, read_value, write_value
from tunad_server.storage import Storage, StudyRow

T = TypeVar("T")
Source = pb.WarmStartSnapshot.Source

# Of a longer source, an evenly spaced sample of this size is read.
_MAX_SCANNED_TRIAL_COUNT = 20_000
# The quota of the Pareto front, and that of the best trials by each objective together.
_BEST_TRIAL_COUNT = limits.WARM_START_TRIALS.maximum // 4
# An upper bound on the bytes of a source's tag and length.
_SOURCE_OVERHEAD_BYTES = 8


def take_snapshot(storage: Storage, sources: Sequence[StudyRow]) -> pb.WarmStartSnapshot:
    """Select trials of each source. Each gets an equal share of the snapshot's size limit."""
    max_bytes = limits.WARM_START_SNAPSHOT.maximum // len(sources) - _SOURCE_OVERHEAD_BYTES
    snapshot = pb.WarmStartSnapshot()
    for row in sources:
        numbers = _select_trial_numbers(storage, row)
        priorities = {number: index for index, number in enumerate(numbers)}
        stored_trials = storage.iter_trials_by_number(row.id, sorted(numbers))
        trials = sorted(stored_trials, key=lambda trial: priorities[trial.number])
        source = _build_source(row.message, trials)
        while source.ByteSize() > max_bytes and trials:
            del trials[len(trials) // 2 :]
            source = _build_source(row.message, trials)
        snapshot.sources.append(source)
    return snapshot


def _sample_evenly(items: Sequence[T], max_count: int) -> list[T]:
    count = min(len(items), max_count)
    return [items[index * len(items) // count] for index in range(count)]


def _get_maximize_flags(objectives: Iterable[pb.Objective]) -> list[bool]:
    return [objective.direction == pb.DIRECTION_MAXIMIZE for objective in objectives]


def _select_trial_numbers(storage: Storage, row: StudyRow) -> list[int]:
    """Return the best trials, then an evenly spaced sample of the other finished ones."""
    summary, maximize = row.summary, _get_maximize_flags(row.message.objectives)
    trial_count = sum(
        (summary.waiting, summary.running, summary.complete, summary.pruned, summary.failed)
    )
    scanned_numbers = set(_sample_evenly(range(trial_count), _MAX_SCANNED_TRIAL_COUNT))
    if summary.best:
        scanned_numbers.add(summary.best[0])

    finished_numbers: list[int] = []
    feasible_values: dict[int, Sequence[float]] = {}
    history, constraints = _core.History(maximize), ConstraintSet(row.message)
    for trial in storage.iter_trials_by_number(row.id, sorted(scanned_numbers)):
        if trial.state <= RUNNING or trial.excluded or trial.is_abandoned or not trial.params:
            continue
        finished_numbers.append(trial.number)
        if trial.state == COMPLETE and not constraints.is_infeasible(trial):
            feasible_values[trial.number] = trial.values
            history.add_observation(
                trial.number, EMPTY_SPACE.core, [], _core.COMPLETE, trial.values, {}, 0, None
            )

    selected = dict.fromkeys(_sample_evenly(history.get_best_trial_numbers(), _BEST_TRIAL_COUNT))
    for index, is_maximized in enumerate(maximize):
        values = {number: vector[index] for number, vector in feasible_values.items()}
        ranking = sorted(values, key=values.__getitem__, reverse=is_maximized)
        selected |= dict.fromkeys(ranking[: _BEST_TRIAL_COUNT // len(maximize)])
    other_numbers = [number for number in finished_numbers if number not in selected]
    remaining_count = limits.WARM_START_TRIALS.maximum - len(selected)
    return [*selected, *_sample_evenly(other_numbers, remaining_count)]


def _build_source(study: pb.Study, trials: Sequence[Trial]) -> Source:
    """A parameter has the distribution of the first of `trials` that uses it."""
    dimensions: dict[str, Dimension] = {}
    points: list[dict[str, Value]] = []
    for trial in trials:
        points.append({})
        for dimension, value in zip(trial.space.dimensions, trial.params, strict=True):
            first = dimensions.setdefault(dimension.name, dimension)
            if bool(first.choices) == bool(dimension.choices):
                points[-1][dimension.name] = value
    # A constraint that no trial violates says nothing about where to search.
    inequalities = list(map(ConstraintSet(study).to_inequalities, trials))
    constraint_items = chain.from_iterable(constraints.items() for constraints in inequalities)
    violated_names = sorted({name for name, value in constraint_items if value > 0})
    del violated_names[limits.CONSTRAINTS.maximum :]

    source = Source(objectives=study.objectives)
    names = list(dimensions)[: limits.PARAMS.maximum]
    for name in names:
        if not dimensions[name].choices:
            source.space.params.append(dimensions[name].message)
            continue
        choices = source.space.params.add(name=name).categorical.choices
        for choice in {json_text.dump(p[name]): p[name] for p in points if name in p}.values():
            write_value(choice, choices.add())
    for trial, point, constraints in zip(trials, points, inequalities, strict=True):
        observation = source.observations.add(
            values=trial.values if trial.state == COMPLETE else ()
        )
        for name in names:
            message = observation.params.add()
            if name in point:
                write_value(point[name], message)
        if constraints:
            observation.constraints.extend(constraints.get(name, 0) for name in violated_names)
    return source


def validate_snapshot(requested: pb.WarmStartSnapshot, source_count: int) -> pb.WarmStartSnapshot:
    """Validate the snapshot of a CreateStudy request, and return the message to store."""
    limits.WARM_START_SNAPSHOT.check(requested.ByteSize(), "warm_start_snapshot")
    if len(requested.sources) != source_count:
        raise InvalidArgumentError(
            f"warm_start_snapshot: {len(requested.sources)} source(s) given for "
            f"{source_count} name(s) in warm_start"
        )
    for index, source in enumerate(requested.sources):
        field = f"warm_start_snapshot.sources[{index}]"
        limits.OBJECTIVES.check(len(source.objectives), field)
        limits.WARM_START_TRIALS.check(len(source.observations), field)
        try:
            _build_source_history(source)
        except (InvalidArgumentError, ValueError) as error:
            raise InvalidArgumentError(f"{field}: {error}") from None
    snapshot = pb.WarmStartSnapshot(sources=requested.sources)
    snapshot.DiscardUnknownFields()
    return snapshot


def load_snapshot(storage: Storage, row: StudyRow) -> pb.WarmStartSnapshot:
    """The snapshot of a study without a warm start is empty, and takes no query."""
    if not row.message.warm_start:
        return pb.WarmStartSnapshot()
    snapshot = storage.get_warm_start_snapshot(row.id)
    if snapshot is None:
        raise StudyNotFoundError(row.id)
    return snapshot


def add_sources(
    history: _core.History, objectives: Sequence[pb.Objective], snapshot: pb.WarmStartSnapshot
) -> None:
    """Add the sources to the `history` of a study that has `objectives`."""
    for source in snapshot.sources:
        history.add_warm_start_source(
            _build_source_history(source),
            Space.from_message(source.space).core,
            _match_objectives(objectives, source.objectives),
        )


def _match_objectives(
    objectives: Sequence[pb.Objective], source_objectives: Sequence[pb.Objective]
) -> list[int]:
    """For each objective, return the source's of the same name, else index, else its first."""
    indices = {each.name: index for index, each in enumerate(source_objectives) if each.name}
    return [
        indices.get(objective.name, index if index < len(source_objectives) else 0)
        for index, objective in enumerate(objectives)
    ]


def _build_source_history(source: Source) -> _core.History:
    space = Space.from_message(source.space)
    history = _core.History(_get_maximize_flags(source.objectives))
    for number, observation in enumerate(source.observations):
        if len(observation.params) != len(space.names):
            raise InvalidArgumentError(
                f"an observation has {len(observation.params)} params, "
                f"but the space has {len(space.names)}"
            )
        limits.CONSTRAINTS.check(len(observation.constraints), "constraints")
        point = list(map(_encode_param, space.dimensions, observation.params))
        values = list(observation.values)
        outcome = _core.COMPLETE if values else _core.ERROR
        constraints = {str(index): value for index, value in enumerate(observation.constraints)}
        history.add_observation(number, space.core, point, outcome, values, constraints, 0, None)
    return history


def _encode_param(dimension: Dimension, message: pb.Value) -> float:
    if message.WhichOneof("kind") is None:
        return math.nan
    value = read_value(message, dimension.name)
    # A parameter may have changed from a float to an integer during the source study.
    return (
        value
        if type(value) is float and not dimension.choices
        else (dimension.encode_value(dimension.coerce_value(value)))
    )
