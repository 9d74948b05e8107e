"""Storage handles for a server, a database and process memory."""

from __future__ import annotations

import os
from typing import Any

from tunad._rpc import Connection, connect


class BaseStorage:
    """A handle on a storage. Unlike Optuna's class, it is not an interface to implement."""

    connection: Connection

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.connection.address}>"


class Server(BaseStorage):
    """A tunad server. Options default to TUNAD_TOKEN, TUNAD_CA_FILE and TUNAD_RETRY_SECONDS."""

    def __init__(
        self,
        url: str,
        *,
        token: str | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        retry_seconds: float | None = None,
    ) -> None:
        from tunad._rpc.remote import connect_remote

        if retry_seconds is not None and not retry_seconds >= 0:
            raise ValueError(f"retry_seconds must be 0 or more, not {retry_seconds}")
        path = None if ca_file is None else os.path.abspath(ca_file)
        self.connection = connect_remote(url, token, path, retry_seconds)


class InMemoryStorage(BaseStorage):
    """Studies in this process's memory, regardless of TUNAD_URL."""

    def __init__(self) -> None:
        self.connection = connect("sqlite://")


class RDBStorage(BaseStorage):
    """Equivalent to passing `url`. Optuna's other options raise ValueError."""

    def __init__(
        self,
        url: str,
        engine_kwargs: dict[str, Any] | None = None,
        skip_compatibility_check: bool = False,
        *,
        heartbeat_interval: int | None = None,
        grace_period: int | None = None,
        heartbeat_stale_trial_callback: Any = None,
        failed_trial_callback: Any = None,
        skip_table_creation: bool = False,
    ) -> None:
        leases = "optimize always holds a lease, whose duration is TUNAD_LEASE_SECONDS"
        retries = "a lost trial is always retried once"
        schema = "the schema is always checked and migrated"
        for name, value, reason in (
            ("engine_kwargs", engine_kwargs, "put the driver's options in the URL's query"),
            ("skip_compatibility_check", skip_compatibility_check, schema),
            ("heartbeat_interval", heartbeat_interval, leases),
            ("grace_period", grace_period, leases),
            ("heartbeat_stale_trial_callback", heartbeat_stale_trial_callback, retries),
            ("failed_trial_callback", failed_trial_callback, retries),
            ("skip_table_creation", skip_table_creation, schema),
        ):
            if value:
                raise ValueError(f"tunad's RDBStorage has no {name}: {reason}")
        self.url = url
        self.connection = connect(url)
