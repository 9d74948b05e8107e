"""Optuna's conformance tests for a storage."""

import pytest
from optuna.testing.pytest_storages import StorageTestCase

from tests.harness.server import Server
from tunad.optuna import Storage


@pytest.fixture(scope="module")
def dedicated_server(tmp_path_factory):
    """The suite requires a storage with no other studies."""
    server = Server(f"sqlite:///{tmp_path_factory.mktemp('suite') / 'tunad.db'}")
    yield server
    log = server.log
    server.remove()
    assert "Traceback" not in log, log


@pytest.fixture(params=["memory", "sqlite", "remote"])
def storage(request, tmp_path):
    if request.param == "remote":
        storage = Storage(request.getfixturevalue("dedicated_server").url)
    else:
        storage = Storage(f"sqlite:///{tmp_path / 'db'}" if request.param == "sqlite" else None)
    yield storage
    for study in storage.get_all_studies():
        storage.delete_study(study._study_id)


class TestStorage(StorageTestCase):
    pass
