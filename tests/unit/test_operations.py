"""Locks, shared encoding, backups, pruning and logs, on SQLite and on PostgreSQL."""

import io
import json
import logging
import os
import shutil
import sqlite3
import tarfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import SecretStr

from dissent.domain.encoding import Encoding
from dissent.errors import BusyError, DissentError
from dissent.jobs.doctor import examine
from dissent.jobs.logs import _Formatter
from dissent.reports.status import project_status
from dissent.settings import Settings
from dissent.store import profiles
from dissent.store.backup import restore_backup
from dissent.store.home import Home
from dissent.store.listing import Search, find_tasks
from dissent.store.models import EmbeddingCache, versions
from dissent.store.records import StoredProfile
from dissent.store.service import check_shared, mark_shared
from dissent.store.tables import LEDGERS, METADATA, ORIGINALS
from dissent.training import pruning, registry
from dissent.training.embeddings import Embedder
from dissent.training.projects import retrain
from tests.support import stored
from tests.support.programs import ROOT, run_here


@pytest.fixture
def first_format(tmp_path):
    """A home that the first format's code wrote, against a real Label Studio, with simulated votes."""
    folder = shutil.copytree(ROOT / "tests/fixtures/home-1", tmp_path / "first")
    with closing(sqlite3.connect(folder / "dissent.sqlite")) as connection:
        connection.executescript((folder / "dissent.sql").read_text())
    return folder


def rows_of(folder):
    with closing(sqlite3.connect(folder / "dissent.sqlite")) as connection:
        connection.row_factory = sqlite3.Row
        tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master")]
        return {
            t: list(map(dict, connection.execute(f"SELECT * FROM {t}")))
            for t in tables
            if t in METADATA.tables
        }


def test_a_home_of_the_first_format_opens_whole(first_format):
    before = rows_of(first_format)
    home = Home(Settings(home=first_format))
    after = rows_of(first_format)
    for row in before["projects"]:  # It keeps the goal that was the default then.
        row["options"] = json.dumps({"goal": "label"} | json.loads(row["options"]))
        row["serving_version"] = json.dumps({"label": row["serving_version"]})
    reset = ("basis", "pulled_until")  # So that the next sync fills the newer columns.
    renamed = {"report": "tally", "serving_version": "serving"}
    for table, rows in before.items():
        kept = [name for row in rows[:1] for name in row if name not in reset]
        assert [[row[renamed.get(n, n)] for n in kept] for row in after[table]] == [
            [row[n] for n in kept] for row in rows
        ]
    status = project_status(home, 1)
    assert (status["votes"], status["extra_votes"]["cast"], status["model"]["version"]) == (
        30,
        2,
        "dissent-v1",
    )
    assert find_tasks(home, home.project(1), Search(q="REVIEW 15"), 5) == ([16], 1)


@pytest.fixture
def backup(first_format, tmp_path, monkeypatch):
    old = Home(Settings(home=first_format, database_url=None))
    people = {
        n: StoredProfile(user_id=n, attributes={"a": f"value{n}"}, stored_at=1) for n in (2, 3, 4)
    }
    profiles.save_profiles(old, people)
    profiles.forget(old, 4)
    with monkeypatch.context() as patch:
        patch.setenv("DISSENT_HOME", str(first_format))
        patch.delenv("DISSENT_DATABASE_URL", raising=False)
        key = old.pseudonym_key()
        run_here("backup", tmp_path / "backup.tar.gz")
    return SimpleNamespace(path=tmp_path / "backup.tar.gz", home=old, key=key)


