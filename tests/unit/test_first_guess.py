"""The order before votes confirm a model: zero-shot, earlier work and weak signals."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from dissent.choices import Level
from dissent.domain import Question, Scale, disagreement
from dissent.domain.encoding import Asking
from dissent.encoders.asked import load_asked, wording
from dissent.errors import DissentError
from dissent.files.label_configs import ready_config
from dissent.manage import start
from dissent.manage.actions import change_options
from dissent.planning.options import Options
from dissent.reports.status import project_status
from dissent.settings import Settings
from dissent.store.people import save_users
from dissent.store.records import User
from dissent.sync import changes
from dissent.training import fast, registry, zero_shot
from dissent.training.cards import Adaptive
from dissent.training.model_folder import load_trained, save_trained
from dissent.training.projects import encode_tasks, retrain
from dissent.training.promotion import train_next
from dissent.training.registry import Serving
from dissent.vote_model.start import Start
from tests.support.programs import run_here
from tests.support.simulated import GivenEmbeddings, corpus_of, simulate
from tests.support.stored import add_project, as_if_synced, read_question, replan
from tests.support.visitor import Visitor

LIVE = Adaptive(5)


@pytest.fixture
def home(tiny_encoder, tiny_t5, home):
    home.settings = home.settings.model_copy(
        update={"encoder": tiny_encoder, "zero_shot_model": tiny_t5}
    )
    return home


def test_the_int8_graph_gives_the_chances_that_spelling_each_label_would(tiny_t5, tmp_path, sample):
    import torch
    from transformers import AutoTokenizer, T5ForConditionalGeneration

    asking = Asking(tiny_t5, "Is it good?", ("very good", "very bad", "very", "bad"))
    tokenizer, network = (
        AutoTokenizer.from_pretrained(tiny_t5),
        T5ForConditionalGeneration.from_pretrained(tiny_t5),
    )
    texts, spelt = (
        [text for (text,) in sample.corpus.texts[:8]],
        tokenizer(list(asking.labels)).input_ids,
    )
    for text, row in zip(texts, load_asked(tiny_t5, tmp_path).ask(asking, texts), strict=True):
        given, chances = tokenizer(f'Text: "{text}" {wording(asking)}', return_tensors="pt"), []
        for label in spelt:
            with torch.no_grad():
                odds = network.eval()(given.input_ids, labels=torch.tensor([label])).logits[0].exp()
            steps = [list({x[n] for x in spelt if x[:n] == label[:n]}) for n in range(len(label))]
            chances.append(
                np.prod([odds[n, t] / odds[n, steps[n]].sum() for n, t in enumerate(label)])
            )
        assert row[-5:] == pytest.approx([*chances, 1 - max(chances)], abs=0.04)


def test_it_is_asked_the_configs_own_words_unless_the_manager_has_others():
    question, settings = read_question(ready_config("offensiveness")), Settings()

    def asked(**words):
        found = zero_shot.asking_of(
            settings, question, Options(zero_shot=True, **words), is_first=True
        )
        return found.question, found.labels[0]

    assert asked() == ("How offensive is this text?", "Not at all")
    assert asked(zero_shot_question="Rude?", zero_shot_labels="a,b") == ("Rude?", "a")
    with pytest.raises(DissentError, match="2 to 10 different labels"):
        asked(zero_shot_labels="no,no")
    for name, why in (("image_classification", "no text"), ("multi_select", "single choice")):
        with pytest.raises(DissentError, match=why):
            zero_shot.check(settings, (read_question(ready_config(name)),), Options(zero_shot=True))


def test_rank_scores_each_text_and_names_what_it_cannot_do(home, tiny_t5, tmp_path, monkeypatch):
    monkeypatch.setenv("DISSENT_ZERO_SHOT_MODEL", tiny_t5)
    monkeypatch.setenv("DISSENT_ENCODER", str(tmp_path))  # It needs none.
    (tmp_path / "in.csv").write_text(f"id;Text\n7;very good\n8;\n9;{'bad ' * 9000}\n")

    def rank(labels):
        run_here(
            "rank",
            tmp_path / "in.csv",
            "--question",
            "Good?",
            "--labels",
            labels,
            "--out",
            tmp_path / "out.csv",
        )
        return pd.read_csv(tmp_path / "out.csv")

    for labels, why in (
        ("good", "2 to 10 labels"),
        ("good,good", "repeats"),
        ("好,坏", "tell the labels apart"),
    ):
        with pytest.raises(DissentError, match=why):
            rank(labels)
    assert not (tmp_path / "out.csv").exists()
    found = rank("good,bad")
    assert (list(found), list(found.task_id)) == (["task_id", "disagreement"], [7, 8, 9])
    assert list(found.disagreement.between(0, 0.5)) == [True, False, True]


def with_votes_on(sample, tasks):
    votes = sample.corpus.votes
    return replace(sample.corpus, votes=votes.where(votes.task < tasks))


def scores_of(home):
    """Do the model work that is due, and return the unvoted tasks' scores, and all badges."""
    encode_tasks(home, 1, lambda *_: None, float("inf"))
    plans = replan(home).tasks
    question = replace(home.project(1).question, badge_for="text")
    found = changes.scores(plans, {}, question, "dissent-v0")
    return [found[task].score for task in range(100, 360)], {x.badge for x in found.values()}


