"""The agreement, annotators and export commands, and the Python API."""

import csv
import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

import dissent
from dissent.domain import Estimate
from dissent.domain.scale import set_label
from dissent.reports.agreement import direction
from tests.support.programs import Dissent, run_here
from tests.support.simulated import crowd

WORDS = ["low", "mid", "high"]


@pytest.fixture
def frame():
    """Two months of votes. In the second, people agree far more."""
    rng, parts = np.random.default_rng(0), []
    for month, spread in ((1, 0.5), (2, 3)):
        votes = crowd(rng, 120, 5, (2, 4), 3, spread)
        columns = {
            "task": [f"{month}-{task}" for task in votes.task],
            "rater": [f"=person{n}" for n in votes.annotator],
            "label": [WORDS[int(value)] for value in votes.value],
            "timestamp": f"2026-0{month}-10T12:00:00Z",
            "batch": f"batch {month}",
            "text": "@café",
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


@pytest.fixture
def command(tmp_path, frame, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame.to_csv("votes.csv", index=False)
    return Dissent(tmp_path / "home")


def test_the_command_and_the_api_give_the_contracts_document(command, frame):
    document = command.json(
        "agreement", "votes.csv", "--level", "ordinal", "--labels", ",".join(WORDS)
    )
    in_python = dissent.agreement(frame, level="ordinal", labels=WORDS).to_dict()
    assert document == json.loads(json.dumps(in_python))
    assert document["questions"] == {"label": document | {"questions": {}}}
    assert [document[key] for key in ("tasks", "annotators", "votes", "level")] == [
        240,
        5,
        len(frame),
        "ordinal",
    ]
    assert {"value", "low", "high", "reason"} <= document["coefficients"]["icc_3_k"].keys()
    alphabetical = dissent.agreement(frame, level="ordinal", labels=sorted(WORDS))
    assert (
        alphabetical.coefficients["icc_1_1"].value
        < document["coefficients"]["icc_1_1"]["value"] - 0.1
    )
    assert command.json("agreement", "votes.csv")["coefficients"]["icc_1_1"]["value"] is None


def test_breakdowns_and_rounds(command):
    options = ("--by", "time", "--by", "label", "--by-column", "batch", "--round-at", "2026-02-01")
    report = command.json("agreement", "votes.csv", *options, "--labels", "low,mid,high,unused")
    alphas = [
        [part["alpha"]["value"] for part in parts]
        for parts in (report["by_time"], report["by_column"]["batch"], report["rounds"])
    ]
    assert alphas[0] == alphas[1] == alphas[2]
    assert [each["verdict"] for each in report["rounds"]] == [None, "rose"]
    assert {task["task_id"][0] for task in report["rounds"][1]["to_discuss"]} == {"2"}
    assert "mid" in report["confusions"][0]["labels"]
    assert [(x["label"], x["alpha"]["reason"]) for x in report["by_label"]][3] == (
        "unused",
        "nobody chose it",
    )
    assert "rose: +0." in command.run("agreement", "votes.csv", *options).stdout
    assert "has no column 'nope'" in command.error("agreement", "votes.csv", "--by-column", "nope")


def test_a_wide_frame_equals_the_long_one(frame):
    wide = frame.pivot(index="task", columns="rater", values="label")
    values = [
        [c.value for c in dissent.agreement(table).coefficients.values()] for table in (wide, frame)
    ]
    assert values[0] == pytest.approx(values[1])


def test_one_dissent_is_not_clamped_and_is_explained_beside_ac1():
    rows = [
        (t, a, "odd" if (t, a) in ((0, 0), (1, 1)) else "usual")
        for t in range(30)
        for a in range(3)
    ]
    report = dissent.agreement(pd.DataFrame(rows, columns=["item", "worker", "answer"]))
    assert report.coefficients["krippendorff_alpha"].value < 0
    assert "Below 0" in str(report)
    assert "Gwet's AC1, which allows for that, is 0.9" in str(report)


def test_exports_agree_across_formats_and_text_stays_text(command):
    for name in ("out.csv", "out.jsonl", "out.parquet"):
        command.run("export", "votes.csv", "--out", name, "--labels", "low,mid,high,unused")
    table = pd.read_parquet("out.parquet")
    table = table.astype(
        dict.fromkeys(("final_label", "decided_by", "reviewed_at", "review_note"), float)
    )
    pd.testing.assert_frame_equal(
        table,
        pd.read_json("out.jsonl", lines=True, dtype={"task_id": "str"}).assign(
            reviewed_at=float("nan")
        ),
    )
    pd.testing.assert_frame_equal(table.assign(text="'@café"), pd.read_csv("out.csv"))
    assert table.filter(like="share_").sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-4)
    assert 0 < table.share_unused.max() < 0.02
    assert set(table.flag[table.majority.isna()]) == {"needs_more", "contested"}
    assert "would replace the input" in command.error("export", "votes.csv", "--out", "votes.csv")


def test_exported_votes_read_back_and_pseudonyms_are_stable(command, frame):
    names = []
    for name in ("first.csv", "second.csv"):
        command.run("export", "votes.csv", "--out", name, "--table", "votes", "--pseudonyms")
        with open(name, encoding="utf-8-sig") as file:  # noqa: PTH123
            names.append({row["annotator"] for row in csv.DictReader(file)})
    assert (names[0], len(names[0])) == (names[1], 5)
    assert "person" not in "".join(names[0])
    alphas = [
        dissent.agreement(x).coefficients["krippendorff_alpha"].value for x in ("first.csv", frame)
    ]
    assert alphas[0] == pytest.approx(alphas[1])


def test_annotators_are_scored_on_a_gold_column(command, frame):
    frame.assign(gold="mid", seconds="7,5").to_csv("gold.csv", sep=";", index=False)
    for person in command.json("annotators", "gold.csv", "--price", "0.05")["annotators"]:
        theirs = frame.label[frame.rater == person["annotator"]]
        assert (person["accuracy"]["value"], person["hourly_pay"]) == pytest.approx(
            ((theirs == "mid").mean(), 24)
        )
    assert "hourly pay" in command.run("annotators", "gold.csv", "--price", "0.05").stdout


def test_on_a_fine_scale_the_majority_is_a_bin_and_the_mean_a_number(command):
    rows = [(t, a, 10 * t + a) for t in range(10) for a in range(3)]
    pd.DataFrame(rows, columns=["task", "rater", "score"]).to_csv("fine.csv", index=False)
    refusal = command.run("export", "fine.csv", "--out", "out.csv", status=2)
    assert "--level interval" in refusal.stderr
    command.run("export", "fine.csv", "--out", "out.csv", "--level", "interval")
    table = pd.read_csv("out.csv")
    assert (table.majority == table.consensus).all()
    assert table["mean"].tolist() == list(range(1, 100, 10))


def test_agreement_never_imports_torch(command):
    code = "import dissent, sys; dissent.agreement('votes.csv'); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("multiple", [False, True])
def test_train_and_predict_from_a_frame(home, sample, tiny_encoder, tmp_path, multiple):
    votes = sample.corpus.votes
    labels = [votes.label(value) for value in votes.value]
    frame = pd.DataFrame(
        {
            "text": [sample.corpus.texts[task][0] for task in votes.task],
            "rater": votes.annotator,
            "label": [["Food", label] for label in labels] if multiple else labels,
        }
    )
    assert dissent.train(frame, tmp_path / "model", encoder=tiny_encoder).signal
    tasks = frame.groupby("text").label.agg(lambda x: x.astype(str).nunique() > 1)
    predicted = dissent.predict(tmp_path / "model", tasks.index.to_series())
    assert predicted.index.equals(tasks.index)
    assert np.corrcoef(predicted.disagreement, tasks)[0, 1] > 0.2
    if multiple:
        frame.to_parquet(tmp_path / "sets.parquet")
        Dissent(tmp_path / "home").run(
            "export", tmp_path / "sets.parquet", "--out", tmp_path / "out.csv"
        )
        assert set(pd.read_csv(tmp_path / "out.csv").consensus) <= {
            set_label(["Food", x]) for x in labels
        }


def test_fleiss_takes_tasks_of_different_sizes():
    cast = {"one": "aa", "two": "aab", "three": "bbbba"}
    rows = [(task, n, label) for task, labels in cast.items() for n, label in enumerate(labels)]
    found = dissent.agreement(pd.DataFrame(rows, columns=["task_id", "annotator", "label"]))
    observed, share = (1 + 1 / 3 + 6 / 10) / 3, (1 + 2 / 3 + 1 / 5) / 3
    chance = share**2 + (1 - share) ** 2
    expected = (observed - chance) / (1 - chance)
    assert found.coefficients["fleiss_kappa"].value == pytest.approx(expected)


def test_a_declared_label_that_nobody_used_stays_in_the_soft_labels(home, tmp_path):
    (tmp_path / "votes.csv").write_text("task_id,annotator,label\n1,a,no\n1,b,yes\n2,a,no\n")
    run_here(
        "export", tmp_path / "votes.csv", "--labels", "no,maybe,yes", "--out", tmp_path / "out.csv"
    )
    shares = pd.read_csv(tmp_path / "out.csv").filter(like="share_")
    assert list(shares) == ["share_no", "share_maybe", "share_yes"]
    assert shares.sum(axis=1).tolist() == pytest.approx([1, 1], abs=1e-4)


def test_a_consensus_that_nobody_chose_is_pointed_out(home, tmp_path):
    """One person says yes to everything that the others refuse, and alone votes on task 0."""
    rows = [f"{t},{who},{'yes' if who == 'z' else 'no'}" for t in range(1, 60) for who in "abcz"]
    votes, out = tmp_path / "votes.csv", tmp_path / "out.zip"
    votes.write_text("\n".join(["task_id,annotator,label", *rows]))
    run_here("export", votes, "--out", out)
    with zipfile.ZipFile(out) as archive:
        assert "such as" not in archive.read("statement.txt").decode()
    votes.write_text(votes.read_text() + "\n0,z,yes")
    assert (
        "On 1 task, such as 0,"
        in Dissent(tmp_path / "home").run("export", votes, "--out", out).stderr
    )
    with zipfile.ZipFile(out) as archive:
        assert "On 1 task, such as 0," in archive.read("statement.txt").decode()
        row = pd.read_csv(archive.open("labels.csv"), index_col="task_id").loc[0]
    assert (row["label"], row["majority"]) == ("no", "yes")


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (Estimate(-0.003, -0.004, -0.001), "no clear change"),
        (Estimate(0.1, 0.004, 0.2), "no clear change"),
        (Estimate(-0.1, -0.2, -0.01), "fell"),
    ],
)
def test_a_verdict_agrees_with_the_interval_beside_it(change, verdict):
    assert direction(change) == verdict
