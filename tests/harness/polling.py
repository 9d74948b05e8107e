"""Polling for a condition that another process or thread makes true."""

import time


def wait_until(condition, timeout=60):
    """Return the first true value of `condition()`. `timeout` only turns a hang into a failure."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"condition is still false after {timeout} s"
        time.sleep(0.05)
    return value
