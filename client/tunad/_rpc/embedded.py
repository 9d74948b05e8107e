"""The connection to a service that is embedded in this process."""

from __future__ import annotations

from typing import Any

from tunad._rpc.connection import Connection
from tunad._rpc.errors import build_error

_connections: dict[str, EmbeddedConnection] = {}


def _import_server() -> Any:
    try:
        import tunad_server.embedded
    except ModuleNotFoundError as error:
        if error.name != "tunad_server":
            raise
        raise ImportError(
            "Only tunad's client is installed, which cannot store studies in memory or in a "
            'database. Pass storage="tunad://HOST:PORT", set TUNAD_URL, or install tunad.'
        ) from None
    return tunad_server.embedded


def get_sqlite_path(url: str) -> str | None:
    """Return the absolute path of the SQLite file that `url` names, if it names one."""
    location = _parse_url(url) if url.startswith("sqlite") else None
    return None if location is None else str(location.path)


def _parse_url(url: str) -> Any:
    server = _import_server()
    try:
        return server.parse_url(url)
    except server.ServiceError as error:
        raise build_error(error.reason, error.message) from None


def connect_embedded(url: str) -> EmbeddedConnection:
    location = _parse_url(url)
    if location is None:
        return EmbeddedConnection(None)
    # It has an absolute path, which stays valid after `chdir` and in another process.
    canonical_url = str(location)
    try:
        connection = _connections.get(canonical_url)
        # Scripts reset by deleting the file, and then need a connection to the new one.
        if connection is None or connection._service.is_detached():
            connection = EmbeddedConnection(canonical_url, location.redacted)
            _connections[canonical_url] = connection
    except _import_server().ServiceError as error:
        raise build_error(error.reason, error.message) from None
    return connection


class EmbeddedConnection(Connection):
    def __init__(self, url: str | None, address: str = "memory") -> None:
        server = _import_server()
        self._url = url
        self.in_memory = url is None
        self.address = address
        self._service_error_type = server.ServiceError
        self._service = server.open_service(url)

    def _attempt(self, method: str, request: Any, timeout: float) -> Any:
        try:
            return self._service.call(method, request)
        except self._service_error_type as error:
            raise build_error(error.reason, error.message) from error.__cause__

    def peek_revision(self, study_id: int) -> int | None:
        if not self.in_memory or self.deferred_writes.due_times:
            return None
        revision: int | None = self._service.get_revision(study_id)
        return revision

    def close(self) -> None:
        if self._url is not None and _connections.get(self._url) is self:
            del _connections[self._url]
        self._service.close()

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self._url is None:
            return super().__reduce_ex__(protocol)
        return connect_embedded, (self._url,)
