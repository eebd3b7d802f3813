"""train, predict and evaluate with real encoders, on public data."""

import csv
import random
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dissent.training import datasets
from dissent.training.embeddings import Embedder
from dissent.vote_model.explanation import without, words_of
from tests.support.programs import Dissent


@pytest.fixture(scope="module")
def dissent(tmp_path_factory, sharing_exports):
    return Dissent(sharing_exports(tmp_path_factory.mktemp("files") / "home"))


def predictions(dissent, dataset, folder):
    trained = dissent.run("train", dataset, "--out", folder / "model")
    dissent.run("predict", folder / "model", dataset / "tasks.csv", "--out", folder / "out.csv")
    with (folder / "out.csv").open(newline="") as file:
        return trained.stdout, {row["task_id"]: row for row in csv.DictReader(file)}


@pytest.mark.parametrize(("name", "target"), [("hs-brexit", 0.28), ("popquorn", 0.44)])
def test_predictions_reach_their_skill_and_evaluate_reports_it(
    dissent, shared, rows_of, observed, tmp_path, name, target
):
    _, rows = predictions(dissent, shared / "data" / name, tmp_path)
    truth, tasks = observed(name), rows_of(name, "tasks")
    test = [task["task_id"] for task in tasks if task["split"] == "test"]
    constant = np.mean([truth[task["task_id"]] for task in tasks if task["split"] != "test"])
    errors = [(float(rows[i]["disagreement"]) - truth[i], constant - truth[i]) for i in test]
    mse, constant_mse = np.square(errors).mean(axis=0)
    assert 1 - mse / constant_mse >= target
    assert list(rows[test[0]]) == [
        "task_id",
        "disagreement",
        "p_contested",
        "level",
        "recommended_votes",
    ]
    report = dissent.json("evaluate", shared / "data" / name, "--no-curve")
    assert report["skill"] == pytest.approx(1 - mse / constant_mse, abs=0.005)
    assert report["skill_low"] < report["skill"] < report["skill_high"]


def test_calibration_and_the_learning_curve(dissent, shared):
    report = dissent.json("evaluate", shared / "data/popquorn")
    assert report["calibration_error"] < 0.06
    assert [level["level"] for level in report["levels"]] == ["low", "medium", "high"]
    assert all(abs(level["predicted"] - level["observed"]) < 0.05 for level in report["levels"])
    curve = report["learning_curve"]
    assert [point["tasks"] for point in curve] == [65, 130, 261, 522, 1045]
    assert curve[0]["skill"]["value"] < curve[-1]["skill"]["value"] == report["skill"]
    assert curve[0]["votes"] < report["useful_from_votes"] <= curve[-1]["votes"]


def test_a_replay_reaches_its_targets_by_its_own_files(dissent, shared, rows_of, tmp_path):
    terms = ("--budget", 2, "--goal", "label", "--out", tmp_path)
    summary = dissent.json("replay", shared / "data/popquorn", *terms)
    votes = pd.DataFrame(rows_of("popquorn", "votes"))
    bought, estimates = (
        pd.read_csv(tmp_path / f"{n}.csv", dtype=str) for n in ("bought", "estimates")
    )
    shares = estimates.pivot(index="task_id", columns="label", values="share").astype(float)
    real = pd.crosstab(votes.task_id, votes.label, normalize="index").loc[shares.index]
    found = np.mean(
        [real.loc[t, label] == real.loc[t].max() for t, label in shares.idxmax(axis=1).items()]
    )
    assert len(bought.drop_duplicates().merge(votes)) == len(bought) == 2 * 455
    assert found >= 0.85
    assert summary["dissent"]["majority_found"]["value"] == pytest.approx(found, abs=0.01)


