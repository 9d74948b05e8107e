import uuid

import pytest

import tunad


@pytest.fixture(autouse=True)
def isolate_settings(monkeypatch):
    """Disable the log line for each trial, and ignore the caller's environment."""
    for setting in ("URL", "TOKEN", "CA_FILE", "LEASE_SECONDS", "RETRY_SECONDS"):
        monkeypatch.delenv(f"TUNAD_{setting}", raising=False)
    level = tunad.logging.get_verbosity()
    tunad.logging.set_verbosity(tunad.logging.WARNING)
    yield
    tunad.logging.set_verbosity(level)


@pytest.fixture
def study_name():
    return f"study-{uuid.uuid4()}"


@pytest.fixture(params=["embedded", "remote"])
def shared_storage(request, tmp_path):
    """A storage that several processes can use."""
    if request.param == "remote":
        return request.getfixturevalue("server").url
    return f"sqlite:///{tmp_path}/shared.db"


@pytest.fixture
def calls(monkeypatch):
    """The names of the RPCs that the client sends, in order."""
    methods, call = [], tunad._rpc.Connection.call

    def record_call(self, method, request, *options):
        methods.append(method)
        return call(self, method, request, *options)

    monkeypatch.setattr(tunad._rpc.Connection, "call", record_call)
    return methods
