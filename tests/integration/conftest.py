import threading

import httpx
import pytest
import waitress

from dissent.annotators.roster import Membership
from dissent.jobs.work import sync_now
from dissent.manage.connect import connect
from dissent.manage.disconnect import disconnect
from dissent.progress import silent
from dissent.reports.status import project_status
from dissent.settings import load_settings
from dissent.store.home import Home
from dissent.store.people import choose
from dissent.studio import loading
from dissent.studio.client import Studio
from dissent.sync.context import ProjectContext
from dissent.sync.run import run_pass
from dissent.web.app import create_app
from dissent.web.protocol import Answers
from tests.support.accounts import CONFIG
from tests.support.stored import tasks_of


class Manager:
    """Dissent's use cases in this process, with no workers, so that each test sets the pace."""

    def __init__(self, home, url, people):
        self.home, self.url, self.studio = home, url, Studio.from_settings(home.settings)
        self.people = people

    def link(self, project):
        return ProjectContext(self.home, self.studio, project)

    def connect(self, project, dry_run=False, team=None, **choices):
        """Add the `team` to the roster: by default the four people.

        There is no audit sample unless asked, since its tasks differ from run to run.
        """
        choices = {"audit_share": 0} | choices
        found = connect(self.link(project), None, self.url, choices, dry_run=dry_run)
        if not dry_run:
            added = self.people if team is None else team
            choose(self.home, project, {each.id: Membership.ADDED for each in added})
        return found

    def disconnect(self, project):
        return disconnect(self.link(project))

    def sync(self, project):
        sync_now(self.home, project, silent)
        return project_status(self.home, project)

    def quick_pass(self, project):
        """Run a pass as a webhook would cause it, with no comparison of every task."""
        run_pass(self.link(project))
        return project_status(self.home, project)

    def votes(self, project):
        return {(v.task_id, v.annotator, v.label) for v in tasks_of(self.home, project).votes()}

    def task_ids(self, project):
        return list(tasks_of(self.home, project).tasks.read())


@pytest.fixture
def manager(admin, people, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("DISSENT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DISSENT_ENCODER", tiny_encoder)
    monkeypatch.setenv("LABEL_STUDIO_URL", admin.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", admin.token)
    home = Home(load_settings())
    app = create_app(Answers(home, lambda *_, **__: None, lambda _, tasks: [None] * len(tasks)))
    server = waitress.create_server(app, host="127.0.0.1", port=0)
    threading.Thread(target=server.run, daemon=True).start()
    return Manager(home, f"http://127.0.0.1:{server.effective_port}", people)


@pytest.fixture
def sample_project(admin, sample):
    """Returns a function that loads the bundled sample, and gives the project's id."""

    def load(config=CONFIG):
        return loading.load_project(
            Studio(admin.url, admin.token), "Sample", config, {"label": sample.corpus}, sample.test
        )

    return load


@pytest.fixture
def requests_made(monkeypatch):
    """The method and path of every request from now on."""
    made, send = [], httpx.Client.send

    def spy(self, request, **options):
        made.append((request.method, request.url.path))
        return send(self, request, **options)

    monkeypatch.setattr(httpx.Client, "send", spy)
    return made
