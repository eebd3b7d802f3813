"""All views at once, for the report in one file: of a project, or of a file of votes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from dissent.answers.kinds import kind_of
from dissent.errors import DissentError
from dissent.files.how_read import account
from dissent.planning.flags import Flag
from dissent.replay.project import as_it_stands
from dissent.reports.profiles import make_up
from dissent.reports.source import Source
from dissent.reports.views import advice
from dissent.reports.views.content import excerpt
from dissent.reports.views.figures import Document, summarise
from dissent.reports.views.omitting import without_emails
from dissent.reports.views.project import Views, heading
from dissent.reports.views.summary import fresh_summaries
from dissent.reports.views.tasks import task_list, task_row
from dissent.store.home import Home
from dissent.store.listing import Search
from dissent.store.people import emails

LISTED_TASKS = 200
_VIEWS = ("overview", "agreement", "annotators", "model")


def of_project(home: Home, project_id: int, *, names: bool = True) -> Document:
    """Return a project's views as of its last sync: the first question's, and the `others`'."""
    project = home.project(project_id)
    summaries = fresh_summaries(home, project)
    first, *others = (
        {
            "project": heading(home, each),
            "tasks": task_list(home, each, Search(), LISTED_TASKS),
            **{n: getattr(Views(home, each, summaries), n)() for n in _VIEWS},
        }
        for each in project.each()
    )
    found = first | {"others": others}
    return found if names else without_emails(found, emails(home).values())


def of_file(sources: Sequence[Source], title: str, max_votes: int, smallest_group: int) -> Document:
    """Return the views that votes alone can fill. No encoder is loaded."""
    each = {x.question: _of_question(x, title, max_votes, smallest_group) for x in sources}
    texts: Document = {
        x.question: {
            "label_texts": {},
            "multiple": x.corpus.scale.multiple,
            "structure": x.corpus.scale.structure,
        }
        for x in sources
    }
    glances = {
        name: {"flags": x["overview"]["flags"], "standing": x["overview"]["headline"]["standing"]}
        for name, x in each.items()
    }
    for views in each.values():
        views["project"]["questions"], views["overview"]["questions"] = texts, glances
    first, *others = each.values()
    figures = {name: views.pop("figures") for name, views in each.items()}
    first["overview"]["next_steps"] = advice.next_steps(first["overview"], figures)
    read = [each.read for each in sources if each.read]
    return first | {"others": others, "read": account(read) if read else []}


def _of_question(source: Source, title: str, max_votes: int, smallest_group: int) -> Document:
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
        split = kind_of(corpus.scale).show(
            map(votes.label, votes.value[votes.task == t].tolist()), scale
        )
        i, text = corpus.task_ids[t], excerpt(corpus.fields, corpus.texts[t], corpus.media)
        rows.append(task_row(i, tasks[t], text, split, decided.get(i), scale))
    pool = make_up(source.profiles(), votes.annotators, smallest_group)
    return {
        "project": {
            "title": title,
            "scale": scale.describe(),
            "binned": scale.is_fine() and len(figures["labels"]) < len(set(votes.value.tolist())),
            "structure": scale.structure,
            "question": source.question,
            "content": "content" if corpus.media else "text",
            "max_votes": max_votes,
            "link": None,
            "provisional": False,
            "of_panel": False,
        },
        "overview": overview,
        "figures": figures,
        "tasks": {
            "total": len(tasks),
            "whole": False,
            "tasks": [row | {"link": None} for row in rows],
        },
        "agreement": {name: figures[name] for name in ("agreement", "matrix", "confusion")},
        "annotators": {
            "annotators": figures["annotators"],
            "prelabels": figures["prelabels"],
            "pool": list(map(asdict, pool)),
            "smallest_group": smallest_group,
            "asked": {},
            "recruit": [],
            "absent_groups": [],
        },
        "model": {"model": None, "histogram": figures["histogram"]},
    }
