"""SQLite storage. It allows one writer at a time.

A server uses the write-ahead log (WAL), which needs one sync per commit. Embedded use defaults to
the rollback journal: processes on several hosts may share the file, and WAL needs shared memory.
"""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from enum import IntEnum
from functools import cache
from itertools import chain
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from tunad_server.domain.errors import (
    InvalidArgumentError,
    ServiceError,
    StorageError,
    StorageUnavailableError,
)
from tunad_server.storage.commits import (
    DELETE_REPORTS,
    RENEW_LEASES,
    EncodedCommit,
    Row,
    merge_rows,
)
from tunad_server.storage.sql import ENGINE_OPTIONS, SqlStorage
from tunad_server.storage.study_ids import get_study_ordinal
from tunad_server.storage.urls import SqliteUrl

# The first version with ON CONFLICT DO UPDATE.
_MIN_VERSION = (3, 24)

_SELECT_LAST_STUDY_ID = sa.text("SELECT seq FROM sqlite_sequence WHERE name = 'tunad_studies'")
# The sqlite3 module releases the GIL for each execution, so a statement takes many rows. With 22
# columns, this many are within the limit of 999 parameters of SQLite before 3.32.
_MAX_STATEMENT_ROW_COUNT = 45
_CACHED_STATEMENT_COUNT = 256
_COMPARE_AND_SET_REVISIONS = """
WITH new (study, base_revision, base_writer, revision, writer, summary) AS ({rows})
UPDATE tunad_studies
SET (revision, writer_id, summary) = (SELECT revision, writer, summary FROM new WHERE study = id)
WHERE id IN (SELECT study FROM new)
    AND (revision, writer_id) = (SELECT base_revision, base_writer FROM new WHERE study = id)
"""
_SINGLE_ROW_STATEMENTS = {
    DELETE_REPORTS: "DELETE FROM tunad_reports WHERE study_id = ? AND number = ?",
    RENEW_LEASES: "UPDATE tunad_trials SET lease_expires = ?3 WHERE id = ?2",
}


class _TransientCode(IntEnum):
    """The primary result codes after which a retry may succeed."""

    BUSY = 5
    LOCKED = 6
    IOERR = 10
    FULL = 13
    # Also the result of a full disk or file table, when SQLite opens a journal.
    CANTOPEN = 14
    PROTOCOL = 15


def _get_result_code(error: BaseException | None) -> int | None:
    if sys.version_info >= (3, 11):
        code: int = getattr(error, "sqlite_errorcode", 0)
        return code & 0xFF
    # Python 3.10 exposes a result code only as the fixed string of sqlite3_errstr.
    return {
        "database is locked": _TransientCode.BUSY,
        "database table is locked": _TransientCode.LOCKED,
        "disk I/O error": _TransientCode.IOERR,
        "database or disk is full": _TransientCode.FULL,
        "unable to open database file": _TransientCode.CANTOPEN,
        "locking protocol": _TransientCode.PROTOCOL,
    }.get(str(error))


class _RevisionConflictError(Exception):
    """Rolls back the transaction of a group of commits."""


@cache
def _build_statement(template: str, row_count: int, column_count: int) -> str:
    row = f"({', '.join('?' * column_count)})"
    return template.format(rows=f"VALUES {', '.join([row] * row_count)}")


