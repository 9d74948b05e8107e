"""Storages and studies of the three libraries, behind one interface."""

import importlib
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Literal

from tests.harness.postgres import Postgres
from tests.harness.server import Server

from .workloads import WORKLOADS

Library = Literal["tunad", "optuna", "rustuna"]
# "server" is a tunad server on SQLite.
StorageKind = Literal["memory", "journal", "sqlite", "postgresql", "server", "server+postgresql"]


@contextmanager
def create_storage(storage_kind: StorageKind) -> Iterator[str | None]:
    """Yield the URL or journal path of an empty storage with its default durability."""
    with ExitStack() as stack:
        directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="tunad-speed-"))
        url = {"memory": None, "journal": f"{directory}/journal"}.get(
            storage_kind, f"sqlite:///{directory}/db"
        )
        if storage_kind.endswith("postgresql"):
            postgres = Postgres()
            stack.callback(postgres.remove)
            url = postgres.get_url().replace("postgresql:", "postgresql+psycopg:")
        yield start_server(stack, url).url if storage_kind.startswith("server") else url


def start_server(stack: ExitStack, database: str | None, *flags: str) -> Any:
    server = Server(database, *flags)
    stack.callback(server.remove)
    return server


def import_library(library: Library) -> Any:
    """Import `library` and disable its per-trial log line, because Rustuna has none."""
    module = importlib.import_module(library)
    warnings.simplefilter("ignore")
    if library != "rustuna":
        module.logging.set_verbosity(module.logging.WARNING)
    return module


def open_study(
    library: Library, storage: Any, sampler: Any, workload: str = "sphere", name: str = "speed"
) -> Any:
    """Create or load a study. `sampler` is "TPE", "NSGAII", "Random" or an object."""
    module = import_library(library)
    if library == "rustuna" and storage:
        storage = module.storages.JournalFileStorage(storage)
    if isinstance(sampler, str):
        sampler = getattr(module.samplers, f"{sampler}Sampler")()
    return module.create_study(
        study_name=name,
        storage=storage,
        sampler=sampler,
        directions=["minimize"] * WORKLOADS[workload].objective_count,
        load_if_exists=True,
    )
