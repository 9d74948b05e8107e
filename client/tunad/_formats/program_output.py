"""The result and the intermediate values that a program gives to `tunad run`."""

from __future__ import annotations

import ast
import contextlib
import math
import re
from collections.abc import Collection
from typing import Any

from tunad._formats import fields, strict_json
from tunad._formats.numbers import parse_number
from tunad._formats.study_record import get_objective_names
from tunad._formats.text import find_similar_name, format_suggestion
from tunad._formats.trial_record import read_attrs, read_constraints
from tunad.v1 import tunad_pb2 as pb

_KEYS = ("value", "values", "constraints", "user_attrs", "state")
_STATES = {
    # Unspecified, so that a violated constraint with no values can fail as infeasible.
    "complete": pb.TRIAL_STATE_UNSPECIFIED,
    "pruned": pb.TRIAL_STATE_PRUNED,
    "failed": pb.TRIAL_STATE_FAILED,
}
_ASSIGNMENT_PATTERN = re.compile(
    r"([^\s=:,;][^\n=:,;]*?)\s*[=:][ \t]*([^\s;]+?)(?:[\s;]|,(?!\d)|$)[\s,;]*"
)
_ANSI_COLOR_PATTERN = re.compile(r"\x1b\[[0-9;]*m")
_MISSPELLING_CUTOFF = 0.8


def parse_result(string: str, study: pb.Study) -> pb.Result:
    """Parse numbers, `name=value` pairs or an object. Raise ValueError with the cause."""
    string = _ANSI_COLOR_PATTERN.sub("", string).strip()
    objective_count = len(study.objectives)
    if (table := _parse_table(string)) is not None:
        result = _read_result(table, study)
    else:
        result = pb.Result(values=_parse_numbers(string, objective_count))
        # A trial that started before a constraint was added need not give it.
        omitted_count = objective_count + len(study.constraint_names) - len(result.values)
        if 0 <= omitted_count <= len(study.constraint_add_times):
            result.constraint_vector.extend(result.values[objective_count:])
            del result.values[objective_count:]
    constraints = (*result.constraints.values(), *result.constraint_vector)
    if any(map(math.isnan, result.values)) and any(map(math.isnan, constraints)):
        # A diverged solver. The service would reject its constraints instead of failing the trial.
        result.ClearField("constraints")
        result.ClearField("constraint_vector")
    return result


def parse_report(line: str, study: pb.Study) -> pb.StepReport:
    """Parse "STEP VALUE...", or named values that include `step`."""
    if (table := _parse_table(line)) is not None:
        step = fields.get_required(table, "step", "a report")
        values = _read_result({k: v for k, v in table.items() if k != "step"}, study).values[:]
    else:
        step, *values = _parse_numbers(line, 1 + len(study.objectives))
    if len(values) != len(study.objectives):
        raise ValueError(f"expected a step and {len(study.objectives)} value(s)")
    return pb.StepReport(step=fields.read_integer(step, "step", range(2**63)), values=values)


def _parse_table(string: str) -> dict[str, Any] | None:
    """Return None if `string` has no names."""
    if string.startswith("{"):
        try:
            return fields.read_table(strict_json.loads(string), "")
        except ValueError:
            # Python's print() writes a dict with single quotes.
            with contextlib.suppress(ValueError, TypeError, SyntaxError, RecursionError):
                return fields.read_table(
                    strict_json.loads(strict_json.dumps(ast.literal_eval(string))), ""
                )
            raise
    table: dict[str, Any] = {}
    position = 0
    while match := _ASSIGNMENT_PATTERN.match(string, position):
        if match[1] in table:
            raise ValueError(f"{match[1]!r} is given twice")
        number = parse_number(match[2])
        table[match[1]], position = match[2] if number is None else number, match.end()
    return table if table and position == len(string) else None


def _parse_numbers(string: str, expected_count: int) -> list[float]:
    """`expected_count` only decides whether a comma separates numbers; it is not enforced."""
    if len(string) > 1 and string[0] + string[-1] in ("[]", "()"):
        string = string[1:-1]
    elif expected_count == 1 and re.fullmatch(r"[-+]?\d+,\d\S*", string):
        raise ValueError(
            f"{string!r} is ambiguous: the comma can be a decimal mark, a thousands separator, or "
            "a separator of two numbers; print a decimal point (LC_ALL=C)"
        )
    words = re.split(r"\s*[,;]\s*|\s+", string.strip().rstrip(",;"))
    numbers = []
    for word in words:
        if (number := parse_number(word.strip('"'))) is None:
            raise ValueError(f"expected a number, not {word!r:.80}")
        numbers.append(number)
    has_decimal_comma = "." not in string and re.search(r"\d,\d", string)
    if has_decimal_comma and re.search(r"\d[\s;]+[-+]?\d", string):
        raise ValueError("the commas are ambiguous; print decimal points (LC_ALL=C)")
    return numbers


def _read_result(table: dict[str, Any], study: pb.Study) -> pb.Result:
    """Top-level keys name objectives, declared constraints, or else user attributes."""
    objective_names = get_objective_names(study)
    table = _normalize_keys(table, [*_KEYS, *objective_names, *study.constraint_names])
    if "value" in table and "values" in table:
        raise ValueError("give value or values, not both")
    values = table.get("values", table.get("value"))
    if isinstance(values, dict):
        values = _select_values(
            fields.read_table(values, "values", objective_names), objective_names
        )
    elif values is None and any(name in table for name in objective_names):
        values = _select_values(table, objective_names)
    result = pb.Result(
        values=_read_numbers([] if values is None else values, "values"),
        state=fields.read_enum(table.get("state", "complete"), "state", _STATES),
    )
    if isinstance(constraints := table.get("constraints", {}), dict):
        top_level = {name: table[name] for name in study.constraint_names if name in table}
        result.constraints.update(read_constraints(top_level | constraints))
    else:
        result.constraint_vector.extend(_read_numbers(constraints, "constraints"))

    known_names = {*_KEYS, *objective_names, *study.constraint_names}
    attrs = {key: value for key, value in table.items() if key not in known_names}
    has_outcome = result.values or result.state or result.constraints or result.constraint_vector
    for key in attrs:
        missing_names = known_names - table.keys() - ({"value", "values"} if values else set())
        if not has_outcome or find_similar_name(key, missing_names, _MISSPELLING_CUTOFF):
            suggestion = format_suggestion(
                key, dict.fromkeys([*objective_names, *_KEYS, *study.constraint_names])
            )
            raise ValueError(f"unknown key {key!r}; {suggestion}")
    if not has_outcome:
        raise ValueError(f"{objective_names[0]!r} is missing")
    attrs |= fields.read_table(table.get("user_attrs", {}), "user_attrs")
    result.user_attrs_json = read_attrs({"user_attrs": attrs}, "user_attrs")
    return result


def _normalize_keys(table: dict[str, Any], known_names: Collection[str]) -> dict[str, Any]:
    """Respell each key that differs from an otherwise missing name only by case."""
    missing_names = {name.casefold(): name for name in known_names if name not in table}
    return {
        key if key in known_names else missing_names.get(key.casefold(), key): value
        for key, value in table.items()
    }


def _select_values(table: dict[str, Any], objective_names: list[str]) -> list[Any]:
    return [fields.get_required(table, name, "values") for name in objective_names]


def _read_numbers(value: Any, path: str) -> list[float]:
    return fields.read_floats(value if isinstance(value, list) else [value], path)
