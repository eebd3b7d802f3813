"""A data set as it is handed over: its labels, its votes and its statement."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dissent.errors import DissentError
from dissent.files.output import write_archive
from dissent.reports import export
from dissent.reports.source import Source
from dissent.reports.statement import statement
from dissent.store.home import Home
from dissent.store.tasks import StoredTasks


@dataclass(frozen=True)
class Handover:
    """Of a project, or without a `project_id` of a file, whose full panel is `max_votes`."""

    open_home: Callable[[], Home]
    source: Source
    project_id: int | None
    pseudonyms: bool = False
    title: str = ""
    max_votes: int = 5

    def __post_init__(self) -> None:
        if not len(self.source.corpus.votes):
            raise DissentError("There are no votes to export yet.")

    @cached_property
    def home(self) -> Home:
        """A file's labels need none."""
        return self.open_home()

    def _key(self) -> bytes | None:
        return self.home.pseudonym_key() if self.pseudonyms else None

    @cached_property
    def labels(self) -> export.Columns:
        """A row for each task that has a vote or a label."""
        if self.project_id:
            return export.project_labels(self.home, self.project_id, self.source, self._key())
        return export.file_labels(self.source, self.max_votes, self._key())

    def votes(self) -> export.Columns:
        """Return a row for each vote."""
        return export.vote_table(self.source, self._key())

    def statement(self) -> str:
        """Return the data statement."""
        title, stored = self.title, None
        if self.project_id:
            stored = StoredTasks(self.home, self.home.project(self.project_id))
            title = stored.project.title
        return statement(self.source, self.labels, title, self.home.settings.smallest_group, stored)

    def write(self, path: Path, suffix: str = "csv") -> None:
        """Write all three as a ZIP file. The votes in it always have pseudonyms."""
        votes = export.vote_table(self.source, self.home.pseudonym_key())
        tables = {f"labels.{suffix}": self.labels, f"votes.{suffix}": votes}
        write_archive(path, {**tables, "statement.txt": self.statement()})
