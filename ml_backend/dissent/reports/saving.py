"""A connected project's saving, as the Overview, the report and `replay` all give it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from dissent.answers.kinds import kind_of
from dissent.domain.votes import annotations_of
from dissent.planning import ledger
from dissent.planning.flags import Flag, Reason
from dissent.replay.saving import Account, saving
from dissent.replay.worlds import Modelled
from dissent.reports.source import Source
from dissent.store.home import Home
from dissent.store.models import versions
from dissent.store.people import goal_of, roster_of
from dissent.store.records import Project
from dissent.store.tasks import StoredTasks
from dissent.text import Row, count, when


def connected_at(home: Home, project: Project) -> float | None:
    """Return when Dissent was connected. If that was not recorded, its oldest model tells."""
    trained = (run.trained_at for run in versions(home, project.id))
    return project.undo.connected_at or min(trained, default=None)


def live_saving(home: Home, project: Project, sources: Sequence[Source]) -> dict[str, Any] | None:
    """Return a `Saving` as plain values, with its `sentences`, or None before the first vote."""
    corpus, stored, options = sources[0].corpus, StoredTasks(home, project), project.options
    votes, since = annotations_of([x.corpus.votes for x in sources]), connected_at(home, project)
    if votes.cast_at is None or not len(votes):
        return None
    tasks, ledgers, states = stored.tasks.read(), stored.ledgers.read(), stored.task_states.read()
    promised, unfinished = np.zeros((2, votes.n_tasks), dtype=np.int64)
    for number, task_id in enumerate(map(int, corpus.task_ids)):
        if (task := tasks.get(task_id)) and not task.is_labeled:
            own = ledger.own_overlap(ledgers.get(task_id), task)
            promised[number] = max(own - task.taken, 0) + ledger.open_votes(
                ledgers.get(task_id), task
            )
        wants = task_id in states and states[task_id].flag in (
            Flag.NEEDS_MORE,
            Flag.NEEDS_DIFFERENT,
        )
        unfinished[number] = wants
    people, most = roster_of(home, project, 0).known, project.most_votes
    left = max(options.limit - project.tally.bought - project.tally.open, 0)
    voted = [each for each in sources if len(each.corpus.votes)]
    asked = [Modelled(x.corpus, x.model) for x in voted if not x.corpus.scale.structure]
    goal = goal_of(home, project)
    account = Account(
        asked,
        votes.per_task(),
        votes.where(votes.cast_at < (since or -math.inf)).per_task(),
        promised,
        unfinished > 0,
        0 if options.advise_only else left,
        [kind_of(x.corpus.scale).merge(x.corpus, x.model, goal, most).chosen for x in asked],
        min(most, people) if people > 1 else most,
        1 < people <= most,
    )
    found = asdict(saving(account, options.usual_overlap or project.mirror.overlap, options.price))
    found |= {
        "since": since,
        "questions": len(asked),
        "unjudged": [each.question for each in voted if each.corpus.scale.structure],
        "overlap_is_named": options.usual_overlap is not None,
        "not_votes": len(stored.not_votes()),
        "accepted": sum(state.reason is Reason.ACCEPTED for state in states.values()),
    }
    return found | {"sentences": _sentences(found)} if found["tasks"] else None


def _amount(votes: int, price: float | None) -> str:
    money = "" if price is None else f" ({abs(votes) * price:,.2f})"
    return f"{count(abs(votes), 'vote')} {'fewer' if votes >= 0 else 'more'}{money}"


def _sentences(found: dict[str, Any]) -> dict[str, str]:
    price, (worst, saved) = found["price"], found["saved_range"]
    since = f" since {when(found['since'])}" if found["since"] else ""
    promised = f", {found['promised']:,} of them still to come" * bool(found["promised"])
    aside = f" Neither counts {count(found['not_votes'], 'answer')} that were checks or set aside."
    return {
        "saving": f"{_amount(saved, price)} than a fixed overlap of {found['overlap']}",
        "votes": f"{count(found['votes'], 'vote')} on {count(found['tasks'], 'task')}{since}"
        f"{promised}. That overlap would have taken {found['usual_votes']:,}."
        + aside
        * bool(found["not_votes"]),
        "range": (
            f"Tasks that are still in doubt can take it to {_amount(worst, price)}."
            * (worst < saved)
        ),
        "quality": " ".join(_quality(found)),
    }


def _quality(found: dict[str, Any]) -> Iterator[str]:
    if found["quality"]["value"] is not None:
        value, low, high = (100 * found["quality"][key] for key in ("value", "low", "high"))
        yield (
            "The share of right labels is expected to differ from that overlap's by "
            f"{value:+z.1f} points (95% range {low:+z.1f} to {high:+z.1f})."
        )
    if found["questions"] > 1:
        yield "That is the mean over the questions."
    if names := ", ".join(found["unjudged"]):
        yield (
            f"How that overlap would have done on {names} is unknown: only labels can be simulated."
        )


def saving_rows(found: dict[str, Any]) -> Iterator[Row]:
    """Return the saving for a terminal."""
    first, *rest = filter(None, found["sentences"].values())
    yield from (("Live saving", first), *(("", sentence) for sentence in rest))
    if not found["overlap_is_named"]:
        yield (
            "",
            "Name the overlap that you would have used with `dissent connect --usual-overlap`.",
        )
