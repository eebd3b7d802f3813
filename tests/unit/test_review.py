"""Final labels, known answers, exclusion and the hand-over, on a store without a Label Studio."""

import io
import json
import re
import zipfile

import pandas as pd
import pytest

import dissent
from dissent.answers.typed import typed_label
from dissent.choices import Level
from dissent.domain import Question, Scale
from dissent.errors import DissentError
from dissent.planning.flags import Flag, Reason
from dissent.planning.options import Options
from dissent.store.records import OwnData
from dissent.sync import changes
from dissent.web import forms
from tests.support import stored
from tests.support.programs import run_here
from tests.support.visitor import Visitor
from tests.unit.test_dashboard import corpus_of

SPLIT, NO, YES = (
    ["no", "yes", "no", "yes", "yes", None],
    ["no"] * 3 + [None] * 3,
    [None] * 3 + ["yes"] * 3,
)
TABLE = [SPLIT, SPLIT, SPLIT, SPLIT, NO, NO, NO, YES, [None] * 5 + ["no"], [None] * 6]


def logged_in(home, name, app=None):
    visitor = Visitor(home)
    visitor.client = (app or visitor.app).test_client()
    visitor.log_in()
    visitor.post("/reviewer", reviewer=name)
    return visitor


@pytest.fixture
def ada(home):
    stored.as_if_synced(home, corpus_of(TABLE))
    return logged_in(home, "Ada")


def plans(home):
    return {plan.task.id: plan for plan in stored.replan(home).tasks}


def shown(home, column):
    calls = changes.cells(list(plans(home).values()), stored.tasks_of(home).tasks.read(), column)
    return {task: value for value, tasks in calls for task in tasks}


def test_a_final_label_wins_everywhere_and_is_no_vote(ada, home):
    before = ada.json("/agreement")["agreement"]["coefficients"]
    assert [task["task_id"] for task in ada.json("/review")["tasks"]] == [0, 1, 2, 3]
    ada.post("/tasks/0/decision", label="no", note="=Sarcasm")
    ada.post("/tasks/1/decision", ruling="ambiguous")
    run_here("decide", 1, 2, "--drop", "--by", "Bo")
    dissent.Project(1).decide(9, "YES", reviewer="Cy")
    assert ada.json("/review")["total"] == 1
    assert {task["task_id"] for task in ada.json("/tasks", flag="decided")["tasks"]} == {0, 1, 2, 9}
    rows = dissent.Project(1).labels().set_index("task_id").astype(object).fillna("")
    assert rows.loc[
        [0, 1, 2, 3, 9], ["label", "label_source", "decided_by", "flag"]
    ].values.tolist() == [
        ["no", "review", "Ada", "settled"],
        ["", "ambiguous", "Ada", "settled"],
        ["", "dropped", "Bo", "settled"],
        ["yes", "consensus", "", "contested"],
        ["yes", "review", "Cy", "settled"],
    ]
    assert (rows.votes[0], rows.majority[0], rows.review_note[0]) == (5, "yes", "=Sarcasm")
    assert [row["label"] for row in ada.json("/labels")["labels"][:4]] == ["no", None, None, "yes"]
    assert shown(home, "dissent_final") == {0: "no", 1: "(ambiguous)", 2: "(dropped)", 9: "yes"}
    assert (plans(home)[9].is_labeled, plans(home)[0].decision.reason) == (True, Reason.DECIDED)
    assert ada.json("/agreement")["agreement"]["coefficients"] == before
    assert [t["task_id"] for t in ada.json("/agreement")["agreement"]["to_discuss"]] == ["3"]
    run_here("decide", 1, 9, "--undo")
    assert not plans(home)[9].is_labeled


