"""The meaning of a result sheet's columns.

A title is a name from the study, in any letter case, or that name with the prefix that Optuna's
`trials_dataframe` and tunad's CSV export give it. Any other title is a user attribute.
"""

from __future__ import annotations

import enum
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from tunad._formats.spreadsheet import unescape_cell
from tunad._formats.study_record import get_objective_names
from tunad._formats.text import find_similar_name
from tunad.v1 import tunad_pb2 as pb

TRIAL_TITLE, TOKEN_TITLE = "trial", "trial_token"

_METADATA_TITLES = (TRIAL_TITLE, TOKEN_TITLE, "state")
# These have a meaning only in a data frame, where all of the user's names have a prefix.
_DATAFRAME_METADATA_TITLES = ("failure", "failure_message", "excluded", "system_attrs_constraints")
_DATAFRAME_IGNORED_PATTERN = re.compile(
    r"number|feasible|duration|retry_of|historic|amendment_of|(start|finish)_time|Unnamed: \d+|"
    r"(datetime|system_attrs|fixed_params|intermediate_values|distributions)_.*|"
)
_DATAFRAME_CONSTRAINT_PATTERN = re.compile(r"(?:constraints_|system_attrs_constraints:)(.+)")
_DATAFRAME_PREFIX_PATTERN = re.compile(
    r"^(?:(?:number|trial|state|duration|feasible|excluded|failure)$"
    r"|system[ _]attrs[ _](?:constraints)?|(?:params|user[ _]attrs|constraints|datetime)[ _])",
    re.IGNORECASE,
)
_MISSPELLING_CUTOFF = 0.8


class Role(enum.Enum):
    """The value is the title prefix."""

    PARAM = "params_"
    OBJECTIVE = "values_"
    CONSTRAINT = "constraints_"
    ATTR = "user_attrs_"
    METADATA = ""


class Column(NamedTuple):
    role: Role
    name: str


class ColumnMatcher:
    def __init__(
        self, study: pb.Study, param_names: Sequence[str], constraint_names: Sequence[str]
    ) -> None:
        objectives = [Column(Role.OBJECTIVE, name) for name in get_objective_names(study)]
        #: The study's own columns, in the order of a written sheet.
        self.study_columns = [
            *(Column(Role.PARAM, name) for name in param_names),
            *objectives,
            *(Column(Role.CONSTRAINT, name) for name in constraint_names),
        ]
        metadata = [Column(Role.METADATA, title) for title in _METADATA_TITLES]
        titled = [(column.name, column) for column in (*metadata, *self.study_columns)]
        titled += [(column.role.value + column.name, column) for column in self.study_columns]
        self._columns_by_title: dict[str, set[Column]] = {}
        self._columns_by_normalized_title: dict[str, set[Column]] = {}
        for title, column in titled:
            self._columns_by_title.setdefault(title, set()).add(column)
            self._columns_by_normalized_title.setdefault(_normalize(title), set()).add(column)
        aliases = {f"values_{index}": column for index, column in enumerate(objectives)}
        if len(objectives) == 1:
            aliases |= dict.fromkeys(("value", f"value_{objectives[0].name}"), objectives[0])
        for title, column in aliases.items():
            self._columns_by_normalized_title.setdefault(_normalize(title), {column})

    def get_title(self, column: Column) -> str:
        """Return the name, with its prefix only if the name alone is ambiguous."""
        is_unique = len(self._columns_by_title[column.name]) == 1
        return column.name if is_unique else column.role.value + column.name

    def find_columns(self, title: str) -> set[Column]:
        title = unescape_cell(title)
        candidates = self._columns_by_title.get(title)
        candidates = candidates or self._columns_by_normalized_title.get(_normalize(title), set())
        # The study's own "state" takes precedence, since a written sheet has no other.
        return candidates - {Column(Role.METADATA, "state")} or candidates

    def is_known_title(self, title: str) -> bool:
        return bool(self.find_columns(title))

    def match_header(self, header: Sequence[str]) -> tuple[dict[Column, int], bool]:
        """Return the index of each column, and whether the header is that of a data frame."""
        titles = list(map(_normalize_prefix, header))
        is_dataframe = TRIAL_TITLE not in titles and any(
            title.startswith(Role.PARAM.value)
            and Column(Role.PARAM, title) not in self.study_columns
            for title in titles
        )
        indices: dict[Column, int] = {}
        for index, title in enumerate(header):
            column = (
                self._match_dataframe_title(titles[index])
                if is_dataframe
                else self._match_title(title)
            )
            if column is None:
                continue
            if column in indices:
                first_title = header[indices[column]]
                raise ValueError(f"the columns {first_title!r} and {title!r} have the same meaning")
            indices[column] = index
        return indices, is_dataframe

    def _match_title(self, title: str) -> Column | None:
        candidates = self.find_columns(title)
        if Column(Role.METADATA, TRIAL_TITLE) in candidates:
            return Column(Role.METADATA, TRIAL_TITLE)
        if len(candidates) > 1:
            titles = sorted(column.role.value + column.name for column in candidates)
            raise ValueError(f"the column {title!r} is ambiguous; name it {' or '.join(titles)}")
        if candidates:
            return next(iter(candidates))
        return Column(Role.ATTR, unescape_cell(title).lower()) if title else None

    def _match_dataframe_title(self, title: str) -> Column | None:
        if title == "state" or title in _DATAFRAME_METADATA_TITLES:
            return Column(Role.METADATA, title)
        if match := _DATAFRAME_CONSTRAINT_PATTERN.fullmatch(title):
            return Column(Role.CONSTRAINT, match[1])
        if title.startswith(Role.ATTR.value):
            return Column(Role.ATTR, title.removeprefix(Role.ATTR.value))
        if _DATAFRAME_IGNORED_PATTERN.fullmatch(title):
            return None
        if title.startswith(Role.PARAM.value) and not self.is_known_title(title):
            raise ValueError(f"the study has no parameter for the column {title!r}")
        return self._match_title(title)


def find_misspelled_title(column: Column, indices: dict[Column, int]) -> str | None:
    """Return an attribute's title that resembles the missing `column`, or adds a unit to it."""
    titles = [each.name for each in indices if each.role is Role.ATTR]
    unit_pattern = re.compile(rf"{re.escape(column.name)}\s*[(\[/,].*", re.IGNORECASE | re.DOTALL)
    title_with_unit = next(filter(unit_pattern.fullmatch, titles), None)
    return title_with_unit or find_similar_name(column.name, titles, _MISSPELLING_CUTOFF)


def _normalize_prefix(title: str) -> str:
    """Restore the spelling of a data frame's own words, and leave the user's name unchanged."""
    return _DATAFRAME_PREFIX_PATTERN.sub(lambda match: match[0].lower().replace(" ", "_"), title)


def _normalize(title: str) -> str:
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", title).casefold()).strip()
