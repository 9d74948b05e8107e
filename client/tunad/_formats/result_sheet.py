"""Result sheets: one row per trial, which `tunad ask` writes and `tunad tell` reads."""

from __future__ import annotations

import csv
import functools
import io
import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from tunad import _codec
from tunad._codec.restrictions import decode_conditions, is_inactive
from tunad._formats.numbers import parse_canonical_number, parse_number
from tunad._formats.param_values import BOOLEANS, create_value_parser, format_range_violation
from tunad._formats.sheet_columns import (
    TOKEN_TITLE,
    TRIAL_TITLE,
    Column,
    ColumnMatcher,
    Role,
    find_misspelled_title,
)
from tunad._formats.space_record import get_choices
from tunad._formats.spreadsheet import (
    NumberFormat,
    Row,
    format_cell,
    infer_number_formats,
    read_table,
    unescape_cell,
)
from tunad._formats.text import format_suggestion
from tunad._formats.trial_record import FAILURES, STATES, UNFINISHED_STATES, get_params
from tunad.v1 import tunad_pb2 as pb

# A letter keeps a spreadsheet from rounding the 16 digits of the trial's start time.
_TOKEN_PATTERN = re.compile(r"t(-?[0-9]{1,18})", re.IGNORECASE)
_MISSING_CELLS = frozenset(("", "na", "n/a", "#n/a", "null", "none", "-", "–", "—"))
_FAILED_CELLS = frozenset(("fail", "failed", "nan"))
_STATES = {**STATES, "fail": pb.TRIAL_STATE_FAILED, "completed": pb.TRIAL_STATE_COMPLETE}
_MAX_ROW_COUNT = 250_000
# Magnitudes from this to its reciprocal are written without an exponent.
_MIN_POSITIONAL_MAGNITUDE = 1e-20


@dataclass(frozen=True, slots=True)
class SheetRow:
    line_number: int
    #: A `Result` without a `trial_id`, which has a `trial_start_time` if the row has a token. It is
    #: serialized, because a message object takes ten times the memory.
    serialized_result: bytes
    #: The cell of the `trial` column, which may be a label of the user's own.
    trial_label: str | None
    #: The parameters that a row needs if it is history, and that this row lacks.
    missing_params: Sequence[str]


def format_sheet(
    trials: Iterable[pb.Trial], matcher: ColumnMatcher, delimiter: str, decimal: str
) -> str:
    """Return a sheet with the trials' parameters, and empty cells for their results."""

    def format_param(value: Any) -> Any:
        if type(value) is not float:
            return format_cell(value)
        # A spreadsheet program shows, and then saves, only three digits of a typed exponent form.
        is_positional = _MIN_POSITIONAL_MAGNITUDE < abs(value) < 1 / _MIN_POSITIONAL_MAGNITUDE
        return (f"{Decimal(repr(value)):f}" if is_positional else repr(value)).replace(".", decimal)

    buffer = io.StringIO(newline="")
    writer = csv.writer(buffer, delimiter=delimiter)
    titles = [format_cell(matcher.get_title(column)) for column in matcher.study_columns]
    writer.writerow([TRIAL_TITLE, TOKEN_TITLE, *titles])
    for trial in trials:
        params = get_params(trial)
        cells = [
            format_param(params.get(name, "")) if role is Role.PARAM else ""
            for role, name in matcher.study_columns
        ]
        writer.writerow([trial.number, f"t{trial.start_time}", *cells])
    content = buffer.getvalue()
    # Excel decodes a file as UTF-8 only if it starts with a byte-order mark.
    return content if content.isascii() else f"\ufeff{content}"


