"""The storage operations that SQLite and PostgreSQL have in common."""

from __future__ import annotations

import logging
import threading
import time
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import compress
from typing import Any

import sqlalchemy as sa

from tunad.v1 import tunad_pb2 as pb
from tunad_server.domain.errors import (
    ServiceError,
    StorageError,
    StorageUnavailableError,
    StudyNotFoundError,
)
from tunad_server.domain.search_space import Space
from tunad_server.domain.trial import IDS_PER_STUDY, Trial
from tunad_server.storage import open_storage, schema, serialization, statements
from tunad_server.storage.commits import EncodedCommit, encode_commit
from tunad_server.storage.interface import (
    ChangeSet,
    Commit,
    Lease,
    Storage,
    StudyRow,
    StudySummary,
    generate_writer_id,
)
from tunad_server.storage.study_ids import draw_study_id
from tunad_server.storage.versions import migrate_schema, read_schema_version

log = logging.getLogger(__name__)

ENGINE_OPTIONS: dict[str, Any] = {
    "isolation_level": "AUTOCOMMIT",
    # One for each of the server's threads.
    "pool_size": 20,
    "max_overflow": 0,
    "pool_use_lifo": True,
    "hide_parameters": True,
}
_TABLES_WITH_STUDY_ROWS = (
    schema.trials,
    schema.reports,
    schema.spaces,
    schema.writers,
    schema.warm_starts,
    schema.checkpoints,
)
_MAX_CACHED_SPACE_COUNT = 4096
# A row may hold megabytes, so a read starts with a small page and grows to about `_PAGE_BYTES`.
_FIRST_PAGE_ROW_COUNT = 32
_PAGE_BYTES = 2_000_000
# SQLite before 3.32 allows 999 parameters in a statement.
_MAX_PARAMETER_COUNT = 900
_MAX_CAUSE_LENGTH = 400


class _ThreadState(threading.local):
    # The connection of the open `_join_transaction` block.
    connection: sa.Connection | None = None


