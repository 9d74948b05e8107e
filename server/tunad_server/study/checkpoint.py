"""A disposable copy of a study's index in the database, so that a load reads only the newer rows.

A checkpoint is a cache of one revision, and is validated and refreshed as one in memory is. Its
manifest lists chunks by their hashes: those of the pickled index, and those of the observation log,
which later checkpoints share. On any mismatch it is ignored.
"""

import hashlib
import io
import logging
import pickle
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from tunad.v1 import tunad_pb2 as pb
from tunad_server import _core
from tunad_server.domain.constraints import ConstraintSet
from tunad_server.domain.errors import ServiceError, StorageUnavailableError
from tunad_server.domain.search_space import Dimension, Space
from tunad_server.storage import Storage, StudyRow
from tunad_server.study.config import StudyConfig
from tunad_server.study.observation_log import CHUNK_BYTES
from tunad_server.study.trial_index import TrialIndex

log = logging.getLogger(__name__)

# A checkpoint follows this many finished trials, or this fraction of the study if that is more.
MIN_INTERVAL_TRIAL_COUNT = 4096
_INTERVAL_FRACTION = 1 / 32
_MANIFEST_KEY = "manifest"
_HASH_LENGTH = 64
# The packages whose classes an index may contain.
_INDEX_PACKAGES = ("domain", "algorithms", "study")
_STANDARD_GLOBALS = {
    ("array", "array"),
    ("array", "_array_reconstructor"),
    ("collections", "defaultdict"),
}


class _Manifest(NamedTuple):
    fingerprint: str
    writer_id: int
    revision: int
    index_keys: list[str]


def is_checkpoint_due(index: TrialIndex) -> bool:
    new_count = index.finished_count - index.checkpoint_trial_count
    return (
        new_count >= MIN_INTERVAL_TRIAL_COUNT
        and new_count >= index.finished_count * _INTERVAL_FRACTION
        and index.observation_log.is_enabled
        and not index.has_stale_observations
    )


def save_checkpoint(
    storage: Storage, study_id: int, config: StudyConfig, index: TrialIndex, commit: tuple[int, int]
) -> None:
    """Store `index`, which must be exactly that of the writer id and revision in `commit`."""

    def store_chunk(data: bytes) -> str:
        storage.write_checkpoint_chunk(study_id, key := _compute_hash(data), data)
        return key

    observation_log = index.observation_log
    index.checkpoint_trial_count = index.finished_count
    try:
        while len(observation_log.chunks) > 1:
            observation_log.stored_keys.append(store_chunk(observation_log.chunks[0].tobytes()))
            del observation_log.chunks[0]
        writer = _ChunkWriter(store_chunk)
        _IndexPickler(writer, pickle.HIGHEST_PROTOCOL).dump(index)
        writer.store_buffer()
        manifest = to_json(_Manifest(_compute_fingerprint(config), *commit, writer.keys))
        data = _compute_hash(manifest).encode() + manifest
        storage.write_checkpoint_chunk(study_id, _MANIFEST_KEY, data)
        kept_keys = {_MANIFEST_KEY, *writer.keys, *observation_log.stored_keys}
        storage.delete_checkpoint_chunks(study_id, kept_keys)
    except ServiceError as error:
        log.warning("study %r: cannot store a checkpoint: %s", config.message.name, error)
        if not isinstance(error, StorageUnavailableError):
            observation_log.disable()
    except BaseException:
        # A signal handler may have interrupted an update of the log.
        observation_log.disable()
        raise


