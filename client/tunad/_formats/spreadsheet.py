"""Delimited text as spreadsheet programs save it: the table, its numbers and its text cells."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tunad._formats.numbers import parse_number
from tunad._formats.text import format_value

_DELIMITERS = (",", ";", "\t", "|")
# The header is searched for in this many lines, which allows for titles and notes above it.
_MAX_HEADER_LINE_NUMBER = 100

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# Strings that a spreadsheet evaluates as a formula, or converts to a number, date or boolean.
_CONVERTED_STRING_PATTERN = re.compile(
    rf"""[\t\r\n'] | \s*[=+\-@＝＋－＠] | \s*(?:true|false|\#[a-z/0]+[!?]?)\s*$
    | (?=\D*\d)(?:[\d\s.,:/%()$€£et+-]|[ap]m|{_MONTH}(?![a-z]))+$""",
    re.IGNORECASE | re.VERBOSE,
)
_MAX_NUMBER_LENGTH = 64

# 1,234 and 1.234: the mark is either a decimal separator or a thousands separator.
_AMBIGUOUS_NUMBER_PATTERN = re.compile(r"[-+−]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED_NUMBER_PATTERN = re.compile(
    r"[-+−]?[1-9]\d{0,2}(?P<group>[.,'’ \u00a0\u202f])\d{3}(?:(?P=group)\d{3})*"
    r"(?:(?!(?P=group))[.,]\d*)?"
)
_OTHER_MARK = {".": ",", ",": "."}


class Row(NamedTuple):
    line_number: int
    #: Stripped of surrounding whitespace, one for each column of the header.
    cells: list[str]


@dataclass(frozen=True)
class Table:
    delimiter: str
    header: list[str]
    rows: Iterator[Row]


def format_cell(value: Any) -> Any:
    """Return a number unchanged, and any other value as a string that a spreadsheet keeps."""
    if isinstance(value, int | float) or value == "":
        return value
    string = format_value(value).replace("\0", "\ufffd")
    return f"'{string}" if _needs_escape(string) else string


def unescape_cell(cell: str) -> str:
    """Remove the apostrophe that `format_cell` adds."""
    return cell[1:] if cell.startswith("'") and _needs_escape(cell[1:]) else cell


def _needs_escape(string: str) -> bool:
    return bool(_CONVERTED_STRING_PATTERN.match(string.lstrip(" ")[:_MAX_NUMBER_LENGTH]))


def read_table(content: str, is_known_title: Callable[[str], bool]) -> Table | None:
    """Return the table whose header has the most known titles, or None if no line has any."""
    lines = io.StringIO(content, newline="")
    best_score, header_index, delimiter = 0, 0, ""
    for index, line in enumerate(itertools.islice(lines, _MAX_HEADER_LINE_NUMBER)):
        for candidate in _DELIMITERS:
            titles = {cell.strip().strip('"') for cell in line.split(candidate)}
            if (score := sum(map(is_known_title, titles))) > best_score:
                best_score, header_index, delimiter = score, index, candidate
    if not best_score:
        return None
    lines.seek(0)
    rows = _split_rows(itertools.islice(lines, header_index, None), delimiter, header_index)
    header = next(rows).cells
    return Table(delimiter, header, _select_data_rows(rows, header, delimiter))


def _split_rows(lines: Iterable[str], delimiter: str, skipped_line_count: int) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line_number = skipped_line_count + 1
    try:
        for cells in reader:
            yield Row(line_number, [cell.strip() for cell in cells])
            line_number = skipped_line_count + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line_number}: invalid quoting ({error})") from None


def _select_data_rows(rows: Iterable[Row], header: list[str], delimiter: str) -> Iterator[Row]:
    """Skip empty rows, comments and repeated headers, and pad rows to the header's length."""
    for line_number, cells in rows:
        if not any(cells) or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        if [cells[0].lstrip("\ufeff"), *cells[1:]] == header:
            continue
        if any(cells[len(header) :]):
            hint = "; quote cells that contain a comma" if delimiter == "," else ""
            raise ValueError(
                f"line {line_number}: {len(cells)} cells, but the header has {len(header)}{hint}"
            )
        yield Row(line_number, cells[: len(header)] + [""] * (len(header) - len(cells)))


@dataclass(frozen=True)
class NumberFormat:
    """The separators that some cells use unambiguously, which then decide how 1,234 is read."""

    decimal_marks: frozenset[str] = frozenset()
    grouping_marks: frozenset[str] = frozenset()

    @classmethod
    def from_decimal_mark(cls, mark: str) -> NumberFormat:
        return cls(frozenset(mark), frozenset(_OTHER_MARK[mark]))

    @classmethod
    def infer(cls, cells: Iterable[str]) -> NumberFormat:
        decimal_marks, grouping_marks = set[str](), set[str]()
        for cell in cells:
            if ("." not in cell and "," not in cell) or _AMBIGUOUS_NUMBER_PATTERN.fullmatch(cell):
                continue
            if match := _GROUPED_NUMBER_PATTERN.fullmatch(cell):
                grouping_marks.add(match["group"])
                cell = cell.replace(match["group"], "")
            decimal_marks.update(mark for mark in ".," if mark in cell)
        return cls(frozenset(decimal_marks), frozenset(grouping_marks))

    def parse(self, cell: str) -> float | None:
        """Return None if `cell` is not a number. Raise ValueError if it has two readings."""
        if match := _AMBIGUOUS_NUMBER_PATTERN.fullmatch(cell):
            mark = match[1]
            if mark in self.grouping_marks and mark not in self.decimal_marks:
                return parse_number(cell.replace(mark, ""))
            # A decimal point is the default, so only a comma must be the sole decimal mark.
            if mark not in self.decimal_marks - self.grouping_marks or (
                mark == "," and "." in self.decimal_marks
            ):
                raise ValueError(
                    f"{cell!r} is ambiguous: {cell.replace(',', '.')} or {cell.replace(mark, '')}; "
                    "pass --decimal point or --decimal comma"
                )
        elif match := _GROUPED_NUMBER_PATTERN.fullmatch(cell):
            cell = cell.replace(match["group"], "")
        return parse_number(cell.replace(",", "."))


def infer_number_formats(columns: Sequence[Iterable[str]], delimiter: str) -> list[NumberFormat]:
    """Return each column's own format or, where its cells show none, that of the whole table."""
    formats = [NumberFormat.infer(column) for column in columns]
    decimal_marks = frozenset[str]().union(*(each.decimal_marks for each in formats))
    # Semicolons come from locales with a decimal comma, where 1.234 can mean 1234.
    default_marks = frozenset("" if delimiter == ";" else ".")
    table_format = NumberFormat(
        decimal_marks or default_marks,
        frozenset[str]().union(*(each.grouping_marks for each in formats)),
    )
    return [each if each.decimal_marks else table_format for each in formats]
