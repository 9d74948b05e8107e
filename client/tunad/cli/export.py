"""Write a study as JSON Lines, which `tunad import` restores exactly, or its trials as CSV."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TextIO

from tunad._formats.csv import write_csv
from tunad._formats.jsonl import write_jsonl
from tunad._rpc.paging import fetch_warm_start_snapshot
from tunad.cli._arguments import create_parser
from tunad.cli._files import open_replacement
from tunad.cli._progress import track_output_progress, track_progress
from tunad.cli._studies import iterate_existing_trials, open_study
from tunad.cli._terminal import print_stderr
from tunad.v1 import tunad_pb2 as pb


def main(argv: list[str]) -> None:
    parser = create_parser("export", __doc__, study=True)
    parser.add_argument(
        "-o", "--output", metavar="FILE", default="-", help="default: standard output"
    )
    parser.add_argument(
        "--format", choices=["jsonl", "csv"], help="default: csv for a .csv file, else jsonl"
    )
    args = parser.parse_args(argv)
    as_csv = args.format == "csv" if args.format else args.output.lower().endswith(".csv")
    connection, study = open_study(args)
    write_study = (
        _write_csv_with_progress
        if as_csv
        else partial(write_jsonl, snapshot=fetch_warm_start_snapshot(connection, study))
    )
    trials, trial_count = iterate_existing_trials(connection, study), study.progress.trials
    if args.output == "-":
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
        write_study(study, track_output_progress(trials, study.name, trial_count), sys.stdout)
        return
    # Excel decodes a file as UTF-8 only if it starts with a byte-order mark.
    with open_replacement(Path(args.output), "utf-8-sig" if as_csv else "utf-8") as file:
        write_study(study, track_progress(trials, study.name, trial_count), file)
    format_name = "CSV" if as_csv else "JSON Lines"
    print_stderr(f"wrote {trial_count:,} trial(s) to {args.output} as {format_name}")


def _write_csv_with_progress(study: pb.Study, trials: Iterable[pb.Trial], file: TextIO) -> None:
    write_csv(study, trials, file, lambda rows: track_progress(rows, "CSV", len(rows)))
