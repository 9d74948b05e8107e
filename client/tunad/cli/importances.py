"""Show how much of the variation of each objective and constraint is due to each parameter."""

from __future__ import annotations

import dataclasses
from typing import Any

from tunad._codec.estimates import decode_accuracy, decode_importances, format_accuracy
from tunad._formats import strict_json
from tunad._formats.study_record import get_objective_names
from tunad._formats.text import escape_controls
from tunad.cli._arguments import create_parser
from tunad.cli._errors import CommandError, ExitStatus
from tunad.cli._studies import open_study
from tunad.cli._tables import print_table
from tunad.v1 import tunad_pb2 as pb


def main(argv: list[str]) -> None:
    parser = create_parser("importances", __doc__, study=True, json_help="print them as JSON")
    args = parser.parse_args(argv)
    connection, study = open_study(args)
    response = connection.get_importances(pb.GetImportancesRequest(study_id=study.id))
    objectives = list(zip(get_objective_names(study), response.objectives, strict=True))
    constraints = sorted(response.constraints.items())
    param_names = list(decode_importances(response.objectives[0]))
    if not param_names:
        message = f"study {study.name!r} has no complete trial with parameters"
        raise CommandError(message, ExitStatus.NO_RESULT)
    if args.json:
        record = {
            "objectives": {name: _build_record(message) for name, message in objectives},
            "constraints": {name: _build_record(message) for name, message in constraints},
        }
        print(strict_json.dumps(record))
        return
    outputs = objectives + constraints
    rows = [
        [name, *(f"{output.params[name]:.3f}" for _, output in outputs)] for name in param_names
    ]
    print_table(["parameter", *(name for name, _ in outputs)], rows)
    print()
    for name, output in outputs:
        print(escape_controls(f"{name}: {format_accuracy(decode_accuracy(output.accuracy))}"))


def _build_record(message: pb.Importances) -> dict[str, Any]:
    accuracy = dataclasses.asdict(decode_accuracy(message.accuracy))
    return {"importances": decode_importances(message), "accuracy": accuracy}
