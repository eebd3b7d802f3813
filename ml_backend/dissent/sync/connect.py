"""Setting a project up. Each step is skipped if it is done already, so this is safe to repeat."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from dissent.core.names import is_ours
from dissent.core.question import Options, Question
from dissent.errors import DissentError
from dissent.store import jobs
from dissent.store.home import CONNECTED, DISCONNECTED, LEAVING
from dissent.store.jobs import Kind
from dissent.store.tables import Project, Request
from dissent.studio.label_config import read_question
from dissent.studio.project import (
    UNCERTAINTY_SAMPLING,
    Backend,
    StudioProject,
    Webhook,
    check_address,
)
from dissent.sync import queue, tabs
from dissent.sync.disconnect import disconnect
from dissent.sync.link import Link
from dissent.sync.steering import check_options, refuse_cohort, with_choices

Step = tuple[str, Callable[[], None]]


@dataclass(frozen=True)
class Connection:
    """What `connect` found, and what it changed or would change.

    Attributes:
        rival: The team's own model, which stays in charge of the queue, if there is one.
        spent: How much of the budget is spent already.
    """

    project: StudioProject
    question: Question
    options: Options
    rival: str | None
    changes: list[str]
    spent: int


def connect(
    link: Link,
    backend_url: str | None,
    default_url: str,
    choices: dict[str, Any],
    *,
    dry_run: bool = False,
) -> Connection:
    """Connect a project, and ask for its first sync. If that fails, a new connection is undone.

    Args:
        link: The project.
        backend_url: Where Label Studio can reach Dissent.
        default_url: Used if no address is given now, and none was before.
        choices: The `Options` to change. Others keep their values from earlier runs.
        dry_run: Only list the changes.
    """
    home, is_new = link.home, False
    try:
        with nullcontext() if dry_run else home.lock(jobs.lock_name(Kind.SYNC, link.id)):
            stored = home.find_project(link.id)
            remote = link.read_project(stored)
            question, options = _chosen(link, stored, remote, choices)
            project = stored or Project(
                id=link.id,
                created_at=remote.created_at,
                title=remote.title,
                state=DISCONNECTED,
                options={},
                question=question.to_json(),
            )
            given = backend_url or project.undo.get("given_url")
            url = checked_url(given or default_url)
            setup = _Setup(link, project, remote, url)
            if steps := list(setup.steps()):
                check_address(link.studio, url, as_backend=setup.rival is None)
            if not dry_run:
                is_new = project.state != CONNECTED
                setup.apply(steps, given)
                home.update_project(link.id, options=asdict(options), question=question.to_json())
                jobs.request(home, Kind.SYNC, link.id)
    except DissentError:
        if is_new and link.id in home.connected_ids():
            with suppress(DissentError):  # It is left leaving, which a service finishes.
                disconnect(link)
        raise
    changes, spent = [text for text, _ in steps], _spent(link, project)
    return Connection(remote, question, options, setup.rival, changes, spent)


def _chosen(
    link: Link, stored: Project | None, remote: StudioProject, choices: dict[str, Any]
) -> tuple[Question, Options]:
    """Return what a project would be connected with, or say why it cannot be."""
    if (survey := link.home.survey()) and survey.project_id == link.id:
        raise DissentError(f"Project {link.id} is the survey. Its answers are not votes.")
    if stored and stored.state == LEAVING:
        raise DissentError(f"Finish `dissent disconnect {link.id}` first: it is not done yet.")
    before = Options.read(stored.options) if stored else Options()
    earlier = stored.question["control"] if stored and stored.state == CONNECTED else None
    asked = replace(before, **choices)
    question = read_question(remote.label_config, asked.control or earlier, asked.level)
    if stored and stored.question["control"] != question.control:
        before = replace(before, label_map={}, hold_model=False)
    options = with_choices(before, choices, question.scale)
    check_options(options, remote.overlap)
    if remote.has_cohort and not options.advise_only and (not earlier or "advise_only" in choices):
        refuse_cohort(remote.cohort_percentage)
    return replace(question, renamed=options.label_map), options


def _spent(link: Link, project: Project) -> int:
    with link.home.database.begin() as db:
        bought: int = sum(row.bought for row in db.values(Request, "bought", project_id=link.id))
    return project.bought_before + bought


def checked_url(url: str) -> str:
    """Return a backend's address as it is stored."""
    if not url.startswith(("http://", "https://")):
        raise DissentError(f"--backend-url must start with http:// or https://: {url!r}.")
    return url.rstrip("/")


