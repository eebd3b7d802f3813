"""A data set as it is handed over: its labels, its votes and its statement."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dissent.choices import Format
from dissent.errors import DissentError
from dissent.files.output import replacing, stacked, write_archive
from dissent.reports import export
from dissent.reports.formats import Written, written
from dissent.reports.source import Source
from dissent.reports.statement import statement, unchosen
from dissent.store.home import Home
from dissent.store.tasks import StoredTasks


@dataclass(frozen=True)
class Handover:
    """Of a project, or without a `project_id` of a file, whose full panel is `max_votes`."""

    open_home: Callable[[], Home]
    sources: Sequence[Source]
    project_id: int | None
    pseudonyms: bool = False
    title: str = ""
    max_votes: int = 5

    def __post_init__(self) -> None:
        if not self._voted:
            raise DissentError("There are no votes to export yet.")

    @property
    def _voted(self) -> list[Source]:
        return [each for each in self.sources if len(each.corpus.votes)]

    @cached_property
    def home(self) -> Home:
        """A file's labels need none."""
        return self.open_home()

    def _key(self) -> bytes | None:
        return self.home.pseudonym_key() if self.pseudonyms else None

    @cached_property
    def _labels(self) -> dict[str, export.Columns]:
        if self.project_id:
            return export.project_labels(self.home, self.project_id, self._voted, self._key())
        return {x.question: export.file_labels(x, self.max_votes, self._key()) for x in self._voted}

    @cached_property
    def labels(self) -> export.Columns:
        """A row for each task and question that has a vote or a label."""
        return _together(self._labels)

    def notices(self) -> dict[str, list[str]]:
        """Return what to know of each question's labels."""
        return {x.question: unchosen(x, self._labels[x.question]) for x in self._voted}

    def votes(self, *, named: bool = True) -> export.Columns:
        """Return a row for each vote on each question. Comments can give names away."""
        key = self._key() if named else self.home.pseudonym_key()
        how = {"comments": not self.pseudonyms, "several": len(self.sources) > 1}
        return _together({x.question: export.vote_table(x, key, **how) for x in self._voted})

    def write_as(self, layout: Format, path: Path) -> Written:
        """Write the labels for another program."""
        found = written(layout, self._voted, self._labels)
        with replacing(path) as draft:
            draft.write_text(found.text, encoding="utf-8", errors="replace")
        return found

    def statement(self) -> str:
        """Return the data statement."""
        project = self.home.project(self.project_id) if self.project_id else None
        each = StoredTasks(self.home, project).each() if project else []
        stored = {own.project.question.control: own for own in each}
        questions = [(x, self._labels[x.question], stored.get(x.question)) for x in self._voted]
        title = project.title if project else self.title
        return statement(questions, title, self.home.settings.smallest_group)

    def write(self, path: Path, suffix: str = "csv") -> None:
        """Write all three as a ZIP file. The votes in it always have pseudonyms."""
        tables = {f"labels.{suffix}": self.labels, f"votes.{suffix}": self.votes(named=False)}
        write_archive(path, {**tables, "statement.txt": self.statement()})


def _together(tables: dict[str, export.Columns]) -> export.Columns:
    first, *others = tables.values()
    return stacked(tables) if others else first