def test_zero_shot_orders_the_queue_at_once_and_shows_no_number(home, sample):
    as_if_synced(home, with_votes_on(sample, 0))
    member = Visitor(home)
    member.log_in()
    assert "Turn on zero-shot" in str(member.json()["next_steps"])
    assert min(scores_of(home)[0]) >= 0.9
    change_options(home, 1, {"zero_shot": True, "audit_share": 0})
    scores, badges = scores_of(home)
    asking = Asking(
        home.settings.zero_shot_model, "Which label fits this text?", ("Negative", "Positive")
    )
    doubts = zero_shot.doubts(home, asking, sample.corpus, lambda *_: None)
    assert (scores, badges) == (pytest.approx([1 - x for x in doubts[100:]], abs=1e-3), {None})
    assert {task["predicted"] for task in member.json("/tasks")["tasks"]} == {None}
    assert member.json()["model"]["trust"]["verdict"] == "A first guess"
    assert "Turn on zero-shot" not in str(member.json()["next_steps"])


def test_a_zero_shot_model_that_cannot_be_loaded_costs_only_its_answers(home, sample, tmp_path):
    as_if_synced(home, with_votes_on(sample, 260))
    change_options(home, 1, {"zero_shot": True})
    retrain(home, 1)
    assert registry.serving(home, home.project(1)).model.card.asking
    home.settings = home.settings.model_copy(update={"zero_shot_model": str(tmp_path)})
    retrain(home, 1)
    status = project_status(home, 1)
    assert (status["model"]["card"]["signal"], status["model"]["card"]["asking"]) == (True, None)
    assert "DISSENT_ZERO_SHOT_MODEL" in status["incidents"][0]["what"]


def test_a_few_dozen_votes_order_the_queue_and_show_no_number(home, sample):
    as_if_synced(home, with_votes_on(sample, 30))
    change_options(home, 1, {"audit_share": 0})
    retrain(home, 1)
    scores, badges = scores_of(home)
    observed = disagreement(sample.corpus.votes.counts(sample.corpus.scale.classes(np.zeros(0))))
    assert (spearmanr(scores, observed[100:]).statistic < -0.1, badges) == (True, {None})
    assert "first guess, from the votes so far" in project_status(home, 1)["model"]["first_guess"]


def wide(tasks, seed, way=1, **more):
    """Return simulated votes, and embeddings in which their cause is one of many columns."""
    votes, embeddings, _ = simulate(tasks, signal=2.5, seed=seed, **more)
    noise = np.random.default_rng([seed, 1]).normal(size=(tasks, 60))
    return corpus_of(votes), GivenEmbeddings(
        np.hstack([np.roll(embeddings, way - 1, axis=1), noise])
    )


