"""Format 9: final labels, known answers, qualification, personal links and tokens."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"
_TASK = {"project_id": sa.BigInteger, "task_id": sa.BigInteger}
_ASKED = _TASK | {"question": sa.Text}


def _table(
    name: str, key: dict[str, Any], optional: dict[str, Any] | None = None, /, **required: Any
) -> None:
    op.create_table(
        name,
        *(sa.Column(n, kind(), primary_key=True, autoincrement=False) for n, kind in key.items()),
        *(sa.Column(n, kind(), nullable=False) for n, kind in required.items()),
        *(sa.Column(n, kind()) for n, kind in (optional or {}).items()),
    )


def upgrade() -> None:
    """The next sync reads every task again, for its own data, ground truth and words."""
    text, time, number = sa.Text, sa.Double, sa.BigInteger
    _table("own_data", _TASK, data=sa.JSON)
    _table("truths", _ASKED, {"author": number}, label=text, origin=text, at=time)
    about = {"note": text, "reviewer": text, "at": time, "revision": number, "before": sa.JSON}
    _table("reviews", _ASKED, {"ruling": text, "label": text}, **about)
    _table("known_answers", _ASKED, label=text, origin=text, since=time)
    _table("checks", _TASK, voters=sa.JSON, takers=sa.JSON, since=time, in_use=sa.Boolean)
    owner = {"project_id": number, "user_id": number, "used_at": time, "left_at": time}
    about = {"access": text, "made_at": time, "name": text, "revoked": sa.Boolean}
    _table("access_keys", {"secret": text}, owner, **about)
    op.add_column("roster", sa.Column("score", sa.Text()))
    op.add_column("roster", sa.Column("set_aside_at", sa.Double()))
    for table, column in (("tasks", "overwritten"), ("standings", "dealt")):
        op.add_column(table, sa.Column(column, sa.JSON(), nullable=False, server_default="[]"))
    op.execute("UPDATE projects SET pulled_until = NULL")
