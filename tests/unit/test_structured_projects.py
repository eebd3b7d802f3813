"""Merging, reviewing and exporting spans, boxes, rankings and text. All votes are simulated."""

import html
import json
import random
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest

import dissent
from dissent.answers.annotations import read_answers
from dissent.answers.kinds import kind_of
from dissent.choices import Goal, Structure
from dissent.demo.entities import entities_sample
from dissent.errors import DissentError
from dissent.files.dataset import read_dataset
from dissent.files.formats import from_frame
from dissent.files.options import Need, ReadOptions
from dissent.label_config.form import read_form
from dissent.planning.options import Options
from dissent.reports.annotators import qualities
from dissent.reports.source import from_file
from dissent.store.people import save_users
from dissent.store.records import User
from dissent.studio.tasks import StudioTask
from dissent.sync.reading import as_stored
from dissent.training import fast
from dissent.training.cards import Adaptive
from dissent.training.embeddings import Embedder
from dissent.training.model_folder import load_trained, save_trained
from dissent.vote_model.project_model import ProjectModel, from_votes_alone
from tests.support import stored
from tests.support.accounts import boxes, spans
from tests.support.programs import run_here
from tests.support.visitor import PAGES
from tests.unit.test_review import logged_in

TEXT = "Dr Ada Lee met Bo in <b>Rome</b>."
LABELS = '<Label value="PER"/><Label value="LOC"/>'
TONE = '<Choices name="tone" toName="text" perRegion="true"><Choice value="warm"/><Choice value="cold"/></Choices>'


def answered(tag, to="text", **value):
    return [{"from_name": "q", "to_name": to, "type": tag, "value": value}]


def in_html(end, text):
    where = {"start": "/text()[1]", "end": "/text()[1]", "startOffset": 3, "endOffset": end}
    return answered(
        "hypertextlabels",
        **where,
        globalOffsets={"start": 3, "end": end},
        text=text,
        hypertextlabels=["PER"],
    )


def in_series(end):
    return answered(
        "timeserieslabels",
        start="2026-01-02 10:00",
        end=end,
        instant=False,
        timeserieslabels=["PER"],
    )


def rectangle(x):
    box = {"x": x, "y": 10, "width": 20, "height": 20, "rotation": 0}
    about = {"id": "a", "to_name": "image", "original_width": 400, "original_height": 300}
    named = about | {"from_name": "name", "type": "labels", "value": box | {"labels": ["PER"]}}
    return [about | {"from_name": "q", "type": "rectangle", "value": box}, named]


