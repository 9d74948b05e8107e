"""A server's settings, startup, shutdown and metrics."""

import re
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from grpc_reflection.v1alpha import reflection_pb2

from tests.harness.api import Api
from tests.harness.polling import wait_until
from tests.reliability.probes import (
    WITH_METRICS,
    fetch_metric,
    fetch_metrics_page,
    is_serving,
    lock_database,
    open_channel,
)
from tunad.v1 import tunad_pb2 as pb
from tunad.v1.tunad_pb2_grpc import TunadStub
from tunad_server.daemon.settings import read_settings
from tunad_server.domain import limits
from tunad_server.domain.errors import ServiceError

MANUAL_PATH = Path(__file__).parents[2] / "docs" / "deployment.md"


def test_sigterm_finishes_pending_calls_and_rejects_new_ones(database_url, start_server):
    server = start_server(database_url, *WITH_METRICS)
    api = Api.connect(server.address)
    study = api.create_study()
    trials = api.Ask(study_id=study, count=8).trials

    def is_rejecting_calls():
        try:
            return not is_serving(open_channel(server))
        except grpc.RpcError:
            return True

    with ThreadPoolExecutor(len(trials)) as threads:
        with lock_database(database_url):
            tells = [threads.submit(api.tell, trial, trial.number) for trial in trials]
            wait_until(lambda: fetch_metric(server, "tunad_waiting_calls") == len(trials))
            server.process.send_signal(signal.SIGTERM)
            wait_until(is_rejecting_calls)
            assert not any(tell.done() for tell in tells)
        assert [tell.result().state for tell in tells] == [pb.TRIAL_STATE_COMPLETE] * len(trials)
    assert server.process.wait(60) == 0
    assert "finishing 8 pending calls" in server.log

    server.start()
    stored = Api.connect(server.address).list_trials(study)
    assert [trial.values[:] for trial in stored] == [[number] for number in range(len(trials))]


def test_a_port_in_use_is_an_error(tmp_path, server, start_server):
    url = f"sqlite:///{tmp_path}/tunad.db"
    with pytest.raises(RuntimeError, match=f"cannot listen on {server.address}: Address already"):
        start_server(url, "--listen", server.address)
    assert not any(tmp_path.iterdir())
    with socket.create_server(("127.0.0.1", 0)) as other:
        used_address = f"127.0.0.1:{other.getsockname()[1]}"
        with pytest.raises(
            RuntimeError, match=f"cannot serve metrics on {used_address}: Address already"
        ):
            start_server(url, "--metrics", used_address)


def test_metrics_count_calls_and_name_no_study(tmp_path, start_server):
    server = start_server(f"sqlite:///{tmp_path}/tunad.db", env={"TUNAD_METRICS": "127.0.0.1:0"})
    api = Api.connect(server.address)
    study = api.create_study(name="confidential")
    for _ in range(3):
        api.tell(api.ask(study), 1.0)
    with pytest.raises(ServiceError):
        api.Ask(study_name="another")

    assert fetch_metric(server, "tunad_calls_total", method="Ask", outcome="ok") == 3
    assert fetch_metric(server, "tunad_calls_total", method="Ask", outcome="study_not_found") == 1
    assert fetch_metric(server, "tunad_call_seconds_count", method="Tell") == 3
    assert fetch_metric(server, "tunad_waiting_calls") == 0
    assert (
        fetch_metric(server, "tunad_studies_in_memory")
        == fetch_metric(server, "tunad_database_up")
        == 1
    )
    page = fetch_metrics_page(server)
    assert "confidential" not in page
    for name in re.findall(r"# TYPE (tunad_\w+)", page):
        assert name.endswith("_created") or f"`{name}`" in MANUAL_PATH.read_text()


def test_every_flag_is_a_variable_and_the_flag_takes_precedence(tmp_path, monkeypatch):
    (tmp_path / "token").write_text("from-a-file")
    variables = {
        "TUNAD_STORAGE": "sqlite:///other.db",
        "TUNAD_LISTEN": "0.0.0.0:1",
        "TUNAD_TRUSTED_NETWORK": "Yes",
        "TUNAD_METRICS": "127.0.0.1:2",
        "TUNAD_LOG_LEVEL": "warning",
        # Compose passes a variable that is not set as an empty one.
        "TUNAD_TOKEN": "",
    }
    for name, text in variables.items():
        monkeypatch.setenv(name, text)
    settings = read_settings([])
    assert (settings.storage, settings.token, settings.log_level) == (
        "sqlite:///other.db",
        None,
        "WARNING",
    )
    assert (settings.listen, settings.metrics) == (("0.0.0.0", 1), ("127.0.0.1", 2))
    assert read_settings(["--listen", "127.0.0.1:3"]).listen == ("127.0.0.1", 3)
    monkeypatch.setenv("TUNAD_TOKEN_FILE", str(tmp_path / "token"))
    assert read_settings([]).token == "from-a-file"


@pytest.mark.parametrize("name", ["LISTEN", "TRUSTED_NETWORK", "METRICS", "LOG_LEVEL"])
def test_an_invalid_variable_is_named(name, monkeypatch, capsys):
    monkeypatch.setenv(f"TUNAD_{name}", "perhaps")
    with pytest.raises(SystemExit):
        read_settings([])
    assert f"--{name.lower().replace('_', '-')}: expected" in capsys.readouterr().err


def test_the_manual_has_every_flag_and_limit(capsys):
    manual = MANUAL_PATH.read_text()
    with pytest.raises(SystemExit):
        read_settings(["--help"])
    flags = re.findall(r"\[--([\w-]+)", capsys.readouterr().out)
    assert "storage" in flags
    for flag in flags:
        assert re.search(f"`--{flag}[ `].*`TUNAD_{flag.upper().replace('-', '_')}`", manual)
    for limit in vars(limits).values():
        if isinstance(limit, limits.Limit):
            assert re.search(f"^\\| {limit.maximum:,} .*{re.escape(limit.unit)}", manual, re.M)


def test_a_cancelled_call_is_not_counted_as_ok(tmp_path, start_server):
    url = f"sqlite:///{tmp_path}/tunad.db"
    server = start_server(url, *WITH_METRICS)
    request = pb.AskRequest(study_id=Api.connect(server.address).create_study())
    with lock_database(url):
        call = TunadStub(open_channel(server)).Ask.future(request)
        wait_until(lambda: fetch_metric(server, "tunad_waiting_calls") == 1)
        call.cancel()
        wait_until(
            lambda: fetch_metric(server, "tunad_calls_total", method="Ask", outcome="cancelled")
        )
    assert fetch_metric(server, "tunad_calls_total", method="Ask", outcome="ok") is None
    assert "# TYPE tunad_batches_total counter" in fetch_metrics_page(server)


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_reflection_describes_every_service(server, version):
    def reflect(**fields):
        request = reflection_pb2.ServerReflectionRequest(**fields).SerializeToString()
        path = f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"
        (data,) = open_channel(server).stream_stream(path)(iter([request]), timeout=30)
        return reflection_pb2.ServerReflectionResponse.FromString(data)

    services = reflect(list_services="").list_services_response.service
    names = {service.name for service in services}
    assert {"tunad.v1.Tunad", f"grpc.reflection.{version}.ServerReflection"} <= names
    for name in names:
        assert reflect(file_containing_symbol=name).file_descriptor_response.file_descriptor_proto
