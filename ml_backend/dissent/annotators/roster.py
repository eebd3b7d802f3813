"""The roster: the people who work on a project. Only they count as able to vote."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

from dissent.limits import MOST_VOTES


class Membership(StrEnum):
    """Where someone stands. The first two are on the roster."""

    WORKING = "working"
    ADDED = "added"
    PAUSED = "paused"
    IDLE = "idle"
    REMOVED = "removed"
    QUALIFYING = "qualifying"
    FAILED = "failed"
    EXCLUDED = "excluded"


SET_ASIDE = (Membership.FAILED, Membership.EXCLUDED)
"""Their answers are not votes."""
_NEVER_ON_IT = (Membership.QUALIFYING, Membership.FAILED)


@dataclass(frozen=True)
class Person:
    """What is known of someone's part in a project. Times are Unix times.

    Attributes:
        choice: What the manager or their qualification made of them, if either did.
        worked_at: Their last vote or skip.
        imported_only: All of those were imported.
        awaited_since: Since when the project's last tasks have been open to them.
        score: How their qualification went, in words.
        set_aside_at: When their answers last stopped or began to count as votes.
        removed: They are no longer a member of the organization.
    """

    id: int
    choice: Membership | None = None
    worked_at: float | None = None
    imported_only: bool = True
    awaited_since: float | None = None
    score: str | None = None
    set_aside_at: float | None = None
    removed: bool = False


def memberships(people: Sequence[Person], now: float, patience: float) -> dict[int, Membership]:
    """Return where each person stands.

    Someone is idle once colleagues have gone on for `patience` seconds without them, or the last
    tasks have waited that long for them. A break that everyone takes changes nothing.
    """
    latest = max((person.worked_at or 0 for person in people), default=0)

    def of(person: Person) -> Membership:
        if person.removed:
            return Membership.REMOVED
        if person.choice:
            return person.choice
        worked_at, awaited = person.worked_at or 0, person.awaited_since or 0
        stays_away = worked_at <= awaited < now - patience
        idle = not worked_at or worked_at < latest - patience or stays_away
        return Membership.IDLE if idle else Membership.WORKING

    return {person.id: of(person) for person in people}


@dataclass(frozen=True)
class Roster:
    """Who can vote.

    Attributes:
        newcomers: How many more people are expected, while the team forms or qualifies.
        known: How many have ever been on it. By default, more than any panel.
    """

    people: frozenset[int]
    newcomers: int = 0
    known: int = MOST_VOTES + 1

    @classmethod
    def of(
        cls, people: Sequence[Person], now: float, patience: float, *, unstarted: bool
    ) -> Roster:
        """Return a project's roster. `unstarted` says whether some task still lacks a first vote.

        Until someone works or the manager names someone, anyone may come. And the first to start
        is not taken for the whole team while there are tasks that a colleague could start on.
        """
        found = memberships(people, now, patience).items()
        able = frozenset(i for i, m in found if m in (Membership.WORKING, Membership.ADDED))
        newcomers = sum(status is Membership.QUALIFYING for _, status in found)
        team = [person for person in people if person.choice not in _NEVER_ON_IT]
        known = sum(bool(person.choice or person.worked_at) for person in team)
        if not any(person.choice in (Membership.ADDED, Membership.PAUSED) for person in team):
            nobody = all(person.imported_only for person in team)
            newcomers += MOST_VOTES if nobody else int(known < 2 and unstarted)
        return cls(able, newcomers, known)

    def able(self, seen_by: Collection[int], own_overlap: int, own_places: int) -> int:
        """Return how many people could still vote on a task.

        An overlap of three says that the team has three people. Until so many have been on the
        roster, the task's `own_places` are kept for them.

        >>> pair = Roster(frozenset({1, 2}), known=2)
        >>> pair.able([1, 2], 2, 0), pair.able([1, 2], 3, 1), pair.able([1], 3, 2)
        (0, 1, 2)
        """
        vacancies = min(own_overlap - self.known, own_places)
        unseen = len(self.people) - sum(map(self.people.__contains__, seen_by))
        return unseen + max(self.newcomers, vacancies)
