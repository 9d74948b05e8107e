"""Let no further trial start until `tunad resume`. Running trials finish, and workers wait."""

from __future__ import annotations

from tunad import _codec
from tunad._formats import strict_json
from tunad._formats.study_record import build_study_record
from tunad.cli._arguments import create_parser
from tunad.cli._studies import open_study
from tunad.v1 import tunad_pb2 as pb


def main(argv: list[str]) -> None:
    set_paused(argv, "pause", __doc__, is_paused=True)


def set_paused(argv: list[str], command: str, description: str, *, is_paused: bool) -> None:
    parser = create_parser(command, description, study=True, json_help="print the study as JSON")
    args = parser.parse_args(argv)
    connection, study = open_study(args)
    request = pb.UpdateStudyRequest(
        study_id=study.id, paused=is_paused, request_id=_codec.generate_request_id()
    )
    study = connection.update_study(request)
    summary = f"{command}d study {study.name!r}; {study.progress.running:,} trial(s) are running"
    print(strict_json.dumps(build_study_record(study)) if args.json else summary)
