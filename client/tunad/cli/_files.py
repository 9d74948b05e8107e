"""Output files."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from tunad.cli._errors import CommandError


@contextlib.contextmanager
def open_replacement(path: Path, encoding: str) -> Iterator[TextIO]:
    """Open a temporary file that atomically replaces `path` if the block succeeds."""
    if path.exists() and not path.is_file():
        with path.open("w", encoding=encoding, newline="") as device:
            yield device
        return
    path = path.resolve()
    if not path.parent.is_dir():
        raise CommandError(f"there is no directory {path.parent}")
    temporary_path = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        with temporary_path.open("x", encoding=encoding, newline="") as file:
            if path.exists():
                temporary_path.chmod(path.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
