"""Each tool's files and each shape of table give the same figure, and the implausible gives none."""

import json
import shlex

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

import dissent
from dissent.errors import DissentError
from tests.support.files import LABELS, PEOPLE, VOTES, agreement, figures, lines, saved, table
from tests.support.programs import run_here
from tests.support.shapes import NAMED, NAMELESS, REJECTING, marked, prodigy, zipped


@pytest.fixture
def read(tmp_path):
    return lambda content, *options: agreement(saved(tmp_path, {"votes.csv": content}), *options)


@pytest.mark.parametrize("shape", REJECTING)
def test_a_tools_rejected_work_is_left_out_with_a_count(shape, tmp_path):
    found = agreement(path := saved(tmp_path, REJECTING[shape]))
    assert figures(found) == (0.742, 30, 10, 3)
    assert shape.partition(",")[0] in found["read"]["layout"]
    assert list(found["read"]["left_out"].values()) == [10]
    assert agreement(path, "--keep-rejected")["votes"] == 40


@pytest.mark.parametrize("shape", NAMED)
def test_other_shapes(shape, tmp_path):
    assert figures(agreement(saved(tmp_path, NAMED[shape]))) == (0.742, 30, 10, 3)


@pytest.mark.parametrize("shape", NAMELESS)
def test_without_names_alpha_is_given_and_what_needs_them_says_so(shape, tmp_path):
    found = agreement(path := saved(tmp_path, NAMELESS[shape]))
    assert figures(found) == (0.742, 30, 10, 0)
    with pytest.raises(DissentError, match="needs names"):
        run_here("annotators", path)


def test_several_files_are_named_one_by_one_and_none_is_written_over(tmp_path, home):
    folder = saved(tmp_path / "team", NAMED["a file each, by id"])
    paths = sorted(folder.iterdir())
    assert agreement(*paths[:2])["annotators"] == 2
    assert dissent.agreement(paths).votes == 30
    with pytest.raises(DissentError, match="given twice"):
        agreement(paths[0], paths[0])
    for sources in (paths, [folder]):
        with pytest.raises(DissentError, match="would replace the input"):
            run_here("export", *sources, "--out", paths[1])


def test_spans_of_prodigy_and_doccano_are_compared_as_spans(tmp_path):
    marks = [(t, who, text, [0, 3] if x == "good" else None) for t, who, x, text in VOTES]
    of_prodigy = lines(
        prodigy(t, who, text, _view_id="ner_manual", answer="accept")
        | ({"spans": [{"start": at[0], "end": at[1], "label": "THING"}]} if at else {})
        for t, who, text, at in marks
    )
    of_doccano = {
        f"{person}.jsonl": lines(
            {"id": t, "text": text, "label": [[*at, "THING"]] if at else [], "Comments": []}
            for t, who, text, at in marks
            if who == person
        )
        for person in PEOPLE
    }
    one = agreement(saved(tmp_path, {"set.jsonl": of_prodigy}))
    other = agreement(saved(tmp_path, {"export.zip": zipped(of_doccano)}))
    assert figures(one) == figures(other)
    assert (one["votes"], one["read"]["scale"]) == (30, "spans of text: THING")


@given(st.lists(st.integers(0, 30), min_size=9, max_size=9).filter(lambda x: min(x[::4]) > 0))
def test_a_confusion_matrix_is_two_peoples_votes(tmp_path_factory, cells):
    counts, labels = np.reshape(cells, (3, 3)), ["low", "mid", "high"]
    rows = [(x, *row, sum(row)) for x, row in zip(labels, counts, strict=True)]
    content = table(",low,mid,high,Total", [*rows, ("Total", *counts.sum(axis=0), counts.sum())])
    found = dissent.agreement(
        saved(tmp_path_factory.mktemp("matrix"), {"m.csv": content}), only=["cohen_kappa"]
    )
    pairs = np.repeat(np.argwhere(counts >= 0), cells, axis=0)
    assert (found.tasks, found.annotators) == (sum(cells), 2)
    assert found.coefficients["cohen_kappa"].value == pytest.approx(cohen_kappa_score(*pairs.T))


def test_ratings_are_not_taken_for_counts(read):
    found = read(
        table(
            "item,ana,ben,cleo",
            ((t, *(int(x == "good") for x in each)) for t, each in LABELS.items()),
        )
    )
    assert figures(found) == (0.742, 30, 10, 3)


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        (lambda n, _: f"remark number {n}", "hardly ever repeat"),
        (lambda *_: "done", "one label only"),
        (lambda n, x: json.dumps({"tone": x, "ms": n}), "JSON where labels should be"),
    ],
)
def test_an_implausible_label_is_refused_with_the_options_to_paste(read, label, cause):
    rows = ((t, who, label(n, x), x) for n, (t, who, x, _) in enumerate(VOTES))
    content = table("task,worker,answer,the tone", rows)
    with pytest.raises(DissentError, match=cause) as refusal:
        read(content)
    assert (options := "--label-column 'the tone'") in str(refusal.value)
    assert figures(read(content, *shlex.split(options)))[0] == 0.742


