"""The store against a real Label Studio."""

import pytest

from dissent.choices import Level
from dissent.errors import DissentError
from dissent.files.dataset import read_dataset
from dissent.files.options import ReadOptions
from dissent.planning.planner import make_plan
from dissent.reports.status import project_status
from dissent.store.people import emails
from dissent.store.tasks import StoredTasks
from dissent.sync.run import run_pass
from tests.support.accounts import CONFIG, choice

TEXT = '<Text name="text" value="$text"/>'
CONTROLS = {
    "choices": (
        '<Choices name="c" toName="text"><Choice value="Bad" alias="b"/><Choice value="Good" alias="g"/></Choices>',
        [{"choices": ["b"]}, {"choices": ["g"]}],
        {"b", "g"},
    ),
    "multiple": (
        '<Choices name="c" toName="text" choice="multiple"><Choice value="A"/><Choice value="B"/></Choices>',
        [{"choices": ["A"]}, {"choices": ["B", "A"]}],
        {'["A"]', '["A", "B"]'},
    ),
    "taxonomy": (
        '<Taxonomy name="c" toName="text"><Choice value="A"><Choice value="a"/></Choice><Choice value="B"/></Taxonomy>',
        [{"taxonomy": [["A", "a"]]}, {"taxonomy": [["B"], ["A"]]}],
        {'["A > a"]', '["A", "B"]'},
    ),
    "rating": ('<Rating name="c" toName="text"/>', [{"rating": 1}, {"rating": 5}], {"1", "5"}),
    "number": (
        '<Number name="c" toName="text" min="0" max="50"/>',
        [{"number": 0}, {"number": 42.5}],
        {"0", "42.5"},
    ),
    "pairwise": (
        '<Text name="other" value="$other"/><Pairwise name="c" toName="text,other"/>',
        [{"selected": "left"}, {"selected": "right"}],
        {"left", "right"},
    ),
}


@pytest.mark.parametrize("size", [0, 100, 101, 1000, 1001])
def test_every_task_arrives_whatever_the_last_page_holds(admin, manager, size):
    project, task_ids = admin.new_project([f"text {n}" for n in range(size)])
    manager.connect(project)
    status = manager.sync(project)
    assert manager.task_ids(project) == task_ids
    assert "training needs votes on 10 tasks, and 0 have any" in status["model"]["summary"]


def test_edits_and_deletions_are_followed_without_a_full_pull(admin, people, manager):
    a, b = people[:2]
    project, (first, second, third) = admin.new_project(["one", "two", "three"])
    edited, deleted = a.vote(first, "Negative"), b.vote(first, "Negative")
    a.vote(third, "Negative")
    manager.connect(project, advise_only=True)
    manager.sync(project)

    a.call("PATCH", f"/api/annotations/{edited}/", {"result": choice("Positive")})
    b.call("DELETE", f"/api/annotations/{deleted}/")
    b.vote(second, "Negative")
    admin.call("PATCH", f"/api/tasks/{second}/", {"data": {"text": "two, corrected"}})
    admin.call("DELETE", f"/api/tasks/{third}/")
    admin.add_tasks(project, ["four"])
    manager.quick_pass(project)
    assert manager.votes(project) == {(first, a.id, "Positive"), (second, b.id, "Negative")}
    texts = StoredTasks(manager.home, manager.home.project(project)).corpus().texts
    assert texts == [("one",), ("two, corrected",), ("four",)]
    assert "dissent_flag" in admin.task(project, second)["data"]
    assert emails(manager.home)[str(a.id)] == a.email


def test_what_is_not_a_vote_is_counted_by_cause(admin, people, manager):
    a, b, c, d = people
    leaver = admin.sign_up("leaver@example.com")
    project, (task,) = admin.new_project(["one"])
    leaver.vote(task, "Negative")
    a.vote(task, "Negative", was_cancelled=True)
    b.vote(task, [])
    c.vote(task, "Purple")
    d.call("POST", f"/api/tasks/{task}/drafts", {"result": choice("Positive")})
    manager.connect(project, advise_only=True)
    assert manager.sync(project)["votes"] == 1
    admin.call("DELETE", f"/api/users/{leaver.id}/")
    status = manager.quick_pass(project)
    assert status["votes"] == 0
    assert status["not_votes"] == dict.fromkeys(
        ("skipped", "empty", "unknown_label", "draft", "deleted_author"), 1
    )


