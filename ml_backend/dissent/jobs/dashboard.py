"""The dashboard's heavy work. Each piece gets a process of its own, so that no route waits."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dissent.choices import Format
from dissent.errors import DissentError
from dissent.files.options import ReadOptions
from dissent.files.output import write_table
from dissent.files.shapes.sources import File
from dissent.jobs import processes
from dissent.replay.budgets import BudgetPlan, plan_budget
from dissent.reports.handover import Handover
from dissent.reports.pages.render import report_page
from dissent.reports.source import from_project
from dissent.reports.views import files as file_views
from dissent.reports.views import summary, whole
from dissent.reports.views.omitting import without_texts
from dissent.settings import Settings
from dissent.store.home import Home
from dissent.store.profiles import load_profiles, save_derived
from dissent.store.records import Project, State

log = logging.getLogger(__name__)
Export = Literal[
    "dataset",
    "labels",
    "votes",
    "pseudonyms",
    "statement",
    "report",
    "label-studio",
    "conll",
    "coco",
]
SMALL = 2000
"""With at most this many tasks and answers, figures are worked out while the page waits."""
REST = 3
"""After working figures out, wait this many times as long before doing so again."""
UNWATCHED_SECONDS, RETRY_SECONDS = 600, 60


def _apart(function: Callable[..., processes.Result], *arguments: object) -> processes.Result:
    try:
        return processes.in_background(function, *arguments)
    except BrokenProcessPool:
        raise DissentError("The work was killed. Is memory short?") from None


def _is_small(project: Project) -> bool:
    return max(project.tally.tasks, project.tally.votes) * len(project.questions) <= SMALL


def refresh_summary(home: Home, project_id: int) -> summary.Summaries:
    """Work a project's figures out, and store them."""
    project, used = home.project(project_id), load_profiles(home)
    made = summary.fresh_summaries(home, project)
    for each in project.each():
        save_derived(home, each, made[each.question.control], used)
    return made


def _summarise(settings: Settings, project_id: int) -> None:
    refresh_summary(Home(settings), project_id)


class Summaries:
    """Keeps projects' figures fresh while someone looks at them, and fairly fresh otherwise."""

    def __init__(self, home: Home) -> None:
        self._home, self._working = home, threading.Lock()
        self._swept_at = time.monotonic()
        self._failed: dict[int, tuple[float, str]] = {}

    def error(self, project_id: int) -> str | None:
        """Return why the last attempt failed, if it did."""
        return self._failed.get(project_id, (0, None))[1]

    def current(self, project: Project) -> tuple[summary.Summaries, bool]:
        """Return the newest figures, and whether they are stale. If so, fresh ones are begun."""
        found = summary.stored_summaries(self._home, project)
        if found and {x.basis for x in found.values()} == {summary.basis_of(self._home, project)}:
            return found, False
        if not project.sync.planned:
            return {}, True
        if _is_small(project):
            return refresh_summary(self._home, project.id), False
        rested = all(time.time() - x.made_at > (1 + REST) * x.seconds for x in found.values())
        failed_at = self._failed.get(project.id, (0, None))[0]
        if rested and time.time() - failed_at > RETRY_SECONDS and self._working.acquire(False):
            threading.Thread(target=self._refresh, args=(project.id,), daemon=True).start()
        return found, True

    def _refresh(self, project_id: int) -> None:
        try:
            _apart(_summarise, self._home.settings, project_id)
            self._failed.pop(project_id, None)
        except Exception as error:  # The page shows it, beside the figures that it has.
            self._failed[project_id] = time.time(), str(error)
            log.warning("Project %d: the dashboard's figures failed. %s", project_id, error)
        finally:
            self._working.release()

    def tick(self) -> None:
        """Now and then, refresh a large project that nobody is looking at."""
        if time.monotonic() - self._swept_at < UNWATCHED_SECONDS:
            return
        self._swept_at = time.monotonic()
        for project in self._home.readable_projects(State.CONNECTED):
            if not _is_small(project):
                self.current(project)


class Download(NamedTuple):
    """What to export. Without `names`, people get pseudonyms. Only the report can lack `texts`."""

    what: Export
    format: str = "csv"
    names: bool = True
    texts: bool = True

    @property
    def suffix(self) -> str:
        """The end of its file's name."""
        named = {"dataset": "zip", "statement": "txt", "report": "html", "conll": "conll"}
        return (dict.fromkeys(map(str, Format), "json") | named).get(self.what, self.format)


def _export(settings: Settings, project_id: int, asked: Download, path: Path) -> None:
    home = Home(settings)
    if asked.what == "report":
        views = whole.of_project(home, project_id, names=asked.names)
        path.write_bytes(report_page(views if asked.texts else without_texts(views)))
        return
    pseudonyms = asked.what == "pseudonyms" or not asked.names
    data = Handover(lambda: home, from_project(home, project_id), project_id, pseudonyms)
    if asked.what == "dataset":
        data.write(path, asked.format)
    elif asked.what in tuple(Format):
        data.write_as(Format(asked.what), path)
    elif asked.what == "statement":
        path.write_text(data.statement(), encoding="utf-8", errors="replace")
    else:
        write_table(path, data.labels if asked.what == "labels" else data.votes())


def write_export(home: Home, project_id: int, asked: Download, path: Path) -> None:
    """Write a download. A table gets the format that the path ends in."""
    _apart(_export, home.settings, project_id, asked, path)


def _exclusion(settings: Settings, project_id: int, user_id: int) -> dict[str, Any]:
    from dissent.manage.exclusion import cost_of_excluding

    cost = cost_of_excluding(Home(settings), project_id, user_id)
    return asdict(cost) | {"sentences": cost.sentences()}


def exclusion_cost(home: Home, project_id: int, user_id: int) -> dict[str, Any]:
    """Return what excluding someone would cost."""
    return _apart(_exclusion, home.settings, project_id, user_id)


def _quote(settings: Settings, project_id: int, choices: dict[str, Any]) -> BudgetPlan:
    # The SDK takes seconds to import, and the dashboard's own process seldom needs it.
    from dissent.manage.quote import unconnected
    from dissent.studio.client import Studio
    from dissent.sync.context import ProjectContext

    context = ProjectContext(Home(settings), Studio.promptly(settings), project_id)
    outset = unconnected(context, choices)
    return plan_budget(outset, outset.options.price)


def quote(home: Home, project_id: int, choices: dict[str, Any]) -> BudgetPlan:
    """Return what budgets would buy in a project that is not connected."""
    return _apart(_quote, home.settings, project_id, choices)


def look_at_files(files: list[File], options: ReadOptions) -> dict[str, Any]:
    """Return how some files of votes are read."""
    return _apart(file_views.looked_at, files, options)


def _file_report(files: list[File], options: ReadOptions, smallest_group: int) -> bytes:
    return report_page(file_views.reported(files, options, smallest_group))


def file_report(home: Home, files: list[File], options: ReadOptions) -> bytes:
    """Return the report on some files of votes, as one page."""
    return _apart(_file_report, files, options, home.settings.smallest_group)
