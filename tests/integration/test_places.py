"""Who is served which task, with several people holding tasks in a real Label Studio."""

import time

import pytest

from dissent.annotators.roster import Membership
from dissent.errors import DissentError
from dissent.manage.actions import change_options, change_roster
from tests.support.accounts import choice
from tests.support.stories import recorded_votes, texts
from tests.support.team import Team, Worker


def work_together(people, project, label="Negative"):
    """Have everyone take a task, and then everyone submit. Return the tasks."""
    held = [(person, task) for person in people if (task := person.next_task(project))]
    for person, task in held:
        person.vote(task, label)
    return [task for _, task in held]


def test_label_studio_shows_how_many_people_hold_each_task(admin, people, manager):
    project, (first, _) = admin.new_project(texts(2), maximum_annotations=3)
    assert manager.link(project).tasks.locks() == {}
    assert [person.next_task(project) for person in people[:2]] == [first, first]
    assert manager.link(project).tasks.locks() == {first: 2}
    people[0].vote(first, "Negative")
    assert manager.link(project).tasks.locks() == {first: 1}


def test_with_no_model_a_reopened_task_comes_first_and_hides_no_other(admin, people, manager):
    a, b, c, d = people
    project, _ = admin.new_project(texts(8))
    manager.connect(project)
    [voted] = work_together([a], project)
    manager.sync(project)
    assert b.next_task(project) == voted
    assert len({voted, None, c.next_task(project), d.next_task(project)}) == 4


def test_tasks_imported_just_before_the_end_are_served_before_any_sync(admin, people, manager):
    a, b, c, _ = people
    project, (last,) = admin.new_project(texts(1))
    manager.connect(project)
    manager.sync(project)
    assert a.next_task(project) == last
    manager.quick_pass(project)
    imported = admin.add_tasks(project, texts(2, 1))
    assert {b.next_task(project), c.next_task(project)} == set(imported)


def test_only_the_roster_keeps_a_task_open(admin, people, manager):
    a, b, c, _ = people
    project, (task,) = admin.new_project(texts(1))
    a.vote(task, "Negative")
    b.vote(task, "Positive")
    manager.connect(project, team=[])

    def state():
        status, found = manager.sync(project), admin.task(project, task)
        return found["data"]["dissent_flag"], found["is_labeled"], status["finished"]

    assert state() == ("contested", True, True)
    change_roster(manager.home, project, {c.email.upper(): Membership.ADDED})
    assert state() == ("needs_more", False, False)
    assert manager.sync(project)["waiting_for"] == [
        f"Votes on 1 task. Of those, 1 open to {c.email}."
    ]
    change_roster(manager.home, project, {c.email: Membership.PAUSED})
    assert state() == ("contested", True, True)
    with pytest.raises(DissentError, match="must sign up first"):
        change_roster(manager.home, project, {"nobody@example.com": Membership.ADDED})

    leaver = admin.sign_up("removed@example.com")
    manager.sync(project)
    change_roster(manager.home, project, {leaver.email: Membership.ADDED})
    assert state() == ("needs_more", False, False)
    admin.call("DELETE", f"/api/organizations/1/memberships/{leaver.id}/")
    assert state() == ("contested", True, True)


@pytest.mark.parametrize("reopened", [False, True])
def test_an_abandoned_task_passes_to_one_other_person(admin, people, manager, reopened):
    a, b, c, d = people
    project, (task,) = admin.new_project(texts(1))
    if reopened:
        a.vote(task, "Negative")
    manager.connect(project, release_after="8s", budget=int(reopened))
    manager.sync(project)
    assert b.next_task(project) == task
    assert "open on their screens" in manager.quick_pass(project)["waiting_for"][-1]
    assert c.next_task(project) is None
    time.sleep(8)
    manager.quick_pass(project)
    assert (c.next_task(project), d.next_task(project)) == (task, None)
    c.vote(task, "Negative")
    status = manager.sync(project)
    assert (status["finished"], status["extra_votes"]["cast"]) == (True, int(reopened))
    assert d.next_task(project) is None


def test_the_simulated_team_tells_a_free_task_from_one_with_a_lock_it_never_saw(admin, people):
    project, task_ids = admin.new_project(texts(2), sampling="Uncertainty sampling")
    held, free = task_ids
    score = {"task": held, "model_version": "some", "score": 0.5, "result": choice("Negative")}
    admin.call("POST", "/api/predictions/", score)
    admin.call("PATCH", f"/api/projects/{project}/", {"model_version": "some"})
    assert people[0].next_task(project) == held
    team = Team(admin, project, recorded_votes(task_ids), [Worker(people[1])])
    team.work_until(lambda: team.refusals, 30)
    assert set(team.turned_away) == {(people[1].email, free)}


def test_imported_votes_and_many_people_at_once_keep_to_the_limits(admin, people, manager):
    authors = [admin.sign_up(f"imported{n}@example.com") for n in range(2)]
    votes = [
        {"completed_by": author.id, "result": choice(label)}
        for author, label in zip(authors, ("Negative", "Positive"), strict=True)
    ]
    project, _ = admin.new_project([{"data": {"text": t}, "annotations": votes} for t in texts(30)])
    manager.connect(project, budget=20, max_votes=3)
    manager.sync(project)
    while work_together(people, project):
        manager.quick_pass(project)
    sizes = [len(task["annotations"]) for task in admin.tasks(project).values()]
    assert (sum(sizes) - 60, max(sizes)) == (20, 3)
    assert manager.sync(project)["extra_votes"]["cast"] == 20


def test_a_vote_on_a_withdrawn_request_is_charged(admin, people, manager):
    a, *others = people
    project, task_ids = admin.new_project(texts(6))
    for task in task_ids:
        a.vote(task, "Negative")
    manager.connect(project, budget=3)
    manager.sync(project)
    held = {person: person.next_task(project) for person in others}
    change_options(manager.home, project, {"advise_only": True})
    manager.sync(project)
    for person, task in held.items():
        person.vote(task, "Positive")
    change_options(manager.home, project, {"advise_only": False})
    extra = manager.sync(project)["extra_votes"]
    assert (extra["cast"], extra["open"], work_together(people, project)) == (3, 0, [])


def test_two_people_on_one_place_are_charged_and_a_later_visitor_is_not(admin, people, manager):
    project, task_ids = admin.new_project(texts(2))
    manager.connect(project)
    manager.sync(project)
    for task, seconds in zip(task_ids, (30, 0.001), strict=True):
        for person in people[:2]:
            person.vote(task, "Negative", lead_time=seconds)
    for _ in range(2):
        extra = manager.sync(project)["extra_votes"]
        assert (extra["cast"], extra["beyond_plan"]) == (1, 1)
