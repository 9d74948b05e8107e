"""Serves a request of any transport: admits it, and runs it on a thread or in its study's queue."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain import limits
from tunad_server.domain.errors import BusyError, ServiceError
from tunad_server.handlers.ask import PartialResponse, continue_ask
from tunad_server.handlers.model_queries import DeferredResponse
from tunad_server.handlers.trial_updates import heartbeat
from tunad_server.service.executor import Job, StudyExecutor
from tunad_server.service.methods import METHODS
from tunad_server.service.scheduler import (
    EXECUTOR_THREAD_COUNT,
    SLICE_SECONDS,
    Scheduler,
    build_busy_error,
)
from tunad_server.service.service import Service

T = TypeVar("T")

# Each storage thread holds at most one database connection.
_STORAGE_THREAD_COUNT = 4
_QUERY_THREAD_COUNT = 2
# Long asks take turns, so that other requests always find a thread and CPU time.
_MAX_CONTINUATION_COUNT = min(os.cpu_count() or 1, EXECUTOR_THREAD_COUNT // 2)
# How many long asks may hold a response above the default size at a time. The others wait.
_MAX_LARGE_RESPONSE_COUNT = 2
_RENEWALS_PER_LEASE = 4


class Dispatcher:
    """Runs on the event loop, and delegates all database access and sampling to threads."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self.pending_request_count = 0
        self.scheduler = Scheduler(service)
        self._pending_bytes = 0
        self._loop = asyncio.get_running_loop()
        self._storage_threads = ThreadPoolExecutor(_STORAGE_THREAD_COUNT, "storage")
        self._query_threads = ThreadPoolExecutor(_QUERY_THREAD_COUNT, "query")
        self._continuation_semaphore = asyncio.Semaphore(_MAX_CONTINUATION_COUNT)
        self._large_response_semaphore = asyncio.Semaphore(_MAX_LARGE_RESPONSE_COUNT)

    async def call(self, method_name: str, request: Any, request_bytes: int) -> Any:
        """Return the response message or, for a long Ask, its serialized bytes."""
        if self.pending_request_count >= limits.WAITING:
            raise build_busy_error(f"{limits.WAITING:,} waiting requests")
        if self._pending_bytes + request_bytes > limits.WAITING_BYTES:
            raise build_busy_error(f"{limits.WAITING_BYTES:,} bytes of waiting requests")
        self.pending_request_count += 1
        self._pending_bytes += request_bytes
        try:
            _, handler, get_study_reference = METHODS[method_name]
            service = self.service
            if get_study_reference is None:
                return await self._run_in_thread(service.call_storage_method, method_name, request)
            job, reference = Job(method_name, handler, request), get_study_reference(request)
            if executor := service.executors.get(reference):
                outcome = await self.scheduler.enqueue_job(executor, job)
            if executor is None or (executor.is_deleted and isinstance(outcome, ServiceError)):
                executor = await self._run_in_thread(service.load_executor, reference)
                outcome = await self.scheduler.enqueue_job(executor, job)
            if isinstance(outcome, PartialResponse):
                return await self._complete_ask(executor, outcome)
            if isinstance(outcome, DeferredResponse):
                return await self._loop.run_in_executor(
                    self._query_threads, service.run_guarded, method_name, outcome.compute
                )
        finally:
            self.pending_request_count -= 1
            self._pending_bytes -= request_bytes
        if isinstance(outcome, ServiceError):
            raise outcome
        return outcome

    async def _complete_ask(self, executor: StudyExecutor, partial: PartialResponse) -> Any:
        """Start the remaining trials, a time slice at a time. Cancelling the call stops it."""
        # Concatenating serialized messages merges them.
        chunks, remainder, trial_ids = [partial.data], partial.remainder, partial.trial_ids
        lease_seconds = remainder.lease_seconds if remainder else 0
        renewal = asyncio.create_task(self._renew_leases(executor, trial_ids, lease_seconds))
        is_large = False
        try:
            while remainder is not None:
                if not is_large and sum(map(len, chunks)) > limits.DEFAULT_RESPONSE_BYTES:
                    is_large = await self._large_response_semaphore.acquire()
                async with self._continuation_semaphore:
                    outcome = await self.scheduler.enqueue_job(
                        executor, Job("Ask", continue_ask, remainder)
                    )
                if isinstance(outcome, ServiceError):
                    raise outcome
                chunks.append(outcome.data)
                trial_ids += outcome.trial_ids
                remainder = outcome.remainder
        except ServiceError:
            # The caller needs the trials that are committed. It asks again for the rest.
            chunks.append(pb.AskResponse(truncated=True).SerializeToString())
        finally:
            renewal.cancel()
            if is_large:
                self._large_response_semaphore.release()
        if partial.tell_response is None:
            return b"".join(chunks)
        partial.tell_response.next.ParseFromString(b"".join(chunks))
        return partial.tell_response

    async def _renew_leases(
        self, executor: StudyExecutor, trial_ids: list[int], lease_seconds: float
    ) -> None:
        """Send heartbeats for trials that their worker has not received yet, until cancelled."""
        while lease_seconds:
            await asyncio.sleep(max(lease_seconds / _RENEWALS_PER_LEASE, SLICE_SECONDS))
            updates = [pb.TrialUpdate(trial_id=trial_id) for trial_id in trial_ids]
            with suppress(BusyError):
                await self.scheduler.enqueue_job(
                    executor, Job("Heartbeat", heartbeat, pb.HeartbeatRequest(updates=updates))
                )

    async def expire_leases(self, study_id: int, numbers: set[int]) -> None:
        executor = self.service.executors.get(study_id)
        if executor is None:
            executor = await self._run_in_thread(self.service.load_executor, study_id)
        job = self.service.build_expiry_job(executor, numbers)
        await self.scheduler.enqueue_job(executor, job, is_expiry=True)

    def _run_in_thread(self, function: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        return self._loop.run_in_executor(self._storage_threads, function, *arguments)
