"""Parameter values that people type, in an argument or in a spreadsheet cell."""

from __future__ import annotations

import contextlib
import math
import unicodedata
from collections.abc import Callable
from typing import Any

from tunad._formats import strict_json
from tunad._formats.numbers import parse_integer, parse_number
from tunad._formats.space_record import get_choices, get_range
from tunad._formats.spreadsheet import format_cell
from tunad._formats.text import format_suggestion, format_value
from tunad.v1 import tunad_pb2 as pb

NumberParser = Callable[[str], float | None]

# Spreadsheet programs save booleans in the language of their interface.
BOOLEANS = {
    **dict.fromkeys(("true", "yes", "y", "1", "wahr", "vrai", "verdadero", "vero", "waar"), True),
    **dict.fromkeys(("false", "no", "n", "0", "falsch", "faux", "falso", "onwaar"), False),
}


def create_value_parser(
    param: pb.Param, parse_float: NumberParser = parse_number, *, is_cell: bool = False
) -> Callable[[str], Any]:
    """Return a function that converts a string to a value of `param`, or raises ValueError.

    If `is_cell`, a choice also matches in another letter case, or converted to a number.
    """
    if param.HasField("categorical"):
        return _ChoiceParser(get_choices(param), parse_float, is_cell).parse
    is_integer, is_log = param.HasField("int_range"), get_range(param).log

    def parse_value(string: str) -> Any:
        number = parse_float(string)
        if number is None or not math.isfinite(number):
            expected = "an integer" if is_integer else "a number such as 0.25"
            raise ValueError(f"expected {expected}, not {string!r:.80}")
        if is_log and number <= 0:
            raise ValueError(f"expected a positive number for a logarithmic range, not {string!r}")
        if not is_integer:
            return number
        if not (number.is_integer() and abs(number) < 2**63):
            raise ValueError(f"expected an integer, not {string!r:.80}")
        return int(number) if abs(number) < 2**53 else parse_integer(string) or int(number)

    return parse_value


def format_range_violation(param: pb.Param, value: Any) -> str | None:
    """Return None if `value` is within the range of `param`, or if `param` has no range."""
    bounds = get_range(param)
    if param.HasField("categorical") or bounds.low <= value <= bounds.high:
        return None
    return f"{param.name}={value} is outside its range, {bounds.low} to {bounds.high}"


def _format_escaped(choice: Any) -> str:
    return str(format_cell(choice))


class _ChoiceParser:
    """Matches the exact spelling first, which distinguishes 1, 1.0, true and "1"."""

    def __init__(self, choices: list[Any], parse_float: NumberParser, is_cell: bool) -> None:
        self._is_cell = is_cell
        self._choices, self._parse_float = choices, parse_float
        self._choices_by_spelling: dict[str, Any] = {}
        # A later spelling takes precedence.
        for format_choice in (repr, format_value, _format_escaped, strict_json.dumps):
            self._choices_by_spelling |= {format_choice(choice): choice for choice in choices}

    def parse(self, string: str) -> Any:
        if string not in self._choices_by_spelling:
            self._choices_by_spelling[string] = self._find_equivalent_choice(string)
        return self._choices_by_spelling[string]

    def _normalize(self, string: str) -> str:
        return unicodedata.normalize("NFC", string.casefold() if self._is_cell else string)

    def _find_equivalent_choice(self, string: str) -> Any:
        """Match an equal value in another format, provided that exactly one choice matches."""
        folded, number = self._normalize(string), self._parse_float(string)
        spellings = {folded}
        with contextlib.suppress(ValueError):
            spellings.add(self._normalize(format_value(strict_json.loads(string))))

        def is_equivalent(choice: Any) -> bool:
            if isinstance(choice, bool):
                return BOOLEANS.get(folded) is choice
            if isinstance(choice, int | float):
                return number is not None and math.isclose(number, choice, rel_tol=1e-9)
            return self._normalize(format_value(choice).strip()) in spellings

        matches = list(filter(is_equivalent, self._choices))
        if not matches and self._is_cell and number is not None:
            # A spreadsheet program saves the label 007 as 7.
            labels = [choice for choice in self._choices if isinstance(choice, str)]
            matches = [label for label in labels if parse_number(label) == number]
        if len(matches) != 1:
            hint = format_suggestion(string, map(format_value, self._choices))
            raise ValueError(f"{string!r:.80} is not a choice; {hint}")
        return matches[0]
