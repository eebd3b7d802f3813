"""Format 2: guideline rounds, and task data to group agreement by."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    """Add them, and have every project pulled again to fill in the data."""
    op.create_table(
        "rounds",
        sa.Column("project_id", sa.BigInteger(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("starts_at", sa.Double(), nullable=False),
    )
    op.add_column("tasks", sa.Column("attributes", sa.JSON(), nullable=False, server_default="{}"))
    op.execute("UPDATE projects SET pulled_until = NULL")
