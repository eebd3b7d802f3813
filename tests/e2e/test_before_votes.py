"""Zero-shot ranking with the real model, and the published results on LLMs' pre-labels."""

import csv

import pytest
from scipy.stats import spearmanr

from tests.support.programs import Dissent

PUBLISHED = {
    "cebab-stars": {"gpt-4o": (0.9, 0.90), "gemini_flash": (0.6, 0.82), "mistral-v03": (0.5, 0.83)},
    "cebab-aspects": {
        "gpt-4o": (0.9, 0.93),
        "gemini_flash": (0.7, 0.91),
        "mistral-v03": (0.1, 0.81),
    },
}
"""Winning rates and advantage probabilities, from Calderon, Reichart and Dror (ACL 2025)."""


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_alternative_annotator_test_gives_the_published_results(shared, tmp_path, name):
    models = Dissent(tmp_path / "home").json("prelabels", shared / "data" / name)["models"]
    found = {
        x: (models[x]["winning_rate"], round(models[x]["advantage_probability"], 2))
        for x in PUBLISHED[name]
    }
    assert found == PUBLISHED[name]


def test_rank_finds_disputed_tasks_with_no_votes(rows_of, observed, tmp_path):
    tasks = [row for row in rows_of("dynasent-sst", "tasks") if row["split"] == "train"][:200]
    with (tmp_path / "tasks.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("task_id", "text"), *((x["task_id"], x["text"]) for x in tasks)]
        )
    asked = "--question", "What is the sentiment?", "--labels", "negative,neutral,mixed,positive"
    Dissent(tmp_path / "home").run(
        "rank", tmp_path / "tasks.csv", *asked, "--out", tmp_path / "out.csv"
    )
    rows, real = (
        list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines())),
        observed("dynasent-sst"),
    )
    assert (
        spearmanr(
            [float(x["disagreement"]) for x in rows], [real[x["task_id"]] for x in rows]
        ).statistic
        > 0.15
    )
