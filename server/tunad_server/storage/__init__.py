"""Persistence of studies and trials: in memory, in SQLite or in PostgreSQL."""

from tunad_server.storage.interface import ChangeSet, Commit, Lease, Storage, StudyRow, StudySummary
from tunad_server.storage.memory import MemoryStorage
from tunad_server.storage.urls import PostgresUrl, parse_url

__all__ = ["ChangeSet", "Commit", "Lease", "Storage", "StudyRow", "StudySummary", "open_storage"]


def open_storage(url: str | None) -> Storage:
    """Open the database at `url`, or a storage in memory if `url` is None."""
    location = None if url is None else parse_url(url)
    if location is None:
        return MemoryStorage()
    # The imports are deferred: SQLAlchemy takes longer to import than a small study takes to run.
    if isinstance(location, PostgresUrl):
        from tunad_server.storage.postgres import PostgresStorage

        return PostgresStorage(location).open()
    from tunad_server.storage.sqlite import SqliteStorage

    return SqliteStorage(location).open()
