"""Start trials and print their parameters. They stay open until `tunad tell` stores their results.

tunad ask coating
tunad ask coating -n 8 -o plate.csv       (fill it in, then: tunad tell coating --from plate.csv)
"""

from __future__ import annotations

import argparse
import contextlib
from pathlib import Path

from tunad._formats.result_sheet import format_sheet
from tunad._formats.sheet_columns import ColumnMatcher
from tunad._formats.text import format_value
from tunad._formats.trial_record import get_params
from tunad._rpc.worker import format_stop_reason
from tunad.cli._arguments import add_decimal_option, create_parser, parse_count, parse_duration
from tunad.cli._errors import CommandError, ExitStatus
from tunad.cli._files import open_replacement
from tunad.cli._studies import (
    fetch_constraint_names,
    fetch_required_params,
    open_study,
    start_trials,
)
from tunad.cli._tables import print_table, print_trials
from tunad.cli._terminal import print_stderr


def _parse_arguments(argv: list[str]) -> argparse.Namespace:
    parser = create_parser("ask", __doc__, study=True, json_help="print each trial as JSON")
    add = parser.add_argument
    add("-n", "--count", metavar="N", type=parse_count, default=1, help="start N trials")
    add("--lease", metavar="TIME", type=parse_duration, help="requeue a trial not told by then")
    add("-o", "--output", metavar="FILE", type=Path, help="write a .csv or .tsv sheet to fill in")
    add("--force", action="store_true", help="overwrite FILE if it exists")
    add_decimal_option(parser, "in FILE; comma also separates cells with semicolons")
    args = parser.parse_args(argv)
    if args.output and args.output.suffix.lower() in (".xlsx", ".xls", ".ods"):
        parser.error("--output: expected a .csv or .tsv file, which any spreadsheet program opens")
    return args


def main(argv: list[str]) -> None:
    args = _parse_arguments(argv)
    if args.output and args.output.is_file() and not args.force:
        message = (
            f"{args.output} exists, and may hold results; choose another name, or pass --force"
        )
        raise CommandError(message, ExitStatus.CONFLICT)
    connection, study = open_study(args)
    fetch_required_params(connection, study)
    # The file is opened first, so that no trial starts if it cannot be written.
    with (
        open_replacement(args.output, "utf-8") if args.output else contextlib.nullcontext() as file
    ):
        constraint_names = fetch_constraint_names(connection, study) if file else []
        trials, last_response = start_trials(connection, study, args.count, args.lease)
        exhausted_message = format_stop_reason(study.name, last_response.stop_reason)
        if not trials:
            raise CommandError(exhausted_message, ExitStatus.NO_RESULT)
        points = {trial.number: get_params(trial) for trial in trials}
        param_names = list(dict.fromkeys(name for point in points.values() for name in point))
        if file:
            matcher = ColumnMatcher(study, param_names, constraint_names)
            file.write(format_sheet(trials, matcher, _get_delimiter(args), args.decimal or "."))
    if args.json:
        print_trials(trials, study, as_json=True)
    elif args.output:
        print(f"wrote {len(trials)} trial(s) to {args.output}")
    else:
        # At full precision, because these are the values to evaluate.
        rows = [
            [str(number), *(format_value(point.get(name, "")) for name in param_names)]
            for number, point in points.items()
        ]
        print_table(["trial", *param_names], rows)
    if len(trials) < args.count:
        print_stderr(exhausted_message)


def _get_delimiter(args: argparse.Namespace) -> str:
    if args.output.suffix.lower() == ".tsv":
        return "\t"
    return ";" if args.decimal == "," else ","
