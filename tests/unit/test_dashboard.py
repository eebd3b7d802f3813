"""The dashboard and the report, on a store without a Label Studio."""

import csv
import html
import io
import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from urllib.parse import parse_qsl

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dissent.choices import Level
from dissent.coefficients.details import coincidences
from dissent.domain.corpus import Corpus
from dissent.domain.scale import Scale
from dissent.errors import DissentError
from dissent.planning.flags import Flag, Reason
from dissent.planning.options import Options
from dissent.reports.views.summary import stored_summaries
from dissent.settings import load_settings
from dissent.store.home import Home
from dissent.store.tables import JOBS
from dissent.training.profiles import current_findings, refit_profiles
from dissent.training.projects import encode_tasks, retrain
from tests.support import stored
from tests.support.programs import ROOT, run_here, wait_for
from tests.support.simulated import crowd, votes_of
from tests.support.visitor import PAGES, Visitor

MARKUP = '"><img src=x onerror=alert(1)><script>alert(1)</script>{{7*7}}'
SCALE = Scale(Level.NOMINAL, ("no", "yes"))
TABLE = [
    ["no", "yes", None, None, None, None],
    ["no", "no", "no", None, None, None],
    ["no", "yes", "no", "yes", "yes", None],
    [None] * 6,
    ["yes"] * 6,
]


def corpus_of(table, scale=SCALE, texts=None):
    texts = texts or [f"text {n}" for n in range(len(table))]
    ids = list(map(str, range(len(table))))
    return Corpus(ids, ("text",), [(text,) for text in texts], votes_of(table, scale), scale)


@pytest.fixture
def home(any_home):
    return any_home


@pytest.fixture
def visit(home):
    def on(corpus, title="Simulated"):
        stored.as_if_synced(home, corpus, title)
        visitor = Visitor(home)
        visitor.log_in()
        return visitor

    return on


def every_route(app):
    for rule in app.url_map.iter_rules():
        if not rule.endpoint.startswith(("protocol.", "personal.", "static", "login.login")):
            for method in rule.methods - {"HEAD"}:
                yield method, re.sub(r"<[^>]+>", "1", rule.rule)


def test_no_route_answers_without_the_login_and_no_change_without_its_token(visit, home):
    member, stranger = visit(corpus_of(TABLE), "A secret title"), Visitor(home)
    routes = list(every_route(member.app))
    assert len(routes) > 50
    for method, path in routes:
        reply = stranger.client.open(path, method=method, data={"csrf_token": stranger.token()})
        assert reply.status_code == 401 or reply.location.startswith("/login"), path
        assert "secret title" not in reply.text
        for form in ({}, {"csrf_token": stranger.token()}) if method == "POST" else ():
            cause = "Bearer TOKEN" if path.startswith("/api") else "CSRF token"
            assert cause in member.client.post(path, data=form).text, path


def test_the_password_is_private_and_a_reset_or_logout_ends_sessions(visit, home):
    member = visit(corpus_of(TABLE))
    assert (home.settings.home / "dashboard.password").stat().st_mode & 0o077 == 0
    bearer = {"Authorization": f"Bearer {run_here('password').strip()}"}
    program = member.app.test_client()
    assert program.get("/api/projects", headers=bearer).json["projects"][0]["id"] == 1
    assert program.post("/projects/1/retrain", headers=bearer).status_code == 401

    name = member.app.config["SESSION_COOKIE_NAME"]
    copied = member.client.get_cookie(name).value
    member.client.post("/logout", data={"csrf_token": member.token()})
    member.client.set_cookie(name, copied)
    assert member.client.get("/api/projects").status_code == 401
    for wanted, reached in (("//example.com", "/"), ("/projects/1/model", "/projects/1/model")):
        assert member.log_in(path=f"/login?next={wanted}").location == reached
    run_here("password", "--reset")
    assert member.client.get("/api/projects").status_code == 401
    assert program.get("/api/projects", headers=bearer).status_code == 401


