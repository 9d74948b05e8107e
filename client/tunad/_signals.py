"""Critical sections, in which Python signal handlers are deferred.

Python runs a signal handler on the main thread between any two bytecodes. An exception from one
(KeyboardInterrupt, `sys.exit`, a timeout) can leave a lock held inside gRPC or a database driver,
or drop an evaluated result. `pthread_sigmask` cannot prevent that: another thread would receive
the signal, and the handler would still run here. So each handler is wrapped instead.

The entry points are functions because a `with` statement has unprotected bytecodes at both ends.
"""

from __future__ import annotations

# `signal.getsignal` converts its result to an enum, which is too slow to do on every trial.
import _signal  # type: ignore[import-not-found]
import _thread
import contextlib
import functools
import os
import signal
import threading
import time
from collections.abc import Callable
from itertools import compress
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")

# An RPC that hangs must not make the process unresponsive to signals.
_MAX_DEFERRAL_SECONDS = 1.0
_SIGNAL_NUMBERS: list[int] = sorted(map(int, signal.valid_signals()))


class _State:
    """Only the main thread writes this, except for `has_watchdog`."""

    def __init__(self) -> None:
        self.main_thread_id = threading.main_thread().ident
        #: Whether a `run_critical` call is on the stack, and will restore the handlers.
        self.is_wrapping = False
        self.is_critical = False
        #: The deferred handler calls by signal number. As in POSIX, duplicates are merged.
        self.pending: dict[int, Callable[[], object]] = {}
        #: When the oldest pending call must run, even inside a critical section.
        self.deadline = 0.0
        self.has_watchdog = False
        #: The handler of each of `_SIGNAL_NUMBERS` after the last wrapping.
        self.handlers: list[Any] = []


_state = _State()


class _DeferringHandler:
    def __init__(self, handler: Callable[[int, FrameType | None], object]) -> None:
        self.handler = handler

    def __call__(self, number: int, frame: FrameType | None) -> None:
        state, now = _state, time.monotonic()
        if not state.pending:
            state.deadline = now + _MAX_DEFERRAL_SECONDS
        if not state.is_critical or now >= state.deadline:
            state.pending.pop(number, None)
            self.handler(number, frame)
            return
        state.pending[number] = functools.partial(self.handler, number, frame)
        if not state.has_watchdog:
            state.has_watchdog = True
            # `threading` takes locks that the interrupted code may hold. No thread can start
            # during interpreter shutdown.
            with contextlib.suppress(RuntimeError):
                _thread.start_new_thread(_raise_overdue_signals, (state,))


def run_critical(function: Callable[..., T], *args: Any) -> T:
    """Return `function(*args)`, and defer signal handlers until it ends. Calls may be nested."""
    state = _state
    if state.is_critical or _thread.get_ident() != state.main_thread_id:
        return function(*args)
    was_wrapping = state.is_wrapping
    try:
        state.is_critical = state.is_wrapping = True
        _wrap_handlers()
        return function(*args)
    finally:
        try:
            if not was_wrapping:
                state.is_wrapping = False
                _unwrap_handlers()
        finally:
            state.is_critical = False
            if state.pending:
                _run_pending_handlers()


def run_interruptible(function: Callable[..., T], *args: Any) -> T:
    """Return `function(*args)`, and suspend the enclosing critical section while it runs."""
    state = _state
    if not state.is_critical or _thread.get_ident() != state.main_thread_id:
        return function(*args)
    try:
        state.is_critical = False
        if state.pending:
            _run_pending_handlers()
        return function(*args)
    finally:
        state.is_critical = True
        try:
            _wrap_handlers()
        except BaseException as error:
            # A handler that `function` installed ran before it was wrapped. Keep the return value.
            state.pending[0] = functools.partial(_raise, error)


def has_pending_signals() -> bool:
    return bool(_state.pending)


def handle_pending_signals() -> None:
    """Run the deferred handlers now, at a safe point of a critical section."""
    run_interruptible(lambda: None)


def _wrap_handlers() -> None:
    handlers = list(map(_signal.getsignal, _SIGNAL_NUMBERS))
    if handlers == _state.handlers:
        return
    for index in compress(range(len(handlers)), map(callable, handlers)):
        if type(handlers[index]) is not _DeferringHandler:
            handlers[index] = _DeferringHandler(handlers[index])
            _signal.signal(_SIGNAL_NUMBERS[index], handlers[index])
    _state.handlers = handlers


def _unwrap_handlers() -> None:
    for number in compress(_SIGNAL_NUMBERS, map(callable, _state.handlers)):
        if type(wrapper := _signal.getsignal(number)) is _DeferringHandler:
            _signal.signal(number, wrapper.handler)


def _run_pending_handlers() -> None:
    """Run them in order of arrival. An exception from one does not skip the others."""
    try:
        for number in list(_state.pending)[:1]:
            if call_handler := _state.pending.pop(number, None):
                call_handler()
    finally:
        if _state.pending:
            _run_pending_handlers()


def _raise(error: BaseException) -> None:
    raise error


def _raise_overdue_signals(state: _State) -> None:
    """The watchdog thread: raise each signal again that is still pending at the deadline."""
    while state.has_watchdog:
        time.sleep(_MAX_DEFERRAL_SECONDS / 10)
        if time.monotonic() >= state.deadline:
            for number in list(state.pending):
                if number and number in state.pending:
                    _thread.interrupt_main(number)  # type: ignore[arg-type]
        state.has_watchdog = bool(state.pending)


def _reset_after_fork() -> None:
    _state.pending.clear()
    _state.has_watchdog = False
    if _state.main_thread_id != _thread.get_ident():
        _state.main_thread_id = _thread.get_ident()
        _state.is_critical = _state.is_wrapping = False


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)
