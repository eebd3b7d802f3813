"""Choosing whom to ask for a vote."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from dissent.core.appraisal import worth
from dissent.core.arrays import Floats, Ints
from dissent.core.scene import Scene


@dataclass(frozen=True)
class Route:
    """Who was asked for a task's vote and when, and who let the request lapse before them."""

    person: int
    asked_at: float
    passed: tuple[int, ...] = ()


def worth_of_each(scene: Scene, task: int, posterior: Floats, people: Ints) -> Floats:
    """Return how much each person's vote would tell of what they would all say on a task."""
    chances = scene.chances(np.array([[task]]), people[None])
    found: Floats = worth(chances, posterior[[task]], len(people))[0]
    return found


def stands(route: Route | None, fitting: Collection[int], now: float, patience: float) -> bool:
    """Say whether a request stays where it is. One that nobody else can take stays overdue."""
    if route is None or route.person not in fitting:
        return False
    return now - route.asked_at < patience or not set(fitting) - {route.person, *route.passed}


def reroute(
    route: Route | None, worths: Mapping[int, float], load: Counter[int], now: float
) -> Route:
    """Ask whoever would add most, allowing for the requests that each has open, and count it.

    >>> load = Counter()
    >>> [reroute(None, {7: 0.5, 8: 0.4}, load, now=0).person for _ in range(4)]
    [7, 8, 7, 8]
    """
    passed = (*route.passed, route.person) if route else ()
    person = max(worths, key=lambda p: (p not in passed, worths[p] / (1 + load[p]), -load[p], -p))
    load[person] += 1
    return Route(person, now, passed)
