"""What a team may do to a connected project in a real Label Studio."""

import sqlite3
from contextlib import closing

import pytest

from dissent.errors import DissentError
from dissent.jobs.doctor import examine
from dissent.manage.actions import change_options
from dissent.manage.connect import connect
from dissent.manage.review import Proposal, decide, undo
from dissent.reports.status import every_status
from dissent.store.backup import restore_backup, write_backup
from dissent.store.home import Home
from dissent.studio.client import Studio
from dissent.sync.context import ProjectContext
from tests.support import servers
from tests.support.accounts import CONFIG, choice
from tests.support.programs import run_here
from tests.support.stored import tasks_of
from tests.support.stories import texts
from tests.support.visitor import PAGES, Visitor


def voted(tasks, *votes):
    notes = [
        {"completed_by": person.id, "result": choice(label), "ground_truth": False}
        for person, label in votes
    ]
    return [{"data": {"text": text}, "annotations": notes} for text in tasks]


def column(admin, project, name):
    return [task["data"].get(f"dissent_{name}") for task in admin.tasks(project).values()]


def test_a_refused_address_gets_label_studios_reason_and_changes_nothing(admin, manager):
    project, _ = admin.new_project(texts(1))
    before = admin.setup_of(project)
    with pytest.raises(DissentError, match=r"Enter a valid URL.*a name with a dot"):
        connect(manager.link(project), "http://backend:9090", manager.url, {})
    assert (admin.setup_of(project), manager.home.connected_ids()) == (before, [])


def test_a_connect_that_fails_at_its_last_step_is_undone(admin, manager):
    project, _ = admin.new_project(texts(1))
    before = admin.setup_of(project)
    with servers.proxy(admin.url) as proxy:
        proxy.fault = lambda method, path: 500 if method == "POST" and "views" in path else None
        link = ProjectContext(manager.home, Studio(proxy.url, admin.token), project)
        with pytest.raises(DissentError, match="would not add a tab"):
            connect(link, None, manager.url, {})
    assert (admin.setup_of(project), manager.home.connected_ids()) == (before, [])


def test_an_overlap_cohort_is_refused_or_left_as_it_is(admin, people, manager):
    project, task_ids = admin.new_project(texts(8))
    cohort = {"maximum_annotations": 2, "overlap_cohort_percentage": 25}
    admin.call("PATCH", f"/api/projects/{project}/", cohort)
    for task in task_ids:
        people[0].vote(task, "Negative")
    overlaps = [task["overlap"] for task in admin.tasks(project).values()]
    with pytest.raises(DissentError, match="a sample of 25%"):
        manager.connect(project)
    manager.connect(project, advise_only=True)
    manager.sync(project)
    with pytest.raises(DissentError, match="a sample of 25%"):
        change_options(manager.home, project, {"advise_only": False})
    assert [task["overlap"] for task in admin.tasks(project).values()] == overlaps
    assert sorted(overlaps) == [1] * 6 + [2] * 2


def test_a_number_with_no_range_works_from_no_vote_on(admin, people, manager):
    config = '<View><Text name="text" value="$text"/><Number name="n" toName="text"/></View>'
    project, task_ids = admin.new_project(texts(12), config)
    manager.connect(project)
    member = Visitor(manager.home)
    member.log_in()
    for numbers in ([], [7], [7] * 11):
        for person, task, number in zip(people * 3, task_ids, numbers, strict=False):
            result = {"from_name": "n", "to_name": "text", "type": "number"}
            person.vote(task, [result | {"value": {"number": number}}])
        assert manager.sync(project)["votes"] == len(numbers)
        for page in PAGES:
            own_id = people[0].id if "annotators" in page else task_ids[0]
            path = f"/projects/{project}{page.replace('/0', f'/{own_id}')}"
            assert member.client.get(path).status_code == 200, path


def test_one_projects_trouble_hides_no_other(admin, manager):
    broken, sound = (admin.new_project(texts(1))[0] for _ in range(2))
    for project in (broken, sound):
        manager.connect(project)
        manager.sync(project)
    with closing(sqlite3.connect(manager.home.settings.home / "dissent.sqlite")) as db, db:
        db.execute("UPDATE projects SET question = '{}' WHERE id = ?", [broken])
    assert ["error" in status for status in every_status(manager.home)] == [True, False]
    assert f"Project {sound}: Test project" in run_here("status")
    assert f"Project {sound}" in {finding.check for finding in examine()}
    member = Visitor(manager.home)
    member.log_in()
    assert f'href="/projects/{sound}"' in member.client.get("/").text
    assert f'dissent_tasks{{project="{sound}"}} 1.0' in member.client.get("/metrics").text


