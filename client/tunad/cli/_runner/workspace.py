"""The directories of a run.

ROOT/STUDY/spool/          see spool.py
ROOT/STUDY/NUMBER/         a trial's output directory: params.json, stdout.log, stderr.log
ROOT/STUDY/NUMBER/work/    its working directory, if it has a private one
"""

from __future__ import annotations

import contextlib
import itertools
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from tunad.cli._runner.locks import try_lock
from tunad.cli._runner.working_directory import Fingerprint, WorkingDirectory
from tunad.cli._terminal import print_stderr

DEFAULT_ROOT_NAME = "tunad-output"
_MAX_DIRECTORY_NAME_LENGTH = 60


class Workspace:
    def __init__(self, root: Path | None, study_name: str, database_path: str | None) -> None:
        """`database_path` is the SQLite file that this process has open, if any."""
        self.launch_directory = Path.cwd()
        self._root = (root or self._get_default_root()).resolve()
        directory_name = re.sub(r"^\.|[^\w.-]", "_", study_name)[:_MAX_DIRECTORY_NAME_LENGTH]
        self.study_directory = self._root / directory_name
        is_new = not self._root.exists()
        self.study_directory.mkdir(parents=True, exist_ok=True)
        if is_new:
            (self._root / ".gitignore").write_text("*\n")
        self._skipped_paths = {
            str(self._root),
            str(self.study_directory),
            str(self.launch_directory / DEFAULT_ROOT_NAME),
        }
        if database_path:
            # Closing any descriptor of a file releases this process's POSIX locks on it.
            suffixes = ("", "-wal", "-shm", "-journal")
            self._skipped_paths |= {os.path.realpath(database_path) + suffix for suffix in suffixes}
        self._written_paths: set[str] = set()
        self._first_fingerprints: dict[str, Fingerprint] = {}
        self._has_warned = False
        self.lock_descriptors: list[int] = []

    def _get_default_root(self) -> Path:
        if os.access(self.launch_directory, os.W_OK):
            return self.launch_directory / DEFAULT_ROOT_NAME
        state_home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
        return Path(state_home, DEFAULT_ROOT_NAME)

    def try_lock_launch_directory(self) -> bool:
        """Return whether no other run executes programs in the launch directory."""
        # The lock on a file extends to other hosts; the one on the directory, to other roots.
        paths = [self._root / ".launch-directory.lock"]
        if sys.platform != "win32":
            paths.append(self.launch_directory)
        for path in paths:
            if (descriptor := try_lock(path)) is None:
                self.close()
                return False
            self.lock_descriptors.append(descriptor)
        return True

    def close(self) -> None:
        while self.lock_descriptors:
            os.close(self.lock_descriptors.pop())

    def create_output_directory(self, trial_number: int) -> Path:
        """A number recurs after a restore or in a re-created study, and then gets a suffix."""
        for suffix in itertools.chain([""], map("-{}".format, itertools.count(2))):
            with contextlib.suppress(FileExistsError):
                (path := self.study_directory / f"{trial_number}{suffix}").mkdir(parents=True)
                break
        return path

    def create_working_directory(self, output_directory: Path) -> WorkingDirectory:
        directory = WorkingDirectory(
            output_directory / "work",
            self.launch_directory,
            self._skipped_paths,
            self._written_paths.copy(),
            self._first_fingerprints,
        )
        if (paths := directory.oversize_directories) and not self._has_warned:
            self._has_warned = True
            others = f" and {len(paths) - 1} more" if paths[1:] else ""
            print_stderr(f"too large to copy, so trials share it for input: {paths[0]}{others}")
        return directory

    def add_written_paths(self, paths: Iterable[str]) -> None:
        """Copy these files into later working directories, instead of linking them."""
        self._written_paths.update(paths)
