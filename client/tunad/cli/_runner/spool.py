"""Results on disk, from before they are sent until the service acknowledges them.

Each entry is a self-contained `Result` in proto3 JSON. Tell is idempotent, so an entry that is sent
twice, or by two runs, is stored once.

TRIAL.result       a finished evaluation; any run sends it
TRIAL.RUN.running  a retry request for a trial in progress; sent only after that run has died
RUN.lock           locked while that run is alive
"""

from __future__ import annotations

import os
import socket
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

from google.protobuf import json_format

from tunad.cli._runner.locks import try_lock
from tunad.cli._terminal import print_stderr
from tunad.v1 import tunad_pb2 as pb


class Spool:
    def __init__(self, root: Path, study: pb.Study, run_id: str) -> None:
        """`root` is shared by all studies of one name."""
        self.directory = root / f"{study.id}-{study.create_time}"
        root.mkdir(0o700, exist_ok=True)
        self.directory.mkdir(0o700, exist_ok=True)
        # Some network file systems do not share locks between hosts.
        self._host_key = f"{zlib.crc32(socket.gethostname().encode()):08x}"
        self._owner = f"{self._host_key}-{run_id}"
        self._lock_path = self.directory / f"{self._owner}.lock"
        self._lock_descriptor = try_lock(self._lock_path)

    def close(self) -> None:
        if self._lock_descriptor is not None:
            os.close(self._lock_descriptor)
        self._lock_path.unlink(missing_ok=True)

    def write_running(self, retry_request: pb.Result) -> None:
        _write_entry(self._get_running_path(retry_request), retry_request, sync=False)

    def write_result(self, result: pb.Result) -> Path:
        path = self.directory / f"{_get_trial_key(result)}.result"
        try:
            _write_entry(path, result, sync=True)
        except OSError as error:
            # The result must still be sent.
            print_stderr(f"warning: cannot write the result to {path}: {error.strerror}")
        self._get_running_path(result).unlink(missing_ok=True)
        return path

    def _get_running_path(self, result: pb.Result) -> Path:
        return self.directory / f"{_get_trial_key(result)}.{self._owner}.running"

    def count_results(self) -> int:
        return sum(1 for _ in self.directory.glob("*.result"))

    def find_other_study_results(self) -> list[Path]:
        """Return the results of same-named studies: deleted ones, or those on another server."""
        paths = self.directory.parent.glob("*/*.result")
        return [path for path in paths if path.parent != self.directory]

    def read_pending(self) -> Iterator[tuple[Path, pb.Result]]:
        """Yield the entries that other runs left. The caller deletes each one that it sends."""
        result_paths = sorted(self.directory.glob("*.result"))
        finished_keys = {path.stem for path in result_paths}
        abandoned_paths = []
        for path in sorted(self.directory.glob(f"*.{self._host_key}-*.running")):
            trial_key, owner, _ = path.name.split(".")
            if trial_key in finished_keys:
                path.unlink(missing_ok=True)
            elif self._is_run_dead(owner):
                abandoned_paths.append(path)
        for path in (*result_paths, *abandoned_paths):
            try:
                yield path, json_format.Parse(path.read_bytes(), pb.Result())
            except FileNotFoundError:
                continue
            except (json_format.ParseError, UnicodeDecodeError) as error:
                print_stderr(f"warning: skipped the corrupt spool entry {path}: {error}")
                path.rename(path.with_suffix(".corrupt"))

    def _is_run_dead(self, owner: str) -> bool:
        lock_path = self.directory / f"{owner}.lock"
        if (descriptor := try_lock(lock_path)) is None:
            return False
        os.close(descriptor)
        lock_path.unlink(missing_ok=True)
        return True


def _get_trial_key(result: pb.Result) -> str:
    return f"{result.trial_id}-{result.trial_start_time}"


def _write_entry(path: Path, result: pb.Result, *, sync: bool) -> None:
    temporary_path = path.with_suffix(".partial")
    with open(os.open(temporary_path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(json_format.MessageToJson(result, indent=None).encode())
        file.flush()
        if sync:
            os.fsync(file.fileno())
    temporary_path.replace(path)
    if sync and sys.platform != "win32":
        descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
