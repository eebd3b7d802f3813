"""Profiles: reading them, testing them on held-out votes, reporting on them, and erasing them."""

import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from dissent.annotators.profiles import clean_profile
from dissent.choices import Goal
from dissent.errors import DissentError
from dissent.files.formats import read_table
from dissent.manage.profiles import forget_person, import_profiles
from dissent.planning.assessment import assess
from dissent.planning.viewpoints import viewpoints_of
from dissent.reports.profiles import profile_report, report_lines
from dissent.store import profiles as stored
from dissent.store.home import Home
from dissent.store.people import save_users
from dissent.store.records import User
from dissent.store.tasks import StoredTasks
from dissent.training import fast, projects, registry
from dissent.training.profiles import refit_profiles, served
from dissent.vote_model.project_model import ProjectModel, learn_profiles
from tests.support.simulated import GivenEmbeddings, corpus_of, two_camps
from tests.support.stored import mirror


@pytest.mark.parametrize(
    ("answers", "profile"),
    [
        ({"Age": "29", "AGE_group": "60-64"}, {"age": "18-29", "age group": "60+"}),
        ({"age": "30", "wage": "30"}, {"age": "30-39", "wage": "30"}),
        ({"age": "1987", "gender": "DATA_EXPIRED", "job": "  ", "race": "N/A"}, {}),
        ({"a": "I'd rather not say", "b": "Prefer not to disclose"}, {}),
        ({"Religion": "None", "Stadt": "KÖLN "}, {"religion": "none", "stadt": "köln"}),
    ],
)
def test_answers_are_tidied(answers, profile):
    assert clean_profile(answers) == profile


@given(st.dictionaries(st.sampled_from(["age", "Age", "x"]), st.text() | st.integers().map(str)))
def test_any_answers_give_a_profile_without_blanks_or_exact_ages(answers):
    profile = clean_profile(answers)
    assert all(profile.values())
    assert not profile.get("age", "").isdecimal()


def learnt(profiles=None, **world):
    votes, embeddings, real = two_camps(**world)
    corpus, embedder, profiles = corpus_of(votes), GivenEmbeddings(embeddings), profiles or real
    trained = fast.train(corpus, embedder)
    by_profile, findings = learn_profiles(trained, corpus, embedder, profiles)
    project_model = ProjectModel(trained.judged.classes, trained, embedder, profiles, by_profile)
    return corpus, project_model, {found.attribute: found for found in findings}


def test_only_the_attribute_that_helps_is_used_and_it_places_a_newcomer():
    _, project_model, found = learnt(shift=2)
    assert (found["camp"].used, found["camp"].by_text, found["shoe"].used) == (True, False, False)
    project_model.profiles = dict(project_model.profiles) | {"new": {"camp": "east"}}
    probs = project_model.probs(project_model.read([("0",)]), ["new", "nobody"])
    assert np.diff(probs.effects[:2])[:, 0] == pytest.approx([1, 0], abs=0.3)


def test_profiles_that_mean_nothing_are_seldom_used():
    used = [found.used for seed in range(10) for found in learnt(tasks=300, seed=seed)[2].values()]
    assert sum(used) <= 1


def test_a_view_that_depends_on_the_text_is_missed_on_those_texts():
    corpus, project_model, found = learnt(tasks=2000, topic=4)
    assert (found["camp"].by_text, found["shoe"].used) == (True, False)
    west = corpus.votes.where(
        np.array([int(n) % 2 == 0 for n in corpus.votes.annotators])[corpus.votes.annotator]
    )
    tasks = assess(replace(corpus, votes=west), project_model, Goal.LABEL, np.full(2000, 6))
    on_topic = project_model.embedder.read(corpus.texts)[:, 1] > 0.5
    said_no = np.array([any(task.counts) and not task.counts[1] for task in tasks])
    chance = np.array([task.unheard.get('["camp", "east"]', 0) for task in tasks])
    assert roc_auc_score(on_topic[said_no], chance[said_no]) > 0.75


@pytest.mark.parametrize(("shift", "flagged"), [(3, True), (0, False)])
def test_without_profiles_voices_come_from_the_voting_history(shift, flagged):
    corpus, project_model, _ = learnt({"nobody": {}}, shift=shift)
    probs = project_model.probs(project_model.read(corpus.texts), corpus.votes.annotators)
    viewpoints, first = viewpoints_of(probs, ()), np.unique(corpus.votes.task, return_index=True)[1]
    begun = replace(corpus, votes=corpus.votes.where(first))
    tasks = assess(begun, project_model, Goal.LABEL, np.full(len(first), 5))
    share = np.mean([task.missed is not None for task in tasks])
    assert share > 0.3 if flagged else share < 0.05
    if flagged:
        camps = {v.favours: {int(probs.people[p]) % 2 for p in v.members} for v in viewpoints}
        assert camps == {0: {0}, 1: {1}}


