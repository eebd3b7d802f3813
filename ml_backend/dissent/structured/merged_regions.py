"""Merging answers with regions: which to keep, and with what label, ends and choices."""

import json
from dataclasses import dataclass, replace

import numpy as np

from dissent.choices import Structure
from dissent.domain import Bools, Floats, Ints, Votes
from dissent.structured.ballots import PRIOR_BALLOTS, SETTLED_BY_A_VOTE, Ballots
from dissent.structured.clusters import Clusters, clusters_of
from dissent.structured.merging import ANYONE, Habits, Merged, firsts
from dissent.structured.overlaps import Shapes, coded, iou_of
from dissent.structured.regions import BOX, Region, place_of, spelt, tidied
from dissent.structured.salience import Salience, fit_salience

LIKELY_OPTIONS = 4
USUAL_GAP, LOOSENESS = 0.25, 3
"""Two tries at a box or an interval are a gap of 1 - IoU apart. The chance that their median is off
is `LOOSENESS` times the squared gap, over the number of tries."""
_LABEL, _ENDS, _GAP = "label", "ends", "gap"


def _ballots(own: Clusters) -> dict[str, Ballots]:
    """Return what the members of each cluster vote on. A choice goes by its control."""
    shapes, votes = own.shapes, own.votes
    bounds, regions = shapes.bounds[own.row], shapes.regions
    if shapes.structure is Structure.SPANS:
        ends = np.unique(bounds, axis=0, return_inverse=True)[1]
    else:
        fits = shapes.fit(iou_of(bounds, own.middles()[own.cluster]))
        ends = ~fits * (1 + np.arange(len(fits)))
    options = {_ENDS: ends, _LABEL: shapes.label[own.row]}
    for control in sorted({name for region in regions for name in region.get("choices", ())}):
        said = [json.dumps(region.get("choices", {}).get(control)) for region in regions]
        options[f"choice {control}"] = coded(said)[1][own.row]
    person = votes.annotator[own.vote]
    return {
        aspect: Ballots(own.cluster, option, person, votes.annotators, LIKELY_OPTIONS)
        for aspect, option in options.items()
    }


def learn_regions(votes: Votes, structure: Structure) -> Habits:
    """Learn from tasks that each have two votes or more."""
    own = clusters_of(votes, structure)
    errors = {aspect: each.error_rates() for aspect, each in _ballots(own).items()}
    # Where nobody has a choice of label, nobody can be wrong about it.
    errors |= {_LABEL: {ANYONE: 0.001}} if len(own.shapes.names) == 1 else {}
    pairs = own.size @ (own.size - 1) + PRIOR_BALLOTS
    gap = 1 - (own.closeness.sum() + PRIOR_BALLOTS * (1 - USUAL_GAP)) / pairs
    return replace(fit_salience(own), errors=errors | {_GAP: {ANYONE: float(gap)}})


@dataclass(frozen=True)
class Weighed:
    """What is made of each cluster.

    Attributes:
        regions: Its merged region, whether that is `kept` or not.
        belongs: The chance that it belongs in the answer.
        right: The chance that its label, ends and choices are right, if it does.
        loose: The part of the doubt on that which comes from how people's ends are spread.
        support: The votes for the weakest of those.
    """

    salience: Salience
    regions: list[Region]
    belongs: Floats
    right: Floats
    loose: Floats
    support: Ints
    kept: Bools


def weigh(votes: Votes, structure: Structure, habits: Habits) -> Weighed:
    """Merge each cluster, and choose those to keep."""
    own = clusters_of(votes, structure)
    salience, shapes = Salience.of(own, habits), own.shapes
    right, support, winners = np.ones(len(own.task)), own.size, {}
    length = np.diff(shapes.bounds[own.row, :2]).ravel()
    central = 1e-6 * own.closeness + 1e-9 / (1 + length)
    for aspect, ballots in _ballots(own).items():
        chances = ballots.chances(habits.errors.get(aspect, {}))
        won = firsts(own.cluster, chances + central)
        right, support = right * chances[won], np.minimum(support, ballots.support[won])
        winners[aspect] = [shapes.regions[row] for row in own.row[won].tolist()]
    middles = own.middles().round(4).tolist()
    regions = [
        _region({aspect: each[place] for aspect, each in winners.items()}, middle, structure)
        for place, middle in enumerate(middles)
    ]
    belongs = (salience.chances * salience.belongs[own.task]).sum(axis=1)
    usual, size = habits.errors.get(_GAP, {}).get(ANYONE, USUAL_GAP), own.size
    gap = 1 - (np.bincount(own.cluster, own.closeness) / size + 1 - usual) / size
    loose = np.minimum(LOOSENESS * gap**2 / size, 0.5) * (structure is not Structure.SPANS)
    return Weighed(
        salience, regions, belongs, right * (1 - loose), loose, support, _kept(salience, regions)
    )