def test_the_top_words_move_the_score_more_than_random_ones(dissent, shared, rows_of, tmp_path):
    dissent.run("train", shared / "data/hs-brexit", "--out", tmp_path / "model")
    tasks = [task for task in rows_of("hs-brexit", "tasks") if task["split"] == "test"][:8]
    chosen = [part for task in tasks for part in ("--task", task["task_id"])]
    found = dissent.json(
        "explain", tmp_path / "model", shared / "data/hs-brexit", *chosen, "--samples", 60
    )
    rows, rng = [], random.Random(0)
    for task, told in zip(tasks, found["tasks"], strict=True):
        texts, sign = (task["text"],), np.sign(told["words"][0]["effect"])
        top = [word["name"] for word in told["words"] if sign * word["effect"] > 0][:3]
        for gone in ([], top, *(rng.sample(words_of(texts), len(top)) for _ in range(5))):
            rows.append(without(texts, gone)[0])
        assert {group["name"] for group in told["groups"]} == {"group: control", "group: target"}
    pd.DataFrame({"text": rows}).to_csv(tmp_path / "cut.csv")
    dissent.run("predict", tmp_path / "model", tmp_path / "cut.csv", "--out", tmp_path / "out.csv")
    scores = pd.read_csv(tmp_path / "out.csv").disagreement.to_numpy().reshape(8, 7)
    moved = np.abs(scores[:, 1:] - scores[:, :1])
    assert moved[:, 0].mean() > 1.5 * moved[:, 1:].mean()


def test_a_model_folder_of_format_1_predicts_as_it_did(dissent, tmp_path):
    folder = Path(__file__).parents[1] / "fixtures"
    dissent.run(
        "predict", folder / "model-1", folder / "model-1.csv", "--out", tmp_path / "out.csv"
    )
    then, now = pd.read_csv(folder / "model-1.csv"), pd.read_csv(tmp_path / "out.csv")
    pd.testing.assert_frame_equal(now, then.drop(columns="text"), atol=0.02)
    assert (now.disagreement - then.disagreement).abs().max() < 0.005  # The panels are drawn anew.


def test_roberta_trains_and_its_int8_follows_float32(home, sample):
    embedder, texts = Embedder(home, "FacebookAI/roberta-base"), sample.corpus.texts[:40]
    assert datasets.evaluate(sample, embedder).scores.skill.value > 0.05
    assert list((home.settings.home / "onnx").glob("*/graph.onnx"))
    exact = (
        Embedder(home, replace(embedder.encoding, precision="float32")).embed(texts).astype(float)
    )
    assert np.square(embedder.embed(texts) - exact).mean() < 0.05 * exact.var(axis=0).mean()


def test_with_shuffled_texts_it_says_no_signal_and_predicts_the_constant(
    dissent, shared, rows_of, observed, tmp_path
):
    tasks = rows_of("hs-brexit", "tasks")
    texts = random.Random(0).sample([task["text"] for task in tasks], len(tasks))
    shutil.copy(shared / "data/hs-brexit/votes.csv", tmp_path)
    with (tmp_path / "tasks.csv").open("w", newline="", encoding="utf-8") as file:
        rows = (
            (task["task_id"], text, task["split"]) for task, text in zip(tasks, texts, strict=True)
        )
        csv.writer(file).writerows([("task_id", "text", "split"), *rows])
    said, rows = predictions(dissent, tmp_path, tmp_path)
    assert "no signal in the text yet" in said
    [constant] = {float(row["disagreement"]) for row in rows.values()}
    truth = observed("hs-brexit")
    assert constant == pytest.approx(
        np.mean([truth[t["task_id"]] for t in tasks if t["split"] != "test"]), abs=0.002
    )


def test_a_model_that_cannot_be_downloaded_gets_one_message_and_no_output(
    dissent, shared, tmp_path
):
    arguments = (
        "train",
        shared / "data/hs-brexit",
        "--out",
        tmp_path / "model",
        "--encoder",
        "nobody/nothing",
    )
    assert "Cannot download or load the encoder" in dissent.error(*arguments, HF_HUB_OFFLINE="1")
    assert list(tmp_path.iterdir()) == []
