"""The server's periodic work: lease expiry, and the health status of the database."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from grpc_health.v1 import health, health_pb2

from tunad_server.domain.errors import ServiceError, StorageUnavailableError
from tunad_server.service.dispatcher import Dispatcher
from tunad_server.service.executor import log_internal_error
from tunad_server.transport.grpc import SERVICE

log = logging.getLogger(__name__)

_SWEEP_INTERVAL_SECONDS = 0.5
_SWEEP_TIMEOUT_SECONDS = 5.0
_SWEEP_TIMEOUT_ERROR = StorageUnavailableError(
    f"the database is unavailable: no response in {_SWEEP_TIMEOUT_SECONDS:g} s"
)
# A longer delay of the event loop means that the process was frozen, and served no renewal.
_MAX_LOOP_DELAY_SECONDS = 1.0


class Maintenance:
    def __init__(self, dispatcher: Dispatcher, health_servicer: health.aio.HealthServicer) -> None:
        self.is_database_up = True
        self._dispatcher = dispatcher
        self._service = dispatcher.service
        self._health_servicer = health_servicer
        self._thread = ThreadPoolExecutor(1, "sweep")
        self._expiry_tasks: dict[int, asyncio.Task[None]] = {}
        self._previous_batch_count = 0

    async def run(self) -> None:
        while True:
            sweep = asyncio.get_running_loop().run_in_executor(self._thread, self._sweep)
            deadline = time.monotonic() + _SWEEP_TIMEOUT_SECONDS
            while not sweep.done():
                if time.monotonic() > deadline:
                    self._service.leases.record_outage()
                    await self._set_health(_SWEEP_TIMEOUT_ERROR)
                await self._wait_for_interval(sweep)
            outcome = sweep.result()
            if isinstance(outcome, ServiceError):
                await self._set_health(outcome)
            else:
                for study_id in outcome.keys() - self._expiry_tasks.keys():
                    expiry = self._expire_leases(study_id, outcome[study_id])
                    self._expiry_tasks[study_id] = asyncio.create_task(expiry)
                await self._set_health(None)
            await self._wait_for_interval(asyncio.Future())

    async def _wait_for_interval(self, future: asyncio.Future[Any]) -> None:
        """Wait for one interval or until `future` is done, and record the stalls meanwhile."""
        wake_time = time.monotonic() + _SWEEP_INTERVAL_SECONDS
        await asyncio.wait([future], timeout=_SWEEP_INTERVAL_SECONDS)
        if time.monotonic() - wake_time > _MAX_LOOP_DELAY_SECONDS:
            self._service.leases.record_outage()
        self._dispatcher.scheduler.record_stalls()

    def _sweep(self) -> dict[int, set[int]] | ServiceError:
        # While the server is idle, a copy of the SQLite file alone has all trials.
        batch_count = self._dispatcher.scheduler.batch_count
        if batch_count == self._previous_batch_count:
            self._service.storage.checkpoint()
        self._previous_batch_count = batch_count
        try:
            return self._service.sweep(require_confirmation=True)
        except ServiceError as error:
            return error
        except Exception as error:
            return log_internal_error("the sweep", error)

    async def _expire_leases(self, study_id: int, numbers: set[int]) -> None:
        with suppress(ServiceError):
            await self._dispatcher.expire_leases(study_id, numbers)
        del self._expiry_tasks[study_id]

    async def _set_health(self, error: ServiceError | None) -> None:
        if self.is_database_up == (error is None):
            return
        self.is_database_up = error is None
        log.log(logging.ERROR if error else logging.INFO, error or "the database has recovered")
        response = health_pb2.HealthCheckResponse
        status = response.NOT_SERVING if error else response.SERVING
        for service_name in ("", SERVICE.full_name):
            await self._health_servicer.set(service_name, status)
