"""Run a program once for each trial.

The program receives the parameters as JSON on standard input, and as a substitute for each {name}
in its arguments. Its result is the file named by TUNAD_RESULT_FILE or else its last line of output:
one number per objective, or named values such as {"mass": 0.3, "stress": -4} or mass=0.3 stress=-4.

  tunad run beam --jobs 4 --trials 100 -- ./simulate --width {width}
"""

from __future__ import annotations

import argparse
import contextlib
import os
import shutil
import signal
from collections.abc import Callable, Iterator
from pathlib import Path

from tunad import _codec
from tunad._rpc import Connection
from tunad._rpc.embedded import get_sqlite_path
from tunad._rpc.heartbeat import get_default_lease_seconds
from tunad._rpc.worker import format_stop_reason
from tunad.cli._arguments import create_parser, parse_count, parse_duration
from tunad.cli._errors import CommandError, ExitStatus
from tunad.cli._runner.display import RunDisplay
from tunad.cli._runner.environment import build_base_environment, find_misspelled_placeholders
from tunad.cli._runner.evaluator import Evaluator, ProgramConfig, SetupFault
from tunad.cli._runner.failure_policy import DEFAULT_MAX_FAILURES, FailurePolicy
from tunad.cli._runner.jobs import JobConfig, JobPool, send_spooled_results
from tunad.cli._runner.monitor import Monitor
from tunad.cli._runner.program import Watchdog
from tunad.cli._runner.spool import Spool
from tunad.cli._runner.workspace import DEFAULT_ROOT_NAME, Workspace
from tunad.cli._studies import fetch_required_params, open_study
from tunad.cli._tables import format_trial
from tunad.cli._terminal import print_stderr
from tunad.v1 import tunad_pb2 as pb

# About one day at the maximum backoff.
_DEFAULT_MAX_RETRIES = 300


def _parse_arguments(argv: list[str]) -> argparse.Namespace:
    parser = create_parser("run", __doc__, study=True, json_help="print each trial as JSON")
    parser.usage = "tunad run STUDY [OPTIONS] -- COMMAND [ARGUMENT ...]"
    add = parser.add_argument
    add("-n", "--trials", metavar="N", type=parse_count, help="default: up to max_trials")
    add("-j", "--jobs", metavar="N", type=parse_count, default=1, help="concurrent trials")
    add("--timeout", metavar="TIME", type=parse_duration, help="per trial, as in 30s, 5m or 2h")
    add(
        "--max-failures",
        metavar="N",
        type=parse_count,
        help=f"stop after N consecutive failures (default {DEFAULT_MAX_FAILURES})",
    )
    add(
        "--max-retries",
        metavar="N",
        type=parse_count,
        default=_DEFAULT_MAX_RETRIES,
        help="stop after N consecutive retries for exit status 75 (default %(default)s)",
    )
    add(
        "--output-directory",
        metavar="PATH",
        type=Path,
        help=f"for the trials' logs and files, and unsent results (default ./{DEFAULT_ROOT_NAME})",
    )
    add(
        "--working-directory",
        choices=["auto", "private", "shared"],
        default="auto",
        help="private: a replica of the current directory per trial; shared: the current "
        "directory; auto (default): private if trials run concurrently",
    )
    add("-v", "--verbose", action="store_true", help="copy the program's output to standard error")
    add("-q", "--quiet", action="store_true", help="print no line for each trial")
    separator_index = argv.index("--") if "--" in argv else len(argv)
    args, unknown_arguments = parser.parse_known_args(argv[:separator_index])
    args.command = argv[separator_index + 1 :]
    if not args.command:
        parser.error("give the program after --, as in: tunad run STUDY -- ./simulate {x}")
    if unknown_arguments:
        parser.error(f"unrecognized arguments before --: {' '.join(unknown_arguments)}")
    args.jobs = min(args.jobs, args.trials or args.jobs)
    return args


