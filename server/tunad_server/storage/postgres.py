"""PostgreSQL storage. A typical group of commits is a single statement, and so one round trip."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import length_hint
from typing import Any

import psycopg
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from tunad_server.domain.errors import InvalidArgumentError, ServiceError
from tunad_server.domain.json_text import dump
from tunad_server.storage.commits import EncodedCommit, Row, merge_rows
from tunad_server.storage.postgres_statements import build_commit, build_write
from tunad_server.storage.sql import ENGINE_OPTIONS, SqlStorage
from tunad_server.storage.urls import PostgresUrl

# With these, a network partition gives an error in seconds. The URL can override them.
_DEFAULT_OPTIONS = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
    "application_name": "tunad",
}
_READ_ONLY_SQLSTATE = "25006"
# SQLSTATE classes and codes, from appendix A of PostgreSQL's manual.
_TRANSIENT_SQLSTATES = (
    "08",  # connection exception
    _READ_ONLY_SQLSTATE,  # a standby, during a failover
    "25P03",  # idle-in-transaction timeout
    "40",  # serialization failure or deadlock
    "53",  # insufficient resources, such as a full disk
    "55P03",  # lock timeout
    "57",  # shutdown, startup or cancelled statement
    "58",  # I/O error
)
# SQL_ASCII stores any bytes unchanged.
_UNICODE_SAFE_ENCODINGS = ("UTF8", "SQL_ASCII")
_MIGRATION_LOCK_ID = int.from_bytes(b"tunad", "big")
# A smaller difference is more likely caused by the round trip than by the clocks.
_CLOCK_NOISE_MICROSECONDS = 100_000

# A response implies durability, whatever the database's default. Stronger settings are kept.
_ENSURE_SYNCHRONOUS_COMMIT = (
    "SELECT set_config('synchronous_commit', 'on', {is_local})"
    " WHERE current_setting('synchronous_commit') = 'off'"
)
# The revision check must see the latest commit, and not fail on it. A statement that is prepared
# while a table is small must not keep scanning it as it grows.
_CONFIGURE_SESSION = (
    "SET default_transaction_isolation = 'read committed'; SET enable_seqscan = off; SET jit = off;"
    + _ENSURE_SYNCHRONOUS_COMMIT.format(is_local="false")
)
# A pooler in transaction mode keeps no session state, so a transaction sets its own. The timeout
# releases the study's lock if this process is frozen or disconnected.
_BEGIN = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '60s';"
    + _ENSURE_SYNCHRONOUS_COMMIT.format(is_local="true")
)
# A jsonb value holds at most 256 MB, and is several times larger in memory.
_MAX_STATEMENT_CHARACTERS = 8_000_000
_ROW_OVERHEAD_CHARACTERS = 200
_NEXT_STUDY_ORDINAL = sa.text("SELECT nextval(pg_get_serial_sequence('tunad_studies', 'id'))")
_SELECT_CLOCK = sa.text("SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint")
_HOST_LIST = re.compile(r"([^/]+//(?:[^/@]*@)?)([^/?@]*,[^/?@]*)((?:[/?].*)?)", re.DOTALL)


def _build_engine_url(text: str) -> sa.URL:
    """Parse a URL of SQLAlchemy's or of libpq's, which may list `HOST:PORT` pairs."""
    host_list = _HOST_LIST.fullmatch(text)
    try:
        url = sa.make_url(host_list[1] + host_list[3] if host_list else text)
        if host_list:
            addresses = [sa.make_url(f"postgresql://{part}") for part in host_list[2].split(",")]
            hosts = ",".join(address.host or "" for address in addresses)
            ports = ",".join(str(address.port or 5432) for address in addresses)
            url = url.update_query_dict({"host": hosts, "port": ports})
    except (sa.exc.ArgumentError, ValueError):
        raise InvalidArgumentError(
            "storage: expected postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
        ) from None
    if url.host and "@" in f"{url.host}{url.database}":
        raise InvalidArgumentError("storage: write an @ in the password as %40")
    query = _DEFAULT_OPTIONS | dict(url.query) | {"client_encoding": "utf8"}
    return url.set(drivername="postgresql+psycopg", query=query)


class PostgresStorage(SqlStorage):
    has_row_locks = True

    def __init__(self, url: PostgresUrl) -> None:
        try:
            engine = sa.create_engine(_build_engine_url(url.text), **ENGINE_OPTIONS)
        except sa.exc.ArgumentError:
            raise InvalidArgumentError("storage: invalid list of hosts and ports") from None
        super().__init__(url.text, engine)
        self._is_behind_pooler = False
        sa.event.listen(engine, "do_connect", self._create_connection)

    def _create_connection(
        self, _dialect: object, _record: object, _arguments: object, parameters: dict[str, Any]
    ) -> psycopg.Connection[Any]:
        parameters = dict(parameters)
        if "," in parameters.get("host", ""):
            parameters.setdefault("target_session_attrs", "read-write")
        threshold = parameters.pop("prepare_threshold", "5")
        if not re.fullmatch(r"(?i)\d{1,9}|none", threshold):
            raise InvalidArgumentError("storage: prepare_threshold must be an integer or none")
        connection = psycopg.connect(**parameters, autocommit=True, prepare_threshold=None)
        # A pooler reports a process id of its own. It may run each transaction in another
        # session, so session settings and prepared statements are used only without one.
        (backend_pid,) = next(connection.execute("SELECT pg_backend_pid()"))
        if backend_pid != connection.info.backend_pid:
            self._is_behind_pooler = True
        else:
            connection.execute(_CONFIGURE_SESSION)
            # With 0, psycopg would try to prepare `_BEGIN`, which has several statements.
            connection.prepare_threshold = max(int(threshold), 1) if threshold.isdecimal() else None
        return connection

    def _check_database(self) -> None:
        ((encoding,),) = self._fetch_rows(sa.text("SELECT current_setting('server_encoding')"))
        if encoding not in _UNICODE_SAFE_ENCODINGS:
            raise InvalidArgumentError(
                f"storage: the database's encoding is {encoding}, which cannot store all text; "
                "use one made with `createdb --encoding=UTF8 --template=template0`"
            )
        self.sync_clock()

    def _is_transient(self, driver_error: BaseException) -> bool:
        if sqlstate := getattr(driver_error, "sqlstate", None):
            return bool(sqlstate.startswith(_TRANSIENT_SQLSTATES))
        # libpq gives no SQLSTATE for a failed or lost connection.
        return isinstance(driver_error, psycopg.OperationalError)

    def _convert_error(self, error: sa.exc.SQLAlchemyError) -> ServiceError:
        if getattr(getattr(error, "orig", None), "sqlstate", None) == _READ_ONLY_SQLSTATE:
            # New connections may reach the primary.
            self.close()
        return super()._convert_error(error)

    def _measure_clock_offset(self) -> int:
        start_time = time.time_ns() // 1000
        database_time: int = self._fetch_rows(_SELECT_CLOCK)[0][0]
        # The database read its clock at some local time between `start_time` and now.
        offset = database_time - min(max(database_time, start_time), time.time_ns() // 1000)
        return offset if abs(offset) > _CLOCK_NOISE_MICROSECONDS else 0

    @contextmanager
    def _begin_transaction(self) -> Iterator[sa.Connection]:
        with self.connect() as connection:
            self._execute_raw(connection, _BEGIN)
            yield connection
            self._execute_raw(connection, "COMMIT")

    @contextmanager
    def _begin_migration(self) -> Iterator[sa.Connection]:
        with self._begin_transaction() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK_ID)))
            yield connection

    def _build_insert_or_ignore(self, table: sa.Table) -> sa.Insert:
        return postgresql.insert(table).on_conflict_do_nothing()

    def _get_next_study_ordinal(self, connection: sa.Connection) -> int:
        return int(connection.scalar(_NEXT_STUDY_ORDINAL))

    def _write_commits(self, commits: Sequence[EncodedCommit], skip_locked: bool) -> list[bool]:
        updates = dump([commit.revision_update for commit in commits])
        chunks = [
            (write, chunk)
            for write, rows in merge_rows(commits).items()
            for chunk in _split_rows(rows)
        ]
        if sum([size for _, (_, size) in chunks]) <= _MAX_STATEMENT_CHARACTERS:
            sql = build_commit(tuple([write for write, _ in chunks]), skip_locked)
            parameters = [updates, *[dump(rows) for _, (rows, _) in chunks]]
            with (
                self._join_transaction() if self._is_behind_pooler else self.connect() as connection
            ):
                written_ids = set(self._execute_raw(connection, sql, [parameters]).fetchall())
            return [(commit.changes.study_id,) in written_ids for commit in commits]
        if skip_locked:
            return [False] * len(commits)
        with self._join_transaction() as connection:
            if not self._execute_raw(connection, build_commit((), False), [[updates]]).rowcount:
                return [False]
            for write, (rows, _) in chunks:
                self._execute_raw(connection, build_write(write), [[dump(rows)]])
        return [True]


def _split_rows(rows: list[Row]) -> Iterator[tuple[list[Row], int]]:
    """Yield the rows for each statement, and about how many characters they have."""
    start = chunk_size = 0
    for index, row in enumerate(rows):
        size = _ROW_OVERHEAD_CHARACTERS + sum(map(length_hint, row))
        if chunk_size and chunk_size + size > _MAX_STATEMENT_CHARACTERS:
            yield rows[start:index], chunk_size
            start, chunk_size = index, 0
        chunk_size += size
    yield rows[start:], chunk_size
