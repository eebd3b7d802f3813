"""Format 4: what the dashboard searches, shows and remembers."""

import sqlalchemy as sa
from alembic import op

from dissent.domain.content import searchable

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    """Add them. The next sync works every forecast out again."""
    op.drop_column("users", "active_at")  # Nothing reads it.
    op.add_column("tasks", sa.Column("reasons", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("tasks", sa.Column("search", sa.Text(), nullable=False, server_default=""))
    _fill_search()
    op.add_column("forecasts", sa.Column("observed", sa.Double()))
    op.execute("UPDATE forecasts SET basis = ''")
    op.create_table(
        "decisions",
        sa.Column("project_id", sa.BigInteger(), primary_key=True),
        sa.Column("task_id", sa.BigInteger(), primary_key=True),
        sa.Column("votes", sa.BigInteger()),
    )
    op.create_table(
        "summaries",
        sa.Column("project_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("made_at", sa.Double(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("figures", sa.JSON(), nullable=False),
    )


def _fill_search() -> None:
    connection = op.get_bind()
    found = sa.text("SELECT project_id, task_id, texts FROM tasks").columns(texts=sa.JSON)
    rows = [{"p": p, "t": t, "s": searchable(texts)} for p, t, texts in connection.execute(found)]
    if rows:
        change = "UPDATE tasks SET search = :s WHERE project_id = :p AND task_id = :t"
        connection.execute(sa.text(change), rows)
