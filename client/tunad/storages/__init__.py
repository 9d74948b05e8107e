"""Values for a `storage` argument, for when a URL is not sufficient."""

from tunad.storages._handles import BaseStorage, InMemoryStorage, RDBStorage, Server
from tunad.storages.journal import JournalFileBackend as JournalFileStorage
from tunad.storages.journal import JournalFileOpenLock, JournalFileSymlinkLock, JournalStorage

__all__ = [
    "BaseStorage",
    "InMemoryStorage",
    "JournalFileOpenLock",
    "JournalFileStorage",
    "JournalFileSymlinkLock",
    "JournalStorage",
    "RDBStorage",
    "Server",
]
