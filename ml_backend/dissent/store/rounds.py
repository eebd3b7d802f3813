"""Guideline rounds: named moments from which a project's annotators had new instructions."""

from dissent.errors import DissentError
from dissent.store.home import Home
from dissent.store.tables import Round


def mark_round(home: Home, project_id: int, name: str, starts_at: float, *, move: bool) -> None:
    """Add a round. One that exists is moved only if `move` is set."""
    home.project(project_id)
    if not name.strip():
        raise DissentError("A round needs a name.")
    with home.database.begin() as db:
        if not move and db.count(Round, project_id=project_id, name=name):
            raise DissentError(
                f"The round {name!r} exists. Choose another name. `dissent round --at` moves one."
            )
        db.put([Round(project_id=project_id, name=name, starts_at=starts_at)])


def remove_round(home: Home, project_id: int, name: str) -> None:
    """Forget a round. Its votes join the round before."""
    with home.database.begin() as db:
        known = [row.name for row in db.all(Round, project_id=project_id)]
        if name not in known:
            listed = ", ".join(known) or "none"
            raise DissentError(f"Project {project_id} has no round {name!r}. Its rounds: {listed}.")
        db.delete(Round, project_id=project_id, name=name)
