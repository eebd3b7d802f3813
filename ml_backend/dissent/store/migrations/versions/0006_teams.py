"""Format 6: rosters, held tasks, and what tells one task or question from another."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"
_ADDED = (
    ("projects", "bought_before", sa.BigInteger(), "0"),
    ("users", "removed", sa.Boolean(), sa.false()),
    ("users", "logs_in", sa.Boolean(), sa.true()),
    ("tasks", "blocking", sa.BigInteger(), "0"),
    ("tasks", "created_at", sa.Text(), ""),
    ("tasks", "unknown_labels", sa.JSON(), "{}"),
    ("requests", "target", sa.BigInteger(), "0"),
    ("model_versions", "question", sa.Text(), ""),
)
_ORPHAN = (
    "NOT EXISTS (SELECT 1 FROM tasks WHERE tasks.project_id = requests.project_id "
    "AND tasks.task_id = requests.task_id)"
)


def _keys(*names: str) -> list[sa.Column[int]]:
    return [sa.Column(name, sa.BigInteger(), primary_key=True) for name in names]


def upgrade() -> None:
    """Add them. The next sync reads every task again, which fills the roster."""
    for table, name, kind, default in _ADDED:
        op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))
    op.create_table(
        "roster",
        *_keys("project_id", "user_id"),
        sa.Column("choice", sa.Text()),
        sa.Column("worked_at", sa.Double()),
        sa.Column("imported_only", sa.Boolean(), nullable=False),
        sa.Column("awaited_since", sa.Double()),
    )
    op.create_table(
        "holds",
        *_keys("project_id", "task_id"),
        sa.Column("locks", sa.JSON(), nullable=False),
        *(
            sa.Column(name, sa.BigInteger(), nullable=False)
            for name in ("submitted", "active", "abandoned")
        ),
    )
    op.execute("UPDATE projects SET pulled_until = NULL")
    op.execute("UPDATE tasks SET blocking = taken")
    op.execute("UPDATE requests SET target = COALESCE(pending_overlap, overlap, 0)")
    op.execute(
        "UPDATE projects SET bought_before = (SELECT COALESCE(SUM(bought), 0) FROM requests "
        f"WHERE requests.project_id = projects.id AND {_ORPHAN})"
    )
    op.execute(f"DELETE FROM requests WHERE {_ORPHAN}")
    _name_the_questions()


def _name_the_questions() -> None:
    """Decisions and models so far belong to their project's present question."""
    op.create_table(
        "decisions_by_question",
        *_keys("project_id", "task_id"),
        sa.Column("question", sa.Text(), primary_key=True),
        sa.Column("votes", sa.BigInteger()),
    )
    connection = op.get_bind()
    projects = sa.table("projects", sa.column("id"), sa.column("question", sa.JSON()))
    for project_id, question in connection.execute(sa.select(projects)).all():
        given = {"id": project_id, "control": question.get("control", "")}
        for statement in (
            "INSERT INTO decisions_by_question SELECT project_id, task_id, :control, votes "
            "FROM decisions WHERE project_id = :id",
            "UPDATE model_versions SET question = :control WHERE project_id = :id",
        ):
            connection.execute(sa.text(statement), given)
    op.drop_table("decisions")
    op.rename_table("decisions_by_question", "decisions")
