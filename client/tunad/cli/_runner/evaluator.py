"""Runs the program for one trial, and converts its outcome to a result."""

from __future__ import annotations

import enum
import os
import re
import signal
import socket
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tunad import _codec
from tunad._formats import strict_json
from tunad._formats.program_output import parse_result
from tunad._formats.trial_record import get_params
from tunad.cli._runner.environment import substitute_params
from tunad.cli._runner.monitor import Monitor, MonitoredTrial, ReportFile
from tunad.cli._runner.program import Program, Watchdog
from tunad.cli._runner.working_directory import resolve_parent_paths
from tunad.cli._runner.workspace import Workspace
from tunad.v1 import tunad_pb2 as pb

T = TypeVar("T")

# EX_TEMPFAIL in sysexits.h.
_TEMPORARY_FAILURE_STATUS = 75
# SIGTERM, as Popen reports it and as a shell does.
_PREEMPTION_STATUSES = (-signal.SIGTERM, 128 + signal.SIGTERM)
# Beyond this many, the point itself is the likely cause, for example through a wall time limit.
_MAX_PREEMPTIONS_PER_POINT = 5
_MAX_RESULT_FILE_BYTES = 8 << 20


@dataclass(frozen=True)
class ProgramConfig:
    command: Sequence[str]
    environment: Mapping[str, str]
    timeout: float | None
    echo: bool
    has_private_directory: bool


class SetupFault(enum.Enum):
    """An outcome that is probably independent of the point, and so can stop the run."""

    CANNOT_START = enum.auto()
    UNREADABLE_OUTPUT = enum.auto()


@dataclass(frozen=True)
class Evaluation:
    result: pb.Result
    setup_fault: SetupFault | None = None


