"""Show the best feasible trial or, for several objectives, the feasible Pareto front.

tunad best beam --max mass=20 --estimate
"""

from __future__ import annotations

import argparse
import math

from tunad._formats import strict_json
from tunad._formats.numbers import parse_number
from tunad._formats.study_record import get_maximize_flags, get_objective_names
from tunad._formats.text import format_suggestion
from tunad._rpc import Connection, get_reason
from tunad._rpc.model_queries import fetch_recommendations
from tunad._rpc.paging import iterate_best_trials
from tunad._types.front import find_knee_index
from tunad.cli._arguments import create_parser, parse_assignment
from tunad.cli._errors import CommandError, ExitStatus
from tunad.cli._studies import open_study
from tunad.cli._tables import build_listing_record, format_trial, print_trial_table
from tunad.cli._terminal import print_stderr
from tunad.v1 import tunad_pb2 as pb


def main(argv: list[str]) -> None:
    args = _create_parser().parse_args(argv)
    connection, study = open_study(args)
    names = get_objective_names(study)
    minimums, maximums = _parse_limits(args.min, names), _parse_limits(args.max, names)
    entries = [
        entry
        for entry in _fetch_entries(connection, study, args.estimate)
        if all(entry.values[index] >= limit for index, limit in minimums)
        and all(entry.values[index] <= limit for index, limit in maximums)
    ]
    if not entries:
        message = f"no best trial of study {study.name!r} is within --min and --max"
        raise CommandError(message, ExitStatus.NO_RESULT)
    maximize = get_maximize_flags(study)
    knee_index = None
    if len(names) > 1:
        entries.sort(key=lambda entry: entry.values[0], reverse=maximize[0])
        knee_index = find_knee_index([entry.values for entry in entries], maximize)
    elif not args.ties:
        del entries[1:]
    if args.json:
        _print_json(entries, knee_index, args.estimate)
    else:
        _print_table(entries, knee_index, args.estimate, study)
    if not args.estimate and _is_noisy(connection, study):
        print_stderr(
            "the results are noisy, so the best measured trial may not be the best point; "
            "--estimate ranks by estimated value"
        )


def _create_parser() -> argparse.ArgumentParser:
    parser = create_parser("best", __doc__, study=True, json_help="print each trial as JSON")
    parser.add_argument("--ties", action="store_true", help="with one objective, show all ties")
    parser.add_argument(
        "--estimate", action="store_true", help="rank by estimated value, for noisy results"
    )
    for option, relation in (("--min", "at least"), ("--max", "at most")):
        parser.add_argument(
            option,
            metavar="OBJECTIVE=VALUE",
            type=parse_assignment,
            action="append",
            default=[],
            help=f"only trials whose objective is {relation} this; may be repeated",
        )
    return parser


def _parse_limits(assignments: list[tuple[str, str]], names: list[str]) -> list[tuple[int, float]]:
    """Return the objective's index and the limit of each assignment."""
    limits = []
    for name, string in assignments:
        if name not in names:
            raise CommandError(f"there is no objective {name!r}; {format_suggestion(name, names)}")
        limit = parse_number(string)
        if limit is None or math.isnan(limit):
            raise CommandError(f"{name}: expected a number such as 0.25, not {string!r}")
        limits.append((names.index(name), limit))
    return limits


def _fetch_entries(
    connection: Connection, study: pb.Study, use_estimates: bool
) -> list[pb.Recommendation]:
    if use_estimates:
        entries = list(fetch_recommendations(connection, study.id).recommendations)
    else:
        trials = iterate_best_trials(connection, study.id)
        entries = [pb.Recommendation(trial=trial, values=trial.values) for trial in trials]
    if entries:
        return entries
    response = connection.get_best_trials(pb.GetBestTrialsRequest(study_id=study.id))
    message = f"study {study.name!r} has no complete, feasible trial"
    if response.HasField("least_violating"):
        message += f"; the least violating is {format_trial(response.least_violating, study)}"
    raise CommandError(message, ExitStatus.NO_RESULT)


def _is_noisy(connection: Connection, study: pb.Study) -> bool:
    try:
        return connection.recommend(pb.RecommendRequest(study_id=study.id, page_size=1)).noisy
    except ValueError as error:
        if get_reason(error) != pb.REASON_LIMIT:
            raise
        return False


def _print_json(
    entries: list[pb.Recommendation], knee_index: int | None, has_estimates: bool
) -> None:
    for index, entry in enumerate(entries):
        record = build_listing_record(entry.trial)
        if has_estimates:
            record["estimate"] = {
                "values": strict_json.encode_floats(entry.values),
                "stddevs": strict_json.encode_floats(entry.stddevs),
                "repeat_count": entry.repeat_count,
            }
        if index == knee_index:
            record["knee"] = True
        print(strict_json.dumps(record))


def _print_table(
    entries: list[pb.Recommendation], knee_index: int | None, has_estimates: bool, study: pb.Study
) -> None:
    columns = {}
    for index, name in enumerate(get_objective_names(study) if has_estimates else ()):
        columns[f"estimated {name}"] = [
            f"{entry.values[index]:.6g} ± {entry.stddevs[index]:.2g}" for entry in entries
        ]
    columns["repeats"] = [str(e.repeat_count) if e.repeat_count > 1 else "" for e in entries]
    columns["note"] = ["knee" if index == knee_index else "" for index in range(len(entries))]
    print_trial_table([entry.trial for entry in entries], study, columns)
