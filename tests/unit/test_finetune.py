"""The `finetune` recipe, on a tiny encoder."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from dissent.choices import Method, Recipe, TrainLimits
from dissent.domain.content import held_out, text_keys
from dissent.domain.scale import Classes
from dissent.encoders.naming import tuned_on
from dissent.errors import DissentError
from dissent.planning.options import Options
from dissent.progress import silent
from dissent.recipes import load_model
from dissent.store.records import Job
from dissent.training import datasets, registry, triggers, tuning
from dissent.training.datasets import VoteTrainer
from dissent.training.embeddings import Embedder
from dissent.training.finetune import tune_encoder
from dissent.training.projects import retrain
from dissent.training.running import Runner
from dissent.vote_model.fitting import fit_with_text, fit_without_text
from dissent.vote_model.scores import Sample, log_losses
from tests.support.simulated import simulate
from tests.support.stored import mirror


def course_of(folder):
    return json.loads((folder / "tuning.json").read_text())


def weights_of(folder):
    arrays = safetensors.numpy.load_file(folder / "model.safetensors")
    return np.concatenate(
        [array.ravel() for name, array in sorted(arrays.items()) if "layer" in name]
    )


def test_a_killed_run_resumes_and_ends_as_if_it_had_not_been(home, sample, tiny_encoder):
    whole = tune_encoder(home, sample.corpus, tiny_encoder, TrainLimits(), silent)
    expected, steps = weights_of(whole), course_of(whole)["step"]
    shutil.rmtree(whole)
    script = f"""
import os
from dissent.cli.arguments import open_home
from dissent.demo.sample import bundled_sample
from dissent.encoders import loop
from dissent.training.finetune import TrainLimits, tune_encoder
loop.SAVE_SECONDS = 0
def kill(stage, done, total):
    if done == 20:
        os.kill(os.getpid(), 9)
tune_encoder(open_home(), bundled_sample().corpus, {tiny_encoder!r}, TrainLimits(), kill)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    done = []
    resumed = tune_encoder(
        home, sample.corpus, tiny_encoder, TrainLimits(), lambda _, n, __: done.append(n)
    )
    assert [n for n in done if n] == list(range(20, steps + 1))
    assert weights_of(resumed) == pytest.approx(expected, abs=1e-5)
    assert [path.name for path in resumed.parent.iterdir()] == [resumed.name]


def test_it_keeps_to_its_time_and_stops_early_on_noise(home, sample, tiny_encoder):
    short = course_of(
        tune_encoder(
            home, sample.corpus, tiny_encoder, TrainLimits(epochs=500, minutes=1e-5), silent
        )
    )
    assert (short["ended"], short["step"]) == ("its time was up", 1)
    votes = sample.corpus.votes
    noise = replace(votes, value=np.random.default_rng(0).permutation(votes.value))
    long = course_of(
        tune_encoder(
            home, replace(sample.corpus, votes=noise), tiny_encoder, TrainLimits(epochs=100), silent
        )
    )
    assert ("stopped improving" in long["ended"], long["step"] < 500) == (True, True)


def test_its_folder_is_portable_and_no_held_out_or_test_text_is_tuned_on(
    home, sample, tiny_encoder, tmp_path
):
    model = VoteTrainer(home, Method(Recipe.FINETUNE, tiny_encoder), sample).train()
    keys, tuned = text_keys(sample.corpus.texts), tuned_on(model.card.encoder)
    assert len(tuned) > 150
    assert not np.isin(keys[held_out(keys) | sample.test], tuned).any()
    expected = Runner(model, home).predict(sample.corpus.texts).columns()
    model.save(tmp_path / "model")
    shutil.rmtree(home.settings.home / "encoders")
    moved = load_model((tmp_path / "model").rename(tmp_path / "moved"))
    assert moved.card.recipe == "finetune"
    assert Runner(moved, home).predict(sample.corpus.texts, keep=False).columns() == expected
    with pytest.raises(DissentError, match="fine-tuned on some of the test texts"):
        datasets.evaluate(
            replace(sample, test=np.arange(360) < 100), Embedder(home, moved.card.encoder)
        )
    shutil.rmtree(tmp_path / "moved/encoder")
    with pytest.raises(DissentError, match="its encoder is not in"):
        load_model(tmp_path / "moved")


def test_embeddings_that_have_seen_the_votes_are_not_trusted_for_it():
    votes, embeddings, keys = simulate(tasks=1500)
    classes, seen, fresh = Classes((0.5,), ordered=True), keys < 1000, keys[:1000] >= 800
    embeddings[:800, 0] = 3 * (votes.counts(classes)[:800, 1] / 5 - 0.5)
    part, unseen = votes.of_tasks(seen), Sample(votes, keys, embeddings).of_tasks(~seen)
    plain = fit_without_text(part, classes)
    naive, careful = (
        log_losses(fit_with_text(part, embeddings[seen], keys[seen], plain, mask)[0], unseen).sum()
        for mask in (None, fresh)
    )
    assert careful < 0.95 * naive


def test_a_project_tunes_in_turns_and_later_retrains_build_on_the_result(
    request, sample, tiny_encoder, monkeypatch
):
    monkeypatch.setenv("DISSENT_ENCODER", tiny_encoder)
    home = request.getfixturevalue("home")
    mirror(home, sample.corpus)
    never = Job(project_id=1, kind="finetune")
    assert not triggers.finetuning_is_due(replace(home.project(1), vote_changes=9), never, 360, 1e9)
    home.update_project(1, options=Options(finetune_schedule="7d"), vote_changes=9)
    assert triggers.finetuning_is_due(home.project(1), never, 360, 1e9)

    with monkeypatch.context() as patch:
        patch.setattr(tuning, "TURN_SECONDS", 0)
        assert not tuning.finetune_project(home, 1, silent)
    votes = sample.corpus.votes
    mirror(home, replace(sample.corpus, votes=votes.where(np.arange(len(votes)) > 0)))
    stages = set()
    assert tuning.finetune_project(home, 1, lambda stage, *_: stages.add(stage))
    assert "Training the encoder, resumed at step 1" in stages
    tuned = registry.serving(home, home.project(1)).model.card
    assert retrain(home, 1)[0].promoted
    serving = registry.serving(home, home.project(1))
    assert (serving.version, serving.model.card.encoder, tuned.recipe) == (
        2,
        tuned.encoder,
        "finetune",
    )

    last, changed = replace(never, ended_at=1e9), replace(home.project(1), vote_changes=10)
    due = [
        triggers.finetuning_is_due(p, last, 360, 1e9 + days * 86400)
        for p, days in ((home.project(1), 8), (changed, 6), (changed, 8))
    ]
    assert due == [False, False, True]
