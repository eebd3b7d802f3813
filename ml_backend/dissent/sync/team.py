"""What a pass knows besides the votes: reviews, checks, and who is at work."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from dissent.annotators.roster import SET_ASIDE, Membership, Roster
from dissent.planning.flags import RULED, Reason
from dissent.planning.snapshot import Review, Workers
from dissent.store import keys, people, review
from dissent.store.records import Task
from dissent.store.review import Known
from dissent.store.review_records import READABLE, Check
from dissent.store.tasks import StoredTasks
from dissent.sync import checks
from dissent.text import count

AT_WORK_SECONDS, DAY_SECONDS, WEEK_SECONDS = 300, 12 * 3600, 7 * 86400
"""Whoever has just voted is at work. They use their link if they opened it that day."""
NAMED_TASKS = 5


def reviews(stored: StoredTasks, known: Known, in_use: Mapping[int, Check]) -> dict[int, Review]:
    """Return what the planner must know of the tasks that have more than votes.

    One with several questions is closed once each is decided, or any is dropped.
    """
    finals = {each.project.question.control: review.final_labels(each) for each in stored.each()}
    aside = Counter(i for i, _ in stored.not_votes())

    def of_question(i: int, control: str) -> Review:
        final, answer = finals[control].get(i), known[control].get(i)
        is_secret = bool(answer and (i in in_use or answer.origin not in READABLE))
        closed, words = Reason.ANSWERED if answer and i in in_use else None, ""
        if final and final.ruling:
            closed, words = RULED[final.ruling], final.label or f"({final.ruling})"
        return Review(closed, words, is_secret, i in in_use, aside[i])

    def of(i: int) -> Review:
        each = {control: of_question(i, control) for control in finals}
        if len(each) == 1:
            return each.popitem()[1]
        ruled = [x.closed for x in each.values()]
        closed = Reason.DROPPED if Reason.DROPPED in ruled else ruled[0] if all(ruled) else None
        closed = closed or (Reason.ANSWERED if i in in_use else None)
        is_secret = any(x.is_known for x in each.values())
        return Review(closed, "", is_secret, i in in_use, aside[i], each)

    return {i: of(i) for i in set(aside).union(*finals.values(), *known.values())}


@dataclass(frozen=True)
class Team:
    """A project at one moment.

    Attributes:
        in_use: The checks.
        unqualified: For each newcomer, how many of them are left to take.
    """

    stored: StoredTasks
    roster: Roster
    workers: Workers
    reviews: dict[int, Review]
    in_use: dict[int, Check]
    unqualified: dict[int, int]

    @classmethod
    def of(cls, stored: StoredTasks, now: float) -> "Team":
        """Look at a project after a pull, by Label Studio's clock, and judge its newcomers."""
        home, project, known = stored.home, stored.project, review.known_by_question(stored)
        in_use = checks.follow(stored, known, now)
        left = checks.qualify(stored, known, in_use)
        roster, local = people.roster_of(home, project, now), time.time()
        voting = {
            person.id
            for person in people.people_of(home, project.id)
            if not person.imported_only and now - (person.worked_at or 0) < AT_WORK_SECONDS
        }
        links = {user: key for user, key in keys.links(home, project.id).items() if key.used_at}
        ages = {user: local - (key.used_at or 0) for user, key in links.items()}
        today = {user for user, age in ages.items() if age < DAY_SECONDS}
        present = {
            user
            for user in today
            if (links[user].left_at or 0) < (links[user].used_at or 0)
            and (ages[user] < AT_WORK_SECONDS or user in voting)
        }
        by_link, by_queue = sorted(present & roster.people), (voting - today) & roster.people
        *each, queue_check = checks.due(stored, in_use, [*([p] for p in by_link), by_queue])
        wanted = {person: 1 for person, is_due in zip(by_link, each, strict=True) if is_due}
        wanted |= {person: tasks for person, tasks in left.items() if person in present}
        at_work = frozenset(links), frozenset(by_link), frozenset(by_queue)
        workers = Workers(*at_work, wanted, queue_check)
        return cls(stored, roster, workers, reviews(stored, known, in_use), in_use, left)

    def digest(self) -> str:
        """Return a text that changes whenever tasks without a new vote may need another plan."""
        others = sorted((i, each) for i, each in self.reviews.items() if not each.is_check)
        parts = others, sorted(self.in_use), sorted(self.workers.by_link)
        return hashlib.blake2b(ascii(parts).encode(), digest_size=8).hexdigest()

    def warnings(self, tasks: Mapping[int, Task], now: float) -> Iterator[str]:
        """Yield what the manager should know."""
        home, project = self.stored.home, self.stored.project
        names, needed = people.emails(home), project.options.qualify_tasks or 0
        if needed > len(self.in_use):
            yield (
                f"Newcomers cannot qualify. They are tested on {count(needed, 'task')}, and "
                f"{len(self.in_use):,} have a known answer."
            )
        for person in people.people_of(home, project.id):
            name, worked_at = people.name_of(person.id, names), person.worked_at or 0
            if person.choice in SET_ASIDE and not person.removed:
                if max(person.set_aside_at or now, now - DAY_SECONDS) < worked_at:
                    yield (
                        f"{name} is still labelling, though their answers do not count. That uses "
                        "up places and budget. Ask them to stop, or remove them in Label Studio."
                    )
            elif person.choice is Membership.QUALIFYING and not person.removed:
                theirs = (each.answers(people=[person.id]) for each in self.stored.each())
                answered = {vote.task_id for each in theirs for vote in each}
                if votes := len(answered - self.in_use.keys()):
                    yield (
                        f"{name} has cast {count(votes, 'vote')} without qualifying. Send them "
                        "their personal link, or add them to the roster."
                    )
        lately = [(at, i, *who) for i, t in tasks.items() for *who, at in t.overwritten]
        lately = sorted((each for each in lately if each[0] > now - WEEK_SECONDS), reverse=True)
        for _, i, author, colleague in lately[:NAMED_TASKS]:
            author, colleague = (people.name_of(user, names) for user in (author, colleague))
            yield (
                f"{colleague} saved over the vote of {author} on task {i}, by opening its row in "
                f"Label Studio. The new label is not credited to {author}."
            )
        if more := len(lately[NAMED_TASKS:]):
            yield f"Colleagues saved over {count(more, 'more vote')} this week."
