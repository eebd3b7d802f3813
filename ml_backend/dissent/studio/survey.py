"""The survey project: one task, which everyone may answer once and update later."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from xml.etree.ElementTree import ParseError, fromstring

from dissent.errors import DissentError, NotFoundError
from dissent.studio.client import ONCE, Studio

TITLE = "About you (optional survey)"
CONSENT, ABOUT = "consent", "about"
EVERYONE = 1_000_000
"""The task's overlap."""


@dataclass(frozen=True)
class Reply:
    """An annotation.

    Attributes:
        author: Who wrote it last. Clicking the task's row opens a colleague's annotation, so this
            need not be who made it. None if that user is gone.
        answers: As text, by control.
    """

    id: int
    author: int | None
    at: float
    skipped: bool
    answers: dict[str, str]


def check_config(config: str, source: str) -> None:
    """Refuse a survey that does not ask for consent, or does not show what is consented to."""
    try:
        root = fromstring(config.strip())
    except ParseError as error:
        raise DissentError(f"{source} is not valid XML: {error}.") from None
    consent = [node for node in root.iter("Choices") if node.get("name") == CONSENT]
    offered = {(c.get("alias") or c.get("value", "")).lower() for n in consent for c in n}
    if "yes" not in offered or f"${ABOUT}" not in config:
        raise DissentError(
            f'{source} needs a Text that shows ${ABOUT}, and Choices named "{CONSENT}" with a '
            'choice "yes". Start from label_configs/profile_survey.xml.'
        )


def questions_in(config: str) -> list[str]:
    """Return the names of a survey's controls."""
    controls = (
        {k.lower(): v for k, v in n.attrib.items()} for n in fromstring(config.strip()).iter()
    )
    return [control["name"] for control in controls if {"name", "toname"} <= control.keys()]


def create_survey(studio: Studio, config: str) -> int:
    """Create the project without its task, and return its id."""
    with studio.calling("create the survey"):
        made = studio.sdk.projects.create(
            title=TITLE,
            description="Optional questions about you, so that every kind of view gets heard.",
            label_config=config,
            maximum_annotations=EVERYONE,
            show_skip_button=False,
            request_options=ONCE,
        )
    return int(made.id)


class SurveyApi:
    """Calls about the survey's task and its answers."""

    def __init__(self, studio: Studio, project_id: int) -> None:
        self._studio, self._sdk, self._id = studio, studio.sdk, project_id

    def _tasks(self) -> list[Any]:
        with self._studio.calling("read the survey"):
            return list(self._sdk.tasks.list(project=self._id, fields="all").items or [])

    def set_notice(self, notice: str) -> None:
        """Set what people are told before they consent, adding the task if there is none."""
        tasks = self._tasks()
        with self._studio.calling("write the survey's notice"):
            if not tasks:
                body = [{"data": {ABOUT: notice}}]
                self._sdk.projects.import_tasks(self._id, request=body, request_options=ONCE)
            for task in tasks:
                if task.data.get(ABOUT) != notice:
                    self._sdk.tasks.update(task.id, data=task.data | {ABOUT: notice})

    def set_questions(self, config: str) -> None:
        """Replace the label config."""
        with self._studio.calling("change the survey's questions"):
            self._sdk.projects.update(self._id, label_config=config)

    def replies(self) -> tuple[list[Reply], list[int]]:
        """Return the replies, oldest first, and the ids of the tasks."""
        tasks = self._tasks()
        found = [
            Reply(
                each["id"],
                each.get("updated_by") or each["completed_by"],
                datetime.fromisoformat(each["updated_at"]).timestamp(),
                each["was_cancelled"],
                _answers(each["result"]),
            )
            for task in tasks
            for each in task.annotations or []
        ]
        return sorted(found, key=lambda reply: reply.at), [task.id for task in tasks]

    def remove(self, reply: Reply) -> None:
        """Delete a reply. Its author is then served the survey again, and so can change it."""
        with suppress(NotFoundError), self._studio.calling("remove a survey answer"):
            self._sdk.annotations.delete(reply.id)

    def delete_drafts(self, task_id: int, is_due: Callable[[int, float], bool]) -> None:
        """Delete the unsent answers that are due, given their author and their last change."""
        with suppress(NotFoundError), self._studio.calling("remove unsent survey answers"):
            for draft in self._studio.request("GET", f"/api/tasks/{task_id}/drafts"):
                author = draft["created_username"].rpartition(" ")[2]  # "name email, id"
                changed = datetime.fromisoformat(draft["updated_at"]).timestamp()
                if is_due(int(author) if author.isdecimal() else 0, changed):
                    self._studio.request("DELETE", f"/api/drafts/{draft['id']}/")

    def delete(self) -> None:
        """Delete the project."""
        with suppress(NotFoundError), self._studio.calling("delete the survey"):
            self._sdk.projects.delete(self._id)


def _answers(result: Any) -> dict[str, str]:
    answers = {}
    for item in result if isinstance(result, list) else []:
        value = item.get("value") if isinstance(item, dict) else None
        if isinstance(value, dict) and value and isinstance(item.get("from_name"), str):
            given = value.get(str(item.get("type")), next(iter(value.values())))
            parts = sorted(map(str, given)) if isinstance(given, list) else [str(given)]
            answers[item["from_name"]] = "" if given is None else ", ".join(parts)
    return answers