def test_guessing_is_cut_off(home):
    visitor = Visitor(home)
    assert [visitor.log_in("wröng").status_code for _ in range(11)] == [401] * 10 + [429]
    assert visitor.log_in().status_code == 429


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def is_inert(self):
        scripts = [a.get("src") for tag, a in self.found if tag in ("script", "img")]
        handlers = [name for _, a in self.found for name in a if name.startswith("on")]
        return set(scripts) <= {"/static/live.js", "/static/keys.js"} and not handlers


def test_markup_in_texts_labels_names_and_reasons_stays_text(visit, home, tmp_path):
    scale = Scale(Level.NOMINAL, (MARKUP, "yes"))
    table = [[cell and cell.replace("no", MARKUP) for cell in row] for row in TABLE]
    corpus = corpus_of(table, scale, [f"{MARKUP} \0 \ud83d"] * 5)
    names = tuple(f"{MARKUP}{n}" for n in range(6))
    member = visit(replace(corpus, votes=replace(corpus.votes, annotators=names)), MARKUP)
    tasks, reasons = (
        stored.tasks_of(home).tasks,
        {"0": {"dissent_why": f"because {MARKUP}", MARKUP: MARKUP}},
    )
    tasks.write({i: replace(task, comments=reasons) for i, task in tasks.read().items()})
    people = io.StringIO()
    csv.writer(people).writerows([["id", MARKUP], *([n, MARKUP] for n in range(6))])
    pages = [
        member.post("/rounds", name=MARKUP).text,
        member.post("/tasks/0/decision", label=MARKUP, note=MARKUP, reviewer=MARKUP).text,
        member.post("/profiles", file=(io.BytesIO(people.getvalue().encode()), "p.csv")).text,
        member.post("/settings", budget=MARKUP).text,
        member.client.get("/projects/1/tasks", query_string={"q": MARKUP}).text,
        member.client.get("/").text,
        *(member.client.get(f"/projects/1{page}").text for page in PAGES),
    ]
    run_here("report", 1, "--out", tmp_path / "report.html")
    for page in map(Tags, [*pages, (tmp_path / "report.html").read_text()]):
        assert (page.is_inert(), MARKUP in page.text) == (True, True)
    assert f"because {MARKUP}" in Tags(member.client.get("/projects/1/tasks/0").text).text


def test_tasks_are_ranked_searched_and_filtered(visit):
    texts = ["100% Straße", "1000 strasse", "a_b", "ab", "Café"]
    member = visit(corpus_of(TABLE, texts=texts))

    def found(**query):
        return [task["task_id"] for task in member.json("/tasks", **query)["tasks"]]

    assert found(order="observed") == [0, 2, 1, 4, 3]
    assert (found(q="STRASSE", order="observed"), found(q="100%"), found(q="a_")) == (
        [0, 1],
        [0],
        [2],
    )
    assert (found(q="cafe\u0301"), found(q="#3"), found(q="' OR 1=1 --")) == ([4], [3], [])
    assert (found(flag="contested"), found(flag="none"), found(page=2)) == ([2], [3], [])
    assert (found(q="CAFE"), found(q="rasse"), found(q='"1000 strasse"')) == ([4], [], [1])
    assert (found(q='"strasse 1000"'), found()[-1]) == ([], 3)
    assert "'none'" in member.json("/tasks", flag="purple")["error"]
    assert member.client.get("/api/projects/1/tasks/99").status_code == 404
    assert member.client.get("/projects/9999999999").status_code == 404
    task = member.json("/tasks/2")
    assert (task["observed"], task["predicted"]) == (pytest.approx(0.4), None)
    assert task["split"] == [{"label": "no", "votes": 2}, {"label": "yes", "votes": 3}]
    assert member.json("/tasks/3")["expected"] is None


