"""Acting in Label Studio as a person would, without going through Dissent's own client."""

import itertools
import json
import time

import httpx

PASSWORD = "only-for-tests-1"
ONE_USE = {"Connection": "close"}
CONFIG = """<View><Text name="text" value="$text"/>
<Choices name="label" toName="text"><Choice value="Negative"/><Choice value="Positive"/></Choices>
</View>"""


def choice(label, control="label"):
    return choices(**{control: [label]})


def choices(to="text", **ticked):
    """Return some answers as the editor sends them: with nothing where nothing was ticked."""
    return [
        {"from_name": name, "to_name": to, "type": "choices", "value": {"choices": labels}}
        for name, labels in ticked.items()
        if labels
    ]


def answer(consent="yes", **answers):
    return [
        {"from_name": name, "to_name": "about", "type": "choices", "value": {"choices": [value]}}
        for name, value in {"consent": consent, **answers}.items()
    ]


class Account:
    def __init__(self, url, token):
        self.url, self.token = url, token
        headers = {"Authorization": f"Token {token}"} | ONE_USE
        self._http = httpx.Client(base_url=url, headers=headers, timeout=300)
        me = self.get("/api/current-user/whoami")
        self.id, self.email = me["id"], me["email"]

    def call(self, method, path, body=None, **params):
        response = self._http.request(method, path, json=body, params=params)
        assert response.is_success, response.text[:500]
        return response.json() if response.content else None

    def get(self, path, **params):
        return self.call("GET", path, **params)

    def download(self, project, kind):
        params = {"exportType": kind, "download_all_tasks": "true"}
        return (
            self._http.get(f"/api/projects/{project}/export", params=params)
            .raise_for_status()
            .content
        )

    def sign_up(self, email, invitation=""):
        path = f"/user/signup/?token={invitation}" if invitation else "/user/signup/"
        with httpx.Client(base_url=self.url, headers=ONE_USE, timeout=60) as browser:
            browser.get(path)
            form = {"email": email, "password": PASSWORD, "how_find_us": "Other", "elaborate": "x"}
            browser.post(path, data=form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
            return Account(self.url, browser.get("/api/current-user/token").json()["token"])

    def new_project(self, tasks=(), config=CONFIG, **settings):
        """Return the ids of a new project and its tasks. A task may be given as just its text."""
        body = {"title": "Test project", "label_config": config, **settings}
        project = self.call("POST", "/api/projects/", body)["id"]
        return project, self.add_tasks(project, tasks) if tasks else []

    def add_tasks(self, project, tasks):
        rows = [{"data": {"text": task}} if isinstance(task, str) else task for task in tasks]
        path = f"/api/projects/{project}/import"
        return self.call("POST", path, rows, return_task_ids="true")["task_ids"]

    def project(self, project):
        return self.get(f"/api/projects/{project}/")

    def tasks(self, project):
        found = {}
        for page in itertools.count(1):
            reply = self.get(
                "/api/tasks/", project=project, fields="all", page_size=2000, page=page
            )
            found |= {task["id"]: task for task in reply["tasks"]}
            if len(found) >= reply["total"]:
                break
        return found

    def task(self, project, task):
        """Read one task. The direct route would make Label Studio call `/predict`."""
        query = f'{{"selectedItems": {{"all": false, "included": [{task}]}}}}'
        return self.get("/api/tasks/", project=project, fields="all", query=query)["tasks"][0]

    def vote(self, task, label, **extra):
        result = choice(label) if isinstance(label, str) else label
        return self.call("POST", f"/api/tasks/{task}/annotations/", {"result": result, **extra})[
            "id"
        ]

    def next_task(self, project):
        """Return the id of the task that "Label All Tasks" would serve, if any."""
        response = self._http.get(f"/api/projects/{project}/next/")
        return None if response.status_code == 404 else response.raise_for_status().json()["id"]

    def follow(self, link):
        """Return the tab that a personal link leads to, or else the page that it shows."""
        while (reply := httpx.get(link)).headers.get("Refresh"):
            time.sleep(0.5)
            link = reply.url.join(reply.headers["Refresh"].partition("url=")[2])
        tab = httpx.URL(reply.headers.get("Location", "")).params.get("tab")
        return self.get(f"/api/dm/views/{tab}/") if tab else reply.text

    def next_in(self, tab):
        """Return the id of the task that a tab's stream would serve, if any."""
        body = {key: tab["data"][key] for key in ("ordering", "filters")}
        asked = {"id": "next_task", "project": tab["project"]}
        response = self._http.post("/api/dm/actions", json=body, params=asked)
        return None if response.status_code == 404 else response.raise_for_status().json()["id"]

    def tab_tasks(self, project, title):
        """Return the ids of the tasks that a tab shows, or None if there is no such tab."""
        for view in self.get("/api/dm/views/", project=project):
            if view["data"]["title"] == title:
                return [
                    t["id"]
                    for t in self.get("/api/tasks/", project=project, view=view["id"])["tasks"]
                ]
        return None

    def everything(self, *projects):
        """Return all that this account can read about some projects, less their label configs."""
        paths = ["/api/users/", "/api/organizations/1/memberships"]
        for p in projects:
            paths += [
                f"/api/projects/{p}/{part}"
                for part in (
                    "",
                    "summary/",
                    "model-versions/",
                    "export?exportType=JSON&download_all_tasks=true",
                )
            ]
            paths += [
                f"/api/{part}/?project={p}&fields=all&page_size=5000"
                for part in ("tasks", "dm/views", "dm/columns", "predictions", "webhooks", "ml")
            ]
            first = self.get("/api/tasks/", project=p, page_size=1)["tasks"][0]["id"]
            paths += [f"/api/tasks/{first}/{part}" for part in ("annotations/", "drafts")]
        replies = [self._http.get(path).raise_for_status().text for path in paths]

        def without_configs(found):
            if "label_config" in found:
                return {
                    k: v
                    for k, v in found.items()
                    if "label_config" not in k and k != "control_weights"
                }
            return found

        return json.dumps([json.loads(reply, object_hook=without_configs) for reply in replies])

    def setup_of(self, project):
        """Return everything that Dissent may change in a project, and the votes, which it may not."""
        found = self.project(project)
        return {
            "settings": [
                found["sampling"],
                found["model_version"] or "",
                found["maximum_annotations"],
            ],
            "backends": [(b["title"], b["url"]) for b in self.get("/api/ml/", project=project)],
            "webhooks": [w["url"] for w in self.get("/api/webhooks/", project=project)],
            "tabs": [view["data"]["title"] for view in self.get("/api/dm/views/", project=project)],
            "columns": sorted(
                c["id"] for c in self.get("/api/dm/columns/", project=project)["columns"]
            ),
            "tasks": {
                task["id"]: [
                    task["data"],
                    task["overlap"],
                    task["is_labeled"],
                    [(p["id"], p["model_version"], p["score"]) for p in task["predictions"]],
                    [(a["id"], a["result"], a["updated_at"]) for a in task["annotations"]],
                ]
                for task in self.tasks(project).values()
            },
        }


def spans(text, *marked, control="entities"):
    """Return spans as the editor sends them. Each is some words, their label, and any choices."""
    found = []
    for place, (words, label, *said) in enumerate(marked):
        start = text.index(words)
        where = {"start": start, "end": start + len(words), "text": words}
        item = {"id": f"r{place}", "to_name": "text", "origin": "manual"}
        found.append(
            item | {"from_name": control, "type": "labels", "value": where | {"labels": [label]}}
        )
        for name, chosen in dict(*said).items():
            found.append(
                item
                | {"from_name": name, "type": "choices", "value": where | {"choices": [chosen]}}
            )
    return found


def boxes(*drawn, size=(400, 300)):
    """Return boxes as the editor sends them. Each is x, y, width and height in percent, and a label."""
    about = {"original_width": size[0], "original_height": size[1], "image_rotation": 0}
    about |= {
        "from_name": "objects",
        "to_name": "image",
        "type": "rectanglelabels",
        "origin": "manual",
    }
    return [
        about
        | {
            "id": f"b{place}",
            "value": dict(zip(("x", "y", "width", "height"), box, strict=True))
            | {"rotation": 0, "rectanglelabels": [label]},
        }
        for place, (*box, label) in enumerate(drawn)
    ]