class Evaluator:
    def __init__(
        self,
        study: pb.Study,
        config: ProgramConfig,
        workspace: Workspace,
        watchdog: Watchdog,
        monitor: Monitor,
    ) -> None:
        self._study, self._config, self._workspace = study, config, workspace
        self._watchdog, self._monitor = watchdog, monitor
        self._preemption_counts: Counter[str] = Counter()
        self._stop_signal: int | None = None

    def update_study(self, study: pb.Study) -> None:
        """Parse later results with this definition, which may have more constraints."""
        self._study = study

    def stop_programs(self, signal_number: int) -> None:
        """Terminate the current and future programs. Takes no lock that a job holds for long."""
        self._stop_signal = signal_number
        for trial in self._monitor.trials.copy():
            trial.program.request_stop()

    def evaluate(self, trial: pb.Trial, deliver: Callable[[Evaluation], T]) -> T:
        """Return `deliver(evaluation)`, which is called before the working directory is cleaned."""
        params = get_params(trial)
        empty_params = {condition.param: "" for condition in self._study.conditions}
        command = substitute_params(self._config.command, empty_params | params)
        update = pb.TrialUpdate(trial_id=trial.id, trial_start_time=trial.start_time)
        working_directory = None
        try:
            output_directory = self._workspace.create_output_directory(trial.number)
            update.system_attrs_json = _codec.encode_attrs(
                {
                    "output_directory": os.fsencode(output_directory).decode(errors="replace"),
                    "host": socket.gethostname(),
                }
            )
            (output_directory / "params.json").write_text(strict_json.dumps(params) + "\n")
            if self._config.has_private_directory:
                working_directory = self._workspace.create_working_directory(output_directory)
                command = resolve_parent_paths(command, self._workspace.launch_directory)
            directory = working_directory.path if working_directory else Path.cwd()
            monitored = self._start_program(command, update, directory, output_directory)
        except (OSError, ValueError) as error:
            result = build_interrupted_result(f"cannot start {command[0]}: {error}", retry=False)
            return deliver(Evaluation(result, SetupFault.CANNOT_START))

        evaluation = self._wait_for_program(monitored, output_directory, repr(params))
        if working_directory and (paths := working_directory.find_modified_shared_files()):
            self._workspace.add_written_paths(paths)
            message = f"{paths[0]} was modified while trials shared it; they now get copies"
            evaluation = Evaluation(build_interrupted_result(message, retry=True))
        evaluation.result.reports.extend(monitored.report_file.read_reports())
        evaluation.result.system_attrs_json = update.system_attrs_json
        try:
            return deliver(evaluation)
        finally:
            if working_directory:
                working_directory.remove_unchanged_inputs()

    def _start_program(
        self,
        command: list[str],
        update: pb.TrialUpdate,
        working_directory: Path,
        output_directory: Path,
    ) -> MonitoredTrial:
        report_file = ReportFile(output_directory / "reports.txt", self._study)
        environment = {
            **self._config.environment,
            "TUNAD_STUDY": self._study.name,
            "TUNAD_TRIAL": str(update.trial_id % _codec.IDS_PER_STUDY),
            "TUNAD_LAUNCH_DIRECTORY": str(self._workspace.launch_directory),
            "TUNAD_RESULT_FILE": str(output_directory / "result.txt"),
            "TUNAD_REPORT_FILE": str(report_file.path),
        }
        program = Program(
            command,
            environment,
            working_directory,
            output_directory,
            self._watchdog,
            echo=self._config.echo,
        )
        return MonitoredTrial(update, program, report_file)

    def _wait_for_program(
        self, trial: MonitoredTrial, output_directory: Path, point_key: str
    ) -> Evaluation:
        self._monitor.trials.add(trial)
        if self._stop_signal:
            trial.program.request_stop()
        exit_status = trial.program.wait(self._config.timeout)
        self._monitor.trials.discard(trial)

        if exit_status == 0:
            evaluation = self._read_result(trial.program, output_directory)
            if not (evaluation.setup_fault and self._stop_signal):
                return evaluation
        if exit_status is None and (trial.is_cancelled or trial.is_pruned):
            if trial.is_cancelled:
                return Evaluation(build_interrupted_result("cancelled", retry=False))
            return Evaluation(pb.Result(state=pb.TRIAL_STATE_PRUNED))
        # A batch system signals the program as well as this process.
        if self._stop_signal:
            message = f"tunad run received {signal.Signals(self._stop_signal).name}"
            is_preempted = self._stop_signal != signal.SIGINT
            return Evaluation(build_interrupted_result(message, retry=is_preempted))
        cause = self._describe_exit(exit_status)
        message = f"{cause}\n{trial.program.stderr.tail}".strip()
        if exit_status in _PREEMPTION_STATUSES:
            self._preemption_counts[point_key] += 1
            is_transient = self._preemption_counts[point_key] <= _MAX_PREEMPTIONS_PER_POINT
        else:
            is_transient = exit_status == _TEMPORARY_FAILURE_STATUS
        if is_transient:
            return Evaluation(build_interrupted_result(message, retry=True))
        return Evaluation(pb.Result(failure=pb.FAILURE_ERROR, failure_message=message))

    def _describe_exit(self, exit_status: int | None) -> str:
        if exit_status is None:
            return f"timed out after {self._config.timeout:g} s"
        if exit_status > 0:
            return f"exit status {exit_status}"
        return f"terminated by signal {-exit_status} ({signal.strsignal(-exit_status)})"

    def _read_result(self, program: Program, output_directory: Path) -> Evaluation:
        """Read the result file if the program created it, and otherwise the last line of stdout."""
        path = output_directory / "result.txt"
        try:
            with path.open("rb") as file:
                content = file.read(_MAX_RESULT_FILE_BYTES).decode("utf-8-sig", "replace").strip()
            source = "the result file"
        except OSError:
            path, stdout = output_directory / "stdout.log", program.stdout.tail
            content = re.split("[\r\n]", stdout[stdout.rfind("\n") + 1 :])[-1]
            source = "the last line of output"
        try:
            if not content:
                raise ValueError("it is empty")
            result, setup_fault = parse_result(content, self._study), None
            cause = "the program reported a failure"
        except ValueError as error:
            result, setup_fault = pb.Result(failure=pb.FAILURE_ERROR), SetupFault.UNREADABLE_OUTPUT
            cause = f"no result in {source}, {content!r:.200}: {error}; see {path}"
        if setup_fault or result.state == pb.TRIAL_STATE_FAILED:
            message = f"{cause}\n{program.stderr.tail}".strip()
            result.failure_message = message.encode(errors="replace").decode()
        return Evaluation(result, setup_fault)


def build_interrupted_result(message: str, *, retry: bool) -> pb.Result:
    """Build a failure that counts neither against the point nor towards `max_trials`."""
    encodable_message = message.encode(errors="replace").decode()
    return pb.Result(failure=pb.FAILURE_INTERRUPTED, failure_message=encodable_message, retry=retry)
