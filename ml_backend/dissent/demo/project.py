"""The demo's login and project, kept between runs."""

import hashlib
import json
import secrets
import shlex
from dataclasses import asdict
from pathlib import Path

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


def demo_project(home: Home, studio: Studio, title: str, data: DataSet, progress: Progress) -> int:
    """Return the id of the data set's project, loading it unless an earlier run did."""
    corpus, open_tasks = data.corpus, scoring_tasks(data.corpus, data.test)
    content = ascii((title, corpus.texts, corpus.votes.value.tolist(), open_tasks.tolist()))
    record = home.settings.folder("loaded") / hashlib.sha256(content.encode()).hexdigest()[:16]
    if record.exists() and loading.exists(studio, project_id := int(record.read_text())):
        return project_id
    config = loading.label_config(corpus, ready_config("sentiment"))
    project_id = loading.load_project(studio, title, config, corpus, open_tasks, progress)
    record.write_text(str(project_id))
    return project_id
