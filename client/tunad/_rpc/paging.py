"""Pagination of listings, and batching of large writes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from tunad import _codec
from tunad._rpc.connection import Connection
from tunad.v1 import tunad_pb2 as pb

T = TypeVar("T")
_Request = TypeVar("_Request", pb.ListTrialsRequest, pb.GetBestTrialsRequest)

#: The service's maximum for an Ask. The client's channel has no limit.
MAX_RESPONSE_BYTES = 32 << 20
_MAX_BATCH_TRIALS = 1000
_MAX_BATCH_BYTES = 3_000_000


def iterate_studies(connection: Connection) -> Iterator[pb.Study]:
    request = pb.ListStudiesRequest()
    while True:
        page = connection.list_studies(request)
        yield from page.studies
        if not page.more:
            return
        request.after_id = page.studies[-1].id


def iterate_trials(
    connection: Connection, study_id: int, from_number: int = 0
) -> Iterator[pb.Trial]:
    request = pb.ListTrialsRequest(study_id=study_id, from_number=from_number)
    return _iterate_pages(connection.list_trials, request)


def iterate_best_trials(connection: Connection, study_id: int) -> Iterator[pb.Trial]:
    return _iterate_pages(connection.get_best_trials, pb.GetBestTrialsRequest(study_id=study_id))


def _iterate_pages(
    fetch_page: Callable[[_Request], pb.ListTrialsResponse | pb.GetBestTrialsResponse],
    request: _Request,
) -> Iterator[pb.Trial]:
    while True:
        page = fetch_page(request)
        yield from page.trials
        if not page.more:
            return
        request.from_number = page.trials[-1].number + 1


def split_into_batches(items: Iterable[T], get_size: Callable[[T], int]) -> Iterator[list[T]]:
    """Group `items` so that each batch fits in one request. `get_size` returns bytes."""
    batch: list[T] = []
    batch_size = 0
    for item in items:
        size = get_size(item)
        if batch and (len(batch) == _MAX_BATCH_TRIALS or batch_size + size > _MAX_BATCH_BYTES):
            yield batch
            batch, batch_size = [], 0
        batch.append(item)
        batch_size += size
    if batch:
        yield batch


def add_trials_in_batches(
    connection: Connection, study_id: int, trials: Iterable[pb.Trial]
) -> None:
    for batch in split_into_batches(trials, lambda trial: trial.ByteSize()):
        request_id = _codec.generate_request_id()
        connection.add_trials(
            pb.AddTrialsRequest(study_id=study_id, trials=batch, request_id=request_id)
        )


def fetch_warm_start_snapshot(
    connection: Connection, study: pb.Study
) -> pb.WarmStartSnapshot | None:
    """Return None for a study without a warm start."""
    if not study.warm_start:
        return None
    return connection.get_warm_start_snapshot(pb.GetStudyRequest(study_id=study.id))
