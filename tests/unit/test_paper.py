"""The `paper` recipe, tables of rates, `simulate` and `explain`, on a tiny encoder."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dissent.annotators.population import PAPER_GRID, Population, in_own_words
from dissent.choices import Grouping, Inputs, Method, Recipe, Setup, Style, Target
from dissent.domain import Encoding
from dissent.domain.votes import Votes
from dissent.errors import DissentError
from dissent.files.options import ReadOptions
from dissent.paper.examples import examples_of, network_input
from dissent.paper.training import nearest_f1
from dissent.recipes import read_trainer
from dissent.vote_model.explanation import explain_words
from tests.support.programs import run_here as run
from tests.support.simulated import corpus_of

pytestmark = pytest.mark.usefixtures("tiny_home")
KINDS = {"pool": "soup cold", "text": "music loud", "yes": "waited hour", "no": "food was"}


@pytest.fixture
def tiny_home(tiny_encoder, monkeypatch, request):
    monkeypatch.setenv("DISSENT_ENCODER", tiny_encoder)
    return request.getfixturevalue("home")


@pytest.fixture(scope="module")
def planted(tmp_path_factory, sample):
    """Simulated votes: on some texts women say yes and men no, and on some anyone tosses a coin."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("planted")
    filler = sorted(
        {w for (t,) in sample.corpus.texts for w in t.split() if w.isalpha()}
        - set(" ".join(KINDS.values()).split())
    )
    kinds = [list(KINDS)[n % 4] for n in range(600)]
    texts = [f"{KINDS[kind]} {' '.join(rng.choice(filler, 2))}" for kind in kinds]
    splits = np.where(np.arange(600) < 520, "train", "test")
    tasks = pd.DataFrame({"task_id": range(600), "text": texts, "split": splits, "kind": kinds})
    chance = {"text": (0.5, 0.5), "yes": (0.98, 0.98), "no": (0.02, 0.02), "pool": (0.97, 0.03)}
    votes = [
        (task, f"p{p}", int(rng.random() < chance[kind][p % 2]))
        for task, kind in enumerate(kinds)
        for p in rng.permutation(16)[:5]
    ]
    people = [(f"p{p}", ("Female", "Male")[p % 2], 25 + 10 * (p // 8)) for p in range(16)]
    tasks.to_csv(folder / "tasks.csv", index=False)
    pd.DataFrame(votes, columns=["task_id", "annotator", "label"]).to_csv(
        folder / "votes.csv", index=False
    )
    pd.DataFrame(people, columns=["annotator", "Gender", "Age"]).to_csv(
        folder / "annotators.csv", index=False
    )
    return folder, tasks


def test_simulate_tells_a_planted_group_effect_from_an_evenly_split_text(planted, tmp_path):
    folder, tasks = planted
    assert "attributes that help: gender\n" in run("train", folder, "--out", tmp_path / "model")
    (tmp_path / "women.csv").write_text("attribute,value,share\nSex,woman,100%\nage,34,1\n")

    def causes(*options):
        said = run("simulate", tmp_path / "model", folder, "--out", tmp_path / "out.csv", *options)
        found = pd.read_csv(tmp_path / "out.csv")[520:]
        assert list(found)[:4] == ["task_id", "mean", "variance", "cause"]
        return said, pd.crosstab(tasks.kind[520:], found.cause, normalize="index")

    for options in ((), ("--grid", "own")):
        said, table = causes(*options)
        assert min(table.loc["pool", "pool"], table.loc["text", "text"]) >= 0.9
        assert table.loc[["yes", "no"], "none"].min() >= 0.9
        assert (
            ("140 artificial" in said)
            == ("gender: transgender; non-binary (no real votes" in said)
            == (not options)
        )
    assert "pool" not in causes("--population", tmp_path / "women.csv")[1]

    [told] = json.loads(run("explain", tmp_path / "model", "--text", "music loud we to", "--json"))[
        "tasks"
    ]
    assert (told["words"][0]["name"] in KINDS["text"], told["words"][0]["effect"] > 0) == (
        True,
        True,
    )


def test_profiles_that_cannot_be_read_do_not_stop_training(planted, tmp_path):
    folder = shutil.copytree(planted[0], tmp_path / "data")
    (folder / "annotators.csv").write_text("who,age\np0,30\n")
    assert "Profiles" not in run("train", folder, "--out", tmp_path / "model")
    with pytest.raises(DissentError, match="says who each row is"):
        run("evaluate", folder, "--recipe", "paper", "--inputs", "both")


def test_the_papers_grid_has_140_people_and_speaks_the_projects_words():
    assert len(Population.of(PAPER_GRID, PAPER_GRID).people) == 140
    renamed = in_own_words(PAPER_GRID, {"sex": {"female": 5}, "race": {"black": 3}})
    assert (list(renamed["sex"])[:2], list(renamed["race"])[1]) == (["female", "man"], "black")


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=8))
def test_an_additive_score_is_explained_exactly(effects):
    words = {f"w{n}": effect for n, effect in enumerate(effects)}

    def score(tasks):
        return np.array(
            [sum(words[w] for w in " ".join(t).lower().replace("!", "").split()) for t in tasks]
        )

    found = explain_words((" ".join(words).upper() + "!", ""), score)
    assert {word.name: word.effect for word in found} == pytest.approx(words, abs=0.03)


def test_rates_and_inputs_are_the_papers():
    labels = [[0, 0, 0], [0, 0, 1], [0, 1, 2], [0, 0, 0, 1, 2], [1]]
    votes = Votes.from_rows(
        [(t, f"p{p}", x) for t, row in enumerate(labels) for p, x in enumerate(row)], 5
    )
    profiles = {"p0": {"gender": "woman", "age": "36", "race": "white"}, "p1": {"gender": "man"}}

    def rows(**choices):
        setup = Setup(**choices)
        found = examples_of(corpus_of(votes, ("0", "1", "2")), np.zeros(5, bool), profiles, setup)
        return found, [
            network_input(*row, setup) for row in zip(found.texts, found.panels, strict=True)
        ]

    found, inputs = rows()
    assert (found.rates.tolist(), inputs[0]) == (pytest.approx([0, 0.5, 1, 2 / 3]), ("0",))
    assert found.targets(Target.BINARY).tolist() == [0, 1, 1, 1]
    assert rows(inputs=Inputs.BOTH)[1][:2] == [
        ("age: 36, race: white, gender: woman.", "0"),
        ("gender: man.", "0"),
    ]
    group = rows(
        inputs=Inputs.PROFILES,
        grouping=Grouping.GROUP,
        style=Style.SENTENCE,
        attributes=("gender",),
    )[1]
    assert group[0] == (
        "The annotator is a woman. The annotator is a man. The annotator is a person.",
    )
    assert (len(group), len(rows(split_by_vote=True)[1])) == (4, 14)
    assert nearest_f1(
        np.array([0.1, 0.4, 0.6, 0.6]), np.array([0, 0.5, 0.5, 1]), found.rates[:3]
    ) == pytest.approx(0.6)


def test_the_paper_recipe_learns_and_its_model_serves_every_command(planted, tmp_path):
    folder, tasks = planted
    method = (
        "--recipe",
        "paper",
        "--epochs",
        2,
        "--learning-rate",
        1e-3,
        "--inputs",
        "both",
        "--profiles-as",
        "group",
        "--attributes",
        "Gender",
    )
    report = json.loads(run("evaluate", folder, *method, "--json"))
    assert (report["skill"] > 0.4, report["f1"] > 0.8) == (True, True)
    assert report["lookup_mse"] == pytest.approx(report["constant_mse"])
    run("train", folder, *method, "--out", tmp_path / "model")
    tasks[520:540].to_csv(tmp_path / "few.csv")
    for command, column in (("predict", "disagreement"), ("simulate", "mean")):
        run(command, tmp_path / "model", tmp_path / "few.csv", "--out", tmp_path / "out.csv")
        means = pd.read_csv(tmp_path / "out.csv")[column].groupby(tasks.kind[520:540].values).mean()
        assert means["text"] > 2 * means["yes"]
    assert "gender: female" in run(
        "explain", tmp_path / "model", "--text", "music loud", "--samples", 5
    )


@pytest.mark.parametrize("useful", [True, False])
def test_a_network_that_is_too_sure_is_judged_as_it_is_served(planted, home, monkeypatch, useful):
    def too_sure(home, examples, held, method, progress):
        rng, rates = np.random.default_rng(0), examples.rates[held]
        said = (rates if useful else rng.permutation(rates)) * 3 + rng.normal(0, 0.5, len(rates))
        assert np.square(said - rates).mean() > rates.var()
        return Encoding("unused", 2), said

    monkeypatch.setattr("dissent.paper.training._network", too_sure)
    model = read_trainer(home, planted[0], ReadOptions(), Method(Recipe.PAPER))[0].train()
    low, high = model.predictions(np.array([0.0, 3.0])).disagreement
    assert (model.card.signal, bool(high > 2 * low)) == (useful, useful)


def test_split_by_vote_is_marked_and_lets_a_lookup_table_win(planted):
    report = json.loads(
        run(
            "evaluate",
            planted[0],
            "--recipe",
            "paper",
            "--epochs",
            0.05,
            "--split-by-vote",
            "--json",
        )
    )
    assert "reproduction only" in report["scored_on"]
    assert report["lookup_mse"] < 0.05 * report["constant_mse"]


def test_a_table_of_rates_trains_and_a_leaking_split_is_replaced(planted, tmp_path):
    tasks = planted[1]
    rows = tasks[["text"]].assign(disagreement_rate=tasks.kind.isin(["pool", "text"]) * 0.5)
    rows.to_csv(tmp_path / "train.csv", index=False)
    rows[:100].to_csv(tmp_path / "test.csv", index=False)
    report = json.loads(run("evaluate", tmp_path, "--json"))
    assert ("were in the training rows" in report["scored_on"], report["skill"] > 0.8) == (
        True,
        True,
    )
    assert report["lookup_mse"] == pytest.approx(report["constant_mse"])
    run("train", tmp_path / "train.csv", "--target", "binary", "--out", tmp_path / "model")
    run("predict", tmp_path / "model", tmp_path / "test.csv", "--out", tmp_path / "out.csv")
    found = pd.read_csv(tmp_path / "out.csv")
    assert ((found.p_contested > 0.5) == (rows.disagreement_rate[:100] > 0)).mean() > 0.95

    (tmp_path / "bad.csv").write_text("text,disagreement_rate\nfine,0.5\nodd,7\n")
    for source, options, cause in [
        (tmp_path / "bad.csv", (), "row 3: .* from 0 to 1"),
        (tmp_path, ("--recipe", "finetune"), "needs single votes"),
        (tmp_path, ("--recipe", "paper", "--inputs", "both"), "has no annotators"),
        (planted[0], ("--epochs", 3), "need --recipe finetune or paper"),
        (planted[0], ("--split-by-vote",), "need --recipe paper"),
        (
            planted[0],
            ("--recipe", "paper", "--inputs", "both", "--attributes", "hat"),
            "No profile has 'hat'",
        ),
    ]:
        with pytest.raises(DissentError, match=cause):
            run("evaluate", source, *options)
