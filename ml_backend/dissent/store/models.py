"""Model versions, and the cache of embeddings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from dissent.store.home import Home
from dissent.store.records import ModelVersion
from dissent.store.tables import EMBEDDINGS, PROJECTS, VERSIONS, Embedding


def versions(home: Home, project_id: int | None = None) -> list[ModelVersion]:
    """Return the training runs of a project or of all, oldest first."""
    with home.database.begin() as db:
        return db.all(VERSIONS, project_id=project_id)


def add_version(home: Home, run: ModelVersion) -> None:
    """Record a run, and in the same commit make it serve if it is promoted."""
    with home.database.begin() as db:
        db.put(VERSIONS, [run])
        if run.promoted:
            db.update(PROJECTS, {"serving_version": run.version}, id=run.project_id)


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

    def delete(self, keys: Collection[bytes]) -> None:
        """Delete vectors."""
        with self._home.database.begin() as db:
            db.delete(EMBEDDINGS, key=keys)