class SqlStorage(Storage):
    """Connections are in autocommit mode; `_begin_transaction` starts an explicit transaction."""

    is_shared = True

    def __init__(self, url: str, engine: sa.Engine) -> None:
        self.engine = engine
        self._url = url
        self._thread = _ThreadState()
        self._has_current_schema = False
        # A key is a hash of the space, so these entries are valid in any database.
        self._spaces_by_key: dict[str, Space] = {}
        # The spaces that each writer has stored. A restored backup may lack them, but then the
        # writer's next commit fails, and its cache is reloaded with a new writer id.
        self._stored_space_keys: dict[tuple[int, Space], str] = {}

    @abstractmethod
    def _check_database(self) -> None:
        """Reject a database that cannot store studies."""

    @abstractmethod
    def _is_transient(self, driver_error: BaseException) -> bool:
        """Return whether a retry may succeed without an administrator's action."""

    @abstractmethod
    def _begin_transaction(self) -> AbstractContextManager[sa.Connection]: ...

    @abstractmethod
    def _begin_migration(self) -> AbstractContextManager[sa.Connection]:
        """Begin a transaction that excludes other processes' migrations."""

    @abstractmethod
    def _build_insert_or_ignore(self, table: sa.Table) -> sa.Insert: ...

    @abstractmethod
    def _get_next_study_ordinal(self, connection: sa.Connection) -> int:
        """Return an ordinal above that of every study created so far, deleted ones included."""

    @abstractmethod
    def _write_commits(self, commits: Sequence[EncodedCommit], skip_locked: bool) -> list[bool]:
        """Write all or nothing of each commit, in this thread's transaction if it has one."""

    def __reduce__(self) -> tuple[Any, ...]:
        return open_storage, (self._url,)

    def snapshot(self) -> Storage:
        return self

    def open(self) -> Storage:
        try:
            self._check_database()
            self._ensure_schema(create=False)
        except ServiceError:
            self.close()
            raise
        return self

    def prepare_for_server(self) -> None:
        self._ensure_schema(create=True)

    def close(self) -> None:
        self.engine.dispose()

    def _ensure_schema(self, create: bool) -> bool:
        """Migrate an older schema, and return whether the tables exist.

        Only a write creates them, so that reading another program's database does not change it.
        """
        if not self._has_current_schema:
            with self.connect() as connection:
                version = read_schema_version(connection)
            if version is None and not create:
                return False
            if version != schema.VERSION:
                self._migrate_schema()
            self._has_current_schema = True
        return True

    def _migrate_schema(self) -> None:
        try:
            with self._begin_migration() as connection:
                if read_schema_version(connection) != schema.VERSION:
                    migrate_schema(connection)
                    log.info("migrated the database to version %s", schema.VERSION)
        except StorageError as error:
            raise StorageError(
                f"cannot create tunad's tables or migrate them to version {schema.VERSION}, "
                f"which needs write access: {error}"
            ) from error

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        """Yield a connection, and convert the errors of its statements to `ServiceError`s."""
        try:
            if self._thread.connection is not None:
                yield self._thread.connection
            else:
                with self.engine.connect() as connection:
                    yield connection
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            raise self._convert_error(error) from error

    def _convert_error(self, error: sa.exc.SQLAlchemyError) -> ServiceError:
        driver_error = getattr(error, "orig", error)
        cause = " ".join(str(driver_error).split())[:_MAX_CAUSE_LENGTH]
        is_disconnect = getattr(error, "connection_invalidated", False)
        if not (is_disconnect or driver_error is error or self._is_transient(driver_error)):
            # A restore may have replaced the tables with those of an older schema.
            self._has_current_schema = False
            return StorageError(f"database error: {cause}")
        message = f"the database is unavailable: {cause}"
        if not is_disconnect:
            self.last_transient_failure = time.monotonic(), message
        return StorageUnavailableError(message)

    def _execute_raw(self, connection: sa.Connection, sql: str, rows: Sequence[Any] = ((),)) -> Any:
        """Execute `sql` once for each row of parameters, and return the cursor.

        It calls the driver directly, since SQLAlchemy's overhead exceeds the cost of a typical
        commit. Errors are wrapped as SQLAlchemy does.
        """
        driver: Any = connection.connection.driver_connection
        dialect = self.engine.dialect
        try:
            return driver.execute(sql, *rows) if len(rows) == 1 else driver.executemany(sql, rows)
        except dialect.loaded_dbapi.Error as error:
            if is_disconnect := dialect.is_disconnect(error, driver, None):
                # The pool's idle connections are most likely broken too.
                connection.invalidate()
                self.close()
            raise sa.exc.DBAPIError.instance(
                None, None, error, dialect.loaded_dbapi.Error, connection_invalidated=is_disconnect
            ) from error

    def _fetch_rows(self, query: sa.Executable, **parameters: Any) -> Sequence[Any]:
        try:
            with self.connect() as connection:
                return connection.execute(query, parameters).all()
        except StorageUnavailableError as error:
            is_disconnect = getattr(error.__cause__, "connection_invalidated", False)
            if not is_disconnect or self._thread.connection is not None:
                raise
        # The database had closed an idle connection, and the pool has now replaced them all.
        with self.connect() as connection:
            return connection.execute(query, parameters).all()

    def _query(self, query: sa.Executable, **parameters: Any) -> Sequence[Any]:
        """Query tunad's tables. Until they are created, the result is empty."""
        return self._fetch_rows(query, **parameters) if self._ensure_schema(create=False) else ()

    def has_optuna_study(self, name: str) -> bool:
        with self.connect() as connection:
            table_names = sa.inspect(connection).get_table_names()
        if not {"studies", "study_directions", "version_info"}.issubset(table_names):
            return False
        return bool(self._fetch_rows(statements.SELECT_OPTUNA_STUDY, name=name))

    def _insert_idempotency_record(
        self, connection: sa.Connection, study_id: int, request_id: str, record: str
    ) -> None:
        if request_id:
            row = {"study_id": study_id, "id": request_id, "note": record, "time": self.now()}
            connection.execute(self._build_insert_or_ignore(schema.requests), row)

    def create_study(
        self, message: pb.Study, request_id: str, warm_start: pb.WarmStartSnapshot | None = None
    ) -> StudyRow | None:
        self._ensure_schema(create=True)
        writer_id = generate_writer_id()
        row = serialization.encode_study(message) | {
            "revision": 0,
            "writer_id": writer_id,
            "summary": serialization.encode_summary(StudySummary()),
        }
        snapshot_json = warm_start and serialization.encode_warm_start_snapshot(warm_start)
        insert = self._build_insert_or_ignore(schema.studies).execution_options(
            preserve_rowcount=True
        )
        with self._begin_transaction() as connection:
            study_id = draw_study_id(self._get_next_study_ordinal(connection))
            if not connection.execute(insert, row | {"id": study_id}).rowcount:
                return None
            if snapshot_json:
                snapshot_row = {"study_id": study_id, "snapshot": snapshot_json}
                connection.execute(sa.insert(schema.warm_starts), snapshot_row)
            self._insert_idempotency_record(connection, study_id, request_id, "created")
        return StudyRow(study_id, message, 0, StudySummary(), writer_id)

    def delete_study(self, study_id: int, request_id: str) -> None:
        with self._begin_transaction() as connection:
            # The study's row goes first: it is the lock that every writer takes.
            connection.execute(sa.delete(schema.studies).where(schema.studies.c.id == study_id))
            for table in _TABLES_WITH_STUDY_ROWS:
                connection.execute(sa.delete(table).where(table.c.study_id == study_id))
            self._insert_idempotency_record(connection, self.DELETED, request_id, "deleted")

    def get_study(self, reference: int | str) -> StudyRow | None:
        is_name = isinstance(reference, str)
        query = statements.SELECT_STUDY_BY_NAME if is_name else statements.SELECT_STUDY_BY_ID
        return next(map(serialization.decode_study, self._query(query, key=reference)), None)

    def get_warm_start_snapshot(self, study_id: int) -> pb.WarmStartSnapshot | None:
        rows = self._query(statements.SELECT_WARM_START_SNAPSHOT, study=study_id)
        return serialization.decode_warm_start_snapshot(rows[0].snapshot) if rows else None

    def iter_studies(self, after_id: int) -> Iterator[StudyRow]:
        while page := self._query(statements.SELECT_STUDY_PAGE, key=after_id):
            yield from map(serialization.decode_study, page)
            after_id = page[-1].id

    def get_revision(self, study_id: int) -> int | None:
        rows = self._query(statements.SELECT_REVISION, key=study_id)
        return rows[0].revision if rows else None

    def descends_from(self, row: StudyRow, writer_id: int, revision: int) -> bool:
        if row.writer_id == writer_id:
            return row.revision >= revision
        query = statements.SELECT_LAST_REVISION_OF_WRITER
        rows = self._query(query, study=row.id, writer=writer_id)
        return bool(rows) and rows[0].last_revision >= revision

    @contextmanager
    def _join_transaction(self) -> Iterator[sa.Connection]:
        """Begin a transaction that all of this thread's statements use, unless it has one."""
        if self._thread.connection is not None:
            with self.connect() as connection:
                yield connection
            return
        with self._begin_transaction() as connection:
            try:
                self._thread.connection = connection
                yield connection
            finally:
                self._thread.connection = None

    @contextmanager
    def lock_study(self, study_id: int) -> Iterator[StudyRow | None]:
        with self._join_transaction() as connection:
            row = connection.execute(statements.LOCK_STUDY, {"key": study_id}).first()
            yield None if row is None else serialization.decode_study(row)

    def commit(self, changes: ChangeSet, revision: int, summary: StudySummary) -> bool:
        if not changes:
            return self._thread.connection is not None or (
                self._query(statements.SELECT_REVISION, key=changes.study_id)
                == [(changes.base_revision, changes.base_writer_id)]
            )
        commits = [Commit(changes, revision, summary)]
        if changes.message is None:
            return self._commit_rows(commits, skip_locked=False)[0]
        with self._join_transaction() as connection:
            (is_written,) = self._commit_rows(commits, skip_locked=False)
            if is_written:
                update = sa.update(schema.studies).where(schema.studies.c.id == changes.study_id)
                connection.execute(update, serialization.encode_study(changes.message))
        return is_written

    def commit_group(self, commits: Sequence[Commit]) -> list[bool]:
        return self._commit_rows(commits, skip_locked=True)

    def _commit_rows(self, commits: Sequence[Commit], skip_locked: bool) -> list[bool]:
        now = self.now()
        encoded = [encode_commit(commit, self._stored_space_keys, now) for commit in commits]
        outcomes = self._write_commits(encoded, skip_locked)
        # Should the enclosing transaction fail, the writer id is not used again.
        for commit in compress(encoded, outcomes):
            for space, (key, _) in commit.new_spaces.items():
                _cache_entry(self._stored_space_keys, (commit.changes.writer_id, space), key)
                _cache_entry(self._spaces_by_key, key, space)
        return outcomes

    def _decode_trials(self, study_id: int, page: Sequence[Any]) -> Iterator[Trial]:
        spaces: dict[str, Space] = {}
        missing_keys = []
        for key in filter(None, {row[3] for row in page}):
            if (space := self._spaces_by_key.get(key)) is None:
                missing_keys.append(key)
            else:
                spaces[key] = space
        for start in range(0, len(missing_keys), _MAX_PARAMETER_COUNT):
            keys = missing_keys[start : start + _MAX_PARAMETER_COUNT]
            rows = self._query(statements.SELECT_SPACES, study=study_id, keys=keys)
            if len(rows) < len(keys):
                raise StudyNotFoundError(study_id)
            for key, space_json in rows:
                spaces[key] = serialization.decode_space(space_json)
                _cache_entry(self._spaces_by_key, key, spaces[key])
        return (serialization.decode_trial(row, spaces) for row in page)

    def iter_trials_after_revision(
        self, study_id: int, revision: int, max_count: int | None = None
    ) -> Iterator[Trial]:
        return self._iter_trials_by_revision(study_id, revision, max_count, reports_after=0)

    def iter_trial_changes(self, study_id: int, revision: int) -> Iterator[Trial]:
        return self._iter_trials_by_revision(study_id, revision, None, reports_after=revision)

    def _iter_trials_by_revision(
        self, study_id: int, revision: int, max_count: int | None, reports_after: int
    ) -> Iterator[Trial]:
        remaining_count, row_count = max_count or 2**62, _FIRST_PAGE_ROW_COUNT
        query = statements.SELECT_TRIALS_AFTER_REVISION
        while row_count := min(row_count, remaining_count):
            page = self._query(
                query,
                study=study_id,
                after=revision,
                row_count=row_count,
                reports_after=reports_after,
            )
            yield from self._decode_trials(study_id, page)
            if len(page) < row_count:
                return
            revision, remaining_count = page[-1].revision, remaining_count - row_count
            row_count = _get_next_row_count(page)

    def iter_trials_from_number(
        self, study_id: int, number: int, max_count: int
    ) -> Iterator[Trial]:
        first_id, row_count = study_id * IDS_PER_STUDY, _FIRST_PAGE_ROW_COUNT
        query, last_id = statements.SELECT_TRIALS_IN_RANGE, first_id + IDS_PER_STUDY - 1
        while row_count := min(row_count, max_count):
            page = self._query(query, low=first_id + number, high=last_id, row_count=row_count)
            yield from self._decode_trials(study_id, page)
            if len(page) < row_count:
                return
            number, max_count = number + row_count, max_count - row_count
            row_count = _get_next_row_count(page)

    def iter_trials_by_number(self, study_id: int, numbers: Sequence[int]) -> Iterator[Trial]:
        first_id, start, row_count = study_id * IDS_PER_STUDY, 0, _FIRST_PAGE_ROW_COUNT
        while ids := [first_id + number for number in numbers[start : start + row_count]]:
            page = self._query(statements.SELECT_TRIALS_BY_ID, ids=ids)
            yield from self._decode_trials(study_id, page)
            start += row_count
            if page:
                row_count = min(_get_next_row_count(page), _MAX_PARAMETER_COUNT)

    def read_checkpoint_chunk(self, study_id: int, key: str) -> bytes | None:
        rows = self._query(statements.SELECT_CHECKPOINT_CHUNK, study=study_id, chunk=key)
        return rows[0].data if rows else None

    def write_checkpoint_chunk(self, study_id: int, key: str, data: bytes) -> None:
        with self.lock_study(study_id) as row, self.connect() as connection:
            if row is not None:
                parameters = {"study": study_id, "chunk": key}
                connection.execute(statements.DELETE_CHECKPOINT_CHUNK, parameters)
                chunk_row = {"study_id": study_id, "key": key, "data": data}
                connection.execute(sa.insert(schema.checkpoints), chunk_row)

    def delete_checkpoint_chunks(self, study_id: int, kept_keys: set[str]) -> None:
        with self.lock_study(study_id), self.connect() as connection:
            keys = connection.scalars(statements.SELECT_CHECKPOINT_KEYS, {"study": study_id})
            if rows := [{"study": study_id, "chunk": key} for key in set(keys) - kept_keys]:
                connection.execute(statements.DELETE_CHECKPOINT_CHUNK, rows)

    def find_expired_leases(self, now: int, study_id: int | None) -> list[Lease]:
        if study_id is None:
            rows = self._query(statements.SELECT_EXPIRED_LEASES, now=now)
        else:
            rows = self._query(statements.SELECT_EXPIRED_LEASES_OF_STUDY, now=now, study=study_id)
        return list(map(Lease._make, rows))

    def extend_leases(self, study_id: int, microseconds: int) -> None:
        if self._query(statements.SELECT_LEASES_OF_STUDY.limit(1), study=study_id):
            self.extend_leases_of_studies({study_id: microseconds})

    def extend_leases_of_studies(self, microseconds_by_study_id: Mapping[int, int]) -> None:
        with self._begin_transaction() as connection:
            now = self.now()
            parameters = [
                {"study": study_id, "extension": microseconds, "now": now}
                for study_id, microseconds in microseconds_by_study_id.items()
            ]
            connection.execute(statements.EXTEND_LEASES, parameters)

    def find_studies_with_leases_renewed_after(self, time: int) -> list[int]:
        rows = self._query(statements.SELECT_STUDIES_WITH_FUTURE_LEASES, now=time)
        return [row.study_id for row in rows]

    def get_idempotency_record(self, study_id: int, request_id: str) -> str | None:
        rows = self._query(statements.SELECT_IDEMPOTENCY_RECORD, study=study_id, request=request_id)
        return rows[0].note if rows else None

    def delete_idempotency_records(self, before: int) -> None:
        is_expired = schema.requests.c.time < before
        if self._query(sa.select(schema.requests.c.id).where(is_expired).limit(1)):
            with self._begin_transaction() as connection:
                connection.execute(sa.delete(schema.requests).where(is_expired))


def _cache_entry(cache: dict[Any, Any], key: object, value: object) -> None:
    if len(cache) >= _MAX_CACHED_SPACE_COUNT:
        cache.clear()
    cache[key] = value


def _get_next_row_count(page: Sequence[Sequence[Any]]) -> int:
    """Estimate from a sample of `page` how many rows fit in `_PAGE_BYTES`."""
    sample = page[:: max(len(page) // 16, 1)]
    row_bytes = sum(len(cell) for row in sample for cell in row if type(cell) is str) // len(sample)
    return max(min(_PAGE_BYTES // (row_bytes + 500), len(page) * 16), 4)
