"""A private working directory for a trial: a replica of the directory where `run` was started.

A symbolic link would let a write reach the original, and so reach concurrent trials. Files are
therefore copied, breadth first, within the limits below. The rest is linked. A linked file, and a
directory that is linked for its size, are checked for modification afterwards.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

_MAX_COPIED_FILE_BYTES = 64 << 20
_MAX_COPIED_BYTES = 256 << 20
_MAX_REPLICATED_ENTRIES = 2000
# A file that changed this recently may be another process's log. As a link, its next change would
# be attributed to the trial.
_ACTIVE_FILE_SECONDS = 60.0
# A directory with one of these files is a Python or conda environment, or a build cache.
_TOOL_DIRECTORY_MARKERS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
_VERSION_CONTROL_DIRECTORIES = (".git", ".hg", ".svn", ".jj", ".dvc")

Fingerprint = tuple[int, int] | None


class _Subdirectory(NamedTuple):
    source: str
    target: Path
    #: Truncated after the first entry beyond the limit.
    entries: list[os.DirEntry[str]]


class WorkingDirectory:
    def __init__(
        self,
        path: Path,
        launch_directory: Path,
        skipped_paths: Collection[str],
        written_paths: Collection[str],
        first_fingerprints: dict[str, Fingerprint],
    ) -> None:
        """Create `path`. `written_paths` are copied regardless of the limits.

        All trials of a run share `first_fingerprints`, the state of each oversize directory when
        it was first linked. A concurrent trial may have added a file to it before this one began.
        """
        self._first_fingerprints = first_fingerprints
        self.path, self._launch_directory = path, launch_directory
        self._skipped_paths, self._written_paths = skipped_paths, written_paths
        self._remaining_bytes = _MAX_COPIED_BYTES
        self._remaining_entry_count = _MAX_REPLICATED_ENTRIES
        self._directories: list[Path] = []
        self._links: list[Path] = []
        self._copies: dict[Path, Fingerprint] = {}
        self._shared_paths: dict[str, Fingerprint] = {}
        #: The directories that are linked because they exceed the limits.
        self.oversize_directories: list[str] = []
        level = self._replicate_directory(list(os.scandir(launch_directory)), path)
        while level:
            level = self._replicate_level(level)

    def _replicate_level(self, level: list[_Subdirectory]) -> list[_Subdirectory]:
        """Replicate directories of one depth, and return those of the next."""
        next_level = []
        # Smallest first, so that a data set cannot displace a solver's case directory.
        for source, target, entries in sorted(level, key=lambda each: len(each.entries)):
            if len(entries) <= self._remaining_entry_count:
                next_level += self._replicate_directory(entries, target)
            elif any(source in (path, os.path.dirname(path)) for path in self._written_paths):
                # It does not use up the limit, so other directories are replicated as before.
                remaining_count = self._remaining_entry_count
                next_level += self._replicate_directory(list(os.scandir(source)), target)
                self._remaining_entry_count = remaining_count
            else:
                self._create_link(source, target)
                self.oversize_directories.append(source)
                fingerprint = self._first_fingerprints.setdefault(source, _get_fingerprint(source))
                self._shared_paths[source] = fingerprint
                for path in (entry.path for entry in entries):
                    if path not in self._skipped_paths:
                        self._shared_paths[path] = _get_fingerprint(path)
        return next_level

    def _replicate_directory(
        self, entries: list[os.DirEntry[str]], target: Path
    ) -> list[_Subdirectory]:
        """Return the subdirectories that are yet to be replicated."""
        target.mkdir()
        self._directories.append(target)
        subdirectories = []
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.path in self._skipped_paths:
                continue
            self._remaining_entry_count -= 1
            entry_target = target / entry.name
            # The entry may be unreadable, or deleted since it was listed.
            with contextlib.suppress(FileNotFoundError, PermissionError):
                if entry.is_symlink():
                    self._replicate_link(entry, entry_target)
                elif not entry.is_dir():
                    self._replicate_file(entry, entry_target)
                elif _is_input_only(entry):
                    self._create_link(entry.path, entry_target)
                else:
                    with os.scandir(entry.path) as iterator:
                        children = list(itertools.islice(iterator, _MAX_REPLICATED_ENTRIES + 1))
                    subdirectories.append(_Subdirectory(entry.path, entry_target, children))
        return subdirectories

    def _replicate_link(self, entry: os.DirEntry[str], target: Path) -> None:
        destination = Path(entry.path).resolve()
        if destination.is_relative_to(self._launch_directory):
            destination = self.path / destination.relative_to(self._launch_directory)
        self._create_link(str(destination), target)

    def _replicate_file(self, entry: os.DirEntry[str], target: Path) -> None:
        status = entry.stat()
        size = status.st_size
        is_small = self._remaining_entry_count >= 0 and size <= _MAX_COPIED_FILE_BYTES
        is_active = time.time() - status.st_mtime < _ACTIVE_FILE_SECONDS
        is_within_limits = (is_small or is_active) and size <= self._remaining_bytes
        if entry.is_file() and (is_within_limits or entry.path in self._written_paths):
            shutil.copy2(entry.path, target)
            self._remaining_bytes -= size if is_within_limits else 0
            self._copies[target] = _get_fingerprint(target)
            return
        self._create_link(entry.path, target)
        if entry.is_file():
            self._shared_paths[entry.path] = _get_fingerprint(entry.path)

    def _create_link(self, destination: str, target: Path) -> None:
        target.symlink_to(destination)
        self._links.append(target)

    def find_modified_shared_files(self) -> list[str]:
        """Return the linked files and directories that changed since this directory was created."""
        return [
            path
            for path, fingerprint in self._shared_paths.items()
            if _get_fingerprint(path) != fingerprint
        ]

    def remove_unchanged_inputs(self) -> None:
        """Leave only the files that the program created or modified."""
        for path, fingerprint in self._copies.items():
            if _get_fingerprint(path) == fingerprint:
                with contextlib.suppress(OSError):
                    path.unlink()
        for path in filter(Path.is_symlink, self._links):
            with contextlib.suppress(OSError):
                path.unlink()
        for path in reversed(self._directories):
            with contextlib.suppress(OSError):
                path.rmdir()


def resolve_parent_paths(command: list[str], launch_directory: Path) -> list[str]:
    """Make absolute each argument or --option=value that starts with "..", which no replica has."""
    resolved = []
    for argument in command:
        option, separator, value = argument.partition("=")
        prefix, path = (option + separator, value) if value.startswith("..") else ("", argument)
        first_components = Path(path).parts[:2]
        is_parent_path = first_components[:1] == ("..",) and os.path.exists(
            launch_directory.joinpath(*first_components)
        )
        resolved.append(
            prefix + os.path.join(launch_directory, path) if is_parent_path else argument
        )
    return resolved


def _is_input_only(directory: os.DirEntry[str]) -> bool:
    """Return whether a program cannot, or is not expected to, write its files there."""
    return (
        directory.name in _VERSION_CONTROL_DIRECTORIES
        # These hold the user's settings and credentials.
        or (directory.name.startswith(".") and Path(directory).parent == Path.home())
        or not os.access(directory, os.R_OK | os.W_OK)
        or any(os.path.exists(os.path.join(directory, name)) for name in _TOOL_DIRECTORY_MARKERS)
    )


def _get_fingerprint(path: str | Path) -> Fingerprint:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
