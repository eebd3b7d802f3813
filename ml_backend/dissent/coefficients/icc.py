"""The six intraclass correlations of Shrout and Fleiss (1979), on unbalanced votes too.

Mean squares come from fitting constants (Henderson's method III), and intervals from the F
distribution. On a full table both are exactly the classical ones. Otherwise the intervals are
approximate, and the k of the averaged forms is the harmonic mean of the votes on a task.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse, special
from scipy.sparse import csgraph, linalg

from dissent.coefficients.coded import Coded
from dissent.coefficients.coefficient import NO_PAIRS, ONE_LABEL, TINY, Coefficient
from dissent.coefficients.distances import group_sums
from dissent.domain import Floats, Ints

NAMES = tuple(f"icc_{case}_{form}" for form in "1k" for case in "123")
HEAVY_TAILS_FROM, TASKS_TO_TELL = 1.25, 30
"""F intervals are widened where the data's own spread is this much more than a normal one's."""
Bounds = tuple[float, float, float]
"""Value, low and high of the tasks' variance over the variance that counts as error."""


@dataclass(frozen=True)
class _Case:
    """E[between] = within + noise x odds, where the ICC is odds / (1 + odds)."""

    between: float
    within: float
    noise: float
    df: tuple[float, float]

    def bounds(self, widening: float) -> Bounds:
        high, low = special.fdtri(*self.df, np.array([0.025, 0.975])) ** widening
        value, lowest, highest = (
            (self.between / f - self.within) / self.noise for f in (1, low, high)
        )
        return float(value), float(lowest), float(highest)


def _centred(group: Ints, values: Floats) -> Floats:
    return values - group_sums(group, values) / group_sums(group)


def _one_way(coded: Coded, values: Floats) -> tuple[_Case, float]:
    """Return case 1, and by how much the votes' distribution calls for wider intervals."""
    n, total, size = len(coded.size), len(values), coded.size
    inside = coded.by_task(np.square(_centred(coded.votes.task, values)))
    outside = coded.by_task(values) ** 2 / size
    within, between = inside.sum() / (total - n), outside.sum() / (n - 1)
    usual = (total - size @ size / total) / (n - 1)
    odds = max((between - within) / (usual * max(within, TINY)), 0)
    df = (_uneven(n - 1, size, odds), total - n)
    widening = 1.0
    if n >= TASKS_TO_TELL and min(within, between) > TINY:
        expected = 1 + odds * size
        moved = outside / outside.sum() - expected / expected.sum()
        moved -= inside / inside.sum() - (size - 1) / (total - n)
        widening = float(np.sqrt(moved @ moved / (2 / df[0] + 2 / df[1])))
    case = _Case(between, within, usual * within, df)
    return case, widening if widening > HEAVY_TAILS_FROM else 1.0


def _uneven(df: float, size: Ints, odds: float) -> float:
    """Return Satterthwaite's degrees of freedom for tasks that weigh unequally in a mean square."""
    expected = 1 + odds * size
    return float(df * expected.mean() ** 2 / np.mean(expected**2))


def _residual(coded: Coded, values: Floats) -> tuple[float, int]:
    """Return what task and annotator effects leave unexplained, and the unlinked sets of people."""
    votes = coded.votes
    table = sparse.csr_array((np.ones(len(votes)), (votes.annotator, votes.task)))
    load = table.sum(axis=1)
    # With the task effects taken out, one equation for each annotator is left.
    system = linalg.LinearOperator(
        (len(load), len(load)), lambda b: load * b - table @ (table.T @ b / coded.size), dtype=float
    )
    free = _centred(votes.task, values)
    effects, _ = linalg.cg(
        system,
        np.bincount(votes.annotator, free),
        rtol=1e-11,
        atol=1e-10,
        M=sparse.diags_array(1 / load),
    )
    left = free - _centred(votes.task, effects[votes.annotator])
    anchor = np.empty(votes.n_tasks, dtype=np.int64)
    anchor[votes.task] = votes.annotator
    links = (np.ones(len(votes)), (votes.annotator, anchor[votes.task]))
    graph = sparse.csr_array(links, shape=system.shape)
    return float(left @ left), int(csgraph.connected_components(graph, directed=False)[0])


def _two_way(coded: Coded, values: Floats) -> list[_Case]:
    """Return cases 2 and 3, or nothing if annotators cannot be told apart from tasks."""
    votes = coded.votes
    residual, islands = _residual(coded, values)
    total, n, people = len(votes), votes.n_tasks, len(votes.annotators)
    df_task, df_people, df_error = n - islands, people - islands, total - n - people + islands
    if min(df_task, df_people, df_error) < 1:
        return []
    error = residual / df_error
    tasks = (np.sum(np.square(_centred(votes.annotator, values))) - residual) / df_task
    raters = (np.sum(np.square(_centred(votes.task, values))) - residual) / df_people
    per_task, per_person = (total - people) / df_task, (total - n) / df_people
    spread = max(tasks - error, 0) / (per_task * max(error, TINY))
    df_task_even = _uneven(df_task, coded.size, spread)
    consistency = _Case(tasks, error, per_task * error, (df_task_even, df_error))

    noise = error + (raters - error) / per_person
    gain = (tasks - error) / max(noise, TINY)
    parts = np.array([gain * raters / per_person, (1 + gain * (1 - 1 / per_person)) * error])
    df = parts.sum() ** 2 / max(parts**2 @ [1 / df_people, 1 / df_error], TINY**2)
    return [_Case(tasks, error, per_task * noise, (df_task_even, max(df, 1))), consistency]


def _coefficient(counts: Coefficient, case: _Case, k: float, widening: float) -> Coefficient:
    if case.noise < TINY:
        if case.between < TINY:
            return counts.undefined("each annotator gives every task the same label")
        return replace(counts, value=1.0, reason="no error is left to estimate")
    odds = case.bounds(widening)
    if 1 + k * odds[0] < 1e-9:
        return counts.undefined("the tasks differ less than chance alone would make them")
    value, low, high = (k * each / max(1 + k * each, 1e-9) for each in odds)
    if 1 + k * odds[1] < 1e-9:  # The formula has no lower limit here.
        low = min(value, -1.0)
    note = "The interval is widened, as the votes are far from normal." if widening > 1 else None
    return replace(counts, value=value, low=min(low, value), high=max(high, value), note=note)


def intraclass(coded: Coded) -> dict[str, Coefficient]:
    """Return all six by name.

    Case 1 takes each task's annotators as new. Case 2 counts their leniency as disagreement, and
    case 3 forgives it. Form 1 is the reliability of one vote, and form k that of a task's mean.
    """
    counts = coded.counts
    if counts.tasks < 2:
        reason = "only one task has two votes" if counts.tasks else NO_PAIRS
        return dict.fromkeys(NAMES, counts.undefined(reason))
    coded = coded.repeated
    if not coded.varies:
        return dict.fromkeys(NAMES, counts.undefined(ONE_LABEL))
    values = coded.votes.value - coded.votes.value.mean()
    values /= values.std()
    first, widening = _one_way(coded, values)
    found = dict.fromkeys(NAMES, counts.undefined("annotators share too few tasks to compare them"))
    for number, case in enumerate([first, *_two_way(coded, values)], 1):
        for form, k in (("1", 1.0), ("k", float(1 / np.mean(1 / coded.size)))):
            found[f"icc_{number}_{form}"] = _coefficient(counts, case, k, widening)
    return found