class SheetReader:
    """Raises ValueError, with the line and the column, for the first invalid cell."""

    def __init__(
        self,
        content: str,
        study: pb.Study,
        params: Mapping[str, pb.Param],
        matcher: ColumnMatcher,
        decimal: str | None,
    ) -> None:
        """`decimal` is the decimal mark, or None to infer it."""
        table = read_table(content, matcher.is_known_title)
        if table is None:
            names = ", ".join(column.name for column in matcher.study_columns[:20])
            raise ValueError(f"no header row; expected a row of column titles such as {names}")
        self._study, self._params, self._header = study, params, table.header
        self._conditions = decode_conditions(study)
        self._indices, self._is_dataframe = matcher.match_header(table.header)
        self._objective_columns = [c for c in matcher.study_columns if c.role is Role.OBJECTIVE]
        self._check_header(matcher.study_columns)
        self.rows = list(itertools.islice(table.rows, _MAX_ROW_COUNT + 1))
        if len(self.rows) > _MAX_ROW_COUNT:
            raise ValueError(f"more than {_MAX_ROW_COUNT:,} rows; split the file")
        #: Rows that have no result yet, or that an export marks as excluded.
        self.skipped_count = 0
        #: The first out-of-range value of each parameter, by name.
        self.range_warnings: dict[str, str] = {}
        self.attr_names = [column.name for column in self._indices if column.role is Role.ATTR]
        self._parsers = self._create_parsers(table.delimiter, decimal)
        self._columns_by_role = {
            role: [column for column in self._indices if column.role is role] for role in Role
        }

    def has_metadata(self, title: str) -> bool:
        return Column(Role.METADATA, title) in self._indices

    def _check_header(self, study_columns: list[Column]) -> None:
        for column in study_columns:
            if column in self._indices:
                continue
            similar_title = find_misspelled_title(column, self._indices)
            if column.role is Role.PARAM:
                # The study's own trials have their proposed values.
                is_required = bool(self._study.space.params) and not self.has_metadata(TRIAL_TITLE)
            elif column.role is Role.CONSTRAINT:
                is_required = column.name in self._required_constraint_names
                is_required &= not self.has_metadata("system_attrs_constraints")
            else:
                is_required = True
            if is_required or similar_title:
                hint = f"; rename the column {similar_title!r} to match" if similar_title else ""
                raise ValueError(f"the column {column.name!r} is missing{hint}")

    def _create_parsers(
        self, delimiter: str, decimal: str | None
    ) -> dict[Column, Callable[[str], Any]]:
        numeric_columns = [
            column
            for column in self._indices
            if column.role in (Role.OBJECTIVE, Role.CONSTRAINT)
            or (column.role is Role.PARAM and _is_numeric(self._params[column.name]))
        ]
        if decimal:
            formats = [NumberFormat.from_decimal_mark(decimal)] * len(numeric_columns)
        else:
            formats = infer_number_formats(list(map(self._iter_cells, numeric_columns)), delimiter)
        formats_by_column = dict(zip(numeric_columns, formats, strict=True))
        has_decimal_comma = any("," in each.decimal_marks for each in formats)
        parsers: dict[Column, Callable[[str], Any]] = {}
        for column in self._indices:
            parse_float = (
                formats_by_column[column].parse if column in formats_by_column else parse_number
            )
            if column.role is Role.PARAM:
                parsers[column] = create_value_parser(
                    self._params[column.name], parse_float, is_cell=True
                )
            elif column.role is Role.ATTR:
                parsers[column] = _create_attr_parser(self._iter_cells(column), has_decimal_comma)
            elif column.role is Role.METADATA:
                parsers[column] = _METADATA_PARSERS[column.name]
            else:
                parsers[column] = functools.partial(_parse_measurement, parse_float=parse_float)
        return parsers

    def _iter_cells(self, column: Column) -> Iterator[str]:
        index = self._indices[column]
        return (row.cells[index] for row in self.rows)

    def _parse_cells(self, row: Row, role: Role) -> dict[str, Any]:
        """Return the values of the non-empty cells that have `role`, by column name."""
        values = {}
        for column in self._columns_by_role[role]:
            index = self._indices[column]
            if cell := row.cells[index]:
                try:
                    value = self._parsers[column](cell)
                except ValueError as error:
                    title = self._header[index]
                    raise ValueError(f"line {row.line_number}, column {title!r}: {error}") from None
                if value is not None or role is Role.PARAM:
                    values[column.name] = value
        return values

    def parse_row(self, row: Row) -> SheetRow | None:
        """Return None for a row that is skipped."""
        metadata = self._parse_cells(row, Role.METADATA)
        params = self._parse_cells(row, Role.PARAM)
        result = self._parse_outcome(row, metadata)
        if result is None:
            self.skipped_count += 1
            return None
        if not params and TRIAL_TITLE not in metadata and not self._is_dataframe:
            raise ValueError(f"line {row.line_number}: the row has a result but no parameters")
        missing_params = []
        for name, param in self._params.items():
            if name in params:
                _codec.encode_value(params[name], result.params[name])
                if warning := format_range_violation(param, params[name]):
                    self.range_warnings.setdefault(name, f"line {row.line_number}: {warning}")
            elif not self._is_dataframe and self._study.space.params:
                if not is_inactive(name, self._conditions, params):
                    missing_params.append(name)
            elif self._is_dataframe and None in get_choices(param):
                # pandas writes None as an empty cell.
                result.params[name].null_value = True
        if not self._study.space.params:
            result.space.params.extend(self._params[name] for name in params)
        result.user_attrs_json = _codec.encode_attrs(self._parse_cells(row, Role.ATTR))
        if TOKEN_TITLE in metadata:
            result.trial_start_time = metadata[TOKEN_TITLE]
        return SheetRow(
            row.line_number, result.SerializeToString(), metadata.get(TRIAL_TITLE), missing_params
        )

    @functools.cached_property
    def _required_constraint_names(self) -> list[str]:
        """Only the service knows whether a row's trial started before a constraint was added."""
        study = self._study
        return [name for name in study.constraint_names if name not in study.constraint_add_times]

    def _parse_outcome(self, row: Row, metadata: dict[str, Any]) -> pb.Result | None:
        values = self._parse_cells(row, Role.OBJECTIVE)
        constraints = self._parse_cells(row, Role.CONSTRAINT)
        state = metadata.get("state", pb.TRIAL_STATE_UNSPECIFIED)
        failure = metadata.get("failure", pb.FAILURE_UNSPECIFIED)
        if (
            state in UNFINISHED_STATES
            or metadata.get("excluded")
            or failure > pb.FAILURE_INFEASIBLE
        ):
            return None
        vector = metadata.get("system_attrs_constraints", [])
        names = self._study.constraint_names or map(str, range(len(vector)))
        constraints = dict(zip(names, vector, strict=False)) | constraints
        if any(map(math.isnan, (*values.values(), *constraints.values()))):
            state = pb.TRIAL_STATE_FAILED
        if not (state or values or constraints):
            return None
        # The service checks a value that has bounds, and its error names the row too.
        may_be_violated = any(
            value > 0 or name in self._study.constraint_bounds
            for name, value in constraints.items()
        )
        if state in (pb.TRIAL_STATE_UNSPECIFIED, pb.TRIAL_STATE_COMPLETE):
            # The service stores a violated constraint with no values as an infeasible failure.
            state = pb.TRIAL_STATE_UNSPECIFIED
            if values or not may_be_violated:
                self._check_complete(row, values, constraints)
        has_values = len(values) == len(self._objective_columns) and state != pb.TRIAL_STATE_FAILED
        return pb.Result(
            state=state,
            values=[values[column.name] for column in self._objective_columns]
            if has_values
            else [],
            constraints={name: value for name, value in constraints.items() if value == value},
            failure_message=metadata.get("failure_message", ""),
        )

    def _check_complete(
        self, row: Row, values: dict[str, float], constraints: dict[str, float]
    ) -> None:
        missing_names = [c.name for c in self._objective_columns if c.name not in values]
        missing_names += [
            name for name in self._required_constraint_names if name not in constraints
        ]
        if missing_names:
            raise ValueError(
                f"line {row.line_number}, column {missing_names[0]!r}: the cell is empty; give all "
                "of the row's results, none of them, or the word failed"
            )


