import os

import pytest

from tests.harness.postgres import Postgres
from tests.harness.requirements import find_program
from tests.harness.server import Server

# A developer's own settings must not point the tests at a real server.
for name in [name for name in os.environ if name.startswith("TUNAD_")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def postgres():
    """Shared, so a test that stops PostgreSQL makes its own."""
    database = Postgres()
    yield database
    database.remove()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """A new, empty database."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'tunad.db'}"
    return request.getfixturevalue("postgres").create_database()


@pytest.fixture
def start_server():
    servers = []

    def start(database_url, *flags, **options):
        servers.append(Server(database_url, *flags, **options))
        return servers[-1]

    yield start
    for server in servers:
        log = server.log
        server.remove()
        assert "Traceback" not in log, log


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared, so its studies need unique names."""
    shared = Server(f"sqlite:///{tmp_path_factory.mktemp('server') / 'tunad.db'}")
    yield shared
    log = shared.log
    shared.remove()
    assert "Traceback" not in log, log


@pytest.fixture(params=["memory", "sqlite", "remote"])
def storage(request, tmp_path):
    """A value for the client's `storage=`."""
    if request.param == "remote":
        return request.getfixturevalue("server").url
    return f"sqlite:///{tmp_path / 'embedded.db'}" if request.param == "sqlite" else None


@pytest.fixture(scope="module")
def browser():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = find_program("chromium")
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "no-proxy-server"):
        options.add_argument(f"--{flag}")
    options.add_argument("--window-size=1400,1000")
    options.add_argument("--disable-gpu")
    # The page must need nothing but loopback.
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    service = webdriver.ChromeService(find_program("chromedriver"))
    with webdriver.Chrome(options, service) as driver:
        yield driver


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report
