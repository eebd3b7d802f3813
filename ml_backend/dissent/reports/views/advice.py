"""What a manager should do next, and how far to trust the model, in plain words."""

from collections.abc import Collection, Iterator, Mapping

from dissent.domain import Estimate
from dissent.reports.annotators import warnings_by_person
from dissent.reports.views.figures import Document
from dissent.text import FEW_REPEATED_TASKS, count, few_repeats
from dissent.vote_model.trained import NOT_READ, in_words_for

STRONG_GAIN = 0.10
"""A good guide cuts held-out log loss by this much, even at the low end of its interval."""
_WAITING = {
    "budget": ("Raise the budget", "the budget is used up", "settings"),
    "reserve": ("Raise the budget", "what is left is kept for unstarted tasks", "settings"),
    "advise_only": ("Let Dissent reopen tasks", "it only advises", "settings"),
    "annotators": ("Add annotators", "everyone on the roster has seen them", "annotators"),
    "max_votes": ("Allow more votes a task", "they are at the limit", "settings"),
}


def _step(action: str, why: str, page: str, *, urgent: bool = False) -> Document:
    return {"action": action, "why": why, "page": page, "urgent": urgent}


def next_steps(
    overview: Document, summaries: Mapping[str, Document], of_team: Collection[str] = ()
) -> list[Document]:
    """Return the things to do, the most pressing first. `page` says where to do each."""
    steps = [_step("Fix a failure", text, "", urgent=True) for text in overview["failures"]]
    steps += [
        _step("Look into this", text, "annotators" if text in of_team else "settings", urgent=True)
        for text in overview["warnings"]
    ]
    progress = overview["progress"]
    if progress is None:
        return steps or [_step("Wait a moment", "The first sync is reading the project.", "")]
    if not progress["tasks"]:
        return [*steps, _step("Import tasks", "The project has none yet.", "studio")]
    steps += _spending(overview)
    steps += _quality(summaries)
    if contested := overview["flags"]["contested"]:
        why = f"More votes will not settle {count(contested, 'task')}."
        steps.append(_step("Review the contested tasks", why, "review"))
    if progress["open_tasks"]:
        why = f"Label Studio has {count(progress['open_tasks'], 'open task')} for your annotators."
        steps.append(
            _step("Keep labelling" if progress["votes"] else "Start labelling", why, "studio")
        )
    elif overview["extra_votes"] is None:
        if doubtful := overview["flags"]["needs_more"]:
            why = f"The label of {count(doubtful, 'task')} is still in doubt."
            steps.append(_step("Collect more votes", why, "needs_more"))
    elif overview["finished"]:
        steps.append(_step("Export the data set", "The project is finished.", "exports"))
    if offer := overview.get("zero_shot_offer"):
        steps.append(_step("Turn on zero-shot", offer, "first_order"))
    if recruit := overview["recruit"]:
        who, tasks = recruit[0]["who"], count(recruit[0]["tasks"], "task")
        why = f"A view is missing from {tasks}, and nobody is left to give it. Look for {who}."
        steps.append(_step("Widen the pool", why, "annotators"))
    return steps


def _spending(overview: Document) -> Iterator[Document]:
    for cause, tasks in (overview["extra_votes"] or {}).get("waiting", {}).items():
        if cause in _WAITING:
            action, because, page = _WAITING[cause]
            why = f"Another vote is wanted on {count(tasks, 'task')}, but {because}."
            yield _step(action, why, page)


def _quality(summaries: Mapping[str, Document]) -> Iterator[Document]:
    warned = warnings_by_person({name: each["annotators"] for name, each in summaries.items()})
    if warned:
        who = count(len(warned), "annotator")
        why = f"There are signs of careless, wrong or drifting work by {who}."
        yield _step("Look at some annotators' votes", why, "annotators")
    for name, summary in summaries.items():
        on, asked = (f" on {name}", {"question": name}) if len(summaries) > 1 else ("", {})
        if summary["labels_used"] == 1:
            why = (
                "Every vote so far is the same label, so nothing here shows that people can differ."
            )
            yield _step(f"Check the votes{on}", why, "agreement") | asked
        if (now := summary["headline"]["standing"])["meets"] is False and not warned:
            yield _step(f"Check the guidelines{on}", now["sentence"], "agreement") | asked


def trust(model: Document) -> Document:
    """Return a `level` of `none`, `rough` or `good`, and what that means for the manager."""
    card = model["card"]
    if advice := model["first_guess"]:
        return {"level": "none", "verdict": "A first guess", "advice": advice, "notes": []}
    if card is None:
        advice = "Until there is one, flags rest on the votes alone."
        return {"level": "none", "verdict": "No model yet", "advice": advice, "notes": []}
    held = card["held_out"]
    notes = [few_repeats(n)] if (n := card["repeated_tasks"]) < FEW_REPEATED_TASKS else []
    skill = Estimate(**held["skill"]["skill"]) if held["skill"] else None
    if skill:
        tasks = count(held["skill"]["tasks"], "held-out audit task")
        notes.append(f"Its skill on {tasks} is {skill.describe('z.2f')}: 0 is useless, 1 perfect.")
    if held["gain"]["reason"] == NOT_READ:
        advice = "Dissent can read none of the content, so tasks are first served in no order."
        return {"level": "none", "verdict": "Votes alone", "advice": advice, "notes": notes}
    if not card["signal"]:
        advice = "It cannot tell yet which texts divide people, so it plans from the votes alone."
        advice = in_words_for(card["media"], advice)
        return {"level": "none", "verdict": "No signal yet", "advice": advice, "notes": notes}
    shown = skill is not None and (skill.low or 0) > 0
    if shown and (held["gain"]["low"] or 0) >= STRONG_GAIN:
        advice = "It finds divisive tasks it has never seen. On any one task it can still be wrong."
        return {"level": "good", "verdict": "A good guide", "advice": advice, "notes": notes}
    if not shown:
        notes.append("A good guide must also show skill on held-out audit tasks. It has not yet.")
    advice = "Use it to choose which tasks to look at first, and not to judge a single task."
    return {"level": "rough", "verdict": "A rough guide", "advice": advice, "notes": notes}
