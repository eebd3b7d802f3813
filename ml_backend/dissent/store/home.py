"""Everything that one installation keeps: its settings, database, folders and locks."""

import math
import secrets
import shutil
from contextlib import AbstractContextManager, suppress

from dissent.errors import DamagedError, DissentError, UnknownError
from dissent.settings import Settings
from dissent.store.database import Database
from dissent.store.locks import FileLocks
from dissent.store.records import Project, State, Survey
from dissent.store.tables import JOBS, PROJECTS, SURVEYS

PSEUDONYM_KEY, PASSWORD_FILE = "pseudonym.key", "dashboard.password"
FULL_BELOW_BYTES = 20 * 10**6


class Home:
    """What every use case is handed."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)

    def find_project(self, project_id: int) -> Project | None:
        """Return a project in any state, if it was ever connected."""
        try:
            with self.database.begin() as db:
                return db.one(PROJECTS, id=project_id)
        except ValueError as error:
            cause = " ".join(str(error).splitlines()[:2])
            raise DamagedError(f"Project {project_id}'s record is damaged: {cause}.") from None

    def readable_projects(self, *states: State) -> list[Project]:
        """Return the projects in some states, less any that is damaged. It must stop no other."""
        found = []
        for project_id in self.titles(*states):
            with suppress(DamagedError):
                found.append(self.find_project(project_id))
        return list(filter(None, found))

    def project(self, project_id: int, question: str | None = None) -> Project:
        """Return a connected project, with a question in view: by default the first."""
        project = self.find_project(project_id)
        if project is None or project.state != State.CONNECTED:
            raise UnknownError(
                f"Project {project_id} is not connected. Run `dissent connect {project_id}`."
            )
        return project.asking(question)

    def titles(self, *states: State) -> dict[int, str]:
        """Return the titles of the projects in some states, or in any, by id."""
        with self.database.begin() as db:
            return dict(db.values(PROJECTS, "id", "title", state=states or None))

    def connected_ids(self) -> list[int]:
        """Return the connected projects' ids."""
        return list(self.titles(State.CONNECTED))

    def leaving_ids(self) -> list[int]:
        """Return the ids of the projects that are being disconnected."""
        return list(self.titles(State.LEAVING))

    def add_project(self, project: Project) -> None:
        """Store a project, unless one of its id is there."""
        with self.database.begin() as db:
            db.put(PROJECTS, [project], replace=False)

    def set_survey(self, survey: Survey | None) -> None:
        """Replace or remove the survey, and forget the old one's job."""
        with self.database.begin() as db:
            db.delete(JOBS, project_id=[old.project_id for old in db.all(SURVEYS)])
            db.delete(SURVEYS)
            db.put(SURVEYS, [survey] if survey else [])

    def survey(self) -> Survey | None:
        """Return the survey project, if there is one."""
        with self.database.begin() as db:
            return db.one(SURVEYS)

    def update_project(self, project_id: int, **changes: object) -> None:
        """Set some of a project's columns, and leave the rest to whoever else is writing."""
        with self.database.begin() as db:
            db.update(PROJECTS, changes, id=project_id)

    def secret(self, name: str, length: int = 32, *, renew: bool = False) -> str:
        """Return the secret in a private file of the home, made of random bytes on first use."""
        path = self.settings.folder() / name
        try:
            with FileLocks(self.settings).hold("secrets"):
                if renew or not path.exists() or not path.stat().st_size:
                    path.touch(mode=0o600)
                    path.write_text(secrets.token_hex(length), encoding="ascii")
                return path.read_text(encoding="utf-8").strip()
        except (OSError, ValueError) as error:
            raise DissentError(f"Cannot use {path}: {error}.") from None

    def pseudonym_key(self) -> bytes:
        """Return the secret behind pseudonyms, so that they stay the same from export to export."""
        return self.secret(PSEUDONYM_KEY).encode()

    def password(self, *, renew: bool = False) -> str:
        """Return the dashboard's password."""
        if given := self.settings.password:
            return given.get_secret_value()
        return self.secret(PASSWORD_FILE, 10, renew=renew)

    def lock(self, name: str, wait: float = math.inf) -> AbstractContextManager[None]:
        """Hold a lock between processes, or raise `BusyError` after waiting for some seconds."""
        return self.database.locks.hold(name, wait)

    def is_locked(self, name: str) -> bool:
        """Say whether a living process holds the lock."""
        return self.database.locks.is_held(name)

    def shortage(self) -> str | None:
        """Say so if the home's disk is full, which the store then cannot record."""
        if shutil.disk_usage(self.settings.folder()).free >= FULL_BELOW_BYTES:
            return None
        return f"The disk that holds {self.settings.home} is full. Work goes on once there is room."
