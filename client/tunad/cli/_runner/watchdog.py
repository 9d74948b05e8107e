"""Terminates process trees, also after `tunad run` itself was killed.

Run as a script, this module is the watchdog process. It reads "+ID" and "-ID" lines that add and
remove session ids, and terminates the remaining sessions when its standard input closes. It imports
only the standard library, so that it starts in milliseconds.
"""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import time
from collections.abc import Collection

#: Seconds between SIGTERM and SIGKILL.
GRACE_SECONDS = 3.0
_POLL_SECONDS = 0.02


def terminate_processes(
    session_ids: Collection[int], environment_entry: str, grace_seconds: float = GRACE_SECONDS
) -> None:
    """Send SIGTERM, then SIGKILL, to the sessions and to processes with `environment_entry`.

    `environment_entry` is "NAME=VALUE". It identifies descendants that left their session, as MPI
    launchers and daemons do.
    """
    if sys.platform == "win32":
        for session_id in session_ids:
            os.system(f"taskkill /F /T /PID {session_id} >NUL 2>&1")
        return
    deadline = time.monotonic() + grace_seconds
    targets = _find_targets(session_ids, environment_entry)
    _send_signal(targets, signal.SIGTERM)
    while targets and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        targets = _find_targets(session_ids, environment_entry)
    killed: set[int] = set()
    # A process can fork between the scan and the signal.
    while targets := targets - killed:
        _send_signal(targets, signal.SIGKILL)
        killed |= targets
        targets = _find_targets(session_ids, environment_entry)


def _find_targets(session_ids: Collection[int], environment_entry: str) -> set[int]:
    """Return live process ids on Linux, and negated process group ids elsewhere."""
    if sys.platform != "linux":
        return _send_signal({-session_id for session_id in session_ids}, 0)
    entry, targets = os.fsencode(environment_entry), set()
    for name in filter(str.isdecimal, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            # See proc_pid_stat(5). The command name, in parentheses, may contain spaces.
            state, _, _, session_id = _read_proc_file(name, "stat").rpartition(b")")[2].split()[:4]
            if state != b"Z" and (
                int(session_id) in session_ids
                or entry in _read_proc_file(name, "environ").split(b"\0")
            ):
                targets.add(int(name))
    return targets


def _read_proc_file(process_id: str, name: str) -> bytes:
    with open(f"/proc/{process_id}/{name}", "rb") as file:
        return file.read()


def _send_signal(targets: set[int], signal_number: int) -> set[int]:
    """Return the targets that exist."""
    signalled = set()
    for target in targets:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(target, signal_number)
            signalled.add(target)
    return signalled


def main(environment_entry: str) -> None:
    # A batch system signals every process of a job, and this one must outlive the others.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    session_ids: set[int] = set()
    for line in sys.stdin:
        (session_ids.add if line[0] == "+" else session_ids.discard)(int(line[1:]))
    terminate_processes(session_ids, environment_entry)


if __name__ == "__main__":
    main(sys.argv[1])
