"""Store a trial's result, or the results in a spreadsheet. Telling a result again changes nothing.

tunad tell beam 7 12.5 3.1 -c stress=-20
tunad tell beam 7 mass=12.5 deflection=3.1 stress=-20
tunad tell beam 8 -c stress=40            (infeasible, with nothing measured)
tunad tell beam 9 --failed "the mesher crashed"
tunad tell beam 7 --amend 12.5 3.7        (corrects a mistyped result)
tunad tell beam --from plate.csv
"""

from __future__ import annotations

import argparse
import re
from collections import Counter

from tunad import _codec
from tunad._formats import strict_json
from tunad._formats.numbers import parse_number
from tunad._formats.study_record import get_objective_names
from tunad._formats.text import format_suggestion
from tunad._rpc import Connection
from tunad.cli._arguments import (
    add_attr_option,
    add_decimal_option,
    create_parser,
    parse_trial_number,
)
from tunad.cli._errors import CommandError, ExitStatus
from tunad.cli._sheet_upload import upload_sheet
from tunad.cli._studies import get_trial_id, open_study
from tunad.cli._tables import print_trial
from tunad.cli._terminal import print_stderr
from tunad.exceptions import UpdateFinishedTrialError
from tunad.v1 import tunad_pb2 as pb

# A number, with its name if one was given.
_NamedNumber = tuple[str | None, float]
# Every negative number but an integer, which argparse recognises.
_NEGATIVE_NUMBER_PATTERN = re.compile(r"-(?!\d+$)(\.?\d\S*|inf|infinity|nan)", re.IGNORECASE)


def _parse_arguments(argv: list[str]) -> argparse.Namespace:
    parser = create_parser("tell", __doc__, study=True, json_help="print the outcome as JSON")
    add = parser.add_argument
    add("number", metavar="TRIAL", type=parse_trial_number, nargs="?", help="the trial's number")
    add(
        "values",
        metavar="[NAME=]VALUE",
        type=_parse_named_number,
        nargs="*",
        default=[],
        help="one for each objective; NAME may also be a declared constraint",
    )
    add(
        "-c",
        "--constraint",
        dest="constraints",
        metavar="[NAME=]VALUE",
        type=_parse_named_number,
        action="append",
        default=[],
        help="a measurement; one for each constraint, all with names or all without",
    )
    add_attr_option(parser)
    add_state = parser.add_mutually_exclusive_group().add_argument
    add_state("--pruned", action="store_true", help="it was stopped as unpromising")
    add_state("--failed", metavar="CAUSE", nargs="?", const="", help="samplers avoid its point")
    add_state("--interrupted", action="store_true", help="it was abandoned; samplers ignore it")
    add("--amend", action="store_true", help="replace a stored result, and keep the original")
    add("--from", dest="path", metavar="FILE", help="a CSV or TSV sheet, or - for standard input")
    add_decimal_option(parser, "the decimal mark in FILE (default: inferred)")
    # argparse parses -1e-3 and -inf as options, unless they start with a space.
    args = parser.parse_intermixed_args(
        [f" {each}" if _NEGATIVE_NUMBER_PATTERN.fullmatch(each) else each for each in argv]
    )
    has_state = args.pruned or args.interrupted or args.failed is not None
    if args.path is None and args.number is None:
        parser.error("give a TRIAL and its result, or --from FILE")
    if args.path and (args.number is not None or args.constraints or args.attr or has_state):
        parser.error("--from takes the trials and their results from the file alone")
    return args


def main(argv: list[str]) -> None:
    args = _parse_arguments(argv)
    connection, study = open_study(args)
    if args.path is not None:
        counts = upload_sheet(connection, study, args.path, args.decimal, amend=args.amend)
        print(strict_json.dumps(counts) if args.json else _format_counts(counts))
        return
    result = _build_result(args, study)
    trial = (_amend_result if args.amend else _tell_result)(connection, study, result)
    if trial.number != args.number:
        print_stderr(f"trial {trial.number} holds this result of trial {args.number}")
    print_trial(trial, study, as_json=args.json)


