"""The threads of `Study.optimize`."""

from __future__ import annotations

import contextlib
import queue
import threading

from tunad._signals import run_critical, run_interruptible
from tunad.study._progress import logger
from tunad.study._run import OptimizeRun, active_runs
from tunad.study._trial_loop import TrialLoop

# The kernel may deliver a signal to another thread, which does not wake the main thread.
_SIGNAL_POLL_SECONDS = 0.2


def run_workers(run: OptimizeRun, n_jobs: int) -> None:
    """Run trials in `n_jobs` threads, or in the calling thread if `n_jobs` is 1."""
    run_critical(_run_trial_loops, run, n_jobs)


def _run_trial_loops(run: OptimizeRun, n_jobs: int) -> None:
    active_runs.add(run)
    try:
        with run.worker:
            if n_jobs == 1:
                TrialLoop(run, reseed=False).run()
            else:
                _run_in_threads(run, n_jobs)
    finally:
        active_runs.discard(run)
        if run.progress_bar:
            run.progress_bar.close()


def _run_in_threads(run: OptimizeRun, n_jobs: int) -> None:
    # A ThreadPoolExecutor is avoided: a process forked from one of its threads fails at exit.
    errors: list[BaseException] = []
    running_loops: set[TrialLoop] = set()
    # Unlike an Event, a SimpleQueue has no lock that an exception from a handler can leave held.
    wakeups: queue.SimpleQueue[None] = queue.SimpleQueue()

    def run_loop(loop: TrialLoop) -> None:
        try:
            loop.run()
        except BaseException as error:
            errors.append(error)
            run.is_stopped = True
        finally:
            running_loops.discard(loop)
            wakeups.put(None)

    def wait_for_loops() -> None:
        while running_loops:
            with contextlib.suppress(queue.Empty):
                wakeups.get(timeout=_SIGNAL_POLL_SECONDS)

    try:
        for _ in range(n_jobs):
            running_loops.add(loop := TrialLoop(run, reseed=True))
            try:
                threading.Thread(
                    target=run_loop, args=(loop,), name="tunad-optimize", daemon=True
                ).start()
            except RuntimeError:
                running_loops.discard(loop)
                raise
        run_interruptible(wait_for_loops)
    except BaseException:
        # A thread cannot be interrupted, so its trial continues until a second interrupt.
        run.is_stopped = True
        logger.warning("Stopping when the running trials finish. Press Ctrl-C again to drop them.")
        try:
            run_interruptible(wait_for_loops)
        finally:
            for loop in running_loops.copy():
                loop.abort()
        raise
    if errors:
        raise errors[0]
