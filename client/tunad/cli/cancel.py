"""Cancel waiting or running trials. `tunad run` terminates their programs and continues."""

from __future__ import annotations

from tunad.cli._arguments import create_parser, parse_trial_number
from tunad.cli._studies import get_trial_id, open_study
from tunad.v1 import tunad_pb2 as pb


def main(argv: list[str]) -> None:
    parser = create_parser("cancel", __doc__, study=True)
    parser.add_argument(
        "numbers", metavar="TRIAL", type=parse_trial_number, nargs="+", help="a trial's number"
    )
    args = parser.parse_intermixed_args(argv)
    connection, study = open_study(args)
    trial_ids = {number: get_trial_id(study, number) for number in args.numbers}
    connection.cancel_trials(pb.CancelTrialsRequest(trial_ids=trial_ids.values()))
    for number in trial_ids:
        print(f"cancelled trial {number}")
