"""Arguments that subcommands share, and their `type=` parsers."""

from __future__ import annotations

import argparse
import math
import os
import re
from typing import Any

from tunad._formats import strict_json
from tunad._formats.numbers import parse_canonical_number, parse_number

DEFAULT_SERVER = "tunad://127.0.0.1:13100"

_DECIMAL_MARKS = {"point": ".", "comma": ","}
_SECONDS_PER_UNIT = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}


def create_parser(
    command: str, description: str | None, *, study: bool = False, json_help: str | None = None
) -> argparse.ArgumentParser:
    """Add --server, a STUDY argument if `study` is set, and --json if `json_help` is set."""
    parser = argparse.ArgumentParser(
        prog=f"tunad {command}",
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    if study:
        parser.add_argument("study", metavar="STUDY", help="the study's name")
    parser.add_argument(
        "--server",
        metavar="URL",
        type=_parse_server_url,
        default=os.environ.get("TUNAD_URL", "").strip() or DEFAULT_SERVER,
        help=f"a server, or a database to open directly (TUNAD_URL; default {DEFAULT_SERVER})",
    )
    if json_help:
        parser.add_argument("--json", action="store_true", help=json_help)
    return parser


def _parse_server_url(argument: str) -> str:
    url = argument.strip()
    if re.fullmatch(r"[\w.:\[\]-]+:[0-9]+", url):
        return f"tunad://{url}"
    if not re.match(r"(?i)(tunads?|sqlite[+\w]*|postgres[+\w]*)://", url):
        # The message omits the argument, which may contain a password.
        raise argparse.ArgumentTypeError(
            "expected tunad://HOST:PORT, tunads://HOST:PORT, sqlite:///FILE or postgresql://..."
        )
    return url


def parse_count(argument: str) -> int:
    if not (argument.isdecimal() and 0 < int(argument) < 2**31):
        raise argparse.ArgumentTypeError(f"expected a positive integer, not {argument!r}")
    return int(argument)


def parse_trial_number(argument: str) -> int:
    if not argument.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a trial number, not {argument!r}")
    return int(argument)


def parse_duration(argument: str) -> float:
    """Return the seconds in 90, 1.5m, 2h or 1d."""
    amount = argument.rstrip("smhd")
    unit_seconds = _SECONDS_PER_UNIT.get(argument[len(amount) :], math.nan)
    seconds = (parse_number(amount) or 0) * unit_seconds
    if not 0 < seconds < 1e9:
        raise argparse.ArgumentTypeError(
            f"expected a duration such as 30, 30s, 5m or 2h, not {argument!r}"
        )
    return seconds


def parse_assignment(argument: str) -> tuple[str, str]:
    name, separator, value = argument.partition("=")
    if not separator:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {argument!r}")
    return name, value


def parse_json_or_string(argument: str) -> Any:
    try:
        return strict_json.loads(argument)
    except ValueError:
        return argument


def _parse_attr(argument: str) -> tuple[str, Any]:
    name, string = parse_assignment(argument)
    value = parse_json_or_string(string)
    is_identifier = type(value) in (int, float) and parse_canonical_number(string) is None
    return name, string if is_identifier else value


def add_decimal_option(parser: argparse.ArgumentParser, help_text: str) -> None:
    def parse_decimal_mark(argument: str) -> str:
        if argument not in _DECIMAL_MARKS:
            raise argparse.ArgumentTypeError(f"expected point or comma, not {argument!r}")
        return _DECIMAL_MARKS[argument]

    parser.add_argument("--decimal", metavar="point|comma", type=parse_decimal_mark, help=help_text)


def add_attr_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--attr",
        metavar="NAME=VALUE",
        type=_parse_attr,
        action="append",
        default=[],
        help="a user attribute, as JSON or else as a string; may be repeated",
    )
