import os
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from dissent.demo.sample import bundled_sample
from dissent.settings import load_settings
from dissent.store.home import Home
from tests.support.programs import ROOT, throwaway_studio

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
hypothesis_settings.load_profile("seeded")

STUDIO_PROGRAM = Path(
    os.environ.get("DISSENT_LABEL_STUDIO_BIN", ROOT / ".venv-label-studio/bin/label-studio")
)
SHARED = Path(os.environ.get("DISSENT_TEST_SHARED", ROOT.parent / "shared"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report


def pytest_collection_modifyitems(items):
    """Run the quickest tests first."""
    items.sort(key=lambda item: ("e2e" in item.path.parts, "integration" in item.path.parts))


@pytest.fixture(scope="session", autouse=True)
def _no_real_services():
    for name in list(os.environ):
        if name.startswith(("DISSENT_", "LABEL_STUDIO_")) or name == "REDIS_URL":
            del os.environ[name]


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("DISSENT_HOME", str(tmp_path / "home"))
    return Home(load_settings())


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip(f"The public data sets are not in {SHARED}.")
    return SHARED


@pytest.fixture(scope="session")
def sample():
    return bundled_sample()


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, sample):
    """An untrained RoBERTa over the sample's words: enough to tell them apart, and quick."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast, RobertaConfig, RobertaModel

    words = sorted({w for (text,) in sample.corpus.texts for w in re.findall(r"\w+", text)})
    vocabulary = {word: i for i, word in enumerate(["<s>", "<pad>", "<unk>", *words])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    folder = tmp_path_factory.mktemp("tiny-encoder")
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 96, "num_attention_heads": 2, "intermediate_size": 32}
    config = RobertaConfig(
        vocab_size=len(vocabulary), num_hidden_layers=1, max_position_embeddings=514, **shape
    )
    RobertaModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def redis_program():
    return shutil.which("redis-server") or pytest.skip("redis-server is not installed.")


@pytest.fixture(scope="session")
def studio_program():
    if not STUDIO_PROGRAM.exists():
        pytest.skip("Label Studio is not installed. `make test` installs it.")
    return STUDIO_PROGRAM


@pytest.fixture(scope="session")
def admin(studio_program, tmp_path_factory):
    """The owner of a real Label Studio, which all tests share."""
    with throwaway_studio(studio_program, tmp_path_factory.mktemp("label-studio")) as owner:
        yield owner


@pytest.fixture(scope="session")
def people(admin):
    """Four accounts that can log in."""
    return [admin.sign_up(f"{name}@example.com") for name in "abcd"]
