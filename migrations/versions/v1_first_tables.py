"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "tunad_studies",
        sa.Column("id", key, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("create_time", sa.BigInteger, nullable=False),
        sa.Column("definition", sa.Text, nullable=False),
        sa.Column("user_attrs", sa.Text, nullable=False),
        sa.Column("system_attrs", sa.Text, nullable=False),
        sa.UniqueConstraint("name", name="tunad_studies_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tunad_spaces",
        sa.Column("study_id", sa.BigInteger, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("params", sa.Text, nullable=False),
    )
    op.create_table(
        "tunad_trials",
        sa.Column("id", key, primary_key=True, autoincrement=False),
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
            "lease_expires",
            sqlite_where=sa.text("lease_expires > 0"),
            postgresql_where=sa.text("lease_expires > 0"),
        ),
    )
    op.create_table(
        "tunad_requests",
        sa.Column("study_id", sa.BigInteger, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("note", sa.Text, nullable=False),
        sa.Column("time", sa.BigInteger, nullable=False),
    )
