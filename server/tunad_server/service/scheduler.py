"""Runs each study's queued jobs in batches, and commits the batches of many studies together.

A study has one commit in progress at a time. Meanwhile its newer jobs run ahead on the cache, and
form the next commit. If the first commit is not written, they run again.
"""

from __future__ import annotations

import asyncio
import copy
import math
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

from tunad_server.domain import limits
from tunad_server.domain.errors import BusyError, ServiceError, StorageUnavailableError
from tunad_server.service.executor import Job, StagedBatch, StudyExecutor
from tunad_server.service.service import Service
from tunad_server.service.work_queue import WorkQueue
from tunad_server.study.leases import STALL_THRESHOLD_SECONDS

# Each thread holds at most one database connection.
EXECUTOR_THREAD_COUNT = 12
_COMMIT_THREAD_COUNT = 3
_MAX_BATCH_SIZE = 256
_MAX_COMMIT_GROUP_SIZE = 128
# After this time a batch commits and releases its thread. Its remaining work is queued again.
SLICE_SECONDS = 0.1
# After these times, a slow batch or group of commits no longer delays the ones behind it.
_BATCH_STALL_SECONDS = 0.005
_COMMIT_STALL_SECONDS = 0.02
# The core samples without the GIL, for about as long as the rest of a batch takes with it.
_BATCH_CONCURRENCY = 2 if (os.cpu_count() or 1) > 2 else 1


class _QueueEntry(NamedTuple):
    job: Job
    future: asyncio.Future[Any]


class _StudyQueue:
    def __init__(self, executor: StudyExecutor) -> None:
        self.executor = executor
        self.entries: list[_QueueEntry] = []
        # It needs the study's lock. It runs alone, since on SQLite that lock blocks every study.
        self.expiry_job: Job | None = None
        # How many of the first entries are left from a batch whose time slice ended.
        self.deferred_count = 0
        # The monotonic time from which the running batch counts as a stall.
        self.stall_start_time = math.inf
        # The commit in progress, if jobs may run ahead of it.
        self.commit: _PendingCommit | None = None


class _PendingCommit:
    """A staged batch, and the jobs that have run ahead of it."""

    def __init__(self, queue: _StudyQueue, entries: list[_QueueEntry], staged: StagedBatch) -> None:
        self.queue = queue
        self.entries = entries
        self.staged = staged
        self.has_ended = threading.Event()
        # Whether it was written, or its error. None while it is in progress.
        self.outcome: bool | ServiceError | None = None
        self.next_entries: list[_QueueEntry] = []
        # Fewer than `next_entries` after the time slice has ended. None after an exception.
        self.next_outcomes: list[Any] | None = []
        self.next_start_time = 0.0
        self.is_running_ahead = False


