"""Values and names formatted for users."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Iterable
from typing import Any

# C0 and C1 controls, Unicode line separators, and bidirectional overrides.
_CONTROL_PATTERN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_MAX_LISTED_NAMES = 20


def escape_controls(string: str) -> str:
    """Escape control characters, so that `string` is one line and has no terminal sequences."""
    return _CONTROL_PATTERN.sub(lambda match: match[0].encode("unicode_escape").decode(), string)


def format_value(value: Any) -> str:
    """Return a string unchanged, and any other value as JSON with full precision."""
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def find_similar_name(name: str, known_names: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Return the known name that is most similar, ignoring case, if its ratio reaches `cutoff`."""
    names_by_casefold = {known_name.casefold(): known_name for known_name in known_names}
    matches = difflib.get_close_matches(name.casefold(), names_by_casefold, 1, cutoff)
    return names_by_casefold[matches[0]] if matches else None


def format_suggestion(name: str, known_names: Iterable[str]) -> str:
    """Return the hint that ends an error message about the unknown `name`."""
    names = list(known_names)
    if (similar_name := find_similar_name(name, names)) is not None:
        return f"did you mean {similar_name!r}?"
    listing = ", ".join(names[:_MAX_LISTED_NAMES]) + (", ..." if names[_MAX_LISTED_NAMES:] else "")
    return f"expected one of: {listing}" if names else "there are none"
