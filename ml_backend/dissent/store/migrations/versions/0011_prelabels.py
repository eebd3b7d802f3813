"""Format 11: other models' pre-labels, and first guesses."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    """The next sync reads all tasks again, to see which were filled in by a prediction."""
    op.create_table(
        "prelabels",
        sa.Column("project_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("task_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("question", sa.Text(), primary_key=True),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("ids", sa.JSON(), nullable=False),
    )
    for column in ("started_from", "prefilled"):
        op.add_column("tasks", sa.Column(column, sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("forecasts", sa.Column("guess", sa.Double()))
    op.execute("UPDATE projects SET pulled_until = NULL")
