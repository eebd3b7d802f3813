"""Guideline rounds: named moments from which a project's annotators had new instructions."""

from dissent.errors import DissentError
from dissent.store.home import Home
from dissent.store.tables import ROUNDS, Round


def rounds_of(home: Home, project_id: int) -> dict[str, float]:
    """Return when each round starts, by name."""
    with home.database.begin() as db:
        return dict(db.all(ROUNDS, project_id=project_id))


def mark_round(home: Home, project_id: int, name: str, starts_at: float, *, move: bool) -> None:
    """Add a round. One that exists is moved only if `move` is set."""
    home.project(project_id)
    if not name.strip():
        raise DissentError("A round needs a name.")
    if not move and name in rounds_of(home, project_id):
        raise DissentError(
            f"The round {name!r} exists. Choose another name. `dissent round --at` moves one."
        )
    with home.database.begin() as db:
        db.put(ROUNDS, [Round(name, starts_at)], project_id=project_id)


def remove_round(home: Home, project_id: int, name: str) -> None:
    """Forget a round. Its votes join the round before."""
    if name not in (known := rounds_of(home, project_id)):
        listed = ", ".join(known) or "none"
        raise DissentError(f"Project {project_id} has no round {name!r}. Its rounds: {listed}.")
    with home.database.begin() as db:
        db.delete(ROUNDS, project_id=project_id, name=name)
