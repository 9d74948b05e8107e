"""Create a study from a TOML file such as this one.

name = "beam"
objectives = { mass = "minimize", deflection = "minimize" }
constraints = { stress = { max = 150 } }

[params]
width = { low = 10.0, high = 80.0 }
ribs = { type = "int", low = 0, high = 8 }
alloy = { choices = ["steel", "aluminium"] }
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tunad import _codec
from tunad._formats import strict_json
from tunad._formats.study_file import read_study_file
from tunad._formats.study_record import READ_ONLY_KEYS, build_study_record
from tunad._rpc import connect
from tunad.cli._arguments import create_parser
from tunad.cli._errors import CommandError, ExitStatus
from tunad.cli._terminal import print_stderr
from tunad.exceptions import DuplicatedStudyError
from tunad.v1 import tunad_pb2 as pb

# Settings that do not define the problem. They are routinely changed after creation, and the
# service fills in their defaults, so only the values that the file states are compared.
_SETTING_KEYS = (
    "max_trials",
    "max_stagnation_trials",
    "paused",
    "sampler",
    "pruner",
    "user_attrs",
    "system_attrs",
)


def main(argv: list[str]) -> None:
    parser = create_parser("create", __doc__, json_help="print the study as JSON")
    parser.add_argument("file", metavar="FILE", help="the study file, or - for standard input")
    parser.add_argument("--name", help="overrides the name in the file")
    parser.add_argument(
        "--skip-if-exists",
        action="store_true",
        help="succeed if the study exists with the same definition",
    )
    args = parser.parse_args(argv)
    content = sys.stdin.buffer.read() if args.file == "-" else Path(args.file).read_bytes()
    requested, _ = read_study_file(content, args.file)
    requested.name = args.name or requested.name
    if not requested.name:
        raise CommandError(f'{args.file}: add name = "..." at the top, or pass --name')

    connection = connect(args.server)
    request = pb.CreateStudyRequest(study=requested, request_id=_codec.generate_request_id())
    try:
        study, outcome = connection.create_study(request), "created"
    except DuplicatedStudyError:
        if not args.skip_if_exists:
            message = f"study {requested.name!r} exists; pass --skip-if-exists, or another --name"
            raise CommandError(message, ExitStatus.CONFLICT) from None
        request.load_if_exists = True
        study, outcome = connection.create_study(request), "kept the existing"
        _check_unchanged(requested, study)
    print(
        strict_json.dumps(build_study_record(study))
        if args.json
        else f"{outcome} study {study.name!r}"
    )


def _check_unchanged(requested: pb.Study, stored: pb.Study) -> None:
    """Reject a file that defines another problem, and warn about settings that differ."""
    stored_record, conflicts = build_study_record(stored), []
    for key, value in build_study_record(requested).items():
        if key in READ_ONLY_KEYS or not value:
            continue
        is_setting = key in _SETTING_KEYS
        for difference in _find_differences(key, value, stored_record.get(key), is_setting):
            if is_setting:
                print_stderr(f"warning: not applied: {difference}")
            else:
                conflicts.append(difference)
    if conflicts:
        raise CommandError(
            f"study {stored.name!r} exists with another definition, and was not changed: "
            f"{'; '.join(conflicts[:5])}. Pass another --name, or see `tunad update --file`",
            ExitStatus.CONFLICT,
        )


def _find_differences(path: str, requested: Any, stored: Any, is_partial: bool) -> Iterator[str]:
    """If `is_partial`, ignore the keys that only `stored` has."""
    if isinstance(requested, dict) and isinstance(stored, dict):
        for key in requested if is_partial else requested | stored:
            yield from _find_differences(
                f"{path}.{key}", requested.get(key), stored.get(key), is_partial
            )
    elif strict_json.dumps(requested) != strict_json.dumps(stored):
        in_file, in_study = (
            "absent" if value is None else strict_json.dumps(value)[:200]
            for value in (requested, stored)
        )
        yield f"{path} is {in_file} in the file, but {in_study} in the study"