# Each has a config, a task, an answer that two people give, and a third person's.
KINDS = {
    "spans": (
        f'<Text name="text" value="$text"/><Labels name="entities" toName="text">{LABELS}</Labels>{TONE}',
        {"text": TEXT},
        spans(TEXT, ("Ada Lee", "PER", {"tone": "warm"}), ("Rome", "LOC")),
        spans(TEXT, ("Dr Ada Lee ", "PER", {"tone": "cold"})),
    ),
    "html": (
        f'<HyperText name="text" value="$text"/><HyperTextLabels name="q" toName="text">{LABELS}</HyperTextLabels>',
        {"text": TEXT},
        in_html(10, "Ada Lee"),
        in_html(6, "Ada"),
    ),
    "paragraphs": (
        f'<Paragraphs name="text" value="$text"/><ParagraphLabels name="q" toName="text">{LABELS}</ParagraphLabels>',
        {"text": [{"author": "A", "text": "Hi"}, {"author": "B", "text": TEXT}]},
        answered(
            "paragraphlabels",
            start="1",
            end="1",
            startOffset=3,
            endOffset=10,
            text="Ada Lee",
            paragraphlabels=["PER"],
        ),
        [],
    ),
    "audio": (
        f'<Audio name="text" value="$audio"/><Labels name="q" toName="text">{LABELS}</Labels>',
        {"audio": "/data/a.wav"},
        answered("labels", start=1.5, end=3, channel=0, labels=["PER"]),
        answered("labels", start=1.25, end=3.5, channel=0, labels=["LOC"]),
    ),
    "series": (
        f'<TimeSeries name="text" value="$csv" valueType="url"/><TimeSeriesLabels name="q" toName="text">{LABELS}</TimeSeriesLabels>',
        {"csv": "/data/a.csv"},
        in_series("2026-01-02 11:00"),
        in_series("2026-01-02 15:00"),
    ),
    "boxes": (
        f'<Image name="image" value="$image"/><RectangleLabels name="objects" toName="image">{LABELS}</RectangleLabels>',
        {"image": "/data/a.png"},
        boxes((10, 20, 30, 40, "PER"), (60, 60, 10, 10, "LOC")),
        boxes((12, 22, 30, 40, "PER")),
    ),
    "rectangle": (
        f'<Image name="image" value="$image"/><Labels name="name" toName="image">{LABELS}</Labels><Rectangle name="q" toName="image"/>',
        {"image": "/data/a.png"},
        rectangle(10),
        rectangle(20),
    ),
    "order": (
        '<List name="text" value="$items"/><Ranker name="q" toName="text"/>',
        {"items": [{"id": x, "title": f"{x} {TEXT}"} for x in "xyz"]},
        answered("ranker", ranker={"q": ["z", "x", "y"]}),
        answered("ranker", ranker={"q": ["x", "z", "y"]}),
    ),
    "text": (
        '<Text name="text" value="$text"/><TextArea name="q" toName="text"/>',
        {"text": "Copy it."},
        answered("textarea", text=[TEXT]),
        answered("textarea", text=["dr Eda Lee met in <b>Rome</b>"]),
    ),
}


def annotations(results):
    at = "2026-03-02T09:00:00Z"
    return [
        {
            "id": n,
            "completed_by": n,
            "result": x,
            "was_cancelled": False,
            "ground_truth": False,
            "updated_at": at,
            "created_at": at,
        }
        for n, x in enumerate(results)
    ]


def project_of(home, kind):
    """Store four tasks of a kind, each with three votes, and return the form."""
    config, data, usual, other = KINDS[kind]
    form, cast = read_form(f"<View>{config}</View>"), annotations([usual, usual, other])
    stored.add_project(home, 1, form.questions[0], form=form)
    save_users(home, [User(n, f"{name}@example.com") for n, name in enumerate("abc")])
    for i in range(4):
        read = as_stored(StudioTask(i, data, "", 3, True, cast), "REQUEUE_FOR_OTHERS", form)
        stored.tasks_of(home).replace([i], {i: read.task}, read.votes, watched=False)
        stored.tasks_of(home).replace_details([i], {i: read.own_data}, {})
    stored.replan(home)
    return form


