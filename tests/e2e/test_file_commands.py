"""train, predict and evaluate with the real RoBERTa, on public data."""

import csv
import random
import shutil

import numpy as np
import pytest

from tests.support.programs import Dissent


@pytest.fixture(scope="module")
def dissent(tmp_path_factory):
    return Dissent(tmp_path_factory.mktemp("files") / "home")


def predictions(dissent, dataset, folder):
    trained = dissent.run("train", dataset, "--out", folder / "model")
    dissent.run("predict", folder / "model", dataset / "tasks.csv", "--out", folder / "out.csv")
    with (folder / "out.csv").open(newline="") as file:
        return trained.stdout, {row["task_id"]: row for row in csv.DictReader(file)}


@pytest.mark.parametrize(("name", "target"), [("hs-brexit", 0.22), ("popquorn", 0.38)])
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
    report = dissent.json("evaluate", shared / "data" / name)
    assert report["skill"] == pytest.approx(1 - mse / constant_mse, abs=0.005)
    assert report["skill_low"] < report["skill"] < report["skill_high"]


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
