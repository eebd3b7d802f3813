"""Setting a project up. Each step is skipped if it is done already, so this is safe to repeat."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from dissent.core.names import is_ours
from dissent.core.question import Options, Question
from dissent.errors import DissentError, StudioError
from dissent.store import jobs
from dissent.store.home import CONNECTED, DISCONNECTED, LEAVING
from dissent.store.jobs import Kind
from dissent.store.tables import Project
from dissent.studio.label_config import read_question
from dissent.studio.project import UNCERTAINTY_SAMPLING, Backend, StudioProject, Webhook
from dissent.sync import queue, tabs
from dissent.sync.link import Link
from dissent.sync.steering import check_options

Step = tuple[str, Callable[[], None]]


@dataclass(frozen=True)
class Connection:
    """What `connect` found, and what it changed or would change.

    Attributes:
        rival: The team's own model, which stays in charge of the queue, if there is one.
    """

    project: StudioProject
    question: Question
    options: Options
    rival: str | None
    changes: list[str]


def connect(
    link: Link,
    backend_url: str | None,
    default_url: str,
    choices: dict[str, Any],
    *,
    dry_run: bool = False,
) -> Connection:
    """Connect a project, and ask for its first sync.

    Args:
        link: The project.
        backend_url: Where Label Studio can reach Dissent.
        default_url: Used if no address is given now, and none was before.
        choices: The `Options` to change. Others keep their values from earlier runs.
        dry_run: Only list the changes.
    """
    with nullcontext() if dry_run else link.home.lock(jobs.lock_name(Kind.SYNC, link.id)):
        stored = link.home.find_project(link.id)
        remote = link.read_project(stored)
        if (survey := link.home.survey()) and survey.project_id == link.id:
            raise DissentError(f"Project {link.id} is the survey. Its answers are not votes.")
        if stored and stored.state == LEAVING:
            raise DissentError(f"Finish `dissent disconnect {link.id}` first: it was interrupted.")
        options = replace(Options.read(stored.options) if stored else Options(), **choices)
        check_options(options, remote.overlap)
        earlier = stored.question["control"] if stored and stored.state == CONNECTED else None
        question = read_question(remote.label_config, options.control or earlier, options.level)
        project = stored or Project(
            id=link.id,
            created_at=remote.created_at,
            title=remote.title,
            state=DISCONNECTED,
            options={},
            question={},
        )
        project.options, project.question = asdict(options), question.to_json()
        given = backend_url or project.undo.get("given_url")
        setup = _Setup(link, project, remote, checked_url(given or default_url))
        steps = list(setup.steps())
        if not dry_run:
            setup.apply(steps, given)
            jobs.request(link.home, Kind.SYNC, link.id)
    return Connection(remote, question, options, setup.rival, [text for text, _ in steps])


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
        """Make the changes. A first connection that is refused at once leaves nothing behind."""
        if self._project.state != CONNECTED:
            version = self._remote.model_version
            self._project.undo = {"model_version": "" if is_ours(version) else version}
        for _, change in steps:
            change()
        self._record(backend_url=self._url, given_url=given_url, rival=self.rival)

    def _record(self, **undo: object) -> None:
        """Store how to undo a change. From the first record on, `disconnect` can clean up."""
        project = self._project
        project.undo = {"backend_url": self._url} | project.undo | undo
        with self._link.home.database.begin() as db:
            db.put([project], replace=False)
            chosen = {name: getattr(project, name) for name in ("undo", "options", "question")}
            db.update(Project, chosen | {"state": CONNECTED}, id=project.id)

    def _add_backend(self) -> None:
        try:
            self._record(
                backend=self._api.add_backend(self._url, self._secret), header=self._header
            )
        except StudioError:
            # With one of its two loopback settings missing, it refuses but keeps the backend.
            for backend in self._api.backends():
                if backend not in self._backends and backend.url.rstrip("/") == self._url:
                    self._api.delete_backend(backend.id)
            raise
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