class Scheduler:
    """Runs on the event loop. The methods that say so run on its threads."""

    def __init__(self, service: Service) -> None:
        self.batch_count = 0
        self._service = service
        self._loop = asyncio.get_running_loop()
        # An executor has a queue for as long as it has a batch running.
        self._queues: dict[StudyExecutor, _StudyQueue] = {}
        self._executor_threads = ThreadPoolExecutor(EXECUTOR_THREAD_COUNT, "executor")
        self._commit_queue = WorkQueue(
            self._write_group,
            ThreadPoolExecutor(_COMMIT_THREAD_COUNT, "commit"),
            stall_seconds=_COMMIT_STALL_SECONDS,
            max_group_size=_MAX_COMMIT_GROUP_SIZE,
        )
        self._task_queue: WorkQueue[Callable[[], _PendingCommit | None]] = WorkQueue(
            lambda tasks: tasks[0](),
            self._executor_threads,
            stall_seconds=_BATCH_STALL_SECONDS,
            concurrency=_BATCH_CONCURRENCY,
            next_queue=self._commit_queue,
        )

    def enqueue_job(
        self, executor: StudyExecutor, job: Job, is_expiry: bool = False
    ) -> asyncio.Future[Any]:
        """Return the future of the job's committed response, or of its `ServiceError`."""
        queue = self._queues.get(executor)
        if queue is None:
            queue = self._queues[executor] = _StudyQueue(executor)
            self._loop.call_soon(self._start_batch, queue)
        elif len(queue.entries) >= limits.WAITING_PER_STUDY:
            raise build_busy_error(f"{limits.WAITING_PER_STUDY:,} waiting requests for one study")
        future = self._loop.create_future()
        queue.entries.append(_QueueEntry(job, future))
        if is_expiry:
            queue.expiry_job = job
        elif queue.commit and len(queue.entries) == 1:
            self._loop.call_soon(self._start_running_ahead, queue)
        return future

    def record_stalls(self) -> None:
        """Record the stalls of the batches that are still running."""
        for queue in self._queues.values():
            self._record_stall(queue)

    def _record_stall(self, queue: _StudyQueue) -> None:
        now = time.monotonic()
        if now > queue.stall_start_time:
            self._service.leases.record_stall(queue.executor.study_id, now - queue.stall_start_time)
            queue.stall_start_time = now

    def _start_batch(self, queue: _StudyQueue) -> None:
        entries = _drop_cancelled(queue.entries)
        size, lock = queue.deferred_count or _MAX_BATCH_SIZE, False
        if queue.expiry_job is not None:
            index = next((i for i, (job, _) in enumerate(entries) if job is queue.expiry_job), size)
            size, lock = min(index or 1, size), index == 0
        batch, queue.entries = entries[:size], entries[size:]
        if not batch:
            del self._queues[queue.executor]
            return
        if lock:
            queue.expiry_job = None
        self.batch_count += 1
        if not queue.deferred_count:
            queue.stall_start_time = time.monotonic() + STALL_THRESHOLD_SECONDS
        if lock or queue.executor.is_pessimistic:
            run = partial(queue.executor.run, _get_jobs(batch), lock, SLICE_SECONDS)
            self._executor_threads.submit(self._run_separately, queue, batch, run)
        else:
            self._task_queue.put(partial(self._stage_batch, queue, batch))

    def _run_separately(
        self, queue: _StudyQueue, batch: list[_QueueEntry], run: Callable[[], list[Any]]
    ) -> None:
        """On a thread: run and commit a batch that may wait for its study's lock."""
        self._loop.call_soon_threadsafe(self._finish_batch, queue, batch, run())

    def _commit_separately(
        self, queue: _StudyQueue, batch: list[_QueueEntry], staged: StagedBatch
    ) -> None:
        run = partial(queue.executor.commit_staged, _get_jobs(batch), staged, SLICE_SECONDS)
        self._executor_threads.submit(self._run_separately, queue, batch, run)

    def _stage_batch(self, queue: _StudyQueue, batch: list[_QueueEntry]) -> _PendingCommit | None:
        """On a thread: run a batch, and return its commit unless that is already done."""
        staged = queue.executor.stage(_get_jobs(batch), SLICE_SECONDS)
        if not isinstance(staged, StagedBatch):
            self._loop.call_soon_threadsafe(self._finish_batch, queue, batch, staged)
            return None
        commit = queue.commit = _PendingCommit(queue, batch, staged)
        if queue.entries:
            self._loop.call_soon_threadsafe(self._start_running_ahead, queue)
        return commit

    def _start_running_ahead(self, queue: _StudyQueue) -> None:
        commit = queue.commit
        if (
            commit is None
            or commit.is_running_ahead
            or queue.expiry_job is not None
            # After a time slice, the jobs that are left must run first.
            or len(commit.staged.outcomes) < len(commit.entries)
            or commit.next_outcomes is None
            or len(commit.next_outcomes) < len(commit.next_entries)
        ):
            return
        entries, size = _drop_cancelled(queue.entries), _MAX_BATCH_SIZE - len(commit.next_entries)
        batch, queue.entries = entries[:size], entries[size:]
        if batch:
            commit.next_start_time = commit.next_start_time or time.monotonic()
            commit.next_entries += batch
            commit.is_running_ahead = True
            self._task_queue.put(partial(self._run_ahead, commit, _get_jobs(batch)))

    def _run_ahead(self, commit: _PendingCommit, jobs: list[Job]) -> None:
        """On a thread: run `jobs` on the cache that `commit` is writing."""
        seconds = commit.next_start_time + SLICE_SECONDS - time.monotonic()
        outcomes = commit.queue.executor.run_ahead(jobs, commit.staged, commit.has_ended, seconds)
        self._loop.call_soon_threadsafe(self._finish_running_ahead, commit, outcomes)

    def _finish_running_ahead(self, commit: _PendingCommit, outcomes: list[Any] | None) -> None:
        commit.is_running_ahead = False
        if outcomes is None or commit.next_outcomes is None:
            commit.next_outcomes = None
        else:
            commit.next_outcomes += outcomes
        if commit.outcome is None:
            self._start_running_ahead(commit.queue)
        else:
            self._advance_queue(commit)

    def _write_group(self, group: list[_PendingCommit]) -> None:
        """On a thread: write the commits of different studies together."""
        outcomes: Sequence[bool | ServiceError]
        try:
            outcomes = self._service.storage.commit_group([each.staged.commit for each in group])
        except StorageUnavailableError as error:
            outcomes = [error] * len(group)
        except BaseException:
            # Committed separately, only the study that caused the error gets it.
            outcomes = [False] * len(group)
        for commit in group:
            commit.has_ended.set()
        self._loop.call_soon_threadsafe(self._finish_group, group, outcomes)

    def _finish_group(
        self, group: list[_PendingCommit], outcomes: Sequence[bool | ServiceError]
    ) -> None:
        for commit, outcome in zip(group, outcomes, strict=True):
            queue, batch = commit.queue, commit.entries
            commit.outcome, queue.commit = outcome, None
            if isinstance(outcome, ServiceError):
                self._respond(queue, batch, [copy.copy(outcome) for _ in batch])
            elif outcome:
                self._respond(queue, batch, commit.staged.outcomes)
            if not commit.is_running_ahead:
                self._advance_queue(commit)

    def _advance_queue(self, commit: _PendingCommit) -> None:
        """Continue with the study, now that no thread uses its cache."""
        queue, staged, batch = commit.queue, commit.staged, commit.next_entries
        if commit.outcome is False and not batch:
            self._commit_separately(queue, commit.entries, staged)
        elif commit.outcome is True and not batch:
            queue.executor.accept(staged)
            self._start_batch(queue)
        elif commit.outcome is True and commit.next_outcomes is not None:
            self.batch_count += 1
            queue.stall_start_time = commit.next_start_time + STALL_THRESHOLD_SECONDS
            staged = StagedBatch(staged.study, staged.study.take_commit(), commit.next_outcomes)
            if staged.can_join_group:
                queue.commit = _PendingCommit(queue, batch, staged)
                self._commit_queue.put(queue.commit)
                self._start_running_ahead(queue)
            else:
                self._commit_separately(queue, batch, staged)
        else:
            # The cache has changes that will not be written, so the executor reloads it.
            if commit.outcome is False:
                queue.executor.expect_conflicts(staged.study)
                batch = commit.entries + batch
            queue.entries[:0] = batch
            self._start_batch(queue)

    def _finish_batch(
        self, queue: _StudyQueue, batch: list[_QueueEntry], outcomes: list[Any]
    ) -> None:
        self._respond(queue, batch, outcomes)
        self._start_batch(queue)

    def _respond(self, queue: _StudyQueue, batch: list[_QueueEntry], outcomes: list[Any]) -> None:
        """Complete the jobs that have an outcome, and queue the others again."""
        self._record_stall(queue)
        if isinstance(outcomes[0], ServiceError):
            self._service.record_error(queue.executor, outcomes[0])
        queue.entries[:0] = batch[len(outcomes) :]
        queue.deferred_count = len(batch) - len(outcomes)
        for (_, future), outcome in zip(batch, outcomes, strict=False):
            if not future.cancelled():
                future.set_result(outcome)


def _get_jobs(entries: list[_QueueEntry]) -> list[Job]:
    return [job for job, _ in entries]


def _drop_cancelled(entries: list[_QueueEntry]) -> list[_QueueEntry]:
    """A caller that has cancelled its request will retry it."""
    return [entry for entry in entries if not entry.future.cancelled()]


def build_busy_error(limit: str) -> BusyError:
    return BusyError(f"the server is at its limit of {limit}; retry with backoff")
