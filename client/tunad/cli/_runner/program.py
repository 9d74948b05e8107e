"""One execution of the user's program, in its own session, with its output logged to disk."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from tunad.cli._runner import watchdog

# A result line may carry a megabyte of attributes.
_STDOUT_TAIL_BYTES = 2 << 20
_STDERR_TAIL_BYTES = 4000
_DRAIN_TIMEOUT_SECONDS = 1.0


class Watchdog:
    """The process that terminates the registered programs if this process is killed."""

    def __init__(self, run_id: str, lock_descriptors: Sequence[int]) -> None:
        """The watchdog inherits `lock_descriptors`, so those locks outlast the programs."""
        self.environment = {"TUNAD_RUN_ID": run_id}
        self._environment_entry = f"TUNAD_RUN_ID={run_id}"
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", watchdog.__file__, self._environment_entry],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=() if sys.platform == "win32" else lock_descriptors,
            start_new_session=True,
        )
        self._session_ids: set[int] = set()

    def register(self, session_id: int) -> None:
        self._session_ids.add(session_id)
        self._send_line(f"+{session_id}")

    def unregister(self, session_id: int) -> None:
        self._session_ids.discard(session_id)
        self._send_line(f"-{session_id}")

    def _send_line(self, line: str) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):
            self._process.stdin.write(f"{line}\n".encode())

    def close(self) -> None:
        """Kill the programs that are still registered, and end the watchdog."""
        if session_ids := self._session_ids.copy():
            watchdog.terminate_processes(session_ids, self._environment_entry, 0.0)
        with self._process:
            self._process.kill()


class _OutputLogger(threading.Thread):
    """Copies a pipe to a log file, and keeps the last `tail_bytes` in memory."""

    def __init__(self, pipe: IO[bytes], path: Path, tail_bytes: int, echo: bool) -> None:
        super().__init__(daemon=True)
        self._pipe, self._path, self._tail_bytes, self._echo = pipe, path, tail_bytes, echo
        self._tail = bytearray()
        self.start()

    def run(self) -> None:
        with self._pipe:
            while chunk := self._pipe.read(1 << 16):
                self._tail += chunk
                del self._tail[: -self._tail_bytes]
                # A full disk or a closed terminal must not block the program or lose its result.
                with contextlib.suppress(OSError), self._path.open("ab") as log_file:
                    log_file.write(chunk)
                with contextlib.suppress(OSError):
                    while self._echo and chunk:
                        chunk = chunk[os.write(sys.stderr.fileno(), chunk) :]

    @property
    def tail(self) -> str:
        return bytes(self._tail).decode("utf-8-sig", "replace").strip()


class Program:
    """A started program. `output_directory` holds its params.json, and receives its logs."""

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        working_directory: Path,
        output_directory: Path,
        run_watchdog: Watchdog,
        *,
        echo: bool,
    ) -> None:
        self._watchdog = run_watchdog
        self._environment_entry = f"TUNAD_OUTPUT_DIRECTORY={output_directory}"
        stdout_path, stderr_path = output_directory / "stdout.log", output_directory / "stderr.log"
        stdout_path.touch()
        stderr_path.touch()
        with (output_directory / "params.json").open("rb") as stdin:
            self._process = process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=working_directory,
                env={
                    **environment,
                    **run_watchdog.environment,
                    "TUNAD_OUTPUT_DIRECTORY": str(output_directory),
                    "PWD": str(working_directory),
                },
                start_new_session=True,
            )
        run_watchdog.register(process.pid)
        assert process.stdout and process.stderr
        self.stdout = _OutputLogger(process.stdout, stdout_path, _STDOUT_TAIL_BYTES, echo)
        self.stderr = _OutputLogger(process.stderr, stderr_path, _STDERR_TAIL_BYTES, echo)
        self._wake_event = threading.Event()
        self._reaper = threading.Thread(target=self._reap, daemon=True)
        self._reaper.start()

    def _reap(self) -> None:
        self._process.wait()
        self._wake_event.set()

    def request_stop(self) -> None:
        """Make `wait` terminate the program now. Callable from any thread."""
        self._wake_event.set()

    def wait(self, timeout: float | None) -> int | None:
        """Return the exit status, or None if the program was stopped or exceeded `timeout`."""
        self._wake_event.wait(timeout)
        exit_status = self._process.returncode
        # Descendants can outlive a crashed program, and can hold its pipes open indefinitely.
        is_drained = exit_status is not None and self._drain_output()
        if exit_status != 0 or not is_drained:
            watchdog.terminate_processes([self._process.pid], self._environment_entry)
            self._drain_output()
        self._watchdog.unregister(self._process.pid)
        return exit_status

    def _drain_output(self) -> bool:
        """Return whether the program exited and both pipes closed before the drain timeout."""
        deadline = time.monotonic() + _DRAIN_TIMEOUT_SECONDS
        threads = (self._reaper, self.stdout, self.stderr)
        for thread in threads:
            thread.join(max(0.0, deadline - time.monotonic()))
        return not any(thread.is_alive() for thread in threads)
