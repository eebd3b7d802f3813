"""Tasks with several questions, and multi-selects. All votes here are simulated."""

import io
import json
import time
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dissent
from dissent.answers.kinds import kind_of
from dissent.choices import Goal, Level
from dissent.domain import Corpus, Scale, Votes
from dissent.domain.scale import set_label
from dissent.errors import DissentError
from dissent.label_config.form import read_form
from dissent.planning.flags import Flag, Reason
from dissent.planning.options import Options
from dissent.store.people import note_work, save_users
from dissent.store.records import User
from dissent.studio.tasks import StudioTask
from dissent.sync import changes
from dissent.sync.reading import as_stored
from dissent.training import registry
from dissent.training.projects import retrain
from dissent.vote_model.consensus import merge
from dissent.vote_model.project_model import from_votes_alone
from tests.support.programs import run_here
from tests.support.stored import add_project, replan, tasks_of
from tests.support.visitor import PAGES, Visitor

CONFIG = """<View><Paragraphs name="t" value="$chat"/>
<Choices name="tone" toName="t"><Choice value="warm"/><Choice value="cold"/></Choices>
<Choices name="safety" toName="t"><Choice value="safe"/><Choice value="unsafe"/></Choices>
<Choices name="harms" toName="t" choice="multiple" visibleWhen="choice-selected" whenTagName="safety" whenChoiceValue="unsafe">
<Choice value="fire"/><Choice value="fraud"/></Choices><TextArea name="remark" toName="t"/></View>"""
SAFE, COLD = {"tone": ["warm"], "safety": ["safe"]}, {"tone": ["cold"], "safety": ["safe"]}
UNSAFE = {"tone": ["warm"], "safety": ["unsafe"], "harms": ["fire"]}
MARKUP = "<script>alert(1)</script>"


def project_of(home, tasks, people=9, **options):
    """Store a project whose tasks each have a list of annotations, and return its plans by id."""
    form = read_form(CONFIG, options := Options(audit_share=0, goal=Goal.LABEL, **options))
    if not home.find_project(1):
        add_project(home, 1, form.questions[0])
    home.update_project(1, options=options, form=form, question=form.questions[0])
    save_users(home, [User(n, f"p{n}@example.com") for n in range(people)])
    note_work(home, 1, dict.fromkeys(range(people), (time.time(), False)))

    def sent(by, answers):
        result = [
            {"from_name": k, "value": {"text" if k == "remark" else "choices": v}}
            for k, v in answers.items()
        ]
        flags = {"was_cancelled": False, "ground_truth": False}
        return {
            "id": by,
            "completed_by": by,
            "result": result,
            "updated_at": "2026-01-01T00:00Z",
            **flags,
        }

    read = {}
    for i, answers in enumerate(tasks):
        data = {"chat": [{"author": "Ann", "text": f"Tea {i}?"}, {"author": MARKUP, "text": "No."}]}
        task = StudioTask(
            i, data, "", 1, bool(answers), [sent(*pair) for pair in enumerate(answers)]
        )
        read[i] = as_stored(task, "", form)
    stored, names = tasks_of(home), [question.control for question in form.questions]
    votes = {q: [vote for each in read.values() for vote in each.votes[q]] for q in names}
    stored.replace(list(read), {i: each.task for i, each in read.items()}, votes, watched=False)
    stored.replace_details(list(read), {i: each.own_data for i, each in read.items()}, {})
    return plans_of(home)


def plans_of(home):
    return {plan.task.id: plan for plan in replan(home).tasks}


TASKS = [
    [SAFE] * 5,
    [SAFE, UNSAFE | {"remark": [MARKUP]}],
    [SAFE, SAFE, SAFE, UNSAFE, UNSAFE],
    [COLD, UNSAFE],
    [UNSAFE, UNSAFE, UNSAFE, UNSAFE | {"harms": []}, UNSAFE | {"harms": []}],
    [SAFE, SAFE, SAFE, SAFE, UNSAFE],
]


def test_a_task_is_settled_only_when_every_question_is_and_the_reason_names_it(home):
    plans = project_of(home, TASKS)
    assert [(plans[i].state.flag, plans[i].state.about) for i in range(6)] == [
        (Flag.SETTLED, ""),
        (Flag.NEEDS_MORE, "safety"),
        (Flag.CONTESTED, "safety"),
        (Flag.NEEDS_MORE, "tone, safety"),
        (Flag.CONTESTED, "harms"),
        (Flag.SETTLED, ""),
    ]
    assert plans[1].state.why == "safety: The votes are tied."
    assert plans[5].question_states["harms"].reason is Reason.NOT_APPLICABLE
    assert project_of(home, TASKS, control="tone")[2].state.flag is Flag.SETTLED


