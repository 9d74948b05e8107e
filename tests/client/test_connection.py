"""Addresses, tokens, TLS and outages."""

import os
import pickle
import random
import signal
import socket
import subprocess
import sys
import threading

import pytest

import tunad
from tests.client.helpers import identity_objective
from tests.harness.polling import wait_until
from tests.harness.requirements import find_program
from tunad._rpc import connect
from tunad._rpc import stream as _stream
from tunad.exceptions import StorageUnavailableError
from tunad.storages import Server
from tunad.trial import TrialState
from tunad.v1 import tunad_pb2 as pb

TOKEN = "a-long-secret-token"


@pytest.fixture
def database(tmp_path):
    return f"sqlite:///{tmp_path}/served.db"


@pytest.fixture
def closed_port():
    """A bound loopback port on which nothing listens."""
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        yield bound_socket.getsockname()[1]


@pytest.mark.parametrize(
    "url",
    [
        "tunad://",
        "tunad://host:0",
        "tunad://host:port",
        "tunad://a:1,,b:2",
        "tunad://user:secret@host:1",
        "tunad://host:1?token=secret",
        "secret.db",
    ],
)
def test_a_malformed_url_is_rejected_without_being_echoed(url):
    with pytest.raises(ValueError, match="tunad://HOST:PORT") as error:
        connect(url)
    assert "secret" not in str(error.value)


def test_tunad_url_sets_the_default_storage(server, study_name, monkeypatch):
    assert connect().in_memory
    monkeypatch.setenv("TUNAD_URL", f" {server.url}/\n")
    tunad.create_study(study_name=study_name)
    assert connect() is connect(server.url)
    assert study_name in tunad.get_all_study_names(server.url)
    assert tunad.get_all_study_names(tunad.storages.InMemoryStorage()) == []
    monkeypatch.setenv("TUNAD_LEASE_SECONDS", "1m")
    with pytest.raises(ValueError, match="TUNAD_LEASE_SECONDS"):
        tunad.load_study(study_name=study_name).optimize(identity_objective, 1)


def test_the_error_for_an_unreachable_server_includes_its_address(closed_port):
    with pytest.raises(
        StorageUnavailableError, match=f"answers at tunad://127.0.0.1:{closed_port}"
    ):
        tunad.create_study(storage=f"tunad://127.0.0.1:{closed_port}")


def test_a_database_password_is_never_shown(closed_port, capsys):
    url = f"postgresql://me:se%40cret@127.0.0.1:{closed_port}/db"
    with pytest.raises(StorageUnavailableError, match=str(closed_port)) as error:
        tunad.create_study(storage=url)
    assert "cret" not in str(error.value) + capsys.readouterr().err


