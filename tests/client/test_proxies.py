"""Proxies and NATs between a worker and the server. All of them run on loopback."""

import collections
import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import grpc
import pytest

import tunad
from tests.client.helpers import identity_objective
from tunad.storages import Server
from tunad.trial import TrialState


class FaultyGrpcProxy(grpc.GenericRpcHandler):
    """Forwards unary calls, except that every other call of a method fails with `code`."""

    def __init__(self, server_address, code):
        self._channel = grpc.insecure_channel(server_address, [("grpc.enable_http_proxy", 0)])
        self._code, self.call_counts = code, collections.Counter()
        self.server = grpc.server(ThreadPoolExecutor(2), handlers=[self])
        self.url = f"tunad://127.0.0.1:{self.server.add_insecure_port('127.0.0.1:0')}"
        self.server.start()

    def service(self, details):
        def forward(request, context):
            self.call_counts[details.method] += 1
            if self.call_counts[details.method] % 2:
                context.abort(self._code, "message larger than max; failed to connect")
            return self._channel.unary_unary(details.method)(request)

        is_stream = details.method.endswith("Stream")
        return None if is_stream else grpc.unary_unary_rpc_method_handler(forward)


@pytest.fixture
def start_grpc_proxy(server):
    proxies = []
    yield lambda code: proxies.append(FaultyGrpcProxy(server.address, code)) or proxies[-1]
    for proxy in proxies:
        proxy.server.stop(None).wait()


class Tunnel(socketserver.ThreadingTCPServer):
    """A TCP relay. Given `routes`, it is an HTTP proxy that maps CONNECT targets to addresses."""

    daemon_threads, block_on_close = True, False

    def __init__(self, upstream=None, routes=None):
        super().__init__(("127.0.0.1", 0), None)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.upstream, self.routes, self.targets = upstream, routes, []
        self._generation = 0
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def drop_connections_silently(self):
        self._generation += 1

    def finish_request(self, client, _):
        address = self.upstream or self._accept_connect(client)
        if address is None:
            return
        host, _, port = address.rpartition(":")
        with suppress(OSError), socket.create_connection((host, int(port))) as upstream:
            arguments = client, upstream, self._generation
            threading.Thread(target=self._relay, args=arguments, daemon=True).start()
            self._relay(upstream, client, self._generation)

    def _accept_connect(self, client):
        with client.makefile("rb", buffering=0) as lines:
            self.targets.append(target := lines.readline().split()[1].decode())
            while lines.readline().strip():
                pass
        status = b"200 OK" if target in self.routes else b"502 Bad Gateway"
        client.sendall(b"HTTP/1.1 " + status + b"\r\n\r\n")
        return self.routes.get(target)

    def _relay(self, source, sink, generation):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if generation == self._generation:
                    sink.sendall(data)


@pytest.mark.parametrize("code", ["RESOURCE_EXHAUSTED", "INTERNAL", "UNKNOWN", "UNAVAILABLE"])
def test_an_error_without_a_reason_is_retried(code, start_grpc_proxy):
    def objective(trial):
        trial.report(identity_objective(trial), 0)
        return identity_objective(trial)

    study = tunad.create_study(storage=start_grpc_proxy(grpc.StatusCode[code]).url)
    study.optimize(objective, n_trials=3)
    assert [trial.state for trial in study.trials] == [TrialState.COMPLETE] * 3


def test_a_request_over_the_proxys_size_limit_is_not_retried(start_grpc_proxy):
    proxy = start_grpc_proxy(grpc.StatusCode.UNAVAILABLE)
    study = tunad.create_study(storage=Server(proxy.url, retry_seconds=5))
    with pytest.raises(ValueError, match="larger than max"):
        study.set_user_attr("large", "x" * 5_000_000)


def test_a_permanent_error_without_a_reason_is_not_retried(start_grpc_proxy):
    with pytest.raises(PermissionError):
        tunad.create_study(storage=start_grpc_proxy(grpc.StatusCode.PERMISSION_DENIED).url)


def test_replicas_fail_over_through_an_http_proxy(start_server, tmp_path, monkeypatch):
    def objective(trial):
        if trial.number == 2:
            replicas[proxy.targets[-1]].kill()
        return identity_objective(trial)

    # Only the proxy knows these names.
    names = ["a.invalid:1", "b.invalid:1"]
    replicas = {name: start_server(f"sqlite:///{tmp_path}/tunad.db") for name in names}
    with Tunnel(routes={name: replica.address for name, replica in replicas.items()}) as proxy:
        for variable in ("grpc_proxy", "https_proxy", "no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(variable, raising=False)
        monkeypatch.setenv("http_proxy", f"http://{proxy.address}")
        study = tunad.create_study(storage=f"tunad://{','.join(names)}")
        study.optimize(objective, n_trials=5)
        assert [trial.state for trial in study.trials] == [TrialState.COMPLETE] * 5
        assert set(proxy.targets) == set(names)
        study._storage.connection.close()


def test_a_silently_dropped_connection_is_detected_without_a_call_timeout(server, monkeypatch):
    monkeypatch.setattr("tunad._rpc.connection._ATTEMPT_TIMEOUT_SECONDS", 3600)
    with Tunnel(upstream=server.address) as nat:
        study = tunad.create_study(storage=f"tunad://{nat.address}")
        trial = study.ask()
        # Let the pings that follow a call finish, so that the connection is really idle.
        threading.Event().wait(1.5)
        nat.drop_connections_silently()
        assert study.tell(trial, 1.0).state == TrialState.COMPLETE
        study._storage.connection.close()
