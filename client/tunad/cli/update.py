"""Change a study while it runs: its ranges, choices, constraints, limits or sampler.

tunad update beam --max-trials 200
tunad update --file beam.toml       (applies what the study file states)
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from tunad import _codec
from tunad._formats import strict_json
from tunad._formats.study_file import read_study_file
from tunad._formats.study_record import (
    READ_ONLY_KEYS,
    build_study_record,
    get_direction_name,
    read_algorithm,
)
from tunad._rpc.worker import format_stop_reason
from tunad.cli._arguments import create_parser, parse_count
from tunad.cli._errors import CommandError, ExitStatus
from tunad.cli._studies import open_study
from tunad.cli._terminal import print_stderr
from tunad.v1 import tunad_pb2 as pb

_LIMIT_FIELDS = ("max_trials", "max_stagnation_trials")
# The fields of `UpdateStudyRequest` that take a study file's value, if it states one.
_FILE_FIELDS = {field.name for field in pb.UpdateStudyRequest.DESCRIPTOR.fields}


def main(argv: list[str]) -> None:
    parser = _create_parser()
    args = parser.parse_args(argv)
    limits = {field: getattr(args, field) for field in _LIMIT_FIELDS}
    if not (args.file or args.sampler) and set(limits.values()) == {None}:
        parser.error("give --file, --max-trials, --max-stagnation-trials or --sampler")
    requested, stated_keys = pb.Study(), set[str]()
    if args.file:
        content = sys.stdin.buffer.read() if args.file == "-" else Path(args.file).read_bytes()
        requested, stated_keys = read_study_file(content, args.file)
    if args.study is None:
        if not requested.name:
            parser.error("give STUDY, or a --file that has a name")
        args.study = requested.name
    connection, stored = open_study(args)
    request = _build_file_request(requested, stated_keys, stored)
    request.MergeFrom(
        pb.UpdateStudyRequest(study_id=stored.id, request_id=_codec.generate_request_id(), **limits)
    )
    if args.sampler:
        request.ClearField("sampler")
        read_algorithm(args.sampler, request.sampler, "--sampler")
    study = connection.update_study(request)
    print(
        strict_json.dumps(build_study_record(study))
        if args.json
        else _format_changes(stored, study)
    )
    if reason := study.progress.stop_reason:
        print_stderr(f"{format_stop_reason(study.name, reason)}, so no more will start")


def _create_parser() -> argparse.ArgumentParser:
    parser = create_parser("update", __doc__, json_help="print the study as JSON")
    add = parser.add_argument
    add("study", metavar="STUDY", nargs="?", help="default: the name in FILE")
    add("-f", "--file", metavar="FILE", help="a study file, or - for standard input")
    for option in ("--max-trials", "--max-stagnation-trials"):
        add(option, metavar="N", type=_parse_limit, help="a count, or `unlimited`")
    add("--sampler", choices=["tpe", "nsga2", "random"], help="with its defaults")
    return parser


def _parse_limit(argument: str) -> int:
    """Return the protocol's value, in which 0 means unlimited."""
    if argument.lower() in ("unlimited", "none"):
        return 0
    try:
        return parse_count(argument)
    except argparse.ArgumentTypeError as error:
        raise argparse.ArgumentTypeError(
            f"{error}; `tunad pause` lets no further trial start, and `unlimited` removes the limit"
        ) from None


def _build_file_request(
    requested: pb.Study, stated_keys: set[str], stored: pb.Study
) -> pb.UpdateStudyRequest:
    """Return the update that applies a study file. What the file omits is unchanged."""
    _check_updatable(requested, stored)
    request = pb.UpdateStudyRequest(
        **{
            field.name: value
            for field, value in requested.ListFields()
            if field.name in _FILE_FIELDS and value not in (pb.Space(), pb.Sampler())
        }
    )
    if "parameter_constraints" in stated_keys:
        expressions = pb.ParameterConstraintList(expressions=requested.parameter_constraints)
        request.parameter_constraint_list.CopyFrom(expressions)
    if requested.space.params:
        request.condition_list.CopyFrom(pb.ConditionList(conditions=requested.conditions))
    if any(objective.name for objective in requested.objectives):
        request.objective_names.extend(objective.name for objective in requested.objectives)
    for name in requested.constraint_names:
        if name in stored.constraint_bounds and name not in requested.constraint_bounds:
            request.constraint_bounds[name].max = 0
    return request


def _check_updatable(requested: pb.Study, stored: pb.Study) -> None:
    directions, stored_directions = (
        list(map(get_direction_name, study.objectives)) for study in (requested, stored)
    )
    stored_indices = {objective.name: index for index, objective in enumerate(stored.objectives)}
    is_reordered = any(
        objective.name and stored_indices.get(objective.name, index) != index
        for index, objective in enumerate(requested.objectives)
    )
    removed_names = [n for n in stored.constraint_names if n not in requested.constraint_names]
    if is_reordered or (directions and directions != stored_directions):
        cause = f"its objectives are {stored_directions}, and cannot change or be reordered"
    elif requested.constraint_names and removed_names:
        cause = f"constraint {removed_names[0]!r} cannot be removed; relax its bound instead"
    else:
        return
    raise CommandError(f"study {stored.name!r} was not changed: {cause}", ExitStatus.CONFLICT)


def _format_changes(previous: pb.Study, study: pb.Study) -> str:
    previous_record, record = build_study_record(previous), build_study_record(study)
    changes = [
        f"{key} is {record.get(key) or 'unlimited'}" if key in _LIMIT_FIELDS else f"{key} changed"
        for key in record | previous_record
        if key not in (*READ_ONLY_KEYS, "constraint_add_times", "replaced_params")
        and record.get(key) != previous_record.get(key)
    ]
    if not changes:
        return f"study {study.name!r} is unchanged"
    return f"updated study {study.name!r}: {'; '.join(changes)}"
