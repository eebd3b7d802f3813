"""Running encoders: int8 and float32, long texts, and other languages."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dissent.domain.encoding import Encoding, passages
from dissent.encoders import encoder as encoders
from dissent.encoders.language import language_warning
from dissent.training.embeddings import Embedder
from dissent.training.running import text_notices
from tests.support.encoders import save_tiny_encoder


@pytest.mark.parametrize("kind", ["roberta", "bert", "xlm-roberta", "distilbert"])
def test_int8_follows_float32_and_an_unknown_kind_falls_back_to_it(home, sample, tmp_path, kind):
    plain = Embedder(home, save_tiny_encoder(tmp_path, sample, kind, layers=2))
    embedder = Embedder(home, replace(plain.encoding, inner=(1,)))
    texts = [*sample.corpus.texts[:30], ("",)]
    exact = (
        Embedder(home, replace(embedder.encoding, precision="float32")).embed(texts).astype(float)
    )
    assert np.square(embedder.embed(texts) - exact).mean() < 0.01 * exact.var(axis=0).mean()
    last = Embedder(home, replace(plain.encoding, precision="float32")).embed(texts)
    first, second = np.hsplit(exact, 2)
    assert np.array_equal(second, last) and not np.allclose(first, last, atol=1e-3)
    assert bool(list((home.settings.home / "onnx").glob("*/*.onnx"))) == (kind != "distilbert")


def test_a_text_is_encoded_once_and_the_same_whatever_comes_with_it(
    home, tiny_encoder, sample, monkeypatch
):
    embedder, texts, seen = Embedder(home, tiny_encoder), sample.corpus.texts[:20], []
    alone = embedder.embed_once(texts[3:4])
    encode = encoders.Encoder.encode
    monkeypatch.setattr(
        encoders.Encoder, "encode", lambda self, t: seen.extend(t) or encode(self, t)
    )
    together = embedder.embed([*texts, ("\ud800 food " * 900,), *texts])
    embedder.embed(texts)
    assert (len(seen), together[3].tolist()) == (21, alone[0].tolist())


def test_in_float32_a_text_is_the_same_in_any_batch(home, tiny_encoder, sample):
    embedder = Embedder(home, Encoding(tiny_encoder))
    texts = [*sample.corpus.texts[:40], ("",), ("soup " * 5000,), ("\ud800",)]
    assert embedder.embed_once(texts[7:8])[0] == pytest.approx(embedder.embed(texts)[7], abs=0.003)


def test_an_export_is_made_once_needs_no_torch_and_is_remade_if_damaged(home, tiny_encoder):
    first = Embedder(home, tiny_encoder).embed_once([("food",)])
    script = (
        "import sys; from dissent.cli.arguments import open_home; "
        "from dissent.training.embeddings import Embedder; "
        f"Embedder(open_home(), {tiny_encoder!r}).embed([('new',)]); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    encoders.load_encoder.cache_clear()
    [graph] = (home.settings.home / "onnx").glob("*/*.onnx")
    graph.write_bytes(b"broken")
    assert np.array_equal(Embedder(home, tiny_encoder).embed_once([("food",)]), first)


@pytest.mark.parametrize("precision", ["int8", "float32"])
@pytest.mark.parametrize("words", [600, 20_000])
def test_the_end_of_a_long_text_counts(home, tiny_encoder, precision, words):
    texts = [("the " * words + ending * 100,) for ending in ("cold ", "soup ")]
    whole = Encoding(tiny_encoder, precision=precision, whole_text=True)
    assert not np.allclose(*Embedder(home, whole).embed(texts), atol=0.01)
    assert np.array_equal(*Embedder(home, replace(whole, whole_text=False)).embed(texts))
    assert len(text_notices(whole, texts)) == (words > 4000)
    assert "reads only" in text_notices(Encoding(tiny_encoder), texts)[0]


@given(st.integers(0, 100_000))
def test_passages_keep_both_ends_and_a_bounded_length(size):
    text = f"A{'x' * size}Z"
    parts = passages(text)
    assert (parts[0][0], parts[-1][-1], len("".join(parts))) == ("A", "Z", min(len(text), 16_000))


def test_an_english_encoder_is_warned_of_other_languages(sample):
    english = sample.corpus.texts[:40]
    terse = [
        ("Terrible service, cold soup, rude staff",),
        ("Absolutely wonderful evening out",),
    ] * 20
    foreign = [
        ("Das Essen war kalt und der Kellner unfreundlich.",),
        ("食べ物は冷たくて高かったです。",),
    ] * 30
    assert "60% of the texts" in language_warning("FacebookAI/roberta-base", english + foreign)
    assert language_warning("google-bert/bert-base-uncased", foreign)
    for texts in (english, terse, english + foreign[:20], []):
        assert language_warning("FacebookAI/roberta-base", texts) is None
    for name in (
        "FacebookAI/xlm-roberta-base",
        "bert-base-multilingual-cased",
        "bert-base-german-cased",
    ):
        assert language_warning(name, foreign) is None