def test_the_report_compares_groups_and_hides_small_ones():
    corpus, project_model, found = learnt(shift=2.5)
    profiles = project_model.profiles | {"0": {"camp": "north"}, "2": {"camp": "north"}}
    camp, shoe = reports = profile_report(corpus, profiles, found.values(), smallest=3)
    assert [(g.value, g.people) for g in camp.groups] == [("east", 6), ("west", 4)]
    assert (camp.hidden, shoe.unknown, camp.used, shoe.used) == (2, 2, True, False)
    assert all(g.agreement.gap.low > 0 for g in camp.groups)
    assert all(g.agreement.gap.low < 0 for g in shoe.groups)
    everything = str([*report_lines(reports, 3, adaptive=False), *map(asdict, reports)])
    assert "east" in everything
    assert "north" not in everything


@pytest.fixture
def project(home, monkeypatch):
    """A project of two camps with two model versions, whose users have ids from 0 to 12."""
    votes, embeddings, _ = two_camps(tasks=300, shift=2.5)
    monkeypatch.setattr(
        "dissent.training.embeddings.Embedder.of", lambda *_: GivenEmbeddings(embeddings)
    )
    mirror(home, corpus_of(votes), list(map(int, votes.annotators)))
    save_users(home, [User(n, f"P{n}@example.com") for n in range(13)])
    projects.retrain(home, 1)
    projects.retrain(home, 1)


def load(home, tmp_path, text, **options):
    (tmp_path / "people.csv").write_text(text)
    return import_profiles(home, read_table(tmp_path / "people.csv"), **options)


def camps(without=None):
    rows = (
        f"p{n}@example.com,{('west', 'east')[n % 2]},{'zither' * (n == 1)}\n"
        for n in range(12)
        if n != without
    )
    return "Email,Camp,Plays\n" + "".join(rows)


def effects(home):
    project = home.project(1)
    corpus = StoredTasks(home, project).corpus()
    project_model = served(home, project, registry.serving(home, project), corpus).project_model
    return project_model.probs(project_model.read([]), corpus.votes.annotators).effects.tolist()


def test_forgetting_erases_a_profile_and_its_effect_also_after_a_rollback_or_a_restore(
    home, project, tmp_path
):
    without_any = effects(home)
    load(home, tmp_path, camps(without=1))
    refit_profiles(home, 1)
    never_known = effects(home)
    load(home, tmp_path, camps())
    refit_profiles(home, 1)
    assert without_any != effects(home) != never_known

    def on_disk():
        return any(
            b"zither" in f.read_bytes() for f in home.settings.home.rglob("*") if f.is_file()
        )

    home.database.wipe_deleted()
    assert on_disk()
    backup = shutil.copy(home.settings.home / "dissent.sqlite", tmp_path / "backup")
    assert forget_person(home, "p1@example.com")
    assert (effects(home), on_disk()) == (never_known, False)
    registry.roll_back(home, 1)
    assert effects(home) == never_known

    home.database.wipe_deleted()
    home.database._engine.dispose()
    shutil.copy(backup, home.settings.home / "dissent.sqlite")
    restored = Home(home.settings)
    assert (effects(restored), on_disk()) == (without_any, False)
    refit_profiles(restored, 1)
    assert effects(restored) == never_known

    assert load(restored, tmp_path, camps()).forgotten == ["p1@example.com"]
    assert "1" not in stored.load_profiles(restored)
    load(restored, tmp_path, camps(), with_forgotten=True)
    assert stored.load_profiles(restored)["1"] == {"camp": "east", "plays": "zither"}


def test_an_import_merges_by_column_and_is_all_or_nothing(home, tmp_path):
    save_users(home, [User(n, f"p{n}@example.com") for n in (1, 2)])
    load(home, tmp_path, "id;Name;Age;Gender\n1;Sam;34;Woman\n2;Kim;;prefer not to say\n")
    load(home, tmp_path, "email,gender,job\nP1@example.com,,baker\n")
    assert stored.load_profiles(home) == {"1": {"age": "30-39", "job": "baker"}, "2": {}}
    for text, cause in [
        ("id,age\n2,50\n9,20\n", "row 3: '9' is not the email or id"),
        ("email,age\n2,50\np2@example.com,20\n", "row 3: .* has another profile"),
        ("id,age\n2,1985\n", "row 2: its 'age' is not an age"),
        ("who,age\n2,50\n", "needs a column that says who"),
        ("id,age\n,50\n", "row 2: its 'id' is empty"),
    ]:
        with pytest.raises(DissentError, match=cause):
            load(home, tmp_path, text)
    assert stored.load_profiles(home)["2"] == {}
