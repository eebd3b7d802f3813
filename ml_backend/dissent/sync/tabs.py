"""The Data Manager tabs that Dissent adds."""

import json
from typing import Any

from dissent import names
from dissent.names import COLUMNS, DISAGREEMENT_COLUMN, FLAG_COLUMN, FOR_COLUMN, addressed_to
from dissent.planning.flags import Flag
from dissent.studio.client import Member
from dissent.studio.project import Tab
from dissent.studio.tasks import where
from dissent.sync.context import ProjectContext

_OF_A_STREAM = ("filters", "selected", "ordering")
# Without a list of hidden columns a tab shows every one, colleagues' votes among them.
_HIDDEN = [
    f"tasks:{column}"
    for column in (
        "inner_id",
        "completed_at",
        "cancelled_annotations",
        "total_predictions",
        "annotators",
        "annotations_results",
        "annotations_ids",
        "predictions_score",
        "predictions_model_versions",
        "predictions_results",
        "file_upload",
        "storage_filename",
        "created_at",
        "updated_at",
        "updated_by",
        "avg_lead_time",
        "draft_exists",
    )
]


def _tab(title: str, *conditions: tuple[str, str, str, object]) -> dict[str, Any]:
    number = f"tasks:data.{DISAGREEMENT_COLUMN}"
    return {
        "title": title,
        "type": "list",
        "target": "tasks",
        "ordering": [f"-{number}"],
        "filters": where(*conditions),
        "columnsDisplayType": {number: "Number"},  # Else PostgreSQL sorts it as text.
        "hiddenColumns": {"explore": _HIDDEN, "labeling": _HIDDEN},
    }


def wanted_tabs() -> list[dict[str, Any]]:
    """Return each tab's definition."""
    needs_more = (f"data.{FLAG_COLUMN}", "equal", "String", str(Flag.NEEDS_MORE))
    return [_tab("Most controversial"), _tab("Needs more annotators", needs_more)]


def personal_tab(person: Member) -> dict[str, Any]:
    """Return the tab of the tasks that wait for one person. It says nothing of why.

    Their link leads into its stream. A browser that has used "Label All Tasks" drops a tab's filter
    unless all its tasks are selected, and only a saved tab stays so through a reload.
    """
    theirs = (f"data.{FOR_COLUMN}", "regex", "String", addressed_to(person.id))
    stream = {"ordering": ["tasks:predictions_score"], "selected": {"all": True, "excluded": []}}
    return _tab(names.personal_tab(person.email), theirs) | stream


def our_tab(title: str, tabs: list[Tab], recorded: dict[str, int]) -> Tab | None:
    """Find a tab that Dissent added: by its recorded id, or by its title and our columns."""
    for tab in tabs:
        uses_ours = any(column in json.dumps(tab.data) for column in COLUMNS)
        if tab.id == recorded.get(title) or (tab.data.get("title") == title and uses_ours):
            return tab
    return None


def is_personal(tab: Tab) -> bool:
    """Say whether a tab is someone's `personal_tab`."""
    return str(tab.data.get("title")).startswith(
        names.personal_tab("")
    ) and FOR_COLUMN in json.dumps(tab.data)


def add_missing(context: ProjectContext, wanted: list[dict[str, Any]]) -> None:
    """Add those of the tabs that a connected project lacks, and mend personal ones."""
    existing = context.project.tabs() if wanted else []
    for data in wanted:
        recorded = context.home.project(context.id).undo.tabs
        found = our_tab(data["title"], existing, recorded)
        if found and "selected" in data and any(found.data.get(k) != data[k] for k in _OF_A_STREAM):
            context.project.set_tab(found.id, data)
        tab_id = found.id if found else context.project.add_tab(data)
        if recorded.get(data["title"]) != tab_id:
            context.remember(tabs=recorded | {data["title"]: tab_id})