def test_a_restore_brings_everything_back_but_the_forgotten(any_home, backup):
    assert backup.path.stat().st_mode & 0o077 == 0
    profiles.forget(any_home, 3)
    run_here("restore", backup.path)
    assert (set(profiles.load_profiles(any_home)), set(profiles.forgotten(any_home))) == (
        {"2"},
        {3, 4},
    )
    assert any_home.pseudonym_key() == backup.key
    for key in ("votes", "flags", "extra_votes", "model"):
        assert project_status(any_home, 1)[key] == project_status(backup.home, 1)[key]
    with any_home.database.begin() as new, backup.home.database.begin() as old:
        assert all(new.all(table) == old.all(table) != [] for table in (LEDGERS, ORIGINALS))
    with pytest.raises(DissentError, match="--replace"):
        run_here("restore", backup.path)
    run_here("restore", backup.path, "--replace")


def test_a_damaged_or_hostile_backup_changes_nothing(home, backup, tmp_path):
    whole, bad = backup.path.read_bytes(), tmp_path / "bad.tar.gz"
    middle = len(whole) // 2
    escaping = io.BytesIO()
    with tarfile.open(fileobj=escaping, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("../../../escaped"))
    for content in (
        b"",
        whole[:middle],
        whole[:middle] + b"junk" + whole[middle + 4 :],
        escaping.getvalue(),
    ):
        bad.write_bytes(content)
        with pytest.raises(DissentError, match="Nothing was changed"):
            run_here("restore", bad)
    with pytest.raises(DissentError, match="not a Dissent backup"):
        run_here("restore", bad)
    assert (home.connected_ids(), list(tmp_path.rglob("escaped"))) == ([], [])


def test_an_empty_store_replaces_no_backup_and_a_corrupt_one_can_be_restored(home, backup):
    whole = backup.path.read_bytes()
    with pytest.raises(DissentError, match="is empty"):
        run_here("backup", backup.path)
    assert backup.path.read_bytes() == whole
    home.database.close()
    for path in home.settings.home.glob("dissent.sqlite*"):
        path.write_bytes(b"junk" * 2000)
    run_here("restore", backup.path, "--replace")
    assert project_status(Home(home.settings), 1)["votes"] == 30
    assert (home.settings.home / "damaged-dissent.sqlite").exists()


def test_a_store_that_is_only_locked_is_not_taken_for_damaged(home, backup):
    home.database.close()
    with closing(sqlite3.connect(home.settings.home / "dissent.sqlite")) as other:
        other.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        with pytest.raises(DissentError, match=r"locked\. Nothing was changed"):
            run_here("restore", backup.path, "--replace")
    assert list(home.settings.home.glob("damaged-*")) == []


def test_a_new_home_can_be_used_as_soon_as_it_is_restored(postgres, backup, tmp_path):
    url = postgres.url(postgres.new_database())
    lost, new = (Settings(home=tmp_path / name, database_url=url) for name in ("lost", "new"))
    mark_shared(Home(lost))
    with pytest.raises(DissentError, match="is not the folder"):
        check_shared(Home(new))
    restore_backup(new, backup.path, replace=False)
    check_shared(Home(new))


def test_a_lock_has_one_holder(any_home):
    other = Home(any_home.settings)
    with any_home.lock("one"):
        assert (other.is_locked("one"), other.is_locked("two")) == (True, False)
        with pytest.raises(BusyError), other.lock("one", wait=0.1):
            pass
    with other.lock("one", wait=0):
        other.database.locks.check()


def test_workers_share_the_texts_and_none_is_encoded_twice(any_home, monkeypatch):
    encoded, both_began = [], threading.Barrier(2, timeout=30)

    def encode(_home, _encoding, _medium, texts, _files):
        encoded.extend((threading.get_ident(), text) for text in texts)
        time.sleep(0.01)
        return np.zeros((len(texts), 2), dtype=np.float16)

    monkeypatch.setattr("dissent.training.embeddings.load", lambda *_: both_began.wait())
    monkeypatch.setattr("dissent.training.embeddings.encode", encode)
    tasks = [(f"text {n}",) for n in range(800)]
    with ThreadPoolExecutor(2) as workers:
        assert all(workers.map(lambda _: Embedder(any_home, Encoding("any")).fill(tasks), range(2)))
    assert (len(encoded), len({worker for worker, _ in encoded})) == (800, 2)
    assert Embedder(any_home, Encoding("any")).is_cached(tasks).all()


