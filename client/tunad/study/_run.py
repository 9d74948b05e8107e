"""The state that the threads of one `Study.optimize` call share."""

from __future__ import annotations

import itertools
import math
import os
import threading
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from tunad._context import get_context
from tunad._rpc.heartbeat import get_default_lease_seconds
from tunad._rpc.worker import Worker
from tunad.study._progress import ProgressBar
from tunad.trial import FrozenTrial, Trial
from tunad.v1 import tunad_pb2 as pb

if TYPE_CHECKING:
    from tunad.study import Study

Objective = Callable[[Trial], Any]
Callback = Callable[["Study", FrozenTrial], None]

active_runs: set[OptimizeRun] = set()


class OptimizeRun:
    """The arguments, trial budget and leases of one `optimize` call."""

    def __init__(
        self,
        study: Study,
        objective: Objective,
        n_trials: int | None,
        timeout: float | None,
        catch: tuple[type[Exception], ...],
        callbacks: Sequence[Callback],
        gc_after_trial: bool,
        show_progress_bar: bool,
    ) -> None:
        self.study = study
        self.context = get_context(study)
        self.objective = objective
        self.catch = catch
        self.callbacks = callbacks
        self.gc_after_trial = gc_after_trial
        #: `gc.collect` does nothing while another thread is collecting.
        self.gc_lock = threading.Lock()
        self.is_stopped = False
        #: Set if the study was exhausted.
        self.stop_reason = pb.STOP_REASON_UNSPECIFIED
        self.thread_ids: set[int] = set()
        connection = self.context.connection
        # An in-memory study ends with its worker's process, so it needs no lease.
        self.lease_seconds = 0.0 if connection.in_memory else get_default_lease_seconds()
        self.worker = Worker(connection, self.lease_seconds)
        self.progress_bar = ProgressBar.create(n_trials, timeout) if show_progress_bar else None
        self._n_trials = math.inf if n_trials is None else n_trials
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout
        self._reservation_counter = itertools.count()

    @property
    def remaining_seconds(self) -> float:
        return self._deadline - time.monotonic()

    def try_reserve_trial(self) -> bool:
        """Return whether another trial may start, and if so count it against `n_trials`."""
        return (
            not self.is_stopped
            and time.monotonic() < self._deadline
            and next(self._reservation_counter) < self._n_trials
        )


def get_active_runs(study: Study) -> list[OptimizeRun]:
    return [run for run in active_runs.copy() if run.study is study]


def _reset_after_fork() -> None:
    """Make a forked child send its writes at once: the parent's Tell will not carry them."""
    for run in active_runs:
        for buffer in run.context.running_trials.values():
            buffer.stop_deferring()
        run.context.running_trials.clear()
        run.thread_ids.intersection_update({threading.get_ident()})
    active_runs.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)
