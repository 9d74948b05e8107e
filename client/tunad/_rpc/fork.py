"""Keeps gRPC usable in both processes after a fork.

A child inherits a consistent gRPC state only if no call is in progress during the fork. It must
then open its own channels, and never touch its parent's.
"""

from __future__ import annotations

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time

from tunad._rpc.stream import close_all_streams

#: A thread holds this while it adds itself to `calling_threads`. A fork holds it throughout.
fork_lock = threading.RLock()
#: The ids of the threads that are inside gRPC.
calling_threads: set[int] = set()


def _drain_calls_before_fork() -> None:
    fork_lock.acquire()
    while calling_threads - {threading.get_ident()}:
        time.sleep(0.001)
    close_all_streams()


def _resume_in_child() -> None:
    fork_lock.release()
    # After a `preexec_fn`, `subprocess` closes the descriptors of the threads that gRPC has just
    # restarted, and one may abort before `exec`. With `sleep(SIGABRT)` as the handler, an abort is
    # delayed by six seconds, and `exec` ends that thread first. Other children keep their handler;
    # Python's fork hooks identify this kind of child only by the calling module.
    caller = sys._getframe().f_back
    if caller and caller.f_globals is vars(subprocess):
        _libc.signal(signal.SIGABRT, _libc.sleep)


if hasattr(os, "register_at_fork"):
    _libc = ctypes.CDLL(None)
    os.register_at_fork(
        before=_drain_calls_before_fork,
        after_in_parent=fork_lock.release,
        after_in_child=_resume_in_child,
    )