def test_a_deleted_database_file_is_recreated_empty(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tunad.create_study(storage="sqlite:///a.db", study_name="s").optimize(identity_objective, 2)
    os.remove("a.db")
    study = tunad.create_study(storage="sqlite:///a.db", study_name="s")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    pickle.loads(pickle.dumps(study)).optimize(identity_objective, 1)
    assert len(study.trials) == 1
    assert tunad.get_all_study_names("sqlite:///a.db") == []


def test_embedded_storage_without_the_server_package_raises_import_error(monkeypatch):
    monkeypatch.delitem(sys.modules, "tunad_server.embedded", raising=False)
    monkeypatch.delitem(sys.modules, "tunad_server", raising=False)

    class MissingServerFinder:
        @staticmethod
        def find_spec(name, path, target):
            if name == "tunad_server":
                raise ModuleNotFoundError(name=name)

    monkeypatch.setattr(sys, "meta_path", [MissingServerFinder, *sys.meta_path])
    with pytest.raises(ImportError, match="TUNAD_URL"):
        tunad.create_study()


def test_loopback_ignores_the_proxy(server, closed_port):
    proxy = f"http://127.0.0.1:{closed_port}"
    environment = {k: v for k, v in os.environ.items() if not k.lower().endswith("proxy")}
    code = f"import tunad; tunad.create_study(storage={server.url!r})"
    subprocess.run(
        [sys.executable, "-c", code], env=environment | {"http_proxy": proxy}, check=True
    )


def test_large_requests_and_responses_are_paginated(server):
    study = tunad.create_study(storage=server.url)
    study.add_trials(
        tunad.create_trial(value=0, user_attrs={"a": "x" * 900_000}) for _ in range(20)
    )
    study.add_trials(tunad.create_trial(value=0) for _ in range(4200))
    assert [trial.number for trial in study.best_trials] == list(range(4220))
    assert study.trials == study.best_trials
    # One response of more than gRPC's default 4 MiB.
    choices = tunad.distributions.CategoricalDistribution([f"{i:0100}" for i in range(500)])
    assert len(study.ask_batch(100, {"c": choices})) == 100

    memory = tunad.storages.InMemoryStorage()
    tunad.copy_study(from_study_name=study.study_name, from_storage=server.url, to_storage=memory)
    assert tunad.get_all_study_summaries(memory)[0].n_trials == 4320
    tunad.delete_study(study_name=study.study_name, storage=server.url)


def test_tls_and_the_token_are_verified(start_server, database, tmp_path, monkeypatch):
    cert, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    find_program("openssl")
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1"
    names = "-subj /CN=localhost -addext subjectAltName=DNS:localhost,IP:127.0.0.1"
    command = [*request.split(), *names.split(), "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    server = start_server(database, "--token", TOKEN, "--tls-cert", cert, "--tls-key", key)
    address = server.url.partition("://")[2]
    url = f"tunads://{address}"

    for misconfigured in (
        Server(url, retry_seconds=0),
        Server(f"tunad://{address}", retry_seconds=0),
    ):
        with pytest.raises(StorageUnavailableError, match=address):
            tunad.create_study(storage=misconfigured)
    for token in (None, "the-invalid-secret"):
        with pytest.raises(PermissionError) as error:
            tunad.create_study(storage=Server(url, token=token, ca_file=cert))
        assert error.value.reason == pb.REASON_UNAUTHENTICATED
        assert "secret" not in str(error.value)
    with pytest.raises(ValueError, match="ASCII") as error:
        Server(url, token="two\nsecret lines")
    assert "secret" not in str(error.value)

    original = Server(f"{url},{address}", token=TOKEN, ca_file=cert)
    study = tunad.create_study(storage=original, study_name="s")
    study.optimize(identity_objective, 2)
    pickle.loads(pickle.dumps(study)).optimize(identity_objective, 2)
    monkeypatch.setenv("TUNAD_TOKEN", TOKEN + "\n")
    monkeypatch.setenv("TUNAD_CA_FILE", cert)
    study = tunad.load_study(study_name="s", storage=url)
    assert TOKEN not in f"{original!r} {study!r} {study._storage!r} {pickle.dumps(study)}"
    assert len(pickle.loads(pickle.dumps(study)).trials) == 4


def test_optimize_continues_after_a_server_restart(start_server, database, capsys, monkeypatch):
    monkeypatch.setattr("tunad._rpc.connection._FIRST_WARNING_SECONDS", 0)
    server = start_server(database)
    restart = threading.Timer(0.2, server.start)

    def objective(trial):
        if trial.number == 3:
            server.kill()
            restart.start()
        return identity_objective(trial)

    study = tunad.create_study(storage=server.url)
    state = random.getstate()
    study.optimize(objective, n_trials=6)
    restart.join()
    assert [trial.state for trial in study.trials] == [TrialState.COMPLETE] * 6
    assert random.getstate() == state
    stderr = capsys.readouterr().err
    assert f"Waiting for {server.url}" in stderr and "recovered" in stderr


def test_the_retry_timeout_error_contains_the_untold_result(start_server, database, monkeypatch):
    def objective(trial):
        trial.set_constraint("c", -identity_objective(trial))
        server.kill()
        return 0.125

    server = start_server(database)
    study = tunad.create_study(storage=server.url)
    monkeypatch.setenv("TUNAD_RETRY_SECONDS", "0.2")
    with pytest.raises(StorageUnavailableError, match=r"values: 0\.125") as error:
        study.optimize(objective, n_trials=2, catch=Exception)
    monkeypatch.delenv("TUNAD_RETRY_SECONDS")
    server.start()
    study.retell(pickle.loads(pickle.dumps(error.value)).untold)
    (trial,) = study.trials
    assert (trial.value, trial.constraints) == (0.125, {"c": -trial.params["x"]})


def test_a_suspended_server_does_not_hang_a_worker(start_server, database, monkeypatch):
    def objective(trial):
        x = identity_objective(trial)
        if trial.number == 20:
            os.kill(server.process.pid, signal.SIGSTOP)
        return x

    server = start_server(database)
    study = tunad.create_study(storage=Server(server.url, retry_seconds=0))
    monkeypatch.setattr("tunad._rpc.connection._ATTEMPT_TIMEOUT_SECONDS", 1.0)
    try:
        with pytest.raises(StorageUnavailableError) as error:
            study.optimize(objective)
    finally:
        os.kill(server.process.pid, signal.SIGCONT)
    assert error.value.untold.results[0].trial_id % 10**9 == 20


def test_tell_falls_back_to_unary_when_stream_closes(server, monkeypatch):
    def record_tell(self, request, timeout):
        responses.append(tell(self, request, timeout))
        return responses[-1]

    def objective(trial):
        if trial.number % 10 == 5:
            _stream.close_all_streams()
        trial.set_constraint("c" if trial.number < 39 else "undeclared", 0)
        return identity_objective(trial)

    responses, tell = [], _stream.TellStream.tell
    monkeypatch.setattr(_stream.TellStream, "tell", record_tell)
    monkeypatch.setattr("tunad._rpc.remote._STREAM_THRESHOLD_SECONDS", 60)
    study = tunad.create_study(storage=server.url, constraints=["c"])
    with pytest.raises(ValueError, match="undeclared"):
        study.optimize(objective)
    assert None in responses and sum(response is not None for response in responses) >= 10
    assert [trial.state for trial in study.trials] == [TrialState.COMPLETE] * 39 + [TrialState.FAIL]


def test_an_idle_stream_closes_itself(server, monkeypatch):
    def objective(trial):
        stream_counts.append(len(_stream._open_streams))
        return 0.0

    stream_counts = []
    monkeypatch.setattr("tunad._rpc.remote._STREAM_THRESHOLD_SECONDS", 60)
    tunad.create_study(storage=server.url).optimize(objective, n_trials=10)
    assert any(stream_counts)
    wait_until(lambda: not _stream._open_streams)


def test_tells_are_unary_if_grpcio_cannot_start_a_stream(server, monkeypatch):
    monkeypatch.setattr(_stream.TellStream, "_start_call", lambda self, channel, _: channel.absent)
    monkeypatch.setattr("tunad._rpc.remote._STREAM_THRESHOLD_SECONDS", 60)
    study = tunad.create_study(storage=server.url)
    study.optimize(identity_objective, n_trials=5)
    assert [trial.state for trial in study.trials] == [TrialState.COMPLETE] * 5


def test_replicas_fail_over(start_server, database_url, closed_port):
    replicas = [start_server(database_url) for _ in range(2)]
    first, second = (replica.url.partition("://")[2] for replica in replicas)
    url = f"tunad://127.0.0.1:{closed_port},{first},{second.replace('127.0.0.1', 'localhost')}"

    def objective(trial):
        if trial.number == 10:
            replicas[0].kill()
        if trial.number == 20:
            replicas[0].start()
            replicas[1].kill()
        return identity_objective(trial)

    study = tunad.create_study(storage=url)
    study.optimize(objective, n_trials=30)
    assert [trial.state for trial in study.trials] == [TrialState.COMPLETE] * 30
