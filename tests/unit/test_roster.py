"""The roster, held tasks, and when Label Studio may follow Dissent's scores."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from dissent.annotators.roster import Membership, Person, Roster, memberships
from dissent.planning.locks import Lock, follow, holds_of
from dissent.store.listing import Queued
from dissent.sync.ranking import is_safe

NOW, PATIENCE = 1000.0, 100.0
moments = st.none() | st.floats(1, NOW)
choices = st.sampled_from([None, Membership.ADDED, Membership.PAUSED])
teams = st.lists(
    st.tuples(choices, moments, st.booleans(), moments, st.booleans()), max_size=6
).map(lambda rows: [Person(n, *row) for n, row in enumerate(rows)])


@given(teams, st.booleans())
def test_the_managers_word_holds_for_everyone_who_is_still_a_member(people, unstarted):
    roster = Roster.of(people, NOW, PATIENCE, unstarted=unstarted)
    for person in people:
        if person.removed or person.choice or not person.worked_at:
            wanted = person.choice is Membership.ADDED and not person.removed
            assert (person.id in roster.people) == wanted
    assert not (roster.newcomers and any(person.choice for person in people))


@given(teams, st.floats(0, 1e9))
def test_a_break_that_everyone_takes_changes_nothing_unless_tasks_wait(people, later):
    people = [replace(person, awaited_since=None) for person in people]
    assert memberships(people, NOW + later, PATIENCE) == memberships(people, NOW, PATIENCE)


def test_someone_leaves_once_colleagues_or_the_last_tasks_have_gone_without_them():
    people = [
        Person(0, worked_at=950),
        Person(1, worked_at=800),
        Person(2, worked_at=860, awaited_since=870),
        Person(3, worked_at=860, awaited_since=950),
    ]
    assert Roster.of(people, NOW, PATIENCE, unstarted=False).people == {0, 3}


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=12))
def test_a_lock_is_abandoned_only_once_the_task_has_been_held_that_long(looks):
    locks, held_since = [], None
    for step, (count, submitted) in enumerate(looks, 1):
        now = 10.0 * step
        locks = follow(locks, count, submitted, Lock(now - 10, now))
        held_since = (held_since or now) if count else None
        holds = holds_of(locks, now, patience=25, lifetime=1e6)
        assert (sum(holds), locks) == (count, sorted(locks))
        assert not holds.abandoned or now - held_since >= 25


queued = st.builds(
    lambda overlap, seen, held: Queued(
        task_id=0, overlap=overlap, blocking=len(seen), held=held, seen_by=sorted(seen)
    ),
    st.integers(1, 4),
    st.sets(st.integers(0, 3), max_size=3),
    st.integers(0, 2),
)


@given(st.lists(queued, max_size=30), st.booleans())
def test_scores_are_followed_only_if_nobody_would_find_all_their_scored_tasks_held(tasks, unranked):
    if is_safe(tasks, range(4), unranked=unranked):
        for person in range(4):
            theirs = [task for task in tasks if person not in task.seen_by]
            assert not theirs or any(t.blocking + t.held < t.overlap for t in theirs)
