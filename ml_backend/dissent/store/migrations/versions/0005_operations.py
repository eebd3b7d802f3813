"""Format 5: jobs that come in parts, incidents, and the mark on the shared model folder."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"
_KEPT = "project_id, kind, requested, served, attempts, runs, runner, progress, ended_at, error"


def upgrade() -> None:
    """Add them. Each job so far becomes part 0."""
    op.create_table(
        "jobs_in_parts",
        sa.Column("project_id", sa.BigInteger(), primary_key=True),
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("part", sa.BigInteger(), primary_key=True),
        *(
            sa.Column(name, sa.BigInteger(), nullable=False)
            for name in ("requested", "served", "attempts", "runs")
        ),
        *(sa.Column(name, sa.Text()) for name in ("runner", "progress", "error")),
        sa.Column("ended_at", sa.Double()),
    )
    op.execute(f"INSERT INTO jobs_in_parts (part, {_KEPT}) SELECT 0, {_KEPT} FROM jobs")
    op.drop_table("jobs")
    op.rename_table("jobs_in_parts", "jobs")
    op.create_table(
        "incidents",
        sa.Column("project_id", sa.BigInteger(), primary_key=True),
        sa.Column("what", sa.Text(), primary_key=True),
        sa.Column("last_at", sa.Double(), nullable=False),
        sa.Column("times", sa.BigInteger(), nullable=False),
    )
    op.add_column(
        "installation", sa.Column("marked", sa.Boolean(), nullable=False, server_default=sa.false())
    )
