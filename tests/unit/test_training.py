import json
from dataclasses import replace

import numpy as np
import pytest

from dissent.choices import Level
from dissent.domain.scale import Scale
from dissent.errors import DissentError
from dissent.store.records import Job
from dissent.training import datasets, fast, registry, triggers
from dissent.training.embeddings import Embedder
from dissent.training.model_folder import load_trained, save_trained
from dissent.training.predictors import Reader, VotePredictor
from dissent.training.projects import retrain
from tests.support.programs import run_here
from tests.support.stored import mirror


@pytest.fixture
def home(tiny_encoder, monkeypatch, request):
    monkeypatch.setenv("DISSENT_ENCODER", tiny_encoder)
    return request.getfixturevalue("home")


@pytest.fixture
def embedder(home):
    return Embedder(home)


def shuffled(corpus):
    return replace(
        corpus,
        texts=[corpus.texts[i] for i in np.random.default_rng(0).permutation(len(corpus.texts))],
    )


def test_test_tasks_and_their_twins_have_no_effect_on_the_model(embedder, sample):
    texts = [(sample.corpus.texts[-1][0].upper(),), *sample.corpus.texts[1:]]
    votes = sample.corpus.votes
    off_limits = sample.test[votes.task] | (votes.task == 0)
    flipped = replace(votes, value=np.where(off_limits, 1 - votes.value, votes.value))
    first, second = (
        datasets.train(
            replace(sample, corpus=replace(sample.corpus, texts=texts, votes=v)), embedder
        )
        for v in (votes, flipped)
    )
    assert first.card == second.card
    assert np.array_equal(
        first.predictor.model.head.projection, second.predictor.model.head.projection
    )


@pytest.mark.parametrize("signal", [True, False])
def test_a_saved_model_predicts_the_same(embedder, sample, tmp_path, signal):
    model = fast.train(sample.corpus if signal else shuffled(sample.corpus), embedder)
    save_trained(model, tmp_path / "model")
    save_trained(model, tmp_path / "model")
    loaded = load_trained(tmp_path / "model")
    before, after = (
        VotePredictor(m).predict(sample.corpus.texts, Reader(embedder)).columns()
        for m in (model, loaded)
    )
    assert (loaded.card, loaded.card.signal, after) == (model.card, signal, before)
    assert (len(set(after["disagreement"])) > 1) == signal
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "model"]


def test_a_folder_of_other_files_is_never_replaced_and_a_newer_one_not_read(
    embedder, sample, tmp_path
):
    model = fast.train(sample.corpus, embedder)
    with pytest.raises(DissentError, match="not just a model folder"):
        save_trained(model, tmp_path)
    save_trained(model, tmp_path / "model")
    (tmp_path / "model/model.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(DissentError, match="newer Dissent"):
        load_trained(tmp_path / "model")


def test_promotion_rollback_and_a_damaged_folder(home, sample, monkeypatch):
    mirror(home, shuffled(sample.corpus))
    assert "no signal in the text yet" in retrain(home, 1)[0].decision
    mirror(home, sample.corpus)
    assert retrain(home, 1)[0].decision == "the text helps"
    # A fair comparison ties. The serving model's refit has seen the held-out votes, and would win.
    assert retrain(home, 1)[0].promoted

    with monkeypatch.context() as patch:
        patch.setattr("dissent.vote_model.ridge.PENALTIES", np.array([1e-5]))
        overfitted = retrain(home, 1)[0]
    assert (overfitted.promoted, home.project(1).serving_version) == (False, 3)
    assert "worse than v3" in overfitted.decision

    assert registry.roll_back(home, 1) == 2
    assert registry.roll_back(home, 1, 3) == 3
    with pytest.raises(DissentError, match="It has: 1, 2, 3, 4"):
        registry.roll_back(home, 1, 9)
    options = home.project(1).options
    home.update_project(1, options=replace(options, max_votes=7))
    with pytest.raises(DissentError, match="at most 5 votes, and the project now allows 7"):
        registry.roll_back(home, 1, 2)
    home.update_project(1, options=options)
    (registry.folder(home, 1, 3) / "weights.safetensors").write_bytes(b"broken")
    serving = registry.serving(home, home.project(1))
    assert serving.version == 2
    assert "damaged" in serving.problem


def test_a_held_model_stays_until_it_is_released(home, sample):
    mirror(home, sample.corpus)
    for _ in range(2):
        retrain(home, 1)
    registry.roll_back(home, 1, hold=True)
    assert (retrain(home, 1)[0].decision, home.project(1).serving_version) == ("v1 is held", 1)
    run_here("rollback", 1, "--release")
    assert retrain(home, 1)[0].promoted


def test_a_stand_in_that_beats_the_candidate_serves_and_ends_the_retraining(
    home, sample, monkeypatch
):
    mirror(home, sample.corpus)
    for _ in range(2):
        retrain(home, 1)
    (registry.folder(home, 1, 2) / "weights.safetensors").write_bytes(b"")
    monkeypatch.setattr("dissent.vote_model.ridge.PENALTIES", np.array([1e-5]))
    assert not retrain(home, 1)[0].promoted
    project, last = home.project(1), Job(project_id=1, kind="train", ended_at=1e9)
    serving = registry.serving(home, project)
    assert (serving.version, serving.problem) == (1, None)
    assert not triggers.is_due(home.settings, project, serving, last, 780, 1e9)


def test_a_candidate_is_compared_though_new_numbers_have_moved_its_classes(
    home, sample, monkeypatch
):
    def mirror_with(highest):
        noise = np.random.default_rng(0).integers(0, highest, len(sample.corpus.votes))
        votes = replace(
            sample.corpus.votes, value=10 * sample.corpus.votes.value + noise, labels={}
        )
        mirror(home, replace(sample.corpus, votes=votes, scale=Scale(Level.INTERVAL, ())))

    mirror_with(2)
    assert retrain(home, 1)[0].decision == "the text helps"
    mirror_with(3)
    monkeypatch.setattr("dissent.vote_model.ridge.PENALTIES", np.array([1e-5]))
    assert "worse than v1" in (run := retrain(home, 1)[0]).decision
    assert not run.promoted
    old, new = (load_trained(registry.folder(home, 1, version)) for version in (1, 2))
    assert old.judged.classes != new.judged.classes


def test_a_failed_save_leaves_the_old_model_serving(home, sample, monkeypatch):
    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    mirror(home, sample.corpus)
    retrain(home, 1)
    monkeypatch.setattr("pathlib.Path.write_text", full_disk)
    with pytest.raises(DissentError, match="No space left"):
        retrain(home, 1)
    assert registry.serving(home, home.project(1)).version == 1
    assert [path.name for path in registry.folder(home, 1, 1).parent.iterdir()] == ["v1"]


@pytest.mark.parametrize(
    ("new_votes", "hours", "due"),
    [(0, 100, False), (1, 5, False), (1, 7, True), (49, 0, False), (50, 0, True)],
)
def test_training_is_due_after_enough_votes_or_on_schedule(home, sample, new_votes, hours, due):
    mirror(home, sample.corpus)
    retrain(home, 1)
    project, last = (
        replace(home.project(1), vote_changes=new_votes),
        Job(project_id=1, kind="train", ended_at=1e9),
    )
    serving = registry.serving(home, project)
    assert triggers.is_due(home.settings, project, serving, last, 1000, 1e9 + hours * 3600) is due
