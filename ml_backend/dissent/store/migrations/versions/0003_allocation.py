"""Format 3: what allocation, routing and fine-tuning remember, profiles, and the survey."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    """Add them. The next sync works every forecast out again."""
    op.add_column("users", sa.Column("active_at", sa.Double()))
    tuned = sa.Column("tuned_changes", sa.BigInteger(), nullable=False, server_default="0")
    op.add_column("projects", tuned)
    for name, kind, default in (
        ("error", sa.Double(), "0"),
        ("value", sa.Double(), "0"),
        ("recommended", sa.BigInteger(), "1"),
        ("unheard", sa.JSON(), "{}"),
    ):
        op.add_column("forecasts", sa.Column(name, kind, nullable=False, server_default=default))
    op.add_column("forecasts", sa.Column("missed", sa.Text()))
    op.create_table(
        "standings",
        sa.Column("project_id", sa.BigInteger(), primary_key=True),
        sa.Column("task_id", sa.BigInteger(), primary_key=True),
        sa.Column("unasked_before", sa.BigInteger(), nullable=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("flag", sa.Text()),
        sa.Column("reason", sa.Text()),
        sa.Column("voice", sa.Text()),
        sa.Column("person", sa.BigInteger()),
        sa.Column("asked_at", sa.Double(), nullable=False),
        sa.Column("passed", sa.JSON(), nullable=False),
    )
    op.create_table(
        "profiles",
        sa.Column("user_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("attributes", sa.JSON(), nullable=False),
        sa.Column("stored_at", sa.Double(), nullable=False),
        sa.Column("answered_at", sa.Double()),
    )
    op.create_table(
        "profile_fits",
        sa.Column("project_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("suits", sa.Text(), nullable=False),
        sa.Column("findings", sa.JSON(), nullable=False),
        sa.Column("model", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "surveys",
        sa.Column("project_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.Column("keep_answers", sa.Boolean(), nullable=False),
    )