class SqliteStorage(SqlStorage):
    def __init__(self, url: SqliteUrl) -> None:
        engine = sa.create_engine(
            "sqlite://", creator=self._create_connection, poolclass=sa.QueuePool, **ENGINE_OPTIONS
        )
        super().__init__(str(url), engine)
        self._location = url
        self._file_id: tuple[int, int] | None = None
        self._is_journal_mode_set = url.mode == "ro"
        # SQLite polls for its write lock. Between threads, this lock is handed over at once.
        self._write_lock = threading.RLock()

    def _create_connection(self) -> sqlite3.Connection:
        # SQLite must not create the file, which would hide its deletion.
        uri = f"{self._location.path.as_uri()}?mode={self._location.mode.removesuffix('c')}"
        connection = sqlite3.connect(
            uri,
            timeout=self._location.lock_timeout,
            check_same_thread=False,
            uri=True,
            cached_statements=_CACHED_STATEMENT_COUNT,
        )
        # EXTRA also syncs the deletion of a rollback journal, which is what commits it.
        connection.execute("PRAGMA synchronous = EXTRA")
        # On macOS a plain fsync stops at the drive's cache.
        connection.execute("PRAGMA fullfsync = ON")
        # A statement with many rows has a journal of its own, which would be a temporary file.
        connection.execute("PRAGMA temp_store = MEMORY")
        return connection

    def _check_database(self) -> None:
        path = self._location.path
        if sqlite3.sqlite_version_info < _MIN_VERSION:
            raise InvalidArgumentError(
                f"storage: tunad needs SQLite {'.'.join(map(str, _MIN_VERSION))} or later, "
                f"and this Python has {sqlite3.sqlite_version}"
            )
        if not path.parent.is_dir():
            raise InvalidArgumentError(
                f"storage: the directory {str(path.parent)!r} does not exist"
                " (in a URL, a % in a path is written %25)"
            )
        try:
            if self._location.mode == "rwc" and not path.exists():
                # SQLite gives its journal files the same permissions.
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            self._file_id = self._get_file_id()
        except OSError as error:
            raise InvalidArgumentError(f"storage: cannot open {path}: {error.strerror}") from None

    def _get_file_id(self) -> tuple[int, int]:
        status = os.stat(self._location.path)
        return status.st_dev, status.st_ino

    def is_detached(self) -> bool:
        try:
            return self._get_file_id() != self._file_id
        except (FileNotFoundError, NotADirectoryError):
            return True
        except OSError as error:
            raise StorageUnavailableError(f"the database is unavailable: {error}") from error

    def _check_attached(self) -> None:
        if self.is_detached():
            raise StorageError(
                f"the database file {self._location.path} was deleted, moved or replaced while in "
                "use; move it back, or restart the process"
            )

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        self._check_attached()
        with super().connect() as connection:
            yield connection

    def _is_transient(self, driver_error: BaseException) -> bool:
        return _get_result_code(driver_error) in set(_TransientCode)

    def prepare_for_server(self) -> None:
        self._location = self._location._replace(use_wal=True)
        self._is_journal_mode_set = False
        self._set_journal_mode()
        super().prepare_for_server()

    def _set_journal_mode(self) -> None:
        """Switch to the configured mode. The file stays in WAL mode while others have it open."""
        deadline = time.monotonic() + self._location.lock_timeout
        use_wal = self._location.use_wal
        with self.connect() as connection:
            while not self._is_journal_mode_set:
                try:
                    pragma = f"PRAGMA journal_mode = {'WAL' if use_wal else 'DELETE'}"
                    self._execute_raw(connection, pragma)
                except sa.exc.OperationalError as error:
                    # Unlike other statements, this one does not wait for a lock.
                    is_busy = _get_result_code(error.orig) == _TransientCode.BUSY
                    if not is_busy or (use_wal and time.monotonic() > deadline):
                        raise
                    if use_wal:
                        time.sleep(0.01)
                        continue
                self._is_journal_mode_set = True

    def checkpoint(self) -> None:
        # It is a no-op with a rollback journal, and never waits for a lock.
        with suppress(ServiceError), self.connect() as connection:
            self._execute_raw(connection, "PRAGMA wal_checkpoint(PASSIVE)")

    @contextmanager
    def _begin_transaction(self) -> Iterator[sa.Connection]:
        with self._write_lock:
            if not self._is_journal_mode_set:
                self._set_journal_mode()
            with self.connect() as connection:
                self._execute_raw(connection, "BEGIN IMMEDIATE")
                yield connection
                self._execute_raw(connection, "COMMIT")
        # A commit to an unlinked file succeeds, but is not durable.
        self._check_attached()

    def _begin_migration(self) -> AbstractContextManager[sa.Connection]:
        return self._begin_transaction()

    def _build_insert_or_ignore(self, table: sa.Table) -> sa.Insert:
        return insert(table).on_conflict_do_nothing()

    def _get_next_study_ordinal(self, connection: sa.Connection) -> int:
        return get_study_ordinal(connection.scalar(_SELECT_LAST_STUDY_ID) or 0) + 1

    def _write_commits(self, commits: Sequence[EncodedCommit], skip_locked: bool) -> list[bool]:
        updates, rows_by_write = [commit.revision_update for commit in commits], merge_rows(commits)
        try:
            with self._join_transaction() as connection:
                driver: Any = connection.connection.driver_connection
                expected_change_count = driver.total_changes + len(commits)
                self._execute_with_rows(connection, _COMPARE_AND_SET_REVISIONS, updates)
                if driver.total_changes != expected_change_count:
                    raise _RevisionConflictError
                for write, rows in rows_by_write.items():
                    if write.insert_template:
                        self._execute_with_rows(connection, write.insert_template, rows)
                    else:
                        self._execute_raw(connection, _SINGLE_ROW_STATEMENTS[write], rows)
        except _RevisionConflictError:
            return [False] * len(commits)
        return [True] * len(commits)

    def _execute_with_rows(
        self, connection: sa.Connection, template: str, rows: Sequence[Row]
    ) -> None:
        for start in range(0, len(rows), _MAX_STATEMENT_ROW_COUNT):
            chunk = rows[start : start + _MAX_STATEMENT_ROW_COUNT]
            sql = _build_statement(template, len(chunk), len(chunk[0]))
            self._execute_raw(connection, sql, [list(chain.from_iterable(chunk))])
