"""Format 7: the question in the keys, each vote's raw answer, and a project's typed state."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"
_KEYS = {
    "votes": ("project_id", "task_id", "question", "annotator"),
    "forecasts": ("project_id", "task_id", "question"),
    "standings": ("project_id", "task_id", "question"),
    "profile_fits": ("project_id", "question"),
    "summaries": ("project_id", "question"),
}


def upgrade() -> None:
    """What is stored belongs to its project's question. The next sync fills in the raw answers."""
    op.alter_column("projects", "report", new_column_name="tally")
    op.alter_column("standings", "voice", new_column_name="viewpoint")
    op.add_column("projects", sa.Column("sync", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("votes", sa.Column("raw", sa.JSON(), nullable=False, server_default="[]"))
    op.execute("UPDATE projects SET pulled_until = NULL")
    connection, known = op.get_bind(), sa.MetaData()
    projects = sa.Table("projects", known, autoload_with=connection)
    for project in connection.execute(sa.select(projects)).all():
        sync = project.tally | {"planned": "tasks" in project.tally}
        connection.execute(projects.update().where(projects.c.id == project.id).values(sync=sync))
    for name, key in _KEYS.items():
        old = sa.Table(name, known, autoload_with=connection)
        new = op.create_table(
            f"{name}_by_question",
            sa.Column("question", sa.Text(), nullable=False),
            *(sa.Column(c.name, c.type, nullable=c.nullable, autoincrement=False) for c in old.c),
            sa.PrimaryKeyConstraint(*key),
        )
        control = sa.func.coalesce(projects.c.question["control"].as_string(), "")
        rows = sa.select(control, old).join(projects, projects.c.id == old.c.project_id)
        op.execute(new.insert().from_select(new.c.keys(), rows))
        op.drop_table(name)
        op.rename_table(new.name, name)
