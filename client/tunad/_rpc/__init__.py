"""Connections to the service, remote or embedded, and the worker's side of the protocol."""

from __future__ import annotations

import os
from typing import Any

from tunad._optuna_loader import is_optuna_instance
from tunad._rpc.connection import Connection
from tunad._rpc.embedded import EmbeddedConnection, connect_embedded
from tunad._rpc.errors import build_error, get_reason

__all__ = ["Connection", "build_error", "connect", "get_reason"]


def connect(storage: Any = None, *, token: str | None = None) -> Connection:
    """Return the connection for a URL, a storage object or None (TUNAD_URL, else in memory).

    Connections to one URL are shared within a process. They are safe to use from any thread, to
    pickle, and to use after a fork.
    """
    if isinstance(storage, Connection):
        return storage
    # A study is accepted in place of its storage.
    storage = getattr(storage, "_storage", storage)
    if isinstance(connection := getattr(storage, "connection", None), Connection):
        return connection
    if is_optuna_instance(storage, "storages", "RDBStorage"):
        storage = storage.url
    if storage is None:
        storage = os.environ.get("TUNAD_URL", "").strip() or None
    if storage is None:
        return EmbeddedConnection(None)
    if not isinstance(storage, str):
        raise TypeError(
            f"storage must be a URL or one of tunad.storages' classes, not {type(storage).__name__}"
        )
    url = storage.strip()
    if "://" not in url:
        raise ValueError(
            "storage must be a URL such as tunad://HOST:PORT, sqlite:///FILE or "
            "postgresql://USER@HOST/DATABASE"
        )
    if url.lower().startswith(("tunad://", "tunads://")):
        # Importing gRPC takes longer than importing all the rest.
        from tunad._rpc.remote import connect_remote

        return connect_remote(url, token)
    return connect_embedded(url)
