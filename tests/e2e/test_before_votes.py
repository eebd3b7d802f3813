"""Zero-shot ranking with a real model, and the published results on LLMs' pre-labels."""

import pandas as pd
import pytest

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


def test_a_real_model_doubts_mixed_reviews_more_than_clear_ones(tmp_path):
    clear = ["I loved it, a wonderful meal!", "Awful. The worst meal of my life."]
    mixed = ["The soup was good and the bread was bad.", "We had lunch there on a Tuesday."]
    pd.DataFrame({"text": clear + mixed}).to_csv(tmp_path / "tasks.csv", index=False)
    asked = "--question", "What is the sentiment?", "--labels", "negative,positive"
    dissent = Dissent(tmp_path / "home", DISSENT_ZERO_SHOT_MODEL="google/flan-t5-small")
    dissent.run("rank", tmp_path / "tasks.csv", *asked, "--out", tmp_path / "out.csv")
    doubts = pd.read_csv(tmp_path / "out.csv").disagreement
    assert doubts[:2].max() < min(doubts[2:].min(), 0.1)
