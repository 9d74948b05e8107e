"""The study file: a study record in TOML, with checks for the mistakes of hand-written files."""

from __future__ import annotations

import re
import sys
from typing import Any

from tunad._formats.source import FormatError
from tunad._formats.study_record import read_study
from tunad.v1 import tunad_pb2 as pb

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_COMPARISON_PATTERN = re.compile(r"[<>=≤≥≠⩽⩾＜＞＝]+")


def read_study_file(content: bytes, file_name: str) -> tuple[pb.Study, set[str]]:
    """Return the study, and the top-level keys that the file states."""
    try:
        source = content.decode("utf-8-sig")
        table = tomllib.loads(source)
        _check_top_level_keys(table)
        study = read_study(table)
        for name in study.constraint_names:
            _check_constraint_name(name)
    except UnicodeDecodeError:
        raise FormatError(f"{file_name}: not UTF-8; save it with that encoding") from None
    except tomllib.TOMLDecodeError as error:
        # The line's repr reveals invisible characters, such as a pasted no-break space.
        match = re.search(r"at line (\d+)", str(error))
        lines = re.split("\r?\n", source)
        excerpt = f" in {lines[int(match[1]) - 1]!r:.100}" if match else ""
        raise FormatError(f"{file_name}: not valid TOML: {error}{excerpt}") from None
    except ValueError as error:
        raise FormatError(f"{file_name}: {error}") from None
    return study, set(table)


def _check_top_level_keys(table: dict[str, Any]) -> None:
    for key in ("max_trials", "max_stagnation_trials"):
        if table.get(key) == 0:
            raise ValueError(f"{key}: expected 1 or more, not 0; omit the key for no limit")
    # In TOML, a line appended to the file belongs to the last table.
    for section_name, section in table.items():
        for key, key_type in (
            ("max_trials", int),
            ("max_stagnation_trials", int),
            ("constraints", list),
            ("parameter_constraints", list),
            ("warm_start", list),
        ):
            if isinstance(section, dict) and isinstance(section.get(key), key_type):
                raise ValueError(f"{section_name}: {key} belongs above the first [table]")


def _check_constraint_name(name: str) -> None:
    """Reject an inequality. As a name it would hold at 0 or less, whatever it states."""
    if not _COMPARISON_PATTERN.search(name):
        return
    match = re.search(r"[^\W\d]\w*", name)
    quantity = match[0] if match else "stress"
    raise ValueError(
        f"constraints: {name!r} is a comparison, not a name. Write a [constraints] table with "
        f"{quantity} = {{ min = LIMIT }}, {quantity} = {{ max = LIMIT }} or "
        f"{quantity} = {{ equals = TARGET, tolerance = 1e-6 }}, and report the measured {quantity}"
        ". A comparison of parameters belongs in parameter_constraints"
    )
