"""Using the dashboard in this process."""

import re

from dissent.web.app import create_app
from dissent.web.protocol import Answers

PAGES = [
    "",
    "/tasks",
    "/tasks/0",
    "/tasks/0/words",
    "/review",
    "/qualification",
    "/agreement",
    "/annotators/0",
    "/annotators",
    "/model",
    "/settings",
]


class Visitor:
    def __init__(self, home, project=1):
        self.home, self.project = home, project
        self.app = create_app(Answers(home, lambda *_, **__: None, lambda *_: []))
        self.client = self.app.test_client()

    def token(self, path="/login"):
        return re.search(r'name="csrf_token" value="([^"]+)"', self.client.get(path).text)[1]

    def log_in(self, password=None, path="/login"):
        form = {"password": password or self.home.password(), "csrf_token": self.token()}
        return self.client.post(path, data=form)

    def post(self, path, **form):
        data = form | {"csrf_token": self.token()}
        return self.client.post(f"/projects/{self.project}{path}", data=data, follow_redirects=True)

    def json(self, path="", **query):
        return self.client.get(f"/api/projects/{self.project}{path}", query_string=query).json