def test_a_vote_is_worth_the_sum_over_the_questions(home):
    plans = project_of(home, [TASKS[1], TASKS[3]], budget=1)
    assert [plan.extra for _, plan in sorted(plans.items())] == [0, 1]
    tone, safety, *_ = plans[1].task.questions
    assert plans[1].decision.need >= tone.assessment.value + safety.assessment.value > 0


@given(
    st.lists(
        st.lists(st.sampled_from([SAFE, COLD, UNSAFE, {}]), max_size=5), min_size=1, max_size=4
    )
)
def test_no_task_is_settled_while_a_question_is_not(tmp_path_factory, tasks):
    from dissent.settings import Settings
    from dissent.store.home import Home

    home = Home(Settings(home=tmp_path_factory.getbasetemp() / "property"))
    for i, plan in project_of(home, tasks + [[]] * (4 - len(tasks))).items():
        flags = {state.flag for state in plan.question_states.values()} - {None}
        assert (plan.state.flag is Flag.SETTLED) == (flags == {Flag.SETTLED})
        assert plan.extra + len((tasks + [[]] * 4)[i]) <= 5


def test_each_question_is_decided_apart_and_a_task_is_dropped_whole(home):
    project_of(home, TASKS)
    with pytest.raises(DissentError, match=r"several questions.*tone, safety, harms"):
        run_here("decide", 1, 2, "unsafe")
    run_here("decide", 1, 2, "unsafe", "--question", "safety", "--by", "Ada")
    run_here("decide", 1, 4, "none", "--question", "harms")
    run_here("decide", 1, 3, "safe", "--question", "safety")
    run_here("decide", 1, 1, "--drop")
    plans = plans_of(home)
    assert [plans[i].state.why for i in (1, 3)] == [Reason.DROPPED, "tone: The votes are tied."]
    table = dissent.Project(1).labels().set_index(["task_id", "question"])
    assert table.label[2].to_dict() == {"tone": "warm", "safety": "unsafe", "harms": '["fire"]'}
    assert (table.decided_by[2, "safety"], table.final_label[4, "harms"]) == ("Ada", "[]")
    assert (set(table.label_source[1]), table.label_source[5, "harms"]) == (
        {"dropped"},
        "not_applicable",
    )
    cells = changes.cells(
        list(plans.values()), tasks_of(home).tasks.read(), "dissent_final_safety", 1
    )
    assert dict(cells) == {"unsafe": [2], "safe": [3], "(dropped)": [1]}
    dissent.Project(1).undo(1, question="harms")
    assert plans_of(home)[1].state.about == "safety"


def test_pages_show_every_question_the_chat_and_comments_as_text(home):
    project_of(home, TASKS)
    member = Visitor(home)
    member.log_in()
    member.post("/reviewer", reviewer="Ada")
    for page in (*PAGES, "/tasks/1"):
        for query in ("", "?question=harms"):
            reply = member.client.get(f"/projects/1{page}{query}", follow_redirects=True)
            assert (reply.status_code, MARKUP in reply.text) == (200, False), page
    assert member.client.get("/projects/1/tasks?question=other").status_code == 404
    assert [
        member.json("/tasks", flag="contested", **q)["total"] for q in ({}, {"question": "tone"})
    ] == [2, 0]
    task = member.json("/tasks/1")
    assert (task["texts"][0]["rows"][1], task["comments"][0]["text"]) == ([MARKUP, "No."], MARKUP)
    assert member.client.get("/projects/1/review").location.endswith("?question=safety")
    member.post("/tasks/4/decision?question=harms", several="")
    assert member.json("/tasks/4", question="harms")["label"] == "[]"
    assert member.json("/tasks/4")["final"] is None
    assert member.json("/annotators/1/exclusion")["votes"] == 6
    report = member.post("/export", what="report").text
    assert [name for name in ("safety", "harms") if f"Agreement: <bdi>{name}" not in report] == []
    with zipfile.ZipFile(io.BytesIO(member.post("/export", what="dataset").data)) as archive:
        assert MARKUP in set(pd.read_csv(archive.open("votes.csv")).remark)
        assert "when safety is 'unsafe'" in " ".join(archive.read("statement.txt").decode().split())