def main(argv: list[str]) -> int:
    args = _parse_arguments(argv)
    _check_executable(args.command[0])
    connection, study = open_study(args)
    param_names = fetch_required_params(connection, study)
    for placeholder, name in find_misspelled_placeholders(args.command, param_names):
        print_stderr(
            f"warning: {{{placeholder}}} is not a parameter, and is passed unchanged; "
            f"did you mean {{{name}}}?"
        )

    run_id = _codec.generate_request_id()
    workspace = Workspace(args.output_directory, study.name, get_sqlite_path(args.server))
    spool = Spool(workspace.study_directory / "spool", study, run_id)
    with contextlib.closing(workspace), contextlib.closing(spool):
        try:
            _recover_spool(connection, study, spool)
            return _run_trials(args, connection, workspace, spool, run_id, study.id)
        finally:
            if result_count := spool.count_results():
                print_stderr(
                    f"{result_count} unsent result(s) are in {spool.directory}; "
                    "the next `tunad run` of this study from this directory sends them"
                )


def _check_executable(program: str) -> None:
    if "{" in program or shutil.which(program):
        return
    hint = (
        "give its path, as in ./NAME, and make it executable with `chmod +x`; or name its "
        "interpreter"
        if os.path.isfile(program)
        else "a shell command line needs `-- sh -c '...'`"
    )
    raise CommandError(f"{program!r} is not an executable file or a program on PATH; {hint}")


def _recover_spool(connection: Connection, study: pb.Study, spool: Spool) -> None:
    for trial in send_spooled_results(connection, spool):
        print_stderr(f"from an earlier run: {format_trial(trial, study)}")
    if paths := spool.find_other_study_results():
        print_stderr(
            f"warning: {len(paths)} unsent result(s) in {paths[0].parent} belong to another study "
            f"named {study.name!r}, and were not sent"
        )


def _run_trials(
    args: argparse.Namespace,
    connection: Connection,
    workspace: Workspace,
    spool: Spool,
    run_id: str,
    study_id: int,
) -> int:
    study = connection.get_study(pb.GetStudyRequest(study_id=study_id))
    program_config = ProgramConfig(
        command=args.command,
        environment=build_base_environment(args.server),
        timeout=args.timeout,
        echo=args.verbose,
        has_private_directory=_needs_private_directories(args, workspace),
    )
    job_config = JobConfig(args.jobs, args.trials, args.max_retries, get_default_lease_seconds())
    failure_policy = FailurePolicy(args.max_failures, study)
    display = RunDisplay(study, args.trials, quiet=args.quiet, as_json=args.json)

    def on_trial_finished(trial: pb.Trial, setup_fault: SetupFault | None) -> None:
        display.add_trial(trial)
        failure_policy.record_trial(trial, setup_fault)

    watchdog = Watchdog(run_id, workspace.lock_descriptors)
    with contextlib.closing(display), contextlib.closing(watchdog), Monitor(connection) as monitor:
        evaluator = Evaluator(study, program_config, workspace, watchdog, monitor)
        pool = JobPool(connection, study, job_config, evaluator, spool, on_trial_finished)
        with _handle_stop_signals(pool.handle_signal) as received_signals:
            pool.run()
    print_stderr(display.format_summary())
    if pool.stop_reason:
        print_stderr(format_stop_reason(study.name, pool.stop_reason))
    if received_signals:
        return 128 + received_signals[0]
    return ExitStatus.FAILED if display.has_only_errors else 0


def _needs_private_directories(args: argparse.Namespace, workspace: Workspace) -> bool:
    if args.working_directory != "auto":
        return bool(args.working_directory == "private")
    if args.jobs == 1 and workspace.try_lock_launch_directory():
        return False
    print_stderr(f"trials run in private working directories in {workspace.study_directory}")
    return True


@contextlib.contextmanager
def _handle_stop_signals(on_first_signal: Callable[[int], None]) -> Iterator[list[int]]:
    """Yield the list of received signals. A second signal raises KeyboardInterrupt."""
    received_signals: list[int] = []

    def handle_signal(signal_number: int, _: object) -> None:
        received_signals.append(signal_number)
        if len(received_signals) > 1:
            raise KeyboardInterrupt
        on_first_signal(signal_number)

    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
    previous_handlers = {
        number: signal.signal(number, handle_signal)
        for number in (getattr(signal, name) for name in names if hasattr(signal, name))
        # A signal that nohup has set to be ignored stays ignored.
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield received_signals
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
