"""Numbers as programs print them and as people type them."""

from __future__ import annotations

import re

# Fortran writes D for a double's exponent, and omits the letter before a three-digit exponent.
_NUMBER_PATTERN = re.compile(
    r"([-+]?(?:\d+\.?\d*|\.\d+))(?:[edq]([-+]?\d+))?|([-+]?\d*\.\d+)([-+]\d{3})",
    re.IGNORECASE | re.ASCII,
)
_NON_FINITE_PATTERN = re.compile(r"[-+]?(?:inf|infinity|nan)", re.IGNORECASE | re.ASCII)
# The minus sign, and the full-width forms that East Asian keyboards type.
_ASCII_EQUIVALENTS = str.maketrans("−－＋．０１２３４５６７８９", "--+.0123456789")


def parse_number(string: str) -> float | None:
    """Return the value of a number with a decimal point, or None if `string` is not one.

    Unlike `float`, this rejects underscores, so that a mistyped 1_5 is not read as 15.
    """
    string = string.strip()
    if not string.isascii():
        string = string.translate(_ASCII_EQUIVALENTS)
    if match := _NUMBER_PATTERN.fullmatch(string):
        return float(f"{match[1] or match[3]}e{match[2] or match[4] or 0}")
    return float(string) if _NON_FINITE_PATTERN.fullmatch(string) else None


def parse_integer(string: str) -> int | None:
    """Return the value of "4", "4.0" or "4e0", or None if `string` is not an integer."""
    if re.fullmatch(r"\s*[-+]?[0-9]{1,19}\s*", string):
        return int(string)
    number = parse_number(string)
    return int(number) if number is not None and number.is_integer() else None


def parse_canonical_number(string: str) -> int | float | None:
    """Return the number that prints as exactly `string`. Labels such as 1.10 and 007 give None."""
    if not _NUMBER_PATTERN.fullmatch(string):
        return None
    number = parse_number(string) if set(string) & {".", "e"} else parse_integer(string)
    return number if repr(number) == string else None
