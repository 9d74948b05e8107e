"""Queue a point to be evaluated next. Omitted parameters are sampled.

tunad enqueue beam width=40 alloy=steel
"""

from __future__ import annotations

from tunad import _codec
from tunad._formats import strict_json
from tunad._formats.param_values import format_range_violation
from tunad._formats.space_record import read_value
from tunad.cli._arguments import add_attr_option, create_parser, parse_assignment
from tunad.cli._points import parse_point
from tunad.cli._studies import fetch_params, open_study
from tunad.cli._terminal import confirm_action
from tunad.v1 import tunad_pb2 as pb


def main(argv: list[str]) -> None:
    parser = create_parser("enqueue", __doc__, study=True, json_help="print its number as JSON")
    parser.add_argument("params", metavar="NAME=VALUE", type=parse_assignment, nargs="+")
    add_attr_option(parser)
    parser.add_argument(
        "--skip-if-exists", action="store_true", help="unless it was queued or evaluated before"
    )
    parser.add_argument("-y", "--yes", action="store_true", help="accept out-of-range values")
    args = parser.parse_intermixed_args(argv)

    connection, study = open_study(args)
    params = fetch_params(connection, study)
    values = parse_point(args.params, params, study)
    violations = [
        violation
        for name, value in values.items()
        if name in params and (violation := format_range_violation(params[name], value))
    ]
    if violations and not args.yes:
        confirm_action(f"queue a point where {' and '.join(violations)}")
    trial = pb.Trial(
        fixed_params={name: read_value(value, name) for name, value in values.items()},
        user_attrs_json=_codec.encode_attrs(dict(args.attr)),
    )
    request = pb.AddTrialsRequest(
        study_id=study.id,
        trials=[trial],
        skip_if_exists=args.skip_if_exists,
        request_id=_codec.generate_request_id(),
    )
    trial_ids = connection.add_trials(request).trial_ids
    number = trial_ids[0] % _codec.IDS_PER_STUDY if trial_ids else None
    if args.json:
        print(strict_json.dumps({"number": number}))
    else:
        print(f"queued trial {number}" if trial_ids else "skipped: the study has this point")
