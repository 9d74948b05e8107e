"""The workers in other languages."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.harness.postgres import find_free_port
from tests.harness.requirements import find_program

WORKERS = Path(__file__).parents[2] / "examples" / "workers"


@pytest.fixture(params=["grpcurl", "curl", "rust"])
def worker(request):
    if request.param != "rust":
        find_program(request.param), find_program("jq")
        return WORKERS / f"{request.param}.sh"
    build = [find_program("cargo"), "build", "--locked", "--message-format=json-render-diagnostics"]
    lines = subprocess.check_output(build, cwd=WORKERS / "rust", text=True).splitlines()
    return next(filter(None, (json.loads(line).get("executable") for line in reversed(lines))))


# The first build of the Rust worker takes minutes on a small machine.
@pytest.mark.timeout(900)
def test_a_worker_finds_a_feasible_front_through_a_restart(
    worker, tunad, start_server, monkeypatch, tmp_path
):
    http_address = f"127.0.0.1:{find_free_port()}"
    flags = "--token", "sesame", "--http", http_address
    server = start_server(f"sqlite:///{tmp_path / 'own.db'}", *flags)
    address = f"http://{http_address}" if Path(worker).name == "curl.sh" else server.address
    monkeypatch.setenv("TUNAD_URL", server.url)
    monkeypatch.setenv("TUNAD_TOKEN", "sesame")
    name = tunad.create_beam_study()
    tunad("update", name, "--max-trials", 20)
    tunad("enqueue", name, "width=10", "height=10")
    assert subprocess.run([worker, address, "absent"]).returncode != 0

    process = subprocess.Popen([worker, address, name, "99"], stdout=subprocess.PIPE)
    tunad.processes.append(process)
    process.stdout.readline()
    server.kill()
    server.start()
    assert process.wait() == 0

    trials = tunad.list_trials(name)
    assert [trial["state"] for trial in trials] == ["complete"] * 20
    for trial in trials:
        w, h = trial["params"]["width"], trial["params"]["height"]
        assert trial["values"] == pytest.approx([7.85e-3 * w * h, 2e7 / (w * h**3)])
        assert trial["constraints"] == pytest.approx({"stress": 6e6 / (w * h * h) - 150})
    # The first trial has the lowest mass, and violates the stress constraint.
    feasible = {t["number"]: t["values"] for t in trials if t["constraints"]["stress"] <= 0}
    front = {
        number
        for number, a in feasible.items()
        if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in feasible.values())
    }
    assert front and 0 not in feasible
    assert {trial["number"] for trial in tunad("best", name, "--json").records} == front
