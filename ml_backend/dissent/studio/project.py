"""A project's settings, ML backends, webhooks and tabs."""

from dataclasses import dataclass, field
from typing import Any

from dissent.errors import NotFoundError, Option, StudioError
from dissent.names import BACKEND_TITLE, PROJECT_HEADER
from dissent.studio.client import ONCE, Studio

UNCERTAINTY_SAMPLING = "Uncertainty sampling"
_FIELDS = (
    "id,title,created_at,label_config,maximum_annotations,overlap_cohort_percentage,skip_queue,"
    "sampling,model_version,task_number,created_by,show_collab_predictions"
)
"""Without a list, Label Studio counts the project's annotations in several ways."""


@dataclass(frozen=True)
class StudioProject:
    """What Dissent reads of a project. `overlap` is its `maximum_annotations`.

    It `prefills` unless "Use predictions to prelabel tasks" is off.
    """

    id: int
    title: str
    created_at: str
    label_config: str
    overlap: int
    cohort_percentage: int
    skip_queue: str
    sampling: str
    model_version: str
    tasks: int
    creator: int | None = None
    prefills: bool = True


@dataclass(frozen=True)
class Backend:
    """A connected ML backend. It `answers` if Label Studio's last calls to it succeeded."""

    id: int
    title: str
    url: str
    has_secret: bool = field(compare=False)
    answers: bool = field(compare=False)


@dataclass(frozen=True)
class Webhook:
    """A webhook. It is `complete` if it is active, and sends every action the way that we ask."""

    id: int
    url: str
    complete: bool
    authorization: str | None


@dataclass(frozen=True)
class Tab:
    """A Data Manager tab."""

    id: int
    data: dict[str, Any]


def list_projects(studio: Studio) -> dict[int, str]:
    """Return the title of every project that the token can see, by id."""
    with studio.calling("list the projects"):
        listed = studio.sdk.projects.list(include="id,title", page_size=100)
        return {project.id: project.title or "" for project in listed}


class ProjectApi:
    """Calls about one project as a whole."""

    def __init__(self, studio: Studio, project_id: int) -> None:
        self._studio, self._sdk, self._id = studio, studio.sdk, project_id

    def read(self) -> StudioProject:
        """Return the project."""
        try:
            with self._studio.calling(f"read project {self._id}"):
                # The SDK's own `get` builds two models from the reply, and fails on a stranger's.
                found = self._studio.request("GET", f"/api/projects/{self._id}/?include={_FIELDS}")
            return StudioProject(
                id=found["id"],
                title=found["title"] or "",
                created_at=found["created_at"],
                label_config=found["label_config"] or "",
                overlap=found["maximum_annotations"],
                cohort_percentage=found["overlap_cohort_percentage"],
                skip_queue=found["skip_queue"],
                sampling=found["sampling"],
                model_version=found["model_version"] or "",
                tasks=found["task_number"] or 0,
                creator=(found.get("created_by") or {}).get("id"),
                prefills=found.get("show_collab_predictions", True),
            )
        except (KeyError, TypeError):
            raise self._studio.not_label_studio() from None
        except NotFoundError:
            raise NotFoundError(
                f"Label Studio at {self._studio.url} has no project {self._id} for this token. "
                "Check LABEL_STUDIO_URL and the id, which follows /projects/ in its address. If "
                f"it was deleted, export its votes first, and run `dissent disconnect {self._id}`."
            ) from None

    def update(self, **settings: str) -> None:
        """Set `sampling` or `model_version`."""
        with self._studio.calling(f"set {' and '.join(settings)}"):
            self._sdk.projects.update(self._id, **settings)

    def recount_columns(self) -> None:
        """Make the Data Manager forget columns that no task has any more."""
        with self._studio.calling("refresh the columns"):
            self._studio.request("POST", f"/api/projects/{self._id}/summary/reset/")

    def backends(self) -> list[Backend]:
        """Return the ML backends. Label Studio calls each one's `/health` to list them."""
        with self._studio.calling("list the ML backends"):
            listed = self._sdk.ml.list(project=self._id)
        return [
            Backend(b.id, b.title or "", b.url, b.auth_method == "BASIC_AUTH", b.state == "CO")
            for b in listed
        ]

    def add_backend(self, url: str, secret: str | None) -> int:
        """Connect a backend and return its id. Label Studio adds a webhook for it."""
        try:
            with self._studio.calling("connect the backend"):
                made = self._sdk.ml.create(
                    project=self._id,
                    url=url,
                    title=BACKEND_TITLE,
                    request_options=ONCE,
                    **_login(secret),
                )
        except StudioError as error:
            raise _with_advice(error, url) from None
        return int(made.id)

    def set_secret(self, backend: Backend, secret: str | None) -> None:
        """Change what Label Studio sends to a backend. It never shows that to anyone."""
        try:
            with self._studio.calling("give the backend its secret"):
                self._sdk.ml.update(backend.id, project=self._id, url=backend.url, **_login(secret))
        except StudioError as error:
            raise _with_advice(error, backend.url) from None

    def delete_backend(self, backend_id: int) -> None:
        """Remove a backend. Its webhook stays."""
        with self._studio.calling("remove the backend"):
            self._sdk.ml.delete(backend_id)

    def webhooks(self) -> list[Webhook]:
        """Return the project's own webhooks."""
        with self._studio.calling("list the webhooks"):
            listed = self._sdk.webhooks.list(project=self._id)
        return [self._webhook(each) for each in listed if each.project == self._id]

    def _webhook(self, found: Any) -> Webhook:
        headers, sends = found.headers or {}, found.is_active and found.send_for_all_actions
        complete = bool(sends) and headers.get(PROJECT_HEADER) == str(self._id)
        return Webhook(found.id, found.url, complete, headers.get("Authorization"))

    def add_webhook(self, url: str, authorization: str | None) -> None:
        """Send the name of every action to a URL."""
        secret = {"Authorization": authorization} if authorization else {}
        with self._studio.calling(f"add the webhook to {url}"):
            self._sdk.webhooks.create(
                url=url,
                project=self._id,
                headers={PROJECT_HEADER: str(self._id)} | secret,
                send_payload=False,
                send_for_all_actions=True,
                request_options=ONCE,
            )

    def delete_webhook(self, webhook_id: int) -> None:
        """Remove a webhook."""
        with self._studio.calling("remove the webhook"):
            self._sdk.webhooks.delete(webhook_id)

    def tabs(self) -> list[Tab]:
        """Return the tabs."""
        with self._studio.calling("list the tabs"):
            return [
                Tab(view.id, view.data or {}) for view in self._sdk.views.list(project=self._id)
            ]

    def add_tab(self, data: dict[str, Any]) -> int:
        """Add a tab and return its id."""
        with self._studio.calling("add a tab"):
            # Sent as extra fields, since the SDK's type for `data` lacks most of its keys.
            options = ONCE | {"additional_body_parameters": {"data": data}}
            return int(self._sdk.views.create(project=self._id, request_options=options).id)

    def set_tab(self, tab_id: int, data: dict[str, Any]) -> None:
        """Replace a tab's definition."""
        with self._studio.calling("change a tab"):
            options = ONCE | {"additional_body_parameters": {"data": data}}
            self._sdk.views.update(str(tab_id), project=self._id, request_options=options)

    def delete_tab(self, tab_id: int) -> None:
        """Remove a tab."""
        with self._studio.calling("remove a tab"):
            self._sdk.views.delete(str(tab_id))


