"""One project, as the store and Label Studio each have it."""

from dataclasses import dataclass, field

from dissent.errors import DissentError
from dissent.progress import Progress, silent
from dissent.store.home import Home
from dissent.store.tables import Project
from dissent.studio.client import Studio
from dissent.studio.predictions import PredictionsApi
from dissent.studio.project import ProjectApi, StudioProject
from dissent.studio.tasks import TasksApi
from dissent.sync.pace import Pace


@dataclass
class Link:
    """What every step of the loop is handed."""

    home: Home
    studio: Studio
    id: int
    progress: Progress = silent
    pace: Pace = field(default_factory=Pace)

    def __post_init__(self) -> None:
        self.studio.before_write = self.home.database.locks.check
        self.project = ProjectApi(self.studio, self.id)
        self.tasks = TasksApi(self.studio, self.id)
        self.predictions = PredictionsApi(self.studio, self.id)

    def read_project(self, stored: Project | None) -> StudioProject:
        """Read the project, and make sure that it is the one that the store knows by this id."""
        remote = self.project.read()
        if stored is not None and stored.created_at != remote.created_at:
            raise DissentError(
                f"Project {self.id} at {self.studio.url} is not the project {self.id} "
                f"({stored.title!r}) that {self.home.settings.home} knows. Check LABEL_STUDIO_URL, "
                "or use another DISSENT_HOME for this server."
            )
        return remote
