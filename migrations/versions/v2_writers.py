"""Add revisions' writers, warm-start snapshots, unfinished trials' reports and checkpoints."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column(
        "tunad_studies", sa.Column("writer_id", sa.BigInteger, nullable=False, server_default="0")
    )
    op.create_table(
        "tunad_writers",
        sa.Column("study_id", sa.BigInteger, primary_key=True),
        sa.Column("id", sa.BigInteger, primary_key=True),
        sa.Column("last_revision", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "tunad_warm_starts",
        sa.Column("study_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("snapshot", sa.Text, nullable=False),
    )
    op.create_table(
        "tunad_reports",
        sa.Column("study_id", sa.BigInteger, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("revision", sa.BigInteger, primary_key=True),
        sa.Column("reports", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tunad_checkpoints",
        sa.Column("study_id", sa.BigInteger, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        # Compressing floats is slow, and saves little.
        op.execute("ALTER TABLE tunad_checkpoints ALTER COLUMN data SET STORAGE EXTERNAL")
    condition = "WHERE state IN ('waiting', 'running') AND reports <> '[]'"
    op.execute(
        "INSERT INTO tunad_reports"
        f" SELECT study_id, number, revision, reports FROM tunad_trials {condition}"
    )
    op.execute(f"UPDATE tunad_trials SET reports = '[]' {condition}")
    op.drop_index("tunad_trials_lease", "tunad_trials")
    op.create_index(
        "tunad_trials_lease",
        "tunad_trials",
        ["study_id", "lease_expires"],
        sqlite_where=sa.text("lease_expires > 0"),
        postgresql_where=sa.text("lease_expires > 0"),
    )