def load_checkpoint(
    storage: Storage, row: StudyRow, config: StudyConfig, history: _core.History
) -> tuple[TrialIndex, int] | None:
    """Return an index from the history that led to `row`, and its revision, or else None.

    The index takes `history`, which must have no observations. After None, discard `history`.
    """

    def read_chunks(keys: list[str]) -> Iterator[bytes]:
        for key in keys:
            data = storage.read_checkpoint_chunk(row.id, key)
            if data is None or _compute_hash(data) != key:
                raise pickle.UnpicklingError(f"chunk {key} is missing or damaged")
            yield data

    data = storage.read_checkpoint_chunk(row.id, _MANIFEST_KEY) or b""
    if data[:_HASH_LENGTH] != _compute_hash(data[_HASH_LENGTH:]).encode():
        return None
    fields = from_json(data[_HASH_LENGTH:])
    if fields[0] != _compute_fingerprint(config):
        return None
    _, writer_id, revision, index_keys = _Manifest(*fields)
    if revision > row.revision or not storage.descends_from(row, writer_id, revision):
        return None
    try:
        reader = _ChunkReader(b"".join(read_chunks(index_keys)))
        index: TrialIndex = _IndexUnpickler(reader, history, config.constraints).load()
        index.restore_history(read_chunks(index.observation_log.stored_keys))
    except pickle.UnpicklingError as error:
        log.warning("study %r: ignoring its checkpoint: %s", config.message.name, error)
        return None
    return index, revision


def _compute_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _compute_fingerprint(config: StudyConfig) -> str:
    return _compute_hash(repr((_compute_code_hash(), sys.byteorder, config.index_key)).encode())


@cache
def _compute_code_hash() -> str:
    """Any change to the code that builds an index invalidates its checkpoints."""
    file = Path(__file__)
    directories = [file.parent.with_name(package) for package in _INDEX_PACKAGES]
    paths = sorted(path for each in directories for path in each.glob(f"*{file.suffix}"))
    return _compute_hash(b"".join(path.read_bytes() for path in paths))


# An upgrade may replace the files while this process runs.
_compute_code_hash()


class _ChunkWriter:
    def __init__(self, store_chunk: Callable[[bytes], str]) -> None:
        self.keys: list[str] = []
        self._store_chunk = store_chunk
        self._buffer = bytearray()

    def write(self, data: Any) -> None:
        self._buffer += data
        if len(self._buffer) >= CHUNK_BYTES:
            self.store_buffer()

    def store_buffer(self) -> None:
        for start in range(0, len(self._buffer), 2 * CHUNK_BYTES):
            chunk = self._buffer[start : start + 2 * CHUNK_BYTES]
            self.keys.append(self._store_chunk(bytes(chunk)))
        self._buffer.clear()


class _ChunkReader(io.BytesIO):
    def read(self, size: int | None = -1, /) -> bytes:
        """Unpickling holds the GIL. Python code, run for each frame, lets other threads take it."""
        return super().read(size)


def _get_shared_object(name: str) -> Any:
    raise NotImplementedError("_IndexUnpickler replaces this function")


def _parse_dimension(serialized: bytes) -> Dimension:
    return Dimension.from_message(pb.Param.FromString(serialized))


def _build_space(*dimensions: Dimension) -> Space:
    return Space.from_dimensions(dimensions)


class _IndexPickler(pickle.Pickler):
    dispatch_table = {  # noqa: RUF012
        _core.History: lambda _: (_get_shared_object, ("history",)),
        ConstraintSet: lambda _: (_get_shared_object, ("constraints",)),
        Dimension: lambda each: (_parse_dimension, (each.message.SerializeToString(),)),
        Space: lambda each: (_build_space, each.dimensions),
    }


class _IndexUnpickler(pickle.Unpickler):
    """Constructs only the index's own classes, so that a database cannot make it run other code."""

    def __init__(
        self, file: io.BytesIO, history: _core.History, constraints: ConstraintSet
    ) -> None:
        super().__init__(file)
        self._functions: dict[str, Callable[..., Any]] = {
            "_get_shared_object": {"history": history, "constraints": constraints}.__getitem__,
            "_parse_dimension": _parse_dimension,
            "_build_space": _build_space,
        }

    def find_class(self, module_name: str, name: str, /) -> Any:
        if module_name == __name__ and name in self._functions:
            return self._functions[name]
        if (module_name, name) in _STANDARD_GLOBALS:
            return super().find_class(module_name, name)
        prefixes = tuple(f"tunad_server.{package}." for package in _INDEX_PACKAGES)
        value = getattr(sys.modules.get(module_name), name, None)
        if isinstance(value, type) and value.__module__.startswith(prefixes):
            return value
        raise pickle.UnpicklingError(f"{module_name}.{name} is not a class of an index")
