"""Testing people on known answers: which tasks are checks, who qualifies, and who is due one."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

from dissent.annotators.roster import Membership
from dissent.store import people, review
from dissent.store.listing import latest_answers
from dissent.store.review import Known
from dissent.store.review_records import Check
from dissent.store.tasks import StoredTasks

LOOKED_BACK = 5000
"""Answers, when counting those since someone's last check."""


def follow(stored: StoredTasks, known: Known, now: float) -> dict[int, Check]:
    """Note who has taken each check, and return those in use: all known answers, or none."""
    options, old = stored.project.options, stored.checks.read()
    is_testing = options.qualify_tasks or options.checked_share
    wanted = {i for answers in known.values() for i in answers if is_testing}
    found = {}
    for i, seen_by in stored.tasks.field("seen_by", wanted | old.keys()).items():
        check = old.get(i) or Check([], [], now, in_use=False)
        if check.in_use:
            check = replace(check, takers=sorted({*check.takers, *seen_by} - {*check.voters}))
        else:
            check = replace(check, voters=sorted({*seen_by} - {*check.takers}))
        found[i] = replace(check, in_use=i in wanted)
    stored.checks.write({i: check for i, check in found.items() if check != old.get(i)})
    return {i: check for i, check in found.items() if check.in_use}


def qualify(stored: StoredTasks, known: Known, checks: Mapping[int, Check]) -> dict[int, int]:
    """Pass or fail the newcomers who are done, and return how many checks each other one has left.

    Each known answer of a check is marked. Those of a check that is skipped count as wrong.
    """
    home, project, left = stored.home, stored.project, {}
    team, needed = people.people_of(home, project.id), project.options.qualify_tasks or 0
    taken = Counter(person for check in checks.values() for person in check.takers)
    for person in (each.id for each in team if each.choice is Membership.QUALIFYING):
        if not needed:
            people.choose(home, project.id, {person: None})
        elif taken[person] < needed:
            left[person] = needed - taken[person]
        else:
            right, asked = _score(stored, known, checks, person)
            has_passed = right / asked >= project.options.pass_mark - 1e-9
            score = f"{'passed' if has_passed else 'failed'} with {right} of {asked} right"
            choice = None if has_passed else Membership.FAILED
            people.choose(home, project.id, {person: choice}, score)
    return left


def _score(
    stored: StoredTasks, known: Known, checks: Mapping[int, Check], person: int
) -> tuple[int, int]:
    """Return how many known answers someone got right in their checks, of how many."""
    right, asked, theirs = 0, 0, [i for i, check in checks.items() if person in check.takers]
    for each in stored.each():
        answers = known[each.project.question.control]
        answers = {i: answers[i] for i in theirs if i in answers}
        right += int(sum(review.marks(each, answers, checks_only=True).get(str(person), [])))
        asked += len(answers)
    return right, asked


def due(
    stored: StoredTasks, checks: Mapping[int, Check], groups: Collection[Collection[int]]
) -> list[bool]:
    """Say of each group of people whether it has cast enough votes since its last check."""
    share = stored.project.options.checked_share
    if not (share and checks and any(groups)):
        return [False] * len(groups)
    since = min(check.since for check in checks.values())
    answers = latest_answers(stored.home, stored.project, since, LOOKED_BACK)

    def is_due(group: Collection[int]) -> bool:
        theirs = [task in checks for task, author in answers if author in group]
        return [*theirs, True].index(True) >= math.ceil(1 / share) - 1

    return list(map(is_due, groups))
