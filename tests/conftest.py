import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from dissent.demo.sample import bundled_sample
from dissent.settings import Settings, load_settings
from dissent.store.home import Home
from dissent.training.embeddings import Embedder
from tests.support import servers
from tests.support.encoders import (
    save_tiny_encoder,
    save_tiny_hearing,
    save_tiny_t5,
    save_tiny_vision,
)
from tests.support.programs import ROOT, throwaway_studio

pytest.register_assert_rewrite("tests.support.stories")
hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=int(os.environ.get("TEST_EXAMPLES", 60))
)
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


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Run the tests that share a server in one process, and the longest groups first.

    The unit tests come last, so that both processes end together.
    """

    def group(item):
        used = getattr(item, "fixturenames", ())
        server = next((name for name in ("admin", "stack") if name in used), None)
        return f"{item.path.parent.name}-{server or item.path.stem}"

    def place(item):
        first = ["integration-admin", "integration-stack", "e2e-admin", "e2e-"]
        return [*(group(item).startswith(name) for name in first), True].index(True)

    items.sort(key=place)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group(item)))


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
    return save_tiny_encoder(tmp_path_factory.mktemp("tiny-encoder"), sample)


@pytest.fixture(scope="session")
def tiny_senses(tmp_path_factory):
    """The variables that name an untrained image encoder and an untrained audio encoder."""
    return {
        "DISSENT_IMAGE_ENCODER": save_tiny_vision(tmp_path_factory.mktemp("tiny-vision")),
        "DISSENT_AUDIO_ENCODER": save_tiny_hearing(tmp_path_factory.mktemp("tiny-hearing")),
    }


@pytest.fixture(scope="session")
def tiny_t5(tmp_path_factory, sample):
    return save_tiny_t5(tmp_path_factory.mktemp("tiny-t5"), sample)


@pytest.fixture(scope="session")
def tiny_export(tmp_path_factory, tiny_encoder, sample):
    home = Home(Settings(home=tmp_path_factory.mktemp("tiny-export")))
    Embedder(home, tiny_encoder).embed(sample.corpus.texts[:1])
    return home.settings.home / "onnx"


@pytest.fixture
def exported_encoder(tiny_encoder, tiny_export, tmp_path):
    """The tiny encoder, ready in `tmp_path / "home"`, so that no child has to import torch."""
    (tmp_path / "home").mkdir(mode=0o700, exist_ok=True)
    shutil.copytree(tiny_export, tmp_path / "home/onnx", dirs_exist_ok=True)
    return tiny_encoder


@pytest.fixture(scope="session")
def redis_program():
    return shutil.which("redis-server") or pytest.skip("redis-server is not installed.")


@pytest.fixture(scope="session")
def studio_program():
    if not STUDIO_PROGRAM.exists():
        pytest.skip("Label Studio is not installed. `make test` installs it.")
    return STUDIO_PROGRAM


@pytest.fixture(scope="session")
def postgres_programs():
    return servers.find_postgres() or pytest.skip("PostgreSQL is not installed.")


@pytest.fixture(scope="session")
def postgres(postgres_programs):
    with servers.postgres(postgres_programs, "-c", "fsync=off") as server:
        yield server


@pytest.fixture(params=["SQLite", "PostgreSQL"])
def any_home(request, tmp_path, monkeypatch):
    """A home on each kind of database."""
    monkeypatch.setenv("DISSENT_HOME", str(tmp_path / "home"))
    if request.param == "PostgreSQL":
        server = request.getfixturevalue("postgres")
        monkeypatch.setenv("DISSENT_DATABASE_URL", server.url(server.new_database()))
    home = Home(load_settings())
    yield home
    home.database.close()


@pytest.fixture(scope="session")
def admin(request, studio_program, tmp_path_factory):
    """The owner of a real Label Studio, which all tests share."""
    on_postgres = os.environ.get("TEST_STUDIO_ON_POSTGRESQL")
    variables = request.getfixturevalue("postgres").for_studio() if on_postgres else {}
    folder = tmp_path_factory.mktemp("label-studio")
    servers.collect_seldom(folder)
    variables |= {
        "LOCAL_FILES_SERVING_ENABLED": "true",
        "LOCAL_FILES_DOCUMENT_ROOT": str(folder.parent),
        "USE_NGINX_FOR_UPLOADS": "false",
    }
    with throwaway_studio(studio_program, folder, **variables) as owner:
        yield owner


@pytest.fixture(scope="session")
def people(admin):
    """Four accounts that can log in."""
    return [admin.sign_up(f"{name}@example.com") for name in "abcd"]
