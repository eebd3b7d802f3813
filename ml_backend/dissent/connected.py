"""A connected project in the Python API. Import `Project` from `dissent`."""

from __future__ import annotations

import getpass
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from dissent.choices import Goal, Ruling
from dissent.domain.scale import as_number, set_label
from dissent.errors import DissentError
from dissent.files.output import check_table_path, write_table
from dissent.limits import LARGEST_ID
from dissent.manage import actions, review
from dissent.replay import budgets
from dissent.reports.annotators import on_each_question
from dissent.reports.handover import Handover
from dissent.reports.roster import roster_document
from dissent.reports.source import Source, from_project
from dissent.settings import load_settings
from dissent.store.home import Home
from dissent.store.tasks import StoredTasks

if TYPE_CHECKING:
    import pandas as pd


def _frame(data: Any) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(data)


def _id(given: object) -> int:
    number = as_number(str(given))
    if number is None or number % 1 or not 0 <= number <= LARGEST_ID:
        raise DissentError(f"{given!r} is not an id.")
    return int(number)


def _flat(row: Mapping[str, Any]) -> dict[str, Any]:
    """Give each estimate three columns."""
    found: dict[str, Any] = {}
    for name, value in row.items():
        if isinstance(value, dict) and value.keys() >= {"value", "low", "high"}:
            found |= {
                name: value["value"],
                f"{name}_low": value["low"],
                f"{name}_high": value["high"],
            }
        else:
            found[name] = value
    return found


class Project:
    """A connected project as of its last sync, in the home that the environment names."""

    def __init__(self, project_id: int) -> None:
        self._home, self.id = Home(load_settings()), _id(project_id)
        self._home.project(self.id)

    def __repr__(self) -> str:
        return f"<dissent.Project {self.id}: {self._home.project(self.id).title}>"

    def _sources(self) -> list[Source]:
        return from_project(self._home, self.id)

    def _asking(self, question: str | None) -> StoredTasks:
        return StoredTasks(self._home, review.one_question(self._home.project(self.id), question))

    @property
    def questions(self) -> list[str]:
        """The controls that votes are spent on."""
        return [question.control for question in self._home.project(self.id).questions]

    def _handover(self, pseudonyms: bool) -> Handover:
        return Handover(lambda: self._home, self._sources(), self.id, pseudonyms)

    def labels(self) -> pd.DataFrame:
        """Return the table of `dissent export`. Its `label` is the one to train on."""
        return _frame(self._handover(False).labels).astype({"task_id": int})

    def votes(self, *, pseudonyms: bool = False) -> pd.DataFrame:
        """Return a row for each vote."""
        return _frame(self._handover(pseudonyms).votes()).astype({"task_id": int})

    def statement(self) -> str:
        """Return the data statement."""
        return self._handover(False).statement()

    def export(self, path: str | os.PathLike[str], *, pseudonyms: bool = False) -> None:
        """Write the labels, or as a `.zip` the whole data set."""
        check_table_path(out := Path(path), ".zip")
        data = self._handover(pseudonyms)
        return data.write(out) if out.suffix.lower() == ".zip" else write_table(out, data.labels)

    def annotators(self) -> pd.DataFrame:
        """Return a row for each person: their place on the roster, and their quality."""
        project = self._home.project(self.id)
        judged = on_each_question(self._sources(), project.options.price)["annotators"]
        rows = {row["annotator"]: _flat(row) for row in judged}
        for person in roster_document(self._home, project)["people"]:
            about = {key: person[key] for key in ("status", "on_roster", "qualification")}
            rows[person["email"]] = (
                rows.get(person["email"], {"annotator": person["email"], "votes": 0}) | about
            )
        return _frame(list(rows.values()))

    def plan(
        self,
        budget: int | None = None,
        *,
        goal: Literal["consensus", "label", "shares"] | None = None,
        price: float | None = None,
    ) -> pd.DataFrame:
        """Return a row for each budget of `dissent plan`. Nothing is changed."""
        if goal not in (None, *Goal) or not (budget or 0) >= 0 <= (price or 0):
            raise DissentError(
                f"The goal is one of {', '.join(Goal)}, and nothing can be negative."
            )
        given = {"budget": budget, "goal": goal and Goal(goal), "price": price}
        now = budgets.of_project(
            self._home, self.id, {k: v for k, v in given.items() if v is not None}
        )

        def row(each: budgets.BudgetRow) -> dict[str, Any]:
            low, high = each.votes_range
            found = {
                "budget": each.budget,
                "votes": each.votes,
                "votes_low": low,
                "votes_high": high,
            }
            found |= {"extra_votes": each.prospect.extra_votes}
            fixed = {"right_with_fixed_overlap": each.prospect.fixed.right.value}
            return {**found, "cost": each.cost, **_flat(asdict(each.prospect.quality)), **fixed}

        return _frame(list(map(row, budgets.plan_budget(now, now.options.price).rows)))

    def decide(
        self,
        task_id: int,
        label: str | float | Iterable[str] | None = None,
        *,
        ruling: Literal["label", "ambiguous", "dropped"] = "label",
        note: str = "",
        reviewer: str | None = None,
        known: bool = False,
        replace: bool = False,
        question: str | None = None,
    ) -> None:
        """Decide a task, as `dissent decide` does. Without a label, its consensus is accepted."""
        if ruling not in tuple(Ruling):
            raise DissentError(f"The ruling must be one of {', '.join(Ruling)}: {ruling!r}.")
        if isinstance(label, Iterable) and not isinstance(label, str):
            label = set_label(label)
        text = None if label is None else str(label)
        asked = review.Proposal(_id(task_id), Ruling(ruling), text, str(note or ""), is_known=known)
        review.decide(self._asking(question), [asked], reviewer or getpass.getuser(), force=replace)

    def undo(self, task_id: int, *, question: str | None = None) -> None:
        """Take a task's decision back."""
        review.undo(self._asking(question), {_id(task_id): None})

    def change_roster(
        self, email: str, change: Literal["add", "pause", "exclude", "restore"]
    ) -> None:
        """Change someone's place on the roster, as `dissent roster` does."""
        if change not in actions.CHANGES:
            raise DissentError(
                f"The change must be one of {', '.join(actions.CHANGES)}: {change!r}."
            )
        actions.change_roster(self._home, self.id, {email: actions.CHANGES[change]})
