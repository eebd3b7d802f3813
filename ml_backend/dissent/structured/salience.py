"""Which regions belong in a merged answer, given that people miss far more than they invent.

A region's *salience* is the share of people who would mark it. Each person's chance is that, moved
by their keenness. People also add *strays*, which nobody else would mark. All this is fitted by
expectation maximisation, allowing for the regions that nobody has marked yet.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from dissent.domain import Floats, Ints, summing_matrix
from dissent.structured.clusters import Clusters
from dissent.structured.merging import ANYONE, Habits, of_each

SALIENCES = np.array([0.08, 0.16, 0.26, 0.38, 0.5, 0.63, 0.76, 0.88, 0.97])
USUAL_REGIONS = np.array([1, 1, 1, 1, 1, 1.5, 2, 3, 4]) / 10
USUAL_STRAYS, KEENNESS_SD, PRIOR_TASKS = 0.05, 0.8, 8
THOROUGH = special.expit(special.logit(SALIENCES) + special.ndtri(0.9) * KEENNESS_SD)
"""The chance that someone who is keener than nine people in ten marks a region of each salience."""
LIKENESS = 2.0
"""Tasks differ in how much there is to mark. This is the shape of that gamma distribution."""
LOWEST_BAR = 1 / 3
"""A region that they mark less often is never counted as right, or as missing."""
ROUNDS, LOOK_AHEAD = 30, 4


@dataclass(frozen=True)
class Salience:
    """Some clusters, under what is known of regions and of each person. See `Habits`."""

    clusters: Clusters
    regions: Floats
    keenness: Floats
    strays: Floats

    @classmethod
    def of(cls, clusters: Clusters, habits: Habits) -> "Salience":
        """Weigh clusters by what has been learnt."""
        names, regions = clusters.votes.annotators, np.array(habits.regions or USUAL_REGIONS)
        people = of_each(habits.keenness, names, 0), of_each(habits.strays, names, USUAL_STRAYS)
        return cls(clusters, regions, *people)

    @cached_property
    def _odds(self) -> Floats:
        """People by saliences: the log-odds of marking."""
        found: Floats = special.logit(SALIENCES) + self.keenness[:, None]
        return found

    @cached_property
    def _missed(self) -> Floats:
        """Tasks by saliences: the log of the chance that all its voters miss a region."""
        votes = self.clusters.votes
        each = special.log_expit(-self._odds)[votes.annotator]
        found: Floats = summing_matrix(votes.task, votes.n_tasks) @ each
        return found

    @cached_property
    def chances(self) -> Floats:
        """Clusters by saliences. What is left of 1 is the chance that it is a stray."""
        own = self.clusters
        person, n = own.votes.annotator[own.vote], len(own.task)
        marks = summing_matrix(own.cluster, n) @ self._odds[person]
        real = np.log(self.regions) + self._missed[own.task] + marks
        stray = np.where(
            own.size == 1, np.bincount(own.cluster, np.log(self.strays)[person], n), -np.inf
        )
        found: Floats = (
            special.softmax(np.column_stack([real, stray]), axis=1)[:, :-1] if n else real
        )
        return found

    @cached_property
    def _richness(self) -> Floats:
        """How much each task has to mark, as a multiple of the usual."""
        seen = np.bincount(self.clusters.task, self.chances.sum(axis=1), len(self._missed))
        found: Floats = (LIKENESS + seen) / (LIKENESS - np.expm1(self._missed) @ self.regions)
        return found

    @cached_property
    def unseen(self) -> Floats:
        """Tasks by saliences: how many regions nobody has marked."""
        found: Floats = self._richness[:, None] * self.regions * np.exp(self._missed)
        return found

    @cached_property
    def shares(self) -> Floats:
        """The chance that a thorough person would mark each cluster."""
        found: Floats = self.chances @ THOROUGH
        return found

    @cached_property
    def bars(self) -> Floats:
        """For each task, the share above which a region is kept: half the F1 that this reaches.

        That bar gives the best F1 against a thorough person's answer (Lipton et al. 2014).
        """
        task, tasks = self.clusters.task, len(self.unseen)
        theirs, bars = (
            np.bincount(task, self.shares, tasks) + self.unseen @ THOROUGH,
            np.zeros(tasks),
        )
        for _ in range(ROUNDS // 3):
            kept = self.shares > bars[task]
            bars = np.bincount(task, kept * self.shares, tasks) / (
                np.bincount(task, kept, tasks) + theirs
            )
        return bars

    @cached_property
    def belongs(self) -> Floats:
        """Tasks by saliences: the share of such regions that most answers should have."""
        edges = np.concatenate([[0], (THOROUGH[:-1] + THOROUGH[1:]) / 2, [1]])
        bars = np.maximum(self.bars, LOWEST_BAR)[:, None]
        found: Floats = np.clip((edges[1:] - bars) / np.diff(edges), 0, 1)
        return found

    def gains(self, room: Ints) -> Floats:
        """Return how many wrong regions of each task a vote removes, in the best run of votes."""
        own, best = self.clusters, np.zeros(len(room))
        inside, stray = self.chances * self.belongs[own.task], 1 - self.chances.sum(axis=1)
        wrong = np.minimum(inside.sum(axis=1), 1 - inside.sum(axis=1))
        for more in range(1, min(int(room.max(initial=0)), LOOK_AHEAD) + 1):
            marks, share = np.arange(more + 1), SALIENCES[:, None]
            ways = special.comb(more, marks) * share**marks * (1 - share) ** (more - marks)
            outside = (self.chances - inside) @ ways + np.outer(stray, marks == 0)
            mended = wrong - np.minimum(inside @ ways, outside).sum(axis=1)
            found = np.maximum((self.unseen * (2 * self.belongs - 1)) @ ways[:, 1:], 0).sum(axis=1)
            gain = (np.bincount(own.task, mended, len(room)) + found) / more
            best = np.maximum(best, gain * (room >= more))
        return best

    def improved(self) -> "Salience":
        """Return the parameters after one more round of fitting."""
        own, votes = self.clusters, self.clusters.votes
        person, people = votes.annotator[own.vote], len(votes.annotators)
        real, marking = self.chances.sum(axis=1)[own.cluster], special.expit(self._odds)
        every = summing_matrix(own.task, votes.n_tasks) @ self.chances + self.unseen
        met = summing_matrix(votes.annotator, people) @ every[votes.task]
        slope = np.bincount(person, real, people) - (met * marking).sum(axis=1)
        bend = (met * marking * (1 - marking)).sum(axis=1) + KEENNESS_SD**-2
        keenness = self.keenness + np.clip((slope - self.keenness / KEENNESS_SD**2) / bend, -1, 1)
        seen, searched = self.chances.sum(axis=0), -self._richness @ np.expm1(self._missed)
        prior = USUAL_REGIONS * (seen.sum() + 1) / (searched @ USUAL_REGIONS + 1)
        added = np.bincount(person, 1 - real, people)
        worked = np.bincount(votes.annotator, self._richness[votes.task], people)
        usual = (added.sum() + PRIOR_TASKS * USUAL_STRAYS) / (worked.sum() + PRIOR_TASKS)
        return Salience(
            own,
            (seen + PRIOR_TASKS * prior) / (searched + PRIOR_TASKS),
            keenness - np.average(keenness, weights=worked + 1e-9),
            (added + PRIOR_TASKS * usual) / (worked + PRIOR_TASKS),
        )


def fit_salience(clusters: Clusters) -> Habits:
    """Learn from tasks that each have two votes or more."""
    found, names = Salience.of(clusters, Habits()), clusters.votes.annotators
    for _ in range(ROUNDS):
        found = found.improved()
    keenness, strays = (
        dict(zip(names, x.tolist(), strict=True)) for x in (found.keenness, found.strays)
    )
    return Habits(found.regions.tolist(), keenness, strays | {ANYONE: float(found.strays.mean())})
