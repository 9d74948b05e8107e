"""PostgreSQL's statements for commits. Rows are passed as one JSON array for each kind of write."""

from functools import cache

from sqlalchemy.dialects import postgresql

from tunad_server.storage.commits import DELETE_REPORTS, RENEW_LEASES, RowWrite

_FROM_JSON = "FROM jsonb_array_elements(%s::jsonb) AS cells"
# The parameter is a list of `RevisionUpdate`s. The lock rechecks the condition on the latest row.
_COMPARE_AND_SET_REVISIONS = f"""
matched AS MATERIALIZED (
    SELECT locked.id, cells {_FROM_JSON}, LATERAL (
        SELECT id FROM tunad_studies
        WHERE id = (cells ->> 0)::bigint
            AND revision = (cells ->> 1)::bigint AND writer_id = (cells ->> 2)::bigint
        FOR NO KEY UPDATE {{lock_option}}
    ) AS locked
), updated AS (
    UPDATE tunad_studies
    SET revision = (cells ->> 3)::bigint, writer_id = (cells ->> 4)::bigint, summary = cells ->> 5
    FROM matched
    WHERE tunad_studies.id = matched.id AND tunad_studies.id = ANY(ARRAY(SELECT id FROM matched))
)"""
_TEMPLATES = {
    DELETE_REPORTS: "DELETE FROM tunad_reports WHERE (study_id, number) IN ({rows})",
    RENEW_LEASES: """
        UPDATE tunad_trials SET lease_expires = new.expiry_time
        FROM ({rows}) AS new (study, trial, expiry_time) WHERE id = new.trial""",
}


@cache
def build_write(write: RowWrite, only_matched: bool = False) -> str:
    """Return the statement of `write`. Its parameter is the JSON array of the rows."""
    values = [
        f"(cells ->> {index})::{column.type.compile(postgresql.dialect())}"  # type: ignore[no-untyped-call]
        for index, column in enumerate(write.columns)
    ]
    rows = f"SELECT {', '.join(values)} {_FROM_JSON}"
    if only_matched:
        study_id = values[[column.name for column in write.columns].index("study_id")]
        rows += f" WHERE {study_id} = ANY(ARRAY(SELECT id FROM matched))"
    return (write.insert_template or _TEMPLATES[write]).format(rows=rows)


@cache
def build_commit(writes: tuple[RowWrite, ...], skip_locked: bool) -> str:
    """Return a statement that commits several studies, and selects the ids of those it has written.

    Its parameters are the revision updates, and then the rows of each of `writes`.
    """
    parts = [_COMPARE_AND_SET_REVISIONS.format(lock_option="SKIP LOCKED" if skip_locked else "")]
    parts += [f"write{index} AS ({build_write(each, True)})" for index, each in enumerate(writes)]
    return f"WITH {', '.join(parts)} SELECT id FROM matched"
