"""Model versions, and the cache of embeddings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from dissent.store.database import Transaction
from dissent.store.home import Home
from dissent.store.records import ModelVersion, Project, Unreadable
from dissent.store.tables import EMBEDDINGS, PROJECTS, UNREADABLE, VERSIONS, Embedding


def versions(
    home: Home, project_id: int | None = None, question: str | None = None
) -> list[ModelVersion]:
    """Return the training runs of a question, of a project or of all, oldest first."""
    with home.database.begin() as db:
        return db.all(VERSIONS, project_id=project_id, question=question)


def add_version(home: Home, run: ModelVersion) -> None:
    """Record a run, and in the same commit make it serve if it is promoted."""
    with home.database.begin() as db:
        db.put(VERSIONS, [run])
        if run.promoted:
            _serve(db, run.project_id, run.question, run.version)


def _serve(db: Transaction, project_id: int, question: str, version: int) -> None:
    db.add(PROJECTS, "vote_changes", 0, id=project_id)  # It locks the row until the commit.
    for (serving,) in db.values(PROJECTS, "serving", id=project_id):
        db.update(PROJECTS, {"serving": serving | {question: version}}, id=project_id)


def serve(home: Home, project: Project, version: int) -> None:
    """Make a version serve the question in view."""
    with home.database.begin() as db:
        _serve(db, project.id, project.question.control, version)


def delete_versions(home: Home, project_id: int, numbers: list[int]) -> None:
    """Forget runs."""
    with home.database.begin() as db:
        db.delete(VERSIONS, project_id=project_id, version=numbers)


@dataclass(frozen=True)
class EmbeddingCache:
    """Vectors by key."""

    _home: Home

    def keys(self, among: Collection[bytes] | None = None) -> set[bytes]:
        """Return the keys that it has."""
        with self._home.database.begin() as db:
            return {key for (key,) in db.values(EMBEDDINGS, "key", key=among)}

    def read(self, keys: Collection[bytes]) -> dict[bytes, bytes]:
        """Return the vectors that it has."""
        with self._home.database.begin() as db:
            return dict(db.values(EMBEDDINGS, "key", "vector", key=keys))

    def write(self, vectors: Mapping[bytes, bytes]) -> None:
        """Add vectors."""
        with self._home.database.begin() as db:
            db.put(EMBEDDINGS, map(Embedding._make, vectors.items()), replace=False)
            db.delete(UNREADABLE, key=vectors.keys())

    def delete(self, keys: Collection[bytes]) -> None:
        """Delete vectors, or the record of why there are none."""
        with self._home.database.begin() as db:
            db.delete(UNREADABLE, key=keys)
            db.delete(EMBEDDINGS, key=keys)

    def failures(self) -> dict[bytes, Unreadable]:
        """Return the files that could not be read."""
        with self._home.database.begin() as db:
            return {each.key: each for each in db.all(UNREADABLE)}

    def note_failures(self, failures: Collection[Unreadable]) -> None:
        """Record files that could not be read."""
        with self._home.database.begin() as db:
            db.put(UNREADABLE, failures)

    def retry_failures(self) -> None:
        """Make every file that could not be read due for another try."""
        with self._home.database.begin() as db:
            db.update(UNREADABLE, {"at": 0.0})
