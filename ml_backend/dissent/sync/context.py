"""One project, as the store and Label Studio each have it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from dissent.errors import DissentError
from dissent.progress import Progress, silent
from dissent.store.home import Home
from dissent.store.records import Project
from dissent.studio.client import Studio
from dissent.studio.predictions import PredictionsApi
from dissent.studio.project import ProjectApi, StudioProject
from dissent.studio.tasks import TasksApi
from dissent.sync.throttle import Item, Throttle, Turn


@dataclass
class ProjectContext:
    """What every step of the loop is handed."""

    home: Home
    studio: Studio
    id: int
    progress: Progress = silent
    throttle: Throttle = field(default_factory=Throttle)

    def __post_init__(self) -> None:
        self.studio.before_write = self.home.database.locks.check
        self.project = ProjectApi(self.studio, self.id)
        self.tasks = TasksApi(self.studio, self.id)
        self.predictions = PredictionsApi(self.studio, self.id)

    def paced(self, stage: str, writes: Sequence[Item], *, urgent: bool = False) -> Turn[Item]:
        """Return as many of some writes as there is time for in this pass."""
        return self.throttle.turn_for(writes, partial(self.progress, stage), urgent=urgent)

    def remember(self, **undo: Any) -> None:
        """Record how to undo a change."""
        if project := self.home.find_project(self.id):
            self.home.update_project(self.id, undo=replace(project.undo, **undo))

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
