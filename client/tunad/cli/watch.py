"""Follow a study's progress, feasible fraction and best trials, until it reaches a limit."""

from __future__ import annotations

import shutil
import sys
import time
from collections import deque

from tunad._formats import strict_json
from tunad._formats.study_record import build_study_record, get_objective_names
from tunad._formats.text import escape_controls
from tunad._rpc.paging import iterate_best_trials
from tunad.cli._arguments import create_parser, parse_duration
from tunad.cli._studies import open_study
from tunad.cli._tables import format_pairs, format_study_status, format_trial
from tunad.v1 import tunad_pb2 as pb

_RATE_SAMPLE_COUNT = 60

# Pairs of a monotonic time and the finished count at that time.
_RateSamples = deque[tuple[float, int]]


def main(argv: list[str]) -> None:
    parser = create_parser("watch", __doc__, study=True, json_help="print each change as JSON")
    parser.add_argument(
        "--interval", metavar="TIME", type=parse_duration, default=1.0, help="default: 1 second"
    )
    parser.add_argument("--once", action="store_true", help="print the current state and exit")
    args = parser.parse_args(argv)
    connection, study = open_study(args)
    is_interactive = sys.stdout.isatty() and not (args.json or args.once)
    samples: _RateSamples = deque(maxlen=_RATE_SAMPLE_COUNT)
    revision, line_count, best_trials = None, 0, []
    while True:
        samples.append((time.monotonic(), _count_finished(study)))
        if has_changed := study.revision != revision:
            revision, best_trials = study.revision, list(iterate_best_trials(connection, study.id))
        lines = _format_status(study, best_trials, samples)
        if is_interactive:
            _redraw_lines(lines, line_count)
            line_count = len(lines)
        elif has_changed and args.json:
            record = {"name": study.name, **build_study_record(study)["progress"]}
            record["best_trials"] = [trial.number for trial in best_trials]
            print(strict_json.dumps(record), flush=True)
        elif has_changed:
            print(("\n" if args.once else "; ").join(lines), flush=True)
        if args.once or _has_ended(study):
            return
        time.sleep(args.interval)
        study = connection.get_study(pb.GetStudyRequest(study_id=study.id))


def _has_ended(study: pb.Study) -> bool:
    # A running trial may still be interrupted, or end the stagnation.
    return bool(study.progress.stop_reason) and not study.progress.running


def _count_finished(study: pb.Study) -> int:
    """Count the finished trials that count towards `max_trials`."""
    return study.progress.counted - study.progress.running


def _format_status(
    study: pb.Study, best_trials: list[pb.Trial], samples: _RateSamples
) -> list[str]:
    progress = study.progress
    (first_time, first_count), (last_time, last_count) = samples[0], samples[-1]
    limit = f" of {study.max_trials:,}" if study.max_trials else ""
    headline = f"{study.name}: {last_count:,}{limit} finished"
    if last_count > first_count:
        rate = (last_count - first_count) / (last_time - first_time)
        headline += f", {rate:,.1f} per second" if rate >= 1 else f", {60 * rate:.1f} per minute"
    if study.max_stagnation_trials:
        limit = f"{progress.stagnation_trials:,} of {study.max_stagnation_trials:,}"
        headline += f", {limit} without an improvement"
    if status := format_study_status(study):
        headline += f" ({status})"
    state_counts = [
        f"{count:,} {state}"
        for state in ("running", "waiting", "pruned", "failed")
        if (count := getattr(progress, state))
    ]
    percentage = f" ({progress.feasible / progress.complete:.0%})" if progress.complete else ""
    feasible = f"{progress.feasible:,} of {progress.complete:,} complete are feasible{percentage}"
    lines = [headline, ", ".join([feasible, *state_counts]), _format_best(study, best_trials)]
    return list(map(escape_controls, lines))


def _format_best(study: pb.Study, best_trials: list[pb.Trial]) -> str:
    if not best_trials:
        return "best: none yet"
    if len(study.objectives) == 1:
        return f"best: {format_trial(best_trials[0], study)}"
    ideal_point = [
        (max if objective.direction == pb.DIRECTION_MAXIMIZE else min)(
            trial.values[index] for trial in best_trials
        )
        for index, objective in enumerate(study.objectives)
    ]
    pairs = format_pairs(zip(get_objective_names(study), ideal_point, strict=True))
    return f"front: {len(best_trials):,} trial(s), reaching {pairs}"


def _redraw_lines(lines: list[str], previous_line_count: int) -> None:
    """Replace the previous lines. Lines are truncated, because wrapping would change the count."""
    max_length = shutil.get_terminal_size().columns - 1
    cursor_up = f"\x1b[{previous_line_count}F" if previous_line_count else ""
    print(cursor_up + "\x1b[J" + "\n".join(line[:max_length] for line in lines), flush=True)