def test_a_manager_asks_for_a_vote_or_accepts_within_the_limits(visit, home):
    member = visit(corpus_of(TABLE))

    def planned(task_id):
        plan = next(p for p in stored.replan(home).tasks if p.task.id == task_id)
        return plan.decision.reason, plan.overlap, plan.is_labeled

    assert (planned(0), planned(1)) == ((Reason.TIED, 3, False), (Reason.CLEAR, 1, True))
    member.post("/tasks/0/decision", ruling="accept", consensus="no", reviewer="Ada")
    for _ in range(2):
        member.post("/tasks/1", ruling="more")
    assert (planned(0), planned(1)) == ((Reason.DECIDED, 1, True), (Reason.ASKED, 4, False))
    member.post("/decisions/undo", task="0:1")
    member.post("/tasks/1", ruling="undo")
    assert (planned(0)[0], planned(1)[0]) == (Reason.TIED, Reason.CLEAR)

    for task, cause in (
        (2, "the most for a task"),
        (3, "no vote yet"),
        (4, "Everyone on the roster has seen"),
    ):
        assert cause in member.json(f"/tasks/{task}")["obstacles"]["more"]
        assert 'role="alert"' in member.post(f"/tasks/{task}", ruling="more").text
        assert member.json(f"/tasks/{task}")["decision"] is None
    member.post("/settings", budget="1")
    home.update_project(1, tally=replace(home.project(1).tally, in_hand=1))
    assert "People are working on the budget" in member.post("/tasks/1", ruling="more").text
    member.post("/settings", budget="0")
    assert "budget is spent" in member.post("/tasks/1", ruling="more").text
    stored.replan(home)
    assert member.json()["next_steps"][0]["action"] == "Raise the budget"


def test_settings_are_saved_whole_or_not_at_all(visit, home):
    member = visit(corpus_of(TABLE))
    member.post("/settings", budget="70", goal="shares", advise_only="True", retrain_schedule="1d")
    saved = Options(budget=70, goal="shares", advise_only=True, retrain_schedule="1d")
    for form, cause in (
        ({"budget": "-1"}, "Budget"),
        ({"budget": "5", "min_votes": "4", "max_votes": "3"}, "Most votes for a task"),
        ({"budget": "5", "retrain_schedule": "often"}, "not a schedule"),
    ):
        reply = member.post("/settings", **form)
        assert (reply.status_code, f'value="{form["budget"]}"' in reply.text) == (422, True)
        assert cause in re.search(r"Nothing was saved.*", reply.text)[0]
        assert home.project(1).options == saved
    member.post("/settings", budget="")
    assert home.project(1).options == replace(saved, budget=None)


def test_an_older_tab_saves_only_what_was_changed_in_it(visit, home):
    member = visit(corpus_of(TABLE))
    page = member.client.get("/projects/1/settings").text
    shown = html.unescape(re.search(r'name="shown" value="([^"]*)"', page)[1])
    member.post("/settings", advise_only="True")
    form = dict(parse_qsl(shown, keep_blank_values=True))
    assert form["advise_only"] == "False"
    assert "changed no field" in member.post("/settings", **form, shown=shown).text
    member.post("/settings", **form | {"budget": "9"}, shown=shown)
    assert home.project(1).options == Options(budget=9, advise_only=True)


def test_saving_says_what_is_true_after_a_restart_and_in_an_outage(visit, home):
    member = visit(corpus_of(TABLE))
    said = Visitor(home).post("/settings", budget="9").text
    assert ("You were logged out, so nothing was changed" in said, "Bearer" in said) == (
        True,
        False,
    )
    assert "in a few seconds" in member.post("/settings", budget="8").text
    with home.database.begin() as db:
        db.update(JOBS, {"error": "Cannot reach Label Studio."}, project_id=1)
    assert "Syncing fails just now" in member.post("/settings", budget="7").text


def test_the_roster_is_changed_on_the_annotators_page(visit, home):
    member = visit(corpus_of(TABLE))
    for person in (2, 3, 4, 5):
        member.post("/roster", person=str(person), change="pause")
    people = member.json("/annotators")["roster"]["people"]
    assert [p["id"] for p in people if p["on_roster"]] == [0, 1]
    tied = next(plan for plan in stored.replan(home).tasks if plan.task.id == 0)
    assert (tied.decision.flag, tied.is_labeled) == (Flag.CONTESTED, True)
    assert "must sign up first" in member.post("/roster", person=MARKUP, change="add").text