def test_pruning_keeps_the_newest_the_serving_and_its_stand_in(home, sample):
    home = Home(home.settings.model_copy(update={"keep_models": 4}))
    stored.as_if_synced(home, sample.corpus.of_tasks(np.arange(360) < 20))
    old, young = (home.settings.folder("encoders", name) for name in ("old", "young"))
    os.utime(old, (0, 0))
    for _ in range(5):
        retrain(home, 1)
    assert (old.exists(), young.exists()) == (False, True)
    registry.roll_back(home, 1, 3)
    assert pruning.prune_versions(home, 1, keep=1) == 1
    assert [run.version for run in versions(home, 1)] == [2, 3, 5]
    assert sorted(path.name for path in home.settings.folder("models", "1").iterdir()) == [
        "v2",
        "v3",
        "v5",
    ]

    [used] = Embedder(home).keys(sample.corpus.texts[:1])
    EmbeddingCache(home).write({used: b"", b"unused": b""})
    assert pruning.prune_embeddings(home) == 1
    assert Embedder(home).is_cached(sample.corpus.texts[:1]).all()


@pytest.mark.parametrize("form", ["text", "json"])
def test_logs_hide_every_secret(form):
    secrets = {
        "label_studio_api_key": "the-api-token",
        "secret": "the-backends-secret",
        "redis_url": "redis://:the%40password@host",
    }
    settings = Settings(log_format=form).model_copy(
        update={k: SecretStr(v) for k, v in secrets.items()}
    )
    error = ValueError(f"{secrets} the@password")
    record = logging.makeLogRecord(
        {"msg": "%s", "args": (error,), "exc_info": (ValueError, error, None)}
    )
    line = _Formatter(settings).format(record)
    assert [word for word in ("api-token", "backends-secret", "password") if word in line] == []
    assert "[hidden]" in (json.loads(line)["trace"] if form == "json" else line)


def test_doctor_names_each_thing_that_is_wrong(home, monkeypatch):
    def problems(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return {each.check: each.text for each in examine() if each.outcome == "problem"}

    found = problems(DISSENT_ENCODER="/no/such/folder", REDIS_URL="not a url")
    assert set(found) == {"Encoder", "Label Studio", "Service", "Jobs"}
    assert ("LABEL_STUDIO_URL" in found["Label Studio"], "REDIS_URL" in found["Jobs"]) == (
        True,
        True,
    )
    typo = home.settings.home / "typo"
    assert ("DISSENT_HOME" in problems(DISSENT_HOME=str(typo))["Store"], typo.exists()) == (
        True,
        False,
    )
    assert "must look like postgresql://" in problems(DISSENT_DATABASE_URL="mysql://x")["Store"]
    both = problems(DISSENT_SECRET="short", DISSENT_SYNC_SECONDS="soon")["Settings"]
    assert ("DISSENT_SECRET" in both, "DISSENT_SYNC_SECONDS" in both) == (True, True)


def test_doctor_names_a_label_studio_and_a_redis_that_are_too_old(home, monkeypatch, tmp_path):
    (tmp_path / "redis-server").write_text("#!/bin/sh\necho Redis server v=6.0.16 sha=0:0\n")
    (tmp_path / "redis-server").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    old = SimpleNamespace(url="", members=list, version=lambda: "1.13.1")
    monkeypatch.setattr("dissent.studio.client.Studio.promptly", lambda _: old)
    monkeypatch.setattr("dissent.studio.client.Studio.from_settings", lambda _: old)
    said = " ".join(each.text for each in examine())
    assert ("1.13.1 is too old" in said, "6.0.16 is too old" in said) == (True, True)
    assert "They run without Redis" in said
