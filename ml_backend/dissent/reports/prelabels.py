"""Could a model replace an annotator? Its pre-labels beside people's votes."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from dissent.choices import Level
from dissent.coefficients.alternative import EPSILON, AlternativeTest, alternative_test
from dissent.domain import Bools, Estimate, Floats, Ints, Votes, share_of
from dissent.reports.source import Source
from dissent.text import brief, grid, inflated

MOST_LISTED = 5
Document = dict[str, Any]


def _matching(votes: Votes, names: Floats | Ints, answers: Floats, tasks: Bools) -> Estimate:
    """Return the mean share of a task's votes that match its answer."""
    alike = np.bincount(votes.task, names == answers[votes.task], votes.n_tasks)
    tasks = tasks & (votes.per_task() > 0)
    return share_of(alike[tasks] / votes.per_task()[tasks], "no task has a vote too")


def _among_people(votes: Votes, names: Floats | Ints, tasks: Bools) -> Estimate:
    """Return the mean share of a task's pairs of votes that match."""
    cells, sizes = np.unique(np.array([votes.task, names]), axis=1, return_counts=True)
    alike = np.bincount(cells[0].astype(np.int64), sizes * (sizes - 1), votes.n_tasks)
    pairs = votes.per_task() * (votes.per_task() - 1)
    return share_of(
        alike[tasks & (pairs > 0)] / pairs[tasks & (pairs > 0)], "no task has two votes"
    )


def _flat(name: str, found: Estimate) -> Document:
    return {name: found.value, f"{name}_low": found.low, f"{name}_high": found.high}


def prelabel_report(source: Source, epsilon: float = EPSILON) -> Document:
    """Compare each model with the votes that were due whatever they said."""
    corpus, prelabels = source.corpus, source.corpus.prelabels
    if prelabels is None or not len(prelabels.labels) or corpus.scale.structure:
        return {"models": {}}
    votes, scale, labels = corpus.votes.in_order_cast(), corpus.scale, prelabels.labels
    votes = (
        votes if source.planned is None else votes.where(votes.turns() < source.planned[votes.task])
    )
    classes = scale.classes(votes.value) if scale.is_fine() else None
    bins = corpus.class_names(classes) if classes else []

    def binned(values: Floats) -> Floats:
        return np.where(np.isnan(values), np.nan, classes.of(values)) if classes else values

    def name(value: float) -> str:
        return bins[int(value)] if bins else labels.labels.get(value) or votes.label(value)

    cast, models = binned(votes.value), {}
    for model in np.flatnonzero(labels.per_annotator()).tolist():
        own, values = labels.where(labels.annotator == model), np.full(votes.n_tasks, np.nan)
        values[own.task] = own.value
        answers, has = binned(values), ~np.isnan(values)
        blind = np.where(prelabels.prefilled, np.nan, values)
        test = alternative_test(
            votes, blind, ordered=scale.level is not Level.NOMINAL, epsilon=epsilon
        )
        models[labels.annotators[model]] = {
            "tasks": int(np.sum(has & (votes.per_task() > 0))),
            **_flat("agreement", _matching(votes, cast, answers, has)),
            **_flat("unseen_agreement", _matching(votes, cast, answers, ~np.isnan(blind))),
            **_flat("people_agreement", _among_people(votes, cast, has)),
            **asdict(test),
            "verdict": _verdict(test),
            "confusions": [
                {"people": name(theirs), "model": name(its), "votes": n, "share": share}
                for theirs, its, n, share in _confusions(cast, answers[votes.task])
            ],
            "missed": [corpus.task_ids[task] for task in _missed(votes, cast, answers)],
        }
    seen = int(prelabels.prefilled.sum())
    return {
        "models": models,
        "epsilon": epsilon,
        "prefilled": seen,
        "warning": inflated(seen) if seen else None,
        "explanation": _explanation(epsilon),
    }


def _confusions(cast: Floats, answers: Floats) -> Iterator[tuple[float, float, int, float]]:
    """Yield the commonest differences: the vote, the answer, how often, and in what share."""
    cast, answers = cast[~np.isnan(answers)], answers[~np.isnan(answers)]
    pairs, sizes = np.unique(
        np.array([cast, answers])[:, cast != answers], axis=1, return_counts=True
    )
    for place in np.argsort(-sizes, kind="stable")[:MOST_LISTED]:
        (theirs, its), size = pairs[:, place].tolist(), int(sizes[place])
        yield theirs, its, size, size / int(np.sum(cast == theirs))


def _missed(votes: Votes, cast: Floats, answers: Floats) -> list[int]:
    """Return some tasks on which people are unanimous and the model differs, the clearest first."""
    low, high = np.full(votes.n_tasks, np.inf), np.full(votes.n_tasks, -np.inf)
    np.minimum.at(low, votes.task, cast)
    np.maximum.at(high, votes.task, cast)
    found = np.flatnonzero((low == high) & (votes.per_task() > 1) & (np.abs(answers - low) > 0))
    return list(found[np.argsort(-votes.per_task()[found], kind="stable")][:MOST_LISTED].tolist())


def figure(model: Document, name: str) -> str:
    """Return one of a model's shares, with its interval."""
    return brief(Estimate(*(model[name + end] for end in ("", "_low", "_high"))), ".0%")


def _verdict(test: AlternativeTest) -> str:
    if test.winning_rate is None:
        return f"Not tested: {test.reason}"
    won = f"it wins against {round(test.winning_rate * test.people)} of {test.people} people"
    return f"{'Yes' if test.passes else 'Not proven'}: {won}"


def _explanation(epsilon: float) -> str:
    return (
        "Agreement is the share of people's votes that match the model; people's own is the "
        "share that match a colleague. The alternative annotator test leaves each person out in "
        "turn. The model wins against them if it clearly matches the others as well as they do, "
        f"allowing it {epsilon:g} for being cheaper, and passes if it wins against half. "
        "Its advantage is the chance that it does at least as well as a person on a task, ties "
        "included, so even a poor model can score well over a half. A pass says nothing of "
        "rare labels, or of views that your annotators lack."
    )


def prelabel_lines(report: Document) -> list[str]:
    """Return what `prelabel_report` gave, for people."""
    models, unseen = report["models"], ["unseen_agreement"] * bool(report["prefilled"])
    rows = [
        [
            name,
            f"{each['tasks']:,}",
            *(figure(each, x) for x in ("agreement", *unseen, "people_agreement")),
            "" if each["reason"] else f"{each['advantage_probability']:.2f}",
            each["verdict"],
        ]
        for name, each in models.items()
    ]
    header = ["model", "tasks", "agreement", *["where unseen"] * len(unseen), "people's own"]
    lines = ["Model-labelled pre-labels, beside people's votes", *filter(None, [report["warning"]])]
    lines += [
        *grid([*header, "advantage", "can replace an annotator"], rows),
        "",
        report["explanation"],
    ]
    for name, each in models.items():
        lines += ["", f"Where {name} differs"] * bool(each["confusions"])
        lines += [
            "  Of the votes for {people!r}, it calls {share:.0%} {model!r}.".format(**x)
            for x in each["confusions"]
        ]
        if each["missed"]:
            lines.append(f"  People are unanimous against it on task {', '.join(each['missed'])}.")
    return lines
