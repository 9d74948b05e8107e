"""Wrote the data files of this directory. It needs release 0.1.0 (commit 4d60a5a) installed.

    python generate.py EMPTY_POSTGRESQL_DATABASE_URL

For each database it writes a SQL dump, and the studies and trials that 0.1.0 served from it. The
JSON Lines exports come from the SQLite database. The files are frozen: never regenerate them with
a later release.
"""

import importlib
import json
import math
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from google.protobuf.json_format import MessageToDict

from tunad.v1 import tunad_pb2 as pb
from tunad_server.embedded import open_service

DIRECTORY = Path(__file__).parent
X = {"name": "x", "float_range": {"low": 0, "high": 1}}
CHOICES = [
    {"double_value": 1.0},
    {"int_value": 1},
    {"string_value": "λ'\"\\"},
    {"bool_value": True},
    {"null_value": True},
    {"json_value": '[1,{"a":2}]'},
]
EVERY_DISTRIBUTION = [
    X,
    {"name": "rate", "float_range": {"low": 1e-5, "high": 1, "log": True}},
    {"name": "gap", "float_range": {"low": 0, "high": 1, "step": 0.1}},
    {"name": "width", "int_range": {"low": 1, "high": 2**50, "log": True}},
    {"name": "depth", "int_range": {"low": -4, "high": 4, "step": 2}},
    {"name": "kind", "categorical": {"choices": CHOICES}},
]
TWO_OBJECTIVES = [{"name": "mass"}, {"name": "strength", "direction": "DIRECTION_MAXIMIZE"}]
GRID = {"axes": [{"name": "x", "values": [{"double_value": n / 8} for n in range(8)]}]}
STUDIES = {
    "tpe": {
        "sampler": {"tpe": {"n_startup_trials": 3}},
        "pruner": {"percentile": {"percentile": 25, "n_startup_trials": 2}},
    },
    "nsga2": {
        "sampler": {"nsga2": {"population_size": 4, "published": True}},
        "pruner": {"dominance": {"share": 0.5, "n_startup_trials": 2}},
        "objectives": TWO_OBJECTIVES,
    },
    "grid": {"sampler": {"grid": GRID}, "pruner": {"threshold": {"upper": 1.8}}},
    "halving": {"pruner": {"successive_halving": {"min_resource": 1, "reduction_factor": 2}}},
    "hyperband": {"pruner": {"hyperband": {"min_resource": 1, "max_resource": 3}}},
    "patient": {"pruner": {"patient": {"patience": 1, "wrapped": {"percentile": {}}}}},
}
MODULES = """tunad tunad.artifacts tunad.distributions tunad.exceptions tunad.importance
tunad.logging tunad.optuna tunad.pruners tunad.samplers tunad.search_space tunad.storages
tunad.study tunad.study.study tunad.trial tunad.version"""
CLASSES = """tunad.study:Study tunad.study:StudySummary tunad.trial:Trial tunad.trial:FrozenTrial
tunad.trial:FixedTrial tunad.trial:TrialState tunad.samplers:BaseSampler tunad.pruners:BasePruner"""
INTERNAL_NAME = re.compile(r"[:.]_|:(holds|as_distribution)$")


