"""One thread of `optimize`: the loop that asks, evaluates and tells.

The loop runs in a critical section, which it suspends for the objective and the callbacks.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import itertools
import logging
import threading
import time
from typing import Any

from tunad import _codec
from tunad._optuna_loader import is_optuna_instance
from tunad._rpc.connection import format_results
from tunad._rpc.worker import (
    call_when_resumed,
    deliver_result,
    mark_failed,
    send_results,
)
from tunad._rpc.write_buffer import TrialWriteBuffer
from tunad._signals import handle_pending_signals, has_pending_signals, run_interruptible
from tunad.exceptions import StorageUnavailableError, TrialPruned
from tunad.study import _results
from tunad.study._progress import log_result, logger
from tunad.study._run import OptimizeRun
from tunad.trial import Trial
from tunad.trial._trial import (
    build_trial,
    call_before_trial,
    finish_trial,
    get_buffer,
    get_sampler_binding,
)
from tunad.v1 import tunad_pb2 as pb

_ABORT_RETRY_TIMEOUT_SECONDS = 3.0


class TrialLoop:
    def __init__(self, run: OptimizeRun, reseed: bool) -> None:
        self._run = run
        self._study = run.study
        self._context = run.context
        self._reseed = reseed
        self._request_ids = map(f"{_codec.generate_request_id()}-{{}}".format, itertools.count())
        # What `abort` must complete: the current trial, and a request with an unknown outcome.
        self._trial: Trial | None = None
        self._request: pb.AskRequest | pb.TellRequest | None = None

    def run(self) -> None:
        run = self._run
        run.thread_ids.add(threading.get_ident())
        try:
            while True:
                if has_pending_signals():
                    handle_pending_signals()
                if self._trial is not None:
                    self._run_trial(self._trial)
                    # Only now is the trial's exception, with its frames, unreachable.
                    if run.gc_after_trial:
                        with run.gc_lock:
                            gc.collect()
                elif run.try_reserve_trial():
                    self._ask()
                else:
                    return
        except StorageUnavailableError:
            # The trial's lease will expire.
            raise
        except BaseException:
            self.abort()
            raise
        finally:
            self._request = None
            self._release_trial()
            run.thread_ids.discard(threading.get_ident())

    def _fill_ask_request(self, request: pb.AskRequest) -> None:
        self._context.fill_ask_request(request, self._run.lease_seconds, next(self._request_ids))

    def _ask(self) -> None:
        request = pb.AskRequest()
        self._fill_ask_request(request)
        self._request = request
        send = functools.partial(self._context.connection.ask, request)
        if (response := call_when_resumed(send, self._wait_while_paused, logger.warning)) is None:
            self._request = None
        else:
            self._accept_trial(response)

    def _wait_while_paused(self, seconds: float) -> bool:
        """Return whether the run has ended."""
        # The Ask was rejected, so `abort` has nothing to resend.
        request, self._request = self._request, None
        run_interruptible(time.sleep, min(seconds, max(0.0, self._run.remaining_seconds)))
        self._request = request
        return self._run.is_stopped or self._run.remaining_seconds <= 0

    def _accept_trial(self, response: pb.AskResponse) -> None:
        if trials := response.trials:
            message = trials[0]
            buffer = TrialWriteBuffer(message, is_deferred=True)
            self._trial = build_trial(self._study, buffer)
            self._context.running_trials[message.id] = buffer
            self._run.worker.hold_lease(message, buffer)
        else:
            self._run.is_stopped, self._run.stop_reason = True, response.stop_reason
        self._request = None

    def _release_trial(self) -> None:
        if trial := self._trial:
            self._trial = None
            finish_trial(trial)
            self._context.running_trials.pop(trial._trial_id, None)
            self._run.worker.release_lease(get_buffer(trial).message)

    def _run_trial(self, trial: Trial) -> None:
        run, binding, buffer = self._run, get_sampler_binding(trial), get_buffer(trial)
        request = pb.TellRequest()
        result = request.results.add()
        error = self._evaluate(trial, result)
        fatal_error: BaseException | None = None if isinstance(error, run.catch) else error
        buffer.write_result(result)
        if binding.has_after_trial or binding.constraints_func:
            fatal_error = self._call_sampler_hooks(trial, result) or fatal_error
        if run.callbacks:
            request.return_trials = request.accept_packed = True
        elif not (fatal_error or has_pending_signals()) and run.try_reserve_trial():
            self._fill_ask_request(request.next)
        # A sampler that reads the history would otherwise fetch the trials of this response.
        cache = self._context.trial_cache
        updates_cache = binding.in_worker and cache.was_read_at(buffer.message.revision)
        if updates_cache:
            request.return_trials = request.accept_packed = True

        self._request, connection = request, self._context.connection
        connection.deferred_writes.remove(buffer)
        response, rejection = deliver_result(connection, request, buffer.message)
        if rejection is not None:
            error, fatal_error = error or rejection, fatal_error or rejection
        self._release_trial()
        if response.HasField("next"):
            self._accept_trial(response.next)
        self._request = None
        if updates_cache:
            cache.add_changes([response.receipts[0].trial, *response.next.trials[:]])

        if result.state == pb.TRIAL_STATE_FAILED or logger.isEnabledFor(logging.INFO):
            log_result(trial, result, response, error)
        # The traceback refers to this frame, and that cycle would keep the objective's locals.
        del error
        if run.progress_bar:
            run.progress_bar.update(response)
        if fatal_error:
            raise fatal_error
        if run.callbacks:
            frozen = self._context.trial_cache.decode_trial(response.receipts[0].trial)
            for callback in run.callbacks:
                run_interruptible(callback, self._study, frozen)
        elif self._trial is None and request.HasField("next") and not run.is_stopped:
            # The service rejected `next`. A separate Ask retries, or raises the error.
            self._ask()

    def _evaluate(self, trial: Trial, result: pb.Result) -> Exception | None:
        """Run the objective and write its outcome. Return its exception, unless it was pruned."""
        try:
            binding = get_sampler_binding(trial)
            if binding.has_before_trial or (self._reseed and binding.has_hooks):
                run_interruptible(self._prepare_sampler, trial)
            elif binding.has_hooks:
                call_before_trial(trial)
            returned: Any = run_interruptible(self._run.objective, trial)
        except StorageUnavailableError:
            raise
        except Exception as error:
            if isinstance(error, TrialPruned) or is_optuna_instance(
                error, "exceptions", "TrialPruned"
            ):
                result.state = pb.TRIAL_STATE_PRUNED
                return None
            mark_failed(result, repr(error))
            return error
        try:
            objective_count = len(self._context.directions)
            result.values.extend(_results.as_objective_values(returned, objective_count))
        except ValueError as error:
            mark_failed(result, str(error))
        return None

    def _prepare_sampler(self, trial: Trial) -> None:
        if self._reseed:
            get_sampler_binding(trial).sampler.reseed_rng()
        call_before_trial(trial)

    def _call_sampler_hooks(self, trial: Trial, result: pb.Result) -> BaseException | None:
        """Call `constraints_func` and `after_trial`, and return the first exception from them."""
        binding, frozen = get_sampler_binding(trial), get_buffer(trial).freeze()
        first_error = None
        try:
            _results.add_computed_constraints(self._study, binding, result, frozen)
        except BaseException as error:
            # A complete trial without its constraints would count as feasible.
            mark_failed(result, f"constraints_func: {error!r}")
            if not isinstance(error, Exception):
                result.failure = pb.FAILURE_INTERRUPTED
            first_error = error
        if binding.has_after_trial:
            try:
                _results.call_after_trial(self._study, binding, result, frozen)
            except BaseException as error:
                first_error = first_error or error
        return first_error

    def abort(self) -> None:
        """Send any pending result and interrupt any running trial, if the service responds soon."""
        request, trial, connection = self._request, self._trial, self._context.connection
        timeout = _ABORT_RETRY_TIMEOUT_SECONDS
        with contextlib.suppress(Exception):
            buffers = [get_buffer(trial)] if trial else []
            if request is not None:
                # Requests are idempotent, so a retry returns the interrupted call's outcome.
                if isinstance(request, pb.AskRequest):
                    started = connection.ask(request, timeout).trials
                else:
                    started = self._resend_result(request, buffers).next.trials
                buffers = [TrialWriteBuffer(message, is_deferred=True) for message in started]
            for buffer in buffers:
                result = _results.build_interrupted_result(buffer)
                if trial and request is None and get_sampler_binding(trial).has_after_trial:
                    self._call_sampler_hooks(trial, result)
                connection.tell(pb.TellRequest(results=[result]), timeout)
                logger.warning("Trial %d was interrupted.", buffer.message.number)

    def _resend_result(
        self, request: pb.TellRequest, buffers: list[TrialWriteBuffer]
    ) -> pb.TellResponse:
        messages = [b.message for b in buffers if b.message.id == request.results[0].trial_id]
        try:
            return send_results(
                self._context.connection, request, messages, _ABORT_RETRY_TIMEOUT_SECONDS
            )
        except Exception:
            logger.error("A result was possibly not stored: %s", format_results(request))
            raise