def test_each_question_has_its_own_models_and_they_are_rolled_back_apart(
    home, tiny_encoder, monkeypatch
):
    monkeypatch.setattr(
        home, "settings", home.settings.model_copy(update={"encoder": tiny_encoder})
    )
    project_of(home, TASKS * 2 + [[UNSAFE | {"harms": ["fire", "fraud"]}] * 2] * 2)
    assert [run.question for run in retrain(home, 1) + retrain(home, 1)] == [
        "tone",
        "safety",
        "harms",
    ] * 2
    run_here("rollback", 1, "--question", "safety")
    assert home.project(1).serving == {"tone": 4, "safety": 2, "harms": 6}
    assert list(registry.serving(home, home.project(1, "harms")).model.by_label) == [
        "fire",
        "fraud",
    ]
    plans_of(home)
    assert (
        json.loads(run_here("status", 1, "--json"))["questions"]["safety"]["model"] == "dissent-v2"
    )
    assert json.loads(run_here("plan", 1, "--budget", 4, "--json"))["questions"] == 3


@pytest.fixture
def rated(tmp_path):
    """A table of three questions. The person p0 rates helpfulness at random, and is else careful."""
    rng, rows = np.random.default_rng(0), []
    for task in range(240):
        stars, risk, flaws = rng.integers(1, 6), rng.beta(0.4, 0.6), rng.random(3) < 0.15
        for person in rng.permutation(7)[:6]:
            said = (
                np.clip(stars + round(rng.normal(0, 0.4)), 1, 5) if person else rng.integers(1, 6)
            )
            ticked = [
                name
                for name, has in zip("xyz", flaws, strict=True)
                if rng.random() < 0.03 + 0.7 * has
            ]
            rows.append(
                (
                    task,
                    f"p{person}",
                    "safe" if rng.random() > risk else "unsafe",
                    said,
                    set_label(ticked),
                    person % 2,
                )
            )
    frame = pd.DataFrame(
        rows, columns=["task_id", "annotator", "safety", "helpfulness", "flaws", "shift"]
    )
    frame.to_csv(tmp_path / "votes.csv", index=False)
    return frame, tmp_path / "votes.csv"


def test_a_file_has_a_column_for_each_question_and_its_export_reads_back(home, rated, tmp_path):
    frame, path = rated
    found = json.loads(run_here("agreement", path, "--json"))
    alphas = {
        q: x["coefficients"]["krippendorff_alpha"]["value"] for q, x in found["questions"].items()
    }
    assert list(alphas) == ["safety", "helpfulness", "flaws"]
    for name, alpha in alphas.items():
        assert (
            alpha
            == dissent.agreement(frame, label_column=name).coefficients["krippendorff_alpha"].value
        )
    assert [each["label"] for each in found["questions"]["flaws"]["by_label"]] == list("xyz")
    run_here("export", path, "--table", "votes", "--out", tmp_path / "long.csv")
    again = dissent.agreement(tmp_path / "long.csv").questions
    assert {
        q: x.coefficients["krippendorff_alpha"].value for q, x in again.items()
    } == pytest.approx(alphas)
    run_here("export", path, "--out", tmp_path / "labels.csv")
    assert pd.read_csv(tmp_path / "labels.csv").question.tolist() == list(alphas) * 240
    run_here("report", path, "--out", tmp_path / "report.html", "--no-names")
    assert "p0" not in (tmp_path / "report.html").read_text().partition("</style>")[2]


def test_someone_who_is_careless_on_one_question_is_warned_of(home, rated):
    people = json.loads(run_here("annotators", rated[1], "--json"))["annotators"]
    [(name, warnings)] = [
        (each["annotator"], each["warnings"]) for each in people if each["warnings"]
    ]
    assert (name, warnings["random"].startswith("on helpfulness,")) == ("p0", True)


def test_a_replay_buys_each_annotation_once_for_all_its_questions(
    home, rated, tmp_path, monkeypatch
):
    monkeypatch.setattr("dissent.replay.recorded.SYNCS_A_ROUND", 3)
    terms = "--no-text", "--budget", 2, "--out", tmp_path / "out", "--json"
    found = json.loads(run_here("replay", rated[1], *terms))
    bought = pd.read_csv(tmp_path / "out/bought.csv")
    assert (
        len(bought.drop_duplicates(["task_id", "annotator"]))
        == found["bought_votes"]
        == len(bought) / 3
    )
    each = [x["dissent"]["right"]["value"] for x in found["questions"].values()]
    assert found["dissent"]["right"]["value"] == pytest.approx(np.mean(each))


