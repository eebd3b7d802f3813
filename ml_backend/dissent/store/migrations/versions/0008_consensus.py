"""Format 8: each task's consensus, and a goal in every project's options."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    """Projects keep the goal that was the default. The next sync works each consensus out."""
    op.add_column("forecasts", sa.Column("consensus", sa.Text()))
    op.add_column(
        "forecasts", sa.Column("outvoted", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column(
        "forecasts", sa.Column("divided", sa.Double(), nullable=False, server_default="0")
    )
    connection = op.get_bind()
    projects = sa.Table("projects", sa.MetaData(), autoload_with=connection)
    for project in connection.execute(sa.select(projects)).all():
        options = {"goal": "label"} | project.options
        connection.execute(
            projects.update().where(projects.c.id == project.id).values(options=options)
        )
