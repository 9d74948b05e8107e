import json
import subprocess
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest

from tunad._rpc import connect
from tunad.cli import main
from tunad.v1 import tunad_pb2 as pb

EXAMPLES = Path(__file__).parents[2] / "examples"


@dataclass
class CommandOutcome:
    status: int
    out: str
    err: str

    @property
    def records(self):
        def reject_constant(name):
            raise AssertionError(f"{name} is not JSON")

        return [json.loads(line, parse_constant=reject_constant) for line in self.out.splitlines()]


class CommandRunner:
    """Runs the command against a real server, in this process or in a subprocess."""

    examples = EXAMPLES

    def __init__(self, url, capsys, directory):
        self.connection, self._capsys, self._directory = connect(url), capsys, directory
        self.processes = []

    def __call__(self, *arguments, status=0):
        self._capsys.readouterr()
        try:
            exit_status = main(list(map(str, arguments)))
        except SystemExit as exit:
            exit_status = exit.code
        outcome = CommandOutcome(exit_status, *self._capsys.readouterr())
        assert status is None or outcome.status == status, outcome
        return outcome

    def start_process(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        command = [sys.executable, "-m", "tunad", *map(str, arguments)]
        self.processes.append(subprocess.Popen(command, **options))
        return self.processes[-1]

    def generate_name(self):
        return f"cli-{uuid.uuid4().hex}"

    def create_study(self, text="[params]\nx = { low = 0.0, high = 1.0 }"):
        name, file = self.generate_name(), self._directory / "study.toml"
        file.write_text(text, encoding="utf-8")
        self("create", file, "--name", name)
        return name

    def create_beam_study(self):
        return self.create_study((EXAMPLES / "beam.toml").read_text())

    def list_trials(self, name):
        return self("trials", name, "--json").records

    def serialize_study(self, name):
        """Serialize the study and its trials, without the fields that the server assigns."""
        study = self.connection.call("GetStudy", pb.GetStudyRequest(study_name=name))
        page = self.connection.call("ListTrials", pb.ListTrialsRequest(study_name=name))
        for field in ("id", "name", "create_time", "revision"):
            study.ClearField(field)
        for trial in page.trials:
            trial.id = trial.revision = 0
        return [each.SerializeToString(deterministic=True) for each in (study, *page.trials)]


@pytest.fixture
def tunad(server, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("TUNAD_URL", server.url)
    monkeypatch.chdir(tmp_path)
    command = CommandRunner(server.url, capsys, tmp_path)
    yield command
    for process in command.processes:
        with process:
            process.kill()
