"""Format 10: several questions in a project, comments, and files that cannot be read."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    """What is stored belongs to its project's one question. The next sync reads all tasks again."""
    op.create_table(
        "unreadable",
        sa.Column("key", sa.LargeBinary(), primary_key=True),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
    )
    op.add_column("standings", sa.Column("about", sa.Text(), nullable=False, server_default=""))
    for column in ("form", "serving"):
        op.add_column("projects", sa.Column(column, sa.JSON(), nullable=False, server_default="{}"))
    op.alter_column("tasks", "reasons", new_column_name="comments")
    connection, known = op.get_bind(), sa.MetaData()
    projects, tasks = (sa.Table(n, known, autoload_with=connection) for n in ("projects", "tasks"))
    for project in connection.execute(sa.select(projects)).all():
        control, version = project.question.get("control", ""), project.serving_version
        changes = {"serving": {control: version} if version else {}, "pulled_until": None}
        connection.execute(projects.update().where(projects.c.id == project.id).values(changes))
        own = tasks.c.project_id == project.id
        read = sa.select(tasks.c.task_id, tasks.c.ignored, tasks.c.unknown_labels, tasks.c.comments)
        rows = [
            {
                "task": task_id,
                "ignored": {control: ignored} if ignored else {},
                "unknown_labels": {control: unknown} if unknown else {},
                "comments": {user: {"dissent_why": text} for user, text in reasons.items()},
            }
            for task_id, ignored, unknown, reasons in connection.execute(read.where(own))
            if ignored or unknown or reasons
        ]
        if rows:
            one = tasks.c.task_id == sa.bindparam("task")
            connection.execute(tasks.update().where(own, one), rows)
    op.drop_column("projects", "serving_version")