class _Setup:
    """Compares the project with how it should be, and closes the gaps."""

    def __init__(self, link: Link, project: Project, remote: StudioProject, url: str) -> None:
        self._link, self._project, self._remote, self._url = link, project, remote, url
        self._api, settings = link.project, link.home.settings
        self._secret = settings.secret.get_secret_value() if settings.secret else None
        self._header = settings.webhook_header()
        self._backends = self._api.backends()
        self._ours = [
            backend
            for backend in self._backends
            if queue.is_our_backend(backend, project) or backend.url.rstrip("/") == url
        ]
        others = [backend for backend in self._backends if backend not in self._ours]
        self.rival = queue.rival(project, others, link.predictions.counts())

    def steps(self) -> Iterator[Step]:
        """Yield each change with its description. The one most likely to be refused comes first."""
        current = next((b for b in self._ours if b.url.rstrip("/") == self._url), None)
        if self.rival is None:
            if current is None:
                yield f"Add the ML backend at {self._url}", self._add_backend
            elif (current.has_secret, self._project.undo.get("header")) != (
                bool(self._secret),
                self._header,
            ):
                yield "Update the backend's secret", partial(self._set_secret, current)
            for old in self._ours:
                if old is not current:
                    remove = partial(self._api.delete_backend, old.id)
                    yield f"Remove Dissent's earlier backend at {old.url}", remove
        elif self._ours or "sampling" in self._project.undo:
            hand_back = partial(
                queue.hand_back, self._link, self._project, self._remote, self.rival
            )
            yield f"Remove Dissent's backend and predictions, in favour of {self.rival}", hand_back

        hook = f"{self._url}/webhook"
        earlier = {f"{url}/webhook" for url in self._earlier_urls()} - {hook}
        webhooks = self._api.webhooks()
        if [self._is_right(w) for w in webhooks if w.url == hook] != [True]:
            verb = "Renew the" if any(w.url == hook for w in webhooks) else "Add a"
            yield f"{verb} webhook to {hook}", partial(self._add_webhook, hook)
        for webhook in webhooks:
            if webhook.url in earlier:
                remove = partial(self._api.delete_webhook, webhook.id)
                yield f"Remove Dissent's earlier webhook to {webhook.url}", remove

        if self.rival is None and self._remote.sampling != UNCERTAINTY_SAMPLING:
            text = f"Change the task order from {self._remote.sampling} to {UNCERTAINTY_SAMPLING}"
            yield text, self._set_sampling
        existing = self._api.tabs()
        for data in tabs.wanted_tabs():
            if not tabs.our_tab(data["title"], existing, self._project.undo.get("tabs", {})):
                yield f'Add the tab "{data["title"]}"', partial(self._add_tab, data)

    def _earlier_urls(self) -> set[str]:
        urls = {backend.url.rstrip("/") for backend in self._ours}
        return urls | {self._project.undo.get("backend_url", self._url)}

    def apply(self, steps: list[Step], given_url: str | None) -> None:
        """Make the changes."""
        if self._project.state != CONNECTED:
            version = self._remote.model_version
            self._project.undo = {"model_version": "" if is_ours(version) else version}
        self._record()
        for _, change in steps:
            change()
        self._record(backend_url=self._url, given_url=given_url, rival=self.rival)

    def _record(self, **undo: object) -> None:
        """Store how to undo a change. From the first record on, `disconnect` can clean up."""
        project = self._project
        project.undo = {"backend_url": self._url} | project.undo | undo
        with self._link.home.database.begin() as db:
            db.put([project], replace=False)
            db.update(Project, {"undo": project.undo, "state": CONNECTED}, id=project.id)

    def _add_backend(self) -> None:
        self._record(backend=self._api.add_backend(self._url, self._secret), header=self._header)
        # Label Studio now asks the backend before each task. Stored predictions serve faster.
        if not self._remote.model_version:
            self._api.update(model_version="")

    def _set_secret(self, backend: Backend) -> None:
        self._api.set_secret(backend, self._secret)
        self._record(header=self._header)  # It stands for the secret, which cannot be read back.

    def _is_right(self, webhook: Webhook) -> bool:
        return webhook.complete and webhook.authorization == self._header

    def _add_webhook(self, url: str) -> None:
        # Adding a backend adds its webhook, so look again.
        matching = sorted((w for w in self._api.webhooks() if w.url == url), key=self._is_right)
        if not matching or not self._is_right(matching[-1]):
            self._api.add_webhook(url, self._header)
        else:
            matching.pop()
        self._record()
        for webhook in matching:
            self._api.delete_webhook(webhook.id)

    def _set_sampling(self) -> None:
        self._record(sampling=self._remote.sampling)
        self._api.update(sampling=UNCERTAINTY_SAMPLING)

    def _add_tab(self, data: dict[str, Any]) -> None:
        added = {data["title"]: self._api.add_tab(data)}
        self._record(tabs=self._project.undo.get("tabs", {}) | added)
