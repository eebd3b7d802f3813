"""Setting a project up. Each step is skipped if it is done already, so this is safe to repeat."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from dissent.domain import Form
from dissent.errors import DissentError, Option
from dissent.label_config.form import can_ask, read_form
from dissent.manage import start
from dissent.manage.actions import refuse_cohort, with_choices
from dissent.manage.disconnect import disconnect
from dissent.names import is_ours
from dissent.planning.options import Options
from dissent.settings import Settings
from dissent.store import jobs
from dissent.store.jobs import Kind
from dissent.store.records import Mirror, Project, State, Undo
from dissent.store.tasks import StoredTasks
from dissent.studio.project import (
    UNCERTAINTY_SAMPLING,
    Backend,
    StudioProject,
    Webhook,
    check_address,
)
from dissent.sync import rivals, tabs
from dissent.sync.context import ProjectContext
from dissent.sync.pull import refresh_users
from dissent.training import zero_shot

Step = tuple[str, Callable[[], None]]


@dataclass(frozen=True)
class Connection:
    """What `connect` found, and what it changed or would change.

    Attributes:
        rival: The team's own model, which stays in charge of the queue, if there is one.
        spent: How much of the budget is spent already.
    """

    project: StudioProject
    form: Form
    options: Options
    rival: str | None
    changes: list[str]
    spent: int
    settings: Settings


def connect(
    context: ProjectContext,
    backend_url: str | None,
    default_url: str,
    choices: dict[str, Any],
    *,
    dry_run: bool = False,
) -> Connection:
    """Connect a project, and ask for its first sync. If that fails, a new connection is undone.

    Args:
        context: The project.
        backend_url: Where Label Studio can reach Dissent.
        default_url: Used if no address is given now, and none was before.
        choices: The `Options` to change. Others keep their values from earlier runs.
        dry_run: Only list the changes.
    """
    home, is_new = context.home, False
    try:
        with nullcontext() if dry_run else home.lock(jobs.lock_name(Kind.SYNC, context.id)):
            stored = home.find_project(context.id)
            remote = context.read_project(stored)
            form, options = chosen_for(context, stored, remote, choices)
            made = remote.created_at, remote.title, State.DISCONNECTED
            project = stored or Project(context.id, *made, options, form.questions[0])
            asked: dict[str, Any] = {"question": form.questions[0], "form": form}
            source, earlier = choices.get("start_from"), None
            if source:
                refresh_users(home, context.studio)
                earlier = start.earlier_models(home, replace(project, **asked), source)
            given = backend_url or project.undo.given_url
            url = checked_url(given or default_url)
            setup = _Setup(context, project, remote, url)
            if steps := list(setup.steps()):
                check_address(context.studio, url, as_backend=setup.rival is None)
            if not dry_run:
                is_new = project.state != State.CONNECTED
                setup.apply(steps, given)
                if earlier:
                    start.keep(home, replace(project, **asked), earlier)
                due = (
                    project.training_asked
                    or bool(earlier)
                    or options.start != project.options.start
                )
                home.update_project(context.id, options=options, training_asked=due, **asked)
                jobs.request(home, Kind.SYNC, context.id)
    except DissentError:
        if is_new and context.id in home.connected_ids():
            with suppress(DissentError):  # It is left leaving, which a service finishes.
                disconnect(context)
        raise
    changes, spent = [text for text, _ in steps], StoredTasks(home, project).spent()
    return Connection(remote, form, options, setup.rival, changes, spent, home.settings)


def chosen_for(
    context: ProjectContext, stored: Project | None, remote: StudioProject, choices: dict[str, Any]
) -> tuple[Form, Options]:
    """Return what a project would be connected with, or say why it cannot be."""
    if (survey := context.home.survey()) and survey.project_id == context.id:
        raise DissentError(f"Project {context.id} is the survey. Its answers are not votes.")
    if stored and stored.state == State.LEAVING:
        raise DissentError(f"Finish `dissent disconnect {context.id}` first: it is not done yet.")
    before = stored.options if stored else Options()
    is_connected = bool(stored and stored.state == State.CONNECTED)
    choices = ({"more_controls": []} if choices.get("control") else {}) | choices
    if choices.get("level") and stored:  # It overrules one that was given by name.
        first = choices.get("control") or stored.question.control
        before = replace(before, levels={k: v for k, v in before.levels.items() if k != first})
    earlier = Form(stored.questions) if stored and (is_connected or stored.synced_at) else None
    if earlier and not is_connected and not can_ask(remote.label_config, earlier):
        earlier = None
    form = read_form(remote.label_config, replace(before, **choices), earlier)
    named = {question.control for question in form.questions}
    if stored and named.isdisjoint(question.control for question in stored.questions):
        before = replace(before, label_map={}, hold_model=False)
    given = {*choices.get("levels", ()), *choices.get("blank_is_no_vote", ())}
    if stray := given - named - before.levels.keys():
        raise DissentError(
            f"{min(stray)!r} is not among the questions: {', '.join(sorted(named))}."
        )
    options = with_choices(before, choices, form)
    options.check(remote.overlap)
    zero_shot.check(context.home.settings, form.questions, options)
    has_cohort = Mirror(None, remote.overlap, remote.cohort_percentage).has_cohort
    if has_cohort and not options.advise_only and (not is_connected or "advise_only" in choices):
        refuse_cohort(remote.cohort_percentage)
    return read_form(remote.label_config, options, form), options


def checked_url(url: str) -> str:
    """Return a backend's address as it is stored."""
    if not url.startswith(("http://", "https://")):
        raise DissentError(Option("backend_url"), f" must start with http:// or https://: {url!r}.")
    return url.rstrip("/")


