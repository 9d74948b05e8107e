"""Storage URLs. Every part of one is honoured or rejected, and no error repeats a password."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from tunad_server.domain.errors import InvalidArgumentError, format_value

_SQLITE_URL = re.compile(r"sqlite(?:\+(\w+))?://(?:/([^?]*))?(?:\?(.*))?", re.DOTALL)
_POSTGRES_SCHEME = re.compile(r"postgres(ql)?(\+\w+)?://")
_BOOLEAN = "(?i)true|false|1|0"
# Option name -> pattern of its valid values.
_SQLITE_OPTIONS = {
    "timeout": r"\d{1,6}(\.\d*)?",
    "mode": "ro|rw|rwc|memory",
    "journal_mode": "wal",
    "uri": _BOOLEAN,
    # Common in SQLAlchemy URLs. A storage is thread-safe with either value.
    "check_same_thread": _BOOLEAN,
}


class SqliteUrl(NamedTuple):
    # Absolute, so that it names the same file from another working directory.
    path: Path
    # SQLite's open mode: ro, rw, or rwc, which also creates the file.
    mode: str
    lock_timeout: float
    use_wal: bool

    def __str__(self) -> str:
        options = f"mode={self.mode}&timeout={self.lock_timeout:f}"
        return f"{self.redacted}?{options}{'&journal_mode=wal' * self.use_wal}"

    @property
    def redacted(self) -> str:
        return "sqlite:///" + str(self.path).replace("%", "%25").replace("?", "%3F")


class PostgresUrl(NamedTuple):
    text: str

    def __str__(self) -> str:
        return self.text

    @property
    def redacted(self) -> str:
        """The URL without its password and its query, which may also contain one."""
        return re.sub(r"(?s)(://[^:/]*):.*@", r"\1:***@", self.text).partition("?")[0]


def parse_url(url: str) -> SqliteUrl | PostgresUrl | None:
    """Return None for an in-memory database."""
    if match := _SQLITE_URL.fullmatch(url):
        return _parse_sqlite_url(*match.groups(""))
    if not _POSTGRES_SCHEME.match(url):
        raise InvalidArgumentError(
            "storage: expected sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE"
        )
    if find_spec("psycopg") is None:
        raise InvalidArgumentError(
            "PostgreSQL needs its driver: install tunad with the extra `postgres`"
        )
    return PostgresUrl(url)


def _parse_sqlite_url(driver: str, filename: str, query: str) -> SqliteUrl | None:
    if driver not in ("", "pysqlite"):
        raise InvalidArgumentError(
            f"storage: the driver sqlite+{driver} is not supported; use sqlite:///FILE"
        )
    options = dict(parse_qsl(query, keep_blank_values=True))
    for name, value in options.items():
        if name not in _SQLITE_OPTIONS:
            raise InvalidArgumentError(
                f"storage: unsupported SQLite option {format_value(name)}; the options are "
                f"{', '.join(_SQLITE_OPTIONS)}, and a ? in a path is written %3F"
            )
        if not re.fullmatch(_SQLITE_OPTIONS[name], value):
            raise InvalidArgumentError(f"storage: invalid SQLite option {name}={value}")
    if filename.startswith("file:"):
        if options.get("uri", "").lower() not in ("true", "1"):
            raise InvalidArgumentError("storage: a file: URI needs the option ?uri=true")
        filename = re.sub(r"^file:(//(localhost)?(?=/))?", "", filename)
        if filename.startswith("//") or "#" in filename:
            raise InvalidArgumentError("storage: a file: URI cannot have a host or a fragment")
    mode = options.get("mode", "rwc")
    if filename in ("", ":memory:") or mode == "memory":
        return None
    if "\0" in (filename := unquote(filename)):
        raise InvalidArgumentError("storage: a path cannot contain NUL")
    path = Path(filename).expanduser().resolve()
    return SqliteUrl(path, mode, float(options.get("timeout", 30)), "journal_mode" in options)
