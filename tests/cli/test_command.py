"""What all subcommands share, and `serve` and `health`."""

import re
import socket
import subprocess
import sys

import pytest

import tunad as client
from tunad.cli import _COMMANDS
from tunad.v1 import tunad_pb2 as pb


def test_version_and_usage(tunad):
    assert tunad("--version").out == f"tunad {client.__version__}\n"
    assert "enqueue" in tunad(status=2).err
    assert "did you mean 'studies'" in tunad("studis", status=2).err


@pytest.mark.parametrize("name", _COMMANDS)
def test_each_command_has_help(tunad, name):
    assert f"usage: tunad {name}" in tunad(name, "--help").out


def test_startup_imports_no_large_package():
    script = "import sys, tunad.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"grpc", "optuna", "sqlalchemy", "tunad_server", "tqdm"} & set(loaded)


def test_serve_then_health_without_the_token(tunad):
    server = tunad.start_process("serve", "--listen", "127.0.0.1:0", "--token", "sesame")
    url = next(found[0] for line in server.stderr if (found := re.search(r"tunad://\S+", line)))
    assert tunad("health", "--server", url).out == "serving\n"
    assert "token" in tunad("studies", "--server", url, status=1).err.lower()
    server.terminate()
    assert server.wait() == 0


def test_serve_in_a_client_only_install(tunad):
    script = """
import sys
class NoServer:
    def find_spec(self, name, *_):
        if name == "tunad_server":
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, NoServer())
from tunad.cli import main
sys.exit(main(["serve"]))
"""
    outcome = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert outcome.returncode == 1
    assert "client is installed" in outcome.stderr and "Traceback" not in outcome.stderr


def test_unreachable_server_is_named_in_the_error(tunad, monkeypatch):
    monkeypatch.setenv("TUNAD_RETRY_SECONDS", "0")
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused_socket.getsockname()[1]}"
        assert address in tunad("health", "--server", address, status=1).err
        assert address in tunad("studies", "--server", address, status=5).err


def test_server_option_accepts_a_database_url(tunad, tmp_path):
    assert "no database" in tunad("studies", "--server", "sqlite:///own.db", status=3).err
    assert not list(tmp_path.iterdir())
    tunad("create", tunad.examples / "beam.toml", "--server", "sqlite:///own.db")
    assert "beam" in tunad("studies", "--server", "sqlite:///own.db").out


def test_invalid_url_is_not_echoed(tunad):
    assert "sesame" not in tunad("studies", "--server", "me:sesame@db/x", status=2).err


def test_broken_pipe_exits_silently(tunad):
    name = tunad.create_study()
    tunad.connection.call("Ask", pb.AskRequest(study_name=name, count=1500))
    process = tunad.start_process("export", name)
    process.stdout.readline()
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)


def test_control_characters_are_escaped(tunad):
    controls = "\x1b[2J\x9b\u202e\r\x07"
    name = tunad.generate_name() + controls
    study = client.create_study(study_name=name, storage=tunad.connection)
    study.set_metric_names([controls])
    for _ in range(2):
        trial = study.ask()
        trial.suggest_categorical(controls, [controls])
    study.tell(0, 1.0)
    finished = tunad("tell", name, 1, "--failed", controls)
    outputs = [tunad(c, name) for c in ("trials", "best", "ask")] + [finished, tunad("studies")]
    outputs += [tunad("watch", name, "--once"), tunad("best", name[:-1], status=3)]
    outputs += [tunad("enqueue", name, f"{controls}=no", status=1)]
    for outcome in outputs:
        assert r"\x1b[2J" in outcome.out + outcome.err
        assert not set(controls) - set("[2J") & set(outcome.out + outcome.err)
    assert tunad.list_trials(name)[0]["params"] == {controls: controls}
