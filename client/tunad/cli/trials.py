"""List a study's trials, in order of number."""

from __future__ import annotations

from tunad._formats.trial_record import STATES, is_feasible
from tunad.cli._arguments import create_parser, parse_count
from tunad.cli._progress import track_output_progress
from tunad.cli._studies import iterate_existing_trials, open_study
from tunad.cli._tables import print_trials
from tunad.cli._terminal import print_stderr


def main(argv: list[str]) -> None:
    parser = create_parser("trials", __doc__, study=True, json_help="print each trial as JSON")
    parser.add_argument("--state", choices=STATES, action="append", help="may be repeated")
    parser.add_argument("--feasible", action="store_true", help="only complete, feasible trials")
    parser.add_argument("--last", metavar="N", type=parse_count, help="only the last N trials")
    args = parser.parse_args(argv)
    connection, study = open_study(args)
    trial_count = min(args.last or study.progress.trials, study.progress.trials)
    trials = iterate_existing_trials(connection, study, study.progress.trials - trial_count)
    states = {STATES[name] for name in args.state or STATES}
    matching_trials = (
        trial
        for trial in track_output_progress(trials, study.name, trial_count)
        if trial.state in states and (not args.feasible or is_feasible(trial))
    )
    if not print_trials(matching_trials, study, as_json=args.json):
        print_stderr(f"study {study.name!r} has no {'matching ' if trial_count else ''}trials")