def test_someone_who_joins_and_is_deleted_between_two_lists_of_users(admin, manager, monkeypatch):
    project, (task,) = admin.new_project(["one"])
    manager.connect(project, advise_only=True)
    manager.sync(project)
    old_list = manager.studio.members()
    monkeypatch.setattr(manager.studio, "recent_members", lambda _: old_list)

    visitor = admin.sign_up("visitor@example.com")
    visitor.vote(task, "Negative")
    run_pass(manager.link(project), in_worker=True)
    assert manager.votes(project) == {(task, visitor.id, "Negative")}
    admin.call("DELETE", f"/api/users/{visitor.id}/")
    run_pass(manager.link(project), in_worker=True)
    status = project_status(manager.home, project)
    assert (status["votes"], status["incidents"][0]["what"][:18]) == (0, "A user was deleted")


def test_status_is_not_up_to_date_between_a_pull_and_its_plan(admin, people, manager, monkeypatch):
    project, (task,) = admin.new_project(["one"])
    manager.connect(project)
    assert manager.sync(project)["up_to_date"]
    people[0].vote(task, "Negative")
    between = []

    def look_then_plan(*arguments):
        between.append(project_status(manager.home, project))
        return make_plan(*arguments)

    monkeypatch.setattr("dissent.sync.run.make_plan", look_then_plan)
    after = manager.quick_pass(project)
    assert [(s["votes"], s["up_to_date"]) for s in (*between, after)] == [(1, False), (1, True)]


@pytest.mark.parametrize("kind", CONTROLS)
def test_each_control_runs_through_the_loop_and_its_exports_read_back(
    admin, people, manager, tmp_path, kind
):
    control, values, labels = CONTROLS[kind]

    def vote(person, value):
        result = [
            {
                "from_name": "c",
                "to_name": "text",
                "type": kind.replace("multiple", "choices"),
                "value": value,
            }
        ]
        return {"completed_by": person.id, "result": result, "ground_truth": False}

    tasks = [
        {
            "data": {"text": f"text number {n}", "other": "some more words"},
            "annotations": [vote(people[0], values[0]), vote(people[1], values[n == 0])],
        }
        for n in range(12)
    ]
    project, task_ids = admin.new_project(tasks, f"<View>{TEXT}{control}</View>")
    manager.connect(project)
    status = manager.sync(project)
    assert {label for _, _, label in manager.votes(project)} == labels
    assert (status["model"]["version"], status["fields"][1:]) == (
        "dissent-v1",
        ["other"] * (kind == "pairwise"),
    )
    assert people[2].next_task(project) == task_ids[0]

    for export in ("JSON", "JSON_MIN", "CSV"):
        (tmp_path / "export").write_bytes(admin.download(project, export))
        corpus = read_dataset(tmp_path / "export", ReadOptions()).corpus
        assert (
            set(map(corpus.votes.label, corpus.votes.value)),
            len(corpus.votes),
            corpus.fields,
        ) == (
            labels,
            24,
            ("text",),
        )


def test_a_changed_label_config_is_followed_or_named(admin, people, manager):
    project, (task,) = admin.new_project(["one"])
    people[0].vote(task, "Mixed")
    manager.connect(project, advise_only=True, level=Level.ORDINAL)
    assert manager.sync(project)["votes"] == 0
    wider = CONFIG.replace("</Choices>", '<Choice value="Mixed"/></Choices>')
    admin.call("PATCH", f"/api/projects/{project}/", {"label_config": wider})
    assert manager.quick_pass(project)["scale"] == "ordinal: Negative, Positive, Mixed"
    assert manager.votes(project) == {(task, people[0].id, "Mixed")}

    other, _ = admin.new_project()
    manager.connect(other)
    admin.call(
        "PATCH", f"/api/projects/{other}/", {"label_config": CONFIG.replace('"label"', '"mood"')}
    )
    with pytest.raises(DissentError, match=r"'label' is not in the label config.*--control: mood"):
        manager.sync(other)
    manager.connect(other, control="mood")
    assert manager.sync(other)["control"] == "mood"
