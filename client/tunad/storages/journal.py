"""Optuna's journal storage API. The file is a tunad SQLite database, not a log."""

from __future__ import annotations

import os
import shlex

from tunad._rpc import connect
from tunad.exceptions import StorageInternalError
from tunad.storages._handles import BaseStorage

__all__ = ["JournalFileBackend", "JournalFileOpenLock", "JournalFileSymlinkLock", "JournalStorage"]


class JournalFileOpenLock:
    """Accepted as a `lock_obj`. SQLite locks the file itself, so no lock file is created."""

    def __init__(self, filepath: str | os.PathLike[str], grace_period: int | None = 30) -> None:
        self.grace_period = grace_period


class JournalFileSymlinkLock(JournalFileOpenLock):
    """Accepted as a `lock_obj`, like `JournalFileOpenLock`."""


class JournalFileBackend:
    """The path of the file that a `JournalStorage` opens or creates."""

    def __init__(self, file_path: str | os.PathLike[str], lock_obj: object = None) -> None:
        self.file_path = os.path.abspath(file_path)


class JournalStorage(BaseStorage):
    """Studies in a file that several processes may share."""

    def __init__(self, log_storage: JournalFileBackend) -> None:
        if not isinstance(log_storage, JournalFileBackend):
            raise TypeError(
                "log_storage must be a tunad.storages.journal.JournalFileBackend, "
                f"not {log_storage!r:.80}"
            )
        path = log_storage.file_path
        try:
            self.connection = connect("sqlite:///" + path.replace("%", "%25").replace("?", "%3F"))
        except (ValueError, StorageInternalError):
            if not _is_optuna_journal(path):
                raise
            raise ValueError(
                f"{path} is an Optuna journal, which tunad does not write to. Copy its studies "
                f"with `tunad import --from {shlex.quote(path)} --server sqlite:///NEW_FILE`, and "
                "pass NEW_FILE to JournalFileBackend."
            ) from None


def _is_optuna_journal(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return b'"op_code"' in file.read(512)