class _Setup:
    """Compares the project with how it should be, and closes the gaps."""

    def __init__(
        self, context: ProjectContext, project: Project, remote: StudioProject, url: str
    ) -> None:
        self._context, self._project, self._remote, self._url = context, project, remote, url
        self._api, settings = context.project, context.home.settings
        self._secret = settings.secret.get_secret_value() if settings.secret else None
        self._record, self._header = context.remember, settings.webhook_header()
        self._backends = self._api.backends()
        self._ours = [
            backend
            for backend in self._backends
            if rivals.is_our_backend(backend, project) or backend.url.rstrip("/") == url
        ]
        others = [backend for backend in self._backends if backend not in self._ours]
        self.rival = rivals.rival(project, remote, others, context.predictions.counts())

    def steps(self) -> Iterator[Step]:
        """Yield each change with its description. The one most likely to be refused comes first."""
        current = next((b for b in self._ours if b.url.rstrip("/") == self._url), None)
        if self.rival is None:
            if current is None:
                yield f"Add the ML backend at {self._url}", self._add_backend
            elif (current.has_secret, self._project.undo.header) != (
                bool(self._secret),
                self._header,
            ):
                yield "Update the backend's secret", partial(self._set_secret, current)
            for old in self._ours:
                if old is not current:
                    remove = partial(self._api.delete_backend, old.id)
                    yield f"Remove Dissent's earlier backend at {old.url}", remove
        elif self._ours or self._project.undo.sampling:
            hand_back = partial(
                rivals.hand_back, self._context, self._project, self._remote, self.rival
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
            if not tabs.our_tab(data["title"], existing, self._project.undo.tabs):
                yield (
                    f'Add the tab "{data["title"]}"',
                    partial(tabs.add_missing, self._context, [data]),
                )

    def _earlier_urls(self) -> set[str]:
        urls = {backend.url.rstrip("/") for backend in self._ours}
        return urls | {self._project.undo.backend_url or self._url}

    def apply(self, steps: list[Step], given_url: str | None) -> None:
        """Make the changes. From the first record on, `disconnect` can clean up."""
        home, project, version = self._context.home, self._project, self._remote.model_version
        if project.state != State.CONNECTED:
            undo = Undo(self._url, model_version="" if is_ours(version) else version)
            undo = replace(undo, connected_at=self._context.studio.now())
            home.add_project(project)
            home.update_project(project.id, undo=undo, state=State.CONNECTED)
        for _, change in steps:
            change()
        self._record(backend_url=self._url, given_url=given_url, rival=self.rival)

    def _add_backend(self) -> None:
        self._record(backend=self._api.add_backend(self._url, self._secret), header=self._header)
        # Label Studio now asks the backend before each task. Stored predictions serve faster.
        if not self._remote.model_version:
            self._api.update(model_version="")

    def _set_secret(self, backend: Backend) -> None:
        self._api.set_secret(backend, self._secret)
        self._record(header=self._header)

    def _is_right(self, webhook: Webhook) -> bool:
        return webhook.complete and webhook.authorization == self._header

    def _add_webhook(self, url: str) -> None:
        # Adding a backend adds its webhook, so look again.
        matching = sorted((w for w in self._api.webhooks() if w.url == url), key=self._is_right)
        if not matching or not self._is_right(matching[-1]):
            self._api.add_webhook(url, self._header)
        else:
            matching.pop()
        for webhook in matching:
            self._api.delete_webhook(webhook.id)

    def _set_sampling(self) -> None:
        self._record(sampling=self._remote.sampling)
        self._api.update(sampling=UNCERTAINTY_SAMPLING)
