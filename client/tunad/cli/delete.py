"""Permanently delete a study and all its trials."""

from __future__ import annotations

from tunad import _codec
from tunad.cli._arguments import create_parser
from tunad.cli._studies import open_study
from tunad.cli._terminal import confirm_action
from tunad.v1 import tunad_pb2 as pb


def main(argv: list[str]) -> None:
    parser = create_parser("delete", __doc__, study=True)
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask for confirmation")
    args = parser.parse_args(argv)
    connection, study = open_study(args)
    description = f"study {study.name!r} and its {study.progress.trials:,} trial(s)"
    if not args.yes:
        confirm_action(f"delete {description} at {connection.address}")
    # By id, because another study can take the name while the prompt waits.
    request = pb.DeleteStudyRequest(study_id=study.id, request_id=_codec.generate_request_id())
    connection.delete_study(request)
    print(f"deleted {description}")