def test_the_saving_counts_from_connecting_and_replay_gives_the_same(visit, home, tmp_path):
    member = visit(corpus_of([*TABLE, *[["no", "no", None, None, None, None]] * 10]))
    home.update_project(1, undo=replace(home.project(1).undo, connected_at=1.5))
    assert "Name the one that you would have used" in member.client.get("/projects/1").text
    member.post("/settings", usual_overlap="5", price="0.25")
    found = member.json()["savings"]
    assert (found["tasks"], found["votes"], found["usual_votes"]) == (12, 31, 60)
    assert (found["saved"], found["money"], found["overlap"]) == (29, 7.25, 5)
    assert found["quality"]["low"] <= found["quality"]["value"] <= found["quality"]["high"]
    assert "worth 7.25" in member.client.get("/projects/1").text
    terms = "--cold-start", "--no-text", "--json", "--out", tmp_path / "out"
    assert json.loads(run_here("replay", 1, *terms))["live_saving"] == found
    assert "It must be a number" in member.post("/settings", price="1,5").text


def test_the_pages_the_api_and_the_export_have_one_consensus(visit, tmp_path):
    member = visit(corpus_of(TABLE))
    run_here("export", 1, "--out", tmp_path / "labels.jsonl")
    for line in (tmp_path / "labels.jsonl").read_text().splitlines():
        row = json.loads(line)
        shown = next(
            t for t in member.json("/tasks")["tasks"] if str(t["task_id"]) == row["task_id"]
        )
        assert (shown["consensus"], shown["confidence"]) == (row["consensus"], row["confidence"])


def test_small_groups_stay_hidden(visit, home):
    member = visit(corpus_of(TABLE))
    rows = b"email,faith\np0,common\np1,common\np2,common\np3,rarefaith\n"
    assert "Stored 4 profiles" in member.post("/profiles", file=(io.BytesIO(rows), "p.csv")).text
    [faith] = member.json("/annotators")["pool"]
    assert (faith["groups"][0]["people"], faith["hidden"], faith["unknown"]) == (3, 1, 2)
    for page in PAGES:
        for prefix in ("", "/api"):
            assert "rarefaith" not in member.client.get(f"{prefix}/projects/1{page}").text
    member.post("/profiles/forget", person="p0")
    assert stored_summaries(home, home.project(1)) == {}
    assert member.json("/annotators")["pool"][0]["groups"] == []
    assert "row 2" in member.post("/profiles", file=(io.BytesIO(b"email,a\nx,1\n"), "p.csv")).text


@given(st.integers(0, 1000), st.integers(2, 5))
def test_label_confusion_equals_a_count_over_pairs_of_votes(seed, labels):
    votes = crowd(np.random.default_rng(seed), 30, 6, (1, 5), labels)
    names, shares = coincidences(votes, Scale(Level.NOMINAL, tuple("abcde")), 10)
    met = np.zeros((5, 5))
    for task in range(30):
        cast = votes.value[votes.task == task].astype(int)
        for place, one in enumerate(cast):
            for other in np.delete(cast, place):
                met[one, other] += 1 / (len(cast) - 1)
    shown = ["abcde".index(name) for name in names]
    assert shares == pytest.approx(met[np.ix_(shown, shown)] / met.sum(axis=1)[shown, None])