def test_two_reviewers_never_overwrite_each_other_unawares(ada, home):
    bo = logged_in(home, "Bo", ada.app)
    assert [each.json("/review")["task"]["task_id"] for each in (ada, bo)] == [0, 1]
    ada.post("/tasks/0/decision", label="no")
    assert "Ada decided task 0" in bo.post("/tasks/0/decision", label="yes").text
    assert "Ada decided task 0" in bo.post("/decisions", task=["1:yes", "0:yes"]).text
    with pytest.raises(DissentError, match="Ada decided"):
        dissent.Project(1).decide(0, "yes")
    assert ada.json("/review")["decided"] == 1
    bo.post("/tasks/0/decision", label="yes", seen="1")
    assert "Bo decided task 0" in ada.post("/decisions/undo", task="0:1").text
    bo.post("/decisions/undo", task="0:2")
    final = ada.json("/tasks/0")["final"]
    assert (final["label"], final["reviewer"]) == ("no", "Ada")


def test_many_are_accepted_as_they_were_shown_and_undone_together(ada):
    page = ada.post("/decisions", task=["0:yes", "1:no", "2:yes"]).text
    assert ada.json("/tasks/1")["label"] == "no"
    ada.post("/decisions/undo", task=re.findall(r'type="hidden" name="task" value="(.*?)"', page))
    assert (ada.json("/review")["total"], ada.json("/review")["decided"]) == (4, 0)
    for form, cause in (({"label": "maybe"}, "not on the scale"), ({}, "needs a label")):
        assert cause in ada.post("/tasks/0/decision", **form).text


@pytest.mark.parametrize(
    ("scale", "given", "meant"),
    [
        (
            Scale(Level.NOMINAL, ("a", "A", "Big")),
            ["A", " big", "Shown", "c"],
            ["A", "Big", "a", None],
        ),
        (Scale(Level.INTERVAL, low=1, high=25), [7.0, "7", "26", "nan"], ["7", "7", None, None]),
        (
            Scale(Level.NOMINAL, ("a", "b"), multiple=True),
            ["b, A", ["a"], "[]"],
            ['["a", "b"]', '["a"]', None],
        ),
    ],
)
def test_a_label_is_read_as_people_type_it(scale, given, meant):
    question = Question("label", "choices", scale, ("text",), {"Shown": "a"})
    assert [typed_label(each, question) for each in given] == meant


def test_no_known_answer_is_written_to_label_studio(ada, home):
    assert 4 in shown(home, "dissent_consensus")
    suggested = ada.json("/qualification")["suggested"]
    assert sorted(task["label"] for task in suggested[:2]) == ["no", "yes"]
    ada.post("/known-answers", task="4:no")
    ada.post("/known-answers", file=(io.BytesIO(b"Text;Gold\nTEXT 5;No\ntext 6;\n"), "gold.csv"))
    ada.post("/tasks/0/decision", label="no", known="true")
    assert [task["task_id"] for task in ada.json("/qualification")["known"]] == [0, 4, 5]
    assert not {0, 4, 5} & shown(home, "dissent_consensus").keys()
    assert shown(home, "dissent_final") == {0: "(hidden)"}
    # Only the file's answer owes nothing to the votes that it would score.
    assert ada.json("/annotators/0")["known_answers"] == {"right": 1, "of": 1}
    for rows, cause in ((b"4,no\n77,no\n", "row 3: no task"), (b"4,maybe\n", "row 2: &#39;maybe")):
        assert (
            cause
            in ada.post(
                "/known-answers", file=(io.BytesIO(b"task_id,label\n" + rows), "k.csv")
            ).text
        )


