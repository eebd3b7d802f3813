"""The demo's login and project, kept between runs."""

import hashlib
import json
import secrets
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from dissent.choices import Bundled
from dissent.demo.entities import entities_sample
from dissent.demo.llm import llm_sample
from dissent.demo.sample import bundled_sample
from dissent.demo.shapes import shapes_sample
from dissent.files.attached import Attached
from dissent.files.dataset import DataSet
from dissent.files.label_configs import ready_config
from dissent.progress import Progress
from dissent.store.home import Home
from dissent.studio import loading
from dissent.studio.client import Studio
from dissent.studio.local import Login
from dissent.training.datasets import scoring_tasks

UNSET = ("DISSENT_DATABASE_URL", "DISSENT_BACKEND_URL", "DISSENT_LABEL_STUDIO_LINK")
"""Settings of a real installation, which must not reach the demo."""
LOCK_TTL = {"TASK_LOCK_TTL": "1800"}
COLLEAGUE = "colleague@example.com"


class Sample(NamedTuple):
    """What a demo shows. Without the name of a ready `config`, one is made to fit."""

    title: str
    questions: list[DataSet]
    config: str | None = None


def bundled(name: Bundled, home: Home) -> Sample:
    """Return one of the samples that ship with Dissent."""
    if name is Bundled.LLM:
        return Sample(
            "Dissent demo: LLM evaluation (simulated votes)", llm_sample(), "llm_evaluation"
        )
    if name is Bundled.ENTITIES:
        return Sample(
            "Dissent demo: named entities (simulated votes)", [entities_sample()], "named_entities"
        )
    if name is Bundled.IMAGES:
        drawn = shapes_sample(home.settings.folder("shapes"))
        return Sample("Dissent demo: images (simulated votes)", [drawn], "image_classification")
    return Sample("Dissent demo (simulated votes)", [bundled_sample()])


def demo_login(home: Home) -> Login:
    """Return the login, made up on first use."""
    path = home.settings.folder() / "login.json"
    if not path.exists():
        login = Login("demo@example.com", secrets.token_hex(6), secrets.token_hex(20))
        _write_private(path, json.dumps(asdict(login)))
    return Login(**json.loads(path.read_bytes()))


def write_environment(home: Home, variables: dict[str, str]) -> Path:
    """Write a file that points a shell at the demo, and return its path."""
    path = home.settings.folder() / "env"
    lines = [f"export {name}={shlex.quote(value)}\n" for name, value in variables.items()]
    _write_private(path, "".join([*lines, f"unset {' '.join(UNSET)}\n"]))
    return path


def _write_private(path: Path, text: str) -> None:
    path.touch(mode=0o600)
    path.write_text(text, encoding="utf-8")


def demo_project(home: Home, studio: Studio, shown: Sample, progress: Progress) -> int:
    """Return the id of a sample's project, loading it unless an earlier run did."""
    data, corpora = shown.questions[0], {each.question: each.corpus for each in shown.questions}
    open_tasks, attached = scoring_tasks(data.corpus, data.test), Attached(data.origin)
    content = ascii(
        (shown.title, data.corpus.texts, data.corpus.votes.value.tolist(), open_tasks.tolist())
    )
    record = home.settings.folder("loaded") / hashlib.sha256(content.encode()).hexdigest()[:16]
    if record.exists() and loading.exists(studio, project_id := int(record.read_text())):
        return project_id

    def local(address: str) -> bytes | None:
        return attached.get(address) if attached.stamp(address) else None

    config = (
        ready_config(shown.config)
        if shown.config
        else loading.label_config(corpora, ready_config("sentiment"))
    )
    project_id = loading.load_project(
        studio, shown.title, config, corpora, open_tasks, progress, local
    )
    record.write_text(str(project_id))
    return project_id