def label_of(result, form):
    return read_answers(annotations([result]), form.questions[0], {}).votes[0].label


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_merged_shown_decided_and_exported_as_it_came(home, tmp_path, kind):
    form, ada, (_, data, usual, other) = project_of(home, kind), logged_in(home, "Ada"), KINDS[kind]
    for path in (page for page in PAGES if "words" not in page):
        page = ada.client.get(f"/projects/1{path}")
        assert (page.status_code, "<b>Rome" in page.text, "nan" in page.text.split()) == (
            200,
            False,
            False,
        ), path
    assert ada.json("/tasks/0")["consensus"] == label_of(usual, form)

    page = ada.client.get("/projects/1/tasks/1").text
    theirs = re.findall(r'<button class="second" name="label" value="([^"]*)"', page)
    ada.post(
        "/tasks/1/decision", label=unescape(theirs[2]), parts=form.questions[0].scale.structure
    )
    run_here("export", 1, "--format", "label-studio", "--out", tmp_path / "tasks.json")
    tasks = json.loads((tmp_path / "tasks.json").read_text())
    assert [task["data"] for task in tasks] == [data] * 4
    for task, given in zip(tasks, (usual, other), strict=False):
        said, meant = task["annotations"][0]["result"], given
        assert [(x["from_name"], x["to_name"], x["type"]) for x in said] == [
            (x["from_name"], x["to_name"], x["type"]) for x in meant
        ]
        assert label_of(said, form) == label_of(given, form)
    assert [x["value"] for x in tasks[0]["annotations"][0]["result"]] == [x["value"] for x in usual]

    run_here("export", 1, "--out", tmp_path / "all.zip")
    run_here("report", 1, "--no-texts", "--out", tmp_path / "report.html")
    assert "Ada Lee" not in (tmp_path / "report.html").read_text()
    (tmp_path / "export.json").write_text(
        json.dumps(
            [
                {"id": i, "data": data, "annotations": annotations([usual, usual, other])}
                for i in range(4)
            ]
        )
    )
    assert (
        dissent.agreement(tmp_path / "export.json").coefficients
        == dissent.agreement(dissent.Project(1)).coefficients
    )


def test_a_reviewer_keeps_single_regions_and_those_reach_conll(home, tmp_path):
    project_of(home, "spans")
    ada = logged_in(home, "Ada")
    first, _ = ada.json("/tasks/0")["picture"]["clusters"]
    assert [each["people"] for each in first["versions"]] == [[0, 1], [2]]
    ada.post(
        "/tasks/0/decision", parts="spans", part=[first["versions"][1]["value"], ""], known="true"
    )
    ada.post("/tasks/1/decision", parts="spans", part=["", ""])
    ada.post("/tasks/2/decision", ruling="dropped")
    assert (
        "is not on the scale"
        in ada.post("/tasks/3/decision", parts="spans", part='{"start": 1}').text
    )
    run_here("export", 1, "--out", tmp_path / "out.conll")
    blocks = [
        [row.split("\t") for row in x.splitlines()]
        for x in (tmp_path / "out.conll").read_text().split("\n\n")
    ]
    assert [[row for row in block if row[1] != "O"] for block in blocks] == [
        [["Dr", "B-PER"], ["Ada", "I-PER"], ["Lee", "I-PER"]],
        [],
        [["Ada", "B-PER"], ["Lee", "I-PER"], ["Rome", "B-LOC"]],
    ]
    run_here("export", 1, "--out", tmp_path / "out.jsonl")
    rows = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert [[x["confidence"] is None for x in row["regions"] or ()] for row in rows] == [
        [True],
        [],
        [],
        [False, False],
    ]
    with pytest.raises(DissentError, match="coco is for boxes, and entities has spans"):
        run_here("export", 1, "--format", "coco", "--out", tmp_path / "out.json")


def test_the_form_of_a_decided_task_starts_from_the_decision(home):
    project_of(home, "spans")
    ada = logged_in(home, "Ada")
    longer = ada.json("/tasks/0")["picture"]["clusters"][0]["versions"][1]["value"]
    added = json.dumps({"start": 11, "end": 14, "label": "LOC"})
    ada.post("/tasks/0/decision", parts="spans", part=[longer, "", added])
    page = ada.client.get("/projects/1/tasks/0").text
    chosen = list(map(html.unescape, re.findall(r'<option value="([^"]*)" selected>', page)))
    assert [x and json.loads(x) for x in chosen if x] == json.loads(ada.json("/tasks/0")["label"])
    assert (len(chosen), chosen[0], chosen[1]) == (3, longer, "")


def test_a_reviewer_orders_the_items(home):
    project_of(home, "order")
    ada = logged_in(home, "Ada")
    assert (
        "a place of its own"
        in ada.post("/tasks/0/decision", parts="order", part=list("zxy"), place=[1, 1, 2]).text
    )
    ada.post("/tasks/0/decision", parts="order", part=list("zxy"), place=[3, 2, 1.5])
    assert ada.json("/tasks/0")["label"] == '["y", "x", "z"]'
    assert [each["id"] for each in ada.json("/tasks/0")["picture"]["ranked"]] == list("yxz")


