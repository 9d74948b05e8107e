"""Exclude finished trials from sampling and from the best trials. They remain stored."""

from __future__ import annotations

from tunad import _codec
from tunad.cli._arguments import create_parser, parse_trial_number
from tunad.cli._studies import get_trial_id, open_study
from tunad.v1 import tunad_pb2 as pb


def main(argv: list[str]) -> None:
    parser = create_parser("exclude", __doc__, study=True)
    parser.add_argument(
        "numbers", metavar="TRIAL", type=parse_trial_number, nargs="+", help="a trial's number"
    )
    parser.add_argument("--undo", action="store_true", help="include them again")
    args = parser.parse_intermixed_args(argv)
    connection, study = open_study(args)
    trial_ids = {number: get_trial_id(study, number) for number in args.numbers}
    for number, trial_id in trial_ids.items():
        request = pb.UpdateTrialRequest(
            update=pb.TrialUpdate(trial_id=trial_id),
            excluded=not args.undo,
            request_id=_codec.generate_request_id(),
        )
        connection.update_trial(request)
        print(f"{'included' if args.undo else 'excluded'} trial {number}")
