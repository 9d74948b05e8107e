"""Authentication, TLS, and secrets in logs and errors."""

import subprocess

import grpc
import pytest
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

import tunad
from tests.harness.api import METHODS, Api
from tests.harness.polling import wait_until
from tests.harness.postgres import find_free_port
from tests.harness.requirements import find_program
from tests.reliability.probes import is_serving, open_channel
from tunad.cli import main
from tunad.exceptions import StorageUnavailableError
from tunad_server.daemon.settings import read_settings
from tunad_server.domain.errors import ServiceError

SECRET = "correct-horse-battery"


def test_the_default_address_is_loopback():
    assert str(read_settings([]).listen) == "127.0.0.1:13100"


@pytest.mark.parametrize("address", ["0.0.0.0:13100", "[::]:13100"])
def test_any_other_address_needs_a_token_or_the_flag(address, capsys):
    for flags in ([], ["--trusted-network=false"], ["--token", " "]):
        with pytest.raises(SystemExit):
            read_settings(["--listen", address, *flags])
        assert "token" in capsys.readouterr().err.splitlines()[-1].lower()
    for flags in (["--token", SECRET], ["--trusted-network"]):
        assert read_settings(["--listen", address, *flags]).public_addresses


def test_a_rejected_address_creates_no_database(tmp_path, start_server):
    with pytest.raises(RuntimeError, match="set TUNAD_TOKEN, or pass --trusted-network"):
        start_server(f"sqlite:///{tmp_path}/tunad.db", "--listen", "0.0.0.0:0")
    assert not any(tmp_path.iterdir())


def test_the_token_covers_every_call_but_health(tmp_path, start_server, monkeypatch):
    file = tmp_path / "token"
    file.write_text(f"{SECRET}\r\n", "utf-8-sig")
    server = start_server(f"sqlite:///{tmp_path}/db", "--token-file", file, "--log-level", "debug")
    channel = open_channel(server)
    assert is_serving(channel)

    paths = [f"/tunad.v1.Tunad/{method}" for method in METHODS]
    for version in ("v1", "v1alpha"):
        paths.append(f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo")
    invalid_headers = [SECRET, "Bearer ", f"Bearer {SECRET[:-1]}", f"Bearer {SECRET}x"]
    for metadata in [(), *([("authorization", text)] for text in invalid_headers)]:
        for path in paths:
            with pytest.raises(grpc.RpcError) as error:
                list(channel.stream_stream(path)(iter([b""]), timeout=30, metadata=metadata))
            assert error.value.code() == grpc.StatusCode.UNAUTHENTICATED, path
            assert SECRET[:-1] not in error.value.details()

    (listing,) = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo(
        iter([reflection_pb2.ServerReflectionRequest(list_services="")]),
        metadata=[("authorization", f"Bearer {SECRET}")],
    )
    assert "tunad.v1.Tunad" in [service.name for service in listing.list_services_response.service]
    with pytest.raises(PermissionError, match="TUNAD_TOKEN"):
        tunad.create_study(storage=server.url)
    monkeypatch.setenv("TUNAD_TOKEN", SECRET)
    study = tunad.create_study(storage=server.url)
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=3)
    assert len(study.trials) == 3
    assert SECRET[:-1] not in server.log


def test_tls_requires_a_trusted_certificate(tmp_path, start_server, monkeypatch):
    key, cert = tmp_path / "key.pem", tmp_path / "cert.pem"
    command = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=tunad"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert]
    subprocess.run(
        [find_program("openssl"), *command.split(), *names], check=True, capture_output=True
    )
    url = f"sqlite:///{tmp_path}/tunad.db"
    server = start_server(url, env={"TUNAD_TLS_CERT": str(cert), "TUNAD_TLS_KEY": str(key)})
    assert server.url.startswith("tunads://")

    with pytest.raises(grpc.RpcError):
        is_serving(open_channel(server))
    monkeypatch.setenv("TUNAD_RETRY_SECONDS", "0")
    with pytest.raises(StorageUnavailableError, match=r"(?i)certificate"):
        tunad.create_study(storage=server.url)
    monkeypatch.setenv("TUNAD_CA_FILE", str(cert))
    study = tunad.create_study(storage=server.url)
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=3)
    assert len(study.trials) == 3

    for flags in (["--tls-cert", cert], ["--tls-cert", key, "--tls-key", cert]):
        with pytest.raises(SystemExit):
            read_settings([str(flag) for flag in flags])


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://tunad:{secret}@127.0.0.1:{port}/postgres",
        "postgresql://tunad@127.0.0.1:{port}/postgres?password={secret}",
    ],
)
def test_a_password_reaches_no_log_and_no_error(dedicated_postgres, start_server, url):
    server = start_server(
        url.format(secret=SECRET, port=dedicated_postgres.port), "--log-level", "debug"
    )
    dedicated_postgres.stop()
    wait_until(lambda: not is_serving(open_channel(server)))
    with pytest.raises(ServiceError) as error:
        Api.connect(server.address).ListStudies()
    server.stop()
    with pytest.raises(RuntimeError, match="the database is unavailable"):
        server.start()
    assert SECRET not in server.log + error.value.message


@pytest.mark.parametrize(
    "flags",
    [
        ["--storage", "postgresql://tunad:a@{secret}@127.0.0.1:{port}/db"],
        ["--storage", "postgresql://tunad:{secret}/a@127.0.0.1:{port}/db"],
        ["--storage", "postgresql://tunad:a@127.0.0.1:{port}/{secret}@127.0.0.1/db"],
        ["--tokn", "{secret}"],
        ["--tokn={secret}"],
        ["--to={secret}"],
        ["postgresql://tunad:{secret}@127.0.0.1:{port}/db"],
    ],
)
def test_a_secret_in_a_mistyped_command_is_not_echoed(tmp_path, start_server, flags):
    flags = [flag.format(secret=SECRET, port=find_free_port()) for flag in flags]
    with pytest.raises(RuntimeError, match="tunad serve: ") as error:
        start_server(f"sqlite:///{tmp_path}/tunad.db", *flags)
    assert SECRET not in str(error.value)


@pytest.mark.parametrize("names", [None, "DNS:*.example.org", "IP:192.0.2.1"])
def test_health_finds_the_local_server_with_or_without_tls(
    tmp_path, start_server, monkeypatch, names
):
    """As in a container: the certificate is from a private authority, and not for loopback."""
    flags = []
    if names:
        command = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj"
        for arguments in (
            "/CN=authority -keyout ca.key -out ca.pem",
            "/CN=tunad -CA ca.pem -CAkey ca.key -keyout key.pem -out cert.pem"
            f" -addext basicConstraints=CA:FALSE -addext subjectAltName={names}",
        ):
            openssl = [find_program("openssl"), *command.split(), *arguments.split()]
            subprocess.run(openssl, cwd=tmp_path, check=True, capture_output=True)
        flags = ["--tls-cert", tmp_path / "cert.pem", "--tls-key", tmp_path / "key.pem"]
    server = start_server(f"sqlite:///{tmp_path}/tunad.db", "--token", SECRET, *flags)
    monkeypatch.setenv("TUNAD_LISTEN", server.address.replace("127.0.0.1", "0.0.0.0"))
    assert main(["health", "--timeout", "30"]) == 0
    assert len(server.log.splitlines()) == 2, server.log
    server.stop()
    assert main(["health"]) == 1