def test_coco_has_boxes_in_pixels(home, tmp_path):
    project_of(home, "boxes")
    run_here("export", 1, "--format", "coco", "--out", tmp_path / "out.json")
    found = json.loads((tmp_path / "out.json").read_text())
    assert found["images"][0] == {
        "id": 1,
        "file_name": "/data/a.png",
        "task_id": "0",
        "width": 400,
        "height": 300,
    }
    assert [(x["bbox"], x["category_id"]) for x in found["annotations"][:2]] == [
        ([40, 60, 120, 120], 1),
        ([240, 180, 40, 30], 2),
    ]


def test_a_text_area_is_a_question_only_if_it_is_named_or_alone():
    config = '<View><Text name="t" value="$t"/><TextArea name="q" toName="t"/>{}</View>'
    rated = config.format('<Rating name="r" toName="t"/>')
    assert ([x.control for x in read_form(rated).questions], read_form(rated).comments) == (
        ["r"],
        ("q",),
    )
    assert read_form(rated, Options(control="q")).questions[0].scale.structure is Structure.TEXT
    with pytest.raises(
        DissentError, match=r"'q' is taken for comments.*'p' is a PolygonLabels control"
    ):
        read_form(config.format('<PolygonLabels name="p" toName="t"/>'))


def data_of(rows, **options):
    table = from_frame(pd.DataFrame(rows, columns=["task", "annotator", "label"]))
    return read_dataset(table, ReadOptions(**options), Need.DETAILS)


def merged(rows, **options):
    corpus = data_of(rows, **options).corpus
    return kind_of(corpus.scale).merge(corpus, from_votes_alone(corpus), Goal.CONSENSUS, 5)


def test_words_are_merged_one_by_one_unless_a_text_is_reworded():
    heard = ["The cat sat on a mat.", "The cap sat on the mat.", "Um, the cat sat in the mat."]
    worded = ["A dog runs by the sea", "A dog runs along the shore", "Puppy playing outside"]
    rows = [(task, n, x) for task, texts in enumerate((heard, worded)) for n, x in enumerate(texts)]
    found = merged(rows, kind=Structure.TEXT)
    assert found.labels[0].lower() == "the cat sat on the mat."
    assert found.labels[1] in worded and found.confidence[1] < found.confidence[0]


@pytest.fixture(scope="module")
def habits():
    """Votes on 120 tasks that each have four real spans, by people with one habit each."""
    rng, rows = random.Random(0), []
    for task in range(120):
        real = [[10 * n, 10 * n + 5, "A"] for n in rng.sample(range(50), 4)]
        stray = [[10 * n + 6, 10 * n + 9, "A"] for n in rng.sample(range(50), 4)]
        own = {
            name: [x for x in real if rng.random() < keen]
            for name, keen in {"ada": 0.95, "bo": 0.95, "cy": 0.95, "lazy": 0.3}.items()
        }
        rows += [
            (task, name, json.dumps(x)) for name, x in (own | {"wild": stray, "idle": []}).items()
        ]
    return rows


def test_a_region_counts_by_who_marked_it_and_who_missed_it(habits):
    span = '[[0, 5, "A"]]'
    panels = [
        {"ada": span, "lazy": "[]", "idle": "[]"},
        {"ada": "[]", "bo": "[]", "lazy": span},
        {"ada": "[]", "wild": span},
    ]
    found = merged(
        [*habits, *((200 + n, *vote) for n, each in enumerate(panels) for vote in each.items())]
    )
    assert [len(json.loads(label)) for label in found.labels[-3:]] == [1, 0, 0]
    assert np.mean([len(json.loads(label)) == 4 for label in found.labels[:120]]) > 0.9


