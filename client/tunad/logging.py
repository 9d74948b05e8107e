"""The client's log: the `tunad` logger, which by default writes INFO and above to stderr."""

from __future__ import annotations

import logging
import sys
from logging import CRITICAL, DEBUG, ERROR, FATAL, INFO, WARN, WARNING

__all__ = [
    "CRITICAL",
    "DEBUG",
    "ERROR",
    "FATAL",
    "INFO",
    "WARN",
    "WARNING",
    "disable_default_handler",
    "disable_propagation",
    "enable_default_handler",
    "enable_propagation",
    "get_logger",
    "get_verbosity",
    "set_verbosity",
]


class _StderrHandler(logging.Handler):
    """Writes to the current `sys.stderr`, above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            line = self.format(record)
            if tqdm := sys.modules.get("tqdm"):
                tqdm.tqdm.write(line, file=sys.stderr)
            else:
                sys.stderr.write(line + "\n")
        except Exception:
            self.handleError(record)


_handler = _StderrHandler()
_handler.setFormatter(logging.Formatter("[%(levelname).1s %(asctime)s] %(message)s"))
_package_logger = logging.getLogger("tunad")
_package_logger.addHandler(_handler)
_package_logger.propagate = False
if _package_logger.level == logging.NOTSET:
    _package_logger.setLevel(INFO)


def get_logger(name: str) -> logging.Logger:
    """Return the logger. "optuna" selects tunad's, so that scripts' handlers get its records."""
    return _package_logger if name == "optuna" else logging.getLogger(name)


def get_verbosity() -> int:
    return _package_logger.getEffectiveLevel()


def set_verbosity(verbosity: int) -> None:
    _package_logger.setLevel(verbosity)


def disable_default_handler() -> None:
    _package_logger.removeHandler(_handler)


def enable_default_handler() -> None:
    _package_logger.addHandler(_handler)


def disable_propagation() -> None:
    _package_logger.propagate = False


def enable_propagation() -> None:
    """Propagate records to Python's root logger as well."""
    _package_logger.propagate = True
