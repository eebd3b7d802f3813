"""Each task's outlook: all that flags and the budget need to know of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dissent.core.appraisal import Appraisal, appraise, bench_without, usual_bench
from dissent.core.arrays import Ints
from dissent.core.goal import Goal
from dissent.core.scene import Scene
from dissent.core.voices import Voice, hear
from dissent.core.votes import Votes


@dataclass(frozen=True)
class Outlook:
    """One task. See `Appraisal` for `doubt`, `error` and `value`, and `Hearing` for the voices.

    Attributes:
        counts: Its votes for each label.
        unheard: For each voice that has not voted on it, the chance that it would differ.
        missed: The one of those that it needs, if any.
    """

    counts: list[int]
    doubt: float
    error: float = 0.0
    value: float = 0.0
    unheard: dict[str, float] = field(default_factory=dict)
    missed: str | None = None


def look_ahead(
    scene: Scene,
    votes: Votes,
    goal: Goal,
    panels: int | Sequence[Ints],
    voices: Sequence[Voice] = (),
) -> tuple[list[Outlook], Appraisal]:
    """Return each task's outlook, and the figures behind it.

    Args:
        scene: The tasks and people.
        votes: Their votes so far.
        goal: What a vote's value is measured by.
        panels: The size of a full panel; or, where that is known, who on each has yet to vote.
        voices: The voices to listen for.
    """
    counts, posterior = votes.counts(scene.model.classes), scene.posterior(votes)
    if isinstance(panels, int):
        seats, bench = np.maximum(panels - votes.per_task(), 0), usual_bench(scene)
        pairs = zip(votes.voters(), seats.tolist(), strict=True)
        panels = [bench_without(bench, *pair) for pair in pairs]
    else:
        seats = np.array([len(people) for people in panels], dtype=np.int64)
    found = appraise(scene, counts, posterior, panels, seats)
    hearing = hear(scene, voices, votes, posterior, found.leader(counts))
    figures = np.column_stack([found.doubt(counts), found.error, found.value(goal)]).tolist()
    outlooks = [
        Outlook(tally, doubt, error, value, hearing.unheard_on(task), hearing.most_missed_on(task))
        for task, (tally, (doubt, error, value)) in enumerate(
            zip(votes.tallies(scene.model.classes), figures, strict=True)
        )
    ]
    return outlooks, found
