"""Lookup of studies, trials and parameters."""

from __future__ import annotations

import argparse
import itertools
import os
from collections.abc import Iterator

from tunad import _codec
from tunad._formats.text import format_suggestion
from tunad._rpc import Connection, connect, get_reason
from tunad._rpc.embedded import get_sqlite_path
from tunad._rpc.paging import MAX_RESPONSE_BYTES, iterate_studies, iterate_trials
from tunad.cli._errors import CommandError, ExitStatus
from tunad.v1 import tunad_pb2 as pb

# Names that a study does not declare are inferred from this many of its latest trials.
_RECENT_TRIAL_COUNT = 256


def connect_existing(url: str) -> Connection:
    """Unlike `connect`, do not create a database for a mistyped path."""
    path = get_sqlite_path(url)
    if path and not os.path.exists(path):
        raise CommandError(f"there is no database at {path}", ExitStatus.NOT_FOUND)
    return connect(url)


def open_study(args: argparse.Namespace) -> tuple[Connection, pb.Study]:
    connection = connect_existing(args.server)
    try:
        return connection, connection.get_study(pb.GetStudyRequest(study_name=args.study))
    except KeyError as error:
        if get_reason(error) != pb.REASON_STUDY_NOT_FOUND:
            raise
    hint = format_suggestion(args.study, (study.name for study in iterate_studies(connection)))
    message = f"no study {args.study!r} at {connection.address}; {hint}"
    raise CommandError(message, ExitStatus.NOT_FOUND)


def iterate_existing_trials(
    connection: Connection, study: pb.Study, from_number: int = 0
) -> Iterator[pb.Trial]:
    """Stop at the trial count in `study`, so that the listing of an active study terminates."""
    trials = iterate_trials(connection, study.id, from_number)
    return itertools.islice(trials, study.progress.trials - from_number)


def iterate_recent_trials(connection: Connection, study: pb.Study) -> Iterator[pb.Trial]:
    started_count = study.progress.trials - study.progress.waiting
    return iterate_existing_trials(connection, study, max(0, started_count - _RECENT_TRIAL_COUNT))


def start_trials(
    connection: Connection, study: pb.Study, count: int, lease_seconds: float | None
) -> tuple[list[pb.Trial], pb.AskResponse]:
    """Start `count` trials, or fewer if the study is exhausted. Also return the last response."""
    trials: list[pb.Trial] = []
    while True:
        request = pb.AskRequest(
            study_id=study.id,
            count=count - len(trials),
            lease_seconds=lease_seconds,
            confirm=True,
            request_id=_codec.generate_request_id(),
            max_response_bytes=MAX_RESPONSE_BYTES,
        )
        response = connection.ask(request)
        trials += response.trials
        if not response.truncated:
            return trials, response


def get_trial_id(study: pb.Study, number: int) -> int:
    # An out-of-range number could otherwise identify a trial of another study.
    if not 0 <= number < study.progress.trials:
        message = f"study {study.name!r} has {study.progress.trials} trials, and no number {number}"
        raise CommandError(message, ExitStatus.NOT_FOUND)
    return study.id * _codec.IDS_PER_STUDY + number


def fetch_params(connection: Connection, study: pb.Study) -> dict[str, pb.Param]:
    """Return the parameters of the study's space or grid, or else those of its recent trials."""
    if study.space.params:
        return {param.name: param for param in study.space.params}
    if axes := study.sampler.grid.axes:
        return {
            axis.name: pb.Param(name=axis.name, categorical=pb.Categorical(choices=axis.values))
            for axis in axes
        }
    trials = iterate_recent_trials(connection, study)
    return {param.name: param for trial in trials for param in trial.space.params}


def fetch_constraint_names(connection: Connection, study: pb.Study) -> list[str]:
    """Return the declared constraint names, or else those of the study's recent trials."""
    if study.constraint_names:
        return list(study.constraint_names)
    return sorted(
        {n for trial in iterate_recent_trials(connection, study) for n in trial.constraints}
    )


def fetch_required_params(connection: Connection, study: pb.Study) -> dict[str, pb.Param]:
    if params := fetch_params(connection, study):
        return params
    raise CommandError(
        f"study {study.name!r} has no search space, and no trials to infer one from; "
        "create it from a study file that has [params]"
    )