def _login(secret: str | None) -> dict[str, str]:
    if secret is None:
        return {"auth_method": "NONE"}
    return {"auth_method": "BASIC_AUTH", "basic_auth_user": "dissent", "basic_auth_pass": secret}


def check_address(studio: Studio, url: str, *, as_backend: bool = True) -> None:
    """Raise if Label Studio would refuse an address for a webhook, or a backend, with its reason.

    Each probe is invalid in another way too, so nothing is made and the address is not called.
    """
    probes = {
        "SSRF_PROTECTION_ENABLED": ("/api/webhooks/", {"url": url, "is_active": "invalid"}),
        "ML_BLOCK_LOCAL_IP": ("/api/ml/", {"url": url}),
    }
    if not as_backend:
        del probes["ML_BLOCK_LOCAL_IP"]
    blocking = []
    for setting, (path, body) in probes.items():
        try:
            with studio.calling(f"check the address {url}"):
                studio.request("POST", path, body)
        except StudioError as error:
            if error.status not in (400, 403):
                raise
            if reason := error.reasons.get("url"):
                raise StudioError(
                    f'Label Studio refuses the address {url}: "{reason}" Its host must be '
                    "localhost, an IP address, or a name with a dot in it and no underscore, such "
                    "as backend.internal. Give one with ",
                    Option("backend_url"),
                    " or DISSENT_BACKEND_URL.",
                ) from None
            blocking += [setting] * (error.status == 403)
    if blocking:
        settings = " and ".join(f"{name}=false" for name in sorted(blocking))
        raise StudioError(f"Label Studio refuses to call {url}. Start it with {settings}.")


def _with_advice(error: StudioError, url: str) -> StudioError:
    if error.status != 400:
        return error
    said = " ".join(" ".join(error.reasons.values()).split())
    return StudioError(
        f"Label Studio cannot reach Dissent at {url}. Start `dissent serve` first, or set ",
        Option("backend_url"),
        " to the address at which Label Studio can reach it. If it has a "
        f'DISSENT_SECRET, this command needs the same. Label Studio says: "{said[:400]}"',
    )
