"""Estimate the objectives and constraints at a point, from the study's model.

tunad predict beam width=40 height=80
"""

from __future__ import annotations

import dataclasses

from tunad._codec.estimates import format_accuracy
from tunad._formats import strict_json
from tunad._formats.study_record import get_objective_names
from tunad._rpc.model_queries import fetch_predictions
from tunad.cli._arguments import create_parser, parse_assignment
from tunad.cli._points import parse_point
from tunad.cli._studies import fetch_params, open_study
from tunad.cli._tables import print_table


def main(argv: list[str]) -> None:
    parser = create_parser("predict", __doc__, study=True, json_help="print the result as JSON")
    parser.add_argument("params", metavar="NAME=VALUE", type=parse_assignment, nargs="+")
    args = parser.parse_intermixed_args(argv)
    connection, study = open_study(args)
    point = parse_point(args.params, fetch_params(connection, study), study)
    (prediction,) = fetch_predictions(connection, study.id, [point])
    if args.json:
        print(strict_json.dumps({"params": point, **dataclasses.asdict(prediction)}))
        return
    estimates = zip(
        [*get_objective_names(study), *prediction.constraints],
        [*prediction.values, *prediction.constraints.values()],
        [*prediction.stddevs, *prediction.constraint_stddevs.values()],
        [*prediction.accuracies, *prediction.constraint_accuracies.values()],
        strict=True,
    )
    rows = [
        [name, f"{value:.6g}", f"{stddev:.3g}", format_accuracy(accuracy)]
        for name, value, stddev, accuracy in estimates
    ]
    print_table(["output", "value", "stddev", "model"], rows)
    if prediction.constraints:
        print(f"probability of feasibility: {prediction.feasibility_probability:.2f}")
