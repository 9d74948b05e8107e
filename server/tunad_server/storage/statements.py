"""The SQL statements that both databases share, built once."""

import sqlalchemy as sa

from tunad_server.storage.schema import (
    checkpoints,
    reports,
    requests,
    spaces,
    studies,
    trials,
    warm_starts,
    writers,
)

_param = sa.bindparam

SELECT_STUDY_BY_ID = sa.select(studies).where(studies.c.id == _param("key"))
SELECT_STUDY_BY_NAME = sa.select(studies).where(studies.c.name == _param("key"))
LOCK_STUDY = SELECT_STUDY_BY_ID.with_for_update(key_share=True)
SELECT_STUDY_PAGE = (
    sa.select(studies).where(studies.c.id > _param("key")).order_by(studies.c.id).limit(64)
)
SELECT_REVISION = sa.select(studies.c.revision, studies.c.writer_id).where(
    studies.c.id == _param("key")
)
SELECT_LAST_REVISION_OF_WRITER = sa.select(writers.c.last_revision).where(
    writers.c.study_id == _param("study"), writers.c.id == _param("writer")
)
SELECT_WARM_START_SNAPSHOT = sa.select(warm_starts.c.snapshot).where(
    warm_starts.c.study_id == _param("study")
)

_IS_STUDY_CHECKPOINT = checkpoints.c.study_id == _param("study")
_IS_CHUNK = _IS_STUDY_CHECKPOINT & (checkpoints.c.key == _param("chunk"))
SELECT_CHECKPOINT_KEYS = sa.select(checkpoints.c.key).where(_IS_STUDY_CHECKPOINT)
SELECT_CHECKPOINT_CHUNK = sa.select(checkpoints.c.data).where(_IS_CHUNK)
DELETE_CHECKPOINT_CHUNK = sa.delete(checkpoints).where(_IS_CHUNK)

# A subquery, so that a trial and its reports are read from one snapshot. It returns the elements
# of a JSON list of `[revision, reports]`, in no defined order.
_SELECT_APPENDED_REPORTS = (
    sa.select(
        sa.func.aggregate_strings(
            sa.literal_column(
                "'[' || tunad_reports.revision || ',' || tunad_reports.reports || ']'"
            ),
            ",",
        )
    )
    .where(
        reports.c.study_id == trials.c.study_id,
        reports.c.number == trials.c.number,
        reports.c.revision > _param("reports_after", 0),
    )
    .scalar_subquery()
)
_SELECT_TRIALS = sa.select(
    *list(trials.c)[2:],
    sa.case((sa.text("state IN ('waiting', 'running')"), _SELECT_APPENDED_REPORTS)),
)
SELECT_TRIALS_AFTER_REVISION = (
    _SELECT_TRIALS.where(trials.c.study_id == _param("study"), trials.c.revision > _param("after"))
    .order_by(trials.c.revision)
    .limit(_param("row_count"))
)
SELECT_TRIALS_IN_RANGE = (
    _SELECT_TRIALS.where(trials.c.id.between(_param("low"), _param("high")))
    .order_by(trials.c.id)
    .limit(_param("row_count"))
)
SELECT_TRIALS_BY_ID = _SELECT_TRIALS.where(trials.c.id.in_(_param("ids", expanding=True))).order_by(
    trials.c.id
)
SELECT_SPACES = sa.select(spaces.c.key, spaces.c.params).where(
    spaces.c.study_id == _param("study"), spaces.c.key.in_(_param("keys", expanding=True))
)

# A literal, so that the planner can match it with the condition of the partial index.
_HAS_LEASE = sa.text("lease_expires > 0")
_IS_IN_STUDY = trials.c.study_id == _param("study", type_=sa.BigInteger)
SELECT_EXPIRED_LEASES = sa.select(
    trials.c.study_id, trials.c.number, trials.c.lease_seconds, trials.c.lease_expires
).where(_HAS_LEASE, trials.c.lease_expires < _param("now"))
SELECT_EXPIRED_LEASES_OF_STUDY = SELECT_EXPIRED_LEASES.where(_IS_IN_STUDY)
_FULL_LEASE = _param("now", type_=sa.BigInteger) + sa.cast(
    trials.c.lease_seconds * 1e6, sa.BigInteger
)
_EXTENDED_LEASE = trials.c.lease_expires + _param("extension", type_=sa.BigInteger)
SELECT_LEASES_OF_STUDY = sa.select(trials.c.id).where(_HAS_LEASE, _IS_IN_STUDY)
# A locked row is being renewed. Skipping it also rules out a deadlock with that transaction.
EXTEND_LEASES = (
    sa.update(trials)
    .where(
        trials.c.id.in_(SELECT_LEASES_OF_STUDY.with_for_update(skip_locked=True).correlate(None))
    )
    .values(
        lease_expires=sa.case((_EXTENDED_LEASE < _FULL_LEASE, _EXTENDED_LEASE), else_=_FULL_LEASE)
    )
)
SELECT_STUDIES_WITH_FUTURE_LEASES = (
    sa.select(trials.c.study_id).where(_HAS_LEASE, trials.c.lease_expires > _FULL_LEASE).distinct()
)

SELECT_IDEMPOTENCY_RECORD = sa.select(requests.c.note).where(
    requests.c.study_id == _param("study"), requests.c.id == _param("request")
)
SELECT_OPTUNA_STUDY = sa.text("SELECT 1 FROM studies WHERE study_name = :name")
