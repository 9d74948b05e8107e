"""The threads of `tunad run`. Each loops over Ask, evaluation, spooling and Tell."""

from __future__ import annotations

import functools
import random
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tunad import _codec
from tunad._rpc import Connection
from tunad._rpc.worker import Worker, call_when_resumed, deliver_result, prepare_result
from tunad.cli._errors import CommandError
from tunad.cli._runner.evaluator import Evaluation, Evaluator, SetupFault, build_interrupted_result
from tunad.cli._runner.spool import Spool
from tunad.cli._studies import start_trials
from tunad.cli._terminal import print_stderr
from tunad.v1 import tunad_pb2 as pb

_INITIAL_BACKOFF_SECONDS = 1.0
_MAX_BACKOFF_SECONDS = 300.0
# After a signal, this covers terminating the programs and sending their results.
_SHUTDOWN_TIMEOUT_SECONDS = 12.0


@dataclass(frozen=True)
class JobConfig:
    job_count: int
    #: None means until the study is exhausted. Retries are not counted.
    trial_count: int | None
    max_retries: int
    lease_seconds: float


class JobPool:
    def __init__(
        self,
        connection: Connection,
        study: pb.Study,
        config: JobConfig,
        evaluator: Evaluator,
        spool: Spool,
        on_trial_finished: Callable[[pb.Trial, SetupFault | None], None],
    ) -> None:
        """Calls to `on_trial_finished` are serialized. If one raises, no further trial starts."""
        self._connection, self._study, self._config = connection, study, config
        self._evaluator, self._spool, self._on_trial_finished = evaluator, spool, on_trial_finished
        self._worker = Worker(connection, config.lease_seconds)
        self._lock = threading.Lock()
        self._study_lock = threading.Lock()
        self._study_fingerprint = 0
        self._reserved_count = 0
        self._stop_event = threading.Event()
        self._shutdown_deadline = float("inf")
        self._error: Exception | None = None
        #: Set if the study was exhausted.
        self.stop_reason = pb.STOP_REASON_UNSPECIFIED

    def run(self) -> None:
        """After an error, the trials in progress finish before it is raised."""
        threads = [
            threading.Thread(target=self._run_job, daemon=True)
            for _ in range(self._config.job_count)
        ]
        with self._worker:
            for thread in threads:
                thread.start()
            for thread in threads:
                # A signal can be delivered to any thread, and only this one runs its handler.
                while thread.is_alive() and time.monotonic() < self._shutdown_deadline:
                    thread.join(0.1)
        if self._error:
            raise self._error

    def handle_signal(self, signal_number: int) -> None:
        self._shutdown_deadline = time.monotonic() + _SHUTDOWN_TIMEOUT_SECONDS
        self._stop_event.set()
        self._evaluator.stop_programs(signal_number)

    def _run_job(self) -> None:
        try:
            while self._try_reserve_trial() and self._run_with_retries():
                pass
        except Exception as error:
            self._stop_with_error(error)

    def _stop_with_error(self, error: Exception) -> None:
        self._error = self._error or error
        self._stop_event.set()

    def _try_reserve_trial(self) -> bool:
        with self._lock:
            if self._stop_event.is_set() or self._reserved_count == self._config.trial_count:
                return False
            self._reserved_count += 1
            return True

    def _run_with_retries(self) -> bool:
        """Run trials until one is not a transient failure. Return False to end this job."""
        backoff_seconds, retry_count = _INITIAL_BACKOFF_SECONDS, 0
        while response := self._start_trial():
            (trial,) = response.trials
            self._worker.hold_lease(trial)
            self._record_start(trial)
            self._refresh_study(response.study_fingerprint)
            result = self._evaluator.evaluate(trial, functools.partial(self._deliver, trial))
            if not result.retry or self._stop_event.is_set():
                return True
            if retry_count == self._config.max_retries:
                cause = result.failure_message.partition("\n")[0]
                raise CommandError(f"stopped after {retry_count} retries (--max-retries): {cause}")
            delay = backoff_seconds * random.uniform(0.75, 1.0)
            print_stderr(f"trial {trial.number} is queued again; retrying in {delay:.0f} s")
            if self._stop_event.wait(delay):
                break
            backoff_seconds = min(2 * backoff_seconds, _MAX_BACKOFF_SECONDS)
            retry_count += 1
        return False

    def _start_trial(self) -> pb.AskResponse | None:
        """Wait while the study is paused. Return None if it is exhausted or the run is stopped."""
        outcome = call_when_resumed(
            lambda: start_trials(self._connection, self._study, 1, self._config.lease_seconds),
            self._stop_event.wait,
            print_stderr,
        )
        if outcome is None:
            return None
        _, response = outcome
        self.stop_reason = response.stop_reason
        return response if response.trials else None

    def _refresh_study(self, fingerprint: int) -> None:
        """Give the evaluator a definition that is at least as new as this `study_fingerprint`."""
        with self._study_lock:
            if not fingerprint or fingerprint != self._study_fingerprint:
                request = pb.GetStudyRequest(study_id=self._study.id)
                self._evaluator.update_study(self._connection.get_study(request))
                self._study_fingerprint = fingerprint

    def _record_start(self, trial: pb.Trial) -> None:
        """Let the next run requeue the point at once if this one is killed."""
        # A retry is left to its lease, so that a point that kills the run ends as a failure.
        if not trial.HasField("retry_of"):
            retry_request = build_interrupted_result("tunad run was killed", retry=True)
            prepare_result(retry_request, trial)
            self._spool.write_running(retry_request)

    def _deliver(self, trial: pb.Trial, evaluation: Evaluation) -> pb.Result:
        prepare_result(evaluation.result, trial)
        path = self._spool.write_result(evaluation.result)
        request = pb.TellRequest(results=[evaluation.result], return_trials=True)
        response, rejection = self._worker.tell(trial, request)
        path.unlink(missing_ok=True)
        with self._lock:
            try:
                self._on_trial_finished(response.receipts[0].trial, evaluation.setup_fault)
            except (CommandError, OSError) as error:
                self._stop_with_error(error)
        if rejection:
            directory = _codec.decode_attrs(evaluation.result.system_attrs_json)["output_directory"]
            raise CommandError(
                f"the result of trial {trial.number} was rejected: {rejection}; "
                f"its output is in {directory}"
            )
        return evaluation.result


def send_spooled_results(connection: Connection, spool: Spool) -> Iterator[pb.Trial]:
    """Send what earlier runs left in the spool, and yield the trials that store it."""
    for path, result in spool.read_pending():
        outcome = deliver_result(connection, pb.TellRequest(results=[result], return_trials=True))
        path.unlink(missing_ok=True)
        yield outcome.response.receipts[0].trial
