"""Whether intervals, warnings and quotes hold, in simulated projects whose truth is known.

Usage: python -m benchmarks.simulated [--teams N] [--plans N]

Each team labels through the real planner, from a cold start. The simulated votes do not come from
Dissent's own model. The truth is taken from many more tasks, or from many more people.
"""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np

from dissent.coefficients.measures import ALPHA
from dissent.replay.budgets import Outset, prospect
from dissent.replay.saving import Account, saving
from dissent.replay.worlds import Modelled
from dissent.reports import agreement
from dissent.reports.annotators import qualities
from dissent.vote_model.project_model import ProjectModel, from_votes_alone
from tests.support.teams import Team


def holds(found, truth: float) -> bool:
    """Say whether an estimate's interval holds a value."""
    return found.low is not None and found.low - 1e-9 <= truth <= found.high + 1e-9


def figures(seed: int, found: dict[str, list]) -> None:
    """Add what one sound team shows, and for every third seed one with a person who guesses."""
    team = Team.drawn(seed)
    source = team.label(team.budget)[1]
    report, truth = agreement.report(source), team.true_alpha()
    ours, audit = report.corrected, report.audit.coefficients[ALPHA]
    found["alpha's interval holds the truth"].append(holds(ours, truth))
    found["the uncorrected interval does"].append(holds(report.coefficients[ALPHA], truth))
    found["alpha's error"].append(ours.value - truth)
    found["its width"].append(ours.high - ours.low)
    found["the audit sample's width"].append(audit.high - audit.low)
    people = qualities(source)
    found["a sound person is warned about"].append(any(each.warnings for each in people))
    found["sound people who are judged"] += [each.judged for each in people]
    if seed % 3 == 0:
        guesser = next(
            q for q in qualities(team.with_guesser().label(team.budget)[1]) if q.annotator == "p0"
        )
        found["a guesser is named"].append("random" in guesser.warnings)
        found["a guesser passes as judged and sound"].append(
            guesser.judged and not guesser.warnings
        )


def quotes(seed: int, found: dict[str, list]) -> None:
    """Add how a quote and the live saving fare. The quote knows no task, or 30 or 100 of them."""
    team = Team.drawn(seed, with_text=False)
    tasks, known = team.corpus.votes.n_tasks, (0, 30, 100)[seed % 3]
    budget = team.budget if seed % 2 else 10 * tasks
    votes = team.corpus.votes
    start = replace(team.corpus, votes=votes.where((votes.task < known) & (votes.turns() < 3)))
    model = from_votes_alone(start) if known else ProjectModel(team.classes)
    outset = Outset(
        [Modelled(start, model)], team.options(budget), np.ones(tasks, dtype=int), salt=str(seed)
    )
    told = prospect(outset, outset.worlds(), budget)
    project, source = team.label(budget, start)
    result = project.result()
    right, spent = team.judge.scores(result).mean(), project.plan.bought
    found["a quote's range holds the share right"].append(holds(told.quality.right, right))
    found["a quote's range holds the votes"].append(
        told.extra_range[0] <= spent <= told.extra_range[1]
    )
    none, earlier = np.zeros(tasks, dtype=int), start.votes.per_task()
    account = Account(
        [Modelled(source.corpus, source.model)],
        result.votes,
        earlier,
        none,
        none > 0,
        0,
        [result.chosen],
        team.panel,
        False,
    )
    real = team.judge.scores(result) - team.judge.scores(team.rules(earlier).fixed(3))
    truth = real[result.votes > earlier].mean()
    found["the live range holds the difference"].append(
        holds(saving(account, 3, None).quality, truth)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--teams", type=int, default=200)
    parser.add_argument("--plans", type=int, default=60)
    parser.add_argument("--first-seed", type=int, default=0)
    given, results = parser.parse_args(), defaultdict(list)
    for step, times in ((figures, given.teams), (quotes, given.plans)):
        for number in range(times):
            step(given.first_seed + number, results)
    for name, values in results.items():
        print(f"| {name} | {np.mean(values):.3f} | {len(values)} |")