def _is_numeric(param: pb.Param) -> bool:
    return all(type(choice) in (int, float) for choice in get_choices(param))


def _parse_measurement(cell: str, parse_float: Callable[[str], float | None]) -> float | None:
    """Return None for a missing value, and NaN for a failure."""
    if (number := parse_float(cell)) is not None:
        return number
    if cell.lower() in _MISSING_CELLS:
        return None
    if cell.lower() in _FAILED_CELLS:
        return math.nan
    raise ValueError(f"expected a number, an empty cell or the word failed, not {cell!r:.80}")


def _create_attr_parser(cells: Iterable[str], has_decimal_comma: bool) -> Callable[[str], Any]:
    """A column is numeric only if no cell would change, as the label 1.10 or 007 would."""

    def parse_attr_number(cell: str) -> float | None:
        return parse_canonical_number(cell.replace(",", ".") if has_decimal_comma else cell)

    is_numeric = all(parse_attr_number(cell) is not None for cell in cells if cell)
    return parse_attr_number if is_numeric else unescape_cell


def _parse_token(cell: str) -> int:
    if match := _TOKEN_PATTERN.fullmatch(cell):
        return int(match[1])
    raise ValueError(f"{cell!r:.80} is not a token that `tunad ask` wrote")


def _parse_enum(cell: str, members: Mapping[str, Any]) -> Any:
    name = cell.lower().removeprefix("trialstate.")
    if name not in members:
        raise ValueError(f"{cell!r:.80} is unknown; {format_suggestion(name, members)}")
    return members[name]


def _parse_constraint_vector(cell: str) -> list[float]:
    """Parse the list or tuple that Optuna stores for a `constraints_func`."""
    words = re.sub(r"np\.float\d+|array|[][()]", "", cell).replace(",", " ").split()
    numbers = [number for word in words if (number := parse_number(word)) is not None]
    if len(numbers) < len(words):
        raise ValueError(f"expected a list of numbers, not {cell!r:.80}")
    return numbers


_METADATA_PARSERS: dict[str, Callable[[str], Any]] = {
    TRIAL_TITLE: unescape_cell,
    TOKEN_TITLE: _parse_token,
    "state": functools.partial(_parse_enum, members=_STATES),
    "failure": functools.partial(_parse_enum, members=FAILURES),
    "failure_message": unescape_cell,
    "excluded": functools.partial(_parse_enum, members=BOOLEANS),
    "system_attrs_constraints": _parse_constraint_vector,
}
