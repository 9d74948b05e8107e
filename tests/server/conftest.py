from contextlib import contextmanager

import pytest

from tests.harness.api import Api
from tests.harness.server import Server
from tunad.v1 import tunad_pb2 as pb
from tunad_server.embedded import ServiceError, open_service


@pytest.fixture(scope="session")
def postgres_server(postgres):
    shared = Server(postgres.create_database())
    yield shared
    log = shared.log
    shared.remove()
    assert "Traceback" not in log, log


@pytest.fixture(params=["memory", "sqlite", "postgresql"])
def api(request):
    """The service in memory, or a real server on a database."""
    if request.param == "memory":
        return Api(open_service(None).call)
    server = request.getfixturevalue("server" if request.param == "sqlite" else "postgres_server")
    return Api.connect(server.address)


@pytest.fixture
def embed():
    services = []

    def open_embedded(url):
        services.append(open_service(url))
        return services[-1]

    yield open_embedded
    for service in services:
        service.close()


@pytest.fixture
def expect_error():
    @contextmanager
    def expect(reason, pattern):
        with pytest.raises(ServiceError, match=pattern) as caught:
            yield
        assert pb.Reason.Name(caught.value.reason) == f"REASON_{reason}"

    return expect


@pytest.fixture(params=["memory", "sqlite", "postgresql"])
def clocked_api(request, embed, tmp_path):
    """An embedded service, and a function that advances its clock and expires leases."""
    if request.param == "postgresql":
        embedded = embed(request.getfixturevalue("postgres").create_database())
    else:
        embedded = embed(f"sqlite:///{tmp_path}/t.db" if request.param == "sqlite" else None)
    storage = embedded.service.storage
    storage.sync_clock = lambda: 0

    def advance_clock(seconds, outage=False):
        storage.clock_offset += seconds * 10**6
        if outage:
            embedded.service.leases.record_outage()
        embedded.sweep()

    return Api(embedded.call), advance_clock
