"""Forwards running programs' intermediate values, and stops pruned and cancelled trials."""

from __future__ import annotations

import contextlib
import threading
import time
from pathlib import Path

from tunad._formats.program_output import parse_report
from tunad._rpc import Connection
from tunad.cli._errors import EXPECTED_ERRORS
from tunad.cli._runner.program import Program
from tunad.cli._terminal import print_stderr
from tunad.v1 import tunad_pb2 as pb

_POLL_SECONDS = 0.1
# Cancellation is checked at a tenth of the youngest trial's age, within these bounds.
_MIN_CHECK_SECONDS, _MAX_CHECK_SECONDS = 0.5, 5.0
_RETRY_TIMEOUT_SECONDS = 0.0


class ReportFile:
    """The file to which a program appends one report per line. Thread-safe."""

    def __init__(self, path: Path, study: pb.Study) -> None:
        self.path, self._study = path, study
        self._reports: list[pb.StepReport] = []
        self._lock = threading.Lock()
        self._offset, self._last_line = 0, b""
        self._has_warned = False

    def read_reports(self) -> list[pb.StepReport]:
        """Return the reports of all complete lines so far. The list only grows."""
        with self._lock, contextlib.suppress(OSError), self.path.open("rb") as file:
            # A program may overwrite the file with each report instead of appending to it.
            file.seek(max(0, self._offset - len(self._last_line)))
            if file.read(len(self._last_line)) != self._last_line:
                self._offset, self._last_line = file.seek(0), b""
            for line in file:
                if not line.endswith(b"\n"):
                    break
                self._offset, self._last_line = self._offset + len(line), line
                self._parse_line(line.decode("utf-8-sig", "replace").strip())
        return self._reports

    def _parse_line(self, line: str) -> None:
        try:
            if line:
                self._reports.append(parse_report(line, self._study))
        except ValueError as error:
            if not self._has_warned:
                self._has_warned = True
                print_stderr(f"warning: {self.path}: ignored the report {line!r:.100}: {error}")


class MonitoredTrial:
    def __init__(self, update: pb.TrialUpdate, program: Program, report_file: ReportFile) -> None:
        """`update` identifies the trial, and has the attributes to store while it runs."""
        self.update, self.program, self.report_file = update, program, report_file
        self.start_time = time.monotonic()
        self.sent_report_count = 0
        self.is_pruned = self.is_cancelled = False


class Monitor:
    """A thread for the duration of a `with` block. An outage delays it, but never a program."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.trials: set[MonitoredTrial] = set()
        self._stop_event = threading.Event()
        self._last_check_time = time.monotonic()

    def __enter__(self) -> Monitor:
        threading.Thread(target=self._run, name="tunad-monitor", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_event.set()

    def _run(self) -> None:
        while not self._stop_event.wait(_POLL_SECONDS):
            trials = self.trials.copy()
            # Reports are also sent with the result, and that call surfaces persistent errors.
            for trial in trials:
                with contextlib.suppress(*EXPECTED_ERRORS):
                    self._send_reports(trial)
            with contextlib.suppress(*EXPECTED_ERRORS):
                self._check_cancellations(trials)

    def _send_reports(self, trial: MonitoredTrial) -> None:
        reports = trial.report_file.read_reports()[trial.sent_report_count :]
        if not reports or trial.is_pruned:
            return
        request = pb.ReportRequest(update=trial.update)
        request.update.reports.extend(reports)
        response = self._connection.report(request, _RETRY_TIMEOUT_SECONDS)
        trial.sent_report_count += len(reports)
        if response.should_prune:
            trial.is_pruned = True
            trial.program.request_stop()

    def _check_cancellations(self, trials: set[MonitoredTrial]) -> None:
        now = time.monotonic()
        trials = {trial for trial in trials if now - trial.start_time > _MIN_CHECK_SECONDS}
        if not trials:
            return
        age = now - max(trial.start_time for trial in trials)
        if now - self._last_check_time < min(max(age / 10, _MIN_CHECK_SECONDS), _MAX_CHECK_SECONDS):
            return
        self._last_check_time = now
        # After a restore, two trials can have the same id, which one request may not contain.
        trials_by_id = {trial.update.trial_id: trial for trial in trials}
        request = pb.HeartbeatRequest(updates=[trial.update for trial in trials_by_id.values()])
        response = self._connection.heartbeat(request, _RETRY_TIMEOUT_SECONDS)
        for trial_id in response.cancelled_trial_ids:
            trials_by_id[trial_id].is_cancelled = True
            trials_by_id[trial_id].program.request_stop()