def _region(winners: dict[str, Region], middle: list[float], structure: Structure) -> Region:
    """Put a region together from the members that won each vote. Plain ends are the median."""
    base = winners.pop(_ENDS)
    found = {k: v for k, v in base.items() if k != "choices"} | {
        "label": winners.pop(_LABEL)["label"]
    }
    left, right, top, bottom = middle
    if structure is Structure.BOXES and "rotation" not in found:
        found |= zip(BOX, (left, top, right - left, bottom - top), strict=True)
    elif (
        structure is Structure.INTERVALS and "anchor" not in found and found["start"] < found["end"]
    ):
        found |= {"start": left, "end": right}
    controls = (
        (aspect.removeprefix("choice "), x.get("choices", {})) for aspect, x in winners.items()
    )
    return tidied(
        found | {"choices": {name: said[name] for name, said in controls if name in said}},
        structure,
    )


def _kept(salience: Salience, regions: list[Region]) -> Bools:
    """Keep the regions above the bar, unless someone marked nothing, and that is the better bet.

    They may overlap only on a task where someone's own do.
    """
    own, shares, cast = salience.clusters, salience.shares, salience.clusters.votes.per_task()
    nothing = np.exp(np.bincount(own.task, np.log1p(-shares), len(cast)))
    is_blank = (own.votes.where(np.unique(own.vote)).per_task() < cast) & (
        nothing > 2 * salience.bars
    )
    kept = (shares > salience.bars[own.task]) & ~is_blank[own.task]
    flat = np.flatnonzero(kept & ~own.nested[own.task])
    merged = Shapes([[regions[place]] for place in flat.tolist()], own.shapes.structure)
    found = merged.overlapping(np.arange(len(flat)), own.task[flat])
    found = found.where(merged.near(found.iou))
    pairs = (
        sorted(pair, key=lambda place: -shares[place])
        for pair in zip(flat[found.left], flat[found.right], strict=True)
    )
    for stronger, weaker in sorted(pairs, key=lambda pair: -shares[pair[0]]):
        kept[weaker] &= not kept[stronger]
    return kept


def merge_regions(votes: Votes, structure: Structure, habits: Habits, room: Ints) -> Merged:
    """Return each task's regions. Its doubt is 1 - the F1 that they are expected to have."""
    found = weigh(votes, structure, habits)
    salience, kept, cast = found.salience, found.kept, votes.per_task()
    task, size = salience.clusters.task, salience.clusters.size

    def by_task(values: Floats | Bools) -> Floats:
        return np.bincount(task, values, votes.n_tasks).astype(float)

    sure = found.belongs * found.right
    missing = (salience.unseen * salience.belongs).sum(axis=1)
    both = by_task(kept) + by_task(found.belongs) + missing
    is_empty = by_task(kept) == 0  # That is right if nothing belongs.
    nothing = np.exp(by_task(np.log(1 - found.belongs + 1e-12)) - missing)
    doubt = np.clip(
        1 - np.where(is_empty, nothing, 2 * by_task(kept * sure) / np.maximum(both, 1)), 0, 1
    )
    mended = salience.gains(room) + 2 * SETTLED_BY_A_VOTE * by_task(kept * (found.belongs - sure))
    mended += 4 * by_task(kept * found.loose / size)
    support, weakest = cast.copy(), firsts(task, np.where(kept, 1 - sure, found.belongs))
    support[task[weakest]] = np.where(kept, found.support, cast[task] - size)[weakest]

    answers: list[list[int]] = [[] for _ in range(votes.n_tasks)]
    for place in sorted(np.flatnonzero(kept).tolist(), key=lambda x: place_of(found.regions[x])):
        answers[task[place]].append(place)
    labels = [
        spelt(found.regions[place] for place in each) if voted else None
        for each, voted in zip(answers, cast.tolist(), strict=True)
    ]
    # The next vote's gain alone undervalues a task whose doubt only several votes can remove.
    value = (np.minimum(mended / np.maximum(both, 1), doubt) + doubt) / 2
    return Merged(labels, doubt, value, support, [sure[each].round(4).tolist() for each in answers])
