"""The tables, as the last migration leaves them. docs/architecture.md describes the columns.

JSON is stored as text, because neither database's own types hold NaN, the infinities and NUL.
Times are microseconds since 1970 UTC.
"""

import sqlalchemy as sa

VERSION = "2"
VERSION_TABLE = "tunad_version"

metadata = sa.MetaData()

# In SQLite only a key of type INTEGER is the row id, and it has 64 bits.
_ID_TYPE = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

studies = sa.Table(
    "tunad_studies",
    metadata,
    sa.Column("id", _ID_TYPE, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Column("summary", sa.Text, nullable=False),
    sa.Column("create_time", sa.BigInteger, nullable=False),
    sa.Column("definition", sa.Text, nullable=False),
    sa.Column("user_attrs", sa.Text, nullable=False),
    sa.Column("system_attrs", sa.Text, nullable=False),
    sa.Column("writer_id", sa.BigInteger, nullable=False, server_default="0"),
    sa.UniqueConstraint("name", name="tunad_studies_name"),
    sqlite_autoincrement=True,
)

# The last revision that each earlier writer of a study committed. See `Storage.descends_from`.
writers = sa.Table(
    "tunad_writers",
    metadata,
    sa.Column("study_id", sa.BigInteger, primary_key=True),
    sa.Column("id", sa.BigInteger, primary_key=True),
    sa.Column("last_revision", sa.BigInteger, nullable=False),
)

# Separate from the study's row, which every GetStudy and every locked commit reads.
warm_starts = sa.Table(
    "tunad_warm_starts",
    metadata,
    sa.Column("study_id", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("snapshot", sa.Text, nullable=False),
)

spaces = sa.Table(
    "tunad_spaces",
    metadata,
    sa.Column("study_id", sa.BigInteger, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("params", sa.Text, nullable=False),
)

trials = sa.Table(
    "tunad_trials",
    metadata,
    sa.Column("id", _ID_TYPE, primary_key=True, autoincrement=False),
    sa.Column("study_id", sa.BigInteger, nullable=False),
    sa.Column("number", sa.Integer, nullable=False),
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("space_key", sa.Text, nullable=False),
    sa.Column("params", sa.Text, nullable=False),
    sa.Column("unconfirmed", sa.Integer, nullable=False),
    sa.Column("objective_values", sa.Text, nullable=False),
    sa.Column("constraints", sa.Text, nullable=False),
    sa.Column("reports", sa.Text, nullable=False),
    sa.Column("user_attrs", sa.Text, nullable=False),
    sa.Column("system_attrs", sa.Text, nullable=False),
    sa.Column("start_time", sa.BigInteger),
    sa.Column("finish_time", sa.BigInteger),
    sa.Column("failure", sa.Text, nullable=False),
    sa.Column("excluded", sa.SmallInteger, nullable=False),
    sa.Column("request_id", sa.Text, nullable=False),
    sa.Column("lease_seconds", sa.Double, nullable=False),
    sa.Column("lease_expires", sa.BigInteger, nullable=False),
    sa.Column("prediction", sa.Text, nullable=False),
    sa.Column("details", sa.Text, nullable=False),
    sa.Index("tunad_trials_revision", "study_id", "revision"),
    sa.Index(
        "tunad_trials_lease",
        "study_id",
        "lease_expires",
        sqlite_where=sa.text("lease_expires > 0"),
        postgresql_where=sa.text("lease_expires > 0"),
    ),
)

# The reports that each commit added to an unfinished trial. When it finishes they move to its row.
reports = sa.Table(
    "tunad_reports",
    metadata,
    sa.Column("study_id", sa.BigInteger, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("revision", sa.BigInteger, primary_key=True),
    sa.Column("reports", sa.Text, nullable=False),
    sqlite_with_rowid=False,
)

# A cache, which may be emptied at any time. See `study/checkpoint.py`.
checkpoints = sa.Table(
    "tunad_checkpoints",
    metadata,
    sa.Column("study_id", sa.BigInteger, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

requests = sa.Table(
    "tunad_requests",
    metadata,
    sa.Column("study_id", sa.BigInteger, primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("note", sa.Text, nullable=False),
    sa.Column("time", sa.BigInteger, nullable=False),
)
