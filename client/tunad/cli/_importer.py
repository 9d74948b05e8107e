"""Imports one study. Trials keep their order, so a repeated import resumes where it stopped."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tunad import _codec
from tunad._formats.source import FormatError, SourceStudy, SourceTrial
from tunad._formats.trial_record import UNFINISHED_STATES
from tunad._rpc import Connection, get_reason
from tunad._rpc.paging import split_into_batches
from tunad.cli._errors import CommandError, ExitStatus
from tunad.cli._progress import track_progress
from tunad.cli._studies import iterate_existing_trials
from tunad.cli._terminal import print_stderr
from tunad.cli._trial_reduction import generate_reduced_trials, is_reduced
from tunad.exceptions import DuplicatedStudyError
from tunad.v1 import tunad_pb2 as pb


@dataclass
class ImportCounts:
    """The field names are the keys of `tunad import --json`."""

    added: int = 0
    #: Already stored by an earlier import.
    present: int = 0
    #: Of those present, the ones that have finished in the source since then.
    finished: int = 0
    #: Added in the running state, which no tunad worker will finish.
    running: int = 0


def import_study(connection: Connection, source: SourceStudy) -> ImportCounts:
    study, is_new = _create_or_load_study(connection, source)
    trials, counts = track_progress(source.trials, study.name, source.trial_count), ImportCounts()
    try:
        _reconcile_stored_trials(connection, study, trials, counts)
        for batch in split_into_batches(trials, lambda entry: entry.trial.ByteSize()):
            _add_batch(connection, study, batch, counts)
    except FormatError:
        # Invalid input leaves no new study. After an outage, the imported trials are kept.
        if is_new:
            _roll_back_import(connection, study, counts)
        raise
    return counts


def _create_or_load_study(connection: Connection, source: SourceStudy) -> tuple[pb.Study, bool]:
    request = pb.CreateStudyRequest(
        study=source.study,
        warm_start_snapshot=source.warm_start_snapshot,
        importing=True,
        request_id=_codec.generate_request_id(),
    )
    try:
        return connection.create_study(request), True
    except DuplicatedStudyError:
        request.load_if_exists = True
        return connection.create_study(request), False
    except ValueError as error:
        raise CommandError(f"study {source.study.name!r}: {error}") from None


def _reconcile_stored_trials(
    connection: Connection, study: pb.Study, trials: Iterator[SourceTrial], counts: ImportCounts
) -> None:
    """Consume one source trial for each stored trial, and check that the two are the same."""
    newly_finished = []
    stored_trials = iterate_existing_trials(connection, study)
    for stored, (location, source) in zip(stored_trials, trials, strict=False):
        if not _is_same_trial(stored, source):
            raise CommandError(
                f"{location}: study {study.name!r} already has a different trial {stored.number}; "
                "import under a new name with `STUDY --as NAME`, or delete it first",
                ExitStatus.CONFLICT,
            )
        counts.present += 1
        if stored.state in UNFINISHED_STATES and source.state not in UNFINISHED_STATES:
            newly_finished.append((stored, source))
    counts.finished = sum(_finish_trial(connection, *pair) for pair in newly_finished)


def _is_same_trial(stored: pb.Trial, source: pb.Trial) -> bool:
    """An unfinished trial may have gained parameters on either side."""
    if stored.state == source.state == pb.TRIAL_STATE_COMPLETE and stored.values != source.values:
        return False
    if stored.params == source.params and stored.fixed_params == source.fixed_params:
        return True
    if not is_reduced(stored):
        are_finished = {stored.state, source.state}.isdisjoint(UNFINISHED_STATES)
        if are_finished and {*stored.params} != {*source.params}:
            return False
        if {*stored.fixed_params} != {*source.fixed_params}:
            return False
    return all(
        _is_same_value(stored_params[name], source_params[name])
        for stored_params, source_params in (
            (stored.params, source.params),
            (stored.fixed_params, source.fixed_params),
        )
        for name in stored_params
        if name in source_params
    )


def _is_same_value(stored: pb.Value, source: pb.Value) -> bool:
    """The service converts 1 to 1.0 for a float range, and normalizes JSON values."""
    first, second = _codec.decode_value(stored), _codec.decode_value(source)
    return bool(first == second or _codec.get_value_key(first) == _codec.get_value_key(second))


def _finish_trial(connection: Connection, stored: pb.Trial, source: pb.Trial) -> bool:
    """Store the source's result, unless a tunad worker has started the trial."""
    update = pb.TrialUpdate(trial_id=stored.id)
    if stored.state == pb.TRIAL_STATE_WAITING:
        request_id = _codec.generate_request_id()
        claim = pb.UpdateTrialRequest(update=update, claim=True, request_id=request_id)
        if not connection.update_trial(claim).claimed:
            return False
    elif stored.start_time != source.start_time:
        return False

    def tell_result(trial: pb.Trial) -> None:
        result_fields = pb.Result.DESCRIPTOR.fields_by_name
        shared = {f.name: value for f, value in trial.ListFields() if f.name in result_fields}
        result = pb.Result(trial_id=stored.id, **shared)
        if result.failure in (pb.FAILURE_LOST, pb.FAILURE_CANCELLED):
            result.failure = pb.FAILURE_INTERRUPTED
        connection.tell(pb.TellRequest(results=[result]))

    _store_with_reduction(SourceTrial(f"trial {stored.number}", source), tell_result)
    if source.excluded:
        connection.update_trial(pb.UpdateTrialRequest(update=update, excluded=True))
    return True


def _add_batch(
    connection: Connection, study: pb.Study, batch: list[SourceTrial], counts: ImportCounts
) -> None:
    """Add the trials in order, bisecting a rejected batch to isolate each invalid trial."""

    def add_trials(*trials: pb.Trial) -> None:
        request = pb.AddTrialsRequest(
            study_id=study.id,
            trials=trials,
            expected_trials=trials[0].number,
            request_id=_codec.generate_request_id(),
        )
        try:
            connection.add_trials(request)
        except ValueError as error:
            if get_reason(error) != pb.REASON_STUDY_MISMATCH:
                raise
            message = f"another client is adding trials to study {study.name!r}: {error}"
            raise CommandError(message, ExitStatus.CONFLICT) from None
        counts.added += len(trials)
        counts.running += sum(trial.state == pb.TRIAL_STATE_RUNNING for trial in trials)

    if len(batch) == 1:
        _store_with_reduction(batch[0], add_trials)
        return
    try:
        add_trials(*(entry.trial for entry in batch))
    except ValueError:
        middle = len(batch) // 2
        _add_batch(connection, study, batch[:middle], counts)
        _add_batch(connection, study, batch[middle:], counts)


def _store_with_reduction(entry: SourceTrial, store: Callable[[pb.Trial], None]) -> None:
    """Store the trial or, if the service rejects it, its most complete accepted reduction."""
    try:
        return store(entry.trial)
    except ValueError as error:
        cause = str(error).removeprefix("trials[0]: ")
    for description, reduced_trial in generate_reduced_trials(entry.trial):
        with contextlib.suppress(ValueError):
            store(reduced_trial)
            return print_stderr(f"warning: {entry.location}: imported {description} ({cause})")
    raise FormatError(f"{entry.location}: {cause}")


def _roll_back_import(connection: Connection, study: pb.Study, counts: ImportCounts) -> None:
    """Delete the study, unless another client has changed it."""
    current = connection.get_study(pb.GetStudyRequest(study_id=study.id))
    if current.revision == study.revision + counts.added:
        request = pb.DeleteStudyRequest(study_id=study.id, request_id=_codec.generate_request_id())
        connection.delete_study(request)