def order_after(tasks, start, seed):
    corpus, embedder = wide(700, seed)
    model = fast.train(corpus.of_tasks(np.arange(700) < tasks), embedder, LIVE, start=start)
    rows, observed = (
        embedder.read(corpus.texts[300:]),
        disagreement(corpus.votes.counts(model.judged.classes)),
    )
    guess = (
        model.guess.of(rows)
        if model.guess
        else model.predictor.predict(model.predictor.model.signals(0, rows)).disagreement
    )
    return spearmanr(guess, observed[300:]).statistic


def test_a_start_that_fits_helps_and_one_that_does_not_does_no_lasting_harm():
    fitting, misfit = (
        Start(fast.train(*wide(900, 9, way), LIVE).predictor.model, reads_alike=True)
        for way in (1, 4)
    )

    def gain(tasks, start):
        return np.mean(
            [order_after(tasks, start, n) - order_after(tasks, Start(), n) for n in range(3)]
        )

    assert gain(30, fitting) > 0.15
    assert gain(200, misfit) > -0.02


def test_what_is_known_of_an_annotator_carries_over():
    leniency = (2.5, *[0.0] * 7)
    earlier = fast.train(*wide(400, 9, leniency=leniency), LIVE).predictor.model
    with_it, without = (
        np.diff(
            fast.train(*wide(12, 0, leniency=leniency), LIVE, start=x).predictor.model.effects[0]
        )[0]
        for x in (Start(earlier), Start())
    )
    assert with_it > without + 0.7


def test_a_folder_is_matched_by_labels_in_any_order_and_by_email(home, sample, tmp_path):
    names = ("Ada@example.com", "1", *sample.corpus.votes.annotators[2:])
    corpus = replace(sample.corpus, votes=replace(sample.corpus.votes, annotators=names))
    embedder = GivenEmbeddings(np.random.default_rng(0).normal(size=(360, 3)))
    embedder._embeddings[:, 0] += corpus.votes.counts(corpus.scale.classes(np.zeros(0)))[:, 1]
    model = fast.train(replace(corpus, texts=[(x,) for x in corpus.task_ids]), embedder)
    save_trained(model, tmp_path / "model")
    save_users(home, [User(5, "ada@example.com"), User(1, "other@example.com")])
    for number, labels in enumerate((("positive", "negative"), ("Yes", "No")), 1):
        add_project(
            home, number, Question("q", "choices", Scale(Level.NOMINAL, labels), ("review",))
        )

    found = start.earlier_models(home, home.project(1), str(tmp_path / "model"))[
        "q"
    ].predictor.model
    rows, theirs = embedder._embeddings, model.predictor.model
    assert found.text_logits(found.signals(0, rows)) == pytest.approx(
        theirs.text_logits(theirs.signals(0, rows))[:, ::-1], abs=1e-4
    )
    assert found.annotators[:2] == ("5", "?1")
    for source, why in (
        (tmp_path / "model", "Negative, Positive.*This project has.*Yes, No"),
        (1, "no model yet"),
        (2, "own"),
        (tmp_path, "not a model folder"),
    ):
        with pytest.raises(DissentError, match=why):
            start.earlier_models(home, home.project(2), str(source))


def test_a_guess_is_the_same_once_saved(tmp_path):
    corpus, embedder = wide(30, 0)
    embedder.encoding = replace(embedder.encoding, asking=Asking("given", "Is it?", ("No", "Yes")))
    model = fast.train(corpus, embedder, LIVE)
    save_trained(model, tmp_path / "model")
    rows = embedder.read(corpus.texts)
    assert load_trained(tmp_path / "model").guess.of(rows) == pytest.approx(model.guess.of(rows))
    assert np.ptp(model.guess.of(rows)) > 0.1


def test_noise_does_not_keep_an_old_model_serving():
    corpus, embedder = wide(500, 3)
    serving, refused = Serving(), 0
    for tasks in range(200, 500, 10):
        part = corpus.of_tasks(np.arange(500) < tasks)
        new, promoted, _ = train_next(part, serving, embedder, lambda _: embedder, LIVE)
        serving, refused = Serving(tasks, new) if promoted else serving, refused + (not promoted)
    assert (refused <= 6, serving.version >= 450) == (True, True)