@pytest.mark.parametrize(
    ("word", "options", "votes", "notice"),
    [
        ("NA", "", 30, "no vote: 'NA'"),
        ("NaN", "", 30, "no vote: 'NaN'"),
        ("null", "", 30, "no vote: 'null'"),
        ("None", "", 40, "--missing None"),
        ("N/A", "", 40, "--missing N/A"),
        ("-", "", 40, "--missing"),
        ("N/A", "--missing N/A", 30, ""),
        ("NA", "--labels good,bad,NA", 40, ""),
        ("NA", "--labels good,bad,NA --missing NA", 40, ""),
        ("NA", "--missing ''", 40, ""),
    ],
)
def test_gaps(read, word, options, votes, notice):
    rows = [x[:3] for x in VOTES] + [(task, "dan", word) for task in LABELS]
    found = read(table("task,worker,label", rows), *shlex.split(options))
    assert found["votes"] == votes
    assert notice in " ".join(found["notices"])


def test_rejected_work_is_left_out_of_a_file_that_was_cut_down(read):
    rows = ((t, who, x, state) for t, who, x, _, state in marked("Approved", "Rejected"))
    assert figures(read(table("item,Worker,label,Assignment Status", rows))) == (0.742, 30, 10, 3)


@pytest.mark.parametrize("name", ["Total", "Summa", ""])
def test_a_row_of_sums_is_left_out_whatever_it_is_called(read, name):
    scores = np.array([[1, 2, 1], [3, 3, 4], [5, 4, 5], [2, 2, 1], [4, 5, 5]])
    rows = [(*each, f"t{n}") for n, each in enumerate(scores)]
    found = read(
        table("ana,ben,cleo,item", [*rows, (*scores.sum(axis=0), name), ("", "", "", "End")])
    )
    assert found["votes"] == 15


def test_a_stray_cell_does_not_turn_counts_into_annotators(read):
    rows = [(t, x.count("good"), x.count("bad")) for t, x in LABELS.items()]
    with pytest.raises(DissentError, match=r"row 2: .* a count is a whole number"):
        read(table("item,good,bad", [("(id)", "(people)", "(people)"), *rows]))


def test_a_tasks_own_text_is_not_taken_for_its_label(read):
    content = table("item,rater,response,unsafe", ((t, who, text, x) for t, who, x, text in VOTES))
    with pytest.raises(DissentError, match="Pass --label-column unsafe"):
        read(content)


def test_the_likely_columns_are_those_that_agree_beyond_chance(read):
    rows = ((n // 2 * 7, t, who, n % 29 == 3, x) for n, (t, who, x, _) in enumerate(VOTES))
    with pytest.raises(DissentError, match=r"--task-column rev .* --label-column tone "):
        read(table("ms,rev,worker,rare,tone", rows))


def test_short_rows_with_equally_many_spaces_are_not_split_at_those(read):
    rows = ((f"H{t}", who, "Tue Mar 03 10:11 PST", "a b c d", x) for t, who, x, _ in VOTES)
    content = table("HITId,WorkerId,SubmitTime,Input.text,Answer.tone,Approve,Reject", rows)
    assert figures(read(content)) == (0.742, 30, 10, 3)


def test_many_columns_of_ticks_are_one_multi_select(read):
    names = ["joy", "anger", "fear", "love", "calm"]
    chosen = [
        [names[t % 5], *[names[(t + 1) % 5]] * (x == "bad" and t < 5)] for t, _, x, _ in VOTES
    ]
    pairs = list(zip(VOTES, chosen, strict=True))
    as_lists = read(table("id,rater,label", ((*x[:2], json.dumps(y)) for x, y in pairs)))
    ticks = ((*x[:2], *(int(name in y) for name in names)) for x, y in pairs)
    assert figures(read(table(f"id,rater,{','.join(names)}", ticks))) == figures(as_lists)


@pytest.mark.parametrize("spelt", [" > ".join, lambda items: json.dumps(list(items))])
def test_rankings_are_recognised(read, spelt):
    rows = ((t, who, spelt("abc" if x == "good" else "cab")) for t, who, x, _ in VOTES)
    assert "kendall_tau" in read(table("task,annotator,label", rows))["coefficients"]


def test_lists_of_different_items_are_no_rankings(read):
    rows = ((t, who, json.dumps(list("abc" if x == "good" else "dba"))) for t, who, x, _ in VOTES)
    assert "kendall_tau" not in read(table("task,annotator,label", rows))["coefficients"]


def test_free_text_is_pointed_out(read):
    rows = [(t, who, f"{text} {x} indeed") for t, who, x, text in VOTES]
    assert "--kind text" in " ".join(read(table("task,annotator,label", rows))["notices"])
    rows = [(t, who, f"{said} {who}") for t, who, said in rows]
    with pytest.raises(DissentError, match="--label-column heard --kind text"):
        read(table("task,annotator,heard", rows))


def test_a_row_for_each_region_gives_what_a_cell_for_each_answer_does(read):
    spans = {"good": [[0, 3, "A"], [4, 7, "B"]], "bad": []}
    in_cells = read(
        table("task,annotator,label", ((*x[:2], json.dumps(spans[x[2]])) for x in VOTES))
    )
    rows = ((*x[:2], *each) for x in VOTES for each in spans[x[2]] or [["", "", ""]])
    assert figures(read(table("task,annotator,start,end,label", rows))) == figures(in_cells)
    given = ((t // 2, who, t, t + 1, x) for t, who, x, _ in VOTES)
    with pytest.raises(DissentError, match="--task-column task --task-column start"):
        read(table("task,annotator,start,end,label", given))