def test_the_model_page_charts_a_model_and_rolls_back(
    visit, home, sample, tiny_encoder, monkeypatch
):
    monkeypatch.setenv("DISSENT_ENCODER", tiny_encoder)
    member, trainer = visit(sample.corpus), Home(load_settings())
    assert member.json()["model"]["trust"]["level"] == "none"
    for _ in range(2):
        retrain(trainer, 1)
    encode_tasks(trainer, 1, lambda *_: None, float("inf"))
    stored.replan(home)
    found = member.json("/model")
    low, *_, high = found["calibration"]["bins"]
    assert low["observed"]["value"] < high["observed"]["value"]
    assert sum(found["histogram"]["predicted"]) == len(found["simulation"]["tasks"]) == 360
    assert member.client.get("/projects/1/model").text.count('<svg class="chart"') == 4
    rows = "id,camp\n" + "".join(f"{n},{'low' if n < 4 else 'high'}\n" for n in range(7))
    member.post("/profiles", file=(io.BytesIO(rows.encode()), "p.csv"))
    refit_profiles(trainer, 1)
    [camp], [tested] = member.json("/annotators")["pool"], current_findings(trainer, 1)
    assert (len(camp["groups"]), camp["used"]) == (2, tested.used)
    assert member.json("/model")["simulation"]["attributes"] == ["camp"] * tested.used
    assert "Version 1 is serving" in member.post("/rollback", version="1").text
    assert "has no model v9" in member.post("/rollback", version="9").text
    member.post("/retrain")
    assert home.project(1).training_asked


def test_a_large_project_gets_its_figures_from_another_process(visit, monkeypatch):
    monkeypatch.setattr("dissent.jobs.dashboard.SMALL", 0)
    member = visit(corpus_of(TABLE))
    first = member.json()
    assert (first["figures"]["stale"], first["headline"], first["progress"]["votes"]) == (
        True,
        None,
        16,
    )
    assert all(member.client.get(f"/projects/1{page}").status_code == 200 for page in PAGES)
    assert wait_for(lambda: member.json()["headline"])["krippendorff_alpha"]["tasks"] == 4


def test_a_report_on_a_file_is_one_page_that_needs_nothing(tmp_path):
    votes = tmp_path / "votes.csv"
    with votes.open("w", newline="") as file:
        cells = [(t, a, x) for t, row in enumerate(TABLE) for a, x in enumerate(row) if x]
        rows = [(f"{MARKUP}{t}", a, x) for t, a, x in cells]
        csv.writer(file).writerows([("task_id", "annotator", "label"), *rows])
    run_here("report", votes, "--out", tmp_path / "r.html")
    page = Tags((tmp_path / "r.html").read_text())
    alpha = re.search(r"Krippendorff's alpha +(0\S+)", run_here("agreement", votes))[1]
    assert page.is_inert()
    assert f"{float(alpha):.2f}" in page.text
    assert "svg" in dict(page.found)
    links = [a[key] for _, a in page.found for key in ("href", "src") if key in a]
    assert [link for link in links if not link.startswith(("#", "data:"))] == []
    with pytest.raises(DissentError, match=r"ends in \.html"):
        run_here("report", votes, "--out", votes)


@pytest.mark.parametrize(
    ("answer", "shown"),
    [(lambda x: [[0, 5, x]], 30), (lambda x: [x, "kind0"], 200)],
    ids=["spans", "ticks"],
)
def test_a_table_of_labels_says_when_it_leaves_some_out(tmp_path, answer, shown):
    votes, page = tmp_path / "votes.jsonl", tmp_path / "r.html"
    rows = (
        {"task_id": task, "annotator": who, "label": answer(f"kind{task // 2}")}
        for task in range(2 * (shown + 3))
        for who in "ab"
    )
    votes.write_text("\n".join(map(json.dumps, rows)))
    said = f"These are the {shown} most used of {shown + 3} labels."
    assert said in run_here("agreement", votes)
    run_here("report", votes, "--out", page)
    assert said in Tags(page.read_text()).text


def test_every_api_route_and_its_keys_are_in_the_manual(visit):
    member, manual = visit(corpus_of(TABLE)), (ROOT / "docs/api.md").read_text()
    for page in PAGES:
        assert (
            f"`/api/projects/ID{page.replace('tasks/0', 'tasks/TASK').replace('/0', '/USER')}`"
            in manual
        )
        assert [key for key in member.json(page) if f"`{key}`" not in manual] == []