def write_studies(service):
    def call(method, **fields):
        return service.call(method, getattr(pb, f"{method}Request")(**fields))

    def create_study(name, **fields):
        study = {"name": name, "space": {"params": [X]}, "sampler": {"random": {}}} | fields
        study["sampler"] = {"seed": 1} | study["sampler"]
        return call("CreateStudy", study=study, request_id=f"create-{name}").id

    def ask(study_id, **fields):
        return call("Ask", study_id=study_id, **fields).trials[0]

    def tell(trial, **fields):
        call("Tell", results=[{"trial_id": trial.id, **fields}])

    def lose_trial(study_id):
        trial = ask(study_id, lease_seconds=0.01)
        time.sleep(0.2)
        service.sweep()
        return trial

    call("DeleteStudy", study_id=create_study("deleted"), request_id="delete")
    for name, fields in STUDIES.items():
        study_id = create_study(name, **fields)
        for _ in range(20 if name == "tpe" else 5):
            trial = ask(study_id)
            values = [trial.params["x"].double_value] * len(fields.get("objectives", [0]))
            for step in range(3):
                report = {"step": step, "values": [value + 1 / (step + 1) for value in values]}
                update = {"trial_id": trial.id, "reports": [report]}
                if name != "tpe" and call("Report", update=update).should_prune:
                    tell(trial, state=pb.TRIAL_STATE_PRUNED)
                    break
            else:
                tell(trial, values=values, constraint_vector=[0.2 - values[0]])

    study_id = create_study(
        "states",
        pruner={"nop": {}},
        space={"params": EVERY_DISTRIBUTION},
        constraint_names=["stress"],
        max_trials=100,
        user_attrs_json='{"owner": "Zoë", "missing": NaN}',
        system_attrs_json='{"tool": [1]}',
    )
    feasible = {"constraints": {"stress": -1}}
    attrs = {"user_attrs_json": '{"nul": "\\u0000", "big": Infinity}'}
    tell(ask(study_id, request_id="first-ask"), values=[0.5], **feasible, **attrs)
    tell(ask(study_id), values=[math.inf], constraints={"stress": math.inf})
    tell(excluded := ask(study_id), values=[-1], system_attrs_json='{"tool": 2}', **feasible)
    call("UpdateTrial", update={"trial_id": excluded.id}, excluded=True, request_id="exclude")
    reports = [{"step": 7, "values": [math.nan]}, {"step": 2, "values": [3]}]
    tell(ask(study_id), state=pb.TRIAL_STATE_PRUNED, reports=reports)
    tell(ask(study_id), state=pb.TRIAL_STATE_FAILED, failure_message="Traceback:\n\tdiverged")
    tell(ask(study_id), constraints={"stress": 2})
    tell(ask(study_id), state=pb.TRIAL_STATE_FAILED, failure=pb.FAILURE_INTERRUPTED)
    tell(lose_trial(study_id), values=[0.75], **feasible)
    lost = lose_trial(study_id)
    ask(study_id)
    tell(lost, values=[0.25], **feasible)
    # A running trial whose space no finished trial has, and so is stored in its details.
    running = ask(study_id, space={"params": [X | {"name": "other"}]})
    call("UpdateTrial", update={"trial_id": running.id, **attrs}, request_id="update")
    waiting = {"fixed_params": {"x": {"double_value": 0.125}}}
    call("AddTrials", study_id=study_id, trials=[waiting], request_id="enqueue")

    return [
        {
            "study": MessageToDict(study),
            "trials": list(map(MessageToDict, call("ListTrials", study_id=study.id).trials)),
            "best": [trial.number for trial in call("GetBestTrials", study_id=study.id).trials],
        }
        for study in call("ListStudies").studies
    ]


def write_database(name, url):
    service = open_service(url)
    lines = [json.dumps(study) + "\n" for study in write_studies(service)]
    service.close()
    (DIRECTORY / f"{name}.served.jsonl").write_text("".join(lines))


def list_public_names():
    for module_name in MODULES.split():
        module = importlib.import_module(module_name)
        defined = [n for n, v in vars(module).items() if getattr(v, "__module__", 0) == module_name]
        yield from (f"{module_name}:{n}" for n in getattr(module, "__all__", defined))
    for path in CLASSES.split():
        module_name, class_name = path.split(":")
        members = set(dir(getattr(sys.modules[module_name], class_name))) - set(dir(int))
        yield from (f"{path}.{name}" for name in members)


def main(postgres_url):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "tunad.db")
        write_database("sqlite", f"sqlite:///{path}")
        (DIRECTORY / "sqlite.sql").write_text("\n".join([*sqlite3.connect(path).iterdump(), ""]))
        export = [sys.executable, "-m", "tunad", "export", "--server", f"sqlite:///{path}"]
        for name in [*STUDIES, "states"]:
            subprocess.run([*export, name, "-o", DIRECTORY / f"export/{name}.jsonl"], check=True)
    write_database("postgresql", postgres_url)
    dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", postgres_url], text=True)
    # Without comments and psql's own commands, any driver can run it.
    statements = [line for line in dump.splitlines() if line and not line.startswith(("--", "\\"))]
    (DIRECTORY / "postgresql.sql").write_text("\n".join([*statements, ""]))
    names = sorted(n for n in list_public_names() if not INTERNAL_NAME.search(n))
    (DIRECTORY / "public_names.txt").write_text("\n".join([*names, ""]))


if __name__ == "__main__":
    main(sys.argv[1])