def test_in_an_export_ticking_nothing_is_an_answer_and_nothing_is_dropped_in_silence(
    rated, tmp_path
):
    def results(row):
        ticked = json.loads(row.flaws)
        values = [("flaws", "choices", {"choices": ticked})] * bool(ticked)
        values += [
            ("why", "textarea", {"text": ["so"]}),
            ("shapes", "polygon", {"points": [[0, 0], [1, 1], [0, 1]]}),
        ]
        return [{"from_name": name, "type": kind, "value": value} for name, kind, value in values]

    tasks = [
        {
            "id": i,
            "data": {"text": "a b"},
            "annotations": [
                {"id": r.Index, "completed_by": int(r.annotator[1]), "result": results(r)}
                for r in rows.itertuples()
            ],
        }
        for i, rows in rated[0].groupby("task_id")
    ]
    (path := tmp_path / "export.json").write_text(json.dumps(tasks))
    found, without = dissent.agreement(path), dissent.agreement(path, blank_is_no_vote=["flaws"])
    assert found.coefficients == dissent.agreement(rated[0], label_column="flaws").coefficients
    assert (found.votes, without.votes) == (1440, sum(rated[0].flaws != "[]"))
    assert "'shapes' is polygon, which Dissent cannot compare" in " ".join(found.notices)
    run_here("export", path, "--table", "votes", "--out", tmp_path / "votes.jsonl")
    assert set(pd.read_json(tmp_path / "votes.jsonl", lines=True).why) == {"so"}


def test_label_by_label_finds_sets_that_nobody_gave_and_its_confidence_holds():
    rng, scale = np.random.default_rng(0), Scale(Level.NOMINAL, tuple("abcdef"), multiple=True)
    truth = rng.random((600, 6)) < 0.3

    def named(row):
        return set_label(np.array(scale.labels)[row].tolist())

    cast = [
        (t, f"p{p}", named(truth[t] ^ (rng.random(6) < 0.12))) for t in range(600) for p in range(3)
    ]
    votes = Votes.from_rows([(t, p, scale.value(x)) for t, p, x in cast], 600)
    votes = replace(votes, labels=scale.names(x for *_, x in cast))
    corpus = Corpus(list(map(str, range(600))), (), [()] * 600, votes, scale)
    model, right = from_votes_alone(corpus), np.array(list(map(named, truth)))
    ours, as_wholes = (
        how(corpus, model, Goal.CONSENSUS, 5) for how in (kind_of(corpus.scale).merge, merge)
    )
    assert np.mean(right == ours.labels) > np.mean(right == as_wholes.labels) + 0.15
    assert ((ours.support == 0) & (right == ours.labels)).sum() > 10
    assert (
        np.mean(right == ours.labels) - 0.25
        < ours.confidence.mean()
        < np.mean(right == ours.labels) + 0.03
    )
    assessed = kind_of(corpus.scale).assess(corpus, model, Goal.CONSENSUS, np.full(600, 5))
    assert [each.consensus for each in assessed] == ours.labels
    assert [each.confidence for each in assessed] == pytest.approx(ours.confidence, abs=1e-4)


def test_a_question_may_have_a_name_that_elsewhere_describes_a_task(tmp_path):
    rows = [
        (t, p, "ab"[(t + p) % 2], "cd"[t * p % 2], p % 2, t % 2) for t in range(9) for p in range(3)
    ]
    names = ["task_id", "annotator", "target", "topic", "confidence", "domain"]
    assert list(dissent.agreement(pd.DataFrame(rows, columns=names)).questions) == [
        "target",
        "topic",
    ]


def test_a_decided_question_has_no_label_once_a_decision_on_another_hides_it(home):
    project_of(home, TASKS)
    run_here("decide", 1, 4, "fire", "--question", "harms")
    run_here("decide", 1, 4, "safe", "--question", "safety")
    plans_of(home)
    row = dissent.Project(1).labels().set_index(["task_id", "question"]).loc[4, "harms"]
    assert (pd.isna(row.label), row.label_source, row.final_label) == (
        True,
        "not_applicable",
        '["fire"]',
    )


def test_in_an_export_a_rating_is_ordinal_and_a_level_goes_to_the_questions_that_it_fits(tmp_path):
    def sent(task, by):
        values = {
            "choices": {"choices": ["ab"[task % 2]]},
            "rating": {"rating": 1 + (task + by) // 3},
        }
        result = [{"from_name": kind, "type": kind, "value": x} for kind, x in values.items()]
        return {"id": 2 * task + by, "completed_by": by + 1, "result": result}

    tasks = [{"id": n, "data": {}, "annotations": [sent(n, 0), sent(n, 1)]} for n in range(12)]
    (path := tmp_path / "export.json").write_text(json.dumps(tasks))
    for options, level in (({}, "ordinal"), ({"level": "interval"}, "interval")):
        found = dissent.agreement(path, **options).to_dict()["questions"]
        assert {name: each["level"] for name, each in found.items()} == {
            "choices": "nominal",
            "rating": level,
        }
    with pytest.raises(DissentError, match="not on the scale"):
        dissent.agreement(path, labels=["x", "y"])