def _format_counts(counts: dict[str, int]) -> str:
    return (
        f"{counts['finished']:,} trial(s) finished, {counts['historic']:,} added as history, "
        f"{counts['amended']:,} amended, {counts['unchanged']:,} already stored; "
        f"{counts['skipped']:,} row(s) without a result"
    )


def _tell_result(connection: Connection, study: pb.Study, result: pb.Result) -> pb.Trial:
    try:
        (receipt,) = connection.tell(pb.TellRequest(results=[result], return_trials=True)).receipts
    except UpdateFinishedTrialError as error:
        raise CommandError(f"{error}; pass --amend to correct it", ExitStatus.CONFLICT) from None
    for warning in receipt.warnings:
        print_stderr(f"warning: {warning}")
    return receipt.trial


def _amend_result(connection: Connection, study: pb.Study, result: pb.Result) -> pb.Trial:
    request = pb.RecordResultsRequest(study_id=study.id, results=[result], amend=True)
    (trial_id,) = connection.record_results(request).trial_ids
    return connection.get_trial(pb.GetTrialRequest(trial_id=trial_id))


def _build_result(args: argparse.Namespace, study: pb.Study) -> pb.Result:
    objective_names = get_objective_names(study)
    values: list[_NamedNumber] = []
    constraints: list[_NamedNumber] = list(args.constraints)
    for name, _ in constraints:
        if name in objective_names and name not in study.constraint_names:
            message = f"{name!r} is an objective, not a constraint; give it without -c"
            raise CommandError(message, ExitStatus.USAGE)
    for name, number in args.values:
        is_constraint = name in study.constraint_names and name not in objective_names
        (constraints if is_constraint else values).append((name, number))
    for group in (values, constraints):
        for name, count in Counter(name for name, _ in group).items():
            if name is not None and count > 1:
                raise CommandError(f"{name!r} is given twice", ExitStatus.USAGE)

    result = pb.Result(
        trial_id=get_trial_id(study, args.number),
        values=_order_values(values, study),
        constraints={name: number for name, number in constraints if name is not None},
        constraint_vector=[number for name, number in constraints if name is None],
        user_attrs_json=_codec.encode_attrs(dict(args.attr)),
    )
    if args.pruned:
        result.state = pb.TRIAL_STATE_PRUNED
    elif args.interrupted:
        result.failure = pb.FAILURE_INTERRUPTED
    elif args.failed is not None:
        result.state, result.failure_message = pb.TRIAL_STATE_FAILED, args.failed
    return result


def _order_values(values: list[_NamedNumber], study: pb.Study) -> list[float]:
    """Return the values in the order of the study's objectives."""
    numbers_by_name = {name: number for name, number in values if name is not None}
    if not numbers_by_name:
        return [number for _, number in values]
    objective_names = get_objective_names(study)
    for name in numbers_by_name:
        if name not in objective_names:
            hint = format_suggestion(name, [*objective_names, *study.constraint_names])
            message = (
                f"study {study.name!r} has no objective or declared constraint {name!r}; {hint}"
            )
            raise CommandError(message, ExitStatus.USAGE)
    if len(numbers_by_name) < len(values):
        raise CommandError("give all objectives with names, or all without", ExitStatus.USAGE)
    for name in objective_names:
        if name not in numbers_by_name:
            raise CommandError(f"the objective {name!r} is missing", ExitStatus.USAGE)
    return [numbers_by_name[name] for name in objective_names]


def _parse_named_number(argument: str) -> _NamedNumber:
    name, separator, string = argument.rpartition("=")
    if (number := parse_number(string)) is None:
        raise argparse.ArgumentTypeError(
            f"{string.strip()!r} must be a number, as in 0.25 or -1e-3"
        )
    return name if separator else None, number
