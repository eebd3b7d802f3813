"""All views at once, for the report in one file: of a project, or of a file of votes."""

from collections import Counter
from dataclasses import asdict, replace

import numpy as np

from dissent.answers.kinds import KINDS
from dissent.errors import DissentError
from dissent.planning.flags import Flag
from dissent.replay.project import as_it_stands
from dissent.reports.profiles import make_up
from dissent.reports.source import Source
from dissent.reports.views import advice
from dissent.reports.views.figures import Document, summarise
from dissent.reports.views.omitting import without_emails
from dissent.reports.views.project import Views, heading
from dissent.reports.views.summary import fresh_summary
from dissent.reports.views.tasks import task_list, task_row
from dissent.store.home import Home
from dissent.store.listing import Search
from dissent.store.people import emails

LISTED_TASKS = 200


def of_project(home: Home, project_id: int, *, names: bool = True) -> Document:
    """Return a project's views as of its last sync."""
    project = home.project(project_id)
    views = Views(home, project, fresh_summary(home, project))
    found = {
        "project": heading(home, project),
        "tasks": task_list(home, project, Search(), LISTED_TASKS),
        **{n: getattr(views, n)() for n in ("overview", "agreement", "annotators", "model")},
    }
    return found if names else without_emails(found, emails(home).values())


def of_file(source: Source, title: str, max_votes: int, smallest_group: int) -> Document:
    """Return the views that votes alone can fill. No encoder is loaded."""
    corpus = source.corpus.of_tasks(source.corpus.votes.per_task() > 0)
    votes, scale = corpus.votes, corpus.scale
    if not len(votes):
        raise DissentError("There are no votes to report on.")
    project = as_it_stands(corpus, max_votes)
    tasks = list(zip(project.assessments(), project.states(), strict=True))
    decided = source.verdicts()
    flagged = {
        i: Flag.SETTLED if i in decided and decided[i].reason else state.flag
        for i, (_, state) in zip(corpus.task_ids, tasks, strict=True)
    }
    settled = np.array([flagged.get(i) is Flag.SETTLED for i in source.corpus.task_ids])
    figures, flags = summarise(replace(source, settled=settled), tasks), Counter(flagged.values())
    overview = {
        "progress": {
            "tasks": len(source.corpus.task_ids),
            "voted_tasks": len(tasks),
            "open_tasks": None,
            "votes": len(votes),
            "annotators": figures["agreement"]["annotators"],
        },
        "flags": {str(flag): flags[flag] for flag in Flag},
        "headline": figures["headline"],
        **dict.fromkeys(("savings", "extra_votes", "model", "jobs")),
        "checks": 0,
        "recruit": [],
        "failures": [],
        "warnings": [],
    }
    rows = []
    for t in sorted(range(len(tasks)), key=lambda t: -tasks[t][0].expected)[:LISTED_TASKS]:
        split = KINDS[corpus.kind].show(
            map(votes.label, votes.value[votes.task == t].tolist()), scale
        )
        i, texts = corpus.task_ids[t], dict(zip(corpus.fields, corpus.texts[t], strict=True))
        rows.append(task_row(i, tasks[t], texts, split, decided.get(i), scale))
    pool = make_up(source.profiles(), votes.annotators, smallest_group)
    return {
        "project": {
            "title": title,
            "scale": scale.describe(),
            "binned": scale.is_fine() and len(figures["labels"]) < len(set(votes.value.tolist())),
            "label_texts": {},
            "max_votes": max_votes,
            "link": None,
            "provisional": False,
            "of_panel": False,
        },
        "overview": overview | {"next_steps": advice.next_steps(overview, figures)},
        "tasks": {"total": len(tasks), "tasks": [row | {"link": None} for row in rows]},
        "agreement": {name: figures[name] for name in ("agreement", "matrix", "confusion")},
        "annotators": {
            "annotators": figures["annotators"],
            "pool": list(map(asdict, pool)),
            "smallest_group": smallest_group,
            "asked": {},
            "recruit": [],
            "absent_groups": [],
        },
        "model": {"model": None, "histogram": figures["histogram"]},
    }
