"""Images and recordings, from their bytes to predictions. All votes here are simulated."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import dissent
from dissent.domain import Medium
from dissent.errors import UnreadableError
from dissent.files import pictures, sounds
from dissent.files.dataset import read_dataset
from dissent.files.options import ReadOptions
from dissent.settings import load_settings
from dissent.store.home import Home
from dissent.training.embeddings import Embedder
from tests.support.encoders import save_tiny_vision
from tests.support.media import picture, tone
from tests.support.programs import run_here


@pytest.fixture
def home(home, tiny_senses, exported_encoder, monkeypatch):
    for name, value in (tiny_senses | {"DISSENT_ENCODER": exported_encoder}).items():
        monkeypatch.setenv(name, value)
    return Home(load_settings())


def data_set(folder, column, files, texts=False):
    """Write tasks of which every second divides people. `files` gives each one's name and bytes."""
    rng, tasks = np.random.default_rng(0), range(160)
    names = [files(task)[0] for task in tasks]
    with zipfile.ZipFile(folder / "files.zip", "w") as archive:
        for task in tasks:
            archive.writestr(*files(task))
    table = {"task_id": tasks, column: names} | ({"text": "The tea was fine."} if texts else {})
    pd.DataFrame(table).to_csv(folder / "tasks.csv", index=False)
    votes = [(t, p, "ab"[t % 2 and rng.random() < 0.5]) for t in tasks for p in "wxyz"]
    pd.DataFrame(votes, columns=["task_id", "annotator", "label"]).to_csv(
        folder / "votes.csv", index=False
    )


def coloured(task):
    return f"all/{task}.png", b"broken" if task == 6 else picture((200 * (task % 2), task % 50, 90))


def pitched(task):
    return f"{task}.wav", b"broken" if task == 6 else tone((2000 if task % 2 else 300) + task, 0.3)


@pytest.mark.parametrize(
    ("column", "files", "texts"),
    [("image", coloured, False), ("image", coloured, True), ("clip", pitched, False)],
)
def test_files_predict_disagreement_and_a_broken_one_costs_only_its_own(
    home, tmp_path, column, files, texts
):
    folder, model, out = tmp_path / "data", tmp_path / "model", tmp_path / "out.csv"
    folder.mkdir()
    data_set(folder, column, files, texts)
    assert "reading the content cuts its error" in run_here("train", folder, "--out", model)
    assert "159 predictions" in run_here("predict", model, folder, "--out", out)
    found = pd.read_csv(out).disagreement
    assert found.isna().tolist() == [task == 6 for task in range(160)]
    assert found[1::2].min() > found[::2].max() + 0.1
    assert dissent.predict(model, folder).disagreement.equals(found)
    [said] = json.loads(run_here("explain", model, folder, "--task", 1, "--json"))["tasks"]
    assert said["disagreement"] == pytest.approx(found[1], abs=1e-3)


def test_an_image_is_encoded_once_until_it_changes_and_int8_is_close(home, tmp_path):
    tasks, path = [("a.png",), ("b.png",)], tmp_path / "a.png"
    path.write_bytes(picture("red"))
    (tmp_path / "b.png").write_bytes(picture("blue"))
    quick = Embedder(home, None, (Medium.IMAGE,), tmp_path)
    exact = Embedder(home, replace(quick.encoding, precision="float32"), origin=tmp_path)
    ours, theirs = quick.embed(tasks).astype(float), exact.embed(tasks).astype(float)
    assert 0 < np.linalg.norm(ours - theirs) < 0.1 * np.linalg.norm(theirs[0] - theirs[1])
    path.write_bytes(picture("blue", (50, 50)))
    assert quick.is_cached(tasks).tolist() == [False, True]
    assert np.array_equal(*quick.embed(tasks))


def test_another_kind_of_image_encoder_runs_as_it_is(home, tmp_path):
    (tmp_path / "a.png").write_bytes(picture("red"))
    settings = home.settings.model_copy(
        update={"image_encoder": save_tiny_vision(tmp_path / "vit", "vit")}
    )
    assert Embedder(Home(settings), None, (Medium.IMAGE,), tmp_path).embed([("a.png",)]).shape == (
        1,
        96,
    )


def test_images_are_read_as_a_browser_shows_them():
    turned = Image.Exif()
    turned[0x0112] = 6
    assert pictures.decoded(picture("red", (40, 30), "JPEG", exif=turned), 99).size == (30, 40)
    assert pictures.pixels(picture((0, 0, 0, 0), mode="RGBA"), 4).min() == 255
    deep = io.BytesIO()
    Image.fromarray(np.array([[1000, 2000, 3000]], np.uint16)).save(deep, "PNG")
    assert np.asarray(pictures.decoded(deep.getvalue(), 4))[0, :, 0].tolist() == [0, 127, 255]
    with pytest.raises(UnreadableError, match="50 million pixels"):
        pictures.pixels(picture(0, (8000, 7000), mode="1"), 4)


def test_a_recording_is_cut_to_length_and_a_playlist_opens_nothing(tmp_path):
    assert len(sounds.samples(tone(440, 3), 16_000, 2)) == 32_000
    (tmp_path / "a.wav").write_bytes(tone(440))
    with pytest.raises(UnreadableError):
        sounds.samples(f"ffconcat version 1.0\nfile {tmp_path / 'a.wav'}\n".encode(), 16_000, 2)


@given(st.sampled_from([picture("red"), picture("red", kind="JPEG"), tone(440, 0.01)]), st.data())
def test_damaged_files_are_read_or_refused(whole, data):
    at = data.draw(st.integers(0, len(whole)))
    damaged = (
        whole[:at] + data.draw(st.binary(max_size=8)) + whole[at + data.draw(st.integers(0, 99)) :]
    )
    for read, shape in (
        (lambda: pictures.pixels(damaged, 4), 3),
        (lambda: sounds.samples(damaged, 16_000, 1), 1),
    ):
        try:
            found = read()
        except UnreadableError as error:
            assert str(error).startswith("it ")
        else:
            assert found.ndim == shape and found.size


def test_a_table_says_which_of_its_content_is_read(tmp_path):
    row = {
        "task_id": 1,
        "text": "a b",
        "photo": "https://example.com/7",
        "film": "a.mp4",
        "reply": "c d",
    }
    votes = [row | {"annotator": name, "label": "x"} for name in "ab"]
    pd.DataFrame(votes).to_csv(tmp_path / "votes.csv", index=False)
    assert read_dataset(tmp_path / "votes.csv", ReadOptions()).notices == [
        "Not read, as Dissent has no encoder for such files: film.",
        "Read the content from text, photo (image), and not from reply. Choose with --text-column.",
    ]
