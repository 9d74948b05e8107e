"""A queue that uses as few threads as keep it moving.

Threads that run Python at the same time only contend for the GIL. So a worker processes items until
the queue is empty, and another one starts only when a worker is stalled on a slow item.
"""

from __future__ import annotations

import asyncio
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

T = TypeVar("T")


@dataclass(slots=True, eq=False)
class _Worker:
    # The monotonic time from which it counts as stalled.
    stall_time: float = math.inf


class WorkQueue(Generic[T]):
    """Thread-safe. Construct it on the event loop, whose timer detects the stalls."""

    def __init__(
        self,
        process: Callable[[list[T]], Any],
        threads: Executor,
        *,
        stall_seconds: float,
        concurrency: int = 1,
        max_group_size: int = 1,
        next_queue: WorkQueue[Any] | None = None,
    ) -> None:
        """`process` must not raise. Unless it returns None, its result goes to `next_queue`."""
        self._process = process
        self._threads = threads
        self._stall_seconds = stall_seconds
        self._concurrency = concurrency
        self._max_group_size = max_group_size
        self._next_queue = next_queue
        self._loop = asyncio.get_running_loop()
        self._lock = threading.Lock()
        self._items: deque[T] = deque()
        self._workers: list[_Worker] = []
        self._has_timer = False

    def put(self, item: T, use_this_thread: bool = False) -> None:
        self._items.append(item)
        self._start_worker(use_this_thread)

    def _start_worker(self, use_this_thread: bool = False) -> None:
        """Start a worker if one is needed now, or else check again after `stall_seconds`."""
        now, worker, needs_timer = time.monotonic(), None, False
        with self._lock:
            if not self._items:
                return
            if sum([each.stall_time > now for each in self._workers]) < self._concurrency:
                self._workers.append(worker := _Worker())
            if not self._has_timer and (worker is None or len(self._items) > 1):
                needs_timer = self._has_timer = True
        if needs_timer:
            self._loop.call_soon_threadsafe(
                self._loop.call_later, self._stall_seconds, self._handle_timer
            )
        if worker and use_this_thread:
            self._run_worker(worker)
        elif worker:
            self._threads.submit(self._run_worker, worker)

    def _handle_timer(self) -> None:
        self._has_timer = False
        self._start_worker()

    def _take_items(self, worker: _Worker) -> list[T]:
        """Return the worker's next items or, if there are none for it, unregister it."""
        now, items = time.monotonic(), self._items
        with self._lock:
            # One that was stalled may have been replaced, and others may be waiting for its thread.
            if items and now < worker.stall_time:
                worker.stall_time = now + self._stall_seconds
                return [items.popleft() for _ in range(min(len(items), self._max_group_size))]
            self._workers.remove(worker)
        self._start_worker()
        return []

    def _run_worker(self, worker: _Worker) -> None:
        items = self._take_items(worker)
        while items:
            result = self._process(items)
            items = self._take_items(worker)
            if result is not None and self._next_queue:
                self._next_queue.put(result, use_this_thread=not items)
