"""List the studies, with counts of their trials."""

from __future__ import annotations

from tunad._formats import strict_json
from tunad._formats.study_record import build_study_record, get_direction_name
from tunad._rpc.paging import iterate_studies
from tunad.cli._arguments import create_parser
from tunad.cli._studies import connect_existing
from tunad.cli._tables import format_rounded, format_study_status, print_table
from tunad.cli._terminal import print_stderr
from tunad.v1 import tunad_pb2 as pb

_COUNTERS = ("complete", "feasible", "pruned", "failed", "running", "waiting")


def main(argv: list[str]) -> None:
    args = create_parser("studies", __doc__, json_help="print each study as JSON").parse_args(argv)
    connection = connect_existing(args.server)
    if args.json:
        for study in iterate_studies(connection):
            print(strict_json.dumps(build_study_record(study)))
    elif rows := list(map(_build_row, iterate_studies(connection))):
        header = [
            "study",
            "objectives",
            "sampler",
            "trials",
            "budget",
            *_COUNTERS,
            "best",
            "status",
        ]
        print_table(header, rows)
    else:
        print_stderr(f"{connection.address} has no studies; see `tunad create` and `tunad import`")


def _build_row(study: pb.Study) -> list[str]:
    progress, best = study.progress, study.progress.best
    return [
        study.name,
        ", ".join(
            f"{get_direction_name(objective)[:3]} {objective.name}".rstrip()
            for objective in study.objectives
        ),
        study.sampler.WhichOneof("kind") or "",
        str(progress.trials),
        f"{progress.counted}/{study.max_trials}" if study.max_trials else "",
        *(str(getattr(progress, counter)) for counter in _COUNTERS),
        f"{format_rounded(best.value)} (trial {best.number})" if progress.HasField("best") else "",
        format_study_status(study),
    ]