def test_excluding_someone_costs_what_the_preview_said_and_can_be_undone(ada, home):
    for person in range(6):
        ada.post("/roster", person=str(person), change="add")
    before = {i: plan.decision.wanted for i, plan in plans(home).items()}
    cost = ada.json("/annotators/5/exclusion")
    assert (cost["votes"], ada.json("/agreement")["agreement"]["votes"]) == (2, 33)
    ada.post("/roster", person="5", change="exclude")
    after = plans(home)
    assert (after[7].decision.wanted + after[8].decision.wanted) == cost["needed"] > 0
    emptied = after[8]
    assert (emptied.decision.flag, emptied.overlap, emptied.is_labeled) == (
        Flag.NEEDS_MORE,
        2,
        False,
    )
    assert (ada.json("/agreement")["agreement"]["votes"], home.project(1).training_asked) == (
        31,
        True,
    )
    assert (ada.json("/annotators/5")["answers"], ada.json("/tasks/8")["not_votes"][0]["why"]) == (
        2,
        "excluded",
    )
    assert "pausing would restore" in ada.post("/roster", person="5", change="pause").text
    ada.post("/roster", person="5", change="restore")
    assert {i: plan.decision.wanted for i, plan in plans(home).items()} == before


def test_a_persons_page_finds_where_they_differ(ada):
    ada.post("/tasks/4/decision", label="yes")
    found = {show: ada.json("/annotators/0", show=show) for show in ("consensus", "final")}
    assert sorted(task["task_id"] for task in found["consensus"]["tasks"]) == [0, 1, 2, 3]
    assert [task["task_id"] for task in found["final"]["tasks"]] == [4]
    assert ada.json("/annotators/5")["differs"]["consensus"] == {"tasks": 0, "of": 1}


def test_the_data_set_has_the_teams_columns_and_a_statement_that_names_nobody(ada, home, tmp_path):
    own = {0: {"ref": 17, "label": "old", "tags": ["a"]}, 1: {"ref": 18, "label": 3}}
    stored.tasks_of(home).own_data.write({i: OwnData(data) for i, data in own.items()})
    ada.post("/roster", person="5", change="exclude")
    ada.post("/tasks/1/decision", ruling="dropped")
    with zipfile.ZipFile(
        io.BytesIO(ada.post("/export", what="dataset", format="parquet").data)
    ) as archive:
        labels, votes = (pd.read_parquet(archive.open(f"{n}.parquet")) for n in ("labels", "votes"))
        statement = " ".join(archive.read("statement.txt").decode().split())
    assert labels[["ref", "data_label", "tags"]].values.tolist()[0] == [17, "old", '["a"]']
    assert votes.annotator.str.startswith("annotator-").all() and "ref" in votes
    for words in (
        "31 votes",
        "5 annotators",
        "votes of 1 annotator were excluded",
        "dropped",
        "alpha is",
    ):
        assert words in statement
    assert not re.search(r"\b(p\d|Ada)\b", statement)
    run_here("report", 1, "--out", tmp_path / "r.html", "--no-names", "--no-texts")
    page = (tmp_path / "r.html").read_text()
    assert ("Annotator 1" in page, re.findall(r">p\d<|text \d", page)) == (True, [])
    assert page.index('id="agreement"') < page.index('id="tasks"')


def test_a_files_people_are_excluded_scored_and_left_unnamed(home, tmp_path):
    rows = [
        (
            t,
            f"secret{p}",
            "ab"[(t + (p == 0 and t % 5 > 1)) % 2],
            "ab"[t % 2],
            f"ref{t}",
            f"words {t}",
            t * p,
        )
        for t in range(20)
        for p in range(3)
    ]
    names, path = (
        ["task_id", "annotator", "label", "gold", "ref", "text", "clicks"],
        tmp_path / "v.csv",
    )
    pd.DataFrame(rows, columns=names).to_csv(path, index=False)
    people = json.loads(run_here("annotators", path, "--json"))["annotators"]
    assert {p["annotator"] for p in people if "wrong" in p["warnings"]} == {"secret0"}
    assert "first look at 1 annotator" in dissent.agreement(path).standing.sentence
    assert (
        dissent.agreement(path, exclude=["SECRET0"]).coefficients["krippendorff_alpha"].value == 1
    )
    with pytest.raises(DissentError, match="no annotator 'nobody'"):
        run_here("agreement", path, "--exclude", "nobody")
    run_here("export", path, "--out", tmp_path / "l.csv", "--exclude", "secret0")
    table = pd.read_csv(tmp_path / "l.csv")
    assert (list(table)[-2:], set(table.votes), set(table.label_source)) == (
        ["gold", "ref"],
        {2},
        {"known_answer"},
    )
    run_here("report", path, "--out", tmp_path / "r.html", "--no-names", "--no-texts")
    assert not re.findall(r"secret|words \d", (tmp_path / "r.html").read_text())