def test_before_the_first_model_every_place_shows_one_provisional_state(admin, people, manager):
    a, b, c, _ = people
    agreed = voted(texts(9), (a, "Negative"), (b, "Negative"), (c, "Negative"))
    project, task_ids = admin.new_project([*agreed, *voted(texts(3, 9), (a, "Positive"))])
    manager.connect(project)
    status = manager.quick_pass(project)
    member = Visitor(manager.home, project)
    member.log_in()
    shown = column(admin, project, "flag")
    listed = {task["task_id"]: task["flag"] for task in member.json("/tasks")["tasks"]}
    assert (status["provisional"], [listed[task] for task in task_ids]) == (True, shown)
    assert status["flags"] == member.json()["flags"] == {f: shown.count(f) for f in status["flags"]}
    assert "rovisional" in member.client.get(f"/projects/{project}").text
    assert "rovisional" in column(admin, project, "reason")[-1]
    decide(tasks_of(manager.home, project), [Proposal(task_ids[-1])], "Ada")
    manager.quick_pass(project)
    assert column(admin, project, "flag")[-1] == "settled"
    undo(tasks_of(manager.home, project), {task_ids[-1]: None})
    manager.quick_pass(project)
    assert column(admin, project, "flag")[-1] == "needs_more"
    assert not manager.sync(project)["provisional"]
    assert "rovisional" not in " ".join(column(admin, project, "reason"))


def test_tasks_that_replace_deleted_ones_start_clean(admin, people, manager):
    a, b, *_ = people
    project, task_ids = admin.new_project(voted(texts(4), (a, "Negative")))
    manager.connect(project)
    manager.sync(project)
    decide(tasks_of(manager.home, project), [Proposal(task_ids[0])], "Ada")
    manager.sync(project)
    tabs, everything = admin.setup_of(project)["tabs"], {"all": True, "excluded": []}
    body = {"selectedItems": everything}
    admin.call("POST", "/api/dm/actions", body, id="delete_tasks", project=project)
    admin.add_tasks(project, voted(texts(4, 4), (a, "Negative"), (b, "Positive")))
    status = manager.quick_pass(project)
    assert (status["extra_votes"]["cast"], status["flags"]["needs_more"]) == (0, 4)
    assert admin.setup_of(project)["tabs"] == tabs


def test_a_decision_belongs_to_its_question(admin, people, manager):
    second = '<Choices name="mood" toName="text"><Choice value="A"/><Choice value="B"/></Choices>'
    project, (task,) = admin.new_project(texts(1), CONFIG.replace("</View>", f"{second}</View>"))
    people[0].vote(task, choice("Negative") + choice("A", "mood"))
    people[1].vote(task, choice("Positive") + choice("B", "mood"))
    manager.connect(project)
    manager.sync(project)
    decide(tasks_of(manager.home, project), [Proposal(task)], "Ada")
    for control, flag in (("mood", "needs_more"), ("label", "settled")):
        manager.connect(project, control=control)
        manager.sync(project)
        assert column(admin, project, "flag") == [flag]


def test_a_renamed_label_is_named_and_can_be_mapped(admin, people, manager):
    a, b, c, _ = people
    votes = (a, "Negative"), (b, "Positive"), (c, "Positive")
    project, _ = admin.new_project(voted(texts(3), *votes))
    manager.connect(project)
    manager.sync(project)
    renamed = CONFIG.replace("Positive", "Good")
    admin.call("PATCH", f"/api/projects/{project}/", {"label_config": renamed})
    status = manager.sync(project)
    assert "'Positive' (6 votes)" in status["warnings"][0]
    assert (status["votes"], status["flags"]["settled"], status["finished"]) == (3, 0, False)
    with pytest.raises(DissentError, match="'Bad' is not in the label config"):
        manager.connect(project, label_map={"Positive": "Bad"})
    run_here("connect", project, "--backend-url", manager.url, "--map-label", "Positive=Good")
    status = manager.sync(project)
    assert (status["votes"], status["warnings"]) == (9, [])


def test_after_an_older_backup_disconnect_names_the_raised_overlaps(
    admin, people, manager, tmp_path
):
    project, task_ids = admin.new_project(texts(3))
    manager.connect(project)
    manager.sync(project)
    write_backup(manager.home, tmp_path / "backup.tar.gz")
    for task in task_ids[:2]:
        people[0].vote(task, "Negative")
    manager.sync(project)
    manager.home.database.close()
    restore_backup(manager.home.settings, tmp_path / "backup.tar.gz", replace=True)
    manager.home = Home(manager.home.settings)
    manager.sync(project)
    said = run_here("disconnect", project)
    assert f"left as it is: {task_ids[0]}, {task_ids[1]}." in said
    assert "Lowered the overlap of 2" in run_here("disconnect", project, "--lower-overlaps")
    left = [(t["overlap"], t["is_labeled"], [*t["data"]]) for t in admin.tasks(project).values()]
    assert left == [(1, True, ["text"])] * 2 + [(1, False, ["text"])]
