"""A benchmark case and its measurements."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

SPAWN_CONTEXT = multiprocessing.get_context("spawn")


class Measurement(NamedTuple):
    """A call that returns a cost, or a dict of costs from which `key` selects one."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    key: str | None = None

    def run(self) -> Any:
        # A new process, so that no measurement inherits another's heap or caches.
        with ProcessPoolExecutor(1, SPAWN_CONTEXT) as pool:
            return pool.submit(self.function, *self.arguments).result()


def bind_call(function: Callable[..., Any], *arguments: Any, key: str | None = None) -> Measurement:
    return Measurement(function, arguments, key)


class Case(NamedTuple):
    """One row of a table. Its ratio is the baseline's cost divided by tunad's."""

    name: str
    tunad: Measurement
    baseline_name: str = ""
    baseline: Measurement | None = None
    unit: str = "s"
