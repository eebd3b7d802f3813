"""Everything that one installation keeps: its settings, database, folders and locks."""

import secrets

from filelock import BaseFileLock, FileLock, Timeout

from dissent.errors import DissentError
from dissent.settings import Settings
from dissent.store.database import Database
from dissent.store.tables import Project, Survey

CONNECTED, LEAVING, DISCONNECTED = "connected", "leaving", "disconnected"


class Home:
    """What every use case is handed."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)

    def find_project(self, project_id: int) -> Project | None:
        """Return a project in any state, if it was ever connected."""
        with self.database.begin() as db:
            return db.one(Project, id=project_id)

    def project(self, project_id: int) -> Project:
        """Return a connected project."""
        project = self.find_project(project_id)
        if project is None or project.state != CONNECTED:
            raise DissentError(
                f"Project {project_id} is not connected. Run `dissent connect {project_id}`."
            )
        return project

    def connected_ids(self) -> list[int]:
        """Return the connected projects' ids."""
        with self.database.begin() as db:
            return [row.id for row in db.values(Project, "id", state=CONNECTED)]

    def survey(self) -> Survey | None:
        """Return the survey project, if there is one."""
        with self.database.begin() as db:
            return db.one(Survey)

    def update_project(self, project_id: int, **changes: object) -> None:
        """Set some of a project's columns, and leave the rest to whoever else is writing."""
        with self.database.begin() as db:
            db.update(Project, changes, id=project_id)

    def pseudonym_key(self) -> bytes:
        """Return the secret behind pseudonyms, so that they stay the same from export to export."""
        path = self.settings.folder() / "pseudonym.key"
        with self.lock("pseudonyms"):
            if not path.exists() or not path.stat().st_size:
                path.touch(mode=0o600)
                path.write_text(secrets.token_hex(32), encoding="ascii")
            return path.read_bytes()

    def lock(self, name: str) -> BaseFileLock:
        """Return a lock between processes. The system frees it if its holder dies."""
        return FileLock(self.settings.folder("locks") / name)

    def is_locked(self, name: str) -> bool:
        """Say whether a living process holds the lock."""
        try:
            with self.lock(name).acquire(blocking=False):
                return False
        except Timeout:
            return True
