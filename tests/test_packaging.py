"""Installed outside the checkout, in each of the ways that a user might."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
UV = [sys.executable, "-m", "uv", "--quiet"]

WORKER = """
import sys, tunad
assert tunad.__file__.startswith(sys.prefix)
study = tunad.create_study(study_name="installed", storage=sys.argv[1])
study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=15)
print(len(study.trials))
"""


def run_command(*command, cwd, **variables):
    process = subprocess.run(
        list(map(str, command)), cwd=cwd, env=os.environ | variables, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr[-4000:]
    return process.stdout


def install_package(directory, *requirements, **variables):
    """Install `requirements` in a new environment, and return its `bin` directory."""
    run_command(*UV, "venv", "--python", sys.executable, directory, cwd=directory.parent)
    run_command(
        *UV, "pip", "install", "--python", directory, *requirements, cwd=directory, **variables
    )
    return directory / "bin"


def assert_serves(bin_directory):
    command = [bin_directory / "tunad", "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(
        command, cwd=bin_directory.parent, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert "migrated" in server.stderr.readline()
            url = server.stderr.readline().split()[-1]
            assert (
                run_command(bin_directory / "python", "-c", WORKER, url, cwd=bin_directory)
                == "15\n"
            )
        finally:
            server.terminate()
    assert server.returncode == 0
    assert (bin_directory.parent / "tunad.db").exists()


# One test, so that the three builds share their compiled dependencies.
@pytest.mark.timeout(900)
def test_a_wheel_an_sdist_and_a_git_url_all_serve(tmp_path):
    cargo = {"CARGO_TARGET_DIR": str(tmp_path / "target"), "MATURIN_PEP517_ARGS": "--profile dev"}
    # The commit, and not the working tree, whose built core another test may be using.
    # This clone has no symbolic links; the one that uv makes of the Git URL has them.
    clone = ["git", "clone", "--quiet", "--config", "core.symlinks=false", ROOT, "clone"]
    run_command(*clone, cwd=tmp_path)
    run_command(
        *UV, "build", "--sdist", "--wheel", "--out-dir", tmp_path, "clone", cwd=tmp_path, **cargo
    )
    (wheel,), (sdist,) = tmp_path.glob("*.whl"), tmp_path.glob("*.tar.gz")
    assert "cp310-abi3" in wheel.name
    for name, source in {"wheel": wheel, "sdist": sdist, "git": f"git+{ROOT.as_uri()}"}.items():
        assert_serves(install_package(tmp_path / name, source, **cargo))


def test_the_client_alone_needs_no_rust_sqlalchemy_numpy_or_recent_protobuf(tmp_path, start_server):
    bin_directory = install_package(
        tmp_path / "client", ROOT / "client", "protobuf==4.25.*", PATH=str(tmp_path)
    )
    installed = run_command(
        *UV[:-1], "pip", "freeze", "--python", bin_directory / "python", cwd=tmp_path
    )
    assert "grpcio" in installed
    assert "sqlalchemy" not in installed.lower()
    assert "numpy" not in installed
    url = start_server(f"sqlite:///{tmp_path / 'tunad.db'}").url
    assert run_command(bin_directory / "python", "-c", WORKER, url, cwd=tmp_path) == "15\n"
    assert "installed" in run_command(
        bin_directory / "tunad", "studies", "--server", url, cwd=tmp_path
    )
