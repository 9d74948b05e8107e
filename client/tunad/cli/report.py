"""Write a study's progress, front, constraints, failures and model as one HTML page."""

from __future__ import annotations

from pathlib import Path

from tunad._optuna_loader import require_module
from tunad.cli._arguments import create_parser
from tunad.cli._files import open_replacement
from tunad.cli._progress import track_progress
from tunad.cli._studies import iterate_existing_trials, open_study


def main(argv: list[str]) -> None:
    parser = create_parser("report", __doc__, study=True)
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=Path,
        default="report.html",
        help="default: %(default)s",
    )
    args = parser.parse_args(argv)
    require_module("plotly", "tunad[plot]")
    from tunad._report import render_report

    connection, study = open_study(args)
    trials = iterate_existing_trials(connection, study)
    with open_replacement(args.output, "utf-8") as file:
        progress = track_progress(trials, study.name, study.progress.trials)
        file.write(render_report(connection, study, progress))
    print(f"wrote {args.output}")