def test_tokens_read_or_write_until_they_are_revoked_even_through_a_restore(ada, home, tmp_path):
    tokens = [run_here("token", *words).strip() for words in (["chart"], ["bot", "--write"])]
    reader, writer = ({"Authorization": f"Bearer {token}"} for token in tokens)
    program, api = ada.app.test_client(), "/api/projects/1"

    def post(path, headers, **body):
        return program.post(api + path, headers=headers, json=body)

    one = [{"task_id": 2, "label": "no"}]
    assert [post("/decisions", h, decisions=one).status_code for h in (reader, writer, writer)] == [
        403,
        200,
        409,
    ]
    assert post("/decisions", writer, decisions=[{"task_id": 1, "lable": "no"}]).status_code == 400
    assert post("/decisions", writer, decisions=[{"task_id": 1, "label": "x"}]).status_code == 422
    link = post("/roster", writer, person=0, change="invite").json["link"]
    assert program.patch(
        f"{api}/settings", headers=writer, json={"budget": 0, "routing": False}
    ).json
    assert home.project(1).options == Options(budget=0, routing=False)
    table = pd.read_csv(io.BytesIO(program.get(f"{api}/export", headers=reader).data))
    assert (table.label[2], table.decided_by[2]) == ("no", "bot")
    assert link not in program.get(f"{api}/annotators/0", headers=reader).text
    assert program.get("/projects/1", headers=writer).status_code == 302
    assert "Finding your tasks" in program.get(link).text
    assert program.get("/projects/1").status_code == 302

    run_here("backup", tmp_path / "backup.tar.gz")
    run_here("token", "bot", "--revoke")
    run_here("link", 1, "p0", "--revoke")
    run_here("restore", tmp_path / "backup.tar.gz", "--replace")
    assert [program.get(api, headers=h).status_code for h in (reader, writer)] == [200, 401]
    assert (program.get(link).status_code, dissent.Project(1).labels().label[2]) == (404, "no")


def test_every_option_is_on_the_settings_page(ada):
    page = ada.client.get("/projects/1/settings").text
    # The first has a form of its own, when it applies, and the second is chosen on connecting.
    options = set(vars(Options())) - {"label_map", "start_from"}
    assert options == set(forms.Settings.model_fields)
    options -= {"more_controls", "level", "levels", "blank_is_no_vote"}  # See test_questions.py.
    assert [name for name in options if f'name="{name}"' not in page] == []


def test_a_project_gives_data_frames(ada, home):
    project = dissent.Project(1)
    assert project.annotators().set_index("annotator").votes.to_dict()["p5"] == 2
    assert dissent.agreement(project).votes == len(project.votes()) == 33
    plan = project.plan(4, price=2)
    assert (plan.cost == 2 * plan.votes).all() and (plan.right_low <= plan.right).all()
    with pytest.raises(DissentError, match="not connected"):
        dissent.Project(2)


def test_on_a_fine_scale_every_label_is_a_number(home):
    scale = Scale(Level.INTERVAL, low=0, high=100)
    stored.as_if_synced(home, corpus_of([[70, 71, 73], [7, 32, 89], [1, 2, 90]], scale))
    project = dissent.Project(1)
    project.decide(1)
    project.decide(2, 42.5)
    assert project.labels().label.astype(float).tolist() == [71, 32, 42.5]
