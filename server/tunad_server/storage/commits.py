"""A commit as rows, and the statements that write them in both databases."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from tunad_server.domain import limits
from tunad_server.domain.search_space import Space
from tunad_server.domain.trial import IDS_PER_STUDY, RUNNING
from tunad_server.storage import schema, serialization
from tunad_server.storage.interface import ChangeSet, Commit

Row = tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class RowWrite:
    """One kind of change to a table. Each of its rows has a value for each of `columns`."""

    columns: Sequence[sa.Column[Any]]
    # Of an INSERT: the statement, in which `{rows}` stands for a VALUES list or a SELECT.
    insert_template: str | None = None


def _define_insert(table: sa.Table, conflict_clause: str = "") -> RowWrite:
    return RowWrite(list(table.c), f"INSERT INTO {table.name} {{rows}} {conflict_clause}")


UPSERT_TRIALS = _define_insert(
    schema.trials,
    "ON CONFLICT (id) DO UPDATE SET "
    + ", ".join(f"{column.name} = excluded.{column.name}" for column in list(schema.trials.c)[3:]),
)
UPSERT_WRITERS = _define_insert(
    schema.writers,
    "ON CONFLICT (study_id, id) DO UPDATE SET last_revision = excluded.last_revision",
)
INSERT_REPORTS = _define_insert(schema.reports)
INSERT_SPACES = _define_insert(schema.spaces, "ON CONFLICT DO NOTHING")
INSERT_REQUESTS = _define_insert(schema.requests, "ON CONFLICT DO NOTHING")
DELETE_REPORTS = RowWrite([schema.reports.c.study_id, schema.reports.c.number])
RENEW_LEASES = RowWrite(
    [schema.trials.c.study_id, schema.trials.c.id, schema.trials.c.lease_expires]
)


class RevisionUpdate(NamedTuple):
    """A compare-and-set of a study's row. The commit's other rows are written if it succeeds."""

    study_id: int
    base_revision: int
    base_writer_id: int
    revision: int
    writer_id: int
    summary: str


class EncodedCommit(NamedTuple):
    """A commit's rows, encoded before any lock is taken."""

    changes: ChangeSet
    revision_update: RevisionUpdate
    # No list is empty, and no two rows change the same stored row.
    rows: dict[RowWrite, list[Row]]
    # The key and the JSON of each space that may not be stored yet.
    new_spaces: dict[Space, tuple[str, str]]


def encode_commit(
    commit: Commit, stored_space_keys: Mapping[tuple[int, Space], str], now: int
) -> EncodedCommit:
    """`stored_space_keys` is by writer id and space. It empties a large `changes.trials`."""
    changes, revision, summary = commit
    study_id, base_writer_id = changes.study_id, changes.base_writer_id
    # A lease renewal keeps the revision and its writer, and so invalidates no other cache.
    writer_id = base_writer_id if revision == changes.base_revision else changes.writer_id
    rows: dict[RowWrite, list[Row]] = {}
    new_spaces: dict[Space, tuple[str, str]] = {}
    if changes.reports:
        rows[INSERT_REPORTS] = serialization.encode_report_rows(changes)
    if changes.finished_report_numbers:
        rows[DELETE_REPORTS] = [(study_id, number) for number in changes.finished_report_numbers]
    if writer_id != base_writer_id:
        rows[UPSERT_WRITERS] = [(study_id, base_writer_id, changes.base_revision)]
    if changes.leases and (numbers := changes.leases.keys() - changes.trials.keys()):
        rows[RENEW_LEASES] = [
            (study_id, study_id * IDS_PER_STUDY + number, changes.leases[number])
            for number in numbers
        ]
    if any(changes.idempotency_records):
        records = changes.idempotency_records.items()
        rows[INSERT_REQUESTS] = [(study_id, key, record, now) for key, record in records if key]
    if changes.trials:
        rows[UPSERT_TRIALS] = _encode_trials(changes, stored_space_keys, new_spaces)
    if new_spaces:
        rows[INSERT_SPACES] = [(study_id, *entry) for entry in new_spaces.values()]
    update = RevisionUpdate(
        study_id,
        changes.base_revision,
        base_writer_id,
        revision,
        writer_id,
        serialization.encode_summary(summary),
    )
    return EncodedCommit(changes, update, rows, new_spaces)


def _encode_trials(
    changes: ChangeSet,
    stored_space_keys: Mapping[tuple[int, Space], str],
    new_spaces: dict[Space, tuple[str, str]],
) -> list[Row]:
    """Return the trials' rows, and add the spaces that need a row to `new_spaces`."""
    trials, rows = changes.trials, []
    use_counts = Counter([trial.space for trial in trials.values()])
    # Freeing each trial as it is encoded halves the peak memory of a large upload.
    take_trial = trials.pop if len(trials) > limits.BATCH.maximum else trials.__getitem__
    for trial in map(take_trial, list(trials)):
        space = trial.space
        key = stored_space_keys.get((changes.writer_id, space), "")
        # An unfinished trial's space changes with each parameter, so it is stored inline unless
        # other trials share it.
        if not key and (
            trial.state > RUNNING or use_counts[space] > 1 or space in changes.declared_spaces
        ):
            if space not in new_spaces:
                space_json = serialization.encode_space(space)
                new_spaces[space] = serialization.compute_space_key(space_json), space_json
            key = new_spaces[space][0]
        rows.append(serialization.encode_trial(changes.study_id, trial, key))
    return rows


def merge_rows(commits: Iterable[EncodedCommit]) -> dict[RowWrite, list[Row]]:
    merged: defaultdict[RowWrite, list[Row]] = defaultdict(list)
    for commit in commits:
        for write, rows in commit.rows.items():
            merged[write] += rows
    return merged