def test_careless_people_are_named_and_one_who_misses_things_is_not(habits):
    found = {each.annotator: each for each in qualities(from_file(data_of(habits)))}
    assert {name: list(x.warnings) for name, x in found.items() if x.warnings} == {
        "wild": ["random"],
        "idle": ["constant"],
    }
    assert found["lazy"].leniency.high < 0 < found["ada"].leniency.low


def test_a_known_answer_is_met_by_nearly_the_same_regions():
    gold = [[10 * n, 10 * n + 5, "A"] for n in range(5)]
    rows = [
        (1, name, json.dumps(gold[:kept]), json.dumps(gold))
        for name, kept in (("ada", 4), ("bo", 3))
    ]
    table = from_frame(pd.DataFrame(rows, columns=["task", "annotator", "spans", "gold"]))
    marks = from_file(read_dataset(table, ReadOptions(), Need.DETAILS)).scored
    assert {name: right.tolist() for name, right in marks.items()} == {"ada": [True], "bo": [False]}


def test_another_vote_is_worth_most_where_people_differ():
    one, two = '[[0, 5, "A"]]', '[[0, 5, "A"], [9, 12, "B"]]'
    panels = [(two, two), (one, two), (two,), (two, two, two)]
    corpus = data_of(
        [(t, n, x) for t, each in enumerate(panels) for n, x in enumerate(each)]
    ).corpus
    found = kind_of(corpus.scale).assess(
        corpus, from_votes_alone(corpus), Goal.CONSENSUS, np.full(4, 5)
    )
    assert min(found[1].value, found[2].value) > found[0].value > found[3].value
    assert [each.observed for each in found] == [0, pytest.approx(1 / 3), None, 0]


def test_the_content_predicts_disagreement_only_if_it_can(home, tiny_encoder, tmp_path):
    rng, rows = random.Random(0), []
    words = ["soup", "cold", "music", "loud", "waited", "hour", "food", "was"]
    for task in range(300):
        is_hard = task % 2
        text = " ".join([words[is_hard]] * 3 + rng.choices(words[2:], k=3))
        rows += [
            (task, n, text, json.dumps([[0, 4, rng.choice("AB"[: 1 + is_hard])]])) for n in range(3)
        ]
    table = from_frame(pd.DataFrame(rows, columns=["task", "annotator", "text", "spans"]))
    corpus, embedder = read_dataset(table, ReadOptions()).corpus, Embedder(home, tiny_encoder)
    save_trained(fast.train(corpus, embedder, Adaptive(5)), tmp_path / "model")
    trained = load_trained(tmp_path / "model")
    predicted = np.array(
        ProjectModel(trained.judged.classes, trained, embedder).hardness(corpus.texts)[0]
    )
    assert trained.habits == from_votes_alone(corpus).habits
    assert (predicted[::2].mean(), predicted[1::2].mean()) == pytest.approx((0, 0.5), abs=0.15)
    shuffled = replace(corpus, texts=rng.sample(corpus.texts, 300))
    assert not fast.train(shuffled, embedder, Adaptive(5)).card.signal


def test_what_needs_labels_says_so(home, tmp_path):
    corpus = entities_sample(30).corpus
    votes = corpus.votes
    rows = zip(votes.task, votes.annotator, map(votes.label, votes.value), strict=True)
    table = pd.DataFrame(
        [(*row, corpus.texts[row[0]][0]) for row in rows],
        columns=["task", "rater", "label", "text"],
    )
    table.to_csv(path := tmp_path / "votes.csv", index=False)
    for command in (
        ["plan", "--no-text"],
        ["replay", "--budget", 2, "--out", tmp_path],
        ["prelabels"],
        ["evaluate", "--recipe", "paper"],
    ):
        with pytest.raises(
            DissentError, match="needs answers that are labels, and these are spans"
        ):
            run_here(*command, path)
